"""Write a file by rename, so that a reader finds the old one or the new one and never half."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".*.partial"
"""What a killed writer leaves behind."""


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a binary file that becomes `path` once the block ends without an error.

    It is written beside `path`, or in `scratch`, a folder on the same disk.
    """
    partial = (scratch or path.parent) / PARTIAL.replace("*", uuid.uuid4().hex)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
