"""Turn labelled photographs into samples, finding each disc as the analysis does."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from napari_retina.networks.landmarks import Landmarks
from napari_retina.networks.run import Networks
from napari_retina.papilledema.finding import NO_DISC, first_disc, is_close_up, temporal_side
from napari_retina.papilledema.locate import candidate_discs
from napari_retina.photo.frame import Frame
from napari_retina.photo.read import UnreadablePhoto, read_photo
from napari_retina.training.swelling_labels import NORMAL, SWOLLEN, Case
from napari_retina.training.swelling_views import Sample, describe

FEWEST_GROUPS = 5
"""Of each class; fewer cannot be cross-validated."""
VIEWS_A_CLASS = 2000
"""Rarer classes get more altered views of each disc, up to about this many in all."""

type Track = Callable[[Sequence[Case]], Iterable[Case]]
"""Wraps the cases in a progress bar."""


@dataclass(frozen=True, eq=False)
class Discs:
    """Labelled discs. Indexing with an array gives a subset."""

    cases: Sequence[Case]
    samples: Sequence[Sample]

    def __getitem__(self, which: np.ndarray) -> "Discs":
        indices = np.arange(len(self.cases))[which]
        return Discs([self.cases[i] for i in indices], [self.samples[i] for i in indices])

    @property
    def states(self) -> np.ndarray:
        return np.array([case.state for case in self.cases])

    @property
    def groups(self) -> np.ndarray:
        return np.array([case.group for case in self.cases])

    @property
    def features(self) -> np.ndarray:
        return np.array([sample.features for sample in self.samples])


def has_enough(cases: Sequence[Case], state: str) -> bool:
    return len({case.group for case in cases if case.state == state}) >= FEWEST_GROUPS


def framed(rgb: np.ndarray, networks: Networks) -> tuple[np.ndarray, np.ndarray, Landmarks]:
    """Return a photograph's working frame, field and landmarks."""
    frame = Frame.of(rgb)
    rgb = frame.take(rgb)
    return rgb, frame.field, networks.landmarks(rgb, frame.field)


def describe_all(
    cases: Sequence[Case], alter: bool = True, device: str | None = None, track: Track = iter
) -> tuple[Discs, dict[str, str]]:
    """Return the discs that are not set aside for testing, and why any were left out."""
    cases = [case for case in cases if not case.test]
    _check(cases, "labelled")
    networks, counts = Networks(device), Counter(case.state for case in cases)
    kept, samples, left_out = [], [], {}
    first_copy: dict[str | None, Case] = {}
    for number, case in enumerate(track(cases)):
        try:
            photo = read_photo(case.path)
        except UnreadablePhoto as error:
            left_out[case.name] = str(error)
            continue
        # A copy in another fold would be recognised, not judged.
        if (first := first_copy.setdefault(photo.sha256, case)) is not case:
            left_out[case.name] = f"It is a copy of {first.name}."
            continue
        rgb, field, landmarks = framed(photo.rgb, networks)
        close_up = is_close_up(rgb, field, landmarks) if case.close_up is None else case.close_up
        places, _ = candidate_discs(rgb, field, landmarks, close_up)
        if (found := first_disc(rgb, field, places, device)) is None:
            left_out[case.name] = NO_DISC
            continue
        disc = found[0]
        side = None if close_up else temporal_side(landmarks)
        alterations = alter * int(np.clip(VIEWS_A_CLASS / counts[case.state], 2, 10))
        sample = describe(
            rgb, field, disc, side, alterations, np.random.default_rng(number), device
        )
        if isinstance(sample, str):
            left_out[case.name] = sample
        else:
            kept.append(case)
            samples.append(sample)
    _check(kept, "legible")
    return Discs(kept, samples), left_out


def _check(cases: Sequence[Case], kind: str) -> None:
    for state in (NORMAL, SWOLLEN):
        if not has_enough(cases, state):
            raise ValueError(
                f"Cross-validation needs {kind} {state} discs from at least {FEWEST_GROUPS} "
                "groups (eyes or people), outside the test split."
            )
