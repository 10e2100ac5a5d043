"""MATLAB's functions that work entry by entry. Each takes plain and traced numbers alike."""

import math
import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import special

from dsge.derivatives.operations import UNDETERMINED, Op
from dsge.matlab import complex_roots
from dsge.matlab.arrays import (
    ARRAY_FUNCTIONS,
    combine,
    elementwise,
    logical_not,
    only_real,
    stacked,
)
from dsge.matlab.tracing import Number, all_of, any_of, compare, negate, operate, select, truth
from dsge.matlab.values import (
    Array,
    Value,
    entries,
    real,
    scalar,
    whole,
)

ZERO, ONE = np.zeros((1, 1)), np.ones((1, 1))


def is_nan(x: Number) -> Number:
    return negate(compare(Op.EQ, x, x))


def _operation(name: str) -> Callable[..., Array]:
    function = getattr(special if name.startswith("erf") else np, name)
    return elementwise(only_real(function), partial(operate, Op[name.upper()]))


_OPERATIONS = {op.name.lower(): _operation(op.name.lower()) for op in Op if Op.SQRT <= op <= Op.SIGN}
absolute, _exp, _log, square_root = (_OPERATIONS[name] for name in ("abs", "exp", "log", "sqrt"))
_isnan = elementwise(np.isnan, is_nan)
_isinf = elementwise(np.isinf, lambda x: compare(Op.EQ, operate(Op.ABS, x), math.inf))
_isfinite = elementwise(np.isfinite, lambda x: compare(Op.LT, operate(Op.ABS, x), math.inf))


def _isreal(x: Value) -> Number:
    if complex_roots.are_complex(x):
        return negate(any_of(entries(x.parts[1])))
    return all_of(operate(Op.ISREAL, number, logical=True) for number in entries(x))


_imag = elementwise(np.zeros_like, lambda x: select(_isreal(scalar(x)), 0.0, UNDETERMINED))
_real = elementwise(np.asarray, lambda x: select(_isreal(scalar(x)), x, UNDETERMINED))


def _standardised(x: Value, mean: Value = ZERO, std: Value = ONE) -> Array:
    return combine("./", combine("-", x, mean), std)


def _normcdf(*arguments: Value) -> Array:
    return combine("/", _OPERATIONS["erfc"](combine("/", _standardised(*arguments), scalar(-math.sqrt(2)))), 2 * ONE)


def _normpdf(x: Value, mean: Value = ZERO, std: Value = ONE) -> Array:
    kernel = _exp(combine("/", combine(".^", _standardised(x, mean, std), 2 * ONE), -2 * ONE))
    return combine("./", kernel, combine("*", std, scalar(math.sqrt(2 * math.pi))))


def _norminv(p: Value, mean: Value = ZERO, std: Value = ONE) -> Array:
    z = combine("*", stacked("erfcinv", combine("*", p, 2 * ONE)), scalar(-math.sqrt(2)))
    return combine("+", mean, combine(".*", std, z))


def _nthroot(x: Value, n: Value) -> Array:
    size = combine(".^", absolute(x), combine("./", ONE, n))
    return combine(".*", _OPERATIONS["sign"](x), size) if whole(n) % 2 else combine(".^", x, combine("./", ONE, n))


def _polyval(coefficients: Value, x: Value) -> Array:
    return reduce(lambda value, c: combine("+", combine(".*", value, x), scalar(c)), entries(coefficients), ZERO)


_OPERATORS = {
    "plus": "+",
    "minus": "-",
    "times": ".*",
    "rdivide": "./",
    "power": ".^",
    "mtimes": "*",
    "and": "&",
    "or": "|",
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **_OPERATIONS,
    **{name: partial(stacked, name) for name in ARRAY_FUNCTIONS if " " not in name},
    **{name: partial(combine, sign) for name, sign in _OPERATORS.items()},
    "pi": lambda: math.pi,
    "eps": lambda: sys.float_info.epsilon,
    "realmax": lambda: sys.float_info.max,
    "realmin": lambda: sys.float_info.min,
    "ln": _log,
    "nthroot": _nthroot,
    "normcdf": _normcdf,
    "normpdf": _normpdf,
    "norminv": _norminv,
    "logncdf": lambda x, *moments: _normcdf(_log(x), *moments),
    "lognpdf": lambda x, *moments: combine("./", _normpdf(_log(x), *moments), x),
    "logninv": lambda *arguments: _exp(_norminv(*arguments)),
    "polyval": _polyval,
    "abs": lambda x: complex_roots.modulus(x) if complex_roots.are_complex(x) else absolute(x),
    "real": lambda x: x.parts[0] if complex_roots.are_complex(x) else _real(x),
    "double": lambda x: elementwise(
        lambda x: x, lambda x: select(x, 1.0, 0.0) if getattr(x, "is_logical", False) else x
    )(x),
    "full": real,
    "imag": lambda x: x.parts[1] if complex_roots.are_complex(x) else _imag(x),
    "isreal": _isreal,
    "isnan": _isnan,
    "isinf": _isinf,
    "isfinite": _isfinite,
    "not": logical_not,
    "logical": elementwise(lambda x: x != 0, truth),
}
