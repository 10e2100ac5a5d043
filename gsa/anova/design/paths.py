"""Designs whose rows lie along lines or curves. Every `codes` is (inputs, rows): the rank of each row's level."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtr

from gsa.arrays import Floats, Integers, Mask
from gsa.draws.row_keys import cell_keys
from gsa.metamodel.data.marginals import PROBABILITIES, Marginal

_LEVEL = 1e-3  # the chance that some two of the inputs of a random sample meet so seldom
_FAST_ROWS = 5  # SALib's least number of rows a curve
_PHASE_ERROR = 0.02  # in steps of the lattice, from interpolating the distribution functions
_WAVE = 0.8  # a triangle wave has 96 / pi^4 = 0.985 of its variance at one frequency


def never_varied_together(codes: Integers, stated: Mask, alone: bool) -> Mask:
    """The inputs that leave their base value, the most frequent, only while another input stays at its own.

    In a star design these inputs are `alone` in varying, and no row moves two. Elsewhere the two must meet in under a
    tenth of the rows that independence would give, and an input with two levels needs a `stated` distribution, since
    it may be the indicator of a category.
    """
    moved = np.array([row != np.bincount(row).argmax() for row in codes])
    if alone and moved.sum(axis=0).max() == 1:
        return np.asarray(moved.any(axis=1))
    moved &= (stated | (codes.max(axis=1) > 1))[:, None]
    together = moved.astype(np.float32) @ moved.T.astype(np.float32)
    expected = np.outer(together.diagonal(), together.diagonal()) / codes.shape[1]
    beyond_chance = pdtr(together, expected) * math.comb(len(codes), 2) < _LEVEL
    return (beyond_chance & (together < expected / 10)).any(axis=1)


def trajectories(codes: Integers) -> Integers | None:
    """The trajectory or star of each row, if the design changes each input in turn from several starting points.

    Rows that differ in one input lie on a line. A trajectory is a tree of such lines, with one line an input, and
    most rows must lie in one. On a small grid the trajectories touch, and only the order of the rows tells them apart.
    One star among lone rows is no design: a random sample of inputs that are mostly zero looks so.
    """
    d, n = codes.shape
    if n % (d + 1) == 0:
        changes = np.diff(codes.reshape(d, -1, d + 1)) != 0
        if (changes.sum(axis=0) == 1).all() and (changes.sum(axis=2) == 1).all():
            return np.arange(n) // (d + 1)
    cells = cell_keys(codes.T.astype(float))
    keys, distinct, inverse = np.unique(cells.sum(axis=1), return_index=True, return_inverse=True)
    starts, ends, lines = [], [], []
    for own in cells[distinct].T:
        _, first, line, sizes = np.unique(keys - own, return_index=True, return_inverse=True, return_counts=True)
        ends.append(np.flatnonzero(first[line] != np.arange(len(keys))))
        starts.append(first[line[ends[-1]]])
        lines.append(first[sizes > 1])
        if not len(lines[-1]):
            return None
    start, end = np.concatenate(starts), np.concatenate(ends)
    count, labels = connected_components(coo_array((np.ones(len(end)), (start, end)), (len(keys),) * 2), directed=False)
    if count > 1 and np.count_nonzero(np.bincount(labels) > 1) == 1:
        return None
    is_tree = np.bincount(labels[end], minlength=count) == np.bincount(labels) - 1
    is_whole = np.all([np.bincount(labels[each], minlength=count) == 1 for each in lines], axis=0)
    return labels[inverse] if (is_tree & is_whole)[labels].mean() >= 0.5 else None


def is_fast(x: Floats, marginals: Sequence[Marginal | None]) -> bool:
    """Whether the rows of `x` (inputs, rows) are a design of extended FAST, which has one curve an input.

    Inputs are tied along each curve, although they stand for independent ones.
    """
    d, n = x.shape
    return n % d == 0 and n >= _FAST_ROWS * d and (_traces_waves(x) or _shares_phases(x, marginals))


def _shares_phases(x: Floats, marginals: Sequence[Marginal | None]) -> bool:
    """The sign of FAST that survives sorting, but needs the distributions.

    On a curve of N rows and phase phi, every input has N F(x) = +-N (1/2 + phi / pi), modulo 1.
    """
    phases: list[Floats] = []
    for values, marginal in zip(x, marginals, strict=True):
        if marginal is None:
            return False
        phases.append(np.abs(np.interp(values, marginal.rule[0], PROBABILITIES) * (len(values) // len(x)) % 1 - 0.5))
        if np.median(np.abs(phases[-1] - phases[0])) > _PHASE_ERROR:
            return False
    curves = np.sort(np.median(phases, axis=0)).reshape(len(x), -1)
    spreads = np.diff(np.quantile(curves, [0.1, 0.9], axis=1), axis=0)
    return bool(spreads.max() < _PHASE_ERROR / len(x) < np.ptp(np.median(curves, axis=1)))


def _traces_waves(x: Floats) -> bool:
    """In the design's own order, every input's ranks are a wave, and the curve's input has the highest frequency."""
    d = len(x)
    for i, curve in enumerate(np.split(x, d, axis=1)):
        frequencies = []
        for values in curve:
            power = np.abs(np.fft.rfft(values.argsort().argsort())[1:]) ** 2
            if power.max() < _WAVE * power.sum():
                return False
            frequencies.append(power.argmax())
        if np.argmax(frequencies) != i:
            return False
    return True
