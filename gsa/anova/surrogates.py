"""The fitted functions of all outputs: predictions, main effects and interactions, as plain arrays."""

from dataclasses import dataclass, field

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.indices.from_fit.decomposition import Decomposition
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.functions.model import UNBOUNDED
from gsa.metamodel.functions.points import Points
from redform_core.parallel import run, slices

_CHUNK = 4096


@dataclass(frozen=True)
class Surrogate:
    """The fit of one distinct output."""

    parts: Decomposition
    band: Floats  # (inputs, knots): the standard error of each main effect
    sample: int = 0  # which of the metamodel's axes it was fitted on
    bounds: Floats | tuple[float, float] = UNBOUNDED  # of its predictions; format 1 has none
    curves: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """(inputs, knots): under dependent inputs, the accumulated local effects. They then stand for the main effects."""


@dataclass(frozen=True)
class Metamodel:
    """Output j is levels[j] + factors[j] times surrogate sources[j], or its level alone where that is -1."""

    axes: list[Axes]  # one for each set of usable rows; the first is that of all rows with complete inputs
    surrogates: list[Surrogate]
    sources: Integers
    factors: Floats
    levels: Floats
    _grids: dict[tuple[int, int], Points] = field(default_factory=dict, repr=False, compare=False)

    def predict(self, x: Floats, outputs: Integers | slice = slice(None), by_curves: bool = False) -> Floats:
        """(rows, outputs) from `x` (rows, inputs). A row with a missing input gives NaN.

        `by_curves` asks, of a fit to dependent inputs, only for the sum of its main effects.
        """
        complete = np.flatnonzero(np.isfinite(x).all(axis=1))
        sources, places = np.unique(self.sources[outputs], return_inverse=True)
        out, tiles = np.full((len(x), len(places)), np.nan), [complete[part] for part in slices(len(complete), _CHUNK)]
        for rows, values in zip(
            tiles, run(lambda rows: self._evaluate(x[rows], sources, by_curves), tiles), strict=True
        ):
            out[rows] = self.levels[outputs] + self.factors[outputs] * values[places].T
        return out

    def _evaluate(self, x: Floats, sources: Integers, by_curves: bool) -> Floats:
        values = np.zeros((len(sources), len(x)))
        fitted = [(k, self.surrogates[source]) for k, source in enumerate(sources) if source >= 0]
        for sample in {surrogate.sample for _, surrogate in fitted}:
            models = {k: surrogate.parts.model for k, surrogate in fitted if surrogate.sample == sample}
            points = Points(self.axes[sample], self.axes[sample].coordinates(x.T), list(models.values()))
            for k, model in models.items():
                if by_curves and (curves := self.surrogates[sources[k]].curves).size:
                    values[k] = points.broken_lines(curves).sum(axis=0)
                else:
                    values[k] = np.clip(points.evaluate(model), *self.surrogates[sources[k]].bounds)
        return values

    def grid(self, count: int) -> Floats:
        """(inputs, count): values across each input's range. Those of an input with few values are repeated."""
        axes = self.axes[0]
        x = np.linspace(axes.shown[:, 0], axes.shown[:, 1], count, axis=1)
        knots = axes.values(axes.knots)
        for i in np.flatnonzero(axes.distinct <= axes.knot_counts):
            places = np.linspace(0, max(axes.distinct[i], count) - 1, count)
            x[i] = knots[i, np.minimum(places, axes.distinct[i] - 1).astype(int)]
        return x

    def main_effects(self, outputs: Integers, count: int) -> tuple[Floats, Floats]:
        """Effects and their standard errors on the `grid`, each (outputs, inputs, count)."""
        sources, places = np.unique(self.sources[outputs], return_inverse=True)
        effects, errors = np.zeros((2, len(sources), len(self.axes[0]), count))
        for k in np.flatnonzero(sources >= 0):
            surrogate = self.surrogates[sources[k]]
            points = self._points(surrogate.sample, count)
            if surrogate.curves.size:
                effects[k] = points.broken_lines(surrogate.curves)
            else:
                effects[k] = surrogate.parts.main(points.table(surrogate.parts.model.features))
            errors[k] = points.interpolate(surrogate.band)
        factors = np.where(np.isnan(self.levels), np.nan, self.factors)[outputs, None, None]
        return factors * effects[places], np.abs(factors) * errors[places]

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
