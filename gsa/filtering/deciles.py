"""Filtering without a threshold: how each input's distribution shifts from an output's lowest decile to its highest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gsa.filtering.splitter import Splitter
from gsa.filtering.statistics import significant_rows


@dataclass(frozen=True, eq=False)
class Deciles:
    output: str
    cut_points: np.ndarray
    """The nine order statistics at ranks round(N j / 10). A group is open on the left and closed on the right."""
    group: np.ndarray
    """By draw: the decile from 0 to 9, or -1 where the output is missing."""
    smirnov: pd.DataFrame
    """By input: `d` and `p` between the first decile and the tenth."""
    kept: tuple[str, ...]
    """The inputs below the p-value cut by falling distance, or else the one with the largest distance."""


def decile_analysis(splitter: Splitter, y: pd.Series, pvalue: float) -> Deciles | None:
    """None if there are fewer than ten values, or if they are all equal."""
    values = y.to_numpy()
    known = np.isfinite(values)
    ascending = np.sort(values[known])
    if len(ascending) < 10 or ascending[0] == ascending[-1]:
        return None
    cut_points = ascending[(len(ascending) * np.arange(1, 10) + 5) // 10 - 1]
    group = np.where(known, np.searchsorted(cut_points, values), -1).astype(np.int8)
    if group.max() == 0:  # nine tenths of the values tie at the top
        return None
    top = group == group.max()  # ties can leave the tenth decile empty
    smirnov, _ = splitter.compare(splitter.groups(group == 0, among=(group == 0) | top))
    kept = tuple(smirnov.index[significant_rows(smirnov, pvalue)]) or (smirnov["d"].fillna(0).idxmax(),)
    return Deciles(str(y.name), cut_points, group, smirnov, kept)
