"""Refuse to draw what a result does not hold."""

from typing import TYPE_CHECKING

import pandas as pd

from gsa.display import selection
from redform.errors import InputError, require_known

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.results import Result


def require_row(output: str, table: pd.DataFrame, kind: str) -> None:
    """`table` must have a value for this output."""
    require_known([output], table.index[table.notna().to_numpy().any(axis=1)].tolist(), kind)


def fitted(result: "Result", output: str) -> "Anova":
    """The result's metamodel, which must have indices for this output."""
    require_row(output, result.ranking, "varying output")
    assert result.anova is not None
    return result.anova


def ranked(result: "Result") -> pd.DataFrame:
    """`selection.scores`, which must not be empty."""
    if (scores := selection.scores(result)).empty:
        raise InputError("This result has no indices to draw: no output that varies was fitted or screened.")
    return scores
