from datetime import UTC, datetime
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import GatherCorpus, ReadNews, ReadNewsFile
from nia.infra.ledger import Outcome
from nia.infra.schema import articles, file_rows, members
from nia.infra.store import Run, Store, records
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.news.articles import LAYOUT, read_articles
from nia.workers.news.corpus import in_scope, repeated

VERSION = 1


@handles(ReadNews)
def read_news(job: ReadNews, store: Store) -> Outcome:
    run = store.run(job.run)
    unread = [at for at, key in enumerate(_file_keys(run)) if store.product(key) is None]
    return Outcome(jobs=[ReadNewsFile(run=job.run, position=at) for at in unread])


@handles(ReadNewsFile)
def read_news_file(job: ReadNewsFile, store: Store) -> Outcome:
    run = store.run(job.run)
    upload, key = run.request.news[job.position], _file_keys(run)[job.position]
    table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
    found = read_articles(table, run.pins["zone"])
    if found.empty:
        table.refuse_problems()
    rows: list[tuple[Any, Any, Any]] = [
        (row, None, problem) for row, problem in table.problems.items()
    ]
    rows += [(row, revision, None) for row, revision in found["revision"].items()]
    return Outcome(
        writes={
            articles: records(found, received=datetime.now(UTC)),
            file_rows: [{"key": key, "row": a, "revision": b, "problem": c} for a, b, c in rows],
        },
        products={key: len(rows)},
    )


@handles(GatherCorpus)
def gather_corpus(job: GatherCorpus, store: Store) -> Outcome:
    run = store.run(job.run)
    assert run.study.news
    key = fingerprint("corpus", VERSION, _file_keys(run), run.study.news)
    if pins := store.product(key):
        return Outcome(pins=pins)
    columns = articles.c["revision", "id", "published", "date_only", "category", "wording", "title"]
    good, bad = [], []
    for upload, file_key in zip(run.request.news, _file_keys(run), strict=True):
        rows = sa.select(sa.literal(upload.name).label("file"), file_rows.c.row).where(
            file_rows.c.key == file_key
        )
        good.append(
            store.frame(
                rows.join_from(file_rows, articles).add_columns(*columns).order_by(file_rows.c.row)
            )
        )
        bad.append(
            store.frame(
                rows.add_columns(file_rows.c.problem.label("reason")).where(
                    file_rows.c.revision.is_(None)
                )
            )
        )
    readable = pd.concat(good, ignore_index=True)
    if readable.empty:
        raise InputError(f"There are no articles in {run.request.news[0].name}.")
    scope = readable[in_scope(readable, run.study.news, run.pins["zone"])]
    originals = repeated(scope)
    repeats = scope.loc[originals.index, ["file", "row", "id"]].assign(
        reason="repeats " + originals
    )
    revisions = sorted(scope["revision"].drop(originals.index).tolist())
    corpus = fingerprint(revisions)
    counts = {
        "read": len(readable) + sum(map(len, bad)),
        "readable": len(readable),
        "in_scope": len(scope),
    }
    pins = {
        "corpus": corpus,
        "news_counts": counts | {"distinct": len(revisions)},
        "set_aside.news": store.artefacts.put_frame(pd.concat([*bad, repeats], ignore_index=True)),
    }
    writes = {members: [{"key": corpus, "revision": revision} for revision in revisions]}
    return Outcome(writes=writes, products={key: pins}, pins=pins)


def _file_keys(run: Run) -> list[str]:
    return [fingerprint("news", VERSION, upload, run.pins["zone"]) for upload in run.request.news]
