"""A log posterior, beside statsmodels' filter; a whole estimation; and quadrature against the slice sampler.

    python benchmarks/estimation.py likelihood MODEL.mod DATA first_obs=71 presample=4
    python benchmarks/estimation.py whole MODEL.mod DATA first_obs=71 presample=4 lik_init=1 mode_file=
    python benchmarks/estimation.py serial MODEL.mod DATA first_obs=71 presample=4 lik_init=1 mode_file=
    python benchmarks/estimation.py quadrature MODEL.mod DATA first_obs=8 nobs=79 prefilter=1 free=psi1,psi3,rho_R,k,tau

Times are the least of several runs, in CPU time unless marked as wall time.
"""

import argparse
import os
import time
from collections import Counter
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from numba.core.dispatcher import Dispatcher
from threadpoolctl import threadpool_limits

import dsge
from dsge.estimation.mode import find_modes
from dsge.simd.vector_type import WIDTH
from dsge.solver.blocks import solve_blocks


def microseconds(work, rows, clock=time.process_time, repeats=5):
    work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return 1e6 * min(times) / rows


def statsmodels_filter(posterior, draw):
    """Its compiled filter on the states and the observed variables, with the model already solved."""
    from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

    model, solution = posterior.model, posterior.model.solve(draw)
    observed = [model.variables.index(name) for name in posterior.observed]
    rows = np.union1d(model.state_rows, observed)
    transition, impact = np.split(solution.policy[0, rows], [len(model.states)], axis=1)
    peer = KalmanFilter(len(observed), len(rows), len(model.shocks), loglikelihood_burn=posterior.options.presample)
    peer.bind(np.ascontiguousarray(posterior.data - solution.steady_state.values[0, observed]))
    peer["transition"], peer["selection"] = transition @ (model.state_rows[:, None] == rows), impact
    peer["design"], peer["state_cov"] = 1.0 * (np.array(observed)[:, None] == rows), solution.Q[0]
    peer.initialize_stationary()
    np.testing.assert_allclose(peer.loglike(), posterior.log_likelihood(draw), rtol=1e-6)
    return peer.loglike


def near_the_mode(posterior):
    peak = find_modes(posterior, posterior.initial.to_numpy())[0]
    draws = np.random.default_rng(0).multivariate_normal(peak.location, peak.covariance, 1000)
    return draws[np.isfinite(posterior(draws))][:250]


def likelihood(model, data, options):
    threadpool_limits(1)  # idle BLAS threads spin after the mode search, and would count as CPU time
    posterior = dsge.Posterior(model, data, **options)
    draws = model.priors.sample(1000, rng=0).to_numpy()
    draws = draws[np.isfinite(posterior(draws))][:250]
    os.environ["REDFORM_THREADS"] = "1"
    times = {f"{rows} rows": microseconds(partial(posterior, draws[:rows]), rows) for rows in (1, 32, 250)}
    near = near_the_mode(posterior)
    times["250 rows near the mode"] = microseconds(partial(posterior, near), len(near))
    gaps = posterior.data.mask(np.random.default_rng(0).random(posterior.data.shape) < 0.05)
    variants = {"5% missing": dsge.Posterior(model, gaps)}
    variants |= {f"lik_init={start}": dsge.Posterior(model, posterior.data, lik_init=start) for start in (2, 3)}
    times |= {name: microseconds(partial(other, draws[:64]), 64, repeats=3) for name, other in variants.items()}
    times["statsmodels, filter alone"] = microseconds(statsmodels_filter(posterior, posterior.initial), 1)
    for threads in "12":
        os.environ["REDFORM_THREADS"] = threads
        times[f"wall time, {threads} threads"] = microseconds(partial(posterior, draws), 250, time.perf_counter, 20)
    print("Microseconds a draw", pd.Series(times).round(1).to_string(), sep="\n")


def whole(model, data, options):
    """The default sampler, on all the threads that are allowed."""
    wall, cpu = time.perf_counter(), time.process_time()
    estimate = dsge.estimate(model, data, method="slice", **options)
    print(f"{time.perf_counter() - wall:.0f} s of wall time, {time.process_time() - cpu:.0f} s of CPU")
    print(*estimate.findings, sep="\n")
    print(estimate.summary["ess"].describe().round().to_string())


def serial(model, data, options):
    """The shares of the default estimation's CPU time, on one thread, that more threads could not divide.

    Every kernel releases the GIL, and everything else is counted as holding it. A kernel's call for one vector of draws
    or fewer cannot be divided either.
    """
    os.environ["REDFORM_THREADS"] = "1"
    threadpool_limits(1)
    dsge.estimate(
        model,
        data,
        method="slice",
        **options | {"chains": 64, "burn_in": 10, "draws": 5, "free": model.priors.names[:2]},
    )
    seconds, batches, evaluate = Counter(), [0], dsge.Posterior.__call__

    def timed_kernel(kernel, *arguments, **keywords):
        start = time.thread_time()
        result = Dispatcher.__call__(kernel, *arguments, **keywords)
        seconds["alone" if batches[-1] <= WIDTH else "shared"] += time.thread_time() - start
        return result

    def counted(posterior, draws):
        batches.append(len(draws))
        return evaluate(posterior, draws)

    with patch.object(type(solve_blocks), "__call__", timed_kernel), patch.object(dsge.Posterior, "__call__", counted):
        start = time.thread_time()
        estimate = dsge.estimate(model, data, method="slice", **options)
        total = time.thread_time() - start
    print(f"{total:.0f} s of CPU for {sum(batches):,} evaluations in {len(batches):,} batches")
    print(f"Outside the kernels: {1 - seconds.total() / total:.1%}")
    print(f"In kernels, for batches of at most {WIDTH} draws: {seconds['alone'] / total:.1%}")
    print(*estimate.findings, sep="\n")


def quadrature(model, data, options):
    found = {}
    for method in "quadrature", "slice":
        start = time.process_time()
        found[method] = estimate = dsge.estimate(model, data, method=method, **options)
        print(f"{method}: {time.process_time() - start:.1f} s", *estimate.findings, sep="\n  ")
    table = pd.DataFrame({method: estimate.summary["mean"] for method, estimate in found.items()})
    table["mcse"] = found["slice"].summary["mcse"]
    print(table.assign(gap_in_errors=(table["slice"] - table["quadrature"]) / table["mcse"]).round(4))


def main():
    parts = {"likelihood": likelihood, "whole": whole, "serial": serial, "quadrature": quadrature}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("options", nargs="*", help="the likelihood's options, as name=value")
    arguments = parser.parse_args()
    options = dict(option.split("=") for option in arguments.options)
    parts[arguments.part](dsge.load(arguments.model), arguments.data, options)


if __name__ == "__main__":
    main()
