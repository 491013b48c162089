"""Comparisons with graders as text, a table and Bland-Altman plots."""

import re
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from napari_retina.atomic import replacing
from napari_retina.evaluation.agreement import Agreement
from napari_retina.evaluation.agreement_tables import Comparison
from napari_retina.study.inputs import mark_as_output
from napari_retina.study.tables import write_table

LABELS = {
    "n": "Photographs",
    "withheld": "Graded, but not measured",
    "mean_error": "Mean error",
    "constant_error": "Mean error of a constant",
    "pearson": "Pearson r",
    "icc": "ICC(2,1)",
    "bias": "Bias (measured - reference)",
    "lower_limit": "Lower limit of agreement",
    "upper_limit": "Upper limit of agreement",
    "agreed": "Share that agree",
    "constant_agreed": "Share for a constant",
    "kappa": "Cohen's kappa",
}


def _figures(comparison: Comparison) -> dict[str, float | None]:
    figures = asdict(comparison.figures) | {"withheld": comparison.withheld}
    return {key: figures[key] for key in LABELS if key in figures}


def _format(value: float | None) -> str:
    if value is None or isinstance(value, int):
        return "none" if value is None else str(value)
    return f"{value:.1e}" if 1e-12 < abs(value) < 0.001 else f"{value:z.3f}"


def describe(comparison: Comparison) -> str:
    lines = [f"  {LABELS[key]:30}{_format(v):>9}" for key, v in _figures(comparison).items()]
    return "\n".join([f"{comparison.column} against {comparison.against}", *lines])


def write_report(comparisons: list[Comparison], folder: Path) -> list[Path]:
    """Write `agreement.csv`, and a plot under `plots/` for each comparison of numbers."""
    mark_as_output(folder / "plots")
    rows = [{"column": one.column, "against": one.against, **_figures(one)} for one in comparisons]
    written = [folder / "agreement.csv"]
    write_table(pd.DataFrame(rows), written[0])
    for one in comparisons:
        if isinstance(one.figures, Agreement):
            name = re.sub(r"\W+", "-", f"{one.column[:40]} against {one.against[:40]}")
            written.append(folder / "plots" / f"{name}.png")
            with replacing(written[-1]) as file:
                plot(one, one.figures).savefig(file, format="png", dpi=150)
    return written


def plot(comparison: Comparison, figures: Agreement) -> Figure:
    """Draw measured against reference, and beside it the Bland-Altman plot."""
    measured, reference = comparison.pairs["measured"], comparison.pairs["reference"]
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    scatter, bland_altman = figure.subplots(1, 2)
    dots = {"s": 18, "alpha": 0.75 if figures.n < 500 else 0.25, "linewidths": 0}

    scatter.scatter(reference, measured, **dots)
    scatter.axline((reference.mean(),) * 2, slope=1, color="0.4", linewidth=1)
    scatter.set_aspect("equal", adjustable="datalim")
    scatter.set_xlabel(f"Reference: {comparison.against}", parse_math=False)
    scatter.set_ylabel(f"Measured: {comparison.column}", parse_math=False)
    scatter.set_title(
        f"n = {figures.n}, r = {_format(figures.pearson)}, ICC = {_format(figures.icc)}"
    )

    bland_altman.scatter((measured + reference) / 2, measured - reference, **dots)
    lines = {"+1.96 SD": figures.upper_limit, "bias": figures.bias, "−1.96 SD": figures.lower_limit}
    for label, level in lines.items():
        bland_altman.axhline(level, color="0.4", linewidth=1, ls="-" if label == "bias" else "--")
        beside = bland_altman.get_yaxis_transform()
        bland_altman.text(1.01, level, f"{label}\n{_format(level)}", transform=beside, va="center")
    bland_altman.set(xlabel="Mean of the two", ylabel="Measured − reference", title="Bland-Altman")
    return figure
