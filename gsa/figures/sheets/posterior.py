"""The figures of an estimate: prior against posterior, and traces."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from gsa.display.names import Names
from gsa.figures.labels import Labels
from gsa.figures.sheets.sheet import Sheet
from gsa.figures.style import axes
from redform.parallel import slices
from samplers import plots
from samplers.diagnostics.sample import as_sample

if TYPE_CHECKING:
    from dsge import Estimate

_PANELS = 20


def posterior_sheets(estimate: "Estimate") -> list[Sheet]:
    if estimate.chains is None:
        return []
    sample, labels = as_sample(estimate.chains), Labels(Names.of_model(estimate.model))
    priors = estimate.model.priors if estimate.model else {}
    laws = {name: priors[name] if name in priors and priors[name].shape else None for name in sample.names}

    def pages(name: str, title: str, plot: Callable[..., Any], legend: bool = False) -> list[Sheet]:
        panels = [partial(_panel, partial(plot, sample, name), labels.full(name)) for name in sample.names]
        return [Sheet(name, title, panels[page], legend=legend) for page in slices(len(panels), _PANELS)]

    sheets = pages("densities", "Prior and posterior", partial(plots.densities, prior=laws), legend=True)
    if estimate.options["method"] != "quadrature":  # whose draws are resampled, in no order
        sheets += pages("traces", "Traces after the burn-in", plots.traces)
    return sheets


def _panel(plot: Callable[..., Any], title: str, ax: Axes) -> None:
    plot(axes=axes(ax))
    ax.set_title(title, size="medium", parse_math=True)
    if legend := ax.get_legend():
        legend.remove()
