"""Real servers on loopback, each in a folder that goes when it does."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg

from nia.infra.deployment import free_port
from nia.infra.programs import installed, server_program

PASSWORD = "not-for-the-logs"


def wait_until(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    user, stop_with = None, signal.SIGKILL

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="nia-server-")), free_port()
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def launch(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(list(map(str, command)), cwd=self.folder, user=self.user, **quiet)

    def start(self):
        self.process = self.launch(*self.command())
        wait_until(self.answers, 30)

    def answers(self):
        return listens(self.port)

    def stop(self):
        self.process.send_signal(self.stop_with)
        self.process.wait()


class Redis(Server):
    def command(self):
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        place = "--bind", "127.0.0.1", "--port", self.port
        return server_program(), *place, "--requirepass", PASSWORD, "--appendonly", "yes"


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_with = signal.SIGQUIT  # at once, so that the next start recovers as from a crash
    names = count()

    @staticmethod
    def programs():
        found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb") or [""])
        return found and Path(found).resolve().parent

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = "-D", ".", "-U", "nia", "-A", "trust", "-E", "UTF8", "--no-sync"
        assert self.launch(self.programs() / "initdb", *options).wait() == 0

    def command(self):
        return self.programs() / "postgres", "-D", ".", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def answers(self):
        with suppress(psycopg.OperationalError):
            psycopg.connect(host="127.0.0.1", port=self.port, user="nia", dbname="postgres").close()
            return True

    def new_database(self):
        server, name = f"postgresql://nia:{PASSWORD}@127.0.0.1:{self.port}", f"n{next(self.names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


class S3(Server):
    def prepare(self):
        (self.folder / "bucket").mkdir()
        self.settings = {
            "NIA_ARTEFACTS_URL": "s3://bucket/nia",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "nia",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def command(self):
        options = "--addr", f"127.0.0.1:{self.port}", "--auth-key", f"nia,{PASSWORD}"
        return installed("rclone"), "serve", "s3", ".", *options
