"""The sentences on a metamodel: what drives each output, in which direction, and how far to trust it."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from gsa.anova import Anova

Shares = dict[str, float]
_WORTH_NAMING = 0.02
_POOR_FIT, _WIDE_MARGIN = 0.6, 0.25
_ROUGH_FIT, _ROUGH_MARGIN = 0.9, 0.1
_BORROWED = 0.1  # an input's own indices, as a share of its Shapley effect
_RIPPLE = 0.15  # a fall under this share of the rise leaves a curve monotone
_CURVE_POINTS = 15


def listed(values: Mapping[str, float] | pd.Series, style: str = ".0%") -> str:
    return ", ".join(f"{name} {value:{style}}" for name, value in values.items())


def leading(table: pd.DataFrame, count: int = 4) -> dict[str, Shares]:
    """For each row that has values: its largest, and the next ones that are worth naming."""
    values, names = table.to_numpy(), list(table.columns)
    order = np.argsort(-values, axis=1, kind="stable")[:, :count]
    return {
        output: {names[i]: row[i] for i in best if i == best[0] or row[i] >= _WORTH_NAMING}
        for output, row, best in zip(table.index, values.tolist(), order.tolist(), strict=True)
        if np.isfinite(row[best[0]])
    }


def unreliable(anova: "Anova") -> pd.Series:
    """By output: whether its sentence says not to rely on the shares."""
    return (anova.r2 < _POOR_FIT) | (_margins(anova) > _WIDE_MARGIN)


def r2_text(r2: float) -> str:
    """Rounded down, so that no fit passes for perfect."""
    return f"{np.floor(1000 * r2) / 1000:.3f}" if r2 > -10 else f"{r2:.2g}"


def sentences(anova: "Anova") -> Iterator[tuple[str, str]]:
    """Each output that varies, and its sentence. Where a few draws carry the variance, the logarithm's shares lead."""
    in_levels, in_logs = leading(anova.ranking), {} if anova.dependent else leading(anova.log_first_order, 3)
    r2, scale, margin = anova.r2.to_dict(), anova.transform.to_dict(), _margins(anova).to_dict()
    logs_lead = (anova.heavy_tailed & (anova.transform != "logsquared")).to_dict()  # a square has lost the sign
    pairs = dict(zip(anova.outputs, anova.pair.to_numpy(), strict=True))
    for (name, shares), ways in zip(in_levels.items(), _directions(anova, list(in_levels)), strict=True):
        pair, fit = _interaction(pairs[name], anova.inputs), _quality(r2[name], scale[name], margin[name])
        if logs_lead[name] and name in in_logs:
            text = f"{name}, in logs: {_with_directions(in_logs[name], ways)}. "
            text += f"In levels a few draws carry the variance: {listed(shares)}.{pair} "
            text += f"{fit}{_advice(r2[name], margin[name], 'those in levels')}."
        else:
            text = f"{name}: {_with_directions(shares, ways)}.{pair} {fit}{_advice(r2[name], margin[name], 'them')}."
            text += f" Of its logarithm: {listed(in_logs[name])}." if name in in_logs else ""
        yield name, text


def _margins(anova: "Anova") -> pd.Series:
    """By output: half the widest confidence interval of the shares."""
    lower, upper = anova.shapley_interval if anova.dependent else anova.first_order_interval
    return ((upper - lower) / 2).max(axis=1)


def _directions(anova: "Anova", outputs: list[str]) -> list[dict[str, str]]:
    """For each output, by input: how its main effect runs, in a word or two.

    That goes by the largest rise and the largest fall. Unlike their sums, these do not grow with a fit's ripples.
    """
    curves = anova.main_effects(outputs, _CURVE_POINTS)["effect"].to_numpy()
    up, down = (np.nanmax(side - np.fmin.accumulate(side, axis=2), axis=2, initial=0) for side in (curves, -curves))
    borrowed = np.zeros(up.shape, bool)
    if anova.dependent:  # a Shapley effect may be nearly all owed to a correlation with the true drivers
        own = np.maximum(anova.structural, anova.total_order)
        borrowed = (own < _BORROWED * anova.shapley).loc[outputs].to_numpy()
    cases = {
        " (through correlation)": borrowed,
        "": (up + down == 0) | np.isin(anova.inputs, list(anova.levels)),
        " (raises it)": down < _RIPPLE * up,
        " (lowers it)": up < _RIPPLE * down,
    }
    words = np.select(list(cases.values()), list(cases), " (not monotone)")
    return [dict(zip(anova.inputs, row, strict=True)) for row in words.tolist()]


def _with_directions(shares: Shares, ways: dict[str, str]) -> str:
    return ", ".join(f"{name} {share:.0%}{ways[name]}" for name, share in shares.items())


def _interaction(pairs: np.ndarray, inputs: list[str]) -> str:
    first, second = divmod(int(np.fmax(pairs, 0).argmax()), len(inputs))
    share = pairs[first, second]
    return f" {inputs[first]} and {inputs[second]} interact ({share:.0%})." if share >= _WORTH_NAMING else ""


def _quality(r2: float, scale: str, margin: float) -> str:
    text = f"Out-of-sample R² {r2_text(r2)}" + ("" if scale == "raw" else f" (fitted as {scale})")
    return text + (f", shares within ±{np.ceil(100 * margin):.0f}%" if margin > 0 else "")


def _advice(r2: float, margin: float, shares: str) -> str:
    if r2 < _POOR_FIT or margin > _WIDE_MARGIN:
        return f": do not rely on {shares}"
    return f": take {shares} as rough" if r2 < _ROUGH_FIT or margin > _ROUGH_MARGIN else ""
