"""The work of one task: fit a tile of outputs that share their rows, and take their indices."""

from dataclasses import dataclass, replace

import numpy as np

from gsa.anova.surrogates import Surrogate
from gsa.arrays import Floats, mean_square
from gsa.indices.from_fit.decomposition import Decomposition, Variances
from gsa.indices.from_fit.estimates import Indices, additive_indices, independent_indices
from gsa.indices.from_fit.integration import decompose
from gsa.metamodel.additive import models as additive
from gsa.metamodel.additive.backfit import Backfitter
from gsa.metamodel.data.sampling_scheme import has_heavy_tails
from gsa.metamodel.extrapolation import Limits
from gsa.metamodel.functions.logs import Log, log_of, plain_log
from gsa.metamodel.functions.model import FitOnSample, FittedFunction
from gsa.metamodel.sparse import held_out as sparse
from gsa.metamodel.sparse.held_out import Splits
from gsa.metamodel.sparse.transforms import logged_model
from gsa.metamodel.sparse.tuning import FEW_INPUTS
from gsa.metamodel.ssanova.basis import SplineBasis
from gsa.metamodel.ssanova.cross_validation import logged_fit, validated_fit
from gsa.metamodel.ssanova.fitter import SplineFitter
from gsa.metamodel.training_set import Settings, TrainingSet

_SHOWN = 1 / 3  # interactions are extrapolation if a fit without them leaves less than this share of their variance
_FLAT = 1e-4  # an output that varies by less than this share of its size is proportional to its log


@dataclass(frozen=True)
class OutputAnalysis:
    surrogate: Surrogate
    indices: Indices
    heavy_tailed: bool = False
    log: Log | None = None
    log_indices: Floats | None = None  # (2, inputs): first-order and total
    on_contrasts: bool = False  # a factorial design's fit has replaced that of the method asked for
    dependent: bool = False  # the inputs are dependent in this output's rows
    notes: tuple[str, ...] = ()  # on what its design can show. Each goes on from "For y, "


def analyse(task: tuple[TrainingSet, Settings, Floats]) -> list[OutputAnalysis]:
    """Fit each row of the task's array as an output, by the method that its training set was prepared for."""
    sample, settings, outputs = task
    if isinstance(sample.fitter, Splits):
        analyses = [_sparse_expansion(sample, sample.fitter, settings, y) for y in outputs]
    elif isinstance(sample.fitter, SplineBasis):
        analyses = [_spline_anova(sample, sample.fitter, settings, y) for y in outputs]
    else:
        additive_fit = _additive_in_logs if settings.scale == "log" else _additive
        analyses = additive_fit(sample, sample.fitter, settings, outputs)
    pairs = zip(analyses, has_heavy_tails(outputs), strict=True)
    return [replace(each, heavy_tailed=True) if is_heavy else each for each, is_heavy in pairs]


def _sparse_expansion(sample: TrainingSet, splits: Splits, settings: Settings, y: Floats) -> OutputAnalysis:
    """Where logs are asked for, they get a fit of their own, and the better scale gives the raw indices."""
    forced, (rows, dictionary, sampling) = settings.scale == "log", splits.training
    free = settings.scale == "auto" and settings.order > 1
    usual = log_of(y) if forced or (free and len(splits.points.s) <= FEW_INPUTS) else None
    scales: list[Log | None] = [None]
    if (forced or free) and not _is_flat(y):
        scales += [plain_log(y), *([usual] if usual is not None and usual.form == "logskew" else [])]
    best, fit = sparse.validated_fit(splits, y, settings.order, scales)
    log, logged = best.log, None if forced else best.logged()
    del best  # its columns are most of the memory
    if splits.hides_interactions and settings.order > 1:
        plain = sparse.validated_fit(splits, y, 1, [None])[1]
        if mean_square(plain.errors) < max(mean_square(fit.errors), _SHOWN * _interactions(fit.model, sample)):
            fit, log, logged = plain, None, None
    if forced:
        log, logged = usual, logged_model(dictionary, sampling, usual(y[rows]), settings.order) if usual else None
    return _with_logs(analysis_of(fit, y, sample, settings), log, logged, y, sample)


def _interactions(model: FittedFunction, sample: TrainingSet) -> float:
    """The variance that a model has beyond its main effects."""
    variances = decompose(model, sample, np.inf)[1]
    return float(variances.closed[0] - variances.first.sum())


def _spline_anova(sample: TrainingSet, basis: SplineBasis, settings: Settings, y: Floats) -> OutputAnalysis:
    """Logs that are asked for get a fit of their own, and the better scale gives the raw indices."""
    fitter = SplineFitter(basis, basis.points, sample.sampling, settings.order, settings.smoothing)
    may_log = settings.scale == "log" or (settings.scale == "auto" and settings.order > 1)
    log, fit = validated_fit(fitter, y, [None, plain_log(y)] if may_log and not _is_flat(y) else [None])
    log = log_of(y) if settings.scale == "log" else log
    logged = logged_fit(fitter, log(y)) if log and not sample.dependent else None
    return _with_logs(analysis_of(fit, y, sample, settings), log, logged, y, sample)


def _additive(sample: TrainingSet, backfitter: Backfitter, settings: Settings, outputs: Floats) -> list[OutputAnalysis]:
    fit = backfitter.fit(outputs, settings.smoothing)
    if sample.dependent:
        fits = additive.raw_fits(fit, backfitter.points)
        return [analysis_of(each, y, sample, settings) for each, y in zip(fits, outputs, strict=True)]
    means, indices = additive_indices(fit, backfitter, outputs, sample, settings)
    parts = map(Decomposition, additive.raw_models(fit), means, np.zeros_like(means), means)
    return list(map(OutputAnalysis, map(Surrogate, parts, additive.bands(fit)), indices))


def _additive_in_logs(
    sample: TrainingSet, backfitter: Backfitter, settings: Settings, outputs: Floats
) -> list[OutputAnalysis]:
    """The log of a square has lost the sign, so such an output keeps its raw fit beside the logged one."""
    analyses = _additive(sample, backfitter, settings, outputs)
    for k, y in enumerate(outputs):
        if log := log_of(y):
            logged = backfitter.fit(log(y)[None], settings.smoothing)
            if log.form != "logsquared" and not _is_flat(y):
                fit = additive.corrected_fit(backfitter, y, log, logged, settings.smoothing)
                analyses[k] = analysis_of(fit, y, sample, settings)
            noise = float(np.mean(logged.residuals**2))
            analyses[k] = _with_logs(analyses[k], log, (additive.raw_models(logged)[0], noise), y, sample)
    return analyses


def analysis_of(fit: FitOnSample, y: Floats, sample: TrainingSet, settings: Settings) -> OutputAnalysis:
    """Decompose a fit of `y` within the limits of the extrapolation rule, and take its indices."""
    limits = Limits.of(y, mean_square(fit.errors), mean_square(fit.residuals))
    parts, variances = decompose(fit.model, sample, np.inf if sample.dependent else limits.variance, settings.groups)
    if sample.dependent:  # the rest is left to `gsa.indices.dependent`
        blank = Indices.undefined(len(parts), len(settings.groups))
        indices, band = replace(blank, unexplained=mean_square(fit.errors) / y.var()), fit.band
    else:
        indices = independent_indices(fit, parts, variances, sample, settings)
        band = np.hypot(fit.band, _averaging_errors(variances, sample)[:, None], dtype=fit.band.dtype)
    return OutputAnalysis(Surrogate(parts, band, bounds=limits.bounds), indices)


def _averaging_errors(variances: Variances, sample: TrainingSet) -> Floats:
    """By input: the standard error of a main effect that averages its interactions over the sample's own values."""
    weights, rows = sample.quadrature.weights, sample.sampling.rows
    most = weights.max(axis=1)
    is_balanced = np.isclose(most * np.count_nonzero(weights, axis=1), 1) & (most * rows > 1.5)  # as in a factorial
    sampled = sample.quadrature.estimated & ~is_balanced
    return np.sqrt((variances.total - variances.first).clip(0) * (sampled.sum() > sampled) / rows)


def _with_logs(
    analysis: OutputAnalysis,
    log: Log | None,
    logged: tuple[FittedFunction, float] | None,
    y: Floats,
    sample: TrainingSet,
) -> OutputAnalysis:
    """`logged` is a model of the logged output and its residual variance."""
    if log is None or logged is None or sample.dependent:
        return replace(analysis, log=log)
    variances = decompose(logged[0], sample, Limits.of(log(y), logged[1], logged[1]).variance)[1]
    return replace(analysis, log=log, log_indices=variances.shares(logged[1]))


def _is_flat(y: Floats) -> bool:
    return bool(np.ptp(y) < _FLAT * np.abs(y).max())
