"""Writing the files that a user asked for."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nia.contracts.errors import InputError


def check_table(out: Path) -> None:
    if out.suffix.lower() not in (".csv", ".jsonl", ".parquet"):
        raise InputError(f"{out}: the output's name must end in .csv, .jsonl or .parquet.")


def prepare(outputs: list[Path], inputs: Iterable[Path]) -> None:
    """Find out now, and not after the work, that the outputs cannot be written."""
    given = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in given:
            raise InputError(f"The output would overwrite the input {path}. Choose another --out.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write to {path.parent}: {error.strerror}. Choose another --out."
            ) from error
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"Cannot write {path}. Choose another --out.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Whoever reads the file meanwhile sees the whole of the old one, or the whole of the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_all(files: Mapping[str, bytes], folder: Path) -> None:
    """An earlier run's figure that this one lacks would pass for this one's, so it goes."""
    for name in {"curve.svg", "placebo.svg"} - set(files) if "windows.csv" in files else ():
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
