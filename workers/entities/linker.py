"""Find where an article names the companies of a list, and say why each is linked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import compress
from typing import NamedTuple

from nia.infra.exchanges import symbol
from nia.workers.entities import usage
from nia.workers.entities.codes import codes_in, tagged
from nia.workers.entities.companies import Company
from nia.workers.entities.index import NAME, Index
from nia.workers.entities.names import (
    LEGAL,
    core_words,
    is_everyday,
    words_of,
)
from nia.workers.entities.sieve import Sifted, plain
from nia.workers.text.sentences import Span, dateline_end

_CAPITALS_BEFORE = re.compile(
    r"(?a)\b(?:[a-z]?[A-Z0-9][\w&'.!*-]*,?\s+(?:(?:&|of|and)\s+)?){0,4}[a-z]?[A-Z0-9][\w&'.!*-]*(?=\s*$)"
)
_JOINED = re.compile(r"(?i)&| and |-")


class Text(NamedTuple):
    text: str
    """It starts with the title's line."""
    day: date | None = None
    tickers: str = ""
    """The article's own."""


class Link(NamedTuple):
    spans: list[Span]
    why: str
    tags: int = 0
    """If the company is among the article's own tickers, how many those are."""


class Linker:
    """First it finds the companies that are surely named, and then their weaker forms.

    So its time follows the companies in the text, and not those in the list.
    """

    def __init__(self, companies: Sequence[Company], exchange: str = "") -> None:
        """`exchange` is that of a ticker with no ending."""
        self.companies, self.exchange, self.index = companies, exchange, Index(companies)
        self.coded: dict[str, list[int]] = defaultdict(list)
        for at, company in enumerate(companies):
            self.coded[symbol(company.ticker, exchange)].append(at)

    def link(self, texts: Sequence[Text]) -> list[dict[str, Link]]:
        plains = [plain(text.text) for text in texts]
        found = zip(plains, texts, self.index.sieve(plains), strict=True)
        return [self._link(text, day, tickers, sifted) for text, (_, day, tickers), sifted in found]

    def _link(self, text: str, day: date | None, tickers: str, sifted: Sifted) -> dict[str, Link]:
        why, found, passed_over = self._by_code(text, day)
        tags = {}
        if tickers:
            codes = dict.fromkeys(tagged(tickers))
            tags = {at: len(codes) for code in codes for at in self._coded(code, day)}
            why = dict.fromkeys(tags, "among the article's own tickers") | why
        likely, starts, keys = sifted
        body, capitalised = text.find("\n") + 1, usage.title_case_end(text)
        passed_over.update(range(body, dateline_end(text, body)))
        places = list(self.index.places(text, likely, passed_over, capitalised))
        for (start, end), form, alone, suffixed in places:
            for at, strength in self.index.sure.get(form, {}).items():
                if at in why or not self._may_be(at, name := text[start:end], day):
                    continue
                if strength == NAME:
                    why[at] = f'named as "{name}"'
                elif alone and (suffixed or usage.is_a_name(text, start, end, start < capitalised)):
                    why[at] = f'"{name}" is used as a name'
        if not why:
            return {}
        if wanted := set[int]().union(*map(self.index.hints, why)):
            others = set(compress(starts.tolist(), map(wanted.__contains__, keys.tolist())))
            places += self.index.places(
                text, sorted(others.difference(likely)), passed_over, capitalised
            )
        for span, form, alone, _ in places:
            meant = self.index.forms[form]
            fitting = why.keys() & meant if len(meant) > 1 else meant.keys()
            if len(fitting) > 1:
                best = max(meant[at] for at in fitting)
                fitting = {at for at in fitting if meant[at] == best}
            for at in fitting:
                # Share classes have one name, and all are meant. A hint that fits two is no help.
                if meant[at] == NAME or (alone and len(fitting) == 1):
                    found[at].append(span)
        links: dict[str, Link] = {}
        for at, reason in why.items():
            ticker, spans = self.companies[at].ticker, found[at]
            if ticker in links:  # it has a row for each name that it has had
                spans, reason = list({*spans, *links[ticker].spans}), links[ticker].why
            links[ticker] = Link(sorted(spans), reason, tags.get(at, 0))
        return links

    def _by_code(
        self, text: str, day: date | None
    ) -> tuple[dict[int, str], dict[int, list[Span]], set[int]]:
        """Why each company is linked, where, and the places that are used up."""
        why, found, used = {}, defaultdict(list), set[int]()
        for (start, end), code, is_aside, is_certain in codes_in(text):
            used.update(range(start, end))
            for at in self._coded(code, day):
                name = text[start] != "$" and _CAPITALS_BEFORE.search(
                    text, max(start - 60, 0), start
                )
                # Tickers are reused, so the code after a name counts only if the name agrees.
                if name and (span := self._agreeing(name, at)):
                    why[at] = f'"{text[span[0] : end]}" has its code'
                    found[at].append(span)
                    used.update(range(*span))
                elif is_certain and (not name or (not is_aside and is_everyday(name[0].lower()))):
                    why[at] = f'written as "{text[start:end]}"'
                    found[at].append((start, end))
        return why, found, used

    def _agreeing(self, name: re.Match[str], at: int) -> Span | None:
        """From the word at which it is a form of the company's name, or has its coined start."""
        first = "".join(core_words(self.companies[at])[:1])
        for word in re.finditer(r"(?<!\S)(?!and |of )[^\s&]", name[0]):
            rest = name[0][word.start() :].removesuffix("'s")
            joined = "".join(part for part in words_of(rest) if part not in LEGAL)
            if {rest, joined} & self.index.own[at] or (
                joined.startswith(first[:4]) and not is_everyday(first)
            ):
                return name.start() + word.start(), name.end() - 2 * name[0].endswith("'s")
        return None

    def _may_be(self, at: int, name: str, day: date | None) -> bool:
        """There is no Citibank in "Citi and Bank of America"."""
        company = self.companies[at]
        if " and " in name and name.count(" ") == 2:
            return company.holds_on(day) and bool(
                _JOINED.search(f"{company.name} {company.aliases}")
            )
        return company.holds_on(day)

    def _coded(self, code: str, day: date | None) -> list[int]:
        owners = self.coded.get(symbol(code, self.exchange), ())
        return [at for at in owners if self.companies[at].holds_on(day)]
