"""`redform identify`: which parameters the observed variables can tell apart, and how well."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gsa.identifiability.options import IdentificationOptions
from redform.cli import output
from redform.cli.cluster import SchedulerOption, executor_at
from redform.cli.flags import command_settings
from redform.cli.model_options import (
    DefineOption,
    DrawsOption,
    EstimateOption,
    FunctionsOption,
    ModelAndFlags,
    OutOption,
    RecomputeOption,
    SeedOption,
    load_model,
    model_and_overrides,
    output_folder,
)
from redform.cli.terminal import console, heading, progress_bars, summary, table
from redform_core.options import ReportOptions
from redform_core.saved_maps import REPORT

if TYPE_CHECKING:
    from gsa.identifiability.result import Identification
    from redform_core.storage import OutputFolder

SETTINGS = command_settings(IdentificationOptions)


def identify(
    words: ModelAndFlags,
    out: OutOption = None,
    draws: DrawsOption = None,
    estimate: EstimateOption = None,
    seed: SeedOption = 0,
    define: DefineOption = None,
    functions: FunctionsOption = None,
    recompute: RecomputeOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Find which parameters the observed variables can tell apart, and how well.

    Runs the file's own identification commands, or a default one; the flags below override their options.
    """
    file, overrides = model_and_overrides(words, IdentificationOptions)

    import dsge
    from gsa.identifiability.analysis import identification
    from gsa.identifiability.file_commands import requests
    from gsa.reduced_form import checkpoints
    from gsa.reduced_form.file_commands import CHECKPOINTS

    out = output_folder(out, file)
    with output.reserved(out), progress_bars() as progress, executor_at(scheduler) as executor:
        asked = requests(load_model(file, define, functions, recompute, notes=False, overrides=overrides), overrides)
        check_folders(out, len(asked))
        saved = out if dsge.has_estimate(out) else None
        found = [
            identification(
                request.model,
                draws=draws,
                estimate=estimate or (saved if request.options.needs_estimate else None),
                checkpoint=_folder(out, 0) / CHECKPOINTS,
                rng=seed,
                executor=executor,
                progress=progress,
                **request.options.given,
            )
            for request in asked
        ]
        write_identifications(found, out)
        checkpoints.clear(_folder(out, 0) / CHECKPOINTS)
        show_identifications(found, out)


def check_folders(out: Path, count: int) -> None:
    """Refuse, before any work, folders in which `write_identifications` could meet a file that it may not replace."""
    from gsa.identifiability import store
    from gsa.report import own_folder

    for folder in map(partial(_folder, out), range(count)):
        store.check(folder)
        own_folder.check(folder)


def write_identifications(analyses: Sequence["Identification"], out: Path) -> None:
    """Each goes into a subfolder of `out`, with its own tables, figures and report."""
    for position, found in enumerate(analyses):
        output.save(_folder(out, position), partial(_write, found))


def show_identifications(analyses: Sequence["Identification"], out: Path) -> None:
    for position, found in enumerate(analyses):
        summary(found)
        if found.options.get("advanced"):
            tables = found.tables()
            for name in filter(tables.__contains__, ("ranks", "strength", "closest")):
                heading({"ranks": "Rank tests", "strength": "Strength", "closest": "Closest groups"}[name])
                table(tables[name].rename_axis(None), digits=4)
        console.print(f"\nOpen {_folder(out, position) / REPORT}. The tables and the saved result are beside it.")


def _folder(out: Path, position: int) -> Path:
    from gsa.identifiability.store import FOLDER

    return output.numbered(out, FOLDER, position)


def _write(found: "Identification", folder: "OutputFolder") -> None:
    from gsa.report import write_folder

    write_folder(found, folder.path, save=True, **{name: found.options.get(name) for name in ReportOptions.fields()})
