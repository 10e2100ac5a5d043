"""Conditions on the parameters. Both branches are followed, and their variables are then merged by selections."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dsge.derivatives.operations import UNDETERMINED
from dsge.derivatives.tape import BatchFunction
from dsge.errors import Place
from dsge.matlab.tracing import Number, Traced, any_of, select, value_of
from dsge.matlab.values import (
    MAX_OBJECTS,
    Array,
    Cell,
    Refused,
    Struct,
    Unknown,
    Value,
    from_entries,
    is_text,
    objects,
)

Scope = dict[str, Value]


class State(NamedTuple):
    path: Number
    """The condition under which the code gets here; False if it never does."""
    scopes: list[Scope]
    """The global variables, the base workspace, and then the variables of each function that is being called."""


class Failure(NamedTuple):
    """A call of `error`."""

    state: State
    place: Place


@dataclass
class Exits:
    """The states in which the code has left the innermost function and loop, or failed."""

    returns: list[State] = field(default_factory=list)
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.returns) + len(self.breaks) + len(self.continues) + len(self.failures)


@dataclass(frozen=True)
class Refusal(BatchFunction):
    """Refuses the model if a draw reaches code that cannot be followed. Its one argument says whether one does."""

    reason: str
    place: Place = field(compare=False)
    advice: str = "Hold the parameters behind it fixed, or write the function in Python."

    @property
    def key(self) -> str:
        return "refusal"

    def batch(self, arguments: Array) -> Array:
        if (arguments > 0).any():
            message = f"A draw needs MATLAB code that redform cannot follow: {self.reason}. {self.advice}"
            raise Refused(self.reason, self.place, message=message)
        return arguments  # zero, or a marked NaN where it is not known whether the draw gets here

    def where(self, reached: Traced) -> Number:
        """A zero that refuses the model when it is computed for a draw at which `reached` holds."""
        return reached.trace.call(self, [reached], [0 * reached.value])[0]


def merge(states: list[State], place: Place, conditions: list[Number] | None = None) -> State | None:
    """One state for several that exclude each other, told apart by `conditions` or else by their paths."""
    pairs = zip(states, conditions or [state.path for state in states], strict=True)
    if not (live := [(state, condition) for state, condition in pairs if state.path is not False]):
        return None
    merged = live[-1][0]
    for state, condition in reversed(live[:-1]):
        choice = _Choice(condition, (state.path, merged.path), place)
        scopes = [choice.fields(a, b) for a, b in zip(state.scopes, merged.scopes, strict=False)]
        merged = State(any_of([state.path, merged.path]), scopes)
    return merged


class _Choice(NamedTuple):
    condition: Number
    paths: tuple[Number, Number]
    place: Place

    def fields(self, a: Scope, b: Scope) -> Scope:
        return a | b | {name: self.value(a.get(name), b.get(name)) for name in a | b if a.get(name) is not b.get(name)}

    def value(self, a: Value | None, b: Value | None) -> Value:
        """None is a variable that the branch has not set. To use it there is an error, so it is a marked NaN."""
        if a is b or not isinstance(self.condition, Traced):
            return a if self.condition is not False and a is not None else b
        if isinstance(a, Struct) and isinstance(b, Struct):
            names = {**a.fields, **b.fields}
            sides = ({name: each.fields.get(name, each.others) for name in names} for each in (a, b))
            return Struct(self.fields(*sides), a.others or b.others)
        if isinstance(a, Cell) and isinstance(b, Cell) and a.items.shape == b.items.shape:
            return Cell(objects(map(self.value, a.items.flat, b.items.flat)).reshape(a.items.shape))
        if a is None or b is None:
            present: Value = b if a is None else a
            if not _holds_numbers(present):
                return present
            a, b = (np.full(present.shape, UNDETERMINED) if side is None else side for side in (a, b))
        if _holds_numbers(a) and _holds_numbers(b) and a.shape == b.shape:
            return from_entries(map(self._entry, a.ravel("F").tolist(), b.ravel("F").tolist()), a.shape)
        if is_text(a) and is_text(b) and np.array_equal(a, b):
            return a
        return self._as_calibrated(a, b)

    def _entry(self, a: Number | Unknown, b: Number | Unknown) -> Number | Unknown:
        if isinstance(a, Unknown) or isinstance(b, Unknown):
            kept = self._as_calibrated(
                *(side if isinstance(side, Unknown) else from_entries([side]) for side in (a, b))
            )
            return kept if isinstance(kept, Unknown) else kept.item()
        return select(self.condition, a, b)

    def _as_calibrated(self, a: Value, b: Value) -> Value:
        """For values that cannot be merged: that of the calibration's branch, which refuses a draw from the other."""
        kept, other, reached = (a, b, self.paths[1]) if value_of(self.condition) else (b, a, self.paths[0])
        if not isinstance(other, Unknown):
            other = Unknown("the size or the type of a variable depends on the parameters", self.place)
        if not _holds_numbers(kept) or not kept.size or not isinstance(reached, Traced):
            return kept if isinstance(kept, Unknown) else other
        guard = Refusal(other.reason, other.place).where(reached)
        return from_entries((x if isinstance(x, Unknown) else x + guard for x in kept.ravel("F").tolist()), kept.shape)


def _holds_numbers(value: Value) -> bool:
    return isinstance(value, np.ndarray) and not is_text(value) and value.size <= MAX_OBJECTS
