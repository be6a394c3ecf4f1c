"""From the Redis stream and the kombu queue into the store.

A message stays on the broker until it is stored or set aside, and is taken in the order in which
it was sent. So a bridge that is killed loses nothing, and its successor resumes at once.
"""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from kombu import Connection
from pydantic import ValidationError
from pydantic_core import from_json
from redis import ResponseError

from nia.contracts.errors import InputError
from nia.contracts.stream import MAX_REQUEST_BYTES, Push
from nia.infra.articles import pushed
from nia.infra.database import now
from nia.infra.entries import Row
from nia.infra.schema import rejects
from nia.producers import service
from nia.producers.intake import Intake
from nia.producers.validation import explain

AT_ONCE = 200
log = logging.getLogger(__name__)


class Source(Protocol):
    name: str

    def take(self) -> Sequence[Any]:
        """The oldest messages, after waiting up to a second for one."""

    def content(self, message: Any) -> object:
        """What should be a `Push`."""

    def raw(self, message: Any) -> bytes: ...

    def acknowledge(self, messages: Sequence[Any]) -> None: ...


class Stream:
    """Every bridge reads as the same consumer, so each starts with what the last one left."""

    name, group = "nia:news", "nia"

    def __init__(self, redis: Any) -> None:
        self.redis = redis

    def take(self) -> Sequence[Any]:
        try:
            return self._read("0") or self._read(">")
        except ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            self.redis.xgroup_create(self.name, self.group, id="0", mkstream=True)
            return []

    def _read(self, start: str) -> Sequence[Any]:
        found = self.redis.xreadgroup(self.group, "bridge", {self.name: start}, AT_ONCE, block=1000)
        return list(found[0][1]) if found else []

    def content(self, message: Any) -> object:
        if not (fields := message[1]):
            raise InputError("it was trimmed from the stream before it was stored")
        _check_size(sum(map(len, fields.values())))
        return {
            k.decode(): from_json(v) if k == b"article" else v.decode() for k, v in fields.items()
        }

    def raw(self, message: Any) -> bytes:
        return b" ".join([message[0], *(b"%b %b" % pair for pair in (message[1] or {}).items())])

    def acknowledge(self, messages: Sequence[Any]) -> None:
        ids = [message[0] for message in messages]
        self.redis.pipeline().xack(self.name, self.group, *ids).xdel(self.name, *ids).execute()


class Queue:
    """Reads kombu's lists in place. Its consumer pops first, and so can lose a message."""

    name = "nia.intake"

    def __init__(self, redis: Any) -> None:
        self.redis = redis
        self.channel: Any = Connection("memory://").channel()  # to open envelopes with
        # kombu keeps a list for each step of priority.
        self.lists = [self.name, *(f"{self.name}\x06\x16{step}" for step in (3, 6, 9))]

    def take(self) -> Sequence[Any]:
        for key in self.lists:
            if found := self.redis.lrange(key, -AT_ONCE, -1):
                return [(key, payload) for payload in reversed(found)]
        self.redis.blmove(self.name, self.name, 1, "RIGHT", "RIGHT")  # waits, and moves nothing
        return []

    def content(self, message: Any) -> object:
        _check_size(len(message[1]))
        content = from_json(self.raw(message))
        if isinstance(article := isinstance(content, dict) and content.get("article"), dict):
            time = article.get("published")
            if isinstance(time, dict):  # as kombu serialises a datetime
                article["published"] = time.get("__value__")
        return content

    def raw(self, message: Any) -> bytes:
        """The body of a kombu envelope; and anything else, such as bare JSON, as it is."""
        try:
            envelope = json.loads(message[1])
            body = self.channel.decode_body(
                envelope["body"], envelope["properties"].get("body_encoding")
            )
            return body if isinstance(body, bytes) else str(body).encode()
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            return bytes(message[1])

    def acknowledge(self, messages: Sequence[Any]) -> None:
        with self.redis.pipeline() as pipe:
            for key, payload in messages:
                pipe.lrem(key, -1, payload)
            pipe.execute()


def carry(source: Source, intake: Intake) -> float:
    """Store the next messages. Past the backlog's limit, they wait on the broker."""
    if intake.is_full():
        return 0.5
    messages, reasons = source.take(), {}
    changes: dict[str, dict[int, Row | str]] = defaultdict(dict)
    for at, message in enumerate(messages):
        try:
            push = Push.model_validate(source.content(message))
            changes[push.collection][at] = (
                pushed(push.article) if push.article else str(push.delete)
            )
        except ValidationError as error:
            reasons[at] = explain(error)
        except InputError as error:
            reasons[at] = str(error)
        except ValueError as error:
            reasons[at] = f"it is not uncompressed JSON in UTF-8: {error}"
    for name, its in changes.items():
        receipts = zip(its, intake.accept(name, list(its.values())), strict=True)
        reasons |= {at: f"{name} has no such article to delete" for at, got in receipts if not got}
    if reasons:
        rows = [_reject(source, messages[at], reason) for at, reason in reasons.items()]
        with intake.database.transaction({rejects: rows}):
            for reason in reasons.values():
                log.warning("set aside", extra={"source": source.name, "reason": reason})
    if messages:
        source.acknowledge(messages)
    return 0


def serve(source: str) -> None:
    store, broker = service.connected(f"{source} bridge")
    intake = Intake(store.database, broker)
    reader = Stream(broker.redis) if source == "stream" else Queue(broker.redis)
    service.repeat(lambda: carry(reader, intake))


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise InputError(f"it is larger than {MAX_REQUEST_BYTES >> 20} MB")


def _reject(source: Source, message: Any, reason: str) -> dict[str, object]:
    raw = source.raw(message)[:MAX_REQUEST_BYTES]
    key = hashlib.sha256(raw).hexdigest()
    return {"key": key, "source": source.name, "received": now(), "reason": reason, "message": raw}
