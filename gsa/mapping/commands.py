"""Run a .mod file's own sensitivity commands in order, with the estimations that they need."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dsge
from gsa.mapping.options import Options
from gsa.mapping.outputs import choose_outputs
from gsa.mapping.sensitivity import sensitivity
from gsa.results import Result
from redform.errors import InputError
from redform.parallel import Progress

CHECKPOINTS = ".checkpoints"
_SENSITIVITY = ("dynare_sensitivity", "sensitivity")
_PART_OF_A_RUN = ("steady", "check", "estimation")
_PICK_THE_SAMPLE = ("pprior", "ppost", "posterior_ranges", "neighborhood_width", "morris")
_REUSE = ("load_stab", "load_redform", "load_rmse")
_ASK_FOR_A_MAP = ("namendo", "namexo", "namlagendo", "threshold_redform", "logtrans_redform", "filter")


@dataclass(frozen=True)
class Step:
    model: "dsge.Model"
    """With the calibration that stands at the command."""
    options: Options
    needs_estimate: bool
    estimation: int
    """The position among the model's commands of the estimation that would give it, or -1."""


@dataclass
class Run:
    """The analyses of a file, in its order."""

    results: list[Result] = field(default_factory=list)
    options: list[Options] = field(default_factory=list)
    """Of each result."""
    estimate: "dsge.Estimate | None" = None
    notes: list[str] = field(default_factory=list)

    @property
    def main(self) -> Result:
        """The last analysis that ranks the drivers of some output, or else the last of all."""
        return next((r for r in reversed(self.results) if r.anova or r.screening), self.results[-1])


def plan(model: "dsge.Model", overrides: Mapping[str, Any], own_draws: bool = False) -> list[Step]:
    """The file's analyses with `overrides` applied to each, all checked before any is run.

    An override that picks the sample replaces the file's choice of sample. Analyses that are then the same run once.
    """
    flags = Options.read(overrides)
    picks_sample = own_draws or any(name in flags.stated for name in _PICK_THE_SAMPLE)
    written = list(_written(model))
    steps: list[Step] = []
    for number, (options, position, estimation) in enumerate(written or [(Options(), -1, -1)]):
        given = options.given
        if written:
            given["redform"] = _maps(options, [later for later, *_ in written[number + 1 :]], flags)
        if picks_sample:
            given = {name: value for name, value in given.items() if name not in (*_PICK_THE_SAMPLE, *_REUSE)}
        merged = Options.read(given, flags.given)
        needs_estimate = _needs_estimate(model, merged, estimation >= 0 and not picks_sample)
        if estimation < 0 or picks_sample:
            estimation = next(iter(_final_estimations(model)), -1)
        if needs_estimate or not written:  # posterior draws belong to the calibration under which they were drawn
            position = max(position, estimation)
        calibrated = model if position < 0 else model.at(model.commands[position])
        choose_outputs(calibrated, merged, {})
        if (step := Step(calibrated, merged, needs_estimate, estimation)) not in steps:
            steps.append(step)
    return steps


def _final_estimations(model: "dsge.Model") -> list[int]:
    """The positions of the estimations that share the calibration of the last, which `redform estimate` follows."""
    found = {position: each.calibration for position, each in enumerate(model.commands) if each.name == "estimation"}
    return [position for position, calibration in found.items() if calibration == found[max(found)]]


def _written(model: "dsge.Model") -> Iterator[tuple[Options, int, int]]:
    """Each sensitivity command's options, its position, and that of the last estimation before it."""
    estimation = -1
    for position, command in enumerate(model.commands):
        if command.name == "estimation":
            estimation = position
        elif command.name in _SENSITIVITY:
            try:
                yield Options.read(_effective(command.options)), position, estimation
            except InputError as error:
                raise dsge.ModelError(str(error), command.place) from None


def _effective(written: Mapping[str, Any]) -> dict[str, Any]:
    """In Dynare, lik_only does nothing without rmse=1."""
    named = {Options.name_of(name): value for name, value in written.items()}
    if not Options.read({"rmse": named.get("rmse")}).rmse:
        named.pop("lik_only", None)
    return named


def _maps(options: Options, later: list[Options], flags: Options) -> bool:
    """Dynare maps under redform=1 or morris=1. Without namendo it only prepares for a later command, if one maps."""
    if flags.sample_kind.startswith("posterior") or any(name in flags.stated for name in _ASK_FOR_A_MAP):
        return True
    prepares = not options.namendo and any(other.namendo for other in later)
    return bool(options.morris or flags.morris or (options.redform and not prepares))


def _needs_estimate(model: "dsge.Model", options: Options, after_estimation: bool) -> bool:
    """An estimation stands in for the mode file that Dynare's would write, and moves a neighbourhood to its mode."""
    kind = options.sample_kind
    if kind in ("prior", "posterior", "posterior ranges"):
        return kind != "prior"
    if options.mode_file:
        return after_estimation and Path(options.mode_file).stem == f"{model.name}_mode"
    return kind == "mode" or after_estimation


def run_file(
    model: "dsge.Model | str | Path",
    *,
    folder: str | Path | None = None,
    estimate: Any = None,
    draws: Any = None,
    rng: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **overrides: Any,
) -> Run:
    """Run the file's sensitivity commands, or the default analysis if it has none. `overrides` apply to each.

    Each has the calibration that stands at its command; the default analysis has that of the file's estimation.
    Later commands reuse the samples, mode and chains of earlier ones. `folder` is where saved results and posterior
    draws are looked for, and where checkpoints and a new estimate are kept.
    """
    model = model if isinstance(model, dsge.Model) else dsge.load(model)
    steps, run = plan(model, overrides, draws is not None), Run()
    settings: dict[str, Any] = {"rng": rng, "executor": executor, "progress": progress}
    if isinstance(estimate, str | Path):  # the folder of an estimate, of an earlier run, or of Dynare
        places = [estimate, *(Path(estimate, _subfolder(position)) for position in _final_estimations(model))]
        estimate = next((dsge.load_estimate(place, model) for place in places if dsge.has_estimate(place)), estimate)
    estimates: dict[int, Any] = {}
    for step in steps:
        source = estimate
        if step.needs_estimate and source is None:
            if step.estimation not in estimates:
                users = [
                    other.options for other in steps if other.needs_estimate and other.estimation == step.estimation
                ]
                estimates[step.estimation] = _estimate(model, step.estimation, folder, run, settings | _effort(users))
            source = estimates[step.estimation]
        result = sensitivity(
            step.model,
            draws=draws,
            estimate=source,
            saved=[*([folder] if folder else []), *run.results],
            checkpoint=Path(folder, CHECKPOINTS) if folder else None,
            **settings,
            **step.options.given,
        )
        run.results.append(result)
        run.options.append(step.options)
    if any(c.name == "estimation" and position not in estimates for position, c in enumerate(model.commands)):
        run.notes.append("Skipped estimation, since no analysis needs it. `redform estimate` runs it.")
    if others := dict.fromkeys(c.name for c in model.commands if c.name not in (*_SENSITIVITY, *_PART_OF_A_RUN)):
        run.notes.append(f"Skipped {', '.join(others)}: redform runs only sensitivity and estimation commands.")
    return run


def _subfolder(position: int) -> str:
    return f"estimation-{position + 1}"


def _effort(users: list[Options]) -> dict[str, Any]:
    """Only the mode, if that is all these analyses use. A precision of 0.1 is about 2,000 effective draws."""
    draws = [options.Nsam for options in users if options.sample_kind.startswith("posterior")]
    if not draws:
        return {"method": "mode"}
    return {"precision": 0.1} if max(draws) <= 2048 else {}


def _estimate(model: "dsge.Model", position: int, folder: str | Path | None, run: Run, settings: dict[str, Any]) -> Any:
    """What `redform estimate` saved in `folder`, or else the file's own estimation, or else what Dynare saved."""
    if folder and dsge.has_estimate(folder) and position in (-1, *_final_estimations(model)):
        run.estimate = dsge.load_estimate(folder, model)
        run.notes.append(f"The mode and the posterior draws are those saved in {folder}.")
    elif position >= 0:
        place = Path(folder, _subfolder(position)) if folder else None
        run.estimate = dsge.estimate(model, command=model.commands[position], folder=place, **settings)
        if place:
            run.estimate.save(place)
    elif (dynares := model.folder / model.name).is_dir():
        run.notes.append(f"The mode and the posterior draws are those that Dynare saved in {dynares}.")
        return dynares
    return run.estimate
