"""A model with its data: the posterior, the likelihood and the fit at a batch of draws."""

import copy
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations
from math import ceil
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dsge.data.periods import between_dates
from dsge.data.reading import Data, cut_window, read_data
from dsge.fingerprint import posterior_fingerprint
from dsge.likelihood import kalman
from dsge.likelihood.observation import MeasurementEquation
from dsge.likelihood.options import DataOptions
from dsge.likelihood.prior_restrictions import PriorRestrictions
from dsge.likelihood.smoothing import Smoothed, smooth_system
from dsge.model import Model
from dsge.model.draws import as_table
from dsge.simd.vector_type import WIDTH
from dsge.solution import SolutionArrays
from dsge.solver.status import STATUS_MEANINGS, Status
from redform_core import parallel, values
from redform_core.errors import InputError, require_known

Draws: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any] | ArrayLike | None
Names = tuple[str, ...]

_TABLES = pd.DataFrame, pd.Series, Mapping
_TILE_COST = 3e8
"""Multiplications in a tile of draws: few enough to end within a tenth of a second."""
_TILE_ROWS = 512
_ZERO_MEAN = 1e-9


@dataclass(frozen=True)
class PredictionErrors:
    """By draw, and NaN or -inf where it has no solution. `rmse` and `r2` have a column for each observed series."""

    rmse: pd.DataFrame
    r2: pd.DataFrame
    log_likelihood: np.ndarray
    log_prior: np.ndarray


class Posterior:
    """Calling it gives the log posterior of each row of draws, and -inf where there is none.

    `data` is a DataFrame, a mapping of vectors, or a path, and `options` are those in `DATA_OPTIONS`. Draws are an
    array whose columns follow `names`, or a table with any parameters and SE_ or CORR_ columns. An estimated entry
    that is left out keeps its calibration, or else its initial value.
    """

    def __init__(self, model: Model, data: Data, **options: Any) -> None:
        self.model = model
        self.options = settings = DataOptions.read(options).effective(model.specification.restrictions)
        priors = model.priors if settings.prior_trunc is None else model.priors.truncated(settings.prior_trunc)
        self.priors = priors.subset(settings.free) if settings.free else priors
        self.names, self.observed = self.priors.names, model.observed
        self.defaults = _calibration(model).reindex(priors.names).fillna(priors.initial).to_dict()
        """The value of each estimated entry where a draw does not give one."""
        if not self.observed:
            raise InputError("The model observes no variable. Name those in the data with varobs (or observed=).")
        series = read_data(data, self.observed, settings.xls_sheet, settings.xls_range)
        logs = settings.loglinear and not settings.logdata
        if logs and (twice := [name for name in self.observed if name in model.specification.logs]):
            raise InputError(f"loglinear takes the log of the data, but '{twice[0]}' is a log already. Add logdata.")
        dated = between_dates(series, settings.first_date, settings.last_date, settings.initial_period)
        window = cut_window(dated, settings.first_obs, settings.nobs, logs)
        self._means = window.mean().to_numpy() * settings.prefilter
        self.data = window - self._means
        """The window that is fitted, after any logs and demeaning."""
        self.notes: list[str] = series.attrs["notes"]
        if settings.presample >= len(self.data):
            raise InputError(f"presample={settings.presample} leaves none of the {len(self.data)} periods. Lower it.")
        self._series = np.array(self.data, float, order="C")
        self._observation = MeasurementEquation(model, settings, len(self.data))
        self._prior_restrictions = PriorRestrictions(model.specification)
        self.initial = self.priors.initial.fillna(self.defaults)
        # Solving once also finds the steady state that later searches start from, before any thread needs it.
        self._start = self._observation.solve(*self._complete(self.initial))
        if settings.prefilter:
            self._require_zero_means()

    def __call__(self, draws: Draws = None) -> np.ndarray:
        names, table = self._complete(draws)
        log_density = self._log_prior(names, table)
        possible = log_density > -np.inf
        log_density[possible] += self._in_tiles(partial(self._log_likelihood, names, restricted=True), table[possible])
        return log_density

    def log_likelihood(self, draws: Draws = None) -> np.ndarray:
        """By row, whatever the priors and the calibration restrictions say of it."""
        names, table = self._complete(draws)
        return self._in_tiles(partial(self._log_likelihood, names, restricted=False), table)

    def is_admissible(self, draws: Draws = None) -> np.ndarray:
        """By row: whether it has a likelihood and meets the calibration restrictions. No data are filtered."""
        names, table = self._complete(draws)
        return self._in_tiles(lambda tile: self._solved(names, tile, restricted=True)[1], table)

    def with_priors(self, priors: Mapping[str, Any]) -> "Posterior":
        """The same data and options under other priors, given as `Model.with_priors` takes them."""
        other = copy.copy(self)
        other.model = self.model.with_priors(priors)
        require_known(priors, self.names, "free entry")
        other.priors = other.model.priors.subset(self.names)
        if self.options.prior_trunc is not None:
            other.priors = other.priors.truncated(self.options.prior_trunc)
        other.initial = other.priors.initial.fillna(self.defaults)
        vars(other).pop("fingerprint", None)
        return other

    def fit(
        self, draws: Draws = None, istart_rmse: int | None = None, executor: Executor | None = None
    ) -> PredictionErrors:
        """How well each series is predicted one step ahead, from period `istart_rmse` (presample + 1, at least 2).

        The error is the filtered value less its prediction, and R2 = 1 - mean(error^2) / mean(deviation^2), where the
        deviation is the filtered value less the steady state. As in Dynare, it includes any trend, and any mean that
        `prefilter` took out.
        """
        first = max(2, self.options.presample + 1) if istart_rmse is None else istart_rmse
        first = values.read("istart_rmse", first, values.whole(1, len(self.data)))
        names, table = self._complete(draws)
        found = self._in_tiles(partial(self._fit, names, skipped=first - 1), table, executor)
        index = draws.index if isinstance(draws, pd.DataFrame) else None
        rmse, r2 = (pd.DataFrame(part, index, self.observed) for part in np.split(found[:, 2:], 2, axis=1))
        return PredictionErrors(rmse, r2, found[:, 0], self._log_prior(names, table) + found[:, 1])

    def smooth(self, draw: Draws = None, rng: np.random.Generator | int | None = None) -> Smoothed:
        """The expected variables and shocks at one draw, given all the data. With `rng`, a random path of them."""
        names, table = self._complete(draw)
        if len(table) != 1:
            raise InputError(f"Smoothing takes one draw, not {len(table)}. Pass one row, such as draws.iloc[0].")
        batch = self._observation.solve(names, table)
        if not self._observation.has_likelihood(names, batch)[0]:
            raise InputError(f"This draw cannot be smoothed. {self.why_zero(draw)}")
        system = self._observation.systems(batch)
        return smooth_system(self.model, system, batch.steady_state[0], self.data, self.options.start, rng)

    def why_zero(self, draw: Draws = None) -> str:
        """A sentence on why the posterior is zero at one draw, or nothing if it is not."""
        names, table = self._complete(draw)
        batch = self._observation.solve(names, table)
        if not batch.determinate[0]:
            with_unit_roots = self.model.solve_arrays(names, table, loglinear=self.options.loglinear)
            if self.options.start == 1 and with_unit_roots.determinate[0]:
                return "The model has a unit root: add diffuse_filter."
            return STATUS_MEANINGS[Status(batch.code[0]).name.lower()]
        if not self._observation.has_likelihood(names, batch)[0]:
            fault = "The correlations of the shocks or measurement errors do not make a covariance matrix"
            has_start = self.model.specification.filter_initial_state
            return f"{fault}, or filter_initial_state has no finite value." if has_start else f"{fault}."
        for name, prior in self.priors.items():
            if prior.logpdf(value := table[0, names.index(name)]) == -np.inf:
                return f"{name} = {value:g} lies outside its prior's support ({prior.lower:.4g}, {prior.upper:.4g})."
        if self._prior_restrictions(batch)[0] == -np.inf:
            return f"The prior restrictions of {self.model.name} give this draw no density."
        return "" if self._observation.meets_restrictions(batch)[0] else "A calibration restriction is violated."

    @property
    def sources_of_noise(self) -> int:
        """The number of shocks and measurement errors that are estimated, or else calibrated with a variance."""
        variances = np.concatenate([self._start.Q[0].diagonal(), self._start.H[0].diagonal()])
        names = [*self.model.shocks, *self.observed]
        return sum(variance > 0 or f"SE_{name}" in self.names for name, variance in zip(names, variances, strict=True))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the model, the numbers fitted and the options."""
        return posterior_fingerprint(self.model.fingerprint, self.options, self._series)

    def __repr__(self) -> str:
        sizes = f"{len(self.names)} estimated entries, {len(self.observed)} series, {len(self.data)} periods"
        return f"Posterior of '{self.model.name}' ({sizes})"

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """CORR_b_a is the estimated entry CORR_a_b, which must then not be filled in over it."""
        pairs = [pair for members in (self.model.shocks, self.observed) for pair in permutations(members, 2)]
        return {f"CORR_{b}_{a}": f"CORR_{a}_{b}" for a, b in pairs if f"CORR_{a}_{b}" in self.defaults}

    def _require_zero_means(self) -> None:
        levels = self._start.steady_state[0, self._observation.rows]
        for column in np.flatnonzero(np.abs(levels) >= _ZERO_MEAN):
            raise InputError(
                f"prefilter takes the mean out of the data, but '{self.observed[column]}' has the steady state "
                f"{levels[column]:g}. Drop prefilter, or observe deviations from the steady state."
            )

    def _complete(self, draws: Draws) -> tuple[Names, np.ndarray]:
        """The names and values of `draws`, with a column added for each estimated entry that they lack."""
        if draws is None or isinstance(draws, _TABLES):
            names, table = as_table(draws)
            names = tuple(self._spellings.get(name, name) for name in names)
        else:
            names, table = tuple(self.names), np.array(draws, float, ndmin=2)
            if table.ndim != 2 or table.shape[1] != len(names):
                raise InputError(f"The draws have shape {table.shape}. Give {len(names)} columns, as posterior.names.")
            if len(names) == len(self.defaults):
                return names, table
        given = set(names)
        if held := {name: value for name, value in self.defaults.items() if name not in given}:
            return (*names, *held), np.hstack([table, np.tile(list(held.values()), (len(table), 1))])
        return names, table

    def _log_prior(self, names: Names, table: np.ndarray) -> np.ndarray:
        in_order = list(names) == self.names
        return self.priors.log_density(table if in_order else table[:, [names.index(name) for name in self.names]])

    def _in_tiles(
        self, work: Callable[[np.ndarray], np.ndarray], table: np.ndarray, executor: Executor | None = None
    ) -> np.ndarray:
        """`work` on equal tiles of `table`. A single tile stays on this thread, and its kernels share out its rows."""
        most = min(_TILE_ROWS, ceil(_TILE_COST / kalman.filter_cost(self._series, len(self.model.states))))
        if len(table) <= (most if executor is None else 0):
            return work(table)
        threads = parallel.thread_count()  # a row's result does not depend on its tile, so any division will do
        count = threads * ceil(len(table) / most / threads)
        size = WIDTH * ceil(len(table) / count / WIDTH)
        tiles = [table[rows] for rows in parallel.slices(len(table), size)]
        return np.concatenate([*parallel.run(work, tiles, executor)])

    def _solved(self, names: Names, table: np.ndarray, restricted: bool) -> tuple[SolutionArrays, np.ndarray]:
        """The solutions, and which of them count."""
        batch = self._observation.solve(names, table)
        usable = self._observation.has_likelihood(names, batch)
        if restricted and self.model.specification.restrictions:
            usable &= self._observation.meets_restrictions(batch)
        if restricted and self.model.specification.prior_restrictions:
            usable &= self._prior_restrictions(batch) > -np.inf
        return batch, usable

    def _log_likelihood(self, names: Names, table: np.ndarray, restricted: bool) -> np.ndarray:
        batch, usable = self._solved(names, table, restricted)
        systems, options = self._observation.systems(batch), self.options
        found = kalman.log_likelihood(systems, self._series, options.presample, options.start, usable)
        if restricted and self.model.specification.prior_restrictions:
            found += self._prior_restrictions(batch)
        return np.where(found < np.inf, found, -np.inf)

    def _fit(self, names: Names, table: np.ndarray, skipped: int) -> np.ndarray:
        """Columns: the log likelihood, what the prior restrictions add to the log prior, each RMSE, each R2."""
        observation, options = self._observation, self.options
        batch = observation.solve(names, table)
        usable = observation.has_likelihood(names, batch)
        systems = observation.systems(batch).take(usable)
        filtered = kalman.run_filter(systems, self._series, options.presample, options.start, observation.rows)
        squares = np.square(filtered.updated - filtered.predicted)[:, skipped:].mean(axis=1)
        levels = filtered.updated + systems.means(len(self.data)) + self._means
        deviations = levels - batch.steady_state[usable][:, None, observation.rows]
        with np.errstate(invalid="ignore", divide="ignore"):
            r2 = 1 - squares / np.square(deviations)[:, skipped:].mean(axis=1)
        found, added = np.full((len(table), 2 + 2 * len(self.observed)), np.nan), self._prior_restrictions(batch)
        found[usable] = np.column_stack([filtered.log_likelihood, added[usable], np.sqrt(squares), r2])
        found[:, 1] = added
        found[~(found[:, 0] < np.inf), 0] = -np.inf
        return found


def _calibration(model: Model) -> pd.Series:
    """The calibrated parameters, standard errors and correlations, by the names that priors have."""
    known = dict(model.parameters)
    for covariance in model.specification.shock_covariance, model.specification.measurement_errors:
        known |= {f"SE_{name}": value for name, value in covariance.stderr.items()}
        for (a, b), value in covariance.correlation.items():
            known[f"CORR_{a}_{b}"] = known[f"CORR_{b}_{a}"] = value
    return pd.Series(known, dtype=float)
