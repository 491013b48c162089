"""Does the finding follow the disc, or the camera? Alter photographs and judge them again."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from napari_retina.networks.run import Networks
from napari_retina.papilledema.finding import assess, is_close_up
from napari_retina.papilledema.locate import USUAL
from napari_retina.papilledema.record import Finding
from napari_retina.papilledema.region import cut, fill_unseen
from napari_retina.photo.disc import Disc
from napari_retina.photo.read import read_photo
from napari_retina.training.swelling_labels import STATES, Case
from napari_retina.training.swelling_set import Track, framed

HAZY_ORANGE = np.array([[0.8, 0, 0, 55], [0, 0.6, 0, 35], [0, 0, 0.35, 10]])
"""The look of many photographs of swollen discs."""
COOL = np.array([[0.85, 0, 0, 0], [0, 1.15, 0, -15], [0, 0.3, 1.1, 0]])


def _soft(rgb: np.ndarray, disc: Disc) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), 0.02 * disc.diameter)


def _reframe(rgb: np.ndarray, field: np.ndarray, disc: Disc, close_up: bool) -> np.ndarray:
    """Crop a close-up from a whole field; shrink a close-up to a whole field's scale instead."""
    if not close_up:
        return cut(rgb, field, disc.centre + 0.15 * disc.diameter, 2.8 * disc.diameter, 240)[0]
    side = disc.diameter / USUAL[False]
    small, seen = cut(rgb, field, disc.centre + np.array([0, 0.25 * side]), side, 768)
    # The close-up fades into plain retina, with no seam.
    fade = np.exp(-cv2.distanceTransform((~seen).astype(np.uint8), cv2.DIST_L2, 3) / 40)
    plain = np.full_like(small, np.median(small[seen], axis=0))
    whole = cv2.blendLinear(fill_unseen(small, seen), plain, fade, 1 - fade)
    return whole * (Disc(np.full(2, 383.5), 760).draw((768, 768))[..., None] > 127)


ALTERATIONS: dict[str, Callable[[np.ndarray, np.ndarray, Disc, bool], np.ndarray]] = {
    "blurred": lambda rgb, _, disc, __: _soft(rgb, disc),
    "sharpened": lambda rgb, _, disc, __: cv2.addWeighted(rgb, 2.5, _soft(rgb, disc), -1.5, 0),
    "hazy orange": lambda rgb, field, *_: cv2.transform(rgb, HAZY_ORANGE) * field[..., None],
    "cool": lambda rgb, *_: cv2.transform(rgb, COOL),
    "cropped": lambda rgb, field, disc, _: cut(rgb, field, disc.centre, 1.9 * disc.diameter, 240)[
        0
    ],
    "other framing": _reframe,
}


def choose(cases: Sequence[Case], each: int) -> list[Case]:
    """Take up to `each` of every class, evenly spaced, from the test split if there is one."""
    chosen = []
    for state in STATES:
        pool = [c for c in [c for c in cases if c.test] or cases if c.state == state]
        count = min(each, len(pool))
        chosen += [pool[i * len(pool) // count] for i in range(count)]
    return chosen


def stress(
    cases: Sequence[Case],
    classifier: Path | None = None,
    device: str | None = None,
    track: Track = iter,
) -> pd.DataFrame:
    """Judge each photograph as it is and under each alteration, never told its framing."""
    networks, rows = Networks(device), []

    def judge(case: Case, alteration: str, photo: np.ndarray) -> tuple[Finding, tuple, bool]:
        frame = framed(photo, networks)
        close_up = is_close_up(*frame)
        finding = assess(*frame, close_up=close_up, classifier=classifier, device=device)
        rows.append((case.name, case.state, alteration, close_up, finding.probability))
        return finding, frame, close_up

    for case in track(cases):
        finding, (rgb, field, _), close_up = judge(case, "none", read_photo(case.path).rgb)
        if finding.probability is not None and finding.centre is not None and finding.diameter:
            disc = Disc(finding.centre, finding.diameter)
            for name, alter in ALTERATIONS.items():
                judge(case, name, alter(rgb, field, disc, close_up))
    columns = ["file", "label", "alteration", "close_up", "probability"]
    return pd.DataFrame(rows, columns=columns).astype({"probability": float})


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Count, for each label and alteration, the three things that can be said."""
    chance = table["probability"]
    said = {"swelling": chance >= 0.5, "no_swelling_seen": chance < 0.5, "withheld": chance.isna()}
    counts = table.assign(**said).groupby(["label", "alteration"], sort=False)[list(said)].sum()
    return counts.reset_index()
