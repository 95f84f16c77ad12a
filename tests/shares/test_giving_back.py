"""Whatever happens to a SharedRange or its parent, a share with a live address stays taken, and an empty one goes."""

import asyncio
from functools import partial

import pytest

from moorage.sandbox.waiting import until
from tests.support.edge import A_WHILE, LAN, RANGE, parent
from tests.support.history import WITHDRAWN
from tests.support.hub import REMOTE_POOL
from tests.support.proxy import Hangup, hang_up
from tests.support.sharing import Command
from tests.support.tester import CLAIM, KEY, RECORD, requesting, resting_for

pytestmark = pytest.mark.simulated
FIRST, SECOND, THIRD = "10.0.0.16/28", "10.0.0.32/28", "10.0.0.48/28"


@pytest.fixture
async def pool(edge, user, operator):
    """The edge has two shares. The first has the address of `node`, and the second is empty and not needed."""
    pool = await edge.link(spare=20)
    await edge.has(FIRST, SECOND)
    await user.bind("node", pool)
    await user.patch(RANGE, "lan", {"spec": {"spare": 1}})
    await edge.rest()
    return pool


@pytest.mark.parametrize("how", ["bound", "resting", "in use", "listed by hand"])
async def test_a_share_stays_while_an_address_in_it_is(edge, user, pool, how):
    if how == "in use":
        await user.create("Cluster", "c", spec={"controlPlaneEndpoint": {"host": "10.0.0.40", "port": 6443}})
    elif how == "listed by hand":
        await user.patch(RANGE, "lan", {"spec": {"shares": ["10.0.0.40/31"]}})
    else:
        await user.patch(pool["kind"], "lan", {"metadata": resting_for("100h")})
        await user.bind("other", pool, requesting("10.0.0.40"))
    if how == "resting":
        await user.release("other")
    for _ in range(2):
        await edge.time_passes(A_WHILE)
    await edge.has(FIRST, SECOND)


async def test_a_share_that_went_back_stays_withdrawn_in_its_own_network(edge, user, operator, pool):
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    operator.resync()
    await edge.rest()
    specs = (record["spec"] for record in await user.all(RECORD))
    assert [spec["network"] for spec in specs if spec["claim"]["name"] == WITHDRAWN] == ["default"]


async def test_no_share_goes_back_while_the_parent_is_down(edge, user, pool):
    mend = edge.way.cut()
    edge.site.operators[0].resync()
    await edge.says("ParentUnreachable")
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST, SECOND)
    mend()
    await edge.time_passes(60)
    await edge.has(FIRST)


async def test_a_share_is_put_back_if_the_watch_has_yet_to_show_a_bind_in_it(edge, site, user, operator, pool):
    uids = [claim["metadata"]["uid"] for claim in await user.all(CLAIM)]
    await edge.time_passes(A_WHILE - 60)
    operator.proxy.hold_watches()
    await site.start_operator()
    await user.bind("late", pool, requesting("10.0.0.40"))
    await edge.time_passes(60)
    await operator.proxy.release_watches()
    await edge.has(FIRST, SECOND)
    assert [claim["metadata"]["uid"] for claim in await user.all(CLAIM) if claim["metadata"]["name"] != "late"] == uids
    assert await user.bind("next", pool, requesting("10.0.0.41")) == "10.0.0.41"


async def test_an_operator_that_still_sees_a_returned_share_gives_nothing_from_it(edge, site, user, operator, pool):
    await edge.time_passes(A_WHILE - 60)
    stale = await site.start_operator()
    await edge.rest()
    stale.proxy.hold_watches("sharedranges", "addressrecords", "globalinclusterippools")
    for verb in ("GET", "PATCH"):
        stale.proxy.always(f"{verb} sharedranges", hang_up)
    stale.proxy.always("PATCH sharedranges/lan/status", hang_up)
    await site.clock.advance(60, [operator])
    await until(lambda: _is(edge.given, [FIRST]), "the share to go back")
    await operator.crash()
    await user.claim("late", pool, requesting("10.0.0.40"))
    await asyncio.sleep(5)
    assert await user.address_of("late") is None
    await stale.crash()
    await edge.time_passes(601)
    await operator.start()
    await user.bound("late")
    await edge.require_all_held_at_the_hub()


async def _is(probe, expected):
    return await probe() == expected


async def test_a_late_request_does_not_list_a_share_that_has_gone_back(edge, user, operator, pool):
    """With no live share and none to spare, nothing else makes the next operator write to the SharedRange."""
    await user.release("node")
    await user.patch(RANGE, "lan", {"spec": {"spare": 0}})
    await edge.rest()
    late = asyncio.Future()

    async def keep_back(request):
        await operator.crash()
        late.set_result(request)
        raise Hangup

    operator.proxy.once("PATCH sharedranges/lan", keep_back)
    await user.patch(RANGE, "lan", {"spec": {"taken": None}})
    request = await late
    for name in await edge.share_claims():
        await user.delete(CLAIM, name)
    stop_dropping = operator.proxy.always("PATCH sharedranges/lan/status", hang_up)
    await operator.start()
    await until(lambda: _is(edge.given, []), "both shares to go back")
    await operator.proxy.forward(request)
    assert await edge.taken() == []
    stop_dropping()


async def test_a_replacement_from_git_gets_its_shares_again_and_takes_no_other(edge, user, pool):
    claims, current = await edge.share_claims(), await user.get(RANGE, "lan")
    metadata = {"name": "lan", "resourceVersion": current["metadata"]["resourceVersion"]}
    await user.replace(RANGE, current | {"metadata": metadata, "spec": {"range": "10.0.0.0/24", "from": parent()}})
    await edge.has(FIRST, SECOND)
    assert await edge.share_claims() == claims
    assert (await user.get(RANGE, "lan"))["metadata"]["finalizers"] == [KEY + "shares"]


async def test_deleting_it_leaves_the_range_closed_and_its_live_share_taken(edge, user, pool):
    await user.delete(RANGE, "lan")
    await user.gone(RANGE, "lan")
    assert [left["spec"]["range"] for left in await user.all(RANGE)] == ["10.0.0.0/24"]
    await user.claim("new", pool)
    await user.waiting("new", "NeedsShare")
    await edge.time_passes(A_WHILE)
    await until(lambda: _is(edge.given, [FIRST]), "the empty share to go back")

    await edge.shared_range()
    assert await user.bound("new") == "10.0.0.17"
    await edge.has(FIRST)
    await user.delete(RANGE, "lan")
    for name in ("node", "new"):
        await user.release(name)
    await edge.time_passes(A_WHILE)
    await until(lambda: _is(edge.given, []), "the last share to go back")
    assert len(await user.all(RANGE)) == 1


async def test_without_its_parent_a_deleted_range_opens(edge, user, pool):
    await user.patch(RANGE, "lan", {"spec": {"from": None, "spare": None}})
    await edge.has(unlisted=[FIRST, SECOND])
    await user.delete(RANGE, "lan")
    await user.gone(RANGE, "lan")
    assert await user.all(RANGE) == []


async def test_the_shares_of_a_former_parent_give_nothing_new_and_go_back_when_empty(edge, user, pool):
    await edge.way.remote_pool(user, edge.lan, "other")
    await user.patch(RANGE, "lan", {"spec": {"from": parent("other")}})
    await edge.has(THIRD, unlisted=[FIRST, SECOND])
    assert await user.bind("new", pool) == "10.0.0.48"
    assert (await edge.counts())["retiring"] == 2
    await edge.time_passes(A_WHILE)
    await edge.has(THIRD, unlisted=[FIRST])
    await user.release("node")
    await edge.time_passes(A_WHILE)
    await edge.has(THIRD)


async def test_a_deleted_parent_waits_for_the_last_address_in_its_shares(edge, user, pool):
    await user.delete(REMOTE_POOL, "hub")
    await edge.has(FIRST)
    assert "is being deleted" in await edge.says("ParentNotReady")
    await user.release("node")
    await edge.has()
    await user.gone(REMOTE_POOL, "hub")


async def test_a_deleted_share_gives_nothing_new_and_goes_with_its_last_address(edge, user, pool):
    await user.delete(CLAIM, (await edge.share_claims())[0])
    await edge.has(SECOND, unlisted=[FIRST])
    assert await user.bind("new", pool) == "10.0.0.32"
    await user.release("node")
    await edge.has(SECOND)


async def test_deleting_the_parents_namespace_keeps_the_live_share(edge, site, user, operator):
    await user.create("Namespace", "links")
    edge.user = user.within("links")
    pool = await edge.link(spare=20, **{"from": parent(namespace="links")})
    await edge.has(FIRST, SECOND)
    await user.bind("node", pool)
    await user.delete("Namespace", "links")
    await edge.has(unlisted=[FIRST])
    await edge.time_passes(A_WHILE)
    await edge.has(unlisted=[FIRST])
    await user.release("node")
    await edge.has()
    await user.gone("Namespace", "links")


@pytest.mark.parametrize("is_observed", [True, False])
async def test_a_share_whose_claim_is_forced_out_is_claimed_again(edge, user, operator, pool, is_observed):
    name = (await edge.share_claims())[0]
    if not is_observed:
        await operator.crash()
    await user.force_delete(CLAIM, name)
    if not is_observed:
        await operator.start()
    await edge.time_passes(60)
    await edge.has(FIRST, SECOND)
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    assert await edge.share_claims() == [name]


async def test_a_forced_out_share_that_nothing_claims_again_stays_at_the_parent(edge, site, user, pool):
    site.tolerate("HeldAddress", "OrphanedAddress")
    await user.delete(RANGE, "lan")
    await user.gone(RANGE, "lan")
    await user.force_delete(CLAIM, (await edge.share_claims())[0])
    await edge.time_passes(16 * 60)  # the grace of a claim that is forced out
    await until(lambda: _is(edge.given, [FIRST]), "only the live share to be left")


async def test_a_copy_from_a_backup_gives_nothing_from_a_share_that_has_gone_back(edge, user, operator, pool):
    saved = await user.get(RANGE, "lan")
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    await edge.hub.bind("theirs", edge.lan, requesting("10.0.0.40"))
    await user.delete(RANGE, "lan")
    await user.gone(RANGE, "lan")
    await user.claim("clash", pool, requesting("10.0.0.40"))
    await edge.time_passes(601)
    metadata = {"annotations": saved["metadata"]["annotations"], "labels": {"velero.io/restore-name": "nightly"}}
    await user.create(RANGE, "lan", metadata, spec=saved["spec"])
    await edge.says("ShareRefused")
    await edge.has(FIRST)
    assert await user.address_of("clash") is None
    assert (await user.get(RECORD, "default.10-0-0-40")) is None


@pytest.mark.slow_in_memory
@pytest.mark.parametrize(("fault", "operators"), [("crash", 1), ("late", 1), ("late", 2)])
@pytest.mark.parametrize("position", range(11))
async def test_a_fault_at_any_write_takes_one_share_and_gives_one_back(edge, site, user, position, fault, operators):
    """The operator crashes after the write, or the write lands only when all is over."""
    for _ in range(operators):
        await site.start_operator()
    pool = await edge.link(spare=8)
    await user.bind("node", pool)
    await edge.has(FIRST)
    seen, late = [], []

    async def strike(operator, request):
        is_of_a_claim = request.plural == "ipaddressclaims" and (
            request.method != "PATCH" or b"finalizers" in request.body
        )
        is_for_a_share = request.plural == "sharedranges" or is_of_a_claim or b"withdrawn" in request.body
        if not (request.is_write and is_for_a_share) or str(request).endswith("/status"):
            return
        seen.append(request)
        if len(seen) != position + 1:
            return
        if fault == "late":
            late.append(request)
        else:
            await operator.proxy.forward(request)
            await operator.crash()
            await edge.require_all_held_at_the_hub()
            await operator.start(wait=False)
        raise Hangup

    for operator in site.operators:
        operator.proxy.always("", partial(strike, operator))
    await user.patch(RANGE, "lan", {"spec": {"spare": 20}})
    await edge.has(FIRST, SECOND)
    await user.patch(RANGE, "lan", {"spec": {"spare": 8}})
    for _ in range(2):
        await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    assert len(seen) > position
    for request in late:
        await site.operators[0].proxy.forward(request)
        await edge.require_all_held_at_the_hub()
        await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    assert len(await edge.share_claims()) == 1


async def test_taking_all_ends_a_range_that_has_a_parent(edge, site, user, pool):
    await user.patch(RANGE, "lan", {"spec": {"range": LAN}})
    await edge.rest()
    await Command(site, pool="lan").take_all()
    await edge.rest()
    assert await user.all(RANGE) == []
    assert await user.bind("new", pool, requesting("10.0.0.100")) == "10.0.0.100"


async def test_an_edge_that_takes_the_range_from_its_hub_can_give_that_a_share(edge, site, other_site, user, pool):
    assert await edge.hub.bind("own", edge.lan) == "10.0.0.48"
    await Command(site, other_site, "lan").take_all()
    await edge.time_passes(A_WHILE)
    await Command(site, other_site, "lan").give(16)
    await edge.time_passes(A_WHILE)
    assert await edge.hub.bind("next", edge.lan) == "10.0.0.128"
    assert await user.bind("new", pool, requesting("10.0.0.100")) == "10.0.0.100"
    assert (await user.records())["10.0.0.48"] == "MovedAway"


async def test_an_edge_that_takes_the_range_while_it_asks_for_a_share_gives_that_back(edge, site, other_site, operator):
    async def lose_the_answer(request):
        return await hang_up(request) if b"10.0.0.16" in request.body else None

    answer_again = operator.proxy.always("PATCH addressrecords", lose_the_answer)
    await edge.link(spare=1)
    await until(edge.given, "the hub to give a share")
    await Command(site, other_site, "lan").take_all()
    answer_again()
    for _ in range(2):
        await edge.time_passes(A_WHILE)
    assert await edge.share_claims() == []
    assert "MovedAway" not in (await site.user.records()).values()
