"""The part that mends what a fault left undone, and trims what has aged."""

import logging
import time
from itertools import count

from nia.infra import announcements, retention
from nia.infra.broker import ENRICHED
from nia.producers import service

PAUSE = 0.25
TRIM_SECONDS = 60
log = logging.getLogger(__name__)


def serve() -> None:
    store, broker = service.connected("sweep")
    ticks, trimmed = count(), time.monotonic()

    def step() -> float:
        nonlocal trimmed
        if next(ticks) % 4 == 0:
            broker.publish(store.ledger.sweep(broker.depth))
            broker.relay_models(store.database)
        if time.monotonic() - trimmed > TRIM_SECONDS:
            trimmed = time.monotonic()
            retention.trim(store.database)
            broker.shorten()
        relayed, last = broker.relayed(), store.database.rows(announcements.LAST)[0][0]
        if relayed > last:  # it would refuse every announcement until the store had caught up
            log.warning("%s is another store's, so it is renamed %s:old.", ENRICHED, ENRICHED)
            broker.redis.rename(ENRICHED, f"{ENRICHED}:old")
        is_behind = relayed < last and broker.relay(store.database) == announcements.PAGE
        return 0 if is_behind else PAUSE

    service.repeat(step)
