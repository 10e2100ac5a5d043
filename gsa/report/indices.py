"""Each output's charts of indices. Every function serves all outputs at once, as there can be hundreds."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gsa.display import captions, selection
from gsa.report import charts
from gsa.report.charts import ByOutput, Html

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.results import Result


def shares(anova: "Anova", html: Html) -> ByOutput:
    series, labels = selection.index_series(anova), list(map(html, anova.inputs))
    numbers = np.array([[frame.to_numpy() for frame in frames] for frames in series.values()])
    importance, unexplained = selection.importance(anova).to_numpy(), anova.unexplained.to_numpy()
    for row, output in selection.varying(anova).items():
        order = selection.leading(importance[row], selection.MOST_BARS)
        values, lower, upper = numbers[:, :, row, order].swapaxes(0, 1)
        title = f"Shares of variance ({captions.unexplained(unexplained[row])})"
        intervals = {"lower": charts.pack(lower), "upper": charts.pack(upper)}
        yield output, charts.bars(title, [labels[i] for i in order], list(series), values, **intervals)
    in_logs = {"first-order": anova.log_first_order, "total": anova.log_total_order}
    yield from _bars("Shares of the variance of the log", in_logs, np.fmax(*in_logs.values()), html)


def screening(result: "Result", html: Html) -> ByOutput:
    if (found := result.screening) is not None:
        yield from _bars("Morris elementary effects", selection.morris_series(found), found.measure, html)


def prior_against_posterior(result: "Result", html: Html) -> ByOutput:
    if result.prior_ranking is not None and result.anova is not None:
        series = {"posterior": result.ranking, "prior": result.prior_ranking.reindex_like(result.ranking)}
        yield from _bars("Prior against posterior", series, np.fmax(*series.values()), html)


def horizons(result: "Result", html: Html) -> ByOutput:
    for periods, scores, quantity, across in selection.along_horizon(result):
        values = scores.to_numpy().T
        order = selection.leading(np.fmax.reduce(values, axis=1), selection.MOST_LINES, selection.VISIBLE_INDEX)
        title, labels = f"Along the horizon: {quantity}", list(map(html, scores.columns[order]))
        chart = charts.lines(title, across, periods, values[order], labels, markers=True)
        yield from ((output, chart | {"mark": period}) for output, period in periods.to_dict().items())


def _bars(title: str, series: dict[str, pd.DataFrame], rank: pd.DataFrame, html: Html) -> ByOutput:
    """Of the inputs that lead in `rank`, for the outputs that have one."""
    rank = rank.dropna(how="all")
    values = np.stack([frame.reindex_like(rank).to_numpy() for frame in series.values()], axis=1)
    labels = list(map(html, rank.columns))
    for output, ranks, rows in zip(rank.index.tolist(), rank.to_numpy(), values, strict=True):
        order = selection.leading(ranks, selection.MOST_BARS)
        yield output, charts.bars(title, [labels[i] for i in order], list(series), rows[:, order])
