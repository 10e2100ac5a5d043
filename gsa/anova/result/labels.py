"""From the analyses of the distinct outputs to labelled tables of all outputs."""

from typing import Any

import numpy as np
import xarray as xr

from gsa.anova.output_analysis import OutputAnalysis
from gsa.anova.result.index_tables import BOUNDS
from gsa.arrays import Floats, Integers
from gsa.indices.from_fit.estimates import Indices
from gsa.metamodel.data.outputs import Outputs

_DIMS = {
    **dict.fromkeys(["first_order", "total_order", "shapley"], ("bound", "input")),
    **dict.fromkeys(["group_first_order", "group_total_order"], ("bound", "group")),
    **dict.fromkeys(["structural", "correlated"], ("input",)),
    "pair": ("bound", "input", "other"),
    "unexplained": (),
}


def label(
    analyses: list[OutputAnalysis], outputs: Outputs, inputs: list[str], names: list[str], groups: list[str]
) -> xr.Dataset:
    """A source of -1, which marks an output without a fit, picks the undefined entry that ends each list."""
    sources, d = outputs.sources, len(inputs)
    indices = [*(each.indices for each in analyses), Indices.undefined(d, len(groups))]
    data: dict[str, Any] = {
        name: xr.Variable(("output", *dims), _stack(indices, name, sources)).transpose(
            "bound", ..., missing_dims="ignore"
        )
        for name, dims in _DIMS.items()
    }
    undefined = np.full((2, d), np.nan)
    logged = np.array([*(undefined if each.log_indices is None else each.log_indices for each in analyses), undefined])
    logs = [*(each.log for each in analyses), None]
    logs = [log and log.scaled(factor) for log, factor in zip((logs[k] for k in sources), outputs.factors, strict=True)]
    data |= {
        "log_first_order": (("output", "input"), logged[sources, 0]),
        "log_total_order": (("output", "input"), logged[sources, 1]),
        "transform": (("output",), np.array([log.form if log else "raw" for log in logs])),
        "shift": (("output",), np.array([log.shift if log else np.nan for log in logs])),
        "constant": (("output",), (sources < 0) & np.isfinite(outputs.levels)),
        "heavy_tailed": (("output",), np.array([*(each.heavy_tailed for each in analyses), False])[sources]),
        "rows_used": (("output",), outputs.rows),
        "dependent": (("output",), np.array([*(each.dependent for each in analyses), False], bool)[sources]),
    }
    coords = {"output": names, "input": inputs, "other": inputs, "bound": BOUNDS, "group": np.array(groups, str)}
    return xr.Dataset(data, coords)


def _stack(indices: list[Indices], name: str, sources: Integers) -> Floats:
    """One field for all outputs. Pairs that are all zero are not written, and so take no memory."""
    if name != "pair":
        return np.array([getattr(each, name) for each in indices])[sources]
    out = np.zeros((len(sources), *indices[-1].pair.shape))
    for j, k in enumerate(sources):
        if indices[k].pair[-1].any():
            out[j] = indices[k].pair
    return out
