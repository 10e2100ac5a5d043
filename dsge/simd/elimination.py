"""Solve linear equations whose entries are `SimdFloat`."""

from dsge.simd.matrices import PANEL, add_in_pieces, add_product
from dsge.simd.matrix_type import Matrix
from dsge.simd.vector_type import (
    SimdFloat,
    any_nonzero,
    fabs,
    first_nonzero,
    in_place,
    inlined,
    lane_of,
    larger,
    repeat,
    where,
)

_THRESHOLD = 10.0  # how much larger a pivot must be to repay a swap, which costs a pass for each lane that differs


@in_place
def eliminate(system: Matrix, n: int) -> SimdFloat:
    """Turn [M R], where M has n columns, into one whose first n rows end in X with M X = R.

    This is Gaussian elimination, and each lane picks its own pivot rows. M may have spare rows, if they are consistent.
    Returns the largest ratio of an entry to the pivot of its column, which is huge if M is singular.
    """
    growth, width = repeat(0.0), system.shape[1]
    columns = PANEL if n > 2 * PANEL else PANEL // 2  # eliminated before the others are updated
    for start in range(0, n, columns):
        stop = min(start + columns, n)
        _factor_panel(system, start, stop)
        for row in range(start + 1, stop, 2):
            add_product(system, system, system, (row, min(row + 2, stop)), (start, row), (stop, width))
            if row + 1 < stop:
                factor = system[row + 1, row]
                for column in range(stop, width):
                    system[row + 1, column] += factor * system[row, column]
        add_in_pieces(system, system, system, (stop, len(system)), (start, stop), stop)
    for k in range(n):
        for later in range(k + 1, n):
            growth = larger(growth, fabs(system[k, later] * system[later, later]))
            system[k, later] = -system[k, later]
        growth = larger(growth, 1.0) + 0.0 * system[k, k]  # NaN if the pivot is zero
    for stop in range(n, 0, -PANEL):
        start = max(stop - PANEL, 0)
        for lower in range(stop - 1, start - 1, -2):
            upper = max(lower - 1, start)
            add_product(system, system, system, (upper, lower + 1), (lower + 1, stop), (n, width))
            above, factor, below = system[upper, upper], system[upper, lower], system[lower, lower]
            for column in range(n, width):
                solved = system[lower, column] * below
                system[upper, column] = (system[upper, column] + factor * solved) * above
                system[lower, column] = solved  # last, as the two may be one row
        add_in_pieces(system, system, system, (0, start), (start, stop), n)
    return growth


@inlined
def _factor_panel(system: Matrix, start: int, stop: int) -> None:
    """Eliminate within these columns alone. Each pivot is left as its reciprocal, with its multipliers below it."""
    for k in range(start, stop):
        _swap_in_pivot(system, k, start)
        system[k, k] = reciprocal = 1.0 / system[k, k]
        for row in range(k + 1, len(system)):
            if any_nonzero(system[row, k]):
                system[row, k] = factor = -system[row, k] * reciprocal
                for column in range(k + 1, stop):
                    system[row, column] += factor * system[k, column]


@inlined
def _swap_in_pivot(system: Matrix, k: int, first: int) -> None:
    best, chosen = _THRESHOLD * fabs(system[k, k]), repeat(k)
    for row in range(k + 1, len(system)):
        size = fabs(system[row, k])
        chosen = where(size > best, row, chosen)
        best = larger(best, size)
    pending = chosen > k
    while any_nonzero(pending):
        row = int(lane_of(chosen, first_nonzero(pending)))
        alike = fabs(chosen - row) < 0.5  # lanes mostly agree, and then swap together
        for column in range(first, system.shape[1]):
            upper, lower = system[k, column], system[row, column]
            system[k, column] = where(alike, lower, upper)
            system[row, column] = where(alike, upper, lower)
        pending = pending - alike
