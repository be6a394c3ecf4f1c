import numpy as np
import pandas as pd

from nia.contracts.messages import ExplainImpact, FitGarch, MeasureImpact, PlanGarch, ScanImpact
from nia.infra.ledger import Outcome
from nia.infra.store import Run, Store
from nia.infra.tables.reader import Table
from nia.infra.tasks import handles
from nia.workers.impact import explanation, features, scan
from nia.workers.impact.activity import activity
from nia.workers.impact.cross_section import regress
from nia.workers.impact.fit import Fit, Garch, fit_events
from nia.workers.impact.garch import fit_garch
from nia.workers.impact.headline import of_all
from nia.workers.impact.long_run import long_run
from nia.workers.impact.placebo import shifted
from nia.workers.impact.robustness import robustness
from nia.workers.impact.windows import curve, summarise_windows
from nia.workers.integration.events import SET_APART, located
from nia.workers.integration.panel import Panel

GARCH_BATCH = 200
"""A few seconds' work."""


@handles(PlanGarch)
def plan_garch(job: PlanGarch, store: Store) -> Outcome:
    count = (store.artefacts.get_frame(store.run(job.run).pins["events"])["reason"] == "").sum()
    starts = range(0, count, GARCH_BATCH)
    return Outcome(jobs=[FitGarch(run=job.run, start=at, stop=at + GARCH_BATCH) for at in starts])


@handles(FitGarch)
def fit_garch_batch(job: FitGarch, store: Store) -> Outcome:
    run = store.run(job.run)
    _, used, panel = _lined_up(run, store)
    events = located(used).take(slice(job.start, job.stop))
    firms, rows = np.unique(events.firm, return_inverse=True)
    garch = fit_garch(fit_events(panel.firms(firms), events._replace(firm=rows), run.study.impact))
    return Outcome(pins={f"garch.{job.start:09}": store.artefacts.put_arrays(garch._asdict())})


@handles(MeasureImpact)
def measure_impact(job: MeasureImpact, store: Store) -> Outcome:
    run = store.run(job.run)
    _, used, fit = _fitted(run, store)
    by_event = {
        "cars": np.column_stack([fit.cars(window) for window in fit.impact.windows]),
        **dict(zip(fit.regressions.names, fit.coefficients, strict=True)),
    }
    tables = {
        "windows": summarise_windows(fit),
        "curve": curve(fit),
        "activity": activity(fit, used),
        **long_run(fit.panel, fit.events, fit.impact),
    }
    unconverged = 0 if fit.variances is None else int(np.isnan(fit.variances[:, 0]).sum())
    pins = {
        "abnormal": store.artefacts.put_arrays({"abnormal": fit.abnormal}),
        "cars": store.artefacts.put_arrays(by_event),
        "unconverged": unconverged,
    }
    return Outcome(pins=pins | _tables(tables, store))


@handles(ExplainImpact)
def explain_impact(job: ExplainImpact, store: Store) -> Outcome:
    run = store.run(job.run)
    events, used, fit = _fitted(run, store)
    file, wanted = run.request.events, fit.impact.features
    own = Table(file.name, store.artefacts.get_frame(run.pins["own_columns"])) if file else None
    known = features.describe(events, fit, own)
    usual = known.filter(features.REGRESSED).dropna(axis=1, how="all")
    stories = events[(events["reason"] == SET_APART) & (events["firm"] >= 0)]
    groups = explanation.by_group(fit, features.groupings(known, wanted))
    if len(stories):  # a fit goes over the whole panel, however few its events
        apart = located(stories.drop_duplicates(["firm", "session"]))
        moves = of_all(fit_events(fit.panel, apart, fit.impact), fit.impact.windows[0])
        if moves.n:
            groups.loc[len(groups)] = {"by": "story", "group": explanation.APART, **moves._asdict()}
    regression, caveat = regress(fit, used, usual if wanted is None else known[[*wanted]])
    tables = {
        "groups": groups,
        "regression": regression,
        "drivers": explanation.drivers(fit, used),
        "drift": explanation.drift(fit),
        "robustness": robustness(fit),
        "placebo": shifted(fit.panel, fit.events, fit.impact),
    }
    return Outcome(pins={"caveat": caveat if wanted else "", **_tables(tables, store)})


@handles(ScanImpact)
def scan_impact(job: ScanImpact, store: Store) -> Outcome:
    run = store.run(job.run)
    _, used, fit = _fitted(run, store)
    split = scan.later_from(used, run.study.scan.later_from)
    pins = _tables({"scan": scan.rank(fit, used, split)}, store)
    return Outcome(pins={"later_from": None if pd.isna(split) else f"{split:%Y-%m-%d}", **pins})


def _lined_up(run: Run, store: Store) -> tuple[pd.DataFrame, pd.DataFrame, Panel]:
    events = store.artefacts.get_frame(run.pins["events"])
    panel = Panel(**store.artefacts.get_arrays(run.pins["panel"]))
    return events, events[events["reason"] == ""], panel


def _fitted(run: Run, store: Store) -> tuple[pd.DataFrame, pd.DataFrame, Fit]:
    """Every candidate, the used ones, and their fit, which is quicker made again than stored."""
    events, used, panel = _lined_up(run, store)
    garch = None
    if parts := [store.artefacts.get_arrays(key) for _, key in sorted(run.pinned("garch").items())]:
        garch = Garch(
            np.hstack([part["coefficients"] for part in parts]),
            np.vstack([part["variances"] for part in parts]),
        )
    return events, used, fit_events(panel, located(used), run.study.impact, garch)


def _tables(tables: dict[str, pd.DataFrame], store: Store) -> dict[str, str]:
    return {f"table.{name}": store.artefacts.put_frame(table) for name, table in tables.items()}
