from functools import cache, lru_cache
from itertools import chain
from typing import Any

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import FindChains, LinkArticles, PlanMentions, ReadCompanies
from nia.contracts.requests import Upload
from nia.contracts.study import Entities
from nia.infra import funnel
from nia.infra.exchanges import local_zone
from nia.infra.ledger import Outcome
from nia.infra.schema import linked, mentions
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.entities.chains import chains
from nia.workers.entities.companies import DIRECTORY, LAYOUT, chosen_tickers, read_companies
from nia.workers.entities.mentions import linker_for, mentions_in

VERSION = 3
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
    among = funnel.on_topic(run) if run.study.entities.match == "all" else funnel.corpus(run)
    done = sa.select(linked.c.revision).filter_by(key=run.pins["mentions"])
    return Outcome(jobs=LinkArticles.covering(job.run, store.values(among.except_(done)), BATCH))


@handles(LinkArticles)
def link_articles(job: LinkArticles, store: Store) -> Outcome:
    run = store.run(job.run)
    pins, entities = run.pins, run.study.entities
    if "mentions" not in pins:  # a collection's profile holds none
        upload = run.request.companies or _directory(store)
        pins, *_ = _chosen(store, upload, entities, run.study.market.exchange)
    linker, key = linker_for(store.artefacts, *pins["companies"]), pins["mentions"]
    always = pins["tickers"] if entities.match == "all" else ()
    revisions = funnel.lacking(store, linked, key, job.revisions)
    articles = list(chain.from_iterable(funnel.texts(store, revisions)))
    rows = [
        {"key": key, "revision": article.revision, "time": int(article.published.timestamp())}
        | found._asdict()
        for article, own in zip(articles, mentions_in(linker, articles, always), strict=True)
        for found in own
    ]
    return Outcome(
        writes={linked: [{"key": key, "revision": r} for r in revisions], mentions: rows},
        pins=pins if job.then else {},
    )


@handles(FindChains)
def find_chains(job: FindChains, store: Store) -> Outcome:
    run = store.run(job.run)
    study, selecting = run.study, ["corpus", "mentions", "tickers"]
    if study.entities.match == "all":
        selecting += ["about", "topics", "early"]
    given = (
        [run.pins.get(name) for name in selecting],
        study.entities.match == "all" and study.topics,
    )
    key = fingerprint("chains", VERSION, study.entities, given)
    found = store.product(key) or store.artefacts.put_frame(chains(run, store))
    return Outcome(products={key: found}, pins={"chains": found, "chains key": key})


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
    wanted = entities.tickers or () if "cik" in table.frame else ()
    companies = read_companies(table, wanted)
    tickers, everyone = chosen_tickers(companies, entities, exchange), entities.match == "all"
    pins = {
        "companies": [upload.name, upload.key, exchange or "", *wanted],
        "tickers": tickers if everyone or entities.tickers or entities.sector else [],
        "mentions": fingerprint("mentions", VERSION, companies, exchange, everyone and tickers),
    }
    sectors = pd.Series({company.ticker: company.sector for company in companies}, name="sector")
    tables = {"set_aside.companies": table.set_aside(), "sectors": sectors.to_frame()}
    return pins, tickers, {name: store.artefacts.put_frame(t) for name, t in tables.items()}
