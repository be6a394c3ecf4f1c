"""A study file, as `nia predict` reads it."""

from datetime import timedelta

from nia.contracts.errors import InputError
from nia.contracts.study import Study
from nia.producers.study_file import checked


def walking_forward(study: Study) -> Study:
    """Point in time, with the topics and the tone that the model `signals` reads."""
    if not study.news:
        raise InputError("A prediction needs [news], which its models read.")
    sections, first = dict(study.named("Next-day prediction")), study.predict.test_from
    sections["point_in_time"] = first - timedelta(1) if first else study.point_in_time or True
    if "signals" in study.predict.models:
        sections["topics"] = study.topics or {"view": "kinds"}
        sections["sentiment"] = study.sentiment or {}
    return checked(Study, sections)
