"""Choose the form of the mixture: the axes of its charts, whether they bend, and how many there are."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations_with_replacement, permutations

import numpy as np

from samplers.density import Density
from samplers.modes import Peak
from samplers.quadrature.chart import Chart, Frame
from samplers.quadrature.fitting import BEND, EXACT, Evidence, Fit, improved, straightened
from samplers.quadrature.mixture import Mixture
from samplers.quadrature.search import Search

_POINTS_A_COEFFICIENT = 3
_MOST_SHOULDERS = 3
_WORTH_A_CHART = 10.0
_SPILL = 1000.0
"""Mass beyond a bound that a chart ignores is a cliff, which costs a grid far more than smooth misfit does."""


def best_family(search: Search, current: Fit, evidence: Evidence) -> Fit:
    """The best of the `current` fit, bent charts at the peaks, and more Gaussians on their shoulders."""
    density, gaussians = search.density, search.mixture()

    def score(fit: Fit) -> float:
        return _score(density, fit, evidence)

    best = improved(current, evidence, 12)
    if best.misfit < EXACT:
        return best
    plain = improved(Fit.normal(gaussians), evidence, 12)
    starts = [Fit.normal(mixture).loosened() for mixture in _layouts(search, plain.mixture, evidence)]
    if bent := [improved(start, evidence, 5) for start in starts if _affordable(start, evidence)]:
        best = min(best, improved(min(bent, key=score), evidence, 15), key=score)
    if len(gaussians.charts) > 1 and (single := _one_chart(density, gaussians, evidence)):
        best = min(best, single, key=score)
    if best.marks(BEND).any():
        best = improved(straightened(best, evidence), evidence, 15)
    for _ in range(_MOST_SHOULDERS):
        wider = _with_shoulder(density, plain.mixture, evidence)
        if best.misfit < EXACT or not _affordable(wider, evidence):
            break
        before, plain = plain.misfit, improved(wider, evidence, 30)
        best = min(best, plain, key=score)
        if plain.misfit > min(before / 2, 100 * best.misfit):
            break
    return best


def _one_chart(density: Density, gaussians: Mixture, evidence: Evidence) -> Fit | None:
    """One chart for all the peaks, if they are mere ripples on it: seams between charts slow the grids down."""
    centre, axes = _moments(gaussians.charts[0].frame, evidence.points, evidence.weights)
    chart = Chart.normal(Frame.triangular(centre, axes, density.lower, density.upper))
    fit = improved(Fit.normal(Mixture((chart,), np.array([evidence.log_total]))).loosened(), evidence, 8)
    tops = np.array([chart.frame.origin for chart in gaussians.charts])
    return fit if fit.misfit < 0.1 and (fit.mixture.log_density(tops) > gaussians.log_density(tops) - 2).all() else None


def _layouts(search: Search, gaussians: Mixture, evidence: Evidence) -> Iterator[Mixture]:
    """The same Gaussians on other axes. A chart bends later coordinates along earlier ones, so order matters."""
    yield gaussians
    if gaussians.dimension == 1:
        return
    density, parts = search.density, gaussians.log_parts(evidence.points)
    log_q = np.logaddexp.reduce(parts)
    gaps, frames = (evidence.log_density - log_q).clip(-100, 100), [chart.frame for chart in gaussians.charts]
    shares = evidence.weights * np.exp(parts - log_q)
    moments = [_moments(frame, evidence.points, weights) for frame, weights in zip(frames, shares, strict=True)]
    turned = [_turned(peak, evidence.points, gaps, weights) for peak, weights in zip(search.peaks, shares, strict=True)]
    for frames in (
        [Frame.triangular(centre, axes, density.lower, density.upper, backward=True) for centre, axes in moments],
        [Frame.unbounded(centre, axes) for centre, axes in turned],
        [Frame.unbounded(centre, axes[:, ::-1]) for centre, axes in turned],
    ):
        mixture = Mixture(tuple(map(Chart.normal, frames)), gaussians.log_masses)
        if frames[0].bounded.any() or _spill(density, mixture) < 1e-2:
            yield mixture


def _moments(frame: Frame, points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of weighted points, and axes that whiten them.

    The `frame` counts as one more point, which keeps the axes regular where a few points hold all the weight.
    """
    weights = (weights + 1e-300) / (weights + 1e-300).sum()
    local = frame.local(points).clip(-30, 30)
    centre = weights @ local
    covariance = ((local - centre).T * weights) @ (local - centre)
    factor = np.linalg.cholesky(covariance + weights @ weights * np.eye(len(centre)))
    return frame.origin + frame.axes @ centre, frame.axes @ factor


def _turned(peak: Peak, points: np.ndarray, gaps: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A centre and axes along which the density skews or bends, as long as the weighted points are wide."""
    axes = np.linalg.cholesky(peak.covariance)
    for _ in range(2):
        axes = axes @ _cubic_axes(Frame.unbounded(peak.location, axes).local(points), gaps, weights)
    z = Frame.unbounded(peak.location, axes).local(points)
    return peak.location, axes * np.sqrt(np.average(z**2, axis=0, weights=weights + 1e-300)).clip(1e-3)


def _cubic_axes(z: np.ndarray, gaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Orthogonal axes, in order of their part in the cubic terms of a regression of `gaps` on the points `z`.

    A bend also has quartic terms, which would pass for cubic ones. Those of the three leading axes are included.
    """
    d, z = z.shape[1], np.column_stack([z.clip(-20, 20), np.ones(len(z))])
    terms = np.array(list(combinations_with_replacement(range(d + 1), 3)))
    quartic = np.array(list(combinations_with_replacement(range(min(d, 3)), 4)))
    design = np.hstack([reduce(np.multiply, (z[:, factor] for factor in rows.T)) for rows in (terms, quartic)])
    weighted = design.T * (weights / (weights.sum() + 1e-300))
    coefficients = np.linalg.solve(weighted @ design + 1e-4 * np.eye(len(weighted)), weighted @ gaps)[: len(terms)]
    third = np.zeros((d + 1,) * 3)
    for order in permutations(range(3)):
        np.add.at(third, tuple(terms[:, order].T), coefficients)
    return np.linalg.svd(third[:d, :d, :d].reshape(d, -1), full_matrices=False)[0]


def _with_shoulder(density: Density, mixture: Mixture, evidence: Evidence) -> Fit:
    """One more Gaussian, with the moments of the mass that the mixture leaves over around its largest gap."""
    parts = mixture.log_parts(evidence.points)
    excess = (evidence.weights - evidence.masses(np.logaddexp.reduce(parts))).clip(1e-300)
    host = mixture.charts[parts[:, excess.argmax()].argmax()].frame
    local = host.local(evidence.points)
    excess *= np.exp(-np.minimum(((local - local[excess.argmax()]) ** 2).mean(axis=1) / 2, 10))
    centre, axes = _moments(host, evidence.points, excess)
    chart = Chart.normal(Frame.triangular(centre, np.hstack([axes, 0.4 * host.axes]), density.lower, density.upper))
    log_masses = np.append(mixture.log_masses, evidence.log_total + np.log(min(3 * excess.sum(), 0.3)))
    return Fit.normal(Mixture((*mixture.charts, chart), log_masses))


def _affordable(fit: Fit, evidence: Evidence) -> bool:
    return _POINTS_A_COEFFICIENT * len(fit.vector) <= len(evidence.points)


def _score(density: Density, fit: Fit, evidence: Evidence) -> float:
    """The log misfit, with charges for each coefficient and chart, and for mass that the points have not checked."""
    seen = evidence.masses(fit.mixture.log_density(evidence.points)).sum()
    unseen = abs(fit.mixture.log_mass - evidence.log_total - np.log(seen + 1e-300))
    charge = 2 * len(fit.vector) / len(evidence.points) + len(fit.free) * np.log(_WORTH_A_CHART)
    return 4 * max(unseen - 0.25, 0) + np.log(fit.misfit + EXACT + _SPILL * _spill(density, fit.mixture)) + charge


def _spill(density: Density, mixture: Mixture) -> float:
    """The share of the mixture's mass that lies outside the bounds."""
    if mixture.charts[0].frame.bounded.any():
        return 0
    count, inflation = 1024, 1 + 1.5 / np.sqrt(mixture.dimension)
    points = mixture.draw(count, np.random.default_rng(0), inflation)
    outside = points[~density.contains(points).all(axis=1)]
    return float(np.exp(mixture.log_density(outside) - mixture.log_density(outside, inflation)).sum() / count)
