"""A pivot and a move back with the real clusterctl, between two management clusters that use one platform."""

import os

import pytest

from tests.e2e.guides.conftest import MANAGERS
from tests.e2e.guides.reader import NAMESPACE, reading
from tests.e2e.providers import failures_in
from tests.e2e.stand_in import kinds

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]

OTHERS = "others"
WAITS = ["--arrival-quiet=3s"]
POOLS = {"vsphere": ["nodes"], "proxmox": [f"edge-2-v4-icip -n {OTHERS}", "endpoints"]}


@pytest.fixture(params=POOLS)
def guide(request):
    return request.param


@pytest.fixture
async def readers(guide, tmp_path):
    """A reader on each of two management clusters."""
    real, _ = MANAGERS[guide]
    if not os.environ.get(real.variable):
        pytest.skip(f"needs {real.variable}, since the stand-ins know no move")
    hub, edge = tmp_path / "hub", tmp_path / "edge"
    managers = real(hub)
    async with (
        managers.platform(),
        reading(guide, managers, hub, WAITS) as first,
        reading(guide, managers.twin(edge), edge, WAITS) as second,
    ):
        for reader in (first, second):
            # clusterctl init does this. The Provider inventory may stay empty.
            await reader.shell.run("kubectl label crd --all --overwrite clusterctl.cluster.x-k8s.io=")
            await reader.shell.run(
                "kubectl label crd {addressrecords,sharedranges,rangehandovers}.ipam.moorage.dev "
                "clusterctl.cluster.x-k8s.io-"
            )
        yield first, second
    assert failures_in(hub) + failures_in(edge) == []


def with_a_global_pool(text):
    return text.replace("InClusterIPPool", "GlobalInClusterIPPool").replace("machine-count 2", "machine-count 1")


def for_the_second_cluster(text):
    return with_a_global_pool(text).replace("edge-1", "edge-2").replace(f"-n {NAMESPACE}", f"-n {OTHERS}")


async def move(source, target):
    await source.shell.run(
        f"HOME=$PWD XDG_CONFIG_HOME=$PWD CLUSTERCTL_DISABLE_VERSIONCHECK=true $CLUSTERCTL move -n {NAMESPACE} "
        f"--kubeconfig {source.plane.kubeconfig} --to-kubeconfig {target.plane.kubeconfig}"
    )


async def kept_in(reader):
    """Return the state of each record by its claim's name, but for those that only rest."""
    specs = (record.spec for record in await reader.api.list(kinds.RECORDS, ""))
    return {spec["claim"]["name"]: spec["state"] for spec in specs if spec["state"] != "Resting"}


async def test_one_of_two_clusters_is_pivoted_gets_a_share_and_comes_back(readers, guide):
    hub, edge = readers
    others = hub.within(OTHERS)
    await hub.shell.run(f"kubectl create namespace {OTHERS}")
    await hub.managers.lead_to(hub.plane, OTHERS, "edge-2")
    await hub.follow("1.", "2.", change=with_a_global_pool)
    await hub.follow("1.", "2.", change=for_the_second_cluster)
    before, _ = await hub.running(1), await others.running(1, "edge-2")

    await move(hub, edge)
    assert await edge.running(1) == before
    await edge.edit_workers({"replicas": 2})

    async def advice():
        conditions = (one for claim in await edge.all(kinds.CLAIMS) for one in claim.status.get("conditions", ()))
        return next((one["message"] for one in conditions if one["reason"] == "NeedsShare"), None)

    command = (await edge.until(advice, "the new machine's claim to ask for a share")).split("`")[1]
    assert len(hub.managers.vms) == 4
    await hub.shell.run(command.replace("THIS_CLUSTER", str(edge.plane.kubeconfig)))
    await edge.running(2)

    await others.edit_workers({"replicas": 2}, "edge-2")
    await others.running(2, "edge-2")
    rolled, stayed = await edge.roll(), await others.roll("edge-2")
    addresses = [boot.ip for boot in (rolled | stayed).values()]
    assert len({*addresses, await edge.endpoint(), await others.endpoint("edge-2")}) == 8

    await move(edge, hub)
    assert await hub.running(2) == rolled

    async def returned():
        """An address does not go back while it rests, as Proxmox's do for a minute."""
        for pool in POOLS[guide]:
            await hub.shell.run(f"moorage share {pool} --return --to-kubeconfig {edge.plane.kubeconfig} --apply")
        return list((await kept_in(hub)).values()) == ["Bound"] * 8

    await hub.until(returned, "the home to have no records but those of the six machines and two endpoints")
    assert await kept_in(edge) == {}
    for reader in (hub, others, edge):
        assert {found["code"] for found in await reader.findings()} <= {"OverlappingPools"}

    await hub.delete()
    await others.delete("edge-2")
    await hub.until_nothing_is_held()
