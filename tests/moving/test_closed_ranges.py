"""A range that has its home elsewhere is closed in time, and stays so through edits and restores."""

import asyncio

import pytest

from tests.support import moving
from tests.support.homes import (
    HANDOVER,
    RANGE,
    SHARED,
    machine,
    needs_a_share,
    pivot,
    two_tenants,
)
from tests.support.moving import MOVE_LABEL, move
from tests.support.proxy import failure
from tests.support.tester import (
    CLAIM,
    GLOBAL_POOL,
    KEY,
    in_network,
    requesting,
)

pytestmark = pytest.mark.simulated


@pytest.mark.parametrize("edit", ["renamed", "replaced", "extended", "shifted", "relabelled"])
async def test_no_edit_of_the_pool_opens_it_in_either_cluster(source, target, edit):
    pool = await two_tenants(source)
    await pivot(source, target)
    for user in (source.user, target.user):
        if edit == "extended":
            await user.patch(GLOBAL_POOL, "pool", {"spec": {"addresses": ["10.0.0.10-10.0.0.29"]}})
        elif edit == "shifted":
            for addresses in ([RANGE, "10.0.0.100-10.0.0.109"], ["10.0.0.100-10.0.0.109"]):
                await user.patch(GLOBAL_POOL, "pool", {"spec": {"addresses": addresses}})
                await source.time_passes_in([source, target], 10)
        elif edit == "relabelled":
            await user.patch(GLOBAL_POOL, "pool", {"metadata": in_network("lan")})
        else:
            await user.force_delete(GLOBAL_POOL, "pool")
            pool = await user.pool("pool" if edit == "replaced" else "lan", kind=GLOBAL_POOL)
    await source.time_passes_in([source, target], 3600)
    assert await source.user.within("site-b").bind("new", pool) == ("10.0.0.100" if edit == "shifted" else "10.0.0.12")
    assert await needs_a_share(target.user, pool)
    if edit == "renamed":
        for user in (source.user, target.user):
            await user.pool(kind=GLOBAL_POOL)


async def restored(saved_by, into, name, kinds=(GLOBAL_POOL, "Cluster", CLAIM, "IPAddress")):
    new_uids = {}
    for kind in kinds:
        for saved in await saved_by.user.all(kind, everywhere=True):
            user = into.user.within(saved["metadata"].get("namespace", ""))
            await moving.restore(user, kind, saved, owners="remapped", new_uids=new_uids, by_velero=name)
    await into.time_passes(35)


async def test_a_velero_restore_keeps_the_home_and_a_later_move_is_still_one(source, target):
    pool = await two_tenants(source)
    await restored(source, target, "nightly")
    assert await target.user.within("site-b").bind("new", pool) == "10.0.0.12"

    await source.operators[0].crash()
    await source.user.wipe([GLOBAL_POOL, "Cluster", CLAIM, "IPAddress", "AddressRecord", HANDOVER])
    source.tolerate("wrong free", "missing interval")
    await source.operators[0].start()
    await pivot(target, source)
    assert await needs_a_share(source.user, pool)


@pytest.mark.parametrize("has_left", [False, True])
async def test_a_restored_rangehandover_closes_the_range_if_its_carrier_had_left(source, target, has_left):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await machine(source.user, "node", pool)
    await source.rest()
    await source.operators[0].crash()
    if has_left:
        await source.user.wipe(["Cluster", CLAIM, "IPAddress"])
    await restored(source, target, "nightly", (HANDOVER, "AddressRecord", GLOBAL_POOL, "Cluster", CLAIM, "IPAddress"))
    await target.time_passes(35)
    if has_left:
        assert await needs_a_share(target.user, pool)
    else:
        assert await target.user.bind("new", pool) == "10.0.0.11"
    await source.operators[0].start()
    await source.time_passes(35)


async def test_a_velero_restore_of_a_cluster_that_is_not_the_home_opens_nothing(source, target):
    """The backup lacks the SharedRange."""
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await source.user.create(SHARED, "lan", spec={"range": "10.0.0.0/24", "shares": ["10.0.0.16/31"]})
    await source.rest()
    assert await machine(source.user, "node", pool) == "10.0.0.16"
    await restored(source, target, "nightly")
    assert await target.user.bound("node") == "10.0.0.16"
    assert await needs_a_share(target.user, pool)


async def test_two_shards_agree_on_the_status_of_a_closed_range(site, user):
    for shard in "ab":
        await site.start_operator(watch_filter=shard)
    in_a = {"labels": {"cluster.x-k8s.io/watch-filter": "a"}}
    await user.create(SHARED, "lan", spec={"range": RANGE})
    await user.claim("new", await user.pool(metadata=in_a), in_a)
    await user.waiting("new", "NeedsShare")
    await site.rest()
    status = (await user.get(SHARED, "lan"))["status"]
    assert (status["free"], status.get("waiting")) == (0, None)


async def test_a_global_pool_from_another_provider_stays_that_ones(site, target):
    pool = await site.user.old_pool(kind=GLOBAL_POOL)
    site.tolerate("UnrecordedAddress", "OrphanedAddress")  # no Moorage runs there
    await site.user.plant("node", pool, "10.0.0.15", metadata=MOVE_LABEL)
    await pivot(site, target)
    assert await target.user.bound("node") == "10.0.0.15"
    assert await needs_a_share(target.user, pool)


async def test_no_claim_is_served_between_an_old_arrival_and_its_shared_range(source, target):
    pool, (operator,) = await two_tenants(source), target.operators
    await target.user.pool(kind=GLOBAL_POOL)
    await target.rest()
    await operator.crash()
    await target.user.within("site-b").claim("waiting", pool)
    await move(source, target)
    await target.time_passes(86400)
    await operator.start()
    assert await target.user.within("site-b").waiting("waiting", "NeedsShare")


async def test_a_request_outside_the_shares_waits_and_a_range_that_cannot_be_read_closes_the_network(source):
    user, pool = source.user, await source.user.pool()
    await user.create(SHARED, "lan", spec={"range": "10.0.0.0/28", "shares": ["10.0.0.12/31"]})
    await source.rest()
    await user.claim("asks", pool, requesting("10.0.0.10"))
    assert "must get 10.0.0.10, and this cluster has no share of it" in await user.waiting("asks", "NeedsShare")
    assert [await user.bind(name, pool) for name in "abc"] == ["10.0.0.12", "10.0.0.13", "10.0.0.16"]
    await user.patch(SHARED, "lan", {"spec": {"range": "10.0.0.0/33"}})
    await source.rest()
    assert "until it is corrected" in await needs_a_share(user, pool)
    await user.delete(SHARED, "lan")
    await user.gone(SHARED, "lan")
    (left,) = await user.all(SHARED)
    await user.delete(SHARED, left["metadata"]["name"])
    assert [await user.bound("asks"), await user.bound("new")] == ["10.0.0.10", "10.0.0.11"]


@pytest.mark.parametrize("returned", [False, True], ids=["in use", "returned"])
async def test_deleting_a_shares_claim_frees_it_only_if_it_was_returned(source, returned):
    user, pool = source.user, await source.user.pool(kind=GLOBAL_POOL)
    await user.bind("moorage-share-edge", pool, {"annotations": {KEY + "prefix-length": "30"}})
    await user.annotate(CLAIM, "moorage-share-edge", {KEY + "returned": str(returned).lower()})
    await user.release("moorage-share-edge")
    await source.time_passes(86400)
    assert await user.records() == ({} if returned else {"10.0.0.12": "MovedAway"})


async def test_a_bind_that_the_closing_of_its_range_overtakes_keeps_no_address(source):
    user, pool, (operator,) = source.user, await source.user.pool(), source.operators
    await source.rest()

    async def close_first(_request):
        await user.create(SHARED, "lan", spec={"range": RANGE})

    operator.proxy.once("POST addressrecords", close_first)
    await user.claim("new", pool, MOVE_LABEL)
    await user.waiting("new", "NeedsShare")
    await source.rest()
    assert await user.records() == {}


async def test_a_share_that_is_deleted_before_its_claim_shows_the_address_stays_held(source):
    user, pool, (operator,) = source.user, await source.user.pool(kind=GLOBAL_POOL), source.operators

    async def refuse(_request):
        return failure(500)

    lift = operator.proxy.always("POST ipaddresses", refuse)
    await user.claim("moorage-share-edge", pool, {"annotations": {KEY + "prefix-length": "30"}})
    await asyncio.sleep(5)
    assert await user.records() == {"10.0.0.12": "Bound"}
    await user.release("moorage-share-edge")
    lift()
    await source.time_passes(86400)
    assert await user.records() == {"10.0.0.12": "MovedAway"}


async def test_a_claim_that_arrives_ahead_of_its_pool_closes_a_twin_of_that(source, target):
    await source.user.bind("node", await source.user.pool(), MOVE_LABEL)
    twin = await target.user.pool("twin")
    await target.rest()
    metadata = (claim := await source.user.get(CLAIM, "node"))["metadata"]
    copied = {field: metadata[field] for field in ("labels", "annotations", "finalizers")}
    await target.user.create(CLAIM, "node", copied, spec=claim["spec"])
    assert await needs_a_share(target.user, twin)
    await target.user.pool()
    assert await target.user.bound("node") == "10.0.0.10"
