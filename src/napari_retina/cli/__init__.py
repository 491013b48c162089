"""The `napari-retina` command. Each subcommand imports what it needs only when it runs."""

import typer

app = typer.Typer(
    help="Measure colour fundus photographs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    app()
