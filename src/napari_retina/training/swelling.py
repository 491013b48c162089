"""Fit the swelling classifier. Ranking, scaling and tuning see only the discs they are given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import SVC

from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.classifier import Classifier, Machine
from napari_retina.papilledema.selection import most_telling, rank_sums
from napari_retina.training.swelling_views import Sample

PAPER = len(FEATURES)


@dataclass(frozen=True)
class Recipe:
    components: int = 128
    """Principal components of the learned features; 0 leaves them out."""
    top: int = PAPER
    """How many of the 26 features, by Wilcoxon rank."""
    share: float = 0.1
    """The 26 features' part in the distance between two discs."""
    gamma: float = 0.5
    """The kernel's, for descriptors scaled to a total variance of 1."""
    cost: float = 3.0


DEFAULT = Recipe()


def folds(labels: np.ndarray, groups: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield (train, held-out) indices, with each group on one side."""
    splitter = StratifiedGroupKFold(min(count, len(set(groups))), shuffle=True, random_state=0)
    yield from splitter.split(labels, labels, groups)


def fit_machine(rows: np.ndarray, positive: np.ndarray, recipe: Recipe) -> Machine:
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-4
    scaled = np.clip((rows - mean) / scale, -4, 4)
    chosen = most_telling(rank_sums(rows[:, :PAPER], positive))[: recipe.top]
    share = recipe.share if recipe.components else 1.0
    projection = np.eye(rows.shape[1], PAPER)[:, chosen] * np.sqrt(share / max(1, len(chosen)))
    if recipe.components:
        pca = PCA(min(recipe.components, len(rows) - 1), random_state=0).fit(scaled[:, PAPER:])
        learned = pca.components_.T * np.sqrt((1 - share) / pca.explained_variance_.sum())
        projection = np.hstack([projection, np.pad(learned, ((PAPER, 0), (0, 0)))])
    projection = (projection * np.sqrt(recipe.gamma)).astype(np.float32)
    points = scaled @ projection
    svm = SVC(C=recipe.cost, gamma=1.0, class_weight="balanced").fit(points, positive)
    return Machine(mean, scale, projection, svm.support_vectors_, svm.dual_coef_[0], svm.intercept_)
