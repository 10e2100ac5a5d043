"""Peaks of a density, the modes that chains have settled in, and the mass of each.

`climb` ascends to `peaks`, and `basins` says which peak each chain is under. `survey` turns that into `regions`, one
for each mode. `mass` weighs a region against a `skewed` law fitted to its draws.
"""

from samplers.modes.peaks import Peak, find_peaks

__all__ = ["Peak", "find_peaks"]
