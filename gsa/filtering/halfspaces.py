"""The search behind a rule: a few half-spaces, in round numbers, whose intersection holds the target rows.

They are added greedily and then refitted in turn. A further term, or a less round number, must pay for itself in
errors. Throughout, `x` is (input, row) and `target` marks rows.
"""

from dataclasses import dataclass

import numpy as np

from gsa.filtering._kernels import best_cut, fit_logistic

_MAX_CONDITIONS = 3
_MAX_TERMS = 3
_DECIMALS_TRIED = 15


@dataclass(frozen=True)
class HalfSpace:
    """side * (weights . x[inputs] - threshold) > 0."""

    inputs: list[int]
    weights: np.ndarray
    threshold: float
    side: int


def all_hold(halves: list[HalfSpace], x: np.ndarray) -> np.ndarray:
    holds = np.ones(x.shape[1], bool)
    for half in halves:
        holds &= half.side * (half.weights @ x[half.inputs] - half.threshold) > 0
    return holds


def standardised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input with mean 0 and variance 1, and what it was divided by."""
    z = x - x.mean(axis=1, keepdims=True)
    scale = np.sqrt(np.vecdot(z, z) / z.shape[1])
    scale[scale == 0] = 1
    return z / scale[:, None], scale


def conjunction(x: np.ndarray, target: np.ndarray) -> tuple[float, list[HalfSpace]]:
    """The cost of the best half-spaces, which is their errors plus a price for each term, and those half-spaces."""
    price = 1.5 + 0.02 * _smaller_group(target)  # the errors that one more term must remove
    best: tuple[float, list[HalfSpace]] = (float(np.count_nonzero(~target)), [])
    halves: list[HalfSpace] = []
    for size in range(1, _MAX_CONDITIONS + 1):
        for slot in [size - 1, *range(size - 1)]:  # the new condition first, then the others given it
            rows = all_hold(halves[:slot] + halves[slot + 1 :], x)
            if half := _half_space(x.compress(rows, axis=1), target[rows], price):
                halves[slot : slot + 1] = [half]
            elif slot == len(halves):
                return best
        cost = np.count_nonzero(all_hold(halves, x) != target) + price * sum(len(half.inputs) for half in halves)
        if cost < best[0]:
            best = cost, list(halves)
        elif size > 1:
            break
        if cost <= price * (size + 1):  # no longer rule could be cheaper
            break
    return best


def _smaller_group(target: np.ndarray) -> int:
    inside = int(np.count_nonzero(target))
    return min(inside, len(target) - inside)


def _half_space(x: np.ndarray, target: np.ndarray, price: float) -> HalfSpace | None:
    """The best cut along one input, or along a logistic fit in two or three."""
    if not _smaller_group(target):
        return None
    singles = [_impurity(values, target) for values in x]
    inputs = [int(np.argmin(singles))]
    best = singles[inputs[0]], inputs, np.ones(1)
    if not np.isfinite(best[0]):
        return None
    z, scale = standardised(x)
    coefficients, residuals = _logistic(z[inputs], target, np.zeros(2))
    while len(inputs) < min(_MAX_TERMS, len(x)):
        evidence = np.abs(z @ residuals)
        evidence[inputs] = -1
        inputs = [*inputs, int(evidence.argmax())]
        coefficients, residuals = _logistic(z[inputs], target, np.append(coefficients, 0) / 2)
        cost, weights = _rounded(x[inputs], target, coefficients[1:] / scale[inputs], price)
        if cost >= best[0]:
            break
        best = cost, inputs, weights
    _, inputs, weights = best
    return HalfSpace(inputs, weights, *_threshold(weights @ x[inputs], target, price))


def _logistic(z: np.ndarray, target: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and slopes of a logistic fit that starts from `coefficients`, and its residuals."""
    design, fitted = np.concatenate([np.ones((1, len(target))), z]), np.empty(len(target))
    fit_logistic(design, target, coefficients, fitted, np.empty((len(design), len(design) + 1)))
    return coefficients, target - fitted


def _rounded(x: np.ndarray, target: np.ndarray, slopes: np.ndarray, price: float) -> tuple[float, np.ndarray]:
    """The cost and the weights of the slopes over the first, to one or two digits. The second costs half a term."""
    if not slopes.all():
        return np.inf, slopes
    choices = []
    for digits in (1, 2):
        weights = np.array([float(f"{weight:.{digits}g}") for weight in slopes / slopes[0]])
        choices.append((_impurity(weights @ x, target) + price * (len(x) - 1 + (digits - 1) / 2), weights))
    return min(choices, key=lambda choice: choice[0])


def _impurity(score: np.ndarray, target: np.ndarray) -> float:
    return best_cut(score, target, score.argsort(), False)[0]


def _threshold(score: np.ndarray, target: np.ndarray, price: float) -> tuple[float, int]:
    """The roundest cut that does about as well as the best one, and the target's side of it."""
    order = score.argsort()
    errors, place, side = best_cut(score, target, order, True)
    if errors >= 0.9 * _smaller_group(target):  # hardly better than no cut, and so of use only with a further one
        _, place, side = best_cut(score, target, order, False)
    exact = float(score[order[place - 1]] + score[order[place]]) / 2

    def misplaced(threshold: float) -> int:
        return int(np.count_nonzero((score > threshold if side > 0 else score < threshold) != target))

    coarsest, least = -int(np.floor(np.log10(score[order[-1]] - score[order[0]]))), misplaced(exact)
    for decimals in range(coarsest, coarsest + _DECIMALS_TRIED):
        threshold = round(exact, decimals) + 0.0  # never -0.0
        if abs(misplaced(threshold) - least) <= price and threshold not in score:
            break
    return threshold, side
