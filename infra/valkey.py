"""A Redis-protocol server for the local deployment."""

import shutil
from pathlib import Path

from filelock import FileLock

from nia.contracts.errors import RunError
from nia.infra import settings


def server_program() -> str:
    """One on PATH, or else conda-forge's valkey-server, installed once into the cache."""
    if found := shutil.which("valkey-server") or shutil.which("redis-server"):
        return found
    prefix = settings.cache() / "valkey"
    with FileLock(settings.cache() / "valkey.lock"):
        if not (prefix / "installed").exists():
            _install(prefix)
            (prefix / "installed").touch()
    return str(prefix / "bin/valkey-server")


def _install(prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install() -> None:
        packages = await rattler.solve(
            ["conda-forge"], ["valkey-server"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop may be running
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise RunError(
            f"Could not download valkey-server ({error}). "
            "Put valkey-server or redis-server on PATH, or set NIA_BROKER_URL."
        ) from error
