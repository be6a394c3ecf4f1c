import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nia.contracts.errors import InputError
from nia.infra.tables import reader
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table, read_table
from nia.infra.tables.times import read_dates, read_times
from nia.infra.tables.writer import write_table

LAYOUT = Layout({"ticker": ("symbol",), "name": ()}, [["ticker"], ["name"]])
ROWS = [["NA", "Société Générale"], ["0700", "Tencent"], ["TRUE", "TrueCar’s"]]
CLEAN = "ticker,name\n" + "".join(f"{a},{b}\n" for a, b in ROWS)
FRAME = pd.DataFrame(ROWS, columns=["ticker", "name"])
NEW_YORK = "America/New_York"


def column(*cells):
    return Table("file.csv", pd.DataFrame({"x": cells}, range(2, len(cells) + 2), dtype="str"))


SAVED = {
    "clean.csv": CLEAN.encode(),
    "semicolons.csv": CLEAN.replace(",", ";").encode(),
    "tabs.TSV": CLEAN.replace(",", "\t").encode(),
    "spaced.csv": CLEAN.replace(",", " , ").encode(),
    "mark.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode.txt": CLEAN.encode("utf-16"),
    "titled.csv": f"My list, as of May\n\n{CLEAN}\n,\n".encode(),
    "trailing.csv": CLEAN.replace("\n", ",,\n").encode(),
    "shouted.csv": CLEAN.replace("ticker,name", "SYMBOL,Name").encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True).encode(),
    "columns.parquet": FRAME.to_parquet(),
    "indexed.parquet": FRAME.set_index("ticker").to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(name):
    table = read_table(name, SAVED[name], LAYOUT)
    assert [list(row) for row in zip(table.text("ticker"), table.text("name"), strict=True)] == ROWS
    assert not table.problems


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from('\n",;')),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_csv(names, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows(
        [("ticker", "name"), *(("A", n) for n in names)]
    )
    table = read_table("a.csv", content.getvalue().encode(), LAYOUT)
    assert table.frame["name"].str.strip(" ").tolist() == [name.strip(" ") for name in names]


def test_a_broken_row_does_not_swallow_the_rows_after_it():
    table = read_table("a.csv", b'ticker,name\nA,"Open\nB,Bee\nC,Sea, Inc\nD,"Dee"\n', LAYOUT)
    assert table.text("name").to_dict() == {3: "Bee", 5: "Dee"}
    assert "quotation mark" in table.problems[2] and "more cells" in table.problems[4]


def test_a_bad_json_line_is_set_aside():
    good = json.dumps({"ticker": 7203, "name": "Toyota"})
    table = read_table("a.jsonl", f"{good}\n{{oops\n[1]\n{'[' * 100_000}\n".encode(), LAYOUT)
    assert table.text("ticker").tolist() == ["7203"]
    assert sorted(table.problems) == [2, 3, 4]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"ticker,firm\nA,B\n", "needs a column named name. It has: ticker, firm"),
        ("a.csv", b"", "needs a column"),
        ("a.csv", b"ticker,name,name\nA,B,C\n", "two columns named 'name'"),
        ("a.xlsx", b"PK", "must end in"),
        ("a.parquet", b"ticker,name", "damaged"),
        ("a.csv.gz", b"ticker,name", "damaged"),
    ],
)
def test_an_unusable_file_says_why(name, content, message):
    with pytest.raises(InputError, match=message):
        read_table(name, content, LAYOUT)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="Split it"):
        read_table("a.csv.gz", gzip.compress(b"0" * 2000), LAYOUT)


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-28T18:30:00Z", "2024-03-28 14:30", "2024-03-29T05:30:00+11:00", "1711650600"),
        *("28/03/2024 14:30", "3/28/24 2:30 PM", "28.03.2024 14:30", "2024/03/28 14:30"),
        *("Thu, 28 Mar 2024 18:30:00 GMT", "March 28, 2024 2:30pm EDT", "28 Mar 2024 21:30 GMT+3"),
        *("45379.604166667", "2024-03-28 14:30 ET", "1711650600000"),
    ],
)
def test_one_instant_in_many_spellings(text):
    times, date_only = read_times(column(text), "x", NEW_YORK)
    assert times.tolist() == [pd.Timestamp("2024-03-28 18:30Z")]
    assert not date_only.any()


@pytest.mark.parametrize("text", ["2024-03-28", "20240328", "28-Mar-24", "45379"])
def test_a_bare_date_stays_a_date(text):
    times, date_only = read_times(column(text), "x", "Australia/Sydney")
    assert times.tolist() == [pd.Timestamp("2024-03-28", tz="UTC")] and date_only.all()


def test_day_and_month_are_settled_by_the_column_or_not_at_all():
    assert read_dates(column("01/02/2024", "13/02/2024"), "x").iloc[0] == pd.Timestamp("2024-02-01")
    assert read_dates(column("01/02/2024", "02/13/2024"), "x").iloc[0] == pd.Timestamp("2024-01-02")
    with pytest.raises(InputError, match="01/02/2024 is ambiguous"):
        read_dates(column("01/02/2024", "2024-02-13"), "x")
    with pytest.raises(InputError, match="day first in 13/02/2024"):
        read_dates(column("13/02/2024", "02/13/2024"), "x")


@pytest.mark.parametrize(
    "text", ["", "soon", "March 2024", "14:30", "2024-02-30", "7", "2024-03-28 10:00 XYZ"]
)
def test_what_is_not_a_whole_date_is_flagged(text):
    table = column("2024-03-28", text)
    assert read_dates(table, "x").isna().tolist() == [False, True]
    assert list(table.problems) == [3]


def test_a_price_date_is_the_exchanges_own():
    assert read_dates(column("2024-03-28 00:00:00+11:00"), "x").iloc[0] == pd.Timestamp(
        "2024-03-28"
    )


@pytest.mark.parametrize(
    "cells",
    [
        ("1234.5", "7"),
        ("1,234.50", "7"),
        ("1.234,5", "7,0"),
        ("$1,234.5", " 7 "),
        ("1 234,5", "7"),
        ("USD 1234.5", "7 EUR"),
    ],
)
def test_numbers_in_many_spellings(cells):
    assert read_numbers(column(*cells), "x").tolist() == [1234.5, 7]


def test_a_comma_that_could_be_either_is_refused():
    with pytest.raises(InputError, match="row 2: x '1,234' is ambiguous"):
        read_numbers(column("1,234", "7"), "x")


def test_a_gap_is_no_problem_but_a_word_is():
    table = column("1.5", "", "null", "#N/A", "halted")
    assert read_numbers(table, "x").isna().sum() == 4
    assert list(table.problems) == [6]


def test_users_text_is_no_formula_in_a_spreadsheet():
    frame = pd.DataFrame({"=title": ["=1+1", "@cmd", "-3.5", "plain"], "car": -0.5})
    lines = write_table("a.csv", frame).decode().splitlines()
    assert lines == ["'=title,car", "'=1+1,-0.5", "'@cmd,-0.5", "-3.5,-0.5", "plain,-0.5"]


@pytest.mark.parametrize("date", ["2024-03-28", "2024-03-28 00:00:00", "45379"])
@pytest.mark.parametrize(
    "time", ["16:30", "4:30 PM", "1630", "16.30", "0.6875", "16:30 EST", "20:30Z"]
)
def test_a_time_in_a_column_of_its_own(date, time):
    table = column(date, date, date)
    table.frame["time"] = [time, "", "after close"]
    times, date_only = read_times(table, "x", NEW_YORK)
    assert times.iloc[0] == pd.Timestamp("2024-03-28 20:30Z")
    assert date_only.tolist() == [False, True, False] and list(table.problems) == [4]


def test_a_dot_that_could_be_either_is_refused():
    assert read_numbers(column("1.234", "1.300"), "x").tolist() == [1.234, 1.3]
    with pytest.raises(InputError, match="ambiguous"):
        read_numbers(column("987", "1.234"), "x")
