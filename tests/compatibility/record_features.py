"""Saves what blocks, pool groups, placeholders and the later fields of address sets store."""

import pytest

from tests.compatibility.record_clusters import save
from tests.support.address_sets import HOST, MACHINE
from tests.support.filling import endpoint, fill, until_owned
from tests.support.groups import group_of, member, reference
from tests.support.metal3 import Metal3Tester
from tests.support.tester import CLAIM, KEY, PREFIX_POOL, owner, resting_for

pytestmark = pytest.mark.parametrize(
    ("dialect", "families"), [("sets", ["in-cluster", "metal3", "address-sets", "pool-groups"])]
)


def block(length):
    return {"annotations": {KEY + "prefix-length": str(length)}}


async def test_blocks(site, user, operator):
    pool = await user.pool("mixed", "10.0.0.16-10.0.0.71", resting_for("1h"))
    await user.bind("block", pool, block(28))
    await user.bind("resting", pool, block(28))
    await user.release("resting")
    await user.bind("orphaned", pool, block(28))
    await site.rest()
    await user.force_delete(CLAIM, "orphaned")
    await user.bind("single", pool)
    # Only its mark tells this block from one address of its subnet.
    await user.bind(
        "whole", await user.pool("whole", "10.0.1.0/28", prefix=28, allocateReservedIPAddresses=True), block(28)
    )
    prefixes = await user.create(PREFIX_POOL, "ipv6", spec={"prefixes": ["fd00::/56"], "allocationPrefixLength": 64})
    await user.bind("larger", prefixes, block(60))
    metal3 = user.speaking(Metal3Tester)
    await metal3.bind("metal3", await metal3.pool("metal3", "10.0.2.16-10.0.2.39"), block(28))
    await site.time_passes(60)
    await save(site, "blocks.yaml", {"Bound", "Resting", "Orphaned"})


async def test_groups(site, user, operator):
    first, second = [await user.pool(name, f"10.0.{rack}.10-10.0.{rack}.19") for rack, name in enumerate("ab")]
    in_order = await group_of(user, first, second, name="in-order")
    by_rack = await group_of(user, member(first, "a"), member(second, "b"), name="by-rack")
    await user.bind("first", in_order)
    infrastructure = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "VSphereMachine", "name": "node"}
    machine = await user.machine("node", failureDomain="b", infrastructureRef=infrastructure)
    await user.bind("in-rack-b", by_rack, {"ownerReferences": [owner(machine)]})

    await user.annotate(user.pool_kind, "a", {KEY + "draining": "10.0.0.11-10.0.0.19"})
    await site.rest()
    await user.bind("overflowed", in_order)
    await user.address_set("set", [{"name": "lan", "poolRef": reference(in_order)}])
    await user.rendered("set")
    await user.annotate(user.pool_kind, "a", {KEY + "draining": None})
    await site.time_passes(60)
    await save(site, "groups.yaml", {"Bound"})


async def test_placeholders(site, user, operator):
    await user.pool("balancers", "10.0.1.16-10.0.1.95")
    await user.template([*await user.pools("endpoint"), user.entry("balancers", prefixLength=28)], "Cluster")
    (address,) = await fill(user, "endpoint", cluster="owned")
    await until_owned(user, await user.create("Cluster", "owned", spec=endpoint(address)))
    (address,) = await fill(user, "endpoint", cluster="kept", keep=True)
    await user.create("Cluster", "kept", spec=endpoint(address))
    await fill(user, "endpoint", cluster="early")
    await site.time_passes(60)
    await save(site, "placeholders.yaml", {"Bound"})


async def test_links_and_deselection(site, user, operator):
    metal3 = user.speaking(Metal3Tester)
    pool = await metal3.pool("lan", gateway="10.0.0.1", dnsServers=["10.0.0.2"])
    entry = {"name": "lan", "poolRef": reference(pool)}
    links = [
        {"name": "eno1"},
        {"name": "eno2"},
        {"name": "bond0", "bond": {"links": ["eno1", "eno2"], "mode": "802.3ad"}},
    ]
    await user.template([entry | {"interface": "bond0", "vlan": 30}], HOST, "hosts", links=links)
    await user.host()
    nics = [{"name": f"eno{number}", "mac": f"02:00:00:00:00:0{number}"} for number in (1, 2)]
    await user.patch(HOST, "host", {"status": {"hardware": {"nics": nics}}}, "/status")
    await user.rendered("host-hosts")

    await user.template([entry])
    await user.machine("node", {"labels": {"role": "worker"}})
    await user.rendered("node-net")
    await user.set_role(MACHINE, "node", "other")
    await site.time_passes(60)
    await save(site, "links-and-deselection.yaml", {"Bound"})
