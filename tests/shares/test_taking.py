"""A SharedRange takes what it needs from its parent, and says why when it cannot."""

import asyncio

import pytest

from moorage.controllers.shared_ranges import giving_back
from tests.support.edge import A_WHILE, LAN, RANGE, block
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, PREFIX_POOL, requesting

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]
FIRST, SECOND, THIRD = "10.0.0.16/28", "10.0.0.32/28", "10.0.0.48/28"


@pytest.mark.simulated(also_real=True)
async def test_it_keeps_half_a_share_free_and_gives_back_what_stays_empty(edge, user, monkeypatch, empty_seconds):
    monkeypatch.setattr(giving_back, "EMPTY_SECONDS", empty_seconds)
    pool = await edge.link()
    await edge.has(FIRST)
    assert "takes shares from RemotePool site-a/hub" in await edge.says("Serving")
    assert [await user.bind(f"node-{n}", pool) for n in range(8)] == [f"10.0.0.{16 + n}" for n in range(8)]
    await edge.has(FIRST)
    await user.bind("ninth", pool)
    await edge.has(FIRST, SECOND)
    assert await edge.counts() == {"shares": 2, "total": 32, "free": 23, "retiring": 0, "waiting": 0}
    for name in await edge.share_claims():
        assert "ownerReferences" not in (await user.get(CLAIM, name))["metadata"]

    await user.release("ninth")
    await edge.time_passes(3501)
    await edge.has(FIRST, SECOND)
    await edge.time_passes(100)
    await edge.has(FIRST)
    assert len(await edge.share_claims()) == 1

    # The same block again, well within the ten minutes for which it was withdrawn.
    for number in range(9):
        await user.bind(f"more-{number}", pool)
    assert await user.address_of("more-8") == "10.0.0.32"


async def test_a_backlog_gets_as_many_shares_as_it_needs(edge, user):
    pool = await edge.link(spare=0)
    await edge.has()
    for number in range(40):
        await user.claim(f"node-{number}", pool)
    for number in range(40):
        await user.bound(f"node-{number}")
    await edge.has(FIRST, SECOND, THIRD)


@pytest.mark.parametrize(("length", "share"), [(28, "10.0.0.32/27"), (27, "10.0.0.64/26")])
async def test_a_block_that_no_share_has_room_for_gets_a_larger_share(edge, user, length, share):
    pool = await edge.link(spare=1)
    await user.bind("node", pool)
    assert await user.bind("block", pool, block(length)) == share.partition("/")[0]
    await edge.has(FIRST, share)


async def test_a_requested_address_gets_the_share_around_it_and_one_that_the_hub_uses_delays_no_other(edge, user):
    pool = await edge.link(spare=0)
    await edge.hub.bind("vip", edge.lan, requesting("10.0.0.100"))
    await user.claim("clash", pool, requesting("10.0.0.100"))
    assert "must get 10.0.0.100" in await edge.says("ShareRefused")
    assert await user.bind("near", pool, requesting("10.0.0.105")) == "10.0.0.105"
    await edge.has("10.0.0.104/29")
    await user.release("clash")
    await edge.says("Serving")
    await edge.rest()
    assert len(await edge.share_claims()) == 1


@pytest.mark.parametrize("spare", [0, 8])
async def test_a_pool_on_a_part_of_the_range_gets_a_share_there(edge, user, spare):
    pool = await edge.link(here="10.0.0.96-10.0.0.127", spare=spare)
    assert await user.bind("node", pool) == "10.0.0.112"
    await edge.has(FIRST, "10.0.0.112/28")
    await edge.time_passes(A_WHILE)
    await edge.has("10.0.0.112/28")


async def test_it_takes_smaller_shares_until_the_parent_is_full_and_goes_on_when_there_is_room(edge, user):
    pool = await edge.link(at_the_hub="10.0.0.16-10.0.0.21")
    await edge.has("10.0.0.16/30", "10.0.0.20/31")
    assert "no free block" in await edge.says("ParentFull")
    assert await user.bind("node", pool) == "10.0.0.16"
    await edge.time_passes(A_WHILE)
    assert len(await edge.share_claims()) == 3
    await edge.hub.patch(GLOBAL_POOL, "lan", {"spec": {"addresses": [LAN]}})
    await edge.time_passes(11)
    await edge.has("10.0.0.16/30", "10.0.0.20/31", "10.0.0.22/31", SECOND)
    await edge.says("Serving")


async def test_shares_that_do_not_help_are_not_taken_without_end(edge, user):
    await user.bind("older", await user.pool("old", "10.0.0.64/26"), block(26))
    await user.claim("node", await edge.link(at_the_hub="10.0.0.64-10.0.0.143", shares=["10.0.0.64/26"]))
    assert "did not give an address" in await edge.says("SharesDoNotHelp")
    await edge.has("10.0.0.64/28", "10.0.0.80/28", "10.0.0.96/28")


async def test_a_block_that_no_pool_could_give_takes_nothing(edge, user):
    await user.claim("huge", await edge.link(spare=0), block(24))
    assert "no further share could give a /24" in await edge.says("SharesDoNotHelp")
    await edge.has()


async def test_a_share_outside_the_range_is_not_listed(edge, user):
    await edge.link(here="10.0.9.0/28", range="10.0.9.0/24")
    assert FIRST in await edge.says("ShareOutsideRange")
    await edge.has(unlisted=[FIRST])
    await user.patch(RANGE, "lan", {"spec": {"range": "10.0.0.0/24"}})
    await user.patch(GLOBAL_POOL, "lan", {"spec": {"addresses": [LAN]}})
    await edge.has(FIRST)


async def test_a_parent_that_is_wider_than_the_range_is_asked_for_a_place_inside(edge, user):
    pool = await edge.link(here="10.0.0.96-10.0.0.127", range="10.0.0.96/27")
    assert await user.bind("node", pool) == "10.0.0.120"
    await edge.time_passes(A_WHILE)
    await edge.has("10.0.0.120/29")
    for number in range(4):
        await user.bind(f"more-{number}", pool)
    await edge.has("10.0.0.112/29", "10.0.0.120/29")


async def test_a_quota_at_the_hub_is_named(edge, user):
    edge.lan = await edge.hub.pool("lan", LAN, {"annotations": {KEY + "max-per-namespace": "1"}}, kind=GLOBAL_POOL)
    await edge.way.remote_pool(user, edge.lan)
    await edge.shared_range(prefixLength=31)
    assert "the hub says QuotaExceeded" in await edge.says("ParentFull")


async def test_binds_go_on_while_the_parent_is_down_and_no_share_goes_back(edge, user):
    pool = await edge.link(spare=20)
    await edge.has(FIRST, SECOND)
    mend = edge.way.cut()
    for number in range(32):
        await user.bind(f"node-{number}", pool)
    await user.claim("late", pool)
    assert "SharedRange lan takes shares from RemotePool hub" in await user.waiting("late", "NeedsShare")
    assert "still served" in await edge.says("ParentUnreachable")
    assert (await edge.counts())["waiting"] == 1
    mend()
    await edge.time_passes(11)
    assert await user.bound("late") == "10.0.0.48"
    await edge.has(FIRST, SECOND, THIRD, "10.0.0.64/28")
    await edge.says("Serving")


async def test_a_parent_that_is_missing_or_refuses_the_credentials_is_named(edge, user):
    await edge.shared_range(prefixLength=28)
    assert "RemotePool site-a/hub does not exist" in await edge.says("ParentNotFound")
    lan = await edge.hub.pool("lan", LAN, kind=GLOBAL_POOL)
    await edge.way.remote_pool(user, lan, texts=edge.way.secret("a-wrong-token"))
    message = await edge.says("ParentMisconfigured")
    assert "a-wrong-token" not in message
    assert message.count("RemotePool site-a/hub") == 1
    await user.patch("Secret", "hub", {"stringData": edge.way.secret()})
    await edge.has(FIRST)
    await edge.says("Serving")


async def test_an_invalid_spec_keeps_its_shares_and_takes_no_more(edge, user):
    await edge.link()
    await edge.has(FIRST)
    await user.patch(RANGE, "lan", {"spec": {"prefixLength": 32, "spare": 100}})
    assert "spec.prefixLength" in await edge.says("InvalidSpec")
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)


async def test_a_range_with_no_parent_counts_its_shares_and_the_claims_that_wait(edge, user):
    await user.create(RANGE, "lan", spec={"range": "10.0.0.0/24"})
    assert "has no share" in await edge.says("NeedsShare")
    await user.patch(RANGE, "lan", {"spec": {"shares": ["10.0.0.16/31"]}})
    pool = await user.pool("lan", LAN)
    await user.bind("a", pool)
    await edge.says("Serving")
    await user.bind("b", pool)
    await user.claim("c", pool)
    assert "moorage share" in await edge.says("NeedsShare")
    assert await edge.counts() == {"shares": 1, "total": 2, "free": 0, "retiring": 0, "waiting": 1}
    await user.release("c")
    await edge.says("Serving")


async def test_ipv6_shares_have_256_addresses(edge, user):
    pool = await edge.link("fd00::1000-fd00::ffff", "fd00::1000-fd00::ffff", range="fd00::/64")
    assert await user.bind("node", pool) == "fd00::1000"
    await edge.has("fd00::1000/120")


async def test_a_share_for_a_prefix_pool_has_sixteen_prefixes(edge, user):
    spec = {"prefixes": ["fd00:1::/48"], "allocationPrefixLength": 64}
    lan = await edge.hub.create(PREFIX_POOL, "lan", spec=spec)
    await edge.way.remote_pool(user, lan)
    await edge.shared_range(range="fd00:1::/48")
    await edge.has()
    assert "governs no pool yet" in await edge.says("Serving")
    pool = await user.create(PREFIX_POOL, "lan", spec=spec)
    await edge.has("fd00:1::/60")
    assert await user.bind("node", pool) == "fd00:1::"


async def test_a_bind_from_a_share_makes_the_usual_five_writes_and_asks_the_hub_nothing(edge, user, operator):
    pool = await edge.link()
    for number in range(20):  # the first binds of any pool also look for a handover
        await user.bind(f"node-{number}", pool)
    await edge.has(FIRST, SECOND)
    here, at_the_hub = len(operator.proxy.requests), len(edge.way.proxy.requests)
    await user.bind("second", pool)
    await edge.rest()
    counts = ("PATCH sharedranges/lan/status", "PATCH globalinclusterippools/lan/status")
    made = [request for request in operator.proxy.requests[here:] if str(request) not in counts]
    assert [request.is_write for request in made] == [True] * 5, list(map(str, made))
    assert len(edge.way.proxy.requests) == at_the_hub


async def test_a_status_that_a_late_request_wrote_is_corrected(edge, user):
    await edge.link()
    await edge.has(FIRST)
    before = await edge.counts()
    await user.patch(RANGE, "lan", {"status": {"free": 1}}, "/status")
    await edge.time_passes(11)
    assert await edge.counts() == before


async def test_an_operator_that_sees_no_need_does_not_undo_the_claim_of_one_that_does(edge, site, user, operator):
    pool = await edge.link(spare=0)
    await site.start_operator()
    await edge.rest()
    edge.way.proxy.always("", lambda _: asyncio.sleep(1))
    operator.proxy.hold_watches("globalinclusterippools")
    other = await user.pool("other", LAN, kind=pool["kind"])
    await user.claim("node", other)
    await asyncio.sleep(20)
    assert await user.address_of("node") == "10.0.0.16"
    await operator.proxy.release_watches()


@pytest.mark.parametrize("latency", [0.3, 1])
async def test_two_operators_report_the_same_refusal(edge, site, user, latency):
    edge.way.proxy.always("", lambda _: asyncio.sleep(latency))
    await site.start_operator()
    await user.claim("node", await edge.link(here="10.0.0.200/31", range="10.0.0.200/31", spare=0))
    await edge.says("ShareOutsideRange")
    await asyncio.sleep(A_WHILE + 30)  # the share outside the range goes back

    def status_writes():
        return [write for operator in site.operators for write in operator.proxy.writes if "/status" in write]

    before = status_writes()
    await asyncio.sleep(100)
    assert status_writes() == before
