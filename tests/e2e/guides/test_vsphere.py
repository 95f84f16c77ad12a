"""The vSphere guide."""

import pytest

from tests.e2e.stand_in.kinds import CLUSTERS, SETS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ENDPOINT = "10.20.0.10"


@pytest.fixture
def guide():
    return "vsphere"


async def test_a_cluster_lives_on_addresses_from_one_pool(reader):
    async def check(boots):
        control_plane, *_ = boots.values()
        assert (await reader.endpoint(), ENDPOINT in control_plane.user_data) == (ENDPOINT, True)
        for boot in boots.values():
            assert boot.address in [f"10.20.0.{number}/24" for number in range(11, 251)]
            assert (boot.gateway, boot.dns_servers) == ("10.20.0.1", ("10.20.0.2",))

    await reader.follow("1.", "2.")
    assert ENDPOINT in (await reader.shell.run("moorage addresses -n clusters")).stdout
    await reader.live_through(check)


async def test_a_rollout_with_no_surge_needs_one_spare_address(reader):
    await reader.follow("1.", "2.", change=lambda text: text.replace("10.20.0.250", "10.20.0.14"))
    boots = await reader.roll_with_no_surge()
    assert {boot.ip for boot in boots.values()} < {f"10.20.0.{number}" for number in range(11, 15)}


async def test_a_second_cluster_cannot_have_the_first_ones_placeholder(reader):
    await reader.follow("1.", "2.")
    generate, apply = reader.guide.blocks("2.")[0][2].replace("edge-1", "edge-2").splitlines()[-2:]
    refused = await reader.shell.run(f"{generate}\n{apply}", check=False)
    assert "names the cluster edge-1" in refused.stderr
    assert "belongs to the cluster edge-2" in refused.stderr
    assert (await reader.get(CLUSTERS, "edge-2"), [each.name for each in await reader.all(SETS)]) == (
        None,
        ["edge-1-net"],
    )

    await reader.follow("2.", change=lambda text: text.replace("edge-1", "edge-2"))
    for cluster in ("edge-1", "edge-2"):
        boots = await reader.running(2, cluster)
    assert await reader.endpoint("edge-2") != ENDPOINT
    await reader.expect_health(boots, "edge-2")
    assert ENDPOINT in await reader.follow("3.")
