"""Follow statements: assignments, conditions, loops and calls.

Two kinds of failure are kept apart. A value that cannot be worked out becomes `Unknown`, which matters only if it is
used. A statement whose effect cannot be bounded, such as a script that is not there, raises `Refused`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from dsge.errors import ModelError
from dsge.matlab import conditions, skipping, subscripts
from dsge.matlab.branches import Exits, Failure, State, merge
from dsge.matlab.expressions import ENTRIES_A_STEP, Evaluator, Frame
from dsge.matlab.files import Files
from dsge.matlab.lexicon import HARMLESS
from dsge.matlab.loops import run_loop
from dsge.matlab.syntax import (
    Block,
    Clause,
    Function,
    Keyword,
    Origin,
    Program,
    Reference,
    Simple,
    Statement,
    Subscript,
    Unparsed,
    leaves,
)
from dsge.matlab.tracing import Number, Traced, both, negate, value_of
from dsge.matlab.values import (
    EMPTY,
    NUMERICAL_ERRORS,
    Cell,
    OverLimit,
    Refused,
    Struct,
    Unknown,
    Value,
    known,
)

_MOVES_AN_ENTRY = 50
"""An array is copied whole when a part of it is set, which is quick and keeps no memory."""


class _Stopped(Exception):
    """Leaves an expression when every path through a function in it has failed."""


class Interpreter(Evaluator):
    def __init__(
        self, files: Files, python: Mapping[str, Callable[..., Any]], passed_over: frozenset[str] = frozenset()
    ) -> None:
        """`passed_over` are the commands that do nothing in the base workspace, besides the harmless ones."""
        super().__init__(files, python)
        self.exits = Exits()
        self.depth = 0
        """How many root finders and loops are being traced."""
        self.skipped: list[Origin] = []
        """The statements of the base workspace that were not carried out."""
        self.keeps_failures = False
        """Whether `error` fails the draws that reach it. Otherwise it is refused, if the calibration reaches it."""
        self.passed_over = HARMLESS | passed_over

    def run(self, statements: list[Statement]) -> None:
        outer = self.origin
        try:
            for statement in statements:
                if self.path is not False:
                    self.origin = statement.origin
                    self._attempt(statement)
        finally:
            self.origin = outer

    @contextmanager
    def following(self, origin: Origin) -> Iterator[None]:
        """For callers from outside: start at the top, and turn every failure into `Unknown` or `Refused`."""
        self.origin, self.path, self.exits, self.guards = origin, True, Exits(), []
        try:
            with np.errstate(all="ignore"):
                yield
        except RecursionError:
            raise OverLimit("the code is nested too deep", origin.place) from None
        except _Stopped:
            raise Refused("the function always stops with an error", self.exits.failures[0].place) from None
        except Refused:
            raise
        except NUMERICAL_ERRORS as error:
            raise Unknown(str(error).rstrip("."), origin.place) from None

    @contextmanager
    def tracing_apart(self) -> Iterator[None]:
        """Trace the body of a root finder or a loop, and then restore the variables."""
        outer = self.state(), self.exits, self.keeps_failures
        self.path, self.exits, self.keeps_failures, self.depth = True, Exits(), True, self.depth + 1
        try:
            yield
        except _Stopped:
            raise ValueError("the function always stops with an error") from None
        finally:
            state, self.exits, self.keeps_failures = outer
            self.depth -= 1
            self.resume(state)

    def fail(self, where: Number = True) -> None:
        """As `error`, for the draws at which `where` holds."""
        reached = both(self.path, where)
        if value_of(reached) and not self.keeps_failures:
            raise Refused("the code stops with an error here", self.place)
        if reached is not False:
            self.exits.failures.append(Failure(self.state()._replace(path=reached), self.place))
            self.path = both(self.path, negate(where))

    def leave_loop(self, where: Number) -> None:
        if where is not False:
            self.exits.breaks.append(self.state()._replace(path=both(self.path, where)))
            self.path = both(self.path, negate(where))

    def returns_of(self, function: Function, arguments: list[Value], count: int) -> list[State]:
        """Call a function, and give the state at each of its exits. The last scope of each is the function's own."""
        variables = self.bind(function.parameters, arguments)
        if (parent := self._parent_scope(function)) is not None:
            variables = {
                name: value for name, value in self.scopes[parent].items() if name not in function.results
            } | variables
        self.enter(Frame(function.program, function, (len(arguments), count)), variables)
        try:
            return self._until_return(function.block.clauses[0].body)
        finally:
            self.leave()

    def call_function(self, function: Function, arguments: list[Value], count: int) -> list[Value]:
        path, failures = self.path, len(self.exits.failures)
        if (state := merge(self.returns_of(function, arguments, count), self.place)) is None:
            raise _Stopped
        self.resume(state._replace(path=path) if len(self.exits.failures) == failures else state)
        own = state.scopes[-1]
        results: list[Value] = []
        if function.parent and (parent := self._parent_scope(function)) is not None:
            shared = {name for leaf in leaves([function.parent.block]) for name in leaf.origin.names}
            shared -= {*function.parameters, *function.results}
            self.scopes[parent] |= {name: value for name, value in own.items() if name in shared}
        for name in function.results:
            value = own.get(name, Unknown(f"{function.name} does not set '{name}'", function.block.origin.place))
            results += value.items.ravel().tolist() if name == "varargout" and isinstance(value, Cell) else [value]
        return results[: max(count, 1)]

    def run_script(self, program: Program) -> None:
        frame, path, failures = self.frames[-1], self.path, len(self.exits.failures)
        outer, frame.program = frame.program, program
        try:
            self.spend(1)
            self.resume(merge(self._until_return(program.statements), self.place))
        finally:
            frame.program = outer
        if len(self.exits.failures) == failures:
            self.path = path

    def assign(self, target: Reference, value: Value) -> None:
        old = self.variable(target.name) if target.subscripts else None
        self.scope_of(target.name)[target.name] = self._replaced(old, target.subscripts, value)

    def _attempt(self, statement: Statement) -> None:
        path = self.path
        try:
            self.spend(1)
            self._statement(statement)
        except _Stopped:
            self.path = False
        except Refused as error:
            if isinstance(error, OverLimit) or not isinstance(path, Traced) or path.value or self.depth:
                raise
            self.refuse_where(path, error.reason, error.place or self.place)
            self.path = False

    def _statement(self, statement: Statement) -> None:
        if isinstance(statement, Keyword):
            exits = self.exits
            {"return": exits.returns, "break": exits.breaks}.get(statement.word, exits.continues).append(self.state())
            self.path = False
        elif isinstance(statement, Block):
            self._block(statement)
        elif statement.targets:
            self._assignment(statement)
        elif skipping.is_harmless(self, statement):
            skipping.skip(self, statement.origin, None)
        else:
            self._command(statement)

    def _command(self, statement: Simple | Unparsed) -> None:
        found = self._results(statement, 0)
        if not found or not isinstance(unknown := found[0], Unknown):
            return
        if not skipping.is_plain_call(self, statement):
            missing = (
                f"there is no script {unknown.missing}.m beside the model"
                if unknown.missing in statement.origin.names[:1]
                else ""
            )
            raise Refused(missing or unknown.reason, unknown.place, "" if missing else unknown.missing)
        skipping.skip(self, statement.origin, unknown)

    def _results(self, statement: Simple | Unparsed, count: int) -> list[Value]:
        """The values on the right of `=`, or one `Unknown`."""
        if isinstance(statement, Unparsed):
            return [Unknown(statement.reason, statement.origin.place)]
        path = self.path
        try:
            return self.values(statement.value, count)
        except Unknown as unknown:
            found = unknown.with_traceback(None)
        except Refused as error:
            if isinstance(error, OverLimit) or (not count and not skipping.is_plain_call(self, statement)):
                raise
            found = Unknown(error.reason, error.place or self.place, error.missing)
        except NUMERICAL_ERRORS as error:
            found = Unknown(str(error).rstrip("."), getattr(error, "place", None) or self.place)
        self.path = path
        return [found]

    def _assignment(self, statement: Simple | Unparsed) -> None:
        targets = statement.targets
        found = self._results(statement, len(targets))
        if len(found) < len(targets):
            too_few = Unknown(f"the right side does not give {len(targets)} results", self.place)
            found += [found[0] if found and isinstance(found[0], Unknown) else too_few] * len(targets)
        if isinstance(found[0], Unknown):
            skipping.skip(self, statement.origin, found[0])
        for target, value in zip(targets, found, strict=False):
            try:
                if target:
                    self.assign(target, value)
            except ModelError:
                raise
            except (Unknown, *NUMERICAL_ERRORS) as error:
                unknown = error if isinstance(error, Unknown) else Unknown(str(error), self.place)
                skipping.skip(self, statement.origin, unknown)
                skipping.forget(self, target, unknown)  # type: ignore[arg-type]

    def _replaced(self, old: Value | None, path: tuple[Subscript, ...], value: Value) -> Value:
        if not path:
            return value
        old, bracket = EMPTY if old is None else old, path[0].bracket
        indices = self.indices(old, path[0])
        if path[1:]:
            try:
                (inner,) = subscripts.read(old, bracket, indices)
            except ValueError:  # a new field or cell
                inner = None
            value = self._replaced(inner, path[1:], value)
        new = subscripts.written(old, bracket, indices, value)
        if not isinstance(new, Struct):
            items, before = (each.items if isinstance(each, Cell) else each for each in (new, old))
            work = (
                items.size if items.dtype == object else items.size / _MOVES_AN_ENTRY + max(0, items.size - before.size)
            )
            self.spend(work / ENTRIES_A_STEP)
        return new

    def _block(self, block: Block) -> None:
        word, path, exits = block.clauses[0].word, self.path, self.exits.count
        try:
            if word in ("if", "switch"):
                conditions.choose(self, block, block.clauses[word == "switch" :])
            elif word == "try":
                conditions.run_try(self, block.clauses)
            else:
                run_loop(self, block.clauses[0])
        except Unknown as unknown:
            self.path, self.origin = path, block.origin
            skipping.give_up(self, [block], unknown)
            if word not in ("for", "while") and _leaves_loop(block):
                raise
        if self.exits.count == exits:
            self.path = path

    def head(self, clause: Clause) -> Value:
        """The value after a keyword. Raises `Unknown`."""
        self.origin = clause.head.origin
        return known([*self._results(clause.head, 1), Unknown("this gives no value", self.place)][0])

    def _until_return(self, statements: list[Statement]) -> list[State]:
        outer, self.exits = self.exits, Exits(failures=self.exits.failures)
        try:
            self.run(statements)
            return [*self.exits.returns, *self.exits.breaks, State(self.path, list(self.scopes))]
        finally:
            self.exits = outer

    def _parent_scope(self, function: Function) -> int | None:
        """For a nested function, the position of the scope that it shares."""
        found = [i + 1 for i, frame in enumerate(self.frames) if function.parent and frame.function is function.parent]
        return found[-1] if found else None


def _leaves_loop(statement: Statement) -> bool:
    """Whether there is a `break` or `continue` for a loop around the statement."""
    if isinstance(statement, Block):
        is_loop = statement.clauses[0].word in ("for", "while")
        return not is_loop and any(_leaves_loop(inner) for clause in statement.clauses for inner in clause.body)
    return isinstance(statement, Keyword) and statement.word != "return"
