"""A frame in, a file's bytes out."""

import io
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

# A spreadsheet would run such a cell as a formula. A plain number is left as it is.
_FORMULA = r"^[=+\-@\t\r]"
_SPECIAL = r'[",\r\n]'
_NUMBER = r"[-+]?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?%?"


def write_table(name: str, frame: pd.DataFrame) -> bytes:
    match PurePath(name).suffix.lower():
        case ".parquet":
            return frame.to_parquet(index=False)
        case ".jsonl":
            return frame.to_json(
                orient="records", lines=True, date_format="iso", force_ascii=False
            ).encode()
    columns = [_cells(cells) for _, cells in frame.items()]
    header = ",".join(_quoted(_as_text(pd.Series(frame.columns))))
    # Arrow writes numbers many times as fast as pandas, but it quotes either all text or none.
    is_plain = not any(needs_quotes for _, needs_quotes in columns)
    options = csv.WriteOptions(include_header=False, quoting_style="none" if is_plain else "needed")
    content = io.BytesIO(f"{header}\n".encode())
    content.seek(0, io.SEEK_END)
    csv.write_csv(pa.table({str(at): c for at, (c, _) in enumerate(columns)}), content, options)
    return content.getvalue()


def _cells(cells: pd.Series[Any]) -> tuple[Any, bool]:
    """A column for Arrow, and whether any of it needs quotes."""
    if cells.dtype.kind in "iuf":
        return pa.array(cells, from_pandas=True), False
    codes, distinct = pd.factorize(cells)
    text = _as_text(pd.Series(distinct)).replace("", None)
    taken = pa.array(text, pa.string(), from_pandas=True).take(pa.array(codes, mask=codes < 0))
    return taken, bool(text.str.contains(_SPECIAL).any())


def _quoted(cells: pd.Series[str]) -> pd.Series[str]:
    return cells.mask(cells.str.contains(_SPECIAL), '"' + cells.str.replace('"', '""') + '"')


def read_back(content: bytes, **options: Any) -> pd.DataFrame:
    """A CSV file of ours, less the apostrophes that were put before formulas. "NA" stays text."""
    frame: pd.DataFrame = pd.read_csv(io.BytesIO(content), keep_default_na=False, **options)
    return frame.replace(rf"^'(?={_FORMULA[1:]})", "", regex=True)


def keep_apart(given: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
    """Rename the user's columns that have the name of one of ours, so that neither is lost."""
    for name in set(ours) & set(given.columns):
        free = f"input_{name}"
        while free in given:
            free = f"input_{free}"
        given = given.rename(columns={name: free})
    return given


def _as_text(cells: pd.Series[str]) -> pd.Series[str]:
    cells = cells.astype("str")
    return cells.mask(cells.str.contains(_FORMULA) & ~cells.str.fullmatch(_NUMBER), "'" + cells)
