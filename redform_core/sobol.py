"""Scrambled Sobol points inside the open unit cube."""

import numpy as np

_BITS = 30


def sobol(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """The first `n` points in `d` dimensions, each in the middle of its cell of 2^-30, and so on no face."""
    from scipy.stats.qmc import Sobol  # slow to import, and most commands need no Sobol points

    return Sobol(d, bits=_BITS, rng=rng).random_base2((n - 1).bit_length())[:n] + 0.5 / 2**_BITS
