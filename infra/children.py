"""Child processes that are restarted when they die, and that never outlive their parent."""

import logging
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from nia.contracts.errors import RunError

MAX_FALSE_STARTS = 5
STARTED_SECONDS = 20
log = logging.getLogger(__name__)


class Children:
    """They have a process group of their own, so a terminal's Ctrl-C reaches only the parent."""

    def __init__(self, environment: Mapping[str, str], holding: Sequence[int] = ()) -> None:
        """`holding` are the descriptors of locks that must last until the children are gone."""
        self.environment = environment
        # Reads until the parent is gone, however it goes, and then ends the whole group.
        self.watchdog = subprocess.Popen(
            ["sh", "-c", "trap '' TERM INT HUP; read _; kill -KILL 0"],
            stdin=subprocess.PIPE,
            pass_fds=holding,
            process_group=0,
        )
        self.running: dict[str, tuple[subprocess.Popen[bytes], Sequence[str], float]] = {}
        self.false_starts: dict[str, int] = {}

    def __enter__(self) -> Children:
        return self

    def __exit__(self, *raised: object) -> None:
        self.watchdog.communicate()
        for child, *_ in self.running.values():
            child.kill()
            child.wait()

    def start(self, commands: Mapping[str, Sequence[str]]) -> None:
        for name, command in commands.items():
            child = subprocess.Popen(
                command,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # logs go to standard error
                process_group=self.watchdog.pid,
            )
            self.running[name] = child, command, time.monotonic()

    def revive(self, *, for_ever: bool = False) -> None:
        """One that keeps exiting at its start cannot work: give up, or try it now and then."""
        for name, (child, command, started) in list(self.running.items()):
            if (status := child.poll()) is None:
                continue
            age, earlier = time.monotonic() - started, self.false_starts.get(name, 0)
            if status <= 0 or age > STARTED_SECONDS:
                self.false_starts[name] = 0
            elif earlier + 1 < MAX_FALSE_STARTS:
                self.false_starts[name] = earlier + 1
            elif for_ever:
                continue
            else:
                raise RunError(f"The {name} part keeps exiting; its log says why.")
            log.warning("restarting a part", extra={"child": name, "status": status})
            self.start({name: command})

    def stop(self, names: Iterable[str], seconds: float) -> None:
        """Ask these to finish what they are doing, and kill those that take longer."""
        deadline = time.monotonic() + seconds
        stopping = [self.running.pop(name)[0] for name in list(names) if name in self.running]
        for child in stopping:
            child.terminate()
        for child in stopping:
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline - time.monotonic(), 0))
            child.kill()
            child.wait()
