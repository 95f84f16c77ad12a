"""From the last release's image to today's, by the steps of the manual."""

import json

import pytest

from moorage.install.parts import IMAGE, NAMESPACE
from moorage.sandbox.waiting import until
from tests.e2e.guides.shell import Guide, Shell
from tests.pods import images, steps
from tests.support.address_sets import SetTester
from tests.support.tester import CLAIM
from tests.support.tools import helm

VALUES = {
    "env": [{"name": "NO_PROXY", "value": "10.0.0.0/8"}],
    "priorityClassName": "system-cluster-critical",
    "podAnnotations": {"example.com/team": "platform"},
}


class WithKubectl:
    def __init__(self, cluster, _folder):
        self._cluster = cluster

    async def install_the_last_release(self):
        await steps.apply(self._cluster, f"--image={images.LAST_IMAGE}", checkout=images.LAST_RELEASE)

    async def upgrade(self):
        await steps.apply(self._cluster)


class WithHelm:
    def __init__(self, cluster, folder):
        self._cluster, self._values = cluster, folder / "values.json"
        self._where = f"--kubeconfig={cluster.plane.kubeconfig}", f"--namespace={NAMESPACE}"

    async def install_the_last_release(self):
        chart = images.LAST_RELEASE / "charts/moorage"
        await helm("install", "moorage", chart, *self._where, f"--set=image={images.LAST_IMAGE}")

    async def upgrade(self):
        self._values.write_text(json.dumps(VALUES))
        await helm("upgrade", "moorage", images.ROOT / "charts/moorage", *self._where, "--values", self._values)
        pod = (await self._cluster.rolled_out())[0]
        assert (pod["spec"]["priority"], pod["spec"]["containers"][0]["env"]) == (2 * 10**9, VALUES["env"])


@pytest.fixture(params=[WithKubectl, WithHelm], ids=["kubectl", "helm"])
async def installer(request, cluster, tmp_path):
    await cluster.reset()
    return request.param(cluster, tmp_path)


async def test_no_address_changes_in_an_upgrade(cluster, installer, tmp_path):
    async def runs(image):
        assert {each["spec"]["containers"][0]["image"] for each in await cluster.rolled_out()} == {image}
        return (await steps.user_of(cluster)).speaking(SetTester)

    async def may_read_every_secret():
        account = f"--as=system:serviceaccount:{NAMESPACE}:moorage"
        return (await cluster.kubectl("auth", "can-i", "get", "secrets", "-A", account, check=False)).returncode == 0

    async def containers():
        return {pod["status"]["containerStatuses"][0]["containerID"] for pod in await cluster.pods()}

    async def addresses():
        return {name: await user.address_object(name) for name in await user.names(CLAIM)}, await user.secret("node")

    async def serves_on(name, before):
        """Bind and release, and put a deleted Secret back, with all else as it was."""
        await user.claim(name, pool)
        await until(lambda: user.address_of(name), "the new pods to serve", 90)
        await user.delete("Secret", "node")
        await until(lambda: user.secret("node"), "the set's Secret to be put back")
        await user.release("spare")
        assert await user.bind("spare", pool) == "10.0.0.12"
        after = await addresses()
        kept = [name for name in before[0] if name != "spare"]
        assert ([after[0][each] for each in kept], after[1]) == ([before[0][each] for each in kept], before[1])
        assert await user.settled_findings() == []

    await installer.install_the_last_release()
    user = await runs(images.LAST_IMAGE)
    pool = await user.pool()
    await user.bind("first", pool)
    await user.address_set("node", [user.entry("front", "pool")])
    await user.rendered("node")
    await user.bind("spare", pool)
    state = await addresses()
    assert await may_read_every_secret()

    await installer.upgrade()
    user = await runs(IMAGE)
    shell = Shell(tmp_path / "shell", cluster.plane, ["false"], {})
    await shell.follow(Guide("upgrade"), "Old rights on Secrets")
    assert not await may_read_every_secret()
    message = await user.says("node", "RequestRefused", timeout=90)
    assert await addresses() == state

    pods = await containers()
    await shell.run(message.partition("Run: ")[2])
    await user.says("node", "Rendered")
    await serves_on("upgraded", state)
    assert await containers() == pods
