"""Fit the scores' distribution: one Gaussian, or a mixture if that predicts held-out rows clearly better.

Dependence that is not Gaussian usually involves a few inputs. So the mixture is fitted to those that depart most from a
Gaussian, and the others stay linear in those.

scikit-learn's `GaussianMixture` is not used. Importing it takes 0.6 s and its fits take 0.2 s longer, which would more
than double the time for one output.
"""

from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logsumexp, softmax

from gsa.arrays import Floats, Integers, Mask
from gsa.indices.dependent.mixture import RIDGE, Mixture
from redform_core import parallel

_MOST_ROWS = 4096
_LEAST_GAIN = 0.01  # in log density a row
_SIZES = (2, 3, 4, 6, 10, 20)
_COMPONENTS = (2, 4, 8, 16)
_STEPS = 60
_NEIGHBOUR_INPUTS = 6  # in more, a nearest neighbour is too far away to show a sharp feature


def fit_mixture(z: Floats, folds: Integers, rng: np.random.Generator) -> tuple[Mixture, Floats]:
    """The distribution, and its `_misfit` by input."""
    whole, misfit = Mixture.gaussian(z), np.zeros(z.shape[1])
    rows = rng.permutation(len(z))[:_MOST_ROWS]
    z, held_out = z[rows], folds[rows] % 3 == 2
    if held_out.sum() < 20:
        return whole, misfit
    suspects = np.argsort(-_departure(z))
    best_gain, best = _LEAST_GAIN, None
    for size in sorted({min(size, z.shape[1]) for size in (*_SIZES, z.shape[1])}):
        gain, mixture = _best_mixture(z[~held_out][:, suspects[:size]], z[held_out][:, suspects[:size]], rng)
        if gain > best_gain + _LEAST_GAIN:
            best_gain, best = gain, mixture
    if best is None:
        return whole, misfit
    inputs = suspects[: best.means.shape[1]]
    mixture = _refine(best, z[:, inputs])
    misfit[inputs[:_NEIGHBOUR_INPUTS]] = _misfit(mixture, z[:, inputs], folds[rows] % 2 == 0)
    return _extended(mixture, inputs, whole), misfit


def _misfit(mixture: Mixture, z: Floats, half: Mask) -> Floats:
    """For the leading inputs: the share of the conditional variance that is an error of the mixture's conditional mean.

    Gaussians round off a sharp step, for example. Two rows that are neighbours in the other inputs then share that
    error, and it is the mean product of their residuals. They come from different halves, so as to be independent.
    """
    residuals, z = z - mixture.given_others(z)[0].mean[..., 0], z[:, :_NEIGHBOUR_INPUTS]
    products = np.zeros(z.shape[1])
    for i, side in product(range(z.shape[1]), (half, ~half)):
        others = np.delete(z, i, axis=1)
        products[i] += residuals[side, i] @ residuals[~side, i][KDTree(others[~side]).query(others[side])[1]]
    return np.clip(products / np.sum(residuals**2, axis=0)[: len(products)], 0, 1)


def _departure(z: Floats) -> Floats:
    """For each input, its largest third or fourth cross-moment that a Gaussian distribution would not have."""
    squares = z**2 - 1
    fourth = (squares.T @ squares / len(z) - 2 * (z.T @ z / len(z)) ** 2) / 2
    columns, third = np.ascontiguousarray(z.T, np.float32), np.zeros(z.shape[1])

    def with_later_inputs(i: int) -> Floats:
        return np.abs((columns[i] * columns[i:]) @ columns[i:].T).max(axis=1) / len(z)

    for i, largest in enumerate(parallel.run(with_later_inputs, range(len(columns)))):
        third[i:] = np.maximum(third[i:], largest)
        third[i] = max(third[i], largest.max())
    return np.maximum(np.abs(fourth).max(axis=1), third)


def _best_mixture(train: Floats, test: Floats, rng: np.random.Generator) -> tuple[float, Mixture]:
    """The best mixture and its gain over one Gaussian, less a standard error. Components double while they gain."""
    best_gain, best = 0.0, Mixture.gaussian(train)
    baseline = best.log_densities(test)[0]
    for count in _COMPONENTS:
        if 4 * count * (train.shape[1] + 1) > len(train):
            break
        mixture = _refine(_seeded(train, count, rng), train)
        gains = logsumexp(mixture.log_densities(test), axis=0) - baseline
        if (gain := gains.mean() - gains.std() / np.sqrt(len(test))) > best_gain + _LEAST_GAIN:
            best_gain, best = gain, mixture
        elif count > 2 or gain < -5 * _LEAST_GAIN:
            break
    return best_gain, best


def _seeded(z: Floats, count: int, rng: np.random.Generator) -> Mixture:
    """Equal components about centres that are drawn far apart, as k-means++ does."""
    centres = [z[rng.integers(len(z))]]
    distance = np.full(len(z), np.inf)
    for _ in range(count - 1):
        distance = np.minimum(distance, np.sum((z - centres[-1]) ** 2, axis=1) + RIDGE)
        centres.append(z[rng.choice(len(z), p=distance / distance.sum())])
    return Mixture(np.full(count, 1 / count), np.array(centres), np.tile(np.eye(z.shape[1]), (count, 1, 1)))


def _refine(mixture: Mixture, z: Floats) -> Mixture:
    """Expectation-maximisation. Each component also counts half a row of the one Gaussian, so that none collapses."""
    prior, before = Mixture.gaussian(z).covariances / 2, -np.inf
    for _ in range(_STEPS):
        densities = mixture.log_densities(z)
        shares = softmax(densities, axis=0)
        counts = shares.sum(axis=1) + 0.5
        means = shares @ z / counts[:, None]
        centred = z - means[:, None]
        scatter = (centred * shares[..., None]).mT @ centred + prior
        mixture = Mixture(counts / counts.sum(), means, scatter / counts[:, None, None] + RIDGE * np.eye(z.shape[1]))
        fit = np.mean(densities.max(axis=0) - np.log(shares.max(axis=0)))
        if fit - before < 2e-4:
            break
        before = fit
    return mixture


def _extended(mixture: Mixture, inputs: Integers, whole: Mixture) -> Mixture:
    """The distribution of all inputs, where those outside `inputs` are linear in these, plus Gaussian noise."""
    covariance = whole.covariances[0]
    slopes = np.linalg.solve(covariance[np.ix_(inputs, inputs)], covariance[inputs])
    noise = covariance - covariance[:, inputs] @ slopes + RIDGE * np.eye(len(covariance))
    return Mixture(mixture.weights, mixture.means @ slopes, slopes.T @ mixture.covariances @ slopes + noise)
