"""Carry out logged edits. A fresh edit takes the same path as one replayed on a new analysis."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_retina.analysis import anchors, painting
from napari_retina.analysis.edit_log import REMEASURE, Edit, EditError
from napari_retina.graph import matching, surgery, tracing
from napari_retina.graph.direction import cut_at_disc, orient
from napari_retina.graph.model import UNCERTAIN, VesselGraph
from napari_retina.papilledema.record import Finding
from napari_retina.photo.disc import Disc

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

UNJUDGED = "The disc was moved, and has not been judged for swelling since."
GONE = "The vessel is not found there any more."
IGNORED = "An ignored segment cannot be joined: give it a kind first."
NO_LOOSE_END = "Neither segment has a loose end to join."
type Changes = dict[str, Any]
"""Fields of an `Analysis`, and perhaps a "problem" where an edit applies only in part."""


def apply(result: "Analysis", edit: Edit) -> "Analysis":
    """Return the result after an edit, or raise `EditError`."""
    if edit.photo != result.source.sha256:
        raise EditError("It was made on another photograph, or on this one before it changed.")
    if edit.action not in _ACTIONS:
        raise EditError("It was made by a newer release of napari-retina.")
    changes = _ACTIONS[edit.action](result, **edit.details)
    return _logged(result, replace(edit, problem=changes.pop("problem", None)), changes)


def replay(result: "Analysis", edits: Iterable[Edit]) -> "Analysis":
    for edit in edits:
        if edit.action != REMEASURE:
            try:
                result = apply(result, edit)
            except EditError as error:
                result = _logged(result, replace(edit, problem=str(error)), {})
    return result


def remeasured(result: "Analysis") -> "Analysis":
    """Let saved numbers give way to this release's, saying so in the log if any differs."""
    if not result.drift:
        return result
    edit = Edit(REMEASURE, {"saved": result.drift}, result.source.sha256)
    return result.changed(edits=(*result.edits, edit), original=result.automatic)


def _logged(result: "Analysis", edit: Edit, changes: Changes) -> "Analysis":
    result = remeasured(result)
    return result.changed(edits=(*result.edits, edit), original=result.automatic, **changes)


def _with_graph(result: "Analysis", graph: VesselGraph, changed: Sequence[int] = ()) -> Changes:
    before = result.vessels.by_id
    revived = [id for id in changed if id not in before or before[id].ignored]
    return {
        "vessels": orient(graph, result.disc),
        "painted": result.painted.following(graph, changed, revived, result.frame),
    }


def _isolated(
    result: "Analysis", vessels: list[anchors.Anchor]
) -> tuple[VesselGraph, list[int], Changes]:
    """Find each anchor's stretch and make it a segment of its own."""
    graph, ids, lost = result.vessels, [], 0
    for anchor in vessels:
        graph, found = surgery.isolate(graph, anchors.find(anchor, graph, result.frame))
        ids += found
        lost += not found
    if not ids:
        raise EditError(GONE)
    partly = f"{lost} of its {len(vessels)} segments are not found any more; the rest are changed."
    return graph, ids, {"problem": partly} if lost else {}


def _relabel(result: "Analysis", vessels: list[anchors.Anchor], kind: str) -> Changes:
    graph, ids, notes = _isolated(result, vessels)
    return _with_graph(result, surgery.update(graph, ids, **surgery.said(kind)), ids) | notes


def _ignore(result: "Analysis", vessels: list[anchors.Anchor]) -> Changes:
    graph, ids, notes = _isolated(result, vessels)
    return _with_graph(result, surgery.update(graph, ids, ignored=True), ids) | notes


def _width(result: "Analysis", vessels: list[anchors.Anchor], width_px: float) -> Changes:
    graph, ids, _ = _isolated(result, vessels)
    for id in ids:
        widths = np.full(len(graph.by_id[id].points), width_px * result.frame.scale)
        graph = surgery.update(graph, [id], widths=widths, width_set=True)
    return {"vessels": graph}


def _spot(result: "Analysis", anchor: anchors.Anchor, at: list[float]) -> surgery.Spot:
    """Return the place on an anchor's vessel that is nearest an (x, y)."""
    graph, frame = result.vessels, result.frame
    found = [graph.by_id[id] for id, *_ in anchors.find(anchor, graph, frame)]
    if not (spot := surgery.nearest(found, frame.to_frame(np.array(at[::-1])))):
        raise EditError(GONE)
    return spot


def _split(result: "Analysis", vessels: list[anchors.Anchor], at: list[float]) -> Changes:
    spot = _spot(result, vessels[0], at)
    if spot.distance > max(3, spot.segment.width):
        raise EditError(GONE)
    return {"vessels": surgery.junction_at(result.vessels, spot)[0]}


def _join(result: "Analysis", vessels: list[anchors.Anchor], line: list[list[float]]) -> Changes:
    graph, path = result.vessels, anchors.from_xy(line, result.frame)
    a, b = _spot(result, vessels[0], line[0]).segment, _spot(result, vessels[1], line[-1]).segment
    if a is b:
        return {}
    if a.ignored or b.ignored:
        raise EditError(IGNORED)
    if not {a.start, a.end} & {b.start, b.end}:
        if not (gap := surgery.gap_between(graph, a, b)):
            raise EditError(NO_LOOSE_END)
        ends = np.array([spot.segment.points[spot.index] for spot in gap])
        path = path if gap[0].segment is a else path[::-1]
        if np.hypot(*(ends - path[[0, -1]]).T).max() > tracing.LONGEST_SLIP:
            raise EditError("The two vessels no longer end at that gap.")
        first, last = (int(np.hypot(*(path - end).T).argmin()) for end in ends)
        graph = surgery.bridge(graph, *gap, path[first + 1 : last])
    like = b if a.kind == UNCERTAIN else a
    # Where one ran into the other's side, that one is now two.
    ids = [a.id, b.id, *(graph.by_id.keys() - result.vessels.by_id.keys())]
    unlike = [id for id in ids if graph.by_id[id].kind != like.kind]
    graph = surgery.update(graph, unlike, kind=like.kind, artery_chance=like.artery_chance)
    graph = surgery.fuse(graph, a.id, b.id)
    return _with_graph(result, graph, [id for id in ids if id in graph.by_id])


def _trace(result: "Analysis", lines: list[list[list[float]]], kind: str | None) -> Changes:
    graph, scene, ids = result.vessels, result.scene(), []
    for line in (anchors.from_xy(line, result.frame) for line in lines):
        if kind is not None:  # A new analysis may have found the vessel by itself.
            known = matching.following(graph.active, line, 0)
            graph, found = surgery.isolate(graph, [r for r in known if r[2] - r[1] > matching.SLIP])
            graph = surgery.update(graph, found, **surgery.said(kind))
            ids += found
        for part in tracing.missing(graph, line):
            if (longer := tracing.add(graph, part, scene, kind)) is None:
                raise EditError("No vessel shows between those points. Paint it instead.")
            graph = longer
            ids.append(graph.segments[-1].id)
    return _with_graph(result, graph, ids)


def _paint(result: "Analysis", runs: list[list[int]]) -> Changes:
    stroke = painting.Paint.of_runs(runs, result.frame.photo_shape)
    paint = result.painted.then(stroke)
    graph = painting.carry(result.vessels, result.frame, result.artery_vein, stroke, paint)
    return {"vessels": orient(graph, result.disc), "painted": paint}


def _disc(result: "Analysis", x: float, y: float, diameter_px: float) -> Changes:
    disc = Disc(result.frame.to_frame(np.array([y, x])), diameter_px * result.frame.scale)
    return {
        "placed_disc": disc,
        "overrides": replace(result.overrides, disc=disc.draw(result.frame.shape)),
        "vessels": orient(cut_at_disc(result.vessels, disc), disc),
        "finding": None if result.maps.refusal else Finding(reason=UNJUDGED),
    }


def _fovea(result: "Analysis", x: float, y: float) -> Changes:
    return {"overrides": replace(result.overrides, fovea=result.frame.to_frame(np.array([y, x])))}


def _pixel_size(result: "Analysis", value: float | None) -> Changes:
    found = result.automatic.settings
    size, source = (found.pixel_size_um, found.scale_source) if value is None else (value, "given")
    return {"settings": replace(result.settings, pixel_size_um=size, scale_source=source)}


def _override(name: str) -> Callable[..., Changes]:
    return lambda result, value: {"overrides": replace(result.overrides, **{name: value})}


_ACTIONS: dict[str, Callable[..., Changes]] = {
    "relabel": _relabel,
    "ignore": _ignore,
    "width": _width,
    "split": _split,
    "join": _join,
    "trace": _trace,
    "paint": _paint,
    "disc": _disc,
    "fovea": _fovea,
    "pixel_size": _pixel_size,
    **{name: _override(name) for name in ("eye", "gradable", "swelling")},
}
