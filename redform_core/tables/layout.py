"""Find the table in a grid: its names and its rows of data, among titles, comments, units and footers."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from redform_core.errors import InputError
from redform_core.tables.dates import is_date
from redform_core.tables.grid import Grid
from redform_core.tables.numbers import is_number, is_word, kinds, matches
from redform_core.tables.writing import FORMULA_START

MOST_COLUMNS = 20_000
ROWS_EXAMINED, ROWS_SAMPLED = 60, 20
COMMENT = r"^#(\s|$)|^```"
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|totale|sum|summe|gesamt|mean|average|avg|median|std|sd|st\.? ?dev|min|max|count)\W*",
    re.IGNORECASE,
)
_LETTER = r"[^\W\d_]"
_SYMBOL = r"[-–—]|(1[0,. ]*)?\D*[%‰$€£¥°]\D*"
_UNIT = re.compile(rf"[(\[].*[)\]]|{_SYMBOL}|")


@dataclass(frozen=True)
class Layout:
    """`names` has an entry for each column of `body`, empty where the header has none; it is None with no header.

    `above` is the last line before the body that holds text. `others` are the rows that are neither names nor data.
    """

    names: list[str] | None
    body: Grid
    above: int
    others: Grid

    @property
    def column_names(self) -> list[str]:
        return self.names or [""] * self.body.widths[0]

    @property
    def notes(self) -> list[str]:
        lines = enumerate(self.others.lines)
        return [f"Line {line} ('{_start(self.others, row)}') is not data, and is left out." for row, line in lines]


def find_table(grid: Grid) -> Layout:
    comment = matches(grid.column(0), COMMENT)
    comments, grid = grid[comment], grid[~comment]
    if not len(grid):
        raise InputError("There are no rows.")
    if grid.widths.max() > MOST_COLUMNS:
        raise InputError(f"Line {grid.lines[grid.widths.argmax()]} has over {MOST_COLUMNS} cells. Put one run a row.")
    numeric = numeric_columns(grid)
    if not numeric:
        raise InputError(f"There is no column of numbers under line {grid.lines[0]}, which starts '{_start(grid, 0)}'.")
    header, start = _find_header(grid, numeric)
    names = _commented_names(comments, grid) if header is None else grid.row(header)
    body = grid[start : _find_end(grid, start, numeric)]
    others = np.array([row for row in (*range(start), *range(start + len(body), len(grid))) if row != header], int)
    if names is not None:
        body = _without_repeated_header(body, names)
        names = _aligned([_clean(name) for name in names], body)
    _require_full_rows(body, names)
    return Layout(names, body, grid.lines[start - 1] if start else body.lines[0], grid[others])


def numeric_columns(grid: Grid) -> list[int]:
    """The columns that hold at least as many numbers as words, in rows spread over the grid that have a number."""
    sample = grid[:: max(1, len(grid) // ROWS_SAMPLED)]
    number, word = (each.reshape(-1, len(sample)) for each in kinds(sample.columns(np.arange(sample.widths.max()))))
    return np.flatnonzero(number.sum(axis=1) >= np.maximum((word & number.any(axis=0)).sum(axis=1), 1)).tolist()


def _count_kinds(row: list[str], numeric: list[int]) -> tuple[int, int]:
    """How many numbers and how many words the row has where numbers belong."""
    cells = [row[column] for column in numeric if column < len(row)]
    return sum(map(is_number, cells)), sum(map(is_word, cells))


def _find_header(grid: Grid, numeric: list[int]) -> tuple[int | None, int]:
    """The row of names, if there is one, and the first row of data."""
    labels, rows = [], []
    for index in range(min(len(grid), ROWS_EXAMINED)):
        rows.append(row := grid.row(index))
        numbers, words = _count_kinds(row, numeric)
        if not words and numbers > len(numeric) / 2 and not row[0].endswith(":"):
            break
        if words and words >= numbers and re.search(_LETTER, "".join(row)):
            labels.append(index)
    if not labels:
        return (0, 1) if _has_numbers_for_names(grid) else (None, 0)
    header = _fullest({index: rows[index] for index in labels}, numeric, grid)
    start = header + 1
    while start < len(rows) and _holds_units(rows[start], numeric):
        start += 1
    return header, start


def _fullest(rows: dict[int, list[str]], numeric: list[int], grid: Grid) -> int:
    """Which of these rows of words holds the names. Titles, groups and units fill fewer cells, or repeat themselves."""

    def score(row: list[str]) -> tuple[float, ...]:
        units = sum(map(bool, map(_UNIT.fullmatch, filter(None, row)))) / sum(map(bool, row))
        return len(set(row) - {""}), -units, not _count_kinds(row, numeric)[0], not row[0].endswith(":")

    scores = {index: score(row) for index, row in rows.items()}
    header = max(reversed(scores), key=scores.__getitem__)
    if scores.get(header - 1) == scores[header] and grid.lines[header - 1] == (line := grid.lines[header]) - 1:
        raise InputError(f"Lines {line - 1} and {line} could both hold the column names. Keep one of them.")
    return header


def _holds_units(row: list[str], numeric: list[int]) -> bool:
    numbers, words = _count_kinds(row, numeric)
    spelled = re.search(r"\d[.,]\d", " ".join(row))  # such as (0.5): a faulty row of data, which must be refused
    others = [cell for cell in row if not _UNIT.fullmatch(cell)]
    # One word among blanks is a unit too, unless it is a mistyped number or the row has a date or a label.
    lone = words == len(others) == 1 and len(row) > 1 and not re.search(r"\d", others[0])
    return not numbers and not spelled and (words > 1 or lone or not others)


def _has_numbers_for_names(grid: Grid) -> bool:
    """Whether the first row is a header after all: maturities beside a column of dates, inflation alone,
    or 0, 1, 2, ... above fractions, as pandas names the columns of an array."""
    if len(grid) < 2:
        return False
    first, second = grid.row(0), grid.row(1)
    cells = first[first[0] == "" :]
    counts = cells == [str(number) for number in range(len(cells))]
    fractions = not any(cell.isdecimal() for cell in second[-len(cells) :])
    return (is_date(second[0]) and not is_date(first[0])) or first == ["inf"] or (counts and fractions)


def _commented_names(comments: Grid, grid: Grid) -> list[str] | None:
    """The header as NumPy's savetxt writes it, after a # on the line above the data."""
    above = comments[comments.lines == grid.lines[0] - 1]
    if not len(above):
        return None
    names = above.row(0)
    names = [names[0][1:].strip(), *names[1:]] if names[0] != "#" else names[int(len(names) > grid.widths[0]) :]
    return names if len(names) == grid.widths[0] else None


def _find_end(grid: Grid, start: int, numeric: list[int]) -> int:
    """The row after the last of the data. Notes and rows of totals may follow it."""
    if not any(map(is_word, grid.row(len(grid) - 1))):
        return len(grid)
    usual = [grid.row(row) for row in range(start, min(start + ROWS_EXAMINED, (start + len(grid) + 1) // 2))]
    labels = {cell for row in usual for cell in row}
    end = len(grid)
    while end > max(start + 1, len(grid) - ROWS_EXAMINED):
        apart = grid.lines[end - 1] - grid.lines[end - 2] > 1
        if not _is_footer(grid.row(end - 1), apart, usual[0], labels, numeric):
            break
        end -= 1
    return end


def _is_footer(row: list[str], apart: bool, usual: list[str], labels: set[str], numeric: list[int]) -> bool:
    """Whether a row is a summary or a remark. `usual` is a row of data, and `labels` are cells seen in the data."""
    words = [cell for cell in row if is_word(cell) and not is_date(cell)]
    if not words or words[0] in labels:
        return False
    word, column = words[0], row.index(words[0])
    is_prose = re.search(_LETTER * 3, word) and not any(row[:column]) and not _count_kinds(row, numeric)[0]
    misplaced = column in numeric or column >= len(usual) or is_date(usual[column])
    stands_out = misplaced or apart or len(row) < len(usual) or ":" in word
    return bool(_SUMMARY.fullmatch(word) or (is_prose and stands_out))


def _without_repeated_header(body: Grid, names: list[str]) -> Grid:
    """Files that were joined end to end repeat their header."""
    last = max(column for column, name in enumerate(names) if name)
    repeats = matches(body.column(last), f"^{re.escape(names[last])}$") & is_word(names[last])
    for row in np.flatnonzero(repeats).tolist():
        repeats[row] = body.row(row) == names
    return body[~repeats]


def _aligned(names: list[str], body: Grid) -> list[str]:
    """R's write.table numbers the rows, and leaves their column out of the header."""
    if len(body) and (body.widths == len(names) + 1).all() and body.row(0)[-1]:
        counter = body[:ROWS_EXAMINED].column(0).to_pylist()
        if counter == [str(row + 1) for row in range(len(counter))]:
            return ["", *names]
    return names


def _require_full_rows(body: Grid, names: list[str] | None) -> None:
    if not len(body):
        raise InputError("There are column names, but no rows of data.")
    width = body.widths[0] if names is None else len(names)
    needed = width if names is None else max(column for column, name in enumerate(names, 1) if name)
    wrong = body.widths < needed
    if (body.widths > width).any():
        wrong |= body.has_text(first_column=width)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Line {body.lines[row]} ('{_start(body, row)}') has {body.widths[row]} cells, but the table has {width} "
            "columns. Look for a stray or missing separator, a decimal comma, or a file that was cut short."
        )


def _clean(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    return "" if re.fullmatch(r"Unnamed: \d+(\.\d+)?", name) else re.sub(f"^'(?= *{FORMULA_START})", "", name)


def _start(grid: Grid, row: int) -> str:
    text = " ".join(filter(None, grid.row(row)))
    return "".join(filter(str.isprintable, text[:40])) + ("..." if len(text) > 40 else "")
