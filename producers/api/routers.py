"""Every route under /v1, in the order that the docs show them."""

from nia.producers.api import (
    articles,
    collections,
    companies,
    events,
    exposure,
    jobs,
    operations,
    predictions,
    prices,
    sentiment,
    studies,
    topics,
    uploads,
)

ROUTES = (
    *(uploads.router, collections.router, articles.router, topics.router, companies.router),
    *(sentiment.router, prices.router, studies.router, events.router, studies.scans),
    *(exposure.router, predictions.router, jobs.router, operations.router),
)
