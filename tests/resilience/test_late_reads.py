"""Where SQL stands in for etcd, a read can be a second old. That is no restore, and it hides none."""

import asyncio

import pytest

from moorage.runtime.leader import LeaseTerms
from tests.resilience.test_etcd_restore import site  # noqa: F401
from tests.support.tester import ADDRESS, CLAIM, in_network

# ruff: noqa: F811  (the fixture `site`)

pytestmark = pytest.mark.simulated


def answer_late(operator):
    operator.proxy.read_age = lambda _request: 1


@pytest.mark.parametrize("breaks", ["cut_watches", "expire_watches"])
@pytest.mark.parametrize("count", [2, 120], ids=["listed whole", "read by name"])
async def test_late_answers_after_broken_watches_close_no_pool(site, user, operator, breaks, count):
    pool = await user.pool(addresses="10.0.0.0/24", gateway="10.0.0.1")
    for number in range(count):
        await user.bind(f"node-{number}", pool)
    await site.time_passes(20)
    await user.bind("latest", pool)
    await user.release("node-0")
    answer_late(operator)
    await getattr(operator.proxy, breaks)()
    await site.time_passes(10)
    assert operator.restores_noticed == 0
    await asyncio.wait_for(user.bind("next", pool), 5)
    assert set((await user.records()).values()) <= {"Bound", "Resting"}


async def test_a_late_read_of_one_object_is_no_restore(site, user, operator):
    await user.bind("node", await user.pool())
    await site.time_passes(5)
    await user.annotate(CLAIM, "node", {"example.com/note": "new"})
    await site.rest()
    answer_late(operator)
    claim = await operator.controllers[0].state.claims[CLAIM].refresh(user.namespace, "node")
    assert claim.revision == int((await user.get(CLAIM, "node"))["metadata"]["resourceVersion"])
    assert operator.restores_noticed == 0


@pytest.mark.parametrize("breaks", ["cut_watches", "expire_watches"])
async def test_a_new_namespace_that_a_late_read_lacks_keeps_its_network(site, user, operator, breaks):
    await user.patch("Namespace", user.namespace, {"metadata": in_network("blue")})
    await site.rest()
    first = await user.bind("node", await user.pool())
    await site.time_passes(10)
    answer_late(operator)
    await user.create("Namespace", "team", in_network("blue"))
    team = user.within("team")
    pool = await team.pool()
    await asyncio.sleep(60)
    assert await team.bind("node", pool) != first
    await getattr(operator.proxy, breaks)()
    await asyncio.sleep(20)
    assert operator.restores_noticed == 0


async def test_a_short_lived_claim_that_a_late_read_lacks_is_released(site, user, operator):
    pool = await user.pool()
    await site.time_passes(10)
    answer_late(operator)
    await user.bind("node", pool)
    await user.delete(CLAIM, "node")
    await asyncio.sleep(300)
    assert (await user.get(CLAIM, "node"), await user.records(), await user.all(ADDRESS)) == (None, {}, [])
    assert operator.restores_noticed == 0


@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_new_set_that_a_late_read_lacks_gets_its_secret(site, user, operator):
    entries = await user.pools("front")
    await site.time_passes(10)
    answer_late(operator)
    await user.address_set("node", entries)
    await asyncio.sleep(300)
    assert await user.secret("node")
    assert operator.restores_noticed == 0


async def test_an_object_of_the_first_list_that_a_late_read_lacks_stays_cached(site, user, operator):
    await operator.crash()
    await asyncio.sleep(5)
    await user.create("Namespace", "team")
    await operator.start()
    answer_late(operator)
    namespaces = operator.controllers[0].state.namespaces
    assert await namespaces.refresh("", "team")
    assert namespaces.get("", "team")


async def test_a_new_object_that_really_is_gone_costs_no_more_than_the_watchs_lag(site, user, operator):
    await site.time_passes(10)
    await user.create("Namespace", "team")
    await site.rest()
    namespaces = operator.controllers[0].state.namespaces
    operator.proxy.watch_lag = lambda: 0.3
    await user.delete("Namespace", "team")
    await user.gone("Namespace", "team")
    assert namespaces.get("", "team")
    assert await asyncio.wait_for(namespaces.refresh("", "team"), 1) is None


async def test_a_late_read_of_the_lease_is_no_restore(site, user):
    operator = await site.start_operator(lease=LeaseTerms("moorage", "moorage-system", retry_period=0.5))
    answer_late(operator)
    await asyncio.sleep(30)
    assert (operator.restores_noticed, operator.operator.leads) == (0, True)


@pytest.mark.parametrize("lease", [None, LeaseTerms("moorage", "moorage-system", retry_period=0.2)])
async def test_late_answers_at_a_start_are_no_evidence_for_the_state_file(site, user, lease):
    operator = await site.start_operator(lease=lease)
    pool = await user.pool()
    await site.time_passes(5)
    await user.bind("node", pool)
    await asyncio.sleep(0.5)
    await operator.crash()
    answer_late(operator)
    await operator.start()
    await site.time_passes(5)
    assert (operator.restores_noticed, await user.records()) == (0, {"10.0.0.10": "Bound"})


@pytest.mark.parametrize("is_down", [False, True], ids=["running", "down"])
async def test_a_restore_is_believed_although_writes_erase_it_between_the_readings(site, user, operator, is_down):
    backup = await site.plane.back_up()
    await user.bind("lost", await user.pool())
    await site.time_passes(5)
    if is_down:
        await operator.crash()
    await site.restore_etcd(backup, bump=False, downtime=0.01)
    if is_down:
        await operator.start(wait=False)
    await asyncio.sleep(1)
    assert operator.restores_noticed == 0
    site.plane.api.store.revision += 1000
    await user.claim("new", await user.pool())
    await site.time_passes(60)
    assert await user.bound("new") == "10.0.0.11"
