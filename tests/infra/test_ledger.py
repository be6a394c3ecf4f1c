from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from nia.contracts.errors import RunError
from nia.contracts.messages import JoinScores, LinkArticles, SplitTexts
from nia.contracts.requests import ScoreRequest, Upload
from nia.infra import ledger as module
from nia.infra import schema
from nia.infra.ledger import Outcome
from nia.infra.store import Store

REQUEST = ScoreRequest(texts=Upload(name="a.csv", key="0"), out="b.csv")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def start(ledger):
    run, (job,) = ledger.submit(REQUEST)
    return run, job


def fan_out(ledger, *batches):
    run, job = start(ledger)
    jobs = [LinkArticles(run=run, revisions=batch) for batch in batches]
    return run, ledger.complete(ledger.claim(*job), Outcome(jobs=jobs))


def test_the_migrations_give_the_schema(store):
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    scripts = ScriptDirectory(Path(schema.__file__).with_name("migrations"))
    assert scripts.get_current_head() == schema.REVISION


def test_a_store_from_a_newer_release_is_left_alone(store, tmp_path):
    store.database.rows(sa.text("UPDATE alembic_version SET version_num = '9999' RETURNING 1"))
    with pytest.raises(RunError, match="Upgrade nia"):
        Store(tmp_path)


def test_a_message_delivered_twice_is_claimed_once(store):
    _, job = start(store.ledger)
    assert store.ledger.claim(*job)
    assert store.ledger.claim(*job) is None


def test_the_same_request_joins_its_unfinished_run(store):
    run, _ = start(store.ledger)
    assert store.ledger.submit(REQUEST) == (run, [])


def test_the_last_batch_to_close_starts_the_next_step(store):
    run, (first, second) = fan_out(store.ledger, (1,), (2,))
    assert store.ledger.complete(store.ledger.claim(*second), Outcome()) == []
    (following,) = store.ledger.complete(store.ledger.claim(*first), Outcome())
    assert following.message == JoinScores(run=run)
    store.ledger.complete(store.ledger.claim(*following), Outcome())
    assert store.ledger.state(run) == ("done", None)


def test_an_attempt_that_lost_its_lease_commits_nothing(store, monkeypatch):
    monkeypatch.setattr(module, "LEASE", timedelta(0))
    run, job = start(store.ledger)
    stale = store.ledger.claim(*job)
    (again,) = store.ledger.sweep(run, lambda queue: False)
    fresh = store.ledger.claim(*again)
    assert store.ledger.complete(stale, Outcome(products={"key": "stale"})) == []
    store.ledger.complete(fresh, Outcome(products={"key": "fresh"}))
    assert store.product("key") == "fresh"


def test_an_outcome_that_cannot_be_written_leaves_no_part(store):
    _, job = start(store.ledger)
    writes = {
        schema.products: [{"key": "key", "value": 1}],
        schema.members: [{"key": "corpus", "revision": 404}],
    }
    with pytest.raises(sa.exc.IntegrityError):
        store.ledger.complete(store.ledger.claim(*job), Outcome(writes=writes))
    assert store.product("key") is None


def test_an_unclaimed_job_is_published_again_only_if_its_queue_is_empty(store, monkeypatch):
    monkeypatch.setattr(module, "UNCLAIMED", timedelta(0))
    run, job = start(store.ledger)
    assert store.ledger.sweep(run, lambda queue: False) == []
    assert store.ledger.sweep(run, lambda queue: True) == [job]


def drain(ledger, waiting, poison):
    done = []
    while waiting:
        job = waiting.pop()
        if lease := ledger.claim(*job):
            revisions = getattr(job.message, "revisions", ())
            if poison.intersection(revisions):
                waiting += ledger.fail(lease, "boom")
            else:
                done += revisions
                waiting += ledger.complete(lease, Outcome())
    return sorted(done)


def test_a_failing_batch_is_halved_down_to_the_article_at_fault(store):
    run, waiting = fan_out(store.ledger, tuple(range(10)))
    assert drain(store.ledger, waiting, {6}) == [0, 1, 2, 3, 4, 5, 7, 8, 9]
    (dead,) = store.values(sa.select(schema.jobs.c.message).filter_by(state="dead"))
    assert dead["revisions"] == [6]
    assert store.ledger.state(run) == ("done", None)


def test_a_fault_that_every_article_meets_fails_the_run(store):
    run, waiting = fan_out(store.ledger, tuple(range(100)))
    drain(store.ledger, waiting, set(range(100)))
    state, error = store.ledger.state(run)
    assert state == "failed" and "boom" in error


def test_stopped_workers_are_not_counted_against_a_job(store):
    run, job = start(store.ledger)
    for _ in range(module.MAX_FAILURES + 1):
        assert store.ledger.claim(*job)
        store.ledger.release()
        (job,) = store.ledger.sweep(run, lambda queue: True)
    assert job.message == SplitTexts(run=run)
