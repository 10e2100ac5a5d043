"""A text file or a worksheet as rows of text cells, before anything is known of their meaning."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_PADDING = " \t\n\r\0\xa0\u200b\u202f\u3000\ufeff"
ROW_TYPE = pa.large_list(pa.large_string())


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, _PADDING)


class Rows(NamedTuple):
    """The trimmed cells of some consecutive rows, and how many each row has."""

    cells: pa.Array
    widths: NDArray[np.int64]

    @classmethod
    def of(cls, rows: pa.Array) -> "Rows":
        """From an array of lists of text."""
        return cls(trimmed(rows.flatten()), np.diff(rows.offsets).astype(np.int64))


@dataclass(frozen=True)
class Grid:
    """Rows of trimmed cells, without the empty rows. Row r is `cells[starts[r] : starts[r] + widths[r]]`.

    `empty` has a row (line, number of cells) for each empty row of the file.
    """

    cells: pa.Array
    starts: NDArray[np.int64]
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]
    empty: NDArray[np.int64]

    @classmethod
    def from_rows(cls, pieces: list[Rows], lines: NDArray[np.int64]) -> "Grid":
        cells, widths = pa.concat_arrays([r.cells for r in pieces]), np.concatenate([r.widths for r in pieces])
        grid = cls(cells, np.cumsum(widths) - widths, widths, lines, np.empty((0, 2), np.int64))
        filled = grid.has_text()
        return replace(grid[filled], empty=np.column_stack([lines[~filled], grid.widths[~filled]]))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | NDArray) -> "Grid":
        return Grid(self.cells, self.starts[rows], self.widths[rows], self.lines[rows], self.empty)

    def has_text(self, first_column: int = 0) -> NDArray[np.bool_]:
        """By row: whether any cell from `first_column` on is filled."""
        characters = np.frombuffer(self.cells.buffers()[1], np.int64)  # the offset at which each cell begins
        return characters[self.starts + self.widths] > characters[self.starts + np.minimum(self.widths, first_column)]

    def row(self, index: int) -> list[str]:
        return self.cells.slice(self.starts[index], self.widths[index]).to_pylist()

    def column(self, index: int) -> pa.Array:
        """Cell `index` of every row; empty where a row is too short."""
        return self.columns(np.array([index]))

    def columns(self, indices: NDArray[np.int64]) -> pa.Array:
        """Several columns, one after another."""
        positions, absent = self.starts + indices[:, None], self.widths <= indices[:, None]
        return self.cells.take(pa.array(positions.ravel(), mask=absent.ravel())).fill_null("")
