"""Read a CSV, Excel or Parquet file into a DataFrame."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from redform.errors import InputError
from redform.tables.columns import Column, typed
from redform.tables.dates import is_date
from redform.tables.delimited import read_delimited
from redform.tables.grid import Grid
from redform.tables.layout import find_table
from redform.tables.names import choose, locate
from redform.tables.numbers import matches
from redform.tables.parquet import read_parquet
from redform.tables.workbook import read_workbook

_ROUNDING_OF_TOTALS = 1e-4
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    cells: str | None = None,
    columns: Iterable[str] | None = None,
    categorical: Iterable[str] = (),
) -> pd.DataFrame:
    """The table in a CSV, Excel or Parquet file. Each column holds floats, dates or text.

    `sheet` is a worksheet's name, or its number from 1, and `cells` a range such as "B2:D200". `columns` reads only
    those, under that spelling, and any column of dates. `categorical` columns stay text, whatever they hold.
    Without a header the columns are x1, x2, ... and `attrs["header"]` is False. `attrs["notes"]` says in sentences
    what was left out or reinterpreted. Whatever has two readings raises `InputError`, with its line and column.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    wanted = None if columns is None else list(columns)
    notes: list[str] = []
    with path.open("rb") as file:
        signature = file.read(4)
    try:
        if signature == b"PAR1":
            frame = read_parquet(path, wanted, list(categorical), notes.append)
        else:
            grid = read_workbook(path, sheet, cells) if signature in _WORKBOOK_SIGNATURES else read_delimited(path)
            frame = _read_grid(grid, wanted, list(categorical), notes.append)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    frame.attrs = {"header": frame.attrs.get("header", True), "notes": notes}
    return frame


def _read_grid(
    grid: Grid, wanted: list[str] | None, categorical: list[str], note: Callable[[str], None]
) -> pd.DataFrame:
    layout = find_table(grid, note)
    body = layout.body
    names = layout.names or [""] * body.widths[0]
    columns = [Column(name, body.column(position), body.lines) for position, name in enumerate(names)]
    columns = [column for column in columns if column.name or matches(column.cells, ".").any()]
    if layout.names is None:
        note(f"There is no row of names, so the columns are called x1 to x{len(columns)}.")
        columns = [Column(f"x{number}", column.cells, body.lines) for number, column in enumerate(columns, 1)]
    elif not columns[0].name:
        columns = _without_row_labels(columns, note)
    names = [column.name for column in columns]
    dated = [is_date(column.cells[0].as_py()) for column in columns]
    chosen = choose(names, wanted, dated)
    if unnamed := [columns[position] for position in chosen if not names[position]]:
        unnamed[0].refuse(matches(unnamed[0].cells, "."), "is in a column with no name. Name the column, or delete it.")
    labels = {names[position] for position in locate(categorical, names)}
    values = typed([columns[position] for position in chosen], labels, note)
    frame = pd.DataFrame(dict(zip(chosen.values(), values, strict=True)))
    if _ends_in_totals(frame):
        note(f"Line {body.lines[-1]} holds the sums of the columns, and is left out.")
        frame = frame.iloc[:-1]
    frame.attrs["header"] = layout.names is not None
    return frame


def _without_row_labels(columns: list[Column], note: Callable[[str], None]) -> list[Column]:
    """A first column with no name is the index that pandas or R wrote. Dates in it are kept, as "date"."""
    first, *rest = columns
    if is_date(first.cells[0].as_py()) and all(column.name != "date" for column in rest):
        return [Column("date", first.cells, first.lines), *rest]
    note("The first column has no name. It is taken for row labels, and left out.")
    return rest


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row is the sum of the others, in several columns and by more than the luck of small counts."""
    columns = [each.to_numpy() for _, each in frame.items() if each.dtype.kind == "f" and np.isfinite(each.iloc[-1])]
    if len(frame) < 4 or len(columns) < 2:
        return False
    stands_out = False
    for column in columns:
        others, last = column[:-1][np.isfinite(column[:-1])], column[-1]
        if not np.isclose(last, others.sum(), rtol=_ROUNDING_OF_TOTALS, atol=0):
            return False
        # Centred columns, and balanced designs with a centre point, sum to their last row too, but do not stand out.
        stands_out |= bool(abs(last) > np.abs(others).max(initial=0))
    return stands_out
