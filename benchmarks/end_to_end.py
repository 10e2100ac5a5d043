"""Time whole commands and whole analyses, start-up included.

python benchmarks/end_to_end.py [commands] [entries] [scaling] [million] [cold]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REDFORM = str(Path(sys.executable).with_name("redform"))
ALL_ENTRIES = "namendo=':', namexo=':', namlagendo=':'"


def measure(command, folder, repeats=3, **environment):
    """The least wall time in seconds, and the peak memory in MiB."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"Failed: {' '.join(command)}")
        times.append(time.perf_counter() - start)
    return min(times), usage.ru_maxrss / 1024


def in_process(options, threads):
    """The wall time of one `gsa.sensitivity` on Smets-Wouters, after a small one has loaded the code."""
    code = (
        "import time, dsge, gsa; model = dsge.load(dsge.examples.path('smets_wouters'))\n"
        "gsa.sensitivity(model, Nsam=256, namendo=model.variables[0], namexo=':')\n"
        f"start = time.perf_counter(); result = gsa.sensitivity(model, {options})\n"
        "print(time.perf_counter() - start, (~result.anova.constant).sum())"
    )
    environment = os.environ | {"REDFORM_THREADS": str(threads)}
    seconds, varying = subprocess.check_output([sys.executable, "-c", code], env=environment).split()
    return float(seconds), int(varying)


def show(line, folder, **settings):
    seconds, memory = measure([REDFORM, *line.split()], folder, **settings)
    print(f"{seconds:7.2f} s {memory:6.0f} MiB  redform {line}", flush=True)


def commands(folder):
    show("--help", folder, repeats=5)
    show("solve smets_wouters.mod", folder)
    show("run lubik_schorfheide.mod --nograph", folder, repeats=5)
    show("run lubik_schorfheide.mod", folder)
    show("run rbc.mod --nograph", folder)
    show("run smets_wouters.mod --nograph", folder)
    show("run smets_wouters.mod --nograph --namendo :", folder, repeats=1)


def entries(_):
    """The least of three runs on each number of threads, taken in turn."""
    runs = [[in_process(ALL_ENTRIES, threads) for threads in (1, 2)] for _ in range(3)]
    (one, varying), (two, _) = map(min, zip(*runs, strict=True))
    print("Each turn's ratio:", *(f"{first[0] / second[0]:.2f}" for first, second in runs))
    print(f"{varying} varying entries: {one:.1f} s on one thread, {two:.1f} s on two, a ratio of {one / two:.2f}")


def scaling(_):
    for draws in (2_048, 20_480, 204_800):
        seconds, varying = in_process(f"Nsam={draws}, namendo=model.observed[:2], namexo=':'", 2)
        print(f"{draws:7,} draws, {varying} entries: {seconds:.2f} s", flush=True)


def million(folder):
    show("run smets_wouters.mod --nograph --Nsam 1000000 --namendo y,r --namexo e_r", folder, repeats=1)


def cold(folder):
    with tempfile.TemporaryDirectory() as cache:
        print("With no kernel compiled:")
        show("run lubik_schorfheide.mod --nograph", folder, repeats=1, NUMBA_CACHE_DIR=cache)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, entries, scaling, million, cold)}
    with tempfile.TemporaryDirectory() as scratch:
        for example in ("lubik_schorfheide", "smets_wouters", "rbc"):
            measure([REDFORM, "example", example], scratch, repeats=1)
        for name in sys.argv[1:] or parts:
            parts[name](scratch)
