"""The quick way through a large file gives what the general reader gives: values, notes and refusals."""

import numpy as np
import pandas as pd
import pytest

from redform_core.errors import InputError
from redform_core.tables import delimited, large, read_table, reading

ROWS = 300
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(ROWS, 3)).round(5), columns=list("abc")).assign(n=RNG.integers(9, size=ROWS))
FRAME["b"] = FRAME["b"].mask(RNG.random(ROWS) < 0.2)
LABELLED = FRAME.assign(kind=RNG.choice(["low", "Low", "very high", "é"], ROWS))
DATED = FRAME.set_axis(pd.period_range("1900Q1", periods=ROWS, freq="Q"))
TEXTS = {
    "plain": FRAME.to_csv(index=False),
    "no header": "\ufeff" + FRAME.to_csv(index=False, header=False).rstrip(),
    "row labels": LABELLED.to_csv(lineterminator="\r\n"),
    "labels first": LABELLED.set_index("kind").to_csv(sep="\t", na_rep="#N/A"),
    "as R writes": LABELLED.rename(index=str).to_csv(quoting=2, na_rep="NA").replace('"NA"', "NA"),
    "dates": DATED.to_csv(na_rep="."),
    "decimal commas": LABELLED.to_csv(index=False, sep=";", decimal=","),
    "spaces": "# " + FRAME.to_csv(index=False, sep=" ", na_rep="nan"),
    "title and footer": '"Runs, of\nMay"\n\n' + FRAME.to_csv(index=False) + "\n# done\nSource: own runs\n",
    "totals": pd.concat([FRAME, FRAME.sum().to_frame().T]).to_csv(index=False),
    "a last separator": FRAME.to_csv(index=False).replace("\n", ",\n"),
}
CELLS = ["", " ", "x", "NA", "nA", "failed", "1,5", "1.234", "1,234", "5%", '"1"', '"a,b"', '"a"b', ' "low"', "# x"]
CELLS += ["-inf", "+2", "1e400", "0x1A", "1d3", "−1", " 7 ", "\t7", "\xa07", "1\r2", "1\n\n2", "low ", "\ufeff1", "1_0"]


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Compares the two, and says whether the file took the quick way."""
    monkeypatch.setattr(delimited, "BYTES_A_PIECE", 1500)

    def outcome(read_large, options):
        monkeypatch.setattr(reading, "read_large", read_large)
        try:
            return read_table(tmp_path / "t.csv", **options)
        except InputError as error:
            return str(error)

    def compare(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        found = large.read_large(tmp_path / "t.csv", options.get("categorical", []))
        if found is not None:
            quick, general = outcome(lambda *_: found, options), outcome(lambda *_: None, options)
            if isinstance(general, str):
                assert quick == general
            else:
                pd.testing.assert_frame_equal(quick, general, check_exact=True)
                assert quick.attrs == general.attrs
        return found is not None

    return compare


@pytest.mark.parametrize("name", TEXTS)
def test_files_as_programs_write_them_take_the_quick_way(both_ways, name):
    assert both_ways(TEXTS[name])


@pytest.mark.parametrize("options", [{"columns": ["C", "a"]}, {"categorical": ["n"]}, {"columns": ["d"]}])
def test_chosen_columns(both_ways, options):
    assert both_ways(TEXTS["dates"], **options)


@pytest.mark.parametrize("name", TEXTS)
def test_an_odd_cell_or_line_anywhere(both_ways, name, changes=25):
    rng, lines = np.random.default_rng(list(TEXTS).index(name)), TEXTS[name].split("\n")
    separator, quick = delimited.find_separator(TEXTS[name].encode()), 0
    for _ in range(changes):
        row = rng.choice([rng.integers(len(lines)), rng.integers(-3, 5)])
        cells = lines[row].split(separator)
        cells[rng.integers(len(cells))] = rng.choice(CELLS)
        whole = ["", lines[0], separator * (len(cells) - 1), f"# {lines[row]}", lines[row] + separator]
        changed = lines.copy()
        changed[row] = separator.join(cells) if rng.random() < 0.8 else rng.choice(whole)
        quick += both_ways("\n".join(changed))
    assert 0 < quick < changes


@pytest.mark.parametrize(("number", "late"), [("1.234", "0,5"), ("7", "1,234"), ("0,5;1,234", "0.5")])
def test_a_column_that_starts_late_has_a_say_in_the_decimal_mark(both_ways, number, late):
    assert not both_ways("".join(f"{row};{number};{late * (row > 30)}\n" for row in range(ROWS)))


def test_a_repeated_header_with_numbers_for_names_is_not_data(both_ways):
    assert not both_ways(("date,3,6,kind\n" + "1990-01-01,0.5,0.75,low\n" * ROWS) * 2)
