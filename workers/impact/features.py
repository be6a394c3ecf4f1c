"""What is known of each event, to group and regress its CAR by."""

import numpy as np
import pandas as pd

from nia.contracts.errors import InputError
from nia.infra.tables.numbers import read_numbers
from nia.infra.tables.reader import Layout, Table
from nia.workers.impact.fit import Fit

GROUPED = ("sector", "year", "topic", "sentiment", "exchange", "story")
REGRESSED = ("sentiment", "relevance", "articles", "beta", "volatility", "exposure")
STRONG = 0.8
_NUMBER = r"[-+−.,$€£¥\s]*\d[\d\s.,']*(?:[eE][-+]?\d+)?"


def describe(events: pd.DataFrame, fit: Fit, own: Table | None) -> pd.DataFrame:
    """A row for each used event: numbers as floats, and all else as text, with NaN for unknown."""
    used = events[events["reason"] == ""]
    found = used.reindex(columns=["sector", "topic", "exchange", "story"]).astype("str")
    found = found.assign(year=used["day0"].dt.year.astype("str"), volatility=fit.sigma)
    if "beta" in fit.regressions.names:
        found["beta"] = fit.coefficients[1]
    if "title" in used:
        behind = events.groupby(["firm", "session"])["title"].transform("size")[used.index]
        found = found.assign(articles=behind * 1.0, relevance=used["relevance"] * 1.0)
        found["novelty"] = used["novelty"] * 1.0
        found = found.assign(sentiment=used["sentiment"] * 1.0, tone=used["tone"].astype("str"))
    if "exposure" in used:
        found["exposure"] = used["exposure"]
    wanted = fit.impact.features or ()
    if own:
        names = Layout(dict.fromkeys((*wanted, *GROUPED[:4]), ()), []).find(own.frame.columns)
        for theirs, ours in names.items():
            found[ours] = _read(own, theirs, is_wanted=ours in wanted).reindex(found.index)
    found = found.replace("", np.nan)
    if unknown := [name for name in wanted if name not in found]:
        columns = map(str.lower, own.frame.columns if own else ())
        offered = dict.fromkeys([*columns, *found.dropna(axis=1, how="all")])
        raise InputError(
            f"[impact] features: there is no {unknown[0]!r}. Choose from: {', '.join(offered)}."
        )
    return found


def groupings(features: pd.DataFrame, wanted: tuple[str, ...] | None) -> pd.DataFrame:
    """A column of text for each way to group the events."""
    named = features.filter(list(dict.fromkeys((*GROUPED, *(wanted or ())))))
    if "sentiment" in named and named["sentiment"].dtype.kind == "f":
        score = named["sentiment"]
        by_sign = np.sign(score).map({-1: "negative", 0: "neutral", 1: "positive"})
        tone = pd.Series(features.get("tone", by_sign), dtype="str")
        is_strong = (score.abs() >= STRONG) & (score.abs().max() <= 1)
        named = named.assign(sentiment=tone.mask(is_strong, "strongly " + tone))
    return named.select_dtypes(exclude="number").dropna(axis=1, how="all")


def _read(table: Table, column: str, is_wanted: bool) -> pd.Series[float] | pd.Series[str]:
    """Numbers, if most cells are. A code for a sector, a topic or a year is a name."""
    text = table.text(column)
    # An accountant's (5) is -5, and 5% is 5.
    plain = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.removesuffix("%")
    is_numeric = plain[text != ""].str.fullmatch(_NUMBER).mean() > 0.5
    if not is_numeric or column.strip().lower() in GROUPED[:3]:
        return text.groupby(text.str.casefold()).transform("first")
    cells = Table(table.name, plain.to_frame(column))
    numbers = read_numbers(cells, column)
    if is_wanted:
        cells.refuse_problems()
    return numbers
