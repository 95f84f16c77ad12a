"""A restart, a failover or a new CRD neither opens a pool that is being filled, nor keeps one closed for longer."""

import json

import pytest

from moorage.api.metal3_data import DATAS
from moorage.kube.discovery import DEFINITIONS
from moorage.runtime.leader import LeaseTerms
from moorage.sandbox.waiting import until
from tests.support.site import NAMESPACES, crds_under_test
from tests.support.tenants import bring_from_another_cluster
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, requesting

pytestmark = pytest.mark.simulated
_LEASE = LeaseTerms("moorage", "moorage-system")


async def restart(_site, operator):
    await operator.crash()
    await operator.start()


async def fail_over(site, operator):
    await operator.terminate()
    await site.start_operator(lease=_LEASE)


async def change_a_crd(site, operator):
    async def is_rebuilt():
        return operator.working and operator.controllers != before

    (crd,) = [crd for crd in crds_under_test() if crd["metadata"]["name"] == DATAS[0].qualified_name]
    before, name = operator.controllers, crd["metadata"]["name"]
    if await site.user.client.get(DEFINITIONS, "", name):
        await site.user.client.request("DELETE", DEFINITIONS.path(name=name))
    else:
        await site.plane.install([crd])
    await until(is_rebuilt, "the controllers to be built again")


async def our_claim(user, pool):
    await bring_from_another_cluster(user, "moved", pool, "10.0.0.19")
    await user.bound("moved")


async def another_providers_claim_and_address(user, pool):
    await user.plant("moved", pool, "10.0.0.19", owned=False, status=False)
    await user.bound("moved")


async def an_address_alone(user, pool):
    await user.plant("moved", pool, "10.0.0.19", owned=False, claim=False)


async def a_bare_claim_after_its_address(user, pool):
    await an_address_alone(user, pool)
    await user.bind("moved", pool, requesting("10.0.0.19"))


async def assert_opens_after(site, user, pool, seconds):
    await user.claim("new", pool)
    await site.time_passes(seconds - 3)
    assert await user.address_of("new") is None
    await site.time_passes(5)
    assert await user.address_of("new") == "10.0.0.10"


@pytest.mark.parametrize("interrupt", [restart, fail_over, change_a_crd])
@pytest.mark.parametrize(
    "arrive", [our_claim, another_providers_claim_and_address, an_address_alone, a_bare_claim_after_its_address]
)
async def test_the_quiet_spell_counts_from_the_arrival(site, user, arrive, interrupt):
    site.tolerate("HeldAddress", "OrphanedAddress")
    operator, pool = await site.start_operator(lease=_LEASE if interrupt is fail_over else None), await user.pool()
    await site.time_passes(100)
    await arrive(user, pool)
    await site.time_passes(10)
    await interrupt(site, operator)
    await assert_opens_after(site, user, pool, 20)


async def test_a_pool_that_arrives_opens_on_time(site, user, operator):
    stamp = {"annotations": {KEY + "stamp": json.dumps({"network": "default", "uid": "elsewhere"})}}
    pool = await user.pool(metadata=stamp)
    await site.time_passes(15)
    await restart(site, operator)
    await assert_opens_after(site, user, pool, 15)


async def test_a_pool_that_was_overwritten_while_no_operator_ran_waits_a_whole_spell(site, user, operator):
    pool = await user.pool()
    await user.bind("old", pool, requesting("10.0.0.19"))
    await site.time_passes(3600)
    await operator.crash()
    await user.annotate(user.pool_kind, "pool", {KEY + "stamp": json.dumps({"network": "default", "uid": "other"})})
    await operator.start()
    await assert_opens_after(site, user, pool, 30)


async def test_a_restore_that_goes_on_through_a_long_outage_keeps_the_pool_closed(site, user, operator):
    pool = await user.pool()
    await site.rest()
    await operator.crash()
    for number in range(15, 20):
        await bring_from_another_cluster(user, f"moved-{number}", pool, f"10.0.0.{number}")
        await site.time_passes(20)
    await operator.start()
    await assert_opens_after(site, user, pool, 10)


async def test_restarts_do_not_put_off_the_limit(site, user):
    operator, other = await site.start_operator(arrival_limit=100), user.within(NAMESPACES[1])
    pool = await user.pool(kind=GLOBAL_POOL)
    await site.rest()
    for number in range(15, 20):
        await bring_from_another_cluster(user, f"moved-{number}", pool, f"10.0.0.{number}")
        await site.time_passes(18)
        await restart(site, operator)
    await assert_opens_after(site, other, pool, 10)


async def test_a_restart_closes_no_pool_for_what_was_given_adopted_or_inherited_here(site, user):
    pool = await user.old_pool()
    await user.plant("adopted", pool, "10.0.0.19")
    operator = await site.start_operator()
    await user.bind("given", pool)
    await user.bind("inherited", pool)
    await user.force_delete(CLAIM, "inherited")
    await site.rest()
    await user.bind("inherited", pool, requesting("10.0.0.11"))
    await restart(site, operator)
    await user.claim("new", pool)
    await site.rest()
    assert await user.address_of("new") == "10.0.0.12"


async def test_two_operators_end_an_arrival_together_although_one_hears_of_it_late(site, user):
    await site.start_operator()
    lagging, pool = await site.start_operator(), await user.pool(addresses="10.0.0.19")
    await site.rest()
    lagging.proxy.hold_watches()
    await our_claim(user, pool)
    await site.time_passes(20)
    await lagging.proxy.release_watches()
    await user.claim("new", pool)
    await site.time_passes(12)
    assert await user.waiting("new", "PoolExhausted")
    before = len(site.history.states_of(CLAIM))
    await site.time_passes(30)
    assert len(site.history.states_of(CLAIM)) == before
