import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import dsge
from dsge.data.periods import between_dates
from dsge.data.reading import find_datafile, read_data
from redform_core.errors import InputError

CLEAN = pd.DataFrame({"y": [0.5, np.nan, 1.25], "r": [3.0, 4.0, 5.0]})
QUARTERS = pd.period_range("1981Q2", periods=3, freq="Q")
WRITERS = {
    "plain.csv": lambda path: CLEAN.to_csv(path, index=False),
    "saved.csv": lambda path: path.write_text("\ufeffdate;R;Y\n1981Q2;3;0,5\n1981Q3;4;\n1981Q4;5;1,25\n\n", "utf-8"),
    "book.xlsx": lambda path: CLEAN.to_excel(path, index=False),
    "data.mat": lambda path: savemat(path, {"y": CLEAN.y.values[:, None], "r": [3, 4, 5], "about": "text"}),
    "data.m": lambda path: path.write_text("x = [0.5 3; NaN 4; 1.25 5]; y = x(:, 1); r = x(:, 2)';"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_series(tmp_path, name):
    WRITERS[name](tmp_path / name)
    for path in tmp_path / name, (tmp_path / name).with_suffix(""):
        np.testing.assert_array_equal(read_data(path, ["y", "r"]), CLEAN)


def test_dates_label_the_rows():
    assert read_data(CLEAN.set_axis(QUARTERS), ["r"]).index.equals(QUARTERS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.rename(columns={"y": "yy"}), "no column 'y'. Did you mean 'yy'"),
        (pd.concat([CLEAN, CLEAN], axis=1), "could mean the columns"),
        (CLEAN.assign(r=[1, np.inf, 2]), "observation 2 of 'r' is 'inf'"),
        (CLEAN.assign(r=["1", "2", "three"]), "observation 3 of 'r' is 'three'"),
        (CLEAN.set_axis(QUARTERS[::-1]), "1981Q4 is followed by 1981Q3. Sort"),
        (CLEAN.set_axis(pd.PeriodIndex(["1981Q2", "1981Q3", "1983Q1"], freq="Q")), "followed by 1983Q1. Add rows"),
        ({"y": [1, 2], "r": [1, 2, 3]}, "'r' has 3 values"),
        ({"y": np.ones((2, 2)), "r": [1, 2]}, "must be a vector"),
        ({"Y": [1], "r": [1]}, "no series 'y'. Did you mean 'Y'"),
        (np.ones((3, 2)), "Give a DataFrame"),
    ],
)
def test_bad_data_name_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_data(data, ["y", "r"])


YEAR, QUARTER = np.repeat(np.arange(1967, 1971), 4)[1:], np.tile([1, 2, 3, 4], 4)[1:]
DAYS = pd.date_range("1967-04-01", periods=15, freq="QS")
MONTHS = pd.date_range("1981-04-01", periods=15, freq="MS")
EXACT = {
    "colon": {"obs": [f"{y}:{q}" for y, q in zip(YEAR, QUARTER, strict=True)]},
    "roman": {"when": [f"{y} {['I', 'II', 'III', 'IV'][q - 1]}" for y, q in zip(YEAR, QUARTER, strict=True)]},
    "fraction": {"": YEAR + (QUARTER - 1) / 4},
    "monthly fraction": {"time": np.round(MONTHS.year + (MONTHS.month - 1) / 12, 2)},
    "point": {"d": YEAR + QUARTER / 10},
    "point and month": {"d": MONTHS.strftime("%Y.%m").astype(float)},
    "joined": {"d": 10 * YEAR + QUARTER},
    "joined month": {"d": MONTHS.strftime("%Y%m")},
    "joined day": {"d": DAYS.strftime("%Y%m%d")},
    "two columns": {"Year": YEAR, "Quarter": QUARTER},
    "named months": {"year": MONTHS.year, "month": MONTHS.strftime("%B")},
    "named quarters": {"year": YEAR, "qtr": [f"Q{q}" for q in QUARTER]},
    "years": {"year": np.arange(1981, 1996)},
    "serial days": {"date": (DAYS - pd.Timestamp("1899-12-30")).days},
    "count": {"t": np.arange(15)},
}
DIRECTED = {
    "repeated years": {"year": YEAR},
    "quarters alone": {"quarter": QUARTER},
    "short years": {"date": DAYS.strftime("%m/%d/%y")},
    "short quarters": {"date": [f"{y % 100}Q{q}" for y, q in zip(YEAR, QUARTER, strict=True)]},
    "short months": {"": MONTHS.strftime("%b-%y")},
}


@pytest.mark.parametrize("form", EXACT | DIRECTED)
def test_rows_out_of_order_are_refused_however_they_are_dated(tmp_path, form):
    y = np.random.default_rng(0).normal(size=15)
    table = pd.DataFrame((EXACT | DIRECTED)[form] | {"y": y})

    def sources(rows):
        rows.to_csv(tmp_path / "data.csv", index=False)
        return tmp_path / "data.csv", rows.reset_index(drop=True)

    for data in sources(table):
        np.testing.assert_array_equal(read_data(data, ["y"]).y, y)
    faults = [(table[::-1], "Sort the rows"), *[(table.drop(7), "Add rows")] * (form in EXACT)]
    for rows, message in faults:
        for data in sources(rows):
            with pytest.raises(InputError, match=message):
                read_data(data, ["y"])


def test_dates_in_a_parquet_file_an_index_and_vectors_are_checked_too(tmp_path):
    table = pd.DataFrame({"year": YEAR, "quarter": QUARTER, "y": 1.5})[::-1]
    table.to_parquet(tmp_path / "data.parquet")
    for data in tmp_path / "data.parquet", table.set_index(["year", "quarter"]), table.to_dict("list"):
        with pytest.raises(InputError, match="1970:4 is followed by 1970:3"):
            read_data(data, ["y"])


def test_other_series_and_row_numbers_are_not_taken_for_dates(tmp_path):
    rng = np.random.default_rng(0)
    falling = np.round(2000 - rng.exponential(size=(3, 30)).cumsum(axis=1), 2)
    table = pd.DataFrame({"y": falling[0], "index": falling[1], "t": falling[2] / 100, "q": rng.integers(1, 5, 30)})
    table.set_axis(table.index[::-1]).to_csv(tmp_path / "data.csv")
    table.set_axis(table.index[::-1]).to_parquet(tmp_path / "data.parquet")
    for data in tmp_path / "data.csv", tmp_path / "data.parquet", table.set_axis(table.index[::-1]):
        np.testing.assert_array_equal(read_data(data, ["y"]).y, table.y)


@pytest.mark.parametrize("names", [["y"], ["y", "r"]])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_empty_row_of_undated_data_is_a_period(tmp_path, names, suffix):
    table, path = pd.concat([CLEAN, CLEAN], ignore_index=True)[names], tmp_path / f"data.{suffix}"
    table.loc[[0, 4]] = np.nan
    (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
    np.testing.assert_array_equal(read_data(path, names), table)


def test_a_blank_line_counts_only_where_it_has_one_reading(tmp_path):
    def read(text):
        (tmp_path / "data.csv").write_text(text)
        return read_data(tmp_path / "data.csv", ["y"]).y.fillna(0).tolist()

    assert read("y\n1\n\n2\n3\n\n") == [1, 0, 2, 3]
    assert read("d,y\n1981:3,1\n1981:4,2\n\n1982:1,3\n") == read("y,r\n\n1,5\n\n2,5\n\n3,5\n") == [1, 2, 3]
    with pytest.raises(InputError, match="line 3 is blank"):
        read("y,r\n1,5\n\n2,5\n3,5\n")


def test_a_datafile_without_an_extension_must_have_one_candidate(tmp_path):
    with pytest.raises(InputError, match="no data file"):
        find_datafile("data", tmp_path)
    for name in "data.m", "data.mat":
        WRITERS[name](tmp_path / name)
    with pytest.raises(InputError, match="could be data.m or data.mat"):
        find_datafile("data", tmp_path)
    assert find_datafile("data.m", tmp_path) == tmp_path / "data.m"


def test_a_damaged_mat_file_is_refused(tmp_path):
    (tmp_path / "data.mat").write_text("# Created by Octave\n" * 20)
    with pytest.raises(InputError, match="save it again with -v7"):
        read_data(tmp_path / "data.mat", ["y"])


def test_a_coarser_calendar_beside_the_rows_is_no_fault():
    days = pd.bdate_range("1981-11-01", periods=60)
    table = pd.DataFrame({"year": days.year, "quarter": days.quarter, "month": days.month, "y": 1.5})
    assert len(read_data(table, ["y"])) == 60
    with pytest.raises(InputError, match="Sort the rows"):
        read_data(table.sample(frac=1, random_state=0), ["y"])


@pytest.mark.parametrize(
    ("head", "initial", "first"),
    [
        ("FREQ__ = 4; INIT__ = '1990Q1';", "1989Q1", 4),
        ("INIT__ = '1980Q1';\nyear = 1990;\nINIT__ = [num2str(year) \"Q2\"];", None, 3),
        ("%{\nINIT__ = '1980Q1';\n%}", "1990Q3", 2),
        ("FREQ__ = 1; INIT__ = '1Y';", "1990Q3", 2),
        ("load dated", "1989Q1", 4),
        ("INIT__ = dates('1990Q1');", "1989Q1", "INIT__ in the data must be a text"),
        ("FREQ__ = 12;", "1990Q1", "no dates of that frequency"),
    ],
)
def test_a_script_is_cut_by_the_first_date_that_it_sets(tmp_path, head, initial, first):
    savemat(tmp_path / "dated.mat", {"INIT__": "1990Q1", "FREQ__": 4})
    (tmp_path / "data.m").write_text(f"{head}\ny = 0:19;")
    series = read_data(tmp_path / "data.m", ["y"])
    if isinstance(first, str):
        with pytest.raises(InputError, match=first):
            between_dates(series, "1991Q1", None, initial)
    else:
        assert between_dates(series, "1991Q1", None, initial).y.tolist() == list(range(first, 20))


@pytest.mark.parametrize("dates", ["{'1990Q2', '1990Q3', '1991Q1'}", "['1990Q2'; '1990Q3'; '1991Q1']"])
def test_dates_that_are_texts_in_a_script_or_a_mat_file_are_checked(tmp_path, dates):
    (tmp_path / "data.m").write_text(f"dates = {dates}; y = 1:3;")
    savemat(tmp_path / "data.mat", {"dates": np.array(["1990Q2", "1990Q3", "1991Q1"], object), "y": [1, 2, 3]})
    for name in "data.m", "data.mat":
        with pytest.raises(InputError, match="1990q3 is followed by 1991q1"):
            read_data(tmp_path / name, ["y"])


def test_a_sample_that_was_cut_does_not_keep_the_first_date_of_its_file(load_text):
    model = load_text("var y; varexo e; model; y = e; end; varobs y; estimated_params; stderr e, 1, 0.1, 9; end;")
    cut = dsge.Posterior(model, {"y": np.arange(1.0, 9), "INIT__": "1990Q1"}, first_date="1990Q3").data
    again = dsge.Posterior(model, cut, initial_period="1990Q3", first_date="1991Q1")
    assert again.data["y"].tolist() == [5, 6, 7, 8]
