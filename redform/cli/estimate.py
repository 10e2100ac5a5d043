"""redform estimate: from a model and its data to posterior draws."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsge.estimation.options import EstimationOptions
from redform.cli import other_priors, output
from redform.cli.cluster import SchedulerOption, executor_at
from redform.cli.flags import command_settings
from redform.cli.model_options import (
    DefineOption,
    FunctionsOption,
    ModelAndFlags,
    OutOption,
    RecomputeOption,
    SeedOption,
    command_line,
    load_model,
    model_and_overrides,
    output_folder,
    set_flags,
)
from redform.cli.other_priors import PriorOption, SourceOption
from redform.cli.terminal import console, heading, progress_bars, table
from redform_core.errors import InputError
from redform_core.options import FigureOptions

if TYPE_CHECKING:
    from dsge import Estimate, Model
    from redform_core.parallel import Progress
    from redform_core.storage import OutputFolder

SETTINGS = command_settings(EstimationOptions)
_SMOOTHED = "posterior/smoothed_variables.csv", "posterior/smoothed_shocks.csv"
_FIGURES = "posterior/figures"


def estimate(
    words: ModelAndFlags,
    out: OutOption = None,
    prior: PriorOption = None,
    source: SourceOption = None,
    seed: SeedOption = 0,
    define: DefineOption = None,
    functions: FunctionsOption = None,
    recompute: RecomputeOption = False,
    scheduler: SchedulerOption = None,
) -> None:
    """Draw from a model's posterior, for `redform run --ppost` to map.

    Follows the file's estimation command; the flags below override its options. After an interruption, the same
    command goes on from where it stopped.
    """
    file, overrides = model_and_overrides(words, EstimationOptions)
    priors, given = other_priors.read_priors(prior or []), set_flags(overrides)
    if source and not priors:
        raise InputError("--estimate names the estimate that --prior starts from. Add a --prior, or drop --estimate.")

    from dsge.estimation.results import FILES, REPORT

    usual = output_folder(None, file)
    out = out or (Path(f"{file.stem}_other_priors_redform") if priors else usual)
    with output.reserved(out) as folder, progress_bars() as progress, executor_at(scheduler) as executor:
        folder.check(REPORT, *FILES, *_SMOOTHED)
        model = load_model(file, define, functions, recompute, overrides=overrides)
        folder.check_inputs(_datafiles(model, overrides), "posterior/*")
        settings = {"folder": out, "rng": seed, "executor": executor, "progress": progress}
        found = _estimated(model, priors, source, [out, usual], overrides, settings)
        output.save(out, partial(_write, found, progress))
        has_draws = (out / "posterior/chains.nc").exists()
    _show(found)
    if has_draws and found.chains is None:
        console.print("The earlier draws of this posterior are kept, with this mode.")
    console.print(f"\nOpen {out / REPORT}. The tables and the draws are in {out / 'posterior'}.")
    flags = "--ppost" if has_draws else "--pprior=0", "--out", str(out), *given
    console.print(f"To map this estimate: {command_line('run', file, define, functions, recompute, *flags)}")


def _estimated(
    model: "Model",
    priors: dict[str, str],
    source: Path | None,
    folders: list[Path],
    overrides: dict[str, Any],
    settings: dict[str, Any],
) -> "Estimate":
    """Other `priors` start from the estimate in `source`, or else from one in `folders`, if there is one."""
    import dsge

    if source:
        saved = other_priors.named_source(source, model, overrides)
    elif priors and (found := other_priors.found_source(folders, model, overrides)):
        source, saved = found
    else:
        return dsge.estimate(model, priors=priors, **settings, **overrides)
    console.print(f"Starting from the estimate in {source}.")
    return other_priors.with_flags(saved, overrides).with_priors(priors, **settings)


def _datafiles(model: "Model", overrides: dict[str, Any]) -> list[Path]:
    from dsge.data.reading import find_datafile

    files = []
    in_file = [model.options.values, *(command.standing.values for command in model.commands)]
    for options in [overrides] if overrides.get("datafile") else in_file:
        with suppress(InputError, KeyError):
            files.append(find_datafile(str(options["datafile"]), model.folder))
    return files


def _write(found: "Estimate", progress: "Progress", folder: "OutputFolder") -> None:
    from dsge.estimation.estimate_file import has_estimate
    from dsge.estimation.results import FROM_THE_DRAWS, FROM_THE_MODE
    from redform_core import saved_maps, storage

    with storage.together():
        if not has_estimate(folder.path):  # then a map here was made from an estimate elsewhere, such as Dynare's
            saved_maps.set_aside_if_sampled_from(folder, (*FROM_THE_DRAWS, *FROM_THE_MODE))
        _write_extras(found, found.save(folder), folder, progress)


def _show(found: "Estimate") -> None:
    heading("The mode" if found.chains is None else "The posterior")
    table(found.brief)
    for title, sentences in ("What the data taught", found.on_parameters), ("The run", found.on_the_run):
        if sentences:
            heading(title)
            console.print("\n".join(sentences))


def _write_extras(found: "Estimate", stored: "Estimate", folder: "OutputFolder", progress: "Progress") -> None:
    """What shows the `stored` estimate, as the options of the one just `found` ask."""
    from dsge.estimation.results import REPORT
    from gsa.report import write_report

    if found.options.get("smoother") and found.posterior and found.mode:
        smoothed = found.posterior.smooth(found.mode.point)
        frames = (frame.rename_axis("period") for frame in (smoothed.variables, smoothed.shocks))
        folder.write_tables(dict(zip(_SMOOTHED, frames, strict=True)))
    with folder.record(REPORT) as path:
        write_report([], path, estimate=stored)
    formats = FigureOptions.read({name: found.options.get(name) for name in FigureOptions.fields()}).figure_formats
    if formats and stored.chains:
        from gsa.report.figure_contents import estimate_figures
        from gsa.report.render.figure_files import save_groups

        save_groups(estimate_figures(stored), folder, formats, progress, _FIGURES)
