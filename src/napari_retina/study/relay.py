"""Gather the requests of local workers, so that one process can answer them together."""

import contextlib
import queue
import secrets
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from napari_retina.study.workers import BatchError

type Address = tuple[str, bytes]
"""A private socket or named pipe on this machine, and its key."""


class Relay:
    """Hands `answer` every request that came in while it was last busy. None waits for company."""

    def __init__(self, answer: Callable[[Sequence[Any]], Sequence[Any]]) -> None:
        self._answer, key = answer, secrets.token_bytes(32)
        self._listener = Listener(authkey=key, backlog=256)
        self.address: Address = self._listener.address, key
        self._waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closed = False
        for loop in (self._accept, self._serve):
            threading.Thread(target=loop, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self._waiting.put(None)
        with contextlib.suppress(OSError):
            Client(self.address[0]).close()  # Wakes `_accept`.

    def _accept(self) -> None:
        with self._listener:
            while not self._closed:
                with contextlib.suppress(OSError, EOFError, AuthenticationError):
                    worker = self._listener.accept()
                    threading.Thread(target=self._attend, args=(worker,), daemon=True).start()

    def _attend(self, worker: Connection) -> None:
        """A thread for each worker, so that one that dies mid-message holds up no other."""
        reply: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with worker, contextlib.suppress(OSError, EOFError):
            while True:
                self._waiting.put((worker.recv(), reply))
                worker.send(reply.get())

    def _serve(self) -> None:
        while True:
            batch = [self._waiting.get()]
            batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
            if None in batch:
                return
            requests, replies = zip(*batch, strict=True)
            try:
                answers = self._answer(requests)
            except Exception as error:
                problem = BatchError(f"The GPU failed ({error}). --device cpu does without it.")
                answers = [problem] * len(batch)
            for reply, answer in zip(replies, answers, strict=True):
                reply.put(answer)


def ask(address: Address, request: Any) -> Any:
    connection = _connection(address, threading.get_ident())
    connection.send(request)
    if isinstance(answer := connection.recv(), BatchError):
        raise answer
    return answer


@lru_cache(maxsize=16)
def _connection(address: Address, _thread: int) -> Connection:
    return Client(address[0], authkey=address[1])
