"""Independence steps from the law that burn-in has fitted, which precede each rotated sweep.

A sweep moves a chain along straight lines, so it is slow to leave a curved tail. One accepted independent draw forgets
the past altogether, and all of a sweep's tries are evaluated as one batch.
"""

from functools import partial

import numpy as np

from samplers.mcmc.walkers import Dice, Target, Walkers
from samplers.modes.skewed import SkewedLaw


def refresh(
    target: Target, walkers: Walkers, laws: tuple[SkewedLaw, ...], tries: int, dice: Dice
) -> tuple[Walkers, np.ndarray]:
    """Let each chain try so many draws of its mode's law, in turn. Also gives the share that each accepted."""
    n, d = walkers.position.shape
    standard = dice.roll(partial(laws[0].standard_draws, dice.rng), tries)
    # Along the second axis, the chain's own point comes before its tries.
    points, proposal = np.repeat(walkers.position[:, None], tries + 1, axis=1), np.empty((n, tries + 1))
    for k, law in enumerate(laws):
        own = walkers.mode == k
        points[own, 1:] = law.points(standard[own].reshape(-1, d)).reshape(-1, tries, d)
        proposal[own] = law.log_density(points[own].reshape(-1, d)).reshape(-1, tries + 1)
    chains = np.arange(n)
    found = target.evaluate(points[:, 1:].reshape(-1, d), np.repeat(chains, tries))
    values = np.column_stack([walkers.log_density, found.reshape(n, tries)])
    log_ratios = values - np.maximum(proposal, -1e300)
    current, hits = np.zeros(n, dtype=int), np.zeros(n)
    for attempt, slack in enumerate(dice.roll(dice.rng.standard_exponential, tries).T, start=1):
        moves = (log_ratios[:, attempt] + slack > log_ratios[chains, current]) & (proposal[:, attempt] > -np.inf)
        current[moves], hits = attempt, hits + moves
    return Walkers(points[chains, current], values[chains, current], walkers.mode), hits / tries
