"""redform estimate: from a model and its data to posterior draws."""

from typing import TYPE_CHECKING

from dsge.estimation.options import Options
from gsa.cli.cluster import SchedulerOption, executor_at
from gsa.cli.flags import command_settings
from gsa.cli.model_options import (
    DefineOption,
    FunctionsOption,
    ModelAndFlags,
    OutOption,
    RecomputeOption,
    SeedOption,
    load_model,
    model_and_overrides,
    output_folder,
)
from gsa.cli.terminal import console, heading, progress_bars, table
from redform.options import FigureOptions

if TYPE_CHECKING:
    from dsge import Estimate
    from redform.parallel import Progress
    from redform.storage import OutputFolder

SETTINGS = command_settings(Options)
_REPORT = "estimate.html"
_SMOOTHED = "posterior/smoothed_variables.csv", "posterior/smoothed_shocks.csv"
_FIGURES = "posterior/figures"
_SHOWN = ["mode", "mean", "mcse", "sd", "hpd_lower", "hpd_upper", "ess"]


def estimate(
    words: ModelAndFlags,
    out: OutOption = None,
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
    file, overrides = model_and_overrides(words, Options)

    import dsge
    from dsge.estimation.results import FILES
    from redform.storage import OutputFolder, together

    folder = OutputFolder(output_folder(out, file))
    folder.check(_REPORT, *FILES, *_SMOOTHED)
    with progress_bars() as progress, executor_at(scheduler) as executor:
        model = load_model(file, define, functions, recompute)
        found = dsge.estimate(model, folder=folder.path, rng=seed, executor=executor, progress=progress, **overrides)
        _show(found)
        with together():
            _write_extras(found, folder, progress)
            found.save(folder)
    console.print(f"\nOpen {folder.path / _REPORT}. The tables and the draws are in {folder.path / 'posterior'}.")
    sample = "--pprior=0" if found.chains is None else "--ppost"
    console.print(f"To map this estimate: redform run {file} {sample} --out {folder.path}")


def _show(found: "Estimate") -> None:
    heading("The mode" if found.chains is None else "The posterior")
    table(found.summary if found.chains is None else found.summary.filter(_SHOWN))
    console.print()
    for sentence in found.findings:
        console.print(sentence)


def _write_extras(found: "Estimate", folder: "OutputFolder", progress: "Progress") -> None:
    from gsa.report import write_report
    from redform.tables import write_csv

    if found.options.get("smoother") and found.posterior and found.mode:
        smoothed = found.posterior.smooth(found.mode.point)
        for name, frame in zip(_SMOOTHED, (smoothed.variables, smoothed.shocks), strict=True):
            with folder.write(name) as path:
                write_csv(frame.rename_axis("period"), path)
    with folder.write(_REPORT) as path:
        write_report([], path, estimate=found)
    formats = FigureOptions.read({name: found.options.get(name) for name in FigureOptions.fields()}).figure_formats
    if formats and found.chains:
        from gsa.figures.sheets.posterior import posterior_sheets
        from gsa.figures.sheets.saving import save_sheets

        save_sheets(posterior_sheets(found), folder, formats, progress, _FIGURES)
    folder.prune(_FIGURES)
