"""The labelled result of `fit_anova`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gsa.anova.result.index_tables import BOUNDS, IndexTables, interval, table
from gsa.anova.result.storage import from_variables, to_variables
from gsa.anova.surrogates import Metamodel
from gsa.arrays import Floats, Integers
from gsa.metamodel.data.table import InputEncoding, positions
from gsa.metamodel.functions.features import Kind
from gsa.metamodel.methods import DESCRIPTIONS
from gsa.scales import RANK_PROBABILITIES
from redform_core.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Anova(IndexTables):
    """Sensitivity indices of every output, and the fitted functions behind them.

    Tables have a row an output and a column an input or group. Indices are shares of the variance of the output as
    given, except the two named `log_`. Where the `transform` is "rank", indices and curves are those of F(Y), and only
    `predict` is in the output's units. The indices of a constant output are NaN.
    """

    metamodel: Metamodel
    levels: dict[str, list[str]] = field(default_factory=dict)  # of each categorical input, in the order of its codes
    notes: tuple[str, ...] = ()

    pair = table("pair", "Var f_ij / Var Y, a symmetric DataArray (output, input, other); NaN if inputs are dependent.")
    group_first_order = table("group_first_order", "Var E[Y | the group] / Var Y.")
    group_total_order = table("group_total_order", "E Var[Y | the inputs outside the group] / Var Y.")
    structural = table("structural", "Var f_i / Var Y, of each main effect.")
    correlated = table("correlated", "Cov(f_i, Y - f_i) / Var Y; zero for independent inputs.")
    log_first_order = table("log_first_order", "First-order indices of the logged output; NaN where fitted raw.")
    log_total_order = table("log_total_order", "Total indices of the logged output; NaN where fitted raw.")
    transform = table("transform", "The scale of the fit: raw, log, minuslog, logskew, logsquared or rank.")
    shift = table("shift", "What was added to the output, or to its negative, before the log was taken.")
    heavy_tailed = table("heavy_tailed", "Whether the tails are too heavy for the rows to estimate the variance.")
    rows_used = table("rows_used", "How many rows have finite inputs and a finite value of the output.")
    pair_interval = interval("pair")
    group_first_order_interval = interval("group_first_order")
    group_total_order_interval = interval("group_total_order")

    @property
    def method(self) -> str:
        """What made the fit: "sparse", "ssanova", "additive" (order 1 of both), or "contrasts" (of a factorial)."""
        if "method" in self.data.attrs:
            return str(self.data.attrs["method"])
        # Files that store no method predate "ssanova", so only an additive fit has splines in them.
        has_splines = any(Kind.SPLINE in each.parts.model.features.kinds for each in self.metamodel.surrogates)
        return "additive" if has_splines else "sparse"

    def predict(self, X: Any, outputs: Iterable[str] | None = None) -> pd.DataFrame:
        """Rows by outputs. Beyond the range of the sample, functions go on smoothly and soon mean nothing."""
        chosen = self._chosen(outputs)
        values = self.metamodel.predict(InputEncoding(self.inputs, self.levels).encode(X), chosen)
        for column in np.flatnonzero(self.transform.to_numpy()[chosen] == "rank"):
            quantiles = self.data["quantiles"].to_numpy()[chosen[column]]
            values[:, column] = np.interp(values[:, column] + 0.5, RANK_PROBABILITIES, quantiles)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(values, index, self.data.indexes["output"][chosen], copy=False)

    def main_effects(self, outputs: Iterable[str] | None = None, points: int = 50) -> xr.Dataset:
        """f_i(x_i) = E[Y | x_i] - E Y and its standard error, in the output's units. Categories appear as codes.

        Under dependent inputs f_i is the accumulated local effect: the sum of small moves of x_i alone.
        """
        chosen, dims = self._chosen(outputs), ("output", "input", "point")
        effects, errors = self.metamodel.main_effects(chosen, points)
        variables = {"x": (dims[1:], self.metamodel.grid(points)), "effect": (dims, effects), "sd": (dims, errors)}
        return xr.Dataset(variables, {"output": [self.outputs[j] for j in chosen], "input": self.inputs})

    def _chosen(self, outputs: Iterable[str] | None) -> Integers:
        names = self.outputs
        return np.arange(len(names)) if outputs is None else np.array(positions(outputs, names, "output"), int)

    def interaction(self, output: str, a: str, b: str, points: int = 25) -> xr.DataArray:
        """f_ab(x_a, x_b): what the two inputs do together beyond their main effects, in the output's units."""
        names = self.inputs
        (k,), (i, j) = positions([output], self.outputs, "output"), positions([a, b], names)
        if i == j:
            raise InputError(f"An interaction needs two different inputs, but '{names[i]}' is given twice.")
        x = self.metamodel.grid(points)
        return xr.DataArray(self.metamodel.interaction(k, i, j, points), [(names[i], x[i]), (names[j], x[j])])

    def tested(self, unexplained: pd.Series, means: pd.Series) -> "Anova":
        """With the `unexplained` shares measured on other rows. A fit worse than the mean is replaced by the mean."""
        share = unexplained.reindex(self.outputs).fillna(self.unexplained).to_numpy()
        data, model, worse = self.data.assign(unexplained=("output", np.minimum(share, 1))), self.metamodel, share > 1
        if worse.any():
            levels = np.where(self.transform == "rank", 0, means[self.outputs])
            data["pair"] = data["pair"].where(xr.DataArray(~worse, dims="output"))
            model = replace(
                model,
                sources=np.where(worse, -1, model.sources),
                factors=np.where(worse, 0, model.factors),
                levels=np.where(worse, levels, model.levels),
            )
        return replace(self, data=data, metamodel=model)

    def __repr__(self) -> str:
        shares = self.ranking.assign(**{"(unexplained)": self.unexplained})
        return "\n".join([self.quantity, repr(shares.round(3)), f"Method: {DESCRIPTIONS[self.method]}.", *self.notes])

    def to_tree(self) -> xr.DataTree:
        """Everything, in a form that netCDF can hold."""
        pair = self.data["pair"].values
        kept = np.nonzero(np.triu(pair[2] > 0))
        stored = {
            **to_variables(self.metamodel),
            "pair": (("bound", "pair_item"), pair[:, kept[0], kept[1], kept[2]]),
            "pair_place": (("pair_axis", "pair_item"), np.array(kept, np.int32)),
            "pair_undefined": ("output", np.isnan(pair[0, :, 0, 0])),
            "notes": ("note", np.array(self.notes, str)),
            "level_input": ("level", np.array([name for name, levels in self.levels.items() for _ in levels], str)),
            "level_label": ("level", np.array([label for levels in self.levels.values() for label in levels], str)),
        }
        return xr.DataTree.from_dict({"indices": self.data.drop_vars("pair"), "metamodel": xr.Dataset(stored)})

    @classmethod
    def from_tree(cls, tree: xr.DataTree) -> "Anova":
        data, stored = (tree.children[name].to_dataset(inherit=False) for name in ("indices", "metamodel"))
        levels: dict[str, list[str]] = {}
        for name, label in zip(stored["level_input"].values, stored["level_label"].values, strict=True):
            levels.setdefault(str(name), []).append(str(label))
        data["pair"] = (("bound", "output", "input", "other"), _dense_pairs(stored, data.sizes["input"]))
        return cls(data, from_variables(stored), levels, tuple(map(str, stored["notes"].values)))


def _dense_pairs(stored: xr.Dataset, inputs: int) -> Floats:
    pair = np.zeros((len(BOUNDS), stored.sizes["output"], inputs, inputs))
    output, i, j = stored["pair_place"].values
    pair[:, output, i, j] = pair[:, output, j, i] = stored["pair"].values
    pair[:, stored["pair_undefined"].values] = np.nan
    return pair
