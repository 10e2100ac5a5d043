"""Each output's charts of the metamodel: main effects, interactions, and fitted values."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from gsa.display import captions, points, selection
from gsa.display.names import Names
from gsa.report import charts
from gsa.report.charts import ByOutput, Chart, Html

if TYPE_CHECKING:
    from gsa.anova import Anova
    from gsa.results import Result

_MOST_EFFECTS = 8
_DOTS_IN_ALL, _FEWEST_DOTS = 120_000, 100


def main_effects(anova: "Anova", quantity: str, names: Names) -> ByOutput:
    outputs = selection.varying(anova)
    grid, curves = points.effect_curves(anova, list(outputs.values()), 21 if len(outputs) > charts.MANY else 50)
    limits, magnified = points.effect_scales(curves)
    importance, ranking = selection.importance(anova).to_numpy(), anova.ranking.to_numpy()
    headings = [escape(": ".join(filter(None, (input, names.long(input))))) for input in anova.inputs]
    axes = [
        {"x": charts.pack(x), "xlabel": names.html(input), "xnames": _levels(anova, input)}
        for input, x in zip(anova.inputs, grid, strict=True)
    ]
    for k, (row, output) in enumerate(outputs.items()):
        for i in selection.leading(importance[row], _MOST_EFFECTS, selection.VISIBLE_INDEX):
            title = f"{headings[i]}<br>{captions.effect(quantity, ranking[row, i], magnified[k, i])}"
            yield output, charts.effect(title, curves[k, i], yrange=limits[k, i].tolist(), **axes[i])


def interactions(anova: "Anova", html: Html) -> ByOutput:
    outputs, inputs, all_pairs = selection.varying(anova), anova.inputs, anova.pair.to_numpy()
    grid = anova.metamodel.grid(13 if len(outputs) > charts.MANY else 30)
    for row, output in outputs.items():
        if (pair := selection.strongest_pair(pairs := all_pairs[row])) is None:
            continue
        x, y, z = points.surface(anova, grid, row, *pair)
        style: dict[str, Any] = {"x": charts.pack(x), "y": charts.pack(y), "signed": True}
        for axis, position in zip("xy", pair, strict=True):
            style |= {f"{axis}label": html(inputs[position]), f"{axis}names": _levels(anova, inputs[position])}
        yield output, charts.cells(f"Strongest interaction, index {pairs[pair]:.2f}", z, **style)
        if len(chosen := selection.interacting(pairs)) > 2:
            triangle, names = selection.pair_triangle(pairs, chosen), [html(inputs[i]) for i in chosen]
            yield output, charts.cells("Indices of pairs", triangle, xnames=names[:-1], ynames=names[1:])


class Fits:
    """Fitted against actual values, at the same few draws for all outputs."""

    def __init__(self, result: "Result", anova: "Anova") -> None:
        self._rows = {output: row for row, output in selection.varying(anova).items()}
        self._r2, self._in_logs = anova.r2.to_numpy(), anova.transform.to_numpy() != "raw"
        count = min(max(_DOTS_IN_ALL // max(1, len(self._rows)), _FEWEST_DOTS), points.SCATTER_POINTS)
        draws = points.some_rows(np.isfinite(result.outputs.to_numpy()).any(axis=1), count)
        self._actual = result.outputs.iloc[draws][anova.outputs].to_numpy()
        self._fitted = anova.predict(result.draws.iloc[draws]).to_numpy()

    def of(self, output: str, ascending: np.ndarray) -> list[Chart]:
        """One chart if the output was fitted. `ascending` holds all its values."""
        if (row := self._rows.get(output)) is None:
            return []
        actual, fitted, labels = self._actual[:, row], self._fitted[:, row], ["actual", "fitted"]
        if log := self._in_logs[row] and points.suits_logs(ascending):
            actual, fitted = points.in_logs(actual, fitted)
            ascending, labels = points.log_sizes(ascending), list(map(charts.log_of, labels))
        ends = points.bulk(ascending)
        inside = (ends[0] <= actual) & (actual <= ends[1])
        title = f"Fit: {captions.fit(self._r2[row], log)}"
        return [charts.scatter(title, labels, [(actual[inside], fitted[inside])], diagonal=ends)]


def _levels(anova: "Anova", input: str) -> list[str] | None:
    return [escape(level, quote=False) for level in anova.levels.get(input, ())] or None
