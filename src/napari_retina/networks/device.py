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


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether a processor multiplies 16-bit floats itself, which about halves training's time."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
