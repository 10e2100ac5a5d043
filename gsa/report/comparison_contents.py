"""What the page, the saved figures and the LaTeX tables show of a comparison."""

from dataclasses import replace
from typing import TYPE_CHECKING

from gsa.comparison.findings import headline, legend, short_table
from gsa.report.describe import side_by_side
from gsa.report.describe.names import Names
from gsa.report.elements import ChartGroup, Name, Section, Tab, Table
from redform_core import __version__

if TYPE_CHECKING:
    from gsa.comparison.comparison import Comparison

_CHARTS, _ROWS_ON_PAGE, _ROWS_IN_PRINT = 6, 60, 36
_IN_WORDS = 8


def contents(compared: "Comparison") -> tuple[Tab, list[ChartGroup], dict[str, list[Table]]]:
    """The page, the figures, and the tables by the names of their files."""
    names, shown = Names.of(compared.results[compared.reference]), compared.outputs[:_CHARTS]
    sizes = [side_by_side.sizes(compared, output, names) for output in shown]
    drivers = [chart for output in shown for chart in side_by_side.drivers(compared, output, names)]
    responses = side_by_side.responses(compared, names, _CHARTS)
    groups = {
        "Sizes": ChartGroup("Median and 90% band", sizes, name="sizes", columns=3),
        "Responses": ChartGroup("Median and 90% band, by period", responses, name="responses", columns=3),
        "Drivers": ChartGroup(
            f"Each driver's {compared.quantity}, with its 95% interval", drivers, name="drivers", columns=3
        ),
    }
    found = compared.findings(_IN_WORDS)
    tab = Tab(
        "comparison",
        headline(compared),
        {"Differences": [each for each in found if each.topic == "comparison"]},
        tables=[("Side by side", _table(compared, names, _ROWS_ON_PAGE))],
        sections=[Section(title, [group]) for title, group in groups.items() if group.charts and title != "Sizes"],
        record=[
            *((label, f"{r.title}: {r.sample.description}") for label, r in compared.results.items()),
            ("Version", f"redform {__version__}"),
        ],
        lead=" ".join(each.text for each in found if each.topic == "count"),
        opening=[groups["Sizes"]],
        cautions=compared.notes,
    )
    figures = [group for group in groups.values() if group.charts]
    samples = Name.plain(" ".join(each.text for each in found if each.topic == "sample"))
    note = samples, f" Drivers are given by their {compared.quantity}. {legend(compared)}"
    printed = replace(_table(compared, names, _ROWS_IN_PRINT), caption="Sizes and drivers side by side", note=note)
    return tab, figures, {"comparison": [printed]}


def _table(compared: "Comparison", names: Names, most_rows: int) -> Table:
    frame = short_table(compared, compared.outputs[: most_rows // len(compared.results)])
    rows = [
        [names.symbol(output) if label == compared.reference else "", Name.plain(label), *cells]
        for output, label, *cells in frame.itertuples(index=False)
    ]
    return Table([list(frame.columns)], rows, "llrrrrl", note=legend(compared))
