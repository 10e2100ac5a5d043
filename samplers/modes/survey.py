"""Have the chains separated? From recent draws to the modes that hold them, and each mode's rough mass."""

from typing import NamedTuple

import numpy as np

from samplers.density import Density
from samplers.modes.basins import NEGLIGIBLE, find_basins
from samplers.modes.mass import bridge
from samplers.modes.peaks import Peak
from samplers.modes.regions import Regions, fit_normal

_CROSSINGS = 1.5
"""A mode is no separate one if each of its chains enters and leaves it this often."""
_DRAWS_A_PARAMETER = 10
_ABOVE_LAPLACE = 3


class Survey(NamedTuple):
    """The modes that matter, and each chain's mode (chain,): -1 if it lags or is stuck in a negligible one."""

    regions: Regions
    mode: np.ndarray


def survey(
    density: Density, draws: np.ndarray, values: np.ndarray, guess: np.ndarray, last: bool, rng: np.random.Generator
) -> Survey:
    """Sort chains into modes by their recent `draws` (chain, draw, d), whose log densities are `values`.

    Modes have different peaks, and chains seldom cross between them. `guess` is a Cholesky factor for the case of one
    mode. Unless this is the `last` survey, chains may still be climbing, so a high peak is enough to keep a mode.
    """
    peaks, basin = find_basins(density, draws, values)
    if len(peaks) < 2:
        return _one_mode(draws, values, guess)
    labels = np.broadcast_to(_without_laggards(basin, values)[:, None], values.shape)
    regions = _fit(draws, labels, np.array([peak.factor for peak in peaks]))
    labels = _merge_mixing(regions.classify(draws), len(peaks))
    mode = _without_laggards(labels[:, -1], values)
    held = np.unique(mode[mode >= 0])
    if len(held) == 1:
        return _one_mode(draws, values, guess)
    regions = _fit(draws, np.where(mode[:, None] >= 0, labels, -1), regions.factors).take(held)
    labels = regions.classify(draws)
    labels[mode < 0] = -1
    log_masses = _rough_masses(density, regions, draws, values, labels, rng)
    measured = last & (np.bincount(labels[labels >= 0], minlength=len(held)) > _DRAWS_A_PARAMETER * draws.shape[2])
    log_masses, kept = _against_laplace(log_masses, [peaks[i] for i in held], measured, last)
    renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    return Survey(regions._replace(log_masses=log_masses).take(np.flatnonzero(kept)), renumbered[labels[:, -1]])


def _against_laplace(
    log_masses: np.ndarray, peaks: list[Peak], measured: np.ndarray, last: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The masses, and which are worth sampling. One that is not well `measured` is checked against its peak's."""
    laplace = np.array([peak.log_mass for peak in peaks])
    # Chains that are few, or still climbing, understate their mode's mass. Laplace's estimate does not depend on them.
    trusted = ~measured & np.array([peak.definite or not last for peak in peaks])
    hopes = np.where(trusted, np.maximum(log_masses, laplace), log_masses)
    # A bridge from a handful of draws may also overstate a mass without limit, which would do away with all the others.
    log_masses = np.where(measured, log_masses, np.minimum(log_masses, laplace + _ABOVE_LAPLACE))
    return log_masses, (hopes > log_masses.max() + NEGLIGIBLE) & np.isfinite(log_masses)


def _rough_masses(
    density: Density,
    regions: Regions,
    draws: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The log mass of each region; -inf if no chain is left in it."""
    masses = np.full(len(regions.centres), -np.inf)
    for k in np.unique(labels[labels[:, -1] >= 0, -1]):
        member = labels == k
        count = max(200, int(member.sum()) // 2)
        masses[k] = bridge(density, regions, k, draws[member], values[member], count, rng).log_mass()
    return masses


def _one_mode(draws: np.ndarray, values: np.ndarray, guess: np.ndarray) -> Survey:
    mode = _without_laggards(np.zeros(len(draws), dtype=np.int64), values)
    return Survey(_fit(draws, np.broadcast_to(mode[:, None], values.shape), guess[None]), mode)


def _fit(draws: np.ndarray, labels: np.ndarray, guesses: np.ndarray) -> Regions:
    """A normal law for each label; one that no draw bears is put out of reach."""
    centres, factors = np.full((len(guesses), draws.shape[2]), 1e100), guesses.copy()
    for k in np.unique(labels[labels >= 0]):
        centres[k], factors[k] = fit_normal(draws, labels == k, guesses[k])
    return Regions(centres, factors, np.zeros(len(guesses)))


def _without_laggards(mode: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark with -1 the chains whose log density has stayed far below that of the others in their mode."""
    level, mode = values[:, values.shape[1] // 2 :].max(axis=1), mode.copy()
    for k in np.unique(mode[mode >= 0]):
        lower, upper = np.quantile(level[mode == k], [0.25, 0.75])
        mode[(mode == k) & (level < lower - 3 * (upper - lower) - 3)] = -1
    return mode


def _merge_mixing(labels: np.ndarray, count: int) -> np.ndarray:
    """Merge each mode that chains often enter and leave into the one that it trades with most, smallest first."""
    labels = labels.copy()
    while True:
        flows = np.bincount((labels[:, :-1] * count + labels[:, 1:]).ravel(), minlength=count**2).reshape(count, count)
        np.fill_diagonal(flows, 0)
        chains = np.bincount(labels.ravel(), minlength=count) / labels.shape[1]
        mixing = (np.minimum(flows.sum(axis=0), flows.sum(axis=1)) >= _CROSSINGS * chains) & (chains > 0)
        if not mixing.any():
            return labels
        smallest = np.where(mixing, chains, np.inf).argmin()
        labels[labels == smallest] = (flows + flows.T)[smallest].argmax()
