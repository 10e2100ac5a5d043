"""Indices of dependent inputs, under the sample's own joint distribution.

Start with `all_indices`. It estimates the distribution (`scores`, `mixture`, `mixture_fitting`), has `first_order`,
`total` and `shapley` add up their sums by fold, and gets intervals by leaving out one fold at a time (`jackknife`).
The main effects are `local_effects`.
"""

from gsa.indices.dependent.all_indices import joint_indices
from gsa.indices.dependent.local_effects import local_effects

__all__ = ["joint_indices", "local_effects"]
