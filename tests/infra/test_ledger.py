from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from nia.contracts.errors import RunError
from nia.contracts.messages import JoinScores, LinkArticles, SplitTexts
from nia.contracts.requests import ScoreRequest, Upload
from nia.infra import ledger as module
from nia.infra import retention, schema
from nia.infra.database import Database
from nia.infra.ledger import Outcome
from nia.infra.retention import trim

REQUEST = ScoreRequest(texts=Upload(name="a.csv", key="0"), out="b.csv")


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
    with store.database.transaction() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    url = store.database.engine.url.render_as_string(hide_password=False)
    with pytest.raises(RunError, match="Upgrade nia"):
        Database(tmp_path, None if url.startswith("sqlite") else url)


def test_a_store_of_the_first_format_opens_with_its_results(tmp_path):
    with sa.create_engine(f"sqlite:///{tmp_path}/nia.db").begin() as db:
        alembic = config.Config(attributes={"connection": db})
        alembic.set_main_option("script_location", "nia.infra:migrations")
        command.upgrade(alembic, "0001")
        db.execute(schema.products.insert().values(key="kept", value=7))
    assert Database(tmp_path).rows(schema.products.select()) == [("kept", 7)]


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
    _, job = start(store.ledger)
    stale = store.ledger.claim(*job)
    (again,) = store.ledger.sweep(lambda queue: 1)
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
    _, job = start(store.ledger)
    assert store.ledger.sweep(lambda queue: None) == []
    assert store.ledger.sweep(lambda queue: 1) == []
    assert store.ledger.sweep(lambda queue: 0) == [job]


def drain(ledger, waiting, poison):
    done = []
    while waiting:
        job = waiting.pop()
        if lease := ledger.claim(*job):
            revisions = getattr(job.message, "revisions", ())
            if poison.intersection(revisions):
                waiting += ledger.fail(job.id, "", "boom")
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
        (job,) = store.ledger.sweep(lambda queue: 0)
    assert job.message == SplitTexts(run=run)


def test_batches_that_close_at_the_same_moment_start_the_next_step_once(store):
    run, batches = fan_out(store.ledger, *((n,) for n in range(8)))
    leases = [store.ledger.claim(*job) for job in batches]
    with ThreadPoolExecutor(8) as threads:
        started = list(threads.map(lambda held: store.ledger.complete(held, Outcome()), leases))
    assert [job.message for jobs in started for job in jobs] == [JoinScores(run=run)]


def test_lost_messages_are_published_again_while_the_queue_stays_busy(store, monkeypatch):
    monkeypatch.setattr(module, "UNCLAIMED", timedelta(0))
    _, batches = fan_out(store.ledger, (1,), (2,), (3,))
    assert store.ledger.sweep(lambda queue: 1) == batches[:2]


def test_retrying_a_dead_job_resumes_the_run_that_it_ended(store):
    run, waiting = fan_out(store.ledger, tuple(range(20)))
    done = drain(store.ledger, waiting, set(range(5, 15)))
    assert store.ledger.state(run)[0] == "failed"
    done += drain(store.ledger, store.ledger.retry(), set())
    assert sorted(done) == list(range(20))
    assert store.ledger.state(run) == ("done", None)


def test_old_jobs_are_trimmed_but_dead_letters_stay(store, monkeypatch):
    for age in ("STREAM_JOBS", "STUDY_JOBS"):
        monkeypatch.setattr(retention, age, timedelta(0))
    drain(store.ledger, fan_out(store.ledger, (1, 2))[1], {2})
    trim(store.database)
    assert "dead" in store.values(sa.select(schema.jobs.c.state))
    store.ledger.drop()
    trim(store.database)
    assert store.values(sa.select(schema.jobs.c.state)) == []
