"""Reading and writing one subscript of any value: `x(i, j)`, `x{i}` or `x.name`."""

import numpy as np

from dsge.derivatives.operations import UNDETERMINED, Op
from dsge.matlab import complex_roots, indexing
from dsge.matlab.indexing import Index
from dsge.matlab.tracing import Number, compare, select
from dsge.matlab.values import (
    EMPTY,
    Array,
    Cell,
    Names,
    Struct,
    Unknown,
    Value,
    entries,
    from_entries,
    is_mask,
    is_text,
    is_traced,
    known,
    numeric,
    objects,
    plain,
    scalar,
    settled,
    single,
    text_of,
)

_MAX_CHOICES = 2_000
"""The entries among which an index that depends on the parameters may choose."""


def read(value: Value, bracket: str, arguments: list[Value]) -> list[Value]:
    """Braces may give any number of values."""
    if isinstance(value, Unknown) or (not arguments and bracket == "("):
        return [value]
    if bracket == ".":
        if not isinstance(value, Struct):
            raise ValueError("only a structure has fields")
        return [value.get(text_of(arguments[0]))]
    if isinstance(value, Cell):
        items = indexing.take(value.items, _indices(arguments))
        is_row_of_text = isinstance(value, Names) and len(arguments) == 2 and items.size == 1
        return items.ravel("F").tolist() if bracket == "{" or is_row_of_text else [Cell(items)]
    if not isinstance(value, np.ndarray) or (bracket == "{" and is_text(value)):
        indexing.take(np.ones((1, 1)), _indices(arguments))
        return [value]
    if bracket == "{":
        raise ValueError("only a cell array is indexed with braces")
    if complex_roots.are_complex(value):
        return [complex_roots.of_each_part(lambda part: read(part, bracket, arguments)[0], value)]
    if len(arguments) == 1 and _is_computed(arguments[0]) and value.size <= _MAX_CHOICES and not is_text(value):
        chosen: Number = UNDETERMINED
        for position, entry in enumerate(entries(value), 1):
            chosen = select(compare(Op.EQ, single(arguments[0]), float(position)), entry, chosen)
        return [scalar(chosen)]
    part = settled(indexing.take(value, _indices(arguments)))
    return [part.item() if part.size == 1 and isinstance(part.item(), Unknown) else part]


def written(old: Value, bracket: str, arguments: list[Value], new: Value) -> Value:
    """`old` after the assignment."""
    if bracket == ".":
        if isinstance(old, Struct):
            return old.with_field(text_of(arguments[0]), new)
        return Struct({text_of(arguments[0]): new}, old if isinstance(old, Unknown) else None)
    if isinstance(known(old), Cell) or bracket == "{" or isinstance(new, Cell):
        return _written_in_cell(old, bracket, _indices(arguments), new)
    if not isinstance(old, np.ndarray) or not isinstance(new, np.ndarray | Unknown):
        raise ValueError("arrays of structures or of functions are not supported")
    if isinstance(new, Unknown):
        if is_text(old) or any(index is None or index.size != 1 for index in _indices(arguments)):
            raise new.again()
        new = scalar(new)
    elif len(arguments) == 1 and is_traced(mask := arguments[0]) and is_mask(mask) and new.size == 1:
        pairs = zip(entries(mask), entries(old), strict=True)
        return from_entries((select(chosen, single(new), entry) for chosen, entry in pairs), old.shape)
    if (old.size and new.size and is_text(old) != is_text(new)) or complex_roots.are_complex(old, new):
        old, new = numeric(old), numeric(new)
    return settled(indexing.put(old, _indices(arguments), new))


def _written_in_cell(old: Value, bracket: str, indices: list[Index], new: Value) -> Cell:
    items = old.items if isinstance(old, Cell) else np.empty((0, 0), object)
    if bracket == "(" and isinstance(new, Cell):
        values = new.items
    else:
        values = EMPTY if bracket == "(" and known(new) is EMPTY else objects([new])[None]
    grown = indexing.put(items, indices, values)
    return Cell(objects(EMPTY if isinstance(item, int) else item for item in grown.flat).reshape(grown.shape))


def _is_computed(index: Value) -> bool:
    """Whether it is one position that follows from the parameters, such as that of a minimum."""
    return is_traced(index) and index.size == 1 and not is_mask(numeric(index))


def _indices(arguments: list[Value]) -> list[Index]:
    if not 1 <= len(arguments) <= 2:
        raise ValueError("arrays have at most two dimensions")
    return [_index(argument) for argument in arguments]


def _index(value: Value) -> Array | None:
    return None if is_text(value) and value.shape == (1, 1) and value.item() == ":" else plain(value)
