"""The Dockerfile and the compose file, as far as they can be tried without a Docker engine.

Their steps and commands are read from the files. A new virtual environment stands for the image,
a folder for each volume, and loopback for the network. This is also the test of the built wheel.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import psycopg
import pytest

from app.formats.writers import batched, plain_csv
from tests.operations.servers import Postgres, shared_folder
from tests.processes import free_port, started, wait_until_serving
from tests.service import report, simulated_events

ROOT = Path(__file__).parents[2]


def compose_services(**env):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(program[0]) or subprocess.run([*program, "version"]).returncode:
        pytest.skip("Docker Compose is not installed")
    words = ["--env-file", os.devnull, "--profile", "train", "config", "--format", "json"]
    return json.loads(subprocess.check_output(program + words, cwd=ROOT, env=os.environ | env))[
        "services"
    ]


def steps(stage, instruction):
    """The arguments of a Dockerfile stage's own instructions of one kind."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    body = re.search(rf"^FROM \S+ AS {stage}$(.*?)(?=^FROM|\Z)", text, re.M | re.S)[1]
    return re.findall(rf"^{instruction} (.*)", body, re.M)


class Image:
    def __init__(self, folder):
        self.folder, self.services, self.port = folder, compose_services(), free_port()
        for name in "src", "data", "secrets", "catalogs":
            (folder / name).mkdir()
        for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M):
            if (ROOT / name).is_dir():
                ignored = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / name, folder / "src" / name, ignore=ignored)
            else:
                shutil.copy(ROOT / name, folder / "src")
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        self.env = dict(pair.split("=") for pair in shlex.split(" ".join(steps("base", "ENV"))))
        self.env |= {"PATH": f"{folder}/venv/bin:{os.defpath}", "PIP_COMPILE": "no"}

    def install(self, stage):
        for step in steps(stage, "RUN"):
            if not step.startswith("useradd"):
                self.run("password", "sh", "-ec", step, cwd="/src")

    def run(self, service, *command, cwd=None):
        """As `docker compose run`; gives the standard output."""
        with self.started(service, *command, cwd=cwd, stdout=subprocess.PIPE) as process:
            output = process.communicate()[0].decode()
        assert process.returncode == 0, output
        return output

    @contextlib.contextmanager
    def serving(self, *command):
        with (
            self.started("api", *command, "--port", str(self.port)) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=120) as client,
        ):
            wait_until_serving(process, client.base_url.join("/readyz"))
            yield client

    def started(self, service, *command, cwd=None, **options):
        given = self.services[service]
        env = self.env | {k: v for k, v in given.get("environment", {}).items() if v is not None}
        return started(
            map(self.here, command or given["command"]),
            env={name: self.here(value) for name, value in env.items()},
            cwd=self.here(cwd or given.get("working_dir", "/data")),
            **options,
        )

    def here(self, text):
        """A container's folders and addresses, as they are on this machine."""
        text = re.sub(r"^(?=/(src|compiled|data|secrets|catalogs)\b)", str(self.folder), text)
        text = text.replace("0.0.0.0", "127.0.0.1").replace("@db/", "@127.0.0.1/")
        return text.replace(":8000", f":{self.port}")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    built = Image(tmp_path_factory.mktemp("image"))
    for stage in "base", "serve":
        built.install(stage)
    assert not re.search("^(torch|scipy)", built.run("api", "pip", "freeze"), re.M)
    return built


@pytest.fixture(scope="module")
def database(image):
    """What the `password` and `db` services leave running."""
    image.run("password")
    given = image.services["db"]["environment"]
    user, secret = given["POSTGRES_USER"], Path(image.here(given["POSTGRES_PASSWORD_FILE"]))
    with shared_folder() as folder:
        readable = shutil.copyfile(secret, folder / "password")
        with Postgres(folder, f"--auth scram-sha-256 -U {user} --pwfile {readable}") as postgres:
            image.env["PGPORT"] = str(postgres.port)
            login = {"user": user, "password": secret.read_text().strip()}
            with psycopg.connect(postgres.url, **login, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {user}")
            yield


def test_compose_holds_no_password_or_key_and_listens_on_loopback_only():
    services = compose_services()
    for service in services.values():
        for name, value in service.get("environment", {}).items():
            assert not (value and name.endswith(("PASSWORD", "KEY")))
            assert not re.search(r"://\w+:.*@", value or "")
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 8000)]


def test_one_setting_names_a_feed_and_there_is_none_without_it():
    assert compose_services()["api"]["environment"]["QUAKECAST_FEED"] is None
    assert compose_services(QUAKECAST_FEED="ingv")["api"]["environment"]["QUAKECAST_FEED"] == "ingv"


def test_no_image_runs_as_root():
    built = [service["build"] for service in compose_services().values() if "build" in service]
    assert {steps(build["target"], "USER")[-1] for build in built} == {"quakecast"}


@pytest.mark.slow
def test_compose_serves_italy_and_keeps_data_key_and_password_over_a_restart(image, database):
    health_check = json.loads(steps("serve", "HEALTHCHECK")[0].partition("CMD")[2])
    compiled = set((image.folder / "compiled").iterdir())
    with image.serving(*image.services["api"]["command"]) as client:
        image.run("api", *health_check)
        assert client.get("/v1/forecast").json()["region"] == "italy"
        headers = {"Authorization": f"Bearer {image.run('api', 'quakecast', 'key').strip()}"}
        assert client.post("/v1/events", json=report(), headers=headers).json()["created"] == 1
        for path in "forecast", "forecast/map", "forecast/catalogs", "regions":
            client.get(f"/v1/{path}").raise_for_status()
    assert set((image.folder / "compiled").iterdir()) == compiled, "the image lacked some loops"
    with pytest.raises(AssertionError):
        image.run("api", *health_check)

    image.run("password")
    with image.serving(*image.services["api"]["command"]) as client:
        assert client.post("/v1/events", json=report(), headers=headers).json()["unchanged"] == 1


@pytest.mark.slow
def test_the_demo_runs_from_the_wheel(image):
    with image.serving("quakecast", "demo") as client:
        assert client.get("/v1/forecast").raise_for_status().json()["data"]["origin"] == "simulated"
        for page in "/", "/docs":
            html = client.get(page).raise_for_status().text
            for asset in re.findall(r'<(?:script|link)[^>]* (?:src|href)="(?!data:)(.*?)"', html):
                assert "//" not in asset
                client.get(asset).raise_for_status()


@pytest.mark.slow
def test_the_train_profile_fits_a_bundle_that_the_api_activates(image, database, bundle):
    image.install("train")
    _, catalog, _, fitted = command = image.services["train"]["command"]
    content = b"".join(plain_csv(batched(simulated_events(bundle, days=400))))
    (image.folder / "catalogs" / catalog).write_bytes(content)
    image.run("train", *json.loads(*steps("train", "ENTRYPOINT")), *command, "--steps", "2")
    assert "mine" in image.run("api", "quakecast", "activate", fitted, "--region", "mine")
