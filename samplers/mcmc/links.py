"""Moves between modes. Neither depends on where a chain is in a way that it does not correct for."""

from functools import partial

import numpy as np

from samplers.mcmc.sweep import sweep
from samplers.mcmc.walkers import Dice, Target, Walkers, accept
from samplers.modes.regions import Regions, colour, log_volume, whiten

_JOINS_A_STEP = 10


def cross(target: Target, walkers: Walkers, regions: Regions, ends: np.ndarray, dice: Dice) -> Walkers:
    """Slice along the axes that join the points `ends` (k, d), and then try a jump between `regions`."""
    if len(ends) > 1:
        first, second = dice.rng.permutation(np.transpose(np.triu_indices(len(ends), 1)))[:_JOINS_A_STEP].T
        axes = np.repeat(3 * (ends[second] - ends[first])[None], len(regions.centres), axis=0)
        walkers = sweep(target, walkers, axes, False, dice)
        walkers = walkers._replace(mode=regions.classify(walkers.position))
    return _jump(target, walkers, regions, dice) if len(regions.centres) > 1 else walkers


def _jump(target: Target, walkers: Walkers, regions: Regions, dice: Dice) -> Walkers:
    """Propose y = c_j + L_j L_i^-1 (x - c_i): the same place in another mode j, however unlike its shape is."""
    count, origin = len(regions.centres), walkers.mode
    goal = (origin + dice.roll(partial(dice.rng.integers, 1, count))) % count
    z, proposed = np.empty_like(walkers.position), np.empty_like(walkers.position)
    for k in range(count):
        z[origin == k] = whiten(walkers.position[origin == k] - regions.centres[k], regions.factors[k])
    for k in range(count):
        proposed[goal == k] = regions.centres[k] + colour(z[goal == k], regions.factors[k])
    volumes = log_volume(regions.factors)
    # A proposal that lands outside its goal's region could not jump back.
    log_ratio = np.where(regions.classify(proposed) == goal, volumes[goal] - volumes[origin], -np.inf)
    moved = accept(target, walkers, proposed, log_ratio, dice)[0]
    return moved._replace(mode=np.where((moved.position == proposed).all(axis=1), goal, origin))
