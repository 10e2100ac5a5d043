"""The analysis of any table of runs: one row a run, with its inputs and its outputs."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pandas as pd

from gsa.draws import Sample
from gsa.filtering import Cuts, Splitter, filter_outputs
from gsa.results import Result
from gsa.results.fitting import fit_outputs
from redform import values
from redform.errors import InputError
from redform.parallel import Progress
from redform.tables import read_table
from redform.tables.names import locate

_NAME = r'(?:"[^"]*"|[^,]|,(?=[^(\[]*[)\]]))+'


def analyze_table(
    table: pd.DataFrame | str | Path,
    outputs: Sequence[str] | str,
    *,
    inputs: Sequence[str] | str | None = None,
    categorical: Sequence[str] | str = (),
    chain: str | None = None,
    threshold: values.Band | str | None = None,
    filters: Mapping[str, values.Band] | Sequence[str] | None = None,
    log: bool | None = None,
    order: int = 6,
    pvalue_ks: float = 1e-3,
    pvalue_corr: float = 1e-5,
    sheet: str | None = None,
    rng: int = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Result:
    """Fit and filter the columns `outputs` on the columns `inputs`, which default to all the others.

    Text columns are categories, as are those named in `categorical`. `chain` names the column that tells which
    Markov chain a row comes from. `threshold` is a band for every output, and `filters` gives bands by output.
    `log` fixes the scale of the fit. Rows with a missing or infinite value are counted, filtered and left out.
    """
    pvalue_ks = values.read("pvalue_ks", pvalue_ks, values.share)
    pvalue_corr = values.read("pvalue_corr", pvalue_corr, values.share)
    title = Path(table).name if isinstance(table, str | Path) else "Table"
    categorical = _names(categorical)
    if not isinstance(table, str | Path):
        frame = pd.DataFrame(table).rename(columns=str).reset_index(drop=True)
        if frame.columns.has_duplicates:
            raise InputError(f"Two columns are named '{frame.columns[frame.columns.duplicated()][0]}'. Rename one.")
    else:
        needed = [*_names(inputs), *_names(outputs), *_names(chain or ())] if inputs else None
        frame = read_table(table, sheet=sheet, columns=needed, categorical=categorical)
    Y = _outputs(_columns(frame, outputs))
    chains = pd.factorize(_columns(frame, [chain]).iloc[:, 0])[0] if chain else None
    rest = frame.drop(columns=[*Y, *(_columns(frame, [chain]) if chain else ())])
    if inputs and (both := [name for name in _columns(frame, inputs) if name not in rest]):
        raise InputError(f"'{both[0]}' is named as an input, and also as an output or the chain. Choose one.")
    X, notes = (_columns(rest, inputs), []) if inputs else _without_labels(rest)
    if X.columns.empty:
        raise InputError(f"{title} has no column left to serve as an input. Check its header and the outputs named.")
    categories = [*_columns(frame, categorical), *(n for n, c in X.items() if not pd.api.types.is_numeric_dtype(c))]
    X = pd.DataFrame({name: _category(X[name]) if name in categories else _finite(X[name]) for name in X})
    bands = values.read("filters", filters or {}, values.named_bands)
    bands = dict(zip(_columns(Y, list(bands)), bands.values(), strict=True))
    band = None if threshold is None else values.read("threshold", threshold, values.band)
    complete = (X.notna().all(axis=1) & Y.notna().all(axis=1)).to_numpy()

    splitter, cuts = Splitter(X, chains), Cuts(pvalue_ks, pvalue_corr)
    found, deciles = filter_outputs(splitter, Y, band, bands, "rows", cuts, progress or (lambda *_: None))
    if Y.isna().to_numpy().any():
        found.insert(0, splitter.split(~complete, "failed", "rows", cuts, topic="failure"))
    stated = {"threshold": band, "filters": bands or None, "log": log, "order": order, "chain": chain, "rng": rng}
    more = {"pvalue_ks": pvalue_ks, "pvalue_corr": pvalue_corr, "sheet": sheet}
    result = Result(
        title,
        Sample.given(X, "table", f"{len(X):,} rows", chains),
        pd.Series(np.where(complete, "complete", "failed"), dtype=str, name="status"),
        Y.rename_axis(columns="output"),
        pd.DataFrame({"kind": "column", "variable": "", "other": "", "period": 0}, Y.columns.rename("output")),
        filters={f.name: f for f in found},
        deciles=deciles,
        options={name: value for name, value in (stated | more).items() if value is not None},
        notes=(*frame.attrs.get("notes", ()), *notes),
    )
    return fit_outputs(result, list(X), log, order=order, rng=rng, executor=executor, progress=progress)


def _names(names: Sequence[str] | str) -> list[str]:
    """A text lists names between commas, except inside brackets or quotes: y,corr(a, b),"GDP, real"."""
    if isinstance(names, str):
        names = [re.sub(r'^\s*"(.*)"\s*$', r"\1", name) for name in re.findall(_NAME, names)]
    return list(dict.fromkeys(str(name).strip() for name in names if str(name).strip()))


def _columns(frame: pd.DataFrame, names: Sequence[str] | str) -> pd.DataFrame:
    """The columns that the user means, under the table's own spelling."""
    whole = isinstance(names, str) and names in frame  # a name with a comma, on its own, needs no quotes
    return frame.iloc[:, locate(_names([str(names)] if whole else names), list(frame.columns))]


def _finite(column: pd.Series) -> pd.Series:
    return column.astype(float).replace([np.inf, -np.inf], np.nan)


def _category(column: pd.Series) -> pd.Series:
    """Levels other than numbers, such as dates or intervals, become their text, which can be stored."""
    levels = column if pd.api.types.is_numeric_dtype(column) else column.astype(str).where(column.notna())
    return levels.astype("category")


def _outputs(columns: pd.DataFrame) -> pd.DataFrame:
    if columns.columns.empty:
        raise InputError("No output is named. Name the columns to explain, as in y1,y2.")
    for name, column in columns.items():
        if not pd.api.types.is_numeric_dtype(column):
            raise InputError(f"The output '{name}' holds text such as '{column.dropna().iloc[0]}'. It must be numbers.")
    return pd.DataFrame({name: _finite(column) for name, column in columns.items()})


def _without_labels(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the columns that only name or number the rows, or are mostly empty, as a column of remarks is."""
    labels = [name for name, column in frame.items() if _is_label(column)]
    note = f"Not inputs, as they are mostly empty or only label the rows: {', '.join(labels)}."
    return frame.drop(columns=labels), [f"{note} List the inputs to use them."] if labels else []


def _is_label(column: pd.Series) -> bool:
    known = column.dropna()
    if len(known) <= len(column) / 2:
        return True
    if not pd.api.types.is_numeric_dtype(column):
        return known.nunique() > len(known) / 2
    return known.iloc[0] in (0, 1) and bool((np.diff(known.to_numpy(float)) == 1).all())
