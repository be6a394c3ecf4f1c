"""What a reader must know before relying on a finding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nia.contracts.results import FEWEST_EVENTS, LEVEL, Dropped, percent, probability
from nia.infra.store import Run, records
from nia.workers.integration.jumps import DOUBTFUL, FALSE, LARGE
from nia.workers.integration.oddities import DELISTING
from nia.workers.integration.price_moves import ALSO, NEITHER
from nia.workers.report.tables import Tables

_LOSSES = {
    Dropped.PRICE_MOVE: "Set apart, since they only report a price move",
    Dropped.NO_PRICES: "Dropped for want of prices",
    Dropped.NO_FACTORS: "Dropped for want of factors",
    Dropped.SHORT_HISTORY: "Dropped for too few daily returns before them",
    Dropped.MISSING_RETURNS: "Dropped for want of a price at an end of the first window",
    Dropped.DELISTED: "Dropped for want of [impact] delisting_return",
}
_JUMPS = {
    FALSE: "Left out, since they look like splits that were not adjusted, or slips: {}. If a "
    "ticker's are real, list it in [market] real_moves.",
    DOUBTFUL: "Taken as real, though they have the size of a small split: {}.",
    LARGE: "Large moves that were taken as real: {}.",
    DELISTING: "Given the delisting return: {}.",
}


def largest_firm(events: pd.DataFrame) -> tuple[str, float] | None:
    shares = events.loc[events["status"] == "used", "ticker"].value_counts(normalize=True)
    return (str(shares.index[0]), float(shares.iloc[0])) if len(shares) else None


def on_the_result(run: Run, tables: Tables) -> Iterator[str]:
    primary, events = tables["windows"].iloc[0], tables["events"]
    if primary["n"] < FEWEST_EVENTS:
        return
    if (firm := largest_firm(events)) and firm[1] > 0.25:
        yield f"{firm[0]} alone supplies {firm[1]:.0%} of the events."
    for before in records(tables["drift"]):
        if before["p_value"] < LEVEL:
            yield (
                f"Prices were already drifting over days [{before['start']}, {before['end']}]: "
                f"{_tested(before)}. The news may have leaked, or may follow the move."
            )
    if run.pins["caveat"]:
        yield run.pins["caveat"]
    if tables["curve"].empty:
        yield "There is no price path, since no event has prices for every window."
    if unconverged := run.pins["unconverged"]:
        yield f"GARCH did not converge for {unconverged:,} events; least squares stands in for it."
    if primary["p_value"] < LEVEL:
        yield from _doubts(tables, primary)


def _doubts(tables: Tables, primary: pd.Series[float]) -> Iterator[str]:
    if primary["mcar"] * primary["median"] <= 0:
        yield "The median has the other sign, so a few large moves drive the mean."
    if (fades := tables["drivers"]["p_without"].head(3) >= LEVEL).any():
        count = fades.argmax() + 1
        strongest = f"{count} strongest events" if count > 1 else "strongest event"
        yield f"Without its {strongest}, the effect is not significant."
    if (share := primary["p_placebo"]) >= 2 * LEVEL:
        yield f"The same firms on shifted dates look as strong {share:.0%} of the time."
    models = tables["robustness"].drop_duplicates("model")
    if len(others := models.loc[models["p_value"] >= LEVEL, "model"]):
        yield f"The effect is not significant under these models: {', '.join(others)}."
    stories = {row["group"]: row for row in records(tables["groups"]) if row["by"] == "story"}
    if ALSO in stories and NEITHER in stories:
        rest, share = stories[NEITHER], stories[ALSO]["n"] / primary["n"]
        if share > 0.1 or not rest["p_value"] < LEVEL:
            yield (
                f"In {share:.0%} of the events, the headline also reports a price move. Without "
                f"those, the mean is {_tested(rest)}."
            )


def _tested(row: dict[str, Any]) -> str:
    return f"{percent(row['mcar'])} (p {probability(row['p_value'], '= ')})"


def on_the_data(run: Run, tables: Tables) -> Iterator[str]:
    events, jumps = tables["events"], tables["jumps"]
    if run.study.topics and (tables["topics"]["topic"] < 0).all():
        yield "No topics were found: the news has too few articles that are alike."
    if run.study.topics and run.study.topics.own_model and run.collection:
        yield f"These topics were found for this run. Their ids are not those of {run.collection}."
    if pending := (events["status"] == "pending").sum():
        yield f"Pending until prices reach the end of their window: {pending:,}."
    for kind, wording in _LOSSES.items():
        if len(lost := events[events["reason"].str.startswith(kind)]):
            tickers = _some(lost["ticker"].value_counts().index.tolist())
            yield f"{wording}: {len(lost):,} ({tickers}). See events.csv."
    unusable = Dropped.BAD_ROW, Dropped.UNKNOWN_EXCHANGE, Dropped.SUSPECT_PRICES
    if len(bad := events[events["reason"].str.startswith(unusable)]):
        ticker, reason = bad.iloc[0][["ticker", "reason"]]
        yield f"Dropped for a fault in the files: {len(bad):,}. The first is {ticker} ({reason})."
    for jump, wording in _JUMPS.items():
        if len(found := jumps[jumps["kind"] == jump]):
            yield wording.format(_moves(found))
    if unmatched := run.pins["unmatched"]:
        yield f"Named in the study, but with no event and no prices: {_some(unmatched)}."
    abroad = [name for name in run.pins["benchmarks"] if name != "XNYS"]
    if run.study.impact.factors and abroad:
        yield f"Check that the factors are those of the region of {_some(abroad)}."
    aside = tables["set_aside"]
    if len(aside := aside[~aside["reason"].astype("str").str.startswith("repeats ")]):
        row = aside.iloc[0]
        place = f"row {row['row']}" if pd.notna(row["row"]) else row["id"]
        yield (
            f"Rows set aside: {len(aside):,}, listed in set_aside.csv. The first is "
            f"{row['file'] if pd.notna(row['file']) else 'an article'}, {place}: {row['reason']}."
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")


def _moves(jumps: pd.DataFrame) -> str:
    largest = jumps.sort_values("move", key=lambda move: abs(np.log1p(move)), ascending=False)
    named = (f"{m.ticker} {m.move:+.0%} on {m.date:%Y-%m-%d}" for m in largest.head(3).itertuples())
    return ", ".join(named) + (
        f" and {len(jumps) - 3:,} more in jumps.csv" if len(jumps) > 3 else ""
    )
