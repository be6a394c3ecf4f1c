"""An article's companies, by a list in the artefact store."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from nia.infra.artefacts import Artefacts
from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import LAYOUT, read_companies
from nia.workers.entities.linker import Linker
from nia.workers.entities.relevance import relevance
from nia.workers.text.sentences import Span, story


class Found(NamedTuple):
    ticker: str
    relevance: int
    spans: list[Span]


@lru_cache(maxsize=8)
def linker_for(artefacts: Artefacts, name: str, key: str) -> Linker:
    return Linker(read_companies(read_table(name, artefacts.get(key), LAYOUT)))


def mentions_in(
    linker: Linker, title: str, body: str, published: datetime, always: Sequence[str] = ()
) -> list[Found]:
    """With `always`, just those tickers. They have no spans, so take the article's own tone."""
    found = linker.link(f"{title}\n{story(body)}", published.date())
    scores = relevance(title, body, found)
    found = {ticker: [] for ticker in always} or found
    return [Found(ticker, scores.get(ticker, 0), spans) for ticker, spans in found.items()]
