"""A RemotePool, with `site` as the cluster that has it and `other_site` as its hub."""

import pytest

from tests.support.hub import HUB_NAMESPACE
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, requesting

pytestmark = pytest.mark.simulated
CREATE, DELETE = "POST ipaddressclaims", "DELETE ipaddressclaims"


def block(length, address=None):
    return {
        "annotations": {KEY + "prefix-length": str(length)} | (requesting(address)["annotations"] if address else {})
    }


@pytest.fixture
def dialect():
    return "in-cluster"


@pytest.fixture
def families():
    return ["in-cluster", "remote"]


@pytest.fixture
async def hub_operator(other_site):
    return await other_site.start_operator()


@pytest.fixture
def hub(other_site, hub_operator):
    return other_site.user.within(HUB_NAMESPACE)


@pytest.fixture
async def way(servers, other_site):
    way = await servers.way_to(other_site.plane)
    yield way
    assert not way.proxy.denied


@pytest.fixture
async def lan(hub):
    return await hub.pool("lan", "10.0.0.16-10.0.0.47", kind=GLOBAL_POOL, gateway="10.0.0.1")


@pytest.fixture
async def pool(user, way, lan, operator):
    return await way.remote_pool(user, lan)


@pytest.fixture
def time_passes(site, other_site):
    return lambda seconds: site.time_passes_in([site, other_site], seconds)


@pytest.mark.simulated(also_real=True)
async def test_addresses_and_blocks_come_from_the_hub_and_go_back(user, hub, pool):
    assert await user.bind("node", pool) == "10.0.0.16"
    assert await user.bind("exact", pool, requesting("10.0.0.20")) == "10.0.0.20"
    assert await user.bind("block", pool, block(28)) == "10.0.0.32"
    given = {name: (await user.address_object(name))["spec"] for name in ("node", "block")}
    assert (given["node"]["prefix"], given["node"]["gateway"], given["block"]["prefix"]) == (24, "10.0.0.1", 28)
    await user.counts_become(pool, used=18)
    token = (await user.get(CLAIM, "block"))["metadata"]["uid"]
    at_the_hub = await hub.get(CLAIM, f"moorage-share-{token}")
    assert at_the_hub["metadata"]["annotations"][KEY + "shared-with"] == HUB_NAMESPACE

    for name in ("node", "exact", "block"):
        await user.release(name)
    await hub.records_become({})
    assert await hub.all(CLAIM) == []


@pytest.mark.simulated(also_real=True)
async def test_a_hub_with_no_such_block_is_exhausted_and_keeps_no_claim(user, hub, pool):
    await user.claim("never", pool, block(26))
    assert "AllocationFailed: GlobalInClusterIPPool lan has no aligned /26" in await user.waiting(
        "never", "PoolExhausted"
    )
    await user.release("never")
    await user.bind("first", pool, block(28))
    await user.bind("node", pool)
    await user.claim("second", pool, block(28))
    assert "lan has no free /28" in await user.waiting("second", "PoolExhausted")
    await user.release("first")
    assert await user.bound("second") == "10.0.0.16"
    assert len(await hub.all(CLAIM)) == 2
