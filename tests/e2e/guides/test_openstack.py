"""The OpenStack guide, on real Keystone and Neutron."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

LATE_CREATES = 3
WORKERS = "A floating IP for each worker"


@pytest.fixture
def guide():
    return "openstack"


@pytest.fixture
async def cloud(reader):
    cloud = reader.managers.cloud
    (reader.shell.folder / "clouds.yaml").write_text(cloud.project.clouds_yaml())
    return cloud


async def create(reader, flavor="", edited=None, through="moorage fill -n clusters"):
    """Run the guide's second step. The machine template named `edited` gets the pool."""
    generate, apply = reader.guide.blocks("2.")[0][2].splitlines()
    await reader.shell.run(f"FLAVOR={flavor} {generate}")
    if edited:
        reader.shell.edit("edge-1.yaml", edited, reader.guide.fields(WORKERS))
    await reader.shell.run(apply.replace("moorage fill -n clusters", through))


async def attached(cloud):
    return {each.address: bool(each.port) for each in await cloud.holdings()}


@pytest.mark.parametrize(
    ("flavor", "edited"), [("", "edge-1-md-0"), ("without-lb", None)], ids=["lb-and-workers", "without-lb"]
)
async def test_a_cluster_lives_on_floating_ips_from_a_pool(reader, cloud, flavor, edited):
    async def check(boots):
        (control_plane, *workers), endpoint = boots.values(), await reader.endpoint()
        assert f"controlPlaneEndpoint: {endpoint}" in control_plane.user_data

        async def one_each():
            found = await attached(cloud)
            return len(found) == 1 + len(workers) * bool(edited) and all(found.values()) and found[endpoint]

        await reader.until(one_each, "the project to have just the floating IPs that are attached")

    await reader.follow("1.")
    await create(reader, flavor, edited)
    await reader.live_through(check)
    assert await cloud.addresses() == []


@pytest.mark.nightly
async def test_a_rollout_with_no_surge_needs_one_spare_floating_ip(reader, cloud):
    async def three_are_attached():
        return list((await attached(cloud)).values()) == [True] * 3

    await reader.follow("1.")
    await cloud.leave_room_for(4)
    await create(reader, edited="edge-1-md-0")
    await reader.roll_with_no_surge()
    await reader.until(three_are_attached, "the endpoint and each new worker to have a floating IP, and no more")


async def expect_one_floating_ip(reader, cloud):
    boots = await reader.running(2)

    async def only_the_endpoints():
        return await attached(cloud) == {await reader.endpoint(): True}

    await reader.until(only_the_endpoints, "the floating IPs of the late creates to go")
    assert await reader.endpoint() in await reader.follow("3.")
    await reader.expect_health(boots)
    await reader.delete()
    await reader.until_nothing_is_held()
    assert (await cloud.addresses(), cloud.conflicts) == ([], 0)


@pytest.mark.parametrize("through", ["moorage fill -n clusters", "cat"], ids=["fill", "webhook"])
@pytest.mark.nightly
async def test_late_answers_and_a_killed_provider_leave_one_floating_ip(reader, cloud, through):
    await reader.follow("1.")
    late, killed = cloud.answer_creates_late(LATE_CREATES), cloud.interrupt_the_associate(reader.managers.kill_provider)
    await create(reader, through=through)
    await expect_one_floating_ip(reader, cloud)
    assert (late.is_set(), killed.is_set()) == (True, True)


@pytest.mark.nightly
async def test_without_moorage_they_leak_and_doctor_finds_that_after_the_cluster_has_gone(reader, cloud):
    await reader.follow("1.", change=lambda text: text.replace("role: ControlPlaneEndpoint", ""))
    cloud.answer_creates_late(LATE_CREATES)
    cloud.interrupt_the_associate(reader.managers.kill_provider)
    await create(reader, through="cat")

    async def refused_again_and_again():
        return cloud.conflicts >= 3

    await reader.until(refused_again_and_again, "Neutron to say that the fixed IP has a floating IP already")
    # One for each late create, one on the port, and at least one more: the real provider's retry may create again.
    made = await cloud.addresses()
    assert len(made) >= LATE_CREATES + 2
    await reader.delete()
    leaked = await cloud.addresses()
    assert len(leaked) == len(made) - 1
    assert sorted(each["address"] for each in await reader.findings() if each["code"] == "OrphanedOutside") == leaked


@pytest.mark.nightly
async def test_a_cluster_from_a_class_gets_one_floating_ip(reader, cloud):
    await reader.follow("1.")
    late = cloud.answer_creates_late(LATE_CREATES)
    await reader.shell.run("export CLOUD_CONFIG_SECRET=cloud-credentials INJECT_IGNITION_SYSEXT=false")
    await reader.managers.offer_the_class(reader.shell)
    await create(reader, "topology")
    await expect_one_floating_ip(reader, cloud)
    assert late.is_set()


@pytest.mark.nightly
async def test_a_control_plane_with_its_own_floating_ip_and_no_load_balancer_is_explained(reader, cloud):
    await reader.follow("1.")
    await create(reader, "without-lb", "edge-1-control-plane")

    async def refused():
        return cloud.conflicts

    await reader.until(refused, "Neutron to refuse the second floating IP")
    control_plane, *_ = await reader.machines()
    answers = [await reader.moorage(f"why {each}") for each in ("cluster/edge-1", f"machine/{control_plane.name}")]
    for found in (await reader.findings(), *(each["findings"] for each in answers)):
        assert [each["code"] for each in found] == ["FloatingIPConflict"]


@pytest.mark.nightly
async def test_a_quota_that_is_used_up_is_named(reader, cloud):
    await reader.follow("1.")
    await cloud.leave_room_for(2)
    await create(reader, edited="edge-1-md-0")
    reader.managers.control_planes_start.set()

    async def waiting():
        steps = (await reader.moorage("why cluster/edge-1"))["steps"]
        return next((each for each in steps if "OverQuota" in (each["cause"] or "")), None)

    assert "quota of floating IPs raised" in (await reader.until(waiting, "a worker to wait for the quota"))["fix"]
    await cloud.make_more_room()
    await reader.expect_health(await reader.running(2))
