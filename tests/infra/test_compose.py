"""The compose files, read by Compose, and their commands run as plain processes."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from rig.servers import PASSWORD, S3, Redis, listens, wait_until
from rig.site import Listener, Site

from nia.infra.programs import installed

DEPLOY = Path(__file__).parents[2] / "infra/deploy"
SECRETS = {"NIA_PASSWORD": PASSWORD, "NIA_TOKEN": "sesame", "NIA_FLOWER_PASSWORD": "daisy"}


def compose(settings):
    files = "-f", DEPLOY / "compose.yaml", "-f", DEPLOY / "compose.gpu.yaml"
    command = [installed("docker-compose"), *files, "config", "--format", "json"]
    done = subprocess.run(command, env=settings, capture_output=True, check=True)
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_secret(missing):
    with pytest.raises(subprocess.CalledProcessError):
        compose(SECRETS | {missing: ""})


def test_ports_are_on_loopback_and_only_gpu_workers_get_a_gpu():
    services = compose(SECRETS)
    assert {p["host_ip"] for s in services.values() for p in s.get("ports", ())} == {"127.0.0.1"}
    assert [name for name, service in services.items() if service.get("deploy")] == ["gpu"]


def test_each_part_runs_alone_and_none_shares_a_disk(tmp_path, postgres, generated):
    with ExitStack() as stack:
        broker, s3 = stack.enter_context(Redis()), stack.enter_context(S3())
        servers = {"NIA_BROKER_URL": broker.url, "NIA_DATABASE_URL": postgres.new_database()}
        sites = {}
        for name, service in compose(SECRETS).items():
            if "build" in service:
                given = {k: v for k, v in service["environment"].items() if v}
                site = stack.enter_context(Site(tmp_path / name, **given | servers | s3.settings))
                here = {"0.0.0.0": "127.0.0.1", "8000": site.port, "5555": site.port}
                site.start(*(here.get(word, word) for word in service["command"]))
                sites[name] = site
        api, analyst = sites["api"], Site(tmp_path / "analyst", **servers, **s3.settings)
        assert "Shares fell" in analyst.nia("run", generated / "recalls.toml")
        files = generated / "news.csv", "--profile", generated / "recalls.toml"
        assert "720 new" in analyst.nia("import", *files, "--collection", "wire")
        story = {key: analyst.export()[0][key] for key in ("published", "title", "body")}
        with Listener(api) as listener:
            for way in ("post", "xadd", "enqueue"):
                getattr(api, way)([story | {"id": way}])
            wait_until(lambda: len(listener.heard) == 723)
        assert len({(a["topic"], a["mentions"][0]["ticker"]) for a in listener.heard[720:]}) == 1
        wait_until(lambda: listens(sites["flower"].port))
        flower = httpx.get(sites["flower"].http.base_url, auth=("nia", "daisy"), trust_env=False)
        assert flower.status_code == 200
        assert list((s3.folder / "bucket/nia").iterdir())
        for site in sites.values():
            assert not {"artefacts", "nia.db"} & {path.name for path in site.folder.glob("home/*")}
            assert PASSWORD not in (site.folder / "log").read_text()
