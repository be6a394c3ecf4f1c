"""Kenneth French's daily factor files, as he publishes them."""

import re

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.study import Impact
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table, table_of, unpack
from nia.infra.tables.times import read_dates

LAYOUT = Layout(
    {
        "date": ("column 1",),
        "mkt_rf": (),
        "smb": (),
        "hml": (),
        "rmw": (),
        "cma": (),
        "mom": ("umd", "wml", "momentum"),
        "rf": (),
    },
    required=[["mkt_rf", "mom"]],
)
MISSING = (-99.99, -999)
_ALIGNED = re.compile(rb"(?m)^(?:\d+ +-?\d| +(?:Mkt-RF|Mom|WML)\b)[\w .-]*")


def read_factors(name: str, content: bytes) -> tuple[pd.DataFrame, Table]:
    """Each factor as a fraction, by date; and the table, with its problems."""
    ending, content = unpack(name, content)
    if ending == ".txt":  # his text edition lines its columns up with spaces
        content = _ALIGNED.sub(lambda line: re.sub(rb" +", b",", line[0]), content)
    table = table_of(name, ending, content, LAYOUT)
    names = [column for column in LAYOUT.columns if column in table.frame and column != "date"]
    if "date" not in table.frame:
        raise InputError(f"{name} needs a column named date, or a first column with no name.")
    table.frame = table.frame[table.text(names[0]) != ""]  # the copyright line
    if table.text("date").str.fullmatch(r"\d{6}").any():
        raise InputError(f"{name} has monthly factors. Download the daily file.")
    factors = pd.DataFrame({column: read_numbers(table, column) for column in names})
    factors = factors.mask(factors.isin(MISSING)).set_axis(pd.Index(read_dates(table, "date")))
    factors = factors[factors.index.notna()].sort_index()
    if len(factors) < 20 or np.median(np.diff(factors.index)) > np.timedelta64(1, "D"):
        table.refuse_problems()
        raise InputError(f"{name} must have a row for each trading day. Download the daily file.")
    if factors.index.has_duplicates:
        twice = factors.index[factors.index.duplicated()][0]
        raise InputError(f"{name} has two rows for {twice:%Y-%m-%d}. Keep one.")
    # He gives percent, and a usual day is 0.5. WRDS gives the same factors as fractions.
    factors /= 100 if factors[names[0]].abs().median() > 0.04 else 1
    return factors.rename(columns={"smb": "smb5"} if "rmw" in factors else {}), table


def combine_factors(parts: list[pd.DataFrame], impact: Impact) -> pd.DataFrame:
    """The first file that has a factor on a date gives it."""
    factors = pd.concat(parts).groupby(level=0).first()
    if missing := [name for name in impact.factors if name not in factors]:
        file = (
            "momentum"
            if missing == ["mom"]
            else "five-factor"
            if "rmw" in missing
            else "three-factor"
        )
        raise InputError(
            f"[market] factors lack {', '.join(missing).upper().replace('SMB5, ', '')}. "
            f"Add Kenneth French's daily {file} file."
        )
    return factors
