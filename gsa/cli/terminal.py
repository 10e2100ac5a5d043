"""What every subcommand shows in the terminal: plain text, tables and progress bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

    from redform.parallel import Progress

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}


class _PlainConsole(Console):
    """Keeps a user's name as text, even one that looks like markup or holds a terminal's control codes."""

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render_str(self, text: str, **settings: Any) -> Text:
        return super().render_str(text.translate(_CONTROLS), **settings)


console, errors = _PlainConsole(), _PlainConsole(stderr=True)


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def table(frame: "pd.DataFrame", digits: int = 4) -> None:
    """Print every row and column, folded to the terminal's width."""
    console.print(frame.to_string(float_format=lambda value: f"{value:.{digits}g}", line_width=console.width))


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """Give a callback that shows a bar for each stage. Say so, once, if a kernel has to be compiled."""
    from numba.core import event
    from rich import progress

    class Compiling(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                errors.print("Compiling numerical kernels. This happens once, and takes under a minute.")

        def on_end(self, _: Any) -> None:
            pass

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    bars = progress.Progress(
        *columns,
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )
    stages: dict[str, progress.TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)

    with bars, event.install_listener("numba:compile", Compiling()):
        yield show
