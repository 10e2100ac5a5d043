"""Write the page and the LaTeX tables of results, and give their view in a notebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gsa.report import identification_contents, page_contents
from gsa.report.describe import paper_tables
from gsa.report.describe.view import ResultView
from gsa.report.render import html, latex
from gsa.result import ResultData
from redform_core.errors import InputError

if TYPE_CHECKING:
    from dsge import Estimate
    from gsa.identifiability.result import Identification
    from redform_core.storage import OutputFolder


def write_report(
    results: Sequence["ResultData | Identification"], path: str | Path, *, estimate: "Estimate | None" = None
) -> None:
    """Write one page, which needs no network, for some analyses (the main one first), an estimation, or both."""
    tabs = [
        page_contents.with_prior_sensitivity(page_contents.analysis_tab(result), result, estimate)
        if isinstance(result, ResultData)
        else identification_contents.tab(result)
        for result in results
    ]
    if estimate is not None:
        tabs.append(page_contents.estimate_tab(estimate))
    if not tabs:
        raise InputError("There is nothing to report. Give at least one result, or an estimate.")
    html.write_page(tabs, Path(path))


def notebook_html(result: ResultData) -> str:
    """The findings and a heat map of the first outputs, without scripts."""
    return html.from_template("notebook.html", **page_contents.notebook(result))


def save_latex(result: ResultData, folder: "OutputFolder", outputs: Sequence[str] | None = None) -> list[str]:
    """Write the tables under latex/, delete those of an earlier run, and return the files' names.

    drivers.tex, and the tables of indices, are of the `outputs`; by default of those that the report opens with.
    """
    return latex.save_tables(paper_tables.for_papers(ResultView(result), outputs), folder)
