"""Show finished analyses in the terminal, and write their files."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.columns import Columns

from redform.cli import earlier
from redform.cli.forking import forked_executor
from redform.cli.terminal import console, heading
from redform_core import saved_maps
from redform_core.errors import InputError

if TYPE_CHECKING:
    from gsa.public_result import Result
    from gsa.reduced_form.options import SensitivityOptions
    from redform_core.parallel import Progress
    from redform_core.storage import OutputFolder


def reserved(out: Path) -> AbstractContextManager["OutputFolder"]:
    """Keep `out` for this run, from before it reads anything there until its last file is written."""
    from redform_core.storage import OutputFolder

    return OutputFolder(out).reserved()


def check_folder(out: Path, analyses: Sequence["SensitivityOptions"], source: Path | None = None) -> None:
    """Refuse, before any work, a folder in which `write` could meet a file that it may not replace, or the `source`."""
    from gsa.result import store
    from redform_core.storage import OutputFolder

    OutputFolder(out).check(saved_maps.REPORT)
    for folder in saved_maps.folders(out):
        OutputFolder(folder).check_inputs([source] if source else [], "tables/*")
    places = [(out, options) for options in analyses]  # any of them may turn out to be the main one
    if len(analyses) > 1:
        places += [(_subfolder(out, number), options) for number, options in enumerate(analyses)]
    for folder, options in places:
        store.check(folder)
        files = OutputFolder(folder)
        for pattern in [f"figures/*.{suffix}" for suffix in options.figure_formats] + ["latex/*"] * options.tex:
            files.check(*files.earlier(pattern))


def numbered(out: Path, name: str, position: int) -> Path:
    """The subfolder of one of several results of a kind: `name`, then name-2 and so on."""
    return out / (f"{name}-{position + 1}" if position else name)


def _subfolder(out: Path, position: int) -> Path:
    return out / f"analysis-{position + 1}"


def show(results: Sequence["Result"]) -> None:
    """The findings of each analysis. Ranges and notes that an earlier one showed are not repeated."""
    said: set[str] = set()
    for number, result in enumerate(results):
        first, *lines = repr(result).split("\n")
        heading((f"Analysis {number + 1} of {len(results)}. " if len(results) > 1 else "") + first)
        console.print("\n".join(line for line in lines if line not in said))
        said.update(line for line in lines if line.startswith("Note: "))
        ranges = result.sample.ranges
        # The far quantiles of a prior and the extremes of a posterior tell little, and are left to the tables.
        shown = ranges.index if result.sample.kind == "table" else ranges.index[ranges["law"] == "uniform"]
        if len(shown) and (not number or not ranges.equals(results[number - 1].sample.ranges)):
            items = [f"{name}: {_span(result, name)}" for name in shown]
            console.print("\nRanges", Columns(items, padding=(0, 3), column_first=True), soft_wrap=False)


def _span(result: "Result", name: str) -> str:
    if (column := result.draws[name]).dtype == "category":
        return f"{column.nunique():,} categories"
    return "{lower:.4g} to {upper:.4g}".format_map(result.sample.ranges.loc[name].to_dict())


def write(
    results: Sequence["Result"],
    options: Sequence["SensitivityOptions"],
    main: "Result",
    out: Path,
    progress: "Progress",
    estimate: Any = None,
) -> None:
    """The main analysis goes into `out`, each other into a subfolder, and all into one report.

    All but the figures, which are slow, replace an earlier run's files at once. A larger run's files are set aside.
    """
    save(out, partial(_write, results, options, main, progress, estimate))


def save(out: Path, write_in: Callable[["OutputFolder"], None]) -> None:
    """Write a run's files in `out`. If a file there was opened during the run, the work goes to a new subfolder."""
    from redform_core.storage import FileInUseError, OutputFolder

    folder = OutputFolder(out)
    try:
        write_in(folder)
    except FileInUseError as error:
        write_in(instead := OutputFolder(folder.unused("newer")))
        raise InputError(
            f"{error.path} is open in another program, so the earlier files stay. This run's are in {instead.path}."
        ) from None
    if folder.aside:
        console.print(f"Earlier results were moved to {folder.aside.path}.")


def _write(
    results: Sequence["Result"],
    options: Sequence["SensitivityOptions"],
    main: "Result",
    progress: "Progress",
    estimate: Any,
    top: "OutputFolder",
) -> None:
    from gsa import report
    from gsa.report.describe.learning import of_outputs
    from redform_core.storage import OutputFolder, together

    folders = [top if result is main else OutputFolder(_subfolder(top.path, n)) for n, result in enumerate(results)]
    with together():
        if earlier.is_larger(top.path, results):
            saved_maps.set_aside(top)
        for result, chosen, folder in zip(results, options, folders, strict=True):
            result.save(folder.path)
            if (sensitivity := of_outputs(result, estimate)) is not None:
                folder.write_tables({"tables/prior_sensitivity.csv": sensitivity.table})
            if chosen.tex:
                report.save_latex(result, folder)
            folder.prune("latex")
            folder.prune("figures")
        with top.record(saved_maps.REPORT) as path:
            report.write_report([main, *(result for result in results if result is not main)], path, estimate=estimate)
    earlier.keep_only(top.path, {folder.path for folder in folders} - {top.path})
    if any(chosen.figure_formats for chosen in options):
        from gsa.figures import save_figures  # only here, as Matplotlib is slow to import

        with forked_executor() as executor:
            for result, chosen, folder in zip(results, options, folders, strict=True):
                if formats := chosen.figure_formats:
                    save_figures(result, folder, formats, progress, brief=result is not main, executor=executor)


def point_to(out: Path) -> None:
    console.print(f"\nOpen {out / saved_maps.REPORT}. The tables, figures and saved result are beside it.")
