"""A model ready to be solved at any batch of parameter draws."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from dsge.derivatives.equations import dynamic_jacobian, initial_values, state_variables
from dsge.derivatives.operations import is_marked
from dsge.errors import ModelError
from dsge.file_options import FileOptions, default_command
from dsge.fingerprint import fingerprint
from dsge.model import integer_parameters
from dsge.model.diagnosis import Diagnosis, diagnose
from dsge.model.draws import ParameterMap, as_table, dependent_assignments
from dsge.model.fixing import fixed_at
from dsge.optimal_policy.discretion import Discretion, DiscretionarySteadyState
from dsge.optimal_policy.steady_state import planner_steady_state
from dsge.priors.replacement import replacements, with_replaced
from dsge.simd.vector_type import WIDTH
from dsge.solution import Solution, SolutionArrays
from dsge.solver.status import QZ_CRITERIUM, Status
from dsge.solver.system import LinearSystem
from dsge.specification import Call, Command, Specification
from dsge.steady.equations import StaticEquations
from dsge.steady.finder import ClosedForm, Finder, Numerical, checks_closed_form
from redform_core import parallel
from redform_core.errors import InputError, require_known

if TYPE_CHECKING:
    from dsge.priors import Priors
    from dsge.solution.derivatives import Derivatives

Draws: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any] | None
Logs: TypeAlias = bool | Collection[str]
"""Whether all variables are in log deviations, or the names of those that are."""
MAX_BLOCK = 1_000
"""Variables that must be solved together. The time of a draw grows with the cube, and is seconds at this size."""
_TILE_ENTRIES = 2**18  # of [T B], so that a tile stays in the cache
_TILE_DRAWS = (16, 1024)
_ZERO_LEVEL = 1e-9  # a steady state below this is the rounding of a zero


class Model:
    """With `recompute`, parameters that the file assigns from other parameters follow the draws.

    None solves as False does, but leaves an analysis free to choose `following`.
    """

    def __init__(self, specification: Specification, recompute: bool | None = None) -> None:
        self.specification, self.recompute = specification, recompute
        initial, states = initial_values(specification), state_variables(specification)
        self.states = [specification.state_labels.get(name, name) for name in states]
        """The columns of T: "x" for x(-1), then "x(-2)", "e(-1)" and so on."""
        pattern, self._jacobian = dynamic_jacobian(specification, states, initial)
        self.state_rows = pattern.states
        """The row of `solve_arrays(...).policy` that gives each state's next value."""
        self._system = LinearSystem(pattern)
        _check_size(specification, max((equations for equations, _ in self._system.blocks), key=len))
        self._static = StaticEquations(specification, initial)
        planner = specification.planner
        self._discretion = Discretion(specification, planner, pattern) if planner and not planner.commitment else None
        self._steady = self._steady_state_finder(initial)
        self._parameter_maps: dict[tuple[str, ...], ParameterMap] = {}
        self._recalibrated: dict[int, Model] = {}

    @property
    def name(self) -> str:
        return self.specification.name

    @property
    def folder(self) -> Path:
        """Where the files that a .mod file names are looked for."""
        return Path(self.specification.path or "model").parent

    @property
    def variables(self) -> list[str]:
        return list(self.specification.variables)

    @property
    def shocks(self) -> list[str]:
        return list(self.specification.shocks)

    @property
    def observed(self) -> list[str]:
        return list(self.specification.observed)

    @property
    def parameters(self) -> Mapping[str, float]:
        """The calibration. It is read-only: pass other values to `solve`."""
        return MappingProxyType(self.specification.parameters)

    @property
    def priors(self) -> "Priors":
        return self.specification.priors

    @property
    def commands(self) -> tuple[Command, ...]:
        return self.specification.commands

    def at(self, command: Command) -> "Model":
        """The model as the file has calibrated it at one of `commands`: this one, unless something changed.

        Raises `ModelError`, with the line, if only MATLAB could tell what the calibration has become.
        """
        position, reread = command.calibration, self.specification.reread
        if reread is None or position == self.specification.calibration:
            return self
        if position not in self._recalibrated:
            self._recalibrated[position] = Model(replace(reread(position), commands=self.commands), self.recompute)
        return self._recalibrated[position]

    def with_options_of(self, command: Command) -> "Model":
        """This model, with the options that stand at `command` as its `options` and its `estimation_options`."""
        other = copy.copy(self)
        other.specification = replace(self.specification, chosen_command=command)
        vars(other).pop("following", None)
        return other

    @property
    def options(self) -> FileOptions:
        """Dynare's options as the file has set them, by the last command with this calibration."""
        command = self.specification.chosen_command or default_command(self.commands, self.specification.calibration)
        return command.standing if command else self.specification.final_options

    @property
    def estimation_options(self) -> FileOptions:
        """The options that define the likelihood: those of the file's last estimation, if it has one.

        A command that was chosen by `with_options_of` has its own, unless it stands before any data are named.
        """
        own = self.specification.chosen_command
        estimations = [each for each in self.commands if each.name == "estimation"]
        if own and "datafile" in {*own.standing.values, *map(str.lower, own.options)}:
            return own.standing
        return estimations[-1].standing if estimations else self.options

    @cached_property
    def following(self) -> "Model":
        """This model with `recompute` on: itself, if that changes nothing."""
        if self.recompute or not self.specification.derived_parameters:
            return self
        other = copy.copy(self)
        other.recompute, other._parameter_maps, other._recalibrated = True, {}, {}
        vars(other).pop("fingerprint", None)
        return other

    def with_values(self, values: Mapping[str, float]) -> "Model":
        """This model with parameters, "SE_e" or "CORR_e_u" fixed at `values`. They are no longer estimated."""
        if not values:
            return self
        return Model(fixed_at(self.specification, dict(values), bool(self.recompute)), self.recompute)

    def parameter_values(self, draws: Draws = None) -> np.ndarray:
        """(draw, parameter) in the order of `parameters`, with the values that the steady state sets."""
        names, values = as_table(draws)
        given = self._parameter_map(names)(values).parameters
        return given if self.specification.steady_state_model is None else self._steady(given).parameters

    def with_priors(self, priors: Mapping[str, Any]) -> "Model":
        """This model with other priors for some estimated entries.

        Each is a frozen SciPy distribution, a `Prior`, or text as in `estimated_params`: "beta_pdf, 0.5, 0.2".
        """
        return Model(with_replaced(self.specification, replacements(self.priors, priors)), self.recompute)

    def for_pilot(self) -> "Model":
        """A copy that gives up sooner on a draw's steady state, and so may miss a few that this model finds."""
        other = copy.copy(self)
        if isinstance(self._steady, Numerical):
            other._steady = copy.copy(self._steady)
            other._steady.thorough = False
        return other

    @property
    def asks_for_logs(self) -> bool:
        """Whether `loglinear` is among the file's `options`."""
        return bool(self.options.select(["loglinear"]).get("loglinear"))

    @property
    def shock_covariance(self) -> pd.DataFrame:
        values = ParameterMap(self.specification, (), False)(np.empty((1, 0))).Q[0]
        return pd.DataFrame(values, index=self.shocks, columns=self.shocks)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the equations, calibration, covariances, priors, the user's functions and `recompute`."""
        return fingerprint(self.specification, bool(self.recompute), checks_closed_form(self.specification))

    @property
    def unused_parameters(self) -> list[str]:
        """Those whose value changes nothing: they reach no equation, or `steady_state_model` overwrites them."""
        return [name for name in self.parameters if not self._moved_by([name]) & self._needed]

    @property
    def switches(self) -> list[str]:
        """The parameters that choose a variant of the model, as in a test such as `(rule == 1)`."""
        return self._behind(integer_parameters.switches(self.specification))

    @property
    def counts(self) -> list[str]:
        """The parameters that count periods or other things, to judge by their names or their use."""
        found = integer_parameters.counts(self.specification)
        return [name for name in self.parameters if name in found]

    @property
    def notes(self) -> list[str]:
        """What the user should know about the file, and about drawing from its priors."""
        return [*self.specification.notes, *self.notes_on(self.priors.deep)]

    def notes_on(self, drawn: Iterable[str], verb: str = "drawn") -> list[str]:
        """Sentences on what drawing these parameters will not do. `verb` is "set" for those that are given a value."""
        drawn, notes = list(drawn), []
        stale = [] if self.recompute else [a.name for a in dependent_assignments(self.specification, drawn)]
        if stale := [name for name in dict.fromkeys(stale) if name in self._needed]:
            notes.append(
                f"Assigned from {verb} parameters outside the model block, so fixed as in Dynare: {', '.join(stale)}."
                " Use --recompute (recompute=True in Python) to make them follow."
            )
        if unused := [name for name in self.unused_parameters if name in drawn]:
            reason = "reaching no equation or overwritten by steady_state_model"
            notes.append(f"{verb.capitalize()}, but {reason}: {', '.join(unused)}.")
        return notes

    def solve(
        self,
        draws: Draws = None,
        *,
        qz_criterium: float | None = None,
        loglinear: Logs = False,
        executor: Executor | None = None,
        progress: parallel.Progress | None = None,
    ) -> Solution:
        """Solve each row of `draws`, or else the calibration. A draw that fails gets a status, and the rest go on.

        Columns are any of the parameters, "SE_e" and "CORR_e_u". A root is stable if its modulus is below
        `qz_criterium`, by default 1 + 1e-6. With `loglinear`, T and B are in log deviations and steady states in logs.
        A list of names in its place does that for those variables, and leaves the others in levels.
        """
        names, values = as_table(draws)
        pattern, count = self._system.pattern, len(values)
        work = partial(self.solve_arrays, names, qz_criterium=qz_criterium, loglinear=loglinear)
        # An empty batch checks the arguments and finds the calibration's steady state, once and before any thread.
        empty = work(values[:0])
        kept = [
            np.empty((count, *a.shape[1:]), a.dtype) for a in (empty.code, empty.policy, empty.steady_state, empty.Q)
        ]
        size = int(np.clip(_TILE_ENTRIES // (pattern.n * (pattern.width + 1)) // WIDTH * WIDTH, *_TILE_DRAWS))
        tiles = parallel.slices(count, size)
        for tile, batch in zip(tiles, parallel.run(work, (values[tile] for tile in tiles), executor), strict=True):
            for whole, part in zip(kept, (batch.code, batch.policy, batch.steady_state, batch.Q), strict=True):
                whole[tile] = part
            if progress:
                progress("Solving", tile.stop, count)
        labels = self.specification.variables, tuple(self.states), self.specification.shocks, self.state_rows
        code, policy, levels, Q = kept
        return Solution(*labels, code, policy, levels, Q)

    def solve_arrays(
        self, names: Sequence[str], values: np.ndarray, *, qz_criterium: float | None = None, loglinear: Logs = False
    ) -> SolutionArrays:
        """`solve` on the calling thread and without labels, for inner loops. `values` is (draw, name)."""
        criterion, (parameters, Q, H) = _criterion(qz_criterium), self._parameter_map(tuple(names))(values)
        levels, parameters, found = self._steady(parameters)
        jacobians = self._jacobian(levels, parameters)
        if found.all():
            code, policy = self._solve_linear(jacobians, parameters, criterion)
        else:
            pattern = self._system.pattern
            code = np.full(len(values), Status.NO_STEADY_STATE, dtype=np.int8)
            policy = np.full((len(values), pattern.n, pattern.width), np.nan)
            code[found], policy[found] = self._solve_linear(jacobians[found], parameters[found], criterion)
            levels[~found] = np.nan
        if loglinear:
            levels = self._take_logs(levels, code, policy, loglinear)
        return SolutionArrays(code, policy, levels[:, : len(self.specification.variables)], parameters, Q, H)

    def derivatives(
        self,
        draws: Draws = None,
        parameters: Sequence[str] | None = None,
        *,
        qz_criterium: float | None = None,
        loglinear: Logs = False,
        executor: Executor | None = None,
        progress: parallel.Progress | None = None,
    ) -> "Derivatives":
        """The derivatives of the steady state, T, B and the shock covariance at each draw, or at the calibration.

        They are by `parameters`: by default the columns of `draws`, or else what is estimated, or else every
        parameter in use but the `switches`. The other arguments are those of `solve`.
        """
        from dsge.model.differentiation import differentiate

        return differentiate(self, draws, parameters, qz_criterium, loglinear, executor, progress)

    def has_steady_state(self, draws: Draws = None) -> np.ndarray:
        """For each draw, whether a steady state is found. Nothing else is solved."""
        names, values = as_table(draws)
        return self._steady(self._parameter_map(names)(values).parameters).found

    def positive_variables(self, draws: Draws = None) -> list[str]:
        """The variables whose steady state is positive at every draw that has one, and the logs of `var(log)`."""
        names, values = as_table(draws)
        levels, _, found = self._steady(self._parameter_map(names)(values).parameters)
        positive = (levels[found] > _ZERO_LEVEL).all(axis=0) & found.any()
        logs = self.specification.logs
        return [
            name for name, is_positive in zip(self.variables, positive, strict=False) if is_positive or name in logs
        ]

    def diagnose(self, draw: Draws = None, *, qz_criterium: float | None = None) -> Diagnosis:
        """The evidence behind the status of one draw, by default the calibration: residuals and roots."""
        names, values = as_table(draw)
        if len(values) != 1:
            raise InputError(f"A diagnosis is of one draw, not of {len(values)}. Pass one row, such as draws.iloc[0].")
        criterion = _criterion(qz_criterium)
        steady = self._steady(self._parameter_map(names)(values).parameters)
        status = Status(self.solve_arrays(names, values, qz_criterium=criterion).code[0]).name.lower()
        jacobian = self._jacobian(steady.values, steady.parameters)[0]
        return diagnose(self.specification, self._system, self._static, steady, jacobian, status, criterion)

    def __repr__(self) -> str:
        counts = {"variables": self.variables, "shocks": self.shocks, "parameters": self.parameters}
        sizes = ", ".join(f"{len(items)} {noun}" for noun, items in (counts | {"priors": self.priors}).items())
        return f"Model '{self.name}' ({sizes})"

    def _steady_state_finder(self, initial: Mapping[str, float]) -> Finder:
        specification, static = self.specification, self._static
        if specification.planner is None:
            finder = Numerical if specification.steady_state_model is None else ClosedForm
            return finder(specification, static, initial)
        optimal = planner_steady_state(specification, specification.planner, static, initial)
        if self._discretion is None:
            return optimal
        return DiscretionarySteadyState(specification, optimal, static, self._jacobian, self._discretion)

    def _solve_linear(
        self, jacobians: np.ndarray, parameters: np.ndarray, criterion: float
    ) -> tuple[np.ndarray, np.ndarray]:
        if self._discretion:
            return self._discretion.solve(jacobians, parameters, criterion)
        return self._system.solve(jacobians, criterion)

    @cached_property
    def _needed(self) -> set[str]:
        """The parameters whose given value reaches an equation or the steady state."""
        behind = self._steady.parameters_behind(self._jacobian.columns_read | self._static.columns_read)
        observing = *self.specification.observation_trends.values(), *self.specification.filter_initial_state.values()
        trends = {s.name for expression in observing for s in expression.free_symbols}
        return {name for position, name in enumerate(self.parameters) if position in behind or name in trends}

    def _behind(self, targets: set[str]) -> list[str]:
        """The parameters whose draw would move one of `targets`."""
        return [name for name in self.parameters if targets and self._moved_by([name]) & targets]

    def _moved_by(self, drawn: Sequence[str]) -> set[str]:
        return {*drawn, *(a.name for a in (dependent_assignments(self.specification, drawn) if self.recompute else ()))}

    def _parameter_map(self, names: tuple[str, ...]) -> ParameterMap:
        if names not in self._parameter_maps:
            if _calls_python(self.specification):
                _ = self.fingerprint  # now, before a function's cache or counter has seen a draw
            parameter_map = ParameterMap(self.specification, names, bool(self.recompute))
            needed = self._needed - self._moved_by(names)
            if unset := [name for name, value in self.parameters.items() if name in needed and np.isnan(value)]:
                why = " The calibration gives a complex number." * any(is_marked(self.parameters[n]) for n in unset)
                raise ModelError(
                    f"The model needs a value for {', '.join(unset)}.{why} Calibrate or draw each of them."
                )
            self._parameter_maps[names] = parameter_map
        return self._parameter_maps[names]

    def _take_logs(self, levels: np.ndarray, code: np.ndarray, policy: np.ndarray, which: Logs) -> np.ndarray:
        """Rescale `policy` to log deviations, and return the log steady state. Shocks and multipliers take no log."""
        lagged = [state.partition("(")[0] for state in self.states]
        if isinstance(which, Collection):
            names = [which] if isinstance(which, str) else list(which)
            require_known(names, self.variables, "variable")
        else:
            in_levels = [*self.shocks, *(self.specification.planner.multipliers if self.specification.planner else ())]
            names = [*self.variables, *(name for name in lagged if name not in in_levels)]
        logged, chosen = np.zeros(levels.shape[1], bool), set(names).difference(self.specification.logs)
        logged[: len(self.variables)] = [name in chosen for name in self.variables]
        logged[self.state_rows] = [name in chosen for name in lagged]
        units = np.where(logged, levels, 1.0)
        refused = np.asarray((units <= 0).any(axis=1))
        code[refused], units[refused] = Status.NONPOSITIVE_STEADY_STATE, np.nan
        policy[:, :, : len(self.states)] *= units[:, None, self.state_rows]
        policy /= units[:, :, None]
        return np.where(logged | refused[:, None], np.log(units), levels)


def _calls_python(specification: Specification) -> bool:
    steps = specification.steady_state_model or ()
    return bool(specification.functions) or any(isinstance(step, Call) for step in steps)


def _check_size(specification: Specification, block: np.ndarray) -> None:
    if len(block) > MAX_BLOCK:
        raise ModelError(
            f"This equation is one of {len(block):,} that must be solved together, counting one for each period of a "
            f"long lead or lag. The limit is {MAX_BLOCK:,}. Shorten the longest leads and lags.",
            specification.equations[block.min()].place,
        )


def _criterion(qz_criterium: float | None) -> float:
    if qz_criterium is not None and not 0 < qz_criterium < np.inf:
        raise InputError(f"qz_criterium must be a positive number near 1, not {qz_criterium}.")
    return QZ_CRITERIUM if qz_criterium is None else qz_criterium
