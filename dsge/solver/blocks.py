"""Solve a block-triangular system for several draws at once, one block after another.

Every quantity is a row of responses to z = (the states' lags, the shocks). `response` holds the rows of y, and then
those of E y(+1) for the variables that have a lead. `motion` holds the states' rows, so that E y(+1) = T motion. The
rows of blocks not yet solved are zero.

A root beside the criterion, such as a unit root, costs the stable subspace some digits. Newton's method restores them:
its step solves the block's equations once more, with their residuals in place of the terms of earlier blocks.
"""

import numpy as np

from dsge.simd.elimination import eliminate
from dsge.simd.matrices import add_all, add_row, largest, load, product, store, take_columns, take_rows
from dsge.simd.matrix_type import Matrix, empty, zeros
from dsge.simd.vector_type import WIDTH, SimdFloat, any_nonzero, fabs, in_place, inner, larger, repeat, where
from dsge.solver.plan import EQUATION, LEAD, NUMBER, ROW, SLOT, STATE, Plan
from dsge.solver.subspace import MAX_GROWTH, stable_rule
from redform_core.compiled import kernel

_TOLERANCE = 1e-10  # of an equation's residual, relative to its terms
_NEAR = 1e-5  # from a larger residual, Newton's method might reach a solution that is not the stable one
_NEWTON_STEPS = 2
_NOISE_FLOOR = 1e-3  # a variable that hardly responds at all is judged as if it responded this much
_MAX_DOUBLINGS = 45
_NEGLIGIBLE = 1e-15  # of a row of a sum


@kernel
def solve_blocks(plan: Plan, jacobians: np.ndarray, criterion: float, policy: np.ndarray, roots: np.ndarray) -> None:
    """Fill `policy` (draw, variable, z) with [T B] where every block has one stable solution, and else with NaN.

    `jacobians` is (draw, 1, entry). The numbers of unstable roots that blocks have in excess, and that blocks lack,
    are added to `roots` (draw, 1, 2). It is NaN where a count is in doubt or a solution misses the equations.
    """
    draws, n, width = policy.shape
    for first in range(0, draws, WIDTH):
        response, motion, sizes = zeros(plan.n_rows, width), zeros(plan.n_states, width), zeros(plan.n_rows, 2)
        counts = load(roots, first)
        _solve_in_turn(plan, load(jacobians, first), criterion, response, motion, sizes, counts)
        solved = counts[0, 0] + counts[0, 1] < 0.5
        for row in range(n if any_nonzero(1.0 - solved) else 0):
            for column in range(width):
                response[row, column] = where(solved, response[row, column], np.nan)
        store(response, policy, first)
        store(counts, roots, first)


@in_place
def _solve_in_turn(
    plan: Plan, values: Matrix, criterion: float, response: Matrix, motion: Matrix, sizes: Matrix, counts: Matrix
) -> None:
    for b in range(len(plan.starts) - 1):
        start, stop = plan.starts[b], plan.starts[b + 1]
        entries, variables = plan.entries[start[0] : stop[0]], plan.variables[start[1] : stop[1]]
        leads, lags = plan.leads[start[2] : stop[2]], plan.lags[start[3] : stop[3]]
        reached = plan.reached[start[4] : stop[4]]
        _solve_block(entries, variables, leads, lags, reached, values, criterion, response, motion, sizes, counts)


@inner
def _solve_block(
    entries: np.ndarray,
    variables: np.ndarray,
    leads: np.ndarray,
    lags: np.ndarray,
    reached: np.ndarray,
    values: Matrix,
    criterion: float,
    response: Matrix,
    motion: Matrix,
    sizes: Matrix,
    counts: Matrix,
) -> None:
    """Count the block's roots. Where the counts allow, solve it, check it, and take a Newton step if it misses."""
    block = _own_coefficients(entries, values, len(variables), len(leads) + len(lags))
    G = block  # unused in a static block
    if len(leads) + len(lags):
        G, excess = stable_rule(block, leads, lags, criterion, counts[0, 0] > -1.0)  # false for NaN
        counts[0, 0] += larger(excess, 0.0)
        counts[0, 1] += larger(-excess, 0.0)
    pending, doubtful = counts[0, 0] + counts[0, 1] < 0.5, repeat(0.0)
    R, N = empty(len(block), response.shape[1]), empty(len(block), len(leads))
    for step in range(_NEWTON_STEPS + 2):
        _residuals(entries, values, response, R, step == 0)
        if step:
            miss = _miss(entries, values, sizes, R)
            pending *= 1.0 - (miss < _TOLERANCE)
            doubtful += pending * (1.0 - (miss < (_NEAR if step <= _NEWTON_STEPS else 0.0)))
            pending *= doubtful < 0.5
        if not any_nonzero(pending):
            break
        doubtful += pending * (1.0 - (_invert_current(block, G, lags, R, N) < MAX_GROWTH))
        if len(leads):
            _anticipate(R, N, leads, reached[: len(reached) - (0 if step else len(lags))], motion, pending)
        _record(R, pending, variables, response, motion, sizes)
    counts[0, 0] = where(doubtful, np.nan, counts[0, 0])


@inner
def _own_coefficients(entries: np.ndarray, values: Matrix, n: int, dated: int) -> Matrix:
    """The block's [B A C]. Each equation is first scaled, in `values` too, so that its largest entry there is one."""
    block, last = zeros(n, n + dated + 1), n + dated  # a spare column holds that entry
    for k in range(len(entries)):
        if entries[k, SLOT] >= 0:
            row = entries[k, EQUATION]
            block[row, last] = larger(block[row, last], fabs(values[0, entries[k, NUMBER]]))
    for k in range(len(entries)):
        row, number = entries[k, EQUATION], entries[k, NUMBER]
        values[0, number] = scaled = values[0, number] / block[row, last]
        if entries[k, SLOT] >= 0:
            block[row, entries[k, SLOT]] = scaled
    return block


@in_place
def _residuals(entries: np.ndarray, values: Matrix, response: Matrix, out: Matrix, unsolved: bool) -> None:
    """Those of the block's equations. While it is `unsolved`, its own variables' rows are zero."""
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] = repeat(0.0)
    for k in range(len(entries)):
        equation, row, value = entries[k, EQUATION], entries[k, ROW], values[0, entries[k, NUMBER]]
        if row >= len(response):
            out[equation, row - len(response)] += value
        elif not unsolved or entries[k, SLOT] < 0:
            add_row(out, equation, value, response, row)


@in_place
def _miss(entries: np.ndarray, values: Matrix, sizes: Matrix, residuals: Matrix) -> SimdFloat:
    """The largest sum of an equation's residuals over z, relative to its terms. It is NaN if any residual is.

    The second column of `sizes` holds zeros, and the terms are summed in it.
    """
    worst = repeat(0.0)
    for k in range(len(entries)):
        size = sizes[entries[k, ROW], 0] if entries[k, ROW] < len(sizes) else repeat(1.0)
        sizes[entries[k, EQUATION], 1] += fabs(values[0, entries[k, NUMBER]]) * (size + _NOISE_FLOOR)
    for row in range(len(residuals)):
        miss = repeat(0.0)
        for column in range(residuals.shape[1]):
            miss += fabs(residuals[row, column])
        miss, sizes[row, 1] = miss / sizes[row, 1], repeat(0.0)
        worst = larger(worst, miss) + 0.0 * miss
    return worst


@inner
def _invert_current(block: Matrix, G: Matrix, lags: np.ndarray, R: Matrix, N: Matrix) -> SimdFloat:
    """Replace the residuals R by -(B + A G)^-1 R, and set N = -(B + A G)^-1 A. Returns the growth in eliminating.

    The block's rows of [T B] change by R + N V, where V is the change in E y_f(+1) that G does not account for.
    """
    (n, n_leads), width = N.shape, R.shape[1]
    if n == 1 and not n_leads:
        factor = -1.0 / block[0, 0]
        for column in range(width):
            R[0, column] *= factor
        return 0.0 * factor
    system = empty(n, n + n_leads + width)
    for row in range(n):
        for column in range(n + n_leads):
            system[row, column] = block[row, column]
        for k in range(n_leads):
            if any_nonzero(block[row, n + k]):
                for j in range(len(lags)):
                    system[row, lags[j]] += block[row, n + k] * G[k, j]
        for column in range(width):
            system[row, n + n_leads + column] = R[row, column]
    growth = eliminate(system, n)
    for row in range(n):
        for k in range(n_leads):
            N[row, k] = -system[row, n + k]
        for column in range(width):
            R[row, column] = -system[row, n + n_leads + column]
    return growth


@inner
def _anticipate(R: Matrix, N: Matrix, leads: np.ndarray, states: np.ndarray, motion: Matrix, active: SimdFloat) -> None:
    """Add N V to R. V = X motion, where the change in y_f's response to these states solves X = R_f + N_f X motion.

    X is the sum R_f + N_f R_f M + N_f^2 R_f M^2 + ..., and each step doubles the number of its terms.
    """
    later, power = take_rows(motion, states), take_rows(N, leads)
    X, M = take_columns(take_rows(R, leads), states), take_columns(later, states)
    for _ in range(_MAX_DOUBLINGS):
        terms = product(power, product(X, M))
        moving = repeat(0.0)
        for row in range(len(X)):
            add_row(X, row, active, terms, row)
            moving = larger(moving, largest(terms, row) > _NEGLIGIBLE * largest(X, row))
        active = active * moving
        if not any_nonzero(active):
            break
        power, M = product(power, power), product(M, M)
    add_all(R, N, product(X, later))


@in_place
def _record(
    change: Matrix, active: SimdFloat, variables: np.ndarray, response: Matrix, motion: Matrix, sizes: Matrix
) -> None:
    """Add to a block's solution in the `active` lanes. `sizes` has the largest entry of each row of `response`."""
    for k in range(len(change)):
        row, state = variables[k, NUMBER], variables[k, STATE]
        for column in range(change.shape[1]):
            response[row, column] += where(active, change[k, column], 0.0)
            if state >= 0:
                motion[state, column] = response[row, column]
        sizes[row, 0] = largest(response, row)
    for k in range(len(change)):
        row, lead = variables[k, NUMBER], variables[k, LEAD]
        if lead >= 0:
            for column in range(change.shape[1]):
                response[lead, column] = repeat(0.0)
            for state in range(len(motion)):
                add_row(response, lead, response[row, state], motion, state)
            sizes[lead, 0] = largest(response, lead)
