"""The base task and the real handlers in this process, so that a test chooses the jobs' order."""

import io
from contextlib import suppress

import pandas as pd

from nia.contracts.requests import ImportRequest, StudyRequest
from nia.contracts.stream import Article
from nia.contracts.study import Topics
from nia.infra import announcements, collection, tasks
from nia.infra.articles import pushed
from nia.producers.intake import Intake
from nia.producers.uploads import upload
from nia.workers.app import app


class Bench:
    def __init__(self, store, monkeypatch):
        self.store, self.waiting = store, []
        self.intake = Intake(store.database, self)
        monkeypatch.setattr(tasks, "worker_store", lambda: self.store)
        monkeypatch.setattr(tasks, "_broker", lambda: self)

    def publish(self, jobs):
        self.waiting.extend(jobs)

    def relay(self, database):
        pass

    def step(self, at=0):
        job, message = self.waiting.pop(at)
        with suppress(ZeroDivisionError):  # what tests plant
            app.tasks[message.task](job, message.model_dump(mode="json"))

    def work(self):
        while self.waiting:
            self.step()

    def run(self, request):
        run, first = self.store.ledger.submit(request)
        self.publish(first)
        self.work()
        return self.store.run(run).pins

    def table(self, pins, name):
        return pd.read_csv(io.BytesIO(self.store.artefacts.get(pins[f"outputs.{name}"])))

    def push(self, *changes, to="wire"):
        """Articles as dicts, and the ids to delete."""
        rows = [c if isinstance(c, str) else pushed(Article(**c)) for c in changes]
        return [receipt and receipt.status for receipt in self.intake.accept(to, rows)]

    def load(self, *files, profile=None):
        profile = profile or collection.default_profile("wire")
        news = [upload(file, file.name, self.store.artefacts) for file in files]
        pins = self.run(ImportRequest(**dict(profile) | {"news": news}))
        return [page for name, page in pins.items() if name.startswith("added.")]

    def topics(self, purpose, method=None, **fields):
        """Work on the collection's topics, and give the run's pins."""
        with self.store.database.connect() as db:
            found = collection.existing(db, "wire")
            request = found.request(db, purpose, topics=Topics(**method or {}))
        return self.run(StudyRequest.model_validate(dict(request) | fields))

    def announced(self):
        return announcements.after(self.store.database, 0, limit=10_000)
