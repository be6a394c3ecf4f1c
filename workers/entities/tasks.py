from functools import cache, lru_cache
from itertools import chain
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.errors import InputError
from nia.contracts.messages import LinkArticles, PlanMentions, ReadCompanies
from nia.contracts.requests import Upload
from nia.contracts.study import Entities
from nia.infra import funnel
from nia.infra.exchanges import local_zone
from nia.infra.ledger import Outcome
from nia.infra.schema import linked, mentions
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.entities.companies import DIRECTORY, LAYOUT, chosen_tickers, read_companies
from nia.workers.entities.mentions import linker_for, mentions_in

VERSION = 2
BATCH = 1500


@handles(ReadCompanies)
def choose_companies(job: ReadCompanies, store: Store) -> Outcome:
    run = store.run(job.run)
    study, upload = run.study, run.request.companies or _directory(store)
    key = fingerprint("company list", VERSION, upload, study.entities, study.market, study.news)
    if pins := store.product(key):
        return Outcome(pins=pins)
    pins, tickers, tables = _chosen(store, upload, study.entities, study.market.exchange)
    pins = pins | tables | {"zone": local_zone(tickers, study)}
    return Outcome(products={key: pins}, pins=pins)


@handles(PlanMentions)
def plan_mentions(job: PlanMentions, store: Store) -> Outcome:
    run = store.run(job.run)
    if run.study.topics and run.study.topics.ids:
        known = store.product(run.pins["topics"])["ids"]
        if unknown := [topic for topic in run.study.topics.ids if topic not in (-1, *known)]:
            raise InputError(
                f"[topics] ids: there is no topic {unknown[0]} among the {len(known)} found. "
                "A collection's may have been merged or retired. "
                "Choose from `nia topics list`, or from topics.csv of a run without `ids`."
            )
    done = sa.select(linked.c.revision).filter_by(key=run.pins["mentions"])
    return Outcome(
        jobs=LinkArticles.covering(job.run, store.values(funnel.on_topic(run).except_(done)), BATCH)
    )


@handles(LinkArticles)
def link_articles(job: LinkArticles, store: Store) -> Outcome:
    run = store.run(job.run)
    pins, entities = run.pins, run.study.entities
    if job.then:
        upload = run.request.companies or _directory(store)
        pins, *_ = _chosen(store, upload, entities, run.study.market.exchange)
    linker, key = linker_for(store.artefacts, *pins["companies"]), pins["mentions"]
    always = pins["tickers"] if entities.match == "all" else ()
    revisions = funnel.lacking(store, linked, key, job.revisions)
    rows = [
        {"key": key, "revision": article.revision, **found._asdict()}
        for article in chain.from_iterable(funnel.texts(store, revisions))
        for found in mentions_in(linker, article.title, article.body, article.published, always)
    ]
    return Outcome(
        writes={linked: [{"key": key, "revision": r} for r in revisions], mentions: rows},
        pins=pins if job.then else {},
    )


def warm_up(store: Store) -> None:
    pins, *_ = _chosen(store, _directory(store), Entities(), None)
    linker_for(store.artefacts, *pins["companies"])


@cache
def _directory(store: Store) -> Upload:
    return Upload(name=DIRECTORY.name, key=store.artefacts.put(DIRECTORY.read_bytes()))


@lru_cache(maxsize=32)
def _chosen(
    store: Store, upload: Upload, entities: Entities, exchange: str | None
) -> tuple[dict[str, Any], list[str], dict[str, str]]:
    """The pins that linking needs, the chosen tickers, and the pins that only a study needs."""
    table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
    companies = read_companies(table)
    tickers, everyone = chosen_tickers(companies, entities, exchange), entities.match == "all"
    pins = {
        "companies": [upload.name, upload.key],
        "tickers": tickers if everyone or entities.tickers or entities.sector else [],
        "mentions": fingerprint("mentions", VERSION, companies, everyone and tickers),
    }
    sectors = pd.Series({company.ticker: company.sector for company in companies}, name="sector")
    tables = {"set_aside.companies": table.set_aside(), "sectors": sectors.to_frame()}
    return pins, tickers, {name: store.artefacts.put_frame(t) for name, t in tables.items()}
