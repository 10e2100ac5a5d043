"""The Kalman filter for a batch of solved models, as arrays.

With s the states, and time t counted from 0, the model is

    x(t) = M s(t-1) + R e(t),                        e ~ N(0, Q)
    y(t) = level + slope t + x(t)[observed] + m(t),  m ~ N(0, H)

where x holds the variables and s is some of its rows. Each period adds
-(n log 2 pi + log det F + v' inv(F) v) / 2 to the log likelihood, for the n series that are present, their prediction
error v and its covariance F. A series that the others imply exactly adds nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dsge.likelihood._augmented import augmented
from dsge.likelihood._chandrasekhar import chandrasekhar
from dsge.likelihood._riccati import riccati
from dsge.likelihood._update import Stacked
from dsge.simd.covariances import unconditional
from dsge.simd.threads import share_draws
from dsge.solution.moments import unit_roots

Array = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_LARGE_VARIANCE = 10.0
_FIXED_POINT_PERIODS = 4000
_DOUBLING_COST = 12  # of the augmented filter, in periods of the general one
_CALL_COST = 100_000  # in multiplications a draw: a smaller gain does not repay an attempt that may fail
_NONSTATIONARY = 1e-14  # the diffuse variance above which a variable has a unit root


@dataclass(frozen=True)
class StateSpaceBatch:
    """One state-space model for each draw. Every array is float64, with the draw on its first axis."""

    policy: Array
    """[M R]: (draw, variable, state or shock)."""
    shock_covariance: Array
    error_covariance: Array
    trend: Array
    """The level and the slope: (draw, 2, observed)."""
    observed: Rows
    states: Rows
    initial: Array | None = None
    """The mean of s(-1), as (draw, state), if it is not zero."""

    def take(self, draws: Mask) -> "StateSpaceBatch":
        if draws.all():
            return self
        arrays = self.policy, self.shock_covariance, self.error_covariance, self.trend
        policy, Q, H, trend = (array[draws] for array in arrays)
        initial = None if self.initial is None else self.initial[draws]
        return StateSpaceBatch(policy, Q, H, trend, self.observed, self.states, initial)

    @property
    def sources_of_noise(self) -> Rows:
        """By draw, the number of shocks and measurement errors that have a variance."""
        variances = self.shock_covariance.diagonal(0, 1, 2), self.error_covariance.diagonal(0, 1, 2)
        return (np.concatenate(variances, axis=1) != 0).sum(axis=1)

    def means(self, periods: int) -> Array:
        """level + slope t: (draw, period, observed)."""
        return self.trend[:, :1] + np.arange(periods)[:, None] * self.trend[:, 1:]

    def stacked(self, rows: Rows, draws: Rows) -> Stacked:
        """What the kernels take, for z = x[rows]."""
        Q, H, trend = self.shock_covariance[draws], self.error_covariance[draws], self.trend[draws]
        return Stacked(np.ascontiguousarray(self.policy), rows, draws, Q, H, trend)


@dataclass(frozen=True)
class FilterOutput:
    log_likelihood: Array
    updated: Array
    """E[x(t) | data to t], for the variables tracked: (draw, period, variable)."""
    predicted: Array
    """E[x(t) | data to t - 1]."""


def log_likelihood(
    systems: StateSpaceBatch, data: Array, presample: int = 0, lik_init: int = 1, wanted: Mask | bool = True
) -> Array:
    """The log likelihood of `data` (period, observed; NaN where missing), less its first periods.

    It is -inf at the draws that are not `wanted`.
    """
    values, (periods, series), states = np.full(len(systems.policy), -np.inf), data.shape, len(systems.states)
    values[wanted] = np.nan
    rows, gaps = np.concatenate([systems.observed, systems.states]), np.isnan(data).ravel().nonzero()[0]
    head, plain = max(1, presample, int(gaps[-1]) // series + 1 if len(gaps) else 0), lik_init == 1 and not len(gaps)

    def attempt(kernel: Callable[..., None], chosen: Mask, *by_draw: Array) -> None:
        if len(draws := chosen.nonzero()[0]):
            out = np.empty((len(draws), 1, 1))
            _run(kernel, data, presample, systems, rows, draws, *by_draw, out)
            values[draws] = out.ravel()

    # Each filter is quicker than the next, and leaves to it the draws for which rounding would spoil its result.
    if systems.initial is None:
        cost = 2 * (head + _DOUBLING_COST) * states**3 + 4 * periods * states * (states + series) + _CALL_COST
        quicker = not plain or cost < filter_cost(data, states)
        if lik_init in (1, 2, 5) and head + _DOUBLING_COST < periods and quicker:
            suited = np.isnan(values) & (systems.sources_of_noise == series)
            start = np.empty((len(values), 0, 0)) if lik_init == 1 else _start(systems.take(suited), rows, lik_init)[0]
            attempt(partial(augmented, head=head), suited, start)
        if plain:
            attempt(chandrasekhar, np.isnan(values))
    if (left := np.isnan(values)).any():
        values[left] = run_filter(systems.take(left), data, presample, lik_init).log_likelihood
    return values


def run_filter(
    systems: StateSpaceBatch, data: Array, presample: int = 0, lik_init: int = 1, tracked: Rows | None = None
) -> FilterOutput:
    """The general filter, which also follows the rows `tracked` of x."""
    tracked = np.empty(0, np.intp) if tracked is None else tracked
    rows = np.concatenate([systems.observed, tracked, systems.states])
    count, observed = len(systems.policy), len(systems.observed)
    start, diffuse = _start(systems, rows, lik_init)
    initial = np.zeros((count, 1, len(systems.states)))
    if systems.initial is not None:
        initial[:, 0] = systems.initial
    arrays, out = (systems, rows, np.arange(count), initial), np.empty((count, 1, 1))
    if lik_init == 4:
        quiet = np.zeros((_FIXED_POINT_PERIODS, observed))
        _run(riccati, quiet, 0, *arrays, start, diffuse, np.empty((count, 0, 0)), out)
    path = np.empty((count, 2 * len(data), len(tracked)))
    _run(riccati, data, presample, *arrays, start, diffuse, path, out)
    return FilterOutput(out.ravel(), path[:, 0::2], path[:, 1::2])


def filter_cost(data: Array, states: int) -> int:
    """About how many multiplications Chandrasekhar's recursions take for one draw."""
    periods, series = data.shape
    return periods * series * (states + series) * (states + 2 * series)


def _run(
    kernel: Callable[..., None], data: Array, skip: int, systems: StateSpaceBatch, rows: Rows, draws: Rows, *rest: Array
) -> None:
    """The arrays in `rest` hold only the `draws`."""

    def run(part: slice) -> None:
        kernel(data, skip, systems.stacked(rows, draws[part]), *[array[part] for array in rest])

    share_draws(run, len(draws), filter_cost(data, len(systems.states)))


def _start(systems: StateSpaceBatch, rows: Rows, lik_init: int) -> tuple[Array, Array]:
    """`first_covariance`, with the measurement errors in the first of the `rows`."""
    (start, diffuse), observed = first_covariance(systems, rows, lik_init), len(systems.observed)
    start[:, :observed, :observed] += systems.error_covariance
    return start, diffuse


def first_covariance(systems: StateSpaceBatch, rows: Rows, lik_init: int) -> tuple[Array, Array]:
    """The first prediction covariance of x[rows], as P + k D with k without bound: the pair (P, D).

    `lik_init` is Dynare's. 1: unconditional. 2: ten times the identity. 3: the earlier states are diffuse along their
    unit roots, and unconditional across them. 4: as 2, for the caller to iterate to the fixed point. 5: ten for each
    variable that has a unit root, and unconditional among the rest.
    """
    same, nothing = rows[:, None] == rows, np.zeros((len(systems.policy), len(rows), len(rows)))
    if lik_init in (2, 4):
        return nothing + _LARGE_VARIANCE * same, nothing
    policy = systems.policy[:, np.concatenate([rows, systems.states])]
    transition, impact = map(np.ascontiguousarray, np.split(policy, [len(systems.states)], axis=2))
    diffuse, count = nothing, len(rows)
    if lik_init != 1:
        unit = np.zeros_like(transition[:, count:])
        draws, projectors = unit_roots(transition[:, count:])
        unit[draws] = projectors
        loadings = transition[:, :count] @ unit
        diffuse = loadings @ loadings.mT
        for matrix in transition, impact:
            matrix[:, count:] -= unit @ matrix[:, count:]
    rest = np.empty_like(nothing)
    unconditional(transition, impact, np.ascontiguousarray(systems.shock_covariance), rest)
    if lik_init != 5:
        return rest, diffuse
    nonstationary = np.diagonal(diffuse, axis1=1, axis2=2) > _NONSTATIONARY
    return np.where(nonstationary[:, :, None] | nonstationary[:, None, :], _LARGE_VARIANCE * same, rest), nothing
