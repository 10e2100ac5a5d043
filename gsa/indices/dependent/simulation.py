"""The sample, its distribution and the fitted function, as the Monte Carlo estimators need them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Integers
from gsa.indices.dependent.jackknife import kept
from gsa.indices.dependent.mixture import RIDGE, Mixture
from gsa.indices.dependent.scores import Scores
from redform_core.parallel import slices

Predict = Callable[[Floats], Floats]


class StartingRows(NamedTuple):
    """Rows to start from. `weights`, (fold, row), says how many rows of its own fold each stands for."""

    rows: Integers
    weights: Floats
    seed: int

    def add(self, values: Floats) -> Floats:
        """Sums by fold, (fold, output, k), of values that are (row, k, output)."""
        return np.tensordot(self.weights, values, axes=1).mT


@dataclass(frozen=True)
class Simulation:
    """Rows are sorted by fold. `fitted` is (rows, outputs): `predict` at the sample, less `centre`.

    `mixture` is the fitted distribution of the scores, and `gaussian` the one Gaussian with their covariance.
    `misfit` is, by input, the share by which the mixture overstates its variance given the others.
    """

    x: Floats
    folds: list[slice]
    scores: Scores
    mixture: Mixture
    misfit: Floats
    gaussian: Mixture
    predict: Predict
    fitted: Floats
    centre: Floats

    def evaluate(self, x: Floats) -> Floats:
        """The centred function at `x`, (..., input). It is held to its range in the sample, since a draw may
        fall where there are no data."""
        values = np.asarray(self.predict(x.reshape(-1, x.shape[-1]))).reshape(*x.shape[:-1], -1) - self.centre
        return np.clip(values, *self._range, out=values)

    def batches(self, starts: int, size: int, rng: np.random.Generator) -> Iterator[StartingRows]:
        """About `starts` rows in all, in batches of at most `size`. Within a fold, rows are taken equally often."""
        counts = np.maximum(np.round(starts * self.counts / len(self.x)), 2).astype(int)
        picks = [
            fold.start + np.resize(rng.permutation(fold.stop - fold.start), count)
            for fold, count in zip(self.folds, counts, strict=True)
        ]
        rows, labels = np.concatenate(picks), np.repeat(np.arange(len(picks)), counts)
        for part in slices(len(rows), size):
            yield StartingRows(rows[part], np.diag(self.counts / counts)[:, labels[part]], int(rng.integers(2**62)))

    def moments(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Over the folds that are kept: Cov(z, z), Cov(z, f) and Var f."""
        count, z, f, zz, zf, ff = (kept(weights, sums) for sums in self._sums)
        z, f = z / count, f / count
        covariance = zz / count - np.outer(z, z) + RIDGE * np.eye(len(z))
        return covariance, zf / count - np.outer(z, f), np.maximum(ff / count - f**2, np.finfo(float).tiny)

    @cached_property
    def counts(self) -> Floats:
        return self._sums[0]

    @cached_property
    def slopes(self) -> Floats:
        """The least-squares slopes of the function on the scores, (input, output)."""
        return np.linalg.solve(*self.moments(np.ones(len(self.folds)))[:2])

    @cached_property
    def _range(self) -> tuple[Floats, Floats]:
        return self.fitted.min(axis=0), self.fitted.max(axis=0)

    @cached_property
    def _sums(self) -> list[Floats]:
        parts = [(self.scores.z[fold], self.fitted[fold]) for fold in self.folds]
        sums = [(len(z), z.sum(axis=0), f.sum(axis=0), z.T @ z, z.T @ f, np.sum(f**2, axis=0)) for z, f in parts]
        return [np.array(each, dtype=float) for each in zip(*sums, strict=True)]
