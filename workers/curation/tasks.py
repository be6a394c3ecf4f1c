from datetime import UTC, datetime, time
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import (
    AdoptTopics,
    CatchUp,
    CompareTopics,
    EditTopics,
    ExploreTopics,
    Message,
    SampleCollection,
)
from nia.contracts.topics import Method, ModelVersion, NewTopic
from nia.infra import collection, funnel
from nia.infra.database import now
from nia.infra.ledger import Outcome
from nia.infra.schema import articles, assignments, collections, entries, model_versions, runs
from nia.infra.store import Run, Store, records
from nia.infra.tables.writer import write_table
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.curation import lineage, pictures
from nia.workers.curation.atlas import atlas
from nia.workers.curation.survey import Survey
from nia.workers.news.corpus import MOST_LEARNT, kept, repeated
from nia.workers.topics import stored

VERSION = 1
VERSIONS_ASSIGNED = 3
"""An older model's assignments are deleted, and are made again if it is ever brought back."""


@handles(SampleCollection)
def sample_collection(job: SampleCollection, store: Store) -> Outcome:
    run = store.run(job.run)
    held = _held(run, "revision", "id", "published", "wording", "title")
    if run.study.news and (last := run.study.news.last):
        held = held.where(articles.c.published <= datetime.combine(last, time.max, UTC))
    rows = store.frame(held.order_by(articles.c.revision).limit(MOST_LEARNT))
    if rows.empty:
        raise InputError(f"There are no articles in {run.collection} to find topics in.")
    revisions = rows.drop(index=repeated(rows).index)["revision"].drop_duplicates().tolist()
    return Outcome(pins={"learning": kept(store, revisions)})


@handles(AdoptTopics)
def adopt_topics(job: AdoptTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.topics and run.study.news
    past, key = _history(run, store), run.pins["topics"]
    old = _curated(store, past[-1].model) if past else None
    next_id = 1 + max((topic.topic for version in past for topic in version.new), default=-1)
    counts, method = stored.learning_counts(run, store)[1], run.study.topics.settings
    curated = lineage.continued(_curated(store, key), old, counts, next_id, set(method.seeds))
    change = f"fitted on {counts.body.shape[0]:,} articles"
    change += f", through {run.study.news.last}" if run.study.news.last else ""
    facts = {"tried": run.pins.get("tried", []), "words": curated[0].space.spelt(counts)}
    facts["words"] = store.artefacts.put(" ".join(facts["words"]).encode())
    return _adopted(job, store, past, stored.product(store, *curated, **facts), method, change)


@handles(EditTopics)
def edit_topics(job: EditTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    past, edit = _history(run, store), run.request.edit
    assert edit
    if edit.back_to is not None:
        if not 1 <= edit.back_to <= len(past):
            raise InputError(f"There is no version {edit.back_to}. See `nia topics history`.")
        earlier, change = past[edit.back_to - 1], f"rolled back to version {edit.back_to}"
        return _adopted(job, store, past, store.product(earlier.model), earlier.method, change)
    latest = past[-1]
    changed = stored.product(store, *lineage.edited(_curated(store, latest.model), edit))
    change = (
        f"renamed {edit.rename[0]}"
        if edit.rename
        else f"merged {list(edit.merge[1:])} into {edit.merge[0]}"
    )
    return _adopted(job, store, past, store.product(latest.model) | changed, latest.method, change)


@handles(ExploreTopics)
def explore_topics(job: ExploreTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.request.snapshot
    model = str(run.request.snapshot.model)
    key = fingerprint(
        "atlas",
        VERSION,
        run.collection,
        run.request.snapshot,
        run.pins["mentions"],
        run.study.entities,
    )
    if pins := store.product(key):
        return Outcome(pins=pins)
    facts, named = (
        store.product(model),
        store.frame(_held(run, "revision", "id").order_by(*funnel.IN_ORDER)),
    )
    if named.empty or not facts["ids"]:
        raise InputError(
            f"{run.collection} has no topics to show. Add news, and run `nia topics fit`."
        )
    survey, mentions = Survey(stored.model_of(store, model)), []
    for batch in funnel.texts(store, named["revision"].tolist()):
        survey.add(batch)
        mentions.append(store.frame(funnel.pairs(run, [article.revision for article in batch])))
    sectors = store.artefacts.get_frame(run.pins["sectors"])
    words = store.artefacts.get(facts["words"]).decode().split()
    linked = pd.concat(mentions, ignore_index=True).join(sectors, "ticker")
    tables, figures, topics = atlas(survey, stored.table_of(store, model), linked, words)
    for name in {"typical", "proportions"} & set(tables):
        tables[name] = named.merge(tables[name], "right", "revision").drop(columns="revision")
    version = next(v for v in reversed(_history(run, store)) if v.model == model)
    if facts["tried"]:
        tried = pd.DataFrame(facts["tried"]).assign(series=version.method.method)
        figures["coherence"] = pictures.coherence_chart(tried)
    page = render(
        "atlas.html", version=version, articles=len(named), figures=figures, topics=topics
    )
    pins = _outputs(store, tables, figures, page)
    return Outcome(products={key: pins}, pins=pins)


@handles(CompareTopics)
def compare_topics(job: CompareTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    scores, rows = {row["key"]: row for row in run.pins["tried"]}, []
    for at, (method, key) in enumerate(
        zip(run.request.methods, run.pins["candidates"], strict=True)
    ):
        row = {"method": str(method), "series": str(method.model_copy(update={"count": ()}))}
        if key in scores:
            row |= scores[key] | {"seconds": store.product(key)["seconds"]}
        rows.append(row | {"problem": run.pins.get(f"unfit.{at}", "")})
    found = pd.DataFrame(rows).astype(dict.fromkeys(("c_v", "u_mass", "npmi", "diversity"), float))
    figures = {"coherence": pictures.coherence_chart(found)}
    columns = [
        "method",
        "topics",
        "c_v",
        "u_mass",
        "npmi",
        "diversity",
        "outliers",
        "seconds",
        "problem",
    ]
    page = render("comparison.html", name=run.collection, rows=records(found), figures=figures)
    return Outcome(
        pins=_outputs(
            store, {"comparison": found[columns].astype({"topics": "Int64"})}, figures, page
        )
    )


def _adopted(
    job: Message,
    store: Store,
    past: list[ModelVersion],
    product: dict[str, Any],
    method: Method,
    change: str,
) -> Outcome:
    """Make it the collection's model. Live batches take it up as they are announced."""
    name, key = (
        store.run(job.run).collection,
        fingerprint("curated", product["model"], product["table"]),
    )
    table = store.artefacts.get_frame(product["table"])
    seen = {-1} | {topic.topic for version in past for topic in version.new}
    version = ModelVersion(
        collection=name,
        version=len(past) + 1,
        created=now(),
        change=change,
        model=key,
        method=method,
        topics=len(product["ids"]),
        new=[NewTopic(**row) for row in records(table[~table["topic"].isin(seen)])],
        retired=sorted(
            set(store.product(past[-1].model)["ids"] if past else ()) - set(product["ids"])
        ),
    )

    def adopt(db: sa.Connection) -> Outcome:
        if collection.history(db, name, last=1) != past[-1:]:  # another change came first
            return Outcome(jobs=[job])
        if not past or (past[-1].model, past[-1].method) != (key, method):
            db.execute(
                model_versions.insert().values(collection=name, record=version.model_dump_json())
            )
            db.execute(collections.update().filter_by(name=name).values(model=key))
        # A study that is running may have pinned an old model.
        if db.scalar(sa.select(sa.func.count()).where(runs.c.state == "running")) == 1:
            keys = [v.model for v in (*past, version)]
            old = set(keys[:-VERSIONS_ASSIGNED]) - set(keys[-VERSIONS_ASSIGNED:])
            db.execute(assignments.delete().where(assignments.c.key.in_(old)))
        return Outcome(jobs=[CatchUp(run=collection.existing(db, name).run)])

    return Outcome(products={key: product}, change=adopt)


def _held(run: Run, *columns: str) -> funnel.Query:
    assert run.request.snapshot
    held = collection.held(run.collection, run.request.snapshot.through)
    return sa.select(*articles.c[columns]).join_from(entries, articles).where(held)


def _history(run: Run, store: Store) -> list[ModelVersion]:
    with store.database.connect() as db:
        return collection.history(db, run.collection)


def _curated(store: Store, key: str) -> lineage.Curated:
    return stored.model_of(store, key), stored.table_of(store, key)


def _outputs(
    store: Store, tables: dict[str, pd.DataFrame], figures: dict[str, str], page: str
) -> dict[str, str]:
    files = {f"{name}.csv": write_table(".csv", table) for name, table in tables.items()}
    files |= {f"{name}.svg": figure.encode() for name, figure in figures.items()}
    files["report.html"] = page.encode()
    return {f"outputs.{name}": store.artefacts.put(content) for name, content in files.items()}
