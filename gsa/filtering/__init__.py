"""Monte Carlo filtering: split the draws in two, and find the inputs on which the groups differ."""

from gsa.filtering.bands import filter_outputs
from gsa.filtering.deciles import Deciles, decile_analysis
from gsa.filtering.filter import Cuts, Filter
from gsa.filtering.rules import Condition, Rule
from gsa.filtering.splitter import Splitter, mc_filter, numeric_inputs

__all__ = [
    "Condition",
    "Cuts",
    "Deciles",
    "Filter",
    "Rule",
    "Splitter",
    "decile_analysis",
    "filter_outputs",
    "mc_filter",
    "numeric_inputs",
]
