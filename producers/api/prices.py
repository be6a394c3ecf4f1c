"""Prices, as a study would read them."""

from fastapi import APIRouter

from nia.contracts.api import Job, Prices
from nia.contracts.requests import PricesRequest
from nia.producers.api import jobs
from nia.producers.api.desk import Desk
from nia.producers.api.problems import STARTS_JOB
from nia.producers.api.uploads import Uploaded

router = APIRouter(prefix="/v1/prices", tags=["prices"])


@router.post("", **STARTS_JOB)
def get_prices(desk: Desk, wanted: Prices) -> Job:
    """The job's table `prices` has `ticker, date, price, volume`. Prices are adjusted closes."""
    files = Uploaded(desk.store).every(wanted.files, "files")
    return jobs.submit(desk, PricesRequest.model_validate(dict(wanted) | {"files": files}))
