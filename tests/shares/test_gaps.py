"""No edit, deletion or late link leaves an address open to both the edge and its hub."""

import pytest

from moorage.audit import AuditOptions, examine, take_snapshot
from tests.support.edge import A_WHILE, LAN, RANGE
from tests.support.sharing import Command
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, in_network, requesting

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]
FIRST, SECOND = "10.0.0.16/28", "10.0.0.32/28"


async def codes(site):
    snapshot = await take_snapshot(site.user.client, site.user.installed, site.scope)
    return [found.code for found in examine(snapshot, AuditOptions()).findings]


async def check_for_drift(edge):
    edge.site.operators[0].resync()
    await edge.time_passes(30)


@pytest.mark.parametrize("spec", [{}, {"wholePools": True}])
async def test_a_pool_that_is_extended_past_the_range_stays_governed_and_the_range_unedited(edge, user, spec):
    pool = await edge.link("10.0.0.16/31", "10.0.0.16/31", range="10.0.0.0/27", prefixLength=31, spare=0, **spec)
    for name in "ab":
        await user.bind(name, pool)
    for side in (edge.hub, user):
        await side.patch(GLOBAL_POOL, "lan", {"spec": {"addresses": ["10.0.0.16/31", "10.0.0.64-10.0.0.127"]}})
    assert await user.bind("c", pool) == "10.0.0.64"
    assert await edge.hub.bind("theirs", edge.lan) == "10.0.0.66"
    await edge.time_passes(10)
    assert (await user.get(RANGE, "lan"))["spec"]["range"] == "10.0.0.0/27"


async def test_a_range_with_no_parent_says_when_it_governs_a_part_of_a_pool(edge, site, user):
    await user.create(RANGE, "lan", spec={"range": "10.0.0.0/25", "shares": [FIRST]})
    await user.pool("lan", LAN)
    await edge.rest()
    assert "gives all of 10.0.0.128" in await edge.says("Serving")
    assert await codes(site) == ["PoolNotGoverned"]
    await user.patch(RANGE, "lan", {"spec": {"wholePools": True}})
    assert await codes(site) == []


async def test_a_range_in_the_wrong_network_says_so_and_takes_nothing(edge, site, user):
    lan = await edge.hub.pool("lan", LAN, in_network("vlan20"), kind=GLOBAL_POOL)
    await user.pool("lan", LAN, in_network("vlan20"), kind=GLOBAL_POOL)
    await edge.way.remote_pool(user, lan)
    await edge.shared_range(prefixLength=28)
    assert "is in network 'vlan20'" in await edge.says("WrongNetwork")
    await edge.has()
    assert await codes(site) == ["PoolNotGoverned"]
    await user.patch(RANGE, "lan", {"spec": {"network": "vlan20"}})
    await edge.has(FIRST)


async def link_late(edge, *addresses):
    pool = await edge.user.pool("lan", LAN, kind=GLOBAL_POOL)
    for number, address in enumerate(addresses):
        await edge.user.bind(f"old-{number}", pool, requesting(address))
    await edge.way.remote_pool(edge.user, edge.lan)
    await edge.shared_range()


async def test_a_late_link_takes_the_shares_around_what_is_bound(edge):
    edge.lan = await edge.hub.pool("lan", LAN, kind=GLOBAL_POOL)
    await link_late(edge, "10.0.0.32", "10.0.0.33", "10.0.0.100")
    await edge.has(SECOND, "10.0.0.96/28")
    await edge.says("Serving")


async def test_a_late_link_reports_what_no_share_can_cover_until_the_home_has_recorded_it(edge, site, other_site):
    edge.lan = await edge.hub.pool("lan", LAN, kind=GLOBAL_POOL)
    await edge.hub.bind("neighbour", edge.lan, requesting("10.0.0.33"))
    await link_late(edge, "10.0.0.32", "10.0.0.40")
    await edge.has("10.0.0.40/29", FIRST)
    assert "moorage share lan --size 1 " in await edge.says("AddressesOutsideShares")
    assert "AddressesOutsideShares" in await codes(site)
    await Command(other_site, site, "lan").give(1)
    await edge.says("Serving")
    assert await edge.hub.bind("theirs", edge.lan) == "10.0.0.34"


async def lose_the_share(edge):
    (claim,) = await edge.hub.all(CLAIM)
    await edge.hub.annotate(CLAIM, claim["metadata"]["name"], {KEY + "returned": "true"})
    await edge.hub.release(claim["metadata"]["name"])


async def test_a_lost_share_gives_nothing_new_until_it_is_claimed_again(edge, user):
    pool = await edge.link()
    await user.bind("node", pool)
    await edge.has(FIRST)
    await lose_the_share(edge)
    await edge.hub.bind("theirs", edge.lan, requesting("10.0.0.17"))
    await check_for_drift(edge)
    assert FIRST in await edge.says("ShareLost")
    assert await user.bind("new", pool) == "10.0.0.32"
    await edge.hub.release("theirs")
    await check_for_drift(edge)
    await edge.has(FIRST, SECOND)
    await edge.says("Serving")


async def test_a_share_whose_claim_is_deleted_at_the_hub_is_claimed_again_and_can_be_given_back(edge, user):
    await edge.link(spare=20)
    await edge.has(FIRST, SECOND)
    names = [claim["metadata"]["name"] for claim in await edge.hub.all(CLAIM)]
    for name in names:
        await edge.hub.release(name)
    await check_for_drift(edge)
    assert [claim["metadata"]["name"] for claim in await edge.hub.all(CLAIM)] == names
    await edge.has(FIRST, SECOND)
    await user.patch(RANGE, "lan", {"spec": {"spare": 1}})
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)


async def test_an_empty_share_is_kept_until_the_hub_has_its_namespace_again(edge, other_site, user):
    await edge.link()
    await edge.has(FIRST)
    await edge.hub.delete("Namespace", edge.hub.namespace)
    await edge.hub.gone("Namespace", edge.hub.namespace)
    await check_for_drift(edge)
    await user.patch(RANGE, "lan", {"spec": {"spare": 0}})
    await edge.time_passes(A_WHILE)
    assert len(await edge.share_claims()) == 1
    await other_site.user.create("Namespace", edge.hub.namespace)
    await check_for_drift(edge)
    await edge.time_passes(A_WHILE)
    await edge.has()


@pytest.mark.parametrize("has_a_parent", [True, False])
async def test_a_pruned_range_stays_closed_until_it_is_taken_over(edge, site, user, has_a_parent):
    if has_a_parent:
        await edge.shared_range()
    else:
        await user.create(RANGE, "lan", spec={"range": "10.0.0.0/24", "shares": [SECOND]})
    pool = await user.pool("lan", LAN, kind=GLOBAL_POOL)
    await edge.rest()
    await user.delete(RANGE, "lan")
    await user.gone(RANGE, "lan")
    await user.claim("node", pool)
    await user.waiting("node", "NeedsShare")
    await Command(site, pool="lan").take_all()
    assert await user.bound("node") == "10.0.0.16"
