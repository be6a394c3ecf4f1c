"""What the stages found for a batch, gathered for its announcements."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from nia.contracts.stream import Enrichment, Mention
from nia.infra import funnel, schema
from nia.infra.schema import assignments, tones
from nia.infra.store import Run, Store
from nia.workers.entities import chains
from nia.workers.exposure.scoring import scorer_for
from nia.workers.text.sentences import story
from nia.workers.topics.stored import table_of

_BATCH: sa.BindParameter[int] = sa.bindparam("revisions", expanding=True)
_TOPICS = sa.select(*assignments.c["revision", "topic"]).where(
    assignments.c.key == sa.bindparam("key"), assignments.c.revision.in_(_BATCH)
)
_TONES = sa.select(tones).where(tones.c.key == sa.bindparam("key"), tones.c.revision.in_(_BATCH))


def topics_of(store: Store, model: str | None, revisions: Sequence[int]) -> dict[int, int]:
    with store.database.connect() as db:
        rows = db.execute(_TOPICS, {"key": model, "revisions": revisions}) if model else ()
        return {row.revision: row.topic for row in rows}


def enrichments(run: Run, store: Store, revisions: Sequence[int]) -> dict[int, Enrichment]:
    model = run.pins.get("topics")
    topics, labels = topics_of(store, model, revisions), _labels(store, model) if model else {}
    tone: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    mentions = defaultdict(list)
    with store.database.connect() as db:
        for row in db.execute(_TONES, {"key": run.pins.get("tones", ""), "revisions": revisions}):
            tone[row.revision, row.ticker] = {"sentiment": row.score, "label": row.label}
        pairs = chains.stories(funnel.pairs(run, revisions)).add_columns(schema.mentions.c.why)
        told = sorted(db.execute(pairs), key=lambda pair: (-pair.relevance, pair.ticker))
        for pair, (novelty, follows) in zip(told, chains.in_collection(run, db, told), strict=True):
            own = {"ticker": pair.ticker, "relevance": pair.relevance, "why": pair.why}
            mentions[pair.revision].append(
                Mention(**own, novelty=novelty, follows=follows, **tone[pair.revision, pair.ticker])
            )
    exposures = _exposures(run, store, revisions)
    versions = {
        "topics": model,
        "mentions": run.pins["mentions"],
        "sentiment": run.pins.get("version.sentiment model"),
    }
    return {
        revision: Enrichment(
            topic=topics.get(revision),
            topic_label=labels.get(topics.get(revision)),
            **tone[revision, ""],
            mentions=mentions[revision],
            exposure=exposures.get(revision, {}),
            impact=run.pins.get("impact", {}).get(str(revision), []),
            versions={name: version for name, version in versions.items() if version},
        )
        for revision in revisions
    }


def _exposures(run: Run, store: Store, revisions: Sequence[int]) -> dict[int, dict[str, float]]:
    if not (theme := run.request.theme):
        return {}
    texts = [(a.title, story(a.body)) for batch in funnel.texts(store, revisions) for a in batch]
    return dict(zip(revisions, scorer_for(theme, store.artefacts).each(texts), strict=True))


@lru_cache(maxsize=8)
def _labels(store: Store, model: str) -> dict[Any, str]:
    table = table_of(store, model)
    return dict(zip(table["topic"].tolist(), table["label"].tolist(), strict=True))
