"""The slice sampler: `slice_sample`, and the move that it makes in each step."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from samplers.arguments import Seed, covariance_factor, given_modes, positive_numbers, starting_points, whole_number
from samplers.chains import Chains
from samplers.density import Density, LogDensity
from samplers.mcmc.driver import RunOptions, run_chains
from samplers.mcmc.moves import DOUBLING_SWEEPS, WIDTH, Move, Step, acceptance_by_mode, coordinate_axes
from samplers.mcmc.multimodal import MultimodalSampler
from samplers.mcmc.positions import Positions, RandomStream, Target, accept
from samplers.mcmc.slice_sweep import sweep
from samplers.mcmc.tuning import Tuner, Tuning
from samplers.modes.skewed_student import SkewedStudent

_CLOSE_FIT = 0.3
"""The share of independent proposals accepted, from which they move a chain further than a sweep, for less."""
_ENOUGH_ACCEPTANCES = 3
"""Among d + 4 proposals. With many parameters a sweep is dear, and so a lower share than `_CLOSE_FIT` beats it."""
_PARTS_OF_A_SWEEP = 4
_RADIAL_SPREADS = (2, 4)
"""Of the log of a distance, times sqrt(d): one suits a normal target, and the other a heavy tail."""
_EXPLORING = 0.8
"""The share of a frugal burn-in that does without stepping out. The rest needs it to fill any heavy tail."""


def slice_sample(
    log_density: LogDensity,
    start: ArrayLike,
    draws: int = 50,
    burn_in: int | None = None,
    rotated: bool = True,
    modes: ArrayLike | None = None,
    rng: Seed = 0,
    *,
    bounds: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    doubling: bool = False,
    width: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    refresh: bool = True,
    frugal: bool = False,
    weigh_modes: bool = True,
    executor: Executor | None = None,
    threads: bool = False,
    **options: Unpack[RunOptions],
) -> Chains:
    """Slice sampling (Neal 2003) along rotated axes (Planas, Ratto and Rossi 2015). One draw is a sweep of d updates.

    log_density: maps (n, d) to (n,). It is called only strictly inside `bounds` (d, 2).
    start: (chain, d), best spread as the prior is. A DataFrame also gives the `names`.
    draws, burn_in: kept and discarded sweeps of each chain. The default burn-in is 35, or more for few chains.
    rotated: slice along the axes of the pooled covariance, or of `covariance` if given, three deviations wide.
    modes: (k, d), known modes, between which the chains then cross.
    doubling: find each interval by doubling, not by stepping out.
    width: fixes the widths along coordinates, which are otherwise tuned during burn-in.
    refresh: before each sweep along fitted axes, try a few independent draws from the fitted distribution.
    frugal: burn in without stepping out. Where those draws are often accepted, try more and slice along fewer axes.
    weigh_modes: restart stray chains during burn-in, and weight separate modes by their marginal likelihood.
    executor: moves groups of chains elsewhere, with the same result.
    threads: does so on this machine's cores. The density must be safe to call from several threads at once.
    options: see `RunOptions`.
    """
    points, names = starting_points(start, names)
    n, d = points.shape
    density = Density(log_density, d, bounds, names, executor)
    tuner = Tuner(max(35, ceil(60 * d / n)) if burn_in is None else whole_number(burn_in, "burn_in", 0), n, d)
    factor = None if covariance is None else covariance_factor(covariance, d)
    widths = None if width is None else positive_numbers(width, "width", d)
    move = SliceMove(tuner, bool(rotated), bool(doubling), widths, factor, bool(refresh), bool(frugal))
    settings = {"sampler": "slice", "width": widths, "rotated": rotated, "doubling": doubling, "refresh": refresh}
    settings |= {"frugal": True} if frugal else {}
    sampler = MultimodalSampler(density, points, move, tuner, given_modes(modes, d), bool(weigh_modes), threads)
    return run_chains(sampler, settings | sampler.settings(factor), draws, rng, **options)


@dataclass(frozen=True)
class SliceMove(Move):
    """A sweep along the coordinates in the first two fifths of burn-in, and then, if `rotated`, along principal axes.

    `width` (d,) fixes the widths along coordinates, and `factor` fixes the covariance whose axes are used throughout.
    With `independence_steps`, independent proposals precede each sweep along fitted axes.

    A `frugal` move shrinks an interval of three widths directly, without stepping out, during burn-in. It goes on
    doing so if some mode's proposals are often accepted, and then adds two steps towards or away from the centre.
    In such a mode it also tries more proposals, and slices along every fourth axis only, in turn.
    """

    tuner: Tuner
    rotated: bool = True
    doubling: bool = False
    width: np.ndarray | None = None
    factor: np.ndarray | None = None
    independence_steps: bool = False
    frugal: bool = False
    slices_between_modes = True

    def __call__(self, target: Target, current: Positions, tuning: Tuning, step: int, stream: RandomStream) -> Step:
        (axes, doubling), acceptance = self._axes(tuning, step), np.ones(len(current.mode))
        rates, d = tuning.acceptance_rates, self.tuner.dimension
        close = np.zeros(len(rates), bool)
        if self.adapts_after(step):
            close = self.frugal & (rates >= min(_CLOSE_FIT, _ENOUGH_ACCEPTANCES / (d + 4)))
            tries = self._tries(rates, close, step)
            current, acceptance = _independence_steps(target, current, tuning.distributions, tries, stream)
        learnt = self.width is None and self.factor is None and not doubling
        if close.any() or (self.frugal and learnt and step < _EXPLORING * self.tuner.burn_in):
            parts = min(_PARTS_OF_A_SWEEP, d)
            used = ~close[:, None] | (np.arange(d) % parts == step % parts)
            current = sweep(target, current, 3 * axes * used[:, :, None], False, stream, steps=1)
        else:
            current = sweep(target, current, axes, doubling, stream)
        if close.any():
            current = _radial_steps(target, current, tuning.distributions, stream)
        return current, acceptance

    def adapt(self, tuning: Tuning, mode: np.ndarray, acceptance: np.ndarray, step: int) -> Tuning:
        if not self.adapts_after(step):
            return tuning
        return tuning._replace(
            acceptance_rates=(tuning.acceptance_rates + acceptance_by_mode(acceptance, mode, tuning, 1)) / 2
        )

    def adapts_after(self, step: int) -> bool:
        """It does after each step with independent proposals."""
        return self.independence_steps and self._fitted(step)

    def _fitted(self, step: int) -> bool:
        return self.rotated and self.factor is None and step >= 0.4 * self.tuner.burn_in > 0

    def _axes(self, tuning: Tuning, step: int) -> tuple[np.ndarray, bool]:
        """(mode, axis, d), and whether to double along them."""
        if self._fitted(step):
            return WIDTH * principal_axes(tuning.factors), self.doubling
        if self.rotated and self.factor is not None:
            return WIDTH * principal_axes(np.broadcast_to(self.factor, tuning.factors.shape)), self.doubling
        if self.width is not None:
            return np.broadcast_to(np.diag(self.width), tuning.factors.shape), self.doubling
        # Until the first refit the widths are guesses, and doubling mends one of any size in a few evaluations.
        return coordinate_axes(tuning), self.doubling or min(step, self.tuner.burn_in) < DOUBLING_SWEEPS

    def _tries(self, rates: np.ndarray, close: np.ndarray, step: int) -> np.ndarray:
        """By mode, enough for about five acceptances if the fit is `close`, and else for two.

        They are at most d + 4. Unless the move is frugal, they are three times that during burn-in, and all modes take
        as many as the worst.
        """
        most, wanted = self.tuner.dimension + 4, np.where(close, 5, 2)
        if not self.frugal:
            most, rates = most * (3 if step < self.tuner.burn_in else 1), rates.min()
        return np.ceil(wanted / np.maximum(rates, wanted / most)).astype(int)


def _independence_steps(
    target: Target,
    current: Positions,
    distributions: tuple[SkewedStudent, ...],
    by_mode: np.ndarray,
    stream: RandomStream,
) -> tuple[Positions, np.ndarray]:
    """Metropolis-Hastings steps with independent proposals from the distribution fitted to each chain's mode.

    A sweep moves along straight lines, so it is slow to leave a curved tail, whereas one accepted proposal forgets the
    past. `by_mode` has the number of tries, which are all evaluated as one batch. The share that each chain accepted
    is returned too.
    """
    (n, d), tries, own_tries = current.position.shape, by_mode.max(), by_mode[current.mode]
    standard = stream.draw(partial(distributions[0].standard_draws, stream.rng), tries)
    # Along the second axis, the chain's own point comes before its tries.
    points, proposal = np.repeat(current.position[:, None], tries + 1, axis=1), np.empty((n, tries + 1))
    for k, distribution in enumerate(distributions):
        own = current.mode == k
        points[own, 1:] = distribution.points(standard[own].reshape(-1, d)).reshape(-1, tries, d)
        proposal[own] = distribution.log_density(points[own].reshape(-1, d)).reshape(-1, tries + 1)
    chains, found, tried = np.arange(n), np.full((n, tries), -np.inf), np.arange(tries) < own_tries[:, None]
    found[tried] = target.evaluate(points[:, 1:][tried], np.repeat(chains, own_tries))
    values = np.column_stack([current.log_density, found])
    log_ratios = values - np.maximum(proposal, -1e300)
    held, accepted = np.zeros(n, dtype=int), np.zeros(n)
    for attempt, slack in enumerate(stream.draw(stream.rng.standard_exponential, tries).T, start=1):
        moves = (log_ratios[:, attempt] + slack > log_ratios[chains, held]) & (proposal[:, attempt] > -np.inf)
        held[moves], accepted = attempt, accepted + moves
    return Positions(points[chains, held], values[chains, held], current.mode), accepted / own_tries


def _radial_steps(
    target: Target, current: Positions, distributions: tuple[SkewedStudent, ...], stream: RandomStream
) -> Positions:
    """Metropolis-Hastings steps to y = c + exp(s) (x - c), with c the median and s normal. The Jacobian is exp(d s).

    A part of a sweep changes the distance from the centre only slowly, and so would be slow to fill a heavy tail.
    """
    d = current.position.shape[1]
    centre = np.array([distribution.median for distribution in distributions])[current.mode]
    for spread in _RADIAL_SPREADS:
        s = spread / np.sqrt(d) * stream.draw(stream.rng.standard_normal)
        current = accept(target, current, centre + np.exp(s)[:, None] * (current.position - centre), d * s, stream)[0]
    return current


def principal_axes(factors: np.ndarray) -> np.ndarray:
    """(mode, axis, d): directions, one standard deviation long, in which a normal target is independent."""
    deviations = np.linalg.norm(factors, axis=2)
    vectors, roots, _ = np.linalg.svd(factors / deviations[:, :, None])
    return (vectors * roots[:, None, :]) @ vectors.mT * deviations[:, None, :]
