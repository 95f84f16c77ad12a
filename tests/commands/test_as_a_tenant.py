"""With a tenant's rights, a command gives a true answer or says what it could not see."""

import json

import pytest
import yaml

from moorage.install import rbac
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.sandbox.waiting import until
from tests.support.address_sets import SetTester
from tests.support.doctor import assert_one_line_failure, moorage
from tests.support.site import NAMESPACES
from tests.support.tester import owner

pytestmark = pytest.mark.slow


@pytest.fixture
def families():
    return ["in-cluster", "address-sets"]


@pytest.fixture
async def as_tenant(site, user, tmp_path):
    """Runs a command as a user who has the shipped tenant role, through `as:` in the kubeconfig."""
    metadata = {"namespace": user.namespace, "name": "tenant"}
    role = {"apiGroup": rbac.ROLES.group, "kind": rbac.ROLES.kind, "name": "tenant"}
    binding = rbac.BINDINGS.manifest(metadata, roleRef=role, subjects=[{"kind": "User", "name": "tenant"}])
    await site.plane.apply([rbac.ROLES.manifest(metadata, rules=rbac._tenant_role()["rules"]), binding])
    config = yaml.safe_load(site.plane.kubeconfig.read_text())
    config["users"][0]["user"]["as"], config["contexts"][0]["context"]["namespace"] = "tenant", user.namespace
    (path := tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))

    async def granted():
        asked = {"group": "ipam.metal3.io", "resource": "ippools", "verb": "list", "namespace": user.namespace}
        reviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        async with Client.connect(Login(path)) as client:
            return json.loads(await client.request("POST", reviews, {"spec": {"resourceAttributes": asked}}))["status"][
                "allowed"
            ]

    await until(granted, "the role to take effect")
    return lambda *arguments, **more: moorage(*arguments, "--kubeconfig", path, **more)


async def test_no_command_calls_an_address_free_that_another_tenant_holds(site, user, operator, as_tenant):
    other = user.within(NAMESPACES[1])
    assert await other.bind("theirs", await other.pool(addresses="10.0.0.10-10.0.0.11")) == "10.0.0.10"
    pool = await user.pool(addresses="10.0.0.10-10.0.0.11")
    await user.bind("mine", pool, {"ownerReferences": [owner(await user.speaking(SetTester).machine("node"))]})
    await user.claim("late", pool)
    await user.waiting("late", "PoolExhausted")
    gap = f"This account may list only the namespace {user.namespace}, and may not list "

    said = {}
    for command in ("who 10.0.0.10", "pools", "map pool", "addresses", "why claim/late"):
        said[command] = (await as_tenant(*command.split())).stdout
        assert said[command].split("Not checked:\n")[1].startswith(f"  {gap}")
        assert said[command].split("Not checked:\n")[1].count("\n") == 1
        assert "theirs" not in said[command]
    assert "No holder of 10.0.0.10 can be seen, but it may have one." in said["who 10.0.0.10"]
    assert "free" not in said["who 10.0.0.10"] + said["map pool"]
    assert "? not seen 1" in said["map pool"]
    assert said["pools"].splitlines()[1].split()[-6:] == ["2", "1", "0", "-", "1", "-"]
    assert said["addresses"].splitlines()[1].split()[:6] == [
        "10.0.0.11",
        "Bound",
        "pool",
        user.namespace,
        "mine",
        "node",
    ]
    assert "has no free address" in said["why claim/late"]

    assert_one_line_failure(await as_tenant("why", "machine/node"), "this account may not list Machine")
    assert_one_line_failure(await as_tenant("takeover", "in-cluster"), "")
    report = await as_tenant("doctor", "-o", "json")
    assert (report.returncode, json.loads(report.stdout)["findings"]) == (0, [])
    assert "No problems found in what could be read." in (await as_tenant("doctor")).stdout


async def test_repair_writes_with_the_rights_that_the_kubeconfig_asks_for(site, user, as_tenant, tmp_path):
    site.judged = True  # no operator runs
    await user.plant("leak", await user.old_pool(), "10.0.0.11", claim=False)
    report = (await moorage("doctor", "-o", "json", "--kubeconfig", site.plane.kubeconfig)).stdout
    assert "OrphanedAddress" in report
    result = await as_tenant("repair", "-", "--apply", "--backup", tmp_path / "backup.yaml", stdin=report)
    assert result.returncode != 0
    assert await user.get("IPAddress", "leak")
