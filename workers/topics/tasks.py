from functools import partial

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import FitTopics, MatchAbout, Message, PlanTopics
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.schema import articles, assignments, matches
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.workers.text.encoder import encoder
from nia.workers.text.models import BASE
from nia.workers.text.sentences import story
from nia.workers.text.terms import Counts, count_terms
from nia.workers.topics import about, fast
from nia.workers.topics.words import describe

VERSION = 1
METHODS = {"fast": fast.fit}
HEADLINE_TOKENS = 32


@handles(PlanTopics)
def plan_topics(job: PlanTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    topics, corpus = run.study.topics, run.pins["corpus"]
    assert topics
    pins = {
        "terms": fingerprint("terms", VERSION, corpus),
        "topics": fingerprint("topics", VERSION, corpus, topics.method),
        "version.topic method": f"{topics.method}-{VERSION}",
    }
    wanted: dict[str, Message] = {"topics": FitTopics(run=job.run)}
    if topics.about:
        pins |= {
            "about": fingerprint("about", VERSION, BASE, corpus, topics.about),
            "version.encoder": BASE,
        }
        wanted["about"] = MatchAbout(run=job.run)
    jobs = [message for name, message in wanted.items() if store.product(pins[name]) is None]
    if not jobs or store.product(pins["terms"]):
        return Outcome(pins=pins, jobs=jobs)
    in_corpus = sa.select(articles.c.revision).where(articles.c.revision.in_(funnel.corpus(run)))
    revisions = store.values(in_corpus.order_by(*funnel.IN_ORDER))
    headlines: list[str] = []

    def split(batch: list[sa.Row[int, object, str, str]]) -> tuple[list[str], list[str]]:
        headlines.extend(row.title or row.body[:300] for row in batch)
        return [row.title for row in batch], [story(row.body) for row in batch]

    counts = count_terms(map(split, funnel.texts(store, revisions)))
    stored = {
        "counts": store.artefacts.put_arrays(counts.to_arrays()),
        "rows": store.artefacts.put_frame(
            pd.DataFrame({"revision": revisions, "headline": headlines})
        ),
    }
    return Outcome(products={pins["terms"]: stored}, pins=pins, jobs=jobs)


@handles(FitTopics)
def fit_topics(job: FitTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics
    rows, counts = _counted(run, store)
    model = METHODS[run.study.topics.method](counts)
    topics, count = model.assign(counts), model.centroids.shape[0]
    stored = {
        "model": store.artefacts.put_arrays(model.to_arrays()),
        "table": store.artefacts.put_frame(describe(counts, topics, count)),
        "count": count,
    }
    key = run.pins["topics"]
    return Outcome(
        writes={assignments: records(rows[["revision"]].assign(topic=topics), key=key)},
        products={key: stored},
    )


@handles(MatchAbout)
def match_about(job: MatchAbout, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.topics.about
    rows, counts = _counted(run, store)
    encode = partial(encoder(), max_tokens=HEADLINE_TOKENS)
    scores = about.match(run.study.topics.about, counts, rows["headline"].tolist(), encode).round(6)
    found = rows[["revision"]].assign(score=scores, selected=scores >= about.CUT_OFF)
    key = run.pins["about"]
    return Outcome(writes={matches: records(found, key=key)}, products={key: True})


def _counted(run: Run, store: Store) -> tuple[pd.DataFrame, Counts]:
    stored = store.product(run.pins["terms"])
    return store.artefacts.get_frame(stored["rows"]), Counts.from_arrays(
        store.artefacts.get_arrays(stored["counts"])
    )
