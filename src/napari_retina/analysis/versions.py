"""Which code and weights made a result. Finding out loads no network."""

from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

from napari_retina.networks.files import PACKAGED, weights_file
from napari_retina.photo.read import file_sha256


@cache
def release() -> str:
    return metadata.version("napari-retina")


def check_models(weights: Path | None, classifier: Path | None) -> None:
    """Raise ValueError where the shipped files would silently stand in for the user's own."""
    if classifier and not classifier.is_file():
        raise ValueError(f"The classifier {classifier} is missing.")
    if weights and not any(
        (weights / own.name).is_file() for own in PACKAGED.glob("*.safetensors")
    ):
        raise ValueError(f"{weights} is not a folder of weights (.safetensors files).")


def versions(weights: Path | None, classifier: Path | None) -> dict[str, str]:
    """Return this package's version, and the hash of each weights file that would be used."""
    files = {path.stem: weights_file(path.stem, weights) for path in PACKAGED.glob("*.safetensors")}
    if classifier and classifier.is_file():
        files["classifier"] = classifier
    hashes = {}
    for name, path in sorted(files.items()):
        status = path.stat()
        hashes[name] = _hash(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return {"version": release(), **hashes}


@lru_cache(maxsize=32)
def _hash(path: Path, _stamp: tuple[int, ...]) -> str:
    return file_sha256(path)
