"""Equations, dates and declarations, against Dynare's numbers and closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dsge
from dsge.formulas import Formula

REFERENCE = Path(__file__).parent / "reference"


def row(model, variable):
    """A row of T and of B, by column."""
    solution = model.solve()
    columns = [matrix.sel(variable=variable).values[0] for matrix in (solution.T, solution.B)]
    return dict(zip([*model.states, *model.shocks], np.concatenate(columns), strict=True))


@pytest.mark.parametrize("name", ["timing", "trends"])
def test_matches_dynare(name):
    dynare = json.loads((REFERENCE / f"{name}.json").read_text())
    model = dsge.load(REFERENCE / f"{name}.mod")
    solution = model.solve()
    assert_allclose(solution.steady_state.values[0], dynare["steady_state"], atol=1e-8)
    assert_allclose(model.shock_covariance.values.ravel(), dynare["covariance"], atol=1e-10)
    responses = solution.irf(6).isel(draw=0).transpose("period", "variable", "shock")
    assert_allclose(responses.values.ravel(), dynare["irf"], atol=1e-8)


@pytest.mark.parametrize(
    ("right_side", "expected"),
    [
        ("2*x(-3) + 3*e(-2)", {"x": 0, "x(-2)": 0, "x(-3)": 2, "e(-1)": 0, "e(-2)": 3, "e": 0}),
        ("x(+2) + e(+1)", {"x": 0.125, "e": 0.25}),
        ("diff(diff(x))", {"x": -1.5, "x(-2)": 1, "e": 1}),
        ("EXPECTATION(-1)(x)", {"x": 0, "EXPECTATION(-1)(x)": 1, "e": 0}),
        ("EXPECTATION(0)(x(1))", {"x": 0.25, "e": 0.5}),
        ("-2^2*x + 2^-1*x + 2^3^2*e + 8/4/2*e + 1d1*e - -e", {"x": -1.75, "e": 72.5}),
        ("0*y(-1) + EXP(x) + r(+1)*e", {"y": 0, "x": 0.5, "e": 1.5}),
    ],
)
def test_dates_and_operators(load_text, right_side, expected):
    model = load_text(f"var y x; varexo e; parameters r; r = .5; model; y = {right_side}; x = r*x(-1) + e; end;")
    assert row(model, "y") == pytest.approx(expected)


def test_states_include_the_idle_ones_that_dynare_reports(load_text):
    text = "var y c x w; varexo e; model; y = c/(2 + x(+2)); c = 1 + e; x = e; w = c*w(+3)/2; end;"
    model = load_text(text)
    assert row(model, "y") == pytest.approx({"c": 0, "e": 0.5})
    assert load_text(text.replace("x(+2)", "x(+1)")).states == []


def test_adl_declares_its_coefficients(load_text):
    model = load_text("var x; varexo e; model; x = adl(x, 'p', [1 3]) + e; end;\np_lag_1 = .5;\np_lag_3 = .1;")
    assert row(model, "x") == pytest.approx({"x": 0.5, "x(-2)": 0, "x(-3)": 0.1, "e": 1})


def test_names_that_clash_with_python_or_differ_in_case(load_text):
    model = load_text(
        "var pi Pi I; varexo E; parameters lambda gamma del; lambda = .5; gamma = 2; del = 3;"
        "model; pi = lambda*pi(-1) + E; Pi = gamma*pi; I = del*Pi; end;"
    )
    assert row(model, "I") == pytest.approx({"pi": 3, "E": 6})


def test_declarations_carry_labels(load_text):
    model = load_text("VAR x $x_{t}'$ (long_name='50% off; or so', c='US'),; varexo e; Model; x = e; End;")
    assert model.specification.long_names == {"x": "50% off; or so"}
    assert model.specification.tex_names == {"x": "x_{t}'"}


@pytest.mark.parametrize(
    "text",
    [
        "model; [endogenous='x'] x = r|p*x(-1) + e|x; end;\nr = .5;",
        "var r; parameters x; varexo e; change_type(var) x; change_type(parameters) r; r=.5; model; x=r*x(-1)+e; end;",
        "var x; varexo e; model; [name='a'] x = e; end; model_replace('a'); x = .5*x(-1) + e; end;",
        "var x w; varexo e; model; x = .5*x(-1) + e; [name='a'] w = x; end; model_remove('a');",
        "var x e; model; x = .5*x(-1) + e; [kind='a'] e = 0; end; model_remove(kind='a');",
        "var x w; varexo e; var_remove w; model_local_variable m $m$; model; # m = x(-1)/2; x - m - e; end;",
        "var x; varexo e; model; [name='x', relax='c'] x = .5*x(-1) + e; [name='x', bind='c'] x = 0; end;",
        "var x; varexo e; model; [dynamic] x = .5*x(-1) + e; [static] x = 0; end; histval; x(0) = 1; end;",
    ],
)
def test_other_ways_to_write_an_autoregression(load_text, text):
    model = load_text(text)
    assert model.variables == ["x"]
    assert row(model, "x") == pytest.approx({"x": 0.5, "e": 1})


def test_long_sums_and_long_chains_of_locals(load_text):
    chain = "".join(f"# m{i + 1} = m{i};\n" for i in range(500))
    model = load_text(f"var x; varexo e; model; # m0 = x(-1)/2;\n{chain} x = m500{' + e' * 3000}; end;")
    assert row(model, "x") == pytest.approx({"x": 0.5, "e": 3000})


@pytest.mark.parametrize(
    ("equation", "column", "words"),
    [
        ("x = rho*x(-1) + * e;", 17, "Syntax error"),
        ("x = (rho*x(-1) + e;", 19, "')'"),
        ("x = rho*x(-1) + e)  ;", 18, "closes nothing"),
        ("x = rho*x(−1) + e;", 11, "−"),
        ("x = rh0*x(-1) + e;", 5, "Did you mean 'rho'"),
        ("x = rho*xx(-1) + e;", 9, "Did you mean 'x'"),
        ("x = rho(x(-1) + e);", 5, "'*' missing"),
        ("x = x(-0.5) + e;", 5, "whole number"),
        ("x = max(e);", 5, "2 argument"),
        ("x = e/0;", 1, "divides by zero"),
        ("x = pac_expectation(m);", 5, "pac_expectation"),
        ("x = x(-99999);", 5, "limit"),
        ("# m = m; x = m;", 7, "itself"),
        ("# rho = 1; x = e;", 3, "already a parameter"),
        ("x = " + "exp(" * 5000 + "e" + ")" * 5000 + ";", 1, "limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_errors_give_line_and_column(refusal, equation, column, words):
    error = refusal(f"var x; varexo e; parameters rho; rho = .5;\nmodel; /* two\nlines */\n{equation}\nend;")
    assert (error.place.line, error.place.column) == (4, column)
    assert words in str(error)


@pytest.mark.parametrize(
    "body",
    [
        "# m0 = x;" + "".join(f"# m{i + 1} = m{i}*exp(m{i});" for i in range(60)) + "x = m60;",
        "# m0 = x;" + "".join(f"# m{i + 1} = exp(m{i});" for i in range(3000)) + "x = m3000;",
        "x = " + "diff(" * 40 + "x" + ")" * 40 + ";",
        "x = " + " + ".join(f"EXPECTATION(-{k})(x)" for k in range(1, 500)) + ";",
    ],
    ids=["doubling", "deep", "differences", "auxiliaries"],
)
def test_explosive_expansions_are_refused(refusal, body):
    assert "limit" in str(refusal(f"var x; varexo e; model; {body} end;"))


def test_a_verbatim_block_may_run_to_the_end_of_the_file(load_text, autoregression):
    assert load_text(autoregression(after="stoch_simul; verbatim;\ndisp(1)")).solve().T.item() == 0.5


def test_counts_must_agree(refusal):
    assert "1 equation(s) for 2" in str(refusal("var x y; varexo e; model; x = e; end;"))


def test_a_block_too_large_to_solve_is_refused(refusal, load_text):
    text = "var x y; varexo e; model;\nx = 0.5*x(-600) + e + {}*y;\ny = 0.5*y(-600) + x; end;"
    assert len(load_text(text.format(0)).states) == 1200
    assert "line 2" in (message := str(refusal(text.format(0.1)))) and "limit is 1,000" in message


@pytest.mark.parametrize(("operator", "words"), [("^", "nested deeper"), ("<", "nested deeper"), ("*", "factors")])
def test_an_endless_chain_of_operators_is_refused(refusal, operator, words):
    assert words in str(refusal(f"var x; varexo e; model; x = e + x(-1){f' {operator} x' * 2000}; end;"))


def test_a_long_product_has_the_slope_of_each_factor(load_text):
    product = "*".join(f"(1 + {k}*x(-1)/1e6)" for k in range(1, 1001))
    model = load_text(f"var x; varexo e; model; x = {product} - 1 + e; end;")
    assert model.solve().T.item() == pytest.approx(500_500 / 1e6)


def test_a_density_that_doubles_at_each_level_is_refused(refusal):
    nested = "normpdf(x(-1), 0, " * 60 + "1" + ")" * 60
    assert "Written out in full" in str(refusal(f"var x; varexo e; model; x = {nested} + e; end;"))


@pytest.mark.parametrize("steady", ["initval; y = 3; end;", "steady_state_model; y = 4; z = 8; end;"])
def test_var_log_adds_the_log(load_text, steady):
    model = load_text(f"var(log) y z; varexo e; model; y = 2*sqrt(y(-2))*exp(e); z = 2*y; end; {steady}")
    solution = model.solve()
    assert list(model.variables) == ["y", "z", "LOG_y", "LOG_z"]
    np.testing.assert_allclose(solution.steady_state[0], [4, 8, np.log(4), np.log(8)])
    np.testing.assert_allclose(solution.B[0, :, 0], [4, 8, 1, 1])
    np.testing.assert_allclose(solution.T.sel(variable="LOG_y", state="y(-2)"), 0.5 / 4)


LOGGED = "var(log) y; varexo e; parameters a; a = 1; model; y = a*exp(e) + 0.5*y(-1); end;"


@pytest.mark.parametrize("by_name", [False, True])
def test_loglinear_takes_no_log_of_a_log(load_text, by_name):
    model, draws = load_text(LOGGED), {"a": [0.1, 0.5, 4]}
    logs = model.positive_variables(draws) if by_name else True
    solution = model.solve(draws, loglinear=logs)
    assert model.positive_variables(draws) == ["y", "LOG_y"]
    np.testing.assert_allclose(solution.B, 0.5)
    np.testing.assert_allclose(solution.steady_state.T, np.log([[0.2, 1, 8]] * 2), atol=1e-12)
    np.testing.assert_allclose(model.derivatives(draws, loglinear=logs).steady_state[:, 0].T, [[10, 2, 0.25]] * 2)
    level = Formula(model, "steady_state(LOG_y)")(solution, draws, logs)
    np.testing.assert_allclose(level, np.log([0.2, 1, 8]), atol=1e-12)


@pytest.mark.parametrize("guess", ["a - 1", "-a"])
def test_var_log_needs_no_positive_guess(load_text, guess):
    solution = load_text(f"{LOGGED} initval; y = {guess}; end;").solve()
    np.testing.assert_allclose(solution.steady_state[0], [2, np.log(2)])
