"""Follow a file's statements in order, and keep the calibration that the model uses.

That is the calibration just before one computing command, the anchor, which is usually the first. A kind of block
that has not appeared by then is taken from its first later appearance, up to the next computing command.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from dsge.errors import ModelError, Place
from dsge.language.calibration.estimated import Estimated
from dsge.language.calibration.matlab import Matlab
from dsge.language.calibration.restrictions import read_restrictions
from dsge.language.calibration.shocks import Moments
from dsge.language.calibration.values import Calibration, Entry, Unknown
from dsge.language.parsing import keywords
from dsge.language.parsing.scanner import ASSIGNMENT, MATLAB, Statement
from dsge.language.parsing.source import Span, read_lines
from dsge.language.parsing.syntax import Parsed, parse, parse_command
from dsge.specification import Command, Restriction

_FAMILIES = {"sigma_e": "shocks", "endval": "initval"} | {
    kind: "estimated_params" for kind in keywords.BLOCKS if kind.startswith("estimated_params")
}
"""Statements that count as a block of another kind."""
_SET_VALUES = {"shocks", "initval", "load_params_and_steady_state", "homotopy_setup"}


class Script:
    def __init__(self, calibration: Calibration, folder: Path | None, anchor: int) -> None:
        self.calibration, self.anchor = calibration, anchor
        """The one in use. It stops following the file at the command in position `anchor`."""
        self._running, self._symbols, self._folder = calibration, calibration.symbols, folder
        self._matlab = Matlab(folder)
        self._uses_of_priors = 0
        self._stage_of: dict[str, int] = {}
        """By kind of block: how many commands, from the anchor on, stand before the blocks in use."""
        self._computed: dict[str, Entry | Unknown] = {}
        """The names to which a command has given a new value."""
        self.moments = Moments(self._symbols, self._shock_size)
        self.estimated = Estimated(self._symbols, self._number)
        self.kept: dict[str, list[Span]] = defaultdict(list)
        """The lines of the blocks that need the final calibration to be read."""
        self.observed: dict[str, None] = {}
        self.restrictions: list[Restriction] = []
        self.commands: list[Command] = []
        self.skipped: list[tuple[Place, str]] = []
        self.late_changes: list[Place] = []
        """Statements after the anchor that change, or might change, the calibration."""
        self._changes_seen = 0
        self._suspects: list[Place] = []
        """MATLAB that might change it. That is worth a note only if another command follows."""
        self.shock_parameters: set[str] = set()
        """The parameters from which the sizes of shocks were computed."""

    @property
    def _past_anchor(self) -> bool:
        return len(self.commands) > self.anchor

    def follow(self, statement: Statement) -> None:
        if statement.kind == MATLAB:
            self._follow_matlab(statement.span)
        elif statement.kind == ASSIGNMENT:
            self._assign(statement.span)
        elif statement.kind in keywords.COMMANDS:
            self._command(statement)
        elif (reader := self._reader(statement.kind)) and self._is_in_use(statement):
            reader(statement)

    def _is_in_use(self, block: Statement) -> bool:
        if block.kind == "endval" and self._past_anchor:
            self._suspects.append(block.span.place)
            return False  # the terminal condition of a simulation
        family = _FAMILIES.get(block.kind, block.kind)
        # Priors are often amended after `steady` or `check`, which have no use for them.
        stage = self._uses_of_priors if family == "estimated_params" else max(0, len(self.commands) - self.anchor)
        sets_parameters = family in ("load_params_and_steady_state", "homotopy_setup")
        if self._stage_of.setdefault(family, 0 if sets_parameters else stage) < stage:
            self.late_changes.append(block.span.place)
            return False
        if family in _SET_VALUES:
            self._matlab.refuse_if_conditional(block.span)
        return True

    def _view(self) -> Calibration:
        """What a block sees: the calibration in use and, for names that it lacks, whatever came later."""
        if not self._past_anchor:
            return self.calibration
        view = self._running.copy()
        view.declared.update(self.calibration.declared)
        return view

    def _number(self, parsed: Parsed) -> float:
        return self._view().number(parsed)

    def _shock_size(self, parsed: Parsed) -> float:
        entry = self._view().overlaid(self._computed).entry(parsed)
        self.shock_parameters |= entry.parameters
        return entry.value

    def _reader(self, kind: str) -> Callable[[Statement], None] | None:
        if kind.startswith("estimated_params"):
            return self.estimated.read
        readers: dict[str, Callable[[Statement], None]] = {
            "shocks": self.moments.read_block,
            "sigma_e": lambda statement: self.moments.read_matrix(statement.arguments),
            "initval": self._initial_values,
            "endval": self._initial_values,
            "load_params_and_steady_state": self._load,
            "homotopy_setup": self._finish_homotopy,
            "varobs": self._observe,
            "irf_calibration": self._restrict,
            "moment_calibration": self._restrict,
            "steady_state_model": self._keep,
            "observation_trends": self._keep,
        }
        return readers.get(kind)

    def _command(self, statement: Statement) -> None:
        options, variables = parse_command(statement.arguments)
        if missed := [name for name in variables if name in keywords.ALL and name not in self._symbols.kinds]:
            raise ModelError(f"A ';' is missing between {statement.kind} and {missed[0]}.", statement.span.place)
        position, place = len(self.commands), statement.span.place
        if position == self.anchor:
            self._running = self.calibration.copy()
        self.late_changes += self._suspects
        changed, self._changes_seen = len(self.late_changes) > self._changes_seen, len(self.late_changes)
        calibration = position if changed or not position else self.commands[-1].calibration
        self.commands.append(Command(statement.kind, options, variables, place, calibration))
        self._suspects = [place] if statement.kind == "osr" and self._past_anchor else []
        self._uses_of_priors += statement.kind in keywords.USE_PRIORS and self._past_anchor
        self._computed |= dict.fromkeys(self._results_of(statement.kind), Unknown(place))

    def _results_of(self, command: str) -> list[str]:
        """Any command may compute the steady state, and with it the parameters that its closed form sets."""
        targets = (line.text.partition("=")[0] for line in self.kept.get("steady_state_model", ()))
        estimated = self.estimated.names if command in ("estimation", "method_of_moments") else []
        return [*self._symbols.of("var"), *re.findall(r"\w+", " ".join(targets)), *estimated]

    def _assign(self, span: Span) -> None:
        try:
            (name,), node = parse("assignment", span)
            name = self._symbols.require(name, ("parameters",), span)
        except ModelError:
            if not self._past_anchor:
                raise
            self.skipped.append((span.place, span.excerpt))
            if self._symbols.kinds.get(span.text.partition("=")[0].strip()) == "parameters":
                self._suspects.append(span.place)
            return
        entry: Entry | Unknown
        try:
            self._matlab.refuse_if_conditional(span)
            entry = self._running.overlaid(self._computed).entry(Parsed(node, span))
        except ModelError:
            if not self._past_anchor:
                raise
            entry = Unknown(span.place)
        self._running.assign_parameter(name, entry)
        self._computed.pop(name, None)
        if self._past_anchor:
            self.late_changes.append(span.place)

    def _follow_matlab(self, line: Span) -> None:
        outcome = self._matlab.follow(line, self._running)
        self.skipped += [(statement.place, statement.excerpt) for statement in outcome.skipped]
        for name in outcome.parameters_set:
            self._computed.pop(name, None)
        hidden = [name for name in outcome.assigned if self._symbols.kinds.get(name) == "parameters"]
        if self._past_anchor:
            if outcome.parameters_set:
                self.late_changes.append(line.place)
            elif outcome.errors or hidden:
                self._suspects.append(line.place)
            return
        if outcome.errors:
            raise outcome.errors[0]
        for name in hidden:
            self._adopt(name, self._running.workspace[name])

    def _adopt(self, name: str, entry: Entry | Unknown) -> None:
        """A MATLAB line has assigned a parameter's name. Dynare would keep the old value, which is seldom meant."""
        old = self.calibration.value(name)
        if isinstance(entry, Unknown):
            raise ModelError(f"The parameter '{name}' is assigned by MATLAB code that redform cannot run.", entry.place)
        if not math.isnan(old) and old != entry.value:
            raise ModelError(
                f"This assignment of '{name}' is part of a MATLAB line, so Dynare would keep the old value {old:g}. "
                "Put it on a line of its own, or delete it.",
                entry.place,
            )
        self.calibration.assign_parameter(name, entry)

    def _initial_values(self, block: Statement) -> None:
        view = self._view()
        for line in block.lines:
            targets, node = parse("assignment", line)
            if len(targets) != 1:
                raise ModelError(f"A line of {block.kind} sets exactly one variable.", line.place)
            name = self._symbols.require(targets[0], ("var", "varexo", "varexo_det"), line)
            entry = view.entry(Parsed(node, line))
            if self._symbols.kinds[name] != "var":  # not a guess but part of the model, so it does not follow draws
                entry = Entry.plain(entry.value, entry.place)
            self._computed.pop(name, None)
            view.assign(name, entry)
            self.calibration.assign(name, entry)

    def _finish_homotopy(self, block: Statement) -> None:
        """`name, [start,] end;`: the steady state that Dynare finds is the one at the end."""
        for line in block.lines:
            name, extra, *values = parse("estimate", line)
            if extra or len(values) not in (1, 2) or None in values:
                raise ModelError("A line of homotopy_setup has the form 'name, start, end;'.", line.place)
            name = self._symbols.require(name, ("parameters", "varexo", "varexo_det"), line)
            self.calibration.assign(name, Entry.plain(self._number(Parsed(values[-1], line)), line.place))

    def _load(self, statement: Statement) -> None:
        """Read the lines `name value` that save_params_and_steady_state wrote."""
        options, _ = parse_command(statement.arguments)
        if len(options) != 1:
            raise ModelError("Write load_params_and_steady_state('file');", statement.span.place)
        for line in read_lines((self._folder or Path()) / next(iter(options)), statement.span.place):
            if not (words := line.text.split()):
                continue
            try:
                name, value = words[0], float(" ".join(words[1:]))
            except ValueError:
                raise ModelError("Expected a name and a number.", line.place()) from None
            if self._symbols.kinds.get(name) in ("var", "varexo", "varexo_det", "parameters"):
                self.calibration.assign(name, Entry.plain(value, line.place()))

    def _observe(self, statement: Statement) -> None:
        for name in parse_command(statement.arguments)[1]:
            self.observed[self._symbols.require(name, ("var",), statement.span)] = None

    def _restrict(self, block: Statement) -> None:
        """As in Dynare, a block replaces an earlier one of its kind."""
        others = [each for each in self.restrictions if not block.kind.startswith(each.kind)]
        self.restrictions = [*others, *read_restrictions(block, self._symbols, self._number)]

    def _keep(self, block: Statement) -> None:
        self.kept[block.kind] += block.lines
