"""What the stages of one analysis share, once its sample is drawn."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

import dsge
from gsa.draws import Sample
from gsa.mapping import reuse
from gsa.mapping.checkpoints import Checkpoints
from gsa.mapping.options import Options
from gsa.mapping.outputs import FREE_OF_SHOCK_SIZES, Functions
from gsa.results import Result
from redform.parallel import Progress


@dataclass(frozen=True)
class Job:
    model: "dsge.Model"
    options: Options
    sample: Sample
    catalogue: pd.DataFrame
    functions: Functions
    posterior: "dsge.Posterior | None"
    """The model with its data, if the options need them."""
    earlier: Result | None
    """The analysis whose sample this one reuses."""
    seed: int
    checkpoints: Checkpoints
    executor: Executor | None
    progress: Progress

    @cached_property
    def deep(self) -> list[str]:
        """The inputs other than shock sizes, unless there are no others."""
        return [name for name in self.sample.draws if name in self.model.parameters] or list(self.sample.draws)

    @cached_property
    def inputs(self) -> list[str]:
        """What the outputs are fitted and filtered on: shock sizes too, if any output can depend on them."""
        return self.deep if self.catalogue["kind"].isin(FREE_OF_SHOCK_SIZES).all() else list(self.sample.draws)

    def earlier_with_same(self, *options: str) -> Result | None:
        """`earlier`, if it was made with the same values of these options."""
        return self.earlier if self.earlier and reuse.agree(self.options, self.earlier, *options) else None
