"""Move the chains together, or in groups on threads or on a cluster.

A chain's path depends neither on its group nor on how many steps a task takes (see `Dice`). So, unlike other work,
this may be cut up by the clock.
"""

import time
from copy import deepcopy
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from redform import parallel
from samplers.density import Density
from samplers.mcmc.moves import Step
from samplers.mcmc.transition import Transition
from samplers.mcmc.walkers import Dice, Walkers

_TASK_SECONDS = 0.5
"""Long enough to repay the journey to a worker, and short enough for a prompt Ctrl-C."""
_SECONDS_HERE = 0.01
"""The same for steps on this thread, which need only repay the bookkeeping between them."""
_GROUP_SIZE, _REMOTE_GROUPS = 32, (4, 64)


class Journey(NamedTuple):
    """A group's walkers and acceptance with a first axis for the steps, its density's counts, and its generator."""

    walkers: Walkers
    acceptance: np.ndarray
    evaluations: int
    invalid: int
    rng: np.random.Generator


class Groups:
    """Uses the executor of `density` if it has one, or else `threads` if they are allowed."""

    def __init__(self, density: Density, threads: bool) -> None:
        self.density, self.threads = density, threads
        self.stride = 1
        """The steps that the next `walk` should take at most."""
        self._seconds_a_step = np.inf

    def walk(self, transition: Transition, walkers: Walkers, steps: range, rng: np.random.Generator) -> list[Step]:
        """All chains' walkers and acceptance after each of `steps`."""
        start, chains = time.perf_counter(), len(walkers.mode)
        if size := transition.move.divisible and self._size(chains):
            path = self._in_groups(parallel.slices(chains, size), transition, walkers, steps, rng)
        else:
            path = transition.path(self.density, walkers, steps, Dice(rng, chains))
        self._seconds_a_step = (time.perf_counter() - start) / len(steps)
        affordable = (_TASK_SECONDS if size else _SECONDS_HERE) / self._seconds_a_step
        self.stride = max(1, int(min(affordable, 4 * self.stride)))
        return path

    def _size(self, chains: int) -> int | None:
        """The chains in a group; None if they all stay on this thread."""
        if self.density.executor is not None:
            return ceil(chains / np.clip(ceil(chains / _GROUP_SIZE), *_REMOTE_GROUPS))
        # A thread cannot be interrupted. A density slow enough for that to matter has work to share in each call.
        if self.threads and self._seconds_a_step < _TASK_SECONDS:
            count = min(parallel.thread_count(), chains // _GROUP_SIZE)
            return ceil(chains / count) if count > 1 else None
        return None

    def _in_groups(
        self, groups: list[slice], transition: Transition, walkers: Walkers, steps: range, rng: np.random.Generator
    ) -> list[Step]:
        density = self.density
        travel = partial(_travel, density.like(density.log_density, None), transition, walkers, steps, rng)
        journeys = list(parallel.run(travel, groups, density.executor))
        rng.bit_generator.state = journeys[0].rng.bit_generator.state
        density.evaluations += sum(journey.evaluations for journey in journeys)
        density.invalid += sum(journey.invalid for journey in journeys)
        by_field = zip(*((*journey.walkers, journey.acceptance) for journey in journeys), strict=True)
        *fields, acceptance = (np.concatenate(parts, axis=1) for parts in by_field)
        return list(zip(map(Walkers, *fields), acceptance, strict=True))


def _travel(
    density: Density, transition: Transition, walkers: Walkers, steps: range, rng: np.random.Generator, group: slice
) -> Journey:
    """One task. It counts and rolls on copies of its own, since threads share the arguments."""
    density, dice = density.like(density.log_density, None), Dice(deepcopy(rng), len(walkers.mode), group)
    visited, acceptance = zip(*transition.path(density, walkers.take(np.r_[group]), steps, dice), strict=True)
    stacked = Walkers(*map(np.array, zip(*visited, strict=True)))
    return Journey(stacked, np.array(acceptance), density.evaluations, density.invalid, dice.rng)
