"""What all figures share: colours, axes, and the checks on what is asked for."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from gsa.figures import selection
from gsa.figures.labels import ems
from redform.errors import InputError, some_names

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.results import Result

BLUE, ORANGE, PALE, GREY = "#0b62a4", "#d55e00", "#a9cbe8", "#8a8f98"
SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#222222")
"""After Okabe and Ito's palette, which colour-blind readers can tell apart."""
CURVE_POINTS = 201
SCATTER_POINTS = 1000


def axes(ax: Axes | None, size: tuple[float, float] = (4.5, 3.2)) -> Axes:
    """The axes given, or those of a new pyplot figure of `size` inches."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def require(name: Any, among: Collection[str], what: str) -> None:
    if name not in among:
        listed = some_names(map(repr, among))
        raise InputError(
            f"{name!r} is not among this result's {what}" + (f": {listed}." if listed else "; it has none.")
        )


def fitted(result: "Result", output: str) -> "Anova":
    """The result's metamodel, which must have indices for this output."""
    require(output, result.ranking.dropna(how="all").index, "fitted outputs that vary")
    assert result.anova is not None
    return result.anova


def colour_bar(image: ScalarMappable, ax: Axes, label: str = "") -> None:
    """A scale beside `ax` that leaves its position alone."""
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, ax.transAxes)  # type: ignore[arg-type]
    beside = blended_transform_factory(inches, ax.transAxes)
    scale = ax.figure.colorbar(image, cax=ax.inset_axes((0.06, 0, 0.07, 1), transform=beside), label=label)
    scale.ax.locator_params(nbins=4)
    scale.ax.spines[:].set_visible(False)


def name_columns(ax: Axes, labels: list[str]) -> None:
    """Label the positions 0, 1, ... Where most labels are short symbols, those stay upright."""
    short = [ems(label) < 1.9 for label in labels]
    for tick, is_short in zip(ax.set_xticks(range(len(labels)), labels), short, strict=False):
        tick.label1.set_rotation(0 if is_short and 2 * sum(short) > len(short) else 90)


def ranked(result: "Result") -> pd.DataFrame:
    """`selection.scores`, which must not be empty."""
    if (scores := selection.scores(result)).empty:
        raise InputError("This result has no indices to draw: no output that varies was fitted or screened.")
    return scores
