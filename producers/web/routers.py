"""Every page."""

from nia.producers.web import (
    articles,
    files,
    home,
    jobs,
    operations,
    reference,
    results,
    sign_in,
    study_form,
    topics,
)

PAGES = (
    *(home.router, sign_in.router, files.router, articles.router, topics.router),
    *(study_form.router, results.router, jobs.router, operations.router, reference.router),
)
