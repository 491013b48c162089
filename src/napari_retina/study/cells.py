"""A photograph's cells in the study's table: what was measured, and what people said."""

from collections.abc import Iterable
from typing import Any

from napari_retina.analysis.edit_log import REMEASURE
from napari_retina.study import reviews
from napari_retina.study.card import Card
from napari_retina.study.reviews import EDITS, GRADE, NOTE, TAGS, VERDICT
from napari_retina.study.roster import COMPARED, CONFLICT
from napari_retina.study.task import withheld

CHANGED = "The photograph has changed since it was reviewed."
LAPSED = "An edit no longer applies."
REANALYSED = "It was analysed by another model since its verdict."
DISPUTED = "People differ on its {}."


def measured(card: Card) -> dict[str, Any]:
    """Return a card's numbers, and what they rest on."""
    keys = reviews.value(card.said, EDITS, [])
    row: dict[str, Any] = {"basis": card.basis, "model": card.model, "edit_keys": keys}
    if (result := card.result) is None:
        return row | {"status": "error", "reason": card.error}
    automatic, edits = result.automatic, [e for e in result.edits if e.action != REMEASURE]
    asked = automatic.settings
    return row | {
        **result.measurements,
        **{f"{name}_automatic": automatic.measurements[name] for name in COMPARED},
        "status": result.status,
        "reason": result.reason,
        "withheld": withheld(result.reasons),
        "sha256": result.source.sha256,
        "photo_height_px": result.frame.photo_shape[0],
        "photo_width_px": result.frame.photo_shape[1],
        "edits": len(edits),
        "edits_not_applied": sum(edit.problem is not None for edit in edits),
        "edited_by": ", ".join(dict.fromkeys(edit.who for edit in edits)),
        "edited_at": edits[-1].when if edits else "",
        "asked": {key: vars(asked)[key] for key in ("pixel_size_um", "scale_source", "eye")},
        "unjudged": result.unjudged,
    }


def reviewed(
    said: reviews.Said, fields: Iterable[str], state: tuple[str, str, int] | None
) -> dict[str, Any]:
    """`state` is the row's photograph, model and count of lapsed edits, if it has numbers."""
    verdict, disputed = reviews.shown(said, VERDICT), reviews.conflicts(said)
    attention = [DISPUTED.format(key.removeprefix(GRADE)) for key in sorted(disputed)]
    if state:
        photo, model, lapsed = state
        # A verdict on the result as it is now has taken all of this into account.
        if not (verdict and (verdict.photo, verdict.model) == (photo, model)):
            seen = {statement.photo for standing in said.values() for statement in standing}
            changed = bool(seen - {photo, ""})
            attention += [CHANGED] if changed else [LAPSED] * bool(lapsed)
            attention += [REANALYSED] * bool(verdict and not changed)

    def cell(key: str) -> Any:
        return CONFLICT if key in disputed else reviews.value(said, key)

    agreeing = [s for s in said.get(VERDICT, ()) if s.value is not None]
    notes = dict.fromkeys(s.value for s in said.get(NOTE, ()) if s.value)
    return {
        "verdict": cell(VERDICT),
        "reject_reason": "; ".join(sorted({s.reason for s in agreeing if s.reason})),
        "reviewed_by": ", ".join(sorted({s.who for s in agreeing})),
        "reviewed_at": max((s.when for s in agreeing), default=""),
        "note": " | ".join(notes),
        "tags": ", ".join(dict.fromkeys(t for s in said.get(TAGS, ()) for t in s.value)),
        "attention": " ".join(attention),
        **{name: cell(GRADE + name) for name in fields},
    }
