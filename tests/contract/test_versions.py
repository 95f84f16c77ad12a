"""Clusters whose CRDs are older, laxer or later than ours."""

import copy

import pytest

from moorage.catalog import FAMILIES, own_crds
from moorage.sandbox.waiting import until
from tests.support import at_rest
from tests.support.site import Site, crds_under_test, serving_v1beta1_only
from tests.support.tester import ADDRESS, CLAIM, RECORD, Tester, in_network, ready

pytestmark = pytest.mark.simulated


async def test_claims_are_served_at_v1beta1_where_that_is_all_there_is(servers, clock):
    async with servers.plane(definitions=list(serving_v1beta1_only())) as running, Site.opened(*running, clock) as site:
        user = site.user
        operator = await site.start_operator()
        await user.cluster()
        pool = await user.pool(addresses="10.0.0.10")
        assert await user.bind("node", pool, clusterName="cluster") == "10.0.0.10"
        owners = (await user.get(ADDRESS, "node"))["metadata"]["ownerReferences"]
        assert owners[0]["apiVersion"] == "ipam.cluster.x-k8s.io/v1beta1"

        await user.claim("next", pool)
        await user.waiting("next", "PoolExhausted")
        waiting = await user.get(CLAIM, "next")
        assert ready(waiting)["severity"] == "Warning"
        assert waiting["status"]["v1beta2"]["conditions"][0]["reason"] == "PoolExhausted"
        await user.release("node")
        assert await user.bound("next") == "10.0.0.10"
        assert "severity" not in ready(await user.get(CLAIM, "next"))

        await site.rest()
        operator.proxy.requests.clear()
        operator.resync()
        await site.judge()
        assert operator.proxy.writes == []


async def test_kinds_installed_after_the_start_are_served(servers, clock, log_lines):
    async with servers.plane(definitions=own_crds()) as (plane, early), Site.opened(plane, early, clock) as site:
        await site.start_operator(wait=False, families=FAMILIES)

        async def idle():
            return any("nothing to serve yet" in line["event"] for line in log_lines)

        await until(idle, "the operator to find nothing to serve")
        await plane.install(crds_under_test())
        user = await Tester.of(early.client, early.namespace)
        assert await user.bind("node", await user.pool()) == "10.0.0.10"
        assert await user.settled_findings(audit=at_rest.audit) == []


async def test_a_bound_claim_that_is_pointed_at_another_pool_loses_nothing(servers, clock):
    """The replaced providers' CRDs allow that edit once their webhooks are gone."""
    lenient = copy.deepcopy(crds_under_test())
    for version in (version for definition in lenient for version in definition["spec"]["versions"]):
        version["schema"]["openAPIV3Schema"]["properties"]["spec"].pop("x-kubernetes-validations", None)
    async with servers.plane(definitions=lenient) as running, Site.opened(*running, clock, "metal3") as site:
        user = site.user
        await site.start_operator()
        await user.bind("node", await user.pool())
        await user.pool("other", metadata=in_network("lab"))
        for name in ("typo", "other"):
            await user.patch("IPClaim", "node", {"spec": {"pool": {"name": name}}})
            await site.rest()
            assert f"now names IPPool site-a/{name}" in await user.waiting("node")
            assert [record["metadata"]["name"] for record in await user.all(RECORD)] == ["default.10-0-0-10"]
            assert await user.address_of("node") == "10.0.0.10"
        await user.release("node")
        assert (await user.records(), await user.all(user.address_kind)) == ({}, [])

        user = user.speaking(Tester)
        await user.bind("node", await user.pool())
        for group in ("ipam.example.com", "ipam.cluster.x-k8s.io"):
            await user.patch(CLAIM, "node", {"spec": {"poolRef": {"apiGroup": group}}})
            await site.rest()
        await user.release("node")
        await site.judge()
