"""`moorage share --size`."""

import pytest

from moorage.base.failure import Failure
from tests.support.metal3 import speaking
from tests.support.moving import move, populate
from tests.support.sharing import (
    RANGE,
    Command,
    assert_one_wire,
    further_site,
    held,
    listed,
    may_give,
    pivot,
    settle,
)
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, PREFIX_POOL, in_network, requesting


async def offered(site):
    return [handover for handover in await site.user.all("RangeHandover") if handover["spec"]["range"]]


async def share_claims(site):
    claims = await site.user.all(site.user.claim_kind, everywhere=True)
    return [claim["metadata"] for claim in claims if claim["metadata"]["name"].startswith("moorage-share-")]


async def test_a_waiting_claim_is_served_from_the_share_that_its_message_asks_for(home, edge):
    pool = await pivot(home, edge)
    await edge.user.claim("new", pool)
    assert "moorage share pool --size 16 " in await edge.user.waiting("new", "NeedsShare")

    await Command(home, edge, other_name="edge").give(16)
    assert await edge.user.bound("new") == "10.0.0.48"
    (claim,) = await share_claims(home)
    edge_uid = (await edge.user.get("Namespace", "kube-system"))["metadata"]["uid"]
    assert (claim["namespace"], claim["labels"]) == ("kube-system", {KEY + "share-of": edge_uid})
    assert claim["annotations"][KEY + "shared-with"] == "edge"
    assert "ownerReferences" not in claim
    await assert_one_wire(home, edge)


async def test_size_counts_all_shares_and_a_claim_that_finds_them_full_asks_for_more(home, edge):
    pool = await pivot(home, edge)
    await Command(home, edge).give(2)
    for name in ("a", "b"):
        await edge.user.bind(name, pool)
    again = await Command(home, edge).give(2)
    assert (again.steps, again.writes) == ([], [])
    assert "for 2 more give --size 4" in again.notes[0]

    await edge.user.claim("c", pool)
    message = await edge.user.waiting("c", "NeedsShare")
    assert ("--size 18 " in message, "resting" in message) == (True, False)
    await Command(home, edge).give(18)
    assert await listed(edge) == ["10.0.0.62/31", "10.0.0.32/28"]
    assert await edge.user.bound("c") == "10.0.0.32"


@pytest.mark.parametrize(
    ("size", "blocks"),
    [(1, ["10.0.0.62/31"]), (3, ["10.0.0.60/30"]), (10, ["10.0.0.54/31", "10.0.0.56/29"]), (32, ["10.0.0.32/27"])],
)
async def test_a_share_is_no_larger_than_was_asked_for(home, edge, size, blocks):
    await pivot(home, edge)
    await Command(home, edge).give(size)
    assert sorted(await listed(edge)) == blocks


async def test_smaller_blocks_make_up_for_one_that_is_not_free(home, edge):
    pool = await pivot(home, edge)
    for last in (20, 40, 60):
        await home.user.bind(f"at-{last}", pool, requesting(f"10.0.0.{last}"))
    await Command(home, edge).give(16)
    assert sorted(await listed(edge)) == ["10.0.0.32/29", "10.0.0.48/29"]
    with pytest.raises(Failure, match=r"too few free blocks for --size 100.* Give --size 44 or less"):
        await Command(home, edge).give(100)


async def test_two_data_centres_keep_what_they_use_of_a_pool_from_git(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await home.user.bind("web", pool)
    await populate(edge.user, pool, in_cluster=True, addresses={"web": "10.0.0.9", "db": "10.0.0.60"})
    await edge.user.create("Cluster", "manual", spec={"controlPlaneEndpoint": {"host": "10.0.0.10", "port": 6443}})
    await settle(home, edge)
    assert await offered(edge)

    planned = await Command(home, edge, apply=False).give(8)
    assert not planned.writes
    assert (await Command(home, edge).give(8)).steps == planned.steps
    assert not await offered(edge)
    theirs = dict.fromkeys(["10.0.0.9", "10.0.0.10", "10.0.0.60"], "MovedAway")
    assert await held(home) == {"10.0.0.8": "Bound", "10.0.0.48/29": "Bound"} | theirs
    assert await home.user.bind("next", pool) == "10.0.0.11"
    assert await edge.user.bind("next", pool) == "10.0.0.48"
    await edge.user.release("db")
    assert "10.0.0.60" in await may_give(edge)
    await assert_one_wire(home, edge)


async def test_an_operator_that_has_not_seen_the_range_closed_gives_nothing_outside_the_share(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await edge.user.bind("first", pool)
    edge.operators[0].proxy.hold_watches("sharedranges")
    await Command(home, edge).give(16)
    assert await edge.user.bind("second", pool) == "10.0.0.48"


async def test_a_clash_is_refused_before_anything_is_changed(home, edge):
    for site in (home, edge):
        await site.user.bind("web", await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL))
    command = Command(home, edge)
    with pytest.raises(Failure, match=r"both clusters have 10.0.0.8 \(IPAddressClaim site-a/web here, "):
        await command.give(16)
    assert not command.writes


async def test_an_address_that_rests_at_the_home_is_held_for_the_cluster_that_uses_it(home, edge):
    pool = await home.user.pool(addresses=RANGE, metadata={"annotations": {KEY + "reuse-delay": "1h"}})
    await home.user.bind("gone", pool)
    await home.user.release("gone")
    await edge.user.bind("web", await edge.user.pool(addresses=RANGE))
    await Command(home, edge).give(2)
    await settle(home, edge, seconds=7200)
    assert (await held(home))["10.0.0.8"] == "MovedAway"


@speaking()
async def test_a_cluster_can_have_its_share_before_the_pool(home, edge):
    await home.user.pool(addresses=RANGE)
    assert "no pool on this range yet" in (await Command(home, edge).give(16)).notes[0]
    assert await edge.user.bind("new", await edge.user.pool(addresses=RANGE)) == "10.0.0.48"


async def test_the_other_cluster_may_call_the_network_and_the_pool_otherwise(home, edge):
    await home.user.pool(addresses=RANGE)
    pool = await edge.user.pool("lan", RANGE, in_network("vlan-7"))
    await Command(home, edge).give(16)
    assert await edge.user.bind("new", pool) == "10.0.0.48"

    await edge.user.pool("twin", RANGE, in_network("vlan-8"))
    with pytest.raises(Failure, match="in the networks vlan-7 and vlan-8"):
        await Command(home, edge).give(18)


async def test_a_prefix_pool_is_shared_in_prefixes(home, edge):
    spec = {"prefixes": ["fd00::/56"], "allocationPrefixLength": 64}
    pool, _ = [await site.user.create(PREFIX_POOL, "pool", spec=spec) for site in (home, edge)]
    await Command(home, edge).give(4)
    assert await listed(edge) == ["fd00:0:0:fc::/62"]
    assert await edge.user.bind("new", pool) == "fd00:0:0:fc::"


@pytest.mark.parametrize("named", ["sibling", "pool"])
async def test_a_sibling_gives_the_share_of_a_pool_that_has_left(home, edge, named):
    await home.user.within("site-b").bind("stays", await home.user.within("site-b").pool("sibling", RANGE))
    pool = await home.user.pool(addresses=RANGE)
    await populate(home.user, pool, in_cluster=True)
    await move(home, edge)
    await settle(home, edge)
    await Command(home, edge, named).give(16)
    assert await edge.user.bind("new", pool) == "10.0.0.48"
    await assert_one_wire(home, edge)


async def test_a_cluster_passes_on_part_of_its_share_and_no_more(home, edge, servers):
    pool = await pivot(home, edge)
    await Command(home, edge).give(16)
    async with further_site(servers, home) as third:
        await third.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        with pytest.raises(Failure, match="only its own shares"):
            await Command(edge, third).give(32)
        await Command(edge, third).give(4)
        assert await third.user.bind("new", pool) == "10.0.0.60"
        await assert_one_wire(home, edge, third)

        await third.user.release("new")
        for cluster in (edge, third):
            assert not (await Command(home, cluster).take_back()).steps
        await Command(edge, third).take_back()
        await Command(home, edge).take_back()
        assert (await listed(edge), await listed(third), await share_claims(home)) == ([], [], [])


async def test_the_home_is_not_closed_from_a_cluster_that_has_only_a_share(home, edge):
    await pivot(home, edge)
    await Command(home, edge).give(16)
    with pytest.raises(Failure, match="this cluster is not the home"):
        await Command(edge, home).give(2)
    with pytest.raises(Failure, match="If it is the home, run the command against it"):
        await Command(edge, home).take_back()


async def test_the_homes_operator_may_be_down(home, edge):
    await pivot(home, edge)
    await home.operators[0].crash()
    for _ in range(2):
        with pytest.raises(Failure, match="see that Moorage runs in this cluster"):
            await Command(home, edge).give(16)
    assert (await listed(edge), len(await share_claims(home))) == ([], 1)
    await home.operators[0].start()
    await Command(home, edge).give(16)
    assert await listed(edge) == ["10.0.0.48/28"]


async def test_a_block_that_a_claim_takes_first_is_replaced_by_another(home, edge):
    pool = await pivot(home, edge)

    async def compete(request):
        if request.reads_like("POST ipaddressclaims") and not await home.user.get(CLAIM, "rival"):
            await home.user.bind("rival", pool, requesting("10.0.0.50"))

    await Command(home, edge, before=compete).give(16)
    assert (await listed(edge), len(await share_claims(home))) == (["10.0.0.32/28"], 1)


async def test_the_pools_limits_hold_for_a_share(home, edge):
    limits = {KEY + "allowed-namespaces": "team=net", KEY + "max-per-namespace": "8"}
    await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL, metadata={"annotations": limits})
    await home.user.patch("Namespace", "site-b", {"metadata": {"labels": {"team": "net"}}})
    for namespace, size, words in [
        ("", 8, "kube-system, and GlobalInClusterIPPool pool serves only those that match 'team=net'"),
        ("absent", 8, "does not exist"),
        ("site-b", 16, "would hold 16 where GlobalInClusterIPPool pool allows 8"),
    ]:
        with pytest.raises(Failure, match=words):
            await (command := Command(home, edge, namespace=namespace)).give(size)
        assert not command.writes
    await Command(home, edge, namespace="site-b").give(8)
    assert [claim["namespace"] for claim in await share_claims(home)] == ["site-b"]


async def test_bad_input_is_refused(home, edge):
    await home.user.pool(addresses=RANGE)
    await home.user.within("site-b").pool(addresses="10.0.1.8/29")
    for there, pool, size, words in [
        (home, "pool", 2, "this very cluster"),
        (edge, "absent", 2, "is called 'absent'"),
        (edge, "pool", 2, "give -n, or KIND/NAME"),
    ]:
        with pytest.raises(Failure, match=words):
            await Command(home, there, pool).give(size)


@pytest.mark.parametrize("dialect", ["netbox"])
async def test_an_outside_pool_needs_no_share(home, edge):
    await home.user.pool()
    with pytest.raises(Failure, match="its outside system decides"):
        await Command(home, edge).give(2)


async def test_a_share_of_an_extended_pool_extends_the_shared_range(home, edge):
    pool = await pivot(home, edge)
    for site in (home, edge):
        await site.user.patch(GLOBAL_POOL, "pool", {"spec": {"addresses": ["10.0.0.8-10.0.0.127"]}})
    await Command(home, edge).give(16)
    assert await edge.user.bind("new", pool) == "10.0.0.112"
    assert [shared["spec"]["range"] for shared in await edge.user.all("SharedRange")] == ["10.0.0.8-10.0.0.127"]


@pytest.mark.parametrize("was_moved", [False, True])
async def test_an_address_in_a_third_clusters_share_is_a_clash_unless_it_came_by_a_move(home, edge, servers, was_moved):
    pool = await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    async with further_site(servers, home) as third:
        await Command(home, third).give(16)
        owner = third if was_moved else edge
        await owner.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
        await populate(owner.user, pool, in_cluster=True, addresses={"web": "10.0.0.50"})
        await edge.user.create("SharedRange", "lan", spec={"range": RANGE})
        if was_moved:
            await move(third, edge)
            await settle(third, edge)
            await Command(home, edge).give(2)
            await assert_one_wire(home, edge, third)
        else:
            with pytest.raises(Failure, match=r"both clusters have 10.0.0.50 \(.*moorage-share-"):
                await Command(home, edge).give(2)
            with pytest.raises(Failure, match=r"both clusters have 10.0.0.48/28"):
                await Command(edge, home).take_all()


async def test_a_waiting_claim_gets_the_address_that_it_requests(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await home.user.bind("web", pool)
    await Command(home, edge).give(16)
    for name, address in {"vip": "10.0.0.20", "rival": "10.0.0.8"}.items():
        await edge.user.claim(name, pool, requesting(address))
        assert "this cluster has no share of it" in await edge.user.waiting(name, "NeedsShare")

    planned = await Command(home, edge, apply=False).give(16)
    command = await Command(home, edge).give(16)
    assert (command.steps, planned.writes) == (planned.steps, [])
    assert "site-a/rival in the other cluster goes on waiting: it must get 10.0.0.8" in command.notes[-1]
    assert await edge.user.bound("vip") == "10.0.0.20"
    assert await edge.user.address_of("rival") is None
    assert not (await Command(home, edge).give(16)).writes
    await assert_one_wire(home, edge)

    await edge.user.release("vip")
    await Command(home, edge).take_back()
    assert await held(home) == {"10.0.0.8": "Bound"}


@speaking("metal3")
async def test_an_address_that_both_pools_preallocate_goes_to_one_cluster(home, edge):
    for site in (home, edge):
        pool = await site.user.pool("pool", RANGE, preAllocations={"host-1": "10.0.0.20"})
    await Command(home, edge).give(2)
    await edge.user.claim("host-1", pool)
    await Command(home, edge).give(2)
    assert await edge.user.bound("host-1") == "10.0.0.20"
    await home.user.claim("host-1", pool)
    await settle(home, edge)
    assert await home.user.address_of("host-1") is None


async def test_a_requested_address_is_not_given_if_a_block_claim_takes_it_first(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await Command(home, edge).give(2)
    await edge.user.claim("vip", pool, requesting("10.0.0.9"))

    async def compete(request):
        if request.reads_like("POST addressrecords") and not await home.user.get(CLAIM, "rival"):
            await home.user.bind("rival", pool, {"annotations": {KEY + "prefix-length": "30"}})

    await Command(home, edge, before=compete).give(2)
    assert (await listed(edge), sorted(await held(home))) == (["10.0.0.62/31"], ["10.0.0.62/31", "10.0.0.8/30"])


async def test_a_claim_for_a_withdrawn_address_of_a_share_is_told_so(home, edge):
    pool, _ = [await site.user.pool(addresses=RANGE, kind=GLOBAL_POOL) for site in (home, edge)]
    await Command(home, edge).give(2)
    await edge.user.create("SharedRange", "by-hand", spec={"range": RANGE, "shares": ["10.0.0.20/31"]})
    await edge.user.claim("vip", pool, requesting("10.0.0.20"))
    assert "kept back for up to ten minutes" in await edge.user.waiting("vip", "AllocationFailed")


@pytest.mark.parametrize("is_gone", [False, True])
async def test_a_share_that_waits_for_a_deleted_pool_is_claimed_again_from_the_named_one(home, edge, is_gone):
    old = await home.user.pool("old", RANGE, kind=GLOBAL_POOL)
    await home.user.pool(addresses=RANGE, kind=GLOBAL_POOL)
    if not is_gone:
        await home.user.bind("node", old)

    async def delete_the_pool(request):
        if request.reads_like("POST ipaddressclaims"):
            await home.user.delete(GLOBAL_POOL, "old")
            await home.rest()

    with pytest.raises(Failure):
        await Command(home, edge, "old", before=delete_the_pool).give(2)
    await Command(home, edge).give(2)
    assert await listed(edge) == ["10.0.0.62/31"]
    await assert_one_wire(home, edge)
