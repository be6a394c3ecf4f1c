from importlib.metadata import version

from nia.contracts.messages import WriteReport
from nia.contracts.results import Precedent, Summary
from nia.contracts.stream import PastImpact
from nia.infra import funnel
from nia.infra.database import now
from nia.infra.ledger import Outcome
from nia.infra.progress import progress
from nia.infra.schema import jobs
from nia.infra.store import Run, Store, records
from nia.infra.tables.writer import write_table
from nia.infra.tasks import handles
from nia.workers.report.finding import Tables, finding, funnel_steps, notes
from nia.workers.report.page import report_page
from nia.workers.report.tables import study_tables

PACKAGES = (
    "nia",
    "celery",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "exchange_calendars",
    "openvino",
    "torch",
    "yfinance",
)


@handles(WriteReport)
def write_report(job: WriteReport, store: Store) -> Outcome:
    run = store.run(job.run)
    request, tables = run.request, study_tables(run, store)
    files = {f"{name}.csv": write_table(".csv", table) for name, table in tables.items()}
    linked = len(set(store.values(funnel.pairs(run)))) if run.study.news else 0
    steps = funnel_steps(run, tables, linked)
    headline, sentence = finding(tables["windows"], steps)
    market = run.study.market.model_copy(update={"benchmark": run.pins["benchmark"]})
    stages = progress(store.database, jobs.c.run == job.run)
    summary = Summary(
        headline=headline,
        finding=sentence,
        notes=notes(tables),
        parameters=run.study.model_copy(update={"market": market}),
        timezone=run.pins["zone"],
        inputs={upload.name: upload.key for upload in request.uploads},
        versions=run.pinned("version") | {package: version(package) for package in PACKAGES},
        funnel=steps,
        seconds={stage.stage: round(stage.seconds, 2) for stage in stages},
        windows=records(tables["windows"]),
    )
    files["results.json"] = summary.model_dump_json(by_alias=True, indent=2).encode()
    files["report.html"] = report_page(summary, tables).encode()
    outputs = {name: store.artefacts.put(content) for name, content in files.items()}
    precedent = (
        _precedent(run, summary, tables).model_dump_json(by_alias=True) if run.collection else ""
    )
    return Outcome(pins={"outputs": outputs, "precedent": precedent})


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
        tickers=run.pins["tickers"],
        about=run.pins.get("about"),
        topics=run.pins.get("topics"),
    )
