"""Labelled discs whose descriptors are random numbers with a known signal."""

from pathlib import Path

import numpy as np

from napari_retina.training.swelling_labels import Case
from napari_retina.training.swelling_set import Discs
from napari_retina.training.swelling_views import Sample


def made_up(signal, states=("normal", "swollen"), eyes=20, copies=1, seed=0):
    """`signal` maps a state to {column: shift}. Columns from 26 to 39 are the learned ones."""
    rng, cases, samples = np.random.default_rng(seed), [], []
    for state in states:
        for eye in range(eyes):
            own = rng.normal(size=40)
            for column, shift in signal.get(state, {}).items():
                own[column] += shift
            for copy in range(copies):
                rows = own + rng.normal(0, 0.05, (6, 40))
                name = f"{state}-{eye}-{copy}"
                cases.append(Case(name, Path(name), state, f"{state}-{eye}"))
                samples.append(Sample(rows[0, :26], rows[:4], rows[4:], rows[:0]))
    return Discs(cases, samples)
