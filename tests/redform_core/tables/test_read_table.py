import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from redform_core.errors import InputError
from redform_core.tables import delimited, match_columns, read_table, write_csv

CLEAN = pd.DataFrame({"a": [0.25, -1.5, 1234.5, 4.0], "b": [1.0, 2.0, 3.0, 7.0], "y": [2e-5, np.nan, 0.125, 9.5]})
CSV = "a,b,y\n0.25,1,2e-5\n-1.5,2,\n1234.5,3,0.125\n4,7,9.5\n"
EUROPEAN = CSV.replace(",", ";").replace(".", ",")
HEADER, *ROWS = CSV.splitlines(keepends=True)
BODY = "".join(ROWS)


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "t.csv", **options)

    return read_text


SAME = {
    "clean": CSV,
    "windows line ends": CSV.replace("\n", "\r\n"),
    "old mac line ends": CSV.replace("\n", "\r"),
    "no last line end": CSV[:-1],
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", " | "),
    "aligned by spaces": CSV.replace(",\n", ",NaN\n").replace(",", "   ").replace("\n", " \n  "),
    "decimal commas": EUROPEAN,
    "decimal commas under a title with commas": "Runs, of May, 2020\n" + EUROPEAN,
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234"),
    "thousands commas": CSV.replace("1234.5", '"1,234.5"'),
    "swiss thousands": CSV.replace("1234.5", "1'234.5"),
    "typographic minus": CSV.replace("-1.5", "−1.5"),
    "plus sign": CSV.replace("9.5", "+9.5"),
    "fortran exponent": CSV.replace("2e-5", "2.0D-05"),
    "wide digits": CSV.replace("0.25", "０.２５"),
    "quoted header": '"a","b","y"\n' + BODY,
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "quoted under a quoted title": '"Runs, ""final""\nof May"\n' + CSV.replace("0.25", '" 0.25"'),
    "spaces": CSV.replace(",", " , "),
    "separator line": "sep=;\n" + EUROPEAN,
    "title": "Results of May\n\n" + CSV,
    "padded title": "Results,,\n,,\n" + CSV,
    "export details": "Exported by,Ann\nSeed,42\nRows:,4\n\n" + CSV,
    "groups above names": "inputs,,output\n" + CSV,
    "units": HEADER + "m,m,kg\n" + BODY,
    "units in brackets": HEADER + "[m],[s],[kg]\n" + BODY,
    "dashes for units": HEADER + ",-,-\n" + BODY,
    "comments": "# made, by, hand\n" + HEADER + "# warm-up done\n" + BODY + "#\n# 3 seconds\n",
    "numpy header": "# " + CSV,
    "numpy header with spaces": "# " + CSV.replace(",\n", ",nan\n").replace(",", " "),
    "empty rows": HEADER + "\n" + ROWS[0] + ",,\n  \n" + "".join(ROWS[1:]) + ",,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "source note": CSV + "\nSource: own runs\nRevised in May, twice\n",
    "labelled total": CSV + "Total,13,9.62502\n",
    "bare total": CSV + "1237.25,13,9.62502\n",
    "joined files": HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
    "pandas index": CLEAN.to_csv(),
    "pandas index saved twice": "Unnamed: 0" + CLEAN.to_csv(),
    "R row names": '"a" "b" "y"\n"1" 0.25 1 2e-5\n"2" -1.5 2 NA\n"3" 1234.5 3 0.125\n"4" 4 7 9.5\n',
    **{f"missing as {word}": CSV.replace(",\n", f",{word}\n") for word in ["NA", "n/a", ".", "#DIV/0!", "#N/A", "-"]},
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(read, name):
    pd.testing.assert_frame_equal(read(SAME[name]), CLEAN, check_exact=True)


def test_encodings(read):
    text = CSV.replace("a", "coût", 1)
    pd.testing.assert_frame_equal(read(text, "utf-8-sig"), CLEAN.rename(columns={"a": "coût"}))
    for encoding in ["utf-16", "cp1252"]:
        with pytest.raises(InputError, match="Line 1 is not UTF-8"):
            read(text, encoding)


REFUSED = [
    (CSV.replace("-1.5", "-1.5x"), "Line 3, column 'a': '-1.5x' is not a number"),
    (CSV.replace("0.25", "O.25"), "Line 2, column 'a'"),
    (CSV.replace("9.5", "nine"), "Line 5, column 'y'"),
    (CSV.replace("4,7", "four,7"), "Line 5, column 'a'"),
    ("y\n1.5x\n2\n3\n", "[Ll]ine.* 2"),
    (CSV.replace("-1.5", "-1,5").replace(",\n", ",1\n"), "Line 3 .* has 4 cells"),
    (CSV[:-5], "Line 5 .* has 2 cells"),
    (EUROPEAN.replace("0,25", "0.25"), "Line 2, column 'a'.* another decimal mark"),
    (EUROPEAN.replace("1234,5", "1.234"), "Line 4.* thousands"),
    ("a;b\n1,234;1\n2,500;2\n", "Line 2.* thousands"),
    ("a,b\n5%,1\n0.1,2\n", "Line 3.* percent"),
    ("a,b\n1.5 kg,1\n2.5 kg,2\n", "Line 2.* unit"),
    (CSV.replace("b", "a"), "Several columns are called 'a'"),
    (CSV.replace("b", ""), "Line 2.* no name"),
    ("a,b,y\nmass,size,cost\n" + BODY, "Lines 1 and 2 could both"),
    (CSV + "\nc,d,z\n" + BODY, "Line 7, column 'a'"),
    (CSV.replace("-1.5", '"-1.5'), "Line 3 .* quotation mark"),
    ("y\n0,5\n1,5\n2,25\n", "Line 2 .* decimal comma"),
    ("a,b\n(0.5),(1.5)\n1,2\n3,4\n", "Line 2, column 'a'"),
    (CSV + "," * 30_000 + "1\n", "Line 6 has over"),
    (HEADER, "no column of numbers"),
    ("", "no rows"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_what_is_left_out_is_noted(read):
    assert read(CSV).attrs == {"header": True, "notes": []}
    first, last = read("Results\n" + CSV + "Total,13,9.6\n").attrs["notes"]
    assert first.startswith("Line 1 ('Results')") and last.startswith("Line 7 ('Total")


@pytest.mark.parametrize("units", ["-,$,,-", ",kg,,", "-,1000 €,% p.a.,–", "m,°C,kg,s", ",US$,,"])
def test_a_row_of_units_is_left_out(read, units):
    table = read(f"a,b,c,d\n{units}\n1,2,3,4\n5,6,7,8\n")
    assert table.to_dict("list") == {"a": [1, 5], "b": [2, 6], "c": [3, 7], "d": [4, 8]}
    assert "Line 2" in table.attrs["notes"][0]


def test_no_header(read):
    frame = read(BODY)
    np.testing.assert_array_equal(frame, CLEAN)
    assert list(frame) == ["x1", "x2", "x3"] and not frame.attrs["header"]
    assert read("1.5\n2.5\n")["x1"].tolist() == [1.5, 2.5]
    assert read("0,1\n0.5,0.25\n").to_dict("list") == {"0": [0.5], "1": [0.25]}


@pytest.mark.parametrize("names", ["date,1,5", "inf", "#,y"])
def test_names_that_look_like_something_else(read, names):
    rows = {"date,1,5": "1981Q1,2,3\n1981Q2,4,5\n", "inf": "2\n4\n", "#,y": "1,2\n2,4\n"}[names]
    frame = read(f"{names}\n{rows}")
    assert list(frame) == names.split(",") and len(frame) == 2


def test_an_empty_line_in_a_single_column_is_noted(read):
    assert read("y\n1\n\n2\n").attrs["notes"][0].startswith("Line 3 is skipped")


def test_failed_runs_stay_at_either_end(read):
    frame = read("run,x,y\nfirst,NA,NA\nsecond,1,2\nthird,3,4\nfourth,2,failed\nfifth,,\n")
    np.testing.assert_array_equal(frame["y"], [np.nan, 2, 4, np.nan, np.nan])


def test_labels_keep_their_symbols_and_quotes(read):
    frame = read('unit,y\nm²,1\n"m2",2\n"6"" pipe",3\n"a,\nb",4\n"last",5\nｌａｓｔ,6\n')
    assert frame["unit"].tolist() == ["m²", "m2", '6" pipe', "a,\nb", "last", "last"]


def test_a_point_far_down_a_column_of_decimal_commas_is_refused(read):
    with pytest.raises(InputError, match="Line 302, column 'a'.* another decimal mark"):
        read("a;b\n" + "0,5;1\n" * 300 + "0.5;1\n")


def test_labels_truth_values_and_percentages(read):
    frame = read("kind,on,rate\nlow,TRUE,5%\nnone,false,0.5 %\nLow,True,0\nlow,,\n")
    assert frame["kind"].tolist() == ["low", "none", "low", "low"]
    np.testing.assert_array_equal(frame[["on", "rate"]].T, [[1, 0, 1, np.nan], [0.05, 0.005, 0, np.nan]])
    assert read("n,y\n1,1\n2,2\n3+,3\n", categorical=["N"])["n"].tolist() == ["1", "2", "3+"]


@pytest.mark.parametrize(
    "dates",
    [
        "1981Q2|1981Q3",
        "1981:q2|1981:q3",
        "Q2 1981|Q3 1981",
        "1981M04|1981M07",
        "1981-04-01|1981-07-01",
        "01.04.1981|01.07.1981",
        "4/1/1981|7/1/1981",
        "Apr 1981|Jul 1981",
    ],
)
@pytest.mark.parametrize("name", ["date", ""])
def test_dates(read, dates, name):
    frame = read("{},y\n{},1\n{},\n".format(name, *dates.split("|")))
    assert frame["date"].tolist() == [pd.Timestamp(1981, 4, 1), pd.Timestamp(1981, 7, 1)]


def test_dates_with_two_readings_stay_text(read):
    assert read("date,y\n02/03/2020,1\n04/05/2020,2\n")["date"].tolist() == ["02/03/2020", "04/05/2020"]


def test_columns_that_are_not_asked_for_may_hold_anything(read):
    frame = read("date,junk,junk,Y \n1981Q1,1,2,3\n1981Q2,?x,2,4\n", columns=["y"])
    assert list(frame) == ["date", "y"] and frame["y"].tolist() == [3, 4]


def test_match_columns():
    frame = pd.DataFrame([[1, 2, 3]], columns=["r", "R", " Pie obs"])
    assert match_columns(frame, ["pie_obs", "R", "r"]).to_dict("list") == {"pie_obs": [3], "R": [2], "r": [1]}
    with pytest.raises(InputError, match="both 'r' and 'R'"):
        match_columns(frame[["r"]], ["r", "R"])
    with pytest.raises(InputError, match="no column 'pie_ob'. Did you mean"):
        match_columns(frame, ["pie_ob"])


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these runs"])
    runs = book.create_sheet("Runs")
    for row in [["Title"], [], [None, "a", "b", "y"], [None, 0.25, 1, 2e-5], [None, "-1.5", 2, "#DIV/0!"]]:
        runs.append(row)
    runs.append([None, 1234.5, 3, 0.125])
    runs.append([None, 4, 7, 9.5])
    book.save(path := tmp_path / "book.XLSX")
    pd.testing.assert_frame_equal(read_table(path), CLEAN, check_exact=True)
    pd.testing.assert_frame_equal(read_table(path, cells="B3:C5"), CLEAN.iloc[:2, :2])
    book.copy_worksheet(runs)["B5"] = "oops"
    book.save(path)
    pd.testing.assert_frame_equal(read_table(path, sheet="runs"), CLEAN)
    for sheet, message in [(None, "which sheet"), (3, "Line 5, column 'a'"), ("Rums", "Did you mean 'Runs'")]:
        with pytest.raises(InputError, match=message):
            read_table(path, sheet=sheet)


@pytest.mark.parametrize(
    ("stored", "is_read"),
    [("<v></v>", False), ("", False), ("<v>0</v>", False), ("<v>6</v>", True)],
    ids=["openpyxl", "no value", "XlsxWriter", "calculated"],
)
def test_a_formula_that_was_never_calculated_is_refused_where_it_is_read(tmp_path, stored, is_read):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Runs")
    for row in [["a", "b", "c"], [1, 2, 2], [3, 0, "=2*A3"], [4, 1, 8], ["Total", "=SUM(B2:B4)"]]:
        sheet.append(row)
    book.save(tmp_path / "written.xlsx")
    with ZipFile(tmp_path / "written.xlsx") as written, ZipFile(path := tmp_path / "book.xlsx", "w") as changed:
        for name in written.namelist():
            changed.writestr(name, re.sub(rb"</f>(<v></v>|<v */>)", b"</f>" + stored.encode(), written.read(name)))
    assert read_table(path, columns=["a", "b"]).to_dict("list") == {"a": [1, 3, 4], "b": [2, 0, 1]}
    if is_read:
        assert read_table(path)["c"].tolist() == [2, 6, 8]
    else:
        with pytest.raises(InputError, match=r"Line 3, column 'c'.* never calculated"):
            read_table(path)


def test_a_stray_blank_far_from_the_table_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, 2], [3, 0]]:
        book.active.append(row)
    book.active["XFD200"] = " "
    book.save(path := tmp_path / "book.xlsx")
    assert read_table(path).to_dict("list") == {"a": [1, 3], "b": [2, 0]}


def test_parquet_columns_of_other_things_become_text(tmp_path):
    pd.DataFrame({"y": [1.0, 2.0], "raw": [b"\xff", None]}).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path)["raw"].dropna().tolist() == [r"b'\xff'"]


def test_parquet(tmp_path):
    stored = CLEAN.astype({"a": str, "b": "Int32"}).assign(kind=pd.Categorical(["1", "2", "1", "2"]))
    stored.set_axis(pd.period_range("1981Q2", periods=4, freq="Q")).to_parquet(path := tmp_path / "t.parquet")
    frame = read_table(path)
    pd.testing.assert_frame_equal(frame[list(CLEAN)], CLEAN)
    assert frame["kind"].tolist() == ["1", "2", "1", "2"] and frame["date"][0] == pd.Timestamp(1981, 4, 1)


@pytest.mark.parametrize("start", [b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"MATLAB"])
def test_damaged_files(tmp_path, start):
    (path := tmp_path / "t").write_bytes(start + np.random.default_rng(0).bytes(2000))
    with pytest.raises(InputError, match="t: "):
        read_table(path)


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    names = ["=SUM(A1)", "-x", "'=y", "a,b"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 4)), columns=names)
    write_csv(frame.set_axis(pd.Index(names, name="@entry")), path := tmp_path / "t.csv")
    raw = pd.read_csv(path)
    assert not any(text[0] in "=-+@" for text in [*raw.columns, *raw.iloc[:, 0]])
    back = read_table(path)
    assert back.pop("@entry").tolist() == names
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


def test_every_level_of_an_index_is_text_and_the_frame_is_left_alone(tmp_path):
    index = pd.MultiIndex.from_product([["=a", "b"], [-1]], names=["+level", "lag"])
    frame = pd.DataFrame({"word": ["@x", None]}, index)
    write_csv(frame, path := tmp_path / "t.csv")
    assert path.read_text() == "'+level,lag,word\n'=a,-1,'@x\nb,-1,\n"
    assert frame["word"].iloc[0] == "@x" and frame.index.equals(index)


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_read_back_exactly(read, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 300), rng.integers(2, 8)
    frame = pd.DataFrame(rng.normal(size=shape) * 10.0 ** rng.integers(-8, 9, shape[1])).add_prefix("v")
    frame.iloc[:, 1:] = frame.iloc[:, 1:].mask(rng.random((shape[0], shape[1] - 1)) < 0.3)
    separator, mark = [(",", "."), (";", ","), ("\t", ","), (",", ",")][seed % 4]
    text = frame.to_csv(
        sep=separator, decimal=mark, index=seed % 3 == 0, quoting=seed % 2, na_rep="NA" * (seed % 5 == 0)
    )
    pd.testing.assert_frame_equal(read(text), frame, check_exact=True)


def test_mangled_files_never_crash(read):
    rng = np.random.default_rng(0)
    texts = list(SAME.values())
    refused = 0
    for _ in range(400):
        text = list(texts[rng.integers(len(texts))])
        for place in rng.integers(len(text), size=rng.integers(1, 12)):
            text[place] = rng.choice(["", "", *',;"\n #.e-%a1\t'])
        try:
            assert len(read("".join(text)))
        except InputError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_reads_the_same_in_many_pieces(read, monkeypatch, text):
    whole = read(text)
    monkeypatch.setattr(delimited, "BYTES_A_PIECE", 5)
    pd.testing.assert_frame_equal(pieced := read(text), whole, check_exact=True)
    assert pieced.attrs == whole.attrs
