"""The experiments of Fatima et al. (2017) on a labelled set, and the default beside them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from napari_retina.papilledema.catalogue import FEATURES, GROUPS
from napari_retina.papilledema.selection import most_telling, rank_sums
from napari_retina.training import swelling
from napari_retina.training.swelling_labels import NORMAL, PSEUDO, SWOLLEN
from napari_retina.training.swelling_set import Discs

FOLDS = 10
PUBLISHED = {"accuracy": 0.878, "sensitivity": 0.841, "specificity": 0.906}
"""The paper's best, on its own photographs."""
TUNED, DEFAULT = "26 features, Wilcoxon selection", "default: learned features and the 26"

type Fold = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Experiments:
    ranking: pd.DataFrame
    groups: pd.DataFrame
    top_k: pd.DataFrame
    summary: pd.DataFrame
    predictions: pd.DataFrame
    """Each disc's fold, features and held-out decision values; 0 or more means swollen."""


def share(name: str, right: np.ndarray) -> dict[str, float]:
    """The share of `right` that is true, with its counts and 95% Wilson interval."""
    if not len(right):
        return {}
    count = int(right.sum())
    low, high = stats.binomtest(count, len(right)).proportion_ci(method="wilson")
    parts = {"": right.mean(), "_low": low, "_high": high, "_count": count, "_of": len(right)}
    return {name + suffix: value for suffix, value in parts.items()}


def performance(states: np.ndarray, decision: np.ndarray) -> dict[str, float]:
    """As in the paper, swollen against normal. Pseudopapilledema is counted apart."""
    swollen, two = states == SWOLLEN, states != PSEUDO
    right = (decision >= 0) == swollen
    return (
        share("accuracy", right[two])
        | share("sensitivity", right[swollen])
        | share("specificity", right[states == NORMAL])
        | {"auc": roc_auc_score(swollen[two], decision[two])}
        | share("pseudo_specificity", right[~two])
    )


def ranking(features: np.ndarray, states: np.ndarray) -> pd.DataFrame:
    """Rank over the whole set. This table describes; no classifier selects by it."""
    two = states != PSEUDO
    scores = rank_sums(features[two], states[two] == SWOLLEN)
    table = pd.DataFrame(FEATURES)[["key", "group", "name"]].assign(
        score=scores,
        p=2 * stats.norm.sf(np.abs(scores)),
        median_normal=np.median(features[states == NORMAL], axis=0),
        median_swollen=np.median(features[states == SWOLLEN], axis=0),
    )
    table = table.iloc[most_telling(scores)].rename(columns={"key": "feature"})
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def run_experiments(
    discs: Discs, default: bool = True, track: Callable[[Sequence[Fold]], Iterable[Fold]] = iter
) -> Experiments:
    """Cross-validate every experiment on the same folds."""
    states, groups, features = discs.states, discs.groups, discs.features
    swollen = states == SWOLLEN
    everything = tuple(range(len(FEATURES)))
    mixes = {
        " + ".join(mix): tuple(i for i in everything if FEATURES[i].group in mix)
        for count in range(1, len(GROUPS) + 1)
        for mix in combinations(GROUPS, count)
    }
    tops = range(1, len(FEATURES) + 1)
    trials: dict[str | int, tuple[tuple[int, ...], Iterable[int]]] = {
        TUNED: (everything, swelling.TOPS),
        **{name: (columns, [len(columns)]) for name, columns in mixes.items()},
        **{top: (everything, [top]) for top in tops},
    }
    methods = [TUNED, DEFAULT] if default else [TUNED]
    decision = {name: np.zeros(len(states)) for name in [*trials, *methods]}
    fold_of = np.zeros(len(states), int)
    for number, (train, held) in enumerate(track(list(swelling.folds(swollen, groups, FOLDS))), 1):
        fold_of[held] = number
        two = train[states[train] != PSEUDO]
        for name, choices in trials.items():
            machine = swelling.fit_paper(features[two], swollen[two], groups[two], *choices)
            decision[name][held] = machine.decide(features[held])
        if default:
            machine = swelling.fit_default(discs[train], swollen[train])
            decision[DEFAULT][held] = swelling.decisions(machine, discs[held])

    def table(column: str, names: Iterable[str | int]) -> pd.DataFrame:
        return pd.DataFrame([{column: n} | performance(states, decision[n]) for n in names])

    predictions = pd.DataFrame(
        {"file": [case.name for case in discs.cases], "label": states, "fold": fold_of}
        | dict(zip(("paper", "default"), (decision[name] for name in methods), strict=False))
        | {feature.key: column for feature, column in zip(FEATURES, features.T, strict=True)}
    )
    return Experiments(
        ranking(features, states),
        table("groups", mixes),
        table("top", tops),
        table("method", methods),
        predictions,
    )
