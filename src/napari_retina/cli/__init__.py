"""The `napari-retina` command. Each subcommand imports what it needs only when it runs."""

from typing import Annotated

import typer

import napari_retina
from napari_retina.cli import agree, analyze, calibrate, evaluate, papilledema, train, view

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(view.view)
app.command()(analyze.analyze)
app.command()(calibrate.calibrate)
app.command()(agree.agree)
app.command()(evaluate.evaluate)
app.command()(train.train)
app.command()(train.rebuild)
app.add_typer(papilledema.app, name="papilledema")


def _version(asked: bool) -> None:
    if asked:
        typer.echo(napari_retina.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure colour fundus photographs."""


def main() -> None:
    app()
