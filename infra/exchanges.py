"""The exchanges whose tickers nia knows by their ending."""

import re
from collections.abc import Iterable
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
}
NEW_YORK = "America/New_York"
_BY_ENDING = {ending: name for name, (ending, _) in EXCHANGES.items()} | {
    ".NS": "XBOM",
    ".SZ": "XSHG",
}
_SHARE_CLASS = re.compile(r"[./ ](?=[ABC]$)")


def symbol(ticker: str, exchange: str | None = None) -> str:
    """One spelling of a ticker: BRK.B is BRK-B, and CBA on XASX is CBA.AX."""
    ticker = _SHARE_CLASS.sub("-", ticker.strip().upper())
    is_bare = "." not in ticker and not ticker.startswith("^")
    return ticker + EXCHANGES[exchange][0] if is_bare and exchange in EXCHANGES else ticker


def exchange_of(ticker: str, market: Market) -> str | None:
    _, dot, ending = symbol(ticker).partition(".")
    return market.exchange or _BY_ENDING.get(dot + ending)


def home_market(tickers: Iterable[str], study: Study) -> dict[str, str | None]:
    """The benchmark, and the zone of times that carry none, as given or as the tickers imply."""
    market, source = study.market, study.news or study.events
    exchanges = sorted({exchange_of(ticker, market) or "" for ticker in tickers} - {""})
    zones = {str(calendar_type(exchange).tz) for exchange in exchanges}
    usual = {EXCHANGES.get(e, ("", ""))[1] for e in exchanges} if zones != {NEW_YORK} else {"^GSPC"}
    if not (benchmark := market.benchmark or _only(usual)):
        raise InputError(
            "Set [market] benchmark: nia knows no one index for the tickers' exchanges "
            f"({', '.join(exchanges) or 'unknown; set [market] exchange too'})."
        )
    zone = source.timezone.key if source and source.timezone else _only(zones)
    return {"benchmark": benchmark, "zone": zone}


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


def _only(values: set[str]) -> str | None:
    return min(values) if len(values) == 1 else None
