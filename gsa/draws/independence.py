"""A test of whether the inputs are independent."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import hadamard
from scipy.special import chdtri, ndtri

from gsa.arrays import Floats, Integers, Mask
from gsa.draws.folds import RowGroups
from gsa.draws.repeats import FEW_VALUES
from gsa.draws.row_keys import scrambled

# Each of the three tests below raises a false alarm this often. A false alarm costs more than overlooking
# dependence that is too weak to see, since indices under a known, independent distribution are far more accurate.
_LEVEL = 1e-4
_MOST_ROWS = 8192
_MOST_INPUTS_IN_TRIPLES = 100
_DEGREE = 4
_POINT_MASS = 0.1  # of the rows
_MOST_REPEATS = 8  # times the average
_WALSH_CELLS = 64
_WALSH = hadamard(_WALSH_CELLS, dtype=float)[1:]


def is_dependent(rows: RowGroups) -> bool:
    """Whether the inputs, which must be finite, depend on each other by more than chance.

    Each input gives orthonormal polynomials of its ranks. Under independence, a product of those of different inputs
    has mean 0. Three kinds of product are tested: of two inputs up to degree four (any curved or cut-off region),
    all linear ones together (many weak correlations), and linear ones of three inputs. The regular patterns of a
    Sobol design are not dependence.

    The order of the rows plays no part, since allowing for autocorrelation would excuse any table that is sorted.
    A chain of independent inputs may so be called dependent, which costs precision only.
    """
    if len(rows.x) < 8 or (varying := np.ptp(rows.x, axis=0) > 0).sum() < 2:
        return False
    x, in_scenario = rows.x[:, varying], np.isin(np.flatnonzero(varying), rows.scenario_inputs)
    if len(x) > _MOST_ROWS:
        chosen = scrambled(x)[:_MOST_ROWS]
        some = _Products(x[chosen], rows.scenario[chosen], in_scenario)
        # Rows taken at random keep a design's patterns, but not the evenness that it is known by. That takes all rows.
        if some.are_correlated() or not some.are_dependent():
            return some.are_correlated()
    return _Products(x, rows.scenario, in_scenario).are_dependent()


class _Products:
    """The squared z-scores of the products of two inputs' polynomials."""

    def __init__(self, x: Floats, scenario: Integers, in_scenario: Mask) -> None:
        self._x, (self._features, distinct), d = x, _rank_features(x), x.shape[1]
        repeated = (distinct < len(x)) & (in_scenario | (distinct > FEW_VALUES))
        self._inflation = np.maximum(_inflation(x, repeated), _scenario_sizes(x, scenario))
        flat = self._features.reshape(len(x), -1)
        sums, shape = flat.T @ flat, (_DEGREE, d, _DEGREE, d)
        self._correlations = np.abs(sums).reshape(shape) / len(x)
        scores = _squared_scores(sums, flat, flat).reshape(shape) / self._inflation[:, None]
        self._left, self._right = np.triu_indices(d, 1)
        self._pairs = scores[:, self._left, :, self._right]
        if not _is_design(self._pairs, d):
            # A score is at most about n / 2, which few rows cannot carry past the limit. Fisher's z of a rank
            # correlation has no such bound, and variance 1.06 / (n - 3) (Fieller, Hartley and Pearson 1957).
            z = np.arctanh(np.minimum(self._correlations[0, :, 0], 1 - 1e-6))
            fisher = (z**2 * (len(x) - 3) / 1.06 / self._inflation)[self._left, self._right]
            untied = np.minimum(distinct[self._left], distinct[self._right]) > len(x) / 2
            self._pairs[untied, 0, 0] = fisher[untied]

    def are_correlated(self) -> bool:
        return bool(self._pairs[:, 0, 0].sum() > chdtri(len(self._pairs), _LEVEL))

    def are_dependent(self) -> bool:
        if self.are_correlated():
            return True
        x, pairs, d = self._x, self._pairs, self._x.shape[1]
        flagged = np.flatnonzero(pairs.max(axis=(1, 2)) > ndtri(_LEVEL / 2 / pairs.size) ** 2)
        is_design = _is_design(pairs, d)
        if len(flagged) and is_design:
            cells = x.T.argsort().argsort() * _WALSH_CELLS // len(x)
            suspects = ([self._left[k], self._right[k]] for k in flagged)
            return not all(_is_aliased(cells[pair], self._correlations[:, pair[0], :, pair[1]], d) for pair in suspects)
        if len(flagged) or d > _MOST_INPUTS_IN_TRIPLES or is_design:
            return len(flagged) > 0
        return _has_triple(self._features[:, 0], self._inflation)


def _is_design(pairs: Floats, d: int) -> bool:
    """Whether the inputs are many, and most pairs far more even than chance makes them, as in a Sobol sample."""
    live = pairs[pairs > 0]  # an input with few levels lacks the higher degrees
    return d >= 6 and np.sum(live < 0.3 * chdtri(1, 0.5)) >= len(live) / 2 + np.sqrt(len(live))


def _is_aliased(cells: Integers, correlations: Floats, d: int) -> bool:
    """Whether two columns of a design are tied only through their binary digits.

    A Sobol sample in many dimensions has pairs that fill a chequerboard. Walsh functions, which are products of the
    digits' signs, match that better than polynomials do. For a smooth or cut-off region it is the other way round.
    `cells` is (2, rows), and `correlations` holds the sizes of those of the two columns' polynomials.
    """
    rows = cells.shape[1]
    if correlations[0, 0] > 0.6 and rows > 4 * d:
        return False
    counts = np.bincount(cells[0] * _WALSH_CELLS + cells[1], minlength=_WALSH_CELLS**2).reshape(_WALSH_CELLS, -1)
    return bool(np.abs(_WALSH @ counts @ _WALSH.T).max() / rows > correlations.max())


def _rank_features(x: Floats) -> tuple[np.ndarray, Integers]:
    """Polynomials of each input's ranks, (rows, degree, input), and how many values each input has."""
    untied, distinct = _polynomials(np.ones(len(x), dtype=int)), np.full(x.shape[1], len(x))
    features, ranks = np.empty((len(x), _DEGREE, x.shape[1]), np.float32), np.empty(len(x), int)
    for i, column in enumerate(np.ascontiguousarray(x.T)):
        order = column.argsort()
        ranks[order], ordered, table = np.arange(len(x)), column[order], untied
        if (tied := ordered[1:] == ordered[:-1]).any():
            counts = np.diff(np.flatnonzero(np.concatenate([[True], ~tied, [True]])))
            table, distinct[i] = np.repeat(_polynomials(counts), counts, axis=0), len(counts)
        features[..., i] = table.take(ranks, axis=0)
    return features, distinct


def _polynomials(counts: np.ndarray) -> Floats:
    """Polynomials of the levels' mid-ranks, (level, degree), of mean 0 and mean square 1; 0 if levels are too few."""
    ranks = (2 * np.cumsum(counts) - counts) / counts.sum() - 1
    root = np.sqrt(counts / counts.sum())[:, None]
    degree = min(_DEGREE, len(counts) - 1)
    values = np.zeros((len(counts), _DEGREE))
    values[:, :degree] = np.linalg.qr(root * np.vander(ranks, degree + 1, increasing=True))[0][:, 1:] / root
    return values


def _inflation(x: Floats, repeated: Mask) -> Floats:
    """By pair of inputs: how many times the variance of a product's mean exceeds that for independent rows.

    Rows that share both values count as one, as repeated draws and the rows of a Saltelli design do. The design effect
    is 1 plus the number of other rows with which a row shares them, less the number that chance would give. Only the
    inputs that are `repeated` count, since those with a few levels share values by chance alone.

    Nor does a point mass count, such as the zero of a censored input or of a count. That two inputs are often zero
    together is dependence. A common value is a repeated draw only if the other input's value is exactly as common,
    and the other values are not far rarer.
    """
    n, d = x.shape
    twins, chance = np.zeros((d, d)), np.zeros(d)
    if not len(tied := np.flatnonzero(repeated)):
        return 1 + twins
    values = x[:, tied][scrambled(x)]
    levels, shares, is_rare, may_be_draw = _ties(values)
    for k, (i, (level, counts)) in enumerate(zip(tied, levels, strict=True)):
        order, first = np.argsort(level, kind="stable"), np.repeat(np.cumsum(counts) - counts, counts)
        others = np.repeat(counts, counts) - 1
        # Each row is compared with one other row of its level, which stands for all of them.
        offset = np.random.default_rng(0).integers(1, np.maximum(others, 1) + 1)
        partner = first + (np.arange(n) - first + offset) % (others + 1)
        may_repeat = is_rare & is_rare[:, [k]] | may_be_draw & (shares == shares[:, [k]])
        twins[i, tied] = others @ (may_repeat[order] & (values[order] == values[order[partner]])) / n
        chance[i] = others @ is_rare[order, k] / n**2
    return 1 + np.maximum((twins + twins.T) / 2 - n * np.outer(chance, chance), 0)


def _ties(x: Floats) -> tuple[Sequence[tuple[Integers, Integers]], Floats, Mask, Mask]:
    """Each input's levels and their counts. Then by cell: the share of the rows that have its value, whether that is no
    point mass, and whether the input's other values are not far rarer.

    A point mass holds a tenth of the rows, or else it stands out and lies at zero or at an end of the input's range.
    """
    levels = [np.unique(column, return_inverse=True, return_counts=True)[1:] for column in x.T]
    shares = np.column_stack([counts[level] for level, counts in levels]) / len(x)
    is_usual = shares * [len(counts) for _, counts in levels] <= _MOST_REPEATS
    is_inside = (x != 0) & (x > x.min(axis=0)) & (x < x.max(axis=0))
    return levels, shares, (shares <= _POINT_MASS) & (is_usual | is_inside), is_usual


def _scenario_sizes(x: Floats, scenario: Integers) -> Floats | float:
    """The design effect of the known repeats and scenarios, by pair of the inputs that are constant within them.

    It holds for inputs with few levels or a point mass too. Rows that share nothing but point masses do not count.
    """
    _, first, group, sizes = np.unique(scenario, return_index=True, return_inverse=True, return_counts=True)
    if len(first) == len(x) or not (shared := (x == x[first[group]]).all(axis=0)).any():
        return 1.0
    counted = _ties(x[:, shared])[2].any(axis=1)
    return np.where(np.outer(shared, shared), sizes[group[counted]].mean(), 1.0) if counted.any() else 1.0


def _squared_scores(sums: Floats, left: Floats, right: Floats) -> Floats:
    """Squared z-scores of the `sums` of products. Their own spread counts if larger: rare levels have long tails."""
    return sums**2 / np.maximum((left**2).T @ right**2, len(left))


def _has_triple(linear: Floats, inflation: Floats) -> bool:
    d = linear.shape[1]
    limit = ndtri(_LEVEL / 2 / max(d * (d - 1) * (d - 2) / 6, 1)) ** 2
    linear = np.asfortranarray(linear)
    for first in range(d - 2):
        rest = linear[:, first + 1 :]
        products = linear[:, first, None] * rest
        sums, least = products.T @ rest, limit * inflation[first + 1 :, first + 1 :]
        np.fill_diagonal(sums, 0)
        is_possible = (sums**2 > least * len(rest)).any()  # no variance is below the number of rows
        if is_possible and (_squared_scores(sums, products, rest) > least).any():
            return True
    return False
