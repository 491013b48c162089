"""The `napari-retina` command. Each subcommand imports what it needs only when it runs."""

import typer

from napari_retina.cli import agree, analyze, calibrate, evaluate, papilledema, train, view

app = typer.Typer(
    help="Measure colour fundus photographs.",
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


def main() -> None:
    app()
