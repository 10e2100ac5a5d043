"""After each round, which outputs stay in levels, and which of those need more draws to show that they may."""

import numpy as np

from gsa.arrays import Floats, Mask
from gsa.indices.from_model import tails
from gsa.indices.from_model.intervals import Intervals
from gsa.scales import MOST_KURTOSIS, few_draws_carry_variance

# An output stays in levels if these numbers of base draws and redraws would give this margin. They are fixed, so that
# its scale hardly depends on the tolerance that was asked. The redraws are divided among the inputs, within limits.
_BASE, _REDRAWS, _REDRAWS_AN_INPUT, _MARGIN = 49_152, 118_000, (4096, 32_768), 0.02
# The forecast may exceed the margin by these factors when none, all and twice that number of draws have been made.
# An early forecast is rough, since one large term can spoil it.
_LEEWAY = 3.0, 1.5, 1.0
_HARDER, _NEARLY_NORMAL = 1.6, 4.5  # a ratio of margins, and a kurtosis


class ScaleChoice:
    """Follows the extreme values of a group of outputs, from which `keep` drops those that are finished."""

    def __init__(self, outputs: int, draws_to_find_poles: int) -> None:
        self._extremes, self._draws_to_find_poles = tails.no_extremes(outputs), draws_to_find_poles
        self._near_outliers, self._draws, self._heavy_share = tails.no_extremes(outputs), 0, 0.0
        self._outputs, self._found_pole = outputs, False

    def see(self, z: Floats, draws: int) -> None:
        """`z` (rows, outputs) holds the standardised levels of these `draws`, or at least the largest."""
        self._extremes, self._draws = tails.with_extremes(self._extremes, z), self._draws + draws

    def see_near_outliers(self, z: Floats) -> None:
        """`z` holds the largest standardised levels among the redraws of some outlying base draws."""
        self._near_outliers = tails.with_extremes(self._near_outliers, z)

    def keep(self, outputs: Mask) -> None:
        self._extremes, self._near_outliers = self._extremes[:, outputs], self._near_outliers[:, outputs]

    @property
    def missing_draws(self) -> int:
        """Once one output has shown a pole: how many more draws it takes to find it in the others."""
        return max(self._draws_to_find_poles - self._draws, 0) * self._found_pole

    def in_levels(self, intervals: Intervals) -> Mask:
        count = self._extremes.shape[1]
        poles = tails.has_pole(self._extremes, self._draws)
        poles |= tails.has_pole_near_outliers(self._near_outliers, intervals.base_rows * len(intervals.redrawn_rows))
        heavy = poles | ~(intervals.estimates.kurtosis[:count] <= MOST_KURTOSIS)
        self._found_pole |= bool(poles.any())
        self._heavy_share = max(self._heavy_share, heavy.sum() / self._outputs)
        if self._heavy_share > 0.5:  # outputs share their poles, so where most show them, less evidence will do
            heavy |= tails.has_outlier(self._extremes)
        redraws = int(np.clip(_REDRAWS / len(intervals.redrawn_rows), *_REDRAWS_AN_INPUT))
        levels, ranks = np.split(np.minimum(intervals.margins_at(_BASE, redraws), intervals.margins), 2)
        effort = max(intervals.redrawn_rows.max() / redraws, intervals.base_rows / _BASE)
        too_wide = levels > np.interp(effort, (0, 1, 2), _LEEWAY) * _MARGIN
        return ~heavy & ~(too_wide & _due_to_tails(intervals, levels, ranks))

    def unproven(self, intervals: Intervals) -> Mask:
        """By output: whether its kurtosis is too high for the draws so far, or a rare pole may yet show in it.

        An output that depends on a single input is assumed to have shown its whole range already.
        """
        count = self._extremes.shape[1]
        exposed = self.missing_draws > 0
        several = np.count_nonzero(intervals.total[0, :, :count], axis=0) > 1
        return few_draws_carry_variance(intervals.estimates.kurtosis[:count], intervals.base_rows) | (exposed & several)

    def better_in_ranks(self, intervals: Intervals) -> Mask:
        """Once time is up: the outputs whose tails have left their levels unproven, or vaguer than their ranks."""
        levels, ranks = np.split(intervals.margins, 2)
        unproven = few_draws_carry_variance(intervals.estimates.kurtosis[: len(levels)], intervals.base_rows)
        return unproven | ((levels > _MARGIN) & _due_to_tails(intervals, levels, ranks))


def _due_to_tails(intervals: Intervals, levels: Floats, ranks: Floats) -> Mask:
    """Whether these margins are wider in levels because of the tails. Interactions and failures widen ranks as well."""
    return (intervals.estimates.kurtosis[: len(levels)] > _NEARLY_NORMAL) & (levels > _HARDER * ranks)
