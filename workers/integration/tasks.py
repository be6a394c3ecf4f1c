from importlib.metadata import version

import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.messages import BuildEvents, ReadEvents
from nia.infra import funnel
from nia.infra.exchanges import home_market
from nia.infra.ledger import Outcome
from nia.infra.store import Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.integration.day0 import Sessions, sessions_of
from nia.workers.integration.listed import LAYOUT, read_events
from nia.workers.integration.panel import line_up


@handles(ReadEvents)
def read_events_file(job: ReadEvents, store: Store) -> Outcome:
    run = store.run(job.run)
    upload = run.request.events
    assert upload
    table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
    home = home_market(table.text("ticker").tolist() or [""], run.study)
    events, own_columns = read_events(table, home["zone"])
    frames = {"listed_events": events, "own_columns": own_columns}
    return Outcome(
        pins=home | {name: store.artefacts.put_frame(frame) for name, frame in frames.items()}
    )


@handles(BuildEvents)
def build_events(job: BuildEvents, store: Store) -> Outcome:
    run = store.run(job.run)
    calendars = {}

    def calendar(exchange: str, first_year: int, last_year: int) -> Sessions:
        key = fingerprint(
            "sessions", version("exchange_calendars"), exchange, first_year, last_year
        )
        calendars[key] = store.product(key) or store.artefacts.put_arrays(
            sessions_of(exchange, first_year, last_year)._asdict()
        )
        return Sessions(**store.artefacts.get_arrays(calendars[key]))

    prices = [store.artefacts.get_frame(key) for key in run.pinned("prices").values()]
    events, panel = line_up(
        funnel.candidates(run, store),
        pd.concat(prices or [pd.DataFrame()]),
        run.study.market.model_copy(update={"benchmark": run.pins["benchmark"]}),
        run.study.impact,
        calendar,
        run.request.ongoing,
    )
    pins = {
        "events": store.artefacts.put_frame(events),
        "panel": store.artefacts.put_arrays(panel._asdict()),
    }
    return Outcome(products=calendars, pins=pins)
