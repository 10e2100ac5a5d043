"""The declared names of a model."""

import re

from dsge.errors import ModelError, Place
from dsge.modfile.parsing.scanner import Statement
from dsge.modfile.parsing.source import Span
from dsge.modfile.parsing.syntax import Parsed, parse, parse_command
from redform_core.errors import suggestion

NOUNS = {
    "var": "an endogenous variable",
    "varexo": "a shock",
    "varexo_det": "a deterministic exogenous variable",
    "parameters": "a parameter",
    "trend_var": "a trend variable",
    "log_trend_var": "a trend variable",
    "model_local_variable": "a model-local variable",
    "removed": "removed from the model",
}
EXOGENOUS = "varexo", "varexo_det"
WITH_VALUES = "var", *EXOGENOUS, "parameters"
"""The kinds of names to which a calibration gives a number."""
_SETTINGS = {"deflator", "log_deflator", "growth_factor", "log_growth_factor", "log"}
_ON_THE_FLY = re.compile(
    r"""\b(?P<name>[A-Za-z_]\w*+) \s*+\|\s*+ (?P<letter>[exp])\b
      | \b(?P<tag>endogenous|exogenous|parameter) \s*=\s* '(?P<tagged>\w+)'
      | '[^']*+'  # any other quoted text declares nothing""",
    re.VERBOSE,
)
_FLY_KINDS = {"e": "var", "x": "varexo", "p": "parameters"}
_FLY_KINDS |= {"endogenous": "var", "exogenous": "varexo", "parameter": "parameters"}


class Symbols:
    def __init__(self) -> None:
        self.kinds: dict[str, str] = {}
        """By name, in order of declaration: the keyword that declares it."""
        self.long_names: dict[str, str] = {}
        self.tex_names: dict[str, str] = {}
        self.predetermined: set[str] = set()
        self.logged: dict[str, Place] = {}
        """The variables of `var(log)`."""
        self.trends: dict[str, tuple[bool, Parsed]] = {}
        """A variable's deflator, or a trend variable's growth factor; and whether it is additive."""

    def of(self, kind: str) -> tuple[str, ...]:
        return tuple(name for name, its_kind in self.kinds.items() if its_kind == kind)

    def require(self, name: str, kinds: tuple[str, ...], span: Span) -> str:
        """Refuse a name unless it is of one of `kinds`. A token from `span` gives the error its column."""
        if self.kinds.get(name) in kinds:
            return str(name)
        wanted = " or ".join(NOUNS[kind] for kind in kinds)
        if name in self.kinds:
            message = f"'{name}' is {NOUNS[self.kinds[name]]}, but {wanted} is needed here."
        else:
            known = [other for kind in kinds for other in self.of(kind)]
            message = f"'{name}' is not declared as {wanted}. {suggestion(name, known)}"
        offset = getattr(name, "start_pos", None)
        raise ModelError(message, span.place if offset is None else span.place_of(offset))

    def read(self, statement: Statement) -> None:
        """Follow one of `keywords.DECLARATIONS`."""
        if statement.kind in NOUNS:
            self._read_declaration(statement.kind, statement.arguments)
        elif statement.kind != "external_function":  # a call in an equation is enough to declare a function
            self._read_change(statement.kind, statement.arguments)

    def declare_on_the_fly(self, equation: Span) -> None:
        """Declare `alpha|p` and `[endogenous='k']`."""
        for found in _ON_THE_FLY.finditer(equation.text):
            if found.lastindex:
                name, kind = found["name"] or found["tagged"], found["letter"] or found["tag"]
                self.kinds.setdefault(name, _FLY_KINDS[kind])

    def _read_declaration(self, kind: str, span: Span) -> None:
        settings, *entries = parse("declaration", span)
        trend = None
        for option, node in settings or ():
            if option.lower() not in _SETTINGS:
                raise ModelError(f"Unknown option '{option}'. {suggestion(option, sorted(_SETTINGS))}", span.place)
            if node is not None:
                trend = option.lower().startswith("log_"), Parsed(node, span)
        if kind.endswith("trend_var") and trend is None:
            raise ModelError(f"{kind} needs a growth factor, as in trend_var(growth_factor=g) A;", span.place)
        for token, tex, labels in entries:
            name = str(token)
            if "." in name or self.kinds.setdefault(name, kind) != kind:
                fault = "is not a valid name" if "." in name else f"is already {NOUNS[self.kinds[name]]}"
                raise ModelError(f"'{name}' {fault}. Is a ';' missing before it?", span.place_of(token.start_pos))
            if trend:
                self.trends[name] = trend
            if any(option.lower() == "log" for option, _ in settings or ()):
                self.logged[name] = span.place
            if tex:
                self.tex_names[name] = tex[1:-1]
            if long_name := dict(labels or ()).get("long_name"):
                self.long_names[name] = long_name

    def _read_change(self, keyword: str, span: Span) -> None:
        options, names = parse_command(span)
        if keyword == "change_type" and (len(options) != 1 or not set(options) <= set(WITH_VALUES)):
            raise ModelError(f"change_type needs one of {', '.join(WITH_VALUES)} in parentheses.", span.place)
        for name in names:
            self.require(name, ("var",) if keyword == "predetermined_variables" else WITH_VALUES, span)
            if keyword == "predetermined_variables":
                self.predetermined.add(name)
            elif keyword == "change_type":
                (self.kinds[name],) = options
            else:
                self.kinds[name] = "removed"
