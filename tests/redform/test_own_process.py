"""The command in a process of its own, with the quick start and end and the forked figures, against a plain call."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gsa

START = "from redform.cli import start; start()"


def python(code, *words):
    command = [sys.executable, "-c", code, *map(str, words)]
    environment = os.environ | {"REDFORM_THREADS": "2"}
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)


def in_own_process(*lines):
    return python(
        "\n    ".join(["import os\nfrom redform.cli import forking, startup\nwith startup.own_process():", *lines])
    )


def test_it_writes_what_a_plain_call_writes(redform, asset_file):
    words = "run", asset_file(), "--Nsam=64", "--namendo=:", "--namexo=e", "--namlagendo=z", "--out"
    printed, done = redform(*words, "plain"), python(START, *words, "own")
    assert done.returncode == 0 and done.stdout.endswith(printed[-200:].replace("plain", "own").split("\n", 1)[1])
    assert np.array_equal(gsa.load("own").draws, gsa.load("plain").draws)
    plain, own = (
        {file.name: file.read_bytes() for file in Path(out).glob("figures/*.png")} for out in ("plain", "own")
    )
    assert len(own) > 2 and own == plain


def test_its_exit_status_is_kept(tmp_path):
    done = python(START, "run", tmp_path / "absent.mod")
    assert done.returncode and "absent.mod" in done.stderr


def test_dask_looks_absent_by_each_way_that_libraries_ask():
    done = in_own_process(
        "import sys, importlib.util, xarray; xarray.DataArray([1.0], coords={'a': ['b']})",
        "print('dask' in sys.modules, importlib.util.find_spec('dask'))",
        "import dask",
    )
    assert done.stdout.split() == ["False", "None"] and "No module named 'dask'" in done.stderr


def test_all_of_scipy_stats_works_after_sobol_points_were_imported_alone():
    done = in_own_process(
        "startup.import_sobol_alone()",
        "import sys, numpy; from redform_core.sobol import sobol; sobol(8, 3, numpy.random.default_rng(0))",
        "assert 'scipy.stats._continuous_distns' not in sys.modules",
        "from scipy.stats.qmc import MultivariateNormalQMC; MultivariateNormalQMC([0.0]).random(4)",
        "from scipy import stats; print(stats.norm.cdf(0), stats.qmc.Sobol(1, scramble=False).random(2)[1, 0])",
    )
    assert done.stdout.split() == ["0.5", "0.5"], done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_the_copies_end_when_the_command_is_killed():
    done = in_own_process(  # this returns only once every copy has closed the pipes
        "with forking.forked_executor() as copies:",
        "    print(copies.submit(os.getppid).result() == os.getpid(), flush=True)",
        "    os.kill(os.getpid(), 9)",
    )
    assert done.returncode == -9 and done.stdout.strip() == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("allowed", [0, 1])
def test_it_does_without_copies_where_processes_are_limited(allowed):
    done = in_own_process(
        f"forks = [os.fork] * {allowed}",
        "def refuse(): raise BlockingIOError",
        "os.fork = lambda: (forks.pop() if forks else refuse)()",
        "with forking.forked_executor() as copies: print(copies)",
    )
    assert done.returncode == 0 and done.stdout.strip() == "None"
