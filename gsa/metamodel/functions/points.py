"""The values of features at a set of points."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.metamodel.data import _bases
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.functions.features import Features, Kind
from gsa.metamodel.functions.model import FittedFunction


class Points:
    """Coordinates of the inputs, `s` (inputs, points), with what all outputs can share.

    Given the `models` that will be evaluated, only their polynomials are computed.
    """

    def __init__(self, axes: Axes, s: Floats, models: Sequence[FittedFunction] | None = None) -> None:
        self.axes, self.s = axes, s
        self._degrees, self._spare = axes.degree if models is None else np.zeros_like(axes.degree), 0
        for features in (model.features for model in models or ()):
            plain = features.kinds == Kind.POLYNOMIAL
            np.maximum.at(self._degrees, features.inputs[plain], features.parameters[plain].astype(int))
            self._spare = max(self._spare, int(len(plain) - plain.sum()))
        self._before = self._degrees.cumsum() - self._degrees - 1  # plus a degree: the row of an input's polynomial

    @classmethod
    def at(cls, axes: Axes, x: Floats) -> "Points":
        return cls(axes, axes.coordinates(x))

    def take(self, rows: Mask | Integers, models: Sequence[FittedFunction] | None = None) -> "Points":
        return Points(self.axes, np.ascontiguousarray(self.s[:, rows]), models)

    def __len__(self) -> int:
        return self.s.shape[1]

    @cached_property
    def _polynomials(self) -> Floats:
        """Then rows to spare for one model's other features, and a last row of ones."""
        table = self.axes.polynomials(self.s, self._degrees, self._spare + 1)
        table[-1] = 1
        return table

    @cached_property
    def cells(self) -> tuple[Integers, Floats]:
        """The knot below each point, or else the first, and how far the point lies towards the next: 0 to 1 between."""
        inputs = zip(self.s, self.axes.knots, self.axes.knot_counts, strict=True)
        cell = np.array(
            [(s > knots[1 : max(n - 1, 1), None]).sum(axis=0, dtype=np.uint8) for s, knots, n in inputs], int
        )
        below, above = (np.take_along_axis(self.axes.knots, cell + k, axis=1) for k in (0, 1))
        return cell, (self.s - below) / (above - below)

    def interpolate(self, values: Floats) -> Floats:
        """(inputs, points) from `values` at the knots: straight between knots, and flat beyond."""
        cell, fraction = self.cells
        below, above = (np.take_along_axis(values, cell + k, axis=1) for k in (0, 1))
        return below + np.clip(fraction, 0, 1) * (above - below)

    @cached_property
    def straight_cells(self) -> tuple[Integers, Floats]:
        """The `cells`, with the way to the next knot measured in the input's own units."""
        cell, knots = self.cells[0], self.axes.values(self.axes.knots)
        below, above = (np.take_along_axis(knots, cell + k, axis=1) for k in (0, 1))
        return cell, (self.axes.values(self.s) - below) / (above - below)

    def broken_lines(self, values: Floats) -> Floats:
        """(inputs, points) from `values` at the knots: straight in the inputs' own units, also beyond the knots."""
        cell, fraction = self.straight_cells
        below, above = (np.take_along_axis(values, cell + k, axis=1) for k in (0, 1))
        return below + fraction * (above - below)

    def table(self, features: Features) -> Floats:
        """(features + 1, points): each feature, then a row of ones."""
        rows, others = self._rows(features)
        table = self._polynomials.take(rows, axis=0) if len(others) < len(features) else np.ones((len(rows), len(self)))
        for f in others:
            self._fill(features, f, table[f])
        return table

    def evaluate(self, model: FittedFunction) -> Floats:
        """One of the `models`. It reads the polynomials where they lie, so two threads must not share the points."""
        rows, others = self._rows(model.features)
        for slot, f in enumerate(others):
            rows[f] = len(self._polynomials) - 2 - slot
            self._fill(model.features, f, self._polynomials[rows[f]])
        return model.values(self._polynomials, rows)

    def _rows(self, features: Features) -> tuple[Integers, list[int]]:
        """The row of each feature that is a polynomial, or else -1, and a last -1; and the other features."""
        plain, rows = features.kinds == Kind.POLYNOMIAL, np.full(len(features) + 1, -1)
        rows[:-1][plain] = (self._before[features.inputs] + features.parameters)[plain]
        return rows, (~plain).nonzero()[0].tolist()

    def _fill(self, features: Features, f: int, row: Floats) -> None:
        i = features.inputs[f]
        if features.kinds[f] == Kind.SPLINE:
            row[:] = 0
            self.add_splines(i, features.splines[f, :, None], row[:, None])
        elif features.kinds[f] == Kind.STRAIGHT and features.parameters[f]:
            edge = self.s[i].clip(*self.axes.reach[i])
            row[:] = (np.sinh(edge) + np.cosh(edge) * (self.s[i] - edge) - features.centres[f]) / features.scales[f]
        else:
            row[:] = features.value(f, self.s)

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
        parts = np.zeros((len(weights), 2 * size, size))  # from the values to themselves and the second derivatives
        parts[:, :size] = np.eye(size)
        for each, bending in zip(parts, self.axes.bending, strict=True):
            each[size : size + len(bending), : len(bending)] = bending
        moments = parts.mT @ _bases.spline_products(self.cells[0], self._spline_weights, weights, size) @ parts
        means = moments.sum(axis=2)  # since these splines add up to 1
        return means, moments - means[:, :, None] * means[:, None]

    def add_splines(self, i: int, values: Floats, out: Floats) -> None:
        """Add to `out` (points, splines) the natural cubic splines of input i through `values` (knots, splines)."""
        bending = self.axes.bending[i]
        if len(bending) > 1:
            values = values[: len(bending)]
            values, bends = np.ascontiguousarray(values, out.dtype), (bending @ values).astype(out.dtype, copy=False)
            _bases.add_splines(self.cells[0][i], self._spline_weights[i], values, bends, out)

    @cached_property
    def _spline_weights(self) -> Floats:
        """(inputs, points, 4): of the values and second derivatives at a point's two knots. Splines end straight."""
        cell, t = self.cells
        gaps = np.take_along_axis(np.diff(np.minimum(self.axes.knots, self.axes.reach[:, 1:])), cell, axis=1)
        u, v = 1 - t, t  # beyond an end knot, the one above 1 meets a second derivative of 0
        cubics = [w * (np.maximum(w, 0) ** 2 - 1) * (gaps * gaps / 6) for w in (u, v)]
        return np.stack([u, v, *cubics], axis=2)
