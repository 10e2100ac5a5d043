"""Matplotlib figures of a result. Each function draws on the axes `ax`, or on a new figure, and returns the axes.

What each one shows, and its arguments, are those of the function of the same name in `gsa.report.describe`.
"""

import inspect
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gsa.report import figure_contents
from gsa.report.describe import effects, filters, identification, indices, outputs, overview, region, responses
from gsa.report.describe.names import Names
from gsa.report.describe.selection import VISIBLE_INDEX
from gsa.report.describe.view import DrawsView, ResultView
from gsa.report.elements import Chart
from gsa.report.render.axes import draw
from gsa.report.render.figure_files import FORMATS as FORMATS
from gsa.report.render.figure_files import save_groups
from gsa.report.render.labels import label
from gsa.result import ResultData
from redform_core.parallel import Progress
from redform_core.storage import OutputFolder

if TYPE_CHECKING:
    from gsa.identifiability.result import Identification


def _drawing(describe: Callable[..., Chart]) -> Callable[..., Axes]:
    """The function that draws a described chart. For a filter, a DataFrame of inputs can stand for the result."""

    def figure(result: Any, *arguments: Any, legend: bool = True, ax: Axes | None = None, **named: Any) -> Axes:
        view = DrawsView(result, Names()) if isinstance(result, pd.DataFrame) else ResultView(result)
        return draw(describe(view, *arguments, **named), ax, legend)

    # So that help() shows the chart's own name, arguments and docstring.
    result, _, legend, ax, _ = inspect.signature(figure).parameters.values()
    _, *own = inspect.signature(describe).parameters.values()
    signature = inspect.Signature([result, *own, legend, ax], return_annotation=Axes)
    figure.__name__ = figure.__qualname__ = getattr(describe, "func", describe).__name__
    figure.__doc__, figure.__dict__["__signature__"] = getattr(describe, "func", describe).__doc__, signature
    return figure


histogram = _drawing(outputs.histogram)
output_cdf = _drawing(outputs.output_cdf)
fitted_against_actual = _drawing(outputs.fitted_against_actual)
main_effect = _drawing(effects.main_effect)
effect_bars = _drawing(effects.effect_bars)
interaction_surface = _drawing(effects.interaction_surface)
interaction_matrix = _drawing(partial(indices.interaction_matrix, top=8))
index_bars = _drawing(indices.index_bars)
log_index_bars = _drawing(indices.log_index_bars)
morris_bars = _drawing(indices.morris_bars)
prior_against_posterior = _drawing(indices.prior_against_posterior)
box_plots = _drawing(indices.box_plots)
heat_map = _drawing(indices.heat_map)
summary = _drawing(overview.summary)
fan_chart = _drawing(responses.fan_chart)
horizon_effects = _drawing(responses.horizon_effects)
horizon = _drawing(responses.horizon)
group_cdfs = _drawing(filters.group_cdfs)
correlated_pair = _drawing(filters.correlated_pair)
determinacy_region = _drawing(region.determinacy_region)
decile_cdfs = _drawing(filters.decile_cdfs)
fit_cdfs = _drawing(filters.fit_cdfs)
fit_errors = _drawing(filters.fit_errors)
trade_offs = _drawing(filters.trade_offs)


def main_effects(
    result: ResultData, output: str, inputs: Sequence[str] | None = None, *, ax: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """A panel for each of `inputs`; by default the leading ones, as many as there are axes or else up to four."""
    view = ResultView(result)
    if ax is None:
        from matplotlib import pyplot

        inputs = inputs or view.leading_inputs(output, 4, VISIBLE_INDEX)
        size = 0.4 + 2.5 * len(inputs), 2.9
        figure, grid = pyplot.subplots(1, len(inputs), figsize=size, squeeze=False, layout="constrained")
        figure.suptitle(label(view.names.full(output, ": "), 36))
        ax = grid[0]
    panels = np.ravel(np.array(ax, object))
    charts = effects.main_effects(view, output, inputs or view.leading_inputs(output, len(panels)))
    for panel, chart in zip(panels, charts, strict=False):
        draw(chart, panel)
        if panel is not panels[0]:
            panel.set_ylabel("")
    return ax


def identification_strength(found: "Identification", *, ax: Axes | None = None) -> Axes:
    """The strength of each parameter, weakest first, beside what it would be if all other parameters were known."""
    return draw(identification.strength(found), ax)


def save_figures(
    result: ResultData,
    folder: OutputFolder,
    formats: Sequence[str] = ("png",),
    progress: Progress | None = None,
    *,
    brief: bool = False,
    executor: Executor | None = None,
) -> list[str]:
    """Write the figures under figures/, delete those of an earlier run, and return the files' names.

    The three leading outputs, and the first three filters of each kind, get a figure of their own; if `brief`, one.
    An `executor` with processes draws several at once. Matplotlib cannot draw on threads.
    """
    caps = figure_contents.BRIEF if brief else figure_contents.FULL
    return save_groups(figure_contents.result_figures(result, caps), folder, formats, progress, executor=executor)
