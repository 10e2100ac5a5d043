"""The reader of .m data scripts, against values that Octave gives (`octave_values.m` beside this file)."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from dsge.matlab.data_scripts import read_variables
from redform_core.errors import InputError

HERE = Path(__file__).parent


@pytest.fixture
def read(tmp_path):
    def read(text, name="y"):
        (tmp_path / "data.m").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_variables(tmp_path / "data.m", [name]).get(name)

    return read


def test_every_construct_has_octaves_value():
    expected = json.loads((HERE / "octave_values.json").read_text())
    found = read_variables(HERE / "constructs.m", list(expected))
    assert {name for name, value in found.items() if value.ndim == 2} == expected.keys()
    for name, octave in expected.items():
        values = np.array(octave["values"], float).reshape(octave["size"], order="F")
        np.testing.assert_allclose(found[name].astype(float), values, atol=1e-12, err_msg=name, strict=True)


def test_line_ends_and_encodings_do_not_matter(read):
    text = b"\xef\xbb\xbf% donn\xe9es\r\ny = [1 2 ...\r\n 3\r\n 4 5 6];\r\n"
    assert read(text).tolist() == [[1, 2, 3], [4, 5, 6]]


def test_files_beside_the_script_are_loaded(read, tmp_path):
    (tmp_path / "raw.dat").write_text("1 2\n3 4\n")
    savemat(tmp_path / "more.mat", {"z": [[10], [20]]})
    assert read("load raw.dat; load more\n w = load('raw.dat'); y = raw(:, 2) + z + w(1);").tolist() == [[13], [25]]


def test_a_long_script_may_set_one_row_at_a_time(read):
    rows = "".join(f"y({row}, :) = [{row} 2 3 4 5 6 7 8 9 Inf];\n" for row in range(1, 4001))
    assert read("set_dynare_seed('default');\n" + rows)[:, 0].tolist() == list(range(1, 4001))


def test_loops_conditions_and_functions_are_followed(read, tmp_path):
    (tmp_path / "twice.m").write_text("function y = twice(x)\ny = 2*x;")
    assert read("for t = 1:3\n if t == 2, y(t) = NaN; else y(t) = twice(t); end\nend\ny(2) = [];").tolist() == [[2, 6]]


def test_what_is_not_understood_matters_only_if_it_is_used(read):
    assert read("t = dates('1980Q1');\ns.x = 2;\ny = [1 2];\nplot(t, y)").tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = hpfilter([1 2]);\ny = x + 1", "line 1: 'hpfilter' is neither a file"),
        ("y = [1 2];\ny(1) = mystery(3);", "line 2: 'mystery'"),
        ("y = [1 2];\ny++;", "line 2"),
        ("y = [1 2\n3];", "line 1: the rows"),
        ("\ny = [1 2\n3 4", "line 2: a bracket"),
        ("y = [1 2]; y = y(3);", "index 3 is not a whole number from 1 to 2"),
        ("y = [1 2; 3 4]; y(5) = 1;", "cannot grow"),
        ("y = [1 2 3]; y(1:3) = [1 2];", "differ in size"),
        ("y(4e6, 4e6) = 1;", "up to 5,000,000"),
        ("y = log([1 -1]);", "complex"),
        ("y = [1 -1].^0.5;", "complex"),
        ("y = reshape(1:6, 4, 2);", "cannot reshape"),
        ("y = detrend([1 2], 1);", "detrend is not supported with these 2 arguments"),
        ("y = [1 2];\nsystem('ls')", "line 2: 'system'"),
        ("y = [1 2];\nif rand, y = 3; end", "line 2: 'rand'"),
        ("y = [1 2];\nother_script", "line 2: there is no script"),
        ("load ../outside.dat", "no file"),
        ("y = zeros(1e5, 1e5);", "up to 5,000,000"),
        ("y = 1:1e12;", "up to 5,000,000"),
        ("y = (1:1e5)' + (1:1e5);", "up to 5,000,000"),
        ("y = 1;" + "y = [y y];" * 60, "5,000,000|50,000,000"),
        ("x = 1:4e6;" + "y = x + x;" * 99, "over 500,000 steps"),
        ("y = " + "(" * 5000, "nested over"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_mangled_scripts_give_a_value_or_a_refusal(read):
    rng, lines = np.random.default_rng(0), (HERE / "constructs.m").read_text().split("\n")
    pieces = [
        *"()[]{}',;:=+-*/^~.%\"\n \0é",
        "end",
        "...",
        "1e999",
        "NaN",
        "[]",
        "load ",
        "zeros(",
        "size(",
        "(:)",
        "0",
    ]
    refused = 0
    tracemalloc.start()
    for _ in range(600):
        text = lines[rng.integers(len(lines))]
        for position in rng.integers(len(text) + 1, size=rng.integers(1, 4)):
            text = text[:position] + pieces[rng.integers(len(pieces))] + text[position + rng.integers(3) :]
        try:
            value = read("a = [1 2 3; 4 5 6]; v = 1:4;\n" + text, text.split("=")[0].strip())
            assert value is None or value.ndim == 2
        except InputError:
            refused += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 100 < refused < 600
    assert peak < 2**28
