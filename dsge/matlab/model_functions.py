"""The MATLAB functions that Dynare calls at every draw, each traced once into a routine of the parameters."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dsge.derivatives.operations import UNDETERMINED
from dsge.derivatives.tape import Routine
from dsge.errors import Place
from dsge.matlab.branches import Scope, State
from dsge.matlab.interpreter import Interpreter
from dsge.matlab.syntax import Function, Origin
from dsge.matlab.tracing import Number, Traced, any_of, both, negate, select, truth, value_of
from dsge.matlab.values import (
    EMPTY,
    Names,
    Refused,
    Struct,
    Unknown,
    Value,
    entries,
    from_entries,
    from_text,
    known,
    scalar,
    single,
    text_cell,
)
from dsge.specification import Call, Expression, symbol


class Declarations(NamedTuple):
    """A model's names, each with its value: the calibration, or that of `initval`."""

    name: str
    parameters: Mapping[str, float]
    variables: Mapping[str, float]
    shocks: Mapping[str, float]
    deterministic: Mapping[str, float]


class SteadyStateFile(NamedTuple):
    call: Call
    values: dict[str, float]
    """What it sets at the calibration."""
    failure: Place | None
    """Where it gives up at the calibration, if it does."""


def dynare_globals(model: Declarations, place: Place) -> Scope:
    """`M_`, `oo_` and `options_`, with the fields that do not depend on Dynare's computations."""
    unknown = Unknown("it reads one of Dynare's results or settings, which redform does not provide", place)
    fields: dict[str, Value] = {"fname": from_text(model.name), "dname": from_text(model.name)}
    lists = {"param": model.parameters, "endo": model.variables, "exo": model.shocks, "exo_det": model.deterministic}
    for kind, names in lists.items():
        fields |= {f"{kind}_names": text_cell(names, Names), f"{kind}_nbr": scalar(float(len(names)))}
    fields |= {"orig_endo_nbr": fields["endo_nbr"], "aux_vars": EMPTY}
    fields["params"] = from_entries(model.parameters.values())
    return {"M_": Struct(fields, unknown), "oo_": Struct({}, unknown), "options_": Struct({}, unknown)}


class ModelFunctions:
    """Traces functions with the global variables and the base workspace in `scopes`. Those do not follow draws."""

    def __init__(self, interpreter: Interpreter, scopes: list[Scope], model: Declarations) -> None:
        self._interpreter, self._scopes, self._model = interpreter, scopes, model
        self._arguments: dict[Traced, Expression] = {}

    def steady_state(self, path: Path) -> SteadyStateFile:
        """`[ys, params, check] = f(ys, exo, M_, options_)`, or before Dynare 4.6 `[ys, check] = f(ys, exo)`."""
        interpreter, model = self._interpreter, self._model
        with self._tracing(Place(str(path), 1)) as parameters:
            function, guess = self._main_function(path), self._inputs(model.variables)
            given = self._globals(steady_state=from_entries(guess))
            third = from_entries(parameters) if function.parameters[2:] == ("params",) else given["M_"]
            exogenous = from_entries([*model.shocks.values(), *model.deterministic.values()])
            arguments = [from_entries(guess), exogenous, third, given["options_"]]
            count = 4 if "varargin" in function.parameters else len(function.parameters)
            exits = interpreter.returns_of(function, arguments[:count], len(function.results))
            results, passed = self._steady_results(function, exits)
            if passed is False:
                raise Refused("the function gives no steady state, whatever the parameters", self._failure(function))
            levels = [
                select(passed, x, math.nan) if x is not old else x for x, old in zip(results, guess, strict=False)
            ]
            if all(x is old for x, old in zip(levels, guess, strict=True)):  # something must carry the failure
                levels[0] = select(passed, guess[0], math.nan)
            names, results = [*model.variables, *model.parameters], [*levels, *results[len(guess) :]]
            changed = {n: x for n, x, old in zip(names, results, guess + parameters, strict=True) if x is not old}
            call = self._call(changed or {names[0]: guess[0]}, function.block.origin.place)
        values = {name: value_of(number) for name, number in changed.items()}
        return SteadyStateFile(call, values, None if value_of(passed) else self._failure(function))

    def prior_restrictions(self, path: Path, sizes: Sequence[Expression]) -> Call:
        """`log_prior = f(M_, oo_, options_, dataset_, dataset_info)`. `sizes` are the symbols of `M_.Sigma_e`."""
        interpreter, count = self._interpreter, len(self._model.shocks)
        with self._tracing(Place(str(path), 1)):
            function, levels = self._main_function(path), from_entries(self._inputs(self._model.variables))
            covariance = from_entries((self._input(size, math.nan) for size in sizes), (count, count))
            rules = Unknown("of the solution, only the steady state is given to prior restrictions", interpreter.place)
            given = self._globals(steady_state=levels, dr=Struct({"ys": levels}, rules))
            data = Unknown("the data are not given to prior restrictions", interpreter.place)
            arguments = [given["M_"].with_field("Sigma_e", covariance), given["oo_"], given["options_"], data, data]
            arguments = arguments if "varargin" in function.parameters else arguments[: len(function.parameters)]
            result = single(interpreter.call_function(function, arguments, 1)[0])
            return self._call({"log prior": select(interpreter.path, result, -math.inf)}, interpreter.place)

    def function(
        self, name: str, arguments: Sequence[tuple[Expression, float]], results: Sequence[str], place: Place
    ) -> Call:
        """A call from an equation or `steady_state_model`. Each argument has a formula and its calibrated value."""
        interpreter = self._interpreter
        with self._tracing(place):
            numbers = [self._input(*each) if each[0].free_symbols else float(each[0]) for each in arguments]
            found = interpreter.call(from_text(name), list(map(scalar, numbers)), len(results))
            if len(found) < len(results):
                raise Refused(f"{name} does not return {len(results)} results", place)
            outputs = (select(interpreter.path, single(value), UNDETERMINED) for value in found)
            call = self._call(dict(zip(map(str, range(len(results))), outputs, strict=False)), place)
        return Call(tuple(results), call.function, call.arguments, place)

    @contextmanager
    def _tracing(self, place: Place) -> Iterator[list[Number]]:
        """Yields the parameters. Raises `Refused` for whatever cannot be followed."""
        interpreter, self._arguments = self._interpreter, {}
        outer = interpreter.scopes, interpreter.keeps_failures, dict(interpreter.files.saved)
        current, interpreter.files.current = interpreter.files.current, "."
        interpreter.scopes = [dict(scope) for scope in self._scopes]
        interpreter.keeps_failures = True
        try:
            with interpreter.following(Origin(place, 0, "", ())):
                parameters = self._inputs(self._model.parameters)
                model = interpreter.scopes[0]["M_"]
                interpreter.scopes[0]["M_"] = model.with_field("params", from_entries(parameters))
                yield parameters
        except Unknown as unknown:
            raise Refused(unknown.reason, unknown.place, unknown.missing) from None
        finally:
            interpreter.scopes, interpreter.keeps_failures, interpreter.files.saved = outer
            interpreter.files.current = current

    def _main_function(self, path: Path) -> Function:
        program = self._interpreter.files.program(path)
        if program.statements or not program.functions or not next(iter(program.functions.values())).results:
            raise Refused("the file must begin with a function that has results", Place(str(path), 1))
        return next(iter(program.functions.values()))

    def _input(self, formula: Expression, value: float) -> Number:
        self._arguments[number := self._interpreter.trace.input(value)] = formula
        return number

    def _inputs(self, values: Mapping[str, float]) -> list[Number]:
        return [self._input(symbol(name), value) for name, value in values.items()]

    def _globals(self, **results: Value) -> Scope:
        """With these fields in `oo_`."""
        scope, model = self._interpreter.scopes[0], self._model
        results |= {"exo_steady_state": from_entries(model.shocks.values())}
        results |= {"exo_det_steady_state": from_entries(model.deterministic.values())}
        scope["oo_"] = Struct(results, scope["M_"].others)
        return scope

    def _steady_results(self, function: Function, exits: list[State]) -> tuple[list[Number], Number]:
        """The variables and the parameters, and the condition under which the function succeeds."""
        results: list[Number] = []
        passed: Number = False
        place, n, names = function.block.origin.place, len(self._model.variables), function.results
        is_old = len(function.parameters) < 3 and "varargin" not in function.parameters and names[1:2] != ("params",)
        flag = 1 if is_old or len(names) < 3 else 2  # the position of `check`
        for path, (shared, *_, own) in exits:
            check = own.get(names[flag], EMPTY) if len(names) > flag else EMPTY
            if (succeeds := both(path, negate(any_of(map(truth, entries(check)))))) is False:
                continue
            model = known(shared["M_"])
            if written := [name for name in ("Sigma_e", "H", "Correlation_matrix") if name in model.fields]:
                raise Refused(f"the function sets M_.{written[0]}; set the sizes of shocks in a shocks block", place)
            levels = entries(own.get(names[0], Unknown(f"the function does not set '{names[0]}'", place)))
            parameters = entries(own[names[1]] if flag == 2 and names[1] in own else model.get("params"))
            if len(levels) < n or len(parameters) != len(self._model.parameters):
                raise Refused(
                    f"the function returns {len(levels)} variables and {len(parameters)} parameters, where the model "
                    f"has {n} and {len(self._model.parameters)}",
                    place,
                )
            found = [*levels[:n], *parameters]
            results = [select(succeeds, a, b) for a, b in zip(found, results or found, strict=True)]
            passed = any_of([passed, succeeds])
        return results, passed

    def _failure(self, function: Function) -> Place:
        failures = (place for state, place in self._interpreter.exits.failures if value_of(state.path))
        return next(failures, function.block.origin.place)

    def _call(self, results: dict[str, Number], place: Place) -> Call:
        """A parameter without a value is left out, unless the branches that the calibration takes need it."""
        trace, outputs = self._interpreter.trace, list(results.values())
        for guard in dict.fromkeys(self._interpreter.guards):
            outputs[0] = outputs[0] + guard
        needed = set(trace.inputs_behind(outputs, as_calibrated=True))
        unset = {symbol(name) for name, value in self._model.parameters.items() if np.isnan(value)}
        read = (number for number in trace.inputs_behind(outputs) if number in self._arguments)
        arguments = [number for number in read if number in needed or self._arguments[number] not in unset]
        routine: Routine = trace.routine(outputs, arguments)
        return Call(tuple(results), routine, tuple(self._arguments[number] for number in arguments), place)
