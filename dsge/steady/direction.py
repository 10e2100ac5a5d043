"""Newton's direction for the static equations, whose Jacobian J is sparse and may be singular."""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import splu

from dsge.solver.plan import Block, Pattern
from dsge.solver.subspace import MAX_GROWTH
from dsge.steady._sparse_lu import sparse_lu

_RIDGE = 1e-13  # rounding, for rows of length one


class NewtonDirection:
    """Takes the entries of `pattern`, which are J by rows and then the residuals g, for each draw."""

    def __init__(self, pattern: Pattern, blocks: list[Block]) -> None:
        self.n = n = pattern.n
        self.rows, self.columns = pattern.rows[:-n], pattern.columns[:-n]
        self._regular = _SparseSystem(self.rows, self.columns, blocks, MAX_GROWTH)

    @np.errstate(all="ignore")
    def __call__(self, entries: np.ndarray) -> np.ndarray:
        """-J^-1 g. Where J is singular, it is the step to the nearest of the many solutions."""
        direction, finite = -self._regular(entries), np.isfinite(entries).all(axis=1)
        if (singular := finite & ~np.isfinite(direction).all(axis=1)).any():
            direction[singular] = self._shortest(entries[singular])
        direction[~finite] = np.nan
        return direction

    def _shortest(self, entries: np.ndarray) -> np.ndarray:
        """-J' (J J' + ridge)^-1 g, with each row of J scaled to length one."""
        (left, right, by_pair, ridge, gram), (by_row, by_column) = self._gram, self._sums
        J, residuals = np.split(entries.T, [len(self.rows)])
        norms = np.sqrt(by_row @ J**2)
        norms[norms < _RIDGE] = np.inf  # such as the static form of a random walk, 0 = 0
        J = J / norms[self.rows]
        weights = gram(np.vstack([by_pair @ (J[left] * J[right]) + ridge, residuals / norms]).T)
        return -(by_column @ (J * weights.T[self.rows])).T

    @cached_property
    def _sums(self) -> tuple[csr_array, csr_array]:
        return _sum_by(self.rows, self.n), _sum_by(self.columns, self.n)

    @cached_property
    def _gram(self) -> tuple[np.ndarray, np.ndarray, csr_array, np.ndarray, "_SparseSystem"]:
        """The pairs of entries that share a column, the sums of their products that make J J', its ridge and system."""
        n, by_column = self.n, self._sums[1]
        left, right = (by_column.T @ by_column).nonzero()
        places = np.append(self.rows[left] * n + self.rows[right], np.arange(n) * (n + 1))
        places, place_of = np.unique(places, return_inverse=True)
        rows, columns = np.divmod(places, n)
        system = _SparseSystem(rows, columns, [(np.arange(n), np.arange(n))], np.inf)
        return left, right, _sum_by(place_of[:-n], len(places)), _RIDGE * (rows == columns)[:, None], system


class _SparseSystem:
    """M x = b, where M has these `rows` and `columns` and is triangular in the `blocks`."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, blocks: list[Block], max_growth: float) -> None:
        equations, variables = map(np.concatenate, zip(*blocks[::-1], strict=True))
        sizes = np.array([len(own) for _, own in blocks[::-1]])
        n, firsts = len(variables), np.repeat(np.cumsum(sizes) - sizes, sizes)
        # Within each block, SuperLU's order of the columns keeps the factors sparse.
        i, j = np.argsort(equations)[rows], np.argsort(variables)[columns]
        order = np.lexsort((_column_ranks(i, j, n), firsts))
        self._places = np.argsort(variables[order])
        i, j = np.argsort(equations[order])[np.append(rows, np.arange(n))], np.append(self._places[columns], [n] * n)
        self._by_column, self._firsts, self._max_growth = np.lexsort((i, j)), np.append(firsts, n), max_growth
        self._rows, self._starts = i[self._by_column], np.searchsorted(j[self._by_column], np.arange(n + 2))
        # Each row's entries in its diagonal block, or else its entry of b, tell its scale.
        own = np.flatnonzero(i >= self._firsts[j])
        own = np.append(own, len(rows) + np.flatnonzero(~np.isin(i[len(rows) :], i[own])))
        self._own = own[np.argsort(i[own], kind="stable")]
        self._own_starts = np.searchsorted(i[self._own], np.arange(n))

    def __call__(self, entries: np.ndarray) -> np.ndarray:
        """x for each draw's entries of M and then b. It is NaN where M may be singular."""
        scales = np.maximum.reduceat(np.abs(entries.take(self._own, axis=1)), self._own_starts, axis=1)
        values, x = entries.take(self._by_column, axis=1) / scales.take(self._rows, axis=1), np.empty(scales.shape)
        sparse_lu(self._starts, self._rows, self._firsts, values, self._max_growth, x)
        return x.take(self._places, axis=1)


def _column_ranks(rows: np.ndarray, columns: np.ndarray, n: int) -> np.ndarray:
    """Each column's place in an order that keeps LU sparse. A large diagonal makes the pattern's matrix regular."""
    places = tuple(np.append(each, np.arange(n)).astype(np.int32) for each in (rows, columns))
    return splu(csc_array((np.append(np.ones(len(rows)), np.full(n, 2.0 * n)), places), shape=(n, n))).perm_c


def _sum_by(groups: np.ndarray, count: int) -> csr_array:
    """The matrix that sums the rows of another by these groups."""
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), shape=(count, len(groups)))
