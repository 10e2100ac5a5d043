"""Settings for a process that only runs the command. Most of a small run is importing libraries and unloading them."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, util
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_INTERRUPTED = 130
is_own_process = False
"""Whether the process runs the command and no one else's code."""


class _WithoutDask(PathFinder):
    """Finds modules as if Dask were not installed. Many versions of xarray import it, in a tenth of a small run."""

    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if fullname in ("dask", "distributed") else super().find_spec(fullname, path, target)


@contextmanager
def own_process() -> Iterator[None]:
    """For the whole life of the process. A user's Python functions and a cluster keep Python's usual start and end."""
    global is_own_process
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # redform's own threads share the work, and these only spin
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # spares a last pass over every object
    status: list[int] = []
    words = ("--scheduler", "--functions")
    if is_own_process := "xarray" not in sys.modules and not any(word.startswith(words) for word in sys.argv):
        sys.meta_path[:] = [_WithoutDask if finder is PathFinder else finder for finder in sys.meta_path]
        atexit.register(_leave, status)  # it runs after the handlers of all that is imported from now on
    try:
        yield
    except SystemExit as exit:
        if exit.code == _INTERRUPTED:  # all is tidied up by now, and Python would wait for the threads' tasks
            os._exit(_INTERRUPTED)
        status += [exit.code] if isinstance(exit.code, int) else []
        raise


def _leave(status: list[int]) -> None:
    """End without unloading the modules, if the command has set an exit status."""
    if status:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status[0])


def import_sobol_alone() -> None:
    """Import `scipy.stats.qmc` without the rest of `scipy.stats`, which takes a sixth of a small run.

    The package is empty while its module is imported. Whoever imports it later gets all of it.
    """
    if not is_own_process or "scipy.stats" in sys.modules or (spec := util.find_spec("scipy.stats")) is None:
        return
    sys.modules[spec.name] = empty = util.module_from_spec(spec)
    with suppress(ImportError, AttributeError):  # a version of SciPy may need more, and is then imported as usual
        import_module("scipy.stats.qmc").Sobol(1)  # which reads the direction numbers from the package's folder
    del sys.modules[spec.name]
    vars(empty)["__getattr__"] = lambda name: getattr(import_module(spec.name), name)
