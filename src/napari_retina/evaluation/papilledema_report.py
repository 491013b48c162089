"""The papilledema experiments as text, tables and plots."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from napari_retina.atomic import replacing
from napari_retina.evaluation.papilledema import PUBLISHED, Experiments
from napari_retina.papilledema.catalogue import GROUPS
from napari_retina.study.inputs import mark_as_output
from napari_retina.study.tables import write_table

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")


def describe(experiments: Experiments) -> str:
    lines = [f"{experiments.predictions['fold'].max()} folds; 95% Wilson intervals"]
    for row in experiments.summary.to_dict("records"):
        lines.append(row["method"])
        lines += [
            f"  {name.replace('_', ' '):20}{row[name]:7.1%}  ({row[name + '_low']:.1%} to "
            f"{row[name + '_high']:.1%})  {row[name + '_count']} of {row[name + '_of']}"
            for name in (*PUBLISHED, "pseudo_specificity")
            if name in row
        ]
        lines.append(f"  {'AUC':20}{row['auc']:7.3f}")
    published = ", ".join(f"{name} {value:.1%}" for name, value in PUBLISHED.items())
    return "\n".join([*lines, f"Fatima et al., on their own photographs: {published}"])


def write_report(experiments: Experiments, left_out: dict[str, str], folder: Path) -> None:
    """Write a CSV file for each table, and the plots under `plots/`."""
    mark_as_output(folder / "plots")
    for name in (field.name for field in fields(experiments)):
        write_table(getattr(experiments, name), folder / f"{name}.csv")
    write_table(pd.DataFrame(left_out.items(), columns=["file", "reason"]), folder / "left_out.csv")
    for name, figure in {
        "ranking": _ranking(experiments.ranking),
        "groups": _intervals(experiments.groups),
        "top_k": _curve(experiments.top_k),
        "summary": _intervals(experiments.summary),
    }.items():
        with replacing(folder / "plots" / f"{name}.png") as file:
            figure.savefig(file, format="png", dpi=130)


def _ranking(table: pd.DataFrame) -> Figure:
    figure = Figure((7, 6.5), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(table))
    for group, colour in zip(GROUPS, COLOURS, strict=True):
        rows = (table["group"] == group).to_numpy()
        axes.barh(places[rows], table["score"][rows], color=colour, label=group)
    axes.set_yticks(places, table["feature"] + " " + table["name"])
    axes.set(xlabel="Wilcoxon z (positive: larger in swollen discs)", ylim=(len(table), -1))
    figure.legend(loc="outside upper center", ncols=len(GROUPS))
    return figure


def _intervals(table: pd.DataFrame) -> Figure:
    figure = Figure((10, 1.5 + 0.3 * len(table)), layout="constrained")
    for axes, name in zip(figure.subplots(1, 3, sharey=True), PUBLISHED, strict=True):
        axes.hlines(table.iloc[:, 0], table[f"{name}_low"], table[f"{name}_high"], COLOURS[0])
        axes.plot(table[name], table.iloc[:, 0], "o", color=COLOURS[0])
        line = axes.axvline(PUBLISHED[name], color="grey", linestyle=":")
        axes.set(xlabel=name.capitalize(), ylim=(len(table) - 0.5, -0.5))
    figure.legend([line], ["The paper's best, on its own photographs"], loc="outside upper right")
    return figure


def _curve(table: pd.DataFrame) -> Figure:
    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, colour in zip(PUBLISHED, COLOURS, strict=False):
        axes.plot(table["top"], table[name], ".-", color=colour, label=name.capitalize())
        low, high = table[f"{name}_low"], table[f"{name}_high"]
        axes.fill_between(table["top"], low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel="Features kept, by Wilcoxon rank in each fold", ylabel="Held-out share")
    axes.legend()
    return figure
