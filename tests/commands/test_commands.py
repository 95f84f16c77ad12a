"""The `moorage` command, run as users run it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
import yaml
from typer.testing import CliRunner

from moorage.api import crds
from moorage.cli import demo
from moorage.cli.main import app
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.sandbox.binaries import find_binaries
from moorage.sandbox.outside import SYSTEMS
from moorage.sandbox.processes import Process, free_port, operator_process
from moorage.sandbox.waiting import until
from tests.support.doctor import MOORAGE, assert_one_line_failure, moorage
from tests.support.site import control_plane
from tests.support.tester import Tester

ROOT = Path(__file__).parents[2]


def processes_using(directory):
    listing = subprocess.run(["ps", "-axww", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if str(directory) in line]


async def logged(process, text):
    async def seen():
        process.require_running()
        return text in process.log.read_text()

    await until(seen, f"{process.name} to print {text!r}", 120)


def test_crds_only_prints_moorages_own_group():
    def groups(*flags):
        output = CliRunner().invoke(app, ["manifests", *flags]).stdout
        return {each["spec"]["group"] for each in yaml.safe_load_all(output) if "group" in each.get("spec", {})}

    assert groups("--crds-only") == {"ipam.moorage.dev"}
    assert groups() == {"ipam.moorage.dev", "ipam.cluster.x-k8s.io", "ipam.metal3.io"}


async def test_two_operators_run_on_one_host_and_stop_cleanly_on_sigterm(site, user, tmp_path):
    flags = ("--logging-format=json", "--serve=in-cluster")
    operators = [operator_process(site.plane.operator_kubeconfig, tmp_path / f"{name}.log", *flags) for name in "ab"]
    try:
        for operator in operators:
            operator.start()
        for operator in operators:
            await logged(operator, "serving")
        await user.bind("node", await user.pool())
        await user.release("node")
    finally:
        statuses = [await operator.stop() for operator in operators]
    assert statuses == [0, 0]
    lines = [json.loads(line) for operator in operators for line in operator.log.read_text().splitlines()]
    assert [line["address"] for line in lines if line["event"] == "address given"] == ["10.0.0.10"]
    assert [line["event"] for line in lines].count("stopped") == 2


async def test_an_exec_plugin_logs_in_and_the_first_kubeconfig_names_the_context(site, user, tmp_path):
    config = yaml.safe_load(site.plane.kubeconfig.read_text())
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": config["users"][0]["user"]}
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": "echo", "args": [json.dumps(answer)]}}
    (tmp_path / "first").write_text(yaml.safe_dump(config))
    (tmp_path / "second").write_text(yaml.safe_dump({"current-context": "absent"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in ("first", "second")))
        async with Client.connect(Login()) as client:
            assert await client.get(user.resources["Namespace"], "", "site-a")


async def test_a_rotated_token_is_picked_up(site, user, tmp_path):
    config = yaml.safe_load(site.plane.kubeconfig.read_text())
    token, token_file = config["users"][0]["user"]["token"], tmp_path / "token"
    config["users"][0]["user"] = {"tokenFile": str(token_file)}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    token_file.write_text("expired")
    async with Client.connect(Login(tmp_path / "kubeconfig")) as client:
        token_file.write_text(token + "\n")
        assert await client.get(user.resources["Namespace"], "", "site-a")


@pytest.mark.slow
async def test_what_stops_the_operator_from_starting_is_one_line_without_credentials(site, tmp_path):
    good = site.plane.kubeconfig.read_text()
    token = yaml.safe_load(good)["users"][0]["user"]["token"]
    plugin = "exec: {apiVersion: client.authentication.k8s.io/v1, command: 'false'}"
    broken = {
        "cannot reach": good.replace(site.plane.server, f"https://127.0.0.1:{free_port()}"),
        "refused the credentials": good.replace(token, token + "x"),
        "not valid YAML": good.replace(f"token: {token}", f"token: [{token}"),
        "names no server": good.replace("    server:", "    sever:"),
        "login plugin": good.replace(f"token: {token}", plugin),
        "is not a kubeconfig": "just words",
        "has several documents": f"{good}---\n{good}",
        "does not exist": None,
    }
    for number, (cause, text) in enumerate(broken.items()):
        path = tmp_path / f"kubeconfig-{number}"
        if text:
            path.write_text(text)
        result = await moorage("run", "--kubeconfig", path)
        assert_one_line_failure(result, cause)
        assert token not in result.stderr


@pytest.mark.slow
async def test_the_operator_says_how_to_install_its_crd():
    async with control_plane(crds.stand_in_crds()) as (plane, _):
        assert_one_line_failure(await moorage("run", "--kubeconfig", plane.kubeconfig), "manifests --crds-only")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--serve", "in-cluster,nope"], "no family is called 'nope'"),
        (["run", "--allowed-endpoints", "ftp://a.example"], "'ftp://a.example' is not of the form"),
        (["run", "--health-addr", "9440"], "not of the form [HOST]:PORT"),
        (["run", "--tls-min-version", "VersionTLS10"], "choose from VersionTLS12"),
        (["manifests", "--beside", "nutanix"], "no provider is called 'nutanix'"),
        (["manifests", "--namespace", "a: b"], "cannot name one"),
        (["manifests", "--out", "/dev/null", "--image", "team/moorage:1"], "begins with its registry"),
        (["takeover", "nutanix"], "choose from in-cluster, metal3"),
        (["sandbox", "--with", "neutron,nope"], "no system is called 'nope'"),
        (["demo", "nope\x1b[2J"], "no scenario is called 'nope\\x1b[2J'"),
    ],
)
async def test_an_unknown_name_is_refused_with_the_choices(arguments, cause):
    assert_one_line_failure(await moorage(*arguments), cause)


@pytest.mark.slow
@pytest.mark.nightly
async def test_a_sandbox_keeps_its_data_and_leaves_no_process_however_it_ends(tmp_path):
    data = tmp_path / "a sandbox"
    for number, ending in enumerate([signal.SIGINT, signal.SIGKILL] if sys.platform == "linux" else [signal.SIGINT]):
        sandbox = Process("the sandbox", [*MOORAGE, "sandbox", "--dir", data], tmp_path / f"{number}.log")
        sandbox.start()
        try:
            await logged(sandbox, "export KUBECONFIG=")
            async with Client.connect(Login(data / "kubeconfig")) as client:
                user = await Tester.of(client)
                pool = await user.get("InClusterIPPool", "pool") or await user.pool()
                assert await user.bind(f"node-{number}", pool) == f"10.0.0.{10 + number}"
            assert_one_line_failure(await moorage("sandbox", "--dir", data), "another sandbox is using")
            assert len(processes_using(data)) == 5
            sandbox.send(ending)

            async def all_gone():
                return not processes_using(data)

            await until(all_gone, "the sandbox's processes to end")
        finally:
            status = await sandbox.stop()
        assert status == (0 if ending is signal.SIGINT else -ending)


@pytest.mark.slow
async def test_kubebuilder_assets_are_used_and_nothing_is_fetched(tmp_path):
    assets, cache = tmp_path / "assets", tmp_path / "cache"
    assets.mkdir()
    environment = {"KUBEBUILDER_ASSETS": str(assets), "MOORAGE_CACHE": str(cache)}
    assert_one_line_failure(await moorage("sandbox", **environment), "has no executable etcd")
    binaries = await find_binaries()
    for program in (binaries.etcd, binaries.api_server):
        (assets / program.name).symlink_to(program)
    result = await moorage("demo", "fill", **environment)
    assert (result.returncode, cache.exists()) == (0, False), result.stdout + result.stderr


@pytest.fixture
def scratch():
    """A temporary folder that, unlike pytest's, the user who runs PostgreSQL can pass through."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)
        yield Path(folder)


@pytest.mark.netbox
@pytest.mark.nightly
async def test_a_sandbox_with_outside_systems_serves_them_and_keeps_their_data(scratch, tmp_path):
    specs = {
        "NeutronFloatingIPPool": {"identityRef": {"name": "cloud-credentials", "cloudName": "openstack"}},
        "NetBoxPool": {"credentialsRef": {"name": "netbox"}, "prefix": "10.30.0.0/24"},
    }
    for number, ending in enumerate([signal.SIGINT, signal.SIGKILL]):
        command = [*MOORAGE, "sandbox", "--dir", scratch / "data", "--with", "neutron,netbox"]
        sandbox = Process("the sandbox", command, tmp_path / f"{number}.log", {"TMPDIR": str(scratch)})
        sandbox.start()
        try:
            await logged(sandbox, "export KUBECONFIG=")
            async with Client.connect(Login(scratch / "data" / "kubeconfig")) as client:
                user = await Tester.of(client)
                for kind, spec in specs.items():
                    pool = await user.get(kind, "pool") or await user.create(kind, "pool", spec=spec)
                    await user.bind(f"{kind.lower()}-{number}", pool)
                    status = (await user.get(kind, "pool"))["status"]
                    assert [each["type"] for each in status["conditions"]] == ["Ready"], "nothing is missing"
            programs = psutil.Process(sandbox.pid).children(recursive=True)
            sandbox.send(ending)

            async def all_gone(programs=programs):
                return not any(each.is_running() and each.status() != "zombie" for each in programs)

            await until(all_gone, "the sandbox's processes to end")
        finally:
            await sandbox.stop()


@pytest.mark.slow
@pytest.mark.parametrize(
    "system",
    [
        None,
        pytest.param("neutron", marks=pytest.mark.nightly),
        pytest.param("netbox", marks=[pytest.mark.netbox, pytest.mark.nightly]),
    ],
)
async def test_every_demo_scenario_passes_and_cleans_up(scratch, system):
    names = [line.split()[0] for line in CliRunner().invoke(app, ["demo", "--list"]).stdout.splitlines()]
    assert names == list(demo.SCENARIOS)
    names = [system] if system else [name for name in names if name not in SYSTEMS]
    result = await moorage("demo", *names, TMPDIR=str(scratch))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("ok an audit of") >= len(names)
    assert (processes_using(scratch), list(scratch.iterdir())) == ([], [])


@pytest.mark.slow
async def test_the_demo_fails_when_the_cluster_is_not_right(tmp_path):
    script = tmp_path / "sabotage.py"
    script.write_text(
        "from tests.commands.test_commands import hand_out_one_address_twice\n"
        "from moorage.cli.demo import SCENARIOS, Scenario\n"
        "from moorage.cli.main import main\n"
        "SCENARIOS['bad'] = Scenario('bad', 'a duplicate', hand_out_one_address_twice)\n"
        "main()\n"
    )
    command = [sys.executable, script, "demo", "bad"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True, env=environment)
    assert result.returncode == 1, result.stderr
    assert "FAILED an audit of the cluster finds DuplicateAddress" in result.stdout


async def hand_out_one_address_twice(stage, user):
    stage.audit_seconds = 1
    tester = Tester(user.client, user.installed, user.namespace)
    pool = await tester.old_pool()
    for name in "ab":
        await tester.plant(name, pool, "10.0.0.10")
        await (tester.waiting("b", "AddressConflict") if name == "b" else tester.records_become({"10.0.0.10": "Bound"}))
