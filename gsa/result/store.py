"""A result in a folder: `result.nc`, and its tables as CSV."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from gsa.result import netcdf
from gsa.result.result import ResultData
from gsa.result.tables import NAMES
from redform_core import storage

_FILE, _KIND = "result.nc", "result"
_MAX_CSV_CELLS = 100_000


def check(folder: Path) -> None:
    """Refuse, before any work, a folder in which `save` could meet someone else's file."""
    storage.OutputFolder(folder).check(*map(_csv, (*NAMES, "draws")))
    storage.check_kind(folder / _FILE, _KIND)


def save(result: ResultData, folder: str | Path) -> None:
    out, tables = storage.OutputFolder(folder), result.tables()
    if result.draws.size + result.outputs.size <= _MAX_CSV_CELLS:
        tables["draws"] = pd.concat([result.draws, result.status, result.outputs], axis=1).rename_axis("draw")
    with storage.together():
        storage.write(netcdf.to_tree(result), out.path / _FILE, _KIND, netcdf.FORMAT)
        out.write_tables(tables, _csv)
        out.prune("tables")


def load(folder: str | Path) -> ResultData:
    """Open what `Result.save` or `redform run` wrote. The file `result.nc` itself may be named instead."""
    path = Path(folder) if Path(folder).is_file() else Path(folder) / _FILE
    return netcdf.from_tree(storage.read(path, _KIND, netcdf.FORMAT))


def saved_results(folder: str | Path) -> Iterator[ResultData]:
    """The main result in `folder`, if there is one, then those of the other analyses of its run."""
    for path in (Path(folder) / _FILE, *sorted(Path(folder).glob(f"analysis-*/{_FILE}"))):
        if path.is_file():
            yield load(path)


def remove(folder: Path) -> None:
    """Delete the result in `folder` with its tables and figures. Files that someone else wrote or edited stay."""
    if storage.kind_of(folder / _FILE) == _KIND:
        (folder / _FILE).unlink()
    storage.OutputFolder(folder).clear()


def _csv(table: str) -> str:
    return f"tables/{table}.csv"
