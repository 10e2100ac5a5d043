"""An identification analysis in a folder: `identification.nc`, and its tables as CSV.

Each table of numbers is a group of the file, with the variable `values` and its labels. All else is the JSON text
`description`. The strength, the filters and the sentences are worked out again from these.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from redform_core import storage

if TYPE_CHECKING:
    from gsa.identifiability.result import Identification

FILE, KIND, FORMAT = "identification.nc", "identification", 1
FOLDER = "identification"
"""Where the commands put it, within their output folder."""

# The stored keys are the format, so a field that is renamed must keep its key here.
_PLAIN = (
    *("title", "point_label", "draws_label", "lags", "periods", "typical_point", "options"),
    *("model_fingerprint", "long_names", "tex_names", "version"),
)
_TUPLES = ("observed", "notes")
_SERIES = ("point", "spreads")
_TABLES = ("ranks", "sets", "to_fix", "closest", "further_variables")
_NUMBERS = ("draws", "elasticities", "standard_errors", "own_information")
_CSV = (*_TABLES, "elasticities", "strength", "strength_at_point", "where_weak")


def check(folder: Path) -> None:
    """Refuse, before any work, a folder in which `save` could meet someone else's file."""
    storage.OutputFolder(folder).check(*map(_csv, _CSV))
    storage.check_kind(folder / FILE, KIND)


def save(found: "Identification", folder: Path) -> None:
    description = {name: getattr(found, name) for name in (*_PLAIN, *_TUPLES)}
    description |= {name: getattr(found, name).to_dict() for name in _SERIES}
    description |= {name: getattr(found, name).to_dict("tight") for name in _TABLES}
    groups = {name: _numbers(getattr(found, name)) for name in _NUMBERS}
    groups["text"] = xr.Dataset({"description": ((), json.dumps(description))})
    out, tables = storage.OutputFolder(folder), found.tables()
    with storage.together():
        storage.write(xr.DataTree.from_dict(groups), folder / FILE, KIND, FORMAT)
        out.write_tables(tables, _csv)
        for name in set(_CSV) - set(tables):  # the folder may hold a map's tables too
            out.prune("tables", f"{name}.csv")


def find(path: Path) -> Path | None:
    """The stored analysis that `path` names: the file, its folder, or the output folder of a command."""
    places = (path, path / FILE, path / FOLDER / FILE)
    return next((place for place in places if place.is_file() and storage.kind_of(place) == KIND), None)


def read(path: Path) -> dict[str, Any]:
    """The fields of an `Identification`."""
    tree = storage.read(find(path) or (path if path.is_file() else path / FILE), KIND, FORMAT)
    description = json.loads(tree["text"].to_dataset()["description"].item())
    fields = {name: description[name] for name in _PLAIN} | {name: tuple(description[name]) for name in _TUPLES}
    fields |= {name: pd.Series(description[name], dtype=float) for name in _SERIES}
    fields |= {name: pd.DataFrame.from_dict(description[name], "tight") for name in _TABLES}
    for name in _NUMBERS:
        stored = tree[name].to_dataset()
        rows = pd.Index(stored["row"].values.tolist(), name="output") if "row" in stored else None
        fields[name] = pd.DataFrame(stored["values"].values, rows, stored["column"].values.tolist())
    return fields


def _numbers(table: pd.DataFrame) -> xr.Dataset:
    labels = {"column": table.columns.to_numpy(dtype=str)}
    if table.index.name:
        labels["row"] = table.index.to_numpy(dtype=str)
    return xr.Dataset({"values": (("row", "column"), table.to_numpy(dtype=float))}, labels)


def _csv(table: str) -> str:
    return f"tables/{table}.csv"
