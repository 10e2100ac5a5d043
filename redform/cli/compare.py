"""`redform compare`: saved results side by side."""

from pathlib import Path
from typing import Annotated

import typer

from redform.cli import output
from redform.cli.flags import command_settings, read_flags
from redform.cli.terminal import console, summary
from redform_core.errors import InputError
from redform_core.options import ReportOptions
from redform_core.saved_maps import REPORT

SETTINGS = command_settings(ReportOptions)


def compare(
    words: Annotated[list[str], typer.Argument(metavar="FOLDER FOLDER ...", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the output.")] = Path("comparison_redform"),
    outputs: Annotated[
        list[str] | None, typer.Option("--output", metavar="NAME", help="Compare only this output. Repeatable.")
    ] = None,
) -> None:
    """Set saved results side by side, and find which differences exceed Monte Carlo error.

    Each folder was written by `redform run` or `redform table`, and is compared with the first. LABEL=FOLDER names one.
    """
    folders, options = read_flags(words, ReportOptions)
    ReportOptions.read(options)

    import gsa
    from gsa.report import own_folder

    own_folder.check(out)
    compared = gsa.compare(_labelled(folders), outputs or None)
    with output.reserved(out):
        output.save(out, lambda folder: own_folder.write_folder(compared, folder.path, save=True, **options))
    summary(compared)
    console.print(f"\nOpen {out / REPORT}. The tables and figures are beside it.")


def _labelled(words: list[str]) -> list[str] | dict[str, str]:
    """A word that names a folder is one, even if it holds an equals sign."""
    pairs = [word.partition("=")[::2] if "=" in word and not Path(word).exists() else (word, word) for word in words]
    if all(label == folder for label, folder in pairs):
        return words
    if len(labelled := dict(pairs)) < len(pairs):
        raise InputError("Two results have the same label. Give each its own, as in early=a late=b.")
    return labelled
