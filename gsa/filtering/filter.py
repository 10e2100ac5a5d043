"""One split of the draws, and what tells its two groups apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gsa.filtering.rules import Rule
from gsa.filtering.statistics import significant_rows

_DRIVERS_NAMED = 4


@dataclass(frozen=True)
class Cuts:
    """An input is listed below the p-value `smirnov`; a pair below `correlation`, if its size is above `strength`."""

    smirnov: float = 1e-3
    correlation: float = 1e-5
    strength: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Filter:
    name: str
    """What holds for the draws inside, such as "determinate" or "pie vs e_R in (-1, 0)"."""
    population: str
    """The draws compared, such as "determinate draws"."""
    group: np.ndarray
    """By draw: 1 inside, 0 outside, -1 not compared."""
    smirnov: pd.DataFrame
    """By input, in the inputs' order: the Smirnov distance `d` and its `p`. NaN if a group is empty."""
    ranges: pd.DataFrame
    """By input: the `lower` and `upper` value among the draws inside."""
    correlations: pd.DataFrame
    """The pairs that pass the cuts, strongest first: `group` ("inside", "outside"), `first`, `second`, `r`, `p`."""
    rule: Rule | None
    """A short description of the inside, if one predicts better than the larger group does."""
    cuts: Cuts
    topic: str = "filter"
    """One of "stability", "failure", "restriction", "threshold", "fit" and "filter"."""
    output: str | None = None
    """The output that was split, if one was."""
    band: tuple[float, float] | None = None

    @property
    def inside(self) -> int:
        return int(np.count_nonzero(self.group == 1))

    @property
    def outside(self) -> int:
        return int(np.count_nonzero(self.group == 0))

    @property
    def share(self) -> float:
        """The share inside, of the draws compared."""
        return self.inside / (self.inside + self.outside) if self.inside + self.outside else np.nan

    @property
    def significant(self) -> pd.DataFrame:
        """The rows of `smirnov` that pass the cut, by falling distance."""
        return self.smirnov.iloc[significant_rows(self.smirnov, self.cuts.smirnov)]

    def __repr__(self) -> str:
        """The finding in plain sentences."""
        total = self.inside + self.outside
        if not self.inside or not self.outside:
            return f"{self.name}: {'all' if self.inside else 'none of the'} {total:,} {self.population}."
        sentences = [f"{self.name}: {self.inside:,} of {total:,} {self.population} ({self.share:.1%})."]
        if len(drivers := significant_rows(self.smirnov, self.cuts.smirnov)[:_DRIVERS_NAMED]):
            listed = ", ".join(f"{self.smirnov.index[row]} {self.smirnov.to_numpy()[row, 0]:.2f}" for row in drivers)
            sentences.append(f"Largest Smirnov distances: {listed}.")
        elif self.cuts.smirnov > 0:
            sentences.append(f"No single input separates the groups at p < {self.cuts.smirnov:g}.")
        if len(self.correlations):
            group, first, second, r, _ = self.correlations.iloc[0]
            sentences.append(f"{first} and {second} have correlation {r:.2f} {group}.")
        if self.rule:
            sentences.append(f"It holds about where {self.rule}.")
        return " ".join(sentences)
