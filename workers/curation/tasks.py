from datetime import UTC, datetime, time
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import (
    AdoptTopics,
    CompareTopics,
    EditTopics,
    ExploreTopics,
    SampleCollection,
)
from nia.infra import collection, funnel
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.schema import articles, assignments, entries
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.curation import lineage, pictures
from nia.workers.curation.atlas import atlas
from nia.workers.curation.survey import Survey
from nia.workers.curation.versions import adopted, history, key_of
from nia.workers.news.corpus import MOST_LEARNT, kept, repeated
from nia.workers.topics import stored

VERSION = 2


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
    if not store.product(key := run.pins["topics"])["ids"]:
        raise InputError(
            f"{run.collection} has too few articles that are alike to find a topic. Add news. "
            "Until then, a study can select articles by what they are about."
        )
    past, counts = history(run, store), stored.learning_counts(run, store)[1]
    old = _curated(store, past[-1].model) if past else None
    named = store.product(past[-1].model)["named"] if past else []
    next_id = 1 + max((topic.topic for version in past for topic in version.new), default=-1)
    model, table = lineage.continued(_curated(store, key), old, counts, next_id, named)
    product = stored.product(
        store,
        model,
        table,
        named=named,
        tried=[{"topics": row["topics"], "c_v": row["c_v"]} for row in run.pins.get("tried", ())],
        words=store.artefacts.put(" ".join(model.space.spelt(counts)).encode()),
    )
    through = run.study.news.last
    change = f"fitted on {counts.body.shape[0]:,} articles" + f", through {through}" * bool(through)
    method = run.study.topics.settings
    return adopted(job, store, past, product, change=change, method=method, through=through)


@handles(EditTopics)
def edit_topics(job: EditTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    past, edit = history(run, store), run.request.edit
    assert edit
    if edit.back_to is not None and not 1 <= edit.back_to <= len(past):
        raise InputError(f"There is no version {edit.back_to}. See `nia topics history`.")
    base = past[(edit.back_to or 0) - 1]
    product = store.product(base.model)
    if not edit.back_to:
        named = sorted({*product["named"], *(edit.rename or ())[:1]})
        changed = lineage.edited(_curated(store, base.model), edit)
        product |= stored.product(store, *changed, named=named)
        if not (edit.merge and changed[0].prior):  # in a mixture, a merger can outweigh a third
            key, into = key_of(run.collection, product), dict.fromkeys(edit.merge, *edit.merge[:1])
            known = sa.select(*assignments.c["revision", "topic"]).filter_by(key=base.model)
            rows = store.database.rows(known)
            store.stage(
                assignments, ({"key": key, "revision": r, "topic": into.get(t, t)} for r, t in rows)
            )
    said = {"change": str(edit), "method": base.method, "through": base.through}
    return adopted(job, store, past, product, **said)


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
    version = next(v for v in reversed(history(run, store)) if v.model == model)
    if facts["tried"]:
        tried = pd.DataFrame(facts["tried"]).assign(series=version.method.method)
        figures["coherence"] = pictures.coherence_chart(tried)
    page = render(
        "atlas.html",
        version=version,
        articles=len(named),
        outside=len(named) - tables["topics"]["size"].sum(),
        figures=figures,
        topics=topics,
    )
    ids = dict(zip(named["revision"].tolist(), named["id"].tolist(), strict=True))
    for topic in topics:
        topic["typical"] = [ids[article["revision"]] for article in topic["typical"]]
    browsed = {"arrays": facts["model"], "articles": len(named), "topics": topics}
    pins = _outputs(store, tables, figures, page) | {"atlas": store.artefacts.put_json(browsed)}
    return Outcome(products={key: pins}, pins=pins)


@handles(CompareTopics)
def compare_topics(job: CompareTopics, store: Store) -> Outcome:
    run = store.run(job.run)
    scores, rows = {row["key"]: row for row in run.pins["tried"]}, []
    for at, (method, key) in enumerate(
        zip(run.request.methods, run.pins["candidates"], strict=True)
    ):
        row: dict[str, Any] = {
            "method": str(method),
            "series": str(method.model_copy(update={"count": ()})),
        }
        if key in scores:
            row |= scores[key] | {"seconds": store.product(key)["seconds"]}
            words = stored.table_of(store, key)["words"][1:]
            row["sample"] = words.iloc[:: max(len(words) // 8, 1)].head(8).tolist()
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


def _held(run: Run, *columns: str) -> funnel.Query:
    assert run.request.snapshot
    held = collection.held(run.collection, run.request.snapshot.through)
    return sa.select(*articles.c[columns]).join_from(entries, articles).where(held)


def _curated(store: Store, key: str) -> lineage.Curated:
    return stored.model_of(store, key), stored.table_of(store, key)


def _outputs(
    store: Store, tables: dict[str, pd.DataFrame], figures: dict[str, str], page: str
) -> dict[str, str]:
    files = {f"{name}.svg": figure for name, figure in figures.items()}
    return output_pins(store, tables, files | {"report.html": page})
