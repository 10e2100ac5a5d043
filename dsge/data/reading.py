"""Find a data file, take the observed series from it or from a table in memory, and cut the window to be fitted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dsge.data.dates import check_order, holds_dates, names_time
from redform_core.errors import InputError, some_names, suggestion
from redform_core.tables import read_table
from redform_core.tables.names import locate
from redform_core.tables.reading import EmptyRow

Data: TypeAlias = pd.DataFrame | Mapping[str, ArrayLike] | str | Path

SUFFIXES = ".m", ".mat", ".csv", ".xls", ".xlsx", ".parquet"


def find_datafile(name: str | Path, folder: str | Path = ".") -> Path:
    """The file that Dynare's `datafile=name` means. Without an extension, exactly one candidate must exist."""
    path = Path(folder, name)
    if path.suffix and path.is_file():
        return path
    found = [candidate for suffix in SUFFIXES if (candidate := Path(f"{path}{suffix}")).is_file()]
    if len(found) > 1:
        raise InputError(f"datafile {name} could be {' or '.join(file.name for file in found)}. Add the extension.")
    if not found and not path.is_file():
        raise InputError(f"There is no data file {path}" + ("." if path.suffix else f" ({', '.join(SUFFIXES)})."))
    return found[0] if found else path


def read_data(
    data: Data, names: Sequence[str], sheet: str | int | None = None, cells: str | None = None
) -> pd.DataFrame:
    """The series `names` as float columns, NaN where missing. Rows are labelled by date if the data give dates.

    `attrs["dseries"]` has the first date `INIT__` and the frequency `FREQ__`, if the data have such variables.
    """
    if isinstance(data, pd.DataFrame):
        series = _series(data, list(names), "The data")
        series.attrs["dseries"] = {}  # pandas keeps attrs when it cuts rows, so an inherited first date may be wrong
        return series
    if isinstance(data, Mapping):
        return _series(_from_vectors(data, list(names), "The data"), list(names), "The data")
    if not isinstance(data, str | Path):
        raise InputError(f"The data are a {type(data).__name__}. Give a DataFrame with named columns, or a path.")
    path = find_datafile(data)
    if path.suffix.lower() in (".m", ".mat"):
        from dsge.matlab.data_scripts import read_variables

        table = _from_vectors(read_variables(path, list(names)), list(names), str(path))
    else:
        table = read_table(path, sheet=sheet, cells=cells, columns=names, periods=True)
    return _series(table, list(names), str(path))


def _from_vectors(vectors: Mapping[str, ArrayLike], names: list[str], source: str) -> pd.DataFrame:
    """These are variables of a program, in which y and Y differ on purpose."""
    for name in names:
        if name not in vectors:
            raise InputError(f"{source}: there is no series '{name}'. {suggestion(name, map(str, vectors))}")
    series = {name: np.asarray(vectors[name]) for name in names}
    usual = Counter(vector.size for vector in series.values()).most_common(1)[0][0]
    for name, vector in series.items():
        if vector.squeeze().ndim > 1:
            raise InputError(f"{source}: '{name}' has shape {vector.shape}. Each observed series must be a vector.")
        if vector.size != usual:
            raise InputError(
                f"{source}: '{name}' has {vector.size} values and other series have {usual}. Fill the gaps with NaN."
            )
    dates = {name: np.asarray(vectors[name]) for name in vectors if names_time(name) and name not in series}
    series |= {name: vector for name, vector in dates.items() if vector.squeeze().shape == (usual,)}
    table = pd.DataFrame({name: vector.ravel() for name, vector in series.items()})
    table.attrs["dseries"] = {
        name: np.ravel(vectors[name]).tolist() for name in ("INIT__", "FREQ__") if name in vectors
    }
    return table


def _series(table: pd.DataFrame, names: list[str], source: str) -> pd.DataFrame:
    try:
        positions = locate(names, [str(column) for column in table.columns])
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    chosen = table.iloc[:, positions].set_axis(names, axis="columns")
    if any(dtype.kind in "cmM" for dtype in chosen.dtypes):
        raise InputError(f"{source}: the observed series must hold real numbers, not dates or complex numbers.")
    numbers = chosen.apply(pd.to_numeric, errors="coerce").astype(float)
    for row, column in np.argwhere(np.isinf(numbers) | (numbers.isna() & chosen.notna()))[:1]:
        raise InputError(
            f"{source}: observation {row + 1} of '{names[column]}' is {str(chosen.iat[row, column])[:40]!r}. "
            "Give a finite number, or leave it missing."
        )
    others = table.iloc[:, np.setdiff1d(np.arange(table.shape[1]), positions)]
    notes, empty = list(table.attrs.get("notes", [])), table.attrs.get("empty", [])
    numbers.attrs = {}
    if not check_order(others, source) and (missing := _missing_periods(empty, source)):
        gaps = np.insert(numbers.to_numpy(), [row.position for row in missing], np.nan, axis=0)
        numbers = pd.DataFrame(gaps, columns=numbers.columns)
        notes.append(f"Each empty row is a period with no data: line {some_names(row.line for row in missing)}.")
    dates = [values for values in (table.index, *(column for _, column in others.items())) if holds_dates(values)]
    numbers.index = pd.Index(dates[0]) if dates else pd.RangeIndex(1, len(numbers) + 1)
    numbers.attrs = {"notes": notes, "dseries": table.attrs.get("dseries", {})}
    return numbers


def _missing_periods(empty: list[EmptyRow], source: str) -> list[EmptyRow]:
    """In undated data, a row of empty cells is a period. A blank line among the rows may be one, or only space."""
    for row in empty:
        if row.position and not row.has_cells:
            raise InputError(
                f"{source}: line {row.line} is blank, and the rows have no dates. Delete it, or write NaN for each "
                "series if it is a period with no data."
            )
    return [row for row in empty if row.has_cells]


def cut_window(data: pd.DataFrame, first_obs: int, nobs: int | None, logs: bool) -> pd.DataFrame:
    """`nobs` rows (or all) from row `first_obs`, counted from 1, or their logs."""
    last = len(data) if nobs is None else first_obs + nobs - 1
    if max(first_obs, last) > len(data):
        asked = f"first_obs={first_obs}" + (f" and nobs={nobs} end at row {last}" if nobs else " is past the end")
        raise InputError(f"{asked}, but the data have {len(data)} rows. Lower first_obs or nobs.")
    window = data.iloc[first_obs - 1 : last]
    for name in window.columns[window.isna().all()]:
        raise InputError(f"'{name}' has no value in rows {first_obs} to {last}. Take it out of varobs.")
    if logs:
        for row, column in np.argwhere(window <= 0)[:1]:
            raise InputError(
                f"loglinear takes the log of the data, but observation {first_obs + row} of "
                f"'{window.columns[column]}' is {window.iat[row, column]:g}. If the data are logs already, add logdata."
            )
        window = np.log(window)
    return window
