"""Make the data that ship with the example models, by simulating each from known parameters.

python examples/simulate_data.py dsge/examples
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import dsge

# Near the estimates for a small open economy, and so well away from the prior means of the file.
LUBIK_SCHORFHEIDE = {"psi1": 1.7, "psi2": 0.2, "psi3": 0.15, "rho_R": 0.7, "alpha": 0.15, "k": 0.4, "tau": 0.35}
LUBIK_SCHORFHEIDE |= {"rho_q": 0.3, "rho_A": 0.4, "rho_ys": 0.9, "rho_pies": 0.45}
LUBIK_SCHORFHEIDE |= {"SE_e_R": 0.4, "SE_e_q": 1.3, "SE_e_A": 0.8, "SE_e_ys": 0.8, "SE_e_pies": 1.6}
# Two accounts of the shocks fit data from these values about equally well, so the posterior has two modes.
AN_SCHORFHEIDE = {"tau": 1.3, "kappa": 0.05, "psi1": 1.3, "psi2": 0.6, "rho_R": 0.65, "rho_g": 0.85, "rho_z": 0.7}
AN_SCHORFHEIDE |= {"r_A": 1, "SE_e_R": 0.3, "SE_e_g": 0.65, "SE_e_z": 0.5}


def simulate(model, parameters, periods, seed, warm_up=200):
    """The observed variables, as the sum of the responses to all earlier shocks."""
    solution, total = model.solve(parameters), warm_up + periods
    responses = solution.irf(total, model.observed).values[0]
    factor = np.linalg.cholesky(solution.shock_covariance.values[0])
    shocks = np.random.default_rng(seed).standard_normal((total, len(factor))) @ factor.T
    path = [np.einsum("ts,stv->v", shocks[t::-1], responses[:, : t + 1]) for t in range(warm_up, total)]
    levels = path + solution.steady_state.sel(variable=model.observed).values
    return pd.DataFrame(levels, pd.period_range("1990Q1", periods=periods, freq="Q", name="date"), model.observed)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    recipes = {"lubik_schorfheide": (LUBIK_SCHORFHEIDE, 100, 0), "an_schorfheide_data": (AN_SCHORFHEIDE, 80, 4)}
    recipes["smets_wouters"] = ({}, 160, 0)
    for name, recipe in recipes.items():
        model = dsge.load(dsge.examples.path(name.removesuffix("_data")))  # Dynare refuses data named as their model
        simulate(model, *recipe).round(4).to_csv(folder / f"{name}.csv", lineterminator="\n")
