"""Vessel graphs, artery/vein ratio, tortuosity and disc swelling from fundus photographs.

The public names load when first used, so importing the package loads neither torch nor Qt.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Analysis": "analysis.result",
    "CATALOGUE": "measures.catalogue",
    "Study": "study.curation",
    "UnreadablePhoto": "photo.read",
    "UnreadableResult": "analysis.saved",
    "analyze": "analysis.pipeline",
    "analyze_many": "study.batch",
    "load": "analysis.saved",
    "show": "viewer.layers",
    "shown": "viewer.layers",
    "tortuosity": "measures.tortuosity",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("napari-retina")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
