"""What the operator stores of an address's past. The judge of every test compares that with the records too."""

import asyncio
import math

import pytest

from moorage.addresses import parse_entry
from moorage.api.history import Interval, page_of
from moorage.api.records import Holder, RecordedPool
from moorage.audit.history import Question, ask_cluster
from moorage.base import clock
from moorage.base.failure import Failure
from moorage.kube.objects import KubeObject, ObjectMeta
from moorage.records import history as writing
from tests.support.doctor import Clinic
from tests.support.intervals import intervals_on
from tests.support.machines import ProxmoxVm
from tests.support.moving import move
from tests.support.proxy import failure, hang_up
from tests.support.site import Site, crds_under_test
from tests.support.tester import (
    CLAIM,
    HISTORY,
    KEY,
    POOL,
    RECORD,
    RESERVATION,
    block,
    in_network,
    requesting,
    resting_for,
)

pytestmark = pytest.mark.simulated
FIRST = "10.0.0.10"


@pytest.fixture
def families():
    return ["in-cluster", "address-sets"]


async def server_error(_request):
    return failure(500)


async def asked(site, address=None, at=None):
    period = (math.floor(at), math.floor(at)) if at else ()
    question = Question(address and parse_entry(address), None, "", *period)
    return (await ask_cluster(site.user.client, question)).intervals


async def ends(site):
    return [(each.claim.name, each.end) for each in await asked(site)]


async def test_each_holder_is_known_for_its_own_time(site, user, operator):
    pool, moments = await user.pool(), {}
    for name in ("first", "second"):
        vm = await ProxmoxVm.create(user, name)
        assert await user.bind(name, pool, vm.claim_metadata) == FIRST
        await site.time_passes(10)
        moments[name] = clock.now()
        await site.time_passes(10)
        if name == "first":
            await vm.delete()
            await user.release(name)
            await site.time_passes(10)
            moments[None] = clock.now()
            await site.time_passes(10)
    for name, moment in moments.items():
        found = [(each.machine, each.cluster) for each in await asked(site, FIRST, moment)]
        assert found == ([(name, "cluster")] if name else [])
    assert await ends(site) == [("first", "Released"), ("second", None)]
    assert await asked(site, "10.0.0.11") == []


async def test_a_machine_that_outlives_its_claim_still_has_the_address(site, user, operator):
    vm = await ProxmoxVm.create(user)
    await user.bind("node", await user.pool(metadata=resting_for("1h")), vm.claim_metadata)
    await user.release("node")
    await site.time_passes(100)
    assert await ends(site) == [("node", None)]
    await vm.delete()
    await user.records_become({FIRST: "Resting"})
    (interval,) = await asked(site)
    await site.time_passes(3700)
    assert (await asked(site), interval.end, await user.records()) == ([interval], "Released", {})


async def test_an_end_that_nobody_saw_is_marked(site, user, operator, tmp_path):
    pool = await user.pool()
    for name in ("forced", "vanished"):
        await user.bind(name, pool)
    await user.force_delete(CLAIM, "forced")
    await site.time_passes(1000)
    await operator.crash()
    await user.force_delete(CLAIM, "vanished")
    await operator.start()
    await user.records_become({"10.0.0.11": "Stranded"})
    await site.rest()
    site.tolerate_freeing("default.10-0-0-11")
    clinic = Clinic(user.client, tmp_path / "backup")
    await clinic.repair(await clinic.doctor(min_age=0), ["10.0.0.11"], min_age=0)
    assert await ends(site) == [("forced", "Unobserved"), ("vanished", "Unobserved")]


async def test_an_address_is_found_through_the_block_that_had_it(site, user, operator):
    pool = await user.pool(addresses="10.0.0.16-10.0.0.63")
    for name in ("gone", "here"):
        await user.bind(name, pool, block(28))
    await user.release("gone")
    assert [each.address for each in await asked(site, "10.0.0.20")] == ["10.0.0.16/28"]
    assert [each.address for each in await asked(site, "10.0.0.40")] == ["10.0.0.32/28"]


async def test_an_adopted_address_counts_from_when_its_provider_gave_it(site, user):
    await user.plant("old", await user.old_pool(), FIRST)
    then = clock.now()
    await asyncio.sleep(3)
    await site.start_operator()
    await user.records_become({FIRST: "Bound"})
    await user.release("old")
    assert [each.claim.name for each in await asked(site, FIRST, then + 1)] == ["old"]


async def test_after_a_move_each_cluster_answers_for_its_own_time(site, other_site, user, operator):
    await user.cluster()
    await user.bind("node", await user.pool(), {"labels": {"clusterctl.cluster.x-k8s.io/move": ""}})
    await other_site.start_operator()
    await move(site, other_site)
    await other_site.user.bound("node")
    await site.rest()
    assert (await ends(site), await ends(other_site)) == ([("node", "Moved")], [("node", None)])


async def test_a_change_of_network_begins_another_interval(site, user, operator):
    await user.bind("node", await user.pool())
    await user.patch(POOL, "pool", {"metadata": in_network("lab")})
    await site.rest()
    assert {each.network: each.end for each in await asked(site)} == {"default": "NetworkChanged", "lab": None}


async def test_a_bind_writes_no_history_and_a_release_writes_once(site, user, operator):
    pool = await user.pool()
    for number in range(3):
        await user.bind(f"node-{number}", pool)
        assert sum("addresshistories" in each for each in operator.proxy.writes) == number
        await user.release(f"node-{number}")
    assert sum("addresshistories" in each for each in operator.proxy.writes) == 3
    assert len(await user.all(HISTORY)) == 1


async def test_releases_at_once_share_writes_and_fill_page_after_page(site, user, operator, monkeypatch):
    monkeypatch.setattr(writing, "PAGE_SIZE", 7)
    pool, names = await user.pool(addresses="10.0.0.10-10.0.0.99"), [f"node-{number}" for number in range(30)]
    await asyncio.gather(*(user.bind(name, pool) for name in names))

    async def slowly(request):
        await asyncio.sleep(0.2)
        return await operator.proxy.forward(request)

    operator.proxy.always("PATCH addresshistories", slowly)
    await asyncio.gather(*map(user.release, names))
    assert sorted(page["spec"]["count"] for page in await user.all(HISTORY)) == [2, 7, 7, 7, 7]
    assert sum("addresshistories" in each for each in operator.proxy.writes) < 20


@pytest.mark.parametrize("struck", ["POST addresshistories", "DELETE addressrecords"])
@pytest.mark.parametrize("fault", [hang_up, server_error])
async def test_a_release_that_fails_half_way_leaves_one_interval(site, user, operator, struck, fault):
    await user.bind("node", await user.pool())
    operator.proxy.once(struck, fault)
    await user.release("node")
    assert [len(intervals_on(page)) for page in await user.all(HISTORY)] == [1]


async def test_a_damaged_page_is_reported_and_stops_no_release(site, user, operator):
    pool = await user.pool()
    for name in ("first", "second"):
        await user.bind(name, pool)
    await user.release("first")
    (page,) = await user.all(HISTORY)
    await user.patch(HISTORY, page["metadata"]["name"], {"spec": {"intervals": "AAAA"}})
    await user.release("second")
    answer = await ask_cluster(user.client, Question())
    assert ([each.claim.name for each in answer.intervals], "damaged" in answer.gaps[0]) == (["second"], True)


async def test_what_is_older_than_the_retention_goes(site, user):
    await site.start_operator(history_retention=1000)
    pool = await user.pool()
    for name in ("early", "late", "stays"):
        await user.bind(name, pool)
    for name in ("early", "late"):
        await user.release(name)
        await site.time_passes(600)
    assert await ends(site) == [("late", "Released"), ("stays", None)]
    await site.time_passes(600)
    assert (await ends(site), await user.all(HISTORY)) == ([("stays", None)], [])


async def test_the_oldest_pages_go_when_there_are_too_many(site, user, operator, monkeypatch):
    monkeypatch.setattr(writing, "PAGE_SIZE", 1)
    monkeypatch.setattr("moorage.controllers.history.MOST_PAGES", 2)
    pool = await user.pool()
    for name in ("first", "second", "third"):
        await user.bind(name, pool)
        await user.release(name)
        await site.time_passes(3601)
    assert await ends(site) == [("second", "Released"), ("third", "Released")]


async def test_with_no_retention_nothing_is_written(site, user):
    site.tolerate("missing interval")
    await site.start_operator(history_retention=0)
    await user.bind("node", await user.pool())
    await user.release("node")
    assert (await user.all(RECORD), await user.all(HISTORY)) == ([], [])


async def test_a_cluster_that_lacks_the_new_crds_is_served_as_ever(servers, clock):
    older = [each for each in crds_under_test() if each["spec"]["names"]["kind"] not in (HISTORY, RESERVATION)]
    async with servers.plane(definitions=older) as (plane, user), Site.opened(plane, user, clock) as site:
        await site.start_operator()
        await user.bind("node", await user.pool())
        await user.release("node")
        await site.judge()
        with pytest.raises(Failure, match="keeps no history"):
            await asked(site)


async def test_a_question_reads_only_the_pages_that_may_answer_it(site, user, operator, monkeypatch):
    monkeypatch.setattr(writing, "PAGE_SIZE", 1)
    pool, moments = await user.pool(), []
    await user.bind("other", pool)
    for number in range(6):
        await user.bind(f"node-{number}", pool)
        await site.time_passes(10)
        moments.append(clock.now())
        await site.time_passes(10)
        await user.release(f"node-{number}")
    await user.release("other")
    read, get = [], user.client.get
    monkeypatch.setattr(user.client, "get", lambda *arguments: read.append(arguments) or get(*arguments))
    assert [each.claim.name for each in await asked(site, "10.0.0.11", moments[3])] == ["node-3"]
    assert len(read) == 2  # and the oldest, which tells how far back the history goes


async def test_a_record_that_was_passed_on_with_no_start_is_not_its_holders_from_its_creation(site, user, operator):
    pool = await user.pool(metadata=resting_for("1h"))
    await user.bind("node", pool)
    await user.release("node")
    await site.time_passes(100)
    resting = clock.now()
    await site.time_passes(100)
    await user.bind("node", pool, requesting(FIRST))
    await user.annotate(RECORD, "default.10-0-0-10", {KEY + "since": None})
    await site.rest()
    assert (await asked(site, FIRST, resting), len(await asked(site, FIRST, clock.now()))) == ([], 1)


async def test_a_claim_that_is_labelled_later_is_found_by_its_cluster(site, user, operator):
    await user.bind("vip", await user.pool())
    await user.cluster("edge")
    await user.patch(CLAIM, "vip", {"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "edge"}}})
    await site.rest()
    assert [each.cluster for each in await asked(site)] == ["edge"]


def test_a_page_is_passed_over_if_the_address_came_later_than_its_other_intervals():
    def interval(address, since):
        holder, pool = Holder(CLAIM, "site", "node", address), RecordedPool("", POOL, "site", "pool")
        return Interval("default", address, holder, pool, f"2027-{since}T12:00:00Z", "2027-03-01T00:00:00Z")

    fields = page_of([interval("10.0.0.1", "01-01"), interval("fd00::/64", "02-01")], is_open=False)
    page = KubeObject(ObjectMeta("page", annotations=fields["metadata"]["annotations"]))

    def is_read(address, day):
        at = clock.moment_of(f"2027-{day}T12:00:00Z")
        return Question(parse_entry(address), None, "", at, at).may_be_on(page)

    assert [is_read("10.0.0.1", "01-15"), is_read("fd00::5", "01-31"), is_read("fd00::5", "02-01")] == [
        True,
        False,
        True,
    ]
