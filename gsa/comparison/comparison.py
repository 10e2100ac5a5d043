"""What `gsa.compare` found."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from gsa.comparison import findings
from gsa.result import ResultData
from gsa.result.findings import Finding
from gsa.result.summary import main_outputs
from redform_core import storage


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    results: Mapping[str, ResultData]
    """By label. The first is the reference."""
    sizes: pd.DataFrame
    """By output and result: `q05`, `median`, `q95` and the share that is `positive`. `median_error` and `width_error`
    are the Monte Carlo standard errors of the median and of the band's width."""
    differences: pd.DataFrame
    """By output and later result, against the reference: the `shift` of the median, its `shift_error`, `shift_in_sd` in
    the reference's standard deviations, and the `width_ratio` of the bands. `median_differs` and `width_differs` mark
    those beyond Monte Carlo error."""
    drivers: pd.DataFrame
    """By output, input and result: the `scale`, which is one for each output, and the `share` of variance with its 95%
    interval from `lower` to `upper`. `change` is from the reference, and `differs` marks those beyond error.
    `imprecise` marks the shares of an output that has a wide interval or a poor fit."""
    quantity: str
    """What a share is: "first-order index", or "Shapley effect" if the inputs of any result are dependent."""
    notes: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    """The outputs and responses that were asked for."""

    @property
    def reference(self) -> str:
        return next(iter(self.results))

    @cached_property
    def differing(self) -> list[str]:
        """The outputs whose median, band or drivers differ beyond error, by falling shift in standard deviations."""
        table, shares = self.differences, self.drivers
        marked = table[["median_differs", "width_differs"]].any(axis=1).groupby("output", sort=False).any()
        marked |= marked.index.isin(shares.index[shares["differs"].to_numpy(bool)].get_level_values("output"))
        shifts = table["shift_in_sd"].abs().groupby("output", sort=False).max()
        return list(shifts[marked].sort_values(ascending=False, kind="stable").index)

    @cached_property
    def outputs(self) -> list[str]:
        """Those worth showing: the user's own formulas, then those that differ, then the rest that vary.

        Of a response, these are the first period and the peak, and the period that differs most if those do not differ.
        """
        first, compared = self.results[self.reference], self.sizes.index.unique("output")
        main = dict.fromkeys(name for name in (*self.named, *main_outputs(first)) if name in compared)
        kinds = first.catalogue["kind"]
        own = [name for name in main if name in self.named or kinds[name] in ("formula", "function", "column")]
        varying = (self.sizes["q95"] > self.sizes["q05"]).groupby("output", sort=False).any()
        ordered = [*own, *(name for name in self.differing if name in main), *self.differing, *main]
        paths = first.catalogue[first.catalogue["period"] > 0]
        response = {name: tuple(entry) for name, *entry in paths[["kind", "variable", "other"]].itertuples()}
        names, seen = list[str](), {response.get(name) for name in self.differing if name in main}
        differing = set(self.differing)
        for name in dict.fromkeys([*ordered, *varying.index[varying]]):
            if name in main or name not in response:
                names.append(name)
            elif response[name] not in seen and (name in differing or not main):
                names.append(name)
                seen.add(response[name])
        names = names or list(compared)
        bands = self.sizes[["q05", "median", "q95"]].unstack("result").loc[names]
        return list(bands.index[~bands.duplicated() | bands.index.isin(own)])  # an entry of B is also a response

    def findings(self, most: int | None = None) -> list[Finding]:
        """The comparison in plain sentences, with those on the `most` first of `outputs`, or on all."""
        return findings.findings(self, self.outputs[:most])

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its file."""
        every = {"sizes": self.sizes, "differences": self.differences, "drivers": self.drivers}
        return {name: table for name, table in every.items() if len(table)}

    def save(self, folder: str | Path) -> None:
        """Write the tables as CSV."""
        out = storage.OutputFolder(folder)
        with storage.together():
            out.write_tables(self.tables(), "tables/comparison_{}.csv".format)
            out.prune("tables", "comparison_*")

    def __repr__(self) -> str:
        return findings.summary(self)
