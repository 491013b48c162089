"""Where the weights are. Finding out does not load torch."""

from pathlib import Path

PACKAGED = Path(__file__).parent / "weights"


def weights_file(name: str, folder: Path | None = None) -> Path:
    """Return a network's file in `folder`, or the shipped one if the folder has none."""
    own = (folder or PACKAGED) / f"{name}.safetensors"
    return own if own.exists() else PACKAGED / own.name
