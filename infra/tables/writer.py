"""A frame in, a file's bytes out."""

from collections.abc import Iterable
from pathlib import PurePath

import pandas as pd

# A spreadsheet would run such a cell as a formula. A plain number is left as it is.
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?%?"


def write_table(name: str, frame: pd.DataFrame) -> bytes:
    match PurePath(name).suffix.lower():
        case ".parquet":
            return frame.to_parquet(index=False)
        case ".jsonl":
            return frame.to_json(
                orient="records", lines=True, date_format="iso", force_ascii=False
            ).encode()
    safe = frame.assign(
        **{str(c): _as_text(frame[c]) for c in frame.select_dtypes(["str", "object"])}
    )
    header = _as_text(pd.Series(frame.columns)).tolist()
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def without_guards(frame: pd.DataFrame) -> pd.DataFrame:
    """A CSV file of ours, read back, less the apostrophes that were put before formulas."""
    return frame.replace(rf"^'(?={_FORMULA[1:]})", "", regex=True)


def keep_apart(given: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
    """Rename the user's columns that have the name of one of ours, so that neither is lost."""
    for name in set(ours) & set(given.columns):
        free = f"input_{name}"
        while free in given:
            free = f"input_{free}"
        given = given.rename(columns={name: free})
    return given


def _as_text(cells: "pd.Series[str]") -> "pd.Series[str]":
    cells = cells.astype("str")
    return cells.mask(cells.str.contains(_FORMULA) & ~cells.str.fullmatch(_NUMBER), "'" + cells)
