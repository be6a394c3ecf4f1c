from collections import defaultdict
from itertools import chain

import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import (
    CheckLightModel,
    CheckModel,
    PlanTones,
    ScoreArticles,
    ScoreArticlesLightly,
)
from nia.contracts.pipeline import scoring
from nia.contracts.requests import Scorer
from nia.infra import funnel, schema
from nia.infra.ledger import Outcome
from nia.infra.schema import mentions
from nia.infra.store import Run, Store
from nia.infra.tasks import handles
from nia.workers.sentiment.loading import loaded, version_of
from nia.workers.sentiment.models.base import tones
from nia.workers.sentiment.passages import passages, text_passages

VERSION = 5
ARTICLES_A_BATCH = 400
_SCORED = sa.select(*schema.tones.c["revision", "ticker"])


@handles(CheckLightModel)
@handles(CheckModel)
def check_model(job: CheckModel, store: Store) -> Outcome:
    scorer = store.run(job.run).request.scorer
    if not store.product(key := fingerprint("checked", version_of(scorer))):
        warm_up(store, scorer)
    return Outcome(products={key: True})


@handles(PlanTones)
def plan_tones(job: PlanTones, store: Store) -> Outcome:
    run = store.run(job.run)
    pins = _pins(run)
    wanted = funnel.pairs(run).with_only_columns(*mentions.c["revision", "ticker"])
    pending = sorted(set(store.values(wanted.except_(_SCORED.filter_by(key=pins["tones"])))))
    return Outcome(
        pins=pins, jobs=scoring(run.request).covering(job.run, pending, ARTICLES_A_BATCH)
    )


@handles(ScoreArticlesLightly)
@handles(ScoreArticles)
def score_articles(job: ScoreArticles, store: Store) -> Outcome:
    run = store.run(job.run, job.pins)
    pins, named = _pins(run), defaultdict[int, dict[str, list[list[int]]]](dict)
    found = sa.select(*mentions.c["revision", "ticker", "spans"]).filter_by(
        key=run.pins["mentions"]
    )
    for revision, ticker, spans in store.database.rows(
        found.where(mentions.c.revision.in_(job.revisions))
    ):
        named[revision][ticker] = spans
    wanted = {(revision, "") for revision in job.revisions if job.then}
    wanted |= {row[:2] for row in store.database.rows(funnel.pairs(run, job.revisions))}
    done = _SCORED.filter_by(key=pins["tones"]).where(schema.tones.c.revision.in_(job.revisions))
    pending = sorted(wanted - set(map(tuple, store.database.rows(done))))
    texts = funnel.texts(store, list({revision for revision, _ in pending}))
    articles = {article.revision: article for article in chain.from_iterable(texts)}
    whole = run.study.entities.match == "all"  # each company takes the article's own tone
    groups = [
        passages(articles[r].title, articles[r].body, named[r], "" if whole else ticker)
        for r, ticker in pending
    ]
    scored = tones(loaded(run.request.scorer, store.artefacts), groups)
    rows = [
        {"key": pins["tones"], "revision": revision, "ticker": ticker, **tone._asdict()}
        | {"spans": [passage.span for passage in group]}
        for (revision, ticker), tone, group in zip(pending, scored, groups, strict=True)
    ]
    return Outcome(writes={schema.tones: rows}, pins=pins)


def warm_up(store: Store, scorer: Scorer | None = None) -> None:
    loaded(scorer or Scorer(), store.artefacts)(text_passages("Profit rose."))


def _pins(run: Run) -> dict[str, str]:
    version = f"{version_of(run.request.scorer)}.{VERSION}"
    key = funnel.tones_key(version, run.pins["mentions"])
    return {"tones": key, "version.sentiment model": version}
