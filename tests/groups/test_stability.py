"""Nothing that happens to a group, or to the annotation that names the member, changes an address."""

import asyncio
import base64
import itertools
import json

import pytest

from moorage.api.metal3_data import SECRET_TYPE
from moorage.sandbox.leftovers import Metal3User
from moorage.sandbox.waiting import until
from tests.support.groups import GROUP, chosen_for, group_of, group_spec, member, member_of, reference
from tests.support.moving import MOVERS, belonging, move
from tests.support.tenants import bring_from_another_cluster
from tests.support.tester import ADDRESS, CLAIM, KEY, POOL, owner

pytestmark = pytest.mark.simulated


@pytest.mark.parametrize("change", ["reordered", "replaced", "unmatched", "deleted"])
async def test_a_claim_keeps_its_address_whatever_becomes_of_the_group(site, user, operator, racks, change):
    await user.bind("node", await group_of(user, *racks))
    members = {"reordered": racks[::-1], "replaced": racks[1:], "unmatched": [member(racks[0], "z")]}.get(change)
    await (user.patch(GROUP, "group", {"spec": group_spec(*members)}) if members else user.delete(GROUP, "group"))
    await operator.crash()
    await operator.start()
    await user.force_delete(ADDRESS, "node")
    await site.time_passes(60)
    assert await user.bound("node") == "10.0.1.10"
    await user.release("node")
    await user.records_become({})


@pytest.mark.parametrize("edit", ["stripped", "pointed elsewhere"])
async def test_the_member_is_put_back(site, user, operator, racks, edit):
    await user.bind("node", await group_of(user, *racks))
    await user.patch(GROUP, "group", {"spec": group_spec(racks[1])})
    await operator.crash()
    other = {KEY + "member": json.dumps({"claim": "site-a/node", "pool": reference(racks[1])})}
    for kind in (CLAIM, ADDRESS):
        await user.annotate(kind, "node", None if edit == "stripped" else other)
    await operator.start()
    await site.rest()
    assert await user.address_of("node") == "10.0.1.10"
    assert (await chosen_for(user, "node"), member_of(await user.get(ADDRESS, "node"))) == ("a", "a")


async def test_a_copy_of_a_claim_is_matched_afresh(site, user, operator, racks):
    group = await group_of(user, *racks)
    await user.bind("node", group)
    await user.patch(GROUP, "group", {"spec": group_spec(racks[1])})
    await site.rest()
    annotations = (await user.get(CLAIM, "node"))["metadata"]["annotations"]
    assert await user.bind("copy", group, {"annotations": annotations}) == "10.0.2.10"


async def test_a_member_stays_while_it_serves_through_a_group(site, user, operator, racks):
    await user.bind("node", await group_of(user, *racks))
    await user.delete(POOL, "a")
    await user.complaint(racks[0], "Deleting")
    await user.release("node")
    await user.gone(POOL, "a")


async def test_a_sets_lost_claim_is_made_again_on_the_same_member(site, user, operator, racks):
    group = await group_of(user, *racks)
    await user.address_set("node", [{"name": "lan", "poolRef": reference(group)}])
    assert await user.rendered("node") == {"lan": "10.0.1.10"}
    await user.delete(GROUP, "group")
    await user.force_delete(CLAIM, "node-lan")
    await site.time_passes(60)
    assert await user.bound("node-lan") == "10.0.1.10"
    assert await user.rendered("node") == {"lan": "10.0.1.10"}


async def test_a_metal3_data_gets_its_lost_claim_back_on_the_same_member(site, user, operator, racks):
    stage = Metal3User(user.client, user.installed, user.namespace)
    user.resources |= stage.resources
    group = await group_of(user, *racks)
    networks = {"ipv4": [{"id": "lan", "fromPoolRef": reference(group)}]}
    await user.create("Metal3DataTemplate", "workers", spec={"networkData": {"networks": networks}})
    spec = {"template": {"name": "workers"}, "claim": {"name": "node"}, "networkData": {"name": "rendered"}}
    data = await user.create("Metal3Data", "workers-0", spec=spec)
    content = json.dumps({"networks": [{"id": "lan", "ip_address": "10.0.2.11"}]})
    secret = {"type": SECRET_TYPE, "data": {"networkData": base64.b64encode(content.encode()).decode()}}
    await user.create("Secret", "rendered", {"ownerReferences": [owner(data)]}, **secret)
    await user.patch("Metal3Data", "workers-0", {"status": {"ready": True}}, "/status")
    await site.time_passes(6)
    assert await user.bound("workers-0-group") == "10.0.2.11"
    assert (await user.get(CLAIM, "workers-0-group"))["spec"]["poolRef"] == reference(group)
    assert await site.findings() == []


@pytest.mark.parametrize("how", MOVERS)
async def test_a_move_takes_the_group_along_and_keeps_each_member(site, other_site, user, operator, racks, how):
    await other_site.start_operator()
    group = await group_of(user, *racks)
    before = {name: await user.bind(name, group, await belonging(user, in_cluster=True)) for name in "xyz"}
    await user.release("x")
    del before["x"]
    await move(site, other_site, how)
    assert await user.all(GROUP) == []
    there = other_site.user
    assert {name: await there.bound(name) for name in before} == before
    await other_site.time_passes(31)
    assert await there.bind("new", group) == "10.0.1.10"


@pytest.mark.parametrize("change", ["deleted", "created"])
async def test_two_operators_agree_on_a_member_although_one_has_missed_that_it_was(site, user, change):
    ahead, behind = await site.start_operator(), await site.start_operator()
    group = await group_of(user, await user.pool("a"))

    async def delete():
        await user.delete(POOL, "a")
        await user.gone(POOL, "a")

    async def commit_slowly(request):
        if request.method == "PATCH" and b"/binding" in request.body:
            await asyncio.sleep(0.2)  # so that the other operator has the time to take the choice back

    async def learn_slowly(request):
        if "inclusterippools/a" in str(request):
            await asyncio.sleep(3)

    if change == "created":
        await delete()
    await site.rest()
    behind.proxy.hold_watches("inclusterippools")
    behind.proxy.interceptors += [commit_slowly, learn_slowly]
    ahead.proxy.interceptors.append(commit_slowly)
    await (delete() if change == "deleted" else user.pool("a"))
    await user.claim("node", group)
    await site.rest()
    chosen = [member_of(claim) for _, claim in site.history.states_of(CLAIM)]
    assert list(itertools.pairwise(chosen)).count(("a", None)) <= 1
    await behind.proxy.release_watches()
    await (user.waiting("node", "PoolNotReady") if change == "deleted" else user.bound("node"))
    await user.release("node")


async def test_two_operators_agree_on_a_claim_whose_name_is_taken_although_only_one_finds_the_pool_open(site, user):
    site.tolerate("ClaimWithoutAddress", "OrphanedAddress", "HeldAddress", "UnrecordedAddress")
    await site.start_operator(arrival_quiet=1)
    slower = await site.start_operator(arrival_quiet=3600)
    pool = await user.pool("a")
    await user.counts_become(pool, free=10)
    await bring_from_another_cluster(user, "moved", pool, "10.0.0.19")
    await user.plant("node", await user.pool("b", "10.1.0.0/24"), "10.1.0.5", claim=False)
    await user.claim("node", await group_of(user, pool))

    def states():
        return [claim for _, claim in site.history.states_of(CLAIM) if claim["metadata"]["name"] == "node"]

    async def both_have_spoken_twice():
        return len(states()) > 6

    await until(both_have_spoken_twice, "the operators to explain the wait")
    await slower.crash()
    assert "the name is taken" in await user.waiting("node", "AllocationFailed")
    await site.rest()
    chosen = list(map(member_of, states()))
    assert set(chosen[chosen.index("a") :]) == {"a"}
    await user.release("node")
