"""An `[events]` file."""

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.results import Dropped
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


def read_events(table: Table, zone: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every row as a candidate, a bad one with its `reason`; and the file's own columns."""
    published, date_only = read_times(table, "published", zone)
    tickers = table.text("ticker").str.upper()
    table.flag(tickers == "", "ticker", "")
    if table.frame.index.difference(list(table.problems)).empty:
        table.refuse_problems()
        raise InputError(f"{table.name} lists no events.")
    rows = table.frame.index.union(list(table.problems))
    found = pd.DataFrame(
        {
            "ticker": tickers.reindex(rows, fill_value=""),
            "published": published.reindex(rows),
            "date_only": date_only.reindex(rows, fill_value=False),
            "reason": [
                Dropped.BAD_ROW.because(f"row {r}, {table.problems[r]}")
                if r in table.problems
                else ""
                for r in rows
            ],
        }
    )
    return found, table.frame.drop(columns=list(LAYOUT.columns), errors="ignore")
