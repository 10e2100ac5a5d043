"""The functions of one input that models are built from, and their values at a set of points."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import eval_hermitenorm, ndtri

from gsa.anova import _splines
from gsa.anova.arrays import Floats, Integers
from gsa.anova.axes import DEGREE, EXACT_DEGREE, Axes


class Kind:
    """A feature is an input, a kind and a number, its place. s is the input's coordinate.

    These are plain integers, because NumPy takes ten times as long to compare an array with an enum.
    """

    POLYNOMIAL = 0  # orthonormal, of degree `place`
    STRAIGHT = 1  # x itself, where s is bent. If `place` is 1, it goes on along its tangent in s beyond the sample
    LEVEL = 2  # s == place
    STEP = 3  # s > place
    KINK = 4  # |s - place|
    SINE = 5  # sin(place s)
    COSINE = 6
    # The next four are singular at an end of the support, s = -1 or 1, and the sign of `place` says at which.
    # With t the distance to that end:
    LOG = 7  # log(t + 1 / |place|)
    POLE = 8  # 1 / (t + 1 / |place|)
    ROOT = 9  # t ^ |place|
    SCORE = 10  # at both ends: the Hermite polynomial of degree `place` in the normal score of s
    SPLINE = 11  # natural and cubic, through the feature's row of `Features.splines`


def _distance(s: Floats, place: float | Floats) -> Floats:
    return np.maximum(1 - np.sign(place) * s, 0)


def _score(s: Floats, degree: float | Floats) -> Floats:
    return eval_hermitenorm(np.asarray(degree, int), ndtri(np.clip((s + 1) / 2, 1e-7, 1 - 1e-7)))


_SHAPES = {
    Kind.STRAIGHT: lambda s, place: np.sinh(s),
    Kind.LEVEL: lambda s, place: s == place,
    Kind.STEP: lambda s, place: s > place,
    Kind.KINK: lambda s, place: np.abs(s - place),
    Kind.SINE: lambda s, place: np.sin(place * s),
    Kind.COSINE: lambda s, place: np.cos(place * s),
    Kind.LOG: lambda s, place: np.log(_distance(s, place) + 1 / np.abs(place)),
    Kind.POLE: lambda s, place: 1 / (_distance(s, place) + 1 / np.abs(place)),
    Kind.ROOT: lambda s, place: _distance(s, place) ** np.abs(place),
    Kind.SCORE: _score,
}


def shape(kind: int, s: Floats, place: float | Floats) -> Floats:
    """The feature before it is centred and scaled."""
    return _SHAPES[kind](s, place)


@dataclass(frozen=True)
class Features:
    """Feature f is (shape - centres[f] - tilts[f] s) / scales[f]; polynomials and splines are taken as they are."""

    inputs: Integers
    kinds: Integers
    places: Floats
    centres: Floats
    tilts: Floats
    scales: Floats
    splines: Floats  # (features, knots): values at the knots, with no columns unless there are splines

    @classmethod
    def standardised(cls, inputs: Integers, kinds: Integers, places: Floats, s: Floats) -> "Features":
        """With mean 0 and variance 1 at the coordinates `s`, and kinks uncorrelated with their coordinate."""
        centres, tilts, scales = np.zeros(len(inputs)), np.zeros(len(inputs)), np.ones(len(inputs))
        for f in np.flatnonzero((kinds != Kind.POLYNOMIAL) & (kinds != Kind.SPLINE)):
            along = s[inputs[f]]
            values = shape(kinds[f], along, places[f])
            if kinds[f] in (Kind.KINK, Kind.LOG, Kind.POLE, Kind.ROOT):
                tilts[f] = np.mean(values * (along - along.mean())) / along.var()
            values = values - tilts[f] * along
            centres[f], scales[f] = values.mean(), values.std() or 1
        return cls(inputs, kinds, places, centres, tilts, scales, np.empty((len(inputs), 0)))

    @classmethod
    def of_splines(cls, inputs: Integers, values: Floats) -> "Features":
        zeros = np.zeros(len(inputs))
        return cls(inputs, np.full(len(inputs), Kind.SPLINE), zeros, zeros, zeros, zeros + 1, values.copy())

    def __len__(self) -> int:
        return len(self.inputs)

    def value(self, f: int, s: Floats) -> Floats:
        """Of a feature that has a shape, at the coordinates `s` (inputs, points)."""
        along = s[self.inputs[f]]
        return (shape(self.kinds[f], along, self.places[f]) - self.centres[f] - self.tilts[f] * along) / self.scales[f]

    def take(self, chosen: Integers) -> "Features":
        return Features(*(values[chosen] for values in vars(self).values()))

    def tamed(self) -> "Features":
        """Beside high degrees or shapes, x itself is one of several terms that cancel, and must not outgrow them."""
        straight = self.kinds == Kind.STRAIGHT
        if not straight.any():
            return self
        elaborate = self.inputs[~straight & ((self.kinds != Kind.POLYNOMIAL) | (self.places > EXACT_DEGREE))]
        return replace(self, places=np.where(straight, np.isin(self.inputs, elaborate), self.places))

    def joined(self, other: "Features") -> "Features":
        return Features(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


class Points:
    """Coordinates of the inputs, `s` (inputs, points), with what all outputs can share."""

    def __init__(self, axes: Axes, s: Floats) -> None:
        self.axes, self.s = axes, s

    @classmethod
    def at(cls, axes: Axes, x: Floats) -> "Points":
        return cls(axes, axes.coordinates(x))

    def __len__(self) -> int:
        return self.s.shape[1]

    @cached_property
    def polynomials(self) -> Floats:
        return self.axes.polynomials(self.s)

    @cached_property
    def cells(self) -> tuple[Integers, Floats]:
        """The knot below each point, or else the first, and how far the point lies towards the next: 0 to 1 between."""
        last = np.maximum(self.axes.knot_counts - 2, 0)[:, None]
        cell = np.clip([np.searchsorted(*pair) - 1 for pair in zip(self.axes.knots, self.s, strict=True)], 0, last)
        below, above = (np.take_along_axis(self.axes.knots, cell + k, axis=1) for k in (0, 1))
        return cell, (self.s - below) / (above - below)

    def interpolate(self, values: Floats) -> Floats:
        """(inputs, points) from `values` at the knots: straight between knots, and flat beyond."""
        cell, fraction = self.cells
        below, above = (np.take_along_axis(values, cell + k, axis=1) for k in (0, 1))
        return below + np.clip(fraction, 0, 1) * (above - below)

    def table(self, features: Features) -> Floats:
        """(features + 1, points): each feature, then a row of ones."""
        plain = features.kinds == Kind.POLYNOMIAL
        if plain.any():
            rows = np.where(plain, features.inputs * DEGREE + features.places.astype(int) - 1, 0)
            table = self.polynomials.reshape(-1, len(self)).take(np.append(rows, 0), axis=0)
        else:
            table = np.empty((len(features) + 1, len(self)))
        table[-1] = 1
        for f in np.flatnonzero(~plain).tolist():
            if features.kinds[f] == Kind.SPLINE:
                table[f] = 0
                self.add_splines(features.inputs[f], features.splines[f, :, None], table[f, :, None])
            elif features.kinds[f] == Kind.STRAIGHT and features.places[f]:
                s = self.s[features.inputs[f]]
                edge = np.clip(s, *self.axes.reach[features.inputs[f]])
                table[f] = (np.sinh(edge) + np.cosh(edge) * (s - edge) - features.centres[f]) / features.scales[f]
            else:
                table[f] = features.value(f, self.s)
        return table

    def splines(self, values: Floats) -> Floats:
        """(outputs, inputs, points) in single precision, from the `values` at the knots, (inputs, knots, outputs)."""
        out = np.empty((values.shape[2], len(values), len(self)), np.float32)
        for i, each in enumerate(values):
            lanes = np.zeros((len(self), values.shape[2]), np.float32)
            self.add_splines(i, each, lanes)
            out[:, i] = lanes.T
        return out

    def spline_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """Means (inputs, knots) and covariances, under `weights`, of the splines that are 1 at one knot and else 0."""
        size = self.axes.knots.shape[1]
        means, covariances = np.empty((len(weights), size)), np.empty((len(weights), size, size))
        for i, mass in enumerate(weights):
            cardinal = np.zeros((len(self), size))
            self.add_splines(i, np.eye(size), cardinal)
            means[i] = mass @ cardinal
            covariances[i] = cardinal.T @ (mass[:, None] * cardinal) - means[i, :, None] * means[i]
        return means, covariances

    def add_splines(self, i: int, values: Floats, out: Floats) -> None:
        """Add to `out` (points, splines) the natural cubic splines of input i through `values` (knots, splines)."""
        bending = self.axes.bending[i]
        if len(bending) > 1:
            values = values[: len(bending)]
            values, bends = np.ascontiguousarray(values, out.dtype), (bending @ values).astype(out.dtype, copy=False)
            _splines.add_splines(self.cells[0][i], self._spline_weights[i], values, bends, out)

    @cached_property
    def _spline_weights(self) -> Floats:
        """(inputs, points, 4): of the values and second derivatives at a point's two knots. Splines end straight."""
        cell, t = self.cells
        gaps = np.take_along_axis(np.diff(np.minimum(self.axes.knots, self.axes.reach[:, 1:])), cell, axis=1)
        u, v = 1 - t, t  # beyond an end knot, the one above 1 meets a second derivative of 0
        cubics = [w * (np.maximum(w, 0) ** 2 - 1) * (gaps * gaps / 6) for w in (u, v)]
        return np.stack([u, v, *cubics], axis=2)
