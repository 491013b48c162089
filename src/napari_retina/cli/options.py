"""What several commands share: options, and how they fail."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Weights = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Your own networks, from `napari-retina train`.")
]
Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="cpu, cuda or mps. By default the fastest here.")
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Processes. By default one a core, as memory allows."),
]

SOME_FAILED, REFUSED, INTERRUPTED = 1, 2, 130
"""Exit codes."""


def say(text: str, err: bool = False) -> None:
    """Print, even where a file's name is not in the terminal's encoding."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    typer.echo(text.encode(encoding, "backslashreplace").decode(encoding), err=err)


@contextmanager
def refusing(*errors: type[Exception]) -> Iterator[None]:
    """Show these errors, whose messages are sentences, and a failed write without a traceback."""
    try:
        yield
    except errors as error:
        say(str(error), err=True)
        raise typer.Exit(REFUSED) from None
    except OSError as error:
        say(
            f"{error.filename2 or error.filename or 'A file'}: {error.strerror or error}.", err=True
        )
        raise typer.Exit(REFUSED) from None
