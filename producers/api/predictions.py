"""Next-day predictions. The body is a study file's sections."""

from fastapi import APIRouter

from nia.contracts.api import Job, StudyResult
from nia.contracts.study import Study
from nia.producers.api import jobs, studies
from nia.producers.api.desk import Desk, Number
from nia.producers.api.problems import STARTS_JOB
from nia.producers.predicting import walking_forward

router = APIRouter(prefix="/v1/predictions", tags=["predictions"])


@router.post("", **STARTS_JOB)
def start_prediction(desk: Desk, study: Study) -> Job:
    """As `nia predict`. The job's tables are `predictions`, `models` and `portfolio`."""
    return jobs.submit(desk, studies.request_for(desk, walking_forward(study), "prediction"))


@router.get("/{id}")
def get_prediction(desk: Desk, id: Number) -> StudyResult:
    """Its summary has the `models`."""
    return studies.result(desk, studies.of_kind(desk, id, "prediction"))
