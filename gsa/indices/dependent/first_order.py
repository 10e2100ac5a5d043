"""Var E[Y | x_i] / Var Y, by regressing the outputs on each input alone. It needs no joint distribution."""

from functools import partial

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.indices.dependent.jackknife import Statistic, kept
from redform_core import parallel

_SEGMENTS = (2, 4, 8, 16, 32)
_ROWS_PER_SEGMENT = 12


def first_order(x: Floats, y: Floats, folds: list[slice], draws: Integers) -> tuple[Statistic, Floats]:
    """The indices, and how much more the splines may have missed.

    `y` is centred, and each fold is a slice of the rows. `draws` says how often each input was drawn anew.
    """
    found = parallel.run(partial(_explained, y, folds), zip(x.T, draws, strict=True))
    explained, missed = (np.stack(each, axis=-1) for each in zip(*found, strict=True))
    squares = np.array([np.sum(y[fold] ** 2, axis=0) for fold in folds])[..., None]
    return lambda weights: kept(weights, explained) / kept(weights, squares), missed / squares.sum(axis=0)


def _explained(y: Floats, folds: list[slice], input_and_draws: tuple[Floats, int]) -> tuple[Floats, Floats]:
    """Each fold's part, (fold, output), of the sum of squares that a spline in one input explains.

    On an orthonormal basis Q the coefficients are c = Q'y, and |c|^2 is too large by the variance of c. The folds
    estimate that as the sum of |Q_g' e_g|^2, with e the residuals, whether or not rows are autocorrelated.
    Each output takes the number of knots that does best when this excess is charged three times.

    Twice as many knots halve what a spline misses of a jump. So where the most knots do best, as much may be left as
    their last doubling gained. That is the second result.
    """
    basis, sizes = _nested_splines(*input_and_draws)
    projections = np.array([basis[fold].T @ y[fold] for fold in folds])
    grams = np.array([basis[fold].T @ basis[fold] for fold in folds])
    parts, merits = [], []
    for size in sizes:
        coefficients = projections[:, :size].sum(axis=0)
        misfit = projections[:, :size] - grams[:, :size, :size] @ coefficients
        excess = np.sum(misfit**2, axis=(0, 1)) / (len(folds) - 1)
        parts.append(np.sum(coefficients * (projections[:, :size] + misfit), axis=1) - excess)
        merits.append(parts[-1].sum(axis=0) - 2 * len(folds) * excess)
    best = np.argmax(merits, axis=0)
    gain = np.sum(parts[-1] - parts[-2], axis=0) if len(sizes) > 3 else 0
    return np.take_along_axis(np.array(parts), best[None, None], axis=0)[0], gain * (best == len(sizes) - 1)


def _nested_splines(column: Floats, draws: int) -> tuple[Floats, list[int]]:
    """An orthonormal basis, without the constant, whose first `sizes[k]` columns span ever finer linear splines."""
    column = (column - column.mean()) / np.ptp(column)
    ordered, levels = np.sort(column), np.unique(column)
    if len(levels) <= min(_SEGMENTS[-1], draws // 4):
        functions, stages = [column], [levels]
    else:
        functions = [column, column**2][: len(levels) - 1]
        segments = [count for count in _SEGMENTS if count * _ROWS_PER_SEGMENT <= draws]
        stages = [ordered[np.arange(1, count) * len(column) // count] for count in segments]
    knots, sizes = {levels[0], levels[-1]}, [1, len(functions)]
    for stage in stages:
        for knot in sorted(set(stage) - knots):
            # Ramps that stop at the next knot span what hinges do, and are far from collinear.
            functions.append(np.clip(column, knot, min(other for other in knots if other > knot)))
        knots |= set(stage)
        sizes.append(len(functions))
    centred = np.array(functions)
    centred -= centred.mean(axis=1, keepdims=True)
    gram = centred @ centred.T
    return centred.T @ np.linalg.inv(np.linalg.cholesky(gram + np.diag(1e-12 * np.diag(gram)))).T, sorted(set(sizes))
