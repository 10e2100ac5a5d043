"""`fit_anova`: check the tables, and share the work out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gsa.anova.analysis import Analysis, analyse
from gsa.anova.arrays import Floats, Integers, Mask
from gsa.anova.axes import DEGREE, Axes
from gsa.anova.labels import label, remarks
from gsa.anova.laws import Law, restricted_laws, stated_laws, supports
from gsa.anova.metamodel import Metamodel, Surrogate
from gsa.anova.outputs import MIN_ROWS, Outputs
from gsa.anova.result import Anova
from gsa.anova.sample import PROBE_DEGREE, Sample, Settings
from gsa.anova.table import Inputs, as_frame, output_values, positions
from gsa.dependence import is_dependent, joint_indices
from redform import parallel
from redform.errors import InputError, require_known

MAX_ORDER = 6
MAX_INPUTS = 1000
_JOINT = ("first_order", "total_order", "shapley", "group_first_order", "group_total_order")


def fit_anova(
    X: Any,
    Y: Any,
    *,
    order: int = MAX_ORDER,
    distributions: Any = None,
    scale: str = "auto",
    smoothing: str = "gml",
    groups: Mapping[str, Sequence[Any]] | None = None,
    chains: Any = None,
    categorical: Iterable[Any] | None = None,
    confidence: float = 0.95,
    rng: int | np.random.Generator | None = 0,
    executor: Executor | None = None,
    progress: parallel.Progress | None = None,
) -> Anova:
    """Fit Y = f0 + sum f_i(x_i) + sum f_ij(x_i, x_j) + ... to each output, and share its variance among the inputs.

    X, Y: DataFrames or arrays with a row a run. A NaN or infinite output marks a failed run.
    order: the most inputs in one term, from 1 to 6. Terms are selected; those above 3 only grow from strong ones.
    distributions: laws with `cdf` and `ppf`: a list, a mapping by name, or one for all. None means the sample's own.
    scale: "raw", "log", or "auto" for whichever predicts each output better. With order 1, "auto" is raw.
    smoothing: "gml" or "gcv", the criterion for the splines of order 1.
    groups: names for sets of inputs, which get indices of their own.
    chains: the chain or block of each row, if rows are not independent.
    categorical: inputs whose numbers are only labels. Columns of text are categorical anyway.
    rng: only dependent inputs need random numbers.
    """
    frame, outputs_frame = as_frame(X, "X"), as_frame(Y, "Y")
    inputs, groups = Inputs.of(frame, categorical), dict(groups or {})
    settings = _settings(order, scale, smoothing, groups, confidence, inputs)
    x, y = inputs.encode(frame), output_values(outputs_frame)
    complete = _complete_rows(x, y, chains)
    x, outputs = np.ascontiguousarray(x[complete].T), Outputs.of(_at_rows(y, complete))
    laws, notes = stated_laws(distributions, inputs, x)
    levels = np.array([len(inputs.levels.get(name, ())) for name in inputs.names])
    chains = None if chains is None else np.asarray(chains)[complete]
    with parallel.serial_blas():
        job = _Job(x, levels, laws, chains, settings, np.random.default_rng(rng), executor, progress)
        axes, analyses, surrogates, dependent = job.run(outputs)
    data = label(analyses, dependent, outputs, inputs.names, list(outputs_frame.columns), list(map(str, groups)))
    metamodel = Metamodel(axes, surrogates, outputs.sources, outputs.factors, outputs.levels)
    return Anova(data, metamodel, inputs.levels, (*remarks(data, complete, settings), *notes))


def _settings(
    order: int, scale: str, smoothing: str, groups: Mapping[str, Any], confidence: float, inputs: Inputs
) -> Settings:
    if order not in range(1, MAX_ORDER + 1):
        raise InputError(f"order is {order!r}. Give a whole number from 1 (main effects only) to {MAX_ORDER}.")
    if not 0 < confidence < 1:
        raise InputError(f"confidence is {confidence!r}. Give a probability between 0 and 1, such as 0.95.")
    if len(inputs.names) > MAX_INPUTS:
        raise InputError(f"X has {len(inputs.names)} columns, and the limit is {MAX_INPUTS}. Is a row one run?")
    require_known([scale], ["auto", "raw", "log"], "scale")
    require_known([smoothing], ["gml", "gcv"], "smoothing")
    members = np.zeros((len(groups), len(inputs.names)), bool)
    for row, names in zip(members, groups.values(), strict=True):
        row[positions(names, inputs.names)] = True
    return Settings(int(order), scale, smoothing, members, confidence)


def _complete_rows(x: Floats, y: Floats, chains: Any) -> Mask:
    """The rows whose inputs are all finite."""
    if y.shape[1] != len(x):
        raise InputError(f"X has {len(x)} rows and Y has {y.shape[1]}. Give one row of each a run.")
    if chains is not None and np.shape(chains) != (len(x),):
        raise InputError(f"chains has the shape {np.shape(chains)}. Give one label for each of the {len(x)} rows.")
    complete = np.asarray(np.isfinite(x).all(axis=1))
    if (most := np.count_nonzero(np.isfinite(y) & complete, axis=1).max()) < MIN_ROWS:
        raise InputError(
            f"Finite inputs and outputs are in only {most} sample row(s). A fit needs at least {MIN_ROWS}."
        )
    return complete


def _at_rows(values: Floats, rows: Mask) -> Floats:
    return values if rows.all() else values.compress(rows, axis=1)


@dataclass(frozen=True)
class _Job:
    x: Floats  # inputs by rows
    levels: Integers
    laws: list[Law | None]
    chains: Any
    settings: Settings
    rng: np.random.Generator
    executor: Executor | None
    progress: parallel.Progress | None

    def run(self, outputs: Outputs) -> tuple[list[Axes], list[Analysis], list[Surrogate], Mask]:
        """The axes of each set of rows; by distinct output, its analysis, its fit, and whether it is dependent."""
        axes = [self._axes(self.x)]
        found: dict[int, tuple[Analysis, Surrogate, bool]] = {}
        for rows, sharing in outputs.by_rows():
            x, y = _at_rows(self.x, rows), _at_rows(outputs.distinct[sharing], rows)
            chains = None if self.chains is None else self.chains[rows]
            axes += [] if rows.all() else [self._axes(x)]
            place, dependent = 0 if rows.all() else len(axes) - 1, is_dependent(x.T, chains)
            laws = [None] * len(x) if dependent else restricted_laws(self.laws, self.x, rows)
            sample = Sample.of(x, axes[place], laws, chains, dependent, self.settings.order)
            analyses: list[Analysis] = []
            for tile in self._tiles(sample, y):
                analyses += tile
                if self.progress:
                    self.progress("Fitting", len(found) + len(analyses), len(outputs.distinct))
            if dependent:
                analyses = self._under_joint_law(analyses, axes[place], x, y, chains)
            found |= {
                k: (each, Surrogate(each.parts, each.band, place), dependent)
                for k, each in zip(sharing, analyses, strict=True)
            }
        ordered = [found[k] for k in sorted(found)]
        flags = np.array([dependent for *_, dependent in ordered], bool)
        return axes, [each[0] for each in ordered], [each[1] for each in ordered], flags

    def _axes(self, x: Floats) -> Axes:
        return Axes.of(x, self.levels, supports(self.laws), PROBE_DEGREE if self.settings.order == 1 else DEGREE)

    def _tiles(self, sample: Sample, y: Floats) -> Iterator[list[Analysis]]:
        """Splines are fitted to a tile at once. Searches go one by one, but a remote task must repay its sample."""
        size = min(128, 2**23 // (len(self.x) * y.shape[1]))
        if self.settings.order > 1:
            size = 1 if self.executor is None else min(16, 2**15 // y.shape[1])
        tasks = ((sample, self.settings, y[tile]) for tile in parallel.slices(len(y), max(size, 1)))
        return parallel.run(analyse, tasks, self.executor)

    def _under_joint_law(
        self, analyses: list[Analysis], axes: Axes, x: Floats, y: Floats, chains: Any
    ) -> list[Analysis]:
        count, groups = len(analyses), [np.flatnonzero(members).tolist() for members in self.settings.groups]
        surrogates = [Surrogate(each.parts, each.band, 0) for each in analyses]
        model = Metamodel([axes], surrogates, np.arange(count), np.ones(count), np.zeros(count))
        unexplained = np.array([each.indices.unexplained for each in analyses])
        joint = joint_indices(
            x.T, y.T, model.predict, unexplained, chains=chains, groups=groups, confidence=self.settings.confidence,
            rng=self.rng, executor=self.executor, progress=self.progress,
        )  # fmt: skip
        estimates = {name: getattr(joint, name) for name in _JOINT}
        tables = {name: np.stack([each.value, each.lower, each.upper], axis=1) for name, each in estimates.items()}
        return [
            replace(each, indices=replace(each.indices, **{name: table[k] for name, table in tables.items()}))
            for k, each in enumerate(analyses)
        ]
