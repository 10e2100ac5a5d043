"""A text file as a grid, whatever separates its cells."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from redform_core import parallel
from redform_core.errors import InputError
from redform_core.tables.grid import ROW_TYPE, Grid, Rows
from redform_core.tables.numbers import matches

LARGEST_FILE = 2**30
_SEPARATORS = "\t;|,"  # of two that fit equally well the first wins, as a comma may be a decimal mark
_BYTES_SAMPLED, _ROWS_SAMPLED, BYTES_A_PIECE, _ROWS_A_CHUNK = 2**20, 200, 2**20, 4096


def read_delimited(path: Path) -> Grid:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"A text file may have up to {LARGEST_FILE // 2**30} GiB. Save the table as Parquet.")
    return split_text(plain_text(path.read_bytes()))


def split_text(data: bytes) -> Grid:
    """Arrow, which is several times quicker than the csv module, takes the lines after the last awkward quote."""
    separator, has_quotes = find_separator(data), b'"' in data
    cut = max(parallel.run(partial(_after_awkward_quotes, data, separator), _pieces(data, 0))) if has_quotes else 0
    awkward, numbers = _split_by_csv(_lines(data, slice(0, cut - 1)), separator) if cut else ([], np.empty(0, int))
    simple = list(parallel.run(partial(_split, data, separator), _pieces(data, cut)))
    later = data.count(b"\n", 0, cut) + 1 + np.arange(sum(len(rows.widths) for rows in simple))
    del data
    return Grid.from_rows([*awkward, *simple], np.concatenate([numbers, later]))


def plain_text(data: bytes) -> bytes:
    """Without a byte-order mark, and with one kind of line end."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} is not UTF-8 text. Save the file as CSV UTF-8, Excel or Parquet.") from None
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _pieces(data: bytes, start: int) -> Iterator[slice]:
    """Whole lines from `start` on, few enough to stay in the processor's cache."""
    while start <= len(data):
        end = data.find(b"\n", start + BYTES_A_PIECE) % (len(data) + 1)  # the end of the data, if there is none
        yield slice(start, end)
        start = end + 1


def _lines(data: bytes, piece: slice) -> pa.Array:
    text = pa.array([memoryview(data)[piece]], pa.large_binary()).view(pa.large_string())
    return pc.split_pattern(text, "\n").flatten()


def _split(data: bytes, separator: str, piece: slice) -> Rows:
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(_lines(data, piece)))
    else:
        rows = pc.split_pattern(_lines(data, piece), separator)
    if data.find(b'"', piece.start, piece.stop) >= 0:
        rows = pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim(rows.flatten(), ' "'))
    return Rows.of(rows)


def find_separator(data: bytes) -> str:
    """The separator that gives most of the first lines one number of cells, above one."""
    text = data[:_BYTES_SAMPLED].decode(errors="ignore")
    lines = (re.sub(r'"[^"]*"', "x", line) for line in text.split("\n")[:-1] or [text])
    sample = list(islice((line for line in lines if line.strip() and not line.startswith("# ")), _ROWS_SAMPLED))
    if sample and (stated := re.fullmatch(r"sep=(.)", sample[0], re.IGNORECASE)):
        return stated[1]

    def regular(counts: list[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    scores = {mark: regular([line.count(mark) for line in sample]) for mark in _SEPARATORS}
    # Decimal commas can be as regular as the separator, and a comma in a title then breaks the tie wrongly.
    best = next(mark for mark in _SEPARATORS if scores[mark] >= 0.7 * max(scores.values()))
    spaces = regular([len(line.split()) - 1 for line in sample])
    return " " if spaces > max(2 * scores[best], len(sample) / 2) else best


def _after_awkward_quotes(data: bytes, separator: str, piece: slice) -> int:
    """The byte after the piece's last line whose quotes do more than enclose plain cells, or 0 if it has none."""
    mark = r"\s" if separator == " " else rf"\x{{{ord(separator):x}}}"
    cell, lines = rf'( *"[^"{mark}]*"|[^"{mark}]*)', _lines(data, piece)
    quoted = np.flatnonzero(matches(lines, '"'))
    awkward = quoted[~matches(lines.take(quoted), f"^{cell}({mark}{cell})*$")]
    ends = piece.start + np.cumsum(pc.binary_length(lines).to_numpy() + 1)
    return int(ends[awkward].max(initial=0))


def _split_by_csv(lines: pa.Array, separator: str) -> tuple[list[Rows], NDArray[np.int64]]:
    """Chunks of rows, and the line on which each row starts."""
    texts = (pc.ascii_trim_whitespace(lines) if separator == " " else lines).to_pylist()
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=separator, skipinitialspace=True, strict=True)
    ends, chunks = [0], []

    def rows() -> Iterator[list[str]]:
        for row in reader:
            ends.append(reader.line_num)
            yield row

    try:
        while chunk := list(islice(rows(), _ROWS_A_CHUNK)):
            chunks.append(Rows.of(pa.array(chunk, ROW_TYPE)))
    except csv.Error as error:
        raise InputError(f"Line {ends[-1] + 1} has a quotation mark out of place ({error}). Mend it.") from None
    return chunks, np.array(ends[:-1], dtype=np.int64) + 1
