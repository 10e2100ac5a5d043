"""One figure serves all sheets: making axes and their ticks takes as long as drawing on them."""

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, FixedLocator, ScalarFormatter


def blank_axes(figure: Figure, count: int) -> list[Axes]:
    """Empty `figure`, and leave `count` axes that are as good as new. Any others are hidden."""
    for artist in (*figure.texts, *figure.legends):
        artist.remove()
    for ax in figure.axes:
        if ax.child_axes:  # a colour scale, which cannot be taken off
            ax.remove()
        elif ax.get_visible():
            _wipe(ax)
    while len(figure.axes) < count:
        figure.add_axes((0, 0, 1, 1))
    for position, ax in enumerate(figure.axes):
        ax.set_visible(position < count)
    return figure.axes[:count]


def _wipe(ax: Axes) -> None:
    """Undo all that a panel does. `Axes.clear` would throw away the ticks."""
    for artist in filter(None, (*ax.lines, *ax.collections, *ax.patches, *ax.texts, ax.get_legend())):
        artist.remove()
    ax.containers.clear()
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_locator(), FixedLocator):  # an axis that bears names
            axis.set_tick_params(length=rcParams["xtick.major.size"], labelrotation=0)
        axis.set_major_locator(AutoLocator())
        axis.set_major_formatter(ScalarFormatter())
    ax.spines[:].set_visible(True)
    ax.set(title="", xlabel="", ylabel="", xlim=(0, 1), ylim=(0, 1), autoscale_on=True, prop_cycle=None)
    ax.relim()
