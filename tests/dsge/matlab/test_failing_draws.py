"""A complex value or a failure never becomes a wrong number: the draw follows MATLAB, or it fails."""

import pickle

import numpy as np
import pytest

import dsge

MODEL = "var x; varexo e; parameters a p; a = 8;\nmodel; x = p + e; end;\n"
FILE = "function [ys, params, check] = m_steadystate(ys, exo, M_, options_)\ncheck = 0; a = M_.params(1);\n{}\nys = p; params = [a; p];"  # noqa: E501
FAILS = np.nan
# The code, and p at a = 8 and at a = -8. Each number is Octave's.
CASES = [
    ("p = max(a^(1/3), 0.5);", 2, FAILS),
    ("p = min([3, 2*exp(log(a)/3) - 2]);", 2, FAILS),
    ("p = 1 + (sqrt(a) < 5);", 2, FAILS),
    ("if a^(1/3) > 0.5, p = 2; else p = 1; end", 2, FAILS),
    ("p = 1 + any(isnan([1 log10(a)]));", 1, FAILS),
    ("v = sort([floor(sqrt(a)) 7]); p = v(1);", 2, FAILS),
    ("p = 1 + isreal(abs(sqrt(a))) + isreal(real(sqrt(a)));", 3, FAILS),
    ("p = 1 + (abs(imag(acos(a/16 - 1))) > 0.1);", 1, FAILS),
    ("p = max([roots([1 0 -a/2]); 1]);", 2, FAILS),
    ("p = max(fzero(@(x) x - a^(1/3), 1), 0);", 2, FAILS),
    ("p = fsolve(@(x) x - a^(1/3), 1);", 2, FAILS),
    ("p = fsolve(@(x) x^2 - a/2, 1);", 2, FAILS),
    ("[p, ~, flag] = fsolve(@(x) x^2 - a/2, 1); if flag <= 0, p = 5; end", 2, 5),
    ("p = max(fsolve(@(x) x - a, 1), 1);", 8, 1),
    ("p = min(fzero(@(x) x - a, [-10 10]), 1);", 1, -8),
    ("p = sum([csolve(@(x) x - a, 1, [], 1e-8, 50), fzero(@(x) x - 2, 1)]);", 10, -6),
    ("f = @(y) fsolve(@(x) x - y, 1); p = mean([f(a), feval(f, 2)]);", 5, -3),
    ("p = 0; y = a + 20; while max(sqrt(y), 1) > 2 || y > 0, y = y - 7; p = p + 1; end", 4, FAILS),
    ("if sqrt(a) > 0, v = [1 2]; else v = 5; end, p = sum(v);", 3, FAILS),
    ("p = 1; try, if a^(1/3) > 0.5, error('x'); end, catch, p = 2; end", 2, FAILS),
    ("y = a^(1/3); if isreal(y) && y > 0, p = y; else p = 5; end", 2, 5),
    ("y = log2(a); if ~isreal(y) || y < 0, y = 5; end, p = y;", 3, 5),
    ("y = max(a^(1/3), 1); if a > 0, p = y; else p = 5; end", 2, 5),
    ("p = fzero(@(x) x - max(a, 0)^(1/3) - a^2/64, 1);", 3, 1),
    ("y = a; if a < 0, y = NaN; end, p = max(2*y, 3) + (y > 0) + isreal(y);", 18, 4),
    ("y = max(a, 0)/max(a, 0); p = min(sqrt(y), 3) + isnan(y);", 1, 4),
    ("p = NaN; y = a; while isnan(p), y = y + 1; if y > 10, p = y; end, end", 11, 11),
]


@pytest.mark.parametrize(("code", "positive", "negative"), CASES)
def test_a_steady_state_file(load_text, code, positive, negative):
    model = pickle.loads(pickle.dumps(load_text(MODEL, {"m_steadystate.m": FILE.format(code)})))  # noqa: S301
    np.testing.assert_allclose(model.solve({"a": [8.0, -8.0]}).steady_state[:, 0], [positive, negative])


@pytest.mark.parametrize(
    "calibration", ["y = a^(1/3);\nm = max([y 0.5]);\np = m;", "p = a^(1/3);\nif p > 0.5\n p = 2;\nelse\n p = 1;\nend"]
)
def test_a_calibration(load_text, calibration):
    text = MODEL.replace("\n", f"\n{calibration}\n", 1)
    solution = load_text(text, recompute=True).solve({"a": [8.0, -8.0]})
    np.testing.assert_allclose(solution.steady_state[:, 0], [2, FAILS])
    with pytest.raises(dsge.ModelError, match="complex"):
        load_text(text.replace("a = 8", "a = -8")).solve()


def test_a_comparison_in_dynares_own_language(load_text):
    with pytest.raises(dsge.ModelError, match="complex"):
        load_text(MODEL.replace("a = 8;", "a = -8; p = (a^(1/3) > 0.5);")).solve()


@pytest.mark.parametrize(
    "code",
    [
        "if a < 0, error('negative'); end, y = 2;",
        "y = 0; z = a + 20; while sqrt(z) > 3.9 || z > 0 && z < 13, z = z - 7; y = y + 1; end, y = 0*z + y;",
        "y = 0; while a*y < 16, y = y + 1; end",
    ],
    ids=["error", "complex condition", "endless loop"],
)
def test_a_derived_parameter_fails_with_the_function_that_gives_it(load_text, code):
    text = MODEL.replace("\n", "\np = helper(a);\n", 1)
    model = load_text(text, {"helper.m": f"function y = helper(a)\n{code}"}, recompute=True)
    np.testing.assert_allclose(model.solve({"a": [8.0, -8.0]}).steady_state[:, 0], [2, FAILS])


@pytest.mark.parametrize(
    ("result", "calibration"),
    [
        ("2", "y = helper(a);\np = y;"),
        ("a", "y = helper(a);\np = y/4;"),
        ("a/4", "y = helper(a);\nz = max([y 0]);\np = z;"),
        ("[a/4 1]", "v = helper(a);\np = v(1);"),
        ("struct('b', a/4)", "s = helper(a);\np = s.b;"),
        ("[3 1] < 2", "mask = helper(a);\nv = [5 2];\ny = v(mask);\np = y;"),
        ("{1, 2}", "c = helper(a);\ny = c{2};\np = y;"),
    ],
)
def test_later_statements_inherit_a_failure(load_text, result, calibration):
    helper = {"helper.m": f"function y = helper(a)\nif a < 0, error('negative'); end, y = {result};"}
    model = load_text(MODEL.replace("\n", f"\n{calibration}\n", 1), helper, recompute=True)
    np.testing.assert_allclose(model.solve({"a": [8.0, -8.0]}).steady_state[:, 0], [2, FAILS])


def test_a_constant_of_a_script_is_not_derived_from_what_else_the_script_does(load_text):
    files = {"values.m": "y = sum(ones(1, a));\nz = 2;"}
    model = load_text(MODEL.replace("\n", "\nvalues;\np = z;\n", 1), files, recompute=True)
    assert model.solve({"a": [3.0]}).steady_state.item() == 2


@pytest.mark.parametrize(
    "calibration",
    [
        "p = helper(a);",
        "y = helper(a);\np = y;",
        "n = a;\nfor i = 1:n, y = i*a; end\np = y;",
        "y = 0;\nfor i = 1:a, y = y + 1; end\np = y;",
        "v = ones(1, a);\ny = sum(v);\np = y;",
    ],
)
def test_a_size_behind_a_derived_parameter_may_not_change(load_text, calibration):
    helper = {"helper.m": "function y = helper(a)\ny = sum(ones(1, a));"}
    model = load_text(MODEL.replace("\n", f"\n{calibration}\n", 1), helper, recompute=True)
    assert model.solve({"a": [8.0]}).status.item() == "determinate"
    with pytest.raises(dsge.ModelError, match="changes with the parameters"):
        model.solve({"a": [3.0]})
