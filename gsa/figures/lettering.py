"""Text as outlines, each made once. Left alone, Matplotlib spends half its time on setting the same labels anew."""

import re
import warnings
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

MISSING_GLYPH = "Glyph .* missing from"
"""Matplotlib's warning where a figure shows a box in place of a letter."""
_FONT = FontProperties(family=["DejaVu Sans"], style="normal", weight="normal", math_fontfamily="dejavusans")
_FORMULA = re.compile(r"((?<!\\)\$[^$]+\$)")
_AFTER_FORMULA = 0.06  # ems of white beyond its ink, as after a letter


@dataclass(frozen=True)
class Outline:
    """A line of text whose baseline starts at the origin, in units of the font's size."""

    path: Path
    width: float
    height: float
    descent: float


@lru_cache(maxsize=4096)
def outline(line: str, is_maths: bool) -> Outline:
    """Raises ValueError for maths that Matplotlib cannot read."""
    pieces = [piece for piece in _FORMULA.split(line) if piece]
    if is_maths and len(pieces) > 1:  # each symbol is parsed once, whichever labels it is part of
        return _measured(_side_by_side(pieces))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        vertices, codes = text_to_path.get_text_path(_FONT, line, is_maths)
    return _measured(Path(np.array(vertices) / text_to_path.FONT_SCALE, codes))


def _side_by_side(pieces: list[str]) -> Path:
    paths, start = [], 0.0
    for piece in pieces:
        if _FORMULA.fullmatch(piece):
            line = outline(piece, True)
            width = line.width + _AFTER_FORMULA
        else:
            line = outline(piece := piece.replace(r"\$", "$"), False)
            width = sum(map(advance, piece))
        paths.append(line.path.transformed(Affine2D().translate(start, 0)))
        start += width
    return Path.make_compound_path(*paths)


def _measured(path: Path) -> Outline:
    corners = np.asarray(path.vertices)
    (_, bottom), (right, top) = corners.min(axis=0, initial=0), corners.max(axis=0, initial=0)
    return Outline(path, right, top - bottom, -bottom)


def ems(label: str) -> float:
    """The width of a Matplotlib label of one line, in units of its font's size."""
    is_maths = is_math_text(label)
    return outline(label if is_maths else label.replace(r"\$", "$"), is_maths).width


@cache
def advance(letter: str) -> float:
    """The room that a letter takes among others, in units of the font's size."""
    return outline(f"|{letter}|", False).width - outline("||", False).width


def pixels(figure: Figure) -> memoryview:
    """Draw a figure whose text is all in the one default font, as (row, column, RGBA)."""
    renderer = _Renderer(*figure.canvas.get_width_height(), figure.dpi)
    figure.draw(renderer)
    return renderer.buffer_rgba()


class _Renderer(RendererAgg):
    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        line, size = outline(s, ismath), self.points_to_pixels(prop.get_size_in_points())
        return size * line.width, size * line.height, size * line.descent

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        size = self.points_to_pixels(prop.get_size_in_points())
        # Whole pixels keep a baseline sharp, and equal labels alike.
        placed = Affine2D().scale(size).rotate_deg(angle).translate(round(x), round(self.height - y))
        gc.set_linewidth(0)
        gc.set_snap(False)
        self.draw_path(gc, outline(s, ismath).path, placed, gc.get_rgb())
