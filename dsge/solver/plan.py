"""The pattern of a Jacobian, and its block-triangular form."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, maximum_bipartite_matching

Block = tuple[np.ndarray, np.ndarray]
"""Equations, and the variables that they determine."""
NUMBER, EQUATION, ROW, SLOT = range(4)
"""The columns of `Plan.entries`."""
STATE, LEAD = 1, 2
"""Those of `Plan.variables`, after NUMBER."""


@dataclass(frozen=True)
class Pattern:
    """Where the entries of a Jacobian lie. Its columns are y (n), y(+1) (n), the states' lags, and the shocks."""

    n: int
    states: np.ndarray
    """The variables that appear with a lag."""
    shocks: int
    rows: np.ndarray
    columns: np.ndarray

    @property
    def width(self) -> int:
        """The number of columns of [T B]."""
        return len(self.states) + self.shocks

    @cached_property
    def forward(self) -> np.ndarray:
        """The variables that appear with a lead."""
        return np.unique(self.columns[(self.columns >= self.n) & (self.columns < 2 * self.n)]) - self.n

    @cached_property
    def variables(self) -> np.ndarray:
        """The variable that each entry differentiates by; -1 for a shock."""
        by_column = np.concatenate([np.arange(self.n), np.arange(self.n), self.states, np.full(self.shocks, -1)])
        return by_column[self.columns]

    def dense(self, entries: np.ndarray) -> np.ndarray:
        """(..., entry) to (..., equation, column)."""
        jacobian = np.zeros((*entries.shape[:-1], self.n, 2 * self.n + self.width))
        jacobian[..., self.rows, self.columns] = entries
        return jacobian


class Plan(NamedTuple):
    """The blocks in the order of solving. Block b has the rows starts[b] to starts[b + 1] of the next five arrays."""

    starts: np.ndarray
    entries: np.ndarray
    """For each entry: its number in the pattern, its equation within the block, its row among (y, the leads, the
    states' lags, the shocks), and its column in the block's [B A C], or -1 for an earlier block or a shock."""
    variables: np.ndarray
    """For each variable: its number, its place among the states or -1, and the row of its lead or -1."""
    leads: np.ndarray
    """Which of a block's variables have a lead within it."""
    lags: np.ndarray
    reached: np.ndarray
    """The states to which a block responds: those of earlier blocks, and then its own `lags`."""
    n_states: int
    n_rows: int
    """Of y and the leads."""


def triangular_blocks(pattern: Pattern) -> list[Block]:
    """The smallest blocks such that each involves only its own variables and those of earlier blocks, at any date."""
    n, variables = pattern.n, pattern.variables
    rows, variables = pattern.rows[variables >= 0].astype(np.int32), variables[variables >= 0].astype(np.int32)
    incidence = csr_array((np.ones(len(rows)), (rows, variables)), shape=(n, n))
    equation_of = maximum_bipartite_matching(incidence, perm_type="row")
    if (equation_of < 0).any():
        return one_block(pattern)
    needs = incidence[equation_of].tocoo()
    count, block_of = connected_components(needs, connection="strong")
    earlier: dict[int, set[int]] = {block: set() for block in range(count)}
    for block, other in zip(block_of[needs.row].tolist(), block_of[needs.col].tolist(), strict=True):
        if block != other:
            earlier[block].add(other)
    # Eliminating the variables that appear in the fewest equations first keeps a large block sparse for longer.
    order = np.argsort(np.bincount(variables, minlength=n), kind="stable")
    members = (order[block_of[order] == block] for block in TopologicalSorter(earlier).static_order())
    return [(equation_of[own], own) for own in members]


def one_block(pattern: Pattern) -> list[Block]:
    return [(np.arange(pattern.n), np.arange(pattern.n))]


def make_plan(pattern: Pattern, blocks: list[Block], counted: Container[int] = ()) -> Plan:
    """The blocks at the positions `counted` have no lead, and their roots are counted elsewhere.

    Their own lags are then as given as those of earlier blocks.
    """
    n, n_states = pattern.n, len(pattern.states)
    n_rows, (state_of, lead_of) = n + len(pattern.forward), np.full((2, n), -1)
    state_of[pattern.states], lead_of[pattern.forward] = np.arange(n_states), np.arange(n, n_rows)
    row_of = np.concatenate([np.arange(n), lead_of, n_rows + np.arange(pattern.width)])
    responds = np.zeros((n, n_states), dtype=bool)
    none = np.empty(0, np.int64)
    parts = [(none.reshape(0, 4), none.reshape(0, 3), none, none, none)]  # so that `starts` begins at zero
    for position, (equations, own) in enumerate(blocks):
        states = np.full(len(own), -1) if position in counted else state_of[own]
        entries, leads, lags = _lay_out(pattern, equations, own, states)
        mentioned = pattern.variables[entries[:, NUMBER]]
        reach = responds[mentioned[mentioned >= 0]].any(axis=0)
        lagged = entries[:, ROW] - 2 * n
        reach[lagged[(lagged >= 0) & (lagged < n_states)]] = True
        responds[own] = reach
        reach[state_of[own[lags]]] = False
        entries[:, ROW], reached = row_of[entries[:, ROW]], np.append(np.flatnonzero(reach), state_of[own[lags]])
        parts.append((entries, np.column_stack([own, state_of[own], lead_of[own]]), leads, lags, reached))
    starts = np.cumsum([[len(array) for array in part] for part in parts], axis=0)
    entries, variables, leads, lags, reached = (np.concatenate(a).astype(np.int64) for a in zip(*parts, strict=True))
    return Plan(starts, entries, variables, leads, lags, reached, n_states, n_rows)


def _lay_out(pattern: Pattern, equations: np.ndarray, own: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, ...]:
    """One block's `Plan.entries`, with the pattern's columns as ROW, and its `leads` and `lags`.

    `states` has each own variable's place among the states, or -1.
    """
    n, row_of = pattern.n, np.full(pattern.n, -1)
    row_of[equations] = np.arange(len(equations))
    numbers = np.flatnonzero(row_of[pattern.rows] >= 0)
    columns = pattern.columns[numbers]
    used = np.zeros(2 * n + pattern.width, dtype=bool)
    used[columns] = True
    leads, lags = np.flatnonzero(used[n + own]), np.flatnonzero((states >= 0) & used[2 * n + states])
    inside = np.concatenate([own, n + own[leads], 2 * n + states[lags]])
    slot = np.full(len(used), -1)
    slot[inside] = np.arange(len(inside))
    return np.column_stack([numbers, row_of[pattern.rows[numbers]], columns, slot[columns]]), leads, lags
