"""Eigenvalues and the roots of polynomials, which may be complex.

They can be indexed, compared, weighted and taken apart by `real`, `imag` and `abs`, which is how code picks the one
that it wants. Anything else needs them to be real.
"""

from collections.abc import Callable

from dsge.derivatives.operations import COMPLEX, Op
from dsge.matlab import arrays
from dsge.matlab.tracing import compare, select
from dsge.matlab.values import Array, MaybeComplex, Value, entries, from_entries, is_traced, real, scalar


def from_parts(re: Array, im: Array) -> Array:
    if not is_traced(im) and not im.any():
        return re
    pairs = zip(entries(re), entries(im), strict=True)
    value = from_entries((select(compare(Op.EQ, b, 0.0), a, COMPLEX) for a, b in pairs), re.shape).view(MaybeComplex)
    value.parts = re, im
    return value


def are_complex(*values: Value) -> bool:
    return any(isinstance(value, MaybeComplex) and value.parts for value in values)


def parts(value: Value) -> tuple[Array, Array]:
    """The real part and the imaginary one."""
    return value.parts if are_complex(value) else (real(value), from_entries([0.0] * real(value).size, value.shape))


def of_each_part(function: Callable[[Array], Array], value: Value) -> Array:
    return from_parts(*map(function, parts(value)))


def modulus(value: Value) -> Array:
    squares = (arrays.combine(".*", part, part) for part in parts(value))
    return arrays.combine(".^", arrays.combine("+", *squares), scalar(0.5))


def conjugate_transpose(value: Value) -> Array:
    re, im = parts(value)
    return from_parts(re.T, arrays.combine("*", im.T, scalar(-1.0)))


def combine(sign: str, left: Value, right: Value) -> Array:
    """`arrays.combine`, where an operand may be complex. As in MATLAB, only real parts are ordered."""
    if not are_complex(left, right):
        return arrays.combine(sign, left, right)
    (a, b), (c, d), real_case = parts(left), parts(right), arrays.combine
    if sign in ("<", "<=", ">", ">="):
        return real_case(sign, a, c)
    if sign in ("==", "~="):
        return real_case("&" if sign == "==" else "|", real_case(sign, a, c), real_case(sign, b, d))
    if sign in ("+", "-"):
        return from_parts(real_case(sign, a, c), real_case(sign, b, d))
    if sign in ("*", ".*"):
        ac, bd, ad, bc = (real_case(sign, x, y) for x, y in ((a, c), (b, d), (a, d), (b, c)))
        return from_parts(real_case("-", ac, bd), real_case("+", ad, bc))
    return real_case(sign, left, right)
