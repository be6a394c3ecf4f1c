"""The `nia` command as a process: what it starts, what it leaves, and what it survives."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
import redis
from rig.servers import wait_until


class Machine:
    def __init__(self, folder, generated):
        self.home, self.folder, self.generated = folder / "home", folder, generated

    def start(self, study="recalls.toml"):
        return subprocess.Popen(
            [Path(sys.executable).with_name("nia"), "run", self.generated / study],
            env=os.environ | {"NIA_HOME": str(self.home)},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd().startswith(str(self.home)):
                    found.append(process)
        return found

    def jobs(self, where):
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"file:{self.home}/nia.db?mode=ro", uri=True)) as db,
        ):
            return db.execute(f"SELECT task, attempt FROM jobs WHERE {where}").fetchall()

    def wait_for_topics(self):
        wait_until(lambda: self.jobs("task = 'topics.MatchAbout' AND state = 'running'"))

    def address(self):
        return (self.home / "deployment/address").read_text().split()


def finish(command):
    return command.communicate(timeout=180)[0]


@pytest.fixture
def machine(tmp_path, generated):
    machine = Machine(tmp_path, generated)
    yield machine
    wait_until(lambda: not machine.processes(), 10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_the_next_resumes(machine, stop):
    command = machine.start()
    machine.wait_for_topics()
    assert len(machine.processes()) >= 5
    command.send_signal(stop)
    assert "Traceback" not in finish(command)
    wait_until(lambda: not machine.processes(), 10)
    assert "Shares fell" in finish(machine.start())
    assert machine.jobs("task = 'news.ReadNewsFile'") == [("news.ReadNewsFile", 1)]
    assert (machine.folder / "nia-out/recalls/report.html").exists()


def test_a_killed_supervisor_takes_its_workers_along(machine):
    command = machine.start()
    machine.wait_for_topics()
    os.kill(int(machine.address()[1]), signal.SIGKILL)
    assert "Run again to resume" in finish(command)
    assert command.returncode == 1


def test_two_runs_at_once_share_the_workers(machine):
    commands = machine.start(), machine.start("offices.toml")
    wait_until(lambda: len(machine.jobs("task = 'entities.ReadCompanies'") or ()) == 2)
    assert sum("-server" in process.name() for process in machine.processes()) == 1
    assert "Shares fell" in finish(commands[0])
    assert "No detectable effect" in finish(commands[1])


def test_a_run_survives_its_workers_and_its_broker_being_killed(machine):
    command = machine.start()
    machine.wait_for_topics()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(
            port=int(machine.address()[0].rsplit(":")[-1].removesuffix("/0")), retry=None
        ).ping()
    for process in machine.processes():
        if "-server" in process.name() or "gpu" in process.cmdline():
            process.kill()
    assert "Shares fell" in finish(command)
    assert machine.jobs("task = 'topics.MatchAbout'") == [("topics.MatchAbout", 2)]


def test_cpu_workers_never_import_torch():
    stages = "news topics entities sentiment stream market integration impact report".split()
    imports = "; ".join(f"import nia.workers.{stage}.tasks" for stage in stages)
    check = f"import sys; {imports}; print({{'torch', 'openvino'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
