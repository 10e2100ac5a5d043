"""MATLAB's operators and concatenation, on arrays of plain and traced numbers alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, special

from dsge.derivatives.operations import COMPLEX, UNDETERMINED, Op, mark
from dsge.derivatives.tape import BatchFunction
from dsge.matlab.tracing import NOT_REAL, Number, Traced, both, compare, either, negate, operate, value_of
from dsge.matlab.values import (
    EMPTY,
    MAX_OBJECTS,
    Array,
    Cell,
    Value,
    entries,
    from_entries,
    is_text,
    known,
    numeric,
    objects,
    plain,
    real,
    require_small,
    settled,
    shape_of,
)

MAX_MATRIX = 500
"""The rows or columns of a matrix that is inverted or decomposed."""
_ROUNDING = 1e-10
"""Lets 0:0.1:0.3 reach its end."""


def elementwise(plain: Callable[..., Array], traced: Callable[..., Number]) -> Callable[..., Array]:
    """A function of arrays, from its forms for arrays of floats and for single traced numbers."""

    def function(*values: Value) -> Array:
        arrays = [real(value) for value in values]
        is_plain = all(array.dtype != object for array in arrays)
        if any(array.size != 1 for array in arrays):
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
            require_small(*shape) if is_plain else require_small(*shape, limit=MAX_OBJECTS)
        return plain(*arrays) if is_plain else settled(np.frompyfunc(traced, len(arrays), 1)(*arrays))

    return function


def only_real(function: Callable[..., Array]) -> Callable[..., Array]:
    """For a function of plain numbers that NumPy makes NaN where MATLAB's result is complex."""

    def checked(*arguments: Array) -> Array:
        if (np.isnan(result := function(*arguments)) & np.isfinite(sum(arguments))).any():
            raise ValueError(NOT_REAL)
        return result

    return checked


def _power(base: Number, exponent: Number) -> Number:
    return base * base if not isinstance(exponent, Traced) and exponent == 2 else operate(Op.POW, base, exponent)


logical_not = elementwise(lambda x: x == 0, negate)
_ELEMENTWISE = {
    "+": elementwise(np.add, partial(operate, Op.ADD)),
    "-": elementwise(np.subtract, lambda a, b: a - b),
    ".*": elementwise(np.multiply, partial(operate, Op.MUL)),
    "./": elementwise(np.divide, partial(operate, Op.DIV)),
    ".\\": elementwise(lambda a, b: b / a, lambda a, b: operate(Op.DIV, b, a)),
    ".^": elementwise(only_real(np.power), _power),
    "<": elementwise(np.less, partial(compare, Op.LT)),
    "<=": elementwise(np.less_equal, partial(compare, Op.LE)),
    ">": elementwise(np.greater, lambda a, b: compare(Op.LT, b, a)),
    ">=": elementwise(np.greater_equal, lambda a, b: compare(Op.LE, b, a)),
    "==": elementwise(np.equal, partial(compare, Op.EQ)),
    "~=": elementwise(np.not_equal, lambda a, b: negate(compare(Op.EQ, a, b))),
    "&": elementwise(np.logical_and, both),
    "|": elementwise(np.logical_or, either),
}


def combine(sign: str, left: Value, right: Value) -> Array:
    if sign in _ELEMENTWISE:
        return _ELEMENTWISE[sign](left, right)
    a, b = real(left), real(right)
    if sign == "*" and a.size != 1 and b.size != 1:
        require_small(*a.shape, b.shape[1], limit=MAX_OBJECTS if object in (a.dtype, b.dtype) else MAX_MATRIX**3)
        require_small(len(a), b.shape[1])
        return settled(a @ b)
    if sign == "/" and b.size != 1:
        return combine("\\", b.T, a.T).T
    if sign == "\\" and a.size != 1:
        return stacked("solve" if len(a) == a.shape[1] else "least squares", a, b)
    if sign == "^" and (a.size, b.size) != (1, 1):
        return stacked("matrix power", a, b)
    return _ELEMENTWISE[f".{sign}"](a, b)


def transpose(value: Value) -> Value:
    if isinstance(known(value), Cell):
        return Cell(value.items.T)
    return value.T if isinstance(value, np.ndarray) else value


def span(first: float, stride: float, last: float) -> Array:
    """first:stride:last."""
    count = (last - first) / stride + 1 + _ROUNDING if stride else 0
    require_small(count)
    return first + stride * np.arange(math.floor(max(count, 0)))[None]


def join(parts: list[Value], axis: int) -> Value:
    if len(parts) == 1:
        return known(parts[0])
    parts = [part for part in parts if 0 not in shape_of(part)] or parts[:1]
    require_small(sum(math.prod(shape_of(part)) for part in parts))
    if is_cell := any(isinstance(part, Cell) for part in parts):
        parts = [part.items if isinstance(part, Cell) else objects([part])[None] for part in parts]
        require_small(sum(part.size for part in parts), limit=MAX_OBJECTS)
    elif any(map(is_text, parts)):
        parts = [part if is_text(part) else plain(part).astype(np.uint16).astype("u4").view("U1") for part in parts]
    else:
        parts = [numeric(part) for part in parts]
    if len({part.shape[1 - axis] for part in parts}) > 1:
        raise ValueError("the rows of the matrix are not all as long as each other")
    whole = np.concatenate(parts, axis) if parts else EMPTY
    return Cell(whole) if is_cell else settled(whole)


def _matrix_power(a: Array, exponent: Array) -> Array:
    if exponent.shape[1:] != (1, 1) or not (np.abs(exponent) <= 2**20).all() or (exponent % 1).any():
        raise ValueError("'^' raises a matrix only to a whole number; '.^' works entry by entry")
    return np.array([np.linalg.matrix_power(each, int(n.item())) for each, n in zip(a, exponent, strict=True)])


def _eigenvalues(a: Array) -> Array:
    """The columns are the real and the imaginary parts. They ascend for a symmetric matrix."""
    values = np.linalg.eigvals(a)
    symmetric = (a == a.mT).all(axis=(1, 2))[:, None]
    values = np.where(symmetric, np.sort(values.real), values)
    return np.stack([values.real, values.imag], axis=-1)


def _polynomial_roots(coefficients: Array) -> Array:
    flat = coefficients.reshape(len(coefficients), -1)
    companion = np.tile(np.eye(flat.shape[1] - 1, k=-1), (len(flat), 1, 1))
    companion[:, 0] = -flat[:, 1:] / flat[:, :1]
    return _eigenvalues(companion)


def _interpolate(x: Array, y: Array, points: Array) -> Array:
    rows = zip(points, x.reshape(len(x), -1), y.reshape(len(y), -1), strict=True)
    return np.array([np.interp(at, a[np.argsort(a)], b[np.argsort(a)], np.nan, np.nan) for at, a, b in rows])


MATRIX_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "solve": np.linalg.solve,
    "least squares": lambda a, b: np.linalg.pinv(a) @ b,
    "matrix power": _matrix_power,
    "inv": np.linalg.inv,
    "pinv": np.linalg.pinv,
    "det": lambda a: np.linalg.det(a)[:, None, None],
    "rcond": lambda a: 1 / np.linalg.cond(a, 1)[:, None, None],
    "cond": lambda a: np.linalg.cond(a)[:, None, None],
    "rank": lambda a: np.linalg.matrix_rank(a)[:, None, None] * 1.0,
    "chol": lambda a: np.linalg.cholesky(a.mT).mT,
    "expm": linalg.expm,
    "eig": _eigenvalues,
    "roots": _polynomial_roots,
    "matrix norm": lambda a: np.linalg.norm(a, 2, axis=(1, 2), keepdims=True),
}
_LOGS = "log1p", "log2", "log10"
ARRAY_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "expm1", *_LOGS)},
    **{name: getattr(special, name) for name in ("gamma", "gammaln", "erfinv", "erfcinv", "beta", "betaln", "psi")},
    "fix": np.trunc,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "mod": lambda x, y: np.asarray(np.where(y == 0, x, np.mod(x, y))),
    "rem": np.fmod,
    "atan2": np.arctan2,
    "factorial": special.factorial,
    "gammainc": lambda x, a: special.gammainc(a, x),
    "betainc": lambda x, a, b: special.betainc(a, b, x),
    "interp1": _interpolate,
    "sort columns": lambda x: np.sort(x, axis=1),
    "median of columns": lambda x: np.median(x, axis=1, keepdims=True) if x.size else np.full((len(x), 1, 1), np.nan),
}
"""With `MATRIX_FUNCTIONS`, those that are no operation of a tape. Each takes and returns (draw, row, column)."""
_N_ARGUMENTS = {"betainc": 3, "interp1": 3} | dict.fromkeys(
    ["solve", "least squares", "matrix power", "beta", "betaln", "mod", "rem", "atan2", "gammainc"], 2
)


@dataclass(frozen=True)
class _Stacked(BatchFunction):
    name: str
    shapes: tuple[tuple[int, ...], ...]
    size: int

    @property
    def key(self) -> str:
        return f"{self.name}{self.shapes}"

    def batch(self, arguments: Array) -> Array:
        count, ends = len(arguments), np.cumsum([math.prod(shape) for shape in self.shapes])
        parts = zip(np.split(arguments, ends[:-1], axis=1), self.shapes, strict=True)
        try:
            results = _function(self.name)(*(part.reshape(count, *shape[::-1]).mT for part, shape in parts))
            results = results.mT.reshape(count, self.size)
        except ValueError:  # such as one singular matrix, which must not fail the other draws
            if count <= 1:
                return np.full((count, self.size), UNDETERMINED)
            return np.concatenate([self.batch(half) for half in np.array_split(arguments, 2)])
        if self.name in _LOGS:
            results = np.where(np.isnan(results) & ~np.isnan(arguments), COMPLEX, results)
        return np.where((mark(arguments) > 0).any(axis=1, keepdims=True), UNDETERMINED, results)


def _function(name: str) -> Callable[..., Array]:
    return MATRIX_FUNCTIONS.get(name) or ARRAY_FUNCTIONS[name]


def stacked(name: str, *values: Value) -> Array:
    """Apply one of `MATRIX_FUNCTIONS` or `ARRAY_FUNCTIONS`."""
    arrays = [real(value) for value in values]
    if len(arrays) != _N_ARGUMENTS.get(name, 1):  # NumPy would take another one for the place of its result
        raise TypeError
    if name in MATRIX_FUNCTIONS and max(arrays[0].shape) > MAX_MATRIX:
        raise ValueError(f"a matrix that is inverted or decomposed may have up to {MAX_MATRIX} rows and columns")
    require_small(*(max(array.shape[axis] for array in arrays) for axis in (0, 1)))
    if all(array.dtype != object for array in arrays):
        return (only_real(_function(name)) if name in _LOGS else _function(name))(*(each[None] for each in arrays))[0]
    numbers: list[Any] = [number for array in arrays for number in entries(array)]
    calibrated = [np.vectorize(value_of, [float])(array)[None] for array in arrays]
    if not all(np.isfinite(array).all() for array in calibrated):  # only the shape of the result is wanted
        calibrated = [np.where(np.isfinite(array), array, 1 + np.eye(*array.shape[1:])) for array in calibrated]
    shape = _function(name)(*calibrated).shape[1:]
    require_small(len(numbers), *shape)
    function = _Stacked(name, tuple(array.shape for array in arrays), math.prod(shape))
    results = function.batch(np.array([list(map(value_of, numbers))]))[0].tolist()
    trace = next(number.trace for number in numbers if isinstance(number, Traced))
    return from_entries(trace.call(function, numbers, results), shape)
