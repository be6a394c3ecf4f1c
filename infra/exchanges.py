"""The exchanges whose tickers nia knows by their ending."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from nia.contracts.errors import InputError
from nia.contracts.study import Market, Study

# Calendar: Yahoo's ending for its tickers, and its usual index.
EXCHANGES = {
    "XNYS": ("", "^GSPC"),
    "XASX": (".AX", "^AORD"),
    "XLON": (".L", "^FTSE"),
    "XTSE": (".TO", "^GSPTSE"),
    "XETR": (".DE", "^GDAXI"),
    "XPAR": (".PA", "^FCHI"),
    "XAMS": (".AS", "^AEX"),
    "XSWX": (".SW", "^SSMI"),
    "XMIL": (".MI", "FTSEMIB.MI"),
    "XMAD": (".MC", "^IBEX"),
    "XSTO": (".ST", "^OMX"),
    "XTKS": (".T", "^N225"),
    "XHKG": (".HK", "^HSI"),
    "XSHG": (".SS", "000001.SS"),
    "XKRX": (".KS", "^KS11"),
    "XSES": (".SI", "^STI"),
    "XBOM": (".BO", "^BSESN"),
    "XNZE": (".NZ", "^NZ50"),
    "BVMF": (".SA", "^BVSP"),
    "24/7": ("-USD", "BTC-USD"),
    "24/5": ("=X", None),
}
NEW_YORK = "America/New_York"
_BY_ENDING = {ending: name for name, (ending, _) in EXCHANGES.items()} | {
    ".NS": "XBOM",
    ".SZ": "XSHG",
}
_ENDING = re.compile(r"\..*|=X$|-(?:USD[TC]?|EUR|GBP|JPY|AUD|CAD|BTC)$|$")
_SHARE_CLASS = re.compile(r"[./ ](?=[ABC]$)")


@lru_cache(maxsize=1 << 15)
def symbol(ticker: str, exchange: str | None = None) -> str:
    """One spelling of a ticker: BRK.B is BRK-B, and CBA on XASX is CBA.AX."""
    ticker = _SHARE_CLASS.sub("-", ticker.strip().upper())
    is_bare = not _ending(ticker) and not ticker.startswith("^")
    return ticker + EXCHANGES[exchange][0] if is_bare and exchange in EXCHANGES else ticker


def exchange_of(ticker: str, market: Market) -> str | None:
    ending = _ending(symbol(ticker))
    return market.exchange or _BY_ENDING.get("-USD" if ending.startswith("-") else ending)


def benchmark_of(exchange: str, market: Market) -> str | None:
    """As given, or the exchange's usual index."""
    given = market.benchmark
    if named := given.get(exchange) if isinstance(given, dict) else given:
        return named
    if exchange not in EXCHANGES and str(calendar_type(exchange).tz) == NEW_YORK:
        exchange = "XNYS"
    return EXCHANGES.get(exchange, ("", None))[1]


def local_zone(tickers: Iterable[str], study: Study) -> str | None:
    """The zone of times that carry none: as given, or the one that the tickers share."""
    source = study.news or study.events
    exchanges = {exchange_of(ticker, study.market) or "" for ticker in set(tickers)} - {""}
    zones = {str(calendar_type(exchange).tz) for exchange in exchanges}
    if source and source.timezone:
        return source.timezone.key
    return min(zones) if len(zones) == 1 else None


def calendar_type(exchange: str) -> Any:
    """The class, which knows its zone and its bounds without the cost of building a calendar."""
    from exchange_calendars import calendar_utils, errors

    try:
        return calendar_utils._default_calendar_factories[calendar_utils.resolve_alias(exchange)]
    except errors.InvalidCalendarName:
        raise InputError(
            f"[market] exchange {exchange!r} is unknown. Use a market identifier code, "
            f"such as {', '.join(list(EXCHANGES)[:4])}."
        ) from None


def _ending(ticker: str) -> str:
    return next(_ENDING.finditer(ticker))[0]
