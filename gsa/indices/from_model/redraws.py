"""Sums over draws in which one input at a time is drawn anew, for the total indices.

Jansen's (1999) estimator is E Var[z | the other inputs] = E (z - z')^2 / 2, where z' has a new value of input i. A new
value that fails is drawn again, so it follows the input's distribution given the others and given success.

The control variate's part h = M g takes out most of that. With h' at the first new value, a row's term is

    e = (z - z')^2 / 2 + (h - h')^2 / 2 - (h - h') (z - z')        if the first new value succeeds,
    e = (z - z')^2 / 2 + (h - h')^2 / 2 - (h - h') 2 z             if it does not.

By the symmetry of the two values, E (z - z')^2 / 2 = E e + E[2 h z - h^2 / 2 - M^2 Var g / 2], and the base draws
estimate all but E e. Without failures e is half the squared change in the residual z - a, which is small.

A few *outlying* rows, whose residual is large, would give most of the noise in E e. So a pair with such a row is left
out, and is counted from the base draws, which are many more: each outlying base draw is redrawn too. Since the two
rows of a pair are alike in distribution, its term counts twice, or once if both rows are outlying.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.draws import unit_sample
from gsa.indices.from_model import _sums
from gsa.indices.from_model.model_function import Evaluate, Marginals
from gsa.indices.from_model.pilot_fit import PilotFit
from gsa.indices.from_model.tails import LIMIT, no_extremes, with_extremes
from redform_core.parallel import slices

NEGLIGIBLE = 1e-10
"""Changes that make up a smaller share of an output's variance are the solver's rounding, and no effect."""
_TRIES = 16, 200  # a failed redraw is tried 16 / (the share of draws that succeed) times, and at least 200 times
_MOST_AT_ONCE = 8192
_POINTS_AT_ONCE = 1024


class RedrawTask(NamedTuple):
    """Redraw each of these `inputs` in some rows."""

    inputs: Integers
    points: Floats
    """(rows, 2 * all inputs), in the unit cube: each input's value, then its new one."""
    seed: int
    """For further new values, where the first fail."""
    outlying: Floats | None = None
    """The rows to start from, if they are outlying base draws."""


@dataclass
class RedrawSums:
    """The first axis runs over the inputs."""

    rows: Floats
    terms: Floats
    """(inputs, 4, columns): the sums of e and of its square, then those of (z - z')^2 / 2."""

    @classmethod
    def empty(cls, inputs: int, outputs: int) -> "RedrawSums":
        return cls(np.zeros(inputs), np.zeros((inputs, 4, 2 * outputs)))

    def add(self, inputs: Integers, more: "RedrawSums") -> None:
        self.rows[inputs] += more.rows
        self.terms[inputs] += more.terms

    def keep(self, outputs: Mask) -> None:
        self.terms = self.terms[..., np.tile(outputs, 2)]


class RedrawOutcome(NamedTuple):
    sums: RedrawSums
    extremes: Floats
    evaluations: int


def redraw_shapes(missing: Floats, batch: int) -> Iterator[tuple[int, Integers]]:
    """The rows and inputs of each task: about a batch of evaluations, and all inputs that lack rows, if they fit."""
    while len(inputs := np.flatnonzero(missing > 0)):
        rows = 2 ** int(np.log2(max(min(batch / len(inputs), 2 * missing.max()), 16)))
        for part in slices(len(inputs), max(batch // rows, 8)):
            yield rows, inputs[part]
        missing = missing - rows


def redraw_tasks(missing: Floats, batch: int, seeds: Integers) -> Iterator[RedrawTask]:
    """The tasks of `redraw_shapes`, with a seed each. Several share Sobol points, which are slow to scramble."""
    points = np.empty((0, 2 * len(missing)))
    for (rows, inputs), seed in zip(redraw_shapes(missing, batch), seeds.tolist(), strict=True):
        if len(points) < rows:
            points = unit_sample(max(rows, _POINTS_AT_ONCE), points.shape[1], "sobol", np.random.default_rng([seed, 1]))
        yield RedrawTask(inputs, points[:rows], seed)
        points = points[rows:]


def redraw(evaluate: Evaluate, marginals: Marginals, fit: PilotFit, task: RedrawTask) -> RedrawOutcome:
    """Draw rows, keep those with values, and draw each of the task's inputs anew in each."""
    rng, d, inputs, outputs = np.random.default_rng(task.seed), len(marginals), task.inputs, fit.outputs
    points, sums = task.points, RedrawSums.empty(len(inputs), len(outputs))
    x = marginals.ppf(points[:, :d]) if task.outlying is None else task.outlying
    y, extremes = evaluate(x, outputs), no_extremes(len(outputs))
    if not (usable := np.isfinite(y).all(axis=1)).any():
        return RedrawOutcome(sums, extremes, len(points))
    x, y, other = x[usable], np.ascontiguousarray(y[usable]), x[usable]
    other[:, inputs] = marginals.ppf(points[usable][:, d + inputs], inputs)
    rows = np.where(inputs[:, None, None] == np.arange(d), other, x).reshape(-1, d)
    moved = np.ascontiguousarray(evaluate(rows, outputs))
    first_try = np.isfinite(moved).all(axis=1)
    evaluations = len(points) + len(rows)

    failed, tries, spent = np.flatnonzero(~first_try), 1, 0
    while len(failed) and task.outlying is None and spent < max(_TRIES[0] / fit.success, _TRIES[1]):
        tries = max(min(3 * tries, _MOST_AT_ONCE // len(failed)), 1)
        tried, anew = np.repeat(rows[failed], tries, axis=0), np.repeat(inputs[failed // len(x)], tries)
        tried[np.arange(len(tried)), anew] = marginals.ppf(rng.random(len(tried)), anew)
        found = evaluate(tried, outputs).reshape(len(failed), tries, -1)
        succeeds = np.asarray(np.isfinite(found).all(axis=2))
        moved[failed] = found[np.arange(len(failed)), succeeds.argmax(axis=1)]
        failed, spent, evaluations = failed[~succeeds.any(axis=1)], spent + tries, evaluations + len(tried)
    moved[failed] = y[failed % len(x)]  # only values very near the old one succeed

    old, new, variate = fit.polynomials(x), fit.polynomials(other), fit.variate
    (varying, total, additions), shared = variate.at(old), variate.shared_interaction[:, None]
    before, known = fit.standardised(y), np.ascontiguousarray(varying.T + variate.constants)
    farthest = np.abs(before[:, : len(outputs)])  # one value for each row, since its redraws are much alike
    for k, (i, part) in enumerate(zip(inputs, slices(len(rows), len(x)), strict=True)):
        after, g = fit.standardised(moved[part]), variate.coefficients[:, i] @ old[i]
        factor = 1 + shared * (total - g) + additions[np.arange(len(g)), variate.slots[:, i]]
        change = np.ascontiguousarray((factor * (g - variate.coefficients[:, i] @ new[i])).T)
        np.maximum(farthest, np.abs(after[:, : len(outputs)]), out=farthest)
        _sums.add_redraws(
            before, after, known, change, LIMIT, fit.outlying, task.outlying is not None, first_try[part], sums.terms[k]
        )
    sums.rows[:] = len(x)
    return RedrawOutcome(sums, with_extremes(extremes, farthest), evaluations)
