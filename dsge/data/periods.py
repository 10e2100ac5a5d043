"""Cut a sample by dates as Dynare writes them, such as 1990Q1, 1990M12, 1990S2 or 1990Y."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dsge.data.dates import holds_dates
from redform_core.errors import InputError

_DATE = re.compile(r"(\d+)(?:[YA]|([QMSH])(\d\d?))", re.IGNORECASE)
_PERIODS_A_YEAR = {"": 1, "S": 2, "H": 2, "Q": 4, "M": 12}
_UNDATED = "1Y"


class _Period(NamedTuple):
    frequency: int
    """Periods in a year."""
    number: int
    """Counted from the year 0."""


def date(value: Any) -> str:
    """The reader of an option that is a date."""
    _period(str(value))
    return str(value).upper()


def between_dates(series: pd.DataFrame, first: str | None, last: str | None, initial: str | None) -> pd.DataFrame:
    """The rows from the date `first` to the date `last`. The first row of undated data has the date `initial`."""
    if not (asked := first or last):
        return series
    frequency = _period(asked).frequency
    start = _first_period(series, frequency, initial)
    rows = []
    for text, default in (first, 0), (last, len(series) - 1):
        if text and (start is None or _period(text).frequency != start.frequency):
            raise InputError(
                f"The sample is cut at {text}, but the data have no dates of that frequency. Give them a column of "
                "dates, or state the date of their first row with set_time (or --initial_period)."
            )
        rows.append(_period(text).number - start.number if text and start else default)
        if not 0 <= rows[-1] < len(series):
            raise InputError(f"The date {text} would be row {rows[-1] + 1}, but the data have rows 1 to {len(series)}.")
    if rows[0] > rows[1]:
        raise InputError(f"The sample would run from {first} back to {last}. Put the earlier date first.")
    return series.iloc[rows[0] : rows[1] + 1]


def _period(text: str) -> _Period:
    if found := _DATE.fullmatch(text):
        frequency, part = _PERIODS_A_YEAR[(found[2] or "").upper()], int(found[3] or 1)
        if 1 <= part <= frequency:
            return _Period(frequency, int(found[1]) * frequency + part - 1)
    raise ValueError("a date such as 1990Q1, 1990M1 or 1990Y")


def _first_period(series: pd.DataFrame, frequency: int, initial: str | None) -> _Period | None:
    """By the data's own dates, or else by `initial`. As in Dynare, data with neither start in the year 1."""
    if holds_dates(index := series.index):
        dates = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else pd.DatetimeIndex(index)
        numbers = np.asarray(dates.year * frequency + (dates.month - 1) * frequency // 12)
        return _Period(frequency, int(numbers[0])) if (np.diff(numbers) == 1).all() else None
    stored = series.attrs["dseries"]
    try:
        first = _period("".join(map(str, stored.get("INIT__", [_UNDATED]))))
    except ValueError as error:
        raise InputError(f"INIT__ in the data must be a text with {error}, since the sample is cut by date.") from None
    start = _period(initial) if initial and first == _period(_UNDATED) else first
    return start if stored.get("FREQ__") in (None, [1], [start.frequency]) else None
