"""Pareto smoothing against ArviZ, and resampling against the weights that it stands for."""

import numpy as np
import pytest

import samplers
from redform_core.errors import InputError
from samplers.importance import resampled


@pytest.mark.parametrize(("count", "efficiency"), [(200, 1), (4900, 1), (4900, 0.25), (5000, 1), (5000, 0.2)])
@pytest.mark.parametrize("width", [0.6, 1.2, 3])
def test_the_weights_and_k_are_those_of_arviz(count, efficiency, width):
    import arviz

    x = np.random.default_rng(count).normal(size=count)
    log_ratios = x**2 / 2 - (x - 0.3) ** 2 / (2 * width**2) + 700
    if hasattr(arviz, "psislw"):
        expected, k = arviz.psislw(log_ratios.copy(), efficiency)
    elif count == 5000:
        pytest.skip("ArviZ 1 rounds the length of these tails down, and redform up")
    else:  # ArviZ 1 takes log likelihoods, whose negatives are the ratios
        from arviz_stats.base import array_stats

        expected, k = array_stats.psislw(-log_ratios, efficiency)
    found = samplers.pareto_smoothed(log_ratios, efficiency)
    assert found.pareto_k == pytest.approx(float(k), abs=1e-8)
    np.testing.assert_allclose(found.weights, np.exp(expected), rtol=1e-8)


def test_ratios_without_a_tail():
    cut = samplers.pareto_smoothed(np.where(np.arange(1000) % 2, 0, -np.inf).reshape(4, 250))
    assert cut.pareto_k == -np.inf and cut.weights.shape == (4, 250) and set(cut.weights.ravel()) == {0, 1 / 500}
    assert samplers.pareto_smoothed(np.where(np.arange(1000) < 20, np.arange(1000), -np.inf)).pareto_k == np.inf
    for useless in [-np.inf] * 9, [0, np.nan], []:
        with pytest.raises(InputError, match="finite"):
            samplers.pareto_smoothed(useless)


def test_resampling_keeps_the_modes_apart_and_the_draws_in_order():
    mode = np.array([0, 1, 0, 1, 2])
    draws = np.arange(500.0).reshape(5, 100, 1)
    weights = np.random.default_rng(0).random((5, 100)) * np.array([1, 3, 1, 3, 0])[:, None]
    weights /= weights.sum()
    found = resampled(samplers.Chains(draws, mode=mode), weights, -draws[..., 0])
    assert found.mode.tolist() == [0, 1, 0, 1]
    np.testing.assert_array_equal(found.log_density, -found.draws[..., 0])
    for label in 0, 1:
        picks = found.draws[found.mode == label].ravel().astype(int)
        share = weights[mode == label].sum()
        assert (mode[picks // 100] == label).all() and (np.diff(picks) >= 0).all()
        assert found.weights[found.mode == label].sum() == pytest.approx(share)
        copies = np.bincount(picks, minlength=500).reshape(5, 100)[mode == label]
        assert np.abs(copies - 200 * weights[mode == label] / share).max() < 1
