"""Which pools pass over an address that a namespace shows to be in use."""

import pytest

from moorage.audit import HolderTable
from moorage.audit.read.live import Reader
from moorage.audit.views.usage import free_in
from moorage.pools.pool import NetworkScope
from tests.sim import judges
from tests.support.address_sets import MACHINE
from tests.support.doctor import running_machine
from tests.support.tester import CLAIM, CLUSTER_LABEL, GLOBAL_POOL, KEY, PREFIX_POOL, in_network, owner, requesting

pytestmark = [pytest.mark.simulated, pytest.mark.parametrize("dialect", ["sets"])]
ONLY_FOR_B = {"annotations": {KEY + "allowed-namespaces": "team=b"}}
FIRST, SECOND = "10.0.0.10", "10.0.0.11"


async def cluster_at(user, host, name="edge"):
    return await user.create("Cluster", name, spec={"controlPlaneEndpoint": {"host": host, "port": 6443}})


async def cluster_with_pods(user, cidr, name="edge"):
    return await user.create("Cluster", name, spec={"clusterNetwork": {"pods": {"cidrBlocks": [cidr]}}})


def block_of(length, **annotations):
    return {"annotations": {KEY + "prefix-length": str(length), **annotations}}


async def has_free(site, user, pool, count):
    """The pool's status and the audit both say so, and the operator's running counts are right."""
    await user.counts_become(pool, free=count)
    await site.rest()
    judges.indexes_equal_a_rebuild(site)
    audited = free_in(HolderTable(await Reader(user.client).snapshot()))
    assert [free for key, free in audited.items() if key.name == pool["metadata"]["name"]] == [count]


@pytest.mark.parametrize(
    ("pin", "kind", "network", "counts"),
    [
        (None, GLOBAL_POOL, "default", True),
        (None, GLOBAL_POOL, "lab", True),
        (None, "InClusterIPPool", "default", True),
        (None, "InClusterIPPool", "lab", False),
        ("lab", "InClusterIPPool", "lab", True),
        ("lab", GLOBAL_POOL, "lab", True),
        ("lab", GLOBAL_POOL, "default", False),
        ("lab", "InClusterIPPool", "default", False),
    ],
)
async def test_the_endpoint_of_a_namespace_with_no_pool_and_no_claim(
    site, user, other, operator, label, pin, kind, network, counts
):
    await label(user, {KEY + "network": pin})
    await cluster_at(user, FIRST)
    pool = await other.pool(kind=kind, metadata=in_network(network))
    await has_free(site, other, pool, 9 if counts else 10)
    assert await other.bind("node", pool) == (SECOND if counts else FIRST)


@pytest.mark.parametrize(
    ("scope", "in_global", "in_anothers"),
    [(NetworkScope.NAMESPACE, SECOND, FIRST), (NetworkScope.POOL, SECOND, FIRST)],
)
async def test_under_a_narrower_scope_a_use_counts_for_its_own_and_global_pools(
    site, user, other, scope, in_global, in_anothers
):
    site.tolerate("DuplicateAddress")
    await site.start_operator(network_scope=scope)
    await cluster_at(user, FIRST)
    await site.rest()
    assert await other.bind("shared", await other.pool("shared", kind=GLOBAL_POOL)) == in_global
    assert await other.bind("private", await other.pool("private")) == in_anothers
    assert await user.bind("own", await user.pool("own")) == SECOND


async def test_a_global_pool_lets_a_use_count_only_for_its_own_addresses(site, user, other, operator):
    await other.pool("shared", "10.0.0.50-10.0.0.59", in_network("lab"), kind=GLOBAL_POOL)
    await cluster_at(user, FIRST)
    await has_free(site, other, await other.pool("private", metadata=in_network("lab")), 10)


async def test_a_use_outlasts_the_namespaces_last_claim_and_a_replaced_pool(site, user, other, operator):
    await cluster_at(user, FIRST)
    pool = await user.pool(addresses=f"{FIRST}-{SECOND}", metadata=in_network("lab"), kind=GLOBAL_POOL)
    assert await user.bind("last", pool) == SECOND
    await user.release("last")
    await user.delete(GLOBAL_POOL, "pool")
    await user.gone(GLOBAL_POOL, "pool")
    await other.claim("early", pool)
    await other.waiting("early", "PoolNotReady")
    await user.pool(addresses=f"{FIRST}-{SECOND}", metadata=in_network("lab"), kind=GLOBAL_POOL)
    assert await other.bound("early") == SECOND


async def test_a_use_counts_for_no_pool_that_shuts_its_namespace_out(site, user, other, operator, label):
    await label(other, {"team": "b"})
    await user.pool("unrelated", "10.0.5.10-10.0.5.19")
    await running_machine(user, "greedy", FIRST)
    shared = await other.pool("shared", FIRST, ONLY_FOR_B, kind=GLOBAL_POOL)
    twin = await other.pool("twin", FIRST)
    await has_free(site, other, shared, 1)
    await has_free(site, other, twin, 0)

    await label(user, {"team": "b"})
    await has_free(site, other, shared, 0)
    await other.claim("node", shared)
    await other.waiting("node", "PoolExhausted")
    await label(user, {"team": "a"})
    assert await other.bound("node") == FIRST


async def test_a_request_is_not_stopped_by_the_use_of_a_namespace_that_is_shut_out(site, user, other, operator, label):
    await label(other, {"team": "b"})
    await cluster_at(user, SECOND)
    shared = await other.pool("shared", metadata=ONLY_FOR_B, kind=GLOBAL_POOL)
    await site.rest()
    assert await other.bind("node", shared, requesting(SECOND)) == SECOND


@pytest.mark.parametrize("user_kind", ["Cluster", MACHINE])
@pytest.mark.parametrize("limit", ["allowed-namespaces", "max-per-namespace"])
async def test_requesting_its_own_use_gets_a_claim_past_no_limit(site, user, operator, label, user_kind, limit):
    await user.pool("unrelated", "10.0.5.10-10.0.5.19")
    pool = await user.pool(kind=GLOBAL_POOL, metadata={"annotations": {KEY + "max-per-namespace": "1"}})
    await user.bind("first", pool)
    if limit == "allowed-namespaces":
        await user.annotate(GLOBAL_POOL, "pool", ONLY_FOR_B["annotations"] | {KEY + "max-per-namespace": None})
    shows = await (cluster_at(user, SECOND) if user_kind == "Cluster" else running_machine(user, "vm", SECOND))
    await site.rest()
    own = {"ownerReferences": [owner(shows)], "labels": {CLUSTER_LABEL: "edge"} if user_kind == "Cluster" else {}}
    await user.claim("sly", pool, requesting(SECOND) | own)
    await user.waiting("sly", "NamespaceNotAllowed" if limit == "allowed-namespaces" else "QuotaExceeded")


async def test_a_use_that_its_own_claim_backs_counts_only_in_that_claims_network(site, user, other, operator):
    theirs = await other.pool("theirs")
    ours = await user.pool("ours", metadata=in_network("lab"))
    machine = await running_machine(user, "node", FIRST)
    await has_free(site, other, theirs, 9)
    assert await user.bind("node", ours, requesting(FIRST) | {"ownerReferences": [owner(machine)]}) == FIRST
    await has_free(site, other, theirs, 10)

    await running_machine(user, "hand-picked", FIRST)
    await has_free(site, other, theirs, 9)
    await user.delete(MACHINE, "hand-picked")
    await has_free(site, other, theirs, 10)
    await user.force_delete(CLAIM, "node")
    await has_free(site, other, theirs, 9)


async def test_a_use_keeps_the_hold_on_its_claims_address_after_its_namespace_is_shut_out(site, user, operator, label):
    await label(user, {KEY + "network": "own"})
    pool = await user.pool(kind=GLOBAL_POOL)
    await user.bind("endpoint", pool)
    await cluster_at(user, FIRST)
    await user.annotate(GLOBAL_POOL, "pool", ONLY_FOR_B["annotations"])
    await site.rest()
    await user.force_delete(CLAIM, "endpoint")
    await site.time_passes(86400)
    assert list(await user.records()) == [FIRST]
    await user.delete("Cluster", "edge")
    await user.records_become({})


async def test_a_hand_picked_pod_network_counts_against_blocks_until_its_cluster_goes(site, user, other, operator):
    await cluster_with_pods(other, "10.128.0.0/24")
    pool = await user.pool("pods", "10.128.0.0/23", kind=GLOBAL_POOL, prefix=16, allocateReservedIPAddresses=True)
    await has_free(site, user, pool, 512)
    assert await user.bind("first", pool, block_of(24)) == "10.128.1.0"
    await user.claim("picky", pool, block_of(25, **requesting("10.128.0.128")["annotations"]))
    assert "in use by another namespace's Cluster" in await user.waiting("picky", "AllocationFailed")
    await user.release("picky")
    await user.claim("second", pool, block_of(24))
    await user.waiting("second", "PoolExhausted")
    await other.delete("Cluster", "edge")
    assert await user.bound("second") == "10.128.0.0"


async def test_a_cluster_can_bring_its_pod_network_under_a_claim(site, user, operator):
    await cluster_with_pods(user, "10.128.1.0/24")
    pool = await user.pool("pods", "10.128.0.0/22", prefix=16)
    await site.rest()
    request = block_of(24, **requesting("10.128.1.0")["annotations"])
    assert await user.bind("pods", pool, request, clusterName="edge") == "10.128.1.0"


@pytest.mark.parametrize(
    ("pods", "metadata", "given"),
    [
        pytest.param("10.0.0.0/8", block_of(28), "10.0.0.16", id="around the pool"),
        pytest.param("10.0.0.0/24", block_of(28), "10.0.0.16", id="the pool itself"),
        pytest.param("10.0.0.0/26", block_of(28), "10.0.0.64", id="at the start of the pool"),
        pytest.param("10.0.0.0/26", None, "10.0.0.1", id="a single address"),
    ],
)
async def test_only_a_network_strictly_inside_a_pool_counts(site, user, operator, pods, metadata, given):
    await cluster_with_pods(user, pods)
    await site.rest()
    assert await user.bind("claim", await user.pool(addresses="10.0.0.0/24"), metadata) == given


async def test_a_prefix_pool_counts_a_pod_network_as_taken(site, user, operator):
    await cluster_with_pods(user, "fd00::/63")
    pool = await user.create(PREFIX_POOL, "pods", spec={"prefixes": ["fd00::/60"], "allocationPrefixLength": 64})
    await has_free(site, user, pool, 14)
    assert await user.bind("next", pool) == "fd00:0:0:2::"


async def test_a_hosted_control_plane_does_not_keep_a_nodes_address_from_that_node(site, user, operator):
    machine, pool = await running_machine(user, "worker", FIRST), await user.pool()
    await user.create("Cluster", "hosted", spec={"controlPlaneEndpoint": {"host": FIRST, "port": 31443}})
    await site.rest()
    assert await user.bind("worker", pool, requesting(FIRST) | {"ownerReferences": [owner(machine)]}) == FIRST
