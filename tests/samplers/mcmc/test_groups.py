"""Chains that move in groups, on threads or on an executor, take the paths that they take together."""

import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import samplers
from samplers import density
from samplers.mcmc import groups

MODES = np.array([[-6.0] * 9, [6.0] * 9])
START = np.random.default_rng(0).uniform(-9, 9, (70, 9))


def two_modes(x):
    first, second = (-np.square(x - mode).sum(axis=1) for mode in MODES)
    return np.where(np.abs(x[:, 0]) < 0.01, np.nan, np.logaddexp(first / 2, second - np.square(x[:, 1] - x[:, 2])))


class Pickling(ThreadPoolExecutor):
    """Like a cluster, it works on copies. It counts its tasks."""

    tasks = 0

    def submit(self, function, *arguments):
        self.tasks += 1
        return super().submit(*pickle.loads(pickle.dumps((function, *arguments))))


def assert_same(first, second):
    for name in ("draws", "log_density", "weights", "acceptance", "evaluations", "invalid", "notes"):
        assert np.array_equal(getattr(first, name), getattr(second, name)), name
    assert all(np.array_equal(value, second.state[key]) for key, value in first.state.items())


@pytest.mark.parametrize(
    ("sample", "options"),
    [
        (samplers.slice_sample, {"frugal": True}),
        (samplers.slice_sample, {"modes": MODES, "doubling": True}),
        (samplers.slice_sample, {"start": START[:3]}),
        (samplers.metropolis, {"burn_in": 450, "thin": 3}),
        (samplers.metropolis, {"burn_in": 300, "modes": MODES}),
        (samplers.metropolis, {"burn_in": 30, "proposal": lambda x, rng: (x + rng.normal(size=x.shape), 0)}),
    ],
)
def test_grouping_changes_no_bit(sample, options, monkeypatch):
    monkeypatch.setenv("REDFORM_THREADS", "2")
    options = {"start": START, "draws": 8, "burn_in": 15, "bounds": [(-9, 9)] * 9} | options
    together = sample(two_modes, **options)
    with Pickling(2) as executor:
        assert_same(together, sample(two_modes, executor=executor, **options))
    assert executor.tasks
    assert_same(together, sample(two_modes, threads=True, **options))


def test_a_run_stopped_inside_a_task_resumes_from_that_step(tmp_path):
    def interrupt(stage, done, total):
        if done == 70:
            raise KeyboardInterrupt

    options, steps = {"draws": 99, "burn_in": 0, "checkpoint": tmp_path / "c.nc"}, []
    with Pickling(2) as executor, pytest.raises(KeyboardInterrupt):
        samplers.metropolis(two_modes, START, executor=executor, progress=interrupt, **options)
    resumed = samplers.metropolis(two_modes, START, progress=lambda stage, done, total: steps.append(done), **options)
    assert steps == list(range(71, 100))
    assert_same(resumed, samplers.metropolis(two_modes, START, 99, 0))


def test_a_task_takes_many_steps(monkeypatch):
    monkeypatch.setattr(groups, "_TASK_SECONDS", 1e6)
    with Pickling(1) as executor:
        samplers.metropolis(two_modes, START[:1], 2000, 2000, covariance=np.eye(9), scale=1, executor=executor)
    assert executor.tasks < 50


@pytest.mark.parametrize(("threads", "callers"), [(False, 1), (True, 3)])
def test_a_density_meets_other_threads_only_if_allowed(threads, callers, monkeypatch):
    monkeypatch.setenv("REDFORM_THREADS", "2")
    monkeypatch.setattr(groups, "_TASK_SECONDS", 1e6)
    seen = set()

    def watched(x):
        seen.add(threading.get_ident())
        time.sleep(0.001)
        return two_modes(x)

    samplers.metropolis(watched, START, 30, 0, threads=threads)
    assert len(seen) == callers


@pytest.mark.parametrize(("seconds_a_row", "all_sent"), [(0, False), (1, True)])
def test_a_batch_is_sent_only_if_it_repays_the_journey(seconds_a_row, all_sent, monkeypatch):
    monkeypatch.setattr(density, "_timed", lambda function, x: (function(x), seconds_a_row * len(x)))
    with ThreadPoolExecutor(1) as executor:
        elsewhere = density.Density(lambda x: np.full(len(x), threading.get_ident()), 9, executor=executor)
        sent = [(elsewhere(START) != threading.get_ident()).all() for _ in range(3)]
    assert sent == [True, all_sent, all_sent]


def test_an_error_on_a_worker_reaches_the_caller():
    with ThreadPoolExecutor(2) as executor, pytest.raises(samplers.ImproperDensityError, match="x2"):
        samplers.slice_sample(lambda x: -(x[:, 0] ** 2), np.ones((8, 2)), executor=executor)
