"""A file's bytes in, a frame with the wanted columns out."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nia.contracts.errors import InputError
from nia.contracts.requests import MAX_FILE_BYTES
from nia.infra.tables.text import decode

HEADER_WITHIN = 50
"""Lines. Titles and notes may stand above the header."""
# zipfile raises RuntimeError for a password, or a compression that it lacks.
_DAMAGE = (pa.ArrowException, OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError)
csv.field_size_limit(MAX_FILE_BYTES)


@dataclass(frozen=True)
class Layout:
    """Each column, with the other names that it goes by, best first. Case and spacing are free."""

    columns: Mapping[str, Sequence[str]]
    required: Sequence[Sequence[str]]
    """One column of each group must be there."""

    def find(self, header: Iterable[str]) -> dict[str, str]:
        """Our name for each of the file's columns that we know."""
        plain = {_plain(cell): cell for cell in reversed(list(header))}
        found: dict[str, str] = {}
        for column, others in self.columns.items():
            names = others if column in others else (column, *others)
            cells = [plain[name] for name in map(_plain, names) if name in plain]
            if cells:
                found.setdefault(cells[0], column)
        return found

    def missing(self, header: Iterable[str]) -> list[str]:
        found = set(self.find(header).values())
        return [" or ".join(group) for group in self.required if found.isdisjoint(group)]


@dataclass
class Table:
    name: str
    frame: pd.DataFrame
    """Indexed by the row's number as an editor shows it. Text files give strings."""
    problems: dict[int, str] = field(default_factory=dict)
    """Rows that could not be read, and why. They are not in the frame."""
    written_as: dict[str, str] = field(default_factory=dict)
    """The file's own name for each column that the layout renamed."""

    def text(self, column: str) -> pd.Series[str]:
        """A column as trimmed strings, empty where the file has no value or no such column."""
        if column not in self.frame:
            return pd.Series("", self.frame.index, dtype="str")
        cells = self.frame[column]
        if cells.dtype != "str":
            cells = cells.astype(object).map(_cell, na_action="ignore").astype("str")
        return cells.fillna("").str.strip()

    def flag(self, bad: pd.Series[bool], column: str, problem: str) -> None:
        for row, value in self.text(column)[bad].items() if bad.any() else ():
            found = f"{column} {value[:40]!r} {problem}" if value else f"{column} is empty"
            self.problems.setdefault(int(str(row)), found)

    def set_aside(self) -> pd.DataFrame:
        rows = [(self.name, row, problem) for row, problem in sorted(self.problems.items())]
        return pd.DataFrame(rows, columns=["file", "row", "reason"])

    def refuse_problems(self) -> None:
        if self.problems:
            row = min(self.problems)
            more = f" ({len(self.problems)} rows have a problem)" if len(self.problems) > 1 else ""
            raise InputError(
                f"{self.name}, row {row}: {self.problems[row]}{more}. Mend or remove it."
            )


def read_table(name: str, content: bytes, layout: Layout) -> Table:
    return table_of(name, *unpack(name, content), layout)


def unpack(name: str, content: bytes) -> tuple[str, bytes]:
    """The ending that names the file's format, and its content out of any gzip or zip."""
    path = PurePath(name.lower())
    with _intact(name):
        if path.suffix == ".gz":
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
            path = path.with_suffix("")
        elif path.suffix == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(content))
            files = [n for n in archive.namelist() if not re.search(r"^__MACOSX/|/$", n)]
            if len(files) != 1:
                raise InputError(f"{name} must hold one file, and holds {len(files)}. Unpack it.")
            content = archive.open(files[0]).read(MAX_FILE_BYTES + 1)
            path = PurePath(files[0].lower())
    _check_size(name, len(content))
    return path.suffix, content


def table_of(name: str, ending: str, content: bytes, layout: Layout) -> Table:
    if ending not in FORMATS:
        raise InputError(
            f"{name}: save it as CSV, JSON or Parquet. "
            f"Its name must end in one of {', '.join(FORMATS)}."
        )
    with _intact(name):
        table = FORMATS[ending](name, content, layout)
    if missing := layout.missing(table.frame.columns):
        if table.frame.columns.empty:
            table.refuse_problems()
        raise InputError(
            f"{name} needs a column named {', and one named '.join(missing)}. "
            f"It has: {', '.join(table.frame.columns[:20])[:300] or 'nothing'}."
        )
    names = layout.find(table.frame.columns)
    outranked = [cell for cell in table.frame if cell in names.values() and cell not in names]
    table.frame = table.frame.drop(columns=outranked).rename(columns=names)
    table.written_as = {ours: theirs for theirs, ours in names.items()}
    return table


@contextmanager
def _intact(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged, or not what its name says: {error}") from error


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_FILE_BYTES >> 30} GB. Split it.")


@lru_cache(maxsize=16_384)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if pd.api.types.is_list_like(value) and not isinstance(value, dict):
        return "|".join(map(_cell, value))
    return str(value).encode(errors="replace").decode()


def _lines(content: bytes) -> list[str]:
    return io.StringIO(decode(content), newline="").readlines()


def _parquet(name: str, content: bytes, layout: Layout) -> Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    _check_size(name, sum(group.total_byte_size for group in groups))
    frame = file.read().to_pandas(ignore_metadata=True, date_as_object=False)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    return Table(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _jsonl(name: str, content: bytes, layout: Layout) -> Table:
    records = {}
    for row, line in enumerate(_lines(content), 1):
        if line.strip():
            try:
                records[row] = json.loads(line, strict=False)
            except ValueError, RecursionError:
                records[row] = None
    return _of_objects(name, records, layout)


def _json(name: str, content: bytes, layout: Layout) -> Table:
    """A list of objects, alone or under one key; objects by number; or `fields` and `data`."""
    try:
        found = json.loads(decode(content), strict=False)
    except ValueError, RecursionError:
        table = _jsonl(name, content, layout)  # pandas gives its lines this ending too
        if table.frame.empty:
            raise InputError(f"{name} is not valid JSON.") from None
        return table
    if isinstance(found, dict):
        lists = {key: value for key, value in found.items() if isinstance(value, list)}
        if "data" in lists and (header := lists.get("fields") or lists.get("columns")):
            rows = lists["data"]
            found = [
                dict(zip(map(str, header), r, strict=False)) if type(r) is list else r for r in rows
            ]
        elif not layout.missing(found):
            found = [found]
        else:
            found = max(lists.values(), key=len, default=list(found.values()))
    return _of_objects(
        name, dict(enumerate(found if isinstance(found, list) else [found], 1)), layout
    )


def _of_objects(name: str, given: Mapping[int, object], layout: Layout) -> Table:
    records, problems = {}, {}
    for row, record in given.items():
        try:
            cells = record.items()  # type: ignore[attr-defined]
            records[row] = {key: None if cell is None else _cell(cell) for key, cell in cells}
        except AttributeError, RecursionError:
            problems[row] = "it is not one JSON object"
    # Rows from different exports may name one column in different ways.
    named = {keys: layout.find(keys) for keys in set(map(tuple, records.values()))}
    rows = [{named[tuple(r)].get(k, k): v for k, v in r.items()} for r in records.values()]
    return Table(name, pd.DataFrame(rows, index=list(records), dtype="str"), problems)


def _csv(name: str, content: bytes, layout: Layout) -> Table:
    lines = _lines(content)
    headers = [
        (
            at,
            separator,
            [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ],
        )
        for at, line in enumerate(lines[:HEADER_WITHIN])
        for separator in ",;\t|"
    ] or [(0, ",", [])]
    at, separator, header = max(
        headers, key=lambda h: (-len(layout.missing(h[2])), len(layout.find(h[2])), len(h[2]) > 1)
    )
    if at >= 2 and len(header) > 1 and not any(header[1:]):
        # pandas writes two levels of names above the index's own. Join them as Parquet does.
        levels = csv.reader(lines[at - 2 : at], delimiter=separator)
        header[1:] = map(str, list(zip(*levels, strict=False))[1:])
    width = max((i + 1 for i, cell in enumerate(header) if cell), default=0)
    header = [cell or f"column {i + 1}" for i, cell in enumerate(header[:width])]
    if twice := [cell for cell in header if header.count(cell) > 1]:
        raise InputError(f"{name} has two columns named {twice[0]!r}. Rename or remove one.")
    problems: dict[int, str] = {}
    records = _records(lines, at + 1, separator, header, problems)
    parts = [pd.DataFrame(columns=header, dtype="str")]
    while part := dict(islice(records, 50_000)):  # as Python lists, millions would fill memory
        parts.append(pd.DataFrame(list(part.values()), list(part), header, dtype="str"))
    return Table(name, pd.concat(parts), problems)


def _records(
    lines: list[str], start: int, separator: str, header: list[str], problems: dict[int, str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row and its line number. After a broken row, reading goes on at its second line."""
    width = len(header)
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        base = start
        try:
            for cells in reader:
                row, start = start + 1, base + reader.line_num
                if len(cells) > width and "".join(cells[width:]).strip():
                    problems[row] = (
                        f"it has more cells than the header; quote text that holds {separator!r}"
                    )
                elif "".join(cells).strip() and cells[:width] != header:
                    yield row, cells[:width] + [""] * (width - len(cells))
        except csv.Error:
            start += 1
            problems[start] = "a quotation mark is not closed, or stands inside a quoted cell"


FORMATS: dict[str, Callable[[str, bytes, Layout], Table]] = {
    ".csv": _csv,
    ".tsv": _csv,
    ".txt": _csv,
    ".json": _json,
    ".jsonl": _jsonl,
    ".ndjson": _jsonl,
    ".parquet": _parquet,
}
