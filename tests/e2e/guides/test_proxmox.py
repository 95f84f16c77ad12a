"""The Proxmox guide."""

import ipaddress

import pytest

from tests.e2e.stand_in.kinds import IN_CLUSTER_POOLS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ENDPOINT = "10.20.0.10"


@pytest.fixture
def guide():
    return "proxmox"


def are_between(boots, first, last="10.20.3.250"):
    first, last = ipaddress.ip_address(first), ipaddress.ip_address(last)
    return all(first <= ipaddress.ip_address(each.ip) <= last for each in boots)


async def test_a_cluster_lives_on_its_range_and_an_endpoint_from_a_pool(reader):
    async def check(boots):
        control_plane, *_ = boots.values()
        assert (await reader.endpoint(), ENDPOINT in control_plane.user_data) == (ENDPOINT, True)
        assert are_between(boots.values(), "10.20.0.100")
        settings = {(each.address.partition("/")[2], each.gateway, each.dns_servers) for each in boots.values()}
        assert settings == {("22", "10.20.0.1", ("10.20.0.2",))}

    await reader.follow("1.", "2.")
    assert ENDPOINT in await reader.follow("3.")
    await reader.live_through(check)


async def test_two_clusters_share_one_range(reader):
    await reader.follow("1.", "2.")
    await reader.follow("2.", change=lambda text: text.replace("edge-1", "edge-2"))
    first, second = await reader.running(2), await reader.running(2, "edge-2")
    assert len({each.ip for each in (first | second).values()}) == 6
    await reader.expect_health(second, "edge-2", warnings=["OverlappingPools"])


async def test_a_range_that_leaves_out_a_machine_is_reported_until_that_part_is_drained(reader):
    await reader.follow("1.", "2.")
    control_plane, *workers = (await reader.running(2)).values()
    smaller = f'["{control_plane.ip}", "10.20.0.200-10.20.3.250"]'
    change = f'{{"spec": {{"ipv4Config": {{"addresses": {smaller}}}}}}}'
    await reader.shell.run(f"kubectl patch -n clusters proxmoxcluster edge-1 --type merge -p '{change}'")

    async def event():
        selector = "involvedObject.kind=ProxmoxCluster,reason=PoolEditRefused"
        return (await reader.shell.run(f"kubectl get events -n clusters --field-selector {selector}")).stdout

    said, (found,) = await reader.until(event, "an event on the ProxmoxCluster"), await reader.findings()
    assert (found["code"], found["severity"]) == ("PoolNotUpdated", "error")
    assert all(each.ip in said and each.ip in found["message"] for each in workers)

    await reader.follow("Changing the range")
    _, *workers = (boots := await reader.roll()).values()
    assert are_between(workers, "10.20.0.200")

    async def updated():
        return len((await reader.get(IN_CLUSTER_POOLS, "edge-1-v4-icip")).spec["addresses"]) == 2

    await reader.until(updated, "the provider to update its pool")
    await reader.expect_health(boots)
