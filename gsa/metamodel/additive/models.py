"""Additive fits as models, on the raw scale or on the log scale with a raw correction."""

from dataclasses import replace
from functools import partial

import numpy as np

from gsa.arrays import Floats
from gsa.metamodel.additive.backfit import Additive, Backfitter
from gsa.metamodel.data.table import transposed
from gsa.metamodel.functions.features import Features, Kind
from gsa.metamodel.functions.logs import Log
from gsa.metamodel.functions.model import FitOnSample, FittedFunction
from gsa.metamodel.functions.points import Points

_CONSTANT_TERM = np.full((1, 2), -1)


def bands(fit: Additive) -> Floats:
    """(outputs, inputs, knots): the standard errors of the main effects."""
    noise = np.einsum("nl,nl->l", fit.residuals, fit.errors) / len(fit.errors)
    return np.sqrt(fit.variances.astype(np.float32) * noise).transpose(2, 0, 1)


def raw_models(fit: Additive) -> list[FittedFunction]:
    """y = f0 + sum f_i, for each output."""
    d = len(fit.values)
    inputs, kinds, zeros, ones = np.arange(d), np.full(d, Kind.SPLINE), np.zeros(d), np.ones(d)
    by_output = transposed(fit.values.reshape(-1, len(fit.level))).reshape(len(fit.level), d, -1)
    features = partial(Features, inputs, kinds, zeros, zeros, zeros, ones)
    return [
        FittedFunction(features(splines), _CONSTANT_TERM, zeros[:1], zeros, ones, level)
        for splines, level in zip(by_output, fit.level, strict=True)
    ]


def raw_fits(fit: Additive, points: Points) -> list[FitOnSample]:
    rows = zip(raw_models(fit), fit.residuals.T, fit.errors.T, bands(fit), strict=True)
    return [FitOnSample(model, points.table(model.features), *rest) for model, *rest in rows]


def corrected_fit(backfitter: Backfitter, y: Floats, log: Log, logged: Additive, smoothing: str) -> FitOnSample:
    """y = offset + a exp(sum f_i) + sum g_i: the f_i are those of the `logged` fit, and the g_i fit what it leaves."""
    envelope, shifted = np.exp(log(y) - logged.residuals[:, 0] - logged.level), y - log.offset
    amplitude = np.array([envelope @ shifted / (envelope @ envelope)])
    correction = backfitter.fit((shifted - amplitude * envelope)[None], smoothing)
    errors = replace(correction, leverages=np.maximum(logged.leverages, correction.leverages)).errors
    d, splines = len(logged.values), np.concatenate([logged.values, correction.values])[..., 0]
    features, first = Features.of_splines(np.tile(np.arange(d), 2), splines), np.repeat([1.0, 0.0], d)
    model = FittedFunction(features, _CONSTANT_TERM, amplitude, first, 1 - first, log.offset + correction.level[0])
    band = np.maximum(bands(correction), np.float32(abs(amplitude[0])) * bands(logged))[0]
    return FitOnSample(model, backfitter.points.table(features), correction.residuals[:, 0], errors[:, 0], band)
