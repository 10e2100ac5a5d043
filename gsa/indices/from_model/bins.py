"""Sums in bins along each input. They measure the part of a main effect that the control variate has missed.

With the terms of `base_draws.py`, that part is E (m_i - g_i)^2, and it comes from the means of z - g_i in bins of x_i.
The square of a noisy mean is too large, so the draws form two independent halves, whose means are multiplied.

What varies within a bin is not seen. A jump of size J at the place t of a bin of probability p hides p J^2 t (1 - t).
It also makes the two steps J t and J (1 - t) between the means, so half the sum of p step^2 is never less. For a smooth
effect that sum is six times what is hidden. It is added to the upper bound, and where it is large the bins are divided.
"""

from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.indices.from_model import _sums
from gsa.indices.from_model.model_function import Marginals
from gsa.metamodel.additive._kernels import pool
from redform_core import parallel

COARSE_BINS, _PARTS, _MOST_BINS = 32, 4, 8192  # a bin is divided into four parts
_FEW_CELLS, _FIRST_CELLS, _MOST_CELLS = 2**20, 2**23, 2**25  # inputs times bins times columns
_ROWS_A_BIN = 16
_SURE_STEPS = 3  # the sum of the squared steps counts only beyond this many standard errors
EARLIER = 2
"""After the halves 0 and 1 come the rows that count only in the curves: the pilot's, and those of wider bins."""


def bin_probabilities(places: Floats) -> Floats:
    """The probabilities at `places` from 0 to 1 along the bins, which narrow towards the ends of a distribution."""
    return 0.25 * places + 0.75 * np.sin(np.pi * places / 2) ** 2


class BinnedRows(NamedTuple):
    """What is computed once from the inputs of some rows, and used for every column."""

    bins: Integers  # (inputs, rows)
    counts: Floats  # (inputs, bin): the sums of D
    basis_sums: Floats  # (inputs, bin, degree): the sums of the basis times p_k - D, with p_k the pilot's mean of D


class MissedEffects(NamedTuple):
    """Shares of the variance, as (inputs, columns)."""

    seen: Floats
    """E (m_i - g_i)^2 between the bins."""
    error: Floats
    """Its sampling variance."""
    unresolved: Floats
    """What may lie within the bins."""


class BinSums:
    def __init__(self, marginals: Marginals, columns: int, pilot_x: Floats, usable: Mask, first_rows: float) -> None:
        d, fine = len(marginals), _PARTS * COARSE_BINS
        count = fine if d * fine * columns <= _FIRST_CELLS and first_rows >= _ROWS_A_BIN * fine else COARSE_BINS
        self._marginals = marginals
        self._start(count, columns)
        bins = np.array(list(map(np.searchsorted, self._edges, pilot_x.T)))
        successes, tries = (np.array([np.bincount(each, w, count) for each in bins]) for w in (usable, None))
        self._success = (successes + usable.mean()) / (tries + 1)  # one more row keeps an empty bin defined

    def _start(self, count: int, columns: int) -> None:
        self._edges = self._marginals.ppf(bin_probabilities(np.arange(1, count) / count)[:, None]).T.copy()
        self.counts = np.zeros((3, len(self._marginals), count))
        """(half or earlier, input, bin): the rows with values."""
        self.pooled = np.zeros((*self.counts.shape, columns), np.float32)
        """(half or earlier, input, bin, column): the sums of z - g_i, less what the other inputs' g_j explain."""

    @property
    def missing_rows(self) -> float:
        """How many more rows with values the halves need to fill their bins."""
        return max(_ROWS_A_BIN * self.counts.shape[2] - float(self.counts[:EARLIER, 0].sum()), 0)

    def can_divide(self, columns: int, can_wait: bool) -> bool:
        """Many narrow bins are slow. If the division `can_wait`, other columns will have finished by then."""
        most = _FEW_CELLS if can_wait else _MOST_CELLS
        return self.counts.shape[2] < _MOST_BINS and _PARTS * self.counts[0].size * columns <= most

    def divide(self) -> None:
        """Start both halves anew, with narrower bins."""
        counts, pooled = self.counts.sum(axis=0), self.pooled.sum(axis=0)
        self._start(_PARTS * counts.shape[1], pooled.shape[2])
        self.counts[EARLIER, :, ::_PARTS], self.pooled[EARLIER, :, ::_PARTS] = counts, pooled
        self._success = self._success.repeat(_PARTS, axis=1)

    def keep(self, columns: Integers) -> None:
        old, self.pooled = self.pooled, np.empty((*self.counts.shape, len(columns)), np.float32)
        list(parallel.run(lambda at: old[at].take(columns, -1, self.pooled[at], "clip"), np.ndindex(old.shape[:2])))

    def locate(self, x: Floats, usable: Mask, basis: Floats) -> BinnedRows:
        """`x` is (rows, inputs), and `basis` (inputs, degree, rows) holds its polynomials."""
        shape = self.counts.shape[1:]
        found = BinnedRows(np.zeros(x.T.shape, int), np.zeros(shape), np.zeros((*shape, basis.shape[1]), np.float32))
        _sums.locate(np.ascontiguousarray(x.T), self._edges, usable, self._success, basis, *found)
        return found

    def add(self, rows: BinnedRows, z: Floats, varying: Floats, coefficients: Floats, at: tuple[int, slice]) -> None:
        """A row adds D (z - g_i) - p_k (a - c - g_i) to its bin k. `at` is the half and the columns.

        `z` and `varying`, which is a - c, are (columns, rows). `coefficients` are those of the g_i.
        """
        both = np.ascontiguousarray(np.vstack([z, varying]).T)
        sums = np.zeros((*self.counts.shape[1:], both.shape[1]), np.float32)
        for bins, into in zip(rows.bins, sums, strict=True):
            pool(bins, both, into)
        expected = self._success[..., None].astype(np.float32) * sums[..., len(z) :]
        of_effects = rows.basis_sums @ coefficients.transpose(1, 2, 0)
        self.pooled[at[0], ..., at[1]] += sums[..., : len(z)] - expected + of_effects

    def missed_effects(self, variance: Floats, noise: Floats) -> MissedEffects:
        """`noise` is the share of a column's `variance` by which a row varies about its bin's mean."""
        seen, steps = np.stack(list(parallel.run(self._squares, range(len(self._marginals)))), axis=1) / variance
        noise, count = noise / max(self.counts[:EARLIER, 0].sum(), 1), self.counts.shape[2]
        unresolved = np.maximum(steps - _SURE_STEPS * np.sqrt(6 * count) * noise, 0)
        return MissedEffects(seen, 4 * noise * (np.maximum(seen, 0) + count * noise), unresolved)

    def _squares(self, i: int) -> Floats:
        """(2, columns): the sums of p mean^2 and of p step^2 / 2. A bin that a half has missed has the overall mean."""
        counts, pooled = self.counts[:EARLIER, i], self.pooled[:EARLIER, i]
        overall = pooled.sum(axis=1, dtype=float) / np.maximum(counts.sum(axis=1), 1)[:, None]
        filled = counts.min(axis=0) > 0
        shares = counts.sum(axis=0)[filled] / max(counts.sum(), 1)
        means = pooled[:, filled] / counts[:, filled, None].astype(np.float32)
        steps = means[:, 1:] - means[:, :-1]
        seen = shares @ (means[0] * means[1]) + (1 - shares.sum()) * overall[0] * overall[1]
        return np.array([seen, np.minimum(shares[1:], shares[:-1]) @ (steps[0] * steps[1]) / 2])
