"""A move stopped between two steps, to show each race that a live operator must survive."""

import pytest

from moorage.sandbox.mover import Mover
from tests.support.metal3 import speaking
from tests.support.moving import ADDRESSES, belonging, finish, move, move_until, populate, shown
from tests.support.tester import ADDRESS, CLAIM, GLOBAL_POOL, KEY, POOL, requesting

pytestmark = pytest.mark.simulated

MARK = "clusterctl.cluster.x-k8s.io/delete-for-move"
WEB = {"web": "10.0.0.12"}


@pytest.mark.parametrize("kind", [POOL, GLOBAL_POOL])
async def test_a_claim_that_arrives_unpaused_before_its_address_gets_the_same_one(source, target, kind):
    await populate(source.user, await source.user.pool(kind=kind, gateway="10.0.0.1"), False, WEB)
    original = (await source.user.get(ADDRESS, "web"))["spec"]
    await source.user.patch(kind, "pool", {"spec": {"gateway": "10.0.0.2"}})
    steps = await move_until(f"copy {CLAIM} web", source, target)
    assert (await target.user.get(ADDRESS, "web"))["spec"] == original
    await finish(steps)


@pytest.mark.parametrize("on", ["the moving pool", "a pool that overlaps it"])
@speaking("in-cluster", "metal3")
async def test_a_new_claim_does_not_take_an_address_in_transit(source, target, on):
    pool = await source.user.movable_pool()
    await populate(source.user, pool, in_cluster=True)
    newcomer = target.user if on == "the moving pool" else target.user.within("site-b")
    if newcomer is not target.user:
        await newcomer.pool()
    apart = await target.user.pool("apart", "10.1.0.0/24")

    steps = await move_until(f"copy {source.user.pool_kind} pool", source, target)
    await newcomer.claim("newcomer", pool)
    await target.rest()
    explanation = (await newcomer.snapshot()).claims[newcomer.claim_kind, newcomer.namespace, "newcomer"].explanation
    # Any errorMessage would fail a Metal3 machine.
    assert explanation is None if newcomer.claim_kind == "IPClaim" else "is being moved or restored" in explanation
    assert await target.user.bind("unconcerned", apart) == "10.1.0.1"
    async for _ in steps:
        await target.time_passes(3)
    await target.time_passes(30)
    assert await newcomer.address_of("newcomer") == "10.0.0.11"


@speaking("in-cluster", "metal3")
async def test_each_arrival_starts_the_quiet_spell_anew_and_so_does_a_restart(source, target):
    pool = await source.user.movable_pool()
    await populate(source.user, pool, in_cluster=False)
    await target.user.claim("newcomer", pool)
    steps = await move_until(f"copy {source.user.pool_kind} pool", source, target)
    await target.operators[0].crash()
    await target.operators[0].start()
    for _ in ADDRESSES:
        await target.time_passes(20)
        await anext(steps)
    await target.time_passes(20)
    assert await target.user.address_of("newcomer") is None
    await finish(steps)
    await target.time_passes(30)
    assert await target.user.address_of("newcomer") == "10.0.0.11"


@speaking("in-cluster", "metal3")
async def test_a_stalled_watch_is_not_taken_for_quiet(source, target):
    pool = await source.user.movable_pool()
    await populate(source.user, pool, in_cluster=True)
    await target.user.claim("newcomer", pool)
    steps = await move_until(f"copy {source.user.pool_kind} pool", source, target)
    target.operators[0].proxy.hold_watches("ipaddressclaims", "ipclaims", "ipaddresses")
    await finish(steps)
    for _ in range(2):
        await target.time_passes(30)
    assert await target.user.address_of("newcomer") == "10.0.0.11"


@speaking("in-cluster", "metal3")
async def test_under_a_paused_cluster_only_records_are_written_and_unpausing_rebuilds_the_status(source, target):
    await populate(source.user, await source.user.movable_pool(), True, WEB)
    steps = await move_until("delete Cluster cluster", source, target)
    assert await target.user.records() == {"10.0.0.12": "Bound"}
    assert [write for write in target.operators[0].proxy.writes if "claims" in write or "ipaddresses" in write] == []
    copied = (await target.user.all(source.user.address_kind))[0]["metadata"]["uid"]

    await finish(steps)
    assert await target.user.bound("web") == "10.0.0.12"
    assert (await target.user.all(source.user.address_kind))[0]["metadata"]["uid"] == copied


@pytest.mark.parametrize("mark", ["seen", "missed"])
@speaking("in-cluster", "metal3")
async def test_the_source_does_not_recreate_an_address_that_the_move_deleted(source, target, mark):
    await populate(source.user, await source.user.movable_pool(), False, WEB)
    name = (await source.user.address_object("web"))["metadata"]["name"]
    steps = await move_until(f"copy {source.user.address_kind} {name}", source, target)
    proxy = source.operators[0].proxy
    proxy.requests.clear()
    if mark == "missed":
        proxy.miss_events()
    assert [await anext(steps) for _ in range(3)][-1] == f"strip {source.user.address_kind} {name}"
    await proxy.expire_watches()
    await source.time_passes(20)
    await finish(steps)
    await source.rest()
    assert [write for write in proxy.writes if "ipaddresses" in write] == []
    assert await source.user.get(source.user.pool_kind, "pool") is None


async def test_a_marked_claim_is_left_alone_while_it_lives_and_let_go_unreleased(source, target):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await populate(source.user, pool, False, WEB)
    await move_until(f"mark {CLAIM} web", source, target)
    marked = await source.user.get(CLAIM, "web")
    await source.time_passes(86400)
    assert await source.user.get(CLAIM, "web") == marked
    assert marked["metadata"]["annotations"] == {MARK: ""}

    await source.user.release("web")
    await source.time_passes(86400)
    assert await source.user.records() == {"10.0.0.12": "MovedAway"}


@speaking("in-cluster", "metal3")
async def test_a_marked_claim_gets_no_finalizer_back(source, target):
    """Before version 1.9.5, clusterctl stripped an object before it deleted it."""
    await populate(source.user, await source.user.movable_pool(), False, WEB)
    await move_until(f"mark {source.user.claim_kind} web", source, target)
    await source.user.strip(source.user.claim_kind, "web")
    await source.rest()
    assert "finalizers" not in (await source.user.get(source.user.claim_kind, "web"))["metadata"]


async def test_an_address_that_moved_away_is_not_given_to_a_namesake_that_asks_for_it(source, target):
    pool = await source.user.pool(kind=GLOBAL_POOL)
    await populate(source.user, pool, False, WEB)
    await move(source, target)
    await source.user.claim("web", pool, requesting("10.0.0.12"))
    assert "is MovedAway" in await source.user.waiting("web", "AllocationFailed")


@speaking("in-cluster", "metal3")
async def test_a_pool_moves_although_a_claim_stays_and_that_claim_keeps_its_address(source, target):
    await source.user.bind("stays", await source.user.movable_pool())
    await move(source, target)
    await source.time_passes(86400)
    assert await source.user.get(source.user.pool_kind, "pool") is None
    assert await source.user.address_of("stays") == "10.0.0.10"
    await source.user.release("stays")
    assert await source.user.records() == {}


@speaking("in-cluster", "metal3")
async def test_a_claim_bound_after_discovery_keeps_its_address_though_that_never_comes(source, target):
    pool = await source.user.movable_pool()
    await source.user.bind("holder", pool, requesting("10.0.0.12"))
    await source.user.claim("web", pool, await belonging(source.user, True) | requesting("10.0.0.12"))
    steps = await move_until("discover", source, target)
    await source.user.release("holder")
    await source.user.bound("web")
    await source.user.annotate(source.user.claim_kind, "web", {KEY + "requested-address": None})
    await finish(steps)
    assert await target.user.bound("web") == "10.0.0.12"
    await source.rest()
    assert await source.user.all(source.user.address_kind) == []


@pytest.mark.slow_in_memory
@pytest.mark.parametrize("in_cluster", [True, False], ids=["in a Cluster", "in none"])
@speaking("in-cluster", "metal3")
async def test_a_move_that_stalls_for_a_year_after_each_step_loses_nothing(source, target, in_cluster):
    await populate(source.user, await source.user.movable_pool(), in_cluster)
    async for _ in Mover(source.user, target.user).steps():
        for site in (source, target):
            await site.time_passes(365 * 86400)
            if await site.user.get(source.user.pool_kind, "pool"):
                had = {record["spec"]["assignment"]["address"] for _, record in site.history.states_of("AddressRecord")}
                assert had <= set(await site.user.records()) <= set(ADDRESSES.values())
    assert await shown(target.user) == ADDRESSES
    assert await source.user.records() == dict.fromkeys(ADDRESSES.values(), "MovedAway")
    assert await source.user.all(source.user.address_kind) == []


@speaking("in-cluster", "metal3")
async def test_a_claim_unmarked_by_hand_after_a_failed_move_has_its_address_again(source, target):
    await populate(source.user, await source.user.movable_pool(), False, WEB)
    await move_until(f"mark {source.user.claim_kind} web", source, target)
    await source.user.movable_pool()  # the move has taken it already
    await source.user.annotate(source.user.claim_kind, "web", {MARK: None})
    await source.time_passes(30)
    assert await source.user.address_of("web") == "10.0.0.12"

    await source.user.release("web")
    await source.rest()
    assert await source.user.records() == {"10.0.0.12": "MovedAway"}, "the copy on the target still uses it"


async def test_a_pool_that_the_move_overwrites_waits_for_its_claims_too(source, target):
    pool = await source.user.pool()
    await populate(source.user, pool, in_cluster=False)
    await target.user.pool()
    steps = await move_until(f"copy {POOL} pool", source, target)
    await target.user.claim("newcomer", pool)
    await target.rest()
    await finish(steps)
    await target.time_passes(30)
    assert await target.user.address_of("newcomer") == "10.0.0.11"
