"""Find the rows that are one draw: exact repeats, and the runs of a scenario."""

import numpy as np

from gsa.arrays import Floats, Integers, Mask
from gsa.draws.row_keys import cell_keys
from gsa.draws.row_order import FOLDS

FEW_VALUES = 20  # among so few values, rows coincide by chance
_BEYOND_CHANCE, _LEAST_EXCESS = 3.5, 0.1  # the ratio of agreement to chance in some input, and Cohen's kappa in all
_POINT_MASS = 4  # a value that so many times more distinct rows hold than either of its neighbours


def originals(x: Floats) -> Integers:
    """For each row, the first row that is the same draw.

    Equal rows are one draw if some input is continuous, or if the levels are rounded or whole numbers and the rows
    coincide far more often than chance would have them. Rows that hold only point masses, such as the zeros of
    censored inputs, are separate draws.
    """
    if any(np.diff(np.sort(column)).all() for column in x.T[:8]):
        return np.arange(len(x))
    rows = np.ascontiguousarray(x).view([("", f"V{x.itemsize * x.shape[1]}")]).ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    if not FEW_VALUES < len(first) < len(x):
        return np.arange(len(x))
    continuous = any(len(np.unique(column[first])) > len(first) / 2 for column in x.T)
    if not (continuous or _coincide_beyond_chance(x)):
        return np.arange(len(x))
    return np.where(_only_point_masses(x[first])[inverse], np.arange(len(x)), first[inverse])


def _only_point_masses(distinct: Floats) -> Mask:
    """By row: whether it lies on a point mass of each input whose other values mostly occur once."""
    masses = []
    for column in distinct.T:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        if np.median(counts) == 1:
            padded = np.pad(counts, 1)
            masses.append((counts >= _POINT_MASS * np.maximum(padded[:-2], padded[2:]))[level])
    return np.asarray(np.all(masses, axis=0)) if masses else np.zeros(len(distinct), bool)


def _coincide_beyond_chance(x: Floats) -> bool:
    """Whether two rows that agree in all inputs but one agree in that one too, far more often than any two rows do.

    Some input must agree several times as often, which those of a fractional factorial with few levels cannot. Every
    input must agree somewhat more often, since one that varies freely shows that the rows were drawn apart.
    """

    def equal_pairs(values: np.ndarray) -> int:
        counts = np.unique(values, return_counts=True)[1]
        return int(counts @ (counts - 1))

    cells = cell_keys(x[:, np.ptp(x, axis=0) > 0])
    keys = cells.sum(axis=1)
    by_chance = np.array([equal_pairs(own) for own in cells.T]) / (len(x) * (len(x) - 1))
    given_rest = equal_pairs(keys) / np.array([equal_pairs(keys - own) for own in cells.T])
    excess = (given_rest - by_chance) / (1 - by_chance)
    return bool(len(excess) > 1 and excess.min() > _LEAST_EXCESS and (given_rest / by_chance).max() > _BEYOND_CHANCE)


def scenarios(x: Floats, tied: Integers, draw: Integers) -> tuple[Integers, Integers]:
    """For each row the first row of its scenario, and which of the `tied` inputs define a scenario.

    A table may run each scenario at several values of other inputs. The inputs of the scenario then divide the rows
    into the same sets, which chance does not bring about. Without such inputs, a scenario is a `draw` and its repeats.
    """
    sharing: dict[bytes, list[int]] = {}
    for i in tied:
        _, first, inverse = np.unique(x[:, i], return_index=True, return_inverse=True)
        if FOLDS / 2 <= len(first) <= len(x) / 2:
            sharing.setdefault(first[inverse].tobytes(), []).append(int(i))
    for sets, inputs in sorted(sharing.items(), key=lambda item: -len(item[1]))[:1]:
        first = np.frombuffer(sets, np.intp)
        if (len(inputs) - 1) * np.log(len(np.unique(first))) > np.log(FEW_VALUES):
            return first, np.array(inputs)
    return draw, np.empty(0, int)
