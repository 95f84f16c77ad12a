"""When a home offers a range, what that keeps waiting, and which offers a target turns down."""

import pytest

from moorage.sandbox.user import in_parallel
from tests.support.homes import HANDOVER, RANGE, SHARED, machine, needs_a_share, offered_by, pivot, with_each_mover
from tests.support.moving import MOVE_LABEL, belonging, finish, move, move_until
from tests.support.proxy import failure
from tests.support.sharing import further_site
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, PAUSED, POOL, owner, requesting

pytestmark = pytest.mark.simulated


async def test_a_cluster_that_refuses_the_annotation_is_told_once_and_holds_up_nothing(source):
    user, pool, (operator,) = source.user, await source.user.pool(kind=GLOBAL_POOL), source.operators

    async def refuse(_request):
        return failure(422, "Invalid")

    lift = operator.proxy.always("PATCH clusters", refuse)
    await machine(user, "node", pool)
    await source.time_passes(100)
    assert len([write for write in operator.proxy.writes if "clusters" in write]) == 1
    assert await user.bind("by-hand", pool) == "10.0.0.11"
    assert "cannot be written to a Cluster" in (await user.events("RequestRefused"))[0]["message"]
    lift()
    await source.time_passes(210)
    assert await offered_by(user) == {RANGE: ["10.0.0.11"]}, "it is tried again five minutes after its refusal"


async def test_a_range_of_which_much_would_stay_is_not_offered(source):
    user, pool = source.user, await source.user.pool(addresses="10.0.0.0/26")
    await machine(user, "node", pool)
    await in_parallel(user.bind(f"by-hand-{number}", pool) for number in range(17))
    await source.rest()
    assert (await offered_by(user), await user.all(HANDOVER)) == ({}, [])
    await user.release("by-hand-3")
    await source.rest()
    assert len((await offered_by(user))["10.0.0.1-10.0.0.63"]) == 16


async def test_an_ordinary_bind_makes_five_writes_and_no_read(source):
    user, pool, (operator,) = source.user, await source.user.pool(), source.operators
    await machine(user, "first", pool)
    await source.rest()
    assert await offered_by(user) == {RANGE: []}
    before = len(operator.proxy.requests)
    await machine(user, "second", pool)
    await source.rest()
    requests = [str(request) for request in operator.proxy.requests[before:] if "pools/" not in str(request)]
    assert [request.split()[0] for request in requests] == ["POST", "PATCH", "PATCH", "POST", "PATCH"], requests


@pytest.mark.parametrize("lags", [False, True], ids=["seen", "unseen"])
async def test_a_bind_in_another_namespace_withdraws_the_offer_first(site, user, lags):
    await site.start_operator(watch_filter="a")
    binder, pool = await site.start_operator(watch_filter="b"), await user.pool(kind=GLOBAL_POOL)
    await site.rest()
    if lags:
        binder.proxy.hold_watches("rangehandovers", "clusters")
    metadata = await belonging(user, in_cluster=True)
    await user.bind("node", pool, metadata | {"labels": metadata["labels"] | {"cluster.x-k8s.io/watch-filter": "a"}})
    await site.rest()
    assert await offered_by(user) == {RANGE: []}
    await site.operators[0].crash()
    before = len(binder.proxy.writes)
    await user.within("site-b").bind("node", pool, {"labels": {"cluster.x-k8s.io/watch-filter": "b"}})
    written = [write.split()[1].partition("/")[0] for write in binder.proxy.writes[before:] if "pools" not in write]
    assert written[:4] == ["addressrecords", "clusters", "rangehandovers", "ipaddressclaims"]
    assert await offered_by(user) == {}
    await site.operators[0].start()


@pytest.mark.parametrize("asker", ["another namespace", "no owner", "a later Cluster"])
async def test_a_claim_that_is_made_during_a_pivot_gets_nothing_on_the_source(source, target, asker):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await machine(source.user, "node", pool)
    steps = await move_until("copy Cluster cluster", source, target)
    user, metadata = source.user.within("site-b") if asker == "another namespace" else source.user, None
    if asker == "a later Cluster":
        later = await user.cluster("later")
        metadata = {"labels": {"cluster.x-k8s.io/cluster-name": "later"}, "ownerReferences": [owner(later)]}
    await user.claim("new", pool, metadata)
    assert "is paused or being moved" in await user.waiting("new", "PoolNotReady")
    await finish(steps)
    assert await user.waiting("new", "NeedsShare")


async def test_a_claim_that_waits_for_room_says_so_during_a_pause_and_gets_none_that_comes_meanwhile(source):
    user, pool = source.user, await source.user.pool(addresses="10.0.0.10-10.0.0.11")
    await machine(user, "node", pool)
    await user.bind("by-hand", pool)
    await user.claim("waits", pool)
    await user.waiting("waits", "PoolExhausted")
    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    await source.rest()
    source.operators[0].resync()
    await source.rest()
    await user.waiting("waits", "PoolExhausted")
    await user.release("by-hand")
    assert "is paused or being moved" in await user.waiting("waits", "PoolNotReady")
    await user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    assert await user.bound("waits") == "10.0.0.11"


async def test_a_paused_cluster_holds_up_neither_its_neighbour_nor_for_longer_than_it_is_paused(source):
    user, pool = source.user, await source.user.pool(kind=GLOBAL_POOL)
    await machine(user, "node", pool)
    second = await user.cluster("second")
    metadata = {"labels": {"cluster.x-k8s.io/cluster-name": "second"}, "ownerReferences": [owner(second)]}
    await source.rest()
    await user.bind("first", pool, metadata)
    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    assert await user.bind("beside", pool, metadata) == "10.0.0.12"
    other = user.within("site-b")
    await other.claim("new", pool)
    assert "site-a" not in await other.waiting("new", "PoolNotReady")
    await user.annotate("Cluster", "cluster", {KEY + "handover": None})
    assert await other.bound("new") == "10.0.0.13"


@pytest.mark.parametrize("seen", [True, False], ids=["seen", "while the operator is down"])
@pytest.mark.parametrize("kind", [GLOBAL_POOL, POOL])
async def test_deleting_the_last_cluster_closes_nothing(source, kind, seen):
    user, pool, (operator,) = source.user, await source.user.pool(kind=kind), source.operators
    await machine(user, "node", pool)
    await source.rest()
    if not seen:
        await operator.crash()
    await user.delete(CLAIM, "node")
    await user.delete("Cluster", "cluster")
    await user.delete(kind, "pool")
    if not seen:
        await operator.start()
    await source.time_passes(60)
    assert (await user.all(SHARED), await user.all(HANDOVER), await user.all(kind)) == ([], [], [])


async def test_a_claim_that_is_deleted_before_it_was_served_does_not_close_its_new_home(source, target):
    pool = await source.user.pool()
    for name in ("node", "paused"):
        await machine(source.user, name, pool)
    await source.user.annotate(CLAIM, "paused", {PAUSED: ""})
    await pivot(source, target)
    await target.user.delete(CLAIM, "paused")
    await target.user.annotate(CLAIM, "paused", {PAUSED: None})
    await target.user.records_become({"10.0.0.10": "Bound", "10.0.0.11": "MovedAway"})
    await target.time_passes(10)
    assert await target.user.all(SHARED) == []
    assert await machine(target.user, "new", pool) == "10.0.0.12"


async def test_a_manifest_with_an_old_offer_does_not_open_a_range(source, target):
    pool = await source.user.pool()
    await source.rest()
    exported = {"annotations": (await source.user.get(POOL, "pool"))["metadata"]["annotations"]}
    await target.user.create(SHARED, "lan", spec={"range": "10.0.0.0/24"})
    await target.user.pool(metadata=exported)
    await target.time_passes(100)
    assert await needs_a_share(target.user, pool)
    assert await offered_by(target.user, POOL, "pool") == {}


async def test_an_offer_is_too_old_once_a_claim_that_came_back_with_it_has_left_again(source, target):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    for name in ("first", "second"):
        await machine(source.user, name, pool)
    await pivot(source, target)
    await move(target, source)
    await source.user.annotate(CLAIM, "first", {"clusterctl.cluster.x-k8s.io/delete-for-move": ""})
    await source.rest()
    await source.user.force_delete(CLAIM, "first")
    await source.time_passes_in([source, target], 60)
    assert await source.user.records() == {"10.0.0.10": "MovedAway", "10.0.0.11": "Bound"}
    assert await needs_a_share(source.user, pool)


async def in_a_deleted_pool(source):
    pool = await source.user.pool()
    await source.user.bind("node", pool, await belonging(source.user, in_cluster=False))
    await source.user.delete(POOL, "pool")
    await source.rest()
    return pool


@with_each_mover
@pytest.mark.parametrize("is_down", [False, True])
async def test_a_deleted_pool_that_is_still_in_use_takes_its_range_along(source, target, how, is_down):
    pool = await in_a_deleted_pool(source)
    if is_down:
        await source.operators[0].crash()
    await pivot(source, target, how)
    if is_down:
        await source.operators[0].start()
    await source.user.pool()
    await source.time_passes_in([source, target], 35)
    assert await target.user.bind("new", pool) == "10.0.0.11"
    assert await needs_a_share(source.user, pool)


async def test_a_deleted_pool_goes_with_its_last_address_and_leaves_the_range_open(source):
    await in_a_deleted_pool(source)
    await source.user.release("node")
    await source.user.gone(POOL, "pool")
    assert await source.user.bind("new", await source.user.pool()) == "10.0.0.10"


@pytest.mark.parametrize("is_released", [False, True], ids=["in use", "released"])
async def test_the_offer_of_an_idle_pool_is_turned_down_if_a_third_cluster_sent_an_address(
    source, target, servers, is_released
):
    async with further_site(servers, source) as home:
        for site in (source, target, home):
            idle = await site.user.pool("others", "10.0.1.10-10.0.1.19", kind=GLOBAL_POOL)
        await source.time_passes_in([source, target, home], 3600)
        await home.user.bind("loose", idle, MOVE_LABEL)
        await machine(source.user, "node", await source.user.pool())
        await source.rest()
        await move(source, target)
        await move(home, target)
        assert await target.user.bound("loose") == "10.0.1.10"
        if is_released:
            await target.user.release("loose")
        await source.time_passes_in([source, target, home], 35)
        assert await home.user.bind("new", idle) == "10.0.1.11"
        await target.user.claim("asks", idle, requesting("10.0.1.11"))
        assert await target.user.waiting("asks", "NeedsShare")
