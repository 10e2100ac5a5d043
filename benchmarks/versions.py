"""Time this tree beside a checkout of another version, in one run. Use an idle machine.

    python benchmarks/versions.py OTHER_TREE [ROW ...] [--smets-wouters MODEL.mod DATA]

The rows are named in `ROWS`; by default all are run. MODEL.mod is Smets_Wouters_2007_45.mod of DSGE_mod, and DATA its
observations. Without them the bundled Smets-Wouters is used, and the two rows that need data are left out.
A time is the least of the repeats, which the two trees take in turn. QZ is the time of one LAPACK QZ of that model,
the lesser of those measured before and after the row. Both trees' dependencies must be installed.
"""

import argparse
import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import dsge
import gsa

HERE = Path(__file__).resolve().parents[1]
SAMPLE = {"first_obs": 71, "presample": 4, "lik_init": 1}
NEED_DATA = "posterior", "estimation"
EXAMPLE = "run lubik_schorfheide.mod"


def seconds(work, repeats=1, clock=time.perf_counter):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(work, repeats=7):
    work()
    return seconds(work, repeats, time.process_time)


# Each of these runs in a process that imports one of the trees, and gives seconds.


def all_entries(model, _):
    analyse = partial(gsa.sensitivity, dsge.load(model, recompute=False), redform=1, prior_range=0)
    analyse(namendo=dsge.load(model).variables[:1], namexo=":", namlagendo=":")
    return seconds(partial(analyse, namendo=":", namexo=":", namlagendo=":"))


def solution(model, _):
    model = dsge.load(model)
    return cpu_seconds(partial(model.solve, model.priors.sample(2048, rng=0))) / 2048


def log_posterior(model, data):
    model = dsge.load(model)
    return cpu_seconds(partial(dsge.Posterior(model, data, **SAMPLE), model.priors.sample(512, rng=0))) / 512


def estimation(model, data):
    estimate = partial(dsge.estimate, model := dsge.load(model), data, method="slice", mode_file="", **SAMPLE)
    estimate(free=model.priors.names[:2], chains=8, burn_in=4, draws=1)
    return seconds(estimate)


def additive(table, model, _):
    """Not in seconds, but as a share of SALib's time. 1,024 rows, 256 outputs and the model's 29 deep parameters."""
    from SALib.analyze import hdmr
    from scipy.stats import uniform

    model, rng = dsge.load(model), np.random.default_rng(0)
    names = model.priors.deep
    x = rng.random((1200, len(names)))
    if table == "entries":
        solved = model.solve({name: model.priors[name].ppf(u) for name, u in zip(names, x.T, strict=True)})
        y = np.concatenate([solved.T, solved.B], axis=2).reshape(len(x), -1)
        x, y = x[solved.status == "determinate"], y[solved.status == "determinate"]
        y = y[:, np.median(np.abs(y - y[0]), axis=0) > 1e-8]
    else:
        y = np.sin(x[..., None] * rng.uniform(1, 14, (len(names), 256))).sum(axis=1) + rng.normal(0, 0.1, (1200, 256))
    x, y = x[:1024], y[:1024, :256]
    problem = {"num_vars": len(names), "names": names, "bounds": [[0, 1]] * len(names)}
    with threadpool_limits(1):
        peer = cpu_seconds(lambda: [hdmr.analyze(problem, x, v, maxorder=1, K=1, seed=1) for v in y.T[:8]], 3) / 8
    return cpu_seconds(partial(gsa.SSANOVA(order=1, distributions=[uniform()] * len(names)).fit, x, y)) / 256 / peer


def long_lag(*_):
    Path("lag.mod").write_text("var y; varexo e; parameters r; r = 0.5; model(linear); y = r*y(-999) + e; end;")
    dsge.load(dsge.examples.path("rbc")).solve()
    return seconds(lambda: dsge.load("lag.mod").solve())


def dependent(inputs, *_):
    from dependence import normals

    def fit(d):
        x = normals(np.random.default_rng(0), d)
        gsa.fit_anova(x, np.exp(0.3 * x[:, :5] @ [1, 0.7, -0.5, 0.3, 0.2]))

    fit(20)
    return seconds(partial(fit, inputs))


def csv(*_):
    """Not in seconds, but as a multiple of pandas' time."""
    from redform.tables import read_table

    if not Path("large.csv").exists():
        pd.DataFrame(np.random.default_rng(0).normal(size=(500_000, 12))).add_prefix("x").to_csv(
            "large.csv", index=False
        )
    return seconds(partial(read_table, "large.csv"), 3) / seconds(partial(pd.read_csv, "large.csv"), 3)


class Row(NamedTuple):
    title: str
    work: str | Callable  # a command line, or one of the functions above
    repeats: int = 1
    in_seconds: bool = True


ROWS = {
    "first": Row("The first run ever, of the example", EXAMPLE),
    "example": Row("The example, without figures", f"{EXAMPLE} --nograph", 5),
    "entries": Row("All of Smets-Wouters, to the default tolerance", all_entries, 2),
    "solution": Row("One Smets-Wouters solution, CPU time", solution),
    "posterior": Row("One log posterior, CPU time", log_posterior),
    "estimation": Row("Smets-Wouters estimated to enough draws", estimation),
    "additive": Row("The additive fit of entries of T and B, over SALib's", partial(additive, "entries"), 1, False),
    "waves": Row("The same, of a sum of 29 waves", partial(additive, "waves"), 1, False),
    "lag": Row("`y = r*y(-999) + e`, read and solved", long_lag),
    **{f"dependent{d}": Row(f"{d} dependent inputs", partial(dependent, d)) for d in (30, 150, 300)},
    "csv": Row("Reading 500,000 rows of CSV, over pandas", csv, 1, False),
    "help": Row("`redform --help`", "--help", 5),
    "solve": Row("`redform solve smets_wouters.mod`", "solve smets_wouters.mod", 3),
    "table": Row("`redform table` on 1,000 rows, without figures", "table small.csv --outputs y --nograph", 3),
}


def python(tree, folder, *arguments, **environment):
    environment = os.environ | {"PYTHONPATH": str(tree)} | environment
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed in {tree}:\n{done.stderr}")
    return done.stdout


def command(tree, folder, line, **environment):
    module, start = tomllib.loads((tree / "pyproject.toml").read_text())["project"]["scripts"]["redform"].split(":")
    python(tree, folder, "-c", f"from {module} import {start}; {start}()", *line.split(), **environment)


def timed(name, tree, folder, files):
    work = ROWS[name].work
    if callable(work):
        return float(python(tree, folder, Path(__file__).resolve(), tree, name, "--here", "--smets-wouters", *files))
    with tempfile.TemporaryDirectory() as new:
        line = f"{work} --out {new}/out" if work.startswith(("run", "table")) else work
        return seconds(partial(command, tree, folder, line, **{"NUMBA_CACHE_DIR": new} if name == "first" else {}))


def qz_seconds(model):
    from solve import qz_microseconds

    model = dsge.load(model)
    with threadpool_limits(1):
        return qz_microseconds(model, model.priors.sample(32, rng=0)) / 1e6


def compare(trees, names, files, folder):
    for tree in trees:
        compileall.compile_dir(tree, quiet=2, rx=re.compile(r"[/\\]\."))  # as an installation does
    for example in "lubik_schorfheide", "smets_wouters":
        command(HERE, folder, f"example {example}")
    x = pd.DataFrame(np.random.default_rng(0).random((1000, 3)), columns=list("abc"))
    x.assign(y=x.a * x.b + x.c**2).to_csv(Path(folder, "small.csv"), index=False)
    print(f"| Work | {trees[0].name} | This tree | Ratio |\n|---|---|---|---|")
    units = [qz_seconds(files[0])]
    for name in names:
        row = ROWS[name]
        is_warmed = isinstance(row.work, str) and name != "first"  # a first turn compiles the kernels
        turns = [[timed(name, tree, folder, files) for tree in trees] for _ in range(row.repeats + is_warmed)]
        units.append(qz_seconds(files[0]))
        (other, this), qz = np.min(turns, axis=0), min(units[-2:])
        cells = [with_units(each, qz) if row.in_seconds else f"{each:.2g}" for each in (other, this)]
        print(f"| {row.title} | {' | '.join(cells)} | {this / other:.2f} |", flush=True)
    print(f"\n{1 / max(units):,.0f} to {1 / min(units):,.0f} QZ made a second.")


def with_units(duration, qz):
    if duration < 0.01:
        return f"{duration * 1e6:.0f} µs ({duration / qz:.2g} QZ)"
    return f"{duration:.3g} s ({round(duration / qz, -2):,.0f} QZ)"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=lambda path: Path(path).resolve())
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--smets-wouters", nargs=2, metavar=("MODEL.mod", "DATA"), type=os.path.abspath)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"There is no row {unknown.pop()}. Choose from {', '.join(ROWS)}.")
    if arguments.here:
        assert Path(gsa.__file__).is_relative_to(arguments.other)
        warnings.simplefilter("ignore")
        print(ROWS[arguments.rows[0]].work(*arguments.smets_wouters))
        return
    names = [name for name in arguments.rows or ROWS if arguments.smets_wouters or name not in NEED_DATA]
    files = arguments.smets_wouters or [dsge.examples.path("smets_wouters"), "none"]
    with tempfile.TemporaryDirectory() as folder:
        compare([arguments.other, HERE], names, files, folder)


if __name__ == "__main__":
    main()
