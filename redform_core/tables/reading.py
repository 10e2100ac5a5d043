"""Read a CSV, Excel or Parquet file into a DataFrame."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from redform_core import parallel
from redform_core.errors import InputError
from redform_core.tables.columns import Column, typed
from redform_core.tables.dates import is_date
from redform_core.tables.delimited import read_delimited
from redform_core.tables.formulas import ADVICE, UNCALCULATED
from redform_core.tables.grid import Grid
from redform_core.tables.large import read_large
from redform_core.tables.layout import Layout, find_table
from redform_core.tables.names import choose, locate
from redform_core.tables.numbers import holds, matches
from redform_core.tables.parquet import read_parquet
from redform_core.tables.workbook import read_workbook

_ROUNDING_OF_TOTALS = 1e-4
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class EmptyRow(NamedTuple):
    """Its `line`, the `position` of the row of data after it, and whether it `has_cells` or is a blank line."""

    line: int
    position: int
    has_cells: bool


def read_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    cells: str | None = None,
    columns: Iterable[str] | None = None,
    categorical: Iterable[str] = (),
    periods: bool = False,
) -> pd.DataFrame:
    """The table in a CSV, Excel or Parquet file. Each column holds floats, dates or text.

    `sheet` is a worksheet's name, or its number from 1, and `cells` a range such as "B2:D200". `columns` reads only
    those, under that spelling, and any column of dates. `categorical` columns stay text, whatever they hold.
    Without a header the columns are x1, x2, ... and `attrs["header"]` is False. `attrs["notes"]` says in sentences
    what was left out or reinterpreted. A cell that could be read in two ways raises `InputError`.

    `periods` is for a time series. The columns outside `columns` then follow as they are written, since any may date
    the rows, and `attrs["empty"]` lists the empty rows that were left out of the data, as `EmptyRow`s.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    wanted, labels = None if columns is None else list(columns), list(categorical)
    notes: list[str] = []
    with path.open("rb") as file:
        signature = file.read(4)
    try:
        if signature == b"PAR1":
            frame = read_parquet(path, wanted, labels, notes.append, periods)
        else:
            if signature in _WORKBOOK_SIGNATURES:
                found = _table_in(read_workbook(path, sheet, cells))
            else:
                found = (not periods and read_large(path, labels)) or _table_in(read_delimited(path))
            notes += found[0].notes
            frame = _frame(*found, wanted, labels, notes.append, periods)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    frame.attrs = {"header": True, **frame.attrs, "notes": notes}
    return frame


def _table_in(grid: Grid) -> tuple[Layout, list[Column]]:
    layout = find_table(grid)
    body, names = layout.body, layout.column_names
    cells = parallel.run(body.column, range(len(names)))
    return layout, [Column(name, each, body.lines) for name, each in zip(names, cells, strict=True)]


def _frame(
    layout: Layout,
    columns: list[Column],
    wanted: list[str] | None,
    categorical: list[str],
    note: Callable[[str], None],
    periods: bool,
) -> pd.DataFrame:
    body, empty, last_line = layout.body, _empty_rows(layout), columns[0].lines[-1]
    if not periods and body.widths.max() == 1 and (skipped := [row.line for row in empty if row.position]):
        note(f"Line {skipped[0]} is skipped. If empty lines are missing values, write NA in them.")
    columns = written = [
        column for column in columns if column.name or column.converted or matches(column.cells, ".").any()
    ]
    if layout.names is None:
        note(f"There is no row of names, so the columns are called x1 to x{len(columns)}.")
        columns = written = [replace(column, name=f"x{number}") for number, column in enumerate(columns, 1)]
    elif not columns[0].name:
        columns = _without_row_labels(columns, note)
    names = [column.name for column in columns]
    dated = [is_date(column.cells[0].as_py()) for column in columns]
    chosen = choose(names, wanted, dated)
    if unnamed := [columns[position] for position in chosen if not names[position]]:
        unnamed[0].refuse(matches(unnamed[0].cells, "."), "is in a column with no name. Name the column, or delete it.")
    for column in (columns[position] for position in chosen if not columns[position].converted):
        if holds(column.cells, UNCALCULATED) and (rows := matches(column.cells, f"^{re.escape(UNCALCULATED)}$")).any():
            column.refuse(rows, f"is a formula that was never calculated. {ADVICE}")
    labels = {names[position] for position in locate(categorical, names)}
    values = typed([columns[position] for position in chosen], labels, note)
    frame = pd.DataFrame(dict(zip(chosen.values(), values, strict=True)))
    ends_in_totals = _ends_in_totals(values)
    if periods:
        read = {id(columns[position].cells) for position in chosen}
        others = [each.present.to_pandas().rename(each.name) for each in written if id(each.cells) not in read]
        frame = pd.concat([frame, *others], axis=1)
    if ends_in_totals:
        note(f"Line {last_line} holds the sums of the columns, and is left out.")
        frame = frame.iloc[:-1]
    frame.attrs["header"] = layout.names is not None
    if periods:
        frame.attrs["empty"] = [row for row in empty if row.position < len(frame)]
    return frame


def _empty_rows(layout: Layout) -> list[EmptyRow]:
    """Those between the header and the last row. None count if the file leaves a line empty after every row."""
    body = layout.body
    lines, widths = body.empty[(body.empty[:, 0] > layout.above) & (body.empty[:, 0] < body.lines[-1])].T
    positions = np.searchsorted(body.lines, lines)
    if len(body) > 2 and np.isin(np.arange(1, len(body)), positions).all():
        return []
    whole = (widths > 1) | (body.widths.max() == 1)
    return list(map(EmptyRow, lines.tolist(), positions.tolist(), whole.tolist()))


def _without_row_labels(columns: list[Column], note: Callable[[str], None]) -> list[Column]:
    """A first column with no name is the index that pandas or R wrote. Dates in it are kept, as "date"."""
    first, *rest = columns
    if is_date(first.cells[0].as_py()) and all(column.name != "date" for column in rest):
        return [replace(first, name="date"), *rest]
    note("The first column has no name. It is taken for row labels, and left out.")
    return rest


def _ends_in_totals(values: list[pd.Series | np.ndarray]) -> bool:
    """Whether the last row is the sum of the others, in several columns and not by chance among small counts."""
    columns = [np.asarray(each) for each in values if each.dtype.kind == "f"]
    columns = [column for column in columns if np.isfinite(column[-1])]
    if len(columns) < 2 or len(columns[0]) < 4:
        return False
    stands_out = False
    for column in columns:
        others, last = column[:-1][np.isfinite(column[:-1])], column[-1]
        if not np.isclose(last, others.sum(), rtol=_ROUNDING_OF_TOTALS, atol=0):
            return False
        # Centred columns, and balanced designs with a centre point, sum to their last row too, but do not stand out.
        stands_out |= bool(abs(last) > np.abs(others).max(initial=0))
    return stands_out
