from collections.abc import Iterator
from datetime import date, timedelta
from importlib import import_module

import pandas as pd

from nia.contracts.errors import InputError
from nia.contracts.messages import BuildSamples, WalkForward, WalkForwardNeurally, WritePrediction
from nia.contracts.results import FunnelStep
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Run, Store, records
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.integration.day0 import sessions_of
from nia.workers.integration.quotes import Quotes
from nia.workers.prediction import verdict
from nia.workers.prediction.figures import box_figure, portfolio_figure
from nia.workers.prediction.samples import place, samples_of
from nia.workers.prediction.walk import FEWEST_SAMPLES, walk_forward
from nia.workers.report.summary import summary_of
from nia.workers.report.tables import set_aside
from nia.workers.text.sentences import dateline_end, story

OPENING = 2000
"""Characters of each body that the models read."""
MODELS = {
    "tfidf": ("linear", WalkForward),
    "lstm": ("lstm", WalkForwardNeurally),
    "contextual": ("linear", WalkForwardNeurally),
    "signals": ("linear", WalkForward),
}
"""Each is the function of its name in that module, which a cpu worker may not be able to import."""
JUMP = 0.45


@handles(BuildSamples)
def build_samples(job: BuildSamples, store: Store) -> Outcome:
    run, put = store.run(job.run), store.artefacts.put_frame
    told = funnel.candidates(run, store).query("reason == ''")
    quotes = Quotes(
        list(map(store.artefacts.get_frame, run.pinned("prices").values())), run.study.market
    )
    stories, returns = place(told, quotes, sessions_of)
    openings = {
        article.revision: story(article.body)[dateline_end(article.body) :][:OPENING]
        for batch in funnel.texts(store, stories["revision"].unique().tolist())
        for article in batch
    }
    samples = samples_of(stories.assign(opening=stories["revision"].map(openings)))
    counts = {
        "Read": (run.pins["news_counts"]["read"], "articles"),
        "Without repeats, in the chosen dates": (run.pins["news_counts"]["distinct"], "articles"),
        "About a chosen company": (len(told), "pairs"),
        "With a price on day 0": (len(stories), "pairs"),
        "One for each company and day 0": (len(samples), "firm-days"),
    }
    pins = {
        "samples": put(samples),
        "returns": put(returns),
        "counts": list(counts.items()),
        "untimed": int(stories["date_only"].sum()),
        "unpriced": sorted(set(told["ticker"]) - set(stories["ticker"])),
    }
    wanted = dict.fromkeys(run.study.predict.models)
    return Outcome(pins=pins, jobs=[MODELS[name][1](run=job.run, model=name) for name in wanted])


@handles(WalkForwardNeurally)
@handles(WalkForward)
def walk(job: WalkForward, store: Store) -> Outcome:
    run = store.run(job.run)
    samples = store.artefacts.get_frame(run.pins["samples"])
    first = date.fromisoformat(run.pins["learnt_through"]) + timedelta(1)
    found = samples
    if len(samples):
        model = getattr(import_module(f"{__package__}.{MODELS[job.model][0]}"), job.model)
        found = walk_forward(samples, model(samples), first, run.study.predict.refit)
    if found["next_return"].count() < 2:
        before = (samples["known"] < pd.Timestamp(first)).sum()
        raise InputError(
            f"There is nothing to test: {before:,} firm-days with news come before {first}, and "
            f"{len(samples) - before:,} after. Training needs {FEWEST_SAMPLES}. Move [predict] "
            "test_from, or add companies."
        )
    return Outcome(pins={f"predictions.{job.model}": store.artefacts.put_frame(found)})


@handles(WritePrediction)
def write_prediction(job: WritePrediction, store: Store) -> Outcome:
    run, get = store.run(job.run), store.artefacts.get_frame
    settings, returns = run.study.predict, get(run.pins["returns"])
    parts = [
        get(run.pins[f"predictions.{m}"]).assign(model=m) for m in dict.fromkeys(settings.models)
    ]
    predictions = pd.concat(parts, ignore_index=True)
    models, portfolio = verdict.judged(predictions, returns, settings.cost_bps)
    counts = [
        *run.pins["counts"],
        (f"Predicted, from {parts[0]['date'].min():%Y-%m-%d}", (len(parts[0]), "firm-days")),
    ]
    summary = summary_of(
        run,
        store,
        **dict(verdict.finding(models, settings.cost_bps, list(_notes(run, returns, parts[0])))),
        funnel=[
            FunnelStep(name=label, label=label, count=n, unit=unit) for label, (n, unit) in counts
        ],
        models=records(models.astype(object).where(models.notna(), None)),
    )
    page = {"portfolio": portfolio_figure(portfolio), "boxes": box_figure(predictions)}
    files = {f"{name}.svg": figure for name, figure in page.items()}
    files["report.html"] = render(
        "prediction.html", summary=summary, study=summary.parameters, **page
    )
    files["results.json"] = summary.model_dump_json(by_alias=True, indent=2)
    moved = predictions["next_return"]
    predictions = predictions.assign(
        date=predictions["date"].dt.date, went_up=(moved > 0).astype("boolean").mask(moved.isna())
    )
    tables = {
        "predictions": predictions[
            ["ticker", "date", "model", "probability", "went_up", "next_return"]
        ],
        "models": models,
        "portfolio": portfolio.assign(date=portfolio["date"].dt.date),
        "set_aside": set_aside(run, store),
    }
    browsed = {"page": store.artefacts.put_json(page), "outcome": summary.headline}
    return Outcome(pins=output_pins(store, tables, files) | browsed)


def _notes(run: Run, returns: pd.DataFrame, predicted: pd.DataFrame) -> Iterator[str]:
    if untimed := run.pins["untimed"]:
        yield (
            f"{untimed:,} stories have a date and no time, and count as known by that day's close. "
            "Any that came after it make the result look better than it could be traded."
        )
    if unpriced := run.pins["unpriced"]:
        named = ", ".join(unpriced[:10]) + " and more" * (len(unpriced) > 10)
        yield f"Companies with news and no prices: {named}."
    tested = returns[returns["date"].between(*predicted["date"].agg(["min", "max"]))]
    for jump in records(tested[tested["next_return"].abs() > JUMP].head(3)):
        yield (
            f"{jump['ticker']} moves {jump['next_return']:+.0%} on {jump['known']:%Y-%m-%d}. "
            "Check that its prices are adjusted for splits."
        )
