"""The series that a .m or .mat data file defines, and its texts, which may be dates."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from dsge.errors import Place
from dsge.matlab.files import Files, parse_file
from dsge.matlab.interpreter import Interpreter
from dsge.matlab.mat_files import mat_variables
from dsge.matlab.syntax import Origin
from dsge.matlab.values import Array, Refused, Unknown, Value, is_text, numeric, texts_of
from redform_core.errors import InputError

_ADVICE = "The script is read, not run: run it yourself, and save the series as CSV or .mat."


def read_variables(path: Path, names: list[str]) -> dict[str, Array]:
    """The file's arrays of numbers, and its texts as vectors of strings.

    One of `names` must be numbers that can be worked out. Any other variable that is neither is an empty vector.
    """
    is_script = path.suffix.lower() == ".m"
    variables = _run(path) if is_script else mat_variables(path, Place(str(path)))
    for name in filter(variables.__contains__, names):
        try:
            numeric(variables[name])
            if is_text(variables[name]):
                raise ValueError("numbers are needed, not a text")
        except Unknown as unknown:
            raise InputError(f"{unknown}. '{name}' depends on it. {_ADVICE * is_script}".strip()) from None
        except ValueError as error:
            raise InputError(f"{path}: for '{name}', {error}.") from None
    return {name: _array(value) for name, value in variables.items()}


def _run(path: Path) -> dict[str, Value]:
    interpreter = Interpreter(Files(path.parent), {}, passed_over=frozenset({"assert"}))
    try:
        with interpreter.following(Origin(Place(str(path)), 0, "", ())):
            interpreter.run_script(parse_file(path))
    except (Refused, Unknown) as error:
        raise InputError(f"{error.place}: {error.reason}. {_ADVICE}") from None
    return interpreter.scopes[0] | interpreter.scopes[1]


def _array(value: Value) -> Array:
    if isinstance(value, np.ndarray) and value.dtype.kind in "bf":
        return value
    with suppress(Unknown, ValueError):
        return np.array(texts_of(value))
    return np.empty(0)
