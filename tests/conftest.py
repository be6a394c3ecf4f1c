import os
from pathlib import Path

import pytest
from hypothesis import settings
from rig.bench import Bench
from rig.servers import Postgres

from nia.infra.artefacts import Artefacts
from nia.infra.database import Database
from nia.infra.deployment import attached
from nia.infra.store import Store
from nia.producers import run
from nia.producers.demo import write_demo

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - {"NIA_CACHE", "NIA_DATA"}:
            if name.startswith("NIA_"):
                patch.delenv(name)
        patch.setenv("NIA_HOME", str(folder := tmp_path_factory.mktemp("a home")))
        yield folder


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    """An empty store, on each database in turn."""
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None
    store = Store(Database(tmp_path, url), Artefacts(tmp_path))
    yield store
    store.database.engine.dispose()


@pytest.fixture
def bench(store, monkeypatch):
    return Bench(store, monkeypatch)


@pytest.fixture(scope="session")
def workers(home):
    """One real broker and its workers, shared by the tests that only run studies."""
    with attached():
        yield


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("NIA_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"the outside data is not at {folder}; set NIA_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder with the demo's news.csv, companies.csv, prices.csv and recalls.toml."""
    folder = tmp_path_factory.mktemp("generated")
    write_demo(folder)
    return folder


@pytest.fixture
def study(workers, generated, tmp_path):
    """Run a study on the demo's files, or on others that the test gives by name."""

    def run_study(text="", out=None, **files):
        for name in ("news", "companies", "prices", "events"):
            if name in files or name != "events":
                given = files.get(name) or (generated / f"{name}.csv").read_text()
                (tmp_path / f"{name}.csv").write_text(given)
        source = 'news.files = "news.csv"\nentities.companies = "companies.csv"'
        source = 'events.file = "events.csv"' if "events" in files else source
        market = 'market.prices = "prices.csv"\nmarket.benchmark = "INDEX"'
        (tmp_path / "study.toml").write_text(f"{source}\n{market}\n{text}")
        return run(tmp_path / "study.toml", out)

    return run_study
