from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import AddArticles, CatchUp, GatherCorpus, ReadNews, ReadNewsFile
from nia.infra import collection, listing
from nia.infra.database import now
from nia.infra.entries import Entries, spare_id
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.schema import articles, entries, file_rows
from nia.infra.store import Run, Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.news.articles import LAYOUT, read_articles
from nia.workers.news.corpus import in_scope, kept, learning_period, repeated, sample

VERSION = 2
ROWS_A_PAGE = 2000


@handles(ReadNews)
def read_news(job: ReadNews, store: Store) -> Outcome:
    run = store.run(job.run)
    unread = [at for at, key in enumerate(_file_keys(run)) if store.product(key) is None]
    jobs = [ReadNewsFile(run=job.run, position=at) for at in unread]
    return Outcome(jobs=jobs, pins={"files": _file_keys(run)})


@handles(ReadNewsFile)
def read_news_file(job: ReadNewsFile, store: Store) -> Outcome:
    run = store.run(job.run)
    upload, key = run.request.news[job.position], _file_keys(run)[job.position]
    table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
    revisions: dict[int, int] = {}

    def readable() -> Iterator[dict[str, Any]]:
        for row, article in read_articles(
            table, upload.timezone or run.pins["zone"], collected=bool(run.collection)
        ):
            revisions[row] = article["revision"]
            yield article | {"received": now()}

    store.stage(articles, readable())
    if not revisions:
        table.refuse_problems()
    rows = (
        {"key": key, "row": row, "revision": revisions.get(row), "problem": table.problems.get(row)}
        for row in (*revisions, *table.problems)
    )
    store.stage(file_rows, rows)
    return Outcome(products={key: len(revisions) + len(table.problems)})


@handles(AddArticles)
def add_articles(job: AddArticles, store: Store) -> Outcome:
    run = store.run(job.run)
    files = _file_keys(run)
    page = (
        sa.select(
            *file_rows.c["row", "problem"],
            *articles.c["id", "revision", "title", "wording", "published", "date_only"],
            sa.func.substr(articles.c.body, 1, listing.OPENING).label("body"),
        )
        .outerjoin_from(file_rows, articles)
        .where(file_rows.c.key == "".join(files[job.position :][:1]), file_rows.c.row > job.after)
    )
    rows = store.database.rows(page.order_by(file_rows.c.row).limit(ROWS_A_PAGE))
    totals = _totals(run, store) if job.position == len(files) else {}

    def add(db: sa.Connection) -> Outcome:
        is_first = job == AddArticles(run=job.run)
        profile = run.request.model_copy(update={"news": ()}) if is_first else None
        into = collection.opened(db, run.collection, profile)
        if job.position == len(files):
            return Outcome(pins=totals, jobs=into.due_fit(db) or [CatchUp(run=into.run)])
        ids = [id for row in rows if row.id for id in (row.id, spare_id(row._asdict()))]
        history = Entries(db, into.name, ids)
        fates = [row.problem or history.backfill(row._asdict()) for row in rows]
        history.save()
        name = run.request.news[job.position].name
        added = ("new", "renamed", "correction", "repeat")
        counts = Counter(fate for fate in fates if fate in added)
        aside = [(name, row.row, f) for row, f in zip(rows, fates, strict=True) if f not in added]
        place = (job.position, rows[-1].row) if len(rows) == ROWS_A_PAGE else (job.position + 1, -1)
        return Outcome(
            pins={f"added.{job.position}.{job.after}": {"counts": counts, "set_aside": aside}},
            jobs=[AddArticles(run=job.run, position=place[0], after=place[1])],
        )

    return Outcome(change=add)


def _totals(run: Run, store: Store) -> dict[str, Any]:
    pages = run.pinned("added").values()
    counts = sum((Counter(page["counts"]) for page in pages), Counter[str]())
    aside = sorted(row for page in pages for row in page["set_aside"])
    said = {
        "new": counts["new"] + counts["renamed"],
        "corrected": counts["correction"],
        "there already": counts["repeat"],
        "set aside": len(aside),
    }
    tables = {"set_aside": pd.DataFrame(aside, columns=["file", "row", "reason"])} if aside else {}
    return output_pins(store, tables, {}) | {
        "imported": {"counts": counts, "set_aside": aside},
        "outcome": ", ".join(f"{n:,} {fate}" for fate, n in said.items() if n or fate == "new"),
    }


@handles(GatherCorpus)
def gather_corpus(job: GatherCorpus, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.news
    predicts = run.request.purpose == "prediction"
    learning = bool(run.study.topics or predicts) and run.study.point_in_time
    snapshot, source = run.request.snapshot, list[object](_file_keys(run))
    if snapshot:
        source = [snapshot.through, run.pins["zone"], run.study.point_in_time]
    key = fingerprint("members", VERSION, source, run.study.news, learning)
    if pins := store.product(key):
        return Outcome(pins=pins)
    readable, bad = _collected(run, store) if run.collection else _filed(run, store)
    if readable.empty:
        raise InputError(f"There are no articles in {run.collection or run.request.news[0].name}.")
    scope = readable[in_scope(readable, run.study.news, run.pins["zone"])]
    originals = repeated(scope)
    repeats = scope.loc[originals.index, ["file", "row", "id"]].assign(
        reason="repeats " + originals
    )
    revisions = sorted(scope["revision"].drop(originals.index).tolist())
    corpus = kept(store, revisions)
    counts = {
        "read": len(readable) + sum(map(len, bad)),
        "readable": len(readable),
        "in_scope": len(scope),
        "distinct": len(revisions),
    }
    pins = {
        "corpus": corpus,
        "news_counts": counts,
        "set_aside.news": store.artefacts.put_frame(pd.concat([*bad, repeats], ignore_index=True)),
    }
    if learning:
        setting = "[predict] test_from" if predicts else "point_in_time"
        early, last = learning_period(
            scope.drop(originals.index), learning, run.pins["zone"], setting
        )
        pins |= {"early": kept(store, early), "learnt_through": last.isoformat()}
        counts["later"] = len(revisions) - len(early)
    learnt = sample(early if learning else revisions)
    pins["learning"] = corpus if learnt == revisions else kept(store, learnt)
    return Outcome(products={key: pins}, pins=pins)


_DESCRIBED = articles.c["revision", "id", "published", "date_only", "category", "wording", "title"]


def _filed(run: Run, store: Store) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The readable rows of the study's files, and the others."""
    good, bad = [], []
    for upload, key in zip(run.request.news, _file_keys(run), strict=True):
        rows = sa.select(sa.literal(upload.name).label("file"), file_rows.c.row)
        rows = rows.where(file_rows.c.key == key).order_by(file_rows.c.row)
        good.append(store.frame(rows.join_from(file_rows, articles).add_columns(*_DESCRIBED)))
        problems = rows.add_columns(file_rows.c.problem.label("reason"))
        bad.append(store.frame(problems.where(file_rows.c.revision.is_(None))))
    return pd.concat(good, ignore_index=True), bad


def _collected(run: Run, store: Store) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    assert run.request.snapshot
    held = sa.select(*_DESCRIBED).join_from(entries, articles).order_by(entries.c.id)
    standing = collection.as_first_told if run.study.point_in_time else collection.held
    held = held.where(standing(run.collection, run.request.snapshot.through))
    return store.frame(held).assign(file=run.collection, row=None), []


def _file_keys(run: Run) -> list[str]:
    return [
        fingerprint("news", VERSION, upload, run.pins["zone"], bool(run.collection))
        for upload in run.request.news
    ]
