"""Every release must open this file. What format 4 added is checked against the table's closed form."""

from pathlib import Path

import numpy as np
import pytest

import gsa


def test_a_result_of_format_4_opens_whole(tmp_path):
    """With y = a b and a correlation of 0.8, the accumulated local effect of a is 0.4 (a^2 - 1)."""
    result = gsa.load(Path(__file__).with_name("result_format_4.nc"))
    curve = result.anova.main_effects().sel(output="y", input="a")
    assert np.interp([-1.5, 0, 1.5], curve["x"], curve["effect"]) == pytest.approx([0.5, -0.4, 0.5], abs=0.15)
    result.save(tmp_path)
    assert repr(gsa.load(tmp_path)) == repr(result)
