"""After any move, with no setting, no address is given by both clusters."""

import asyncio
import json

import pytest

from moorage.sandbox.user import in_parallel
from tests.support import moving
from tests.support.machines import ProxmoxVm
from tests.support.moving import MOVE_LABEL, MOVERS, belonging, finish, move, move_until
from tests.support.proxy import failure
from tests.support.sharing import further_site
from tests.support.tester import (
    CLAIM,
    GLOBAL_POOL,
    KEY,
    POOL,
    RECORD,
    in_network,
    owner,
    ready,
    requesting,
    resting_for,
)

pytestmark = pytest.mark.simulated

with_each_mover = pytest.mark.parametrize("how", MOVERS)
SHARED, HANDOVER = "SharedRange", "RangeHandover"
RANGE = "10.0.0.10-10.0.0.19"


async def machine(user, name, pool):
    return await user.bind(name, pool, await belonging(user, in_cluster=True))


async def pivot(source, target, how="stepwise"):
    await move(source, target, how)
    for _ in range(2):  # on real servers, what was created just before a skip of the clock may count as after it
        await source.time_passes_in([source, target], 35)


async def needs_a_share(user, pool, name="new"):
    await user.claim(name, pool)
    return await user.waiting(name, "NeedsShare")


async def offered_by(user, kind="Cluster", name="cluster"):
    """Return the addresses that each offer on the object leaves behind, by its range."""
    written = json.loads((await user.get(kind, name))["metadata"].get("annotations", {}).get(KEY + "handover", "{}"))
    left = {offer["range"]: offer.get("leftBehind", ()) for offer in written.get("ranges", ())}
    return {offered: sorted(spec["assignment"]["address"] for spec in specs) for offered, specs in left.items()}


async def two_tenants(source):
    """Return a global pool on which site-b has 10.0.0.10, and the namespace that is to move has 10.0.0.11."""
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await machine(source.user.within("site-b"), "stays", pool)
    await machine(source.user, "moves", pool)
    return pool


@with_each_mover
@pytest.mark.parametrize("from_git", [False, True], ids=["copied", "there before"])
async def test_a_pivot_that_leaves_a_cluster_behind_keeps_the_home(source, target, how, from_git):
    pool = await two_tenants(source)
    if from_git:
        await target.user.pool(kind=GLOBAL_POOL)
    await pivot(source, target, how)

    assert "moorage share pool --size 16 --to-kubeconfig" in await needs_a_share(target.user, pool)
    assert ready(await target.user.get(GLOBAL_POOL, "pool"))["reason"] == "NeedsShare"
    assert await source.user.within("site-b").bind("new", pool) == "10.0.0.12"
    await target.user.release("moves")
    assert await target.user.bound("new") == "10.0.0.11", "what came is reused"


@with_each_mover
@pytest.mark.parametrize("kind", [GLOBAL_POOL, POOL])
@pytest.mark.parametrize("down", ["neither", "source", "target"])
async def test_a_bootstrap_pivot_takes_the_range_along(source, target, how, kind, down):
    pool = await source.user.pool(kind=kind)
    await machine(source.user, "node", pool)
    await source.rest()
    stopped = {"neither": [], "source": source.operators, "target": target.operators}[down]
    for operator in stopped:
        await operator.crash()
    await move(source, target, how)
    await source.time_passes_in([source, target], 3600)
    for operator in stopped:
        await operator.start()
    if kind == POOL:
        await source.user.pool()
    await source.user.claim("new", pool)
    await source.time_passes_in([source, target], 35)

    assert await target.user.bind("new", pool) == "10.0.0.11"
    assert "has its home in another" in await source.user.waiting("new", "NeedsShare")
    assert await target.user.all(SHARED) == []


async def test_a_pool_that_nobody_uses_goes_with_the_only_namespace(source, target):
    await machine(source.user, "node", await source.user.pool())
    idle = await source.user.pool("idle", "10.0.1.10-10.0.1.19", kind=GLOBAL_POOL)
    await pivot(source, target)
    assert await target.user.bind("new", idle) == "10.0.1.10"
    assert await needs_a_share(source.user, idle)


@pytest.mark.parametrize("from_git", [False, True], ids=["copied", "there before"])
async def test_a_global_pool_of_which_no_claim_moves_stays_its_homes(source, target, from_git):
    if from_git:
        await target.user.pool("others", "10.0.1.10-10.0.1.19", kind=GLOBAL_POOL)
    await machine(source.user, "node", await source.user.pool())
    others = await source.user.pool("others", "10.0.1.10-10.0.1.19", kind=GLOBAL_POOL)
    await machine(source.user.within("site-b"), "stays", others)
    await pivot(source, target)
    assert await needs_a_share(target.user, others)
    assert await source.user.within("site-b").bind("new", others) == "10.0.1.11"
    await target.user.release("new")
    await pivot(target, source)
    assert await source.user.within("site-b").bind("later", others) == "10.0.1.12"


async def test_a_trip_through_a_cluster_that_has_the_pools_from_git_opens_no_range(source, target):
    await machine(source.user, "node", await source.user.pool())
    await source.user.create(SHARED, "others", spec={"range": "10.0.1.0/24", "wholePools": True})
    for site in (source, target):
        others = await site.user.pool("others", "10.0.1.10-10.0.1.19", kind=GLOBAL_POOL)
    await source.time_passes_in([source, target], 3600)
    await pivot(source, target)
    assert await needs_a_share(target.user.within("site-b"), others)
    await target.user.wipe([SHARED])
    await target.user.within("site-b").release("new")
    await source.time_passes_in([source, target], 3600)
    assert "10.0.1.10-10.0.1.19" in await offered_by(target.user)
    await pivot(target, source)
    assert await needs_a_share(source.user, others)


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
    await source.time_passes(600)
    assert await offered_by(user) == {RANGE: ["10.0.0.11"]}


@pytest.mark.parametrize("in_cluster", [True, False], ids=["in a Cluster", "in none"])
async def test_the_next_home_holds_what_stays_behind(source, target, in_cluster):
    user, pool = source.user, await source.user.pool()
    await user.bind("node", pool, await belonging(user, in_cluster))
    await user.bind("by-hand", pool)
    await user.within("site-b").create("Cluster", "other", spec={"controlPlaneEndpoint": {"host": "10.0.0.12"}})
    await pivot(source, target)
    assert await target.user.bind("new", pool) == "10.0.0.13"
    assert await target.user.records() == {
        "10.0.0.10": "Bound",
        "10.0.0.11": "MovedAway",
        "10.0.0.12": "MovedAway",
        "10.0.0.13": "Bound",
    }
    await target.user.release("new")
    await pivot(target, source)
    assert await user.bind("new", pool) == "10.0.0.13", "what stayed does not keep the range from going back"


async def test_the_next_home_holds_a_resting_address_that_a_forgotten_machine_may_have(source, target):
    user, pool = source.user, await source.user.pool(metadata=resting_for("1h"))
    await machine(user, "node", pool)
    await machine(user, "restored", pool)
    lost = (await user.get(RECORD, "default.10-0-0-11"))["spec"]
    lost["claim"] |= {"name": "forgotten", "uid": "forgotten"}
    await user.annotate(RECORD, "default.10-0-0-11", {KEY + "also-given-to": json.dumps(lost)})
    await user.release("restored")
    await user.records_become({"10.0.0.10": "Bound", "10.0.0.11": "Resting"})
    await source.rest()
    await pivot(source, target)
    assert await target.user.bind("new", pool) == "10.0.0.12"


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


async def test_a_move_that_fails_while_copying_changes_no_home(source, target):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await machine(source.user, "node", pool)
    await move_until("copy IPAddress node", source, target)
    await source.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await source.time_passes_in([source, target], 86400)
    assert await machine(source.user.within("site-b"), "new", pool) == "10.0.0.11"
    assert await needs_a_share(target.user.within("site-b"), pool)

    await pivot(source, target)
    assert await target.user.within("site-b").waiting("new", "NeedsShare"), "the second run takes only a part"


async def test_the_copy_that_a_failed_move_left_is_not_reused_when_it_is_deleted(source, target):
    pool = await two_tenants(source)
    await move_until("copy IPAddress moves", source, target)
    await source.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await target.user.delete("Cluster", "cluster")
    await target.user.delete(CLAIM, "moves")
    await target.time_passes(3600)
    assert await needs_a_share(target.user, pool)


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


async def test_a_pool_that_leaves_beside_its_twin_and_comes_back(source, target):
    """Proxmox's provider makes a pool for each cluster."""
    other = source.user.within("site-b")
    pool, twin = await source.user.pool(), await other.pool()
    await machine(source.user, "node", pool)
    await machine(other, "stays", twin)
    await pivot(source, target)
    assert await machine(other, "new", twin) == "10.0.0.12"
    await target.user.release("node")
    assert await machine(target.user, "successor", pool) == "10.0.0.10"

    await pivot(target, source)
    assert await source.user.bound("successor") == "10.0.0.10", "the hold passes to a claim of any name"
    assert await machine(source.user, "after", pool) == "10.0.0.13", "the source is still the home"


async def test_a_range_that_comes_back_whole_frees_what_the_other_cluster_released(source, target):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    for name in ("first", "second"):
        await machine(source.user, name, pool)
    await pivot(source, target)
    await target.user.release("first")
    await pivot(target, source)
    assert (await source.user.records(), await source.user.all(SHARED)) == ({"10.0.0.11": "Bound"}, [])
    assert await needs_a_share(target.user, pool)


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
    source.tolerate("wrong free")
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


async def test_a_manifest_with_an_old_offer_does_not_open_a_range(source, target):
    pool = await source.user.pool()
    await source.rest()
    exported = {"annotations": (await source.user.get(POOL, "pool"))["metadata"]["annotations"]}
    await target.user.create(SHARED, "lan", spec={"range": "10.0.0.0/24"})
    await target.user.pool(metadata=exported)
    await target.time_passes(100)
    assert await needs_a_share(target.user, pool)
    assert await offered_by(target.user, POOL, "pool") == {}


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


@pytest.mark.parametrize("families", [["in-cluster", "address-sets"]], ids=["with Machines"])
@pytest.mark.parametrize("how", ["released", "forced out"])
async def test_an_address_that_is_held_for_a_machine_stays_held_if_nobody_sees_that_move(source, target, how):
    user, pool, (operator,) = source.user, await two_tenants(source), source.operators
    vm = await ProxmoxVm.create(user)
    address = await user.bind("nic", pool, vm.claim_metadata)
    await source.rest()
    await (user.release("nic") if how == "released" else user.force_delete(CLAIM, "nic"))
    await source.rest()
    await operator.crash()
    await move(source, target)
    await vm.delete()
    await operator.start()
    await source.time_passes(86400)
    assert (await user.records())[address] == "Stranded"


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


@pytest.mark.parametrize("is_forced", [False, True])
async def test_the_home_holds_an_address_again_when_the_copy_from_a_failed_move_back_goes(source, target, is_forced):
    pool = await two_tenants(source)
    await pivot(source, target)
    await move_until("copy IPAddress moves", target, source)
    await source.rest()
    await target.user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    if is_forced:
        await source.user.delete(CLAIM, "moves")
        await source.user.patch(CLAIM, "moves", {"metadata": {"finalizers": None}})
        await source.rest()
    else:
        await source.user.delete("Cluster", "cluster")
        await source.user.delete(CLAIM, "moves")
    await source.time_passes(3600)
    assert await source.user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "MovedAway"}
    assert await source.user.within("site-b").bind("new", pool) == "10.0.0.12"


async def test_an_ipaddress_goes_when_its_claim_moves_on_before_it_was_served(source, target):
    await two_tenants(source)
    await pivot(source, target)
    await move_until("copy IPAddress moves", target, source)
    marked = {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}
    await source.user.patch(CLAIM, "moves", {"metadata": marked})
    await source.user.delete(CLAIM, "moves")
    await source.time_passes(60)
    assert await source.user.get("IPAddress", "moves") is None
    assert await source.user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "MovedAway"}


async def test_a_pool_that_is_deleted_as_it_arrives_does_not_hold_up_its_range(source, target):
    pool = await source.user.pool()
    await source.user.bind("node", pool, await belonging(source.user, in_cluster=False))
    await source.rest()
    await move(source, target)
    await target.user.delete(POOL, "pool")
    await source.time_passes_in([source, target], 60)
    assert await target.user.bind("new", await target.user.pool("successor")) == "10.0.0.11"
    await target.user.release("node")
    await target.user.gone(POOL, "pool")
