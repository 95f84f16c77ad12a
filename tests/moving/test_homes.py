"""After any move, with no setting, no address is given by both clusters."""

import json

import pytest

from tests.support.homes import SHARED, machine, needs_a_share, offered_by, pivot, two_tenants, with_each_mover
from tests.support.machines import ProxmoxVm
from tests.support.moving import belonging, move, move_until
from tests.support.tester import (
    CLAIM,
    GLOBAL_POOL,
    KEY,
    POOL,
    RECORD,
    ready,
    resting_for,
)

pytestmark = pytest.mark.simulated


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


@pytest.mark.parametrize("families", [["in-cluster", "address-sets"]], ids=["with Machines"])
async def test_a_hold_for_a_machine_that_may_have_moved_stays_although_its_claim_was_seen_to_go(source, target):
    user, pool, (operator,) = source.user, await two_tenants(source), source.operators
    vm = await ProxmoxVm.create(user)
    address = await user.bind("nic", pool, vm.claim_metadata)
    await source.rest()
    await user.force_delete(CLAIM, "nic")
    await source.rest()
    operator.proxy.miss_events()
    await move(source, target)
    await vm.delete()
    await operator.proxy.expire_watches()
    for _ in range(3):
        await source.time_passes(3600)
    assert (await user.records())[address] == "Stranded"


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
