"""Numbers as people write them, with a decimal point or a decimal comma."""

import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.tables.reader import Table

_POINT = r"[-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d*)?(?:[eE][-+]?\d+)?"
_COMMA = r"[-+]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)?(?:,\d*)?(?:[eE][-+]?\d+)?"
_PLAIN = r"(?:-?[0-9]+(?:\.[0-9]+)?)?"
_DECORATION = "^[A-Z]{3} | [A-Z]{3}$|[\\s\u00a0\u202f'’$€£¥]"
_NOTHING = ("", "-", "–", "—", ".", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none")


def read_numbers(table: Table, column: str) -> pd.Series[float]:
    """An empty cell, or a usual mark for one, is NaN. Any other non-number is flagged."""
    if pd.api.types.is_numeric_dtype(table.frame[column]):
        return table.frame[column].astype(float)
    text = table.text(column)
    # Most files are plain, and show it by one number that does not have three decimals.
    if text.str.fullmatch(_PLAIN).all() and text.str.contains(r"\.(?:\d\d?|\d{4,})$").any():
        return text.mask(text == "").astype("float64[pyarrow]").astype(float)
    text = text.str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    empty = text.str.lower().isin(_NOTHING)
    has_digit = text.str.contains(r"^[-+.,]*\d")
    point, comma = (has_digit & text.str.fullmatch(form) for form in (_POINT, _COMMA))
    only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
    # Beside "987", "1.234" may be a thousand; among other numbers with three decimals, it is not.
    marks = "[.,]" if text.str.fullmatch(r"\d{3}").any() else ","
    either = text[point & comma & text.str.contains(marks)]
    if len(either) and not (only_point or only_comma):
        raise InputError(
            f"{table.name}, row {either.index[0]}: {column} {either.iloc[0]!r} is ambiguous: "
            "no row shows whether that marks decimals or thousands. Write numbers like 1234.50."
        )
    if only_comma > only_point:
        fits, text = comma, text.str.replace(".", "").str.replace(",", ".")
    else:
        fits, text = point, text.str.replace(",", "")
    table.flag(~fits & ~empty, column, "is not a number in the form that the other rows use")
    return text.where(fits).astype(float)
