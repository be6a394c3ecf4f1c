"""Dates and times as people write them. Day and month are never guessed."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import pandas as pd
from dateutil import parser

from nia.contracts.errors import InputError
from nia.infra.tables.reader import Table

# People write "EST" all year round, so a name stands for its place and not for an offset.
_ZONES = {
    name: ZoneInfo(place)
    for place, names in {
        "UTC": "UTC GMT Z",
        "America/New_York": "ET EST EDT",
        "America/Chicago": "CT CST CDT",
        "America/Denver": "MST MDT",
        "America/Los_Angeles": "PT PST PDT",
        "Europe/London": "BST",
        "Europe/Paris": "CET CEST",
        "Asia/Hong_Kong": "HKT SGT",
        "Asia/Tokyo": "JST",
        "Australia/Sydney": "AEST AEDT",
    }.items()
    for name in names.split()
}
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_EARLIEST, _LATEST = pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")


def read_times(
    table: Table, column: str, zone: str | None
) -> tuple[pd.Series[pd.Timestamp], pd.Series[bool]]:
    """UTC times, and which are bare dates. A bare date is held as its midnight in UTC."""
    clock, offset = _read_clocks(table, column)
    times = table.text("time")
    apart = times[(times != "") & (clock == clock.dt.normalize())]
    if len(apart):  # the date in one column, and the time of day in another
        joined = clock[apart.index].dt.strftime("%Y-%m-%d ") + apart.map(_time_of_day)
        timed = _read_clocks(Table(table.name, joined.to_frame("time"), table.problems), "time")
        clock.loc[apart.index], offset.loc[apart.index] = timed[0], timed[1].fillna(offset)
    date_only = offset.isna() & (clock == clock.dt.normalize())
    offset = offset.mask(date_only, pd.Timedelta(0))
    if zone is None and (clock.notna() & offset.isna()).any():
        raise InputError(
            f"{table.name}: some times carry no zone, and the tickers do not share one. "
            'Set timezone, such as "America/New_York", beside the file\'s name in the study.'
        )
    # In the hour that a clock change repeats or skips, take the later reading.
    local = clock.dt.tz_localize(zone or "UTC", ambiguous=False, nonexistent="shift_forward")
    return (clock - offset).dt.tz_localize("UTC").fillna(local.dt.tz_convert("UTC")), date_only


def read_dates(table: Table, column: str) -> pd.Series[pd.Timestamp]:
    """The date as written, whatever the time and offset beside it."""
    return _read_clocks(table, column)[0].dt.normalize()


def _read_clocks(
    table: Table, column: str
) -> tuple[pd.Series[pd.Timestamp], pd.Series[pd.Timedelta]]:
    """Each row's clock reading and, if it has one, its offset from UTC."""
    cells = table.frame[column]
    if pd.api.types.is_datetime64_any_dtype(cells):
        clock = cells.dt.tz_localize(None)
        utc = (
            cells.dt.tz_convert(None)
            if cells.dt.tz
            else pd.Series(pd.NaT, cells.index, clock.dtype)
        )
        offset = clock - utc
    else:
        codes, texts = pd.factorize(table.text(column))
        day_first = _day_comes_first(table.name, column, list(texts))
        times = [_parse(text, day_first) for text in texts]
        clocks = pd.DatetimeIndex([t and t.replace(tzinfo=None) for t in times], dtype="M8[us]")
        offsets = pd.Index([t and t.utcoffset() for t in times], dtype="m8[us]")
        clock, offset = (
            pd.Series(clocks[codes], cells.index),
            pd.Series(offsets[codes], cells.index),
        )
    clock = clock.where(clock.between(_EARLIEST, _LATEST)).dt.as_unit("us")
    table.flag(clock.isna(), column, "is not a date like 2024-03-28 or 2024-03-28 14:30-04:00")
    return clock, offset.dt.as_unit("us")


def _time_of_day(text: str) -> str:
    """Spell "1630", "16.30" and a spreadsheet's "0.6875" with a colon. Mark what is no time."""
    if re.fullmatch(r"0([.,]\d+)?", text):
        return str(timedelta(seconds=round(float(text.replace(",", ".")) * 86400)))
    text = re.sub(r"^(\d\d?)[.h]?(\d\d)\b(?![:.])", r"\1:\2", text)
    return text if re.search(r"(?i)\d:\d\d|\d ?[ap]\.?m", text) else f"{text}?"


def _day_comes_first(name: str, column: str, texts: list[str]) -> bool:
    pairs = {m[0]: (int(m[1]), int(m[3])) for m in map(_DAY_AND_MONTH.search, texts) if m}
    day_first = [text for text, (first, second) in pairs.items() if 31 >= first > 12 >= second]
    month_first = [text for text, (first, second) in pairs.items() if 31 >= second > 12 >= first]
    either = [
        text
        for text, (first, second) in pairs.items()
        if first != second and max(first, second) <= 12
    ]
    if day_first and month_first:
        raise InputError(
            f"{name}: {column} has the day first in {day_first[0]} and the month first in "
            f"{month_first[0]}. Write dates as YYYY-MM-DD."
        )
    if either and not (day_first or month_first):
        raise InputError(
            f"{name}: {column} {either[0]} is ambiguous: no row shows whether the day or the "
            "month comes first. Write dates as YYYY-MM-DD."
        )
    return bool(day_first)


def _parse(text: str, day_first: bool) -> datetime | None:
    try:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's count of days
            days = pd.Timedelta(days=float(text.replace(",", "."))).round("s")
            return datetime(1899, 12, 30) + days.to_pytimedelta()
        if re.fullmatch(r"\d{9,10}(\.\d+)?|1\d{12}", text):  # Unix seconds or milliseconds
            seconds = float(text) / (1000 if float(text) > 1e11 else 1)
            return pd.Timestamp(seconds, unit="s", tz="UTC").to_pydatetime(warn=False)
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_freely(text, day_first)


def _parse_freely(text: str, day_first: bool) -> datetime | None:
    if len(text) > 80:
        return None
    day_first = day_first and bool(_DAY_AND_MONTH.search(text))
    # dateutil reads "GMT+3" the POSIX way, as three hours behind; people mean ahead.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 2))
        )
        one.utcoffset()
    except ValueError, OverflowError, KeyError:
        return None
    return one if one == other else None  # they differ if the year, month or day is missing


def _zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    if name is None or offset is not None:
        return offset
    return _ZONES[name]
