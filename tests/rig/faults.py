"""Break a deployment in every way while news arrives, and report what came of the news."""

import json
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, pairwise

import httpx
import psutil
import redis

from rig.servers import wait_until
from rig.site import PLANTED, Listener, Site

POISON = {"id": "poison", "published": "2011-06-01T12:00:00Z", "title": "POISON in the feed"}


def faults(site, postgres):
    def kill(*parts):
        def fault():
            for words in parts:
                (part,) = wait_until(lambda words=words: site.part(words), 30)
                for process in (part, *part.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()

        return fault

    def wipe():
        # What only the broker holds, nia has not accepted. Send that on by HTTP, as upstream would.
        with site.redis() as client:
            wait_until(lambda: not (client.xlen("nia:news") or client.llen("nia.intake")), 120)
            client.flushall()

    def restart_postgres():
        postgres.stop()
        time.sleep(2)
        postgres.start()

    queues = "cpu.live", "gpu.live", "cpu", "gpu"
    return {
        **{f"kill -9 the {queue} worker": kill(f"--queues {queue} ") for queue in queues},
        "kill -9 the bridges": kill("bridge stream", "bridge queue"),
        "kill -9 the API and the sweep": kill("cli api", "cli sweep"),
        "kill -9 the broker": kill("-server"),
        "wipe the broker": wipe,
        "restart PostgreSQL": restart_postgres,
        "an article that kills its worker": lambda: None,
    }


def insist(send, articles):
    """An upstream system sends again until it is told that they arrived."""
    while True:
        try:
            reply = send(articles)
            if reply is None or reply.status_code == 202:
                return
            assert reply.status_code in (429, 503), reply.text
        except httpx.TransportError, redis.RedisError:
            pass
        time.sleep(0.2)


def survive(folder, postgres, articles, *, one_at_a_time):
    """Each fault strikes while its share of the articles is in flight.

    With `one_at_a_time`, each is followed by the wait until that share is announced.
    """
    poisoned = folder / "poisoned"
    poisoned.touch()
    settings = {"NIA_DATABASE_URL": postgres.new_database(), "PLANTED_POISON": str(poisoned)}
    with Site(folder, **settings, **PLANTED).up() as site, Listener(site) as listener:
        every, ways, seconds = (
            faults(site, postgres),
            cycle((site.post, site.xadd, site.enqueue)),
            {},
        )

        def announced(some):
            return all(("wire", article["id"]) in listener.first for article in some)

        for at, (name, fault) in enumerate(every.items()):
            share = articles[at :: len(every)]
            middle = len(share) // 2
            sent = [*share[:middle], POISON, *share[middle:]] if "article" in name else share
            for start in range(0, len(sent), size := -(-len(sent) // 6)):
                insist(next(ways), sent[start : start + size])
            time.sleep(0.1)
            struck = time.monotonic()
            fault()
            if one_at_a_time:
                wait_until(lambda share=share: announced(share), 180, 0.1)
                times = sorted(listener.first["wire", article["id"]] for article in share)
                times = [struck, *(t for t in times if t > struck)]
                pauses = [b - a for a, b in pairwise(times)]
                seconds[name] = max(pauses, default=0), times[-1] - struck
        wait_until(lambda: announced(articles), 180, 0.1)
        wait_until(lambda: site.status()["dead_letters"], 120, 0.5)
        dead = [job["articles"] for job in json.loads(site.nia("jobs", "--json"))["jobs"]]
        poisoned.unlink()
        site.nia("jobs", "retry")
        wait_until(lambda: announced([POISON]), 60)
        heard = list(listener.heard)
        return {
            "seconds": seconds,
            "dead": dead,
            "stored": Counter((article["id"], article["revision"]) for article in site.export()),
            "announced": Counter(a["id"] for a in heard if a["kind"] != "backfill"),
            "sequences": [article["sequence"] for article in heard],
            "log": (folder / "log").read_text(),
        }
