"""Which rows belong together: repeats of one draw, the runs of a scenario, and neighbours in a chain.

`RowGroups` finds them once. Cross-validation, standard errors and the test of independence all read it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gsa.arrays import Floats, Integers
from gsa.draws.near_repeats import near_repeats
from gsa.draws.repeats import originals, scenarios
from gsa.draws.row_keys import scrambled
from gsa.draws.row_order import FOLDS, chain_order, is_chain, is_sorted


@dataclass(frozen=True)
class RowGroups:
    """The rows of a table that are not independent of each other."""

    x: Floats  # (rows, inputs), with near repeats made equal if their jitter is negligible
    chains: ArrayLike | None
    draw: Integers  # for each row, the first row that is the same draw
    scenario: Integers  # for each row, the first row of its scenario
    scenario_inputs: Integers  # the inputs that define a scenario; none if the table has no scenarios

    @classmethod
    def of(cls, X: ArrayLike, chains: ArrayLike | None = None, planned: bool = False) -> "RowGroups":
        x = np.asarray(X, dtype=float)
        equal, tied, is_tight = near_repeats(x, planned or chains is not None)
        draw = originals(equal)
        return cls(equal if is_tight else x, chains, draw, *scenarios(equal, np.flatnonzero(tied), draw))

    @cached_property
    def folds(self) -> Integers:
        """Each row's fold, from 0 to at most `FOLDS` - 1. The folds are nearly independent of each other.

        With `FOLDS` chains or more, a fold is a set of whole chains. With fewer, or with unlabelled rows that are
        autocorrelated, it is a run of neighbours. Other rows are assigned at random, and so are those of a sorted
        table, whose runs would be different regions. Repeats always stay together, and so do the runs of a scenario.
        """
        x, chains, first = self.x, self.chains, self.draw
        if chains is None and len(self.scenario_inputs):
            x, first = x[:, self.scenario_inputs], self.scenario
        order = chain_order(first, chains)
        units = first[order]
        whole_chains = chains is not None and len(np.unique(np.asarray(chains))) >= FOLDS
        if whole_chains:
            units = np.asarray(chains)[units]
        starts = np.concatenate([[True], units[1:] != units[:-1]])
        unit, draws = np.cumsum(starts) - 1, x[order[starts]]
        if whole_chains or (is_chain(draws) if chains is None else not is_sorted(draws)):
            middles = np.flatnonzero(starts) + np.bincount(unit) / 2
            folds = (middles * FOLDS / len(x)).astype(int)[unit]
        else:
            folds = np.argsort(scrambled(draws))[unit] % FOLDS
        return np.unique(folds, return_inverse=True)[1][np.argsort(order)]

    @property
    def blocks(self) -> Integers | None:
        """The `folds`, or None if the rows themselves are independent."""
        rows = len(self.x)
        has_repeats = np.any(self.scenario != np.arange(rows))
        grouped = self.chains is not None or has_repeats or (rows > 4 * FOLDS and is_chain(self.x))
        return self.folds if grouped and self.folds.max() > 1 else None

    @property
    def draws_by_input(self) -> Integers:
        """How many times each input was drawn: once for each scenario, or else once for each row and its repeats."""
        counts = np.full(self.x.shape[1], len(np.unique(self.draw)))
        counts[self.scenario_inputs] = len(np.unique(self.scenario))
        return counts
