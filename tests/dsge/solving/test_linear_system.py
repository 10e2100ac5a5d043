"""The compiled solver on random systems, against the eigenvalues of their companion pencil."""

import numpy as np
import pytest
from scipy.linalg import eig

from dsge.solver.plan import Pattern
from dsge.solver.qz import solve_by_qz
from dsge.solver.status import QZ_CRITERIUM, Status
from dsge.solver.system import LinearSystem


def random_system(seed, draws=9):
    rng = np.random.default_rng(seed)
    n, shocks = rng.integers(1, 13), rng.integers(0, 3)
    present = rng.random((n, 3 * n + shocks)) < rng.uniform(0.3, 2) / n
    present[rng.permutation(n), np.arange(n)] = True
    states = np.flatnonzero(present[:, 2 * n : 3 * n].any(axis=0))
    present = present[:, np.concatenate([np.arange(2 * n), 2 * n + states, 3 * n + np.arange(shocks)])]
    pattern = Pattern(n, states, shocks, *np.nonzero(present))
    dated = rng.uniform(0.1, 0.8)
    return pattern, rng.normal(size=(draws, present.sum())) * np.where(pattern.columns < n, 1, dated)


def spare_stable_roots(pattern, entries):
    n, s = pattern.n, len(pattern.states)
    B, A, C, D = np.split(pattern.dense(entries), [n, 2 * n, 2 * n + s], axis=1)
    E = np.block([[np.eye(s), np.zeros((s, n))], [np.zeros((n, s)), A]])
    F = np.block([[np.zeros((s, s)), np.eye(n)[pattern.states]], [-C, -B]])
    roots = eig(F, E, right=False)
    return (np.abs(roots) < QZ_CRITERIUM).sum() - s, A, B, np.hstack([C, D])


@pytest.mark.parametrize("seed", range(60))
def test_random_systems_get_the_right_count_and_a_stable_solution(seed):
    pattern, jacobians = random_system(seed)
    status, policies = LinearSystem(pattern).solve(jacobians, QZ_CRITERIUM)
    for code, policy, entries in zip(status, policies, jacobians, strict=True):
        spare, A, B, forcing = spare_stable_roots(pattern, entries)
        verdict = solve_by_qz(pattern, entries, QZ_CRITERIUM)
        assert code == verdict.status
        if spare:
            assert code == (Status.INDETERMINATE if spare > 0 else Status.EXPLOSIVE)
        if code != Status.DETERMINATE:
            assert np.isnan(policy).all()
            continue
        s, size = len(pattern.states), np.abs(policy).max(initial=1)
        assert np.abs(A @ policy[:, :s] @ policy[pattern.states] + B @ policy + forcing).max(initial=0) < 1e-9 * size**2
        assert (np.abs(np.linalg.eigvals(policy[pattern.states, :s])) < QZ_CRITERIUM).all()
        np.testing.assert_allclose(policy, verdict.policy, atol=1e-7 * size)


@pytest.mark.parametrize("seed", range(10))
def test_a_draw_has_the_same_bits_in_any_batch(seed):
    pattern, jacobians = random_system(seed)
    jacobians[3], jacobians[5, ::2] = np.nan, 0.0
    system = LinearSystem(pattern)
    status, policies = system.solve(jacobians, QZ_CRITERIUM)
    for draw in range(len(jacobians)):
        code, policy = system.solve(jacobians[draw : draw + 1], QZ_CRITERIUM)
        assert (code[0], policy.tobytes()) == (status[draw], policies[draw].tobytes())


@pytest.mark.parametrize("seed", range(20))
def test_the_units_of_equations_and_variables_do_not_matter(seed):
    pattern, jacobians = random_system(seed)
    rng = np.random.default_rng(seed)
    equation_units, units = 10 ** rng.uniform(-12, 12, pattern.n), 10 ** rng.uniform(-3, 3, pattern.n)
    rescaled = jacobians * equation_units[pattern.rows] * np.append(units, 1)[pattern.variables]
    system = LinearSystem(pattern)
    (status, policy), (new_status, new_policy) = (system.solve(each, QZ_CRITERIUM) for each in (jacobians, rescaled))
    assert new_status.tolist() == status.tolist()
    restored = new_policy * units[:, None] / np.append(units[pattern.states], np.ones(pattern.shocks))
    np.testing.assert_allclose(restored, policy, rtol=1e-6, atol=1e-6)


def test_a_long_lag_needs_no_eigenproblem(load_text, qz_calls):
    model = load_text("var y; varexo e; parameters r; model; y = r*y(-300) + e; end;")
    solution = model.solve({"r": [0.9, 1, -1.1]})
    assert solution.status.values.tolist() == ["determinate", "determinate", "explosive"]
    np.testing.assert_allclose(solution.T.sel(state="y(-300)")[:2, 0], [0.9, 1])
    assert model._system._chains and not qz_calls


def test_chains_of_lags_have_the_roots_and_the_solution_that_qz_finds(load_text):
    model = load_text("""var x y w p; varexo e; parameters a b c d f; model(linear); w = f*x(-1);
        x = a*x(-1) + b*y(-20) + 0.3*y + e; y = c*y(-2) + d*w(-13); p = 0.9*p(+1) + x; end;""")
    system, draws = model._system, np.random.default_rng(0).normal(0, 0.5, (40, 5))
    jacobians = model._jacobian(np.zeros((40, system.pattern.n)), draws)
    (chains,) = system._chains.values()
    status, policies = system.solve(jacobians, QZ_CRITERIUM)
    assert set(status) == {Status.DETERMINATE, Status.EXPLOSIVE}
    for count, policy, entries in zip(chains.unstable_roots(jacobians, QZ_CRITERIUM), policies, jacobians, strict=True):
        expected = solve_by_qz(system.pattern, entries, QZ_CRITERIUM)
        assert count == (abs(expected.roots) > QZ_CRITERIUM).sum() - len(system.pattern.forward)
        np.testing.assert_allclose(policy, np.nan if count else expected.policy, atol=1e-9)


def test_a_repeated_unit_root_needs_no_qz(load_text, qz_calls):
    model = load_text("var x; varexo e; parameters a; model; x = (1 + a)*x(-1) - a*x(-2) + e; end;")
    np.testing.assert_allclose(model.solve({"a": 1}).irf(3).values.ravel(), [1, 2, 3])
    assert not qz_calls
    assert model.solve({"a": [1.00001, 1.0005]}).status.values.tolist() == ["explosive"] * 2


def test_nearly_repeated_roots_of_a_backward_block_need_no_qz(load_text, qz_calls):
    """The roots of x are 1 and a, and p is the discounted sum of x. The root g lies just beyond the criterion."""
    model = load_text("""var x p q; varexo e; parameters a b; model(linear);
        x = (1 + a)*x(-1) - a*x(-2) + e; p = b*p(+1) + x; q = q(+1)/1.0005 + p; end;""")
    a, b = np.array([0.998, 0.99999, 1, 1.002, 1.00001, 0.998]), np.array([0.9] * 5 + [1.1])
    solution = model.solve({"a": a, "b": b})
    assert solution.status.values.tolist() == ["determinate"] * 3 + ["explosive"] * 2 + ["indeterminate"]
    np.testing.assert_allclose(solution.B.sel(variable="p")[:3, 0], (1 / (1 - b) / (1 - a * b))[:3], rtol=1e-11)
    assert not qz_calls


def test_a_repeated_unit_root_in_a_block_with_leads_needs_no_qz(load_text, qz_calls):
    """The polynomial of x has the roots 1, 1 and g."""
    model = load_text("""var x; varexo e; parameters g; model(linear);
        x(+1) - (2 + g)*x + (1 + 2*g)*x(-1) - g*x(-2) + g*e = 0; end;""")
    responses = model.solve({"g": [1.05, 1.5, -3]}).irf(3).values
    np.testing.assert_allclose(responses.reshape(3, 3), [[1, 2, 3]] * 3, rtol=1e-9)
    assert not qz_calls


def test_a_large_block_with_a_unit_root_and_one_just_beyond_it_needs_no_qz(qz_calls):
    """With A = I, B = -(S + U) and C = U S, the solution is S. A third of these draws need a Newton step."""
    rng, n, draws = np.random.default_rng(0), 40, 24

    def with_roots(first, low, high):
        vectors, roots = np.eye(n) + rng.normal(0, 0.1, (draws, n, n)), rng.uniform(low, high, (draws, 1, n))
        roots[..., 0] = first
        return vectors * roots @ np.linalg.inv(vectors)

    S, U = with_roots(1, -0.8, 0.9), with_roots(1.0005, 1.2, 3)
    jacobians = np.concatenate([-(S + U), np.tile(np.eye(n), (draws, 1, 1)), U @ S], axis=2).reshape(draws, -1)
    system = LinearSystem(Pattern(n, np.arange(n), 0, *np.nonzero(np.ones((n, 3 * n)))))
    policy = system.solve(jacobians, QZ_CRITERIUM)[1]
    np.testing.assert_allclose(policy, S, atol=1e-9)
    assert not qz_calls
    assert all(system.solve(jacobians[[k]], QZ_CRITERIUM)[1].tobytes() == policy[k].tobytes() for k in range(8))
