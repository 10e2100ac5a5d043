"""A kernel in a package of its own, imported afresh as a new process would."""

import importlib
import sys
import tempfile
import time

import numba
import pytest

from redform_core import compile_ahead, kernel_cache

KERNEL = "from redform_core.compiled import kernel\n@kernel\n"
SOURCES = {
    "__init__": "",
    "outer": f"from probe import inner\n{KERNEL}def f(x): return inner.g(x) + 1",
    "inner": f"from .constants import (\n K,\n)\n{KERNEL}def g(x): return K * x",
    "constants": "K = 2",
    "unrelated": "",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Change some files, then give f(1) and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(kernel_cache, "_PACKAGES", (*kernel_cache._PACKAGES, "probe"))
    (tmp_path / "probe").mkdir()

    def run(**sources):
        for name, source in sources.items():
            (tmp_path / f"probe/{name}.py").write_text(source)
        for remembered in kernel_cache._digest, kernel_cache._read:
            remembered.cache_clear()
        f = importlib.import_module("probe.outer").f
        found = f(1), bool(f.stats.cache_hits)
        for name in [name for name in sys.modules if name.partition(".")[0] == "probe"]:
            del sys.modules[name]
        return found

    return run


def test_a_kernel_is_compiled_again_exactly_when_a_file_that_it_uses_changes(run):
    assert run(**SOURCES) == (3, False)
    assert run(unrelated="K = 9") == (3, True)
    assert run(constants="K = 5") == (6, False)


def test_a_kernel_runs_with_no_writable_folder(run, monkeypatch):
    def refuse(**_):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    assert run(**SOURCES) == run() == (3, False)


def test_each_signature_has_files_of_its_own(run, tmp_path):
    """Two processes that compile two signatures at once then share no file."""
    run(**SOURCES | {"outer": SOURCES["outer"] + "\nf(0.5)"})
    assert len(list(tmp_path.rglob("outer.f-*.nbi"))) == len(list(tmp_path.rglob("outer.f-*.1.nbc"))) == 2


AHEAD = (
    SOURCES["outer"]
    + """
import os, pathlib, time
def example():
    f(1)
    pathlib.Path(__file__).with_name("done").write_text(str(os.getpid()))
    time.sleep(60)
"""
)


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_second_process_compiles_ahead_and_ends_with_the_block(run, tmp_path, monkeypatch, threads):
    monkeypatch.setenv("REDFORM_THREADS", threads)
    (tmp_path / "probe/outer.py").write_text(AHEAD.replace("from probe import inner", "").replace("inner.g(x)", "x"))
    (tmp_path / "probe/first.py").write_text(f"{KERNEL}def h(x): return x")
    started, start = [], compile_ahead._process
    monkeypatch.setattr(compile_ahead, "_process", lambda example: started.append(start(example)) or started[-1])
    first, outer = map(importlib.import_module, ("probe.first", "probe.outer"))
    try:
        with pytest.raises(KeyboardInterrupt), compile_ahead.compiling_ahead(outer.example):
            assert not started
            first.h(1)
            while started and started[0].poll() is None and not (tmp_path / "probe/done").exists():
                time.sleep(0.05)
            raise KeyboardInterrupt
        assert [each.returncode is not None for each in started] == [True] * (threads == "2")
        assert outer.f(1) == 2 and bool(outer.f.stats.cache_hits) == (threads == "2")
    finally:
        for name in "probe", "probe.first", "probe.outer":
            del sys.modules[name]
