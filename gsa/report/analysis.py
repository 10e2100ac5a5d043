"""The data from which the page shows one analysis: its heat map, each output's detail, and its sections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from gsa.display import captions, points, selection
from gsa.display.names import Names
from gsa.report import charts, effects, indices
from gsa.report.charts import Chart, Html
from gsa.report.filters import FilterCharts

if TYPE_CHECKING:
    from gsa.results import Result

Item = TypeVar("Item")
_SIDE_BY_SIDE = 8


def analysis_data(result: "Result", names: Names) -> dict[str, Any]:
    html = cache(names.html)
    filters = FilterCharts(result, html)
    measures = {name: frame for name, frame in _measures(result) if frame is not None and frame.notna().any(axis=None)}
    inputs = list(dict.fromkeys(input for frame in measures.values() for input in frame.columns.tolist()))

    def named(name: str) -> dict[str, Any]:
        return {"name": name, "html": html(name), "long": names.long(name)}

    return {
        "inputs": list(map(named, inputs)),
        "outputs": [named(output) | detail for output, detail in _details(result, names, html, filters)],
        "measures": [
            {"name": name, "values": charts.pack(frame.reindex(index=result.outputs.columns, columns=inputs))}
            for name, frame in measures.items()
        ],
        "sections": [section for section in _sections(result, filters, html) if section["panels"] or section["folded"]],
    }


def _measures(result: "Result") -> Iterator[tuple[str, pd.DataFrame | None]]:
    """What the heat map can show; the first is its default."""
    if (anova := result.anova) is not None:
        yield selection.score_name(result), anova.ranking
        yield from (("first-order index", anova.first_order), ("total index", anova.total_order))
        yield "total index, log scale", anova.log_total_order
        yield "first-order index, log scale", anova.log_first_order
    yield "index over the prior", result.prior_ranking
    if result.screening is not None:
        yield "Morris measure", result.screening.measure
    if splits := selection.filters(result, "threshold"):
        distances = [split.smirnov.to_numpy()[:, 0] for split in splits]
        frame = pd.DataFrame(distances, [split.output for split in splits], splits[0].smirnov.index)
        known = frame.columns.isin(result.draws.columns)  # not the levels of a categorical input
        yield "Smirnov distance of the filter", frame.loc[~frame.index.duplicated(), known]


def _details(result: "Result", names: Names, html: Html, filters: FilterCharts) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each output: its row in the heat map, and what a click on that opens."""
    anova = result.anova
    index_charts, main_effects = _by_output(_index_charts(result, html)), _by_output(_main_effects(result, names))
    sentences = _by_output((finding.output, finding.text) for finding in result.findings())
    splits = _by_output((split.output, split) for split in selection.filters(result, *selection.THRESHOLDS))
    fits = None if anova is None else effects.Fits(result, anova)
    r2 = {} if anova is None else anova.r2[np.isfinite].map(captions.r2).astype(float).to_dict()
    constant = {} if anova is None else anova.constant.to_dict()
    for output, values in zip(result.outputs.columns.tolist(), result.outputs.to_numpy().T, strict=True):
        ascending = points.known(values)
        histograms, fit = _histograms(ascending, html(output)), fits.of(output, ascending) if fits else []
        panels = [
            charts.panel("", index_charts[output]),
            charts.panel("Main effects", main_effects[output], "Bands are two standard errors wide on each side."),
            charts.panel("Distribution and fit" if fit else "", histograms + fit),
            *(filters.filter(split, ascending) for split in splits[output]),
            *([filters.deciles(result.deciles[output])] if output in result.deciles else []),
        ]
        is_constant = constant.get(output) or (len(ascending) and not histograms)
        row = {"r2": r2.get(output), "varies": not is_constant, "findings": sentences[output]}
        yield output, row | {"panels": [panel for panel in panels if panel["charts"]]}


def _by_output(items: Iterable[tuple[str | None, Item]]) -> dict[str | None, list[Item]]:
    found = defaultdict(list)
    for output, item in items:
        found[output].append(item)
    return found


def _index_charts(result: "Result", html: Html) -> Iterable[tuple[str, Chart]]:
    found = [kind(result, html) for kind in (indices.screening, indices.prior_against_posterior, indices.horizons)]
    if result.anova is not None:
        found = [indices.shares(result.anova, html), *found, effects.interactions(result.anova, html)]
    return chain(*found)


def _main_effects(result: "Result", names: Names) -> Iterable[tuple[str, Chart]]:
    return () if result.anova is None else effects.main_effects(result.anova, selection.score_name(result), names)


def _histograms(ascending: np.ndarray, label: str) -> list[Chart]:
    if not len(ascending) or ascending[0] == ascending[-1]:
        return []
    found = [charts.histogram("Distribution", label, ascending)]
    if points.suits_logs(ascending):
        found.append(charts.histogram("Distribution in logs", charts.log_of(label), points.log_sizes(ascending)))
    return found


def _sections(result: "Result", filters: FilterCharts, html: Html) -> Iterator[dict[str, Any]]:
    for title, topics in (("Stability and failed draws", selection.STABILITY), ("Restrictions", ("restriction",))):
        panels = list(map(filters.filter, selection.filters(result, *topics)))
        yield charts.section(title, panels[:1], panels[1:])
    yield charts.section("Fit", list(filters.fit()), list(map(filters.filter, selection.filters(result, "fit"))))
    main = selection.main_outputs(result, _SIDE_BY_SIDE)
    for title, kind in (("Screening", indices.screening), ("Prior against posterior", indices.prior_against_posterior)):
        if found := [chart | {"title": html(output)} for output, chart in kind(result, html) if output in main]:
            note = "The first outputs. A click in the heat map shows any other."
            yield charts.section(title, [charts.panel("", found, note)])
