"""Errors, coverage and time of the indices for dependent inputs, from the table to the result.

python benchmarks/dependence.py accuracy [--replications 20]
python benchmarks/dependence.py bands [--replications 20]
python benchmarks/dependence.py filters [--replications 20]
python benchmarks/dependence.py speed
"""

import argparse
import time
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

import dsge
import gsa

ROWS = 2048
KINDS = ["first_order", "total_order", "shapley"]


def correlation(d: int) -> np.ndarray:
    """Sparse and moderately strong, like a posterior's."""
    rng = np.random.default_rng(1)
    loadings = np.eye(d) + rng.normal(size=(d, d)) * (rng.random((d, d)) < 3 / d)
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    return 0.9 * loadings @ loadings.T + 0.1 * np.eye(d)


def normals(rng: np.random.Generator, d: int, persistence: float = 0.0) -> np.ndarray:
    white = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], rng.normal(size=(2 * ROWS, d)), axis=0)
    return white[ROWS:] @ np.linalg.cholesky(correlation(d)).T


def lognormal_case(d: int, curvature: float, persistence: float = 0.0):
    """Y = exp(t b'x), Var b'x = 1. Inputs that explain the share v of b'x explain (e^(t²v) - 1) / (e^t² - 1) of Y."""
    c, b = correlation(d), np.resize([1, 0.7, -0.5, 0.3, 0.2, *np.zeros(d)], d)
    b /= np.sqrt(b @ c @ b)

    def closed(v):
        return np.expm1(curvature**2 * v) / np.expm1(curvature**2)

    shapley = np.zeros(d)
    for order in np.random.default_rng(0).random((20_000, d)).argsort(axis=1):
        explained = np.cumsum((b[order] @ np.linalg.cholesky(c[np.ix_(order, order)])) ** 2)
        shapley[order] += np.diff(closed(explained), prepend=0) / 20_000
    truth = [closed((c @ b) ** 2), 1 - closed(1 - b**2 / np.diag(np.linalg.inv(c))), shapley]
    return lambda rng: normals(rng, d, persistence), lambda x: np.exp(curvature * x @ b), truth


def triangle_case():
    truth = [[0, 0.75], [0.25, 1], [0.125, 0.875]]
    return lambda rng: rng.dirichlet(np.ones(3), ROWS)[:, :2], lambda x: x @ [1, 2], truth


def accuracy(replications: int) -> None:
    cases = {
        "Triangle, 2 inputs, linear": triangle_case(),
        "Gaussian, 6 inputs, exponential": lognormal_case(6, 0.5),
        "Gaussian, 36 inputs, nearly linear": lognormal_case(36, 0.1),
        "Gaussian, 36 inputs, exponential": lognormal_case(36, 0.5),
        "The same, autocorrelation 0.9": lognormal_case(36, 0.5, 0.9),
    }
    print("Root mean square error (coverage of 95% intervals), over indices above 0.01\n")
    print("| Case | First-order | Total | Shapley |\n|---|---|---|---|")
    for name, (sample, function, truths) in cases.items():
        fits = [gsa.fit_anova(x := sample(np.random.default_rng(seed)), function(x)) for seed in range(replications)]
        cells = []
        for kind, truth in zip(KINDS, np.array(truths), strict=True):
            found = np.array([[getattr(fit, kind), *getattr(fit, f"{kind}_interval")] for fit in fits])
            value, lower, upper = (found[:, :, 0] - truth)[..., truth > 0.01].swapaxes(0, 1)
            cells.append(f"{np.sqrt(np.mean(value**2)):.3f} ({np.mean((lower <= 0) & (upper >= 0)):.0%})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def filters(replications: int) -> None:
    """False alarms, where a column that is independent of 20 inputs splits 8,000 draws in half."""

    def chain(rng: np.random.Generator, persistence: float, acceptance: float) -> np.ndarray:
        moves = lfilter([1], [1, -persistence], rng.normal(size=(9000, 21)), axis=0)[1000:]
        return moves.repeat(rng.geometric(acceptance, len(moves)), axis=0)[: len(moves)]

    cases = {
        "Independent": (0, 1),
        "Autocorrelation 0.95": (0.95, 1),
        "Repeats, one proposal in 5 accepted": (0, 0.2),
        "Autocorrelation 0.9 and repeats": (0.9, 0.2),
    }
    print("| Draws | Smirnov, p < 5% | p < 0.1% | Correlation, p < 5% | p < 0.1% |\n|---|---|---|---|---|")
    for name, case in cases.items():
        samples = (chain(np.random.default_rng(seed), *case) for seed in range(replications))
        found = [gsa.mc_filter(x[:, 1:], x[:, 0] > 0, pvalue_corr=0.05) for x in samples]
        tests = ([each.smirnov["p"] for each in found], 20), ([each.correlations["p"] for each in found], 20 * 19)
        rates = [
            np.sum(np.concatenate(p) < level) / count / replications for p, count in tests for level in (0.05, 1e-3)
        ]
        print(f"| {name} | {' | '.join(f'{rate:.2%}' for rate in rates)} |", flush=True)


# A function of two normals with the correlation r, and the accumulated local effect of the first.
CURVES = {
    "a + b": (lambda a, b: a + b, lambda a, r: a),
    "sin(2a) + b": (lambda a, b: np.sin(2 * a) + b, lambda a, r: np.sin(2 * a)),
    "abs(a) + b": (lambda a, b: np.abs(a) + b, lambda a, r: np.abs(a)),
    "(a > 0.3) + b": (lambda a, b: (a > 0.3) + b, lambda a, r: 1.0 * (a > 0.3)),
    "a b": (lambda a, b: a * b, lambda a, r: r * a**2 / 2),
    "exp((a + b) / 2)": (
        lambda a, b: np.exp((a + b) / 2),
        lambda a, r: np.exp((1 + r) * a / 2 + (1 - r**2) / 8) / (1 + r),
    ),
}


def bands(replications: int) -> None:
    """The share of a curve's points, over the central 90% of its input, at which the 95% band holds the truth."""
    settings = [(r, noise) for r in (0.6, 0.95) for noise in (0.01, 0.1, 0.5)]
    print("| Function |", " | ".join(f"{r}, {noise}" for r, noise in settings), "|\n" + "|---" * 7 + "|")
    for name, (function, effect) in CURVES.items():
        covered = {setting: [] for setting in settings}
        for (r, noise), seed in product(settings, range(replications)):
            a, other, c, error = np.random.default_rng([1, seed]).normal(size=(4, ROWS))
            b = r * a + np.sqrt(1 - r**2) * other
            fit = gsa.fit_anova(np.c_[a, b, c], function(a, b) + c / 2 + noise * error)
            curve = fit.main_effects().isel(output=0, input=0)
            grid, found, sd = (curve[each].to_numpy()[np.abs(curve["x"]) < 1.645] for each in ("x", "effect", "sd"))
            covered[r, noise].extend(np.abs(found - effect(grid, r) + effect(a, r).mean()) < 1.96 * sd)
        print(f"| {name} |", " | ".join(f"{np.mean(each):.0%}" for each in covered.values()), "|", flush=True)


def speed() -> None:
    """Entries of Smets-Wouters, at correlated draws from the middle of its priors."""
    model = dsge.load(dsge.examples.path("smets_wouters"))
    names = model.priors.names
    quantiles = ndtr(normals(np.random.default_rng(0), len(names)) / 3)
    x = pd.DataFrame({name: model.priors[name].ppf(u) for name, u in zip(names, quantiles.T, strict=True)})
    solution = model.solve(x)
    y = np.concatenate([solution.T, solution.B], axis=2).reshape(ROWS, -1)
    y = y[:, np.nanstd(y, axis=0) > 1e-8]
    gsa.fit_anova(x, y[:, :2])
    print(f"{len(names)} inputs, {ROWS} rows\n\n| Outputs | CPU s, fit included |\n|---|---|")
    for outputs in [y[:, :1], y[:, :: y.shape[1] // 20][:, :20], y]:
        start = time.process_time()
        gsa.fit_anova(x, outputs)
        print(f"| {outputs.shape[1]} | {time.process_time() - start:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["accuracy", "bands", "filters", "speed"])
    parser.add_argument("--replications", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.part == "accuracy":
        accuracy(arguments.replications)
    elif arguments.part == "bands":
        bands(arguments.replications)
    elif arguments.part == "filters":
        filters(arguments.replications)
    else:
        speed()


if __name__ == "__main__":
    main()
