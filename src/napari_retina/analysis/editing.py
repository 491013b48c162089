"""The edits as a person asks for them: checked, anchored in the photograph, and logged."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from napari_retina.analysis import anchors, replay
from napari_retina.analysis.edit_log import REMEASURE, Edit, EditError
from napari_retina.analysis.painting import Paint
from napari_retina.graph import lines, surgery, tracing, widths
from napari_retina.graph.model import KINDS, LABELS, Segment
from napari_retina.papilledema.record import Finding
from napari_retina.photo.frame import FRAME_SIZE, inside
from napari_retina.photo.layer import unwrap
from napari_retina.photo.scale import check_pixel_size

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

CLICK = 12
"""How far from a centreline a click finds it, in pixels of the working frame."""
LONGEST_GAP = 200
MOST_PAINT = 0.3
"""The share of the photograph that one stroke may turn into vessel."""
TRACED = "The vessel between those points is traced already."
NO_PHOTOGRAPH = "The disc was moved, and cannot be judged for swelling without the photograph."


class Editing:
    """The methods of `Analysis` that return a corrected one. They raise `EditError` if they cannot.

    `x`, `y` and lengths are in the photograph's pixels, and `segment` is a number from `segments`.
    """

    @property
    def _result(self) -> "Analysis":
        return cast("Analysis", self)

    def segment_at(self, x: float, y: float, within_px: float | None = None) -> int | None:
        """Return the segment whose centreline is nearest a point, even an ignored one, or None."""
        frame, graph = self._result.frame, self._result.vessels
        point = frame.to_frame(np.array([y, x]))
        spot, live = (surgery.nearest(among, point) for among in (graph.segments, graph.active))
        if live and live.distance <= live.segment.width / 2 + 1:
            spot = live
        reach = CLICK if within_px is None else within_px * frame.scale
        return spot.segment.id if spot and spot.distance <= reach else None

    def edges(self, segment: int) -> np.ndarray:
        """Return a segment's two measured edges, (2, n, 2) rows and columns."""
        chosen = self._segment(segment)
        across = lines.normals(chosen.points) * chosen.widths[:, None] / 2
        return self._result.frame.to_photo(chosen.points + np.stack([across, -across]))

    def relabel(self, segment: int, kind: str, beyond: bool = False) -> "Analysis":
        """Make a segment, or it and the tree `beyond` it, "artery", "vein" or "uncertain"."""
        return self._edit("relabel", vessels=self._anchors(segment, beyond), kind=_kind(kind))

    def ignore(self, segment: int, beyond: bool = False) -> "Analysis":
        """Leave a segment out of every measurement and mask. `relabel` brings it back."""
        return self._edit("ignore", vessels=self._anchors(segment, beyond))

    def split(self, segment: int, x: float, y: float) -> "Analysis":
        """Cut a segment in two at its point nearest (x, y)."""
        spot = surgery.nearest([self._segment(segment)], self._point(x, y))
        if not spot or not surgery.can_cut(spot.segment, spot.index):
            raise EditError("That is too near the segment's end to split it.")
        at = self._result.frame.to_photo(spot.segment.points[spot.index])[::-1].tolist()
        return self._edit("split", vessels=self._anchors(segment), at=at)

    def join(self, first: int, second: int) -> "Analysis":
        """Join two segments across a gap. Both take the first's kind, unless that is uncertain."""
        result, a, b = self._result, self._segment(first), self._segment(second)
        if a is b:
            raise EditError("Choose two different segments to join.")
        if a.ignored or b.ignored:
            raise EditError(replay.IGNORED)
        if shared := {a.start, a.end} & {b.start, b.end}:
            if surgery.fuse(result.vessels, a.id, b.id) is result.vessels:
                raise EditError("Those two segments already meet.")
            path = a.points[[-1, -1] if a.end in shared else [0, 0]]
        elif gap := surgery.gap_between(result.vessels, a, b):
            if gap[1].distance > LONGEST_GAP:
                raise EditError("Those two are too far apart to join. Trace the vessel between.")
            path = result.scene().route(result.vessels, *(s.segment.points[s.index] for s in gap))
            path = path if gap[0].segment is a else path[::-1]
        else:
            raise EditError(replay.NO_LOOSE_END)
        vessels = self._anchors(first) + self._anchors(second)
        return self._edit("join", vessels=vessels, line=anchors.to_xy(path, result.frame))

    def trace(
        self, x0: float, y0: float, x1: float, y1: float, kind: str | None = None
    ) -> "Analysis":
        """Add a missed vessel between two points. With no `kind`, the likeliest is taken."""
        result = self._result
        ends = self._point(x0, y0), self._point(x1, y1)
        path = result.scene().route(result.vessels, *ends)
        if len(path) < tracing.SHORTEST:
            raise EditError("Those two points are too close to trace a vessel between.")
        for vessel in result.vessels.vessels:
            spots = (surgery.nearest(vessel, end) for end in ends)
            if all(spot and spot.distance <= spot.segment.width / 2 + 2 for spot in spots):
                raise EditError(TRACED)
        parts = [anchors.to_xy(p, result.frame) for p in tracing.missing(result.vessels, path)]
        traced = self._edit("trace", lines=parts, kind=None if kind is None else _kind(kind))
        if len(traced.vessels.segments) == len(result.vessels.segments):
            raise EditError(TRACED)
        return traced

    def with_width(self, segment: int, width_px: float) -> "Analysis":
        """Give a segment this width along its whole length."""
        widest = 4 * widths.REACH / self._result.frame.scale
        width = _length(width_px, "A width", 0, widest)
        return self._edit("width", vessels=self._anchors(segment), width_px=width)

    def paint(self, labels: Any) -> "Analysis":
        """Take in a copy of `artery_vein` that has been painted on."""
        result, image = self._result, np.asarray(unwrap(labels))
        if image.shape != result.frame.photo_shape:
            raise EditError(
                f"The labels have the shape {image.shape}, "
                f"but the photograph is {result.frame.photo_shape}."
            )
        pixels = np.flatnonzero(image != result.artery_vein)
        if not len(pixels):
            return result
        values = image.flat[pixels]
        if image.dtype == bool or not np.isin(values, [0, *LABELS.values()]).all():
            raise EditError("Paint with 0 none, 1 artery, 2 vein, 3 crossing or 4 uncertain.")
        if np.count_nonzero(values) > MOST_PAINT * image.size:
            raise EditError("That would fill too much of the photograph to be vessels.")
        return self._edit("paint", runs=Paint(pixels, values.astype(np.uint8)).runs(image.shape))

    def with_disc(self, x: float, y: float, diameter_px: float, judge: bool = True) -> "Analysis":
        """Place the disc. Without `judge` no network runs, and the result stays `unjudged`."""
        self._point(x, y)
        pixel = 1 / self._result.frame.scale
        diameter = _length(diameter_px, "A disc's diameter", 10 * pixel, FRAME_SIZE * pixel)
        moved = self._edit("disc", x=float(x), y=float(y), diameter_px=diameter)
        return moved.judged() if judge else moved

    def with_fovea(self, x: float, y: float) -> "Analysis":
        self._point(x, y)
        return self._edit("fovea", x=float(x), y=float(y))

    def with_eye(self, eye: str | None) -> "Analysis":
        """Say which eye this is, "left" or "right". None, here and below, is as it was found."""
        if eye not in (None, "left", "right"):
            raise EditError(f'The eye is "left" or "right", not {eye!r}.')
        return self._edit("eye", value=eye)

    def with_gradable(self, gradable: bool | None) -> "Analysis":
        return self._edit("gradable", value=_truth(gradable))

    def with_swelling(self, swelling: bool | None) -> "Analysis":
        return self._edit("swelling", value=_truth(swelling))

    def with_pixel_size(self, pixel_size_um: float | None) -> "Analysis":
        check_pixel_size(pixel_size_um, EditError)
        return self._edit("pixel_size", value=pixel_size_um and float(pixel_size_um))

    def replay(self, edits: Iterable[Edit], judge: bool = True) -> "Analysis":
        """Make edits from another analysis of this photograph. One that fails gets a `problem`."""
        replayed = replay.replay(self._result, edits)
        return replayed.judged() if judge else replayed

    def undo(self, judge: bool = True) -> "Analysis":
        """Return the result without its last edit."""
        edits = [edit for edit in self._result.edits if edit.action != REMEASURE]
        earlier = self._result.automatic.replay(edits[:-1], judge=False)
        earlier = earlier.with_finding_of(self._result)
        return earlier.judged() if judge else earlier

    def remeasured(self) -> "Analysis":
        """Return a loaded result measured by this release's formulas, not as it was saved."""
        return replay.remeasured(self._result)

    @property
    def unjudged(self) -> bool:
        """Whether the swelling finding has yet to follow a moved disc."""
        finding = self._result.finding
        return finding is not None and finding.reason in (replay.UNJUDGED, NO_PHOTOGRAPH)

    def judged(self) -> "Analysis":
        """Return the result with the swelling finding for its disc. It may run a network."""
        result = self._result
        if not result.unjudged:
            return result
        if result.lost_photograph:
            return result.remeasured().changed(finding=Finding(reason=NO_PHOTOGRAPH))
        from napari_retina.analysis.pipeline import judge_disc

        return result.remeasured().changed(finding=judge_disc(result))

    def with_finding_of(self, other: "Analysis") -> "Analysis":
        """Take the finding that `other` has for the same disc; else return this result."""
        result = self._result
        own, theirs = result.placed_disc, other.placed_disc
        if not (result.unjudged and own and theirs) or result.source.sha256 != other.source.sha256:
            return result
        return result.remeasured().changed(finding=other.finding) if own.equals(theirs) else result

    def _edit(self, action: str, **details: Any) -> "Analysis":
        return replay.apply(self._result, Edit(action, details, self._result.source.sha256))

    def _segment(self, segment: int) -> Segment:
        if segment not in self._result.vessels.by_id:
            raise EditError(f"There is no segment {segment}.")
        return self._result.vessels.by_id[segment]

    def _anchors(self, segment: int, beyond: bool = False) -> list[anchors.Anchor]:
        chosen = self._segment(segment)
        tree = self._result.vessels.beyond(chosen.id) if beyond else [chosen]
        return [anchors.anchor(member, self._result.frame) for member in tree]

    def _point(self, x: float, y: float) -> np.ndarray:
        frame = self._result.frame
        point = frame.to_frame(np.array([y, x]))
        whole = np.broadcast_to(True, frame.shape)
        if not (np.isfinite(point).all() and inside(whole, point[None])[0]):
            raise EditError(f"({x:g}, {y:g}) lies outside the photograph's field of view.")
        return point


def _kind(kind: str) -> str:
    if kind not in KINDS:
        raise EditError(f'A vessel is "artery", "vein" or "uncertain", not {kind!r}.')
    return str(kind)


def _truth(value: bool | None) -> bool | None:
    if value not in (None, True, False):
        raise EditError(f"Say True, False or None, not {value!r}.")
    return None if value is None else bool(value)


def _length(value: float, what: str, above: float, most: float) -> float:
    if not (math.isfinite(value) and above < value <= most):
        raise EditError(f"{what} must lie between {above:.0f} and {most:.0f} pixels, not {value}.")
    return float(value)
