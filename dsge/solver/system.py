"""Solve a batch by the quickest method whose answer can be verified, draw by draw."""

from functools import cached_property

import numpy as np

from dsge.simd.threads import share_draws
from dsge.solver.blocks import solve_blocks
from dsge.solver.lag_chains import lag_chains
from dsge.solver.plan import Pattern, Plan, make_plan, one_block, triangular_blocks
from dsge.solver.qz import solve_by_qz
from dsge.solver.status import QZ_CRITERIUM, Status

_COST_AN_ENTRY = 300  # of [T B], in multiplications: measured on models of 6 to 40 variables
_WIDER = 1.001, 1.00003  # times the criterion: the second is for an unstable root within the first

# glibc keeps freed memory up to twice the largest block under 32 MiB that it has seen freed (see mallopt(3)). Without
# this, each call gives the matrices of a large model back to the system, and faulting them in again triples its time.
np.empty(31 * 2**20, np.uint8)


class LinearSystem:
    """A y(+1) + B y + C s(-1) + D u = 0, for any Jacobians of one pattern."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        self.blocks = triangular_blocks(pattern)
        self._chains = {k: chains for k, block in enumerate(self.blocks) if (chains := lag_chains(pattern, block))}
        self._plan = make_plan(pattern, self.blocks, self._chains)

    def solve(self, jacobians: np.ndarray, criterion: float) -> tuple[np.ndarray, np.ndarray]:
        """Each draw's status, and its [T B]: NaN unless determinate. `jacobians` is (draw, entry)."""
        policy, roots = self.solve_quickly(jacobians, criterion)
        status = np.zeros(len(roots), dtype=np.int8)
        if not roots.any():
            return status, policy
        if (doubtful := np.isnan(roots[:, 0])).any():
            policy[doubtful], roots[doubtful] = self._solve_beside_criterion(jacobians[doubtful], criterion)
        # A block with too few unstable roots may offset one with too many, as in the fiscal theory of the price level.
        if (offsetting := (roots[:, 0] == roots[:, 1]) & (roots[:, 0] > 0)).any():
            policy[offsetting], roots[offsetting] = self._run(self._undivided, jacobians[offsetting], criterion)
        excess = roots[:, 0] - roots[:, 1]
        status[excess > 0], status[excess < 0] = Status.EXPLOSIVE.value, Status.INDETERMINATE.value
        for draw in np.isnan(excess).nonzero()[0]:
            result = solve_by_qz(self.pattern, jacobians[draw], criterion)
            status[draw] = result.status
            if result.policy is not None:
                policy[draw] = result.policy
        return status, policy

    def solve_quickly(self, jacobians: np.ndarray, criterion: float = QZ_CRITERIUM) -> tuple[np.ndarray, np.ndarray]:
        """The `policy` and `roots` of `solve_blocks`, with no second attempt at doubtful draws."""
        unstable = sum(chains.unstable_roots(jacobians, criterion) for chains in self._chains.values())
        return self._run(self._plan, jacobians, criterion, unstable)

    def _solve_beside_criterion(self, jacobians: np.ndarray, criterion: float) -> tuple[np.ndarray, np.ndarray]:
        """A second attempt, for roots that are repeated or nearly so, and too sensitive for the sign function there.

        The roots of a block without leads are the eigenvalues of its own transition. The other blocks are counted
        against the criterion, and then against `_WIDER` ones. That settles a draw which is explosive even so, or whose
        solution has no root between the two.
        """
        alone, rest, own_states = self._apart
        transition, states = self._run(alone, jacobians, criterion)[0], self.pattern.states
        unstable = np.zeros(len(jacobians))
        for own in own_states:
            unstable += _count_unstable(transition[:, states[own][:, None], own], criterion)
        policy, roots = self._run(rest, jacobians, criterion, unstable)
        for factor in _WIDER:
            if len(left := np.flatnonzero(np.isnan(roots[:, 0]))):
                wider, counts = self._run(rest, jacobians[left], factor * criterion, unstable[left])
                stable = ~counts.any(axis=1) & (_count_unstable(wider[:, states, : len(states)], criterion) == 0)
                settled = stable | (counts[:, 0] > counts[:, 1])
                policy[left[settled]], roots[left[settled]] = wider[settled], counts[settled]
        return policy, roots

    @cached_property
    def _apart(self) -> tuple[Plan, Plan, list[np.ndarray]]:
        """A plan of the blocks without leads, a plan that leaves their roots uncounted, and the states of each."""
        pattern, (_, _, leads, lags, _) = self.pattern, np.diff(self._plan.starts, axis=0).T
        positions = sorted({*np.flatnonzero((leads == 0) & (lags > 0)).tolist(), *self._chains})
        backward = [self.blocks[position] for position in positions]
        plans = make_plan(pattern, backward, range(len(backward))), make_plan(pattern, self.blocks, positions)
        return *plans, [np.flatnonzero(np.isin(pattern.states, own)) for _, own in backward]

    @cached_property
    def _undivided(self) -> Plan:
        return make_plan(self.pattern, one_block(self.pattern))

    def _run(
        self, plan: Plan, jacobians: np.ndarray, criterion: float, unstable: np.ndarray | int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """`unstable` is each draw's count of roots in the blocks that the plan does not count."""
        policy = np.empty((len(jacobians), self.pattern.n, self.pattern.width))
        roots, jacobians = np.zeros((len(jacobians), 1, 2)), np.ascontiguousarray(jacobians)[:, None]
        roots[:, 0, 0] = unstable
        share_draws(
            lambda draws: solve_blocks(plan, jacobians[draws], float(criterion), policy[draws], roots[draws]),
            len(jacobians),
            _COST_AN_ENTRY * self.pattern.n * self.pattern.width,
        )
        return policy, roots[:, 0]


def _count_unstable(transitions: np.ndarray, criterion: float) -> np.ndarray:
    """For each draw, the number of eigenvalues that reach the criterion; NaN if the matrix is not finite."""
    finite, counts = np.isfinite(transitions).all(axis=(1, 2)), np.full(len(transitions), np.nan)
    counts[finite] = (np.abs(np.linalg.eigvals(transitions[finite])) >= criterion).sum(axis=1)
    return counts
