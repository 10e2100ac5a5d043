"""Charts as compact data, which assets/charts.js draws. It has one function for each `kind`.

Every text in a chart is HTML, so a user's text must be escaped before it gets here.
"""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gsa.display import points

Chart = dict[str, Any]
Panel = dict[str, Any]
ByOutput = Iterator[tuple[str, Chart]]
Html = Callable[[str], str]
"""Turns a name into HTML."""
MANY = 100
"""Where there are more outputs or filters, each gets fewer points, so that the page stays small."""
_MISSING = 65535


def pack(values: Any) -> list[Any]:
    """[low, step, row length, base64]: each value is low + step * k for a 16-bit k, which is finer than any screen."""
    values = np.asarray(values, float)
    finite = np.isfinite(values)
    known = values[finite]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    step = high / (_MISSING - 1) - low / (_MISSING - 1) or 1.0  # high - low could overflow
    codes = np.where(finite, np.minimum((values - low) / step + 0.5, _MISSING - 1), _MISSING).astype("<u2")
    return [low, step, values.shape[1] if values.ndim == 2 else 0, b64encode(codes.tobytes()).decode()]


def histogram(title: str, label: str, ascending: np.ndarray) -> Chart:
    counts, edges = points.histogram_counts(ascending)
    if beyond := len(ascending) - counts.sum():
        title += f" ({beyond:,} beyond the axis)"
    return {"kind": "histogram", "title": title, "xlabel": label, "ends": [edges[0], edges[-1]], "y": counts.tolist()}


def cdfs(title: str, label: str, quantiles: np.ndarray, series: Sequence[str] = (), **style: Any) -> Chart:
    """`quantiles` is (series, point), at evenly spaced levels from 0 to 1."""
    return {"kind": "cdfs", "title": title, "xlabel": label, "x": pack(quantiles), "series": series, **style}


def lines(title: str, xlabel: str, x: Any, y: Any, series: Sequence[str], **style: Any) -> Chart:
    """`y` is (series, point)."""
    return {"kind": "lines", "title": title, "xlabel": xlabel, "x": pack(x), "y": pack(y), "series": series, **style}


def effect(title: str, curves: np.ndarray, **style: Any) -> Chart:
    """`curves` is the band's lower end, the effect and the upper end. The style has `x`, which outputs share."""
    return {"kind": "effect", "title": title, "y": pack(curves), **style}


def scatter(title: str, labels: Sequence[str], groups: Sequence[tuple[np.ndarray, np.ndarray]], **style: Any) -> Chart:
    points = [[pack(x), pack(y)] for x, y in groups]
    return {"kind": "scatter", "title": title, "xlabel": labels[0], "ylabel": labels[1], "groups": points, **style}


def bars(title: str, names: Sequence[str], series: Sequence[str], values: np.ndarray, **style: Any) -> Chart:
    """`values` is (series, name)."""
    return {"kind": "bars", "title": title, "names": names, "series": series, "x": pack(values), **style}


def cells(title: str, values: Any, **style: Any) -> Chart:
    """`values` is (y, x). The style gives each axis either its values (`x`, `y`) or names (`xnames`, `ynames`)."""
    return {"kind": "cells", "title": title, "z": pack(values), **style}


def panel(title: str, charts: list[Chart], note: str = "") -> Panel:
    return {"title": title, "note": note, "charts": charts}


def section(title: str, panels: Sequence[Panel], folded: Sequence[Panel] = ()) -> dict[str, Any]:
    """The `folded` panels open on a click."""
    return {"title": title, "panels": panels, "folded": folded}


def log_of(label: str) -> str:
    return f"log<sub>10</sub> |{label}|"
