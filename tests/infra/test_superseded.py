import shutil

import sqlalchemy as sa

from nia.contracts.study import Study
from nia.infra import schema
from nia.infra.superseded import forget_superseded
from nia.producers.client import request_for

STUDY = Study(
    news={"files": "news.csv"},
    topics={"about": "product recalls"},
    entities={"companies": "companies.csv"},
    market={"prices": "prices.csv", "benchmark": "INDEX"},
)


def test_earlier_runs_leave_nothing_behind_and_break_nothing(bench, generated, tmp_path):
    store, folder = bench.store, shutil.copytree(generated, tmp_path / "inputs")
    original = (folder / "news.csv").read_text()

    def rerun(news):
        """Run the study on this news, forget the run before it, and weigh the store."""
        with store.database.transaction() as db:
            db.execute(schema.runs.update().filter_by(state="done").values(state="superseded"))
        (folder / "news.csv").write_text(news)
        pins = bench.run(request_for(STUDY, folder / "study.toml", None, store))
        forget_superseded(store)
        if store.database.engine.name == "postgresql":  # so the next run's keys look rare
            with store.database.transaction() as db:
                db.execute(sa.text("ANALYZE"))
        tables = "runs", "products", "file_rows", "members", "matches", "assignments"
        rows = [store.values(sa.select(sa.func.count()).select_from(sa.table(t))) for t in tables]
        return rows, len(list((tmp_path / "artefacts").iterdir())), bench.table(pins, "cars.csv")

    *size, cars = rerun(original)
    for n in range(2):
        rerun(f"{original}more,2022-03-01 10:00,Quiet day {n},,\n")
    *size_again, cars_again = rerun(original)
    assert size_again == size
    assert len(cars) and cars_again.equals(cars)
