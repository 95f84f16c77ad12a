"""When a claim is deleted its address comes back, and not before."""

import re

import pytest

from tests.support.metal3 import speaking
from tests.support.tester import (
    ADDRESS,
    CLAIM,
    CLUSTER_LABEL,
    CONSUMER_FINALIZER,
    KEY,
    POOL,
    owner,
    requesting,
)

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]


@pytest.mark.parametrize("propagation", ["Background", "Foreground", "Orphan"])
@speaking()
async def test_a_deleted_claim_leaves_nothing(user, propagation):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.delete(user.claim_kind, "node", propagation)
    await user.gone(user.claim_kind, "node")
    await user.records_become({})
    assert await user.all(user.address_kind) == []
    await user.counts_become(pool, used=0, free=10)


async def test_the_claims_finalizer_goes_last(site, user, operator):
    await user.bind("node", await user.pool())
    await site.rest()
    operator.proxy.requests.clear()
    await user.release("node")
    writes = [re.sub("(?<=addresshistories)/.*", "", write) for write in operator.proxy.writes if "pools" not in write]
    assert writes == [
        "DELETE ipaddresses/node",
        "PATCH ipaddresses/node",
        "POST addresshistories",
        "DELETE addressrecords/default.10-0-0-10",
        "PATCH ipaddressclaims/node",
    ]


@speaking()
async def test_claims_are_released_when_their_cluster_goes_first(user):
    cluster = await user.cluster()
    metadata = {"labels": {CLUSTER_LABEL: "cluster"}, "ownerReferences": [owner(cluster)]}
    await user.bind("node", await user.pool(), metadata)
    await user.delete("Cluster", "cluster")
    await user.gone(user.claim_kind, "node")
    assert await user.records() == {}


async def test_claims_are_released_when_their_pool_goes_first(site, user):
    await user.bind("node", await user.pool(addressReuseGracePeriodSeconds=600))
    await user.force_delete(POOL, "pool")
    await site.rest()
    assert await user.address_of("node") == "10.0.0.10"
    await user.release("node")
    assert (await user.records(), await user.all(ADDRESS)) == ({}, [])


@speaking()
async def test_a_deleted_pool_takes_no_new_claim_and_goes_with_its_last_address(site, user):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.delete(user.pool_kind, "pool")
    await site.rest()
    await user.claim("late", pool)
    assert "is being deleted" in await user.waiting("late", "PoolNotReady")
    assert await user.get(user.pool_kind, "pool")
    await user.release("node")
    await user.gone(user.pool_kind, "pool")


async def test_a_deleted_namespace_goes_and_takes_its_addresses_along(user):
    await user.create("Namespace", "doomed")
    there = user.within("doomed")
    pool = await there.pool()
    for name in "abc":
        await there.bind(name, pool)
    await user.delete("Namespace", "doomed")
    await user.gone("Namespace", "doomed")
    assert await user.records() == {}


@speaking()
async def test_an_address_stays_while_a_consumer_protects_its_claim(site, user, operator):
    """The operator is down during a rollout, and the new machine reuses the old claim's name."""
    pool = await user.pool()
    await user.bind("node", pool, {"finalizers": [CONSUMER_FINALIZER]})
    await operator.crash()
    await user.delete(user.claim_kind, "node")
    await site.start_operator()
    assert await user.bind("other", pool) == "10.0.0.11"
    await site.rest()
    assert await user.address_of("node") == "10.0.0.10"

    await user.patch(user.claim_kind, "node", [{"op": "remove", "path": "/metadata/finalizers/0"}])
    await user.gone(user.claim_kind, "node")
    assert await user.bind("node", pool) == "10.0.0.10"


async def test_a_terminating_claim_that_was_never_served_is_not_written_to(site, user, operator):
    await operator.crash()
    await user.claim("node", await user.pool(), {"finalizers": [CONSUMER_FINALIZER]})
    await user.delete(CLAIM, "node")
    restarted = await site.start_operator()
    await site.rest()
    assert [write for write in restarted.proxy.writes if "pools" not in write and "handovers" not in write] == []


@pytest.mark.parametrize(
    "delay", [{"addressReuseGracePeriodSeconds": 60}, {"metadata": {"annotations": {KEY + "reuse-delay": "1m"}}}]
)
async def test_a_released_address_rests_without_holding_up_the_deletion(site, user, delay):
    pool = await user.pool(addresses="10.0.0.10-10.0.0.11", **delay)
    await user.bind("node", pool)
    await user.release("node")
    assert (await user.records(), await user.all(ADDRESS)) == ({"10.0.0.10": "Resting"}, [])
    assert await user.bind("node", pool) == "10.0.0.11"
    await user.counts_become(pool, used=1, free=0, held=1)
    await user.claim("next", pool)
    await site.time_passes(30)
    assert await user.address_of("next") is None
    await site.time_passes(30)
    assert await user.address_of("next") == "10.0.0.10"


@pytest.mark.parametrize("seconds", [999_999_999_999, 2**63 - 1])
async def test_a_rest_that_no_timestamp_can_spell_does_not_break_the_release(user, seconds):
    pool = await user.pool(addressReuseGracePeriodSeconds=seconds)
    await user.bind("released", pool)
    await user.bind("forced-out", pool)
    await user.release("released")
    await user.force_delete(CLAIM, "forced-out")
    await user.records_become({"10.0.0.10": "Resting", "10.0.0.11": "Orphaned"})
    assert await user.bind("next", pool) == "10.0.0.12"


@pytest.mark.real
async def test_a_rest_ends_on_the_real_clock_and_outlasts_a_restart(site, user, operator):
    pool = await user.pool(addresses="10.0.0.10", addressReuseGracePeriodSeconds=1)
    await user.bind("node", pool)
    await user.release("node")
    await operator.crash()
    await site.start_operator()
    assert await user.bind("next", pool) == "10.0.0.10"
    assert "Resting" in [record["spec"]["state"] for _, record in site.history.states_of("AddressRecord")]


async def test_a_host_gets_its_own_resting_address_back_but_nobody_else_does(user):
    pool = await user.pool(addressReuseGracePeriodSeconds=600)
    await user.bind("host", pool, requesting("10.0.0.15"))
    await user.release("host")
    await user.claim("stranger", pool, requesting("10.0.0.15"))
    assert "is Resting" in await user.waiting("stranger", "AllocationFailed")
    assert await user.bind("host", pool, requesting("10.0.0.15")) == "10.0.0.15"


async def test_a_release_waits_for_a_finalizer_on_the_address_and_says_so(user):
    await user.bind("node", await user.pool())
    await user.patch(ADDRESS, "node", [{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/dns"}])
    await user.delete(CLAIM, "node")
    assert "example.com/dns" in await user.waiting("node", "ReleaseBlocked")
    assert await user.records() == {"10.0.0.10": "Bound"}
    await user.strip(ADDRESS, "node")
    await user.gone(CLAIM, "node")
    assert await user.records() == {}


async def test_an_address_deleted_by_hand_stays_in_use_until_its_claim_goes(site, user):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.delete(ADDRESS, "node")
    assert await user.bind("other", pool) == "10.0.0.11"
    assert await user.address_of("node") == "10.0.0.10"
    await user.release("node")
    assert await user.get(ADDRESS, "node") is None
