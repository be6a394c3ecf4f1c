"""The exchanges whose tickers nia knows by their ending."""

import re
from collections import Counter
from collections.abc import Iterable
from zoneinfo import ZoneInfo

from nia.contracts.errors import InputError
from nia.contracts.study import Market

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


def home_market(tickers: Iterable[str], market: Market) -> dict[str, str]:
    """The exchange of most of these tickers, with the benchmark and the time zone to use."""
    counted = Counter(filter(None, (exchange_of(ticker, market) for ticker in tickers)))
    exchange = market.exchange or next(iter(counted.most_common(1)), ("", 0))[0]
    if not exchange:
        raise InputError(
            "The tickers do not show their exchange. Set [market] exchange, such as XNYS."
        )
    zone = _zone(exchange)
    usual = "^GSPC" if zone.key == "America/New_York" else EXCHANGES.get(exchange, ("", ""))[1]
    if not (benchmark := market.benchmark or usual):
        raise InputError(f"Set [market] benchmark: nia knows no index for {exchange}.")
    return {"exchange": exchange, "benchmark": benchmark, "zone": zone.key}


def _zone(exchange: str) -> ZoneInfo:
    from exchange_calendars import calendar_utils, errors

    try:
        name = calendar_utils.resolve_alias(exchange)
    except errors.InvalidCalendarName:
        raise InputError(
            f"[market] exchange {exchange!r} is unknown. Use a market identifier code, "
            f"such as {', '.join(list(EXCHANGES)[:4])}."
        ) from None
    return ZoneInfo(str(calendar_utils._default_calendar_factories[name].tz))
