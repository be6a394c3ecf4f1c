"""What `results.json` says of any run of a study file, beside its result."""

from importlib.metadata import version
from typing import Any

from nia.contracts.results import Summary
from nia.infra.progress import progress
from nia.infra.schema import jobs
from nia.infra.store import Run, Store

PACKAGES = (
    *("nia", "celery", "numpy", "scipy", "pandas", "scikit-learn", "exchange_calendars"),
    *("openvino", "torch", "yfinance", "arch"),
)


def summary_of(run: Run, store: Store, **result: Any) -> Summary:
    used = {exchange: index for exchange, index in run.pins.get("benchmarks", {}).items() if index}
    benchmark = used if len(set(used.values())) > 1 else min(used.values(), default=None)
    market = run.study.market.model_copy(update={"benchmark": benchmark})
    stages = progress(store.database, jobs.c.run == run.id)
    return Summary(
        parameters=run.study.model_copy(update={"market": market}),
        timezone=run.pins["zone"],
        learnt_through=run.pins.get("learnt_through"),
        inputs={upload.name: upload.key for upload in run.request.uploads},
        versions=run.pinned("version") | {package: version(package) for package in PACKAGES},
        seconds={stage.stage: round(stage.seconds, 2) for stage in stages},
        **result,
    )
