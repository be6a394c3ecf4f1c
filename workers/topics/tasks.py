import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain

import numpy as np
import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import (
    AssignTopics,
    ChooseTopics,
    EmbedArticles,
    FitNeuralTopics,
    FitTopics,
    JudgeAbout,
    MatchAbout,
    Message,
    PlanEmbeddings,
    PlanTopics,
    PlanUnseen,
)
from nia.contracts.topics import Method
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.schema import assignments, embeddings, matches
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.workers.text.encoder import Vectors
from nia.workers.text.models import BASE
from nia.workers.topics import about, stored
from nia.workers.topics.embeddings import embed, embedder, text_of
from nia.workers.topics.fitting import fit_model
from nia.workers.topics.reading import counted, encode_headlines, later_scores

VERSION = 4
BATCH, EMBEDDED_AT_ONCE = 2000, 500


@handles(PlanEmbeddings)
def plan_embeddings(job: PlanEmbeddings, store: Store) -> Outcome:
    run = store.run(job.run)
    method = _neural_method(run)
    done = sa.select(embeddings.c.revision).filter_by(key=_embeddings_key(method))
    lacking = store.values(funnel.learnt_from(run).except_(done))
    return Outcome(jobs=EmbedArticles.covering(job.run, lacking, EMBEDDED_AT_ONCE))


@handles(EmbedArticles)
def embed_articles(job: EmbedArticles, store: Store) -> Outcome:
    method = _neural_method(store.run(job.run))
    start, key = time.monotonic(), _embeddings_key(method)
    articles = chain.from_iterable(funnel.texts(store, job.revisions))
    texts = [text_of(article.title, article.body, method.view) for article in articles]
    vectors = embed(texts, embedder(method.encoder), method.tokens).astype(np.float16)
    seconds = (time.monotonic() - start) / len(texts)
    rows = [
        {"key": key, "revision": revision, "vector": vector.tobytes(), "seconds": seconds}
        for revision, vector in zip(job.revisions, vectors, strict=True)
    ]
    return Outcome(writes={embeddings: rows})


@handles(PlanTopics)
def plan_topics(job: PlanTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    topics, learning = run.study.topics, run.pins["learning"]
    assert topics
    methods, snapshot = run.request.methods, run.request.snapshot
    keys = [fingerprint("topics", VERSION, learning, method) for method in methods]
    pins = {
        "terms": fingerprint("terms", VERSION, learning),
        "candidates": keys,
        "version.topic method": f"{topics.method}-{VERSION}",
    }
    jobs: list[Message] = [
        (FitNeuralTopics if method.is_neural else FitTopics)(run=job.run, candidate=at)
        for at, method in enumerate(methods)
        if store.product(keys[at]) is None
    ]
    if len(keys) < 2:  # with none, the collection's own, so that the ids are those of the stream
        pins["topics"] = keys[0] if keys else str(snapshot and snapshot.model)
    if topics.about:
        key = fingerprint("about", VERSION, BASE, learning, topics.about)
        pins |= {"about": key, "version.encoder": BASE}
        jobs += [MatchAbout(run=job.run)] * (store.product(key) is None)
    products = {}
    if (jobs or run.request.purpose == "fit") and not store.product(str(pins["terms"])):
        revisions = stored.learning_revisions(run, store)
        counts, headlines = counted(funnel.texts(store, revisions))
        rows = pd.DataFrame({"revision": revisions, "headline": headlines})
        products[str(pins["terms"])] = {
            "counts": store.artefacts.put_arrays(counts.to_arrays()),
            "rows": store.artefacts.put_frame(rows),
        }
    return Outcome(products=products, pins=pins, jobs=jobs)


@handles(FitNeuralTopics)
@handles(FitTopics)
def fit_topics(job: FitTopics, store: Store) -> Outcome:
    run, start = store.run(job.run), time.monotonic()
    method, key = run.request.methods[job.candidate], run.pins["candidates"][job.candidate]
    rows, counts = stored.learning_counts(run, store)
    vectors, earlier = _embedded(run, store, method, rows["revision"].tolist())
    try:
        model, topics, table = fit_model(
            counts, method, lambda: vectors, lambda texts: embedder(method.encoder).encode(texts)
        )
    except InputError as error:
        if len(run.request.methods) == 1:
            raise
        return Outcome(pins={f"unfit.{job.candidate}": str(error)})  # the others may still do
    seconds = time.monotonic() - start + earlier
    if run.request.purpose not in ("fit", "compare") and len(run.request.methods) == 1:
        store.stage(assignments, records(rows[["revision"]].assign(topic=topics), key=key))
    facts = {"method": method.model_dump(mode="json"), "seconds": seconds}
    return Outcome(products={key: stored.product(store, model, table, **facts)})


@handles(ChooseTopics)
def choose_topics(job: ChooseTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    unfit = run.pinned("unfit")
    keys = [key for at, key in enumerate(run.pins["candidates"]) if str(at) not in unfit]
    if not keys:
        raise InputError(unfit["0"])
    key = fingerprint("scores", VERSION, keys)
    scores = store.product(key) or [
        {name: None if np.isnan(value) else float(value) for name, value in row.items()}
        for row in stored.scored(run, store, keys)
    ]
    best = max(zip(scores, keys, strict=True), key=lambda pair: pair[0]["c_v"] or 0)[1]
    tried = [row | {"key": key} for row, key in zip(scores, keys, strict=True)]
    return Outcome(products={key: scores}, pins={"topics": best, "tried": tried})


@handles(PlanUnseen)
def plan_unseen(job: PlanUnseen, store: Store) -> Outcome:
    run, jobs = store.run(job.run), []
    if run.study.topics and run.study.topics.ids:
        known = store.product(run.pins["topics"])["ids"]
        if unknown := [topic for topic in run.study.topics.ids if topic not in (-1, *known)]:
            raise InputError(
                f"[topics] ids: there is no topic {unknown[0]} among the {len(known)} found. "
                "A collection's may have been merged or retired. "
                "Choose from its present topics, or from topics.csv of a run without `ids`."
            )
    for batch, table, pin in (
        (AssignTopics, assignments, "topics"),
        (JudgeAbout, matches, "about"),
    ):
        if pin in run.pins:
            done = sa.select(table.c.revision).filter_by(key=run.pins[pin])
            jobs += batch.covering(job.run, store.values(funnel.corpus(run).except_(done)), BATCH)
    return Outcome(jobs=jobs)


@handles(AssignTopics)
def assign_topics(job: AssignTopics, store: Store) -> Outcome:
    key = job.pins.get("topics") or store.run(job.run).pins["topics"]
    if not (revisions := funnel.lacking(store, assignments, key, job.revisions)):
        return Outcome()
    topics = stored.model_of(store, key).assign(counted(funnel.texts(store, revisions))[0]).tolist()
    rows = [{"key": key, "revision": r, "topic": t} for r, t in zip(revisions, topics, strict=True)]
    return Outcome(writes={assignments: rows})


@handles(MatchAbout)
def match_about(job: MatchAbout, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.topics.about
    rows, counts = stored.learning_counts(run, store)
    headlines = rows["headline"].tolist()
    scores, matcher = about.match(run.study.topics.about, counts, headlines, encode_headlines)
    store.stage(matches, _matches(run, rows["revision"].tolist(), scores))
    return Outcome(products={run.pins["about"]: store.artefacts.put_arrays(asdict(matcher))})


@handles(JudgeAbout)
def judge_about(job: JudgeAbout, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.topics.about
    batches = funnel.texts(store, job.revisions)
    scores = later_scores(store, run.pins["about"], run.study.topics.about, batches)
    return Outcome(writes={matches: _matches(run, job.revisions, scores)})


def _matches(run: Run, revisions: Sequence[int], scores: about.Scores) -> list[dict[str, object]]:
    found = {"revision": revisions, "score": scores, "selected": scores >= about.CUT_OFF}
    return records(pd.DataFrame(found), key=run.pins["about"])


def _neural_method(run: Run) -> Method:
    return next(method for method in run.request.methods if method.is_neural)


def _embeddings_key(method: Method) -> str:
    return fingerprint("embeddings", VERSION, method.encoder or BASE, method.tokens, method.view)


def _embedded(
    run: Run, store: Store, method: Method, revisions: list[int]
) -> tuple[Vectors, float]:
    """These articles' vectors, and the seconds that they took. Zeros for one that kept failing."""
    if not method.is_neural:
        return np.empty((0, 0), np.float32), 0
    query = sa.select(*embeddings.c["revision", "vector", "seconds"]).where(
        embeddings.c.key == _embeddings_key(method),
        embeddings.c.revision.in_(funnel.learnt_from(run)),
    )
    found = store.frame(query).set_index("revision")
    vectors = found["vector"].reindex(revisions, fill_value=bytes(len(found["vector"].iloc[0])))
    joined = np.frombuffer(b"".join(vectors), np.float16).reshape(len(revisions), -1)
    return joined.astype(np.float32), float(found["seconds"].sum())
