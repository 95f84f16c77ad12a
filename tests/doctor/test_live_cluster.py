"""doctor as users meet it: as a command, with a narrow account, and beside an operator that is busy."""

import asyncio
import contextlib
import itertools
import json
import os
import random
import sys
import uuid
from pathlib import Path

import pytest
import yaml

from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.kube.objects import KubeObject, Resource
from moorage.sandbox.processes import free_port
from moorage.sandbox.waiting import until
from tests.support.address_sets import WORKER
from tests.support.doctor import Clinic, assert_one_line_failure, moorage, summary
from tests.support.site import control_plane
from tests.support.tester import CLAIM, owner, resting_for

RBAC = "rbac.authorization.k8s.io"
IPAM_GROUPS = ["ipam.cluster.x-k8s.io", "ipam.metal3.io", "ipam.moorage.dev", "infrastructure.cluster.x-k8s.io"]


def kubeconfig_with(plane, path, *, token=None, server=None):
    config = yaml.safe_load(plane.kubeconfig.read_text())
    config["users"][0]["user"]["token"] = token or config["users"][0]["user"]["token"]
    config["clusters"][0]["cluster"]["server"] = server or plane.server
    path.write_text(yaml.safe_dump(config))
    return path


@contextlib.asynccontextmanager
async def account(site, tmp_path, groups, resources=("*",), scope="Cluster"):
    """One that may only get and list."""
    user, name = site.user.within(site.user.namespace), f"reader-{uuid.uuid4()}"
    user.resources["ServiceAccount"] = Resource("", "v1", "ServiceAccount", "serviceaccounts", KubeObject)
    for kind in (f"{scope}Role", f"{scope}RoleBinding"):
        user.resources[kind] = Resource(RBAC, "v1", kind, f"{kind.lower()}s", KubeObject, not scope)
    await user.create("ServiceAccount", name)
    await user.create(
        f"{scope}Role", name, rules=[{"apiGroups": groups, "resources": resources, "verbs": ["get", "list"]}]
    )
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": user.namespace}]
    await user.create(f"{scope}RoleBinding", name, subjects=subjects, roleRef={"kind": f"{scope}Role", "name": name})
    token = (await user._call("POST", f"{user._path('ServiceAccount', name)}/token", {}))["status"]["token"]
    async with Client.connect(Login(kubeconfig_with(site.plane, tmp_path / "reader", token=token))) as client:

        async def granted():
            attributes = {"group": groups[0], "resource": resources[0], "verb": "list", "namespace": user.namespace}
            path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
            return json.loads(await client.request("POST", path, {"spec": {"resourceAttributes": attributes}}))[
                "status"
            ]["allowed"]

        await until(granted, "the role to take effect")
        yield Clinic(client, tmp_path / "unused")


async def test_a_read_only_account_sees_all_and_a_narrower_one_is_told_what_it_missed(
    site, clinic, user, metal3, tmp_path
):
    pool = await user.old_pool()
    await user.plant("node", pool, "10.0.0.10", metadata={"ownerReferences": [owner(await user.machine())]})
    await user.plant("leak", pool, "10.0.0.11", claim=False)
    await metal3.render("data", metal3.template, "10.0.5.17")
    await metal3.leave_address(metal3.pool, "10.0.5.17", "data-metal")
    everything = await clinic.doctor()

    async with account(site, tmp_path, ["*"]) as reader:
        assert (await reader.doctor()).to_json() == everything.to_json()
    async with account(site, tmp_path, IPAM_GROUPS) as reader:
        report = await reader.doctor()
        assert summary(report) == [
            ("OrphanedAddress", "10.0.0.11"),
            ("OrphanedAddress", "10.0.5.17"),
            ("RenderedWithoutClaim", ""),
        ]
        assert all("may be in use" in each.fix for each in report.findings[:2])
        assert all(
            any(word in each for each in report.skipped)
            for word in ("get Secrets", "kube-system", "list Machine", "Which Clusters are paused")
        )
    async with account(site, tmp_path, IPAM_GROUPS, ["ipaddresses"]) as reader:
        report = await reader.doctor()
        assert report.findings == []
        assert any("Whether addresses have their claims" in each for each in report.skipped)
    async with account(site, tmp_path, [""], ["namespaces"]) as reader:
        assert {step.outcome for step in await reader.plan(everything)} == {"left"}
    async with account(site, tmp_path, ["*"], scope="") as reader:
        assert (await reader.doctor()).findings == []
        report = await reader.doctor(namespace="site-a")
        assert summary(report) == summary(everything)
        assert "this account may list only site-a" in report.skipped[0]


@pytest.mark.slow
async def test_a_cluster_with_none_of_the_kinds_is_told_so(tmp_path):
    async with control_plane([]) as (_, user):
        report = await Clinic(user.client, tmp_path).doctor(outside=True, before_move=True)
    assert (report.findings, "not installed: IPAddressClaim, IPClaim" in report.skipped[0]) == ([], True)


@pytest.mark.slow
async def test_a_healthy_cluster_under_churn_raises_nothing(site, user, operator, metal3, tmp_path):
    pool = await user.pool(addresses="10.0.0.0/24", metadata=resting_for("1s"))
    await user.template([user.entry("lan", "pool")])
    await user.cluster()
    numbers, dice, done = itertools.count(), random.Random(1), asyncio.Event()

    async def churn(kind, create):
        while not done.is_set():
            name = f"{kind.lower()}-{next(numbers) % 7}"
            await create(name)
            await asyncio.sleep(dice.uniform(0, 0.3 if kind == "Machine" else 0.05))
            await user.delete(kind, name)
            await user.gone(kind, name)

    async def audit():
        try:
            return [await Clinic(user.client, tmp_path).doctor() for _ in range(3)]
        finally:
            done.set()

    reports, *_ = await asyncio.gather(
        audit(),
        churn(CLAIM, lambda name: user.claim(name, pool)),
        churn("IPClaim", lambda name: user.ip_claim(name, metal3.pool)),
        churn("Machine", lambda name: user.machine(name, WORKER)),
    )
    assert [str(each) for report in reports for each in report.findings] == []
    assert next(numbers) > 3
    await site.time_passes(60)


@pytest.mark.slow
async def test_the_commands_from_finding_a_leak_to_freeing_it(site, user, tmp_path):
    login = ("--kubeconfig", site.plane.kubeconfig)
    await user.plant("leak", await user.old_pool(), "10.0.0.10", claim=False)
    found = await moorage("doctor", *login, "-o", "json")
    (finding,) = json.loads(found.stdout)["findings"]
    assert (found.returncode, found.stderr, list(json.loads(found.stdout))) == (
        1,
        "",
        ["cluster", "peers", "findings", "skipped"],
    )
    assert list(finding) == ["code", "severity", "address", "objects", "message", "fix"]

    backup = tmp_path / "saved.yaml"
    dry = await moorage("repair", "-", *login, "--backup", backup, stdin=found.stdout)
    assert (dry.returncode, "would  free 10.0.0.10" in dry.stdout, backup.exists()) == (0, True, False)
    applied = await moorage("repair", "-", *login, "--backup", backup, "--apply", stdin=found.stdout)
    assert (applied.returncode, yaml.safe_load(backup.read_text())["spec"]["address"]) == (0, "10.0.0.10")
    clean = await moorage("doctor", *login)
    assert (clean.returncode, clean.stdout) == (0, "No problems found.\n")
    context = yaml.safe_load(site.plane.kubeconfig.read_text())["current-context"]
    assert f"UTC, cluster {context}." in (await moorage("doctor", *login, "-o", "html")).stdout


@pytest.mark.slow
async def test_an_unreachable_cluster_or_an_expired_login_is_one_line(site, tmp_path):
    for changes, cause in (
        ({"server": f"https://127.0.0.1:{free_port()}"}, "cannot reach"),
        ({"token": "expired"}, "log in again"),
    ):
        config = kubeconfig_with(site.plane, tmp_path / "config", **changes)
        assert_one_line_failure(await moorage("doctor", "--kubeconfig", config), cause)
    assert_one_line_failure(await moorage("repair", config), "not a report")


@pytest.mark.slow
async def test_the_shell_completes_the_name_of_a_pool(site, user):
    await user.pool("provisioning")
    words = {"COMP_WORDS": "moorage map pro", "COMP_CWORD": "2", "_MOORAGE_COMPLETE": "complete_bash"}
    command = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("moorage"),
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | words | {"KUBECONFIG": str(site.plane.kubeconfig)},
    )
    assert (await command.communicate())[0].split() == [b"provisioning"]
