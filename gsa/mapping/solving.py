"""Solve a sample a piece at a time, and keep what was asked for."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

import dsge
from gsa.draws import Sample
from gsa.mapping.checkpoints import Checkpoints
from gsa.mapping.options import Options
from gsa.mapping.outputs import Functions, evaluate, flatten_constants
from redform.parallel import Progress, slices

_PIECE_BYTES = 64 * 2**20
_MAX_PIECE = 16_384
KEPT_BYTES = 128 * 2**20
"""The solutions of a sample are kept if they fit in this."""


@dataclass(frozen=True)
class Solved:
    status: pd.Series
    outputs: np.ndarray
    """(draw, output)"""
    met: np.ndarray
    """(draw, restriction)"""
    solution: "dsge.Solution | None"


def solve_sample(
    model: "dsge.Model",
    sample: Sample,
    options: Options,
    catalogue: pd.DataFrame,
    functions: Functions,
    known: "dsge.Solution | None",
    checkpoints: Checkpoints,
    executor: Executor | None,
    progress: Progress,
) -> Solved:
    """`known` is the sample's solution, where an earlier analysis has it."""
    count, each = len(sample.draws), 8 * len(model.variables) * (len(model.states) + len(model.shocks) + 1)
    keep = count * each <= KEPT_BYTES
    derived = 8 * (max(options.irf, default=0) * len(model.shocks) + 2 * len(model.variables)) * len(model.variables)
    pieces = slices(count, min(max(_PIECE_BYTES // max(each, derived), 16), _MAX_PIECE))
    solutions = []

    def solve(piece: slice) -> xr.Dataset:
        solution = (
            known[piece]
            if known is not None
            else model.solve(
                sample.draws.iloc[piece].assign(**sample.held),
                qz_criterium=options.qz_criterium,
                loglinear=bool(options.loglinear),
                executor=executor,
                progress=lambda _, done, __: progress("Solving", piece.start + done, count),
            )
        )
        if keep:
            solutions.append(solution)
        return xr.Dataset(
            {
                "status": ("draw", np.asarray(solution.status, object)),
                "outputs": (("draw", "output"), evaluate(solution, catalogue, functions)),
                "met": (("draw", "restriction"), _restrictions_met(model, solution)),
            }
        )

    status, outputs = [], np.empty((count, len(catalogue)), order="F")
    met = np.empty((count, len(model.specification.restrictions)), bool)
    for piece in pieces:
        found = solve(piece) if keep else checkpoints.dataset(f"draws-{piece.start}", partial(solve, piece))
        status.append(pd.Series(found["status"].values, dtype=str, name="status"))
        outputs[piece], met[piece] = found["outputs"].values, found["met"].values
    flatten_constants(outputs, catalogue["kind"])
    solution = None if not keep else dsge.Solution.concat(solutions)
    return Solved(pd.concat(status, ignore_index=True), outputs, met, solution)


def _restrictions_met(model: "dsge.Model", solution: "dsge.Solution") -> np.ndarray:
    from dsge.solution.restrictions import is_met, restriction_values

    met = [is_met(restriction_values(solution, line), line) for line in model.specification.restrictions]
    return np.reshape(met, (-1, len(solution.status))).T.astype(bool)
