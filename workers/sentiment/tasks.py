from itertools import chain

import pandas as pd
import sqlalchemy as sa

from nia.contracts.base import fingerprint
from nia.contracts.messages import JoinScores, PlanTones, ScoreArticles, ScoreTexts, SplitTexts
from nia.contracts.requests import ScoreRequest
from nia.infra import funnel
from nia.infra.ledger import Outcome
from nia.infra.schema import mentions, tones
from nia.infra.store import Run, Store
from nia.infra.tables.reader import Layout, Table, read_table
from nia.infra.tables.writer import keep_apart, write_table
from nia.infra.tasks import handles
from nia.workers.sentiment.model import model_version, score
from nia.workers.sentiment.passages import passages, text_passages

VERSION = 3
ARTICLES_A_BATCH = 400
TEXTS_A_PART = 2000
LAYOUT = Layout({"text": ("sentence", "headline", "title", "body"), "target": ()}, [["text"]])


@handles(PlanTones)
def plan_tones(job: PlanTones, store: Store) -> Outcome:
    run = store.run(job.run)
    pins = _pins(run)
    done = sa.select(*tones.c["revision", "ticker"]).where(tones.c.key == pins["tones"])
    pending = funnel.pairs(run).with_only_columns(*mentions.c["revision", "ticker"]).except_(done)
    return Outcome(
        pins=pins,
        jobs=ScoreArticles.covering(job.run, sorted(set(store.values(pending))), ARTICLES_A_BATCH),
    )


@handles(ScoreArticles)
def score_articles(job: ScoreArticles, store: Store) -> Outcome:
    run = store.run(job.run, job.pins)
    pins = _pins(run)
    wanted = funnel.pairs(run, job.revisions).add_columns(mentions.c.spans)
    targets: dict[int, dict[str, list[list[int]]]] = {r: {"": []} for r in job.revisions}
    for revision, ticker, _, spans in store.database.rows(wanted):
        targets[revision][ticker] = spans
    done = sa.select(*tones.c["revision", "ticker"]).filter_by(key=pins["tones"])
    for revision, ticker in store.database.rows(done.where(tones.c.revision.in_(job.revisions))):
        targets[revision].pop(ticker, None)
    unscored = [revision for revision in job.revisions if targets[revision]]
    groups = {
        (article.revision, ticker): passages(article.title, article.body, spans)
        for article in chain.from_iterable(funnel.texts(store, unscored))
        for ticker, spans in targets[article.revision].items()
    }
    rows = [
        {"key": pins["tones"], "revision": revision, "ticker": ticker, **tone._asdict()}
        for (revision, ticker), tone in zip(groups, score(list(groups.values())), strict=True)
    ]
    return Outcome(writes={tones: rows}, pins=pins)


def warm_up(_: Store) -> None:
    score([text_passages("Profit rose.", "")])


def _pins(run: Run) -> dict[str, str]:
    key = fingerprint("tones", VERSION, model_version(), run.pins["mentions"])
    return {"tones": key, "version.sentiment model": model_version()}


@handles(SplitTexts)
def split_texts(job: SplitTexts, store: Store) -> Outcome:
    _, table = _texts(job.run, store)
    texts = pd.DataFrame({name: table.text(name) for name in ("text", "target")})
    texts = texts[texts["text"] != ""]
    parts = [texts.iloc[at : at + TEXTS_A_PART] for at in range(0, len(texts), TEXTS_A_PART)]
    return Outcome(jobs=[ScoreTexts(run=job.run, part=store.artefacts.put_frame(p)) for p in parts])


@handles(ScoreTexts)
def score_texts(job: ScoreTexts, store: Store) -> Outcome:
    texts = store.artefacts.get_frame(job.part)
    found = score(list(map(text_passages, texts["text"], texts["target"])))
    return Outcome(
        pins={f"scores.{job.part}": store.artefacts.put_frame(pd.DataFrame(found, texts.index))}
    )


@handles(JoinScores)
def join_scores(job: JoinScores, store: Store) -> Outcome:
    request, table = _texts(job.run, store)
    parts = map(store.artefacts.get_frame, store.run(job.run).pinned("scores").values())
    scores = pd.concat(
        [pd.DataFrame({"label": pd.Series(dtype="str"), "score": pd.Series(dtype=float)}), *parts]
    )
    given = table.frame.rename(columns=table.written_as)
    given = keep_apart(given, scores.columns)
    content = write_table(request.out, given.join(scores))
    return Outcome(pins={"output": store.artefacts.put(content), "scored": len(scores)})


def _texts(run: int, store: Store) -> tuple[ScoreRequest, Table]:
    request = ScoreRequest.model_validate_json(store.run(run).text)
    table = read_table(request.texts.name, store.artefacts.get(request.texts.key), LAYOUT)
    table.refuse_problems()
    return request, table
