"""Samples of inputs: how to draw one, and what can be told from one that is given.

Start with `designs`, on the unit cube. An `input_sample` records how it was drawn. In a given sample, `folds` groups
the rows that depend on each other, by their `repeats`, `near_repeats` and `row_order`, and `independence` tests whether
the inputs do.
"""

from gsa.draws.designs import morris_trajectories, unit_sample
from gsa.draws.input_sample import InputSample

__all__ = ["InputSample", "morris_trajectories", "unit_sample"]
