"""Company lists, and the study's choice from one."""

import difflib
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from nia.contracts.base import Contract
from nia.contracts.errors import InputError
from nia.contracts.study import Entities
from nia.infra.exchanges import symbol
from nia.infra.tables.reader import Layout, Table
from nia.infra.tables.times import read_dates

DIRECTORY = Path(__file__).parent / "data/directory.csv"
LAYOUT = Layout(
    {
        "ticker": ("symbol", "ticker symbol", "stock symbol", "code"),
        "asx code": (),
        "cik": ("cik str",),
        "name": ("company name", "company", "security", "security name", "title"),
        "sector": ("gics sector", "gics industry group", "industry"),
        "aliases": ("alias",),
        "valid_from": (),
        "valid_to": (),
    },
    required=[["ticker", "asx code"], ["name"]],
)


class Company(Contract):
    ticker: str
    name: str
    sector: str = ""
    aliases: tuple[str, ...] = ()
    valid_from: date = date.min
    valid_to: date = date.max

    def holds_on(self, day: date | None) -> bool:
        return not day or self.valid_from <= day <= self.valid_to


def read_companies(table: Table, wanted: Sequence[str] = ()) -> list[Company]:
    """A ticker may have several rows: one for each name that it has had.

    The SEC lists a filer's warrants and preferred shares after its stock. News would count once for
    each, so only those that are `wanted` stay.
    """
    column = "ticker" if "ticker" in table.frame else "asx code"
    tickers, names = table.text(column).str.upper(), table.text("name")
    if column == "asx code":
        tickers = tickers.map(lambda ticker: ticker and symbol(ticker, "XASX"))
    table.flag(tickers == "", column, "")
    table.flag(names == "", "name", "")
    first = tickers.groupby([table.text("cik"), names]).transform("first")
    is_minor = (table.text("cik") != "") & (tickers != first)
    minor = set(tickers.index[is_minor & ~tickers.map(symbol).isin(set(map(symbol, wanted)))])
    validity = {}
    for limit in ("valid_from", "valid_to"):
        given = table.text(limit)[table.text(limit) != ""]
        dates = Table(table.name, given.to_frame(limit), table.problems)
        validity[limit] = read_dates(dates, limit).dropna().dt.date.to_dict()
    for row, day in validity["valid_from"].items():
        if day > validity["valid_to"].get(row, day):
            table.problems.setdefault(int(str(row)), "valid_from is later than valid_to")
    rows = zip(
        table.frame.index, tickers, names, table.text("sector"), table.text("aliases"), strict=True
    )
    companies = [
        Company(
            ticker=ticker,
            name=name,
            sector=sector,
            aliases=tuple(filter(None, re.split(r"\s*[|;,]\s*", aliases))),
            **{limit: dates[row] for limit, dates in validity.items() if row in dates},
        )
        for row, ticker, name, sector, aliases in rows
        if row not in table.problems and row not in minor
    ]
    if not companies:
        table.refuse_problems()
        raise InputError(f"{table.name} lists no companies.")
    return companies


def chosen_tickers(companies: list[Company], entities: Entities, exchange: str | None) -> list[str]:
    """The tickers that `tickers` and `sector` leave, spelt as the list spells them."""
    source = entities.companies or "the built-in directory"
    if entities.sector:
        sectors = sorted({company.sector for company in companies} - {""})
        companies = [c for c in companies if c.sector.casefold() == entities.sector.casefold()]
        if not companies:
            raise InputError(
                f"No company in {source} has the [entities] sector {entities.sector!r}. "
                f"Its sectors are: {', '.join(sectors[:30]) or 'none'}."
            )
        source = f"the sector {entities.sector} of {source}"
    listed = {symbol(company.ticker, exchange): company.ticker for company in companies}
    chosen = []
    for ticker in entities.tickers or ():
        if (spelling := symbol(ticker, exchange)) not in listed and entities.match != "all":
            close = difflib.get_close_matches(spelling, listed, 1)
            raise InputError(
                f"[entities] tickers: {ticker} is not in {source}. "
                + (f"Did you mean {listed[close[0]]}? If not, list" if close else "List")
                + " it, with its name, in a `companies` file."
            )
        chosen.append(listed.get(spelling, ticker))
    return sorted(set(chosen or listed.values()))
