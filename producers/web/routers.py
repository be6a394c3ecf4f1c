"""Every page."""

from nia.producers.web import (
    articles,
    demo,
    files,
    home,
    jobs,
    operations,
    reference,
    results,
    sign_in,
    study_form,
    themes,
    topics,
)

PAGES = (
    *(home.router, demo.router, sign_in.router, files.router, articles.router, topics.router),
    themes.router,
    *(study_form.router, results.router, jobs.router, operations.router, reference.router),
)
