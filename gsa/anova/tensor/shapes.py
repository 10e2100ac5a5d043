"""Steps, kinks, waves and singular ends: where polynomials converge slowly, find one feature that does their work."""

from dataclasses import dataclass

import numpy as np

from gsa.anova.arrays import Floats, Integers
from gsa.anova.axes import run_starts
from gsa.anova.features import Kind, shape
from gsa.anova.tensor import _hosts
from gsa.anova.tensor.basis import FEW_INPUTS, MAX_SHAPES, Basis
from gsa.anova.tensor.regression import Regression

_MATERIAL = 0.1  # of the sum of squares: among many inputs, time is spent only on what weighs this much
_SHAPE_PRICE = 18.0
_DEGREE_PRICE = 4.0
_AT_ONCE = 6
_SCORES = 5
_SIDE = 6  # rows that a step or a kink must have on each side


@dataclass(frozen=True)
class Host:
    """An input, and the product of other features that its shape would multiply."""

    input: int
    cofactors: tuple[int, ...]


def hosts(regression: Regression, noise: float, stalled: bool) -> list[Host]:
    """Look where high degrees weigh much and, if the search has `stalled`, where residuals follow an input."""
    basis, found = regression.basis, np.empty(len(regression.basis.s), int)
    inputs, axes = basis.features.inputs, basis.dictionary.points.axes
    least = _MATERIAL * regression.squares * (len(found) > FEW_INPUTS) + 5 * noise
    _hosts.slow_terms(
        regression.terms, regression.coefficients, regression.inverse, inputs, basis.degrees, noise, least, found
    )
    if stalled:
        _hosts.mark_followed(regression.rounded, basis.dictionary.orders, _bin_count(regression.n), found)
    listed = []
    for i, t in enumerate(found.tolist()):
        if t >= 0 and not axes.levels[i] and axes.distinct[i] > _hosts.SLOW:
            others = [f for f in regression.terms[t].tolist() if f < 0 or inputs[f] != i]
            listed.append(Host(i, tuple(others[: basis.order - 1])))
    return listed


def adopt(regression: Regression, host: Host, noise: float) -> bool:
    """Replace the host's higher polynomials by shapes, if those describe the data more briefly."""
    basis, i = regression.basis, host.input
    family = np.flatnonzero(basis.features.inputs == i)
    polynomial = basis.features.kinds[family] == Kind.POLYNOMIAL
    relatives = basis.terms(family, np.tile(host.cofactors, (len(family), 1)))
    held = (regression.terms[:, None] == relatives).all(axis=2)
    cofactor = basis.columns(np.array([host.cofactors]))[0].astype(float)
    values = basis.columns(family[:, None])
    partial = regression.residuals + (regression.coefficients @ held) @ values * cofactor
    used = held.any(axis=0) & ~polynomial
    bins = _Bins(basis.s[i], basis.dictionary.orders[i], cofactor)
    target = bins.sums(partial * cofactor) / bins.roots / np.sqrt(noise)
    fixed = np.vstack([bins.roots, bins.sums(values[used] * cofactor**2) / bins.roots])
    nested = bins.sums(values[polynomial] * cofactor**2) / bins.roots
    offers = _offers(bins, not basis.dictionary.points.axes.bent[i])
    if Kind.SCORE in basis.features.kinds[family]:
        del offers[Kind.SCORE]
    shapes, degree = _choose(bins, offers, target, fixed, nested)
    if not shapes or len(basis) + len(shapes) > basis.shared + MAX_SHAPES:
        return False
    regression.remove(held[:, polynomial][:, max(degree, 1) :].any(axis=1))
    new = np.array([basis.append(i, kind, place) for kind, place in shapes])
    low = relatives[polynomial & ~held.any(axis=0) & (basis.degrees[family] <= max(degree, 1))]
    regression.add(np.concatenate([basis.terms(new, np.tile(host.cofactors, (len(new), 1))), low]))
    return True


class _Bins:
    """Runs of rows along an input. Each is one weighted observation, and `roots` are the roots of the weights."""

    def __init__(self, s: Floats, order: Integers, cofactor: Floats) -> None:
        ordered = s[order]
        self._order, self._starts = order, run_starts(ordered, _bin_count(len(s)))
        self.roots = np.sqrt(self.sums(cofactor**2)) + 1e-30
        self.centres = self.sums(s * cofactor**2) / self.roots**2
        inner = self._starts[(self._starts >= _SIDE) & (self._starts <= len(s) - _SIDE)]
        self.edges = (ordered[inner] + ordered[inner - 1]) / 2
        self.width = ordered[-1] - ordered[0]

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)


def _bin_count(n: int) -> int:
    return max(min(n // 4, 128), 1)


def _offers(bins: _Bins, bounded: bool) -> dict[int, Floats]:
    """The places to try for each kind of shape."""
    frequencies = np.arange(1.5, len(bins.centres) / 5, 0.25) * 2 * np.pi / bins.width
    offers = {Kind.STEP: bins.edges, Kind.KINK: bins.edges, Kind.SINE: frequencies, Kind.COSINE: frequencies}
    if bounded:
        sides = np.array([[-1], [1]])
        sharp = (sides * np.geomspace(4, 4096, 11)).ravel()
        powers = (sides * [0.1, 0.2, 0.35, 0.5, 0.75, 1.5]).ravel()
        offers |= {
            Kind.LOG: sharp,
            Kind.POLE: sharp[np.abs(sharp) <= 64],
            Kind.ROOT: powers,
            Kind.SCORE: np.arange(1.0, 3),
        }
    return offers


def _choose(
    bins: _Bins, offers: dict[int, Floats], target: Floats, fixed: Floats, nested: Floats
) -> tuple[list[tuple[int, float]], int]:
    """The shapes that best join the `fixed` rows, and how many of the `nested` polynomials should stay beside them."""
    kinds, places = np.repeat(list(offers), list(map(len, offers.values()))), np.concatenate(list(offers.values()))
    centres = bins.centres.astype(np.float32)
    trials = (
        np.vstack([shape(kind, centres, each.astype(np.float32)[:, None]) for kind, each in offers.items()])
        * bins.roots
    )
    nested, norms = nested[: max(len(target) // 2 - len(fixed), 0)], np.vecdot(trials, trials)
    chosen: list[tuple[int, float]] = []
    degree = 0
    while len(chosen) < _AT_ONCE and len(places) and len(fixed) + len(nested) < len(target):
        q = np.linalg.qr(np.vstack([fixed, nested]).T)[0]
        along, overlap, kept = target @ q, q.T @ trials.T, slice(len(fixed) - 1, None)
        plain = np.cumsum(along**2)[kept] - _DEGREE_PRICE * np.arange(len(nested) + 1)
        running = np.tri(len(along))[kept]
        moments = trials @ target - (running * along) @ overlap
        gains = moments**2 / ((1 + 1e-9) * norms - running @ overlap**2 + 1e-30) + plain[:, None]
        with_degree, k = np.unravel_index(np.argmax(gains), gains.shape)
        if gains[with_degree, k] < plain.max() + _SHAPE_PRICE:
            break
        chosen, degree = chosen + _family(kinds[k], places[k]), int(with_degree)
        if kinds[k] != Kind.STEP:  # until it is placed exactly, what it leaves would pass for further shapes
            break
        fixed = np.vstack([fixed, trials[k]])
    return chosen, degree


def _family(kind: int, place: float) -> list[tuple[int, float]]:
    """A wave needs both phases, and a function of the normal score several degrees."""
    if kind == Kind.SCORE:
        return [(kind, degree) for degree in range(1, _SCORES + 1)]
    return [(Kind.SINE, place), (Kind.COSINE, place)] if kind in (Kind.SINE, Kind.COSINE) else [(kind, place)]


def settle(regression: Regression, noise: float) -> bool:
    """Move the shapes in use towards their best places. Gives whether that was worth doing."""
    basis, terms = regression.basis, regression.terms
    used = np.array([f for f in _in_use(regression, basis.fixed) if basis.features.kinds[f] != Kind.SCORE])
    if not len(used):
        return False
    slopes = np.array([_cofactor(regression, f) / basis.features.scales[f] for f in used])
    places, steps = basis.features.places[used], basis.features.kinds[used] == Kind.STEP
    moves, gain = np.zeros(len(used)), 0.0
    if not steps.all():
        moves[~steps], gain = _gauss_newton(regression, used[~steps], slopes[~steps])
        moves *= gain > 3 * noise
    for k in np.flatnonzero(steps):
        moves[k] = _best_step(regression, used[k], slopes[k]) - places[k]
    if not moves.any():
        return False
    affected = (terms[..., None] == used[moves != 0]).any(axis=(1, 2))
    moved = terms[affected]
    regression.remove(affected)
    for f, place in zip(used, places + moves, strict=True):
        basis.move(f, place)
    regression.add(moved)
    return True


def add_step_errors(regression: Regression, errors: Floats) -> None:
    """A step is placed only to within a gap between rows: left out, a row beside it could fall on either side."""
    basis = regression.basis
    for f in _in_use(regression, basis.shared):
        i, place = basis.features.inputs[f], basis.features.places[f]
        if basis.features.kinds[f] == Kind.STEP and basis.dictionary.points.axes.distinct[i] > regression.n / 2:
            jumps = _cofactor(regression, f) / basis.features.scales[f]
            errors[np.argmin(np.abs(basis.s[i] - place))] += np.sqrt(np.mean(jumps**2))


def _in_use(regression: Regression, first: int) -> list[int]:
    """The features from number `first` on that are in a term."""
    if first == len(regression.basis):
        return []
    leading = regression.terms[regression.terms[:, 0] >= first]  # a term's features fall in number
    return sorted({f for f in leading.ravel().tolist() if f >= first})


def _cofactor(regression: Regression, f: int) -> Floats:
    """The derivative of the fit by feature f."""
    holding = (regression.terms == f).any(axis=1)
    rest = regression.terms[holding]
    rest[rest == f] = -1
    return regression.coefficients[holding].astype(np.float32) @ regression.basis.columns(rest)


def _gauss_newton(regression: Regression, moving: Integers, slopes: Floats) -> tuple[Floats, float]:
    """One step for the places of kinks and waves, with the coefficients free, and the fall in squares it promises."""
    basis: Basis = regression.basis
    features, jacobian = basis.features, np.empty_like(slopes)
    limits = np.empty((2, len(moving)))
    for k, f in enumerate(moving):
        s, kind, place = basis.s[features.inputs[f]], features.kinds[f], features.places[f]
        limits[:, k] = (
            _leeway(kind, place, s[basis.dictionary.orders[features.inputs[f], [_SIDE, -_SIDE]]], len(s)) - place
        )
        h = 1e-5 * max(abs(place), 0.1)
        jacobian[k] = slopes[k] * (shape(kind, s, place + h) - shape(kind, s, place - h)) / (2 * h)
    cross, own = (jacobian.astype(np.float32) @ regression.columns.T).astype(float), jacobian @ jacobian.T
    schur = own - cross @ regression.inverse @ cross.T + np.diag(1e-5 * np.diag(own) + 1e-30)
    gradient = jacobian @ regression.residuals
    moves = np.linalg.solve(schur, gradient)
    return np.clip(moves, *limits), float(moves @ gradient)


def _leeway(kind: int, place: float, inner: Floats, rows: int) -> Floats:
    """The range that one move may reach. `inner` is the range of the coordinate without its outermost rows."""
    width = inner[1] - inner[0] + 1e-3
    if kind == Kind.KINK:
        return np.clip(place + np.array([-0.03, 0.03]) * width, *inner)
    if kind in (Kind.SINE, Kind.COSINE):
        return place + np.array([-1, 1]) / width
    least, most = {Kind.ROOT: (0.03, 3), Kind.LOG: (1, 4 * rows), Kind.POLE: (1, rows / 16 + 1)}[kind]
    return np.sort(np.sign(place) * np.clip(abs(place) * np.array([0.6, 1.6]), least, most))


def _best_step(regression: Regression, f: int, jump: Floats) -> float:
    """The best gap between rows for a step whose `jump` at each row is known."""
    basis = regression.basis
    order, place = basis.dictionary.orders[basis.features.inputs[f]], basis.features.places[f]
    s, jump = basis.s[basis.features.inputs[f], order], jump[order]
    without = regression.residuals[order] + jump * (s > place)
    costs = np.cumsum(jump * (2 * without - jump))[:-1]
    costs[s[1:] == s[:-1]] = costs[: _SIDE - 1] = costs[1 - _SIDE :] = np.inf
    now, best = np.searchsorted(s, place, "right") - 1, np.argmin(costs)
    return (s[best] + s[best + 1]) / 2 if costs[best] < costs[now] else place
