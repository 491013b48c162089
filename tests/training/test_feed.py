from itertools import islice

import pytest
import torch

from napari_retina.training.feed import feed


def noise(rng):
    while True:
        yield torch.from_numpy(rng.normal(size=3)).float(), torch.tensor([51], dtype=torch.uint8)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("workers", [0, 2])
def test_batches_differ_from_each_other_and_repeat_with_the_seed(workers):
    first, again = (
        list(islice(feed(noise, [7], workers, torch.device("cpu")), 4)) for _ in range(2)
    )
    images, repeated = (torch.stack([image for image, _ in run]) for run in (first, again))
    assert images.dtype == torch.float32 and torch.equal(images, repeated)
    assert len(images.unique()) == 12
    assert [target.item() for _, target in first] == pytest.approx([0.2] * 4)
