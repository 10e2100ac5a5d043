"""`redform optimize`: the coefficients of a rule that minimise a loss."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsa.policy.options import OptimizeOptions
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
from redform.cli.terminal import console, progress_bars, summary
from redform_core.errors import InputError
from redform_core.options import ReportOptions
from redform_core.saved_maps import REPORT

if TYPE_CHECKING:
    from gsa.policy.optimum import Optimum
    from redform_core.storage import OutputFolder

SETTINGS = command_settings(OptimizeOptions)


def optimize(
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
    """Find the coefficients of a rule that minimise a loss.

    Without --minimize and --over, runs the file's osr commands. The other parameters stay at the calibration, or at the
    mode of --estimate. With a flag under Sample, or with --draws, the loss is the mean over that sample.
    """
    file, overrides = model_and_overrides(words, OptimizeOptions)

    from gsa.policy import analysis
    from gsa.policy.problem import osr_commands
    from gsa.reduced_form import checkpoints
    from gsa.reduced_form.file_commands import CHECKPOINTS, estimate_behind

    out = output_folder(out, file)
    with output.reserved(out), progress_bars() as progress, executor_at(scheduler) as executor:
        model = load_model(file, define, functions, recompute, notes=False, overrides=overrides)
        asked = OptimizeOptions.read(overrides)
        commands = ([] if asked.minimize and asked.over else osr_commands(model)) or (None,)
        check_folders(out, len(commands), draws)
        settings: dict[str, Any] = {"rng": seed, "executor": executor, "progress": progress}
        source, notes = estimate_behind(model, asked.of_a_map, estimate, out, settings)
        kept = _folder(out, 0) / CHECKPOINTS
        find = partial(analysis.optimize, model, draws=draws, estimate=source, checkpoint=kept, **settings, **overrides)
        found = [find(command=command) for command in commands]
        write_optima(found, out)
        checkpoints.clear(kept)
    for note in notes:
        console.print(note)
    show_optima(found, out)


def check_folders(out: Path, count: int, source: Path | None = None) -> None:
    """Refuse, before any work, folders in which `write_optima` could meet a file that it may not replace."""
    from gsa.policy import optimum
    from gsa.report import own_folder
    from redform_core.storage import OutputFolder

    for folder in map(partial(_folder, out), range(count)):
        optimum.check(folder)
        own_folder.check(folder, for_rule=True)
        OutputFolder(folder).check_inputs([source] if source else [], "tables/*")


def write_optima(optima: Sequence["Optimum"], out: Path) -> None:
    """Each goes into a subfolder of `out`, with its own tables, figures and report."""
    for position, best in enumerate(optima):
        output.save(_folder(out, position), partial(_write, best))


def show_optima(optima: Sequence["Optimum"], out: Path) -> None:
    for position, best in enumerate(optima):
        summary(best)
        console.print(f"\nOpen {_folder(out, position) / REPORT}. The tables, figures and saved rule are beside it.")


def _folder(out: Path, position: int) -> Path:
    from gsa.policy.optimum import FOLDER

    return output.numbered(out, FOLDER, position)


def _write(best: "Optimum", folder: "OutputFolder") -> None:
    """An earlier rule that rests on more draws is set aside."""
    from gsa.policy.optimum import FILE, load_optimum
    from gsa.report import write_folder

    with suppress(InputError):  # there is none
        if load_optimum(folder.path / FILE).data.sizes["draw"] > best.data.sizes["draw"]:
            folder.set_aside(FILE, REPORT, "tables/*", "figures/*", "latex/*")
    asked = best.facts["options"]
    write_folder(best, folder.path, save=True, **{name: asked.get(name) for name in ReportOptions.fields()})
