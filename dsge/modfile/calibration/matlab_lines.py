"""Follow the MATLAB lines of a .mod file, between and around Dynare's statements.

The lines are parsed as one program, in which a mark stands for each of Dynare's statements. A block that holds only
MATLAB and assignments of parameters is interpreted whole. One that holds other statements is walked through: only the
branch that the calibration takes counts, and of a loop around a command only the first pass.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from dsge.derivatives.operations import is_marked
from dsge.errors import ModelError, Place
from dsge.matlab import subscripts, syntax
from dsge.matlab import values as matlab
from dsge.matlab.conditions import holds
from dsge.matlab.expressions import MAX_STEPS
from dsge.matlab.library.loading import MissingFile
from dsge.matlab.parser import parse
from dsge.matlab.skipping import give_up
from dsge.matlab.syntax import Block, Clause, Keyword, Origin, Simple
from dsge.matlab.tokens import FOREIGN
from dsge.matlab.tracing import NOT_REAL, value_of
from dsge.matlab.values import OverLimit, Refused
from dsge.modfile.calibration.no_matlab import NoMatlab, Outcome
from dsge.modfile.calibration.values import Calibration, advice_on_missing
from dsge.modfile.calibration.workspace import Workspace
from dsge.modfile.parsing import keywords
from dsge.modfile.parsing.scanner import ASSIGNMENT, MATLAB, Statement
from dsge.modfile.parsing.source import Span
from dsge.modfile.parsing.syntax import parse_expression
from redform_core.errors import suggestion

SPARE_STEPS = 30_000
"""For the code after the anchor, which is mostly plots and tables, and after a statement that took too long."""
_MAX_OVERRUNS = 10
_SET_PARAMETER = re.compile(r"""set_param_value\s*\(\s*['"](\w+)['"]\s*,(.*)\)\s*""", re.DOTALL)
_PLAIN_ASSIGNMENT = re.compile(r"(\w+)\s*=(.*)", re.DOTALL)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*+")


@dataclass
class _OpenBlock:
    block: Block
    runs: bool | matlab.Unknown = False
    """Whether the present clause is carried out."""
    has_run: bool = False


class MatlabLines(NoMatlab):
    def __init__(
        self, statements: Sequence[Statement], workspace: Workspace, current: Callable[[], Calibration]
    ) -> None:
        self._statements, self._workspace, self._current = statements, workspace, current
        self._interpreter = workspace.interpreter
        texts = [each.span.text if each.kind == MATLAB else FOREIGN for each in statements]
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self._position = {id(statement): position for position, statement in enumerate(statements)}
        self._interpreted: set[int] = set()
        """The positions of Dynare's assignments that are part of an interpreted block."""
        self._seen: set[int] = set()
        self._open: list[_OpenBlock] = []
        self._overruns = 0
        self._end = self._starts[-1]
        """From here on, blocks are not run."""
        program = parse("\n".join(texts), lambda start: self._span(start, "").place)
        self._interpreter.frames[0].program = program
        self._steps = deque(self._plan(program.statements))

    @property
    def skipped(self) -> list[tuple[Place, str]]:
        """Without the lines that another reader has taken."""
        origins = dict.fromkeys(self._interpreter.skipped)
        own = [each for each in origins if self._is_own(each) and self._index(each.start) in self._seen]
        return [(each.place, each.excerpt) for each in own if each.text != FOREIGN]

    def up_to(self, statement: Statement | None) -> Iterator[Outcome]:
        """Follow the MATLAB code that begins before the end of `statement`, or else all that is left."""
        position = len(self._statements) - 1 if statement is None else self._position[id(statement)]
        self._seen.update([position] if statement else [])
        while self._steps and self._steps[0][0] < self._starts[position + 1]:
            _, origin, step = self._steps.popleft()
            outcome = Outcome(origin.place)
            try:
                step(outcome)
            except (Refused, matlab.Unknown) as error:
                self._current().forget_workspace(origin.place)
                self._interpreter.skipped.append(origin)
                outcome.error = _might_change(origin, error)
            except ModelError as error:
                outcome.error = error
            yield outcome

    def reach_anchor(self) -> None:
        self.renew_limits()
        self._workspace.freeze()

    def renew_limits(self) -> None:
        self._interpreter.allow(MAX_STEPS)

    def pass_anchor(self) -> None:
        """What follows the anchor gets little time, and none once it can no longer reach one of Dynare's statements."""
        self._interpreter.allow(SPARE_STEPS)
        self._end = self._starts[max(i for i, each in enumerate(self._statements) if each.kind != MATLAB)]

    def is_reached(self, statement: Statement) -> bool:
        """Whether one of Dynare's statements is left to follow, and stands in no branch that is not taken."""
        return self._position[id(statement)] not in self._interpreted and self._runs is not False

    def doubt(self, span: Span) -> ModelError | None:
        """The error for a statement of which it is not known whether it is carried out."""
        if not isinstance(unknown := self._runs, matlab.Unknown):
            return None
        origin = self._open[-1].block.origin
        advice = advice_on_missing(unknown.missing) or "Move it out, or use @#if and @#for."
        return ModelError(
            f"'{span.excerpt}' stands inside the MATLAB block '{origin.excerpt}' ({origin.place}), which redform "
            f"cannot follow: {unknown.reason}. {advice}",
            span.place,
        )

    @property
    def _runs(self) -> bool | matlab.Unknown:
        return next((each.runs for each in self._open if each.runs is not True), True)

    def _index(self, start: int) -> int:
        return min(bisect_right(self._starts, start), len(self._statements)) - 1

    def _span(self, start: int, text: str) -> Span:
        span = self._statements[position := self._index(start)].span
        return Span(span.source, span.start + min(start - self._starts[position], len(span.text)), text)

    def _is_own(self, origin: Origin) -> bool:
        return origin.place == self._span(origin.start, "").place

    def _kinds(self, block: Block) -> set[str]:
        """Those of Dynare's statements inside."""
        marks = (leaf for leaf in syntax.leaves([block]) if isinstance(leaf, Keyword) and leaf.word == FOREIGN)
        return {self._statements[self._index(mark.origin.start)].kind for mark in marks}

    def _plan(self, statements: list[syntax.Statement]) -> Iterator[tuple[int, Origin, Callable[[Outcome], None]]]:
        """The steps, each with the position in the text from which it is due."""
        for statement in statements:
            origin = statement.origin
            if isinstance(statement, Block) and self._kinds(statement) - {ASSIGNMENT}:
                for clause in statement.clauses:
                    yield clause.head.origin.start, clause.head.origin, partial(self._enter, statement, clause)
                    yield from self._plan(clause.body)
                last = max(leaf.origin.start for leaf in syntax.leaves([statement]))
                yield self._starts[self._index(last) + 1], origin, partial(self._leave, statement)
            elif not (isinstance(statement, Keyword) and statement.word == FOREIGN):
                yield origin.start, origin, partial(self._follow, statement)

    def _enter(self, block: Block, clause: Clause, outcome: Outcome) -> None:
        if clause is block.clauses[0]:
            self._open.append(_OpenBlock(block))
        current = self._open[-1]
        if isinstance(current.runs, matlab.Unknown) or any(each.runs is not True for each in self._open[:-1]):
            return
        current.runs = False
        if not current.has_run and clause.word != "switch":
            current.runs = matlab.Unknown("its condition cannot be worked out", clause.head.origin.place)
            try:
                with self._workspace.running(clause.head.origin):
                    current.runs = current.has_run = self._begins(block, clause)
            except matlab.Unknown as unknown:
                current.runs = unknown
                self._give_up([Block(block.origin, [Clause(clause.word, clause.head)])], unknown, outcome)

    def _begins(self, block: Block, clause: Clause) -> bool:
        interpreter = self._interpreter
        if clause.word in ("for", "while") and self._kinds(block).isdisjoint(keywords.COMMANDS):
            raise ValueError("a loop around a block is followed only if it holds a computing command")
        if clause.word != "for":
            if is_marked(begins := clause.word == "try" or value_of(holds(interpreter, block, clause))):
                raise ValueError(NOT_REAL)
            return bool(begins)
        values = interpreter.head(clause)
        if 0 in matlab.shape_of(values):
            return False
        first = subscripts.read(values, "(", [matlab.from_text(":"), matlab.scalar(1.0)])[0]
        interpreter.assign(clause.head.targets[0], first)  # type: ignore[arg-type]
        return True

    def _leave(self, block: Block, outcome: Outcome) -> None:
        if self._open.pop().has_run and block.clauses[0].word in ("for", "while"):
            unknown = matlab.Unknown("only the first pass of a loop around a command is followed", block.origin.place)
            skipped = list(self._interpreter.skipped)
            try:
                self._give_up([self._as_matlab(block)], unknown, outcome)
            finally:
                self._interpreter.skipped = skipped

    def _follow(self, statement: syntax.Statement, outcome: Outcome) -> None:
        if (runs := self._runs) is False:
            return None
        outcome.written = syntax.assigned_names([statement])
        if runs is True and isinstance(statement, Simple) and self._follow_plainly(statement, outcome):
            return None
        statement = self._as_matlab(statement)
        if isinstance(statement, Block) and statement.origin.start > self._end:
            runs = matlab.Unknown("it stands after the last of Dynare's statements", statement.origin.place)
        if runs is not True:
            return self._give_up([statement], runs, outcome)
        try:
            self._run(statement, outcome)
        except MissingFile:
            if not self._current().given:
                raise
            self._current().forget_workspace(statement.origin.place, to_be_given=True)
            self._interpreter.skipped.append(statement.origin)
        except OverLimit as error:
            if (overruns := self._overruns + 1) > _MAX_OVERRUNS:
                raise
            self._overruns = overruns
            self._interpreter.allow(MAX_STEPS)
            try:
                if isinstance(statement, Simple) and not statement.targets:
                    raise
                self._give_up([statement], matlab.Unknown(error.reason, error.place or outcome.place), outcome)
            finally:
                self._interpreter.allow(SPARE_STEPS)

    def _run(self, statement: syntax.Statement, outcome: Outcome) -> None:
        interpreter = self._interpreter
        with self._workspace.running(statement.origin, syntax.assigned_names([statement])) as changes:
            interpreter.run([statement])
            if any(value_of(state.path) for state in interpreter.exits.returns):
                raise Refused("'return' would end the file here", statement.origin.place)
            if self._open and any(
                value_of(state.path) for state in interpreter.exits.breaks + interpreter.exits.continues
            ):
                self._open[0].runs = matlab.Unknown("the first pass of the loop is cut short", statement.origin.place)
        outcome.assigned, outcome.parameters_set = changes.assigned, changes.parameters

    def _give_up(self, statements: list[syntax.Statement], unknown: matlab.Unknown, outcome: Outcome) -> None:
        with self._workspace.running(statements[0].origin) as changes:
            give_up(self._interpreter, statements, unknown)
        outcome.assigned = changes.assigned

    def _follow_plainly(self, statement: Simple, outcome: Outcome) -> bool:
        """A line of scalar arithmetic is also one of Dynare's expressions, whose formula is then kept as written."""
        origin, calibration = statement.origin, self._current()
        span = self._span(origin.start, origin.text)
        setting = _SET_PARAMETER.fullmatch(origin.text)
        if not (found := setting or _PLAIN_ASSIGNMENT.fullmatch(origin.text)) or "\n" in origin.text:
            return False
        if setting:
            calibration.symbols.require(found[1], ("parameters",), span)
        elif not statement.targets or found[1] in ("M_", "oo_", "options_"):
            return False
        with suppress(ModelError):
            if entry := calibration.attempt(parse_expression(span.part(*found.span(2))), in_matlab=True):
                (calibration.assign_parameter if setting else calibration.assign_workspace)(found[1], entry)
                (outcome.parameters_set if setting else outcome.assigned).append(found[1])
                return True
        return False

    def _as_matlab(self, statement: syntax.Statement) -> syntax.Statement:
        """With each of Dynare's assignments as the call of `set_param_value` that it amounts to."""
        if isinstance(statement, Block):
            clauses = [
                Clause(each.word, each.head, list(map(self._as_matlab, each.body))) for each in statement.clauses
            ]
            return Block(statement.origin, clauses)
        position = self._index(statement.origin.start)
        if statement.origin.text != FOREIGN or self._statements[position].kind != ASSIGNMENT:
            return statement
        self._interpreted.add(position)
        span, kinds = self._statements[position].span, self._current().symbols.kinds
        name, _, value = " ".join(span.text.split()).partition("=")
        reads = {"parameters": "get_param_by_name('{}')", "var": "oo_.steady_state", "varexo": "oo_.exo_steady_state"}
        value = _NAME.sub(lambda found: reads.get(kinds.get(found[0], ""), "{}").format(found[0]), value)
        return parse(f"set_param_value('{name.strip()}', {value})", lambda _: span.place).statements[0]


def _might_change(origin: Origin, error: Refused | matlab.Unknown) -> ModelError:
    where = f" ({error.place})" if error.place and error.place != origin.place else ""
    advice = advice_on_missing(error.missing) or "Write its effect as plain assignments, or delete it if it has none."
    if isinstance(error, MissingFile):
        advice = "If a driver script saves that file, run it first, or give the values with --set NAME=VALUE."
    offer = suggestion(origin.names[0], keywords.ALL) if origin.names and origin.names[0] in error.reason else ""
    return ModelError(
        f"'{origin.excerpt}' is MATLAB code that could change a parameter or a shock, and redform cannot follow it: "
        f"{error.reason}{where}. {advice}{f' {offer}' if offer.startswith('Did') else ''}",
        origin.place,
    )
