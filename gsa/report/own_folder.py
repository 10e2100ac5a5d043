"""Write the page, the figures and the LaTeX tables of a result that has a folder to itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gsa.comparison.comparison import Comparison
from gsa.policy.optimum import FILE, Optimum
from gsa.report import comparison_contents, identification_contents, policy_contents
from gsa.report.render import html, latex
from redform_core.errors import InputError
from redform_core.options import ReportOptions
from redform_core.saved_maps import REPORT, result_files
from redform_core.storage import OutputFolder, together

if TYPE_CHECKING:
    from gsa.identifiability.result import Identification


def check(path: Path, for_rule: bool = False) -> None:
    """Refuse, before any work, a folder in which `write_folder` would replace the user's files or another result's."""
    if result_files(path):
        raise InputError(f"{path} holds a map, whose report and figures would be replaced. Name another folder.")
    if not for_rule and (path / FILE).exists():
        raise InputError(f"{path} holds a best rule, whose report and figures would be replaced. Name another folder.")
    folder = OutputFolder(path)
    folder.check(REPORT, *folder.earlier("figures/*"), *folder.earlier("latex/*"))


def write_folder(
    result: "Optimum | Comparison | Identification", path: str | Path, *, save: bool = False, **options: Any
) -> None:
    """Write `report.html` and the figures of a rule, a comparison or an identification, and if `save` its own files.

    `options`: `nograph`, `graph_format`, `tex`. All but the figures replace an earlier run's files at once.
    """
    asked, folder = ReportOptions.read(options), OutputFolder(path)
    check(folder.path, isinstance(result, Optimum))
    kinds = {Optimum: policy_contents, Comparison: comparison_contents}
    tab, figures, tables = kinds.get(type(result), identification_contents).contents(result)
    with together():
        if save:
            result.save(folder.path)
        latex.save_tables(tables if asked.tex else {}, folder)
        folder.prune("figures")
        with folder.record(REPORT) as page:
            html.write_page([tab], page)
    if asked.figure_formats:
        from gsa.report.render.figure_files import save_groups  # only here, as Matplotlib is slow to import

        save_groups(figures, folder, asked.figure_formats)
