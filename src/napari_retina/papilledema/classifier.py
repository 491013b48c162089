"""A fitted classifier, as plain arrays in one safetensors file. It needs no scikit-learn."""

from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.special import expit

from napari_retina.atomic import replacing
from napari_retina.networks.files import PACKAGED

SHIPPED = PACKAGED / "swelling.safetensors"
FORMAT = "napari-retina swelling classifier 1"


@dataclass(frozen=True, eq=False)
class Machine:
    """An SVM with a Gaussian kernel on scaled, projected descriptors."""

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray
    """(descriptor, k). It selects among the 26 features, and holds the kernel's width."""
    support: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def project(self, descriptors: np.ndarray) -> np.ndarray:
        """A machine fitted to the 26 features alone reads only those."""
        used = descriptors[..., : len(self.mean)]
        return np.clip((used - self.mean) / self.scale, -4, 4) @ self.projection

    def decide(self, descriptors: np.ndarray) -> np.ndarray:
        """Return the decision value of each row; once calibrated, its log-odds."""
        points = self.project(descriptors)
        squared = (points**2).sum(axis=-1, keepdims=True) + (self.support**2).sum(axis=1)
        return np.exp(2 * points @ self.support.T - squared) @ self.weights + self.bias

    def chance(self, views: np.ndarray) -> float:
        """Return the probability for one disc, from the descriptors of its views."""
        return float(expit(self.decide(views).mean()))


@dataclass(frozen=True, eq=False)
class Classifier:
    machines: dict[str, Machine]
    """"swollen" against all else; "pseudo" against normal; "disc" against the rest of the retina.
    The last two are there if the training set had examples."""
    spread: np.ndarray
    """(26, 2, 5): each feature's 5th, 25th, 50th, 75th and 95th centile, normal then swollen."""
    rank_sums: np.ndarray
    """Each feature's Wilcoxon z, swollen against normal."""

    def save(self, path: Path) -> None:
        arrays = {"spread": self.spread, "rank_sums": self.rank_sums} | {
            f"{name}.{field.name}": getattr(machine, field.name)
            for name, machine in self.machines.items()
            for field in fields(Machine)
        }
        stored = {
            key: np.ascontiguousarray(array, "f2" if array.ndim == 2 else "f4")
            for key, array in arrays.items()
        }
        with replacing(path) as file:
            file.write(save(stored, {"format": FORMAT}))


def load(path: Path | None = None) -> Classifier:
    """Read a classifier, by default the shipped one."""
    path = Path(path or SHIPPED)
    if not path.is_file():
        raise ValueError(f"There is no classifier file at {path}.")
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read(path: Path, _modified: int) -> Classifier:
    refusal = ValueError(f"{path.name} is not a classifier from `napari-retina papilledema train`.")
    try:
        with safe_open(path, "numpy") as file:
            if (file.metadata() or {}).get("format") != FORMAT:
                raise refusal
            arrays = {key: file.get_tensor(key).astype(np.float32) for key in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise refusal from None
    machines = {
        name: Machine(*(arrays[f"{name}.{field.name}"] for field in fields(Machine)))
        for name in {key.partition(".")[0] for key in arrays if "." in key}
    }
    return Classifier(machines, arrays["spread"], arrays["rank_sums"])
