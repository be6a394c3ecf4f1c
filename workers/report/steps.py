"""The funnel: how many articles, pairs and events are left after each filter."""

import pandas as pd

from nia.contracts.results import PENDING, Dropped, FunnelStep
from nia.infra.store import Run


def funnel_steps(
    run: Run, selected: int, mentions: pd.DataFrame, events: pd.DataFrame
) -> list[FunnelStep]:
    """`events` have a `reason`. Those of a funnel with no prices are only candidates."""
    study = run.study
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
            (
                "later" in counts,
                "later",
                f"After {run.pins.get('learnt_through')}, when learning ends",
                counts.get("later", 0),
            ),
            (subject, "on_topic", str(subject), selected),
            (True, "linked", "About a chosen company", mentions["revision"].nunique()),
        ]
    articles = len(steps)
    kinds = (
        Dropped.EXPOSURE,
        Dropped.FOLLOW_UP,
        Dropped.PRICE_MOVE,
        Dropped.MERGED,
        Dropped.CONFOUNDED,
        Dropped.EXCLUDED,
        Dropped.TOO_SOON,
    )
    unexposed, late, moves, merged, confounded, excluded, too_soon = (
        events["reason"].str.startswith(kind).sum() for kind in kinds
    )
    exposed, side = len(events) - unexposed, study.exposure and study.exposure.keep
    by_exposure = (side, "exposed", f"With {side} exposure", exposed)
    distinct = exposed - late - moves - merged
    if study.news:
        steps += [
            (True, "pairs", "One for each article and company", len(mentions)),
            (
                tone and tone.keep,
                "toned",
                f"{str(tone and tone.keep).title()} for the company{limit or ''}",
                len(events),
            ),
            (run.request.scan, "with_topic", "With a topic", len(events)),
            by_exposure,
            (late, "fresh", "Not a late follow-up", exposed - late),
            (moves, "news", "More than a report of a price move", exposed - late - moves),
        ]
    pairs, pending = len(steps), (events["reason"] == PENDING).sum()
    gap, used = study.impact.min_gap, (events["reason"] == "").sum()
    if study.events:
        steps += [(True, "listed", "Listed", len(events)), by_exposure]
    priced: list[tuple[object, str, str, int]] = [
        (True, "merged", "One for each company and day 0", distinct),
        (pending, "closed", "Whose window has closed", distinct - pending),
        (confounded, "clear", "With no excluded date", distinct - pending - confounded),
        (True, "priced", "With enough prices", used + too_soon + excluded),
        (excluded, "kept", "Not excluded by name", used + too_soon),
        (gap > 1, "spaced", f"{gap} sessions or more after the firm's last", used),
    ]
    steps += priced if "events" in run.pins else ()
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
