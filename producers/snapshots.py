"""A study of a collection takes its articles, and its topic model, as they are when it starts."""

from nia.contracts.errors import InputError
from nia.contracts.requests import StudyRequest
from nia.contracts.study import Topics
from nia.contracts.topics import Method
from nia.infra import collection
from nia.infra.database import Database


def with_snapshot(request: StudyRequest, database: Database) -> StudyRequest:
    study = request.study
    if not (study.news and study.news.collection):
        return request
    with database.connect() as db:
        found = collection.existing(db, study.news.collection)
        snapshot, method = found.snapshot(db), found.method(db) if found.model else None
    if (topics := study.topics) and _needs_own_model(topics, method, bool(study.point_in_time)):
        study = study.model_copy(update={"topics": topics.model_copy(update={"own_model": True})})
        snapshot = snapshot.model_copy(update={"model": None})
    return request.model_copy(update={"study": study, "snapshot": snapshot, "ongoing": True})


def _needs_own_model(topics: Topics, theirs: Method | None, point_in_time: bool) -> bool:
    """`theirs` is the method of the collection's model. Ids never pass silently to another."""
    if topics.own_model:
        return True
    if point_in_time and topics.ids:
        raise InputError(
            "Point in time, topics are found afresh from the early news, and the collection's ids "
            "mean nothing. Say what the news is `about`, in place of ids."
        )
    given = topics.model_fields_set & set(Method.model_fields)
    differs = not theirs or any(getattr(topics, key) != getattr(theirs, key) for key in given)
    if differs and topics.ids:
        raise InputError(
            "[topics] ids are those of the collection's model, "
            + (f"which is not of this method or view ({theirs})" if theirs else "and it has none")
            + ". Find its topics again, or say what the news is `about`."
        )
    return differs or point_in_time
