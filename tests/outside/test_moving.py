import pytest

from moorage.audit import doctor
from tests.support import moving
from tests.support.address_sets import MACHINE
from tests.support.doctor import Clinic
from tests.support.history import MARK
from tests.support.machines import ProxmoxVm
from tests.support.outside import SECRET
from tests.support.proxy import Hangup, hang_up
from tests.support.systems import NETBOX, on_each_system
from tests.support.tester import ADDRESS, CLAIM, RECORD

pytestmark = pytest.mark.simulated(also_real=True)

NAMES = {"db": None, "web": None}


@on_each_system
@pytest.mark.parametrize(("in_cluster", "how"), [(True, moving.MOVERS[-1]), (False, "stepwise")])
async def test_a_move_changes_nothing_outside_and_the_target_releases(site, other_site, system, in_cluster, how):
    source, target = site.user, other_site.user
    for each in (site, other_site):
        await each.start_operator()
    await moving.populate(source, await source.pool(), in_cluster, NAMES)
    shown, holdings, writes = await moving.shown(source), await system.holdings(), system.writes

    # Under a Cluster it is done with the system down, which shows that a move needs nothing of it.
    recover = system.proxy.always("" if in_cluster else "nothing", hang_up)
    await moving.move(site, other_site, how)
    await site.time_passes_in([site, other_site], 30)
    assert await moving.shown(target) == shown
    recover()
    await site.time_passes_in([site, other_site], 48 * 3600)
    assert (await system.holdings(), system.writes) == (holdings, writes)
    assert await source.all(RECORD) == []
    assert await source.get("Secret", SECRET) is None

    await target.release("db")
    assert await system.addresses() == [shown["web"]]


async def test_a_restart_does_not_open_a_pool_whose_claims_are_being_restored(site, other_site):
    source, target = site.user, other_site.user
    await site.start_operator()
    operator, pool = await other_site.start_operator(), await target.pool()
    address = await source.bind("db", await source.pool())
    await other_site.time_passes(100)
    for kind in (ADDRESS, CLAIM):
        await moving.restore(target, kind, await source.get(kind, "db"))
    await other_site.rest()
    assert await target.address_of("db") == address
    await other_site.time_passes(10)
    await operator.crash()
    await operator.start()
    await target.claim("new", pool)
    assert "is being moved or restored" in await target.waiting("new", "PoolNotReady")
    await other_site.time_passes(22)
    assert await target.address_of("new")


async def test_retained_floating_ips_move_with_their_pool(site, other_site, system):
    source, target = site.user, other_site.user
    for each in (site, other_site):
        await each.start_operator()
    pool = await source.pool(reclaimPolicy="Retain")
    address = await source.bind("gone", pool)
    await source.release("gone")
    await moving.move(site, other_site)
    await site.time_passes_in([site, other_site], 30)
    assert await target.bind("heir", pool) == address


async def test_a_claim_moved_in_the_middle_of_its_bind_leaves_nothing_behind(site, other_site, system):
    source, target = site.user, other_site.user
    operator = await site.start_operator()
    await other_site.start_operator()

    async def crash_after(request):
        await system.forward(request)
        await operator.crash()
        raise Hangup

    crashed = system.proxy.once(system.CREATE, crash_after)
    await source.claim("node", await source.pool(), moving.MOVE_LABEL)
    await crashed.wait()
    await moving.move(site, other_site)
    await operator.start()
    await site.time_passes_in([site, other_site], 30)
    address = await target.bound("node")
    assert "Secret site-a/credentials does not exist" in (await source.events("ReleaseBlocked"))[0]["message"]
    await source.create("Secret", SECRET, stringData=system.secret())
    await site.time_passes(10)
    assert await system.addresses() == [address]


@pytest.mark.parametrize("families", [["neutron", "address-sets"]])
async def test_an_address_that_is_held_for_a_machine_that_moves_is_kept_and_reported(
    site, other_site, system, tmp_path, monkeypatch
):
    monkeypatch.setattr(doctor, "SECOND_LOOK_SECONDS", 0)
    source, target = (Clinic(cluster.user.client, tmp_path / "backup.yaml") for cluster in (site, other_site))
    for cluster in (site, other_site):
        await cluster.start_operator()
    vm = await ProxmoxVm.create(site.user)
    address = await site.user.bind("nic", await site.user.pool(), vm.claim_metadata)
    await site.user.release("nic")
    (warning,) = (found for found in (await source.doctor(before_move=True)).findings if found.address == address)
    assert "nobody would release it after a move" in warning.message

    await site.user.annotate(MACHINE, vm.name, {MARK: ""})
    await vm.delete()
    await moving.move(site, other_site)
    await site.time_passes_in([site, other_site], 600)
    assert await system.addresses() == [address]
    report = await target.doctor(outside=True)
    assert await target.repair(report, outside=True) == ["left"]
    assert await target.repair(report, [address], outside=True) == ["done"]
    assert await system.addresses() == []


async def backed_up(user, pool, name="node"):
    address = await user.bind(name, pool)
    return address, await user.get(CLAIM, name), await user.get(ADDRESS, name)


async def test_a_claim_restored_without_its_ipaddress_is_checked_outside(site, other_site, user, operator, system):
    address, claim, _ = await backed_up(user, await user.pool())
    await operator.crash()
    await other_site.start_operator()
    await moving.restore(other_site.user, CLAIM, claim)
    await other_site.user.pool()
    await other_site.time_passes(30)
    assert await other_site.user.bound("node") == address
    assert system.writes == [system.CREATE]


async def test_a_claim_restored_after_its_release_is_never_renumbered(site, user, operator, system):
    address, claim, _ = await backed_up(user, await user.pool())
    await user.release("node")
    await moving.restore(user, CLAIM, claim)
    await site.time_passes(30)
    await site.time_passes(2)
    assert f"the claim had {address}" in await user.waiting("node", "AddressLost")
    assert await system.holdings() == []
    await user.release("node")


@pytest.mark.parametrize("dialect", [NETBOX])
async def test_netbox_gives_a_claim_restored_after_its_release_the_same_address(site, user, operator, system):
    pool = await user.pool()
    await user.bind("lower", pool)
    address, claim, saved = await backed_up(user, pool)
    for name in ("node", "lower"):
        await user.release(name)
    await moving.restore(user, CLAIM, claim)
    await moving.restore(user, ADDRESS, saved)
    await site.time_passes(30)
    assert await user.bound("node") == address
    assert [each.token for each in await system.holdings()] == [(await user.get(CLAIM, "node"))["metadata"]["uid"]]
