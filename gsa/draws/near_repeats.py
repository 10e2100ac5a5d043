"""Find clusters of rows that are one draw with some jitter. The jitter may have any size at which the clusters show.

Where rows have a density, the number of pairs within a distance r grows as r^D, and D does not rise with r. Among near
repeats it grows fast within the clusters, slowly between their size and their spacing, and then fast again.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gsa.arrays import Floats, Integers, Mask
from gsa.draws.row_keys import cell_keys, scrambled
from gsa.draws.row_order import FOLDS, LEADING_ROWS, is_chain

_PROBED_ROWS, _COMPARED_ROWS = 64, 2048  # a pair has one row of each kind
_PAIR_COUNTS = (16 * 1.04 ** np.arange(200)).astype(int)  # at which D is measured; fewer pairs may be close by chance
_RISE, _RISE_ERRORS = 1.1, 5  # D must rise by this factor, and by so many standard errors more
_WELCH_LIMIT = 4
_CLEAR_GAP = 8  # a single input cannot be shuffled against others, so its distances must jump by this factor
_NEGLIGIBLE = 0.02  # of an interquartile range


class NearRepeats(NamedTuple):
    equal: Floats  # the table with one set of values for each cluster
    tied: Mask  # the inputs that then have tied values
    is_tight: bool = True  # the jitter is negligible, so that `equal` may stand for the table


class _Clusters(NamedTuple):
    gap: float  # the factor by which the distance of pairs jumps at the radius
    radius: float
    inputs: Mask
    is_tight: bool


def near_repeats(x: Floats, known: bool) -> NearRepeats:
    """Rows may be near repeats in all inputs, or in those of a scenario only.

    The values of the latter may come in clumps: most gaps between them are far smaller than the average gap nearby.
    A Sobol sample or a Latin hypercube has next to no such gaps, and its close pairs are a pattern of the design.
    Loose clusters count neither where the rows' structure is `known`, nor in a long chain, whose folds keep neighbours
    together already.
    """
    ordered = np.sort(x[:LEADING_ROWS].T)
    gaps, rows = np.diff(ordered), ordered.shape[1]
    tied = np.count_nonzero(gaps, axis=1) < rows - 1
    if rows < FOLDS or not (varying := np.asarray(gaps.any(axis=1))).any():
        return NearRepeats(x, tied)
    octiles = ordered[:, np.arange(1, 8) * rows // 8]
    scales = np.where(octiles[:, 5] > octiles[:, 1], octiles[:, 5] - octiles[:, 1], np.ptp(ordered, axis=1))
    z = (x - octiles[:, 3]) / np.where(varying, scales, 1)
    usual_gap = np.median(np.diff(octiles), axis=1) * 8 / rows
    small_gaps = np.mean(gaps < usual_gap[:, None] / 10, axis=1)  # chance gives about 0.1
    clumped, is_stratified = ~tied & (small_gaps > 0.4), np.median(small_gaps[varying]) < 0.04
    distinct = z[np.unique(cell_keys(z).sum(axis=1), return_index=True)[1]] if tied.any() else z
    found = [] if is_stratified else _search(distinct, varying)
    found += _search(distinct, clumped) if clumped.any() else []
    if found and (known or is_stratified or (rows > _COMPARED_ROWS and is_chain(x))):
        found = [each for each in found if each.is_tight]
    if found:
        _, radius, inputs, is_tight = max(found, key=lambda each: each.gap)
        if np.bincount(centres := _cluster_centres(z[:, inputs], radius)).max() <= len(x) / 4:
            return NearRepeats(np.where(inputs, x[centres], x), tied | inputs, is_tight)
    return NearRepeats(x, tied)


def _search(z: Floats, inputs: Mask) -> list[_Clusters]:
    """The clusters that show in these `inputs`, and in those of them in which nearest neighbours differ least.

    Inputs whose values nearest neighbours share, as in a planned design, are left out. A long table is seen in two
    parts: rows spread over all of it show large clusters, and the rows around its centre show small ones.
    """
    parts, found, d = [z if inputs.all() else z[:, inputs]], [], inputs.sum()
    if len(z) > _COMPARED_ROWS:
        central = np.argpartition(np.vecdot(parts[0], parts[0]), _COMPARED_ROWS)[:_COMPARED_ROWS]
        parts = [parts[0][_spread_rows(parts[0], _COMPARED_ROWS)], parts[0][central]]
    for part in parts:
        probed = part[chosen := _spread_rows(part, _PROBED_ROWS)]
        squares = _squared_distances(probed, part)
        squares[np.arange(len(chosen)), chosen] = np.inf
        steps = np.sort(np.abs(probed - part[squares.argmin(axis=1)]), axis=0)
        if (fewer := steps[len(steps) // 4] > 0).all():
            pairs = np.sort(squares, axis=None)[: -len(chosen)]
            if k := _pairs_in_clusters(pairs):
                gap, neighbours = np.sqrt(pairs[k + k // 8] / pairs[k - k // 8]), np.sum(squares < pairs[k], axis=1)
                if gap > _CLEAR_GAP if d == 1 else _exceed_shuffled(neighbours, probed, part, pairs[k]):
                    found.append(_Clusters(gap, np.sqrt(pairs[k]), inputs, pairs[k // 2] < d * _NEGLIGIBLE**2))
            fewer = steps[len(steps) // 2] < steps[len(steps) // 2].max() / 2
    narrower = inputs.copy()
    narrower[inputs] = fewer
    return found + (_search(z, narrower) if fewer.sum() > 1 else [])


def _spread_rows(z: Floats, most: int) -> Integers:
    return np.argsort(z[:, 0])[:: -(-len(z) // most)]


def _squared_distances(a: Floats, b: Floats) -> Floats:
    """(rows of a, rows of b), and no smaller than their rounding error."""
    own = np.vecdot(a, a)[:, None]
    squares = -2 * a @ b.T
    squares += np.vecdot(b, b)
    squares += own
    return np.maximum(squares, 1e-14 * (1 + own), out=squares)


def _pairs_in_clusters(squares: Floats) -> int:
    """How many of the pairs, whose squared distances are in order, lie within clusters; 0 if D does not rise.

    With r_k the distance of the kth pair, D is log 2 / log(r_2k / r_k), with a relative error near 1 / sqrt(k). Among
    the k at which it is below that at 2k, the clusters end where pairs are sparsest.
    """
    k = _PAIR_COUNTS[len(squares) > 7 * _PAIR_COUNTS]
    near, beyond, middle, far = np.log(squares[[k, k + k // 8, 2 * k, 4 * k]])
    rises = middle - near > _RISE * (1 + _RISE_ERRORS / np.sqrt(k)) * (far - middle)
    return int(k[rises][(beyond - near)[rises].argmax()] * 17 // 16) if rises.any() else 0


def _exceed_shuffled(neighbours: Integers, probed: Floats, part: Floats, square: float) -> bool:
    """Whether the `probed` rows have more `neighbours` than with their inputs shuffled, by Welch's test.

    If not, the inputs' own distributions explain them, as skewed or rounded ones may.
    """
    shuffled = np.random.default_rng(0).permuted(probed, axis=0)
    own, by_chance = np.sqrt([neighbours, np.sum(_squared_distances(shuffled, part) < square, axis=1)])
    return bool(own.mean() - by_chance.mean() > _WELCH_LIMIT * np.sqrt((own.var() + by_chance.var()) / len(own)))


def _cluster_centres(z: Floats, radius: float) -> Integers:
    """For each row, the row that stands for its cluster. A row takes its neighbours into the cluster of any of them."""
    tree, centres = KDTree(z, leafsize=128, balanced_tree=False, compact_nodes=False), np.full(len(z), -1)
    for row in scrambled(z):
        if centres[row] < 0:
            near = np.array(tree.query_ball_point(z[row], radius))
            known = centres[near].max()
            centres[near[centres[near] < 0]] = row if known < 0 else known
    return centres
