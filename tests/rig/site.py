"""A deployment, driven as its users drive it: by commands, HTTP and the broker."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import redis
from kombu import Connection

from nia.infra.deployment import free_port
from rig.servers import listens, wait_until

NIA = Path(sys.executable).with_name("nia")
PLANTED = {"PYTHONPATH": str(Path(__file__).with_name("planted"))}


class Site:
    def __init__(self, folder, **settings):
        self.folder, self.started, self.port = Path(folder), [], free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = os.environ | {"NIA_HOME": str(self.folder / "home")} | settings
        token = settings.get("NIA_TOKEN")
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=60,
            trust_env=False,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.wait()

    def nia(self, *arguments, status=0):
        """Run a command to its end, and return what it printed."""
        command = [NIA, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.settings, cwd=self.folder, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def start(self, *arguments):
        with (self.folder / "log").open("a") as log, (self.folder / "printed").open("a") as out:
            command = [NIA, *map(str, arguments)]
            process = psutil.Popen(
                command, env=self.settings, cwd=self.folder, stdout=out, stderr=log
            )
        self.started.append(process)
        return process

    def up(self):
        """`nia up`, once its live workers have loaded their models."""
        self.flower_port, before = free_port(), len(self.log())
        self.process = self.start("up", "--port", self.port, "--flower-port", self.flower_port)

        def is_ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            ready = {line["part"] for line in self.log()[before:] if line["message"] == "ready"}
            return {"cpu.live", "gpu.live"} <= ready and listens(self.port)

        wait_until(is_ready, 300, 0.2)
        return self

    def log(self):
        (self.folder / "log").touch()
        lines = (self.folder / "log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def status(self):
        return json.loads(self.nia("status", "--json"))

    @property
    def broker_url(self):
        private = self.folder / "home/deployment/broker.url"
        return self.settings.get("NIA_BROKER_URL") or private.read_text().strip()

    def redis(self):
        return redis.Redis.from_url(self.broker_url)

    def part(self, *words):
        """The children of `nia up` with these words in their command."""
        found = []
        for child in self.process.children():
            with suppress(psutil.Error):
                if all(word in " ".join(child.cmdline()) + " " for word in words):
                    found.append(child)
        return found

    def post(self, articles, to="wire"):
        return self.http.post(f"/v1/collections/{to}/articles", json=articles)

    def xadd(self, articles, to="wire"):
        with self.redis() as client, client.pipeline() as pipe:
            for article in articles:
                pipe.xadd("nia:news", {"collection": to, "article": json.dumps(article)})
            pipe.execute()

    def enqueue(self, articles, to="wire"):
        with Connection(self.broker_url) as broker, broker.SimpleQueue("nia.intake") as queue:
            for article in articles:
                queue.put({"collection": to, "article": article})

    def enriched(self, article, of="wire"):
        def read():
            reply = self.http.get(f"/v1/collections/{of}/articles/{article}")
            return reply.status_code == 200 and reply.json()["enriched"] and reply.json()

        return wait_until(read, 60)

    def export(self, name="wire", *options):
        self.nia("export", name, "--out", "export.jsonl", *options)
        with (self.folder / "export.jsonl").open() as lines:
            return list(map(json.loads, lines))


class Listener(threading.Thread):
    """A consumer of `nia:enriched`. It notes when each announcement reaches it."""

    def __init__(self, site, keep=lambda article: article):
        super().__init__(daemon=True)
        self.site, self.keep, self.heard, self.first, self.on = site, keep, [], {}, True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.on = False
        self.join()

    def run(self):
        last = "0"
        with self.site.redis() as client:
            while self.on:
                try:
                    found = client.xread({"nia:enriched": last}, count=1000, block=200)
                except redis.RedisError:
                    time.sleep(0.1)
                    continue
                for entry, fields in found[0][1] if found else ():
                    article, last = json.loads(fields[b"article"]), entry
                    self.first.setdefault((article["collection"], article["id"]), time.monotonic())
                    self.heard.append(self.keep(article))
