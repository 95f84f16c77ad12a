"""What a claim gets, and the marks that the provider contract asks for."""

import ipaddress

import pytest

from moorage.sandbox.user import in_parallel
from moorage.sandbox.waiting import until
from tests.support.moving import MOVE_LABEL
from tests.support.tester import (
    ADDRESS,
    ADDRESS_FINALIZER,
    CLAIM,
    CLAIM_FINALIZER,
    CLUSTER_LABEL,
    GLOBAL_POOL,
    KEY,
    POOL,
    POOL_FINALIZER,
    PREFIX_POOL,
    owner,
    ready,
    requesting,
)

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]


async def test_a_claim_gets_an_address_with_every_mark_of_the_contract(site, user):
    await user.cluster()
    pool = await user.pool(gateway="10.0.0.1")
    await site.rest()
    await user.bind("node", pool, {"labels": {CLUSTER_LABEL: "cluster", "tier": "gold"}})

    claim, address = await user.get(CLAIM, "node"), await user.get(ADDRESS, "node")
    assert address["spec"] == {
        "address": "10.0.0.10",
        "prefix": 24,
        "gateway": "10.0.0.1",
        "claimRef": {"name": "node"},
        "poolRef": {"apiGroup": "ipam.cluster.x-k8s.io", "kind": POOL, "name": "pool"},
    }
    assert address["metadata"]["ownerReferences"] == [
        owner(claim, controller=True, blockOwnerDeletion=True),
        owner(pool, controller=False, blockOwnerDeletion=True),
    ]
    installation = (await user.get("Namespace", "kube-system"))["metadata"]["uid"]
    assert address["metadata"]["labels"] == {CLUSTER_LABEL: "cluster", KEY + "installation": installation}
    assert address["metadata"]["finalizers"] == [ADDRESS_FINALIZER]
    assert claim["metadata"]["finalizers"] == [CLAIM_FINALIZER]
    assert (ready(claim)["status"], ready(claim)["reason"]) == ("True", "Bound")
    assert (await user.get(POOL, "pool"))["metadata"]["finalizers"] == [POOL_FINALIZER]
    await user.counts_become(pool, total=10, used=1, free=9, outOfRange=0, held=0)
    await site.rest()
    assert await user.events() == []


@pytest.mark.parametrize("addresses", ["10.0.0.10-10.0.0.19", "2001:db8::/64"])
async def test_a_bind_is_five_writes_and_no_read(site, user, addresses):
    await site.operators[0].crash()
    operator = await site.start_operator(patience=5)
    pool = await user.pool(addresses=addresses)
    # A pool's first claim looks for an offer of its range, and one that would stay behind in a move is listed in that.
    await user.bind("first", pool, MOVE_LABEL)
    await site.rest()
    operator.proxy.requests.clear()
    await user.bind("node", pool, MOVE_LABEL)
    await site.rest()

    requests = [(each.verb, each.plural) for each in operator.proxy.requests if each.plural != "inclusterippools"]
    assert requests == [
        ("POST", "addressrecords"),
        ("PATCH", "ipaddressclaims"),
        ("PATCH", "addressrecords"),
        ("POST", "ipaddresses"),
        ("PATCH", "ipaddressclaims"),
    ]


async def test_the_lowest_free_address_is_given_whatever_the_order_of_entries(user):
    pool = await user.pool(addresses=["10.0.0.50", "10.0.0.7-10.0.0.8"])
    assert [await user.bind(name, pool) for name in "abc"] == ["10.0.0.7", "10.0.0.8", "10.0.0.50"]
    await user.release("a")
    assert await user.bind("d", pool) == "10.0.0.7"


async def test_a_huge_ipv6_pool_is_served_and_its_counts_are_capped(user):
    pool = await user.pool(addresses="2001:db8::/48", prefix=48, gateway="2001:db8::1")
    assert await user.bind("node", pool) == "2001:db8::2"
    await user.counts_become(pool, total=2**63 - 1, used=1, free=2**63 - 1)


async def test_a_global_pool_gives_one_sequence_to_all_namespaces(user):
    pool = await user.pool(kind=GLOBAL_POOL)
    other = user.within("site-b")
    given = [await each.bind(name, pool) for name in "ab" for each in (user, other)]
    assert given == ["10.0.0.10", "10.0.0.11", "10.0.0.12", "10.0.0.13"]
    await user.counts_become(pool, used=4, free=6)


@pytest.mark.parametrize("kind", [PREFIX_POOL, "GlobalInClusterPrefixPool"])
async def test_a_prefix_pool_gives_aligned_blocks_that_touch_no_exclusion(user, kind):
    spec = {"prefixes": ["2001:db8::/62"], "excludedPrefixes": ["2001:db8:0:1::7"], "gateway": "fe80::1"}
    pool = await user.create(kind, "blocks", spec=spec)
    assert [await user.bind(name, pool) for name in "ab"] == ["2001:db8::", "2001:db8:0:2::"]
    given = (await user.get(ADDRESS, "b"))["spec"]
    assert (given["prefix"], given["gateway"]) == (64, "fe80::1")
    await user.counts_become(pool, total=3, used=2, free=1)
    await user.release("a")
    assert await user.bind("c", pool, requesting("2001:db8::/64")) == "2001:db8::"


async def test_claims_are_served_concurrently(site, user, operator):
    pool = await user.pool(addresses="10.0.0.0/24")
    await site.rest()
    held = []

    async def hold_until_ten_are_under_way(request):
        async def enough():
            return len(held) >= 10

        if str(request).startswith("POST addressrecords"):
            held.append(request.name)
            await until(enough, "ten binds at once")

    operator.proxy.interceptors.append(hold_until_ten_are_under_way)
    await in_parallel(user.claim(f"node-{number}", pool) for number in range(10))
    given = [await user.bound(f"node-{number}") for number in range(10)]
    assert sorted(given, key=ipaddress.ip_address) == [f"10.0.0.{host}" for host in range(1, 11)]
    assert len(held) == 10


async def test_a_claim_on_another_providers_pool_is_left_alone(site, user, operator):
    await user.pool()
    await site.rest()
    operator.proxy.requests.clear()
    await user.create(CLAIM, "a", spec={"poolRef": {"apiGroup": "ipam.example.com", "kind": POOL, "name": "pool"}})
    await user.claim("b", {"apiVersion": "ipam.cluster.x-k8s.io/v1", "kind": "Other", "metadata": {"name": "pool"}})
    await site.rest()
    assert operator.proxy.requests == []


async def test_a_change_of_gateway_reaches_new_claims_only(site, user):
    pool = await user.pool(gateway="10.0.0.1")
    await user.bind("old", pool)
    await user.patch(POOL, "pool", {"spec": {"gateway": "10.0.0.2"}})
    await site.rest()
    await user.bind("new", pool)
    await user.force_delete(ADDRESS, "old")
    await user.bound("old")
    assert [(await user.get(ADDRESS, name))["spec"]["gateway"] for name in ("old", "new")] == ["10.0.0.1", "10.0.0.2"]


async def test_an_address_cut_out_of_its_pool_stays_and_is_counted(user):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.patch(POOL, "pool", {"spec": {"excludedAddresses": ["10.0.0.10"]}})
    await user.counts_become(pool, total=9, used=1, free=9, outOfRange=1)
    assert await user.address_of("node") == "10.0.0.10"


async def test_conditions_that_others_wrote_are_kept(site, user):
    await user.claim("node", {"apiVersion": "ipam.cluster.x-k8s.io/v1", "kind": POOL, "metadata": {"name": "pool"}})
    await user.waiting("node", "PoolNotReady")
    theirs = {"type": "Audited", "status": "True", "reason": "Yes", "message": ""}
    theirs["lastTransitionTime"] = "2025-01-01T00:00:00Z"
    await user.patch(CLAIM, "node", [{"op": "add", "path": "/status/conditions/-", "value": theirs}], "/status")
    await user.pool()
    await user.bound("node")
    assert theirs in (await user.get(CLAIM, "node"))["status"]["conditions"]


async def test_the_longest_names_work(site, user):
    pool = await user.pool("p" * 253, "10.0.0.10")
    assert await user.bind("a" * 253, pool) == "10.0.0.10"
    await user.claim("b" * 253, pool)
    await user.waiting("b" * 253, "PoolExhausted")
    await site.rest()
    assert len(await user.events("PoolExhausted")) == 1
