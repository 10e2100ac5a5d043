"""What `gsa.optimize` found, and its files."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gsa.policy import findings
from gsa.result.findings import Finding
from redform_core import __version__, storage

FOLDER = "policy"
"""Within a run's output folder."""
FILE, KIND, _FORMAT = "optimum.nc", "optimum", 1
TABLES = "rule", "near_best", "loss_curves", "loss_surface", "by_draw", "drivers"
DRIVER_COLUMNS = "share", "at_low", "at_high"


@dataclass(frozen=True, eq=False, repr=False)
class Optimum:
    """The best rule. `data` and `facts` are what is stored; the properties label them."""

    data: xr.Dataset
    facts: dict[str, Any]

    @classmethod
    def of(cls, data: xr.Dataset, facts: dict[str, Any]) -> "Optimum":
        """With the facts as they will be after loading."""
        return cls(data, json.loads(json.dumps(facts | {"version": __version__})))

    @property
    def point(self) -> pd.Series:
        """The best value of each coefficient."""
        return self.data["best"].to_series()

    @property
    def value(self) -> float:
        """The loss. Over a sample it is the mean at the draws that do not fail, or at all if there is a penalty."""
        return self.facts["value"]

    @property
    def error(self) -> float:
        """The Monte Carlo standard error of `value`; NaN at one point."""
        return self.facts["error"]

    @property
    def failed(self) -> float:
        """The share of the draws at which the best rule gives no unique stable solution, or no finite loss."""
        return float(self.data["loss"].isnull().mean())

    @property
    def unique(self) -> bool:
        """False if the search found distinct rules with the least loss. `ties` lists them."""
        return self.ties.empty

    @property
    def ties(self) -> pd.DataFrame:
        return self._by_coefficient("ties")

    @cached_property
    def rule(self) -> pd.DataFrame:
        """By coefficient: the `best` and the `present` value, its range in `near_best`, and its bounds.

        `on_bound` is "lower", "upper" or "". Where a bound is infinite, it refers to the end of the search.
        """
        data, near, best = self.data, self.data["near"].to_numpy(), self.data["best"].to_numpy()
        columns = {"best": best, "present": data["present"], "near_from": near.min(0), "near_to": near.max(0)}
        columns |= {"lower": data["bounds"][0], "upper": data["bounds"][1]}
        on_bound = np.select(list(data["searched"].to_numpy() == best), ["lower", "upper"], "")
        return pd.DataFrame(columns | {"on_bound": on_bound}, self.point.index)

    @property
    def near_best(self) -> pd.DataFrame:
        """Rules that were tried, and whose loss is within 1% of the best. The option `within` sets that share."""
        return pd.concat([self._by_coefficient("near"), self._losses("near_loss", "loss")], axis=1)

    @property
    def curves(self) -> pd.DataFrame:
        """The `loss` at each `value` of one coefficient, with the others at their best."""
        table = self.data[["x", "curve"]].to_dataframe().droplevel("point")
        return table.rename(columns={"x": "value", "curve": "loss"})

    @property
    def surface(self) -> pd.DataFrame | None:
        """The loss over the two coefficients that matter most. NaN where more draws fail than under the best rule."""
        if "surface" not in self.data:
            return None
        names, grid = self.point.index[self.data["pair"].to_numpy()], self.data["grid"].to_numpy()
        columns, rows = (pd.Index(values, name=name) for name, values in zip(names, grid, strict=True))
        return pd.DataFrame(self.data["surface"].to_numpy(), rows, columns)

    @property
    def by_draw(self) -> pd.DataFrame | None:
        """Each draw, the `loss` of the best rule there, and the rule that would be best there, with its `own loss`."""
        if "own" not in self.data:
            return None
        draws = pd.DataFrame(self.data["draws"].to_numpy(), columns=self.data["parameter"].to_numpy())
        parts = draws, self._losses("loss", "loss"), self._by_coefficient("own"), self._losses("own_loss", "own loss")
        return pd.concat(parts, axis=1).rename_axis("draw")

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """By coefficient and parameter: the `share` of the variance of the coefficient in `by_draw` that it explains.

        `at_low` and `at_high` are the coefficient's median over the parameter's lowest and highest fifth.
        There is no row at one point, nor if the best rule is not unique, nor for a coefficient that hardly moves.
        """
        parameters = self.data["parameter"].to_numpy().tolist() if "drivers" in self.data else []
        index = pd.MultiIndex.from_product([self.point.index, parameters], names=["coefficient", "parameter"])
        rows = self.data["drivers"].to_numpy().reshape(len(index), -1) if len(index) else None
        return pd.DataFrame(rows, index, list(DRIVER_COLUMNS), float).dropna(subset="share")

    def findings(self) -> list[Finding]:
        """The result in plain sentences."""
        return findings.findings(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its file."""
        surface = None if self.surface is None else self.surface.unstack().to_frame("loss")
        every = zip(TABLES, (self.rule, self.near_best, self.curves, surface, self.by_draw, self.drivers), strict=True)
        return {name: table for name, table in every if table is not None and len(table)}

    def save(self, folder: str | Path) -> None:
        """Write `optimum.nc`, which `gsa.load_optimum` opens, and the tables as CSV."""
        out, tree = storage.OutputFolder(folder), xr.DataTree(self.data.assign_attrs(facts=json.dumps(self.facts)))
        with storage.together():
            storage.write(tree, out.path / FILE, KIND, _FORMAT)
            out.write_tables(self.tables(), _csv)
            out.prune("tables", "policy_*")

    def __repr__(self) -> str:
        return findings.summary(self)

    def _by_coefficient(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.data[name].to_numpy(), columns=list(self.point.index))

    def _losses(self, name: str, heading: str) -> pd.DataFrame:
        return pd.DataFrame({heading: self.data[name].to_numpy()})


def check(folder: Path) -> None:
    """Refuse, before any work, a folder in which `Optimum.save` could meet someone else's file."""
    storage.OutputFolder(folder).check(*map(_csv, TABLES))
    storage.check_kind(folder / FILE, KIND)


def _csv(table: str) -> str:
    return f"tables/policy_{table}.csv"


def load_optimum(folder: str | Path) -> Optimum:
    """Open what `Optimum.save` or `redform optimize` wrote. The file `optimum.nc` itself may be named instead."""
    places = Path(folder), Path(folder, FILE), Path(folder, FOLDER, FILE)
    data = storage.read(next((place for place in places if place.is_file()), places[1]), KIND, _FORMAT).to_dataset()
    return Optimum(data.drop_attrs(deep=False), json.loads(data.attrs["facts"]))
