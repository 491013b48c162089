"""The batching code is the same on any device, so it is tested on whichever is here."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing.connection import Client

import numpy as np
import pytest
from cheap import wait_for
from skimage import data

from napari_retina.networks.run import Networks
from napari_retina.study.gpu import Batcher, RelayedNetworks
from napari_retina.study.relay import Relay, ask
from napari_retina.study.workers import BatchError


def test_requests_are_batched_and_each_worker_gets_its_own_answer():
    retina = data.retina()
    crops = [retina[500:600, 300:390], retina[700:800, 400:490], retina[300:398, 600:691]]
    crops += [retina[600:760, 500:570]]
    batcher, sizes = Batcher(None, None), []

    def answer(requests):
        # The first request is kept until all the others are waiting.
        wait_for(lambda: sizes or len(requests) + relay._waiting.qsize() == len(crops))
        sizes.append(len(requests))
        return batcher(requests)

    def vessels(networks, crop):
        return networks.vessels(crop.copy(), np.ones(crop.shape[:2], bool)).astype(int)

    with closing(Relay(answer)) as relay, ThreadPoolExecutor(len(crops)) as threads:
        relayed = list(threads.map(vessels, [RelayedNetworks(relay.address)] * 4, crops))
    assert max(sizes) >= 2
    for crop, likelihood in zip(crops, relayed, strict=True):
        assert likelihood.max() > 127
        assert np.abs(likelihood - vessels(Networks(), crop)).max() <= 2


def test_a_worker_that_dies_holds_up_no_other_and_a_failure_stops_the_run():
    before = set(threading.enumerate())
    with closing(Relay(lambda requests: [1 / request for request in requests])) as relay:
        with Client(relay.address[0], authkey=relay.address[1]) as doomed:
            doomed.send(2)
        assert ask(relay.address, 4) == 0.25
        with pytest.raises(BatchError, match="division by zero"):
            ask(relay.address, 0)
    # Only the thread that attends this process's own connection is left.
    wait_for(lambda: len(set(threading.enumerate()) - before) <= 1, 20)
