"""Which photographs of a study count, and the one cause for which each other does not."""

import pandas as pd

from napari_retina.study import cells
from napari_retina.study.reviews import REJECTED
from napari_retina.study.roster import NOT_ANALYSED

UNREVIEWED = "not reviewed"


def exclusions(table: pd.DataFrame) -> pd.Series:
    """Return each row's first cause of exclusion, or "" for an accepted, gradable photograph.

    While nothing at all has a verdict, the lack of one excludes nothing.
    """
    verdict, status, attention = table["verdict"], table["status"], table["attention"]
    causes = pd.Series("", table.index, object)
    for applies, cause in (
        (status == "error", "unreadable"),
        (status == NOT_ANALYSED, NOT_ANALYSED),
        (attention.str.startswith(cells.DISPUTED.removesuffix("{}.")), "reviewers differ"),
        (attention.str.contains(cells.CHANGED, regex=False), "changed since its review"),
        (verdict == REJECTED, "rejected: " + table["reject_reason"]),
        (status != "ok", "ungradable"),
        (attention.str.contains(cells.LAPSED, regex=False), "an edit no longer applies"),
        ((verdict == "") & (verdict != "").any(), UNREVIEWED),
    ):
        causes = causes.mask(applies & (causes == ""), cause)
    original = table["duplicate_of"].where(table["duplicate_of"] != "", table["file"])
    counted = original[causes == ""]
    counted = counted.iloc[(counted != table["file"][counted.index]).argsort(kind="stable")]
    causes[counted.index[counted.duplicated()]] = "duplicate"
    return causes
