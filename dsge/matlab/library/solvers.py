"""`fzero`, `fsolve` and their like. The function is traced once, and a batched root finder takes their place.

Their options are not read: every root is found to the precision of the arithmetic.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dsge.derivatives.operations import UNDETERMINED
from dsge.derivatives.tape import Routine
from dsge.matlab.arrays import combine
from dsge.matlab.iteration import MAX_UNKNOWNS, BracketedRoot, SystemRoot
from dsge.matlab.tracing import Number, Traced, both, negate, select, truth, value_of
from dsge.matlab.values import EMPTY, Struct, Unknown, Value, entries, from_entries, numeric, scalar

if TYPE_CHECKING:
    from dsge.matlab.interpreter import Interpreter

_OTHER_STARTS = 64
"""Tried at the calibration. MATLAB can step through complex numbers from a start at which real ones are undefined."""
_STEPS_A_ROOT = 200


def _fsolve(
    interpreter: "Interpreter", count: int, function: Value, start: Value, _: Value = EMPTY, *more: Value
) -> tuple:
    x, residuals, found = _solve_system(interpreter, count, function, numeric(start), more)
    return x, residuals, select(found, 1.0, -2.0), *_reports(interpreter)


def _csolve(interpreter: "Interpreter", count: int, function: Value, start: Value, *more: Value) -> tuple:
    x, _, found = _solve_system(interpreter, count, function, numeric(start), more[3:])
    return x, select(found, 0.0, 4.0)


def _lsqnonlin(interpreter: "Interpreter", count: int, function: Value, start: Value, *more: Value) -> tuple:
    """Only as a root finder. A draw whose root is outside the bounds gets none."""
    x, residuals, found = _solve_system(interpreter, count, function, numeric(start), more[3:])
    for sign, bound in zip((">=", "<="), more[:2], strict=False):
        if numeric(bound).size:
            found = both(found, interpreter.condition(combine(sign, x.reshape(-1, 1), numeric(bound).reshape(-1, 1))))
    if value_of(both(interpreter.path, negate(found))):
        raise ValueError("lsqnonlin is followed only where it finds a root within its bounds")
    column = numeric(residuals).reshape(-1, 1)
    x = from_entries((select(found, entry, UNDETERMINED) for entry in entries(x)), x.shape)
    return x, combine("*", column.T, column), residuals, select(found, 1.0, -2.0), *_reports(interpreter)


def _dynare_solve(interpreter: "Interpreter", count: int, function: Value, start: Value, *more: Value) -> tuple:
    """Up to Dynare 5 one setting comes before the function's own arguments. From Dynare 6, `options_` is the fourth."""
    settings = 4 if more[3:] and isinstance(more[3], Struct) and not isinstance(more[0], Struct) else 1
    x, residuals, found = _solve_system(interpreter, count, function, numeric(start), more[settings:])
    return x, negate(found), residuals


def _fzero(
    interpreter: "Interpreter", count: int, function: Value, start: Value, _: Value = EMPTY, *more: Value
) -> tuple:
    if len(ends := entries(start)) not in (1, 2):
        raise ValueError("fzero starts from one number, or from the two ends of an interval")
    routine, others = _residuals(interpreter, function, scalar(ends[0]), more)
    if len(routine.outputs) != 1:
        raise ValueError("the function of fzero must return one number")
    finder, arguments = BracketedRoot(routine), [*_where_reached(interpreter, [*ends, math.nan][:2]), *others]
    x, found = interpreter.trace.call(finder, arguments, finder.batch(_calibrated(arguments))[0].tolist())
    if len(ends) == 2:  # an interval without a change of sign is an error
        interpreter.fail(negate(truth(found)))
    residual = interpreter.call(function, [scalar(x), *more])[0] if interpreter.path is not False else EMPTY
    return x, residual, select(truth(found), 1.0, -3.0), *_reports(interpreter)


def _solve_system(
    interpreter: "Interpreter", count: int, function: Value, start: Value, more: tuple
) -> tuple[Value, Value, Number]:
    """Code that asks only for the root cannot see a failure, so such a draw fails if the calibration has a root."""
    if not 1 <= start.size <= MAX_UNKNOWNS:
        raise ValueError(f"a root finder takes from 1 to {MAX_UNKNOWNS} unknowns")
    routine, others = _residuals(interpreter, function, start, more)
    finder = SystemRoot(routine, start.size)
    calibrated = _root_at(finder, _calibrated([*entries(start), *others]))
    finder = replace(finder, calibrated=calibrated, only_roots=count <= 1 and calibrated is not None)
    arguments = [*_where_reached(interpreter, entries(start)), *others]
    *root, found = interpreter.trace.call(finder, arguments, finder.batch(_calibrated(arguments))[0].tolist())
    x = from_entries(root, start.shape)
    # This last call also sets any global variables, which is how some files get more than the root from a solver.
    return x, interpreter.call(function, [x, *more])[0], truth(found)


def _residuals(interpreter: "Interpreter", function: Value, start: Value, more: tuple) -> tuple[Routine, list[Traced]]:
    """The function as a routine of the unknowns and of the other numbers returned. It is NaN where it calls `error`."""
    with interpreter.tracing_apart():
        unknowns = [interpreter.trace.input(value_of(x), interpreter.depth) for x in entries(start)]
        results = interpreter.call(function, [from_entries(unknowns, start.shape), *more])
        if not results or not 1 <= len(numbers := entries(results[0])) <= 5 * MAX_UNKNOWNS:
            raise ValueError(f"the function of a root finder must return from 1 to {5 * MAX_UNKNOWNS} numbers")
        residuals = [select(interpreter.path, residual, math.nan) for residual in numbers]
    routine, others = interpreter.trace.inner_routine(residuals, unknowns)
    interpreter.spend(_STEPS_A_ROOT + len(routine.nodes))
    return routine, others


def _root_at(finder: SystemRoot, calibration: np.ndarray) -> np.ndarray | None:
    """The root at the calibration: from the file's start, or else from the nearest of many others."""
    if (result := finder.batch(calibration)[0])[-1]:
        return result[:-1]
    start, others = calibration[:, : finder.n], calibration[:, finder.n :]
    spreads = np.geomspace(0.05, 3, _OTHER_STARTS)[:, None]
    noise = spreads * np.random.default_rng(0).standard_normal((_OTHER_STARTS, finder.n))
    x, found = finder.dogleg(np.where(start == 0, 0.5, start) * np.exp(noise), others.repeat(_OTHER_STARTS, 0), True)
    return x[found][0] if found.any() else None


def _where_reached(interpreter: "Interpreter", start: list[Number]) -> list[Number]:
    """NaN for the draws that take another branch, so that no time is spent on them."""
    return [select(interpreter.path, number, math.nan) for number in start]


def _calibrated(arguments: list[Any]) -> np.ndarray:
    return np.array([[value_of(argument) for argument in arguments]])


def _reports(interpreter: "Interpreter") -> list[Unknown]:
    return [Unknown("a root finder gives only its root, residuals and exit flag", interpreter.place)] * 2


def _options(interpreter: "Interpreter", count: int, *settings: Value) -> Struct:
    return Struct({}, Unknown("the options of a root finder are not kept", interpreter.place))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fsolve": _fsolve,
    "csolve": _csolve,
    "dynare_solve": _dynare_solve,
    "lsqnonlin": _lsqnonlin,
    "fzero": _fzero,
    "optimset": _options,
    "optimoptions": _options,
}
