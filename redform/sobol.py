"""Scrambled Sobol points: those of `scipy.stats.qmc.Sobol`, bit for bit, without importing `scipy.stats`.

That import takes half a second, a fifth of a small analysis. The direction numbers (Joe and Kuo's) are SciPy's.
"""

from importlib.resources import files

import numpy as np

_TABLE = files("scipy") / "stats" / "_sobol_direction_numbers.npz"
_BITS = 30
_PLACES = 2 ** np.arange(_BITS)[::-1]
"""The value of each binary digit of a coordinate, the leading one first."""


def sobol(n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """The first `n` points in `d` dimensions, each in the middle of its cell of 2^-30, and so on no face."""
    if not _TABLE.is_file():  # the file is private, so a later SciPy may move it
        from scipy.stats import qmc

        return qmc.Sobol(d, bits=_BITS, rng=rng).random_base2((n - 1).bit_length())[:n] + 0.5 / 2**_BITS
    (rng,) = rng.spawn(1)
    points = np.empty((n, d), np.uint32)
    points[:1] = rng.integers(2, size=(d, _BITS), dtype=np.uint32) @ _PLACES[::-1]
    # In Gray-code order, each further block is the points so far, reversed, XOR one direction.
    for bit, direction in enumerate(_scrambled(_directions(d), rng).T[: (n - 1).bit_length()]):
        block = points[2**bit : 2 ** (bit + 1)]
        block[:] = points[: 2**bit][::-1][: len(block)] ^ direction
    return (points + 0.5) / 2**_BITS


def _directions(d: int) -> np.ndarray:
    """(dimension, bit): m_j = m_(j-s) XOR the 2^k a_k m_(j-k), for the polynomial x^s + a_1 x^(s-1) + ... + a_s."""
    with _TABLE.open("rb") as file, np.load(file) as table:
        polynomials, starts = table["poly"][1:d].tolist(), table["vinit"][1:d].tolist()
    directions = np.ones((d, _BITS), int)
    for row, polynomial, start in zip(directions[1:], polynomials, starts, strict=True):
        s = polynomial.bit_length() - 1
        m, lags = start[:s], [k for k in range(1, s + 1) if polynomial >> (s - k) & 1]
        for j in range(s, _BITS):
            m.append(m[j - s])
            for k in lags:
                m[j] ^= m[j - k] << k
        row[:] = m
    return directions * _PLACES


def _scrambled(directions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each dimension's digits, multiplied modulo 2 by a random lower triangular matrix with a unit diagonal."""
    mixing = np.tril(rng.integers(2, size=(len(directions), _BITS, _BITS), dtype=np.uint32), -1)
    digits = directions[:, None, :] // _PLACES[:, None] % 2
    return (_PLACES @ ((mixing @ digits + digits) % 2)).astype(np.uint32)
