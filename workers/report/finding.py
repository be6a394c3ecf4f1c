"""The result in plain words."""

import math

import pandas as pd

from nia.contracts.results import FEWEST_EVENTS, LEVEL, FunnelStep, percent, probability


def finding(windows: pd.DataFrame, steps: list[FunnelStep], model: str) -> tuple[str, str]:
    """A headline, and the sentence behind it. Both rest on the first window alone."""
    row = windows.iloc[0]
    n, window = int(row["n"]), f"days [{row['start']:.0f}, {row['end']:.0f}]"
    if n == 0:
        return _nothing_left(steps)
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
    if row["p_value"] >= LEVEL:
        return "No detectable effect", (
            f"{mean} Chance alone could give that. An effect under {row['detectable']:.1%} "
            "could well go unseen in this sample."
        )
    direction = "fell" if row["mcar"] < 0 else "rose"
    against = "their usual return" if model == "mean" else "the market"
    return (
        f"Shares {direction} {abs(row['mcar']):.1%} against {against}",
        f"{mean} That is unlikely to be chance.",
    )


def scan_finding(
    scan: pd.DataFrame, steps: list[FunnelStep], window: tuple[int, int], split: str
) -> tuple[str, str]:
    tested, found = scan["p_value"].count(), scan[scan["q_value"] < LEVEL]
    if scan.empty:
        return _nothing_left(steps)
    if not tested:
        return "Too few events to tell", f"No topic has {FEWEST_EVENTS} events of one tone."
    scope = (
        f"Of {len(scan):,} pairs of a topic and a tone, {tested:,} had the {FEWEST_EVENTS} events "
        f"for a test over days {list(window)}."
    )
    if found.empty:
        return "No kind of news stands out", f"{scope} Among so many, chance could give each."
    confirmed, top = (found["check"] == "confirmed").sum(), found.iloc[0]
    kinds = f"{len(found)} kinds of news move" if len(found) > 1 else "One kind of news moves"
    return f"{kinds} prices", (
        f"{scope} At a false discovery rate of {LEVEL:.0%}, {len(found)} stood out, and the later "
        f"events, from {split}, confirm {confirmed or 'none'}. The largest is {top['tone']} news "
        f"of “{top['label']}”, at {percent(top['mcar'])}."
    )


def _nothing_left(steps: list[FunnelStep]) -> tuple[str, str]:
    empty = next(step for step in steps if step.count == 0)
    return "No events to measure", f"Nothing is left at the funnel's step “{empty.label}”."
