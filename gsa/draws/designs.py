"""Designs on the open unit cube. Each takes a seed or a NumPy generator, and leaves the global state alone."""

import numpy as np

from redform.errors import require_known
from redform.parallel import slices
from redform.sobol import sobol

DESIGNS = ("sobol", "shuffled sobol", "latin", "random")
_PLAIN_SOBOL_DIMENSIONS = 8


def unit_sample(n: int, d: int, design: str = "sobol", rng: int | np.random.Generator | None = 0) -> np.ndarray:
    """`n` points in `d` dimensions, none on a face of the cube, so that every quantile function is finite there.

    "sobol" is scrambled. In many dimensions the leading digits of some three coordinates are tied, so that
    filtering on one shows a false correlation of 0.75 between the other two. Each eighth of the points therefore
    deals the coordinates to the inputs anew. "shuffled sobol" permutes each column of the plain sequence. Each
    column of "latin" is a permutation of i / (n + 1).
    """
    require_known([design], DESIGNS, "design")
    rng = np.random.default_rng(rng)
    if design == "random":
        return np.maximum(rng.random((n, d)), np.finfo(float).eps)
    if design == "latin":
        return rng.permuted(np.tile(np.arange(1, n + 1)[:, None] / (n + 1), d), axis=0)
    points = sobol(n, d, rng)
    if design == "shuffled sobol":
        return rng.permuted(points, axis=0)
    if d > _PLAIN_SOBOL_DIMENSIONS:
        for block in slices(n, 2 ** max(4, (n // 8).bit_length() - 1)):
            points[block] = points[block, rng.permutation(d)]
    return points


def morris_trajectories(count: int, d: int, levels: int, rng: int | np.random.Generator | None = 0) -> np.ndarray:
    """`count` paths of d + 1 points that move one input at a time, on the midpoints of `levels` equal cells."""
    from SALib.sample import morris

    problem = {"num_vars": d, "names": [f"x{i}" for i in range(d)], "bounds": [[0, 1]] * d}
    grid = morris.sample(problem, count, num_levels=levels, seed=np.random.default_rng(rng))
    return (np.rint(grid * (levels - 1)) + 0.5) / levels
