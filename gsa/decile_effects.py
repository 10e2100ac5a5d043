"""Each input's effect in the output's own units: the output's median with the input at its first and its ninth decile.

For input i and decile d, some rows of the sample get x_i = d while the other inputs keep their values, and the function
is evaluated there. The median of so few rows would be noisy, so it is corrected with the same rows as they were: if
the whole sample's median lies at the quantile p of those, the quantile p of the changed rows is taken. An input without
effect then gives exactly the sample's median, and an input that decides the output gives exactly the function's value.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gsa.arrays import Floats, Integers, Mask
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.data.table import InputEncoding
from gsa.result.indices import ScaledIndices
from gsa.result.sizes import in_units, quantiles
from redform_core import parallel

if TYPE_CHECKING:
    from gsa.anova import Anova

DECILES = [0.1, 0.9]
MOST_ROWS = 512
_FEWEST_ROWS, _PREDICTIONS = 64, 2**23
_CELLS = 2**21  # values of outputs that are held at once
_REGION_ROWS, _INSIDE = 8192, 0.99  # so many rows define the sample's region, which holds this share of them
_NO_EFFECT = 1e-5  # a total index that moves the median by under a hundredth of a standard deviation


def driving_inputs(indices: ScaledIndices) -> list[str]:
    """The inputs that move any output."""
    total = indices.total_order.fillna(indices.first_order)
    return list(total.columns[(total > _NO_EFFECT).any()])


def from_function(
    indices: ScaledIndices,
    function: Callable[[Floats, list[str]], Floats],
    X: pd.DataFrame,
    Y: pd.DataFrame,
    rows: int,
) -> ScaledIndices:
    """`indices` with the effects. `function` gives the named outputs, which are `Y` at the sample `X`.

    The first `rows` are evaluated again. A categorical input is set to each of its levels, and the lowest and the
    highest median are kept.
    """
    outputs, driving = list(indices.scale.index[indices.scale != ""]), driving_inputs(indices)
    x = np.column_stack([column.cat.codes if column.dtype == "category" else column for _, column in X.items()])
    ends = quantiles(pd.DataFrame(x[Y.notna().any(axis=1)], dtype=float), DECILES)
    values = {
        i: np.unique(x[:, i]) if X[name].dtype == "category" else ends[:, i]
        for i, name in enumerate(X)
        if name in driving
    }
    median = quantiles(Y[outputs], [0.5])[0]
    medians = _medians(
        lambda changed: function(changed, outputs),
        x[:rows].astype(float),
        np.ascontiguousarray(Y[outputs].to_numpy(float)[:rows]),
        median,
        [(i, value) for i, each in values.items() for value in each],
    )
    effects = np.broadcast_to(median[:, None], (2, len(outputs), X.shape[1])).copy()
    for (i, each), stop in zip(values.items(), np.cumsum([len(each) for each in values.values()]), strict=True):
        found = medians[stop - len(each) : stop]
        effects[:, :, i] = (found.min(axis=0), found.max(axis=0)) if X.dtypes.iloc[i] == "category" else found
    ends[:, (X.dtypes == "category").to_numpy()] = np.nan
    return indices.with_effects(outputs, list(X), ends, effects)


def from_metamodel(indices: ScaledIndices, anova: "Anova", X: pd.DataFrame, Y: pd.DataFrame) -> ScaledIndices:
    """The function is the metamodel plus each row's residual, which keeps the noise and what the fit has missed.

    Both are on the scale of the fit. Under dependent inputs, a row that leaves the region of the sample moves along the
    main effect instead, since the metamodel may be anything there.
    """
    X = X[anova.inputs].dropna().sample(frac=1, random_state=0)
    X = X.astype(dict.fromkeys(anova.levels, "category"))
    Y, outputs = Y.loc[X.index], list(indices.scale.index[indices.scale != ""])
    cells = 2 * len(driving_inputs(indices)) * max(len(outputs), X.shape[1])
    rows = int(np.clip(_PREDICTIONS // max(cells, 1), _FEWEST_ROWS, MOST_ROWS))
    chosen, encoding = pd.Index(anova.outputs).get_indexer(outputs), InputEncoding(anova.inputs, anova.levels)
    ranked, start = Y[outputs].loc[:, anova.transform[outputs] == "rank"], Y[outputs].iloc[:rows].copy()
    start[ranked.columns] = ((ranked.rank() - 0.5) / ranked.count() - 0.5).iloc[:rows]
    sample = encoding.encode(X.iloc[:_REGION_ROWS])
    is_outside = _outside_of(sample, anova.metamodel.axes[0]) if anova.dependent else None

    def moved(x: Floats, origins: Integers, by_curves: bool) -> Floats:
        predict = partial(anova.metamodel.predict, outputs=chosen, by_curves=by_curves)
        return predict(x) + (start.to_numpy() - predict(sample[:rows]))[origins]

    def function(x: Floats, _: list[str]) -> Floats:
        table = pd.DataFrame(x, columns=X.columns, copy=False)
        for name in anova.levels:
            table[name] = pd.Categorical.from_codes(table[name].astype(int), X[name].cat.categories)
        x, origins = encoding.encode(table), np.arange(len(x)) % len(start)
        values = moved(x, origins, False)
        if is_outside and (outside := is_outside(x)).any():
            values[outside] = moved(x[outside], origins[outside], True)
        for name, column in ranked.items():
            k = outputs.index(name)
            values[:, k] = in_units(values[:, k], column.dropna().to_numpy(), "rank")
        return values

    return from_function(indices, function, X, Y, rows) if outputs else indices


def _outside_of(sample: Floats, axes: Axes) -> Callable[[Floats], Mask]:
    """Which rows have more leverage than nearly all of the `sample`, in a regression on each input and its square."""

    def regressors(x: Floats) -> Floats:
        return axes.polynomials(axes.coordinates(x.T), np.minimum(axes.degree, 2))

    own = regressors(sample)
    inverse = np.linalg.inv(own @ own.T / len(sample) + 1e-9 * np.eye(len(own)))

    def leverages(values: Floats) -> Floats:
        return np.sum(values * (inverse @ values), axis=0)

    most = np.quantile(leverages(own), _INSIDE)
    return lambda x: leverages(regressors(x)) > most


def _medians(
    function: Callable[[Floats], Floats], x: Floats, y: Floats, median: Floats, settings: list[tuple[int, float]]
) -> Floats:
    """(setting, output), where a setting is an input's position and its value.

    `y` is the `function` at the rows `x`, NaN where it has no value. `median` is that of the whole sample.
    """
    count = np.isfinite(y).sum(axis=0)
    below = ((y < median).sum(axis=0) + (y <= median).sum(axis=0)) / 2
    level, found = np.where(count > 0, below / count.clip(1), 0.5), list[Floats]()
    rounding, is_missing = 1e-9 * np.abs(y), np.isnan(y)

    def is_unmoved(changed: Floats) -> Mask:
        """By column: whether the change moves no row's value by more than rounding."""
        return ~((np.abs(changed - y) > rounding) | (np.isnan(changed) != is_missing)).any(axis=0)

    size = max(_CELLS // max(y.size, x.size), 1)
    for chosen in (settings[start : start + size] for start in range(0, len(settings), size)):
        changed = np.repeat(x[None], len(chosen), axis=0)
        for rows, (position, value) in zip(changed, chosen, strict=True):
            rows[:, position] = value
        values = function(changed.reshape(-1, x.shape[1])).reshape(len(chosen), *y.shape)
        found += parallel.run(lambda each: np.where(is_unmoved(each), median, _quantile(each, level)), values)
    return np.reshape(found, (len(settings), y.shape[1]))


def _quantile(y: Floats, level: Floats) -> Floats:
    """By column: Hazen's quantile of its finite values, at that column's own level."""
    ordered, count = np.sort(np.ascontiguousarray(y.T), axis=1), np.isfinite(y).sum(axis=0)
    place = np.clip(level * count - 0.5, 0, np.maximum(count - 1, 0))
    lower, upper = (ordered[np.arange(len(count)), end(place).astype(int)] for end in (np.floor, np.ceil))
    return lower + (place % 1) * (upper - lower)
