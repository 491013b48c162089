"""A drawn eye to correct, and a way to compare two results."""

import numpy as np
import pandas as pd
from drawn import Eye

ARTERIES, VEINS = [7, 8, 9, 6], [10, 12, 11, 9]


def eight_spokes():
    """Spoke n lies at 7 + 45 n degrees; the even ones are arteries."""
    return Eye().spokes(ARTERIES, VEINS)


def xy(point):
    return float(point[1]), float(point[0])


def at(eye, spoke, radius=1.25):
    return xy(eye.at(radius, 7 + 45 * spoke))


def spoke_at(result, eye, spoke):
    return result.segment_at(*at(eye, spoke))


def assert_same(a, b):
    assert a.measurements == b.measurements
    assert (a.reasons, a.status, a.edits) == (b.reasons, b.status, b.edits)
    pd.testing.assert_frame_equal(a.segments, b.segments, check_exact=True)
    pd.testing.assert_frame_equal(a.nodes, b.nodes, check_exact=True)
    assert np.array_equal(a.artery_vein, b.artery_vein)
    assert np.array_equal(a.disc_mask, b.disc_mask)
