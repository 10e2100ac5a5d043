"""A worksheet of an Excel or OpenDocument file as a grid."""

import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from redform_core.errors import InputError, require_known
from redform_core.tables.formulas import ADVICE, UNCALCULATED, uncalculated
from redform_core.tables.grid import ROW_TYPE, Grid, Rows
from redform_core.tables.layout import numeric_columns

_MOST_MARKED = 10**7


def read_workbook(path: Path, sheet: str | int | None, cells: str | None) -> Grid:
    """The chosen worksheet, or else the one that holds numbers, cut to a range of `cells` such as "B2:D200"."""
    rows, columns = _cell_range(cells) if cells else (slice(0, None), slice(None))
    grids = {name: _grid(values, rows, columns) for name, values in _sheets(path, sheet).items()}
    if not grids:
        raise InputError("Every sheet is hidden. Say which sheet to read.")
    tables = [name for name, grid in grids.items() if len(grid) > 1 and numeric_columns(grid)]
    if len(tables) > 1:
        raise InputError(f"The sheets {', '.join(map(repr, tables))} all hold numbers. Say which sheet to read.")
    return grids[(tables or list(grids))[0]]


def read_numbers(path: Path, sheet: str | int, cells: str) -> np.ndarray:
    """A worksheet or a range of it as it stands, with NaN for text and for empty cells."""
    rows, columns = _cell_range(cells) if cells else (slice(None), slice(None))
    (values,) = _sheets(path, sheet).values()
    chosen = [row[columns] for row in values[rows]]
    if any(UNCALCULATED in row for row in chosen):
        raise InputError(f"{path.name} has formulas that were never calculated. {ADVICE}")
    if any(not isinstance(cell, str | float | int) for row in chosen for cell in row):
        raise InputError(f"{path.name} holds dates, which may or may not count as numbers. Read a range without them.")
    return np.array([[np.nan if isinstance(cell, str) else cell for cell in row] for row in chosen], float, ndmin=2)


def _grid(values: list[list], rows: slice, columns: slice) -> Grid:
    """Empty rows and columns are dropped first: one stray cell far from the table makes millions of them."""
    filled = {line: row[columns] for line, row in enumerate(values[rows], rows.start + 1) if row.count("") < len(row)}
    used = [column.count("") < len(column) for column in zip(*filled.values(), strict=True)]
    texts = [list(map(_cell_text, compress(row, used))) for row in filled.values()]
    grid = Grid.from_rows([Rows.of(pa.array(texts, ROW_TYPE))], np.array(list(filled), dtype=np.int64))
    empty = np.setdiff1d(np.arange(1, grid.lines.max(initial=0)), grid.lines)
    return replace(grid, empty=np.column_stack([empty, np.full(len(empty), sum(used))]))


def _sheets(path: Path, sheet: str | int | None) -> dict[str, list[list]]:
    """The rows of the chosen worksheet, or else of every visible one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            names = visible if sheet is None else [_sheet_name(str(sheet), book.sheet_names)]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            return {
                name: _marked(each.to_python(skip_empty_area=False), uncalculated(path, book.sheet_names.index(name)))
                for name, each in sheets.items()
            }
    except CalamineError as error:
        advice = "It may be damaged, have a password, or hold a stray cell far from the table"
        raise InputError(f"The workbook cannot be read ({error}). {advice}. Copy the table to a new one.") from None


def _marked(rows: list[list], formulas: list[tuple[str, int]]) -> list[list]:
    """With `UNCALCULATED` in the cells of these formulas, which may lie past the last value."""
    if formulas:
        places = [(row - 1, _column_number(letters) - 1) for letters, row in formulas]
        height, width = np.max([*places, (len(rows) - 1, max(map(len, rows), default=0) - 1)], axis=0) + 1
        if height * width > _MOST_MARKED:
            raise InputError(f"Cell {''.join(map(str, formulas[0]))} has a formula with no value. {ADVICE}")
        rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
        for row, column in places:
            rows[row][column] = UNCALCULATED
    return rows


def _sheet_name(sheet: str, names: list[str]) -> str:
    """From a name in any letter case, or else a number from 1."""
    known = {str(number): name for number, name in enumerate(names, 1)} | {name.casefold(): name for name in names}
    name = known.get(sheet.strip().casefold(), sheet)
    require_known([name], names, "sheet")
    return name


def _cell_range(cells: str) -> tuple[slice, slice]:
    corners = re.fullmatch(r"([A-Z]{1,3})([1-9]\d*):([A-Z]{1,3})([1-9]\d*)", re.sub(r"[$\s]", "", cells.upper()))
    if not corners:
        raise InputError(f"'{cells}' is not a range of cells. Write it as B2:D200.")
    left, top, right, bottom = corners.groups()
    return slice(int(top) - 1, int(bottom)), slice(_column_number(left) - 1, _column_number(right))


def _column_number(letters: str) -> int:
    """A is 1, Z is 26 and AA is 27."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps a stored 1.234 from being read as a thousand beside text with decimal commas.
    text = repr(cell).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
