"""`redform chains`: Monte Carlo errors and effective sample sizes of anyone's draws."""

import re
from math import floor, log10
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from redform.cli import output
from redform.cli.terminal import console, heading, table
from redform_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from samplers.diagnostics.files import DrawsFile
    from samplers.diagnostics.pooled_draws import PooledDraws

_TABLE = "monte_carlo_error.csv"
_MOST_PLOTTED, _MOST_PAIRED = 120, 4


def chains(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="A table, .npy, netCDF, or the folder of an estimate or of Dynare's run."
        ),
    ],
    columns: Annotated[list[str] | None, Option(metavar="A,B", help="The parameters to judge. [all]")] = None,
    chain: Annotated[str | None, Option(metavar="COLUMN", help="The column that names each row's chain.")] = None,
    burn_in: Annotated[
        int | None, Option("--burn-in", "--burn_in", min=0, help="Draws to drop from each chain. [0; Dynare's: half]")
    ] = None,
    eps: Annotated[float, Option(help="The precision wanted, relative to the posterior's size.")] = 0.05,
    model: Annotated[
        Path | None, Option(metavar="MODEL.mod", help="Takes the names of Dynare's draws from it.")
    ] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write monte_carlo_error.csv and plots there.")] = None,
) -> None:
    """Give the standard errors and effective sample sizes of Markov chains. Several files are several chains."""
    from samplers.diagnostics.files import joined
    from samplers.diagnostics.summary import summarize, verdict

    if len(files) > 1 and (mat_files := [file for file in files if file.suffix == ".mat"]):
        raise InputError(f"{mat_files[0]} stands for all of Dynare's chains. Give that one file, or its folder.")
    draws = joined([_read(file, chain, sheet, model, burn_in) for file in files], files)
    names = _split(",".join(columns or ()))
    sample = draws.sample(burn_in or 0, names)
    if column := draws.weighted_by(names):
        draws = draws.noting(f"Each draw is weighted by {column}. If that is a parameter, name it in --columns.")
    summary = summarize(sample)
    _, reason = verdict(sample, summary.ess.to_numpy(), summary.r_hat.to_numpy(), eps)
    if out:
        _write(sample, summary, out, files)
    console.print(f"Draws: {sample.count:,}. Chains: {len(sample.lengths)}. Parameters: {len(sample.names)}.")
    for note in draws.notes:
        console.print(f"Note: {note}")
    heading("Means with their Monte Carlo standard errors")
    table(_legible(summary))
    console.print(f"\n{reason}")
    if out:
        cut = f" The plots show the first {_MOST_PLOTTED} parameters." if len(sample.names) > _MOST_PLOTTED else ""
        console.print(f"\nThe table and plots are in {out}.{cut}")


def _read(file: Path, chain: str | None, sheet: str | None, model: Path | None, burn_in: int | None) -> "DrawsFile":
    from redform_core import storage
    from samplers.diagnostics.files import DrawsFile, read_chains

    if not (file.is_dir() or file.suffix == ".mat" or storage.kind_of(file) == "estimate"):
        return read_chains(file, chain, sheet)
    import dsge

    names = dsge.load(model).priors.names if model else None
    draws = DrawsFile.of(dsge.read_draws(file, names, mh_drop=0.5 if burn_in is None else 0))
    if burn_in is None and (file.suffix == ".mat" or any(file.glob("**/*_blck*.mat"))):
        return draws.noting("The first half of each of Dynare's chains is dropped.")
    return draws


def _split(columns: str) -> list[str]:
    """At the commas, but for those inside a name such as beta[1,2]."""
    return [name.strip() for name in re.split(r",(?![^\[]*\])", columns) if name.strip()]


def _legible(summary: "pd.DataFrame") -> "pd.DataFrame":
    """Means and quantiles down to the second digit of their error, which a large offset would otherwise hide."""
    locations = ["mean", *summary.filter(like="%")]
    digits = list(map(_digits, summary[locations].abs().max(axis=1), summary.mcse))
    shown = {name: list(map("{:.{}g}".format, summary[name], digits)) for name in locations}
    return summary.assign(**shown, ess=summary.ess.map("{:.0f}".format)).rename_axis(None)


def _digits(size: float, error: float) -> int:
    if not (size > 0 and error > 0):
        return 6
    return min(max(floor(log10(size)) - floor(log10(error)) + 2, 4), 16)


def _write(sample: "PooledDraws", summary: "pd.DataFrame", out: Path, inputs: list[Path]) -> None:
    from gsa.report.chain_figures import chain_figures
    from gsa.report.render.figure_files import save_groups
    from redform_core.storage import together

    names, slowest = sample.names[:_MOST_PLOTTED], list(summary.ess.dropna().nsmallest(_MOST_PAIRED).index)
    with output.reserved(out) as folder, together():
        folder.check(_TABLE)
        folder.check_inputs(inputs, _TABLE)
        save_groups(chain_figures(sample, names, slowest), folder, ["png"], subfolder="")
        folder.write_tables({_TABLE: summary})
