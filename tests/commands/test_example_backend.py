"""The manual's example backend, installed as any other package would be."""

import asyncio
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import yaml

from moorage.kube.objects import KubeObject, Resource
from moorage.sandbox.processes import Process
from tests.support.site import control_plane, crds_under_test

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "backend"
SOURCE = (EXAMPLE / "moorage_logbook.py").read_text()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment in which it is installed, which is not that of the other tests."""
    folder = tmp_path_factory.mktemp("installed")
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder, EXAMPLE], check=True)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def run_the_kit(folder, environment):
    for name in ("test_logbook.py", "logbook_server.py"):
        (folder / name).write_text((EXAMPLE / name).read_text())
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]
    environment = os.environ | environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_manual_shows_all_of_it_and_it_is_short():
    assert SOURCE in (ROOT / "docs" / "guides" / "writing-a-backend.md").read_text()
    assert len(SOURCE.splitlines()) < 100


def test_it_passes_the_kit(installed, tmp_path):
    result = run_the_kit(tmp_path, installed)
    assert result.returncode == 0, result.stdout
    assert re.search(r"\b14 passed", result.stdout)


def test_the_kit_catches_a_loose_match_and_an_error_taken_for_absence(tmp_path):
    careless = SOURCE.replace("if each.token == token]", "]").replace(
        "if response.status_code == 200:",
        "if response.status_code == 401:\n            return []\n        if response.ok:",
    )
    (tmp_path / "moorage_logbook.py").write_text(careless)
    failed = re.findall(r"FAILED \S+::test_(\w+)", run_the_kit(tmp_path, {"COLUMNS": "300"}).stdout)
    assert failed == [
        "a_token_that_is_unknown_or_only_alike_finds_nothing",
        "wrong_credentials_are_an_error_and_not_an_empty_answer",
    ]


@pytest.mark.slow
async def test_the_operator_finds_it_and_serves_its_pools(installed, tmp_path):
    moorage = [sys.executable, "-m", "moorage"]
    printed = await asyncio.to_thread(
        subprocess.check_output, [*moorage, "manifests", "--crds-only"], env=os.environ | installed
    )
    (crd,) = [each for each in yaml.safe_load_all(printed) if each["spec"]["names"]["kind"] == "LogbookPool"]
    logbook = runpy.run_path(EXAMPLE / "logbook_server.py")["logbook"]

    async with control_plane([*crds_under_test(), crd]) as (plane, user):
        flags = ("--kubeconfig", plane.kubeconfig, "--serve=logbook", "--allowed-endpoints=127.0.0.1")
        operator = Process("the operator", [*moorage, "run", *flags], tmp_path / "log", installed)
        with logbook(key="right") as url:

            def entries():
                return requests.get(f"{url}/entries", headers={"Authorization": "Bearer right"}).json()

            operator.start()
            try:
                user.resources["LogbookPool"] = Resource(
                    "ipam.moorage.dev", "v1alpha1", "LogbookPool", "logbookpools", KubeObject
                )
                await user.create("Secret", "logbook", stringData={"url": url, "key": "right"})
                pool = await user.create(
                    "LogbookPool", "pool", spec={"secretName": "logbook", "subnet": "192.0.2.0/29"}
                )
                assert [await user.bind("node", pool)] == [each["address"] for each in entries()]
                await user.release("node")
                assert entries() == []
            finally:
                await operator.stop()
