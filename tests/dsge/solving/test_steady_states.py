import math

import numpy as np
import pytest

import dsge

RAMSEY = """var c k; varexo e; parameters alpha beta delta sigma A;
alpha = 0.33; beta = 0.99; delta = 0.025; sigma = 2; A = 1;
model;
c^-sigma = beta * c(+1)^-sigma * (alpha * A * k^(alpha - 1) + 1 - delta);
c + k = A * exp(e) * k(-1)^alpha + (1 - delta) * k(-1);
end;"""
EXTERNAL = """var x y; varexo e; parameters level; level = 2; external_function(name = f, nargs = 2);
model; x = 0.5 * level + 0.5 * x(-1) + e; y = f(x, x(+1)); end; initval; x = 2; end;"""


def capital(alpha=0.33, beta=0.99, delta=0.025, A=1.0):
    return (alpha * A / (1 / beta - 1 + delta)) ** (1 / (1 - alpha))


@pytest.mark.parametrize("guess", ["", "c = 0.01; k = 0.01;", "c = 100; k = 5000;", "c = 1; k = -1;", "c = 20; k = 1;"])
def test_a_poor_guess_is_enough(load_text, guess):
    solution = load_text(RAMSEY + (guess and f"initval; {guess} end;")).solve()
    assert solution.steady_state.sel(variable="k").item() == pytest.approx(capital(), rel=1e-10)
    assert solution.status.item() == "determinate"


def test_no_draw_is_lost_however_far_from_the_calibration(load_text):
    low, high = [0.02, 0.8, 0.001, 0.1], [0.8, 0.9999, 1, 10]
    draws = dict(
        zip(["alpha", "beta", "delta", "A"], np.random.default_rng(0).uniform(low, high, (1500, 4)).T, strict=True)
    )
    solution = load_text(RAMSEY + "initval; c = 1; k = 10; end;").solve(draws)
    np.testing.assert_allclose(solution.steady_state.sel(variable="k"), capital(**draws), rtol=1e-9)
    assert (solution.status == "determinate").all()


def test_draws_are_solved_though_the_calibration_has_no_steady_state(load_text):
    model = load_text("var w; parameters c; c = -1; model; exp(w) = c; end;")
    np.testing.assert_allclose(model.solve({"c": [-1, 5, 1e-3]}).steady_state[:, 0], [np.nan, *np.log([5, 1e-3])])


def test_a_point_where_marginal_utility_fades_away_is_no_steady_state(load_text):
    """The premium on debt b is at least -psi. Past that, saving without end makes the Euler equation 0 = 0."""
    model = load_text("""var c b q uc; varexo e; parameters beta psi r sigma;
        beta = 0.98; psi = 0.001; r = 0.02; sigma = 2;
        model; uc = c^-sigma; q*uc = beta*uc(+1); 1/q = 1 + r + psi*(exp(b) - 1); c + b(-1) = exp(e) + q*b; end;
        initval; c = 1; uc = 1; q = 0.98; end;""")
    beta, sigma = np.random.default_rng(0).uniform([0.96, 1.5], [0.999, 3], (400, 2)).T
    with np.errstate(invalid="ignore"):
        debt = np.log(1 + (1 / beta - 1.02) / 0.001)
    np.testing.assert_allclose(model.solve({"beta": beta, "sigma": sigma}).steady_state.sel(variable="b"), debt)


def test_a_linear_model_with_constants_and_a_unit_root(load_text):
    model = load_text("""var x p y; varexo e; parameters mu; mu = 1;
        model(linear); x = mu + 0.5 * x(-1) + e; p = p(-1) + x - 2 * mu; y = x + 3; end; initval; p = 7; end;""")
    np.testing.assert_allclose(model.solve({"mu": [1, -4]}).steady_state, [[2, 7, 5], [-8, 7, -5]], atol=1e-11)


def test_a_closed_form_is_checked_at_each_draw(load_text):
    text = "var x; parameters a; a = 1; model; x = a^2; end; steady_state_model; x = a; end;"
    assert load_text(text).solve({"a": [1, 2]}).status.values.tolist() == ["determinate", "no_steady_state"]
    assert load_text(text + "steady(nocheck);").solve({"a": 2}).status.item() == "determinate"


def test_a_parameter_that_the_closed_form_sets_ignores_its_draws(models_folder):
    model = dsge.load(models_folder / "habits.mod")
    assert model.unused_parameters == ["beta"]
    batch = model.solve_arrays(["beta", "r_bar"], np.array([[0.5, 1.25]]))
    assert dict(zip(model.parameters, batch.parameters[0], strict=True))["beta"] == pytest.approx(0.8)


def test_a_parameter_without_a_value_must_be_drawn(load_text):
    model = load_text("var x; parameters a idle; model; x = a; end;")
    assert model.solve({"a": 3}).steady_state.item() == pytest.approx(3)
    with pytest.raises(dsge.ModelError, match="value for a\\."):
        model.solve()


def test_a_python_function_is_differentiated_and_may_fail_at_some_draws(load_text):
    model = load_text(EXTERNAL, functions={"f": lambda a, b: math.log(a) * b**2})
    solution = model.solve({"level": [2, 3, -1]})
    assert solution.status.values.tolist() == ["determinate", "determinate", "no_steady_state"]
    x = np.array([2, 3])
    np.testing.assert_allclose(solution.B.sel(variable="y", shock="e")[:2], x + x * np.log(x), rtol=1e-8)
    assert model.fingerprint != load_text(EXTERNAL, functions={"f": lambda a, b: math.log(a) * b**3}).fingerprint


def test_a_fault_in_a_python_function_is_named(load_text):
    def f(a, b):
        return a["b"]

    with pytest.raises(dsge.ModelError, match="'f' raised TypeError"):
        load_text(EXTERNAL, functions={"f": f}).solve()


def test_a_helper_of_the_closed_form_may_return_several_values(load_text):
    text = "var x y; parameters a; a = 2; model; x = a; y = x^2; end; steady_state_model; [x, y] = both(a); end;"
    solution = load_text(text, functions={"both": lambda a: (a, a * a)}).solve({"a": [2, 3]})
    np.testing.assert_allclose(solution.steady_state, [[2, 4], [3, 9]])


def test_a_free_price_level_stays_where_the_calibration_put_it(load_text):
    model = load_text("""var p m real; varexo e; parameters demand pull; demand = 2; pull = 0;
        model; real = demand^2 * exp(e); m = p * real; log(p) = (1 - pull) * log(p(-1)) + e; end;
        initval; p = 3; m = 12; real = 4; end;""")
    solution = model.solve({"demand": [0.1, 5, 5], "pull": [0, 0, 0.5]})
    np.testing.assert_allclose(solution.steady_state, [[3, 0.03, 0.01], [3, 75, 25], [1, 25, 25]])


def test_a_guess_within_the_tolerance_stands_at_the_calibration_only(load_text):
    model = load_text("var x; parameters a; a = 2; model; x^2 = a; end; initval; x = 1.414214; end;")
    np.testing.assert_allclose(
        model.solve({"a": [2, 2 + 1e-9]}).steady_state[:, 0], [1.414214, (2 + 1e-9) ** 0.5], 1e-13
    )


def test_draws_do_not_fall_to_the_trivial_steady_state(load_text):
    model = load_text("var k; parameters s; s = 0.1; model; k = 0.9 * k(-1) + s * k(-1)^0.5; end; initval; k = 1; end;")
    s = np.geomspace(1e-3, 100, 60)
    np.testing.assert_allclose(model.solve({"s": s}).steady_state[:, 0], (10 * s) ** 2, rtol=1e-9)


def test_rounding_in_a_deviation_from_the_steady_state_loses_no_draw(load_text):
    hats = "".join(f"{x}_hat = log({x}) - log(steady_state({x}));" for x in "xyz")
    model = load_text(f"""var x y z x_hat y_hat z_hat; parameters a; a = 2;
        model; x^3 + x = a + x_hat; y^2 = x*a + y_hat; z*exp(z) = y + z_hat; {hats} end;
        initval; x = 1; y = 1; z = 1; end;""")
    assert model.has_steady_state({"a": np.linspace(1, 5, 500)}).all()


def with_a_at_zero(equation, guess):
    return f"var a w; varexo e; model; a = 0.9*a(-1) + e; {equation}; end; initval; a = 1; w = {guess}; end;"


@pytest.mark.parametrize(
    "equation",
    [
        *("w = a^-0.3", "w = log(a)", "w*a = 1", "w = a/a(-1)"),  # a pole
        *("exp(w) = a", "1/w = a", "w^-2 = 1.01*w(+1)^-2 + a"),  # terms that vanish at infinity
        *("w = w(-1) + exp(-w) + a", "1 + a = tanh(w)", "1 = 1 - 1/w + a"),  # a residual that rounding hides
    ],
)
def test_a_limit_is_no_steady_state(load_text, equation):
    diagnosis = load_text(with_a_at_zero(equation, 2)).diagnose()
    assert diagnosis.status == "no_steady_state"
    assert diagnosis.faults or diagnosis.hints


@pytest.mark.parametrize(("equation", "status"), [("w = sqrt(a)", "not_differentiable"), ("w^2 = a", "singular")])
def test_a_steady_state_at_zero_is_not_solved_just_beside_it(load_text, equation, status):
    assert load_text(with_a_at_zero(equation, 1)).solve().status.item() == status


@pytest.mark.parametrize(
    ("equation", "level"),
    [("1/w = 1e-12*exp(a)", 1e12), ("exp(w) = 1e-20*exp(a)", math.log(1e-20)), ("w = w(-1) - w(-1)^3 + a", 0)],
)
def test_extreme_and_flat_steady_states_are_kept(load_text, equation, level):
    assert load_text(with_a_at_zero(equation, 1)).solve().steady_state[0, 1] == pytest.approx(level)


def test_a_steady_state_close_to_a_pole_is_kept(load_text):
    model = load_text("var a w; model; a = 0.9*a(-1) + 1e-14; w = 1/a; end; initval; a = 1; w = 1; end;")
    assert model.solve().steady_state[0, 1] == pytest.approx(1e13)


@pytest.mark.parametrize("calibration", [1, 0])
def test_only_the_draws_at_a_pole_have_no_steady_state(load_text, calibration):
    model = load_text(f"""var a w; varexo e; parameters level rho; level = {calibration}; rho = 0.9;
        model; a = level + rho*(a(-1) - level) + e; w = a^-0.3; end; initval; a = 1; w = 1; end;""")
    solution = model.solve({"level": [0, 0, 1e-6, 2], "rho": [0.9, 0.3, 0.9, 0.9]})
    np.testing.assert_allclose(solution.steady_state[:, 1], [np.nan, np.nan, 1e-6**-0.3, 2**-0.3])


def test_a_price_level_stays_where_it_is_at_a_draw_that_is_hard_to_solve(load_text):
    """Consumption is so near zero that the search with the price level held gives up."""
    model = load_text("""var c k y n w r i p pi R; varexo e; parameters al be de si ps et A g;
        al = 0.33; be = 0.99; de = 0.025; si = 2; ps = 2; et = 1; A = 1; g = 0.1;
        model; c^-si = be*c(+1)^-si*(1 + r(+1) - de); ps*n^et = w*c^-si; y = A*exp(e)*k(-1)^al*n^(1 - al);
        w = (1 - al)*y/n; r = al*y/k(-1); y = c + i + g; k = (1 - de)*k(-1) + i;
        p = p(-1)*pi; c^-si = be*c(+1)^-si*R/pi(+1); R = pi^1.5/be; end;
        initval; c = 1; k = 10; y = 1; n = 0.5; w = 2; r = 0.03; i = 0.2; p = 1; pi = 1; R = 1; end;""")
    draw = {"al": 0.4411, "be": 0.8594, "de": 0.0032, "si": 2.5335, "ps": 9.4826, "et": 7.9753, "g": 0.1054}
    levels = model.solve(draw | {"A": np.linspace(0.008, 0.016, 200)}).steady_state.sel(variable="p").dropna("draw")
    assert len(levels) > 100
    np.testing.assert_allclose(levels, 1)
