"""How a model is observed: from parameter draws to the state-space systems that the filter takes."""

from collections.abc import Sequence

import numpy as np

from dsge.derivatives import compile_expressions
from dsge.likelihood.kalman import StateSpaceBatch
from dsge.likelihood.options import DataOptions
from dsge.model import Model
from dsge.solution import Solution, SolutionArrays
from dsge.solution.filters import moment_filter
from dsge.solution.moments import cholesky
from dsge.solution.restrictions import is_met, restriction_values


class MeasurementEquation:
    """Observed(t) = steady state + slope * t + the model's deviation + measurement error.

    Time is the row of the data file, so it starts at `first_obs`. Under `prefilter` the data have lost their means, so
    the steady state is left out and the trend loses its mean too.
    """

    def __init__(self, model: Model, options: DataOptions, periods: int) -> None:
        specification = model.specification
        self.model, self.options = model, options
        self.rows = np.array([model.variables.index(name) for name in model.observed])
        covariances = specification.shock_covariance, specification.measurement_errors
        self._correlated = any(each.correlation or each.fixed for each in covariances)
        self._first_time = -(periods - 1) / 2 if options.prefilter else options.first_obs
        trends = specification.observation_trends
        self._trending = [model.observed.index(name) for name in trends]
        self._slopes = compile_expressions(list(trends.values()), list(model.parameters), specification.functions)
        self._filter = moment_filter(options.hp_filter, options.one_sided_hp_filter, options.bandpass_filter)
        initial = specification.filter_initial_state
        names = [*model.parameters, *model.variables]
        self._initial = compile_expressions(list(initial.values()), names, specification.functions) if initial else None

    def solve(self, names: Sequence[str], values: np.ndarray) -> SolutionArrays:
        options = self.options
        return self.model.solve_arrays(names, values, qz_criterium=options.largest_root, loglinear=options.loglinear)

    def has_likelihood(self, names: Sequence[str], batch: SolutionArrays) -> np.ndarray:
        """By draw: whether it is determinate, and its correlations form a covariance matrix."""
        usable = batch.determinate
        if self._correlated or "CORR_" in " ".join(names):
            for covariance in filter(np.size, (batch.Q, batch.H)):
                usable &= ~np.isnan(cholesky(covariance)[:, 0, 0])
        if self._initial is not None:
            usable &= np.isfinite(self._initial_state(batch)).all(axis=1)
        return usable

    def meets_restrictions(self, batch: SolutionArrays) -> np.ndarray:
        model, met = self.model, np.ones(len(batch.code), bool)
        labels = tuple(model.variables), tuple(model.states), tuple(model.shocks), model.state_rows
        solution = Solution(*labels, batch.code, batch.policy, batch.steady_state, batch.Q, self._filter)
        for restriction in model.specification.restrictions:
            met &= is_met(restriction_values(solution, restriction, self.options.relative_irf), restriction)
        return met

    def systems(self, batch: SolutionArrays) -> StateSpaceBatch:
        trend, states = np.zeros((len(batch.code), 2, len(self.rows))), self.model.state_rows
        if not self.options.prefilter:
            trend[:, 0] = batch.steady_state[:, self.rows]
        if self._trending:
            trend[:, 1, self._trending] = self._slopes(batch.parameters)
            trend[:, 0] += self._first_time * trend[:, 1]
        initial = None if self._initial is None else self._initial_state(batch)
        return StateSpaceBatch(batch.policy, batch.Q, batch.H, trend, self.rows, states, initial)

    def _initial_state(self, batch: SolutionArrays) -> np.ndarray:
        """(draw, state): the deviations from the steady state that `filter_initial_state` sets, and zero elsewhere."""
        assert self._initial is not None
        model, logs = self.model, self.options.loglinear
        levels = self._initial(
            np.hstack([batch.parameters, np.exp(batch.steady_state) if logs else batch.steady_state])
        )
        deviations = np.zeros((len(levels), len(model.states)))
        for state, level in zip(model.specification.filter_initial_state, levels.T, strict=True):
            if (name := state.partition("(")[0]) in model.variables:
                with np.errstate(invalid="ignore", divide="ignore"):
                    level = (np.log(level) if logs else level) - batch.steady_state[:, model.variables.index(name)]
            else:
                level = level - sum(
                    float(each.value) for each in model.specification.initial_values if each.name == name
                )
            deviations[:, model.states.index(state)] = level
        return deviations
