from collections import defaultdict
from itertools import chain, groupby
from operator import itemgetter

import sqlalchemy as sa

from nia.contracts.messages import Announce, CatchUp, LinkArticles, MatchStudies
from nia.contracts.stream import Enrichment
from nia.infra import announcements, collection, funnel, schema
from nia.infra.ledger import Outcome
from nia.infra.schema import entries, jobs
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.workers.stream.precedents import counted_by
from nia.workers.stream.results import enrichments, topics_of

ENTRIES_A_PAGE = 2000

_later = entries.alias()
_ANNOUNCEABLE = (
    sa.select(entries.c.id, entries.c.revision, entries.c.kind, schema.announcements.c.enrichment)
    .outerjoin_from(
        entries, schema.announcements, schema.announcements.c.sequence == entries.c.announcement
    )
    .where(
        entries.c.revision.in_(sa.bindparam("revisions", expanding=True)),
        entries.c.collection + "" == sa.bindparam("name"),  # so the index of revisions is used
        entries.c.kind != "retraction",
        entries.c.enriched_with != sa.bindparam("settings"),
        entries.c.superseded_by.is_(None) | entries.c.announcement.is_(None),
        # A correction can overtake its original, which must then not have the last word.
        ~sa.exists().where(
            _later.c.collection == entries.c.collection,
            _later.c.article == entries.c.article,
            _later.c.edition > entries.c.edition,
            _later.c.announcement.is_not(None),
        ),
    )
    .order_by(entries.c.id)
)
_ENRICHED = entries.update().where(entries.c.id.in_(sa.bindparam("ids", expanding=True)))


@handles(MatchStudies)
def match_studies(job: MatchStudies, store: Store) -> Outcome:
    precedents = collection.read(store.database, store.run(job.run).collection).precedents
    articles = list(chain.from_iterable(funnel.texts(store, job.revisions)))
    impact = defaultdict(list)
    topics = topics_of(store, job.pins.get("topics"), job.revisions)
    for precedent in precedents:
        pairs = sorted(counted_by(precedent, articles, topics, store))
        for revision, own in groupby(pairs, itemgetter(0)):
            past = precedent.impact.model_copy(update={"tickers": [ticker for _, ticker in own]})
            impact[str(revision)].append(past.model_dump(mode="json"))
    return Outcome(pins={"impact": impact})


@handles(Announce)
def announce(job: Announce, store: Store) -> Outcome:
    run = store.run(job.run, job.pins)
    results = enrichments(run, store, job.revisions)

    def number(db: sa.Connection) -> Outcome:
        into = collection.existing(db, run.collection)
        if (into.run, into.model) != (job.run, job.pins.get("topics")):  # changed on the way here
            return Outcome(jobs=into.enriching(job.revisions, live=job.live))
        wanted = {"revisions": job.revisions, "name": into.name, "settings": into.settings}
        rows, found = db.execute(_ANNOUNCEABLE, wanted).all(), []
        for entry, revision, kind, announced in rows:
            before = announced and Enrichment.model_validate_json(announced)
            if not before:
                found.append((entry, kind, results[revision]))
                continue
            again = results[revision].model_copy(update={"impact": before.impact})
            # A refit leaves most articles in their topics, and those are not told again.
            if again.model_copy(update={"versions": before.versions}) != before:
                found.append((entry, "backfill", again))
        announcements.append(db, found)
        db.execute(_ENRICHED, {"ids": [row.id for row in rows], "enriched_with": into.settings})
        return Outcome(jobs=into.due_fit(db))

    return Outcome(change=number)


@handles(CatchUp)
def catch_up(job: CatchUp, store: Store) -> Outcome:
    if job.waits_on:
        return Outcome(jobs=[job.model_copy(update={"waits_on": None})])
    into = collection.read(store.database, store.run(job.run).collection)
    behind = sa.select(entries.c.id, entries.c.revision).where(
        collection.held(into.name),
        entries.c.id > job.after,
        entries.c.enriched_with != into.settings,
        entries.c.imported | entries.c.announcement.is_not(None),  # the rest have live jobs
    )
    if not job.linked:  # after a refit, they are linked already
        behind = behind.where(~entries.c.enriched_with.startswith(f"{into.run} "))
    page = store.database.rows(behind.order_by(entries.c.id).limit(ENTRIES_A_PAGE))
    dead = store.values(sa.select(jobs.c.message).filter_by(run=into.run, state="dead"))
    poison = {revision for message in dead for revision in message.get("revisions", ())}
    revisions = [revision for _, revision in page if revision not in poison]
    if job.linked:
        batches = into.enriching(revisions, live=False)
    else:
        batches = LinkArticles.covering(into.run, revisions, ENTRIES_A_PAGE // 4)
    if len(page) == ENTRIES_A_PAGE:
        is_neural = (
            job.linked and into.profile.study.live.sentiment and into.profile.scorer.is_neural
        )
        following = {
            "after": page[-1].id,
            "linked": job.linked,
            "waits_on": "gpu" if is_neural else None,
        }
        more = [CatchUp.model_validate({"run": into.run} | following)]
    else:
        more = [] if job.linked else [CatchUp(run=into.run, linked=True)]
    return Outcome(jobs=batches + more)
