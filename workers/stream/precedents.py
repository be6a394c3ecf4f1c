"""Would a standing study count these new articles? Its filters are applied in its own order."""

from collections.abc import Mapping, Sequence
from typing import Any

from nia.contracts.results import Precedent
from nia.infra.articles import categories
from nia.infra.store import Store
from nia.workers.entities.mentions import linker_for, mentions_in
from nia.workers.sentiment.loading import loaded
from nia.workers.sentiment.models.base import Tone, tones
from nia.workers.sentiment.passages import passages
from nia.workers.topics import about
from nia.workers.topics.reading import later_scores


def counted_by(
    precedent: Precedent, articles: Sequence[Any], topics: Mapping[int, int], store: Store
) -> list[tuple[int, str]]:
    """The pairs of a revision and a ticker that pass. `topics` are by the collection's model."""
    study, entities = precedent.study, precedent.study.entities
    if study.news and study.news.category:
        wanted = {category.casefold() for category in study.news.category}
        articles = [article for article in articles if categories(article.category) & wanted]
    if study.topics and study.topics.ids:
        articles = [a for a in articles if topics.get(a.revision) in study.topics.ids]
    if study.topics and study.topics.about and articles:
        scores = later_scores(store, str(precedent.about), study.topics.about, [articles])
        articles = [a for a, s in zip(articles, scores, strict=True) if s >= about.CUT_OFF]
    linker = linker_for(store.artefacts, *precedent.companies)
    always = precedent.tickers if entities.match == "all" else ()
    pairs = {
        (a.revision, found.ticker): passages(
            a.title, a.body, {f.ticker: f.spans for f in own}, "" if always else found.ticker
        )
        for a, own in zip(articles, mentions_in(linker, articles, always), strict=True)
        for found in own
        if always or found.relevance >= entities.min_relevance
        if found.ticker in precedent.tickers or not precedent.tickers
    }
    if not (study.sentiment and study.sentiment.keep):
        return list(pairs)
    keep = study.sentiment.keep
    scored = tones(loaded(precedent.scorer, store.artefacts), list(pairs.values()))
    return [
        p for p, tone in zip(pairs, scored, strict=True) if _is(keep, tone, precedent.threshold)
    ]


def _is(side: str, tone: Tone, threshold: float | None) -> bool:
    if threshold is None:
        return tone.label == side
    return tone.score < threshold if side == "negative" else tone.score > threshold
