"""Scoring texts."""

from fastapi import APIRouter

from nia.contracts.api import Job, Page, Scoring
from nia.contracts.requests import ScoreRequest, Upload
from nia.contracts.sentiment import BUILT_IN, LEXICON
from nia.infra import settings
from nia.producers.api import jobs
from nia.producers.api.desk import Desk, Paged
from nia.producers.api.problems import STARTS_JOB
from nia.producers.api.uploads import Uploaded

router = APIRouter(prefix="/v1/sentiment", tags=["sentiment"])


@router.get("/models")
def list_models(page: Paged) -> Page[str]:
    """What `model` may name, besides an uploaded word list."""
    return page.of(lambda start, stop: [BUILT_IN, LEXICON, *settings.allowed_models()][start:stop])


@router.post("/scores", **STARTS_JOB)
def score_texts(desk: Desk, wanted: Scoring) -> Job:
    """The job's table `scores` has each text with its `label` and `score`."""
    files = Uploaded(desk.store)
    scorer = files.scorer(wanted.model, wanted.labels)
    if wanted.file:
        texts = files.one(wanted.file, "file")
    else:
        lines = "\n".join(text.model_dump_json() for text in wanted.texts)
        texts = Upload(name="texts.jsonl", key=desk.store.artefacts.put(lines.encode()))
    return jobs.submit(desk, ScoreRequest(texts=texts, out="scores.csv", scorer=scorer))
