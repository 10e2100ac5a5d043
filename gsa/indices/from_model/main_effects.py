"""Main effects E[z | x_i] by the Kalman smoother of state-dependent parameters (Ratto and Pagano 2010).

The draws are pooled in bins along each input, with the noise that the control variate explains taken out. The smoother
treats the curve as an integrated random walk along the input, seen through the noise of the bins' means.
"""

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.indices.from_model.bins import COARSE_BINS, BinSums, bin_probabilities
from gsa.indices.from_model.model_function import Marginals
from gsa.indices.from_model.pilot_fit import PilotFit
from gsa.metamodel.additive.smoother import RATIOS, Smoother

_MIDDLES = bin_probabilities((np.arange(COARSE_BINS) + 0.5) / COARSE_BINS)
_LEAST_NOISE = 1e-12  # of a standardised column: the sums are in single precision


def curve_grid(x: Floats) -> Floats:
    """(inputs, points): where the curves are given, from the rows `x` that have values."""
    return np.quantile(x, _MIDDLES, axis=0).T


def main_effects(
    sums: BinSums,
    fit: PilotFit,
    marginals: Marginals,
    columns: Integers,
    noise: Floats,
    grid: Floats,
    smoothing: str,
) -> Floats:
    """(2, columns, inputs, points): the centred curves and their standard errors, on the columns' own scales.

    `noise` is the variance of a row about the curves, for each of these columns.
    """
    d, polynomials = len(marginals), fit.polynomials
    counts = sums.counts.reshape(3, d, COARSE_BINS, -1).sum(axis=(0, 3))
    pooled = sums.pooled.take(columns, axis=-1).sum(axis=0).reshape(d, COARSE_BINS, -1, len(columns)).sum(axis=2)
    middles = marginals.ppf(_MIDDLES[:, None])
    of_variate = polynomials(middles).mT @ fit.variate.coefficients[columns].transpose(1, 2, 0)
    means = of_variate + pooled / np.maximum(counts, 1)[..., None]
    knots, places = polynomials.axes.coordinates(middles.T), polynomials.axes.coordinates(grid)
    curves, rows, noise = np.zeros((2, len(columns), *grid.shape)), counts[0].sum(), noise + _LEAST_NOISE
    for i in range(d):
        if (seen := counts[i] > 0).sum() < 2:
            continue
        smoother = Smoother(knots[i, seen], counts[i, seen], RATIOS / rows)
        best = smoother.best(means[i, seen], rows * noise, rows, smoothing)
        effects = smoother.fitted(means[i, seen], best)
        effects -= counts[i, seen] @ effects / rows
        errors = np.sqrt(np.maximum(smoother.variances[best].T - 1 / rows, 0) * noise)
        onto_grid = np.array([np.interp(places[i], knots[i, seen], unit) for unit in np.eye(seen.sum())])
        curves[:, :, i] = np.array([effects.T, errors.T]) @ onto_grid * fit.spreads[columns, None]
    return curves
