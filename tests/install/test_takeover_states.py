"""A takeover and the way back, from every state that a claim can be in, whole and interrupted at every request.

Moorage takes over, goes back and takes over again. No IPAddress may change, and going back must leave nothing of
Moorage's on a claim or address.
"""

import asyncio
import collections
import contextlib
import json
import re

import pytest

from moorage.api import keys
from moorage.api.providers import PROVIDERS
from moorage.base.failure import Failure
from moorage.kube.workloads import DEPLOYMENTS
from moorage.sandbox.waiting import GaveUp, until
from moorage.takeover import Job, Level, Refusal, plan_takeover, plan_way_back
from tests.support.address_sets import SetTester
from tests.support.claim_states import LEFT_BY_THE_PROVIDER, UNDER_MOORAGE, Case
from tests.support.groups import group_of
from tests.support.installation import MERGE
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.proxy import failure
from tests.support.takeover import scene_of
from tests.support.tester import PAUSED

HELD = {"resting": "Resting", "orphaned": "Orphaned", "moved-away": "MovedAway", "restored-under-a-pause": "Bound"}
"""The states that stop the way back, and the state of the record that does."""


def users_of(scene):
    """Return a user for each dialect that the provider serves, each in a namespace of its own."""
    second = [scene.user.within("site-b").speaking(ClusterApiOnMetal3)] if scene.family == "metal3" else []
    return [scene.user, *second]


def cases_of(users, states, octet):
    numbered = enumerate(users, octet)
    return [Case(user, state, f"10.{at}.{number}") for at, user in numbered for number, state in enumerate(states)]


async def addresses_of(scene):
    """Return the UID and spec of each IPAddress, by the claim that it names."""
    found = {}
    for user in users_of(scene):
        for each in await user.all(user.address_kind):
            claim = (each["spec"].get("claim") or each["spec"]["claimRef"])["name"]
            found[user.namespace, claim, each["metadata"]["uid"]] = each["spec"]
    return found


async def assert_shown(cases):
    expected, shown = {str(each): each.expected for each in cases}, {}

    async def as_expected():
        shown.update({str(each): await each.user.address_of(each.name) for each in cases})
        return shown == expected

    with contextlib.suppress(GaveUp):
        await until(as_expected, "each claim to show its address")
    assert shown == expected


async def left_by_the_provider(scene, users):
    """Stop the provider as if it had crashed, and leave a claim in each state. Its webhook admits the pools first."""
    cases = cases_of(users, LEFT_BY_THE_PROVIDER, 1)
    for each in cases:
        await each.make_pool(each.user.pool if scene.old.program else each.user.old_pool)

    async def has_finalizers():
        return all(
            each["metadata"].get("finalizers") for each in await scene.user.all(scene.user.pool_kind, everywhere=True)
        )

    async def has_stopped():
        return not scene.old.running

    await until(has_finalizers, "the provider to take the pools")
    stop = {"spec": {"replicas": 0}}
    await scene.user.client.request("PATCH", DEPLOYMENTS.path(*scene.old.deployment), stop, headers=MERGE)
    await until(has_stopped, "the provider to stop")
    await asyncio.gather(*(each.enter() for each in cases))
    return cases


async def under_moorage(scene, users):
    cases = cases_of(users, UNDER_MOORAGE, 3)
    await asyncio.gather(*(each.make_pool(each.user.pool) for each in cases))
    await asyncio.gather(*(each.enter(scene.moorage.operator) for each in cases))
    return cases


async def clear_the_way_back(scene, cases):
    """Check what the plan lists, and follow its advice on all that stops it."""
    concerns = (await plan_way_back(Job(scene.user.client, scene.old.provider))).concerns
    ignored = ["requesting-what-is-taken", *["requesting-in-metal3s-words"] * (scene.family == "in-cluster")]
    requests = {str(each) for each in cases if each.name in ignored}
    assert {each.message.partition(" waits for ")[0] for each in concerns[: len(requests)]} == requests
    assert not [each for each in concerns[len(requests) :] if " waits for " in each.message]
    lost = {each.message.partition(" had ")[0] for each in concerns if "has no IPAddress" in each.message}
    assert lost == {str(each) for each in cases if each.name in ("with-its-address-gone", "restored-under-a-pause")}

    held = [each for each in cases if each.name in HELD]
    stops = {each.message.partition(",")[0] for each in concerns if each.level is Level.STOP}
    assert stops == {f"{each.first} is {HELD[each.name]} for {each}" for each in held}
    for each in held:
        await (each.edit({"annotations": {PAUSED: None}}) if each.expected else each.exclude_first())


async def assert_nothing_of_moorage_is_left(scene):
    assert await scene.user.records() == {}
    for user in users_of(scene):
        for each in [*await user.all(user.claim_kind), *await user.all(user.address_kind)]:
            assert keys.GROUP not in json.dumps(each["metadata"] | {"managedFields": 0}).replace(
                keys.REQUESTED_ADDRESS, ""
            )
            if not scene.old.program:
                assert each.get("status") != {}
                assert not re.search('"False"|errorMessage', json.dumps(each.get("status")))


def assert_kept(before, after, cases):
    """Fail if an IPAddress changed or went, unless its claim was deleted."""
    released = {(each.user.namespace, each.name) for each in cases if re.match("deleted|release|kept-by", each.name)}
    kept = {key: spec for key, spec in before.items() if key[:2] not in released}
    assert {key: after.get(key) for key in kept} == kept


async def there_and_back_and_there(scene, users, switch):
    """`switch` carries out the plans that its argument makes."""
    old = await left_by_the_provider(scene, users)
    before = await addresses_of(scene)
    await switch(plan_takeover)
    await assert_shown(old)
    assert_kept(before, await addresses_of(scene), old)
    records = await scene.user.records()
    unrecorded = {each.name for each in old if each.expected and each.expected not in records}
    assert unrecorded == {"bound-with-no-pool", "deleted-with-its-release-blocked"}

    new = await under_moorage(scene, users)
    await clear_the_way_back(scene, old + new)
    await assert_shown(old + new)
    before = await addresses_of(scene)
    await switch(plan_way_back)
    assert scene.old.running
    await assert_nothing_of_moorage_is_left(scene)
    if scene.old.program:
        # It ignores the draining, so it serves these unless Moorage's explanation keeps it from looking.
        for each in new:
            if each.name in ("waiting-for-room", "stopped-before-the-address", "stopped-before-the-status"):
                assert await each.user.bound(each.name) == each.first
    else:
        assert await addresses_of(scene) == before
    assert_kept(before, await addresses_of(scene), old + new)

    scene.moorage.operator.proxy.interceptors.clear()
    await carry_out(await plan_takeover(Job(scene.user.client, scene.old.provider, timeout=60)))
    assert_kept(before, await addresses_of(scene), old + new)


async def carry_out(plan):
    assert plan.obstacles(forced=True) == []
    return [await step.take() for step in plan.steps]


@pytest.mark.slow
@pytest.mark.parametrize("family", PROVIDERS)
@pytest.mark.nightly
async def test_the_command_goes_both_ways_from_every_state(family, tmp_path):
    async with scene_of(family, tmp_path) as scene:

        async def switch(make_plan):
            back = ["--back"] * (make_plan is plan_way_back)
            said = await scene.takeover(*back, "--apply", "--force")
            assert " 0 changed" in said
            assert "could not be edited" not in said
            assert "already" in await scene.takeover(*back, "--apply")

        await there_and_back_and_there(scene, users_of(scene), switch)


async def interrupted_at_every_request(scene, link, client, make_plan):
    """Run the command until it ends. Each run is cut off at its first request that no earlier run was cut off at.

    A write is applied first, since one that is lost leaves the cluster as the cut before it did.
    Returns the number of interruptions.
    """
    tried, step = set(), None

    async def cut_off(request):
        nonlocal is_cut
        if is_cut:
            return failure(500)
        target = re.sub("/events/.*", "/events", request.target)  # each run waits for an event of its own
        if (point := (step, request.method, target, writes_to[target])) not in tried:
            tried.add(point)
            is_cut = True
            if request.is_write:
                await link.forward(request)
            return failure(500)
        writes_to[target] += request.is_write
        return None

    link.interceptors[:] = [cut_off]
    while True:
        step, is_cut, writes_to = None, False, collections.Counter()
        try:
            plan = await make_plan(Job(client, scene.old.provider, timeout=60))
            if is_cut:
                continue  # the audit goes on without what it cannot read
            assert plan.obstacles(forced=True) == []
            for step, take in plan.steps:  # noqa: B007
                await take()
        except Failure:
            if not is_cut:
                raise
        else:
            return len(tried)


@pytest.mark.slow
@pytest.mark.nightly
@pytest.mark.parametrize(("family", "position"), [("in-cluster", 0), ("metal3", 0), ("metal3", 1)])
@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_both_ways_interrupted_at_every_request(family, position, where, tmp_path, record_property):
    """One dialect at a time, since the time grows with the square of the number of claims."""
    async with scene_of(family, tmp_path, in_memory=where == "memory") as scene, scene.intercepted() as (link, client):

        async def switch(make_plan):
            interruptions = await interrupted_at_every_request(scene, link, client, make_plan)
            assert interruptions > 100
            record_property("takeover", {"interruptions": interruptions})

        await there_and_back_and_there(scene, [users_of(scene)[position]], switch)


@pytest.mark.slow_in_memory
@pytest.mark.parametrize("family", PROVIDERS)
@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_both_ways_from_every_state(family, where, tmp_path):
    async with scene_of(family, tmp_path, in_memory=where == "memory") as scene:

        async def switch(make_plan):
            await carry_out(await make_plan(Job(scene.user.client, scene.old.provider, timeout=60)))

        await there_and_back_and_there(scene, users_of(scene), switch)


@contextlib.asynccontextmanager
async def taken_over(where, tmp_path):
    """Yield a scene that Moorage serves, with a bound and a waiting claim, and a job whose requests can be caught."""
    in_memory = where == "memory"
    async with scene_of("in-cluster", tmp_path, in_memory=in_memory) as scene, scene.intercepted() as (link, client):
        job = Job(client, scene.old.provider)
        await carry_out(await plan_takeover(job))
        pool = await scene.user.pool(addresses="10.0.0.10")
        await scene.user.bind("bound", pool)
        await scene.user.claim("waiting", pool)
        await scene.user.waiting("waiting", "PoolExhausted")
        yield scene, link, job


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_an_object_that_cannot_be_edited_does_not_keep_the_provider_from_starting(where, tmp_path):
    async def refuse(_request):
        return failure(422)

    async with taken_over(where, tmp_path) as (scene, link, job):
        link.always("PATCH ipaddressclaims/bound", refuse)
        remarks = await carry_out(await plan_way_back(job))
        assert "IPAddressClaim site-a/bound could not be edited (injected 422)" in remarks
        assert (scene.old.running, await scene.user.records()) == (True, {})


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_going_back_keeps_an_address_that_the_provider_gives_just_then(where, tmp_path):
    async with taken_over(where, tmp_path) as (scene, link, job):
        user, status = scene.user, {"addressRef": {"name": "waiting"}}

        async def give_first(_request):
            await user.patch(user.claim_kind, "waiting", {"status": status}, "/status")

        link.once("PATCH ipaddressclaims/waiting/status", give_first)
        await carry_out(await plan_way_back(job))
        assert (await user.get(user.claim_kind, "waiting"))["status"] == status


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_a_block_stops_the_way_back_even_if_it_is_asked_for_after_the_plan(where, tmp_path):
    async with taken_over(where, tmp_path) as (scene, _, job):
        user, plan = scene.user, await plan_way_back(job)
        assert plan.obstacles(forced=False) == []
        pool = await user.get(user.pool_kind, "pool")
        await user.claim("range", pool, {"annotations": {keys.PREFIX_LENGTH: "28"}})

        with pytest.raises(Refusal, match="site-a/range asks for a block"):
            await carry_out(plan)
        (obstacle,) = (await plan_way_back(job)).obstacles(forced=True)
        assert "site-a/range asks for a block" in obstacle.message

        await user.delete(user.claim_kind, "range")
        await user.delete(user.claim_kind, "bound")
        assert await user.bound("waiting") == "10.0.0.10", "Moorage serves again"
        assert not scene.old.running


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_going_back_points_out_a_template_that_asks_for_a_block(where, tmp_path):
    async with taken_over(where, tmp_path) as (scene, _, job):
        reference = {"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": "pool"}
        entry = {"name": "lb", "poolRef": reference, "prefixLength": 28}
        await scene.user.speaking(SetTester).create(
            "AddressSetTemplate", "net", spec={"template": {"addresses": [entry]}}
        )
        (obstacle,) = (await plan_way_back(job)).obstacles(forced=False)
        assert "AddressSetTemplate site-a/net asks InClusterIPPool site-a/pool for a block" in obstacle.message


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_an_address_that_was_given_through_a_group_stops_the_way_back(where, tmp_path):
    async with taken_over(where, tmp_path) as (scene, _, job):
        await scene.user.bind("node", await group_of(scene.user, await scene.user.pool("other", "10.0.1.10")))
        (obstacle,) = (await plan_way_back(job)).obstacles(forced=True)
        assert "site-a/node draws on InClusterIPPool site-a/other through AddressPoolGroup" in obstacle.message


@pytest.mark.simulated
@pytest.mark.usefixtures("servers")
async def test_going_back_points_out_an_address_that_only_its_use_protects(where, tmp_path):
    async with taken_over(where, tmp_path) as (scene, _, job):
        user = scene.user
        await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.1.10", "port": 6443}})
        await user.bind("node", await user.pool("other", "10.0.1.10-10.0.1.11"))
        (obstacle,) = (await plan_way_back(job)).obstacles(forced=False)
        assert obstacle.level is Level.RISK
        assert "10.0.1.10 is used by the endpoint of Cluster site-a/edge" in obstacle.message
