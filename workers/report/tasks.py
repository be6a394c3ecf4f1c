from importlib.metadata import version

from nia.contracts.messages import WriteReport
from nia.contracts.results import Summary
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.store import Store, records
from nia.infra.tables.writer import write_table
from nia.infra.tasks import handles
from nia.workers.report.finding import finding, funnel_steps, notes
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
    summary = Summary(
        headline=headline,
        finding=sentence,
        notes=notes(tables),
        parameters=run.study.model_copy(update={"market": market}),
        timezone=run.pins["zone"],
        inputs={upload.name: upload.key for upload in request.uploads},
        versions=run.pinned("version") | {package: version(package) for package in PACKAGES},
        funnel=steps,
        seconds={stage.stage: round(stage.seconds, 2) for stage in store.ledger.progress(job.run)},
        windows=records(tables["windows"]),
    )
    files["results.json"] = summary.model_dump_json(by_alias=True, indent=2).encode()
    files["report.html"] = report_page(summary, tables).encode()
    return Outcome(
        pins={"outputs": {name: store.artefacts.put(content) for name, content in files.items()}}
    )
