import numpy as np
import pytest
from scipy.stats import qmc

from redform import sobol


@pytest.mark.parametrize("table_found", [True, False])
@pytest.mark.parametrize(("n", "d"), [(0, 2), (1, 1), (2, 3), (1000, 41), (2**17 + 1, 2), (5, 700)])
def test_the_points_are_scipys(n, d, table_found, monkeypatch, tmp_path):
    if not table_found:
        monkeypatch.setattr(sobol, "_TABLE", tmp_path / "moved.npz")
    expected = qmc.Sobol(d, rng=np.random.default_rng(n)).random_base2(n.bit_length())[:n] + 2.0**-31
    assert np.array_equal(sobol.sobol(n, d, np.random.default_rng(n)), expected)
