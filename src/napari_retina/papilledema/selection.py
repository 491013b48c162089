"""Rank features by the Wilcoxon rank-sum test."""

import numpy as np


def rank_sums(features: np.ndarray, swollen: np.ndarray) -> np.ndarray:
    """Return each column's z score, positive where swollen discs have the larger values."""
    from scipy import stats  # Slow to import, and the dock needs only `most_telling`.

    return stats.ranksums(features[swollen], features[~swollen]).statistic


def most_telling(scores: np.ndarray) -> np.ndarray:
    """Return the columns in order of falling absolute score."""
    return np.argsort(-np.abs(scores), kind="stable")
