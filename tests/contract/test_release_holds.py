"""An address that is released before its machine has let go is held until it has, and no longer."""

import pytest

from moorage.api.metal3_data import DATAS
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.sandbox.leftovers import Metal3User
from tests.support.address_sets import MACHINE
from tests.support.history import MARK
from tests.support.machines import ProxmoxVm
from tests.support.outside import SECRET
from tests.support.tester import CLAIM, CLUSTER_LABEL, GLOBAL_POOL, RECORD, in_network, owner, requesting, resting_for

pytestmark = pytest.mark.simulated
FIRST = "10.0.0.10"
ANY_POOL = pytest.mark.parametrize("dialect", ["in-cluster", "metal3", "neutron"])


@pytest.fixture
def families(dialect):
    return ["in-cluster", "address-sets", dialect]


async def bind_an_endpoint(user, pool):
    await user.cluster()
    address = await user.bind("endpoint", pool, {"labels": {CLUSTER_LABEL: "cluster"}})
    await user.patch("Cluster", "cluster", {"spec": {"controlPlaneEndpoint": {"host": address, "port": 6443}}})
    return address


async def outside_addresses(site):
    return await site.system.addresses() if site.system else None


@ANY_POOL
async def test_the_claim_goes_at_once_and_the_address_when_the_machine_does(site, user, operator):
    vm = await ProxmoxVm.create(user)
    address = await user.bind("nic", await user.pool(), vm.claim_metadata)
    await user.release("nic")
    await operator.crash()
    await operator.start()
    await site.time_passes(86400)
    assert (await user.records(), await user.all(user.address_kind)) == ({address: "Orphaned"}, [])
    assert await outside_addresses(site) in (None, [address])
    assert await user.events() == [], "most claims go a moment before their Machine"

    await vm.delete()
    await user.records_become({})
    assert await outside_addresses(site) in (None, [])


@pytest.mark.parametrize("network", [None, "lab"])
async def test_a_neighbour_does_not_get_it_after_its_pool_and_claim_have_gone(site, user, operator, network):
    labelled, neighbour = in_network(network) if network else None, user.within("site-b")
    vm, pool = await ProxmoxVm.create(user), await user.pool(addresses=FIRST, metadata=labelled)
    await user.bind("nic", pool, vm.claim_metadata)
    await neighbour.claim("rival", await neighbour.pool(addresses=FIRST, metadata=labelled))
    await user.delete(pool["kind"], "pool")
    await user.release("nic")
    await user.gone(pool["kind"], "pool")
    await site.time_passes(86400)
    assert await neighbour.address_of("rival") is None
    await vm.delete()
    assert await neighbour.bound("rival") == FIRST


async def test_an_endpoint_is_held_although_its_pool_in_another_network_has_gone(site, user, operator):
    pool, neighbour = await user.pool(addresses=FIRST, metadata=in_network("lab")), user.within("site-b")
    await bind_an_endpoint(user, pool)
    await neighbour.claim("rival", await neighbour.pool(addresses=FIRST, metadata=in_network("lab")))
    await site.rest()
    await user.release("endpoint")
    await user.delete(pool["kind"], "pool")
    await site.time_passes(86400)
    assert await neighbour.address_of("rival") is None
    await user.delete("Cluster", "cluster")
    assert await neighbour.bound("rival") == FIRST


async def test_a_machine_that_the_cache_has_never_shown_is_read(site, user, operator):
    pool = await user.pool()
    await user.cluster()
    await site.rest()
    operator.proxy.hold_watches("machines")
    vm = await ProxmoxVm.create(user)
    await user.bind("nic", pool, vm.claim_metadata)
    await user.release("nic")
    assert await user.records() == {FIRST: "Orphaned"}
    await operator.proxy.release_watches()


async def test_an_operator_whose_cache_lacks_the_machine_does_not_end_the_hold(site, user, operator):
    pool = await user.pool()
    await user.cluster()
    other = await site.start_operator()
    await site.rest()
    for lagging in (operator, other):
        lagging.proxy.hold_watches("machines")
    await user.bind("nic", pool, (await ProxmoxVm.create(user)).claim_metadata)
    await site.rest()
    other.proxy.hold_watches("ipaddressclaims", "ipaddresses")
    await user.release("nic")
    await other.proxy.release_watches(but=["machines"])
    await site.time_passes(60)
    assert await user.records() == {FIRST: "Orphaned"}


async def test_an_address_that_was_never_recorded_is_held_too(site, user):
    vm = await ProxmoxVm.create(user)
    await user.plant("nic", await user.old_pool(), FIRST, metadata=vm.claim_metadata)
    await user.delete(CLAIM, "nic")
    await site.start_operator()
    await user.gone(CLAIM, "nic")
    assert await user.records() == {FIRST: "Orphaned"}


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_the_reuse_delay_begins_when_the_machine_goes(site, user, operator):
    vm = await ProxmoxVm.create(user)
    address = await user.bind("nic", await user.pool(metadata=resting_for("10m")), vm.claim_metadata)
    await user.release("nic")
    await site.time_passes(3600)
    await vm.delete()
    await user.records_become({address: "Resting"})
    await site.time_passes(590)
    assert await user.records() == {address: "Resting"}
    await site.time_passes(20)
    assert await user.records() == {}


@ANY_POOL
async def test_the_machines_next_claim_gets_the_address(site, user, operator):
    vm, pool = await ProxmoxVm.create(user), await user.pool()
    address = await user.bind("nic", pool, vm.claim_metadata)
    await user.release("nic")
    assert await user.bind("nic", pool, vm.claim_metadata) == address
    await site.time_passes(86400)
    assert await user.records() == {address: "Bound"}
    assert await outside_addresses(site) in (None, [address])


@ANY_POOL
async def test_a_claim_of_another_name_gets_it_by_asking_only_for_the_same_machine(site, user, operator):
    vm, other, pool = await ProxmoxVm.create(user), await ProxmoxVm.create(user, "other"), await user.pool()
    address = await user.bind("nic", pool, vm.claim_metadata)
    await user.release("nic")
    for name, metadata in {"nic": other.claim_metadata, "by-hand": {}}.items():
        await user.claim(name, pool, metadata | requesting(address))
        assert "Orphaned" in await user.waiting(name, "AllocationFailed")
        await user.release(name)

    assert await user.bind("renamed", pool, vm.claim_metadata | requesting(address)) == address
    await site.rest()
    assert {record["spec"]["claim"]["name"] for record in await user.all(RECORD)} == {"renamed"}
    assert await outside_addresses(site) in (None, [address])


async def test_an_endpoint_can_be_asked_for_again_under_another_name(site, user, operator):
    pool = await user.pool()
    await bind_an_endpoint(user, pool)
    await site.rest()
    await user.release("endpoint")
    assert await user.bind("vip", pool, requesting(FIRST) | {"labels": {CLUSTER_LABEL: "cluster"}}) == FIRST


async def test_a_stranger_that_waits_for_the_address_does_not_cut_its_rest_short(site, user, operator):
    vm, pool = await ProxmoxVm.create(user), await user.pool(metadata=resting_for("10m"))
    await user.bind("nic", pool, vm.claim_metadata)
    await user.release("nic")
    await user.claim("stranger", pool, requesting(FIRST))
    await site.rest()
    await vm.delete()
    await site.time_passes(590)
    assert await user.address_of("stranger") is None
    await site.time_passes(20)
    assert await user.bound("stranger") == FIRST


async def test_a_namesake_for_another_machine_is_served_once_the_first_has_gone(site, user, operator):
    vm, other, pool = await ProxmoxVm.create(user), await ProxmoxVm.create(user, "other"), await user.pool()
    await user.bind("nic", pool, vm.claim_metadata)
    await site.rest()
    await user.force_delete(CLAIM, "nic")
    await user.claim("nic", pool, other.claim_metadata | requesting(FIRST))
    await user.waiting("nic", "AllocationFailed")
    await vm.delete()
    assert await user.bound("nic") == FIRST


async def test_a_machine_that_is_moved_away_has_not_let_go(site, user, operator):
    vm = await ProxmoxVm.create(user)
    await user.bind("nic", await user.pool(kind=GLOBAL_POOL), vm.claim_metadata)
    await user.release("nic")
    await user.annotate(MACHINE, vm.name, {MARK: ""})
    await vm.delete()
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "MovedAway"}


@pytest.mark.parametrize("seen", ["marked", "only paused"])
async def test_nor_has_a_cluster_that_is_moved_away(site, user, operator, seen):
    await bind_an_endpoint(user, await user.pool(kind=GLOBAL_POOL))
    await site.rest()
    await user.release("endpoint")
    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    if seen == "marked":
        await user.annotate("Cluster", "cluster", {MARK: ""})
    await user.delete("Cluster", "cluster")
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "MovedAway"}


async def test_a_machine_that_goes_unseen_under_a_pause_may_have_been_moved(site, user, operator):
    vm = await ProxmoxVm.create(user)
    await user.bind("nic", await user.pool(), vm.claim_metadata)
    await user.release("nic")
    await operator.crash()
    await user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    await vm.delete()
    await operator.start()
    await site.rest()
    await user.patch("Cluster", "cluster", {"spec": {"paused": False}})
    await site.time_passes(86400)
    assert await user.records() == {FIRST: "Stranded"}


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_an_outside_endpoint_is_held_after_its_pool_has_changed_network(site, user, operator):
    pool = await user.pool()
    address = await bind_an_endpoint(user, pool)
    await user.patch(pool["kind"], "pool", {"metadata": in_network("lab")})
    await site.rest()
    await user.release("endpoint")
    await site.time_passes(86400)
    assert await site.system.addresses() == [address]


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_cluster_that_owns_the_pool_and_its_secret_can_be_deleted_in_the_foreground(site, user, operator):
    pool = await user.pool()
    await bind_an_endpoint(user, pool)
    owned = {"ownerReferences": [owner(await user.get("Cluster", "cluster"), blockOwnerDeletion=True)]}
    for kind, name in (("Secret", SECRET), (pool["kind"], "pool"), (CLAIM, "endpoint")):
        await user.patch(kind, name, {"metadata": owned})
    await site.rest()
    path = user.resources["Cluster"].path(user.namespace, "cluster")
    await user.client.request("DELETE", path, {"propagationPolicy": "Foreground"})
    await user.gone("Cluster", "cluster")
    await user.records_become({})
    assert await site.system.addresses() == []


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
async def test_a_strangers_use_does_not_renumber_the_machine(site, user, operator):
    vm, pool = await ProxmoxVm.create(user), await user.pool()
    address = await user.bind("nic", pool, vm.claim_metadata)
    endpoint = {"controlPlaneEndpoint": {"host": address, "port": 6443}}
    await user.within("site-b").create("Cluster", "stranger", spec=endpoint)
    await site.rest()
    await user.release("nic")
    assert await user.bind("nic", pool, vm.claim_metadata) == address


async def test_a_namesake_whose_machine_is_not_known_yet_was_not_made_by_hand(site, user, operator):
    vm, pool = await ProxmoxVm.create(user), await user.pool()
    await user.bind("nic", pool, vm.claim_metadata)
    await user.release("nic")
    await user.claim("nic", pool, ProxmoxVm(user, "unknown").claim_metadata | requesting(FIRST))
    assert "Orphaned" in await user.waiting("nic", "AllocationFailed")


async def test_doctor_reports_a_hold_that_lasts_and_does_not_free_it(site, user, operator):
    async def held():
        report = await Doctor(Reader(user.client), placeholders=False).report()
        return [finding for finding in report.findings if finding.code == "HeldAddress"]

    vm = await ProxmoxVm.create(user)
    await user.bind("nic", await user.pool(), vm.claim_metadata)
    await user.release("nic")
    assert await held() == []
    await site.time_passes(301)
    (finding,) = await held()
    assert "released it before its machine had let go" in finding.message
    assert ("Machine site-a/node" in finding.fix, finding.remedy) == (True, None)


class Metal3Machine:
    """A Machine with its Metal3Data, which has the same name as its predecessor's."""

    @classmethod
    async def create(cls, user, name):
        self, here = cls(), {"namespace": user.namespace}
        self.user, self.name = user, name
        await ProxmoxVm.create(user, name)
        spec = {"template": here | {"name": "workers"}, "claim": here | {"name": name}}
        data = await user.speaking(Metal3User).create(DATAS[0].kind, "data", spec=spec)
        self.claim_metadata = {"ownerReferences": [owner(data, controller=True)]}
        return self

    async def deprovision(self):
        await self.user.speaking(Metal3User).delete(DATAS[0].kind, "data")
        await self.user.gone(CLAIM, "data-pool")


@pytest.mark.parametrize("dialect", ["in-cluster", "neutron"])
@pytest.mark.parametrize("machine_goes", ["first", "later", "never"])
async def test_a_metal3_successor_inherits_once_its_predecessor_has_gone(site, user, operator, machine_goes):
    old, pool = await Metal3Machine.create(user, "old"), await user.pool()
    address = await user.bind("data-pool", pool, old.claim_metadata)
    await site.rest()
    await old.deprovision()
    if machine_goes == "first":
        await user.delete(MACHINE, "old")
    await user.claim("data-pool", pool, (await Metal3Machine.create(user, "new")).claim_metadata)
    await site.time_passes(30)
    if machine_goes != "first":
        assert address in await user.waiting("data-pool", "PoolNotReady")
    if machine_goes == "later":
        await user.delete(MACHINE, "old")
    await site.time_passes(31)
    assert (await user.bound("data-pool") == address) == (machine_goes != "never")


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_an_outside_system_gets_its_address_back_when_the_window_ends(site, user, operator):
    old = await Metal3Machine.create(user, "old")
    address = await user.bind("data-pool", await user.pool(), old.claim_metadata)
    await user.delete(MACHINE, "old")
    await old.deprovision()
    await site.time_passes(50)
    assert (await user.records(), await site.system.addresses()) == ({address: "Resting"}, [address])
    await site.time_passes(10)
    await user.records_become({})
    assert await site.system.addresses() == []


async def test_doctor_leaves_a_use_of_a_held_address_to_the_hold(site, user, operator):
    async def codes():
        report = await Doctor(Reader(user.client), placeholders=False).report()
        return [finding.code for finding in report.findings]

    vm = await ProxmoxVm.create(user)
    await user.bind("nic", await user.pool(), vm.claim_metadata)
    await user.patch(MACHINE, vm.name, {"metadata": {"finalizers": ["example.com/vm"]}})
    await user.patch(MACHINE, vm.name, {"status": {"addresses": [{"type": "InternalIP", "address": FIRST}]}}, "/status")
    await vm.delete()
    await user.release("nic")
    assert await codes() == []
    await site.time_passes(3600)
    assert await codes() == ["HeldAddress"]
