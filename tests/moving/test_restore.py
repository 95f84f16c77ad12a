"""Backups restored in any order, without status, and with whatever metadata the tool keeps."""

import itertools
import os

import pytest

from moorage.sandbox.user import in_parallel
from tests.support.metal3 import speaking
from tests.support.moving import ADDRESSES, clusterctl, populate, restore, shown
from tests.support.tester import CLUSTER_LABEL, requesting

pytestmark = pytest.mark.simulated

OWNERS = ["dropped", "dangling", "remapped"]
ORDERS = list(itertools.permutations(["cluster", "pool", "claim", "address"]))


async def back_up(user, name):
    return {
        "cluster": ("Cluster", await user.get("Cluster", name)),
        "pool": (user.pool_kind, await user.get(user.pool_kind, name)),
        "claim": (user.claim_kind, await user.get(user.claim_kind, name)),
        "address": (user.address_kind, await user.address_object(name)),
    }


async def check_every_order(site, target, bind, **kept):
    """Each order has its own Cluster, pool and claim, and a new claim that is after the same address."""

    async def prepare(number):
        name = f"order-{number}"
        await site.user.cluster(name)
        await bind(name, f"10.0.{number}.10-10.0.{number}.19", f"10.0.{number}.10", {"labels": {CLUSTER_LABEL: name}})
        return await back_up(site.user, name)

    backups = await in_parallel(map(prepare, range(len(ORDERS))))
    await target.start_operator()
    await in_parallel(target.user.claim(f"newcomer-{n}", backup["pool"][1]) for n, backup in enumerate(backups))
    new_uids = {}
    for position in range(4):
        parts = (backup[order[position]] for backup, order in zip(backups, ORDERS, strict=True))
        await in_parallel(restore(target.user, *part, new_uids=new_uids, **kept) for part in parts)
        await target.time_passes(5)
    await target.time_passes(30)

    for number, order in enumerate(ORDERS):
        given = await shown(target.user, [f"order-{number}", f"newcomer-{number}"])
        assert list(given.values()) == [f"10.0.{number}.10", f"10.0.{number}.11"], order


@pytest.mark.parametrize(
    ("dialect", "owners", "finalizers"),
    [
        ("metal3", "dropped", False),
        pytest.param("metal3", "dangling", True, marks=pytest.mark.slow),
        *(
            pytest.param("in-cluster", *case, marks=() if case == ("dangling", True) else pytest.mark.slow)
            for case in itertools.product(OWNERS, [True, False])
        ),
    ],
)
async def test_every_claim_ends_with_its_address_in_every_order(site, other_site, operator, owners, finalizers):
    async def bind(name, addresses, _first, metadata):
        await site.user.bind(name, await site.user.pool(name, addresses), metadata)

    await check_every_order(
        site, other_site, bind, owners=owners, finalizers=finalizers, by_velero=finalizers and "nightly"
    )


@pytest.mark.slow
@pytest.mark.parametrize(("dialect", "owners"), [*itertools.product(["in-cluster"], OWNERS), ("metal3", "dropped")])
async def test_so_does_every_claim_of_another_providers_backup_that_keeps_finalizers(site, other_site, owners):
    async def bind(name, addresses, first, metadata):
        await site.user.plant(name, await site.user.old_pool(name, addresses), first, metadata=metadata)

    site.tolerate("UnrecordedAddress")  # no Moorage runs there
    await check_every_order(site, other_site, bind, owners=owners)


@pytest.mark.parametrize("labels", [{}, {"velero.io/restore-name": "nightly"}], ids=["bare", "by Velero"])
@pytest.mark.parametrize("order", list(itertools.permutations(["pool", "claim", "address"])), ids="-".join)
@speaking("in-cluster", "metal3")
async def test_another_providers_objects_that_come_back_bare_are_joined(site, other_site, order, labels):
    await site.user.cluster("node")
    await site.user.plant("node", await site.user.old_pool("node"), "10.0.0.15")
    site.tolerate("UnrecordedAddress")  # no Moorage runs there
    backup = await back_up(site.user, "node")
    # With no label, nothing tells the pool or the claim from a new one, so the address must not come last.
    is_in_time = labels or order[-1] != "address"
    if is_in_time:
        await other_site.start_operator()
    for kind, saved in map(backup.get, order):
        await restore(
            other_site.user, kind, saved | {"metadata": saved["metadata"] | {"labels": labels}}, finalizers=False
        )
        await other_site.time_passes(5)
    if not is_in_time:
        await other_site.start_operator()
    assert await other_site.user.bound("node") == "10.0.0.15"
    assert await other_site.user.records() == {"10.0.0.15": "Bound"}


@pytest.mark.parametrize("into", ["another cluster", "the same cluster"])
@speaking("in-cluster", "metal3")
async def test_an_address_restored_without_its_claim_is_held_and_reported(site, other_site, operator, into):
    await site.user.cluster("node")
    await site.user.bind("node", await site.user.pool("node"))
    backup = await back_up(site.user, "node")
    if into == "the same cluster":
        target = site
        await site.user.release("node")
    else:
        target = other_site
        await target.start_operator()
    user = target.user
    for part in ("pool", "address"):
        await restore(user, *backup[part], by_velero="nightly")
    await target.time_passes(365 * 86400)

    assert await user.records() == {"10.0.0.10": "Stranded"}
    assert len(await user.all(user.address_kind)) == 1
    (event,) = await user.events("Stranded")
    assert "10.0.0.10 is held" in event["message"]
    assert [finding.code for finding in await target.findings()] == ["HeldAddress"]
    assert await user.bind("other", backup["pool"][1]) == "10.0.0.11"

    await restore(user, *backup["claim"])
    assert await user.bound("node") == "10.0.0.10"


async def test_records_that_a_backup_brings_pass_to_the_restored_claims(site, other_site, operator):
    await site.user.cluster("node")
    await site.user.bind("node", await site.user.pool("node"), requesting("10.0.0.15"))
    backup = await back_up(site.user, "node")
    await other_site.start_operator()
    for part in [("AddressRecord", *await site.user.all("AddressRecord")), backup["pool"], backup["claim"]]:
        await restore(other_site.user, *part)
        await other_site.time_passes(60)
    assert await other_site.user.address_of("node") == "10.0.0.15"


if os.environ.get("CLUSTERCTL"):

    async def test_clusterctl_restores_from_a_directory(site, other_site, operator, tmp_path):
        await other_site.start_operator()
        await populate(site.user, await site.user.movable_pool(), in_cluster=True)
        await clusterctl(site, "--to-directory", tmp_path)
        await clusterctl(other_site, "--from-directory", tmp_path, "--to-kubeconfig", other_site.plane.kubeconfig)
        await other_site.rest()
        assert await shown(other_site.user) == await shown(site.user) == ADDRESSES
