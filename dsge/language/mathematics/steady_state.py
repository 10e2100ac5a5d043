"""The closed form of the steady state: a `steady_state_model` block, or the user's stand-in for a `_steadystate.m`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lark import Token

from dsge.errors import ModelError, Place
from dsge.language.calibration.values import Calibration
from dsge.language.expressions.builtins import Value, symbolic
from dsge.language.expressions.functions import call_user, how_to_supply, missing_function
from dsge.language.expressions.scope import CONSTANTS, Scope
from dsge.language.parsing.source import Span
from dsge.language.parsing.syntax import Apply, Name, Parsed, parse
from dsge.specification import Assignment, Call, symbol
from redform.errors import suggestion


class ClosedForm(Scope):
    """`steps` are the block's assignments, in order."""

    def __init__(self, lines: Sequence[Span], calibration: Calibration) -> None:
        self._calibration, self._kinds = calibration, calibration.symbols.kinds
        self._temporary: set[str] = set()
        self.steps = tuple(map(self._step, lines))

    def _step(self, line: Span) -> Assignment | Call:
        targets, node = parse("assignment", line)
        self.span, names = line, tuple(map(str, targets))
        for target in targets:
            if self._kinds.get(target) in ("varexo", "varexo_det"):
                raise self.error(f"'{target}' is exogenous. Set its steady state in an initval block.", target)
        step: Assignment | Call
        if len(names) == 1:
            step = Assignment(names[0], symbolic(self.evaluate(Parsed(node, line))), line.place)
        elif names and isinstance(node, Apply):
            arguments = tuple(symbolic(self.value(argument)) for argument in node.arguments)
            step = Call(names, self._function(node.name, len(arguments), len(names)), arguments, line.place)
        else:
            raise ModelError("Several names can be set only by a function: [a, b] = f(x);", line.place)
        self._temporary.update(names)
        return step

    def name(self, name: Token) -> Value:
        kind = self._kinds.get(name)
        if kind in ("var", "parameters") or name in self._temporary:
            return symbol(str(name))
        if kind in ("varexo", "varexo_det"):
            return self._calibration.value(name)
        if name.lower() in CONSTANTS or name in self._calibration.workspace:
            return self._calibration.number(Parsed(Name(name), self.span))
        known = [*self._kinds, *sorted(self._temporary)]
        raise self.error(f"'{name}' is neither declared nor set earlier in the block. {suggestion(name, known)}", name)

    def external(self, name: Token, arguments: list[Value]) -> Value:
        if name in self._kinds:
            raise self.error(f"'{name}' cannot have a lead or lag in the steady state. Is a '*' missing?", name)
        self._function(name, len(arguments), 1)
        return self._calibration.functions.symbolic_call(name, arguments)

    def _function(self, name: Token, n_arguments: int, n_results: int) -> Callable[..., Any]:
        if (function := self._calibration.functions.find(name)) is None:
            raise self.error(missing_function(name, n_arguments, n_results), name)
        return function


@dataclass(frozen=True)
class ByName:
    """Adapts a function from a dictionary of parameters to a dictionary of results to the solver's plain floats."""

    function: Callable[[dict[str, float]], Mapping[str, float]]
    parameters: tuple[str, ...]
    results: tuple[str, ...]

    def __call__(self, *values: float) -> tuple[float, ...]:
        found = self.function(dict(zip(self.parameters, values, strict=True)))
        return tuple(found[name] for name in self.results)


def missing_steady_state_file(name: str, place: Place) -> ModelError:
    body = (
        '"""Return the steady state of each variable, and any parameter that the file sets."""\n    return {...: ...}'
    )
    advice = how_to_supply(name, "parameters: dict[str, float]", body)
    return ModelError(f"The steady state is computed by the MATLAB file {name}.m. {advice}", place)


def user_steady_state(name: str, function: Callable[..., Any], calibration: Calibration, place: Place) -> Call:
    """One call at the calibration shows which names the function sets. It gets the parameters that have a value."""
    symbols = calibration.symbols
    calibrated = {each: calibration.value(each) for each in symbols.of("parameters")}
    given = tuple(each for each, value in calibrated.items() if not math.isnan(value))
    found = call_user(name, function, [{each: calibrated[each] for each in given}], place)
    if not isinstance(found, Mapping):
        raise ModelError(f"'{name}' must return a dictionary of values by name, not {type(found).__name__}.", place)
    settable = (*symbols.of("var"), *calibrated)
    for key in found:
        if key not in settable:
            message = f"'{name}' returns '{key}', which is neither a variable nor a parameter."
            raise ModelError(f"{message} {suggestion(str(key), settable)}", place)
    return Call(tuple(found), ByName(function, given, tuple(found)), tuple(map(symbol, given)), place)
