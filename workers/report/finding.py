"""The result in plain words: the funnel, the finding, and what qualifies it."""

import math
from collections.abc import Mapping

import pandas as pd

from nia.contracts.results import Dropped, FunnelStep, percent, probability
from nia.infra.store import Run

Tables = Mapping[str, pd.DataFrame]
FEWEST_EVENTS = 10
"""Below this, a t test rests on returns being normal, which they are not."""
SPLIT_SIZED = 0.45
"""Just under a two-for-one split. Real moves reach it too, so it is named and not dropped."""


def funnel_steps(run: Run, tables: Tables, linked: int) -> list[FunnelStep]:
    study, mentions, events = run.study, tables["mentions"], tables["events"]
    steps: list[tuple[object, str, str, int]] = []
    if study.news:
        counts, topics, tone = run.pins["news_counts"], study.topics, study.sentiment
        subject = topics and (
            f"About “{topics.about}”" if topics.about else topics.ids and "In the chosen topics"
        )
        limit = tone and tone.threshold is not None and f" (threshold {tone.threshold})"
        steps += [
            (True, "read", "Read", counts["read"]),
            (
                counts["readable"] < counts["read"],
                "readable",
                "With a date and a text",
                counts["readable"],
            ),
            (
                study.news.first or study.news.last or study.news.category,
                "in_scope",
                "In the chosen dates and categories",
                counts["in_scope"],
            ),
            (True, "distinct", "Without repeats", counts["distinct"]),
            (subject, "on_topic", str(subject), tables["articles"]["selected"].sum()),
            (True, "linked", "About a chosen company", linked),
        ]
    articles = len(steps)
    merged, too_soon = (
        events["reason"].str.startswith(kind).sum() for kind in (Dropped.MERGED, Dropped.TOO_SOON)
    )
    if study.news:
        steps += [
            (True, "pairs", "One for each article and company", len(mentions)),
            (
                tone and tone.keep,
                "toned",
                f"{str(tone and tone.keep).title()} for the company{limit or ''}",
                len(events),
            ),
        ]
    pairs, pending = len(steps), (events["status"] == "pending").sum()
    gap, used = study.impact.min_gap, (events["status"] == "used").sum()
    steps += [
        (study.events, "listed", "Listed", len(events)),
        (True, "merged", "One for each company and day 0", len(events) - merged),
        (pending, "closed", "Whose window has closed", len(events) - merged - pending),
        (True, "priced", "With enough prices", used + too_soon),
        (gap > 1, "spaced", f"{gap} sessions or more after the firm's last", used),
    ]
    return [
        FunnelStep(
            name=name,
            label=label,
            count=count,
            unit="articles" if at < articles else "pairs" if at < pairs else "events",
        )
        for at, (applies, name, label, count) in enumerate(steps)
        if applies
    ]


def finding(windows: pd.DataFrame, steps: list[FunnelStep]) -> tuple[str, str]:
    """A headline, and the sentence behind it. Both rest on the first window alone."""
    row = windows.iloc[0]
    n, window = int(row["n"]), f"days [{row['start']:.0f}, {row['end']:.0f}]"
    if n == 0:
        empty = next(step for step in steps if step.count == 0)
        return "No events to measure", f"Nothing is left at the funnel's step “{empty.label}”."
    mean = (
        f"Over {window}, the mean cumulative abnormal return of {n:,} event{'s' * (n > 1)} "
        f"is {percent(row['mcar'])}"
    )
    if n < FEWEST_EVENTS:
        return "Too few events to tell", f"{mean}. A finding needs at least {FEWEST_EVENTS} events."
    if math.isnan(row["p_value"]):
        return "No test is possible", f"{mean}, but the events do not vary independently."
    mean += (
        f" (95% interval {percent(row['ci_low'])} to {percent(row['ci_high'])}, "
        f"p {probability(row['p_value'], '= ')})."
    )
    if row["p_value"] >= 0.05:
        return "No detectable effect", f"{mean} Chance alone could give that."
    direction = "fell" if row["mcar"] < 0 else "rose"
    return (
        f"Shares {direction} {abs(row['mcar']):.1%} against the market",
        f"{mean} That is unlikely to be chance.",
    )


def largest_firm(events: pd.DataFrame) -> tuple[str, float] | None:
    shares = events.loc[events["status"] == "used", "ticker"].value_counts(normalize=True)
    return (str(shares.index[0]), float(shares.iloc[0])) if len(shares) else None


def notes(tables: Tables) -> list[str]:
    found = []
    primary, events = tables["windows"].iloc[0], tables["events"]
    if primary["n"] >= FEWEST_EVENTS:
        if (firm := largest_firm(events)) and firm[1] > 0.25:
            found.append(f"{firm[0]} alone supplies {firm[1]:.0%} of the events.")
        if primary["p_value"] < 0.05 and primary["mcar"] * primary["median"] <= 0:
            found.append("The median has the other sign, so a few large moves drive the mean.")
    if pending := (events["status"] == "pending").sum():
        found.append(f"Pending until prices reach the end of their window: {pending:,}.")
    if len(unpriced := events[events["reason"].str.startswith(Dropped.NO_PRICES)]):
        tickers = unpriced["ticker"].value_counts().index
        listed = ", ".join(tickers[:5]) + (" and others" if len(tickers) > 5 else "")
        found.append(f"Dropped for want of prices: {len(unpriced):,} ({listed}). See events.csv.")
    unusable = Dropped.BAD_ROW, Dropped.UNKNOWN_EXCHANGE, Dropped.SUSPECT_PRICES
    if len(bad := events[events["reason"].str.startswith(unusable)]):
        ticker, reason = bad.iloc[0][["ticker", "reason"]]
        found.append(
            f"Dropped for a fault in the files: {len(bad):,}. The first is {ticker} ({reason})."
        )
    if len(jumps := events[events["largest_move"] > SPLIT_SIZED]):
        found.append(
            f"Check the prices of {', '.join(jumps['ticker'].unique()[:5])}: they move over "
            f"{SPLIT_SIZED:.0%} in a day, as a split that was not adjusted would."
        )
    aside = tables["set_aside"]
    if len(aside := aside[~aside["reason"].astype("str").str.startswith("repeats ")]):
        row = aside.iloc[0]
        where = (
            f"{row['file']}, row {row['row']}" if pd.notna(row["row"]) else f"article {row['id']}"
        )
        found.append(
            f"Rows set aside: {len(aside):,}, listed in set_aside.csv. "
            f"The first is {where}: {row['reason']}."
        )
    return found
