"""The step of chains under a joint density, with all that it needs to be taken anywhere."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from samplers.density import Density
from samplers.mcmc.links import cross
from samplers.mcmc.moves import Move, Step
from samplers.mcmc.tuning import Tuning
from samplers.mcmc.walkers import Dice, Target, Walkers
from samplers.modes.regions import Regions


class Transition(NamedTuple):
    """A `move`, perhaps `confined` to each chain's region. With `ends`, the chains then `cross` between regions."""

    move: Move
    tuning: Tuning
    regions: Regions
    confined: bool
    ends: np.ndarray | None

    def path(self, density: Density, walkers: Walkers, steps: range, dice: Dice) -> Iterator[Step]:
        """Take `steps` one after another."""
        for step in steps:
            target = _confined(density, self.regions, walkers.mode) if self.confined else unconfined(density)
            walkers, acceptance = self.move(target, walkers, self.tuning, step, dice)
            if self.ends is not None:
                walkers = cross(unconfined(density), walkers, self.regions, self.ends, dice)
            yield walkers, acceptance


def unconfined(density: Density) -> Target:
    return Target(lambda points, chains: density(points), density.lower, density.upper, density.names)


def _confined(density: Density, regions: Regions, mode: np.ndarray) -> Target:
    """A move that is tuned to one mode is reversible only if it stays in that mode's region."""

    def evaluate(points: np.ndarray, chains: np.ndarray) -> np.ndarray:
        at_home = regions.classify(points) == mode[chains]
        values = np.full(len(points), -np.inf)
        values[at_home] = density(points[at_home])
        return values

    return Target(evaluate, density.lower, density.upper, density.names)
