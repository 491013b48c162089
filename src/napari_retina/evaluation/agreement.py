"""How well measurements agree with a reference, as numbers or as categories."""

from dataclasses import dataclass

import numpy as np

FEWEST_PAIRS = 3


@dataclass(frozen=True)
class Agreement:
    """Differences are measured less reference. None marks a figure that has no value."""

    n: int
    mean_error: float
    """The mean absolute difference."""
    constant_error: float
    """The mean error of always answering the reference's median: the figure to beat."""
    pearson: float | None
    icc: float | None
    """ICC(2,1): two-way, absolute agreement, single measures."""
    bias: float
    """The mean difference."""
    lower_limit: float
    upper_limit: float
    """Bland and Altman's 95% limits of agreement: the bias, 1.96 standard deviations each way."""


@dataclass(frozen=True)
class CategoryAgreement:
    n: int
    agreed: float
    """The share of pairs that are the same."""
    constant_agreed: float
    """The share for always answering the reference's commonest category."""
    kappa: float | None
    """Cohen's."""


def agreement(measured: np.ndarray, reference: np.ndarray) -> Agreement:
    """Compare two equally long arrays of finite numbers, with at least `FEWEST_PAIRS` in each."""
    difference = measured - reference
    bias, reach = float(difference.mean()), 1.96 * float(difference.std(ddof=1))
    varies = np.ptp(measured) > 0 and np.ptp(reference) > 0
    return Agreement(
        n=len(difference),
        mean_error=float(np.abs(difference).mean()),
        constant_error=float(np.abs(reference - np.median(reference)).mean()),
        pearson=float(np.corrcoef(measured, reference)[0, 1]) if varies else None,
        icc=icc(np.column_stack([measured, reference])),
        bias=bias,
        lower_limit=bias - reach,
        upper_limit=bias + reach,
    )


def icc(ratings: np.ndarray) -> float | None:
    """Return Shrout and Fleiss's ICC(2,1) of a (subjects, raters) array."""
    if not np.ptp(ratings):
        return None
    n, k = ratings.shape
    by_subject, by_rater = ratings.mean(axis=1), ratings.mean(axis=0)
    residual = ratings - by_subject[:, None] - by_rater + ratings.mean()
    subjects, raters = k * by_subject.var(ddof=1), n * by_rater.var(ddof=1)
    error = (residual**2).sum() / ((n - 1) * (k - 1))
    return float((subjects - error) / (subjects + (k - 1) * error + k * (raters - error) / n))


def category_agreement(measured: np.ndarray, reference: np.ndarray) -> CategoryAgreement:
    categories, counts = np.unique(reference, return_counts=True)
    shares = counts / len(reference)
    agreed = float(np.mean(measured == reference))
    chance = float(np.dot(shares, [np.mean(measured == category) for category in categories]))
    return CategoryAgreement(
        n=len(reference),
        agreed=agreed,
        constant_agreed=float(shares.max()),
        kappa=(agreed - chance) / (1 - chance) if chance < 1 else None,
    )
