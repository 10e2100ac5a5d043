"""Curves and effects of tables whose inputs are dependent, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gsa


def normals(rho, rows=1000, seed=0):
    x = np.random.default_rng(seed).multivariate_normal([0, 0, 0], [[1, rho, 0], [rho, 1, 0], [0, 0, 1]], rows)
    return pd.DataFrame(x, columns=["a", "b", "c"])


def central(curves, input):
    curve = curves.isel(output=0).sel(input=input)
    return (curve[name].to_numpy()[np.abs(curve["x"]) < 2] for name in ("x", "effect", "sd"))


@pytest.mark.parametrize(("rho", "seed"), [(0.8, 0), (0.8, 8), (0.8, 16), (0.98, 0)])
def test_an_additive_output_gets_its_own_terms(rho, seed):
    """At a correlation of 0.8, these samples have a row so far out that it allows the wave only a low degree."""
    x = normals(rho, seed=seed)
    table = x.assign(y=np.sin(1.5 * x.a) + x.b**2 / 2 + x.c + np.random.default_rng(1).normal(0, 0.1, len(x)))
    result = gsa.analyze_table(table, "y")
    for input, term in ("a", lambda a: np.sin(1.5 * a)), ("b", lambda b: b**2 / 2):
        grid, effect, _ = central(result.indices.main_effects(), input)
        assert_allclose(effect, term(grid) - term(x[input]).mean(), atol=0.12)
        medians = [np.median(table.y - term(x[input]) + term(decile)) for decile in x[input].quantile([0.1, 0.9])]
        assert_allclose(result.drivers.loc[("y", input), ["at_low", "at_high"]].astype(float), medians, atol=0.15)
        assert result.anova.structural.loc["y", input] == pytest.approx(term(x[input]).var() / table.y.var(), abs=0.04)


@pytest.mark.parametrize("rho", [0.8, 0.98])
def test_the_curve_of_a_product_lies_in_its_band(rho):
    """The slope of a b along a is b, whose mean given a is rho a."""
    x = normals(rho)
    fit = gsa.fit_anova(x, x.a * x.b + x.c + np.random.default_rng(1).normal(0, 0.2, len(x)))
    grid, effect, sd = central(fit.main_effects(), "a")
    assert np.all(np.abs(effect - rho * (grid**2 - np.mean(x.a**2)) / 2) < 3 * sd) and sd.max() < 0.15


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("term", [lambda a: np.sin(2 * a), np.abs, lambda a: 1.0 * (a > 0.3)])
def test_bands_cover_a_wave_a_kink_and_a_jump(term, noise):
    covered = []
    for seed in range(4):
        x = normals(0.6, seed=seed)
        y = term(x.a) + x.b + x.c / 2 + np.random.default_rng([1, seed]).normal(0, noise, len(x))
        grid, effect, sd = central(gsa.fit_anova(x, y).main_effects(), "a")
        covered.extend(np.abs(effect - term(grid) + term(x.a).mean()) < 1.96 * sd)
        assert np.median(sd) < 0.04 * y.std()
    assert np.mean(covered) > 0.9


def test_a_saturating_ridge_is_not_extrapolated():
    """The slope of tanh(2 (a + b)) along a, where b = a, is half that along the ridge."""
    x = normals(0.99)
    grid, effect, _ = central(gsa.fit_anova(x, np.tanh(2 * (x.a + x.b))).main_effects(), "a")
    assert_allclose(effect, (np.tanh(4 * grid) - np.tanh(4 * x.a).mean()) / 2, atol=0.12)


def test_shares_of_the_terms_of_correlated_normals():
    x = normals(0.5, 4000)
    fit = gsa.fit_anova(x, x.a + x.b)
    assert_allclose([fit.structural.iloc[0], fit.correlated.iloc[0]], [[1 / 3, 1 / 3, 0], [1 / 6, 1 / 6, 0]], atol=0.02)


def test_categories_and_constants_keep_their_effects_when_stored(tmp_path):
    x = normals(0.8).assign(b=lambda x: np.array(list("pqr"))[np.digitize(x.b, [-0.5, 0.5])], c=1.0)
    levels = x.b.map({"p": 0.0, "q": 3.0, "r": 1.0})
    gsa.SSANOVA().fit(x, x.a + levels).save(tmp_path / "fit.nc")
    effects = gsa.SSANOVA.load(tmp_path / "fit.nc").anova_.main_effects(points=3)["effect"][0]
    assert_allclose(effects[1:], [[0, 3, 1] - levels.mean(), [0, 0, 0]], atol=1e-3)


@pytest.mark.parametrize("scale", ["raw", "log"])
def test_an_additive_fit_gives_a_constant_or_an_unreached_input_a_flat_curve(scale):
    x = normals(0.8).assign(d=1.0)
    fit = gsa.fit_anova(x, np.exp(x.a / 3), order=1, scale=scale, reach=[[True, True, False, True]])
    assert_allclose(fit.structural.iloc[0], [1, 0, 0, 0], atol=0.02)
    assert not fit.main_effects()["effect"].sel(input=["c", "d"]).any()


def test_structural_shares_of_an_additive_fit_to_long_tailed_inputs():
    x = np.exp(normals(0.8, 1500))
    y = x @ [1, -0.5, 1]
    assert_allclose(gsa.fit_anova(x, y, order=1).structural.iloc[0], x.var() * [1, 0.25, 1] / y.var(), rtol=0.08)
