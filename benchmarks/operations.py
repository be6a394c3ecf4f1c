"""Faults, and many workers, on PostgreSQL. `python operations.py [faults] [workers]`"""

import sys
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa
from reuters import replay
from rig.faults import survive
from rig.servers import Postgres, Redis, wait_until
from rig.site import PLANTED, Site

from nia.contracts.messages import LinkArticles
from nia.infra import collection
from nia.infra.broker import Broker
from nia.infra.database import Database
from nia.infra.ledger import OPEN, enqueue
from nia.infra.schema import jobs


def faults(folder, postgres):
    articles = replay()
    report = survive(folder, postgres, articles, one_at_a_time=True)
    print(f"{'Fault':<36}Longest pause  All its articles announced")
    for name, (pause, done) in report["seconds"].items():
        print(f"{name:<36}{pause:11.1f} s{done:12.1f} s")
    ids = [article["id"] for article in articles] + ["poison"]
    print("Stored once:", sum(report["stored"][id, 1] == 1 for id in ids), "of", len(ids))
    print("Announced once:", sum(report["announced"][id] == 1 for id in ids), "of", len(ids))
    print("Dead letters:", report["dead"])


def workers(folder, postgres):
    one, many = (sleepers(folder, postgres.new_database(), count) for count in (1, 32))
    print(f"One worker {one:.2f} jobs a second, 32 workers {many:.1f}: {many / one:.1f} times")


def sleepers(folder, url, count):
    """Jobs a second. Each `nia worker` has one process, and 20 jobs that sleep a second."""
    database, left = Database(folder, url), sa.select(jobs.c.id).where(OPEN).limit(1)
    settings = {"NIA_DATABASE_URL": url, "PLANTED_SLEEP": "1", **PLANTED}
    with Redis() as redis, Site(folder / str(count), NIA_BROKER_URL=redis.url, **settings) as site:
        for _ in range(count):
            site.start("worker", "--queues", "cpu", "--only", "bulk", "--processes", 1)
        wait_until(lambda: sum(line["message"] == "ready" for line in site.log()) == count, 300, 1)
        for each in (3, 20):  # the first round warms them
            start = time.monotonic()
            with database.transaction() as db:
                run = collection.opened(db, "wire").run
                sent = enqueue(db, LinkArticles.covering(run, range(each * count), 1))
            Broker(redis.url).publish(sent)
            wait_until(lambda: not database.rows(left), 300, 0.05)
        return len(sent) / (time.monotonic() - start)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("faults", "workers"):
        with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
            globals()[name](Path(scratch), server)
