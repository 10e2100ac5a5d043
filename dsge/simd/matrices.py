"""Matrices of `SimdFloat`: moving them in and out of a batch, and products.

A multiplier that is zero in every lane is skipped, which is all that sparse and triangular matrices need.
"""

import numpy as np

from dsge.simd.matrix_type import Matrix, empty, zeros
from dsge.simd.vector_type import (
    WIDTH,
    SimdFloat,
    any_nonzero,
    fabs,
    in_place,
    inlined,
    inner,
    lane_of,
    larger,
    repeat,
    trailing_zeros,
    with_lane,
)

Span = tuple[int, int]
"""The first index, and the one after the last."""
PANEL, _PIECE = 16, 32
"""The rows and columns of a piece of a matrix that fits in the fastest cache."""
BLOCK = 4
"""The columns that a product sums at once."""


@inlined
def whole_blocks(columns: int) -> int:
    return (columns + BLOCK - 1) // BLOCK * BLOCK


@inner
def padded(rows: int, columns: int) -> Matrix:
    """Zeros, with spare columns that make up a whole number of blocks."""
    return zeros(rows, whole_blocks(columns))


@inner
def load(batch: np.ndarray, first: int) -> Matrix:
    """The tile of `batch` (draw, row, column) that begins at draw `first`. The last draw fills any spare lanes."""
    matrix = padded(batch.shape[1], batch.shape[2])
    for i in range(batch.shape[1]):
        for j in range(batch.shape[2]):
            entry = repeat(0.0)
            for lane in range(WIDTH):
                entry = with_lane(entry, batch[min(first + lane, len(batch) - 1), i, j], lane)
            matrix[i, j] = entry
    return matrix


@inner
def gather(batch: np.ndarray, draws: np.ndarray, rows: np.ndarray, columns: Span) -> Matrix:
    """These rows and columns of the first tile of `draws`. The last draw fills any spare lanes."""
    matrix = padded(len(rows), columns[1] - columns[0])
    for i in range(len(rows)):
        for j in range(columns[0], columns[1]):
            entry = repeat(0.0)
            for lane in range(WIDTH):
                draw = np.uint64(draws[min(lane, len(draws) - 1)])  # an unsigned index is not tested for its sign
                entry = with_lane(entry, batch[draw, np.uint64(rows[i]), np.uint64(j)], lane)
            matrix[i, j - columns[0]] = entry
    return matrix


@in_place
def store(matrix: Matrix, batch: np.ndarray, first: int) -> None:
    for i in range(batch.shape[1]):
        for lane in range(min(WIDTH, len(batch) - first)):
            for j in range(batch.shape[2]):
                batch[first + lane, i, j] = lane_of(matrix[i, j], lane)


@inner
def take_rows(matrix: Matrix, rows: np.ndarray) -> Matrix:
    part = empty(len(rows), matrix.shape[1])
    for row in range(len(rows)):
        for column in range(matrix.shape[1]):
            part[row, column] = matrix[rows[row], column]
    return part


@inner
def take_columns(matrix: Matrix, columns: np.ndarray) -> Matrix:
    part = empty(len(matrix), len(columns))
    for row in range(len(matrix)):
        for column in range(len(columns)):
            part[row, column] = matrix[row, columns[column]]
    return part


@inlined
def add_row(target: Matrix, row: int, factor: SimdFloat, source: Matrix, other: int) -> None:
    """target[row] += factor * source[other]."""
    if any_nonzero(factor):
        for column in range(target.shape[1]):
            target[row, column] += factor * source[other, column]


@in_place
def add_product(target: Matrix, factors: Matrix, source: Matrix, rows: Span, middle: Span, columns: Span) -> None:
    """target[rows, columns] += factors[rows, middle] @ source[middle, columns], for a `middle` of at most 63.

    The sums of two rows and four columns stay in registers. At an edge, the last row or column fills the spare places.
    Each sum keeps its order, so its bits do not depend on which factors are skipped.
    """
    last = columns[1] - 1
    for upper in range(rows[0], rows[1], 2):
        lower, used = min(upper + 1, rows[1] - 1), 0
        for k in range(middle[1] - 1, middle[0] - 1, -1):
            used = 2 * used + any_nonzero(fabs(factors[upper, k]) + fabs(factors[lower, k]))
        for p in range(columns[0], columns[1] if used else 0, BLOCK):
            q, r, s, left = min(p + 1, last), min(p + 2, last), min(p + 3, last), used
            a0, a1, a2, a3 = target[upper, p], target[upper, q], target[upper, r], target[upper, s]
            b0, b1, b2, b3 = target[lower, p], target[lower, q], target[lower, r], target[lower, s]
            while left:
                k, left = middle[0] + trailing_zeros(left), left & (left - 1)
                a, b = factors[upper, k], factors[lower, k]
                x0, x1, x2, x3 = source[k, p], source[k, q], source[k, r], source[k, s]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            target[upper, p], target[upper, q], target[upper, r], target[upper, s] = a0, a1, a2, a3
            target[lower, p], target[lower, q], target[lower, r], target[lower, s] = b0, b1, b2, b3


@in_place
def add_in_pieces(target: Matrix, factors: Matrix, source: Matrix, rows: Span, middle: Span, first: int) -> None:
    """`add_product` from the column `first` on, by each piece of the source that is not zero."""
    for start in range(middle[0], middle[1], PANEL):
        panel = start, min(start + PANEL, middle[1])
        for column in range(first, target.shape[1], _PIECE):
            columns = column, min(column + _PIECE, target.shape[1])
            if rows[1] > rows[0] and _has_entries(source, panel, columns):
                add_product(target, factors, source, rows, panel, columns)


@inlined
def _has_entries(matrix: Matrix, rows: Span, columns: Span) -> bool:
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            if any_nonzero(matrix[row, column]):
                return True
    return False


@inner
def product(left: Matrix, right: Matrix) -> Matrix:
    result = zeros(len(left), right.shape[1])
    add_all(result, left, right)
    return result


@inlined
def add_all(target: Matrix, left: Matrix, right: Matrix) -> None:
    """target += left @ right."""
    add_in_pieces(target, left, right, (0, len(target)), (0, len(right)), 0)


@inlined
def largest(matrix: Matrix, row: int) -> SimdFloat:
    """The largest absolute entry of a row."""
    size = repeat(0.0)
    for column in range(matrix.shape[1]):
        size = larger(size, fabs(matrix[row, column]))
    return size
