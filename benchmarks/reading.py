"""CPU time to read models, tables and data scripts, each at two sizes; and of a draw that needs MATLAB code.

Run: python benchmarks/reading.py
"""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import dsge
from dsge.data.reading import read_data
from dsge.loading import read
from dsge.model import Model
from redform_core.tables import read_table


def milliseconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return f"{1000 * min(times):,.0f} ms"


def models():
    countries = Path(__file__).with_name("many_countries.mod")
    cases = [(dsge.examples.path(name), {}) for name in ("lubik_schorfheide", "smets_wouters")]
    cases += [(countries, {"countries": count}) for count in (25, 71)]
    print("| Model | Variables | Read | Derivatives |")
    for path, defines in cases:
        work = partial(read, path, defines=defines)
        specification = work()
        building = milliseconds(partial(Model, specification))
        print(f"| `{path.name}` | {len(specification.variables)} | {milliseconds(work)} | {building} |")


def matlab(folder):
    """One model with its steady-state file, and with first guesses in its place."""
    shutil.copytree(Path(__file__).parents[1] / "tests/dsge/matlab/dynare", folder, dirs_exist_ok=True)
    text = (folder / "hours.mod").read_text().replace("y = c + g + k", "y = c + share*steady_state(y) + k")
    (folder / "guessed.mod").write_text(text.replace("steady;", "initval; y = 1; c = 0.6; k = 9; n = 0.3; end;"))
    draws = pd.DataFrame(np.random.default_rng(0).uniform([0.2, 1], [0.45, 5], (1000, 2)), columns=["alpha", "sigma"])
    print("| Steady state | Read | 1,000 draws |")
    for name in "hours.mod", "guessed.mod":
        solve = partial(dsge.load(folder / name).solve, draws)
        assert (solve().status == "determinate").all()
        print(f"| `{name}` | {milliseconds(partial(read, folder / name))} | {milliseconds(solve)} |")


def write_script(frame, path):
    np.savetxt(path, frame, "%.6f", header="data = [", footer="];\ny = data(:, 1);", comments="")


def widened(frame, width):
    return pd.DataFrame(np.resize(frame, (len(frame), width))).add_prefix("x")


FILES = [
    ("CSV", "t.csv", 500_000, lambda frame, path: frame.to_csv(path, index=False)),
    ("CSV with missing values", "t.csv", 500_000, lambda frame, path: frame.mask(frame > 2).to_csv(path, index=False)),
    ("CSV with labels", "t.csv", 500_000, lambda frame, path: frame.assign(kind="low").to_csv(path, index=False)),
    ("CSV of 2,000 columns", "t.csv", 3000, lambda frame, path: widened(frame, 2000).to_csv(path, index=False)),
    ("CSV with decimal commas", "t.csv", 500_000, lambda frame, path: frame.to_csv(path, sep=";", decimal=",")),
    ("CSV with quoted labels", "t.csv", 500_000, lambda frame, path: frame.assign(kind="low").to_csv(path, quoting=2)),
    ("CSV with quoted numbers", "t.csv", 500_000, lambda frame, path: frame.to_csv(path, index=False, quoting=1)),
    ("Workbook", "t.xlsx", 40_000, lambda frame, path: frame.to_excel(path, index=False)),
    ("Data script", "t.m", 50_000, write_script),
]


def files(folder):
    print("| File | Rows | Read | A tenth of the rows | pandas |")
    for title, name, rows, write in FILES:
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 12))).add_prefix("x")
        path, times = folder / name, []
        work = partial(read_data, path, ["y"]) if path.suffix == ".m" else partial(read_table, path)
        for part in frame[: rows // 10], frame:
            write(part, path)
            times.append(milliseconds(work))
        options = {"sep": ";", "decimal": ","} if "commas" in title else {}
        peers = {
            ".csv": partial(pd.read_csv, path, **options),
            ".xlsx": partial(pd.read_excel, path, engine="calamine"),
        }
        peer = milliseconds(peers[path.suffix]) if path.suffix in peers else ""
        print(f"| {title} | {rows:,} | {times[1]} | {times[0]} | {peer} |")


if __name__ == "__main__":
    models()
    with tempfile.TemporaryDirectory() as scratch:
        matlab(Path(scratch))
        files(Path(scratch))
