"""A search finds something even in noise. These checks keep that out of the indices and out of R^2."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gsa.anova.arrays import Floats, mean_square
from gsa.anova.data.sampling import Sampling, tail_weight
from gsa.anova.functions.logs import Log
from gsa.anova.functions.model import Fit
from gsa.anova.functions.points import Points
from gsa.anova.tensor.basis import Dictionary
from gsa.anova.tensor.scales import Contender, race

_FEW_ROWS = 64
_FOLDS = 10
_NOISY = 0.6  # an unexplained share at which an envelope follows the size of the noise, and passes that off as effects
_CERTAIN = 1e-6  # an unexplained share that chance does not reach


def guarded_fit(
    dictionary: Dictionary, sampling: Sampling, y: Floats, order: int, scales: Sequence[Log | None]
) -> tuple[Contender, Fit]:
    """The best fit on any of the `scales`, where None is the raw one. One worse than the mean keeps only sure terms.

    Heavy tails are exempt: there a few rows decide the error, however good the fit is elsewhere.
    """
    winner = race([Contender(dictionary, sampling, y, order, log) for log in scales])
    fit = winner.fit()
    rows, inputs = len(y), len(dictionary.points.s)
    if rows < max(_FEW_ROWS, 2 * inputs) and _unexplained(fit, y) > _CERTAIN:
        fit = replace(fit, errors=_held_out_errors(dictionary.points, sampling, y, order, winner.log))
    if (unexplained := _unexplained(fit, y)) < _NOISY or None not in scales or tail_weight(y) > 0.5:
        return winner, fit
    if winner.log is not None:
        return guarded_fit(dictionary, sampling, y, order, [None])
    if unexplained > 1:
        winner = Contender(dictionary, sampling, y, order)
        winner.search.keep_sure_terms()
        fit = winner.fit()
    return winner, fit


def _unexplained(fit: Fit, y: Floats) -> float:
    return mean_square(fit.errors) / float(y.var())


def _held_out_errors(points: Points, sampling: Sampling, y: Floats, order: int, log: Log | None) -> Floats:
    """Repeat the search without each fold: in few rows, no formula tells how much the choice of terms flatters.

    Predictions are held to the range of y, or one row at the edge of the sample would decide the verdict.
    """
    folds = (np.arange(len(y)) if sampling.blocks is None else sampling.blocks) % _FOLDS
    errors = np.empty(len(y))
    for fold in np.unique(folds):
        out = folds == fold
        kept = Points(points.axes, points.s.compress(~out, axis=1))
        errors[out] = y[out] - y[~out].mean()
        if np.ptp(y[~out]) > 0:
            model = Contender(Dictionary(kept), replace(sampling, blocks=None), y[~out], order, log).fit().model
            predicted = Points(points.axes, points.s[:, out], [model]).evaluate(model)
            errors[out] = y[out] - np.clip(predicted, y.min(), y.max())
    return errors
