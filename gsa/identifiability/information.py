"""The information matrix of a Gaussian sample, and the strength of identification that follows from it.

The information is the sum of a part from the means and trends, which is exact, and Whittle's large-sample part from
the frequencies of the spectrum that the sample resolves. It is kept as a square root R, and is R'R.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from gsa.identifiability.rank import RankTest, triangular_root
from gsa.identifiability.spectrum import Spectrum
from gsa.identifiability.state_space import System
from redform_core.parallel import slices

WEAK = 1.0
"""A parameter is weak if its strength is below this: its standard error exceeds its scale."""
_START_DOUBLINGS = 12  # the process starts 4,096 periods before the sample, so the level of a unit root is unknown
_RIDGE = 1e-12  # beside variances and correlations of about one
_GROUPS_AT_ONCE = 2**12


class Observation(NamedTuple):
    """All that the information of one set of observed variables at one draw depends on."""

    system: System
    noise: np.ndarray
    """The variances of the measurement errors that were added."""
    spectral_root: np.ndarray
    """The square root of the spectrum's information in one period."""


def observe(system: System, spectrum: Spectrum) -> Observation:
    """A singular spectrum has no likelihood, so each of its variables is given a measurement error."""
    spectrum = spectrum.with_errors() if spectrum.is_singular else spectrum
    return Observation(system, spectrum.noise, triangular_root(spectrum.information_rows()))


def information_roots(observations: Sequence[Observation], periods: int, prefilter: bool) -> list[np.ndarray]:
    """The square root of the information in `periods` periods, for observations whose arrays have the same shapes."""
    changes = [each.system.derivative for each in observations]
    regressors = np.array([np.hstack([change.mean * (not prefilter), change.trend]).T for change in changes])
    of_means = _mean_root(observations, periods, prefilter) @ regressors if regressors.any() else regressors
    return [
        triangular_root(np.vstack([np.sqrt(periods) * each.spectral_root, rows]))
        for each, rows in zip(observations, of_means, strict=True)
    ]


def _mean_root(observations: Sequence[Observation], periods: int, centred: bool) -> np.ndarray:
    """A square root of X' S^-1 X, where X holds the constants and trends, and S is the covariance of the whole sample.

    The Kalman filter, run on the columns of X, gives innovations v with variances F, and X' S^-1 X = sum v' F^-1 v.
    The spectrum at frequency zero would not do: it vanishes for the growth rate of a stationary variable.
    """
    values = [each.system.value for each in observations]
    (p, states), P = values[0].T.shape, np.array([value.stacked for value in values])
    M, loading = np.ascontiguousarray(P[:, :, :states]), P[:, :, states:]
    shocks = loading @ np.array([value.Q for value in values]) @ loading.mT
    shocks[:, np.arange(p), np.arange(p)] += np.array([each.noise for each in observations]) + _RIDGE
    V, A, transposed = shocks[:, p:, p:], M[:, p:], np.ascontiguousarray(M.mT)
    for _ in range(_START_DOUBLINGS):
        V, A = V + A @ V @ A.mT, A @ A
    expected, information = np.zeros((len(P), p + states, 2 * p)), np.zeros((len(P), 2 * p, 2 * p))
    for time in np.arange(1, periods + 1) - centred * (periods + 1) / 2:
        joint = M @ V @ transposed + shocks
        innovations = np.hstack([np.eye(p), time / periods * np.eye(p)]) - expected[:, :p]
        inverse = np.linalg.inv(joint[:, :p, :p])
        gain = joint[:, p:, :p] @ inverse
        information += innovations.mT @ inverse @ innovations
        expected, V = M @ (expected[:, p:] + gain @ innovations), joint[:, p:, p:] - gain @ joint[:, :p, p:]
        V = (V + V.mT) / 2
    eigenvalues, vectors = np.linalg.eigh(information)
    return np.sqrt(np.maximum(eigenvalues, 0.0))[:, :, None] * vectors.mT * np.repeat([1, periods], p)


def standard_errors(root: np.ndarray, test: RankTest) -> np.ndarray:
    """The Cramer-Rao bounds: the square roots of the diagonal of the inverse information. Infinite if unidentified."""
    kept = np.setdiff1d(np.arange(len(root)), test.redundant())
    errors = np.full(len(root), np.inf)
    errors[kept] = bounds(root[:, kept])
    return np.where(test.involved(), np.inf, errors)


def bounds(root: np.ndarray) -> np.ndarray:
    """The square roots of the diagonal of (R'R)^-1, for any R with no more columns than rows."""
    lengths = np.maximum(np.linalg.norm(root, axis=-2), np.finfo(float).tiny ** 0.25)
    count = root.shape[-1]
    ridge = np.broadcast_to(np.finfo(float).eps * np.eye(count), (*root.shape[:-2], count, count))
    triangle = np.linalg.qr(np.concatenate([root / lengths[..., None, :], ridge], axis=-2), mode="r")
    return np.linalg.norm(np.linalg.inv(triangle), axis=-1) / lengths


def closest_groups(root: np.ndarray, names: Sequence[str], largest: int) -> pd.DataFrame:
    """For each parameter and size of group: the other parameters that best imitate its effect on the likelihood.

    The `collinearity` is the multiple correlation of its score with theirs.
    """
    lengths = np.linalg.norm(root, axis=0)
    active = np.flatnonzero(lengths > 0)
    unit = root[:, active] / lengths[active]
    correlation, rows = unit.T @ unit, []
    for size in range(1, min(largest, len(active) - 1) + 1):
        groups = np.array(list(combinations(range(len(active)), size)))
        best, chosen = np.full(len(active), -1.0), np.zeros(len(active), dtype=int)
        for part in slices(len(groups), _GROUPS_AT_ONCE):
            members = groups[part]
            among, across = correlation[members[:, :, None], members[:, None, :]], correlation[members]
            explained = (across * np.linalg.solve(among + _RIDGE * np.eye(size), across)).sum(axis=1)
            np.put_along_axis(explained, members, -1.0, axis=1)
            better = explained.max(axis=0) > best
            best[better], chosen[better] = explained.max(axis=0)[better], part.start + explained.argmax(axis=0)[better]
        for column, share, group in zip(active.tolist(), best, groups[chosen], strict=True):
            rows.append((names[column], size, " ".join(names[i] for i in active[group]), np.sqrt(min(share, 1.0))))
    rows.sort(key=lambda row: names.index(row[0]))
    return pd.DataFrame(rows, columns=["parameter", "size", "group", "collinearity"]).set_index("parameter")
