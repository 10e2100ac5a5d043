"""Count the unstable roots of one block, and find its stable subspace, by the matrix sign function.

A block is A y_f(+1) + B y + C y_s(-1) = 0, stored as [B A C]; `leads` and `lags` give the places of y_f and y_s in y.
A mode y = root^t v has the coordinates x = (y_s(-1), y_f). With c the stability criterion, `_cayley` builds the matrix
Z with Z x = x (root - c) / (root + c), whose eigenvalues have a positive real part just where |root| > c. So the
trace of sign(Z) counts the unstable roots, and the null space of sign(Z) + I is the stable subspace.

Unlike doubling or cyclic reduction, this converges for indeterminate and explosive draws too.
"""

import numpy as np

from dsge.simd.elimination import eliminate
from dsge.simd.matrix_type import Matrix, empty
from dsge.simd.vector_type import SimdFloat, any_nonzero, fabs, inner, repeat, rint, sqrt, where

MAX_GROWTH = 1e9
"""A matrix whose elimination shows more than this may be singular, and is left to QZ."""
_MAX_STEPS = 40
_CONVERGED = 1e-8  # convergence is quadratic, so the step after one this small would be lost in rounding
_TOO_CLOSE = 1e-9  # a root so near the criterion is left to QZ
_MAX_SPREAD = _TOO_CLOSE**-2  # beyond it a root is that near, or as sensitive as one that is
_WHOLE = 1e-6  # how far a count of roots may be from a whole number
_MAX_RESPONSE = 1e8  # beyond it the rank condition is in doubt


@inner
def stable_rule(
    block: Matrix, leads: np.ndarray, lags: np.ndarray, criterion: float, active: SimdFloat
) -> tuple[Matrix, SimdFloat]:
    """G with y_f = G y_s(-1), and the number of unstable roots less that of leads: NaN where there is any doubt."""
    f, s = len(leads), len(lags)
    if len(block) == 1 and not f:  # the one root is -C / B
        distance = fabs(block[0, 1] / block[0, 0]) - criterion
        return block, where(fabs(distance) > _TOO_CLOSE, distance > 0.0, np.nan)
    Z, growth = _cayley(block, leads, lags, criterion)
    sure = _sign(Z, active * (growth < MAX_GROWTH))
    excess = repeat((s - f) / 2)
    system = empty(s + f, f + s)
    for row in range(s + f):
        excess += 0.5 * Z[row, row]
        Z[row, row] += 1.0
        for column in range(f):
            system[row, column] = Z[row, s + column]
        for column in range(s):
            system[row, f + column] = -Z[row, column]
    ranked = eliminate(system, f) < MAX_GROWTH
    G = empty(f, s)
    for row in range(f):
        for column in range(s):
            G[row, column] = system[row, f + column]
            ranked = ranked * (fabs(G[row, column]) < _MAX_RESPONSE)
    count = rint(excess)
    return G, where(sure * (fabs(excess - count) < _WHOLE) * where(count, 1.0, ranked), count, np.nan)


@inner
def _cayley(block: Matrix, leads: np.ndarray, lags: np.ndarray, c: float) -> tuple[Matrix, SimdFloat]:
    """With W = (B - c A - C / c)^-1 [C / c, A], the rows of Z are -I - 2 W for the lags and I + 2 c W for the leads.

    Inverting at the root -c keeps clear of unit roots, and eliminates the static variables on the way.
    """
    n, f, s = len(block), len(leads), len(lags)
    system = empty(n, n + s + f)
    for row in range(n):
        for column in range(n):
            system[row, column] = block[row, column]
        for k in range(s):
            system[row, n + k] = block[row, n + f + k] / c
            system[row, lags[k]] -= system[row, n + k]
        for k in range(f):
            system[row, n + s + k] = block[row, n + k]
            system[row, leads[k]] -= c * block[row, n + k]
    growth = eliminate(system, n)
    Z = empty(s + f, s + f)
    for row in range(s + f):
        source, factor, diagonal = (lags[row], -2.0, -1.0) if row < s else (leads[row - s], 2.0 * c, 1.0)
        for column in range(s + f):
            Z[row, column] = factor * system[source, n + column]
        Z[row, row] += diagonal
    return Z, growth


@inner
def _sign(Z: Matrix, active: SimdFloat) -> SimdFloat:
    """Replace Z by its sign, through Newton's iteration Z <- (g Z + Z^-1 / g) / 2. Returns the lanes that converged.

    The factor g balances Z against its inverse, measured by sum |Z_ij Z_ji|, which the variables' units do not affect.
    """
    m = len(Z)
    converged = repeat(0.0)
    system = empty(m, 2 * m)
    for _ in range(_MAX_STEPS):
        for row in range(m):
            for column in range(m):
                system[row, column], system[row, m + column] = Z[row, column], repeat(0.0)
            system[row, m + row] = repeat(1.0)
        eliminate(system, m)
        spread, inverse_spread = repeat(0.0), repeat(0.0)
        for row in range(m):
            for column in range(row + 1):
                twice = 1.0 + (column < row)
                spread += twice * fabs(Z[row, column] * Z[column, row])
                inverse_spread += twice * fabs(system[row, m + column] * system[column, m + row])
        active = active * (spread + inverse_spread < _MAX_SPREAD)
        g = sqrt(sqrt(inverse_spread / spread))
        weight, inverse_weight = 0.5 * g, 0.5 / g
        change, size = repeat(0.0), repeat(0.0)
        for row in range(m):
            for column in range(m):
                old = Z[row, column]
                new = weight * old + inverse_weight * system[row, m + column]
                change, size = change + fabs(new - old), size + fabs(new)
                Z[row, column] = where(active, new, old)
        finished = active * (change < _CONVERGED * size)
        converged, active = converged + finished, active - finished
        if not any_nonzero(active):
            break
    return converged
