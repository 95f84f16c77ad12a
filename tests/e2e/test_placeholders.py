"""A cluster whose manifests have placeholders, under everybody's webhooks."""

import pytest

from moorage.kube.objects import NAMESPACES
from tests.e2e import specs
from tests.e2e.stand_in.kinds import CLAIMS, CLUSTERS, METAL3_CLUSTERS, SET_TEMPLATES, SETS
from tests.support.filling import OPTED_IN, placeholder

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


async def test_a_metal3_cluster_comes_up_from_placeholders_and_gives_them_back(lab):
    await lab.api.patch(NAMESPACES, await lab.api.get(NAMESPACES, "", lab.namespace), metadata=OPTED_IN)
    await lab.create(lab.pool_kind, "pods", spec={"addresses": ["100.64.0.0/16"], "prefix": 10})
    entries = [
        {"name": "endpoint", "poolRef": specs.reference(lab.pool_kind, specs.POOL)},
        {"name": "pods", "poolRef": specs.reference(lab.pool_kind, "pods"), "prefixLength": 20},
    ]
    await lab.create(SET_TEMPLATES, "net", spec={"template": {"addresses": entries}})

    await lab.build(hosts=1, addresses=2, endpoint=placeholder(), pods=placeholder("pods"))
    await lab.deploy(1)
    (boot,) = await lab.running(1)
    given = {each["name"]: each["address"] for each in (await lab.get(SETS, "edge-net")).status["addresses"]}
    cluster = await lab.get(CLUSTERS, specs.CLUSTER)
    for each in (cluster, await lab.get(METAL3_CLUSTERS, specs.CLUSTER)):
        assert each.spec["controlPlaneEndpoint"] == {"host": given["endpoint"], "port": 6443}
    assert cluster.spec["clusterNetwork"]["pods"]["cidrBlocks"] == [f"{given['pods']}/20"]
    assert given["endpoint"] not in boot.addresses

    await lab.api.delete(CLUSTERS, cluster)
    await lab.until_none(CLUSTERS, SETS, CLAIMS)

    async def all_free():
        return not await lab.recorded_addresses()

    await lab.until(all_free, "every address to be free")
    assert lab.boots.faults == []
