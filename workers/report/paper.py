"""The tables as LaTeX and as a workbook."""

import io
import math

import xlsxwriter

from nia.infra.views import render
from nia.workers.report.exhibits import Exhibit
from nia.workers.report.tables import Tables

SHEETS = (
    "windows",
    "robustness",
    "groups",
    "regression",
    "drivers",
    "activity",
    "long_run",
    "curve",
)
_FRACTIONS = {
    "mcar",
    "median",
    "ci_low",
    "ci_high",
    "detectable",
    "positive",
    "car",
    "bhar",
    "mcar_without",
}


def latex(exhibits: dict[str, Exhibit]) -> str:
    return render("tables.tex", exhibits=exhibits)


def workbook(tables: Tables) -> bytes:
    """A sheet for each table that has rows. Numbers stay numbers, and text is never a formula."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        forms = {f: book.add_format({"num_format": f}) for f in ("0.00%", "0.0000", "General")}
        for name in (name for name in SHEETS if len(tables[name])):
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for at, (column, cells) in enumerate(tables[name].items()):
                is_return = column in _FRACTIONS and name not in ("regression", "activity")
                form = "General" if cells.dtype.kind != "f" else "0.00%" if is_return else "0.0000"
                sheet.write_string(0, at, str(column), bold)
                values = cells.astype("str") if cells.dtype.kind == "M" else cells
                for row, value in enumerate(values.tolist(), 1):
                    if isinstance(value, str):
                        sheet.write_string(row, at, value)
                    elif math.isfinite(value):
                        sheet.write_number(row, at, value, forms[form])
            sheet.autofit()
    return content.getvalue()
