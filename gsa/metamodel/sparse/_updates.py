"""Loops that update a least-squares fit as terms come and go, for stepwise regression (Abraham and others 2016)."""

from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.metamodel.sparse._products import CHUNK, FeatureTable, add_inner_products, dot, multiply, project, window
from redform_core.compiled import kernel

_DAMPING = 1e-5  # times the rows, on the diagonal: it outweighs rounding, and repeated steps undo its bias
_BAND = 48


class FitArrays(NamedTuple):
    """The arrays of a fit that change in place. The first three have a row a term, and room for more."""

    terms: Integers
    columns: Floats
    coefficients: Floats
    residuals: Floats
    rounded: Floats  # the residuals in single precision


@kernel
def restart(store: FitArrays, inverse: Floats, target: Floats) -> tuple[float, float]:
    """Fit a new `target`. Gives the sum of squares about its mean, and that of the residuals."""
    mean, total = 0.0, 0.0
    for value in target:
        mean += value / len(target)
    for t in range(len(inverse)):
        store.coefficients[t] = mean if t == 0 else 0.0
    for n in range(len(target)):
        store.rounded[n] = store.residuals[n] = target[n] - mean
        total += store.residuals[n] ** 2
    return total, _solve(store, inverse, total)


@kernel
def extend(
    store: FitArrays, inverse: Floats, squares: float, table: FeatureTable, terms: Integers, has_ties: bool
) -> tuple[Floats, float]:
    """Fit new `terms` too, bordering the inverse by their Schur complement. Gives it and the sum of squares.

    Where many rows are equal, their rounding errors add up and outgrow the damping, so the sums take double precision.
    """
    old, new = len(inverse), len(terms)
    multiply(table, terms, np.int64(0), store.columns[old : old + new])
    products = np.zeros((new, old + new))
    for start in range(0, len(store.rounded), CHUNK):
        columns = window(store.columns[: old + new], start)
        if has_ties:
            precise = np.zeros(columns.shape)
            for t in range(old + new):
                for n in range(columns.shape[1]):
                    precise[t, n] = columns[t, n]
            add_inner_products(precise[old:], precise, products)
        else:
            add_inner_products(columns[old:], columns, products)
    cross, ridge = np.zeros((new, old)), np.zeros(new)
    for t in range(new):
        store.coefficients[old + t], ridge[t] = 0, _DAMPING * max(products[t, old + t], len(store.rounded))
        for k in range(terms.shape[1]):
            store.terms[old + t, k] = terms[t, k]
        for u in range(old):
            cross[t, u] = products[t, u]
    solved = dot(cross, inverse)
    schur = dot(solved, cross.T)
    for t in range(new):
        for u in range(t + 1):
            schur[t, u] = products[t, old + u] - schur[t, u]
    root = _whiten(schur, ridge)
    left, pivots = dot(root, solved), np.zeros((new, old + new))
    for t in range(new):
        for u in range(old):
            pivots[t, u] = -left[t, u]
        for u in range(new):
            pivots[t, old + u] = root[t, u]
    bordered = _updated(inverse, 1.0, pivots)
    return bordered, _solve(store, bordered, squares)


@kernel
def left_out(store: FitArrays, inverse: Floats) -> Floats:
    """r / (1 - h) for each row, with h = x' inverse x its leverage."""
    size, rows = len(inverse), len(store.residuals)
    errors = np.zeros(rows)
    for start in range(0, rows, CHUNK):
        columns = window(store.columns[:size], start)
        count = columns.shape[1]
        leverage = np.zeros(count)
        for top in range(0, size, _BAND):
            end = min(top + _BAND, size)
            band = np.empty((end - top, end), np.float32)
            for t in range(top, end):  # the inverse is symmetric, so what lies left of the diagonal counts twice
                weights, source = band[t - top], inverse[t]
                for u in range(end):
                    weights[u] = source[u] * (2.0 if u < top else 1.0)
            product = dot(band, columns[:end])
            for t in range(top, end):
                row, weights = columns[t], product[t - top]
                for n in range(count):
                    leverage[n] += row[n] * weights[n]
        for n in range(count):
            errors[start + n] = store.residuals[start + n] / max(1 - leverage[n], 1e-3)
    return errors


@kernel
def _solve(store: FitArrays, inverse: Floats, squares: float) -> float:
    """Newton steps towards least squares, until rounding no longer matters. Gives the sum of squares."""
    moments, change = np.zeros(len(inverse)), np.zeros(len(inverse))
    for _ in range(4):
        project(store.columns, store.rounded, moments)
        for t in range(len(inverse)):
            step = 0.0
            for u in range(len(inverse)):
                step += inverse[t, u] * moments[u]
            change[t] = step
        before, squares = squares, _descend(store, change)
        if squares >= before / 300:
            break
    return squares


@kernel
def prune(store: FitArrays, inverse: Floats, squares: float, penalties: Floats, most: int) -> tuple[Floats, float]:
    """Backward elimination: drop the term with the least ratio of extra sum of squares to penalty, again and again.

    It ends when every ratio is above 1 and at most `most` terms remain. The extra sum of squares of term t is c^2 /
    inverse[t, t]. Term 0 stays. Gives the inverse and the sum of squares of the terms that stay.
    """
    size, gone = len(inverse), 0
    kept, pivots = np.ones(size, np.bool_), np.empty((size, size))
    values, diagonal = np.zeros(size), np.zeros(size)
    for t in range(size):
        values[t], diagonal[t] = store.coefficients[t], inverse[t, t]
    while True:
        worst, least = 0, np.inf
        for t in range(1, size):
            if kept[t] and penalties[t] > 0 and values[t] ** 2 < least * diagonal[t] * penalties[t]:
                worst, least = t, values[t] ** 2 / (diagonal[t] * penalties[t])
        if worst == 0 or (least > 1 and size - gone <= most):
            break
        pivot, root = pivots[gone], np.sqrt(diagonal[worst])
        for t in range(size):
            pivot[t] = inverse[worst, t] / root
        for earlier in range(gone):
            row, weight = pivots[earlier], pivots[earlier, worst] / root
            for t in range(size):
                pivot[t] -= weight * row[t]
        step = values[worst] / root
        for t in range(size):
            values[t] -= step * pivot[t]
            diagonal[t] -= pivot[t] ** 2
        kept[worst], values[worst], gone = False, 0.0, gone + 1
    if not gone:
        return inverse, squares
    for t in range(size):
        values[t] -= store.coefficients[t]
    squares = _descend(store, values)
    return _compact(store, kept, inverse, pivots[:gone]), squares


@kernel
def shrink(store: FitArrays, inverse: Floats, weak: Integers, noise: float) -> tuple[Floats, float]:
    """Give each `weak` coefficient c the prior variance c^2. Gives the new inverse and sum of squares."""
    size, count = len(inverse), len(weak)
    rows, block, ridge = np.zeros((count, size)), np.zeros((count, count)), np.zeros(count)
    for k in range(count):
        ridge[k] = store.coefficients[weak[k]] ** 2 / noise
        for t in range(size):
            rows[k, t] = inverse[weak[k], t]
        for j in range(count):
            block[k, j] = inverse[weak[k], weak[j]]
    root = _whiten(block, ridge)
    pivots, change = dot(root, rows), np.zeros(size)
    for k in range(count):
        step = 0.0
        for j in range(count):
            step += root[k, j] * store.coefficients[weak[j]]
        for t in range(size):
            change[t] -= step * pivots[k, t]
    return _updated(inverse, -1.0, pivots), _descend(store, change)


@kernel
def _descend(store: FitArrays, change: Floats) -> float:
    """Add `change` to the coefficients, bring the residuals up to date, and give their sum of squares."""
    columns, residuals, rounded = store.columns, store.residuals, store.rounded
    last, squares = len(change) - 1, 0.0
    for t in range(len(change)):
        store.coefficients[t] += change[t]
    for n in range(len(rounded)):
        rounded[n] = 0
    for t in range(0, len(change), 4):  # four terms a pass; beyond the last, their weights are 0
        a, b, c, d = columns[t], columns[min(t + 1, last)], columns[min(t + 2, last)], columns[min(t + 3, last)]
        p, q = np.float32(change[t]), np.float32(change[t + 1] if t + 1 <= last else 0.0)
        r, s = np.float32(change[t + 2] if t + 2 <= last else 0.0), np.float32(change[t + 3] if t + 3 <= last else 0.0)
        for n in range(len(rounded)):
            rounded[n] += p * a[n] + q * b[n] + r * c[n] + s * d[n]
    for n in range(len(rounded)):
        residuals[n] -= rounded[n]
        rounded[n] = residuals[n]
        squares += residuals[n] ** 2
    return squares


@kernel
def _updated(inverse: Floats, sign: float, pivots: Floats) -> Floats:
    """sign * V'V for the `pivots` V, plus the top left of `inverse` as far as both reach."""
    out = dot(pivots.T, pivots)
    for t in range(len(out)):
        row = out[t]
        for u in range(len(row)):
            row[u] *= sign
        if t < len(inverse):
            source = inverse[t]
            for u in range(min(len(source), len(row))):
                row[u] += source[u]
    return out


@kernel
def _whiten(matrix: Floats, ridge: Floats) -> Floats:
    """The inverse of the Cholesky factor of matrix + diag(ridge), from its lower half. Lost pivots are floored."""
    size, out = len(matrix), np.zeros(matrix.shape)
    for i in range(size):
        given, row, pivot = matrix[i], out[i], matrix[i, i] + ridge[i]
        for j in range(i):
            earlier, overlap = out[j], 0.0
            for k in range(j + 1):
                overlap += earlier[k] * given[k]
            for k in range(j + 1):
                row[k] -= overlap * earlier[k]
            pivot -= overlap * overlap
        row[i] = 1.0
        scale = 1 / np.sqrt(max(abs(pivot), 1e-9 * abs(matrix[i, i] + ridge[i])))
        for k in range(i + 1):
            row[k] *= scale
    return out


@kernel
def _compact(store: FitArrays, kept: Mask, inverse: Floats, pivots: Floats) -> Floats:
    """Move the last terms into the holes that others have left, and give inverse - V'V for the `pivots` V."""
    size, last = len(kept) - len(pivots), len(kept) - 1
    remaining = np.zeros((len(pivots), size))
    for t in range(size):
        source = t
        if not kept[t]:
            while not kept[last]:
                last -= 1
            source, last = last, last - 1
            store.coefficients[t] = store.coefficients[source]
            for k in range(store.terms.shape[1]):
                store.terms[t, k] = store.terms[source, k]
            for k in range(len(inverse)):
                inverse[k, t] = inverse[k, source]
            for k in range(len(inverse)):
                inverse[t, k] = inverse[source, k]
            hole, filler = store.columns[t], store.columns[source]
            for n in range(len(hole)):
                hole[n] = filler[n]
        for k in range(len(pivots)):
            remaining[k, t] = pivots[k, source]
    return _updated(inverse, -1.0, remaining)
