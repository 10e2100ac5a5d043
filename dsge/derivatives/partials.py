"""The partial derivatives of each operation, as expressions in its arguments."""

from functools import cache

import symengine as se

from dsge.derivatives.operations import Op
from dsge.specification import Expression


def placeholders(count: int) -> list[Expression]:
    """The symbols that stand for an operation's arguments."""
    return [se.Symbol(f"argument {position}") for position in range(count)]


@cache
def partials(op: Op) -> tuple[Expression, ...]:
    """One derivative for each argument. Kinks are as Dynare 5.3 computes them: a tie follows the second argument."""
    a, b = placeholders(2)
    lt, le, ne, cbrt = map(se.Function, ["lt", "le", "ne", "cbrt"])
    match op:
        case Op.POW:  # a^0 has slope zero, also at a = 0
            return b * a ** (b - ne(b, 0)), a**b * se.log(a)
        case Op.CBRT:
            return (1 / (3 * cbrt(a) ** 2),)
        case Op.ABS:
            return (se.sign(a),)
        case Op.MAX:
            return lt(b, a), le(a, b)
        case Op.MIN:
            return lt(a, b), le(b, a)
        case Op.WHERE:
            return se.S.Zero, se.Function("where")(a, 1)
        case Op.SIGN | Op.LT | Op.LE | Op.EQ | Op.NE | Op.ISREAL:
            return se.S.Zero, se.S.Zero
    return (getattr(se, op.name.lower())(a).diff(a),)
