"""What every route works with. A route is a plain function, which the app's pages call too."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from nia.contracts.api import Paging
from nia.infra.broker import Broker
from nia.infra.database import Database
from nia.infra.store import Store
from nia.producers.intake import Intake

LARGEST = 2**31 - 1
"""Of an id, in PostgreSQL."""


@dataclass(frozen=True)
class Served:
    store: Store
    broker: Broker
    intake: Intake
    token: str | None
    flower_port: int | None

    @property
    def database(self) -> Database:
        return self.store.database


async def _served(request: Request) -> Served:
    served: Served = request.app.state.served
    return served


async def _paging(
    offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> Paging:
    return Paging(offset=offset, limit=limit)


Desk = Annotated[Served, Depends(_served)]
Paged = Annotated[Paging, Depends(_paging)]
Number = Annotated[int, Path(ge=0, le=LARGEST)]
Search = Annotated[str, Query(max_length=200, description="Each word, as a word's start.")]
ALL = Paging(limit=LARGEST // 2)
