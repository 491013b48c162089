"""The same eye gives the same answer. benchmarks/invariance.py reports it on many."""

import pandas as pd
import skimage.data
from invariance import LIMITS, shifts


def test_harmless_changes_to_the_sample_hardly_move_its_numbers():
    moved = shifts(skimage.data.retina())
    assert moved.notna().all(axis=None)
    assert (moved.median() <= pd.Series(LIMITS)).all(), moved
    assert (moved.max() <= 3 * pd.Series(LIMITS)).all(), moved
