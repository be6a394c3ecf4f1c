import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from nia.contracts.errors import InputError
from nia.contracts.study import Impact
from nia.workers.market.factors import combine_factors, read_factors

DATES = pd.bdate_range("2023-01-02", periods=30)
THREE, FIVE = ["Mkt-RF", "SMB", "HML", "RF"], ["Mkt-RF", "SMB", "HML", "RMW", "CMA", "RF"]


def published(columns, value=0.5, separator=",", dates=DATES, form="%Y%m%d"):
    """In the layout of French's library: notes, a header with no name for the date, a credit."""
    lines = ["Made from a database of shares, by size.  Mom, if here, is momentum.", ""]
    lines.append(
        (separator if separator == "," else " " * 9) + separator.join(f"{c:>7}" for c in columns)
    )
    for at, date in enumerate(dates):
        cells = [-99.99 if at == 3 else value] * len(columns)
        lines.append(separator.join([f"{date:{form}}", *(f"{cell:8.2f}" for cell in cells)]))
    return "\r\n".join([*lines, "", "Copyright 2024 A Publisher", ""]).encode()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("columns", [THREE, FIVE, ["Mom"]])
@pytest.mark.parametrize(("ending", "separator"), [("CSV", ","), ("txt", " ")])
def test_a_file_loads_as_published_in_its_zip(columns, ending, separator):
    content = zipped(f"Factors_daily.{ending}", published(columns, separator=separator))
    factors, table = read_factors("Factors_daily.zip", content)
    assert factors.index.tolist() == DATES.tolist() and not table.problems
    np.testing.assert_array_equal(factors[2:4], [[0.005] * len(columns), [np.nan] * len(columns)])


def test_fractions_and_a_spreadsheets_separators_give_the_same():
    saved = pd.DataFrame({"Date": DATES, "mktrf": 0.005, "rf": 0.0001}).to_csv(
        sep=";", decimal=",", index=False
    )
    assert read_factors("wrds.csv", saved.encode())[0].iloc[0].tolist() == [0.005, 0.0001]


def test_each_model_takes_the_size_factor_of_its_own_file():
    parts = [read_factors("f.csv", published(*given))[0] for given in ((FIVE, 0.2), (THREE, 0.4))]
    assert combine_factors(parts, Impact(model="ff5"))[["smb", "smb5"]].iloc[0].tolist() == [
        0.004,
        0.002,
    ]
    with pytest.raises(InputError, match=r"lack MOM.*momentum file"):
        combine_factors(parts, Impact(model="carhart"))
    with pytest.raises(InputError, match=r"lack RMW, CMA.*five-factor file"):
        combine_factors(parts[1:], Impact(model="ff5"))


@pytest.mark.parametrize(("frequency", "form"), [("ME", "%Y%m"), ("W-FRI", "%Y%m%d")])
def test_a_monthly_or_weekly_file_is_refused(frequency, form):
    dates = pd.date_range("2020-01-01", periods=30, freq=frequency)
    with pytest.raises(InputError, match="Download the daily file"):
        read_factors("f.csv", published(THREE, dates=dates, form=form))


def test_the_real_file(data):
    file = data / "prices/fama_french_3_daily.csv.gz"
    factors, _ = read_factors(file.name, file.read_bytes())
    assert factors.loc["1987-10-19", "mkt_rf"] == pytest.approx(-0.1744)
