"""What a run is asked to do, and the model that does it."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from napari_retina.analysis.versions import check_models, versions

PACKAGE = Path(__file__).parent.parent
MEASURING = ("photo", "networks", "graph", "quality", "measures", "papilledema", "analysis")
"""The packages whose code can change a number."""
LIBRARIES = (
    *("napari-retina", "torch", "numpy", "scipy", "scikit-image", "scikit-learn", "networkx"),
    *("pillow", "pydicom", "tifffile"),
)


@dataclass(frozen=True)
class Settings:
    """The options of `napari-retina analyze`. Paths may be given as text."""

    pixel_size_um: float | None = None
    """For photographs that `metadata` gives none. It overrides a DICOM header's."""
    framing: Literal["whole", "disc"] | None = None
    weights: Path | None = None
    classifier: Path | None = None
    device: str | None = None
    metadata: Path | None = None
    keep: tuple[str, ...] = ()
    """Further columns of `metadata` to copy."""
    calibration: Path | None = None
    """The table of `napari-retina calibrate`, for photographs with no other pixel size."""
    dicom_tags: tuple[str, ...] = ()
    """Keywords of DICOM fields to copy to the table."""
    overlays: bool = True
    analyses: bool = True
    """Whether to save each photograph's `.retina` file."""

    def __post_init__(self) -> None:
        for name in ("weights", "classifier", "metadata", "calibration"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path).expanduser().absolute())
        for name in ("keep", "dicom_tags"):
            texts = getattr(self, name)
            object.__setattr__(self, name, (texts,) if isinstance(texts, str) else tuple(texts))
        if (size := self.pixel_size_um) is not None:
            if not 0 < size < math.inf:
                raise ValueError(f"A pixel size is a number of micrometres above 0, not {size}.")
            object.__setattr__(self, "pixel_size_um", float(size))
        if self.framing not in (None, "whole", "disc"):
            raise ValueError(f'The framing is "whole" or "disc", not "{self.framing}".')

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), default=str))

    @classmethod
    def of_run(cls, run: dict[str, Any]) -> "Settings":
        """Return the settings in a `run.json`."""
        known = {field.name for field in fields(cls)}
        return cls(**{key: value for key, value in run["settings"].items() if key in known})


def model(settings: Settings) -> dict[str, str]:
    """Return `versions`, or raise ValueError where the shipped files would silently stand in."""
    check_models(settings.weights, settings.classifier)
    return versions(settings.weights, settings.classifier)


@lru_cache(maxsize=1)
def code_digest() -> str:
    """Tell apart two installations that differ between releases."""
    sources = sorted(path for name in MEASURING for path in (PACKAGE / name).rglob("*.py"))
    return digest(path.read_text(encoding="utf-8") for path in sources)


def digest(parts: Iterable[Any]) -> str:
    return hashlib.sha256(json.dumps(list(parts), sort_keys=True).encode()).hexdigest()[:32]


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
