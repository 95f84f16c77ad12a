"""The guide to changing a pool, followed with kubectl on an install with its webhooks."""

import pytest

from moorage.sandbox.waiting import until
from tests.e2e.guides.shell import Guide, Shell
from tests.support.address_sets import SetTester
from tests.support.filling import endpoint, fill
from tests.support.installation import Installation, crds_of_other_projects, until_validated
from tests.support.site import control_plane
from tests.support.tester import POOL, RECORD

pytestmark = pytest.mark.slow


async def test_the_endpoint_outlives_a_pool_that_is_grown_and_then_renamed_or_renumbered(tmp_path):
    guide = Guide("changing-pools")
    async with control_plane(crds_of_other_projects()) as (plane, admin):
        installation = Installation(plane, admin.client, tmp_path / "certificate")
        await installation.apply()
        await installation.start()
        user, shell = await SetTester.of(admin.client, admin.namespace), Shell(tmp_path, plane, ["false"], {})
        await until_validated(user, POOL, {"addresses": ["10.0.0.9-10.0.0.1"], "prefix": 24})

        async def pools():
            specs = (each["spec"] for each in await user.all(RECORD))
            return {spec["assignment"]["address"]: spec["pool"]["name"] for spec in specs if spec["state"] == "Bound"}

        async def pools_become(expected):
            async def same():
                return await pools() == expected

            await until(same, f"the records to say {expected}")

        await shell.run(f"kubectl config set-context --current --namespace {user.namespace}")
        await shell.follow(guide, "# Changing")
        await shell.run("kubectl apply -f lan.yaml")
        assert await fill(user, "endpoint", cluster="edge-1") == ["10.20.0.10"]
        await user.create("Cluster", "edge-1", spec=endpoint("10.20.0.10"))
        assert await user.bind("first", await user.get(POOL, "lan")) == "10.20.0.11"

        await shell.follow(guide, "Grow")
        await user.counts_become(await user.get(POOL, "lan"), total=190, used=2)

        await shell.follow(guide, "Rename")
        await pools_become({"10.20.0.10": "machines", "10.20.0.11": "lan"})
        assert await user.bind("second", await user.get(POOL, "machines")) == "10.20.0.12"

        await shell.follow(guide, "Renumber")
        await pools_become({"10.20.0.10": "old-endpoints", "10.20.0.11": "lan", "10.20.0.12": "machines"})
        assert await fill(user, "endpoint", cluster="edge-1") == ["10.20.0.10"]
        assert await fill(user, "endpoint", cluster="edge-2") == ["10.30.0.10"]

        draining, deleting = (text for _, _, text in guide.blocks("Retire"))
        listed = (await shell.run(draining)).stdout
        assert ("10.20.0.11" in listed, "10.20.0.10" in listed, "10.20.0.12" in listed) == (True, False, False)
        assert "first" in (await shell.run(deleting, check=False)).stderr
        await user.release("first")
        await shell.run(deleting)
        await user.says("edge-1-net", "Rendered")
        assert "error" not in (await shell.run("moorage doctor")).stdout.lower().replace("0 errors", "")
        await installation.stop()
