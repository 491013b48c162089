"""Rewrite the tables at the end of measurements.md from the catalogue."""

from collections.abc import Iterable
from pathlib import Path

from napari_retina.measures.catalogue import REGIONAL, SINGLE, Measure

PAGE = Path(__file__).with_name("measurements.md")
MARK = "<!-- Written by docs/tabulate_measurements.py from here on. -->\n"


def _table(title: str, measures: Iterable[Measure]) -> str:
    rows = (f"| `{m.name}` | {m.unit} | {m.meaning} | {m.source} |\n" for m in measures)
    return (
        f"\n### {title}\n\n| Name | Unit | Meaning | Source |\n|---|---|---|---|\n{''.join(rows)}"
    )


def page() -> str:
    groups = dict.fromkeys(measure.group for measure in SINGLE)
    tables = [_table(g.capitalize(), (m for m in SINGLE if m.group == g)) for g in groups]
    prose = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return "".join([prose, MARK, *tables, _table("For each kind and region", REGIONAL)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
