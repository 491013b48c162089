"""How near each network runs to this machine's best convolution rate, on one thread."""

import time
from collections.abc import Iterator

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from napari_retina.networks import store
from napari_retina.networks.inputs import DISC_VIEW
from napari_retina.networks.run import for_inference
from napari_retina.photo.frame import FRAME_SIZE

INPUTS = {"vessels": (3, FRAME_SIZE), "artery_vein": (5, FRAME_SIZE // 2), "disc": (3, DISC_VIEW)}


def times(network: nn.Module, image: torch.Tensor) -> Iterator[float]:
    for _ in range(7):
        start = time.perf_counter()
        network(image)
        yield time.perf_counter() - start


@torch.no_grad()
def cost(network: nn.Module, channels: int, side: int) -> tuple[float, float]:
    """Return the billions of operations in one pass, and its best time in seconds."""
    network = for_inference(network, torch.device("cpu"))
    image = torch.randn(1, side, side, channels).permute(0, 3, 1, 2)
    with FlopCounterMode(display=False) as counter:
        network(image)
    return counter.get_total_flops() / 1e9, min(times(network, image))


def main() -> None:
    torch.set_num_threads(1)
    plain = (cost(nn.Conv2d(wide, wide, 3, padding=1), wide, 64) for wide in (64, 128, 256))
    best = max(work / seconds for work, seconds in plain)
    print(f"One 3 × 3 convolution reaches {best:.0f} GFLOP/s.\n")
    print("| Network | GFLOP | Seconds | Share of that rate |\n|---|---|---|---|")
    for name, shape in INPUTS.items():
        work, seconds = cost(store.load(name), *shape)
        print(f"| {name} | {work:.1f} | {seconds:.2f} | {work / seconds / best:.0%} |")


if __name__ == "__main__":
    main()
