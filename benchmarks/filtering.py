"""Time filters, screening and saved results inside a running process.

python benchmarks/filtering.py [rows] [outputs] [screening]
"""

import sys
import tempfile
import time

import numpy as np
from SALib.analyze import morris
from scipy import stats

import dsge
import gsa
from gsa.filtering import Cuts, Splitter, filter_outputs
from gsa.screening import screen


def timed(label, work):
    start = time.perf_counter()
    outcome = work()
    print(f"{time.perf_counter() - start:8.3f} s  {label}", flush=True)
    return outcome


def smets_wouters(**options):
    return gsa.sensitivity(dsge.load(dsge.examples.path("smets_wouters")), namendo=":", **options)


def one_filter(count):
    x = np.random.default_rng(0).random((count, 30))
    keep = x[:, 0] + x[:, 1] * x[:, 2] > 0.8
    timed(f"mc_filter, {count:,} rows of 30 inputs", lambda: gsa.mc_filter(x, keep))
    timed("  SciPy's ks_2samp alone", lambda: stats.ks_2samp(x[keep], x[~keep], method="asymp"))


def rows():
    for count in (10_000, 100_000, 1_000_000):
        one_filter(count)


def outputs():
    result = smets_wouters(anova_order=1)
    splitter = Splitter(result.draws[result.anova.inputs])
    timed(
        f"filters, rules and deciles of {(~result.anova.constant).sum()} entries in (-1, 0)",
        lambda: filter_outputs(splitter, result.outputs, (-1, 0), {}, "draws", Cuts(), lambda *_: None),
    )
    with tempfile.TemporaryDirectory() as folder:
        timed("save", lambda: result.save(folder))
        timed("load", lambda: gsa.load(folder))


def screening():
    result = smets_wouters(morris=1, morris_ntra=100)
    x, y = result.draws, result.outputs.fillna(0)
    problem = {"num_vars": x.shape[1], "names": list(x), "bounds": [[0, 1]] * x.shape[1]}
    timed(f"Morris statistics of {y.shape[1]:,} entries at {len(x):,} draws", lambda: screen(x, y, 6))
    timed(
        "  SALib's, of 50 entries",
        lambda: [
            morris.analyze(problem, x.values, column, num_resamples=2, num_levels=6) for column in y.values.T[:50]
        ],
    )


if __name__ == "__main__":
    gsa.mc_filter(np.arange(100.0), np.arange(100) < 50)  # loads the kernels
    parts = {part.__name__: part for part in (rows, outputs, screening)}
    for name in sys.argv[1:] or parts:
        parts[name]()
