"""A smoothing-spline ANOVA as a `FittedFunction`, on the raw scale or on the log scale with its correction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.metamodel.additive.backfit import Backfitter
from gsa.metamodel.data.sampling_scheme import SamplingScheme
from gsa.metamodel.functions import _series
from gsa.metamodel.functions.features import Features
from gsa.metamodel.functions.logs import Log
from gsa.metamodel.functions.model import FittedFunction
from gsa.metamodel.functions.points import Points
from gsa.metamodel.ssanova.basis import MAX_ORDER, SplineBasis
from gsa.metamodel.ssanova.selection import select

_MOST_ROWS = 16_384  # for the selection and the interactions, which hold some 400 numbers a row
_WIDEST = 16  # the range of the log of an envelope: single precision spans a factor of about exp(16)


@dataclass(frozen=True)
class SplineFit:
    model: FittedFunction
    variances: Floats  # (inputs, knots): of the main effects, over the variance of the noise


@dataclass(frozen=True)
class SplineFitter:
    """Fits outputs at some `points`, which are the rows of the sample or a part of them."""

    basis: SplineBasis
    points: Points
    sampling: SamplingScheme
    order: int  # 0 fits only the mean
    smoothing: str

    def at(self, rows: Mask | Integers) -> "SplineFitter":
        return replace(self, points=self.points.take(rows), sampling=self.sampling.take(rows, fewest_blocks=2))

    def values(self, model: FittedFunction) -> Floats:
        return model.values(self.points.table(model.features), np.arange(len(model.features) + 1))

    def fit(self, y: Floats, log: Log | None = None) -> SplineFit:
        """y = g(x); or, with a `log`, y = offset + exp(sum f_i) g(x), where the f_i are the main effects of the logs.

        g is a smoothing-spline ANOVA, fitted to y or to (y - offset) / exp(sum f_i). In the second case it corrects
        both the bias of taking the exponential and the interactions that are left in the logs.
        """
        if log is None:
            return self._raw(y, self.order)
        mains = self._raw(log(y), 1).model
        logs = self.values(mains) - mains.offset
        power = log.power / max(log.power * np.ptp(logs) / _WIDEST, 1)
        rest = self._raw((y - log.offset) / np.exp(power * logs), self.order)
        features = Features.concatenate([rest.model.features, mains.features])
        exponent = np.concatenate([rest.model.exponent, power * mains.coefficients[1:]])
        coefficients = np.append(rest.model.offset, rest.model.coefficients[1:])
        model = FittedFunction(features, rest.model.terms, coefficients, exponent, 0 * exponent, log.offset)
        return SplineFit(model, rest.variances)

    @cached_property
    def _selecting(self) -> tuple[Integers, Floats, SamplingScheme]:
        """The rows that select the terms, with the basis and the sampling there."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.points))[:_MOST_ROWS])
        part = self if len(rows) == len(self.points) else self.at(rows)
        return rows, self.basis.table(part.points), part.sampling

    def _raw(self, y: Floats, order: int) -> SplineFit:
        """Term 0 is the constant, with the coefficient 0. The interactions follow, and then the main effects."""
        features, (rows, table, sampling) = self.basis.features, self._selecting
        factors, coefficients = np.empty((0, MAX_ORDER), int), np.empty(0)
        if order and len(features) and np.ptp(y[rows]) > 0:
            joint = select(self.basis, table, y[rows], sampling, order)
            factors, coefficients = joint.factors, joint.coefficients
        is_main, start = factors[:, 1] < 0, np.zeros(self.points.axes.knots.shape)
        owners = features.inputs[factors[is_main, 0]]
        np.add.at(start, owners, coefficients[is_main, None] * features.splines[factors[is_main, 0]])
        terms = np.vstack([np.full(MAX_ORDER, -1), factors[~is_main]])
        coefficients = np.append(0.0, coefficients[~is_main])
        rest, inputs = y - self.values(_model(features, terms, coefficients, 0.0)), np.unique(owners)
        level, splines, variances = self._main_effects(rest, inputs, start)
        mains = np.full((len(inputs), MAX_ORDER), -1)
        mains[:, 0] = len(features) + np.arange(len(inputs))
        features, terms = (
            Features.concatenate([features, Features.of_splines(inputs, splines)]),
            np.vstack([terms, mains]),
        )
        return SplineFit(_model(features, terms, np.append(coefficients, np.ones(len(inputs))), level), variances)

    def _main_effects(self, y: Floats, inputs: Integers, start: Floats) -> tuple[float, Floats, Floats]:
        """Backfit these `inputs` by the Kalman smoother: the level, their splines, and the variances of all inputs."""
        variances = np.zeros_like(start)
        if not len(inputs):
            return float(y.mean()), start[inputs], variances
        backfitter = Backfitter(Points(self.points.axes.take(inputs), self.points.s[inputs]), self.sampling)
        fit = backfitter.fit(y[None], self.smoothing, start[inputs, :, None])
        variances[inputs] = fit.variances[..., 0]
        return float(fit.level[0] + fit.residuals.mean(dtype=float)), fit.values[..., 0], variances


def _model(features: Features, terms: Integers, coefficients: Floats, offset: float) -> FittedFunction:
    """With only the features that the terms use."""
    used, terms = _series.renumber(terms, np.zeros(len(features)))
    return FittedFunction(features.take(used), terms, coefficients, np.zeros(len(used)), np.zeros(len(used)), offset)
