"""The folder that a run writes in, which may also hold files of the user's."""

import fnmatch
import hashlib
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from redform_core.errors import InputError
from redform_core.storage.atomic import duplicate, replacing, require_free, together
from redform_core.storage.locking import locked
from redform_core.storage.netcdf import kind_of

if TYPE_CHECKING:
    import pandas as pd


class OutputFolder:
    """A folder in which only files that redform wrote, and that nobody has edited since, are replaced.

    A ledger in the folder lists the digest of each file written. A line is added before its file is moved into
    place, so a killed run never leaves a file unlisted.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._ledger = self.path / ".redform-files"
        self._written: set[Path] = set()
        self.aside: OutputFolder | None = None
        """The subfolder to which `set_aside` has moved files, if it has."""

    @contextmanager
    def reserved(self) -> Iterator["OutputFolder"]:
        """Keep the folder for one run. Another run is refused meanwhile, and another process's `write` waits."""
        self.check()
        with locked(self.path, wait=False):
            yield self

    def check(self, *names: str) -> None:
        """Refuse now, before any work, if one of these files could not be written later."""
        files = [self.path / name for name in names]
        for folder in {self.path, *(file.parent for file in files)}:
            _check_folder(folder)
        for file in files:
            require_free(file)
            if file.exists() and not self._is_ours(file):
                raise InputError(
                    f"{file} was not written by redform, or was edited since. Move it, or choose another output folder."
                )

    def check_inputs(self, inputs: Iterable[Path], *patterns: str) -> None:
        """Refuse a run that reads one of our files that match `patterns`, since it would replace or delete it."""
        for source, file in itertools.product(filter(Path.is_file, inputs), self._matching(patterns)):
            if source.samefile(file) and self._is_ours(file):
                raise InputError(f"This run would overwrite its input, {source}. Choose another output folder.")

    def earlier(self, pattern: str) -> list[str]:
        """The names that match `pattern`, such as "figures/*.png", of the files ever written here."""
        return fnmatch.filter(dict.fromkeys(line.partition(" ")[2] for line in self._lines()), pattern)

    @contextmanager
    def write(self, name: str) -> Iterator[Path]:
        """Give a scratch path, which becomes the file `name` (such as "tables/draws.csv") once it is complete."""
        with self.record(name) as path, replacing(path) as scratch:
            yield scratch

    def write_tables(self, tables: Mapping[str, "pd.DataFrame"], name: Callable[[str], str] = str) -> None:
        """Write each table as CSV, in the file that `name` gives for its key."""
        from redform_core.tables import write_csv

        for key, table in tables.items():
            with self.write(name(key)) as scratch:
                write_csv(table, scratch)

    @contextmanager
    def record(self, name: str) -> Iterator[Path]:
        """As `write`, for a function that calls `replacing` itself: give the final path, and add it to the ledger."""
        path = self.path / name
        with together() as changes:
            self.check()
            changes.locks.enter_context(locked(self.path, wait=True))
            self.check(name)
            yield path
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write(f"\n{self._line(changes[path] or path, path)}")
        self._written.add(path)

    def set_aside(self, *patterns: str, within: str = "") -> None:
        """Move our files that match `patterns` to a new subfolder earlier-N, before others are written in their place.

        `within` names a subfolder that has a ledger of its own, whose files are meant.
        """
        source = OutputFolder(self.path / within)
        with together() as changes:
            for file in source._matching(patterns):
                if (file.suffix == ".nc" and kind_of(file)) or source._is_ours(file):
                    self.aside = self.aside or OutputFolder(self.unused("earlier"))
                    name = file.relative_to(source.path).as_posix()
                    with OutputFolder(self.aside.path / within).write(name) as scratch:
                        duplicate(file, scratch)
                    changes[file] = None

    def unused(self, stem: str) -> Path:
        """The first subfolder `stem`-1, `stem`-2, ... that is absent, or holds only what a failed run left."""
        paths = (self.path / f"{stem}-{number}" for number in itertools.count(1))
        return next(path for path in paths if not any(map(Path.is_file, (path, *path.rglob("[!.]*")))))

    def prune(self, subfolder: str, pattern: str = "*") -> None:
        """Delete the files that an earlier run left in `subfolder`, which could be mistaken for this run's."""
        with together() as changes:
            for file in (self.path / subfolder).glob(pattern):
                if file not in self._written and self._is_ours(file):
                    changes[file] = None

    def clear(self) -> None:
        """Delete every file of ours, and the folder itself unless something else is in it."""
        for subfolder in [entry for entry in self.path.iterdir() if entry.is_dir() and not entry.is_symlink()]:
            self.prune(subfolder.name)
            if not any(subfolder.iterdir()):
                subfolder.rmdir()
        if set(self.path.iterdir()) == {self._ledger}:
            self._ledger.unlink()
            self.path.rmdir()

    def _matching(self, patterns: Iterable[str]) -> list[Path]:
        return [file for pattern in patterns for file in self.path.glob(pattern) if file.is_file()]

    def _is_ours(self, file: Path) -> bool:
        return file.is_file() and self._line(file, file) in self._lines()

    def _lines(self) -> list[str]:
        return self._ledger.read_text(encoding="utf-8", errors="replace").split("\n") if self._ledger.is_file() else []

    def _line(self, content: Path, file: Path) -> str:
        with content.open("rb") as stream:
            return f"{hashlib.file_digest(stream, 'sha256').hexdigest()} {file.relative_to(self.path).as_posix()}"


def _check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where the output needs a folder. Move it, or choose another folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest}. Choose another folder for the output.")
