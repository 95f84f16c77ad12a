"""The health checks for Argo CD and Flux, on what the operator really writes.

Neither tool runs. Lua 5.1 evaluates Argo CD's, and the API server evaluates Flux's, with the same CEL library.
"""

import re
from pathlib import Path

import pytest
import yaml
from lupa import lua51

from moorage.api import reasons
from moorage.api.address_sets import SETS
from moorage.api.cluster_api import CLAIMS
from moorage.api.groups import GROUPS
from moorage.api.set_templates import TEMPLATES
from moorage.catalog import KINDS
from moorage.install.placeholders import POLICIES, POLICY_BINDINGS
from moorage.sandbox.waiting import until
from tests.support.address_sets import SetTester
from tests.support.groups import group_of
from tests.support.installation import path_of
from tests.support.metal3 import DIALECTS
from tests.support.tester import PAUSED, POOL
from tests.support.tools import run

EXAMPLES = Path(__file__).parents[2] / "examples" / "gitops"
ARGO = yaml.safe_load((EXAMPLES / "argocd-health.yaml").read_text())["data"]
FLUX = yaml.safe_load((EXAMPLES / "flux-health.yaml").read_text())["spec"]["healthCheckExprs"]
CHECKED = [*(each.resource for kinds in KINDS.values() for each in kinds), CLAIMS[0], GROUPS, SETS, TEMPLATES]
IN_FLUX = {"Healthy": ["current"], "Degraded": ["failed"], "Progressing": [], "Suspended": []}


@pytest.fixture
def families():
    return ["in-cluster", "metal3", "neutron", "netbox", "address-sets", "pool-groups"]


def argo_says(each):
    lua = lua51.LuaRuntime()
    lua.globals().obj = lua.table_from(each, recursive=True)
    lua.execute("string, table, math, io, os = nil")  # Argo CD opens no library unless it is told to
    group = each["apiVersion"].partition("/")[0]
    return lua.execute(ARGO[f"resource.customizations.health.{group}_{each['kind']}"])["status"]


@pytest.fixture
async def flux_says(site):
    """Return what names the expressions that are true of an object. A policy warns of each on a dry run."""
    scoped = "[object.?status.orValue({{}})].all(status, [object.metadata].all(metadata, !({})))"
    validations = [
        {"expression": scoped.format(FLUX[0][name]), "message": f"<{name}>"} for name in ("current", "failed")
    ]
    rule = {"apiGroups": sorted({each.group for each in CHECKED}), "apiVersions": ["*"], "resources": ["*"]}
    spec = {
        "matchConstraints": {"resourceRules": [rule | {"operations": ["UPDATE"]}]},
        "matchConditions": [{"name": "asked", "expression": "request.dryRun"}],
        "validations": [*validations, {"expression": "false", "message": "<evaluated>"}],
    }
    binding = POLICY_BINDINGS.manifest({"name": "flux"}, spec={"policyName": "flux", "validationActions": ["Warn"]})
    await site.plane.apply([POLICIES.manifest({"name": "flux"}, spec=spec), binding])
    kubectl = (
        site.plane.binaries.kubectl,
        f"--kubeconfig={site.plane.kubeconfig}",
        f"--cache-dir={site.plane.directory}",
    )

    async def says(each):
        async def warnings():
            flags = "--dry-run=server", "--filename=-", "asked=true"
            said = (await run(*kubectl, "annotate", *flags, input=yaml.safe_dump(each))).stderr
            found = re.findall(r"<(\w+)>", said)
            assert said.count("Warning") == len(found), said
            return found

        return [name for name in await until(warnings, "the policy to apply") if name != "evaluated"]

    yield says
    for each in (binding, POLICIES.manifest({"name": "flux"})):
        await site.user.client.request("DELETE", path_of(each))


def test_both_check_every_kind_with_a_ready_condition_in_the_same_way():
    assert {(each["apiVersion"], each["kind"]) for each in FLUX} == {(e.api_version, e.kind) for e in CHECKED}
    assert ARGO.keys() == {f"resource.customizations.health.{each.group}_{each.kind}" for each in CHECKED}
    ((_, failed),), (script,) = {(each["current"], each["failed"]) for each in FLUX}, set(ARGO.values())
    degrading = set(re.findall(r'(\w+) = "Degraded"', script))
    assert degrading == set(re.findall(r"'(\w+)'", failed)) - {"Ready"}
    assert degrading <= {getattr(reasons, name) for name in dir(reasons) if name.isupper()}


@pytest.mark.slow
async def test_the_checks_follow_the_operators_status(site, user, flux_says):
    site.tolerate("InvalidPool", "ClaimWithoutAddress")

    async def health_of(*made):
        found = []
        for each in [await user.get(each["kind"], each["metadata"]["name"]) for each in made]:
            found.append(argo_says(each))
            assert await flux_says(each) == IN_FLUX[found[-1]], each
        return found

    sets = user.speaking(SetTester)
    pool = await user.pool(addresses="10.0.0.10-10.0.0.11")
    assert await health_of(pool) == ["Progressing"]

    operator = await site.start_operator()
    healthy = [
        pool,
        await user.speaking(DIALECTS["metal3"]).pool("metal", addresses="10.1.0.10-10.1.0.19"),
        await user.claim("node", pool),
        await group_of(user, pool),
        await sets.address_set("set", [sets.entry("front", "pool")]),
        await sets.template([sets.entry("front", "pool")]),
    ]
    await sets.rendered("set")
    await user.bound("node")
    waiting = await user.claim("waiting", pool)
    invalid = await user.pool("invalid", "10.2.0.9-10.2.0.1")
    paused = await user.pool("paused", "10.3.0.1", {"annotations": {PAUSED: ""}})
    no_secret = await user.create(
        "NetBoxPool", "netbox", spec={"credentialsRef": {"name": "no"}, "prefix": "10.4.0.0/24"}
    )
    await user.waiting("waiting", "PoolExhausted")
    await user.complaint(no_secret, "Misconfigured")
    await site.rest()
    assert await health_of(*healthy) == ["Healthy"] * len(healthy)
    assert await health_of(waiting, invalid, no_secret, paused) == ["Progressing", "Degraded", "Degraded", "Suspended"]

    await user.release("waiting")
    await operator.crash()
    await user.patch(POOL, "invalid", {"spec": {"addresses": ["10.2.0.1"]}})
    await user.patch(POOL, "pool", {"spec": {"gateway": "10.0.0.1"}})
    assert await health_of(pool, invalid) == ["Progressing"] * 2, "their status is about an earlier spec"
    await operator.start()
