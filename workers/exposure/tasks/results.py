from pathlib import PurePath

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.messages import SelectExposed, WritePanel, WriteThemes
from nia.contracts.requests import ExposureRequest
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Run, Store
from nia.infra.tables.reader import read_table
from nia.infra.tables.writer import keep_apart, write_table
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.exposure import measures, selection, stored, validation
from nia.workers.exposure.documents import TEXTS, read_panel
from nia.workers.exposure.panel import Scored, classified, pooled, scored
from nia.workers.exposure.scoring import scorer_for
from nia.workers.news.corpus import days


@handles(WritePanel)
def write_panel(job: WritePanel, store: Store) -> Outcome:
    run = store.run(job.run)
    theme, (owners, found) = stored.theme_of(run), _scored(run, store)
    tables = validation.tables_of(owners, found)
    page = validation.page_of(tables) | {
        "method": measures.PRESETS[theme.settings.measure].method,
        "unit": measures.PRESETS[theme.settings.measure].per,
        "period": theme.settings.period,
        "agreement": None,
    }
    if file := theme.compare:
        other = read_panel(file.name, store.artefacts.get(file.key), "exposure", of_firms=False)
        page["agreement"] = validation.agreement(tables, other) | {"name": file.name}
    aside = stored.set_aside(run, store)
    unread = len(aside) - aside["reason"].astype("str").str.startswith("repeats").sum()
    summary = validation.finding(tables, PurePath(str(theme.settings.dictionary)).stem, unread)
    tables = {
        name: table.astype({"period": "str"} if "period" in table else {})
        for name, table in (tables | {"set_aside": aside}).items()
    }
    files: dict[str, str | bytes] = {
        "report.html": render("exposure.html", summary=summary, **page),
        "results.json": summary.model_dump_json(indent=2),
    }
    if run.pinned("documents"):
        out = ExposureRequest.model_validate_json(run.text).out
        files[out] = write_table(out, tables["exposure"])
    browsed = {"page": store.artefacts.put_json(page), "outcome": summary.headline}
    return Outcome(pins=output_pins(store, tables, files) | browsed)


@handles(WriteThemes)
def write_themes(job: WriteThemes, store: Store) -> Outcome:
    run = store.run(job.run)
    request = ExposureRequest.model_validate_json(run.text)
    dictionary = scorer_for(request.theme, store.artefacts).dictionary
    added = classified(dictionary, lambda: stored.tallies(run, store))
    tables = (read_table(f.name, store.artefacts.get(f.key), TEXTS) for f in request.documents)
    given = pd.concat(table.frame.rename(columns=table.written_as) for table in tables)
    whole = keep_apart(given, added.columns).set_axis(added.index).join(added)
    counts = added["theme"].replace("", "none").value_counts()
    outcome = ", ".join(f"{count:,} {theme}" for theme, count in counts.items())
    files = {request.out: write_table(request.out, whole)}
    return Outcome(pins=output_pins(store, {}, files) | {"outcome": outcome})


@handles(SelectExposed)
def select_exposed(job: SelectExposed, store: Store) -> Outcome:
    run = store.run(job.run)
    theme, events = stored.theme_of(run), funnel.candidates(run, store)
    wanted = theme.settings
    if events.empty:
        found = pd.DataFrame({"value": [], "usual": []}, events.index)
    elif wanted.of == "article":
        values = _column(measures.ratios(_scored(run, store)[1].sums), wanted.column)
        found = pd.DataFrame({"value": events["revision"].map(values), "usual": 0})
    else:
        if file := theme.panel:
            panel = read_panel(
                file.name, store.artefacts.get(file.key), wanted.column, of_firms=True
            )
        else:
            owners, (sums, *_) = _scored(run, store)
            panel = pooled(owners, sums, ["ticker", "period"])
            panel["value"] = _column(panel, wanted.column)
        # A follow-up is dated by its first story.
        times = events.assign(published=events.get("first_published", events["published"]))
        found = selection.of_firms(panel, events["ticker"], days(times, run.pins["zone"]))
    exposed = selection.selected(found, events["reason"], wanted)
    return Outcome(pins={"exposed": store.artefacts.put_frame(exposed)})


def _scored(run: Run, store: Store) -> tuple[pd.DataFrame, Scored]:
    if not run.pinned("tallies"):
        raise InputError("No article is about a chosen company. Check [entities] and [topics].")
    dictionary, preset, _ = scorer_for(stored.theme_of(run), store.artefacts)
    found, owners = (
        scored(preset, dictionary, lambda: stored.tallies(run, store)),
        stored.owners(run, store),
    )
    return owners[owners["document"].isin(found.sums.index)], found


def _column(table: pd.DataFrame, name: str) -> pd.Series[float]:
    if name.lower() not in (offered := table.select_dtypes(float).columns):
        raise InputError(
            f"[exposure] column: there is no {name!r}. Choose from: {', '.join(offered)}."
        )
    return table[name.lower()]
