"""The look that all figures share: colours, axes, names along an axis, and colour scales."""

from collections.abc import Sequence
from math import ceil

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import MultipleLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from gsa.figures.lettering import ems

BLUE, ORANGE, PALE, GREY = "#0b62a4", "#d55e00", "#a9cbe8", "#8a8f98"
SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#222222")
"""After Okabe and Ito's palette, which colour-blind readers can tell apart."""
CURVE_POINTS = 201
MOST_NAMES = 50
"""Along an axis."""
_SYMBOL_EMS = 1.9


def axes(ax: Axes | None, size: tuple[float, float] = (4.5, 3.2)) -> Axes:
    """The axes given, or those of a new pyplot figure of `size` inches."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label_cdf(ax: Axes, label: str) -> None:
    ax.set(xlabel=label, ylabel="CDF", ylim=(0, 1.02))
    ax.yaxis.set_major_locator(MultipleLocator(0.5))


def colour_bar(image: ScalarMappable, ax: Axes, label: str = "") -> None:
    """A scale beside `ax` that leaves its position alone."""
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, ax.transAxes)  # type: ignore[arg-type]
    beside = blended_transform_factory(inches, ax.transAxes)
    scale = ax.figure.colorbar(image, cax=ax.inset_axes((0.06, 0, 0.07, 1), transform=beside), label=label)
    scale.ax.locator_params(nbins=4)
    scale.ax.spines[:].set_visible(False)


def evenly(count: int, most: int) -> range:
    """The positions to name, if only `most` of `count` names have room."""
    return range(0, count, ceil(count / most))


def name_columns(ax: Axes, labels: Sequence[str]) -> None:
    """Label the positions 0, 1, ... Where most labels are short symbols, those stay upright."""
    short = [ems(label) < _SYMBOL_EMS for label in labels]
    for tick, is_short in zip(ax.set_xticks(range(len(labels)), labels), short, strict=False):
        tick.label1.set_rotation(0 if is_short and 2 * sum(short) > len(short) else 90)
