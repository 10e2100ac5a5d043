"""From the user's tables to arrays of floats with names. A category becomes the number of its level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gsa.arrays import Floats
from redform_core.errors import InputError, require_distinct, require_known, suggestion
from redform_core.parallel import slices

MAX_LEVELS = 256
_STRIP = 16
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


@dataclass(frozen=True)
class InputEncoding:
    """The names of the inputs, and the levels of those that are categorical."""

    names: list[str]
    levels: dict[str, list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame, categorical: Iterable[str | int] | None) -> "InputEncoding":
        """Columns that hold no numbers are categorical, and so are those that `categorical` names or numbers."""
        names = frame.columns.tolist()
        stated = {names[i] for i in positions(() if categorical is None else categorical, names)}
        levels = {}
        for name, dtype in zip(names, frame.dtypes, strict=True):
            if name in stated or not (dtype == np.float64 or _is_numeric(frame[name])):
                column = frame[name]
                levels[name] = [_level(value) for value in pd.Categorical(column).remove_unused_categories().categories]
                if len(levels[name]) > MAX_LEVELS:
                    raise InputError(
                        f"Input '{name}' is categorical with {len(levels[name])} levels, and the limit is "
                        f"{MAX_LEVELS}. Convert it to numbers, merge levels, or leave it out."
                    )
        return cls(names, levels)

    def encode(self, X: Any) -> Floats:
        """Rows by inputs, NaN where a value is missing. A DataFrame is read by name and an array by position."""
        frame = as_frame(X, "X")
        columns = frame.columns.tolist()
        if isinstance(X, pd.DataFrame) and columns != self.names and set(self.names) & set(columns):
            require_known(self.names, frame.columns, "column of X")
            frame = frame[self.names]
        elif frame.shape[1] != len(self.names):
            raise InputError(f"X has {frame.shape[1]} columns, but the fit has {len(self.names)} inputs.")
        if not self.levels and all(dtype == np.float64 for dtype in frame.dtypes):
            return frame.to_numpy()
        return np.array([self._encode(name, frame.iloc[:, i]) for i, name in enumerate(self.names)]).T

    def _encode(self, name: str, column: pd.Series) -> Floats:
        if name not in self.levels:
            return _numbers(column, "Input")
        codes, values = pd.factorize(column)
        known = {level: code for code, level in enumerate(self.levels[name])}
        for level in map(_level, values):
            if level not in known:
                raise InputError(f"Input '{name}' had no level '{level}' in the fit. {suggestion(level, known)}")
        return np.array([*(known[_level(value)] for value in values), np.nan])[codes]


def as_frame(table: Any, label: str) -> pd.DataFrame:
    """`table` with distinct text labels. The columns of an array called X are x1, x2 and so on."""
    if isinstance(table, pd.Series) and table.name is not None:
        table = table.to_frame()
    if isinstance(table, pd.DataFrame | Mapping):
        frame = pd.DataFrame(table)
        frame = frame if frame.columns.inferred_type == "string" else frame.rename(columns=str)
    else:
        array = np.asarray(table)
        if array.ndim not in (1, 2):
            raise InputError(f"{label} has {array.ndim} dimensions. Give a table with one row a run.")
        numbers = range(1, array.shape[1] + 1) if array.ndim == 2 else [""]
        frame = pd.DataFrame(array, columns=[f"{label.lower()}{number}" for number in numbers], copy=False)
    require_distinct(frame.columns.tolist(), label)
    if not frame.shape[1]:
        raise InputError(f"{label} has no columns.")
    return frame


def output_values(frame: pd.DataFrame) -> Floats:
    """Outputs by rows."""
    if all(dtype == np.float64 for dtype in frame.dtypes):
        return transposed(frame.to_numpy())
    return np.array([_numbers(column, "Output") for _, column in frame.items()])


def transposed(values: Floats) -> Floats:
    """A copy with contiguous rows. A wide array is copied in strips that fit the cache, which is four times as fast."""
    if values.shape[1] < 4 * _STRIP or values.flags.f_contiguous:
        return values.T.copy()
    out = np.empty(values.shape[::-1], values.dtype)
    for strip in slices(len(values), _STRIP):
        out[:, strip] = values[strip].T
    return out


def positions(members: Iterable[str | int], names: Sequence[str], kind: str = "input") -> list[int]:
    """The positions of `members`, each a name or a position already."""
    found, places = [], {name: place for place, name in enumerate(names)}
    for member in [members] if isinstance(members, str) else members:
        if isinstance(member, int | np.integer) and str(member) not in places and 0 <= member < len(names):
            found.append(int(member))
        else:
            if str(member) not in places:
                require_known([str(member)], names, kind)
            found.append(places[str(member)])
    return found


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in _NUMERIC


def _numbers(column: pd.Series, role: str) -> Floats:
    if not _is_numeric(column):
        raise InputError(f"{role} '{column.name}' holds {pd.api.types.infer_dtype(column)} values. Give real numbers.")
    return column.to_numpy(float, na_value=np.nan)


def _level(value: object) -> str:
    """1 and 1.0 are one level: a missing value turns a column of integers into floats."""
    return f"{float(value):.15g}" if isinstance(value, Real) and not isinstance(value, bool) else str(value)
