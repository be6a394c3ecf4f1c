"""An article's companies, by a list in the artefact store."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from nia.infra.artefacts import Artefacts
from nia.infra.tables.reader import read_table
from nia.workers.entities.companies import LAYOUT, read_companies
from nia.workers.entities.linker import Linker, Text
from nia.workers.entities.relevance import relevance
from nia.workers.text.sentences import Span, story


class Found(NamedTuple):
    ticker: str
    relevance: int
    why: str
    spans: list[Span]


@lru_cache(maxsize=8)
def linker_for(artefacts: Artefacts, name: str, key: str, exchange: str, *wanted: str) -> Linker:
    return Linker(read_companies(read_table(name, artefacts.get(key), LAYOUT), wanted), exchange)


def mentions_in(
    linker: Linker, articles: Sequence[Any], always: Sequence[str] = ()
) -> Iterator[list[Found]]:
    """For each row of `articles`. The tickers of `always` are there, named or not."""
    texts = [Text(f"{a.title}\n{story(a.body)}", a.published.date(), a.tickers) for a in articles]
    for article, links in zip(articles, linker.link(texts), strict=True):
        scores = relevance(article.title, article.body, links) if links else {}
        yield [
            Found(
                ticker,
                score,
                f"{links[ticker].why}; {where}".replace("\n", " "),
                links[ticker].spans,
            )
            for ticker, (score, where) in scores.items()
        ] + [Found(ticker, 0, 'match = "all"', []) for ticker in always if ticker not in links]
