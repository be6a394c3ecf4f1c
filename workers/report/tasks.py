from collections.abc import Mapping

import sqlalchemy as sa

from nia.contracts.messages import CountFunnel, WriteReport, WriteReturns, WriteScan
from nia.contracts.results import TABLES, FunnelStep, Precedent, Summary, percent
from nia.contracts.stream import PastImpact
from nia.contracts.study import MODEL_NAMES
from nia.infra import funnel
from nia.infra.database import now
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.schema import members
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.report import notes, paper
from nia.workers.report.exhibits import exhibits, ranking
from nia.workers.report.figures import scan_figure, study_figures
from nia.workers.report.finding import finding, scan_finding
from nia.workers.report.page import report_context
from nia.workers.report.steps import funnel_steps
from nia.workers.report.summary import summary_of
from nia.workers.report.tables import Tables, measured, return_tables, study_tables


@handles(WriteReport)
def write_report(job: WriteReport, store: Store) -> Outcome:
    run = store.run(job.run)
    tables = study_tables(run, store)
    steps = _steps(run, tables)
    headline, sentence = finding(tables["windows"], steps, run.study.impact.model)
    summary = summary_of(
        run,
        store,
        headline=headline,
        finding=sentence,
        notes=[*notes.on_the_result(run, tables), *notes.on_the_data(run, tables)],
        funnel=steps,
        windows=records(tables["windows"]),
    )
    shown, figures = exhibits(tables), study_figures(tables)
    cars = store.artefacts.get_arrays(run.pins["cars"])["cars"]
    page = report_context(summary, tables, cars[:, 0], shown, figures)
    files: dict[str, str | bytes] = {f"{name}.svg": figure for name, figure in figures.items()}
    files["report.html"] = render("report.html", summary=summary, study=summary.parameters, **page)
    files["tables.tex"] = paper.latex(shown)
    files["tables.xlsx"] = paper.workbook(tables)
    outputs = _outputs(store, summary, tables, files)
    precedent = (
        _precedent(run, summary, tables).model_dump_json(by_alias=True)
        if run.collection and not run.study.exposure
        else ""
    )
    first = summary.windows[0]
    size = f": {percent(first['mcar'])}, from {first['n']:,} events" if first["n"] else ""
    browsed = {
        "page": store.artefacts.put_json(page),
        "measured": store.artefacts.put_frame(measured(run, tables["events"], cars)),
        "outcome": headline + size,
    }
    return Outcome(pins={"precedent": precedent, **outputs, **browsed})


@handles(CountFunnel)
def count_funnel(job: CountFunnel, store: Store) -> Outcome:
    run, selected = store.run(job.run), 0
    lined_up = run.pins.get("events")
    mentions = events = (
        store.artefacts.get_frame(lined_up) if lined_up else funnel.candidates(run, store)
    )
    if run.study.news:
        (selected,) = store.values(
            funnel.on_topic(run).with_only_columns(sa.func.count(members.c.revision))
        )
        mentions = store.frame(funnel.pairs(run))
    steps = funnel_steps(run, selected, mentions, events)
    return Outcome(pins={"funnel": [step.model_dump() for step in steps]})


@handles(WriteReturns)
def write_returns(job: WriteReturns, store: Store) -> Outcome:
    return Outcome(pins=output_pins(store, return_tables(store.run(job.run), store), {}))


@handles(WriteScan)
def write_scan(job: WriteScan, store: Store) -> Outcome:
    run = store.run(job.run)
    tables, impact = study_tables(run, store), run.study.impact
    scan, steps = tables["scan"], _steps(run, tables)
    headline, sentence = scan_finding(scan, steps, impact.windows[0], run.pins["later_from"])
    summary = summary_of(
        run,
        store,
        headline=headline,
        finding=sentence,
        notes=list(notes.on_the_data(run, tables)),
        funnel=steps,
        ranking=records(scan),
    )
    files = {"scan.svg": scan_figure(scan)}
    page = {
        "model": MODEL_NAMES[impact.model],
        "figure": files["scan.svg"],
        "ranking": ranking(scan)._asdict(),
        "later_from": run.pins["later_from"],
    }
    files["report.html"] = render("scan.html", summary=summary, study=summary.parameters, **page)
    browsed = {"page": store.artefacts.put_json(page), "outcome": headline}
    return Outcome(pins=_outputs(store, summary, tables, files) | browsed)


def _steps(run: Run, tables: Tables) -> list[FunnelStep]:
    selected = tables["articles"]["selected"].sum()
    return funnel_steps(run, selected, tables["mentions"], tables["events"])


def _outputs(
    store: Store, summary: Summary, tables: Tables, files: Mapping[str, str | bytes]
) -> dict[str, str]:
    files = {**files, "results.json": summary.model_dump_json(by_alias=True, indent=2)}
    if summary.parameters.news:  # an events file may have a column of this name
        tables = tables | {"events": tables["events"].drop(columns="revision")}
    tables = tables | {"mentions": tables["mentions"].drop(columns="revision")}
    return output_pins(store, {name: tables[name] for name in tables if name in TABLES}, files)


def _precedent(run: Run, summary: Summary, tables: Tables) -> Precedent:
    window = {k: v for k, v in summary.windows[0].items() if k in PastImpact.model_fields}
    named = {"study": run.study.name, "finding": summary.headline, "measured": now()}
    threshold = run.study.sentiment.threshold if run.study.sentiment else None
    if threshold == "mean":
        threshold = tables["mentions"]["sentiment"].mean() if len(tables["mentions"]) else 0.0
    return Precedent(
        impact=PastImpact.model_validate(window | named | {"tickers": []}),
        study=run.study,
        threshold=threshold,
        companies=run.pins["companies"],
        scorer=run.request.scorer,
        tickers=run.pins["tickers"],
        about=run.pins.get("about"),
    )
