"""A result as a tree that netCDF can hold, and back.

The groups `indices`, `anova` and `solution` hold those objects. In the group `sample`, whatever has a value for each
draw is a variable, and the small rest is the JSON text `description`. Format 1 has no group `indices`: its answer is
that of its metamodel, in levels. Format 3 adds the outputs at the calibration, and the inputs' effects on the medians.
Format 4 adds the metamodel's accumulated local effects.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gsa.draws import InputSample
from gsa.filtering import Condition, Cuts, Deciles, Filter, Rule
from gsa.result.result import DataFit, ResultData
from gsa.screening import Screening

FORMAT = 4

# The stored keys of each record. They are the format, so a field that is renamed must keep its key here.
_PLAIN = ("title", "options", "fingerprint", "model_fingerprint", "long_names", "tex_names", "version")
_FIT_AXES = {"rmse": "series", "r2": "series", "log_densities": "density"}
_KEYS: dict[type, tuple[str, ...]] = {
    InputSample: ("kind", "description", "ranges", "held", "notes", "findings"),
    Filter: ("name", "population", "smirnov", "ranges", "correlations", "rule", "cuts", "topic", "output", "band"),
    Cuts: ("smirnov", "correlation", "strength"),
    Rule: ("conditions", "joined_by", "accuracy", "baseline"),
    Condition: ("weights", "threshold", "above"),
    Deciles: ("output", "cut_points", "smirnov", "kept"),
    Screening: ("mu", "mu_star", "sigma", "steps"),
    DataFit: ("pulls", "first_period", "data_fingerprint"),
}
Record = dict[str, Any]


def to_tree(result: ResultData) -> xr.DataTree:
    # Sibling groups, so that none inherits the axes of another.
    groups: dict[str, Any] = {"sample": _by_draw(result)}
    if result.indices is not None:
        groups["indices"] = result.indices.data
    if result.anova is not None:
        groups["anova"] = result.anova.to_tree()
    if result.solution is not None:
        groups["solution"] = result.solution.to_dataset()
    return xr.DataTree.from_dict(groups)


def _by_draw(result: ResultData) -> xr.Dataset:
    """A category, and a status, is stored as its position among the levels."""
    draws, levels = result.draws.copy(deep=False), {}
    for name, column in result.draws.items():
        if not pd.api.types.is_numeric_dtype(column):
            coded = pd.Categorical(column)
            draws[name], levels[name] = coded.codes, coded.categories.tolist()
    status, statuses = pd.factorize(result.status)
    description = _description(result) | {"levels": levels, "statuses": list(statuses)}
    variables: dict[str, Any] = {
        "description": ((), json.dumps(description, default=_encode)),
        "draws": _labelled(draws, "input"),
        "outputs": _labelled(result.outputs, "output"),
        "status_code": ("draw", status.astype(np.int8), {"meanings": " ".join(statuses)}),
    }
    for name, axis, splits in ("filter", "filter", result.filters), ("decile", "decile_output", result.deciles):
        groups = np.array([split.group for split in splits.values()], np.int8)
        variables[f"{name}_group"] = ((axis, "draw"), groups.reshape(len(splits), len(status)))
    if result.sample.chains is not None:
        variables["chain"] = ("draw", result.sample.chains)
    if result.fit:
        variables |= {name: _labelled(getattr(result.fit, name), axis) for name, axis in _FIT_AXES.items()}
    return xr.Dataset(variables)


def _description(result: ResultData) -> Record:
    return {name: getattr(result, name) for name in (*_PLAIN, "notes", "catalogue", "prior_ranking")} | {
        "prior_distribution": result.prior_distribution,
        "point": result.point,
        "parameters": result.parameters,
        "at_point": None if result.at_point is None else result.at_point.tolist(),
        "prior_scale": dict(result.prior_scale),
        "sample": result.sample,
        "dtypes": {name: str(dtype) for name, dtype in result.draws.dtypes.items()},
        "filters": list(result.filters.values()),
        "deciles": list(result.deciles.values()),
        "screening": result.screening,
        "fit": result.fit,
    }


def _labelled(frame: pd.DataFrame, axis: str) -> xr.DataArray:
    return xr.DataArray(frame.to_numpy(float), dims=("draw", axis), coords={axis: np.array(frame.columns, str)})


def _encode(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        data, index, columns = (part.tolist() for part in (value.to_numpy(object), value.index, value.columns))
        return {"__table__": {"data": data, "index": index, "columns": columns}, "index_name": value.index.name}
    if keys := _KEYS.get(type(value)):
        return {key: getattr(value, key) for key in keys}
    return value.tolist()


def from_tree(tree: xr.DataTree) -> ResultData:
    stored = tree.children["sample"].to_dataset()
    record = json.loads(stored["description"].item(), object_hook=_decode)
    filters = map(_filter, record["filters"], stored["filter_group"].to_numpy())
    deciles = map(_deciles, record["deciles"], stored["decile_group"].to_numpy())
    indices = anova = solution = None
    if "anova" in tree.children:
        from gsa.anova import Anova
        from gsa.result.indices import ScaledIndices

        anova, answer = Anova.from_tree(tree.children["anova"]), tree.children.get("indices")
        indices = ScaledIndices.of_fit(anova) if answer is None else ScaledIndices(answer.to_dataset(inherit=False))
    if "solution" in tree.children:
        from dsge import Solution

        solution = Solution.from_dataset(tree.children["solution"].to_dataset())
    in_levels = {} if record["prior_ranking"] is None else dict.fromkeys(record["prior_ranking"].index, "level")
    return ResultData(
        **{name: record[name] for name in (*_PLAIN, "catalogue", "prior_ranking")},
        sample=_sample(record, stored),
        status=pd.Series(pd.Index(record["statuses"]).take(stored["status_code"].to_numpy()), name="status"),
        outputs=_frame(stored["outputs"]).set_axis(record["catalogue"].index, axis=1),
        prior_scale=record.get("prior_scale", in_levels),
        prior_distribution=record.get("prior_distribution"),
        point=record.get("point", ""),
        parameters=tuple(record.get("parameters", ())),
        at_point=pd.Series(record["at_point"], record["catalogue"].index) if record.get("at_point") else None,
        indices=indices,
        anova=anova,
        filters={found.name: found for found in filters},
        deciles={found.output: found for found in deciles},
        screening=record["screening"] and Screening(**record["screening"]),
        fit=record["fit"] and DataFit(**record["fit"], **{name: _frame(stored[name]) for name in _FIT_AXES}),
        solution=solution,
        notes=tuple(record["notes"]),
    )


def _sample(record: Record, stored: xr.Dataset) -> InputSample:
    draws = _frame(stored["draws"])
    for name, levels in record["levels"].items():
        draws[name] = pd.Categorical.from_codes(draws[name].astype(int), levels)
    return InputSample(
        draws.astype({name: dtype for name, dtype in record["dtypes"].items() if dtype != "float64"}),
        **record["sample"] | {name: tuple(record["sample"].get(name, ())) for name in ("notes", "findings")},
        chains=stored["chain"].to_numpy() if "chain" in stored else None,
    )


def _filter(record: Record, group: np.ndarray) -> Filter:
    if rule := record["rule"]:
        rule = Rule(**rule | {"conditions": tuple(Condition(**condition) for condition in rule["conditions"])})
    record.update(cuts=Cuts(**record["cuts"]), rule=rule, band=record["band"] and tuple(record["band"]))
    return Filter(**record, group=group)


def _deciles(record: Record, group: np.ndarray) -> Deciles:
    return Deciles(record["output"], np.array(record["cut_points"]), group, record["smirnov"], tuple(record["kept"]))


def _frame(array: xr.DataArray) -> pd.DataFrame:
    return pd.DataFrame(array.to_numpy(), columns=array[array.dims[1]].to_numpy().tolist(), copy=False)


def _decode(record: Record) -> Any:
    if record.keys() != {"__table__", "index_name"} or not isinstance(table := record["__table__"], dict):
        return record
    index, columns = _index(*table["index"]).rename(record["index_name"]), _index(*table["columns"]).copy()
    return pd.DataFrame(table["data"], index, columns)


@lru_cache(maxsize=16)
def _index(*labels: Any) -> pd.Index:
    """The filters' thousands of tables share a few sets of labels, which are slow to make."""
    return pd.Index(list(labels))
