"""The fitted functions of all outputs: predictions, main effects and interactions, as plain arrays."""

from dataclasses import dataclass, field

import numpy as np

from gsa.anova.arrays import Floats, Integers
from gsa.anova.axes import Axes
from gsa.anova.decomposition import Decomposition
from gsa.anova.features import Points
from redform.parallel import serial_blas, slices

_CHUNK = 4096


@dataclass(frozen=True)
class Surrogate:
    """The fit of one distinct output."""

    parts: Decomposition
    band: Floats  # (inputs, knots): the standard error of each main effect
    sample: int  # which of the metamodel's axes it was fitted on


@dataclass(frozen=True)
class Metamodel:
    """Output j is levels[j] + factors[j] times surrogate sources[j], or its level alone where that is -1."""

    axes: list[Axes]  # one for each set of usable rows; the first is that of all rows with complete inputs
    surrogates: list[Surrogate]
    sources: Integers
    factors: Floats
    levels: Floats
    _grids: dict[tuple[int, int], Points] = field(default_factory=dict, repr=False, compare=False)

    def predict(self, x: Floats) -> Floats:
        """(rows, outputs) from `x` (rows, inputs). A row with a missing input gives NaN."""
        complete = np.flatnonzero(np.isfinite(x).all(axis=1))
        values = np.zeros((len(self.surrogates) + 1, len(complete)))
        with serial_blas():
            for part in slices(len(complete), _CHUNK):
                points, sample = None, -1
                for row, surrogate in zip(values, self.surrogates, strict=False):
                    if points is None or surrogate.sample != sample:
                        points, sample = Points.at(self.axes[surrogate.sample], x[complete[part]].T), surrogate.sample
                    model = surrogate.parts.model
                    row[part] = model(points.table(model.features))
        out = np.full((len(x), len(self.sources)), np.nan)
        out[complete] = self.levels + self.factors * values[self.sources].T
        return out

    def grid(self, count: int) -> Floats:
        """(inputs, count): values across each input's range. Those of an input with few values are repeated."""
        axes = self.axes[0]
        x = np.linspace(axes.shown[:, 0], axes.shown[:, 1], count, axis=1)
        knots = axes.values(axes.knots)
        for i in np.flatnonzero(axes.distinct <= axes.knot_counts):
            x[i] = knots[
                i, np.minimum(np.linspace(0, max(axes.distinct[i], count) - 1, count), axes.distinct[i] - 1).astype(int)
            ]
        return x

    def main_effects(self, output: int, count: int) -> tuple[Floats, Floats]:
        """Effects and their standard errors on the `grid`."""
        if self.sources[output] < 0:
            flat = np.full((len(self.axes[0]), count), 0 * self.levels[output])
            return flat, flat
        surrogate = self.surrogates[self.sources[output]]
        points = self._points(surrogate.sample, count)
        effects = surrogate.parts.main(points.table(surrogate.parts.model.features))
        return self.factors[output] * effects, abs(self.factors[output]) * points.interpolate(surrogate.band)

    def interaction(self, output: int, i: int, j: int, count: int) -> Floats:
        """f_ij at every pair of the two inputs' values on the `grid`."""
        if self.sources[output] < 0:
            return np.full((count, count), 0 * self.levels[output])
        surrogate = self.surrogates[self.sources[output]]
        features, (down, across) = surrogate.parts.model.features, np.indices((count, count)).reshape(2, -1)
        table = self._points(surrogate.sample, count).table(features)
        table = np.take_along_axis(table, np.where(np.append(features.inputs, j)[:, None] == i, down, across), axis=1)
        return self.factors[output] * surrogate.parts.pair(table, i, j).reshape(count, count)

    def _points(self, sample: int, count: int) -> Points:
        if (sample, count) not in self._grids:
            self._grids[sample, count] = Points.at(self.axes[sample], self.grid(count))
        return self._grids[sample, count]
