"""Give each column of text its type: numbers, dates or labels. A doubtful cell is refused, never guessed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from redform_core import parallel
from redform_core.errors import InputError
from redform_core.tables import numbers
from redform_core.tables.dates import parse_dates
from redform_core.tables.writing import FORMULA_START

_LOOKALIKES = {0xA0: " "} | {0xFF01 + k: chr(ord("!") + k) for k in range(94)}
"""Hard spaces and full-width letters. Unicode's own folding of these would also turn m² into m2."""
_WITH_UNIT = r"^[$€£¥] ?[+-]?\d|^[+-]?\d*[.,]\d+ ?[^\d.,/-]+$|^[(\[][+-]?\d*[.,]\d+[)\]]$"


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    mark: str  # the decimal mark that they were read with, or "" if they have none


@dataclass(frozen=True, eq=False)
class Column:
    """The cells under one name, and the line of each. If it is `converted` already, `cells` has only the first."""

    name: str
    cells: pa.Array
    lines: NDArray[np.int64]
    converted: Numbers | None = None

    @cached_property
    def present(self) -> pa.Array:
        return numbers.blank_out(self.cells, numbers.MISSING)

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @cached_property
    def distinct(self) -> "Column":
        """Each cell once, without its line. Labels are few, and so are examined quickly."""
        return Column(self.name, self.encoded.dictionary, self.lines[:0])

    @cached_property
    def has_only_words(self) -> bool:
        """Whether some cell is a word, and none is a number or a number with a unit."""
        number, word = numbers.kinds(self.distinct.cells)
        return bool(word.any() and not number.any() and not numbers.matches(self.distinct.cells, _WITH_UNIT).any())

    def quick(self) -> Numbers | None:
        """The values of a column that is spelled as programs write numbers, or so but for decimal commas."""
        if numbers.is_word(self.cells[0].as_py()) and self.has_only_words:
            return None
        if (values := self._plain(lambda cells: cells)) is not None:
            return Numbers(values, "." if numbers.holds(self.cells, ".") else "")
        is_proven = Column(self.name, self.cells[: numbers.FIRST_LOOK], self.lines).marks == {","}
        return Numbers(values, ",") if is_proven and (values := self._plain(numbers.swap_marks)) is not None else None

    def _plain(self, respelled: Callable[[pa.Array], pa.Array]) -> NDArray[np.float64] | None:
        values = numbers.plain_numbers(respelled(self.cells))
        return numbers.plain_numbers(respelled(self.present)) if values is None else values

    @cached_property
    def spelled(self) -> pa.Array:
        return numbers.normalised(self.present)

    @cached_property
    def readable(self) -> dict[str, NDArray[np.bool_]]:
        return {mark: numbers.readable(self.spelled, mark) for mark in ".,"}

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some cell proves: 0,5 does, while 1,234 and 7 do not."""
        return {a for a, b in numbers.OTHER_MARK.items() if (self.readable[a] & ~self.readable[b]).any()}

    def refuse(self, rows: NDArray[np.bool_], reason: str) -> NoReturn:
        row = int(rows.argmax())
        raise InputError(f"Line {self.lines[row]}, column '{self.name}': '{self.cells[row].as_py()[:60]}' {reason}")


def typed(columns: list[Column], labels: Collection[str], note: Callable[[str], None]) -> list[pd.Series | np.ndarray]:
    """The values of each column. Those named in `labels` stay text."""
    others = [column for column in columns if column.name not in labels]
    quick = {column: column.converted for column in others}
    pending = [column for column in others if not column.converted]
    quick |= zip(pending, parallel.run(Column.quick, pending), strict=True)
    # With no comma in any number, a point is a decimal point, and plain columns need no second look.
    marks = {"."}
    if any(found.mark == "," if found else _has_commas(column) for column, found in quick.items()):
        quick = {each: found if found and found.mark != "." else each.converted for each, found in quick.items()}
        marks = set().union(*(found.mark if found else column.distinct.marks for column, found in quick.items()))

    def values(column: Column) -> pd.Series | np.ndarray:
        if column.name in labels:
            return _labels(column)
        if found := quick[column]:
            return found.values
        return _numbers(column, marks) if _holds_numbers(column) else _words(column, note)

    return list(map(values, columns))


def typed_series(series: pd.Series, is_label: bool, note: Callable[[str], None]) -> pd.Series:
    """The values of a pandas column, read as if its cells stood in a file. Its lines count from 1."""
    name, lines = str(series.name), np.arange(1, len(series) + 1)
    series = series.map(str, na_action="ignore") if series.dtype == object else series  # lists, bytes, decimals
    cells = pa.array(series.astype("string").to_numpy(object, na_value=""), pa.large_string())
    (values,) = typed([Column(name, pc.utf8_trim_whitespace(cells), lines)], [name] if is_label else [], note)
    return pd.Series(values)


def _has_commas(column: Column) -> bool:
    return bool(numbers.matches(column.distinct.spelled, ",").any() and column.distinct.readable[","].any())


def _holds_numbers(column: Column) -> bool:
    """Whether the column is numeric. One that is so but for a few cells is refused."""
    if column.has_only_words:
        return False
    number = column.readable["."] | column.readable[","]
    word = column.present.is_valid().to_numpy(zero_copy_only=False) & ~number
    if not word.any():
        return bool(number.any()) or numbers.blank_out(column.cells, numbers.ABSENT).null_count == len(number)
    distinct_numbers, distinct_words = (len(column.cells.filter(rows).unique()) for rows in (number, word))
    if number.sum() >= word.sum() or distinct_numbers >= distinct_words:
        column.refuse(word, "is not a number. Correct or empty the cell, or declare the column categorical.")
    if (with_unit := numbers.matches(column.cells, _WITH_UNIT)).sum() > word.sum() / 2:
        column.refuse(with_unit, "has a unit or a symbol. Leave only the number, or declare the column categorical.")
    return False


def _numbers(column: Column, table_marks: set[str]) -> NDArray[np.float64]:
    if len(column.marks) == 2:
        point, comma = column.readable["."], column.readable[","]
        rarer = min(comma & ~point, point & ~comma, key=np.count_nonzero)
        column.refuse(rarer, "has another decimal mark than the rest of its column. Use one mark throughout.")
    marks = column.marks or table_marks
    mark = min(marks) if len(marks) == 1 else "."
    grouped = numbers.matches(column.spelled, f"[{numbers.OTHER_MARK[mark]}]")
    decimal = numbers.matches(column.spelled, f"[{mark}]")
    # 1,234 counts thousands among whole numbers or beside 1,234.5. Beside 0.5 alone it may be a slip.
    if grouped.any() and (len(marks) != 1 or (decimal.any() and not (grouped & decimal).any())):
        column.refuse(grouped, "may have a decimal mark or a thousands separator. Save without thousands separators.")
    percent = numbers.matches(column.spelled, "%")
    if percent.any() and (bare := column.readable[mark] & ~percent & numbers.matches(column.spelled, "[1-9]")).any():
        column.refuse(bare, "has no percent sign, while others in its column do. Write them all one way.")
    return numbers.convert(column.spelled, mark)


def _words(column: Column, note: Callable[[str], None]) -> pd.Series:
    """Truth values as 1 and 0, dates, or else labels."""
    labels = _labels(column)
    counts = labels.value_counts()
    if set(counts.index.str.lower()) <= {"true", "false"}:
        return labels.str.lower().map({"true": 1.0, "false": 0.0}).astype(float)
    if (dates := parse_dates(labels)) is not None:
        return dates
    commonest: dict[str, str] = {}
    merged = {}
    for label in counts.index:
        # Single letters often differ by case on purpose.
        if len(label) > 1 and (usual := commonest.setdefault(label.casefold().rstrip("."), label)) != label:
            merged[label] = usual
    if merged:
        note(f"In column '{column.name}', " + ", ".join(f"'{a}' is read as '{b}'" for a, b in merged.items()) + ".")
    return labels.replace(merged) if merged else labels


def _labels(column: Column) -> pd.Series:
    cells = pc.utf8_normalize(numbers.blank_out(column.distinct.cells, numbers.ABSENT), "NFC")
    labels = pc.replace_substring_regex(cells, f"^'( *{FORMULA_START})", r"\1").to_pandas()
    labels = labels if pc.all(pc.string_is_ascii(cells), min_count=0).as_py() else labels.str.translate(_LOOKALIKES)
    return pd.Series(labels.array.take(column.encoded.indices.to_numpy()), dtype=labels.dtype)
