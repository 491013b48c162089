"""What a study hands on: its table, and pages that need no other file and print well."""

import base64
import io
from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from napari_retina.analysis.versions import release
from napari_retina.atomic import replacing
from napari_retina.measures.catalogue import CATALOGUE
from napari_retina.study.curation import Report, Study
from napari_retina.study.exclusions import exclusions
from napari_retina.study.overlay import overlay_jpeg
from napari_retina.study.reviews import StudyError
from napari_retina.study.tables import write_table

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

SUMMARISED = (
    *("avr", "crae_um", "crve_um", "crae_px", "crve_px", "tortuosity", "tortuosity_artery"),
    *("tortuosity_vein", "fractal_dimension", "cup_disc_ratio"),
)
SHOWN = (
    *SUMMARISED[:1],
    *("avr_low", "avr_high", "avr_vessels"),
    *SUMMARISED[1:],
    *("disc_diameter_px", "swelling", "swelling_probability", "eye", "gradable", "pixel_size_um"),
)
MOST_LISTED = 2000
"""A study's page lists its photographs up to this many; the table export has them all."""


def export_table(study: Study, path: str | Path, progress: Report = lambda progress: None) -> Path:
    """Write the table as CSV, or as XLSX if `path` ends so. `excluded` says why a row is."""
    study.update(progress)
    table, path = study.table(), _named(path, ".csv", ".xlsx")
    table.insert(1, "excluded", exclusions(table))
    write_table(table, path)
    return path


def photograph_report(study: Study, name: str, path: str | Path) -> Path:
    card = study.card(name)
    if (result := card.result) is None:
        raise StudyError(card.error)
    columns = ("verdict", "reject_reason", "reviewed_by", "reviewed_at", *study.fields)
    columns += ("tags", "note", "duplicate_of", "attention")
    return _render(
        "photograph.html",
        path,
        title=name,
        result=result,
        picture=_embedded(overlay_jpeg(result), "jpeg"),
        review={column: cell for column in columns if (cell := study.roster.get(name, column))},
        measures=[CATALOGUE[name] for name in SHOWN],
        vessels=_counted_vessels(result),
        versions=result.versions,
        scales=[source] if (source := result.measurements["scale_source"]) else [],
    )


def study_report(study: Study, path: str | Path, progress: Report = lambda progress: None) -> Path:
    study.update(progress)
    table = study.table()
    table["excluded"] = exclusions(table)
    included = table[table["excluded"] == ""]
    summaries = {name: included[name].describe() for name in SUMMARISED}
    if one_size := len(included.drop_duplicates(["photo_width_px", "photo_height_px"])) <= 1:
        one_size = included["pixel_size_um"].nunique() <= 1
    listed = ["file", "verdict", "excluded", "avr", "avr_automatic", "tortuosity", "swelling"]
    return _render(
        "study.html",
        path,
        title=study.home.photographs.name,
        total=len(table),
        included=len(included),
        reviewed=bool((table["verdict"] != "").any()),
        edited=int((included["edits"] > 0).sum()),
        reanalysed=int((included["attention"] != "").sum()),
        graders=sorted({who for cell in table["reviewed_by"] for who in cell.split(", ")} - {""}),
        excluded=Counter(cause for cause in table["excluded"] if cause).most_common(),
        # Pixels of different cameras are different lengths.
        summaries=[
            (CATALOGUE[name], summary)
            for name, summary in summaries.items()
            if summary["count"] and (one_size or not name.endswith("_px"))
        ],
        swollen=(int(included["swelling"].sum()), int(included["swelling"].count())),
        grades={
            name: sorted(Counter(filter(None, included[name])).items()) for name in study.fields
        },
        histograms=_histograms(included),
        rows=table[[*listed, "edits", "note"]].to_dict("records")
        if len(table) <= MOST_LISTED
        else [],
        versions=study.model,
        scales=sorted(set(included["scale_source"]) - {""}),
    )


def _counted_vessels(result: "Analysis") -> list[tuple[str, float]]:
    counted = result.segments[result.segments["in_avr"]]
    widths = counted.sort_values(["kind", "avr_width_px"], ascending=[True, False])
    return list(zip(widths["kind"], widths["avr_width_px"], strict=True))


def _histograms(included: pd.DataFrame) -> str | None:
    if included["avr"].count() < 2:
        return None
    figure = Figure(figsize=(7, 2), layout="constrained")
    titles = {"avr": "AVR", "tortuosity": f"Tortuosity, {CATALOGUE['tortuosity'].unit}"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        values = included[name].dropna()
        axes.hist(values, min(40, 4 + len(values) // 4), color="#4a78a8", edgecolor="white")
        axes.set(xlabel=title, ylabel="Photographs")
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(content := io.BytesIO(), format="png", dpi=200)
    return _embedded(content.getvalue(), "png")


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3f}"
    return str(value)


def _named(path: str | Path, *suffixes: str) -> Path:
    """Add the first suffix where none of them is given, so that no photograph is written over."""
    path = Path(path).expanduser()
    return path if path.suffix.lower() in suffixes else path.with_name(path.name + suffixes[0])


def _render(template: str, path: str | Path, **values: Any) -> Path:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["cell"] = _cell
    page = pages.get_template(template).render(values, today=date.today(), release=release())
    with replacing(path := _named(path, ".html", ".htm")) as file:
        file.write(page.encode(errors="backslashreplace"))
    return path
