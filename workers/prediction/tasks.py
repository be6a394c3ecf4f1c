from datetime import date, timedelta

import pandas as pd

from nia.contracts.messages import BuildSamples, WalkForward, WalkForwardNeurally, WritePrediction
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Store
from nia.infra.tasks import handles
from nia.infra.views import render
from nia.workers.integration.day0 import sessions_of
from nia.workers.integration.quotes import Quotes
from nia.workers.prediction import linear, outputs, verdict
from nia.workers.prediction.figures import box_figure, portfolio_figure
from nia.workers.prediction.samples import place, samples_of
from nia.workers.prediction.walk import Fit, first_fit, walk_forward
from nia.workers.report.tables import set_aside
from nia.workers.text.sentences import dateline_end, story

OPENING = 2000
"""Characters of each body that the models read."""


def _lstm(samples: pd.DataFrame) -> Fit:
    from nia.workers.prediction.lstm import lstm  # a cpu worker never imports torch

    return lstm(samples)


MODELS = {
    "tfidf": (linear.tfidf, WalkForward),
    "lstm": (_lstm, WalkForwardNeurally),
    "contextual": (linear.contextual, WalkForwardNeurally),
    "signals": (linear.signals, WalkForward),
}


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
        "About a chosen company, and past every filter": (len(told), "pairs"),
        "With a price on day 0": (len(stories), "pairs"),
        "One for each company and day 0": (len(samples), "firm-days"),
    }
    learnt_through = date.fromisoformat(run.pins["learnt_through"])
    pins = {
        "first": str(first_fit(samples, learnt_through + timedelta(1))),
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
    samples, first = (
        store.artefacts.get_frame(run.pins["samples"]),
        date.fromisoformat(run.pins["first"]),
    )
    found = walk_forward(samples, MODELS[job.model][0](samples), first, run.study.predict.refit)
    return Outcome(pins={f"predictions.{job.model}": store.artefacts.put_frame(found)})


@handles(WritePrediction)
def write_prediction(job: WritePrediction, store: Store) -> Outcome:
    run, get = store.run(job.run), store.artefacts.get_frame
    settings, found = run.study.predict, run.pinned("predictions")
    parts = [get(found[name]).assign(model=name) for name in dict.fromkeys(settings.models)]
    predictions = pd.concat(parts, ignore_index=True)
    models, portfolio = verdict.judged(predictions, get(run.pins["returns"]), settings.cost_bps)
    summary = outputs.summary(run, store, predictions, models)
    page = {"portfolio": portfolio_figure(portfolio), "boxes": box_figure(predictions)}
    files = {f"{name}.svg": figure for name, figure in page.items()} | {
        "report.html": render("prediction.html", summary=summary, study=summary.parameters, **page),
        "results.json": summary.model_dump_json(by_alias=True, indent=2),
    }
    tables = {
        "predictions": outputs.written(predictions),
        "models": models,
        "portfolio": portfolio.assign(date=portfolio["date"].dt.date),
        "set_aside": set_aside(run, store),
    }
    browsed = {"page": store.artefacts.put_json(page), "outcome": summary.headline}
    return Outcome(pins=output_pins(store, tables, files) | browsed)
