"""What a handler may read: its run, earlier results, and the artefacts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from nia.contracts.requests import StudyRequest, parsed_request
from nia.contracts.study import Study
from nia.infra import settings
from nia.infra.artefacts import Artefacts
from nia.infra.database import Database
from nia.infra.ledger import Ledger
from nia.infra.schema import pins, products, runs

if TYPE_CHECKING:
    import pandas as pd

STAGED_AT_ONCE = 2000
_PINS = sa.select(pins.c.name, pins.c.value).filter_by(run=sa.bindparam("run"))
_REQUEST = sa.select(runs.c.request).filter_by(id=sa.bindparam("run"))


@dataclass
class Run:
    id: int
    text: str
    """The request, as JSON."""
    pins: dict[str, Any]

    @property
    def request(self) -> StudyRequest:
        return parsed_request(self.text)

    @property
    def study(self) -> Study:
        return self.request.study

    @property
    def collection(self) -> str:
        """Empty for a study of files."""
        return (self.study.news and self.study.news.collection) or ""

    def pinned(self, family: str) -> dict[str, Any]:
        """The pins named `family.something`, by that something."""
        prefix = f"{family}."
        return {k.removeprefix(prefix): v for k, v in self.pins.items() if k.startswith(prefix)}


class Store:
    def __init__(self, database: Database, artefacts: Artefacts) -> None:
        self.database, self.artefacts = database, artefacts
        self.ledger = Ledger(database)

    def run(self, run: int, carried: Mapping[str, Any] | None = None) -> Run:
        """With the pins that a batch has `carried`, as well as its own."""
        with self.database.connect() as db:
            pinned = {row.name: row.value for row in db.execute(_PINS, {"run": run})}
            request = db.execute(_REQUEST, {"run": run}).scalar_one()
        return Run(run, request, pinned | dict(carried or {}))

    def stage(self, table: sa.Table, rows: Iterable[Mapping[str, Any]]) -> None:
        """Write ahead of the outcome, in short transactions that live articles can get between.

        It is for rows that nothing reads until the outcome has stored the product naming them.
        """
        remaining = iter(rows)
        while part := list(islice(remaining, STAGED_AT_ONCE)):
            with self.database.transaction({table: part}, durable=False):
                pass

    def product(self, key: str) -> Any:
        """What was stored under this fingerprint, or None if it is still to be computed."""
        return next(iter(self.values(sa.select(products.c.value).filter_by(key=key))), None)

    def values(self, query: sa.Executable) -> list[Any]:
        return [row[0] for row in self.database.rows(query)]

    def frame(self, query: sa.Select[*tuple[Any, ...]]) -> pd.DataFrame:
        import pandas as pd

        columns = query.selected_columns
        frame = pd.DataFrame(self.database.rows(query), columns=columns.keys())
        if frame.empty:  # there are no values to tell the types by
            frame = frame.astype({name: _dtype(column.type) for name, column in columns.items()})
        return frame


def configured_store(*, patient: bool = False) -> Store:
    home = settings.home()
    database = Database(home, settings.database_url(), patient=patient)
    return Store(database, Artefacts(home, settings.artefacts_url()))


def _dtype(kind: sa.types.TypeEngine[Any]) -> Any:
    if isinstance(kind, sa.TypeDecorator):
        return "datetime64[us, UTC]"
    return (
        kind.python_type
        if isinstance(kind, sa.String | sa.Integer | sa.Float | sa.Boolean)
        else object
    )


def records(frame: pd.DataFrame, **constants: object) -> list[dict[str, Any]]:
    """A frame as rows to write. Several times quicker than `to_dict` on columns of text."""
    columns = {
        name: (cells.dt.to_pydatetime() if cells.dtype.kind == "M" else cells).tolist()
        for name, cells in frame.items()
    }
    names = list(map(str, columns))
    return [
        dict(zip(names, row, strict=True), **constants)
        for row in zip(*columns.values(), strict=True)
    ]
