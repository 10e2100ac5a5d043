"""Draw in rounds until every index is within the tolerance. Outputs and inputs that meet it get no more draws."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from gsa.arrays import Floats, Integers, Mask, precision_for
from gsa.indices.from_model.base_draws import BaseSums
from gsa.indices.from_model.group_redraws import redraw_groups
from gsa.indices.from_model.intervals import Intervals
from gsa.indices.from_model.main_effects import curve_grid, main_effects
from gsa.indices.from_model.model_function import Marginals, ModelFunction
from gsa.indices.from_model.pilot import Rows, base_draws, groups_by_rows, linear_copies
from gsa.indices.from_model.pilot_fit import PilotFit
from gsa.indices.from_model.redraws import RedrawOutcome, RedrawSums, RedrawTask, redraw, redraw_shapes, redraw_tasks
from gsa.indices.from_model.scale_choice import ScaleChoice
from gsa.indices.from_model.snapshots import Snapshots, Store
from gsa.scales import MOST_KURTOSIS, ROWS_A_KURTOSIS, Logs, Ranks
from redform_core import parallel

_BATCHES_TO_FIND_POLES = 64
_FIRST_BASE, _FIRST_REDRAWS = (256, 4096), (16, 256)  # the least and the most rows of a first round
_LEAST_GROWTH = 1.2
_QUICK_BASE, _QUICK_REDRAWS = 16_384, 4096  # a round may take four times the rows up to these, and twice beyond
_FRESH_ROWS = 2048
_MOST_BASE_VALUES = 2**22  # of outputs, held at once


@dataclass(frozen=True)
class Goal:
    tolerance: float
    deadline: float
    """On the clock of `time.monotonic`. A first round is always finished."""
    logged: Mask
    """By output: whether it gets the log scale. The others get levels or ranks."""
    smoothing: str = "gml"


@dataclass
class Measured:
    """The first axis of `indices` and `in_levels` is first-order, total; the second is estimate, lower, upper bound."""

    scale: np.ndarray  # by output, and "" where it was not measured
    indices: Floats  # (2, 3, outputs, inputs), on that scale
    in_levels: Floats
    grid: Floats  # (inputs, points)
    curves: Floats  # (2, outputs, inputs, points): the main effects on that scale, and their standard errors
    fresh_x: Floats
    fresh_y: Floats
    """Some base draws that the pilot sample does not hold, with all outputs."""
    evaluations: int = 0


def measure(
    function: ModelFunction,
    marginals: Marginals,
    pilot: Rows,
    outputs: Integers,
    goal: Goal,
    rng: np.random.Generator,
    progress: parallel.Progress,
    store: Store | None = None,
) -> Measured:
    """The indices of these `outputs`, each of which varies in the `pilot` sample. A rerun goes on from the `store`."""
    count, d = pilot.y.shape[1], pilot.x.shape[1]
    grid = curve_grid(pilot.x[np.isfinite(pilot.y).any(axis=1)])
    indices, in_levels = np.full((2, 2, 3, count, d), np.nan)
    curves = np.full((2, count, *grid.shape), np.nan, precision_for(np.fmax.reduce(np.abs(pilot.y))[outputs]))
    found = Measured(np.full(count, "", object), indices, in_levels, grid, curves, pilot.x[:0], pilot.y[:0])
    distinct, originals, slopes = linear_copies(pilot.y, outputs, ~goal.logged[outputs])
    logged = goal.logged[distinct]
    groups = [*groups_by_rows(pilot.y, distinct[~logged]), *groups_by_rows(pilot.y, distinct[logged])]
    snapshots = Snapshots(store, f"measuring-{len(pilot.x)}", rng, goal.deadline)
    with parallel.serial_blas(), np.errstate(all="ignore"):
        active = [_OutputGroup(function, marginals, pilot, each, goal, found, snapshots, progress) for each in groups]
        snapshots.parts = {"found": found} | {
            f"{name}{number}": part for number, group in enumerate(active) for name, part in group.parts.items()
        }
        snapshots.restore()
        while active := [group for group in active if len(group.outputs)]:
            min(active, key=lambda group: group.rounds).advance()  # so that one slow group does not take all the time
    indices, in_levels, curves = found.indices, found.in_levels, found.curves
    found.scale[outputs] = found.scale[originals]
    found.indices[:, :, outputs], found.in_levels[:, :, outputs] = indices[:, :, originals], in_levels[:, :, originals]
    slopes = np.where(found.scale[outputs] == "level", slopes, np.sign(slopes))
    curves[:, outputs] = curves[:, originals] * np.array([slopes, np.abs(slopes)])[..., None, None]
    return found


def _grown(rows: Floats | float, needed: Floats | float, quick: int) -> Floats:
    """A little more than `needed`, within limits: a forecast from few rows is rough."""
    return np.clip(1.1 * needed, _LEAST_GROWTH * rows, np.where(rows < 0.9 * quick, 4, 2) * rows)


class _OutputGroup:
    """The rounds of a group of outputs that have values in the same rows."""

    def __init__(
        self,
        function: ModelFunction,
        marginals: Marginals,
        pilot: Rows,
        outputs: Integers,
        goal: Goal,
        found: Measured,
        snapshots: Snapshots,
        progress: parallel.Progress,
    ) -> None:
        self.function, self.marginals, self.goal = function, marginals, goal
        self.found, self.snapshots, self.rng, self.progress = found, snapshots, snapshots.rng, progress
        own, d = Rows(pilot.x, pilot.y.take(outputs, axis=1)), len(marginals)
        y, self.logged = own.y[own.usable], bool(goal.logged[outputs[0]])
        transform = Logs.of(y) if self.logged else Ranks.of(y, function.resolution[outputs])
        # Where nearly all draws fail, a first round has fewer rows, as it is finished whatever the deadline.
        # A costly function starts by redrawing groups of inputs, so that those with no effect need no redraws alone.
        evaluations = 8 * function.batch
        is_costly, evaluations = evaluations // d < _FIRST_REDRAWS[0], int(evaluations * min(1, 8 * own.usable.mean()))
        self.redraws_wanted = np.full(d, 0 if is_costly else np.clip(evaluations // d, *_FIRST_REDRAWS), float)
        self.base_wanted = float(np.clip(evaluations, *_FIRST_BASE))
        self.fit = PilotFit.of(own, outputs, transform, marginals, not is_costly)
        self.base = BaseSums(self.fit, marginals, own, self.base_wanted)
        self.redraws, self.outlying = RedrawSums.empty(d, len(outputs)), RedrawSums.empty(d, len(outputs))
        self.group_bounds = np.full((d, 2 * len(outputs)), np.inf)
        self.scales = ScaleChoice(len(outputs), _BATCHES_TO_FIND_POLES * function.batch)
        self.outputs, self.rounds = outputs, 0  # the outputs that are left, and the rounds that are finished
        self.has_divided = False  # its bins
        # The round under way: what it began with, and how far it has come.
        self.is_under_way, self.planned, self.missing, self.seeds = False, 0, np.zeros(d), np.zeros(0, np.int64)
        self.piece_rows = self.pairs_left = self.tasks_done = 0

    @property
    def parts(self) -> dict[str, object]:
        """All that changes from round to round."""
        own = {name: getattr(self, name) for name in ("base", "redraws", "outlying", "scales")}
        return {"group": self, "bins": self.base.bins} | own

    def advance(self) -> None:
        """Run a round."""
        self.fit = self.fit.keep(np.isin(self.fit.outputs, self.outputs))
        if not self.is_under_way:
            self._begin_round()
        self._draw_base()
        self._redraw()
        if not self.rounds and not len(self.seeds):
            self.group_bounds, evaluations = redraw_groups(self.function, self.marginals, self.fit, self.rng)
            self._count(evaluations)
        self.rounds, self.is_under_way = self.rounds + 1, False

        if self.has_divided and self.base.bins.missing_rows and self._is_late():
            self.outputs = self.outputs[:0]  # what was recorded with the wider bins stands
        else:
            self._conclude(Intervals.of(self.fit, self.base, self.redraws, self.outlying, self.group_bounds))

    def _conclude(self, intervals: Intervals) -> None:
        """Record the outputs that meet the tolerance, and plan the next round for the others."""
        in_levels, count = self.scales.in_levels(intervals) & (not self.logged), len(self.fit.outputs)
        if last := self._is_late():
            in_levels &= ~self.scales.better_in_ranks(intervals)
        columns, unproven = np.arange(count) + count * ~in_levels, in_levels & self.scales.unproven(intervals)
        need_draws = (intervals.need_draws(self.goal.tolerance)[columns] | unproven) & (not last)
        need_bins = intervals.need_bins(self.goal.tolerance)[columns] & (not last)
        left = need_draws | need_bins
        divide = bool(need_bins.any()) and self.base.bins.can_divide(2 * left.sum(), bool(need_draws.any()))
        left &= divide or need_draws.any()  # past the most bins, an output keeps its wider interval
        self._record(intervals, columns[~left | divide])
        if left.any():
            self._plan(intervals, np.isin(np.arange(2 * count), columns[left]), bool(unproven.any()))
            self.group_bounds = self.group_bounds[:, np.tile(left, 2)]
            for part in self.base, self.redraws, self.outlying, self.scales:
                part.keep(left)
        if divide:
            self.base.bins.divide()
        self.outputs, self.has_divided = self.outputs[left], self.has_divided or divide

    def _plan(self, intervals: Intervals, columns: Mask, unproven: bool) -> None:
        """Set the rows wanted by the end of the next round. If no interval asks for any, it has base draws."""
        base, redraws = intervals.rows_needed(columns, self.goal.tolerance)
        base = max(base, ROWS_A_KURTOSIS * MOST_KURTOSIS * unproven)
        has, more = self.redraws.rows, redraws > self.redraws.rows
        self.redraws_wanted = np.where(more, np.maximum(_grown(has, redraws, _QUICK_REDRAWS), _FIRST_REDRAWS[0]), has)
        self.base_wanted = self.base.usable
        if base > self.base.usable or not more.any():
            self.base_wanted = float(_grown(self.base.usable, base, _QUICK_BASE))
        if unproven and not more.any():
            self.base_wanted = max(self.base_wanted, self.base.usable + self.scales.missing_draws * self.fit.success)

    def _begin_round(self) -> None:
        """Base draws come in pairs of independent pieces: one piece for each half of `BaseSums`."""
        rows = (
            max(self.base_wanted - self.base.usable, self.has_divided * self.base.bins.missing_rows) / self.fit.success
        )
        most = max(min(8 * self.function.batch, _MOST_BASE_VALUES // len(self.outputs)), 64)
        self.pairs_left = math.ceil(rows / (2 * most))
        self.piece_rows = math.ceil(rows / (2 * max(self.pairs_left, 1)))
        self.missing = np.ceil((self.redraws_wanted - self.redraws.rows) / self.fit.success)
        shapes = list(redraw_shapes(self.missing, self.function.batch))
        self.seeds, self.tasks_done, self.is_under_way = self.rng.integers(2**62, size=len(shapes)), 0, True
        self.planned = self.found.evaluations + int(rows) + sum(count * (1 + len(inputs)) for count, inputs in shapes)

    def _draw_base(self) -> None:
        while self.pairs_left > 0 and not self._is_late():
            self._redraw_outlying(np.concatenate([self._add_piece(self.piece_rows, half) for half in (0, 1)]))
            self.pairs_left -= 1
            self.snapshots.take_if_due()

    def _add_piece(self, count: int, half: int) -> Floats:
        """Add a piece and return its outlying rows. The first are kept, with all outputs, to test a metamodel on."""
        found = self.found
        if len(found.fresh_x) < _FRESH_ROWS:
            x, y = base_draws(self.function, self.marginals, count, np.arange(len(found.scale)), self.rng)
            found.fresh_x, found.fresh_y = np.vstack([found.fresh_x, x]), np.vstack([found.fresh_y, y])
            rows = Rows(x, y.take(self.outputs, axis=1))
        else:
            rows = base_draws(self.function, self.marginals, count, self.outputs, self.rng)
        outlying, extremes = self.base.add(self.fit, rows, half)
        self.scales.see(extremes, count)
        self._count(count)
        return rows.x[outlying]

    def _redraw_outlying(self, x: Floats) -> None:
        inputs = np.arange(x.shape[1])
        parts = (x[rows] for rows in parallel.slices(len(x), max(self.function.batch // (2 * len(inputs)), 1)))
        tasks = (
            RedrawTask(inputs, self.rng.random((len(part), 2 * len(inputs))), int(self.rng.integers(2**62)), part)
            for part in parts
        )
        for done in self._run(tasks):
            self.outlying.add(inputs, done.sums)
            self.scales.see_near_outliers(done.extremes)
            self._count(done.evaluations)

    def _redraw(self) -> None:
        shapes = islice(redraw_shapes(self.missing, self.function.batch), self.tasks_done, None)
        tasks = islice(redraw_tasks(self.missing, self.function.batch, self.seeds), self.tasks_done, None)
        for (_, inputs), done in zip(shapes, () if self._is_late() else self._run(tasks), strict=False):
            self.redraws.add(inputs, done.sums)
            self.scales.see(done.extremes, done.evaluations)
            self._count(done.evaluations)
            self.tasks_done += 1
            self.snapshots.take_if_due()
            if self._is_late():
                return

    def _run(self, tasks: Iterable[RedrawTask]) -> Iterator[RedrawOutcome]:
        return self.function.run(partial(redraw, self.function.evaluate, self.marginals, self.fit), tasks)

    def _record(self, intervals: Intervals, columns: Integers) -> None:
        if not len(columns):
            return
        found, count, estimates = self.found, len(self.fit.outputs), intervals.estimates
        outputs, both = self.fit.outputs[columns % count], np.array([intervals.first, intervals.total]).mT
        found.scale[outputs] = np.where(columns < count, "level", "log" if self.logged else "rank")
        found.indices[:, :, outputs], levels = both[:, :, columns], both[:, :, columns % count]
        # For an output in ranks or logs, clipping may have removed much of the variance of its levels. That part may
        # belong to any input, so it widens the intervals in levels.
        beyond = (estimates.beyond_limit[columns % count] * (columns >= count))[:, None] * (levels[1, 0] > 0)
        levels[:, 1], levels[:, 2] = levels[:, 1] * (1 - beyond), levels[:, 2] + (1 - levels[:, 2]) * beyond
        found.in_levels[:, :, outputs] = levels
        noise = (estimates.noise * estimates.variance)[columns]
        curves = main_effects(self.base.bins, self.fit, self.marginals, columns, noise, found.grid, self.goal.smoothing)
        found.curves[:, outputs] = curves * (both[1, 0, columns, :, None] + both[0, 0, columns, :, None] > 0)

    def _count(self, evaluations: int) -> None:
        self.found.evaluations += evaluations
        self.progress("Measuring", self.found.evaluations, max(self.planned, self.found.evaluations))

    def _is_late(self) -> bool:
        return self.rounds > 0 and time.monotonic() > self.snapshots.deadline
