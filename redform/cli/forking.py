"""Copies of the command's process, for work that holds Python's lock, as Matplotlib's drawing does."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from redform.cli import startup

_MOST_PROCESSES = 8


@contextmanager
def forked_executor() -> Iterator[Executor | None]:
    """The copies have all that is imported by now. None if they cannot be made; forking is only safe on Linux."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    from redform_core.parallel import thread_count

    if sys.platform != "linux" or not startup.is_own_process or thread_count() == 1:
        yield None
        return
    try:
        executor = ProcessPoolExecutor(min(thread_count(), _MOST_PROCESSES), get_context("fork"), _follow_parent)
        executor.submit(int)  # the first task makes all the copies
    except (OSError, RuntimeError):  # there may be no semaphores, too little memory, or a limit on processes
        for copy in active_children():  # Python would wait for them for ever
            copy.kill()
        yield None
        return
    with executor:
        yield executor


def _follow_parent() -> None:
    """Leave Ctrl-C and the progress bars to the parent, and end with it even if it is killed."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    threading.Thread(target=end_with_parent, daemon=True).start()
