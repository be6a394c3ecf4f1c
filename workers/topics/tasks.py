from dataclasses import asdict
from functools import lru_cache

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import (
    AssignTopics,
    CatchUp,
    FitCollection,
    FitTopics,
    JudgeAbout,
    MatchAbout,
    Message,
    PlanTopics,
    PlanUnseen,
)
from nia.contracts.study import Topics
from nia.infra import collection, funnel
from nia.infra.ledger import Outcome
from nia.infra.schema import articles, assignments, collections, entries, matches
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.workers.news.corpus import repeated
from nia.workers.text.models import BASE
from nia.workers.text.terms import Counts
from nia.workers.topics import about, fast
from nia.workers.topics.model import TopicModel
from nia.workers.topics.reading import counted, encode_headlines, later_scores
from nia.workers.topics.words import describe

VERSION = 2
METHODS = {"fast": fast.fit}
BATCH = 2000


@handles(PlanTopics)
def plan_topics(job: PlanTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    topics, corpus = run.study.topics, run.pins["corpus"]
    assert topics
    # A collection's own model, so that a study's topic ids are those of the stream.
    model = not run.study.point_in_time and run.request.snapshot and run.request.snapshot.model
    learning = run.pins.get("learning", corpus)
    pins = {
        "terms": fingerprint("terms", VERSION, learning),
        "topics": model or _model_key(learning, topics),
        "version.topic method": f"{topics.method}-{VERSION}",
    }
    wanted: dict[str, Message] = {"topics": FitTopics(run=job.run)}
    if topics.about:
        pins |= {
            "about": fingerprint("about", VERSION, BASE, learning, topics.about),
            "version.encoder": BASE,
        }
        wanted["about"] = MatchAbout(run=job.run)
    jobs = [message for name, message in wanted.items() if store.product(pins[name]) is None]
    products = {}
    if jobs and not store.product(pins["terms"]):
        inside = articles.c.revision.in_(funnel.learnt_from(run))
        revisions = store.values(
            sa.select(articles.c.revision).where(inside).order_by(*funnel.IN_ORDER)
        )
        counts, headlines = counted(funnel.texts(store, revisions))
        rows = pd.DataFrame({"revision": revisions, "headline": headlines})
        products[pins["terms"]] = {
            "counts": store.artefacts.put_arrays(counts.to_arrays()),
            "rows": store.artefacts.put_frame(rows),
        }
    return Outcome(products=products, pins=pins, jobs=jobs)


@handles(PlanUnseen)
def plan_unseen(job: PlanUnseen, store: Store) -> Outcome:
    run, jobs = store.run(job.run), []
    for batch, table, pin in (
        (AssignTopics, assignments, "topics"),
        (JudgeAbout, matches, "about"),
    ):
        if pin in run.pins:
            done = sa.select(table.c.revision).filter_by(key=run.pins[pin])
            jobs += batch.covering(job.run, store.values(funnel.corpus(run).except_(done)), BATCH)
    return Outcome(jobs=jobs)


@handles(FitTopics)
def fit_topics(job: FitTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics
    rows, counts = _counted(run, store)
    key = run.pins["topics"]
    return Outcome(products={key: _fit(store, key, run.study.topics, rows, counts)})


@handles(FitCollection)
def fit_collection(job: FitCollection, store: Store) -> Outcome:
    run = store.run(job.run)
    size = collection.read(store.database, run.collection).size
    step = -(-size // fast.MOST_FITTED)
    held = sa.select(*articles.c["revision", "id", "published", "wording", "title"])
    held = held.join_from(entries, articles).where(collection.held(run.collection))
    rows = store.frame(held.where(entries.c.revision % max(step, 1) == 0).order_by(entries.c.id))
    rows = rows.drop(index=repeated(rows).index).sort_values([c.name for c in funnel.IN_ORDER])
    if rows.empty:  # all were retracted meanwhile
        return Outcome(jobs=job.instead())
    revisions, topics = rows["revision"].tolist(), run.study.topics or Topics()
    key = _model_key(fingerprint(sorted(revisions)), topics)
    counts, _ = counted(funnel.texts(store, revisions))

    def adopt(db: sa.Connection) -> Outcome:
        own = collections.update().filter_by(name=run.collection)
        db.execute(own.values(model=key, size_at_fit=size))
        return Outcome(jobs=[CatchUp(run=job.run)])

    return Outcome(products={key: _fit(store, key, topics, rows, counts)}, change=adopt)


@handles(AssignTopics)
def assign_topics(job: AssignTopics, store: Store) -> Outcome:
    key = job.pins.get("topics") or store.run(job.run).pins["topics"]
    if not (revisions := funnel.lacking(store, assignments, key, job.revisions)):
        return Outcome()
    topics = _model(store, key).assign(counted(funnel.texts(store, revisions))[0]).tolist()
    rows = [{"key": key, "revision": r, "topic": t} for r, t in zip(revisions, topics, strict=True)]
    return Outcome(writes={assignments: rows})


@handles(MatchAbout)
def match_about(job: MatchAbout, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.topics.about
    rows, counts = _counted(run, store)
    headlines = rows["headline"].tolist()
    scores, matcher = about.match(run.study.topics.about, counts, headlines, encode_headlines)
    found = rows[["revision"]].assign(score=scores, selected=scores >= about.CUT_OFF)
    key = run.pins["about"]
    store.stage(matches, records(found, key=key))
    return Outcome(products={key: store.artefacts.put_arrays(asdict(matcher))})


@handles(JudgeAbout)
def judge_about(job: JudgeAbout, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.topics.about
    key, batches = run.pins["about"], funnel.texts(store, job.revisions)
    scores = later_scores(store, key, run.study.topics.about, batches)
    found = pd.DataFrame({"revision": job.revisions, "score": scores})
    return Outcome(
        writes={matches: records(found.assign(selected=scores >= about.CUT_OFF), key=key)}
    )


def _model_key(corpus: str, topics: Topics) -> str:
    return fingerprint("topics", VERSION, corpus, topics.method)


def _fit(
    store: Store, key: str, wanted: Topics, rows: pd.DataFrame, counts: Counts
) -> dict[str, object]:
    model = METHODS[wanted.method](counts)
    topics, count = model.assign(counts), model.centroids.shape[0]
    store.stage(assignments, records(rows[["revision"]].assign(topic=topics), key=key))
    return {
        "model": store.artefacts.put_arrays(model.to_arrays()),
        "table": store.artefacts.put_frame(describe(counts, topics, count)),
        "count": count,
    }


@lru_cache(maxsize=8)
def _model(store: Store, key: str) -> TopicModel:
    return TopicModel.from_arrays(store.artefacts.get_arrays(store.product(key)["model"]))


def _counted(run: Run, store: Store) -> tuple[pd.DataFrame, Counts]:
    stored = store.product(run.pins["terms"])
    return store.artefacts.get_frame(stored["rows"]), Counts.from_arrays(
        store.artefacts.get_arrays(stored["counts"])
    )
