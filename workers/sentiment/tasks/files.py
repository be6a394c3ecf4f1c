import pandas as pd

from nia.contracts.messages import JoinScores, ScoreTexts, ScoreTextsLightly, SplitTexts
from nia.contracts.requests import ScoreRequest
from nia.infra.ledger import Outcome
from nia.infra.outputs import output_pins
from nia.infra.store import Store
from nia.infra.tables.reader import Layout, Table, read_table
from nia.infra.tables.writer import keep_apart, write_table
from nia.infra.tasks import handles
from nia.workers.sentiment.labelled import ANY_TEXT, TEXTS, texts_of
from nia.workers.sentiment.loading import loaded
from nia.workers.sentiment.models.base import tones
from nia.workers.sentiment.texts import read_texts

TEXTS_A_PART = 2000


@handles(SplitTexts)
def split_texts(job: SplitTexts, store: Store) -> Outcome:
    request = _request(job.run, store)
    table = _table(request, store)
    texts = pd.DataFrame({"text": texts_of(table), "target": table.text("target")})
    texts = texts[texts["text"] != ""]
    parts = [texts.iloc[at : at + TEXTS_A_PART] for at in range(0, len(texts), TEXTS_A_PART)]
    scoring = ScoreTexts if request.scorer.is_neural else ScoreTextsLightly
    return Outcome(jobs=[scoring(run=job.run, part=store.artefacts.put_frame(p)) for p in parts])


@handles(ScoreTextsLightly)
@handles(ScoreTexts)
def score_texts(job: ScoreTexts, store: Store) -> Outcome:
    texts, scorer = store.artefacts.get_frame(job.part), _request(job.run, store).scorer
    model = loaded(scorer, store.artefacts)
    found = tones(model, read_texts(texts.to_numpy().tolist(), model.reads_whole))
    return Outcome(
        pins={f"scores.{job.part}": store.artefacts.put_frame(pd.DataFrame(found, texts.index))}
    )


@handles(JoinScores)
def join_scores(job: JoinScores, store: Store) -> Outcome:
    request = _request(job.run, store)
    table = _table(request, store)
    parts = map(store.artefacts.get_frame, store.run(job.run).pinned("scores").values())
    scores = pd.concat(
        [pd.DataFrame({"label": pd.Series(dtype="str"), "score": pd.Series(dtype=float)}), *parts]
    )
    given = keep_apart(table.frame.rename(columns=table.written_as), scores.columns)
    content = write_table(request.out, given.join(scores))
    return Outcome(pins=output_pins(store, {}, {request.out: content}) | {"scored": len(scores)})


def _request(run: int, store: Store) -> ScoreRequest:
    return ScoreRequest.model_validate_json(store.run(run).text)


def _table(request: ScoreRequest, store: Store) -> Table:
    content = store.artefacts.get(request.texts.key)
    table = read_table(request.texts.name, content, Layout(TEXTS, [ANY_TEXT]))
    table.refuse_problems()
    return table
