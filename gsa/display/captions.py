"""The words and numbers that go with a chart. They hold no name of the user's."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gsa.filtering import Filter


def r2(value: float) -> str:
    """Rounded down, as in the findings, so that no fit passes for perfect."""
    return f"{math.floor(1000 * value) / 1000:.3f}" if value > -10 else f"{value:.2g}"


def fit(value: float, drawn_in_logs: bool) -> str:
    return f"{'raw-scale ' if drawn_in_logs else ''}R² {r2(value)} out of sample"


def unexplained(share: float) -> str:
    """Out of sample, a fit's errors can vary more than the output itself."""
    return "all unexplained" if share >= 1 else f"{share:.1%} unexplained"


def effect(quantity: str, index: float, magnified: bool) -> str:
    return f"{quantity} {index:.2f}{', magnified' if magnified else ''}"


def smirnov(d: float, p: float) -> str:
    return f"Smirnov D = {d:.2f}, " + ("p < 1e-99" if p < 1e-99 else f"p = {p:.1g}")


def groups(split: "Filter") -> tuple[str, str]:
    return f"inside ({split.inside:,})", f"outside ({split.outside:,})"


def correlated_pairs(split: "Filter") -> dict[tuple[str, str], str]:
    """The pairs listed by a filter, strongest first, each with a caption such as "r = 0.31 inside"."""
    captions: dict[tuple[str, str], list[str]] = {}
    for group, first, second, r, _ in split.correlations.to_numpy():
        captions.setdefault((first, second), []).append(f"r = {r:.2f} {group}")
    return {pair: ", ".join(parts) for pair, parts in captions.items()}
