"""The features that a selection can use, at the rows of the sample. Single precision halves the time."""

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.metamodel.functions.features import Features, Kind
from gsa.metamodel.functions.points import Points
from gsa.metamodel.sparse import _products, tuning
from redform_core.parallel import slices

_CHUNK = 8192


class Dictionary:
    """The features that all outputs share: polynomials, levels, and x itself where the coordinate is its asinh."""

    def __init__(self, points: Points) -> None:
        self.points, axes = points, points.axes
        listed: list[tuple[int, int, int]] = []
        for i, levels in enumerate(axes.levels):
            if levels:
                present = np.unique(points.s[i])
                listed += [(i, Kind.LEVEL, level) for level in present[len(present) <= 2 :]]
            else:
                listed += [(i, Kind.POLYNOMIAL, degree + 1) for degree in range(axes.degree[i])]
                listed += [(i, Kind.STRAIGHT, 0)] * axes.uses_asinh[i]
        inputs, kinds, parameters = np.reshape(listed, (-1, 3)).T
        self.features = Features.standardised(inputs.astype(int), kinds.astype(int), parameters.astype(float), points.s)
        self.degrees = np.where(kinds == Kind.POLYNOMIAL, parameters, 1).astype(int)
        self.table = np.empty((len(listed) + 1, len(points)), np.float32)
        for part in slices(len(points), _CHUNK):
            self.table[:, part] = Points(axes, points.s[:, part]).table(self.features)
        self.knots = Points(axes, np.minimum(axes.knots, axes.reach[:, 1:]))
        self.linear = np.flatnonzero(self.degrees == 1)
        self.orders = np.argsort(points.s, axis=1, kind="stable").astype(np.int32)
        medians = np.take_along_axis(points.s, self.orders[:, len(points) // 2, None], axis=1)
        self.mostly_tied = (points.s == medians).mean(axis=1) > 0.5  # by input: most rows hold one value
        self.has_ties = bool(self.mostly_tied.any())


class Basis:
    """The dictionary, followed by the steps, kinks and waves that one selection has found.

    A term is a row of feature numbers in falling order, padded with -1.
    """

    def __init__(self, dictionary: Dictionary, order: int) -> None:
        self.dictionary, self.order = dictionary, order
        self.features, self.degrees = dictionary.features, dictionary.degrees
        self.shared = len(self.features)
        self.s = dictionary.points.s
        self.fixed = self.shared  # features before this one stay where they are
        adaptive = np.empty((tuning.MAX_ADAPTIVE, self.s.shape[1]), np.float32)
        self.table = _products.FeatureTable(dictionary.table, adaptive)

    def __len__(self) -> int:
        return len(self.degrees)

    def terms(self, *factors: Integers) -> Integers:
        """Terms from their factors, each (terms,) or (terms, k)."""
        listed = np.sort(np.column_stack(factors), axis=1)[:, ::-1][:, : self.order]
        terms = np.full((len(listed), self.order), -1)
        terms[:, : listed.shape[1]] = listed
        return terms

    def columns(self, terms: Integers) -> Floats:
        """(terms, rows): their values at the sample."""
        out = np.empty((len(terms), self.s.shape[1]), np.float32)
        _products.multiply(self.table, np.ascontiguousarray(terms), 0, out)
        return out

    def append(self, i: int, kind: int, parameter: float) -> int:
        """Add a feature, and give its number."""
        new = Features.standardised(np.array([i]), np.array([kind]), np.array([parameter]), self.s)
        self.features = Features.concatenate([self.features, new])
        self.degrees = np.append(self.degrees, int(parameter) if kind == Kind.SCORE else 1)
        self.move(len(self) - 1, parameter)
        return len(self) - 1

    def move(self, f: int, parameter: float) -> None:
        """Set the parameter of an adaptive feature. `append` has copied the arrays, so they may change."""
        self.features.parameters[f] = parameter
        self.table.own[f - self.shared] = self.features.value(f, self.s)
