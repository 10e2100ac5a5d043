"""What the page and the saved figures show of an identification analysis."""

from typing import TYPE_CHECKING

from gsa.report.describe import filters, identification, selection
from gsa.report.describe.view import DrawsView
from gsa.report.elements import ChartGroup, Section, Tab, Table
from gsa.report.page_contents import settings_record
from gsa.result.findings import Finding

if TYPE_CHECKING:
    from gsa.identifiability.result import Identification

_MOST_FILTERS, _CDFS_A_FILTER, _FILTERS_SAVED = 12, 3, 2
_IN_VIEW = {"ranks": "Rank tests", "sets": "Minimal sets", "strength": "Strength, at the median draw"}


def tab(found: "Identification") -> Tab:
    tables, topics = (
        identification.tables(found),
        found.findings_by_topic | ({"Notes": [*found.notes]} if found.notes else {}),
    )
    headings = _IN_VIEW | {"to_fix": "Parameters to fix", "further_variables": "Further variables to observe"}
    headings |= {} if len(found.draws) else {"strength": f"Strength at {found.point_label}"}
    weak = _where_weak(found)
    local = ChartGroup("", [identification.elasticities(found)], f"At {found.point_label}.")
    sections = [
        Section("Where identification is weak", weak[:1], weak[1:]),
        Section("Elasticities", [local] if found.elasticities.abs().gt(0).to_numpy().any() else []),
    ]
    return Tab(
        "identification",
        found.title,
        {topic: [Finding("identification", line.strip()) for line in lines] for topic, lines in topics.items()},
        lead=found.verdict,
        opening=_strength(found),
        tables=[(heading, tables[name]) for name, heading in headings.items() if name in tables],
        sections=[section for section in sections if section.groups],
        record=[
            ("Model", found.title),
            ("Observed", ", ".join(found.observed)),
            ("Point", found.point_label),
            ("Draws", f"{len(found.draws):,}, {found.draws_label}" if len(found.draws) else ""),
            ("Lags of the moments", str(found.lags)),
            *settings_record(found.options, found.version, found.model_fingerprint),
        ],
        record_tables=[tables[name] for name in ("strength_at_point", "closest") if name in tables],
    )


def contents(found: "Identification") -> tuple[Tab, list[ChartGroup], dict[str, list[Table]]]:
    """The tab of the page, the figures to save, and the LaTeX tables."""
    return tab(found), [*_strength(found), *_where_weak(found)[:_FILTERS_SAVED]], identification.for_papers(found)


def _strength(found: "Identification") -> list[ChartGroup]:
    note = (
        "Strength is the prior's spread, or else the value, over the standard error. The gap between the two dots is "
        "what collinearity with the other parameters costs."
    )
    return [ChartGroup("", [identification.strength(found)], note, "strength")] if found.has_strength else []


def _where_weak(found: "Identification") -> list[ChartGroup]:
    view, groups = DrawsView(found.draws, identification.names_of(found)), []
    for name, split in list(found.filters.items())[:_MOST_FILTERS]:
        if split.inside and split.outside and len(split.significant):
            cdfs = [filters.group_cdfs(view, split, input) for input in selection.separated(split, _CDFS_A_FILTER)]
            note = f"This holds in {split.inside:,} of {len(found.draws):,} draws"
            note += f", about where {split.rule}." if split.rule else "."
            groups.append(
                ChartGroup(split.name, [filters.smirnov_bars(view, split), *cdfs], note, f"where-{name}-is-weak")
            )
    return groups
