"""Where the networks run."""

import torch


def choose_device(name: str | None = None) -> torch.device:
    """Return the named device, or else CUDA, MPS or the CPU, whichever is there first."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    usable = [kind for kind, found in present.items() if found]
    name = (name or usable[0]).lower()
    if name.partition(":")[0] not in usable:
        raise ValueError(f"This machine has no device {name!r}; it has {', '.join(usable)}.")
    return torch.device(name)
