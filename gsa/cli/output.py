"""Show finished analyses in the terminal, and write their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.columns import Columns

from gsa.cli.terminal import console, heading

if TYPE_CHECKING:
    from gsa.mapping.options import Options
    from gsa.results import Result
    from redform.parallel import Progress

REPORT = "report.html"
_MARK = ".redform-analysis"


def check_folder(out: Path, analyses: Sequence["Options"]) -> None:
    """Refuse, before any work, a folder in which `write` could meet a file that it may not replace."""
    from gsa.results import store
    from redform.storage import OutputFolder

    OutputFolder(out).check(REPORT)
    places = [(out, options) for options in analyses]  # any of them may turn out to be the main one
    if len(analyses) > 1:
        places += [(_subfolder(out, number), options) for number, options in enumerate(analyses)]
    for folder, options in places:
        store.check(folder)
        files = OutputFolder(folder)
        for pattern in [f"figures/*.{suffix}" for suffix in options.figure_formats] + ["latex/*"] * options.tex:
            files.check(*files.earlier(pattern))


def _subfolder(out: Path, position: int) -> Path:
    return out / f"analysis-{position + 1}"


def show(results: Sequence["Result"]) -> None:
    """The findings of each analysis. Ranges and notes that an earlier one showed are not repeated."""
    said: set[str] = set()
    for number, result in enumerate(results):
        first, *lines = repr(result).split("\n")
        heading((f"Analysis {number + 1} of {len(results)}. " if len(results) > 1 else "") + first)
        ranges = result.sample.ranges
        if not number or not ranges.equals(results[number - 1].sample.ranges):
            items = [f"{name}: {_span(result, name)}" for name in ranges.index]
            console.print(Columns(items, padding=(0, 3), column_first=True), "", soft_wrap=False)
        console.print("\n".join(line for line in lines if line not in said))
        said.update(line for line in lines if line.startswith("Note: "))


def _span(result: "Result", name: str) -> str:
    if (column := result.draws[name]).dtype == "category":
        return f"{column.nunique():,} categories"
    return "{lower:.4g} to {upper:.4g}".format_map(result.sample.ranges.loc[name].to_dict())


def write(
    results: Sequence["Result"],
    options: Sequence["Options"],
    main: "Result",
    out: Path,
    progress: "Progress",
    estimate: Any = None,
) -> None:
    """The main analysis goes into `out`, each other into a subfolder, and all into one report.

    All but the figures, which are slow, replace an earlier run's files at once.
    """
    from gsa import figures, report
    from redform.storage import OutputFolder, together

    folders = [OutputFolder(out if result is main else _subfolder(out, n)) for n, result in enumerate(results)]
    with together():
        for result, chosen, folder in zip(results, options, folders, strict=True):
            result.save(folder.path)
            if chosen.tex:
                report.save_latex(result, folder)
            folder.prune("latex")
            folder.prune("figures")
        with OutputFolder(out).write(REPORT) as path:
            report.write_report([main, *(result for result in results if result is not main)], path, estimate=estimate)
    _keep_only(out, {folder.path for folder in folders} - {out})
    for result, chosen, folder in zip(results, options, folders, strict=True):
        if chosen.figure_formats:
            figures.save_figures(result, folder, chosen.figure_formats, progress=progress, brief=result is not main)


def _keep_only(out: Path, subfolders: set[Path]) -> None:
    """Delete an earlier run's other analyses, which would pass for this one's. A mark tells them from the user's."""
    from gsa.results import store

    for mark in list(out.glob(f"analysis-*/{_MARK}")):
        if mark.parent not in subfolders:
            mark.unlink()
            store.remove(mark.parent)
    for subfolder in subfolders:
        (subfolder / _MARK).touch()


def point_to(out: Path) -> None:
    console.print(f"\nOpen {out / REPORT}. The tables, figures and saved result are beside it.")
