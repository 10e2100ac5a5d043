"""Adaptive features: where polynomials converge slowly, a step, kink, wave or singular end takes their place."""

from dataclasses import dataclass

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.metamodel.data.axes import run_starts
from gsa.metamodel.functions.features import Kind, basis_function
from gsa.metamodel.sparse import _roughness, tuning
from gsa.metamodel.sparse.least_squares import LeastSquares

_SHARPNESS = np.outer([-1, 1], np.geomspace(4, 4096, 11)).ravel()
_ENDS = {  # the parameters to try at the ends of a bounded input
    Kind.LOG: _SHARPNESS,
    Kind.POLE: _SHARPNESS[np.abs(_SHARPNESS) <= 64],
    Kind.ROOT: np.outer([-1, 1], [0.1, 0.2, 0.35, 0.5, 0.75, 1.5]).ravel(),
    Kind.SCORE: np.arange(1.0, 3),
}


@dataclass(frozen=True)
class RoughInput:
    """An input in which polynomials converge slowly, and the features that its new feature would multiply."""

    input: int
    cofactors: tuple[int, ...]


def rough_inputs(regression: LeastSquares, noise: float, stalled: bool) -> list[RoughInput]:
    """The inputs whose high degrees explain much and, after a stall, those on which the residuals depend."""
    basis, found = regression.basis, np.empty(len(regression.basis.s), int)
    inputs, axes = basis.features.inputs, basis.dictionary.points.axes
    share = tuning.LEAST_EXCESS_SHARE if len(found) > tuning.FEW_INPUTS else 0
    least = share * regression.squares + tuning.LEAST_EXCESS * noise
    _roughness.find_high_degrees(
        regression.terms, regression.coefficients, regression.inverse, inputs, basis.degrees, noise, least, found
    )
    if len(found) <= tuning.FEW_INPUTS:
        _find_last_degrees(regression, noise, found)
    if stalled:
        _roughness.find_residual_patterns(regression.rounded, basis.dictionary.orders, _bin_count(regression.n), found)
    listed = []
    for i in (found >= 0).nonzero()[0].tolist():
        if not axes.levels[i] and axes.distinct[i] > tuning.HIGH_DEGREE:
            others = [f for f in regression.terms[found[i]].tolist() if f < 0 or inputs[f] != i]
            listed.append(RoughInput(i, tuple(others[: basis.order - 1])))
    return listed


def _find_last_degrees(regression: LeastSquares, noise: float, found: Integers) -> None:
    """Add to `found` the inputs whose outlying rows allow no high degree, and that need one of their last two."""
    basis, first = regression.basis, regression.terms[:, 0]
    is_main = (first >= 0) & (first < basis.shared) & (regression.terms[:, 1] < 0)
    for term in np.flatnonzero(is_main & (regression.extra_squares > tuning.CLEAR * noise)):
        i, degree = basis.features.inputs[first[term]], basis.degrees[first[term]]
        last = basis.dictionary.points.axes.degree[i]
        is_plain = found[i] < 0 and i not in basis.features.inputs[basis.shared :]
        if is_plain and last <= tuning.HIGH_DEGREE and degree >= max(last - 1, 3):
            found[i] = term


def add_adaptive_features(regression: LeastSquares, rough: RoughInput, noise: float) -> bool:
    """Replace the input's higher polynomials by adaptive features, if those fit as well with fewer terms."""
    basis, i = regression.basis, rough.input
    family = np.flatnonzero(basis.features.inputs == i)
    polynomial = basis.features.kinds[family] == Kind.POLYNOMIAL
    relatives = basis.terms(family, np.tile(rough.cofactors, (len(family), 1)))
    held = (regression.terms[:, None] == relatives).all(axis=2)
    cofactor = basis.columns(np.array([rough.cofactors]))[0].astype(float)
    values = basis.columns(family[:, None])
    partial = regression.residuals + (regression.coefficients @ held) @ values * cofactor
    used = held.any(axis=0) & ~polynomial
    bins = _Bins(basis.s[i], basis.dictionary.orders[i], cofactor)
    target = bins.sums(partial * cofactor) / bins.roots / np.sqrt(noise)
    fixed = np.vstack([bins.roots, bins.sums(values[used] * cofactor**2) / bins.roots])
    nested = bins.sums(values[polynomial] * cofactor**2) / bins.roots
    grids = _parameter_grids(bins, not basis.dictionary.points.axes.uses_asinh[i])
    if Kind.SCORE in basis.features.kinds[family]:
        grids.pop(Kind.SCORE, None)
    added, degree = _choose(bins, grids, target, fixed, nested)
    if not added or len(basis) + len(added) > basis.shared + tuning.MAX_ADAPTIVE:
        return False
    regression.remove(held[:, polynomial][:, max(degree, 1) :].any(axis=1))
    new = np.array([basis.append(i, kind, parameter) for kind, parameter in added])
    low = relatives[polynomial & ~held.any(axis=0) & (basis.degrees[family] <= max(degree, 1))]
    regression.add(np.concatenate([basis.terms(new, np.tile(rough.cofactors, (len(new), 1))), low]))
    return True


class _Bins:
    """Runs of rows along an input. Each is one weighted observation, and `roots` are the roots of the weights."""

    def __init__(self, s: Floats, order: Integers, cofactor: Floats) -> None:
        ordered = s[order]
        self._order, self._starts = order, run_starts(ordered, _bin_count(len(s)))
        self.roots = np.sqrt(self.sums(cofactor**2)) + 1e-30
        self.centres = self.sums(s * cofactor**2) / self.roots**2
        inner = self._starts[(self._starts >= tuning.ROWS_PER_SIDE) & (self._starts <= len(s) - tuning.ROWS_PER_SIDE)]
        self.edges = (ordered[inner] + ordered[inner - 1]) / 2
        self.width = ordered[-1] - ordered[0]

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)


def _bin_count(n: int) -> int:
    return max(min(n // tuning.ROWS_PER_BIN, tuning.MAX_BINS), 1)


def _parameter_grids(bins: _Bins, bounded: bool) -> dict[int, Floats]:
    """The knots, frequencies or exponents to try for each kind of feature."""
    frequencies = np.arange(1.5, len(bins.centres) / 5, 0.25) * 2 * np.pi / bins.width
    grids = {Kind.STEP: bins.edges, Kind.KINK: bins.edges, Kind.SINE: frequencies, Kind.COSINE: frequencies}
    return grids | _ENDS if bounded else grids


def _choose(
    bins: _Bins, grids: dict[int, Floats], target: Floats, fixed: Floats, nested: Floats
) -> tuple[list[tuple[int, float]], int]:
    """The features that best join the `fixed` rows, and how many of the `nested` polynomials stay beside them."""
    kinds, parameters = np.repeat(list(grids), list(map(len, grids.values()))), np.concatenate(list(grids.values()))
    centres = bins.centres.astype(np.float32)
    at_centres = [basis_function(kind, centres, each.astype(np.float32)[:, None]) for kind, each in grids.items()]
    trials = np.vstack(at_centres) * bins.roots
    nested, norms = nested[: max(len(target) // 2 - len(fixed), 0)], np.vecdot(trials, trials)
    chosen: list[tuple[int, float]] = []
    degree = 0
    while len(chosen) < tuning.STEPS_AT_ONCE and len(parameters) and len(fixed) + len(nested) < len(target):
        q = np.linalg.qr(np.vstack([fixed, nested]).T)[0]
        along, overlap, kept = target @ q, q.T @ trials.T, slice(len(fixed) - 1, None)
        plain = np.cumsum(along**2)[kept] - tuning.DEGREE_PENALTY * np.arange(len(nested) + 1)
        running = np.tri(len(along))[kept]
        moments = trials @ target - (running * along) @ overlap
        gains = moments**2 / ((1 + 1e-9) * norms - running @ overlap**2 + 1e-30) + plain[:, None]
        with_degree, k = np.unravel_index(np.argmax(gains), gains.shape)
        if gains[with_degree, k] < plain.max() + tuning.NEW_ADAPTIVE_PENALTY:
            break
        chosen, degree = chosen + _family(kinds[k], parameters[k]), int(with_degree)
        if kinds[k] != Kind.STEP:  # until it is placed exactly, what it leaves would pass for further features
            break
        fixed = np.vstack([fixed, trials[k]])
    return chosen, degree


def _family(kind: int, parameter: float) -> list[tuple[int, float]]:
    """A wave needs both phases, and a function of the normal score several degrees."""
    if kind == Kind.SCORE:
        return [(kind, degree) for degree in range(1, tuning.SCORE_DEGREES + 1)]
    is_wave = kind in (Kind.SINE, Kind.COSINE)
    return [(Kind.SINE, parameter), (Kind.COSINE, parameter)] if is_wave else [(kind, parameter)]
