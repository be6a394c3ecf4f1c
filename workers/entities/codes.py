"""Tickers, in the forms that wires and feeds write them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nia.infra.exchanges import EXCHANGES, symbol
from nia.workers.text.sentences import Span

# An exchange's names in press releases, and Bloomberg's two letters, by Yahoo's ending.
_VENUES = {
    "": "nyse nasdaq nasdaqgs nasdaqgm nasdaqcm nysearca nyseamerican nysemkt amex otc otcqx otcqb "
    "otcmkts cboe bats us un uw uq",
    ".AX": "asx au", ".L": "lse lon aim ln", ".TO": "tsx cn", ".DE": "xetra etr fra gr gy",
    ".PA": "epa euronextparis fp", ".AS": "ams euronextamsterdam na", ".SW": "six swx sw vx",
    ".MI": "bit im", ".MC": "bme sm", ".ST": "sto ss", ".T": "tyo jp jt", ".HK": "hkex sehk hkg hk",
    ".SS": "sse sha ch", ".KS": "krx ks", ".SI": "sgx sp", ".NS": "nse is", ".BO": "bse bom ib",
    ".NZ": "nzx nz", ".SA": "b3 bvmf bz",
}  # fmt: skip
_ENDINGS = {venue: ending for ending, venues in _VENUES.items() for venue in venues.split()}
_REUTERS = dict.fromkeys((".N", ".O", ".OQ", ".K", ".P", ".A", ".PK", ".US"), "") | {
    ".VX": ".SW",
    ".S": ".SW",
}
_KNOWN = {*_VENUES, *_REUTERS, *(ending for ending, _ in EXCHANGES.values())}
_CODE = (
    r"(?:(?P<venue>[A-Z][A-Za-z3]{1,11}(?: [A-Z][A-Za-z]+)?) ?: ?(?!US\b))?"
    r"(?P<root>[A-Z0-9]{1,6}(?:[ab]|[-./][AB]\b)?)"
    r"(?:(?P<ending>\.[A-Z]{1,2})|[: ](?P<country>[A-Z]{2})(?: Equity)?(?=$| ?[)>\]]|(?<=:US)))?"
)
_WRITTEN = re.compile(rf"(?a)(?P<open>[(<\[] ?|\$(?=[A-Z]))?\b{_CODE}\b(?P<close> ?[)>\]]|[,;])?")
_WORDS_BEFORE = re.compile(r"(?a)[(<\[$A-Z0-9][\w :]*$")
_TAG = re.compile(rf"(?a)\$?{_CODE}")
# Each form has one of these marks. A pattern that starts with one is five times as quick to seek.
_MARK = re.compile(
    r"(?a)[$(<\[:.](?= ?[A-Z0-9](?![c-z]))(?:(?<=[(<\[:]) ?(?:[A-Z]{1,6}[ab]?\b|"
    r"\d{1,6}[.): ][A-Z])|"
    r"(?<=\$)(?!(?:[ACS]|US|NZ|HK) ?\d)[A-Z]|(?<=\w[A-Z0-9ab]\.)[A-Z]{1,2}\b)"
)


class Code(NamedTuple):
    span: Span
    symbol: str
    is_aside: bool
    """In brackets, where it explains the name before it. Otherwise it may stand for a name."""
    is_certain: bool
    """It has a $ or an exchange, so it is no mere acronym."""


def codes_in(text: str) -> Iterator[Code]:
    """Such as ( JPM.N ), <JPM.N>, JPM.N, (NYSE: JPM), NYSE:JPM, (JPM), (JPM US), JPM:US, $JPM."""
    reached = 0
    for mark in _MARK.finditer(text):
        at = mark.start()
        if at < reached:
            continue
        before = text[at] in ":." and _WORDS_BEFORE.search(text, max(at - 22, reached), at)
        nearby = (
            _WRITTEN.finditer(text, before.start(), at + 32)
            if before
            else [_WRITTEN.match(text, at)]
        )
        code = next((code for code in nearby if code and code.end() > at + 1), None)
        if not code or (found := _symbol(code)) is None:
            continue
        is_aside = code["open"] not in (None, "$")
        is_certain = code["open"] == "$" or any(code.group("venue", "ending", "country"))
        if code["close"] if is_aside else is_certain:
            reached = code.end() - (0 if is_aside else len(code["close"] or ""))
            yield Code((code.start(), reached), found, is_aside, is_certain)


def tagged(tickers: str) -> list[str]:
    """The symbols of an article's own `tickers`, which are joined by "|"."""
    found: list[str] = []
    for tag in filter(None, tickers.split("|")):
        code = _TAG.fullmatch(tag) or _TAG.fullmatch(tag.upper().replace(" EQUITY", ""))
        meant = code and _symbol(code)
        found += [meant] if meant else map(symbol, tag.split())
    return found


def _symbol(code: re.Match[str]) -> str | None:
    """As Yahoo spells it. None on an exchange that we do not know."""
    ending, root = code["ending"] or "", code["root"]
    root = f"{root[:-1]}-{root[-1]}" if root[-1] in "ab" else root
    if venue := code["venue"] or code["country"]:
        names = venue.lower().replace(" ", ""), venue.lower().split()[-1]
        if not (known := [_ENDINGS[name] for name in names if name in _ENDINGS]):
            return None
        ending = ending or known[0]
    elif ending not in _KNOWN:
        return None
    root = root.zfill(4) if ending == ".HK" else root
    return symbol(root) + _REUTERS.get(ending, ending)
