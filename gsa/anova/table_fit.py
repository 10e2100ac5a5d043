"""Group the outputs by their usable rows, and fit each group in parallel tasks."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gsa.anova.design import Design
from gsa.anova.output_analysis import OutputAnalysis, analyse
from gsa.anova.surrogates import Metamodel
from gsa.arrays import Floats, Integers, Mask
from gsa.draws.folds import RowGroups
from gsa.draws.independence import is_dependent
from gsa.indices.dependent import joint_indices, local_effects
from gsa.metamodel.data.axes import DEGREE, Axes
from gsa.metamodel.data.marginals import Marginal, restricted_marginals, supports
from gsa.metamodel.data.outputs import Outputs
from gsa.metamodel.training_set import PROBE_DEGREE, Settings, TrainingSet
from redform_core import parallel

# Once it has seen so large a block freed, glibc keeps a fit's freed arrays for the next ones (see mallopt(3)).
np.empty(31 * 2**20, np.uint8)


def at_rows(values: Floats, rows: Mask) -> Floats:
    return values if rows.all() else values.compress(rows, axis=1)


@dataclass(frozen=True)
class TableFit:
    x: Floats  # inputs by rows
    names: list[str]
    levels: Integers
    marginals: list[Marginal | None]
    chains: Any
    settings: Settings
    independent: bool
    seed: int  # each set of rows starts from it, so that no output's random numbers depend on another's
    executor: Executor | None
    progress: parallel.Progress | None

    def run(self, outputs: Outputs, ranked: Mask, reach: Mask) -> tuple[list[Axes], list[OutputAnalysis]]:
        """The axes of each set of rows and inputs, and the analysis of each distinct output."""
        axes, originals = [self._axes(self.x)], outputs.originals
        found: dict[int, OutputAnalysis] = {}
        # An output that is fitted without some inputs cannot show their dependence, so all are tested together too.
        all_dependent = not (self.independent or reach.all()) and is_dependent(RowGroups.of(self.x.T, self.chains))
        for rows, inputs, sharing in outputs.by_rows_and_inputs(reach[originals]):
            observed = outputs.distinct if len(sharing) == len(originals) else outputs.distinct[sharing]
            x, observed = at_rows(self.x, rows), at_rows(observed, rows)
            x = x if inputs.all() else np.where(inputs[:, None], x, x[:, :1])  # a constant input gets no terms
            own = axes[0] if rows.all() and inputs.all() else self._axes(x)
            design, y = Design.of(x, own.distinct, self.marginals, self.names), observed
            chains = design.blocks if self.chains is None else self.chains[rows]
            if design.centre is not None:
                x, y = at_rows(x, ~design.centre), at_rows(y, ~design.centre)
                own, chains = self._axes(x), None if chains is None else chains[~design.centre]
            axes += [] if own is axes[0] else [own]
            place = 0 if own is axes[0] else len(axes) - 1
            row_groups, independent = RowGroups.of(x.T, chains, design.planned), self.independent or design.planned
            dependent = not independent and is_dependent(row_groups)
            marginals = [None] * len(x) if dependent else restricted_marginals(self.marginals, self.x, rows)
            marginals = [marginal if used else None for marginal, used in zip(marginals, inputs, strict=True)]
            sample = TrainingSet.of(x, axes[place], marginals, row_groups, independent, dependent, self.settings)
            in_ranks = ranked[originals[sharing]]
            analyses: list[OutputAnalysis] = []
            for tile in self._tiles(sample, y, in_ranks):
                analyses += tile
                if self.progress:
                    self.progress("Fitting", len(found) + len(analyses), len(outputs.distinct))
            order = np.argsort(in_ranks, kind="stable")
            if dependent:
                analyses = self._under_dependence(analyses, axes[place], x, y[order], row_groups)
            review = design.reviewer(x, sample, self.settings, self.names)
            for k, analysis in zip(order, analyses, strict=True):
                each = review(analysis, observed[k])
                each = replace(each, surrogate=replace(each.surrogate, sample=place)) if place else each
                found[sharing[k]] = replace(each, dependent=True) if dependent or all_dependent else each
        return axes, [found[k] for k in sorted(found)]

    def _axes(self, x: Floats) -> Axes:
        return Axes.of(x, self.levels, supports(self.marginals), PROBE_DEGREE if self.settings.order == 1 else DEGREE)

    def _tiles(self, sample: TrainingSet, y: Floats, ranked: Mask) -> Iterator[list[OutputAnalysis]]:
        """The analyses of the outputs `y`, a tile at a time. A tile is the outputs of one task.

        An additive fit takes many outputs at once. A search for interactions takes one, or several on an executor,
        where each task has the cost of sending the sample. The `ranked` outputs come last, and are never logged.
        """
        size = min(256, 2**23 // (len(self.x) * y.shape[1]))
        if self.settings.order > 1:
            size = 1 if self.executor is None else min(16, 2**15 // y.shape[1])
        kinds = (self.settings, y[~ranked] if ranked.any() else y), (replace(self.settings, scale="raw"), y[ranked])
        tasks = (
            (sample, settings, values[tile])
            for settings, values in kinds
            for tile in parallel.slices(len(values), max(size, 1))
        )
        return parallel.run(analyse, tasks, self.executor)

    def _under_dependence(
        self, analyses: list[OutputAnalysis], axes: Axes, x: Floats, y: Floats, rows: RowGroups
    ) -> list[OutputAnalysis]:
        count, groups = len(analyses), [np.flatnonzero(members).tolist() for members in self.settings.groups]
        surrogates = [each.surrogate for each in analyses]
        model = Metamodel([axes], surrogates, np.arange(count), np.ones(count), np.zeros(count))
        unexplained = np.array([each.indices.unexplained for each in analyses])
        joint = joint_indices(
            x.T, y.T, model.predict, unexplained, rows=rows, groups=groups, confidence=self.settings.confidence,
            rng=self.seed, executor=self.executor, progress=self.progress,
        )  # fmt: skip
        features = [each.parts.model.features for each in surrogates]
        noise = unexplained * y.var(axis=1) / len(np.unique(rows.draw))
        effects = local_effects(axes, x.T, y.T, model.predict, features, noise, self.settings.order == 1)
        found = []
        for k, (each, curves, band, structural, correlated) in enumerate(zip(analyses, *effects, strict=True)):
            tables: dict[str, Any] = {name: table[:, k] for name, table in joint.items()}
            indices = replace(each.indices, structural=structural, correlated=correlated, **tables)
            found.append(replace(each, indices=indices, surrogate=replace(each.surrogate, curves=curves, band=band)))
        return found
