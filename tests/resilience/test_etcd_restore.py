"""etcd is put back to a backup under a running operator, which nobody restarts."""

import json

import pytest
from msgspec.structs import replace

from moorage.runtime.leader import LeaseTerms
from moorage.sandbox.waiting import until
from tests.support.proxy import Hangup, hang_up
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import CLAIM, KEY, PAUSED, RECORD, requesting

pytestmark = pytest.mark.simulated
on_real_servers_too = pytest.mark.simulated(also_real=True)
with_and_without_a_bump = pytest.mark.parametrize("bump", [False, True], ids=["not bumped", "bumped"])
LEASE = LeaseTerms("moorage", "moorage-system", duration=3, renew_deadline=2, retry_period=0.2)


@pytest.fixture
async def site(servers, clock, dialect, families, system):
    """A cluster of the test's own, since its history is cut."""
    async with (
        servers.plane(definitions=crds_under_test()) as (plane, user),
        Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
    ):
        yield opened
        await opened.judge()


async def restore(site, backup, **how):
    """Restore etcd, and wait until every operator has noticed and one serves again."""
    await site.rest()
    noticed = [each.operator.restores_noticed for each in site.operators]
    await site.restore_etcd(backup, **how)

    async def recovered():
        pairs = zip(site.operators, noticed, strict=True)
        return all(each.operator.restores_noticed > before for each, before in pairs) and await site.is_at_rest()

    await until(recovered, "the operators to notice the restore", 120)


@on_real_servers_too
@with_and_without_a_bump
async def test_an_address_given_after_the_backup_is_held_and_reported_and_serving_goes_on(site, user, operator, bump):
    pool = await user.pool()
    await user.bind("old", pool)
    await site.rest()
    backup = await site.plane.back_up()
    assert await user.bind("lost", pool) == "10.0.0.11"
    await restore(site, backup, bump=bump)

    assert await user.get(CLAIM, "lost") is None
    assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "Stranded"}
    await user.claim("new", pool)
    assert "moved or restored" in await user.waiting("new", "PoolNotReady")
    await site.time_passes(31)
    assert await user.bound("new") == "10.0.0.12"
    assert "10.0.0.11" in (await user.events("EtcdRestored"))[0]["message"]
    (finding,) = await site.findings()
    assert finding.address == "10.0.0.11"
    assert "after the backup that etcd was restored from" in finding.message

    await site.time_passes(7 * 86400)
    assert await user.bind("lost", pool, requesting("10.0.0.11")) == "10.0.0.11"
    await user.release("lost")
    await site.time_passes(61)
    assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.12": "Bound"}


@with_and_without_a_bump
@pytest.mark.parametrize("dialect", ["in-cluster", "metal3"])
async def test_a_claim_that_waited_in_the_backup_gets_the_address_that_it_was_given_later(site, user, operator, bump):
    pool = await user.pool(addresses="10.0.0.10-10.0.0.12")
    await site.rest()
    await operator.crash()
    await user.claim("node", pool)
    backup = await site.plane.back_up()
    await user.annotate(user.claim_kind, "node", {KEY + "requested-address": "10.0.0.12"})
    await operator.start()
    assert await user.bound("node") == "10.0.0.12"
    await restore(site, backup, bump=bump)
    assert await user.bound("node") == "10.0.0.12"


@with_and_without_a_bump
async def test_an_address_that_changed_hands_is_reported_and_outlives_the_restored_claim(site, user, operator, bump):
    pool = await user.pool()
    await user.bind("first", pool)
    await site.rest()
    backup = await site.plane.back_up()
    await user.release("first")
    await site.time_passes(61)
    assert await user.bind("second", pool) == "10.0.0.10"
    await restore(site, backup, bump=bump)

    assert await user.address_of("first") == "10.0.0.10"
    (record,) = await user.all(RECORD)
    assert json.loads(record["metadata"]["annotations"][KEY + "also-given-to"])["claim"]["name"] == "second"
    (finding,) = await site.findings()
    assert (finding.code, finding.address) == ("GivenAgainBeforeRestore", "10.0.0.10")
    assert "site-a/second" in finding.message

    await user.release("first")
    await site.time_passes(3600)
    assert await user.records() == {"10.0.0.10": "Stranded"}
    assert await user.bind("third", pool) == "10.0.0.11"


async def test_a_restore_is_noticed_although_the_revisions_have_caught_up(site, user, operator):
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await restore(site, backup, bump=False, others_write=1000)
    await site.time_passes(31)
    assert await user.bind("new", pool) == "10.0.0.11"


async def test_a_lost_object_shows_the_restore_although_the_newest_has_changed_since(site, user, operator):
    await user.pool()
    paused = {"annotations": {PAUSED: ""}}
    await user.create("Cluster", "kept", spec={"paused": False})
    await site.rest()
    backup = await site.plane.back_up()
    await user.create("Cluster", "lost", spec={"paused": False})
    await user.patch("Cluster", "kept", {"metadata": paused})
    await site.rest()
    recover = operator.proxy.always("", hang_up)
    await site.restore_etcd(backup, bump=False, others_write=1000)
    await user.patch("Cluster", "kept", {"metadata": paused})
    await user.create("Cluster", "new", spec={"paused": False})
    recover()
    await site.time_passes(60)
    assert operator.operator.restores_noticed


async def test_a_second_restore_forgets_nothing_of_the_first(site, user, operator):
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await restore(site, backup, bump=False)
    await site.time_passes(31)
    await user.bind("lost-too", pool)
    await restore(site, backup, bump=False)
    assert await user.records() == {"10.0.0.10": "Stranded", "10.0.0.11": "Stranded"}


async def test_a_standby_writes_back_what_a_restarted_leader_never_knew(site, user):
    leader = await site.start_operator(lease=LEASE)
    standby = await site.start_operator(lease=LEASE, wait=False)
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await site.rest()
    await leader.crash()
    await site.restore_etcd(backup, bump=True)
    await leader.start(wait=False)
    await user.records_become({"10.0.0.10": "Stranded"})
    assert standby.operator.restores_noticed == 1


async def test_a_record_that_is_written_back_after_its_release_is_freed_after_the_grace(site, user, operator):
    slower = await site.start_operator()
    pool = await user.pool()
    await user.bind("node", pool)
    await user.cluster()
    await site.rest()
    backup = await site.plane.back_up()
    await user.annotate("Cluster", "cluster", {"example.com/note": "the restore takes this back"})
    await site.rest()
    recover = slower.proxy.always("", hang_up)
    slower.proxy.hold_watches()
    await site.restore_etcd(backup, bump=True)

    async def serves_again():
        return operator.operator.restores_noticed and operator.working

    await until(serves_again, "the faster operator to notice the restore", 120)
    await user.release("node")
    await user.records_become({})
    recover()
    await slower.proxy.expire_watches()
    await user.records_become({"10.0.0.10": "Orphaned"})
    await site.rest()
    (event,) = await user.events("Orphaned")
    assert "written back after a restore of etcd" in event["message"]
    await site.time_passes(16 * 60)
    assert await user.records() == {}


@pytest.mark.slow_in_memory
@with_and_without_a_bump
@pytest.mark.parametrize("dialect", ["neutron", "netbox"])
async def test_what_a_lost_claim_holds_outside_is_not_deleted(site, user, operator, system, bump):
    pool = await user.pool()
    await site.rest()
    backup = await site.plane.back_up()
    address = await user.bind("lost", pool)
    await restore(site, backup, bump=bump)
    await site.time_passes(3 * 86400)
    assert await system.addresses() == [address]
    assert await user.records() == {address: "Stranded"}
    assert await user.bind("new", pool) != address


@on_real_servers_too
async def test_a_restore_that_lost_nothing_closes_no_pool(site, user, operator):
    pool = await user.pool()
    await user.bind("gone", pool)
    await user.release("gone")
    await site.rest()
    await site.restore_etcd(await site.plane.back_up(), bump=True)
    await user.bind("new", pool)
    assert operator.operator.restores_noticed == 0


async def test_an_object_that_is_back_shows_the_restore_to_an_operator_that_never_saw_it(site, user):
    pool = await user.pool()
    backup = await site.plane.back_up()
    await user.delete(pool["kind"], "pool")
    await site.start_operator()
    await restore(site, backup, bump=False, others_write=1000)
    await site.time_passes(31)
    assert await user.bind("new", pool) == "10.0.0.10"


async def test_an_address_that_had_two_holders_since_the_backup_is_kept_for_the_last(site, user, operator):
    pool = await user.pool(addresses="10.0.0.10")
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("first", pool)
    await site.rest()
    operator.proxy.hold_watches("addressrecords")
    await user.release("first")
    await user.bind("last", pool)
    await site.restore_etcd(backup, bump=True)
    await operator.proxy.expire_watches()
    await user.records_become({"10.0.0.10": "Stranded"})
    await site.rest()
    assert [each["spec"]["claim"]["name"] for each in await user.all(RECORD)] == ["last"]


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_what_was_created_for_a_claim_after_the_backup_goes_with_that_claim(site, user, operator, system):
    async def lose_the_answer(request):
        await system.forward(request)
        recover.append(system.proxy.always("", hang_up))
        raise Hangup

    pool, recover = await user.pool(), []
    await user.claim("node", pool, {"annotations": {PAUSED: ""}})
    await site.rest()
    backup = await site.plane.back_up()
    created = system.proxy.once(system.CREATE, lose_the_answer)
    await user.patch(CLAIM, "node", {"metadata": {"annotations": None}})
    await created.wait()
    await restore(site, backup, bump=True)
    recover[0]()
    assert len(await system.holdings()) == 1

    await user.delete(CLAIM, "node")
    await site.time_passes(600)
    assert await system.holdings() == []


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_token_that_chose_after_the_backup_is_held_if_its_claim_is_gone(site, user, operator, system):
    async def back_up_first(request):
        backups.append(await site.plane.back_up())

    backups = []
    system.proxy.once(system.CREATE, back_up_first)
    address = await user.bind("node", await user.pool())
    await site.rest()
    recover = operator.proxy.always("", hang_up)
    operator.proxy.hold_watches()
    await site.restore_etcd(backups[0], bump=True)
    await user.force_delete(CLAIM, "node")
    recover()
    await operator.proxy.expire_watches()
    await user.records_become({address: "Stranded"})
    assert await system.addresses() == [address]


@pytest.mark.parametrize(("delay", "restarts"), [(5, True), (120, False)], ids=["after a restart", "much later"])
async def test_a_slow_replica_does_not_strand_what_was_released_since(site, user, operator, delay, restarts):
    pool = await user.pool()
    await user.bind("node", pool)
    await site.rest()
    backup = await site.plane.back_up()
    await user.bind("lost", pool)
    await site.rest()
    known = operator.controllers[0].known.all()
    await restore(site, backup, bump=True)

    async def miss_the_deletion(_request):
        operator.proxy.hold_watches("ipaddressclaims")

    operator.proxy.once("PATCH ipaddressclaims/node", miss_the_deletion)
    await user.release("node")
    await operator.proxy.expire_watches()
    if restarts:
        await operator.crash()
        await operator.start()
    await site.time_passes(delay)

    # This is all that a slower replica does.
    await operator.controllers[0].recover(known)
    await site.time_passes(901)
    assert await user.records() == {"10.0.0.11": "Stranded"}


async def test_a_claim_that_waited_in_the_backup_waits_for_the_address_that_it_got_later(site, user, operator):
    pool = await user.pool(addresses="10.0.0.10")
    await user.bind("first", pool)
    await user.claim("second", pool)
    await site.rest()
    backup = await site.plane.back_up()
    await user.release("first")
    assert await user.bound("second") == "10.0.0.10"
    await restore(site, backup, bump=True)

    await user.patch(pool["kind"], "pool", {"spec": {"addresses": ["10.0.0.10-10.0.0.11"]}})
    await site.time_passes(31)
    assert "site-a/first" in await user.waiting("second", "AddressConflict")
    await user.release("first")
    assert await user.bound("second") == "10.0.0.10"


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_an_outside_address_that_a_namesake_took_over_since_the_backup_stays(site, user, operator, system):
    pool = await user.pool()
    address = await user.bind("node", pool)
    await site.rest()
    await user.force_delete(CLAIM, "node")
    await site.rest()
    backup = await site.plane.back_up()
    assert await user.bind("node", pool, requesting(address)) == address
    await restore(site, backup, bump=True)
    await site.time_passes(3600)
    assert address in [holding.address for holding in await system.holdings()]


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_token_that_rests_in_the_backup_is_held_for_the_namesake_that_took_it(site, user, operator, system):
    address = await user.bind("node", await user.pool())
    token = await user.token_of("node")
    await site.rest()
    known = operator.controllers[0].known.all()
    await user.force_delete(CLAIM, "node")
    await site.rest()
    await user.patch(RECORD, token, {"spec": {"state": "Resting", "until": "2100-01-01T00:00:00Z"}})
    await site.rest()

    taken = [replace(one, spec=replace(one.spec, claim=replace(one.spec.claim, uid="namesake"))) for one in known]
    await operator.controllers[0].recover(taken)
    await site.time_passes(3600)
    assert (await user.tokens(), await system.addresses()) == ({"node": "Stranded"}, [address])
