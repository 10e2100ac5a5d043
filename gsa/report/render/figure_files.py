"""Write figures as files, without pyplot or a display."""

import io
import posixpath
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

from matplotlib import style

from gsa.report.elements import ChartGroup
from gsa.report.render.figure_layout import STYLE, PanelGrid
from gsa.report.render.labels import MISSING_GLYPH
from redform_core import parallel
from redform_core.errors import require_known
from redform_core.parallel import Progress
from redform_core.storage import OutputFolder

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 1}},
    "pdf": {"dpi": 300, "metadata": {"CreationDate": None}},
    "svg": {"dpi": 300, "metadata": {"Date": None}},
    "eps": {"dpi": 150},
}
FORMATS = tuple(_SAVE_OPTIONS)
_MOST_STEM_BYTES = 80


def save_groups(
    groups: Sequence[ChartGroup | PanelGrid],
    folder: OutputFolder,
    formats: Sequence[str],
    progress: Progress | None = None,
    subfolder: str = "figures",
    prune: bool = True,
    executor: Executor | None = None,
) -> list[str]:
    """Write a figure for each group, and return the files' names. If `prune`, delete those of an earlier run.

    Their style does not depend on the caller's Matplotlib settings. An `executor` must have processes, not threads.
    """
    require_known(formats, FORMATS, "format of figures")
    stems = [posixpath.join(subfolder, stem) for stem in file_stems(group.name for group in groups)]
    folder.check(*(f"{stem}.{suffix}" for stem in stems for suffix in formats))
    written, suffixes = [], list(dict.fromkeys(formats))
    render = partial(_rendered, suffixes)
    figures = map(render, groups) if executor is None else parallel.run(render, groups, executor)
    for done, (stem, files) in enumerate(zip(stems, figures, strict=True), 1):
        for suffix, content in zip(suffixes, files, strict=True):
            written.append(f"{stem}.{suffix}")
            with folder.write(written[-1]) as path:
                path.write_bytes(content)
        if progress:
            progress("Drawing figures", done, len(groups))
    if prune:  # the folder itself may hold what other commands wrote
        folder.prune(subfolder, "*" if subfolder else "*.png")
    return written


def _rendered(suffixes: Sequence[str], group: ChartGroup | PanelGrid) -> list[bytes]:
    files = [io.BytesIO() for _ in suffixes]
    with style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        figure = (PanelGrid.of(group) if isinstance(group, ChartGroup) else group).figure()
        for suffix, file in zip(suffixes, files, strict=True):
            figure.savefig(file, format=suffix, **_SAVE_OPTIONS[suffix])
    return [file.getvalue() for file in files]


def file_stems(names: Iterable[str]) -> list[str]:
    """Short, plain file names that stay distinct where the file system ignores letter case."""
    stems: dict[str, str] = {}
    for name in names:
        base = stem = _plain(name)
        copy = 1
        while stem.casefold() in stems:
            copy += 1
            stem = f"{base}-{copy}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _plain(name: str) -> str:
    """Such as "x-vs-R-lag1-in-minus1-0" for "x vs R(-1) in (-1, 0)"."""
    name = re.sub(r"(?<=\w)\(-", "(lag", unicodedata.normalize("NFC", name))
    name = re.sub(r"(?<=[ (\[])-", "minus", name)
    words = re.sub(r"\W+", "-", name).strip("-")
    return words.encode()[:_MOST_STEM_BYTES].decode(errors="ignore") or "unnamed"
