"""The stored form of a metamodel. Arrays of any shapes are kept end to end in flat netCDF variables.

The two tables below are the format. Each maps a stored name, which must never change, to the attribute it holds.
"""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import xarray as xr

from gsa.anova.surrogates import Metamodel, Surrogate
from gsa.indices.from_fit.decomposition import Decomposition
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.functions.features import Features
from gsa.metamodel.functions.model import FittedFunction

_AXES = {
    "axes_centre": "centre",
    "axes_width": "width",
    "axes_bent": "uses_asinh",
    "axes_reach": "reach",
    "axes_a": "a",
    "axes_b": "b",
    "axes_degree": "degree",
    "axes_levels": "levels",
    "axes_distinct": "distinct",
    "axes_knots": "knots",
    "axes_shown": "shown",
}
_SURROGATES = {
    "surrogate_parts_model_features_inputs": "parts.model.features.inputs",
    "surrogate_parts_model_features_kinds": "parts.model.features.kinds",
    "surrogate_parts_model_features_places": "parts.model.features.parameters",
    "surrogate_parts_model_features_centres": "parts.model.features.centres",
    "surrogate_parts_model_features_tilts": "parts.model.features.tilts",
    "surrogate_parts_model_features_scales": "parts.model.features.scales",
    "surrogate_parts_model_features_splines": "parts.model.features.splines",
    "surrogate_parts_model_terms": "parts.model.terms",
    "surrogate_parts_model_coefficients": "parts.model.coefficients",
    "surrogate_parts_model_exponent": "parts.model.exponent",
    "surrogate_parts_model_additive": "parts.model.additive",
    "surrogate_parts_model_offset": "parts.model.offset",
    "surrogate_parts_means": "parts.means",
    "surrogate_parts_log_means": "parts.log_means",
    "surrogate_parts_additive_means": "parts.additive_means",
    "surrogate_band": "band",
    "surrogate_sample": "sample",
    "surrogate_bounds": "bounds",  # absent from format 1
    "surrogate_curves": "curves",  # absent from estimators before format 3, and from results before format 4
}


def to_variables(model: Metamodel) -> dict[str, xr.Variable]:
    by_output = {"sources": model.sources, "factors": model.factors, "levels": model.levels}
    variables = _packed(model.axes, _AXES) | _packed(model.surrogates, _SURROGATES)
    return variables | {name: xr.Variable("output", values) for name, values in by_output.items()}


def from_variables(stored: xr.Dataset) -> Metamodel:
    axes = [Axes(**record) for record in _unpacked(stored, _AXES)]
    surrogates = []
    for record in _unpacked(stored, _SURROGATES):
        parts = record.pop("parts")
        model = parts.pop("model")
        function = FittedFunction(Features(**model.pop("features")), **model)
        surrogates.append(Surrogate(Decomposition(function, **parts), **record))
    return Metamodel(axes, surrogates, stored["sources"].values, stored["factors"].values, stored["levels"].values)


def _packed(records: Sequence[Any], names: Mapping[str, str]) -> dict[str, xr.Variable]:
    """Each attribute's values end to end, and beside them its shape in each record."""
    variables = {}
    for name, attribute in names.items() if records else ():
        values = list(map(attrgetter(attribute), records))
        variables[name] = xr.Variable(f"{name}_item", np.concatenate([np.ravel(value) for value in values]))
        shapes = np.array([(1, *np.shape(value)) for value in values])
        variables[f"{name}_shape"] = xr.Variable((f"{name}_record", f"{name}_axis"), shapes)
    return variables


def _unpacked(stored: xr.Dataset, names: Mapping[str, str]) -> list[dict[str, Any]]:
    """The records as dictionaries, nested where an attribute's name has dots."""
    records: dict[int, dict[str, Any]] = {}
    for name in names.keys() & stored.keys():
        shapes, (*owners, attribute) = stored[f"{name}_shape"].values, names[name].split(".")
        for k, piece in enumerate(np.split(stored[name].values, np.cumsum(shapes.prod(axis=1))[:-1])):
            record = records.setdefault(k, {})
            for owner in owners:
                record = record.setdefault(owner, {})
            record[attribute] = piece.reshape(shapes[k])[0]
    return list(records.values())
