"""The function whose indices are measured, and the distributions of its inputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from gsa.arrays import Floats, Integers
from gsa.metamodel.data.marginals import Distribution
from redform_core import parallel
from redform_core.parallel import Outcome, Task

Evaluate = Callable[[Floats, Integers], Floats]
"""From rows of inputs and the positions of some outputs to their values (rows, outputs), NaN where there is none."""
_TASKS = 8  # a call is cut into this many, if each then has from a quarter of a batch to a whole one
_VALUES_A_TASK = 2**15
_SCORES = np.linspace(-6.2, 6.2, 2049)  # normal scores, which cover every Sobol point


@dataclass(frozen=True)
class Marginals:
    """Each input's quantile function, tabulated at even steps of the normal score.

    The exact quantile of a beta distribution takes a fifth of the time of solving a medium-sized model. Interpolation
    is far quicker, and its error is about a millionth of the input's spread.
    """

    quantiles: Floats  # (inputs, _SCORES)

    @classmethod
    def of(cls, distributions: Sequence[Distribution]) -> "Marginals":
        return cls(np.array([each.ppf(ndtr(_SCORES)) for each in distributions], float))

    def __len__(self) -> int:
        return len(self.quantiles)

    def ppf(self, u: Floats, inputs: Integers | None = None) -> Floats:
        """The quantiles at `u`, whose last axis runs over all inputs or else over these."""
        inputs = np.arange(len(self)) if inputs is None else inputs
        place = np.clip((ndtri(u) - _SCORES[0]) / (_SCORES[1] - _SCORES[0]), 0, len(_SCORES) - 1)
        cell = np.minimum(place.astype(int), len(_SCORES) - 2)
        below = self.quantiles[inputs, cell]
        return below + (place - cell) * (self.quantiles[inputs, cell + 1] - below)


@dataclass(frozen=True)
class ModelFunction:
    """A function of the inputs that is evaluated in batches of rows, such as a model's reduced form."""

    evaluate: Evaluate
    batch: int
    """The rows in one task: fewer for a costly function. Results depend on it, so it must not follow the machine."""
    resolution: Floats
    """By output: differences below this are rounding, and do not separate ranks."""
    executor: Executor | None = None
    on_calling_thread: bool = False
    """Whether `evaluate` must run on the caller's thread, as one that holds a user's code must."""

    def run(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """The outcomes, in order, of tasks that call `evaluate`."""
        return map(work, tasks) if self.on_calling_thread else parallel.run(work, tasks, self.executor)

    def __call__(self, x: Floats, outputs: Integers) -> Floats:
        size = min(max(len(x) // _TASKS, self.batch // 4, 1), self.batch)
        tiles, y = parallel.slices(len(x), size), np.empty((len(x), len(outputs)))
        found = self.run(partial(_evaluate, self.evaluate, outputs), (x[rows] for rows in tiles))
        for rows, values in zip(tiles, found, strict=True):
            y[rows] = values
        return y


def row_tiles(x: Floats) -> list[slice]:
    """The rows of the inputs `x`, in parts whose tables stay in the processor's cache."""
    return parallel.slices(len(x), max(_VALUES_A_TASK // x.shape[1], 1))


def _evaluate(evaluate: Evaluate, outputs: Integers, x: Floats) -> Floats:
    return evaluate(x, outputs)
