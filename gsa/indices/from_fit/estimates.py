"""Indices from a fit, with their confidence intervals. Inputs are independent."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gsa.arrays import Floats, Integers, mean_square
from gsa.indices.from_fit.correlation import Effects, correlation_margins
from gsa.indices.from_fit.decomposition import Decomposition, Variances
from gsa.indices.from_fit.integration import input_sets, tail_margins
from gsa.indices.from_fit.intervals import ShareEstimator
from gsa.metamodel.additive.backfit import Additive, Backfitter
from gsa.metamodel.data.table import transposed
from gsa.metamodel.functions.model import FitOnSample
from gsa.metamodel.training_set import Settings, TrainingSet
from redform_core.compiled import kernel

_PAIRS = 6  # the largest pairs get standard errors of their own; the rest borrow from the last of them
_NEGLIGIBLE = 1e-6
_ROUNDING = 1e-20  # a smaller share is that of a pair which the model does not hold


@dataclass(frozen=True)
class Indices:
    """One output's part of `Anova`. The first six have a leading axis of estimate, lower bound and upper bound."""

    first_order: Floats
    total_order: Floats
    shapley: Floats
    pair: Floats
    group_first_order: Floats
    group_total_order: Floats
    structural: Floats
    correlated: Floats
    unexplained: float

    @classmethod
    def undefined(cls, inputs: int, groups: int) -> "Indices":
        shapes = [(3, inputs)] * 3 + [(3, inputs, inputs)] + [(3, groups)] * 2 + [(inputs,)] * 2
        return cls(*(np.full(shape, np.nan) for shape in shapes), np.nan)  # type: ignore[call-arg, arg-type]


def independent_indices(
    fit: FitOnSample, parts: Decomposition, variances: Variances, sample: TrainingSet, settings: Settings
) -> Indices:
    d, groups, g = len(parts), settings.groups, len(settings.groups)
    largest = _largest_pairs(variances.pairs, _ROUNDING * (1 + variances.closed[0]))  # outputs have variance 1
    values = parts.on_sample(fit.table, largest, input_sets(d, groups))
    known = np.concatenate([variances.first, variances.pairs[*largest.T], variances.total, variances.closed])
    start, whole = d + len(largest), 2 * d + len(largest)  # the rows of the first total effect, and of the whole fit
    totals = np.zeros(len(known), bool)
    totals[start:whole] = totals[whole + 1 + g :] = True
    if g:
        values[-g:], known[-g:] = values[whole] - values[-g:], known[whole] - known[-g:]
    shares = ShareEstimator(
        known[whole, None], values[whole, None], fit.residuals[None], fit.errors[None], sample.sampling,
        settings.confidence,
    )  # fmt: skip
    found = shares.estimate(known[None], values[None], totals)
    first, group_first = found[..., :d], found[..., whole + 1 : whole + 1 + g]
    total = shares.widen_total(found[..., start:whole], first)
    group_total = shares.widen_total(found[..., -g:], group_first) if g else group_first
    if sample.linear is not None:
        cuts = [d, start, whole, whole + 1, whole + 1 + g]
        parted = map(Effects, np.split(known[None], cuts, axis=1), np.split(values[None], cuts, axis=1))
        mains, _, total_effects, everything, group_mains, group_effects = parted
        margins = partial(correlation_margins, everything, noise=shares.residual_variance, sample=sample)
        first, total = np.clip([first, total] + margins(mains, total_effects, np.eye(d, dtype=bool)), 0, 1)
        group_margins = margins(group_mains, group_effects, groups)
        group_first, group_total = np.clip([group_first, group_total] + group_margins, 0, 1)
    first, total, variance = first[:, 0], total[:, 0], shares.variance.item()
    tail_errors = tail_margins(fit.model, variances, mean_square(fit.errors), sample)
    first, total = np.clip([first, total] + tail_errors[:, None] * [[0], [-1], [1]], 0, 1)
    pair = _pairs(variances.pairs / variance, largest, found[:, 0, d:start])
    shapley = _shapley(first, total, pair[0], 1 - mean_square(fit.residuals) / variance)
    return Indices(
        first, total, shapley, pair, group_first[:, 0], group_total[:, 0], first[0], np.zeros(d),
        shares.unexplained.item(),
    )  # fmt: skip


def additive_indices(
    fit: Additive, backfitter: Backfitter, y: Floats, sample: TrainingSet, settings: Settings
) -> tuple[Floats, list[Indices]]:
    """For all outputs `y` of an additive fit at once: the means of the f_i (outputs, inputs), and the indices."""
    d, groups, sampling = len(fit.values), settings.groups.astype(np.float32), sample.sampling
    weights, covariances = sample.spline_moments
    means = np.ascontiguousarray((weights[:, None] @ fit.values)[:, 0].T)
    centred = fit.values - means.T[:, None]
    of_fit = np.einsum("ikl,ikl->il", centred, covariances @ centred).T
    residuals, errors = transposed(fit.residuals), transposed(fit.errors)
    fitted = np.subtract(y, (fit.level + means.sum(axis=1))[:, None], out=np.empty_like(residuals))
    fitted -= residuals
    shares = ShareEstimator(of_fit.sum(axis=1), fitted, residuals, errors, sampling, settings.confidence)
    variances = of_fit - fit.freedom.T * np.vecdot(residuals, errors)[:, None] / y.shape[1] ** 2  # less their noise
    if len(groups) or len(sampling.probes) or sampling.blocks is not None:
        mains = backfitter.points.splines(centred)
        first, group_first = shares.estimate(variances, mains), shares.estimate(variances @ groups.T, groups @ mains)
    else:
        at_knots = centred.astype(np.float32).transpose(2, 0, 1)
        first = shares.estimate_pooled(variances, fit.shrinkage.T, at_knots, backfitter.pooled)
        group_first = first[..., :0]
    total, group_total = shares.widen_total(first, first), shares.widen_total(group_first, group_first)
    if sample.linear is not None:
        everything = Effects(of_fit.sum(axis=1, keepdims=True), fitted[:, None])
        margins = partial(correlation_margins, everything, noise=shares.residual_variance, sample=sample)
        each, sums = Effects(of_fit, mains), Effects(of_fit @ groups.T, groups @ mains)
        first, total = np.clip([first, total] + margins(each, each, np.eye(d, dtype=bool)), 0, 1)
        group_first, group_total = np.clip([group_first, group_total] + margins(sums, sums, settings.groups), 0, 1)
    by_output = (each.swapaxes(0, 1) for each in (first, total, group_first, group_total))
    tables = zip(*by_output, shares.unexplained[:, 0], strict=True)
    pair, correlated = np.zeros((3, d, d)), np.zeros(d)
    return means, [Indices(s, t, s, pair, gs, gt, s[0], correlated, u) for s, t, gs, gt, u in tables]


@kernel
def _largest_pairs(variances: Floats, least: float) -> Integers:
    """(pairs, 2), by falling variance above the `least`."""
    largest, bound = np.zeros((_PAIRS, 2), np.int64), np.inf
    for k in range(_PAIRS):
        best = least
        for i in range(len(variances)):
            for j in range(i + 1, len(variances)):
                if best < variances[i, j] < bound:
                    best, largest[k, 0], largest[k, 1] = variances[i, j], i, j
        if best == least:
            return largest[:k]
        bound = best
    return largest


def _pairs(shares: Floats, largest: Integers, measured: Floats) -> Floats:
    """All pairs with their bounds, from the `measured` ones. A standard error grows as the root of its index."""
    shares[shares <= _NEGLIGIBLE] = 0
    unit = (measured[2, -1] - measured[0, -1]) / np.sqrt(max(measured[0, -1], _NEGLIGIBLE)) if len(largest) else 0
    pair = (shares + np.sqrt(shares) * np.array([0, -unit, unit])[:, None, None]).clip(0, 1)
    pair[:, largest[:, 0], largest[:, 1]] = pair[:, largest[:, 1], largest[:, 0]] = measured
    return pair


def _shapley(first: Floats, total: Floats, pair: Floats, explained: float) -> Floats:
    """The sum, over the components that hold an input, of their share over their order.

    What lies above the pairs is split by its mean order, which is exact up to order three and keeps the sum.
    """
    pairs = pair.sum(axis=1)
    higher = np.maximum(total[0] - first[0] - pairs, 0)
    rest = max(explained - first[0].sum() - pairs.sum() / 2, 0)
    value = first[0] + pairs / 2 + higher * (min(rest / higher.sum(), 1 / 3) if higher.any() else 0)
    return (value + (first - first[0] + total - total[0]) / 2).clip(0, 1)
