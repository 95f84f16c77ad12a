"""Sets through a move and a restore."""

import itertools

import pytest

from tests.support import moving
from tests.support.address_sets import HOST, MACHINE, SET, TEMPLATE, WORKER
from tests.support.site import Site
from tests.support.tester import ADDRESS, CLAIM, POOL, owner

pytestmark = pytest.mark.simulated

RENDERED = {"front": "10.0.0.11"}
"""A new claim would get 10.0.0.10."""


async def populate(site, kind):
    user = site.user
    await user.pools("front")
    await user.bind("first", await user.get(POOL, "front"))
    await user.template([user.entry("front", interface="eno1")], kind)
    if kind == HOST:
        await user.host("node")
    else:
        await user.machine("node", WORKER | {"ownerReferences": [owner(await user.cluster())]})
    assert await user.rendered("node-net") == RENDERED
    await user.release("first")
    await site.rest()


def made(site, kind):
    return len({each["metadata"]["uid"] for _, each in site.history.states_of(kind)})


@pytest.mark.parametrize("how", moving.MOVERS)
@pytest.mark.parametrize("kind", [MACHINE, HOST], ids=["paused-machine", "unpaused-host"])
async def test_a_move_keeps_the_addresses_and_neither_side_makes_anything_anew(site, other_site, operator, kind, how):
    arriving = await other_site.start_operator()
    await populate(site, kind)
    await moving.move(site, other_site, how)
    await Site.time_passes_in([site, other_site], 30)
    assert await other_site.user.rendered("node-net") == RENDERED
    assert [await site.user.all(each) for each in (SET, CLAIM, "Secret")] == [[], [], []]
    assert (made(site, SET), made(site, CLAIM)) == (1, 2)
    assert not [each for each in arriving.proxy.writes if each.startswith(("POST addresssets", "POST ipaddressclaims"))]
    await other_site.user.delete(kind, "node")
    await other_site.user.records_become({})


async def test_a_claim_that_was_seen_marked_is_never_made_again_even_after_a_restart(site, other_site, operator):
    await other_site.start_operator()
    await populate(site, HOST)
    rest = await moving.move_until("delete IPAddressClaim node-net-front", site, other_site)
    await operator.crash()
    await operator.start()
    await site.time_passes(86400)
    assert "is not made again" in await site.user.says("node-net", "MovedAway")
    assert await site.user.all(CLAIM) == []
    await moving.finish(rest)


async def test_a_move_that_the_source_sleeps_through_in_part_is_given_time_to_finish(site, other_site, operator):
    await other_site.start_operator()
    await populate(site, HOST)
    await operator.crash()
    rest = await moving.move_until("strip IPAddressClaim node-net-front", site, other_site)
    await operator.start()
    async for _ in rest:
        await site.rest()
    await site.time_passes(3600)
    assert (made(site, SET), made(site, CLAIM)) == (1, 2)


PARTS = {"target": [MACHINE], "set": [SET], "claim": [POOL, CLAIM, ADDRESS, "Secret"]}
ORDERS = [
    pytest.param(order, id="-".join(order), marks=[pytest.mark.slow] * bool(index))
    for index, order in enumerate(itertools.permutations(PARTS))
]


@pytest.mark.parametrize("order", ORDERS)
async def test_a_restore_without_owners_keeps_the_addresses_in_any_order(site, other_site, operator, order):
    await populate(site, MACHINE)
    kinds = ["Cluster", TEMPLATE, *(kind for part in order for kind in PARTS[part])]
    backup = [(kind, each) for kind in kinds for each in await site.user.all(kind)]
    await other_site.start_operator()
    there = other_site.user
    for kind, saved in backup:
        await moving.restore(there, kind, saved, finalizers=order[0] != "set")
        await other_site.rest()
    await other_site.time_passes(30)
    assert await there.rendered("node-net") == RENDERED
    assert (made(other_site, SET), made(other_site, CLAIM)) == (1, 1)
    await there.delete(MACHINE, "node")
    await there.records_become({})
    await there.gone("Secret", "node-net")


async def test_a_set_restored_without_its_claims_asks_for_its_addresses_again(site, other_site, user, operator):
    await populate(site, MACHINE)
    await other_site.start_operator()
    there = other_site.user
    for kind, name in (("Cluster", "cluster"), (POOL, "front"), (SET, "node-net")):
        await moving.restore(there, kind, await user.get(kind, name))
    await there.says("node-net", "Arriving")
    await other_site.time_passes(30)
    assert await there.rendered("node-net") == RENDERED


async def test_a_namesake_does_not_inherit_what_a_restore_brought(site, other_site, user, operator):
    await populate(site, MACHINE)
    await other_site.start_operator()
    there = other_site.user
    for kind, name in (("Cluster", "cluster"), (POOL, "front"), (CLAIM, "node-net-front")):
        await moving.restore(there, kind, await user.get(kind, name))
    await there.address_set("node-net", [there.entry("front")])
    await other_site.time_passes(30)
    assert "was not made by this set" in await there.says("node-net", "ClaimNotOwned")


async def test_a_restart_neither_ends_nor_prolongs_the_wait_for_a_set(site, other_site, user, operator):
    await populate(site, MACHINE)
    target, there = await other_site.start_operator(), other_site.user
    await there.pools("front")
    await there.template([there.entry("front", interface="eno1")], MACHINE)
    await other_site.time_passes(100)
    restored = ("Cluster", "cluster"), (MACHINE, "node"), (SET, "node-net"), (CLAIM, "node-net-front")
    for kind, name in restored:
        await moving.restore(there, kind, await user.get(kind, name))
    assert await there.rendered("node-net") == RENDERED
    await other_site.time_passes(10)
    await target.crash()
    await target.start()
    await there.machine("new", WORKER)
    await other_site.time_passes(17)
    assert await there.get(SET, "new-net") is None
    await other_site.time_passes(5)
    assert await there.get(SET, "new-net")
