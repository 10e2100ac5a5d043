"""The error of a sparse expansion, measured on rows that its selection of terms never saw.

Selection finds terms even in noise, and leaving out a row from the coefficients alone does not show that. With few
rows, the whole selection is repeated without each fold. With many, one part is held out from it altogether.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gsa.arrays import Floats, Mask, mean_square
from gsa.metamodel.data.sampling_scheme import SamplingScheme, few_rows_decide_error
from gsa.metamodel.extrapolation import Limits
from gsa.metamodel.functions.logs import Log
from gsa.metamodel.functions.model import FitOnSample
from gsa.metamodel.functions.points import Points
from gsa.metamodel.sparse.dictionary import Dictionary
from gsa.metamodel.sparse.transforms import TransformedFit, select_transform

_PARTS = 8
_FEWER_FOLDS, _FEWER_FOLDS_ROWS = 5, 200  # with so many rows, a fit to four fifths is nearly as good, and quicker
_MANY_ROWS = 1000  # from here on, one part has over 120 rows, which is enough to measure an error
_MOST_HELD_OUT = 4096  # more would measure it no better, and be missed by the fit
_NOISY = 0.6  # an unexplained share at which an envelope follows the size of the noise, and passes that off as effects
_CLEARLY = 0.9  # an error below this share of another is clearly lower
_CERTAIN = 1e-6  # an unexplained share that chance does not reach, so that it needs no cross-validation
_MOST_LEVERAGE = 0.99  # beyond it a row has terms of its own, and fitting it exactly shows nothing


class Part(NamedTuple):
    """Some of the rows, with the features there."""

    rows: Mask
    dictionary: Dictionary
    sampling: SamplingScheme


@dataclass(frozen=True)
class Splits:
    """The rows on which terms are selected, and what is left of them without each fold. All outputs share these."""

    points: Points
    training: Part
    folds: list[Part]
    """Empty if a part is held out."""

    @property
    def hides_interactions(self) -> bool:
        """Whether several inputs mostly hold one value. Their products then differ from main effects in few rows."""
        axes = self.points.axes
        return bool(np.sum(self.training.dictionary.mostly_tied & (axes.distinct > 2) & (axes.levels == 0)) > 1)

    @classmethod
    def of(cls, points: Points, sampling: SamplingScheme) -> "Splits":
        def part(rows: Mask) -> Part:
            some = points if rows.all() else points.take(rows)
            return Part(rows, Dictionary(some), sampling.take(rows, fewest_blocks=3))

        n = len(points)
        if n >= _MANY_ROWS:
            rows = sampling.parts(points.s, max(_PARTS, n // _MOST_HELD_OUT)) > 0
            return cls(points, part(rows | _unseen_ends(points, rows)), [])
        labels = sampling.parts(points.s, _PARTS if n < _FEWER_FOLDS_ROWS else _FEWER_FOLDS)
        return cls(points, part(np.ones(n, bool)), [part(labels != label) for label in np.unique(labels)])


def _unseen_ends(points: Points, rows: Mask) -> Mask:
    """The rows with an end value of a count or another tied input, where none of these `rows` has that value.

    Such a value may lie far from the next, and the fit would be extrapolated to it.
    """
    s = points.s[(points.axes.distinct < len(points) / 2) & (points.axes.levels == 0)]
    at_end = np.concatenate([s == s.min(axis=1, keepdims=True), s == s.max(axis=1, keepdims=True)])
    unseen = at_end[~at_end[:, rows].any(axis=1)].any(axis=0)
    return np.asarray(unseen & (2 * unseen.sum() < np.count_nonzero(~rows)))  # most must stay held out


def validated_fit(
    splits: Splits, y: Floats, order: int, scales: Sequence[Log | None]
) -> tuple[TransformedFit, FitOnSample]:
    """The best fit on any of the `scales`, whose first is None, the raw one.

    Logs are chosen on a forecast of their error. With few rows, or where the finished fit does not bear that out, they
    must also beat the raw scale in cross-validation. Under heavy tails a few rows decide the squared error, however
    good a fit is elsewhere, so either that or the absolute error must be clearly lower. A fit that is worse than the
    mean keeps only sure terms.
    """
    rows, dictionary, sampling = splits.training
    fits = [TransformedFit(dictionary, sampling, y[rows], order, log) for log in scales]
    best = select_transform(fits)
    raw_so_far = np.inf if best.log is None else fits[0].error() * len(best.y) / y.var()
    del fits  # their columns are most of the memory
    fit = _tested(best.fit(), splits, y, order, best.log, sure=False)
    unexplained, is_heavy = mean_square(fit.errors) / y.var(), few_rows_decide_error(y)
    if best.log is not None and unexplained > (_CERTAIN if splits.folds else min(_CLEARLY * raw_so_far, _NOISY)):
        raw = validated_fit(splits, y, order, [None])
        sizes, raw_sizes = np.abs(fit.errors), np.abs(raw[1].errors) + 1e-100
        absolute, squared = sizes.mean() / raw_sizes.mean(), mean_square(sizes) / mean_square(raw_sizes)
        is_better = min(absolute, squared) < _CLEARLY if is_heavy else squared <= 1 and unexplained <= _NOISY
        return (best, fit) if is_better else raw
    if unexplained > 1 and not is_heavy:
        best = _selected(splits.training, y, order, None, sure=True)
        fit = _tested(best.fit(), splits, y, order, None, sure=True)
    return best, fit


def _selected(part: Part, y: Floats, order: int, log: Log | None, sure: bool) -> TransformedFit:
    fit = TransformedFit(part.dictionary, part.sampling, y[part.rows], order, log)
    if sure:
        fit.selection.keep_sure_terms()
    return fit


def _tested(fit: FitOnSample, splits: Splits, y: Floats, order: int, log: Log | None, sure: bool) -> FitOnSample:
    """`fit` at all the rows, with errors whose mean square is that on unseen rows, or the leave-out one if larger."""
    if splits.folds:
        is_interpolated = np.any(np.abs(fit.errors) * (1 - _MOST_LEVERAGE) > np.abs(fit.residuals))
        if mean_square(fit.errors) < _CERTAIN * y.var() and not is_interpolated:
            return fit
        predicted = np.empty(len(y))
        for fold in splits.folds:
            predicted[~fold.rows] = y[fold.rows].mean()
            if np.ptp(y[fold.rows]) > 0:
                model = _selected(fold, y, order, log, sure).fit().model
                predicted[~fold.rows] = splits.points.take(~fold.rows, [model]).evaluate(model)
        errors = _errors(y, predicted, y)
        return replace(fit, errors=errors * np.sqrt(max(mean_square(fit.errors) / (mean_square(errors) + 1e-300), 1)))
    rows, (residuals, errors) = splits.training.rows, np.empty((2, len(y)))
    held_out = splits.points.take(~rows, [fit.model])
    residuals[~rows] = errors[~rows] = _errors(y[~rows], held_out.evaluate(fit.model), y)
    residuals[rows] = fit.residuals
    errors[rows] = fit.errors * np.sqrt(max(mean_square(errors[~rows]) / (mean_square(fit.errors) + 1e-300), 1))
    table = np.empty((len(fit.table), len(y)), np.float32)
    table[:, rows], table[:, ~rows] = fit.table, held_out.table(fit.model.features)
    return replace(fit, table=table, residuals=residuals, errors=errors)


def _errors(actual: Floats, predicted: Floats, y: Floats) -> Floats:
    """Of predictions that are clipped as those of the finished fit would be."""
    within_range = actual - np.clip(predicted, y.min(), y.max())
    return actual - np.clip(predicted, *Limits.of(y, mean_square(within_range)).bounds)
