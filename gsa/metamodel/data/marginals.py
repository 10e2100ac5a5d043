"""A quadrature rule for each input's distribution: the stated one, or else the sample's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gsa.arrays import Floats, Mask
from gsa.metamodel.data.axes import Axes
from gsa.metamodel.data.table import InputEncoding
from gsa.metamodel.functions.features import Features, Kind
from redform_core.errors import InputError, require_known

_KOLMOGOROV_LIMIT = 1.95  # Kolmogorov's statistic at the level 0.001
_MARGIN = 0.25  # how far past the sample a distribution is followed, as a share of the sample's range


class Distribution(Protocol):
    def cdf(self, x: Any, /) -> Any: ...

    def ppf(self, u: Any, /) -> Any: ...


def _unit_rule() -> tuple[Floats, Floats]:
    """Four Gauss points in each of 128 cells of (0, 1). The cells shrink towards the ends, for unbounded inputs."""
    tail = np.geomspace(1e-7, 0.02, 13)[:-1]
    edges = np.concatenate([[0], tail, np.linspace(0.02, 0.98, 103), 1 - tail[::-1], [1]])
    nodes, weights = np.polynomial.legendre.leggauss(4)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


PROBABILITIES, WEIGHTS = _unit_rule()


@dataclass(frozen=True)
class Marginal:
    """What a fit needs of a stated distribution."""

    support: tuple[float, float]
    rule: tuple[Floats, Floats, bool]  # nodes, weights, and whether the distribution is continuous

    @classmethod
    def of(cls, stated: Distribution, name: str) -> "Marginal":
        if not (hasattr(stated, "cdf") and hasattr(stated, "ppf")):
            raise InputError(f"The distribution of '{name}' needs cdf and ppf, as scipy.stats.norm(0, 1) has.")
        quantiles = np.asarray(stated.ppf(np.concatenate([[0], PROBABILITIES, [1]])), float)
        nodes, support = quantiles[1:-1], (quantiles[0], quantiles[-1])
        if not np.isfinite(nodes).all():
            raise InputError(f"The distribution of '{name}' has no finite quantiles. Check its parameters.")
        if np.all(nodes == np.round(nodes)) and len(values := np.unique(nodes)) < len(nodes) // 2:
            return cls(support, _discrete_rule(values, np.asarray(stated.cdf(values), float)))
        return cls(support, (nodes, WEIGHTS, True))

    def is_covered_by(self, sample: Floats, name: str) -> bool:
        """Whether the sample spans the distribution. One that leaves the distribution's support is refused."""
        (lower, upper), (nodes, weights, _), low, high = self.support, self.rule, sample.min(), sample.max()
        slack = 1e-6 * max(high - low, abs(low), abs(high))
        if low < lower - slack or high > upper + slack:
            raise InputError(
                f"Input '{name}' runs from {low:.6g} to {high:.6g}, but its distribution lies in "
                f"[{lower:.6g}, {upper:.6g}]. Correct the distribution, or give None for the sample's own."
            )
        return bool(weights @ ((low <= nodes) & (nodes <= high)) > 0.99 - 25 / len(sample))


@dataclass(frozen=True)
class Quadrature:
    """E h(x_i) = sum of weights[i] h(nodes[i]). Where `continuous`, the nodes are the quantiles at PROBABILITIES."""

    nodes: Floats
    weights: Floats
    continuous: Mask
    estimated: Mask  # the distribution is the sample's own, so it has sampling error
    numeric: Mask  # the input is no category

    @classmethod
    def of(cls, x: Floats, axes: Axes, marginals: Sequence[Marginal | None]) -> "Quadrature":
        rules = [
            _own_rule(row) if marginal is None else marginal.rule for row, marginal in zip(x, marginals, strict=True)
        ]
        nodes, weights, continuous = map(np.array, zip(*rules, strict=True))
        limits = axes.values(axes.reach + _MARGIN * np.diff(axes.reach) * [-1, 1])
        nodes = np.clip(nodes, limits[:, :1], limits[:, 1:])
        return cls(nodes, weights, continuous, np.array([marginal is None for marginal in marginals]), axes.levels == 0)

    def weights_for(self, features: Features, s: Floats) -> Floats:
        """The weights, with mass moved across each step so that both sides have their exact probability.

        `s` holds the coordinates of the nodes.
        """
        if Kind.STEP not in features.kinds:
            return self.weights
        weights = self.weights.copy()
        for f in np.flatnonzero((features.kinds == Kind.STEP) & self.continuous[features.inputs]):
            i, parameter = features.inputs[f], features.parameters[f]
            above = np.searchsorted(s[i], parameter, "right")
            if 0 < above < s.shape[1] - 1 and len(set(s[i, max(above - 2, 0) : above + 2])) == 4:
                missing = np.interp(parameter, s[i], PROBABILITIES) - weights[i, :above].sum()
                weights[i, above - 1 : above + 1] += missing, -missing
        return np.maximum(weights, 0)

    def held_flat(self, weights: Floats, tail: float) -> Floats:
        """The `weights` with the probability `tail` at each end of a numeric input moved to the next node inward."""
        cumulative = weights.cumsum(axis=1)
        cumulative = np.where(cumulative > 1 - tail, 1, cumulative * (cumulative >= tail))
        return np.where(self.numeric[:, None], np.diff(cumulative, prepend=0), weights)


def _own_rule(sample: Floats) -> tuple[Floats, Floats, bool]:
    values, counts = np.unique(sample, return_counts=True)
    cumulative = np.cumsum(counts) / len(sample)
    if len(values) > len(PROBABILITIES):
        return values[np.searchsorted(cumulative, PROBABILITIES)], WEIGHTS, True
    return _discrete_rule(values, cumulative)


def _discrete_rule(values: Floats, cumulative: Floats) -> tuple[Floats, Floats, bool]:
    spare = (0, len(PROBABILITIES) - len(values))
    return np.pad(values, spare, "edge"), np.pad(np.diff(cumulative, prepend=0) / cumulative[-1], spare), False


def stated_marginals(
    distributions: Any, inputs: InputEncoding, x: Floats
) -> tuple[list[Marginal | None], Mask, list[str]]:
    """One distribution or None an input, checked against the sample `x`.

    Then the inputs that are held constant although their distribution varies, and notes on those that were set aside.
    """
    held = np.zeros(len(x), bool)
    if distributions is None:
        return [None] * len(x), held, []
    if isinstance(distributions, Mapping):
        require_known(distributions, inputs.names, "input")
        distributions = [distributions.get(name) for name in inputs.names]
    marginals = [distributions] * len(x) if hasattr(distributions, "ppf") else list(distributions)
    if len(marginals) != len(x):
        raise InputError(f"There are {len(marginals)} distributions for {len(x)} inputs. Give one an input, or None.")
    checked: list[Marginal | None] = [None] * len(x)
    known: dict[int, Marginal] = {}
    aside = []
    for i, (name, stated) in enumerate(zip(inputs.names, marginals, strict=True)):
        if stated is not None and name not in inputs.levels:
            if np.ptp(x[i]) == 0:  # SciPy gives a distribution of width 0 the quantiles NaN
                held[i] = hasattr(stated, "ppf") and np.ptp(stated.ppf(PROBABILITIES)) > 0
                continue
            marginal = known[id(stated)] = known.get(id(stated)) or Marginal.of(stated, name)
            if marginal.is_covered_by(x[i], name):
                checked[i] = marginal
            else:
                aside.append(name)
    note = f"The sample does not cover the stated distribution of {', '.join(aside)}, so its own is used there."
    return checked, held, [note] if aside else []


def restricted_marginals(marginals: Sequence[Marginal | None], x: Floats, kept: Mask) -> list[Marginal | None]:
    """The marginals, with the sample's own for each input whose values tell the `kept` rows from the failed ones."""
    if kept.all():
        return list(marginals)
    ordered = (kept - kept.mean())[np.argsort(x, axis=1, kind="stable")]
    kolmogorov = np.abs(ordered.cumsum(axis=1)).max(axis=1) / np.sqrt(kept.var() * len(kept))
    return [
        None if statistic > _KOLMOGOROV_LIMIT else marginal
        for marginal, statistic in zip(marginals, kolmogorov, strict=True)
    ]


def supports(marginals: Sequence[Marginal | None]) -> Floats:
    """(inputs, 2): the ends of each distribution, and NaN where there is none."""
    return np.array([(np.nan, np.nan) if marginal is None else marginal.support for marginal in marginals])
