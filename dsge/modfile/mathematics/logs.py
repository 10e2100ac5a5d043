"""`var(log) y`, which asks for a further variable LOG_y."""

from collections.abc import Mapping
from dataclasses import replace

import symengine as se

from dsge.derivatives.equations import initial_values
from dsge.errors import ModelError, Place
from dsge.specification import Assignment, Equation, Specification, symbol


def with_logs(specification: Specification, declared: Mapping[str, Place]) -> Specification:
    """Each of the variables `declared` gets its log, by the equation exp(LOG_y) = y. The states stay in levels."""
    old, n = specification, len(specification.variables)
    logs = {f"LOG_{name}": (symbol(name), place) for name, place in declared.items() if name in old.variables}
    if not logs:
        return old
    if old.planner:
        return replace(old, notes=(*old.notes, f"Under optimal policy, var(log) does not add {', '.join(logs)}."))
    for name in sorted(logs.keys() & {*old.variables, *old.shocks, *old.parameters}):
        raise ModelError(f"var(log) adds the variable '{name}', which is declared too. Rename that.", logs[name][1])
    equations = (Equation(se.exp(symbol(name)) - y, place, name) for name, (y, place) in logs.items())
    values = [Assignment(name, se.log(y), place) for name, (y, place) in logs.items()]
    guessed = {f"LOG_{name}" for name, value in initial_values(old).items() if value > 0}
    return replace(
        old,
        variables=(*old.variables, *logs),
        equations=(*old.equations[:n], *equations, *old.equations[n:]),
        logs=tuple(logs),
        linear=False,
        steady_state_model=None if old.steady_state_model is None else (*old.steady_state_model, *values),
        initial_values=(*old.initial_values, *(each for each in values if each.name in guessed)),
    )
