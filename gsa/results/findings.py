"""A result in plain sentences: what drives each output, by how much, and how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from redform.errors import some_names

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.results.result import Result

Shares = dict[str, float]
_WORTH_NAMING = 0.02
_POOR_FIT, _WIDE_MARGIN = 0.6, 0.25


@dataclass(frozen=True)
class Finding:
    topic: str
    """"sample", "stability", "failure", "restriction", "drivers", "threshold", "fit", "screening", "comparison"
    or "note"."""
    text: str
    output: str | None = None


def findings(result: "Result") -> list[Finding]:
    found = [Finding("sample", f"{result.title}: {result.sample.description}."), *_statuses(result)]
    classes = [f for f in result.filters.values() if f.topic == "stability"]
    mirror = classes[1] if len(classes) == 2 else None  # the only class of failures repeats the first finding
    filters = [
        Finding(f.topic, repr(f), f.output if f.topic == "threshold" else None)
        for f in result.filters.values()
        if f is not mirror
    ]
    found += [finding for finding in filters if finding.topic not in ("threshold", "fit")]
    if result.anova is not None:
        found += _drivers(result.anova)
    found += [finding for finding in filters if finding.topic in ("threshold", "fit")]
    found += [*_deciles(result), *_trade_offs(result), *_screening(result), *_comparison(result)]
    return found + [Finding("note", note) for note in result.notes]


def summary(result: "Result", outputs_shown: int = 20) -> str:
    """The findings as text, with those on single outputs cut to the first `outputs_shown` outputs."""
    found = result.findings()
    outputs = list(dict.fromkeys(finding.output for finding in found if finding.output))
    shown = {None, *outputs[:outputs_shown]}
    lines = [("Note: " if f.topic == "note" else "") + f.text for f in found if f.output in shown]
    if len(outputs) > outputs_shown:
        lines.append(f"{len(outputs) - outputs_shown:,} more outputs are in the tables and the report.")
    return "\n".join(lines)


def _listed(values: Shares | pd.Series, style: str = ".0%") -> str:
    return ", ".join(f"{name} {value:{style}}" for name, value in values.items())


def _leading(table: pd.DataFrame, count: int = 4) -> dict[str, Shares]:
    """For each row that has values: its largest, and the next ones that are worth naming."""
    values, names = table.to_numpy(), list(table.columns)
    order = np.argsort(-values, axis=1, kind="stable")[:, :count]
    return {
        output: {names[i]: row[i] for i in best if i == best[0] or row[i] >= _WORTH_NAMING}
        for output, row, best in zip(table.index, values, order, strict=True)
        if np.isfinite(row[best[0]])
    }


def _statuses(result: "Result") -> Iterator[Finding]:
    counts, total = result.shares["draws"], len(result.status)
    good = "complete" if {"complete", "failed"} & set(counts.index) else "determinate"
    if not (failed := counts.drop(good, errors="ignore")).sum():
        return
    if good == "complete":
        gaps = total - pd.concat([result.draws.count(), result.outputs.count()])
        where = some_names([f"{name} ({n:,})" for name, n in gaps[gaps > 0].sort_values(ascending=False).items()])
        text = f"{failed.sum():,} of {total:,} rows ({failed.sum() / total:.1%}) lack a finite value, in {where}."
    else:
        reasons = "; ".join(f"{n:,} ({n / total:.1%}) {str(status).replace('_', ' ')}" for status, n in failed.items())
        text = f"{failed.sum():,} of {total:,} draws have no unique stable solution: {reasons}."
    if result.anova is not None and result.anova.rows_used.max() > total - failed.sum():
        text += " Each output's indices describe the rows that have it and all the inputs."
    elif result.anova is not None or result.screening is not None:
        text += " The indices describe the rest, not the whole of the ranges."
    yield Finding("failure", text)


def _drivers(anova: "Anova") -> Iterator[Finding]:
    if constant := list(anova.constant.index[anova.constant]):
        yield Finding("drivers", f"Constant, so nothing drives them: {some_names(constant)}.")
    if not (leading := _leading(anova.ranking)):
        return
    yield Finding("drivers", anova.quantity)
    if len(leading) > 3:
        mean = _leading(anova.ranking.mean().to_frame("mean").T, 6)["mean"]
        yield Finding("drivers", f"On average over the {len(leading):,} outputs that vary: {_listed(mean)}.")
    inputs, r2, scales = anova.inputs, anova.r2.to_dict(), anova.transform.to_dict()
    in_logs = {} if anova.dependent else _leading(anova.log_first_order, 3)
    effects = anova.main_effects(leading, points=15)["effect"].to_numpy()
    margins, borrowed = _margins(anova).to_dict(), _borrowed(anova)
    pairs = dict(zip(anova.outputs, np.nan_to_num(anova.pair.to_numpy()), strict=True))
    heavy = anova.heavy_tailed.to_dict()
    for (name, shares), curves in zip(leading.items(), effects, strict=True):
        logs_lead = heavy[name] and name in in_logs and scales[name] != "logsquared"  # which loses the sign
        first = in_logs[name] if logs_lead else shares
        ways = {driver: "" if driver in anova.levels else _direction(curves[inputs.index(driver)]) for driver in first}
        ways |= {driver: " (through correlation)" for driver in first if (name, driver) in borrowed}
        listed = ", ".join(f"{driver} {share:.0%}{ways[driver]}" for driver, share in first.items())
        pair = _interaction(pairs[name], inputs)
        trust = _trust(r2[name], scales[name], margins[name], "those in levels" if logs_lead else "them")
        if logs_lead:
            text = f"{name}, in logs: {listed}. In levels a few draws carry the variance: {_listed(shares)}."
            text += f"{pair} {trust}"
        else:
            text = f"{name}: {listed}.{pair} {trust}"
            text += f" Of its logarithm: {_listed(in_logs[name])}." if name in in_logs else ""
        yield Finding("drivers", text, name)


def _margins(anova: "Anova") -> pd.Series:
    """By output: half the widest confidence interval of the shares."""
    lower, upper = anova.shapley_interval if anova.dependent else anova.first_order_interval
    return ((upper - lower) / 2).max(axis=1)


def unreliable(anova: "Anova") -> pd.Series:
    """By output: whether the findings say not to rely on its shares."""
    return (anova.r2 < _POOR_FIT) | (_margins(anova) > _WIDE_MARGIN)


def _borrowed(anova: "Anova") -> set[tuple[str, str]]:
    """The (output, input) whose Shapley effect is nearly all owed to the input's correlation with true drivers."""
    if not anova.dependent:
        return set()
    own = np.maximum(anova.structural, anova.total_order) < 0.1 * anova.shapley
    return {(own.index[row], own.columns[column]) for row, column in np.argwhere(own.to_numpy())}


def _direction(curve: np.ndarray) -> str:
    """By the largest rise and the largest fall: unlike their sums, these do not grow with a fit's small ripples."""
    up, down = (np.nanmax(side - np.fmin.accumulate(side), initial=0) for side in (curve, -curve))
    if up + down == 0:
        return ""
    return " (raises it)" if down < 0.15 * up else " (lowers it)" if up < 0.15 * down else " (not monotone)"


def _interaction(pairs: np.ndarray, inputs: list[str]) -> str:
    first, second = divmod(int(pairs.argmax()), len(inputs))
    if pairs[first, second] < _WORTH_NAMING:
        return ""
    return f" {inputs[first]} and {inputs[second]} interact ({pairs[first, second]:.0%})."


def _trust(r2: float, scale: str, margin: float, shares: str) -> str:
    fit = f"Out-of-sample R² {np.floor(1000 * r2) / 1000:.3f}" + ("" if scale == "raw" else f" (fitted as {scale})")
    if margin > 0:
        fit += f", shares within ±{np.ceil(100 * margin):.0f}%"
    if r2 < _POOR_FIT or margin > _WIDE_MARGIN:
        return f"{fit}: do not rely on {shares}."
    return f"{fit}: take {shares} as rough." if r2 < 0.9 or margin > 0.1 else f"{fit}."


def _deciles(result: "Result") -> Iterator[Finding]:
    for name, deciles in result.deciles.items():
        kept = deciles.smirnov.loc[list(deciles.kept[:4])]
        text = f"{name}, lowest decile against highest: Smirnov distances {_listed(kept['d'], '.2f')}"
        p = kept["p"].iloc[0]  # the largest distance is kept even if it is chance
        yield Finding("threshold", f"{text}, which may be chance (p = {p:.1g})." if p >= 1e-3 else f"{text}.", name)


def _trade_offs(result: "Result") -> Iterator[Finding]:
    if result.fit is None:
        return
    for name, pulls in result.fit.trade_offs.iterrows():
        up, down = (", ".join(pulls.index[side]) for side in (pulls > 0, pulls < 0))
        yield Finding("fit", f"Trade-off in {name}: higher values fit {up} better, lower values {down}.")


def _screening(result: "Result") -> Iterator[Finding]:
    if result.screening is None:
        return
    measure, largest, steps = result.screening.measure, result.screening.mu_star.max(axis=1), result.screening.steps
    flat = (largest == 0) & (steps > 0).all(axis=1)
    if constant := list(largest.index[flat]):
        yield Finding("screening", f"Constant, so nothing drives them: {some_names(constant)}.")
    if unknown := list(largest.index[~flat & ~(largest > 0)]):
        yield Finding("screening", f"Too few steps have a value at both ends to screen: {some_names(unknown)}.")
    if (untried := list(steps.columns[steps.max() == 0])) and len(unknown) < len(largest):
        text = f"Every step of {some_names(untried)} touches a failed draw, so their effect is unknown."
        yield Finding("screening", f"{text} Raise morris_ntra, or narrow the ranges.")
    for name, shares in _leading(measure).items():
        text = f"{name}, mean absolute Morris effect against the largest: {_listed(shares, '.2f')}."
        yield Finding("screening", text, name)


def _comparison(result: "Result") -> Iterator[Finding]:
    if result.prior_ranking is None:
        return
    before = _leading(result.prior_ranking, 3)
    for name, after in _leading(result.ranking, 3).items():
        if name in before:
            text = f"{name}: over the prior {_listed(before[name])}; once the data have spoken {_listed(after)}."
            yield Finding("comparison", text, name)
