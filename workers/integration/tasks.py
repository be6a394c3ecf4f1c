from importlib.metadata import version

import pandas as pd

from nia.contracts.base import fingerprint
from nia.contracts.messages import BuildEvents, ReadEvents
from nia.infra import funnel
from nia.infra.exchanges import local_zone
from nia.infra.ledger import Outcome
from nia.infra.store import Run, Store
from nia.infra.tables.reader import read_table
from nia.infra.tasks import handles
from nia.workers.integration.day0 import Sessions, sessions_of
from nia.workers.integration.events import line_up
from nia.workers.integration.exchange import Sources
from nia.workers.integration.follow_ups import dated_by_first_story
from nia.workers.integration.listed import EXCLUSIONS, LAYOUT, read_events, read_exclusions
from nia.workers.integration.quotes import Quotes


@handles(ReadEvents)
def read_events_file(job: ReadEvents, store: Store) -> Outcome:
    run = store.run(job.run)
    upload = run.request.events
    assert upload
    table = read_table(upload.name, store.artefacts.get(upload.key), LAYOUT)
    zone = local_zone(table.text("ticker").unique().tolist() or [""], run.study)
    events, own_columns = read_events(table, upload.timezone or zone)
    frames = {"listed_events": events, "own_columns": own_columns}
    pins = {name: store.artefacts.put_frame(frame) for name, frame in frames.items()}
    return Outcome(pins={"zone": zone, **pins})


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

    candidates, scan = funnel.candidates(run, store), run.request.scan
    if run.study.news:
        candidates = dated_by_first_story(candidates, bool(run.study.point_in_time))
    events, panel, oddities, benchmarks, unmatched = line_up(
        candidates[candidates["topic"] >= 0] if scan else candidates,
        _sources(run, store),
        run.study,
        calendar,
        ongoing=run.request.ongoing,
        samples=("topic", "tone") if scan else (),
    )
    pins = {
        "events": store.artefacts.put_frame(events),
        "panel": store.artefacts.put_arrays(panel.arrays()),
        "table.jumps": store.artefacts.put_frame(oddities),
        "benchmarks": benchmarks,
        "unmatched": unmatched,
    }
    return Outcome(products=calendars, pins=pins)


def _sources(run: Run, store: Store) -> Sources:
    artefacts, file, listed = (
        store.artefacts,
        run.request.exclusions,
        run.study.impact.exclude_dates,
    )
    prices = list(map(artefacts.get_frame, run.pinned("prices").values()))
    table = file and read_table(file.name, artefacts.get(file.key), EXCLUSIONS)
    return Sources(
        Quotes(prices, run.study.market),
        artefacts.get_frame(run.pins["factors"]) if run.request.factors else pd.DataFrame(),
        read_exclusions(table or (() if isinstance(listed, str) else listed), run.pins["zone"]),
    )
