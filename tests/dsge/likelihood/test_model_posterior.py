"""`dsge.Posterior`, against closed forms and against Dynare (`dynare/make_references.py`)."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import dsge
from dsge.solution.restrictions import is_met, label, restriction_values
from redform_core.errors import InputError

DYNARE = Path(__file__).parent / "dynare"
REFERENCES = json.loads((DYNARE / "references.json").read_text())
DATA = pd.DataFrame({"y": [0.5, 1.2, np.nan, 0.3, 2.0, 1.4]})
AUTOREGRESSION = """
var x y; varexo e; parameters rho level; rho = 0.5; level = 1;
model; x = rho*x(-1) + e; y = level + x; end;
steady_state_model; x = 0; y = level; end;
shocks; var e; stderr 2; end;
varobs y;
"""


@pytest.fixture
def model(tmp_path):
    def load(more=""):
        (tmp_path / "m.mod").write_text(AUTOREGRESSION + more)
        return dsge.load(tmp_path / "m.mod")

    return load


def cases(kind):
    found = [case for case in REFERENCES if case["kind"] == kind]
    return pytest.mark.parametrize("case", found, ids=[f"{c['switches']} {c['data']} {c['options']}" for c in found])


def economy(case):
    model = dsge.load(DYNARE / "economy.mod", defines=dict.fromkeys(case["switches"], True))
    return dsge.Posterior(model, DYNARE / f"{case['data']}.csv", **case["options"])


@cases("likelihood")
def test_log_posterior_and_smoother_are_dynares(case):
    posterior = economy(case)
    assert posterior(posterior.initial)[0] == pytest.approx(case["log_posterior"], abs=2e-6)
    # Dynare puts its other starts on the first period, and we on the one before. That is soon forgotten.
    periods = slice(25 if "lik_init" in case["options"] else 0, None)
    smoothed = posterior.smooth(posterior.initial)
    np.testing.assert_allclose(smoothed.variables["b"].values[periods], case["variables"][periods], atol=1e-7)
    np.testing.assert_allclose(smoothed.shocks["u"].values[periods], case["shocks"][periods], atol=1e-7)


@cases("fit")
def test_fit_is_dynares(case):
    fit = economy(case).fit(np.hstack([case["lpmat0"], case["lpmat"]]))
    np.testing.assert_allclose(fit.rmse, case["rmse_MC"], rtol=1e-8)
    np.testing.assert_allclose(fit.r2, case["r2_MC"], rtol=1e-8)


@pytest.mark.parametrize(
    ("options", "expected"), [({}, -7.0839739875), ({"presample": 1}, -5.3051424695), ({"lik_init": 2}, -7.4312714680)]
)
def test_trend_gap_and_measurement_error_in_a_model_without_priors(model, options, expected):
    trending = model("shocks; var y; stderr 0.5; end; observation_trends; y(0.1); end;")
    assert dsge.Posterior(trending, DATA, first_obs=2, **options)()[0] == pytest.approx(expected, abs=1e-9)


def test_any_parameter_may_be_drawn_and_failed_draws_have_no_likelihood(model):
    posterior, y = dsge.Posterior(model(), DATA, first_obs=4), DATA.y.values[3:]
    draws = pd.DataFrame({"rho": [0, 1.5, np.nan], "SE_e": 3.0}, index=[7, 8, 9])
    assert posterior.log_likelihood(draws) == pytest.approx([norm.logpdf(y, 1, 3).sum(), -np.inf, -np.inf])
    fit = posterior.fit(draws)
    assert fit.rmse.y[7] == pytest.approx(np.sqrt(np.mean((y[1:] - 1) ** 2)))
    assert fit.rmse.y[[8, 9]].isna().all()
    assert fit.log_likelihood == pytest.approx(posterior.log_likelihood(draws))
    assert len(posterior(draws[:0])) == len(posterior.fit(draws[:0]).rmse) == 0


def test_prefilter_takes_the_mean_out_of_the_data_and_the_trend(model):
    posterior = dsge.Posterior(model("level = 0; rho = 0; observation_trends; y(0.1); end;"), DATA[3:], prefilter=1)
    errors = DATA.y[3:] - DATA.y[3:].mean() - [-0.1, 0, 0.1]
    assert posterior()[0] == pytest.approx(norm.logpdf(errors, 0, 2).sum())


def test_entries_left_out_keep_their_calibration(model):
    estimated = model("estimated_params; rho, 0.1, normal_pdf, 0, 1; stderr y, 0.3, normal_pdf, 0, 1; end;")
    posterior, only_rho = dsge.Posterior(estimated, DATA), dsge.Posterior(estimated, DATA, free="rho")
    assert posterior({"SE_y": 0.2}) == posterior([0.2, 0.5])
    assert posterior({"rho": 0.2}) == posterior([0.3, 0.2])
    assert only_rho([0.2]) == pytest.approx(posterior([0.3, 0.2]) - norm.logpdf(0.3))


def test_a_correlation_may_be_named_either_way_round():
    posterior = economy({"switches": [], "data": "complete", "options": {}})
    assert posterior({"CORR_u_e": -0.5}) == posterior({"CORR_e_u": -0.5}) != posterior()


def test_correlations_that_cannot_hold_together_have_no_posterior():
    model = dsge.define("y = a + b + c", variables="y", shocks="a b c", parameters={}, observed="y")
    draws = {"SE_a": 1, "SE_b": 1, "SE_c": 1, "CORR_a_b": 0.9, "CORR_a_c": 0.9, "CORR_b_c": [0.9, -0.9]}
    expected = [norm.logpdf(DATA.y.dropna(), 0, np.sqrt(8.4)).sum(), -np.inf]
    assert dsge.Posterior(model, DATA)(draws) == pytest.approx(expected)


def test_restrictions_have_their_closed_forms_and_zero_the_posterior(model):
    blocks = "irf_calibration; y(2:3), e, [0.3, 0.6]; end; moment_calibration; y, y, [4, 6]; y, x(-2), +; end;"
    restricted, rho = model(blocks), np.array([0.1, 0.2, 0.5, 0.54, 0.9])
    irf, variance, correlation = lines = restricted.specification.restrictions
    values = [restriction_values(restricted.solve({"rho": rho}), line) for line in lines]
    expected = [2 * rho[:, None] ** [1, 2], 4 / (1 - rho[:, None] ** 2), rho[:, None] ** 2]
    for found, closed_form in zip(values, expected, strict=True):
        np.testing.assert_allclose(found, closed_form)
    assert is_met(values[0], irf).tolist() == [False, True, True, True, False]
    assert list(map(label, lines)) == ["y(2:3) vs e in (0.3, 0.6)", "var(y) in (4, 6)", "corr(y, x(-2)) in (0, inf)"]
    posterior = dsge.Posterior(restricted, DATA)
    assert np.isfinite(posterior({"rho": rho})).tolist() == [False, True, True, True, False]
    assert np.isfinite(posterior.log_likelihood({"rho": rho})).all()
    assert "restriction" in posterior.why_zero({"rho": 0.9})


def test_bits_do_not_depend_on_the_batch_the_threads_or_a_copy(monkeypatch):
    model = dsge.load(dsge.examples.path("lubik_schorfheide_estimation"))
    posterior = dsge.Posterior(model, dsge.examples.files("lubik_schorfheide_estimation")[-1])
    draws = model.priors.sample(301, rng=0)
    monkeypatch.setenv("REDFORM_THREADS", "1")
    expected, fit = posterior(draws), posterior.fit(draws)
    monkeypatch.setenv("REDFORM_THREADS", "3")
    assert 250 < np.isfinite(expected).sum() < 301
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(posterior))(draws.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal([posterior(row)[0] for row in draws.values[:40]], expected[:40])
    with ThreadPoolExecutor(2) as executor:
        pd.testing.assert_frame_equal(posterior.fit(draws, executor=executor).r2, fit.r2, check_exact=True)


def test_random_paths_pass_through_the_data_and_spread_in_a_gap(model):
    """Between two known values of an AR(1), the variance is sd^2 / (1 + rho^2)."""
    posterior, rng = dsge.Posterior(model(), DATA), np.random.default_rng(0)
    paths = np.array([posterior.smooth(rng=rng).variables.y for _ in range(400)])
    np.testing.assert_allclose(np.delete(paths - DATA.y.values, 2, axis=1), 0, atol=1e-10)
    assert paths[:, 2].var() == pytest.approx(4 / 1.25, rel=0.25)


def test_a_unit_root_points_to_the_diffuse_filter(model):
    assert "diffuse_filter" in dsge.Posterior(model(), DATA).why_zero({"rho": 1})
    steps = norm.logpdf([2.0 - 0.3, 1.4 - 2.0], 0, 2).sum()
    diffuse = dsge.Posterior(model(), DATA, first_obs=4, presample=1, diffuse_filter=True)
    assert diffuse({"rho": 1})[0] == pytest.approx(steps)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frist_obs": 2}, "Did you mean 'first_obs'"),
        ({"first_obs": 0}, "first_obs is 0"),
        ({"first_obs": 7}, "the data have 6 rows"),
        ({"first_obs": 3, "nobs": 5}, "end at row 7"),
        ({"first_obs": 3, "nobs": 1}, "'y' has no value"),
        ({"presample": 6}, "leaves none"),
        ({"prefilter": 1}, "'y' has the steady state 1"),
        ({"qz_criterium": 1.1}, "admits unit roots"),
        ({"lik_init": 2, "diffuse_filter": True}, "Drop one"),
        ({"free": "rho"}, "Unknown estimated entry 'rho'"),
    ],
)
def test_bad_options_name_the_cause(model, options, message):
    with pytest.raises(InputError, match=message):
        dsge.Posterior(model(), DATA, **options)


def test_loglinear_refuses_data_that_have_no_log(model):
    with pytest.raises(InputError, match="observation 1 of 'y' is -0.5. If the data are logs already"):
        dsge.Posterior(model(), DATA - 1, loglinear=True)


def test_a_filter_that_converges_early_has_the_same_bits_beside_one_that_does_not(load_text):
    model = load_text("""var x y; varexo e u; parameters r; model; x = r*x(-1) + e; y = x + u; end; varobs y;
        shocks; var e = 0.01; var u = 0.1; end; estimated_params; r, 0.5, -1, 1; end;""")
    posterior = dsge.Posterior(model, {"y": np.zeros(60)})
    draws = np.column_stack([np.linspace(0.1, 0.5, 40), np.full(40, 0.99)]).reshape(-1, 1)
    assert posterior(draws).tolist() == [posterior(draw)[0] for draw in draws]
