"""The value of an expression: operators, subscripts and the search for the function that a name means."""

import math
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dsge.errors import Place
from dsge.matlab import arrays, complex_roots, library, subscripts
from dsge.matlab.branches import Refusal, Scope, State
from dsge.matlab.files import Files
from dsge.matlab.lexicon import HARMLESS
from dsge.matlab.library.python import call_python
from dsge.matlab.syntax import (
    Chain,
    Expression,
    Function,
    Lambda,
    Matrix,
    Origin,
    Program,
    Range,
    Reference,
    Subscript,
    Unary,
)
from dsge.matlab.tracing import MAX_OPERATIONS, Number, Trace, Traced, all_of, both, either, negate
from dsge.matlab.values import (
    EMPTY,
    Cell,
    Handle,
    OverLimit,
    Unknown,
    Value,
    entries,
    is_text,
    is_traced,
    known,
    numeric,
    objects,
    plain,
    scalar,
    shape_of,
    single,
    text_of,
)

MAX_STEPS = 500_000
"""A step is a statement, an operator or a call, or the handling of `ENTRIES_A_STEP` plain numbers."""
ENTRIES_A_STEP = 100
MAX_SECONDS = 60
"""Processor time. It bounds what steps do not measure, such as the work of nested root finders."""
MAX_CALL_DEPTH = 32
_MINUS_ONE = np.array([[-1.0]])


@dataclass
class Frame:
    """A call of a function, or the base workspace."""

    program: Program
    function: Function | None = None
    counts: tuple[int, int] = (0, 0)
    """nargin and nargout."""
    global_names: set[str] = field(default_factory=set)


class Evaluator(ABC):
    def __init__(self, files: Files, python: Mapping[str, Callable[..., Any]]) -> None:
        self.files, self.python = files, python
        weak = weakref.proxy(self)  # a cycle through an array of traced numbers would never be collected
        self.trace = Trace(lambda number: weak._assume(number), lambda: weak._refuse_length())
        self.frames = [Frame(Program())]
        self.scopes: list[Scope] = [{}, {}]
        self.path: Number = True
        self.origin = Origin(Place(""), 0, "", ())
        """The statement that is being followed."""
        self.supply: Callable[[str], Value | None] = lambda name: None
        """Gives a value for a name that the base workspace lacks."""
        self.guards: list[Number] = []
        """Zeros that refuse the model if a draw breaks an assumption."""
        self._ends: list[int | Unknown] = []
        self.allow(MAX_STEPS)

    @abstractmethod
    def call_function(self, function: Function, arguments: list[Value], count: int) -> list[Value]: ...

    @abstractmethod
    def run_script(self, program: Program) -> None: ...

    @property
    def place(self) -> Place:
        return self.origin.place

    def allow(self, steps: int) -> None:
        self._steps_left: float = steps
        self.trace.limit = len(self.trace.graph.nodes) + MAX_OPERATIONS * steps // MAX_STEPS
        self._deadline = time.thread_time() + MAX_SECONDS

    def spend(self, steps: float) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise OverLimit(f"the code takes over {MAX_STEPS:,} steps", self.place)
        if steps > 20 and time.thread_time() > self._deadline:
            raise OverLimit(f"the code takes over {MAX_SECONDS} seconds", self.place)

    def state(self) -> State:
        self.spend(sum(map(len, self.scopes)) / ENTRIES_A_STEP)
        return State(self.path, [dict(scope) for scope in self.scopes])

    def resume(self, state: State | None) -> None:
        self.path = False if state is None else state.path
        if state is not None:
            self.scopes = [dict(scope) for scope in state.scopes[: len(self.scopes)]]

    def scope_of(self, name: str) -> Scope:
        return self.scopes[0 if name in self.frames[-1].global_names else -1]

    def variable(self, name: str) -> Value | None:
        value = self.scope_of(name).get(name)
        if self.frames[-1] is self.frames[0] and (
            value is None or (isinstance(value, Unknown) and value.missing == name)
        ):
            return supplied if (supplied := self.supply(name)) is not None else value
        return value

    def evaluate(self, expression: Expression) -> Value:
        if isinstance(expression, np.ndarray):
            return expression
        if not (found := self.values(expression)):
            raise ValueError("this gives no value")
        return found[0]

    def values(self, expression: Expression, count: int = 1) -> list[Value]:
        """The results of a call that is asked for `count` of them, the items of `cell{:}`, or else one value."""
        match expression:
            case Reference():
                return self._reference(expression, count)
            case Chain():
                return [self._chain(expression)]
            case Unary(signs, operand):
                value = self.evaluate(operand)
                for sign in reversed(signs):
                    factor = _MINUS_ONE if sign == "-" else -_MINUS_ONE
                    value = self.charge(
                        arrays.logical_not(value) if sign == "~" else complex_roots.combine(".*", value, factor)
                    )
                return [value]
            case Range(bounds):
                arguments = [numeric(self.evaluate(bound)) for bound in bounds]
                if not all(each.size for each in arguments):
                    return [np.empty((1, 0))]
                first, *stride, last = (float(plain(each[:1, :1]).item()) for each in arguments)  # as in 1:size(x)
                return [self.charge(arrays.span(first, stride[0] if stride else 1.0, last))]
            case Matrix(rows, is_cell):
                parts = [self.arguments(row) for row in rows if row]
                if is_cell:
                    parts = [[Cell(objects([item])[None]) for item in row] for row in parts]
                joined = arrays.join([self.charge(arrays.join(row, axis=1)) for row in parts], axis=0)
                return [self.charge(Cell(EMPTY.astype(object)) if is_cell and not parts else joined)]
            case Lambda():
                return [self._handle(expression)]
        return [expression]

    def arguments(self, expressions: tuple[Expression, ...]) -> list[Value]:
        return [value for expression in expressions for value in self.values(expression)]

    def indices(self, value: Value, subscript: Subscript) -> list[Value]:
        """What stands between the brackets after `value`, where `end` is its length along that index."""
        found, count = [], len(subscript.arguments)
        for position, expression in enumerate(subscript.arguments):
            if isinstance(value, Unknown):
                self._ends.append(value)
            else:
                self._ends.append(math.prod(shape_of(value)) if count == 1 else (*shape_of(value), 1)[min(position, 2)])
            try:
                found += self.values(expression)
            finally:
                self._ends.pop()
        return found

    def condition(self, value: Value) -> Number:
        array = numeric(value)
        return all_of(entries(array)) if is_traced(array) else bool(array.size and array.all())

    def call(self, function: Value, arguments: list[Value], count: int = 1) -> list[Value]:
        """Call a handle, or the function that a text names."""
        if not isinstance(known(function), Handle):
            return self._call_name(text_of(function), arguments, count, self.frames[-1].program)
        parameters, body = function.definition
        if parameters is None:
            return self._call_name(body, arguments, count, function.program)
        self.enter(Frame(function.program), {**function.captured, **self.bind(parameters, arguments)})
        try:
            return self.values(body, count)
        finally:
            self.leave()

    def bind(self, parameters: tuple[str, ...], arguments: list[Value]) -> Scope:
        if parameters[-1:] == ("varargin",):
            rest = Cell(objects(arguments[len(parameters) - 1 :])[None])
            return dict(zip(parameters[:-1], arguments, strict=False), varargin=rest)
        if len(arguments) > len(parameters):
            raise ValueError(f"a function of {len(parameters)} arguments is given {len(arguments)}")
        return dict(zip(parameters, arguments, strict=False))

    def enter(self, frame: Frame, variables: Scope) -> None:
        if len(self.frames) > MAX_CALL_DEPTH:
            raise OverLimit(f"calls are nested over {MAX_CALL_DEPTH} deep", self.place)
        self.spend(1 + len(variables) / ENTRIES_A_STEP)
        self.frames.append(frame)
        self.scopes.append(variables)

    def leave(self) -> Scope:
        self.frames.pop()
        return self.scopes.pop()

    def charge(self, value: Value) -> Value:
        size = value.items.size if isinstance(value, Cell) else value.size if isinstance(value, np.ndarray) else 0
        self.spend(1 + (size if is_traced(value) else size / ENTRIES_A_STEP))
        return value

    def refuse_where(self, reached: Number, reason: str, place: Place) -> None:
        if isinstance(reached, Traced):
            self.guards.append(Refusal(reason, place).where(reached))

    def _refuse_length(self) -> None:
        raise OverLimit(f"over {MAX_OPERATIONS:,} operations depend on the parameters", self.place)

    def _assume(self, number: Traced) -> None:
        if number.depth or math.isnan(number.value):
            raise ValueError("a size, an index or a text depends on a value that is not known in advance")
        differs = negate(single(arrays.combine("==", scalar(number), scalar(number.value))))
        path = True if isinstance(self.path, Traced) and self.path.depth else self.path
        self.refuse_where(both(path, differs), "a size, an index or a text changes with the parameters", self.place)

    def _chain(self, chain: Chain) -> Value:
        value = self.evaluate(chain.first)
        for sign, operand in chain.rest:
            if sign == "'":
                value = (complex_roots.conjugate_transpose if complex_roots.are_complex(value) else arrays.transpose)(
                    value
                )
            elif sign not in ("&&", "||"):
                value = complex_roots.combine(sign, value, self.evaluate(operand))
            elif (left := self.condition(value)) is (sign == "||"):
                return scalar(left)
            else:
                value = scalar((either if sign == "||" else both)(left, self.condition(self.evaluate(operand))))
            self.charge(value)
        return value

    def _handle(self, definition: Lambda) -> Handle:
        names, frame = self.origin.names, self.frames[-1]
        if frame.function is None and frame is not self.frames[0]:  # in an anonymous function, written elsewhere
            names = tuple(self.scopes[-1])
        found = {name: self.variable(name) for name in names if name not in (definition.parameters or ())}
        self.spend(len(found))
        captured = {name: value for name, value in found.items() if value is not None}
        return Handle(definition, self.frames[-1].program, captured)

    def _reference(self, reference: Reference, count: int) -> list[Value]:
        name, rest = reference.name, list(reference.subscripts)
        if name == "end" and self._ends:
            found = [scalar(float(known(self._ends[-1])))]
        elif (value := self.variable(name)) is not None:
            found = [value]
        else:
            member = rest[0].arguments[0] if rest and rest[0].bracket == "." else None
            if is_text(member) and self.files.code(in_package := f"{name}.{text_of(member)}"):
                name, rest = in_package, rest[1:]
            arguments = self.arguments(rest.pop(0).arguments) if rest and rest[0].bracket == "(" else []
            found = self._call_name(name, arguments, 1 if rest else count, self.frames[-1].program)
        for subscript in rest:
            if len(found) != 1:
                raise ValueError("a subscript needs one value before it")
            if isinstance(found[0], Handle) and subscript.bracket == "(":
                found = self.call(found[0], self.arguments(subscript.arguments), count)
            elif not isinstance(found[0], Unknown):
                found = subscripts.read(found[0], subscript.bracket, self.indices(found[0], subscript))
                self.spend(len(found))
                if subscript.bracket == "(":
                    self.charge(found[0])
        if found and isinstance(found[0], Unknown) and found[0].place.line is None:  # a field of M_, oo_ or options_
            return [Unknown(found[0].reason, self.place, found[0].missing)]
        return found

    def _call_name(self, name: str, arguments: list[Value], count: int, program: Program) -> list[Value]:
        """A Python function stands in for a file. Our root finders also do, as copies of csolve.m often lie about."""
        self.spend(1)
        path, builtin = self.files.code(name), library.FUNCTIONS.get(name)
        python = self.python.get(name.replace(".", "_"))
        if name in program.functions:
            return self.call_function(program.functions[name], arguments, count)
        if builtin and (path is None or name in library.NEVER_REPLACED):
            return self._call_builtin(name, builtin, arguments, count)
        if python:
            return call_python(name, python, arguments, count)
        if path is None:
            if arguments or name in HARMLESS:
                return [
                    Unknown(
                        f"'{name[:40]}' is neither a file beside the model nor a function that redform knows",
                        self.place,
                    )
                ]
            return [Unknown(f"'{name[:40]}' has no value", self.place, name)]
        if not (found := self.files.program(path)).statements and found.functions:
            return self.call_function(next(iter(found.functions.values())), arguments, count)
        if arguments or count:
            raise ValueError(f"{path.name} is a script, not a function")
        self.run_script(found)
        return []

    def _call_builtin(self, name: str, builtin: library.Builtin, arguments: list[Value], count: int) -> list[Value]:
        for argument in arguments:
            self.charge(argument)
        try:
            found = builtin(self, count, *arguments)
        except TypeError:
            if not arguments:  # beta, gamma or psi, meant as a variable
                return [Unknown(f"'{name}' has no value", self.place, name)]
            raise ValueError(f"{name} is not supported with these {len(arguments)} arguments") from None
        results = found[: max(count, 1)] if isinstance(found, tuple) else () if found is None else (found,)
        return [self.charge(scalar(each) if isinstance(each, float | int | Traced) else each) for each in results]
