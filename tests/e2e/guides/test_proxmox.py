"""The Proxmox guide."""

import ipaddress

import pytest

from tests.e2e.stand_in.kinds import ADDRESSES, CLAIMS, IN_CLUSTER_POOLS, RECORDS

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


@pytest.mark.netbox
async def test_a_cluster_takes_its_addresses_from_blocks_of_netbox(reader, real_servers):
    async with real_servers.system("netbox") as netbox:
        await netbox.make("ipam/prefixes", prefix="10.20.0.0/22")
        await netbox.make_range("10.20.0.2", "10.20.0.40", 22, description="DHCP")
        await netbox.make_by_hand("printer", "10.20.0.105")
        secret = netbox.direct_secret()
        (reader.shell.folder / "token").write_text(secret["token"] + "\n")
        await reader.shell.run(f"export NETBOX_URL={secret['url']}")

        await reader.follow("Node addresses from NetBox", "1.", "2.")
        boots = await reader.running(2)
        blocks = [ipaddress.ip_network(row["prefix"]) for row in await netbox.rows("prefixes") if row["description"]]
        given = [
            ipaddress.ip_address(each) for each in (await reader.endpoint(), *(each.ip for each in boots.values()))
        ]
        assert all(any(address in block for block in blocks) for address in given)
        assert not any(
            ipaddress.ip_address(other) in block for block in blocks for other in ("10.20.0.40", "10.20.0.105")
        )
        assert are_between(boots.values(), "10.20.0.100")
        await reader.expect_health(boots)


@pytest.mark.nightly
async def test_a_rollout_with_no_surge_needs_one_spare_address(reader):
    await reader.follow("1.", "2.", change=lambda text: text.replace("10.20.3.250", "10.20.0.103"))
    assert are_between((await reader.roll_with_no_surge()).values(), "10.20.0.100", "10.20.0.103")


@pytest.mark.parametrize(
    "deletion",
    ["namespace clusters", "-n clusters cluster edge-1 --cascade=foreground"],
    ids=["namespace", "foreground"],
)
@pytest.mark.nightly
async def test_a_vm_that_cannot_be_stopped_keeps_its_address_until_it_is_gone(reader, deletion):
    async def given():
        return {address.spec["address"] for address in await reader.api.list(ADDRESSES, "neighbours")}

    await reader.follow("1.", "2.")
    _, (stuck, its_boot), (_, other_boot) = (await reader.running(2)).items()
    reader.managers.unstoppable.add(stuck)
    await reader.shell.run("kubectl create namespace neighbours")
    spec = {"addresses": [its_boot.ip, other_boot.ip], "prefix": 22}
    await reader.api.create(IN_CLUSTER_POOLS, {"namespace": "neighbours", "name": "vlan"}, spec=spec)
    pool = {"apiGroup": IN_CLUSTER_POOLS.group, "kind": IN_CLUSTER_POOLS.kind, "name": "vlan"}
    for name in ("first", "second"):
        await reader.api.create(CLAIMS, {"namespace": "neighbours", "name": name}, spec={"poolRef": pool})

    await reader.shell.run(f"kubectl delete {deletion} --wait=false")
    assert await reader.until(given, "the other worker's address to come back") == {other_boot.ip}
    assert not [claim for claim in await reader.all(CLAIMS) if claim.name.startswith(stuck)]
    states = {
        record.spec["assignment"]["address"]: record.spec["state"] for record in await reader.api.list(RECORDS, "")
    }
    assert (stuck in reader.managers.vms, states[its_boot.ip]) == (True, "Orphaned")
    advice = {found["code"]: found["fix"] for found in await reader.findings() if found["address"] == its_boot.ip}
    assert f"Machine clusters/{stuck}" in advice["HeldAddress"]

    async def both_are_given():
        return its_boot.ip in await given()

    reader.managers.unstoppable.clear()
    await reader.until(both_are_given, "the address to come back")
    assert stuck not in reader.managers.vms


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
