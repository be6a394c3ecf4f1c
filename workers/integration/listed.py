"""An `[events]` file, and the dates to exclude."""

from collections.abc import Sequence

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.results import Dropped
from nia.contracts.study import Exclusion
from nia.infra.tables.reader import Layout, Table
from nia.infra.tables.times import read_times

LAYOUT = Layout(
    {
        "ticker": ("symbol", "code"),
        "published": ("event date", "announcement date", "date", "datetime", "timestamp"),
        "time": (),
    },
    required=[["ticker"], ["published"]],
)
EXCLUSIONS = Layout(LAYOUT.columns, required=[["published"]])


def read_events(table: Table, zone: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every row as a candidate, a bad one with its `reason`; and the file's own columns."""
    published, date_only = read_times(table, "published", zone)
    tickers = table.text("ticker").str.upper()
    table.flag(tickers == "", "ticker", "")
    if table.frame.index.difference(list(table.problems)).empty:
        table.refuse_problems()
        raise InputError(f"{table.name} lists no events.")
    rows = table.frame.index.union(list(table.problems))
    reasons = {r: Dropped.BAD_ROW.because(f"row {r}, {why}") for r, why in table.problems.items()}
    found = pd.DataFrame(
        {
            "ticker": tickers.reindex(rows, fill_value=""),
            "published": published.reindex(rows),
            "date_only": date_only.reindex(rows, fill_value=False),
            "reason": pd.Series(reasons, dtype="str").reindex(rows, fill_value=""),
        }
    )
    return found, table.frame.drop(columns=list(LAYOUT.columns), errors="ignore")


def read_exclusions(given: Table | Sequence[Exclusion], zone: str | None) -> pd.DataFrame:
    """`ticker, published, date_only`. An empty ticker is every company."""
    if not isinstance(given, Table):
        rows = [(one.ticker or "", one.date.isoformat()) for one in given]
        given = Table("exclude_dates", pd.DataFrame(rows, None, ["ticker", "published"], "str"))
    published, date_only = read_times(given, "published", zone)
    given.refuse_problems()  # a row that was left out would let its event through
    tickers = given.text("ticker").str.upper()
    return pd.DataFrame({"ticker": tickers, "published": published, "date_only": date_only})
