"""A readable boundary between two groups of draws, such as `psi1 + psi3 > 1`.

A rule joins up to three conditions, each linear in up to three inputs. A third of the draws (whole chains, if they
come from chains) is held out, and only used to measure the rule.
"""

from dataclasses import dataclass

import numpy as np

from gsa.filtering.halfspaces import all_hold, conjunction, standardised

_MAX_ROWS = 12_000
_CANDIDATE_INPUTS = 6
_ONE_SIDED_5_PERCENT = 1.65


@dataclass(frozen=True)
class Condition:
    """sum(weights[i] * x[i]) > threshold, or < where `above` is false. The first weight is 1."""

    weights: dict[str, float]
    threshold: float
    above: bool

    def __str__(self) -> str:
        terms = [
            f"{'+' if weight > 0 else '-'} {'' if abs(weight) == 1 else f'{abs(weight):g} '}{name}"
            for name, weight in self.weights.items()
        ]
        return f"{' '.join(terms).removeprefix('+ ')} {'>' if self.above else '<'} {self.threshold:.12g}"


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    joined_by: str
    """Either "and" or "or"."""
    accuracy: float
    """The share of held-out draws that the rule places in their group."""
    baseline: float
    """The same for always naming the larger group."""

    @property
    def text(self) -> str:
        if self.joined_by == "and" and len(self.conditions) == 2:
            upper, lower = sorted(self.conditions, key=lambda condition: condition.above)
            if lower.weights == upper.weights and lower.above != upper.above:
                return f"{lower.threshold:.12g} < {upper}"
        return f" {self.joined_by} ".join(map(str, self.conditions))

    def __str__(self) -> str:
        return f"{self.text} (right for {self.accuracy:.1%} of held-out draws; a blind guess {self.baseline:.1%})"


def find_rule(x: np.ndarray, group: np.ndarray, names: list[str], chains: np.ndarray | None = None) -> Rule | None:
    """Describe group 1 against group 0. None if no rule clearly beats naming the larger group."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(group >= 0))[:_MAX_ROWS]
    if chains is not None:
        rows = rows[np.lexsort((rows, chains[rows]))]
    held_out, training = np.split(rows, [len(rows) // 3])
    inside, truth = group[training] == 1, group[held_out] == 1
    if inside.all() or not inside.any():
        return None
    known = x[training].T
    columns = _candidate_inputs(known, inside)
    known = np.ascontiguousarray(known[columns])
    # "A or B" describes the inside where "not A and not B" describes the outside.
    (cost, halves), (cost_of_or, halves_of_or) = conjunction(known, inside), conjunction(known, ~inside)
    if not (is_and := cost <= cost_of_or):
        halves = halves_of_or
    right = (all_hold(halves, x[held_out].T[columns]) == is_and) == truth
    guessed = truth == (inside.mean() > 0.5)
    if not halves or not _clearly_better(right, guessed):
        return None
    conditions = tuple(
        Condition(
            {names[columns[c]]: float(w) for c, w in zip(half.inputs, half.weights, strict=True)},
            half.threshold,
            (half.side > 0) == is_and,
        )
        for half in halves
    )
    return Rule(conditions, "and" if is_and else "or", float(right.mean()), float(guessed.mean()))


def _candidate_inputs(x: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The inputs whose mean or spread differs most between the groups."""
    z, _ = standardised(x)
    contrast = inside - inside.mean()
    return np.argsort(-((z @ contrast) ** 2 + (z**2 @ contrast) ** 2), kind="stable")[:_CANDIDATE_INPUTS]


def _clearly_better(right: np.ndarray, guessed: np.ndarray) -> bool:
    """McNemar's test, on the rows that only one of the two predictions has right."""
    gained, lost = np.count_nonzero(right & ~guessed), np.count_nonzero(guessed & ~right)
    return gained - lost > _ONE_SIDED_5_PERCENT * np.sqrt(gained + lost)
