"""The tables of a paper, as text. The report and the LaTeX file both lay these out."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from nia.contracts.results import FEWEST_EVENTS, percent, probability
from nia.contracts.study import MODEL_NAMES
from nia.workers.impact.significance import TESTS
from nia.workers.report.tables import Tables

GROUPS_EACH, WINDOWS_ACROSS = 12, 5
"""How many fit a page. The CSV files have them all."""
_STARS = "Stars mark p under 0.10 (*), 0.05 (**) and 0.01 (***)."


class Exhibit(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str
    words: int = 1
    """How many columns are words, before the numbers start."""


def exhibits(tables: Tables) -> dict[str, Exhibit]:
    """Those that have rows. With too few events, only the windows, and with no test."""
    is_enough = tables["windows"]["n"][0] >= FEWEST_EVENTS
    made = {
        name: make(tables) for name, make in _EXHIBITS.items() if is_enough or name == "windows"
    }
    return {name: exhibit for name, exhibit in made.items() if exhibit.rows}


def _windows(tables: Tables) -> Exhibit:
    rows = [
        [
            _days(w),
            f"{w.n:,}",
            percent(w.mcar),
            percent(w.median),
            _number(100 * w.positive, ".0f", "%"),
        ]
        + (
            [_interval(w), probability(w.p_value), probability(w.p_adjusted)]
            if w.n >= FEWEST_EVENTS
            else ["n/a"] * 3
        )
        for w in _rows(tables["windows"].query("n > 0"))
    ]
    header = ["Days", "Events", "MCAR", "Median", "Positive", "95% interval", "p", "Adjusted p"]
    note = (
        "The finding rests on the first window. Adjusted p allows for how many others were tried."
    )
    return Exhibit("Windows", header, rows, note)


def _tests(tables: Tables) -> Exhibit:
    windows = tables["windows"].query("n >= @FEWEST_EVENTS").head(WINDOWS_ACROSS)
    tests = {"t": "Headline t"} | {test.__name__: name for test, name in TESTS.items()}
    rows = []
    for column, name in tests.items():
        form = ",.0f" if column == "wilcoxon_w" else "+.2f"
        pairs = zip(
            windows[column], windows["p_value" if column == "t" else f"p_{column}"], strict=True
        )
        rows.append([name, *(_number(statistic, form, _stars(p)) for statistic, p in pairs)])
    note = (
        f"{_STARS} Only the headline and the two adjusted tests allow for windows that overlap. "
        "From Patell on, events are weighed otherwise, so a sign may differ from the MCAR's."
    )
    return Exhibit("Test statistics", ["Test", *map(_days, _rows(windows))], rows, note)


def _robustness(tables: Tables) -> Exhibit:
    rows = []
    for model, windows in tables["robustness"].groupby("model", sort=False):
        cells = [
            percent(w.mcar) + _stars(w.p_value) * (w.n >= FEWEST_EVENTS)
            for w in _rows(windows.head(WINDOWS_ACROSS))
        ]
        rows.append([MODEL_NAMES[str(model)], f"{windows['n'].iloc[0]:,}", *cells])
    header = ["Model", "Events", *map(_days, _rows(tables["windows"].head(WINDOWS_ACROSS)))]
    return Exhibit("Under other models", header, rows, f"MCARs, by the headline test. {_STARS}")


def _groups(tables: Tables) -> Exhibit:
    rows = []
    for by, groups in tables["groups"].groupby("by", sort=False):
        largest = groups.nlargest(min(max(groups["p_value"].count(), 4), GROUPS_EACH), "n")
        largest = largest.sort_index() if by == "year" else largest
        for at, g in enumerate(_rows(largest) if len(groups) > 1 else ()):
            tested = [_interval(g), probability(g.p_value), probability(g.p_adjusted)]
            rows.append(
                ["" if at else str(by).capitalize(), g.group, f"{g.n:,}", percent(g.mcar), *tested]
            )
    header = ["By", "Group", "Events", "MCAR", "95% interval", "p", "Adjusted p"]
    note = (
        f"The first window, in the largest groups of each kind. One with under "
        f"{FEWEST_EVENTS} events is not tested. Adjusted p allows for how many were."
    )
    return Exhibit("By group", header, rows, note, words=2)


def _regression(tables: Tables) -> Exhibit:
    terms = _rows(tables["regression"])
    rows = [
        [t.term, f"{t.coefficient:+.3g}", f"{t.error:.3g}", _number(t.t), probability(t.p_value)]
        for t in terms
    ]
    note = terms and (
        f"The first window's CARs, as fractions, on {terms[0].n:,} events. "
        f"Errors are clustered, in {terms[0].clusters}."
    )
    return Exhibit("Regression", ["Term", "Coefficient", "Error", "t", "p"], rows, str(note))


def _drivers(tables: Tables) -> Exhibit:
    rows = [
        [
            d.ticker,
            f"{d.day0:%Y-%m-%d}",
            percent(d.car),
            percent(d.mcar_without),
            probability(d.p_without),
        ]
        for d in _rows(tables["drivers"].head(5))
    ]
    header = ["Ticker", "Day 0", "CAR", "MCAR without", "p without"]
    note = "The events that pull the mean furthest. Each row removes its event and those above it."
    return Exhibit("Driving events", header, rows, note, words=2)


def _activity(tables: Tables) -> Exhibit:
    rows = [
        [
            a.measure.capitalize(),
            _days(a),
            f"{a.n:,}",
            f"{a.ratio:.2f}",
            _interval(a, "{:.2f}".format),
            probability(a.p_value),
        ]
        for a in _rows(tables["activity"].groupby("measure").head(3))
    ]
    header = ["Measure", "Days", "Events", "Times usual", "95% interval", "p"]
    note = "A day of the window against one of the estimation window, as a geometric mean."
    return Exhibit("Volatility and volume", header, rows, note, words=2)


def _long_run(tables: Tables) -> Exhibit:
    rows = [
        [
            *(f"[1, {h.horizon}]", f"{h.n:,}", percent(h.bhar), percent(h.median)),
            probability(h.p_bhar if h.n >= FEWEST_EVENTS else None),
            *(_number(100 * h.alpha, "+.3f", "%"), probability(h.p_alpha)),
        ]
        for h in _rows(tables["long_run"])
    ]
    header = ["Days", "Events", "BHAR", "Median", "p", "Daily alpha", "p"]
    note = (
        "Buy-and-hold returns against the benchmark, by the skewness-adjusted t; and the alpha of "
        "a calendar-time portfolio. Where events overlap, only the alpha's p can be relied on."
    )
    return Exhibit("The long run", header, rows, note)


def ranking(scan: pd.DataFrame) -> Exhibit:
    rows = [
        [
            *(
                f"{r.topic}: {r.label}",
                r.tone,
                r.check,
                f"{r.n:,}",
                f"{r.firms:,}",
                percent(r.mcar),
            ),
            *(probability(r.q_value), percent(r.mcar_early), percent(r.mcar_later)),
        ]
        for r in _rows(scan[scan["p_value"].notna()])
    ]
    header = ["Topic", "Tone", "Later check", "Events", "Firms", "MCAR", "q", "Earlier", "Later"]
    note = "nia scan writes a study file for each row, in the folder studies."
    return Exhibit("The ranking", header, rows, note, words=3)


def _rows(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples())


def _days(row: Any) -> str:
    return f"[{row.start}, {row.end}]"


def _interval(row: Any, form: Callable[[float], str] = percent) -> str:
    return "n/a" if math.isnan(row.ci_low) else f"{form(row.ci_low)} to {form(row.ci_high)}"


def _number(value: float, form: str = "+.2f", ending: str = "") -> str:
    return "n/a" if math.isnan(value) else f"{value:{form}}{ending}"


def _stars(p: float) -> str:
    return "*" * sum(p < level for level in (0.1, 0.05, 0.01))


_EXHIBITS = {
    "windows": _windows,
    "tests": _tests,
    "robustness": _robustness,
    "groups": _groups,
    "regression": _regression,
    "drivers": _drivers,
    "activity": _activity,
    "long_run": _long_run,
}
