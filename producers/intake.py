"""Where the three ways in meet: articles are stored with their first job, in one commit."""

import logging
from collections.abc import Sequence

from nia.contracts.stream import Receipt
from nia.infra import collection, monitor, settings
from nia.infra.broker import Broker
from nia.infra.database import Database, now
from nia.infra.entries import Entries, Row
from nia.infra.ledger import enqueue
from nia.infra.schema import articles

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, database: Database, broker: Broker) -> None:
        self.database, self.broker, self.max_backlog = database, broker, settings.max_backlog()

    def is_full(self) -> bool:
        return bool(self.database.rows(monitor.BACKLOG)[0][0] >= self.max_backlog)

    def accept(self, name: str, changes: Sequence[Row | str]) -> list[Receipt | None]:
        """Store articles, and deletions by id. None is for a deletion of an unknown article."""
        rows = [{**c, "received": now()} for c in changes if not isinstance(c, str)]
        ids = [change if isinstance(change, str) else change["id"] for change in changes]
        with self.database.transaction({articles: rows}) as db:
            into = collection.opened(db, name) if rows else collection.find(db, name)
            if not into:
                return [None] * len(changes)
            history = Entries(db, name, ids)
            receipts = history.push(changes)
            jobs = enqueue(db, into.enriching(history.save(), live=True))
        self.broker.publish(jobs)
        if traces := [r.trace for r in receipts if r and r.status != "repeat"]:
            log.info("stored", extra={"collection": name, "traces": traces})
        return receipts
