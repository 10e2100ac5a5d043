"""Which rows belong together: repeats of one draw, neighbours in a chain, and chains."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


def originals(x: Floats) -> Integers:
    """For each row, the first row that is the same draw.

    Equal rows are one draw only if some input is continuous. Among a few levels, rows coincide by chance.
    """
    if any(np.diff(np.sort(column)).all() for column in x.T[:8]):
        return np.arange(len(x))
    rows = np.ascontiguousarray(x).view([("", f"V{x.itemsize * x.shape[1]}")]).ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    continuous = len(first) > 20 and any(len(np.unique(column[first])) > len(first) / 2 for column in x.T)
    return first[inverse] if continuous else np.arange(len(x))


def chain_order(original: Integers, chains: ArrayLike | None) -> Integers:
    """The rows chain by chain, in their own order, with each repeat moved up to its original."""
    if chains is None:
        return np.argsort(original, kind="stable")
    return np.lexsort((original, np.unique(np.asarray(chains), return_inverse=True)[1][original]))


def fold_labels(X: ArrayLike, chains: ArrayLike | None = None, count: int = 16) -> Integers:
    """Cut the rows into at most `count` folds, numbered from 0, that are nearly independent of each other.

    With `count` chains or more, a fold is a set of whole chains. With fewer, or with unlabelled rows that are
    autocorrelated, it is a run of neighbours. Other rows are dealt out at random. Repeats always stay together.
    """
    x = np.asarray(X, dtype=float)
    original = originals(x)
    order = chain_order(original, chains)
    units = original[order]
    if chains is not None and len(np.unique(np.asarray(chains))) >= count:
        units = np.asarray(chains)[units]
    starts = np.concatenate([[True], units[1:] != units[:-1]])
    unit = np.cumsum(starts) - 1
    if chains is None and not _autocorrelated(x[order[starts]]):
        folds = np.random.default_rng(0).permutation(unit[-1] + 1)[unit] % count
    else:
        middles = np.flatnonzero(starts) + np.bincount(unit) / 2
        folds = (middles * count / len(x)).astype(int)[unit]
    return np.unique(folds, return_inverse=True)[1][np.argsort(order)]


def _autocorrelated(x: Floats) -> bool:
    """Whether neighbours are alike in most inputs, for another reason than that the table is sorted by one."""
    spans = np.ptp(x, axis=0)
    x = x[:, spans > 0] / spans[spans > 0]
    steps = np.diff(x, axis=0)
    if not x.size or (steps >= 0).all(axis=0).any() or (steps <= 0).all(axis=0).any():
        return False
    lag_one = 1 - np.mean(steps**2, axis=0) / (2 * x.var(axis=0))
    return bool(lag_one.mean() > max(0.1, 3 / np.sqrt(len(x))))
