"""Indices of fitted functions under the joint distribution of the sample's inputs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from gsa.arrays import Floats, Integers
from gsa.draws.folds import RowGroups
from gsa.draws.repeats import originals
from gsa.draws.row_keys import scrambled
from gsa.indices.dependent import shapley, total
from gsa.indices.dependent.first_order import first_order
from gsa.indices.dependent.jackknife import Statistic, jackknife
from gsa.indices.dependent.mixture import Mixture
from gsa.indices.dependent.mixture_fitting import fit_mixture
from gsa.indices.dependent.scores import Scores
from gsa.indices.dependent.simulation import Predict, Simulation, StartingRows
from redform_core import parallel

# No size depends on the outputs, so that an output's indices are the same whichever others are asked for.
_ROWS = 2**16  # predicted rows, for each of the two draws of each kind of index
_STARTS = 256, 2**14
_BATCH_ROWS, _BATCH_VALUES = 2**13, 2**20
_BIAS_MARGIN = 2  # the misfit is measured on the scores, and an output may feel it more


def joint_indices(
    X: ArrayLike,
    Y: ArrayLike,
    predict: Predict,
    unexplained: ArrayLike,
    *,
    rows: RowGroups | None = None,
    groups: Sequence[Sequence[int]] | None = None,
    confidence: float = 0.95,
    rng: int | np.random.Generator = 0,
    executor: Executor | None = None,
    progress: parallel.Progress | None = None,
) -> dict[str, Floats]:
    """Var E[Y | x_i] / Var Y, E Var[f | the others] / Var Y and Shapley effects, with intervals by chain or block.

    X is (rows, inputs) and Y is (rows, outputs), both finite. `predict` is the fitted function f, which leaves the
    share `unexplained` of each output's variance. `groups` lists column numbers. A constant input gets 0 throughout.
    `rows` says which rows belong together; by default that is found from X.

    Each index is (estimate and bounds, outputs, inputs or groups), under its name in `Anova`. An output's Shapley
    effects add up to the share that its fit explains.
    """
    generator = np.random.default_rng(rng)
    rows = rows or RowGroups.of(X)
    labels, order = rows.folds, scrambled(np.asarray(X, dtype=float))
    order = order[np.argsort(labels[order], kind="stable")]
    x, y = np.asarray(X, dtype=float)[order], np.asarray(Y, dtype=float)[order]
    varying = np.ptp(x, axis=0) > 0
    sets = [np.flatnonzero(np.isin(np.flatnonzero(varying), group)).tolist() for group in groups or []]
    sets += [sorted(set(range(varying.sum())) - set(members)) for members in sets]
    noise = np.clip(np.asarray(unexplained, dtype=float), 0, 1)[:, None]
    with parallel.serial_blas():
        if not varying.all():
            predict = partial(_with_constants, predict, x[0], varying)
        simulation = _simulation(x[:, varying], labels[order], originals(rows.x[order]), predict, generator)
        simulate = partial(_simulate, simulation, generator, executor, progress)
        totals = total.total_order(simulation, simulate("Total indices", partial(total.redraw_each, simulation)))
        walks = simulate("Shapley effects", partial(shapley.walk_orders, simulation))
        effects = shapley.shapley(simulation, walks, generator)
        folds, fit_error = len(simulation.folds), 4 * noise / len(np.unique(rows.draw))

        def estimate(statistic: Statistic) -> Floats:
            return jackknife(lambda weights: (1 - noise) * statistic(weights), folds, confidence, fit_error)

        first, missed = first_order(simulation.x, y - y.mean(axis=0), simulation.folds, rows.draws_by_input[varying])
        closed = rest = np.empty((3, y.shape[1], 0))
        if count := len(sets) // 2:
            walks = simulate("Group indices", partial(shapley.walk_sets, simulation, sets))
            left = shapley.remaining(simulation, sets, walks)
            closed, rest = estimate(lambda w: 1 - left(w)[:, :count]), estimate(lambda w: left(w)[:, count:])
        onto_all_inputs, total_order = np.eye(len(varying))[varying], estimate(totals)
        # An error of the mixture raises each variance that is left given some inputs. Other indices are differences.
        bias = _BIAS_MARGIN * simulation.misfit * total_order[0]
        either = bias.sum(axis=1, keepdims=True)
        shares = _adding_up(estimate(effects), 1 - noise)
        # What the fit leaves unexplained may belong to any input, so each upper bound holds it.
        return {
            "first_order": _widened(jackknife(first, folds, confidence), 0, missed) @ onto_all_inputs,
            "total_order": _widened(total_order, bias, noise) @ onto_all_inputs,
            "shapley": _widened(shares, either / 2, either / 2 + noise) @ onto_all_inputs,
            "group_first_order": _widened(closed, 0, either + noise),
            "group_total_order": _widened(rest, either, noise),
        }


def _with_constants(predict: Predict, row: Floats, varying: np.ndarray, x: Floats) -> Floats:
    whole = np.tile(row, (len(x), 1))
    whole[:, varying] = x
    return predict(whole)


def _simulation(x: Floats, labels: Integers, draws: Integers, predict: Predict, rng: np.random.Generator) -> Simulation:
    folds = [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(np.bincount(labels))])]
    scores = Scores.of(x, draws, rng)
    fitted = np.asarray(predict(x)).reshape(len(x), -1)
    centre = fitted.mean(axis=0)
    mixture, misfit = fit_mixture(scores.z, labels, rng)
    return Simulation(x, folds, scores, mixture, misfit, Mixture.gaussian(scores.z), predict, fitted - centre, centre)


def _simulate(
    simulation: Simulation,
    rng: np.random.Generator,
    executor: Executor | None,
    progress: parallel.Progress | None,
    stage: str,
    work: Callable[[StartingRows], Floats],
) -> Floats:
    """Run `work` from as many rows as the budget allows, and add up its sums by fold."""
    n, d = simulation.x.shape
    starts = min(int(np.clip(_ROWS // d, *_STARTS)), 16 * n)
    size = max(2, min(_BATCH_ROWS // d, _BATCH_VALUES // (2 * d * d * len(simulation.mixture.weights))))
    batches = list(simulation.batches(starts, size, rng))
    sums = np.zeros(())
    for done, each in enumerate(parallel.run(work, batches, executor), 1):
        sums = sums + each
        if progress:
            progress(stage, done, len(batches))
    return sums


def _adding_up(estimate: Floats, explained: Floats) -> Floats:
    """Restore the sum of the effects, which cutting the negative ones to 0 has raised a little."""
    scale = explained / np.maximum(estimate[0].sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return np.minimum(estimate * scale, 1)


def _widened(estimate: Floats, below: Floats | float, above: Floats) -> Floats:
    return np.array([estimate[0], estimate[1] - below, estimate[2] + above]).clip(0, 1)
