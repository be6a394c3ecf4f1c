"""What a handler may read: its run, earlier results, and the artefacts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from nia.contracts.requests import StudyRequest
from nia.contracts.study import Study
from nia.infra.artefacts import Artefacts
from nia.infra.database import Database
from nia.infra.ledger import Ledger
from nia.infra.schema import pins, products, runs

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Run:
    id: int
    text: str
    """The request, as JSON."""
    pins: dict[str, Any]

    @cached_property
    def request(self) -> StudyRequest:
        return StudyRequest.model_validate_json(self.text)

    @property
    def study(self) -> Study:
        return self.request.study

    def pinned(self, family: str) -> dict[str, Any]:
        """The pins named `family.something`, by that something."""
        prefix = f"{family}."
        return {k.removeprefix(prefix): v for k, v in self.pins.items() if k.startswith(prefix)}


class Store:
    def __init__(self, home: Path) -> None:
        self.database = Database(home)
        self.ledger = Ledger(self.database)
        self.artefacts = Artefacts(home)

    def run(self, run: int) -> Run:
        pinned = self.database.rows(sa.select(pins.c.name, pins.c.value).filter_by(run=run))
        (request,) = self.values(sa.select(runs.c.request).filter_by(id=run))
        return Run(run, request, {row.name: row.value for row in pinned})

    def product(self, key: str) -> Any:
        """What was stored under this fingerprint, or None if it is still to be computed."""
        return next(iter(self.values(sa.select(products.c.value).filter_by(key=key))), None)

    def values(self, query: sa.Executable) -> list[Any]:
        return [row[0] for row in self.database.rows(query)]

    def frame(self, query: sa.Select[*tuple[Any, ...]]) -> "pd.DataFrame":
        import pandas as pd

        columns = query.selected_columns
        frame = pd.DataFrame(self.database.rows(query), columns=columns.keys())
        if frame.empty:  # there are no values to tell the types by
            frame = frame.astype({name: _dtype(column.type) for name, column in columns.items()})
        return frame


def _dtype(kind: sa.types.TypeEngine[Any]) -> Any:
    if isinstance(kind, sa.TypeDecorator):
        return "datetime64[us, UTC]"
    return (
        kind.python_type
        if isinstance(kind, sa.String | sa.Integer | sa.Float | sa.Boolean)
        else object
    )


def records(frame: "pd.DataFrame", **constants: object) -> list[dict[str, Any]]:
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
