"""A hash of everything that decides a model's results, the same in every process."""

import hashlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from numbers import Number
from types import FunctionType
from typing import Any

import numpy as np
import symengine as se

from dsge.specification import Specification

_PRESENTATION = {"name", "path", "commands", "calibration", "reread", "long_names", "tex_names", "skipped", "notes"}


def fingerprint(specification: Specification, *settings: Any) -> str:
    decisive = [getattr(specification, f.name) for f in fields(specification) if f.name not in _PRESENTATION]
    return _Digest()([decisive, settings])


class _Digest:
    def __init__(self) -> None:
        self._expressions: dict[Any, str] = {}

    def __call__(self, item: Any) -> str:
        if isinstance(item, se.Basic):
            return self._expression(item)
        return _hash(self._text(item))

    def _text(self, item: Any) -> str:
        if is_dataclass(item):
            return type(item).__name__ + self(list(_decisive_fields(item)))
        if isinstance(item, Mapping):
            return self(list(item.items()))
        if isinstance(item, list | tuple):
            return ",".join(map(self, item))
        if isinstance(item, np.ndarray | np.generic):
            return repr(item.tolist())
        if hasattr(item, "ppf") and hasattr(item, "support"):  # a SciPy law, whose repr is only its address
            return self(item.ppf(np.linspace(0.01, 0.99, 25)))
        return self._function(item) if callable(item) else repr(item)

    def _function(self, function: Any) -> str:
        if isinstance(function, partial):
            return self([function.func, function.args, function.keywords])
        if inspect.isfunction(function):
            return self(_behind(function))
        if inspect.ismethod(function):
            return self([function.__func__, _data_in(getattr(function.__self__, "__dict__", {}).values())])
        if hasattr(function, "__wrapped__"):  # as by functools.cache or numba
            return self(function.__wrapped__)
        if inspect.ismethod(function.__call__):
            return self(function.__call__)
        return getattr(function, "__name__", repr(function))

    def _expression(self, root: Any) -> str:
        """Shared subexpressions are hashed once: printed in full, nested model-local variables could be vast."""
        known, stack = self._expressions, [root]
        while stack:
            current = stack.pop()
            arguments = current.args
            if missing := [argument for argument in arguments if argument not in known]:
                stack += [current, *missing]
            elif not arguments:
                known[current] = _hash(float(current).hex() if isinstance(current, se.Float) else str(current))
            else:
                parts = [known[argument] for argument in arguments]
                kind = current.get_name() if isinstance(current, se.FunctionSymbol) else type(current).__name__
                known[current] = _hash(kind + "".join(sorted(parts) if current.is_Add or current.is_Mul else parts))
        return known[root]


def _behind(function: FunctionType) -> list[Any]:
    """What decides a function's results: its code, the data and helpers that it has captured, and their source files.

    A whole file counts, since a function may call its neighbours.
    """
    code, seen, source = function.__code__, inspect.getclosurevars(function), _source_file(function)
    defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
    captured = [*seen.nonlocals.values(), *seen.globals.values(), *defaults]
    numbers = [value for value in code.co_consts if isinstance(value, int | float)]
    helpers = [_source_file(value) for value in captured if inspect.isfunction(value)]
    return [source, code.co_code, code.co_names, numbers + _data_in(captured) + sorted(set(helpers) - {source})]


def _source_file(function: FunctionType) -> str:
    try:
        return "".join(inspect.findsource(function)[0])
    except OSError:  # typed at a prompt
        return ""


def _data_in(values: Iterable[Any]) -> list[Any]:
    """The numbers, texts and arrays among `values`, and one level down in their lists and dictionaries."""
    found = []
    for value in values:
        inside = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else [value]
        found += [each for each in inside if isinstance(each, Number | str | np.ndarray)]
    return found


def _decisive_fields(item: Any) -> Iterator[Any]:
    """A field marked "hash_if_set" is left out while it is empty, so that results stored without it still match."""
    for field in fields(item):
        value = getattr(item, field.name)
        if field.repr and field.name != "place" and not (field.metadata.get("hash_if_set") and not value):
            yield value


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
