"""`nia status`."""

from collections import defaultdict

from rich.table import Column

from nia.contracts.errors import RunError
from nia.contracts.status import Status, duration
from nia.infra import monitor
from nia.infra.broker import Broker
from nia.infra.deployment import running_broker
from nia.infra.store import configured_store
from nia.producers.terminal import console, table


def gather() -> Status:
    status = monitor.status(configured_store().database)
    if not (url := running_broker()):
        return status
    return with_workers(status, Broker(url))


def with_workers(status: Status, broker: Broker, *, ask: bool = True) -> Status:
    """To `ask` takes the second that workers have to answer in."""
    try:
        broker.wait(0)
    except RunError as error:
        return status.model_copy(update={"broker": str(error)})
    workers = defaultdict(list)
    answers = broker.app.control.inspect().active_queues() if ask else None
    for name, queues in sorted((answers or {}).items()):
        for queue in queues:
            workers[queue["name"]].append(name)
    return status.model_copy(update={"broker": "up", "workers": dict(workers)})


def show(status: Status) -> None:
    print(f"Broker: {status.broker}")
    queues = table("Queue", *_numbers("Workers", "Waiting", "Running", "Oldest job"))
    for name, queue in status.queues.items():
        counts = len(status.workers.get(name, ())), queue.waiting, queue.running
        queues.add_row(name, *(f"{n:,}" for n in counts), duration(queue.oldest_seconds or None))
    console().print(queues)
    if status.latency:
        stages = table("Last 5 minutes", "Queue", *_numbers("Jobs", "Median", "p99"))
        for row in status.latency:
            stages.add_row(
                row.stage, row.queue, f"{row.jobs:,}", *map(duration, (row.median, row.p99))
            )
        console().print(stages)
    if status.collections:
        feeds = table("Collection", *_numbers("Articles", "Since a push"), "Topic model")
        for name, feed in status.collections.items():
            model = feed.topic_model or "none yet"
            feeds.add_row(name, f"{feed.articles:,}", duration(feed.silent_seconds), model)
        console().print(feeds)
    show_standing(status)
    print(f"Pushed articles waiting: {status.backlog:,}. Last sequence: {status.sequence}.")
    hint = " See `nia jobs`." if status.dead_letters or status.set_aside else ""
    print(f"Dead letters: {status.dead_letters:,}. Messages set aside: {status.set_aside:,}.{hint}")


def show_standing(status: Status, *, or_say_none: bool = False) -> None:
    studies = table("Standing study", "Every", Column("File", overflow="fold"), "Last rerun")
    for name, study in status.standing.items():
        studies.add_row(name, duration(study.seconds), study.path, study.error or "fine")
    if status.standing:
        console().print(studies)
    elif or_say_none:
        print("There is no standing study. `nia standing add` makes one.")


def _numbers(*names: str) -> list[Column]:
    return [Column(name, justify="right") for name in names]
