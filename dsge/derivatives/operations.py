"""The operations that a tape may hold, and the kernel that runs them over a batch.

Arithmetic is real, and a result that would be complex is NaN. MATLAB's `max` and comparisons pass over a NaN, but not
over a complex number. So such a NaN is marked in its payload, the spare bits that sums and products hand on (IEEE 754),
and no operation turns a marked NaN into a number that could be wrong.
"""

import math
from enum import IntEnum, auto
from typing import Any

import numpy as np

from redform_core.compiled import kernel

_PLAIN_NAN, _WITHOUT_SIGN = 0x7FF8 << 48, 2**63 - 1
COMPLEX, UNDETERMINED = np.array([_PLAIN_NAN + 1, _PLAIN_NAN + 2]).view(float).tolist()
"""The marked NaNs: a complex number, and a value that follows from one, or from a failure, and may well be real."""


class Op(IntEnum):
    CONSTANT = auto()
    INPUT = auto()
    OUTPUT = auto()
    CALL = auto()
    """A Python function. The tape stops for it, so the kernel never sees one."""
    ADD = auto()
    MUL = auto()
    DIV = auto()
    POW = auto()
    SQRT = auto()
    CBRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN = auto()
    SINH = auto()
    COSH = auto()
    TANH = auto()
    ASINH = auto()
    ACOSH = auto()
    ATANH = auto()
    ERF = auto()
    ERFC = auto()
    ABS = auto()
    SIGN = auto()
    MAX = auto()
    MIN = auto()
    LT = auto()
    LE = auto()
    EQ = auto()
    NE = auto()
    WHERE = auto()
    """b where a is true, and zero where a is zero or NaN. Unlike a product, it discards a b that is undefined.

    Where a is a marked NaN, so is the result."""
    ISREAL = auto()


def mark(x: Any) -> Any:
    """Of a float or an array: 1 for `COMPLEX`, 2 for `UNDETERMINED`, 0 for a plain NaN, and less for any number."""
    return (np.asarray(x, float).view(np.int64) & _WITHOUT_SIGN) - _PLAIN_NAN


@kernel
def _mark(x: float) -> Any:
    return (np.float64(x).view(np.int64) & _WITHOUT_SIGN) - _PLAIN_NAN


def is_marked(x: float) -> bool:
    return math.isnan(x) and mark(x) > 0


@kernel
def run(
    steps: np.ndarray, constants: np.ndarray, inputs: np.ndarray, registers: np.ndarray, outputs: np.ndarray
) -> None:
    """Run a tape: for each step (operation, target, a, b), set registers[target] to the operation on registers a and b.

    `registers` is (register, draw), and `inputs` and `outputs` are (draw, column).
    """
    draws = len(inputs)
    for step in range(len(steps)):
        op, target, a, b = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        if op == Op.MUL:
            for draw in range(draws):
                registers[target, draw] = registers[a, draw] * registers[b, draw]
        elif op == Op.ADD:
            for draw in range(draws):
                registers[target, draw] = registers[a, draw] + registers[b, draw]
        elif op == Op.CONSTANT:
            for draw in range(draws):
                registers[target, draw] = constants[a]
        elif op == Op.INPUT:
            for draw in range(draws):
                registers[target, draw] = inputs[draw, a]
        elif op == Op.OUTPUT:
            for draw in range(draws):
                outputs[draw, target] = registers[a, draw]
        else:
            for draw in range(draws):
                registers[target, draw] = apply(op, registers[a, draw], registers[b, draw])


@kernel
def apply(op: int, a: float, b: float) -> float:
    """Any operation from DIV on."""
    if op == Op.DIV:
        return a / b
    first = _mark(a)
    if op == Op.WHERE:
        return UNDETERMINED if first > 0 else b if abs(a) > 0 else 0.0
    if op == Op.ISREAL:
        return UNDETERMINED if first > 1 else 1.0 * (first < 1)
    result = _real_result(op, a, b)
    if not math.isnan(result):
        return result
    highest = max(first, _mark(b))
    return math.nan if highest == 0 else COMPLEX if highest < 2 and op < Op.ABS else UNDETERMINED


@kernel
def _real_result(op: int, a: float, b: float) -> float:
    if op == Op.POW:
        return a**b
    if op == Op.EXP:
        return math.exp(a)
    if op == Op.LOG:
        return math.log(a)
    if op == Op.SQRT:
        return math.sqrt(a)
    if op == Op.CBRT:
        return math.copysign(abs(a) ** (1 / 3), a)
    if op == Op.SIN:
        return math.sin(a)
    if op == Op.COS:
        return math.cos(a)
    if op == Op.TAN:
        return math.tan(a)
    if op == Op.ASIN:
        return math.asin(a)
    if op == Op.ACOS:
        return math.acos(a)
    if op == Op.ATAN:
        return math.atan(a)
    if op == Op.SINH:
        return math.sinh(a)
    if op == Op.COSH:
        return math.cosh(a)
    if op == Op.TANH:
        return math.tanh(a)
    if op == Op.ASINH:
        return math.asinh(a)
    if op == Op.ACOSH:
        return math.acosh(a)
    if op == Op.ATANH:
        return math.atanh(a)
    if op == Op.ERF:
        return math.erf(a)
    if op == Op.ERFC:
        return math.erfc(a)
    if op == Op.ABS:
        return abs(a)
    # A comparison would turn the NaN of a failed draw into a number.
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if op == Op.SIGN:
        return 1.0 * (a > 0) - 1.0 * (a < 0)
    if op == Op.MAX:
        return a if a >= b else b
    if op == Op.MIN:
        return a if a <= b else b
    if op == Op.LT:
        return 1.0 * (a < b)
    if op == Op.LE:
        return 1.0 * (a <= b)
    if op == Op.EQ:
        return 1.0 * (a == b)
    return 1.0 * (a != b)
