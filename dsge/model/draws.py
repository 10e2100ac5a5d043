"""Turn the columns of a table of draws into full sets of parameters and covariance matrices."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from dsge.specification import Assignment, Covariance, Specification
from dsge.tape import Graph, Scope, Tape
from redform.errors import InputError, require_known


def as_table(draws: pd.DataFrame | pd.Series | Mapping[str, Any] | None) -> tuple[tuple[str, ...], np.ndarray]:
    """The names, and the values as (draw, name). A single number stands for every draw."""
    if draws is None:
        return (), np.empty((1, 0))
    if not isinstance(draws, pd.DataFrame | pd.Series | Mapping):
        raise InputError(f"Draws must be a DataFrame or a mapping of names to values, not a {type(draws).__name__}.")
    try:
        if isinstance(draws, pd.DataFrame):
            return tuple(draws.columns), draws.to_numpy(dtype=float, na_value=np.nan)
        columns = np.broadcast_arrays(*(np.asarray(values, dtype=float).ravel() for _, values in draws.items()))
    except (TypeError, ValueError) as error:
        raise InputError(f"Draws must be columns of numbers, all of one length: {error}") from None
    return tuple(draws.keys()), np.column_stack(columns) if columns else np.empty((1, 0))


def followers(specification: Specification, drawn: Sequence[str]) -> list[Assignment]:
    """The assignments outside the model block that depend on a drawn parameter, and do not set one."""
    moved, found = set(drawn), []
    for assignment in specification.derived_parameters:
        if assignment.name in drawn:
            continue
        if any(s.name in moved for s in assignment.value.free_symbols):
            moved.add(assignment.name)
            found.append(assignment)
    return found


class CovarianceLayout:
    """diag(sd) R diag(sd) over `members`, where the columns SE_a and CORR_a_b replace the calibration."""

    def __init__(self, members: Sequence[str], calibration: Covariance, names: Sequence[str]) -> None:
        position = {member: i for i, member in enumerate(members)}
        self._stderr = np.array([calibration.stderr.get(member, 0.0) for member in members], dtype=float)
        self._correlation = np.eye(len(members))
        for (a, b), value in calibration.correlation.items():
            if a in position and b in position:
                self._correlation[position[a], position[b]] = self._correlation[position[b], position[a]] = value
        entries = {f"SE_{a}": (i, i) for a, i in position.items()}
        entries |= {f"CORR_{a}_{b}": (position[a], position[b]) for a, b in permutations(members, 2)}
        self.names = list(entries)
        drawn = [(column, *entries[name]) for column, name in enumerate(names) if name in entries]
        self._drawn_stderr = np.array([(c, i) for c, i, j in drawn if i == j], dtype=int).reshape(-1, 2).T
        self._drawn_pairs = [(c, i, j) for c, i, j in drawn if i != j]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        stderr = np.repeat(self._stderr[None], len(values), axis=0)
        stderr[:, self._drawn_stderr[1]] = values[:, self._drawn_stderr[0]]
        scale = stderr[:, :, None] * stderr[:, None, :]
        covariance = scale * self._correlation
        for column, i, j in self._drawn_pairs:
            covariance[:, i, j] = covariance[:, j, i] = scale[:, i, j] * values[:, column]
        return covariance


class Layout:
    """Where the columns `names` of a table of draws go. Whatever is not drawn keeps its calibration."""

    def __init__(self, specification: Specification, names: Sequence[str], recompute: bool) -> None:
        if len(set(names)) < len(names):
            raise InputError(f"The draws have two columns named '{max(names, key=list(names).count)}'. Keep one.")
        position = {name: i for i, name in enumerate(specification.parameters)}
        others = ["" if name in position else name for name in names]
        self.shock_covariance = CovarianceLayout(specification.shocks, specification.shock_covariance, others)
        self.measurement_errors = CovarianceLayout(specification.observed, specification.measurement_errors, others)
        require_known(names, [*position, *self.shock_covariance.names, *self.measurement_errors.names], "parameter")
        self._calibration = np.array([list(specification.parameters.values())], dtype=float)
        self._sources = np.array([column for column, name in enumerate(names) if name in position], dtype=int)
        self._targets = np.array([position[name] for name in names if name in position], dtype=int)
        self.recomputed = followers(specification, names) if recompute else []
        self._recompute = self._tape(specification) if self.recomputed else None

    def parameters(self, values: np.ndarray) -> np.ndarray:
        parameters = np.repeat(self._calibration, len(values), axis=0)
        parameters[:, self._targets] = values[:, self._sources]
        return self._recompute(parameters) if self._recompute else parameters

    def _tape(self, specification: Specification) -> Tape:
        graph = Graph(specification.functions)
        scope = Scope(graph, graph.inputs(specification.parameters))
        scope.assign(
            a
            for a in specification.derived_parameters
            if a in self.recomputed or a.name not in specification.parameters
        )
        return Tape(graph, [scope.bindings[name].node for name in specification.parameters])
