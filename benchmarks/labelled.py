"""The labelled test photographs that the accuracy benchmarks report on."""

import argparse
from pathlib import Path

import pandas as pd


def scored_rows(description: str) -> tuple[Path, pd.DataFrame]:
    """Read the command line, and return the data folder and its whole-field test rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with an index.csv")
    parser.add_argument("--sets", nargs="+", default=["drive", "hrf", "les-av"])
    parser.add_argument("--every", type=int, default=1, help="take every Nth row")
    arguments = parser.parse_args()
    index = pd.read_csv(arguments.data / "index.csv", dtype=str, keep_default_na=False)
    chosen = (index.split == "test") & (index.framing == "whole") & index.set.isin(arguments.sets)
    return arguments.data, index[chosen].iloc[:: arguments.every]
