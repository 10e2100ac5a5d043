"""From draws to outputs.

`solve_sample` solves the first sample, and keeps each draw's status and solution. `model_function` gives only the
outputs, for the many further draws that the indices need.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

import dsge
from dsge.solution.restrictions import is_met, restriction_values
from gsa.indices.from_model import ModelFunction
from gsa.reduced_form.context import AnalysisContext
from gsa.reduced_form.outputs import Functions, check_size, evaluate, flatten_constants
from gsa.reduced_form.solver import DrawSolver
from redform_core.parallel import slices

_PIECE_BYTES = 64 * 2**20
_MIN_PIECE, _MAX_PIECE = 16, 65_536
KEPT_BYTES = 128 * 2**20
"""The solutions of a sample are kept if they fit in this."""
_ENTRIES_A_BATCH, _BYTES_A_BATCH, _BATCH = 2**21, 2**25, (16, 2048)
_BATCH_WITH_SEARCH = 512  # Newton's search for a steady state takes longer than a small model's solution
_RESOLUTION = 2.0**-40  # differences below this in an entry of T or B are the solver's rounding


@dataclass(frozen=True)
class Solved:
    """The first sample, by draw."""

    status: pd.Series
    outputs: pd.DataFrame
    met: np.ndarray
    """(draw, restriction): whether each line of `irf_calibration` and `moment_calibration` holds."""
    solution: "dsge.Solution | None"

    @cached_property
    def determinate(self) -> np.ndarray:
        return (self.status == "determinate").to_numpy()


def solve_sample(context: AnalysisContext) -> Solved:
    """Solve the sample in pieces. If it is too large to keep its solutions, each piece gets a checkpoint."""
    model, count = context.model, len(context.sample.draws)
    check_size(len(context.catalogue), count)
    solution_bytes = 8 * len(model.variables) * (len(model.states) + len(model.shocks) + 1)
    keep = count * solution_bytes <= KEPT_BYTES
    size = min(max(_PIECE_BYTES // max(solution_bytes, _working_bytes(context)), _MIN_PIECE), _MAX_PIECE)
    solutions, status = [], []
    outputs = np.empty((count, len(context.catalogue)), order="F")
    met = np.empty((count, len(model.specification.restrictions)), bool)
    for piece in slices(count, size):
        if keep:
            solutions.append(_solve(context, piece))
            found = _outputs_of(context, piece, solutions[-1])
        else:
            found = _resumed(context, piece)
        status.append(pd.Series(found["status"].values, dtype=str, name="status"))
        outputs[piece], met[piece] = found["outputs"].values, found["met"].values
    flatten_constants(outputs, context.catalogue["kind"])
    return Solved(
        pd.concat(status, ignore_index=True),
        pd.DataFrame(outputs, columns=context.catalogue.index, copy=False),
        met,
        dsge.Solution.concat(solutions).filtered() if keep else None,
    )


def _working_bytes(context: AnalysisContext) -> int:
    """What a draw's responses and moments can take. A user's function may ask for moments too."""
    variables, periods = len(context.model.variables), max(context.catalogue["period"], default=0)
    moments = bool(context.catalogue["kind"].isin(["correlation", "formula", "function"]).any())
    return 8 * variables * (periods * len(context.model.shocks) + 2 * variables * moments)


def _resumed(context: AnalysisContext, piece: slice) -> xr.Dataset:
    name = f"draws-{piece.start}-{piece.stop}"
    if (kept := context.checkpoints.get(name)) is None:
        kept = xr.DataTree(_outputs_of(context, piece, _solve(context, piece)))
        context.checkpoints.put(name, kept)
    return kept.to_dataset()


def _solve(context: AnalysisContext, piece: slice) -> "dsge.Solution":
    earlier = context.earlier_with_same("loglinear", "percent", "qz_criterium")
    if earlier and earlier.solution is not None:
        return context.solver.with_filter(earlier.solution[piece])
    return context.solver(
        context.sample.draws.iloc[piece],
        context.executor,
        lambda stage, done, _: context.progress(stage, piece.start + done, len(context.sample.draws)),
    )


def _outputs_of(context: AnalysisContext, piece: slice, solution: "dsge.Solution") -> xr.Dataset:
    lines, relative_irf = context.model.specification.restrictions, context.options.relative_irf
    met = [is_met(restriction_values(solution, line, relative_irf), line) for line in lines]
    draws = context.sample.draws.iloc[piece]
    found = {
        "status": ("draw", np.asarray(solution.status)),
        "outputs": (
            ("draw", "output"),
            evaluate(context.solver, draws, solution, context.catalogue, context.functions),
        ),
        "met": (("draw", "restriction"), np.array(met, bool).reshape(-1, len(solution)).T),
    }
    return xr.Dataset(found)


@dataclass(frozen=True)
class _Outputs:
    solver: DrawSolver
    inputs: pd.Index
    catalogue: pd.DataFrame
    functions: Functions
    posterior: "dsge.Posterior | None"

    def __call__(self, x: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        draws = pd.DataFrame(x, columns=self.inputs, copy=False)
        solution, places = self.solver(draws), self._places[outputs]
        found = (
            solution.policy.reshape(len(x), -1).take(places, axis=1)
            if (places >= 0).any()
            else np.empty((len(x), len(places)))
        )
        if (others := places < 0).any():
            entries = self.catalogue.iloc[outputs[others]]
            values = evaluate(self.solver, draws, solution, entries, self.functions)
            if self.posterior is not None and (column := (entries["kind"] == "likelihood").to_numpy()).any():
                log_likelihood = self.posterior.log_likelihood(self.solver.complete(draws))
                values[:, column] = np.where(np.isfinite(log_likelihood), log_likelihood, np.nan)[:, None]
            found[:, others] = values
        return found

    @cached_property
    def _places(self) -> np.ndarray:
        """By output: its position in the flattened matrix [T B], or -1 if it is not an entry of T or B."""
        model = self.solver.model
        columns = [*(("T", state) for state in model.states), *(("B", shock) for shock in model.shocks)]
        column_of, row_of = ({name: k for k, name in enumerate(names)} for names in (columns, model.variables))
        entries = zip(*(self.catalogue[name].tolist() for name in ("kind", "variable", "other")), strict=True)
        return np.array(
            [
                row_of[v] * len(columns) + column_of[kind, other] if kind in ("T", "B") else -1
                for kind, v, other in entries
            ]
        )


def model_function(context: AnalysisContext) -> ModelFunction:
    """From values of `context.inputs` to the outputs of `context.catalogue`."""
    model, kinds = context.model, context.catalogue["kind"]
    entries = max(len(model.variables), len(model.states)) * (len(model.states) + len(model.shocks) + 1)
    batch = np.clip(min(_ENTRIES_A_BATCH / entries, _BYTES_A_BATCH / (_working_bytes(context) + 1)), *_BATCH)
    if model.specification.steady_state_model is None and not model.specification.linear:
        batch = min(batch, _BATCH_WITH_SEARCH)
    return ModelFunction(
        _Outputs(
            context.solver,
            pd.Index(context.inputs, dtype=object),
            context.catalogue,
            context.functions,
            context.posterior,
        ),
        2 ** round(np.log2(batch)),
        np.where(kinds.isin(["T", "B"]), _RESOLUTION, 0),
        context.executor,
        on_calling_thread=bool(context.functions),
    )


def labelled_outputs(y: np.ndarray, context: AnalysisContext) -> pd.DataFrame:
    """A table of the values `y` (draws, outputs), in which a column that varies only by rounding is constant."""
    y = np.array(y, order="F")
    flatten_constants(y, context.catalogue["kind"])
    return pd.DataFrame(y, columns=context.catalogue.index, copy=False)


def is_structural(context: AnalysisContext) -> np.ndarray:
    """By output: whether it is sure to be an analytic function of the parameters, which a user's own need not be."""
    return ~context.catalogue["kind"].isin(["formula", "function"]).to_numpy()
