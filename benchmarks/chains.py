"""Time `redform chains` on large files, and `redform estimate` on threads and on a local cluster.

python benchmarks/chains.py [diagnostics] [threads] [cluster]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from end_to_end import REDFORM, measure, show
from scipy.signal import lfilter

SHAPES = [(1, 1000, 4), (10_000, 15, 10), (4, 1000, 1000), (4, 25_000, 50), (4, 250_000, 50)]
ESTIMATE = "estimate lubik_schorfheide_estimation.mod --nograph"


def diagnostics(folder):
    for shape in SHAPES:
        name = "x".join(map(str, shape)) + ".npy"
        np.save(Path(folder, name), lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=shape), axis=1))
        show(f"chains {name}", folder, repeats=1)


def threads(folder):
    for count in ("1", "2"):
        print(f"REDFORM_THREADS={count}")
        show(f"{ESTIMATE} --out threads{count}", folder, repeats=1, REDFORM_THREADS=count)


def cluster(folder):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers:
        show(f"{ESTIMATE} --out cluster --scheduler {workers.scheduler_address}", folder, repeats=1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (diagnostics, threads, cluster)}
    with tempfile.TemporaryDirectory() as scratch:
        measure([REDFORM, "example", "lubik_schorfheide_estimation"], scratch, repeats=1)
        for name in sys.argv[1:] or parts:
            parts[name](scratch)
