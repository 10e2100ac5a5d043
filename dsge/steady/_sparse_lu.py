"""Solve sparse linear equations, one draw after another, in a time that follows the entries of their LU factors."""

import numpy as np

from dsge.simd.vector_type import trailing_zeros
from redform_core.compiled import kernel

_THRESHOLD = 10.0  # how much larger than the diagonal another pivot must be, as it brings more entries
_BITS = 32  # used of each word of a set of rows


@kernel
def sparse_lu(
    starts: np.ndarray, rows: np.ndarray, firsts: np.ndarray, values: np.ndarray, max_growth: float, out: np.ndarray
) -> None:
    """Fill `out` with each draw's x in M x = b. Column j of [M b] has the `rows` and `values` from starts[j] on.

    Each column is reduced by the earlier ones, and then picks its pivot row. M is block upper triangular, and the block
    of column j begins at firsts[j]. x is NaN if an entry of U in a diagonal block is `max_growth` times its pivot.
    """
    n = out.shape[1]
    work, factors = np.empty(n), np.empty(n * (n + 1))
    place, row_at, marks = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n // _BITS + 1, np.int64)
    # Column j of the factors has U from ends[j], its pivot at pivots[j], and then L.
    owners, ends, pivots = np.empty(n * (n + 1), np.int64), np.empty(n + 2, np.int64), np.empty(n + 1, np.int64)
    for draw in range(len(out)):
        for i in range(n):
            work[i], place[i], row_at[i], marks[i // _BITS] = 0.0, i, i, 0
        ends[0], used, regular = 0, 0, True
        for j in range(n + 1):
            for p in range(starts[j], starts[j + 1]):
                work[rows[p]], k = values[draw, p], place[rows[p]]
                marks[k // _BITS] |= 1 << (k % _BITS)
            pivots[j], best, size, above = used, -1, 0.0, 0.0
            for word in range((n - 1) // _BITS + 1):
                while marks[word]:
                    k = word * _BITS + trailing_zeros(marks[word])
                    marks[word] &= marks[word] - 1
                    entry = work[row_at[k]]
                    work[row_at[k]], owners[used], factors[used] = 0.0, row_at[k], entry
                    used += 1
                    if k < j:
                        pivots[j], above = used, max(above, abs(entry) if k >= firsts[j] else 0.0)
                        for p in range(pivots[k] + 1, ends[k + 1]):
                            work[owners[p]] -= entry * factors[p]
                            marks[place[owners[p]] // _BITS] |= 1 << (place[owners[p]] % _BITS)
                    elif abs(entry) > size:
                        best, size = used - 1, abs(entry) * (_THRESHOLD if k == j else 1.0)
            ends[j + 1] = used
            if j == n or not (regular := best >= 0 and above < max_growth * abs(factors[best])):
                break
            row, pivot, other = owners[best], factors[best], row_at[j]
            owners[best], factors[best] = owners[pivots[j]], factors[pivots[j]]
            for p in range(pivots[j] + 1, used):
                factors[p] /= pivot
            factors[pivots[j]] = pivot
            row_at[place[row]], place[other] = other, place[row]
            row_at[j], place[row] = row, j
        for j in range(n if regular else -1, -1, -1):  # the last column holds L^-1 b
            x = -1.0
            if j < n:
                out[draw, j] = x = work[row_at[j]] / factors[pivots[j]]
            for p in range(ends[j], pivots[j]):
                work[owners[p]] -= x * factors[p]
        for j in range(0 if regular else n):
            out[draw, j] = np.nan
