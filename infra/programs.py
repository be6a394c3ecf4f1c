"""Programs that are not Python packages."""

import shutil
from pathlib import Path

from nia.contracts.errors import RunError
from nia.infra import settings
from nia.infra.locks import locked


def server_program() -> str:
    """A Redis-protocol server: one on PATH, or else conda-forge's."""
    try:
        return (
            shutil.which("valkey-server")
            or shutil.which("redis-server")
            or installed("valkey-server")
        )
    except RunError as error:
        raise RunError(
            f"{error} Put valkey-server or redis-server on PATH, or set NIA_BROKER_URL."
        ) from error


def installed(program: str) -> str:
    """conda-forge's package of that name, installed once into the cache."""
    prefix = settings.cache() / program
    with locked(prefix.with_suffix(".lock")):
        if not (prefix / "installed").exists():
            _install(program, prefix)
            (prefix / "installed").touch()
    return str(prefix / "bin" / program)


def _install(program: str, prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install() -> None:
        packages = await rattler.solve(
            ["conda-forge"], [program], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop may be running
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise RunError(f"Could not download {program} ({error}).") from error
