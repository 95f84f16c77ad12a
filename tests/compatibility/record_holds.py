"""Saves an address that is held for each reason. Each has a pool of its own, named as its claim, with no other."""

import pytest

from moorage.api.metal3_data import STAND_INS
from moorage.sandbox.waiting import until
from tests.compatibility.record_clusters import HELD, crash_during_a_bind, save
from tests.support.address_sets import SetTester
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import KEY, RECORD, Tester, owner, resting_for

STALE_READ_WINDOW = 300


@pytest.mark.parametrize(
    ("dialect", "families"), [(family, [family, "address-sets"]) for family in ("in-cluster", "metal3")]
)
async def test_holds(site, user, dialect):
    async def new_pool(name, metadata=None):
        return await user.pool(name, f"10.0.0.{10 + len(await user.all(user.pool_kind))}", metadata)

    async def bind(name, of=None, pool_metadata=None, speaker=user):
        owners = {"ownerReferences": [owner(of, controller=True)]} if of else None
        await speaker.bind(name, await new_pool(name, pool_metadata), owners)

    async def data(name):
        spec = {field: {"namespace": user.namespace, "name": name} for field in ("template", "claim")}
        return await user.create("Metal3Data", name, spec=spec)

    user.resources |= {resource.kind: resource for resource in STAND_INS}
    operator = await site.start_operator(stale_read_window=STALE_READ_WINDOW)
    await bind("stranded")
    await site.rest()
    await operator.crash()
    await user.force_delete(user.claim_kind, "stranded")
    await operator.start()
    await site.time_passes(60)

    await bind("moved")
    await user.annotate(user.claim_kind, "moved", {"clusterctl.cluster.x-k8s.io/delete-for-move": ""})
    await bind("orphaned")
    await bind("kept-for-machine", await user.speaking(SetTester).machine())
    await bind("kept-for-data", await data("kept-for-data"))
    await site.rest()
    for name in ("moved", "orphaned", "kept-for-machine", "kept-for-data"):
        await user.force_delete(user.claim_kind, name)

    await bind("resting", pool_metadata=resting_for("1h"))
    await user.release("resting")
    cluster_api = user.speaking(Tester)  # an IPClaim needs no stale-read window
    for name, pool_metadata in (("stale-read", None), ("stale-read-and-resting", resting_for("3m"))):
        await bind(name, await data(name), pool_metadata, cluster_api)
        await cluster_api.release(name)

    await crash_during_a_bind(site, operator, await new_pool("pending"))
    await user.release("pending")
    await save(site, f"holds-{dialect}.yaml", {"Pending", *HELD})


class TestRestoreOfEtcd:
    @pytest.fixture
    async def site(self, servers, clock, dialect, families, system):
        async with (
            servers.plane(definitions=crds_under_test()) as (plane, user),
            Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened,
        ):
            yield opened

    async def restore(self, site, backup, marks):
        async def written_back():
            annotations = [record["metadata"].get("annotations", {}) for record in await site.user.all(RECORD)]
            return all(any(KEY + mark in found for found in annotations) for mark in marks)

        await site.rest()
        await site.restore_etcd(backup, bump=True)
        await until(written_back, "the operator to write its records back", 120)
        await site.time_passes(60)

    async def test_local_pool(self, site, user, operator):
        pool = await user.pool("nodes")
        await user.bind("first", pool)
        await site.rest()
        backup = await site.plane.back_up()
        await user.release("first")
        await site.time_passes(61)
        assert [await user.bind(name, pool) for name in ("second", "lost")] == ["10.0.0.10", "10.0.0.11"]
        await self.restore(site, backup, ["lost-in-restore", "also-given-to"])
        await save(site, "etcd-restore.yaml", {"Bound", "Stranded"})

    @pytest.mark.parametrize("dialect", ["netbox"])
    async def test_outside_system(self, site, user, operator):
        pool = await user.pool("public")
        await user.bind("first", pool)
        await site.rest()
        backup = await site.plane.back_up()
        await user.bind("lost", pool)
        await self.restore(site, backup, ["lost-in-restore"])
        await save(site, "etcd-restore-netbox.yaml", {"Bound", "Stranded"})
