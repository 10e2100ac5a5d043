"""Lists of dataclasses of arrays, of any shapes, as a few flat netCDF variables."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import xarray as xr


def pack(records: Sequence[Any], prefix: str) -> dict[str, xr.Variable]:
    """Each field's values end to end, and beside them each record's shape."""
    variables: dict[str, xr.Variable] = {}
    for field in fields(records[0]) if records else ():
        name, values = f"{prefix}_{field.name}", [getattr(record, field.name) for record in records]
        if is_dataclass(values[0]):
            variables |= pack(values, name)
        else:
            variables[name] = xr.Variable(f"{name}_item", np.concatenate([np.ravel(value) for value in values]))
            shapes = np.array([(1, *np.shape(value)) for value in values])
            variables[f"{name}_shape"] = xr.Variable((f"{name}_record", f"{name}_axis"), shapes)
    return variables


def unpack(kind: Any, stored: xr.Dataset, prefix: str) -> list[Any]:
    """The records of the dataclass `kind` that `pack` stored under `prefix`."""
    columns = []
    for field in fields(kind):
        name = f"{prefix}_{field.name}"
        if is_dataclass(field.type):
            columns.append(unpack(field.type, stored, name))
        elif name in stored:
            shapes = stored[f"{name}_shape"].values
            pieces = np.split(stored[name].values, np.cumsum(shapes.prod(axis=1))[:-1])
            columns.append([piece.reshape(shape)[0] for piece, shape in zip(pieces, shapes, strict=True)])
    return [kind(*values) for values in zip(*columns, strict=True)]
