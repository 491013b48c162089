"""Fit the swelling classifier. Ranking, scaling and tuning see only the discs they are given."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import SVC

from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.classifier import Classifier, Machine
from napari_retina.papilledema.selection import most_telling, rank_sums
from napari_retina.training.swelling_labels import NORMAL, PSEUDO, SWOLLEN
from napari_retina.training.swelling_set import Discs, has_enough

PAPER = len(FEATURES)
"""A descriptor's first columns are the paper's features."""


@dataclass(frozen=True)
class Recipe:
    components: int = 128
    """Principal components of the learned features; 0 leaves them out."""
    columns: tuple[int, ...] = tuple(range(PAPER))
    """Which of the 26 features to choose from."""
    top: int = PAPER
    """How many of them to keep, by Wilcoxon rank."""
    share: float = 0.1
    """Their part in the distance between two discs, beside the learned features."""
    gamma: float = 1.5
    """The kernel's, for descriptors scaled to a total variance of 1."""
    cost: float = 3.0


DEFAULT = Recipe()
IS_DISC = Recipe(components=64, top=0, share=0.0, gamma=1.0)
TOPS = (6, 12, PAPER)
"""The numbers of features that the paper's method is tuned over."""

type Fit = Callable[[Discs, np.ndarray], Machine]
"""Fits a machine to discs, given which of them are positive."""


def folds(labels: np.ndarray, groups: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield (train, held-out) indices, with each group on one side."""
    most = min(len(set(groups[labels == label])) for label in set(labels))
    splitter = StratifiedGroupKFold(max(2, min(count, most)), shuffle=True, random_state=0)
    yield from splitter.split(labels, labels, groups)


def fit_machine(rows: np.ndarray, positive: np.ndarray, recipe: Recipe) -> Machine:
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-4
    scaled = np.clip((rows - mean) / scale, -4, 4)
    columns = np.array(recipe.columns)
    chosen = columns[most_telling(rank_sums(rows[:, columns], positive))[: recipe.top]]
    share = recipe.share if recipe.components else 1.0
    projection = np.eye(rows.shape[1], PAPER)[:, chosen] * np.sqrt(share / max(1, len(chosen)))
    if recipe.components:
        count = min(recipe.components, *scaled[:, PAPER:].shape)
        pca = PCA(count, random_state=0).fit(scaled[:, PAPER:])
        learned = pca.components_.T * np.sqrt((1 - share) / pca.explained_variance_.sum())
        projection = np.hstack([projection, np.pad(learned, ((PAPER, 0), (0, 0)))])
    projection = (projection * np.sqrt(recipe.gamma)).astype(np.float32)
    svm = SVC(C=recipe.cost, gamma=1.0, class_weight="balanced").fit(scaled @ projection, positive)
    return Machine(mean, scale, projection, svm.support_vectors_, svm.dual_coef_[0], svm.intercept_)


def fit_paper(
    rows: np.ndarray,
    positive: np.ndarray,
    groups: np.ndarray,
    columns: tuple[int, ...] = DEFAULT.columns,
    tops: Iterable[int] = TOPS,
) -> Machine:
    """The paper's SVM on (n, 26) features, tuned for balanced accuracy over three inner folds."""
    inner = list(folds(positive, groups, 3))

    def accuracy(recipe: Recipe) -> float:
        said = np.zeros(len(rows), bool)
        for train, held in inner:
            said[held] = fit_machine(rows[train], positive[train], recipe).decide(rows[held]) >= 0
        return float(said[positive].mean() + (~said[~positive]).mean())

    recipes = [
        Recipe(0, columns, top, gamma=gamma, cost=cost)
        for top, (gamma, cost) in product(tops, ((0.3, 1.0), (0.3, 10.0), (1.5, 3.0)))
    ]
    return fit_machine(rows, positive, max(recipes, key=accuracy))


def fit_default(discs: Discs, positive: np.ndarray, recipe: Recipe = DEFAULT) -> Machine:
    """Learned features beside the 26, from each disc as it is and as other cameras show it."""
    views = [np.vstack([sample.plain[:1], sample.altered]) for sample in discs.samples]
    return fit_machine(np.vstack(views), np.repeat(positive, [len(v) for v in views]), recipe)


def decisions(machine: Machine, discs: Discs) -> np.ndarray:
    """Return each disc's decision value, from the views that `assess` takes."""
    return machine.decide(np.array([sample.plain for sample in discs.samples])).mean(axis=1)


def calibrated(fit: Fit, discs: Discs, positive: np.ndarray) -> Machine:
    """Fit, and scale the decision values to log-odds by Platt's method, out of fold."""
    held_out = np.zeros(len(positive))
    for train, held in folds(positive, discs.groups, 5):
        held_out[held] = decisions(fit(discs[train], positive[train]), discs[held])
    line = LogisticRegression(alpha=0.1, class_weight="balanced").fit(held_out[:, None], positive)
    machine, slope = fit(discs, positive), line.coef_[0]
    return replace(
        machine, weights=slope * machine.weights, bias=slope * machine.bias + line.intercept_
    )


def train(discs: Discs, paper: bool = False) -> Classifier:
    """Fit a classifier; with `paper`, on the 26 features alone."""
    fit: Fit = _paper_on_discs if paper else fit_default
    states, features = discs.states, discs.features
    machines = {"swollen": calibrated(fit, discs, states == SWOLLEN)}
    if has_enough(discs.cases, PSEUDO):
        rest = discs[states != SWOLLEN]
        machines["pseudo"] = calibrated(fit, rest, rest.states == PSEUDO)
    if len(elsewhere := np.vstack([sample.elsewhere for sample in discs.samples])):
        rare = [1 if state == NORMAL else 4 for state in states]
        on_disc = np.vstack([s.altered[:n] for s, n in zip(discs.samples, rare, strict=True)])
        is_disc = np.repeat([True, False], [len(on_disc), len(elsewhere)])
        machines["disc"] = fit_machine(np.vstack([on_disc, elsewhere]), is_disc, IS_DISC)
    spread = [
        np.percentile(features[states == state], [5, 25, 50, 75, 95], axis=0).T
        for state in (NORMAL, SWOLLEN)
    ]
    two = states != PSEUDO
    return Classifier(
        machines, np.stack(spread, axis=1), rank_sums(features[two], states[two] == SWOLLEN)
    )


def _paper_on_discs(discs: Discs, positive: np.ndarray) -> Machine:
    rows = np.array([sample.plain[0, :PAPER] for sample in discs.samples])
    return fit_paper(rows, positive, discs.groups)
