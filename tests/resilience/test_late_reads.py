"""Where SQL stands in for etcd, a read can be a second old. That is no restore, and it hides none."""

import asyncio

import pytest

from moorage.runtime.leader import LeaseTerms
from tests.resilience.test_etcd_restore import site  # noqa: F401
from tests.support.tester import CLAIM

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
