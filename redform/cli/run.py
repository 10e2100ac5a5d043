"""redform run: map a model."""

from gsa.reduced_form.options import SensitivityOptions
from redform.cli import output
from redform.cli.cluster import SchedulerOption, executor_at
from redform.cli.flags import command_settings
from redform.cli.identify import show_identifications, write_identifications
from redform.cli.model_options import (
    DefineOption,
    DrawsOption,
    EstimateOption,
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
from redform.cli.optimize import check_folders, show_optima, write_optima
from redform.cli.startup import import_sobol_alone
from redform.cli.terminal import console, heading, progress_bars
from redform_core.errors import InputError

SETTINGS = command_settings(SensitivityOptions)


def run(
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
    """Find which parameters drive a model's determinacy, reduced form and fit.

    Runs the file's own sensitivity commands; the flags below override their options. A switch is turned off as in
    --stab=0.
    """
    file, overrides = model_and_overrides(words, SensitivityOptions)
    solve = command_line("solve", file, define, functions, recompute, *set_flags(overrides))

    import_sobol_alone()
    from gsa.reduced_form import checkpoints
    from gsa.reduced_form.file_commands import CHECKPOINTS, run_file
    from gsa.reduced_form.planning import plan

    out = output_folder(out, file)
    with output.reserved(out), progress_bars() as progress, executor_at(scheduler) as executor:
        model = load_model(file, define, functions, recompute, notes=False, overrides=overrides)  # results carry notes
        output.check_folder(out, [step.options for step in plan(model, overrides, draws is not None)], draws)
        check_folders(out, sum(command.name == "osr" for command in model.commands))
        done = run_file(
            model,
            folder=out,
            estimate=estimate,
            draws=draws,
            rng=seed,
            executor=executor,
            progress=progress,
            **overrides,
        )
        output.write(done.results, done.options, done.main, out, progress, done.estimate)
        write_identifications(done.identifications, out)
        write_optima(done.optima, out)
        checkpoints.clear(out / CHECKPOINTS)
        if done.estimate is not None:
            heading("Estimation")
            console.print("\n".join(done.estimate.findings))
        output.show(done.results)
        show_identifications(done.identifications, out)
        show_optima(done.optima, out)
        for note in done.notes:
            console.print(note)
    output.point_to(out)
    if not (done.main.status == "determinate").any() and not done.optima:
        raise InputError(f"No draw has a unique stable solution. `{solve}` examines the calibration.")
