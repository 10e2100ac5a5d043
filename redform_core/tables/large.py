"""A large text file whose rows are as programs write them, read without holding its numbers as text.

The table is found in the first and last lines, as in any file. Arrow's CSV reader then converts the rows between. A row
that it might read in another way than `delimited` and `columns` do, such as a comment, sends the file to those.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from redform_core import parallel
from redform_core.tables import delimited, numbers
from redform_core.tables.columns import Column, Numbers
from redform_core.tables.grid import trimmed
from redform_core.tables.layout import COMMENT, ROWS_EXAMINED, ROWS_SAMPLED, Layout, find_table
from redform_core.tables.names import locate

_HEAD, _TAIL = 2 * ROWS_EXAMINED + 10, ROWS_EXAMINED + 10  # lines
_COLUMNS_A_STEP = 128
"""A piece grows with the width of the table, as each costs some time for each column."""


def read_large(path: Path, categorical: Collection[str]) -> tuple[Layout, list[Column]] | None:
    """The layout, whose body has only the first and last rows, and the whole columns. None if the file is not such."""
    if not delimited.BYTES_A_PIECE < path.stat().st_size <= delimited.LARGEST_FILE:
        return None
    try:
        with path.open("rb") as file:
            return _read(path, file, categorical)
    except ValueError:  # Arrow's errors and ours. The general reader names the line
        return None


def _read(path: Path, file: BinaryIO, categorical: Collection[str]) -> tuple[Layout, list[Column]]:
    head, tail = _ends(file)
    text = delimited.plain_text(b"".join(head + tail))
    _require(len(tail) == _TAIL and text.count(b"\n") == _HEAD + _TAIL - (not tail[-1].endswith(b"\n")))
    separator = delimited.find_separator(text)
    layout = find_table(delimited.split_text(text))
    body, names = layout.body, layout.column_names
    first, last = int(body.lines[0]), int(body.lines[-1])
    _require(first <= _HEAD - ROWS_EXAMINED and last > _HEAD + 1)

    sample = body[:ROWS_SAMPLED].columns(np.arange(len(names)))
    is_number, is_word = (each.reshape(len(names), -1) for each in numbers.kinds(sample))
    is_numeric = np.array(names if layout.names else is_number.any(axis=1), bool)
    is_numeric &= ~is_word.any(axis=1)
    is_numeric[locate(categorical, names)] = False
    _require(is_numeric.any() and (separator != " " or is_numeric.all()))
    with_commas = sample.filter((is_number & is_numeric[:, None]).ravel() & numbers.matches(sample, ","))
    mark = "," if Column("", with_commas, body.lines).marks == {","} else "."

    start = sum(map(len, head[: first - 1]))
    stop = file.seek(0, os.SEEK_END) - sum(map(len, tail[last - _HEAD :]))
    pieces = _pieces(file, start, stop, min(2 + len(names) // _COLUMNS_A_STEP, 16) * delimited.BYTES_A_PIECE)
    blocks, tables = zip(*parallel.run(partial(_convert, path, is_numeric, separator, mark), pieces), strict=True)
    values, texts = iter(np.concatenate(blocks, axis=1)), iter(pa.concat_tables(tables).columns)
    lines = first + np.arange(sum(block.shape[1] for block in blocks))
    columns = [
        Column(name, sample.slice(k * ROWS_SAMPLED, ROWS_SAMPLED), lines, Numbers(next(values), mark))
        if is_numeric[k]
        else Column(name, _unquoted(next(texts).combine_chunks()), lines)
        for k, name in enumerate(names)
    ]
    _require(is_numeric[0] or not numbers.matches(columns[0].cells, COMMENT).any())
    _require(all(column.converted or _is_plain_text(column, mark) for column in columns))
    others = layout.others
    others = replace(others, lines=np.where(others.lines > last, others.lines + lines[-1] - last, others.lines))
    return replace(layout, others=others), columns


def _require(is_plain: object) -> None:
    if not is_plain:
        raise ValueError("The rows are not plain.")


def _is_plain_text(column: Column, mark: str) -> bool:
    """Whether no cell repeats the header, and none is a number that casts doubt on the other columns' decimal mark."""
    cells, other = column.cells, numbers.OTHER_MARK[mark]
    if column.name and pc.index(cells, column.name).as_py() >= 0:
        return False
    if not numbers.holds(cells, other):
        return True
    cells = column.distinct.cells
    return not numbers.kinds(cells.filter(numbers.matches(cells, f"[{other}]")))[0].any()


def _ends(file: BinaryIO) -> tuple[list[bytes], list[bytes]]:
    """The first lines and the last. The last are too few if they are much longer than the first, or the file ends."""
    file.seek(0)
    head = list(islice(file, _HEAD))
    file.seek(max(file.tell(), file.seek(0, os.SEEK_END) - 2 * _TAIL * max(map(len, head))))
    return head, file.readlines()[1:][-_TAIL:]


def _pieces(file: BinaryIO, start: int, stop: int, size: int) -> Iterator[range]:
    """Whole lines."""
    while start < stop:
        end = min(file.seek(start + size) + len(file.readline()), stop)
        yield range(start, end)
        start = end


def _convert(
    path: Path, is_numeric: NDArray[np.bool_], separator: str, mark: str, piece: range
) -> tuple[NDArray[np.float64], pa.Table]:
    """The numbers (column, row), and the other columns with their quotes."""
    from pyarrow import csv

    with pa.OSFile(str(path)) as file:
        data = file.get_stream(piece.start, len(piece)).read_buffer(len(piece))
    types = {str(k): pa.float64() if each else pa.large_string() for k, each in enumerate(is_numeric)}
    reading = csv.ReadOptions(use_threads=False, block_size=len(piece), column_names=list(types))
    parsing = csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False)

    def read(missing: list[str]) -> pa.Table:
        missing = missing if separator == " " else ["", *missing]  # two spaces are one separator
        converting = csv.ConvertOptions(column_types=types, null_values=missing, decimal_point=mark)
        return csv.read_csv(data, reading, parsing, converting)

    try:
        table = read(["NA"])
    except pa.ArrowInvalid:  # Arrow prepares the words anew for each column, which is slow
        table = read(list({case(word) for word in numbers.MISSING if word for case in (str, str.upper, str.title)}))
    (batch,) = table.select(np.flatnonzero(is_numeric).tolist()).combine_chunks().to_batches()
    block = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    _require(not np.isnan(block).all(axis=0).any())  # such a row may be empty
    return block, table.select(np.flatnonzero(~is_numeric).tolist())


def _unquoted(cells: pa.Array) -> pa.Array:
    if numbers.holds(cells, '"'):
        _require(numbers.matches(cells, '^( *"[^"]*"|[^"]*)$').all())
        cells = pc.ascii_trim(cells, ' "')
    return trimmed(cells)
