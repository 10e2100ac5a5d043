"""A test of whether the inputs are independent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import hadamard
from scipy.special import chdtri, ndtri

from gsa.dependence.folds import Floats, Integers, chain_order, originals

# Each of the three tests below raises a false alarm this often. A false alarm costs more than overlooking
# dependence that is too weak to see, since indices under a known, independent law are far more accurate.
_LEVEL = 1e-4
_MOST_ROWS = 8192
_MOST_INPUTS_IN_TRIPLES = 100
_DEGREE = 4
_WALSH_CELLS = 64


def is_dependent(X: ArrayLike, chains: ArrayLike | None = None) -> bool:
    """Whether the columns of X, which must be finite, depend on each other by more than chance.

    Each input gives orthonormal polynomials of its ranks. Under independence, a product of those of different inputs
    has mean 0. Three kinds of product are tested: of two inputs up to degree four (any curved or cut-off region),
    all linear ones together (many weak correlations), and linear ones of three inputs. The regular patterns of a
    Sobol design are not dependence.
    """
    x = np.asarray(X, dtype=float)
    x = x[:, np.ptp(x, axis=0) > 0] if len(x) else x
    if x.shape[1] < 2 or len(x) < 8:
        return False
    original = originals(x)
    order = chain_order(original, chains)
    if len(order) <= _MOST_ROWS:
        return _verdict(x[order], original[order]).dependent
    some = order[np.sort(np.random.default_rng(0).choice(len(order), _MOST_ROWS, replace=False))]
    if not _verdict(x[some], original[some]).dependent:
        return False
    # Rows taken at random keep a design's patterns, but not the evenness that it is known by. Its first rows do.
    first = _verdict(x[order[:_MOST_ROWS]], original[order[:_MOST_ROWS]])
    return first.dependent or not first.design


class _Verdict(NamedTuple):
    dependent: bool
    design: bool


def _verdict(x: Floats, original: Integers) -> _Verdict:
    n, d = x.shape
    features = _rank_features(x)
    flat = features.reshape(n, -1)
    inflation = _inflation(flat, np.bincount(original))
    scores = _squared_scores(flat, flat, inflation).reshape(_DEGREE, d, _DEGREE, d)
    left, right = np.triu_indices(d, 1)
    pairs = scores[:, left, :, right]
    flagged = np.flatnonzero(pairs.max(axis=(1, 2)) > ndtri(_LEVEL / 2 / pairs.size) ** 2)
    if pairs[:, 0, 0].sum() > _sum_limit(len(pairs), inflation):
        return _Verdict(True, design=False)
    if _is_design(pairs, d):
        suspects = zip(left[flagged], right[flagged], strict=True)
        return _Verdict(not all(_is_aliased(x[:, [i, j]], features[..., [i, j]], d) for i, j in suspects), design=True)
    tied = len(flagged) > 0 or (d <= _MOST_INPUTS_IN_TRIPLES and _has_triple(features[:, 0], inflation[:d, :d]))
    return _Verdict(tied, design=False)


def _is_design(pairs: Floats, d: int) -> bool:
    """Whether the inputs are many, and most pairs far more even than chance makes them, as in a Sobol sample."""
    live = pairs[pairs > 0]  # an input with few levels lacks the higher degrees
    return d >= 6 and np.sum(live < 0.3 * chdtri(1, 0.5)) >= len(live) / 2 + np.sqrt(len(live))


def _is_aliased(pair: Floats, features: Floats, d: int) -> bool:
    """Whether two columns of a design are tied only through their binary digits.

    A Sobol sample in many dimensions has pairs that fill a chequerboard. Walsh functions, which are products of the
    digits' signs, match that better than polynomials do. For a smooth or cut-off region it is the other way round.
    """
    correlations = np.abs(features[..., 0].T @ features[..., 1]) / len(pair)
    if correlations[0, 0] > 0.6 and len(pair) > 4 * d:
        return False
    cells = pair.argsort(axis=0).argsort(axis=0) * _WALSH_CELLS // len(pair)
    signs = hadamard(_WALSH_CELLS, dtype=float)[cells, 1:]
    return bool(np.abs(signs[:, 0].T @ signs[:, 1]).max() / len(pair) > correlations.max())


def _rank_features(x: Floats) -> np.ndarray:
    """Polynomials of each input's ranks, (rows, degree, input). Inputs without ties share one table."""
    untied = _polynomials(np.ones(len(x), dtype=int))
    features, ranks = np.empty((len(x), _DEGREE, x.shape[1]), np.float32), np.empty(len(x), int)
    for i, column in enumerate(np.ascontiguousarray(x.T)):
        order = column.argsort()
        ranks[order], ordered, table = np.arange(len(x)), column[order], untied
        if (tied := ordered[1:] == ordered[:-1]).any():
            counts = np.diff(np.flatnonzero(np.concatenate([[True], ~tied, [True]])))
            table = np.repeat(_polynomials(counts), counts, axis=0)
        features[..., i] = table.take(ranks, axis=0)
    return features


def _polynomials(counts: np.ndarray) -> Floats:
    """Polynomials of the levels' mid-ranks, (level, degree), of mean 0 and mean square 1; 0 if levels are too few."""
    ranks = (2 * np.cumsum(counts) - counts) / counts.sum() - 1
    root = np.sqrt(counts / counts.sum())[:, None]
    degree = min(_DEGREE, len(counts) - 1)
    values = np.zeros((len(counts), _DEGREE))
    values[:, :degree] = np.linalg.qr(root * np.vander(ranks, degree + 1, increasing=True))[0][:, 1:] / root
    return values


def _inflation(features: Floats, copies: np.ndarray) -> Floats:
    """How many times the variance of the mean of a product of two features exceeds that for independent rows.

    Bartlett's formula, the sum over lags of the product of two autocorrelations, is here a product of spectra.
    It misses that a rejected proposal repeats all inputs at once, which the spread of the repeats' counts makes up for.
    """
    spectra = np.abs(np.fft.rfft(features, axis=0)) ** 2 / len(features)
    copies = copies[copies > 0]
    return np.maximum(spectra.T @ spectra / len(spectra), 1) * np.mean(copies**2) / np.mean(copies) ** 2


def _squared_scores(left: Floats, right: Floats, inflation: Floats) -> Floats:
    """Squared z-scores of the means of products. Their own spread counts if larger: rare levels have long tails."""
    return (left.T @ right) ** 2 / np.maximum((left**2).T @ right**2, len(left)) / inflation


def _sum_limit(count: int, inflation: Floats) -> float:
    """The chi-square limit, widened for chains so sticky that their variances are poorly known."""
    return float(chdtri(count, _LEVEL) * (1.25 if np.median(inflation) > 2 else 1))


def _has_triple(linear: Floats, inflation: Floats) -> bool:
    d = linear.shape[1]
    limit = ndtri(_LEVEL / 2 / max(d * (d - 1) * (d - 2) / 6, 1)) ** 2
    linear = np.asfortranarray(linear)
    for first in range(d - 2):
        rest = linear[:, first + 1 :]
        scores = _squared_scores(linear[:, first, None] * rest, rest, inflation[first + 1 :, first + 1 :])
        if np.triu(scores, 1).max() > limit:
            return True
    return False
