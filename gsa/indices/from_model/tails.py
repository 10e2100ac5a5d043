"""The most extreme values of each output among all the draws, which tell whether it has a variance.

Near a pole the chance of a value beyond t falls only as t^(-1 / gamma), and there is no variance if gamma >= 1/2. Such
a pole may show in one draw of ten thousand, and leave the kurtosis of a smaller sample as low as that of a uniform.
"""

import numpy as np

from gsa.arrays import Floats, Mask

LIMIT = 16.0
"""Levels are clipped at this many standard deviations from the mean, so that no single draw decides an index."""
_KEPT, _NEARER = 12, 3  # the tail is judged between the 3rd and the 12th largest value, and so not by one outlier
_FAR, _FORECAST_DRAWS = 45.0, 1_000_000  # one draw in a million that lies so far out would hold 0.2% of the variance
_MOST_EXTRAPOLATION = 20  # times the draws that were seen
_BEYOND_LIMIT = 20.0  # a value so far past the `LIMIT` loses a third of its square when it is clipped
_APART, _OUTLYING = 1.7, 4.0


def no_extremes(outputs: int) -> Floats:
    """(count, outputs): the largest distances from the mean that were seen, in standard deviations, largest last."""
    return np.zeros((_KEPT, outputs))


def with_extremes(extremes: Floats, z: Floats) -> Floats:
    """`extremes` after seeing the standardised levels `z` (rows, outputs) of independent draws."""
    sizes = np.concatenate([extremes.T, np.fmax(np.abs(z.T), 0)], axis=1, out=np.empty((z.shape[1], _KEPT + len(z))))
    sizes.partition(-_KEPT, axis=1)
    return np.sort(sizes[:, -_KEPT:], axis=1).T


def has_pole(extremes: Floats, draws: int) -> Mask:
    """By output: whether its tail, continued as a power, reaches far out in a million draws.

    The k-th largest of n values is proportional to (n / k)^gamma, which gives both gamma and the forecast.
    """
    gamma = np.log(extremes[-_NEARER] / extremes[0]) / np.log(_KEPT / _NEARER)
    return extremes[-_NEARER] * min(_NEARER * _FORECAST_DRAWS / draws, _MOST_EXTRAPOLATION) ** gamma > _FAR


def has_pole_near_outliers(extremes: Floats, draws: float) -> Mask:
    """By output: whether the redraws of the outlying base draws lie well beyond the `LIMIT` in three of a million.

    Had each input been redrawn in every base draw, there would be this many `draws`, each distributed as a plain one.
    Those from the outlying rows are a part of them, and hold most of the extreme ones, so they bound the tail from
    below without any extrapolation.
    """
    return extremes[-np.clip(round(_NEARER * draws / _FORECAST_DRAWS), _NEARER, _KEPT)] > _BEYOND_LIMIT


def has_outlier(extremes: Floats) -> Mask:
    """By output: whether the largest value stands well apart from the others."""
    return (extremes[-1] > _APART * extremes[0]) & (extremes[-1] > _OUTLYING)
