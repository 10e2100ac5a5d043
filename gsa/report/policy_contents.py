"""What the page, the saved figures and the LaTeX tables show of the best rule."""

from typing import TYPE_CHECKING

from gsa.policy.findings import headline, short_table
from gsa.report.describe import policy, tables
from gsa.report.describe.names import Names
from gsa.report.elements import IMPRECISE, ChartGroup, Name, Section, Tab, Table
from gsa.report.page_contents import settings_record
from gsa.result.effects import ROUGH_FIT, WORTH_NAMING

if TYPE_CHECKING:
    from gsa.policy.optimum import Optimum

_HEADINGS = {"rule": "The best rule", "drivers": "What it depends on", "note": "Notes"}
_MOST_CURVES, _MOST_DRIVEN, _MOST_DRIVERS = 16, 4, 5
_ON_CURVES = "A curve holds the other coefficients at their best. In the shaded range they may adjust."
_ON_DRIVERS = "Each dot is the coefficient that would be best if that draw were known to be true."


def contents(best: "Optimum") -> tuple[Tab, list[ChartGroup], dict[str, list[Table]]]:
    """The page, the figures, and the tables by the names of their files."""
    facts = best.facts
    names = Names(facts["long_names"], facts["tex_names"])
    curves = [policy.curve(best, name, names) for name in best.point.index[:_MOST_CURVES]]
    driven = best.drivers.index.unique("coefficient")[:_MOST_DRIVEN]
    drivers = [chart for name in driven for chart in policy.drivers(best, name, names)]
    groups = {
        "Loss surface": ChartGroup("", policy.surface(best, names), name="loss surface"),
        "Loss along each coefficient": ChartGroup("", curves, _ON_CURVES, "loss curves"),
        "What drives the best rule": ChartGroup("", drivers, _ON_DRIVERS, "drivers of the rule", columns=3),
    }
    groups = {title: group for title, group in groups.items() if group.charts}
    printed = {"rule": tables.by_name(short_table(best), names)} | (
        {"drivers": _drivers(best, names)} if drivers else {}
    )
    (least, *sentences), (_, *later) = best.findings(), groups.items()
    by_heading = {heading: [each for each in sentences if each.topic == topic] for topic, heading in _HEADINGS.items()}
    tab = Tab(
        "best rule",
        facts["title"],
        {heading: found for heading, found in by_heading.items() if found},
        tables=[(name.capitalize(), table) for name, table in printed.items()],
        sections=[Section(title, [group]) for title, group in later],
        lead=f"This is {headline(best)} {least.text}",
        opening=list(groups.values())[:1],
        cautions=[each.text for each in sentences if each.topic == "caution"],
        record=[
            ("Model", facts["title"]),
            ("Loss", facts["formula"]),
            ("Parameters", facts["sample"]),
            ("Solutions computed", f"{facts['solved']:,}"),
            *settings_record(facts["options"], facts["version"], facts["fingerprint"]),
        ],
    )
    return tab, list(groups.values()), {name: [table] for name, table in printed.items()}


def _drivers(best: "Optimum", names: Names) -> Table:
    rows: list[list[Name | str | float]] = []
    for coefficient, group in best.drivers.groupby("coefficient", sort=False):
        mark = IMPRECISE * policy.is_rough(best, str(coefficient))
        leading = group[group["share"] >= WORTH_NAMING].nlargest(_MOST_DRIVERS, "share")
        for (_, name), share, *ends in leading.itertuples():
            rows.append([names.symbol(str(coefficient)), names.symbol(name), f"{mark}{share:.2f}", *ends])
    is_marked = any(IMPRECISE in str(row[2]) for row in rows)
    note = f"{IMPRECISE} marks an imprecise share, from a fit that explains under {ROUGH_FIT:.0%}." * is_marked
    return Table([["coefficient", "parameter", "share of variance", "when low", "when high"]], rows, "llrrr", note=note)
