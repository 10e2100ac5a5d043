"""Numbers as people spell them: decimal commas, grouped thousands, percentages, and words for a missing value."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from redform_core.tables.formulas import UNCALCULATED

ABSENT = ("", "na", "n/a", "nan", "<na>", "null", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
# These mean a missing value among numbers, but may be labels among text.
MISSING = (
    *ABSENT,
    *("none", "missing", "failed", "fail", "error", "n.a.", "n.a", "-nan", ".", "..", "...", "-", "--", "–", "—", "?"),
    *("#null!", "#nv", "#wert!", "#zahl!", "#valeur!", "#n/d", "1.#qnan", "-1.#ind", "-nan(ind)", UNCALCULATED),
)
FIRST_LOOK = 100
"""Cells that show whether a quick way is worth trying on a whole column."""
OTHER_MARK = {".": ",", ",": "."}
_SPELLINGS = {"−": "-", "–": "-", "’": "'", "∞": "inf"}


def _pattern(mark: str) -> str:
    """A number whose decimal mark is `mark`."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{OTHER_MARK[mark]} ']\d{{3}})+)"
    return rf"^[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([ed][+-]?\d+)? ?%?|inf|infinity)$"


_ANY_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}")


def is_number(cell: str) -> bool:
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(str.maketrans(_SPELLINGS))
    return bool(_ANY_NUMBER.match(cell.lower()))


def is_word(cell: str) -> bool:
    """Whether a cell holds something other than a number or a missing value."""
    return cell.lower() not in MISSING and not is_number(cell)


def kinds(cells: pa.Array) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """`is_number` and `is_word` for many cells."""
    spelled = normalised(blank_out(cells, MISSING))
    number = matches(spelled, _ANY_NUMBER.pattern)
    return number, spelled.is_valid().to_numpy(zero_copy_only=False) & ~number


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def blank_out(cells: pa.Array, words: tuple[str, ...]) -> pa.Array:
    """`cells`, with nulls in place of `words` in any letter case."""
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(words, cells.type)), None, cells)


def plain_numbers(cells: pa.Array) -> NDArray[np.float64] | None:
    """The values of a column that is spelled as programs write numbers, or else None."""
    try:
        cells[:FIRST_LOOK].cast(pa.float64())  # a failing cast is slow, so a short one goes first
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def holds(cells: pa.Array, text: str) -> bool:
    """A quick first look, at the characters of all cells end to end."""
    return bool(re.search(re.escape(text).encode(), cells.buffers()[2] or b""))


def swap_marks(cells: pa.Array) -> pa.Array:
    """With points for commas and commas for points. Arrow's replacement of text takes ten times as long."""
    *layout, characters = cells.buffers()
    codes = np.frombuffer(characters, np.uint8)
    swapped = codes ^ ((codes == ord(".")) | (codes == ord(","))) * np.uint8(ord(".") ^ ord(","))
    return pa.Array.from_buffers(cells.type, len(cells), [*layout, pa.py_buffer(swapped)], offset=cells.offset)


def normalised(cells: pa.Array) -> pa.Array:
    """Lower case, with plain digits, signs and spaces."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
        for typographic, plain in _SPELLINGS.items():
            cells = pc.replace_substring(cells, typographic, plain)
    return pc.ascii_lower(cells)


def readable(cells: pa.Array, mark: str) -> NDArray[np.bool_]:
    """Which normalised cells are numbers if the decimal mark is `mark`."""
    return matches(cells, _pattern(mark))


def convert(cells: pa.Array, mark: str) -> NDArray[np.float64]:
    """The values of normalised cells that are all `readable`. As in a spreadsheet, 5% is 0.05."""
    divisor = np.where(matches(cells, "%"), 100.0, 1.0)
    for old, new in [(OTHER_MARK[mark], ""), (" ", ""), ("'", ""), ("%", ""), ("d", "e"), (mark, ".")]:
        cells = pc.replace_substring(cells, old, new)
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False) / divisor
