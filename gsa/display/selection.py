"""Which outputs, inputs, pairs and filters of a result are worth showing, and with which of their indices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gsa.results.drivers import unreliable

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.filtering import Filter
    from gsa.results import DataFit, Result
    from gsa.screening import Screening

VISIBLE_INDEX = 0.005
"""An input or a pair with a smaller index gets no chart of its own."""
MOST_BARS, MOST_LINES, MOST_INTERACTING = 8, 5, 6
"""Inputs in one chart."""
STABILITY, THRESHOLDS = ("stability", "failure"), ("threshold", "filter")
"""Topics of filters that are shown together."""


class Profile(NamedTuple):
    """Indices along an impulse response."""

    periods: pd.Series
    """By output."""
    indices: pd.DataFrame
    quantity: str
    axis_label: str


def scores(result: "Result") -> pd.DataFrame:
    """(varying output, input): the indices to rank by, or else the Morris measure. Empty if there is neither."""
    if result.anova is not None:
        return result.anova.ranking.dropna(how="all")
    return pd.DataFrame() if result.screening is None else result.screening.measure.dropna(how="all")


def score_name(result: "Result") -> str:
    if result.anova is None:
        return "Morris measure"
    return "Shapley effect" if result.anova.dependent else "first-order index"


def varying(anova: "Anova") -> dict[int, str]:
    """The outputs that have indices, by their position."""
    outputs = anova.outputs
    return {row: outputs[row] for row in np.flatnonzero(anova.ranking.notna().any(axis=1)).tolist()}


def importance(anova: "Anova") -> pd.DataFrame:
    """What decides which inputs get a chart. It counts those that only act through interactions."""
    return np.fmax(anova.ranking, anova.total_order)


def leading(values: np.ndarray, count: int, floor: float = -np.inf) -> np.ndarray:
    """The positions of the `count` largest values above `floor`, largest first; at least one."""
    order = (-values).argsort(kind="stable")[:count]
    return order[: max(1, np.count_nonzero(values[order] > floor))]


def drivers(indices: pd.Series, count: int, floor: float = -np.inf) -> list[str]:
    """The names of the `leading` indices."""
    return list(indices.index[leading(indices.to_numpy(), count, floor)])


def index_series(anova: "Anova") -> dict[str, tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]]:
    """The indices to show as bars, each with the lower and upper ends of its intervals."""
    series = {
        "first-order": (anova.first_order, *anova.first_order_interval),
        "total": (anova.total_order, *anova.total_order_interval),
    }
    return series | ({"Shapley": (anova.shapley, *anova.shapley_interval)} if anova.dependent else {})


def morris_series(screening: "Screening") -> dict[str, pd.DataFrame]:
    return {"mean size μ*": screening.mu_star, "spread σ": screening.sigma}


def strongest_pair(pairs: np.ndarray) -> tuple[int, int] | None:
    """Of one output's symmetric (input, other) indices; None if no pair is visible."""
    first, second = divmod(int(np.fmax(pairs, 0).argmax()), len(pairs))
    return (first, second) if pairs[first, second] > VISIBLE_INDEX else None


def interacting(pairs: np.ndarray, count: int = MOST_INTERACTING) -> np.ndarray:
    """The positions of the inputs that take the largest part in one output's pairs."""
    return leading(np.fmax(pairs, 0).max(axis=1), count, VISIBLE_INDEX)


def pair_triangle(pairs: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Each pair of `inputs` once: rows are all but the first, columns all but the last, and the rest is NaN."""
    return np.where(np.tri(len(inputs) - 1), pairs[inputs[1:]][:, inputs[:-1]], np.nan)


def responses(result: "Result") -> list[pd.Series]:
    """Each impulse response with indices at several horizons, as the period of each of its outputs."""
    rows = result.catalogue[result.catalogue["kind"] == "irf"]
    if rows.empty:
        return []
    rows = rows.loc[rows.index.intersection(scores(result).index)]
    series = (group["period"].sort_values() for _, group in rows.groupby(["variable", "other"], sort=False))
    return [periods for periods in series if len(periods) > 1]


def along_horizon(result: "Result") -> Iterator[Profile]:
    """The profile of each of the `responses`.

    At long horizons a few persistent draws can carry the variance. Then the indices of the log stand in.
    """
    anova, table, name = result.anova, scores(result), score_name(result)
    noisy = pd.Series(False, table.index) if anova is None else unreliable(anova)
    for periods in responses(result):
        if anova is None or (poor := periods[noisy[periods.index]]).empty:
            yield Profile(periods, table.loc[periods.index], name, "period")
        elif not anova.dependent and (in_logs := anova.log_first_order.loc[periods.index]).notna().all(axis=None):
            yield Profile(periods, in_logs, "index of the log", "period")
        else:
            span = " to ".join(map(str, sorted({poor.min(), poor.max()})))
            yield Profile(periods, table.loc[periods.index], name, f"period (unreliable at {span})")


def main_outputs(result: "Result", count: int) -> list[str]:
    """The first varying outputs, with one horizon standing for each impulse response."""
    later = {output for periods in responses(result) for output in periods.index[1:]}
    return [output for output in scores(result).index.tolist() if output not in later][:count]


def filters(result: "Result", *topics: str) -> list["Filter"]:
    return [split for split in result.filters.values() if split.topic in topics]


def dividing(splits: list["Filter"]) -> list["Filter"]:
    """The filters that have draws on both sides."""
    return [split for split in splits if split.inside and split.outside]


def most_separated(splits: list["Filter"], count: int) -> list[str]:
    """The inputs with the largest Smirnov distance in any of these filters."""
    return drivers(pd.concat([split.smirnov["d"] for split in splits], axis=1).max(axis=1), count)


def pulls(fit: "DataFit | None") -> pd.DataFrame:
    """(parameter, series), for the parameters that some series pulls on, those pulled both ways first.

    It is NaN where there is no pull.
    """
    if fit is None:
        return pd.DataFrame()
    pulled = fit.pulls.where(fit.pulls != 0).dropna(how="all")
    return pulled.loc[fit.trade_offs.index.union(pulled.index, sort=False)]
