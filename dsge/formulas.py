"""Formulas of a model's solution, such as `var(pie) + 0.25*var(y)` or `sum(irf(y, e, 1:20))`.

A formula is parsed by the grammar of .mod files and evaluated here, for all draws at once. Each part of it is one of:

- a number by draw, or a path: a number for each draw and each period of a range (`_Values`);
- a sum of dated variables with such numbers as weights (`_Combination`), which `irf`, `var` and the like take.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from lark import Token

from dsge.errors import ModelError
from dsge.modfile.expressions.builtins import FUNCTIONS, OPERATORS
from dsge.modfile.parsing.source import Source, Span, split_lines
from dsge.modfile.parsing.syntax import MAX_DATE, Apply, Chain, Name, Node, parse
from redform_core.errors import InputError, require_known, suggestion

if TYPE_CHECKING:
    from dsge.model import Model
    from dsge.model.model import Draws, Logs
    from dsge.solution import Solution

MAX_LENGTH, MAX_DEPTH = 10_000, 50
_RANGE = re.compile(r"(?<![\w.])(\d+)\s*:\s*(\d+)(?![\w.])")
_ROUNDING = 1e-22  # of a variance


class _Values(NamedTuple):
    values: np.ndarray
    """(draw, period). Either axis has length one where the value does not change along it."""
    periods: tuple[int, ...] = ()
    """Empty unless this is a path."""


_Combination = dict[tuple[str, int], np.ndarray]
"""By variable and lead: its weight, (draw, 1). The variables are deviations from the steady state."""


@dataclass
class _Needs:
    """What a formula asks of the solution, so that each kind of array is computed once."""

    responding: dict[str, None] = field(default_factory=dict)
    shocks: dict[str, None] = field(default_factory=dict)
    horizon: int = 0
    varying: dict[str, None] = field(default_factory=dict)
    lags: set[int] = field(default_factory=set)
    parameters: bool = False
    shock_sizes: bool = False


class Formula:
    """A formula, checked against the names of `model`. Call it with a solution and the draws that gave it."""

    def __init__(self, model: "Model", text: str) -> None:
        self.model, self.text, self._needs = model, text, _Needs()
        try:
            if len(text) > MAX_LENGTH:
                raise InputError(f"It is longer than the limit of {MAX_LENGTH:,} characters.")
            written = _RANGE.sub(r"periods(\1,\2)", text)
            self._tree = parse("expression", Span(Source(split_lines(written, "")), 0, written))
            self.periods = _Evaluation(model, self._needs).number(self._tree).periods
            """Those of a formula whose value is a path, such as `0.25*irf(y, e, 1:20)`. Otherwise empty."""
        except InputError as error:
            reason = str(error).removeprefix(f"{error.place}: ") if isinstance(error, ModelError) else error
            raise InputError(f"Cannot use the formula '{text[:200]}'. {reason}") from None

    @property
    def uses_shock_sizes(self) -> bool:
        return self._needs.shock_sizes

    @property
    def uses_moments(self) -> bool:
        return bool(self._needs.lags)

    def __call__(self, solution: "Solution", draws: "Draws" = None, loglinear: "Logs" = False) -> np.ndarray:
        """(draw,), or (draw, period) for a path. NaN where a draw is not determinate.

        `draws` and `loglinear` are as they were given to `Model.solve`. A steady state is in levels in any case.
        """
        needs, evaluation = self._needs, _Evaluation(self.model, self._needs, solution)
        asked = (solution.variables if loglinear else ()) if isinstance(loglinear, bool) else loglinear
        logged = [name in asked and name not in self.model.specification.logs for name in solution.variables]
        evaluation.levels = np.exp(levels := solution.steady_state.to_numpy(), where=logged, out=levels.copy())
        if needs.parameters:
            evaluation.parameters = self.model.parameter_values(draws)
        if needs.responding:
            evaluation.responses = solution.irf(needs.horizon, needs.responding, needs.shocks).to_numpy()
        if needs.varying:
            evaluation.covariances = solution.autocovariance(sorted(needs.lags), needs.varying).to_numpy()
        determinate = np.asarray(solution.status == "determinate")[:, None]
        values = np.where(determinate, evaluation.number(self._tree).values, np.nan)
        return values if self.periods else values[:, 0]


class _Evaluation:
    """One walk through a formula. Without a solution it only checks the formula, and fills in `needs`."""

    levels: np.ndarray
    parameters: np.ndarray
    responses: np.ndarray
    covariances: np.ndarray

    def __init__(self, model: "Model", needs: _Needs, solution: "Solution | None" = None) -> None:
        self.model, self.needs, self.solution, self._depth = model, needs, solution, 0
        self._evaluates = solution is not None

    def number(self, node: Node) -> _Values:
        if isinstance(found := self._value(node), dict):
            name = next(iter(found))[0]
            raise InputError(
                f"The variable {name} has no single value. Write var({name}), steady_state({name}) "
                f"or irf({name}, SHOCK, PERIOD)."
            )
        return found

    def _variables(self, node: Node, function: str) -> _Combination:
        if not isinstance(found := self._value(node), dict):
            raise InputError(f"{function} takes a variable of the model, or a weighted sum of variables.")
        return found

    def _value(self, node: Node) -> _Values | _Combination:
        if isinstance(node, float):
            return _constant(node)
        if self._depth >= MAX_DEPTH:
            raise InputError(f"It is nested deeper than the limit of {MAX_DEPTH}.")
        self._depth += 1
        with np.errstate(all="ignore"):
            if isinstance(node, Chain):
                steps = ((operator, self._value(operand)) for operator, operand in node.rest)
                found = reduce(lambda left, step: _operate(left, *step), steps, self._value(node.first))
            else:
                found = self._name(node.name) if isinstance(node, Name) else self._call(node)
        self._depth -= 1
        return found

    def _name(self, name: Token) -> _Values | _Combination:
        model = self.model
        if name in model.variables:
            return {(str(name), 0): np.ones((1, 1))}
        if name in model.parameters:
            self.needs.parameters = True
            position = list(model.parameters).index(name)
            return _Values(self.parameters[:, [position]]) if self._evaluates else _constant(1)
        if name.startswith("SE_") and name[3:] in model.shocks:
            return self._stderr(name[3:])
        if name in model.shocks:
            raise InputError(f"The shock {name} has no value. Its size is stderr({name}).")
        raise InputError(f"Unknown name '{name}'. {suggestion(name, [*model.variables, *model.parameters])}")

    def _call(self, node: Apply) -> _Values | _Combination:
        name, arguments = node.name.lower(), node.arguments
        if node.second is not None:
            raise InputError(f"'{node.name}(...)' is followed by '('. Is an operator missing?")
        if node.name in self.model.variables and len(arguments) == 1 and name not in _USAGE:
            return {(str(node.name), _whole(arguments[0], -MAX_DATE, f"The date of {node.name}")): np.ones((1, 1))}
        if name in FUNCTIONS and len(arguments) in FUNCTIONS[name].arities:
            return _elementwise(FUNCTIONS[name].numeric, *map(self.number, arguments))
        if name not in _USAGE:
            raise InputError(f"Unknown function '{node.name}'. {suggestion(name, [*_USAGE, *FUNCTIONS])}")
        if len(arguments) != _USAGE[name].count(",") + 1:
            raise InputError(f"Write {name} as {name}({_USAGE[name]}).")
        match name:
            case "periods":
                first, last = (_whole(end, 0, "Each end of a range") for end in arguments)
                if last < first:
                    raise InputError(f"The range {first}:{last} is empty. Write the earlier period first.")
                return _Values(np.arange(first, last + 1.0)[None], tuple(range(first, last + 1)))
            case "irf":
                return self._irf(self._variables(arguments[0], name), self._shock(arguments[1]), arguments[2])
            case "stderr":
                return self._stderr(self._shock(arguments[0]))
            case "steady_state":
                return self._steady_state(arguments[0])
            case "var" | "std" | "cov" | "corr":
                return _Values(self._moment(name, *(self._variables(argument, name) for argument in arguments)))
        return _along_path(name, self.number(arguments[0]))

    def _shock(self, node: Node) -> str:
        if not isinstance(node, Name):
            raise InputError("A shock is given by its name alone, as in irf(y, e, 1) or stderr(e).")
        require_known([str(node.name)], self.model.shocks, "shock")
        return str(node.name)

    def _stderr(self, shock: str) -> _Values:
        self.needs.shock_sizes, k = True, self.model.shocks.index(shock)
        return _constant(1) if self.solution is None else _Values(np.sqrt(self.solution.Q[:, k, [k]]))

    def _steady_state(self, node: Node) -> _Values:
        if not isinstance(node, Name):
            raise InputError("steady_state takes one variable. Write steady_state(c)/steady_state(y) for a ratio.")
        require_known([str(node.name)], self.model.variables, "variable")
        position = self.model.variables.index(node.name)
        return _Values(self.levels[:, [position]]) if self._evaluates else _constant(1)

    def _irf(self, variables: _Combination, shock: str, when: Node) -> _Values:
        """Period 1 is the impact, and a variable has not moved before it."""
        path = self.number(when).periods if isinstance(when, Apply) and when.name == "periods" else ()
        periods = np.array(path or [_whole(when, 0, "The period of irf, unless it is a range such as 1:20,")])
        if periods[0] < 1:
            raise InputError("The periods of irf count from 1, which is the impact.")
        needs, total = self.needs, np.zeros((1, len(periods)))
        needs.shocks[shock] = None
        for (variable, lead), weight in variables.items():
            needs.responding[variable], needs.horizon = None, max(needs.horizon, int(periods[-1]) + lead, 1)
            if self._evaluates:
                of_pair = self.responses[:, list(needs.shocks).index(shock), :, list(needs.responding).index(variable)]
                total = total + weight * np.where(periods + lead > 0, of_pair[:, (periods + lead - 1).clip(0)], 0)
        return _Values(total, path)

    def _moment(self, name: str, x: _Combination, y: _Combination | None = None) -> np.ndarray:
        covariance = self._covariance(x, y or x)
        if name == "corr" and y:
            variances = [self._covariance(each, each) for each in (x, y)]
            return covariance / np.sqrt(np.where(np.minimum(*variances) > _ROUNDING, np.multiply(*variances), np.nan))
        return np.sqrt(covariance.clip(0)) if name == "std" else covariance

    def _covariance(self, x: _Combination, y: _Combination) -> np.ndarray:
        """The sum over the pairs of terms of a b cov(v(t + i), w(t + j)), which depends only on j - i."""
        needs, total = self.needs, np.zeros((1, 1))
        needs.shock_sizes = True
        for (v, i), a in x.items():
            for (w, j), b in y.items():
                needs.varying |= {v: None, w: None}
                needs.lags.add(abs(j - i))
                if self._evaluates:
                    earlier, later = (list(needs.varying).index(name) for name in ((v, w) if i <= j else (w, v)))
                    total = total + a * b * self.covariances[:, sorted(needs.lags).index(abs(j - i)), earlier, [later]]
        return total


_ALONG_PATH: dict[str, Callable[..., np.ndarray]] = {"sum": np.sum, "mean": np.mean, "min": np.min, "max": np.max}
_USAGE = {
    "irf": "VARIABLE, SHOCK, PERIODS",
    "stderr": "SHOCK",
    "periods": "FIRST, LAST",
    **dict.fromkeys(("steady_state", "var", "std"), "VARIABLE"),
    **dict.fromkeys(("cov", "corr"), "VARIABLE, OTHER"),
    **dict.fromkeys((*_ALONG_PATH, "cumsum", "peak", "peak_period"), "PATH"),
}


def _constant(value: float) -> _Values:
    return _Values(np.full((1, 1), float(value)))


def _whole(node: Node, lowest: int, what: str) -> int:
    if not isinstance(node, float) or not (node.is_integer() and lowest <= node <= MAX_DATE):
        raise InputError(f"{what} must be a whole number of at most {MAX_DATE:,}.")
    return int(node)


def _elementwise(function: Callable[..., Any], *arguments: _Values) -> _Values:
    """Paths are paired by position, as in `beta^(0:19) * irf(y, e, 1:20)`. The result has the later periods."""
    paths = [each.periods for each in arguments if each.periods]
    if len(set(map(len, paths))) > 1:
        raise InputError(f"Paths of {len(paths[0])} and {len(paths[-1])} periods cannot be combined. Use one range.")
    return _Values(np.asarray(function(*(each.values for each in arguments)), float), max(paths, default=()))


def _operate(left: _Values | _Combination, operator: str, right: _Values | _Combination) -> _Values | _Combination:
    function = {"+": np.add, "-": np.subtract}.get(operator) or OPERATORS[operator].numeric
    if not isinstance(left, dict) and not isinstance(right, dict):
        return _elementwise(function, left, right)
    if isinstance(left, dict) and isinstance(right, dict) and operator in "+-":
        return {term: function(left.get(term, 0), right.get(term, 0)) for term in left | right}
    if operator == "*" and isinstance(right, dict):
        left, right = right, left
    if isinstance(left, dict) and not isinstance(right, dict) and operator in "*/" and not right.periods:
        return {term: function(weight, right.values) for term, weight in left.items()}
    raise InputError("Variables can only be added to each other and scaled, as in var(4*pie) or irf(y - c, e, 1).")


def _along_path(name: str, path: _Values) -> _Values:
    """The peak is the value farthest from zero, with its sign."""
    if not path.periods:
        raise InputError(f"{name} takes a path over a range of periods, as in {name}(irf(y, e, 1:20)).")
    if name == "cumsum":
        return _Values(path.values.cumsum(axis=1), path.periods)
    if name in _ALONG_PATH:
        return _Values(_ALONG_PATH[name](path.values, axis=1, keepdims=True))
    position = np.abs(path.values).argmax(axis=1, keepdims=True)
    peak = np.take_along_axis(path.values, position, axis=1)
    return _Values(peak if name == "peak" else np.where(np.isnan(peak), np.nan, np.array(path.periods)[position]))
