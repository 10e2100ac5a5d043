"""Keep the MATLAB interpreter's variables in step with the calibration.

The calibration holds each single number with its formula. Before the interpreter runs, those that have changed become
inputs of its trace. Afterwards, each number that it has computed gets a formula that calls the traced operations.
"""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dsge.derivatives.operations import UNDETERMINED, Op, is_marked
from dsge.errors import Place
from dsge.matlab import values as matlab
from dsge.matlab.expressions import ENTRIES_A_STEP
from dsge.matlab.files import Files
from dsge.matlab.interpreter import Interpreter
from dsge.matlab.library import WITHOUT_EFFECT
from dsge.matlab.model_functions import Declarations, ModelFunctions, dynare_globals
from dsge.matlab.syntax import Origin, Reference, Subscript
from dsge.matlab.tracing import Number, Traced, compare, is_logical, select
from dsge.matlab.values import Refused, Struct, Value
from dsge.modfile.calibration.values import Calibration, Entry, UnknownEntry, bounded
from dsge.specification import symbol

_PASSED_OVER = frozenset({"assert", "clear", "clearvars", "error", "keyboard"})
_SHOCK_FIELDS = "Sigma_e", "Correlation_matrix", "H"
_LEVEL_FIELDS = "steady_state", "exo_steady_state"
_MAX_GUARDED = 2_500  # entries of an array, each of which takes a few operations


@dataclass
class Changes:
    assigned: list[str] = field(default_factory=list)
    """Names in the workspace."""
    parameters: list[str] = field(default_factory=list)
    """Those set in the model."""


class Workspace:
    def __init__(self, current: Callable[[], Calibration], folder: Path | None, name: str, traces: bool) -> None:
        """`current` gives the calibration as it stands. Unless it `traces`, no number gets a formula."""
        self._current, self._name, self._traces = current, name, traces
        self.interpreter = Interpreter(Files(folder), current().functions.supplied, _PASSED_OVER)
        self.interpreter.scopes[0] = dynare_globals(self._declarations(current()), Place(name))
        self.interpreter.frames[0].global_names.update(self.interpreter.scopes[0])
        self.interpreter.supply = self._supplied
        self._initial = dict(self.interpreter.scopes[0])
        self._parameters = current().symbols.of("parameters")
        self._entries: dict[str, Entry | UnknownEntry | None] = {}
        self._values: dict[str, Value] = {}
        """With `_entries`, each variable on both sides when they last agreed. Parameters are under "M_.name"."""
        self._at_anchor: list[dict[str, Value]] | None = None

    @contextmanager
    def running(self, origin: Origin, targets: Container[str] = ()) -> Iterator[Changes]:
        """Let the interpreter run, and then bring what it did into the calibration. A refusal undoes it.

        `targets` are the variables that the statement itself assigns, and not a script that it runs.
        """
        interpreter, changes = self.interpreter, Changes()
        with interpreter.following(origin):
            self._send()
            before = interpreter.state()
        try:
            with interpreter.following(origin):
                yield changes
                self._receive(changes, origin.place, targets)
        except (Refused, matlab.Unknown):
            interpreter.resume(before)
            raise

    def entry(self, name: str, arguments: Sequence[Entry | str] | None, place: Place) -> Entry:
        """The value of `v(2)`, `s.a` or `f(x)` in one of Dynare's expressions. A text names a MATLAB variable."""
        reference = _reference(name)
        try:
            with self.running(Origin(place, 0, name, (reference.name,))):
                if arguments is not None:
                    given = (_reference(x) if isinstance(x, str) else matlab.scalar(self._number(x)) for x in arguments)
                    reference = Reference(reference.name, (*reference.subscripts, Subscript("(", tuple(given))))
                number = matlab.single(self.interpreter.evaluate(reference))
        except (Refused, matlab.Unknown) as error:
            raise UnknownEntry(error.place or place, error.reason, error.missing).error(name, place) from None
        entry = self._entry(self._unless_failed(number), place)
        assert isinstance(entry, Entry)
        return entry

    def knows(self, name: str, builtins: bool = False) -> bool:
        """Whether a name is a file beside the model, the field of a structure, or one of MATLAB's `builtins`."""
        is_field = "." in name and name.split(".")[0] in self._variables()
        return is_field or bool(self.interpreter.files.code(name)) or (builtins and name in WITHOUT_EFFECT)

    def freeze(self) -> None:
        """Keep the variables as they stand for the functions that Dynare calls."""
        with self.interpreter.following(Origin(Place(self._name), 0, "", ())):
            self._send()
        self._at_anchor = [dict(scope) for scope in self.interpreter.scopes]

    def functions(self, calibration: Calibration) -> ModelFunctions:
        if self._at_anchor is None:
            self.freeze()
        return ModelFunctions(self.interpreter, self._at_anchor or [], self._declarations(calibration))

    def _declarations(self, calibration: Calibration) -> Declarations:
        kinds = "parameters", "var", "varexo", "varexo_det"
        return Declarations(self._name, *({n: calibration.value(n) for n in calibration.symbols.of(k)} for k in kinds))

    def _variables(self) -> dict[str, Value]:
        shared, own = self.interpreter.scopes[:2]
        return own | {name: shared[name] for name in self.interpreter.frames[0].global_names}

    def _supplied(self, name: str) -> Value | None:
        return None if (value := self._current().supply(name)) is None else matlab.scalar(value)

    def _send(self) -> None:
        interpreter, calibration = self.interpreter, self._current()
        interpreter.spend((len(calibration.workspace) + len(self._parameters)) / ENTRIES_A_STEP)
        for name, entry in list(calibration.workspace.items()):
            if self._entries.get(name) is not entry:
                number = self._number(entry)
                value = number if isinstance(number, matlab.Unknown) else matlab.scalar(number)
                self._entries[name], self._values[name] = entry, value
                interpreter.scope_of(name)[name] = value
        stale = [n for n in self._parameters if self._entries.get(f"M_.{n}", n) is not calibration.declared.get(n)]
        for name in stale:
            found = self._entries[f"M_.{name}"] = calibration.declared.get(name)
            found = found._replace(formula=symbol(name)) if isinstance(found, Entry) else found
            self._values[f"M_.{name}"] = math.nan if found is None else self._number(found)
        if stale:
            parameters = matlab.from_entries(self._values[f"M_.{name}"] for name in self._parameters)
            interpreter.scopes[0]["M_"] = interpreter.scopes[0]["M_"].with_field("params", parameters)

    def _receive(self, changes: Changes, place: Place, targets: Container[str]) -> None:
        calibration, variables = self._current(), self._variables()
        parameters = self._changed_parameters(variables, place)
        for name in [name for name in calibration.workspace if name not in variables]:
            del calibration.workspace[name], self._entries[name]
        for name, value in variables.items():
            if value is not self._values.get(name) and name not in self._initial and name.isidentifier():
                self.interpreter.scope_of(name)[name] = value = self._as_result(value, name in targets)
                is_number = isinstance(value, np.ndarray) and value.size == 1 and not matlab.is_text(value)
                calibration.assign_workspace(name, self._entry(value.item() if is_number else value, place))
                self._entries[name], self._values[name] = calibration.workspace[name], value
                changes.assigned.append(name)
        for name, number in parameters.items():
            in_workspace = name in changes.assigned and _same(np.ravel(variables[name])[0], number)
            entry = self._entry(self._as_result(number, name in targets), place)
            (calibration.assign_parameter if in_workspace else calibration.assign)(name, entry)
            changes.parameters.append(name)
        changes.assigned = [name for name in changes.assigned if name not in parameters]

    def _changed_parameters(self, variables: dict[str, Value], place: Place) -> dict[str, Value]:
        """Refuses any other change of the model."""
        model, results = matlab.known(variables["M_"]), variables["oo_"]
        if not isinstance(model, Struct) or model.others is not self._initial["M_"].others:
            raise Refused("M_ is replaced", place)
        written = [f"M_.{name}" for name in _SHOCK_FIELDS if name in model.fields]
        if isinstance(results, Struct) and results.others:
            written += [f"oo_.{name}" for name in _LEVEL_FIELDS if name in results.fields]
        if written:
            raise Refused(f"{written[0]} is set directly, and not in a shocks or initval block", place)
        numbers = matlab.known(model.get("params"))
        if not isinstance(numbers, np.ndarray) or matlab.is_text(numbers) or numbers.size != len(self._parameters):
            raise Refused(f"M_.params must hold {len(self._parameters)} numbers", place)
        pairs = zip(self._parameters, numbers.ravel().tolist(), strict=True)
        return {name: number for name, number in pairs if not _same(number, self._values[f"M_.{name}"])}

    def _number(self, entry: Entry | UnknownEntry) -> float | Traced | matlab.Unknown:
        if isinstance(entry, UnknownEntry):
            return matlab.Unknown(entry.reason, entry.place, entry.missing)
        if not self._traces or not entry.parameters:  # only operations that are traced heed a marked NaN
            return self.interpreter.trace.input(entry.value) if is_marked(entry.value) else entry.value
        number = self.interpreter.trace.input(entry.value)
        self._current().remember(number.node, entry)
        return number

    def _unless_failed(self, number: Number) -> Number:
        """Undetermined for the draws at which the statement stops with an error. Its guards refuse those that it
        cannot follow."""
        path, guards = self.interpreter.path, dict.fromkeys(self.interpreter.guards)
        zero = sum(guards, select(path, 0.0, UNDETERMINED) if isinstance(path, Traced) and path.value else 0.0)
        if not isinstance(zero, Traced):
            return number
        return compare(Op.LT, zero + 0.5, number) if is_logical(number) else zero + number

    def _as_result(self, value: Value, is_target: bool) -> Value:
        """`_unless_failed` for each number that the statement has computed, so that later statements inherit a failure.

        A script's constants stay as they are: they do not follow from whatever else the script does.
        """
        interpreter = self.interpreter
        if not interpreter.guards and not isinstance(interpreter.path, Traced):
            return value
        if isinstance(value, Struct):
            return Struct({name: self._as_result(each, is_target) for name, each in value.fields.items()}, value.others)
        if isinstance(value, matlab.Cell):
            items = (self._as_result(each, is_target) for each in value.items.flat)
            return matlab.Cell(matlab.objects(items).reshape(value.items.shape))
        if isinstance(value, np.ndarray) and not matlab.is_text(value) and value.size <= _MAX_GUARDED:
            numbers = (self._as_result(each, is_target) for each in value.ravel("F").tolist())
            return matlab.from_entries(numbers, value.shape)
        is_computed = isinstance(value, Traced) and not interpreter.trace.is_input(value)
        is_assigned = is_target and isinstance(value, float | int | Traced)
        return self._unless_failed(value) if is_computed or is_assigned else value

    def _entry(self, value: Value, place: Place) -> Entry | UnknownEntry:
        if isinstance(value, matlab.Unknown):
            return UnknownEntry(value.place, value.reason, value.missing)
        if isinstance(value, float | int):
            return Entry.plain(float(value), place)
        if not isinstance(value, Traced):
            return UnknownEntry(place, "it is not a single number")
        calibration, trace = self._current(), self.interpreter.trace
        inputs = [number for number in trace.inputs_behind([value]) if calibration.recall(number.node)]
        formulas = [entry.formula for number in inputs if (entry := calibration.recall(number.node))]
        if inputs and not trace.is_input(value):
            formulas = [calibration.functions.routine_call(trace.routine([value], inputs), formulas)]
        return Entry(value.value, bounded(formulas[0], value.value) if inputs else value.value, place)


def _reference(name: str) -> Reference:
    head, *fields = name.split(".")
    return Reference(head, tuple(Subscript(".", (matlab.from_text(each),)) for each in fields))


def _same(a: Value, b: Value) -> bool:
    return a is b or (isinstance(a, float) and isinstance(b, float) and repr(float(a)) == repr(float(b)))
