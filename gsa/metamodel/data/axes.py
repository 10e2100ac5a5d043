"""One input's coordinate, orthonormal polynomials and knots. They depend on X alone, so all outputs share them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gsa.arrays import Floats, Integers, Records
from gsa.metamodel.data import _bases

DEGREE = 16
KNOTS = 28
_LEVERAGE = 0.7  # a degree is offered only while no single row could decide the polynomial
_SUMMARY = 8192  # order statistics that stand for a longer column


@dataclass(frozen=True)
class Axes(Records):
    """Every array has one row an input.

    The coordinate of x is s = (x - centre) / width, or the asinh of that, which shortens long tails. The polynomials
    in s are orthonormal in the sample: b[k] p[k+1] = (s - a[k]) p[k] - b[k-1] p[k-1].
    """

    centre: Floats
    width: Floats
    uses_asinh: Integers
    reach: Floats  # (inputs, 2): the least and greatest s in the sample
    a: Floats
    b: Floats
    degree: Integers  # the highest degree that the sample supports; 0 for a constant input
    levels: Integers  # how many levels a categorical input has; 0 for the others
    distinct: Integers  # how many values the sample holds
    knots: Floats  # in s, padded with infinity
    shown: Floats  # (inputs, 2): the range of x that a figure shows

    @classmethod
    def of(cls, x: Floats, levels: Integers, supports: Floats, highest: int) -> "Axes":
        """From the sample `x`, inputs by rows, and the ends of each input's distribution, which are NaN if unknown.

        No polynomial exceeds the degree `highest`.
        """
        ordered = np.sort(x, axis=1)
        distinct = 1 + np.count_nonzero(np.diff(ordered, axis=1), axis=1)
        maps = [
            (0.0, 1.0, 0) if count else _coordinate_map(_thinned(row)[0], ends)
            for row, count, ends in zip(ordered, levels, supports, strict=True)
        ]
        centre, width, uses_asinh = map(np.array, zip(*maps, strict=True))
        s = _coordinates(ordered, centre, width, uses_asinh)
        a, b, degree = _recurrence(s, distinct, highest)
        knots = np.full((len(x), max(KNOTS, levels.max())), np.inf)
        for padded, row, count in zip(knots, s, levels, strict=True):
            found = np.arange(count) if count else _knots(row)
            padded[: len(found)] = found
        cut = np.where(uses_asinh & (distinct > KNOTS), x.shape[1] // 200, 0)
        shown = np.take_along_axis(ordered, np.column_stack([cut, -1 - cut]), axis=1)
        return cls(centre, width, uses_asinh, s.take([0, -1], axis=1), a, b, degree, levels, distinct, knots, shown)

    def __len__(self) -> int:
        return len(self.centre)

    @property
    def knot_counts(self) -> Integers:
        return np.isfinite(self.knots).sum(axis=1)

    @cached_property
    def bending(self) -> list[Floats]:
        """By input: the matrix from a natural cubic spline's values at the knots to its second derivatives."""
        counts = self.knot_counts
        found = {count: iter(_bending(self.knots[counts == count, :count])) for count in set(counts.tolist())}
        return [next(found[count]) for count in counts.tolist()]

    def coordinates(self, x: Floats) -> Floats:
        return _coordinates(x, self.centre, self.width, self.uses_asinh)

    def values(self, s: Floats) -> Floats:
        """The inverse of `coordinates`."""
        s = s.copy()
        s[self.uses_asinh > 0] = np.sinh(s[self.uses_asinh > 0])
        return s * self.width[:, None] + self.centre[:, None]

    def polynomials(self, s: Floats, degrees: Integers, spare: int = 0) -> Floats:
        """Degrees 1 to degrees[i] of each input i in turn, a row each, at the coordinates `s`; then `spare` rows."""
        table = np.empty((degrees.sum() + spare, s.shape[1]))
        _bases.polynomials(np.ascontiguousarray(s), self.a, self.b, self.reach, degrees, table)
        return table


def _coordinates(x: Floats, centre: Floats, width: Floats, uses_asinh: Integers) -> Floats:
    s = np.ascontiguousarray((x - centre[:, None]) / width[:, None])
    s[uses_asinh > 0] = np.arcsinh(s[uses_asinh > 0])
    return s


def _thinned(ordered: Floats) -> tuple[Floats, Floats]:
    """The sample with each point mass once, and the point masses, such as the zeros of a censored input.

    A point mass holds over a tenth of the rows, where most other values occur once. Counted in full, it would decide
    the coordinate and take most of the knots, and leave a fit too stiff for the other rows.
    """
    tenth = max(len(ordered) // 10, 2)
    is_mass = ordered[tenth:] == ordered[:-tenth]
    if is_mass.any():
        values, counts = np.unique(ordered, return_counts=True)
        if len(values) > DEGREE and np.median(counts) == 1:
            return np.repeat(values, np.where(counts > tenth, 1, counts)), values[counts > tenth]
    return ordered, ordered[:0]


def _coordinate_map(ordered: Floats, support: Floats) -> tuple[float, float, int]:
    """The centre and width that take the support to [-1, 1], as far as the sample fills it, and 0 for no asinh.

    Where x has longer tails than a normal distribution, they give instead the asinh that is nearest to normal.
    """
    low, high = ordered[0], ordered[-1]
    if low == high:
        return low, 1.0, 0
    gap = high / len(ordered) - low / len(ordered)
    low = support[0] if 0 <= low - support[0] < 20 * gap else low - gap
    high = support[1] if 0 <= support[1] - high < 20 * gap else high + gap
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    if len(ordered) > _SUMMARY:
        ordered = ordered[np.linspace(0, len(ordered) - 1, _SUMMARY).astype(int)]
    t = (ordered - middle) / half
    first, median, third = t[len(t) // 4], t[len(t) // 2], t[3 * len(t) // 4]
    if third == first or _non_normality(t) < 1.5 + 30 / len(t):
        return middle, half, 0
    has_lone_end = len(t) > 4 * DEGREE and (t[0] < t[1] or t[-2] < t[-1])  # which would cap the polynomials' degree
    if len(np.unique(t)) <= DEGREE and not has_lone_end:
        return middle, half, 0
    trials = [
        (centre, (third - first) * width)
        for centre, widths in ((median, (2, 1, 0.5, 0.2)), (-1, 0.4 ** np.arange(9)), (1, 0.4 ** np.arange(9)))
        for width in widths
    ]
    centre, width = min(trials, key=lambda trial: _non_normality(np.arcsinh((t - trial[0]) / trial[1])))
    return middle + half * centre, half * width, 1


def _non_normality(t: Floats) -> float:
    """Squared skewness, plus the kurtosis in excess of a normal distribution's."""
    t = t - t.sum() / len(t)
    square = t * t
    variance = t @ t / len(t)
    return float((square @ t / len(t)) ** 2 / variance**3 + max(square @ square / len(t) / variance**2 - 3, 0))


def _recurrence(s: Floats, distinct: Integers, highest: int) -> tuple[Floats, Floats, Integers]:
    """Stieltjes' procedure on the sample, and the degree at which to stop."""
    a, b = np.zeros((len(s), DEGREE)), np.ones((len(s), DEGREE))
    degree, leverage = np.zeros(len(s), int), np.ones_like(s)
    before, now = np.zeros_like(s), np.ones_like(s)
    for k in range(highest):
        a[:, k] = np.vecdot(s * now, now) / s.shape[1]
        following = (s - a[:, k, None]) * now - b[:, k - 1, None] * before
        norm = np.sqrt(np.vecdot(following, following) / s.shape[1])
        open_ = (degree == k) & (distinct > k + 1) & (norm > 1e-7)
        b[:, k] = np.where(open_, norm, 1)
        before, now = now, following * (open_ / b[:, k])[:, None]
        leverage += now * now
        degree += open_ & ((k < 2) | (leverage.max(axis=1) < _LEVERAGE * s.shape[1]))
    return a, b, degree


def _bending(knots: Floats) -> Floats:
    """For inputs with equally many `knots`, a row each."""
    h, identity = np.diff(knots)[..., None], np.eye(knots.shape[1])
    sums, slopes = h * (identity[1:] + identity[:-1]), np.diff(identity, axis=0) / h
    band = (sums[:, 1:] + sums[:, :-1])[..., 1:-1] * (1 + identity[1:-1, 1:-1]) / 6
    out = np.zeros((len(knots), *identity.shape))
    out[:, 1:-1] = np.linalg.solve(band, np.diff(slopes, axis=1))
    return out


def _knots(ordered: Floats) -> Floats:
    """Every value, if they are few; or else the means of runs of rows."""
    values = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(values) <= KNOTS:
        return values
    starts = run_starts(ordered, KNOTS)
    return np.add.reduceat(ordered, starts) / np.diff(starts, append=len(ordered))


def run_starts(ordered: Floats, count: int) -> Integers:
    """The start of each of at most `count` runs. Runs shorten towards the ends; ties stay whole.

    A point mass is a run of its own.
    """
    thinned, masses = _thinned(ordered)
    own = np.r_[np.searchsorted(ordered, masses), np.searchsorted(ordered, masses[masses < ordered[-1]], "right")]
    own = own[: count - 1]
    even = np.arange(count - len(own)) / (count - len(own))
    ranks = 0.2 * even + 0.8 * np.sin(np.pi * even / 2) ** 2
    return np.union1d(own, np.searchsorted(ordered, thinned[(ranks * len(thinned)).astype(int)]))
