"""Operators and built-in functions, each on numbers and on SymEngine's expressions.

Numbers never go through SymEngine: they follow IEEE arithmetic, and cannot grow into huge exact integers.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import symengine as se
from scipy import special

from dsge.derivatives.operations import UNDETERMINED, is_marked
from dsge.specification import Expression

Value = float | Expression


@dataclass(frozen=True)
class Builtin:
    numeric: Callable[..., Any]
    symbolic: Callable[..., Expression]
    arities: tuple[int, ...] = (1,)

    def __call__(self, *values: Value) -> Value:
        if all(isinstance(value, float) for value in values):
            with np.errstate(all="ignore"):
                number = float(self.numeric(*values))
            is_complex = math.isnan(number) and any(values) and math.isfinite(sum(values))
            return UNDETERMINED if is_complex or any(map(is_marked, values)) else number
        result = self.symbolic(*map(symbolic, values))
        if result.is_Number:  # the names have cancelled
            return float(result) if result.is_real else math.nan
        return result


def symbolic(value: Value) -> Expression:
    """Zero and one are exact, so that SymEngine drops the terms and factors that they stand for."""
    if not isinstance(value, float):
        return value
    return se.Integer(int(value)) if value in (-1, 0, 1) else se.RealDouble(value)


def _power(base: Expression, exponent: Expression) -> Expression:
    # A whole exponent is cheaper to evaluate, but SymEngine would raise a product's coefficient to it exactly.
    whole = exponent.is_Number and abs(float(exponent)) <= 16 and float(exponent).is_integer()
    return base ** se.Integer(int(exponent)) if whole and (base.is_Symbol or base.is_Add) else base**exponent


def _normal(of_z: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, mean=0.0, std=1.0: of_z(divide(x - mean, std), std)


def _kinked(name: str, numeric: Callable[..., Any], arity: int = 2) -> Builtin:
    """Left as a bare symbol, as the solver gives it Dynare's derivative at the kink."""
    return Builtin(numeric, se.Function(name), (arity,))


_ROOT_2, _ROOT_2_PI = math.sqrt(2), math.sqrt(2 * math.pi)

OPERATORS = {
    "*": Builtin(operator.mul, operator.mul),
    "/": Builtin(np.divide, operator.truediv),
    "^": Builtin(np.power, _power),
    "<": _kinked("lt", operator.lt),
    "<=": _kinked("le", operator.le),
    ">": _kinked("gt", operator.gt),
    ">=": _kinked("ge", operator.ge),
    "==": _kinked("eq", operator.eq),
    "!=": _kinked("ne", operator.ne),
    "~=": _kinked("ne", operator.ne),
}
add = Builtin(lambda *terms: reduce(operator.add, terms), se.Add)
multiply, divide = OPERATORS["*"], OPERATORS["/"]

FUNCTIONS = {
    **{
        name: Builtin(getattr(np, name), getattr(se, name))
        for name in "exp log sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split()  # noqa: SIM905
    },
    "ln": Builtin(np.log, se.log),
    "log10": Builtin(np.log10, lambda x: se.log(x) / math.log(10)),
    "erf": Builtin(special.erf, se.erf),
    "erfc": Builtin(special.erfc, se.erfc),
    "normcdf": Builtin(_normal(lambda z, _: special.ndtr(z)), _normal(lambda z, _: se.erfc(-z / _ROOT_2) / 2), (1, 3)),
    "normpdf": Builtin(
        _normal(lambda z, std: np.exp(-z * z / 2) / (std * _ROOT_2_PI)),
        _normal(lambda z, std: se.exp(-z * z / 2) / (std * _ROOT_2_PI)),
        (1, 3),
    ),
    "cbrt": _kinked("cbrt", np.cbrt, 1),
    "abs": _kinked("abs", abs, 1),
    "sign": _kinked("sign", np.sign, 1),
    "max": _kinked("max", np.maximum),
    "min": _kinked("min", np.minimum),
}


def _round(x: float) -> float:
    return np.trunc(x + math.copysign(0.5, x))


def _mod(x: float, y: float) -> float:
    return np.mod(x, y) if y else x


def _norminv(p: float, mean: float = 0, std: float = 1) -> float:
    return mean + std * special.ndtri(p)


def _logncdf(x: float, mean: float = 0.0, std: float = 1.0) -> float:
    return FUNCTIONS["normcdf"].numeric(np.log(x), mean, std)


def _lognpdf(x: float, mean: float = 0.0, std: float = 1.0) -> float:
    return FUNCTIONS["normpdf"].numeric(np.log(x), mean, std) / x


MATLAB_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "log2", "log1p", "expm1", "power")},
    **{name: getattr(special, name) for name in ("gamma", "gammaln", "erfinv")},
    "fix": np.trunc,
    "round": _round,
    "mod": _mod,
    "norminv": _norminv,
    "logncdf": _logncdf,
    "lognpdf": _lognpdf,
}
"""Scalar functions that files borrow from MATLAB. They are treated like functions that the user supplies."""
