"""Which parameters decide whether a draw has a unique solution, and whether it meets the file's restrictions."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dsge.specification import Restriction
from gsa.filtering import Cuts, Filter, Splitter

_SOLVED = ("determinate", "indeterminate", "explosive", "rank_failure")


def stability_filters(status: pd.Series, deep: Splitter, cuts: Cuts) -> Iterator[Filter]:
    """Determinate against all others, each other class against the solved draws, and the unsolved against the rest."""
    determinate, solved = (status == "determinate").to_numpy(), status.isin(_SOLVED).to_numpy()
    yield deep.split(determinate, "determinate", "draws", cuts, topic="stability")
    for name in _SOLVED[1:]:
        if (keep := (status == name).to_numpy()).any():
            population = "draws" if solved.all() else "solved draws"
            yield deep.split(keep, name.replace("_", " "), population, cuts, solved, topic="stability")
    if not solved.all():
        yield deep.split(~solved, "no solution found", "draws", cuts, topic="stability")


def restriction_filters(
    restrictions: Sequence[Restriction],
    met: np.ndarray,
    determinate: np.ndarray,
    deep: Splitter,
    everything: Splitter,
    cuts: Cuts,
) -> Iterator[Filter]:
    """All restrictions together, then each. Only moments are filtered on shock sizes too."""
    from dsge.solution.restrictions import label

    splits = [("all restrictions", np.asarray(met.all(axis=1)), everything)] if restrictions else []
    for restriction, keep in zip(restrictions, met.T, strict=True):
        splits.append((label(restriction), keep, deep if restriction.kind == "irf" else everything))
    for name, keep, splitter in splits:
        yield splitter.split(keep, name, "determinate draws", cuts, determinate, topic="restriction")
