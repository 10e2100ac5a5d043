"""The `redform` command. Each subcommand has a module, which imports the numerical packages only when it runs."""

import sys
from typing import Annotated

import typer

from redform.cli.chains import chains
from redform.cli.compare import SETTINGS as COMPARE_SETTINGS
from redform.cli.compare import compare
from redform.cli.estimate import SETTINGS as ESTIMATE_SETTINGS
from redform.cli.estimate import estimate
from redform.cli.example import example
from redform.cli.figure import figure
from redform.cli.identify import SETTINGS as IDENTIFY_SETTINGS
from redform.cli.identify import identify
from redform.cli.optimize import SETTINGS as OPTIMIZE_SETTINGS
from redform.cli.optimize import optimize
from redform.cli.run import SETTINGS, run
from redform.cli.solve import solve
from redform.cli.startup import own_process
from redform.cli.streams import make_tolerant
from redform.cli.table import table
from redform.cli.terminal import console, errors
from redform_core import __version__
from redform_core.errors import InputError

app = typer.Typer(
    help="Which parameters drive a DSGE model's reduced form, and how.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(**SETTINGS)(run)
app.command(**ESTIMATE_SETTINGS)(estimate)
app.command(**IDENTIFY_SETTINGS)(identify)
app.command(**OPTIMIZE_SETTINGS)(optimize)
app.command(**COMPARE_SETTINGS)(compare)
app.command()(example)
app.command()(solve)
app.command()(table)
app.command()(chains)
app.command()(figure)


def _version(asked: bool) -> None:
    if asked:
        console.print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", is_eager=True, callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        errors.print(f"Error: {error}")
        sys.exit(1)


def start() -> None:
    """`main`, in a process of its own."""
    make_tolerant()
    with own_process():
        main()
