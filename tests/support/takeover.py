"""A cluster with a provider at work and Moorage beside it, on real servers or in memory."""

import contextlib
import copy
import itertools

from moorage.api.in_cluster import FORMER_POOLS
from moorage.catalog import own_crds
from moorage.install import admission, placeholders
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.takeover.survey import as_manifest
from tests.sim.kinds import ServedKind
from tests.sim.link import Link
from tests.sim.plane import MemoryPlane
from tests.support.doctor import moorage
from tests.support.installation import (
    Installation,
    crds_of_other_projects,
    path_of,
    stored,
)
from tests.support.metal3 import DIALECTS
from tests.support.proxy import Proxy
from tests.support.replaced import Replaced
from tests.support.site import NAMESPACES, control_plane, crds_under_test
from tests.support.tester import Tester

_ADMISSION = (admission.VALIDATING, admission.MUTATING, placeholders.POLICIES, placeholders.POLICY_BINDINGS)
_ONLY_STORED = (
    ServedKind("", "pods", "Pod"),
    ServedKind("", "services", "Service"),
    ServedKind("", "serviceaccounts", "ServiceAccount"),
    ServedKind("policy", "poddisruptionbudgets", "PodDisruptionBudget"),
    *(ServedKind(each.group, each.plural, each.kind, False) for each in _ADMISSION),
)
"""The kinds of an installation that the simulator otherwise has no use for."""


class Scene:
    """A provider at work, with Moorage beside it."""

    def __init__(self, plane, user, old, family):
        self.plane, self.user, self.old, self.family = plane, user, old, family
        self._next = itertools.count(10)

    async def given_by_the_provider(self, name, pool, metadata=None, address=None):
        if self.old.program:
            return await self.user.bind(name, pool, metadata)
        address = address or f"10.0.0.{next(self._next)}"
        await self.user.plant(name, pool, address, metadata=metadata)
        return address

    async def old_pool(self, *arguments):
        return await (self.user.pool if self.old.program else self.user.old_pool)(*arguments)

    async def addresses(self):
        found = await self.user.all(self.user.address_kind)
        return {each["metadata"]["name"]: (each["metadata"]["uid"], each["spec"]) for each in found}

    async def takeover(self, *flags, status=0):
        result = await moorage(
            "takeover", self.family, f"--kubeconfig={self.plane.kubeconfig}", "--timeout=60s", *flags
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    @contextlib.asynccontextmanager
    async def intercepted(self):
        """Yield a proxy, and an administrator's client whose requests go through it."""
        plane = self.plane
        if isinstance(plane, MemoryPlane):
            link = Link(plane.api)
            yield link, Client(link)
            return
        proxy, kubeconfig = Proxy(plane.server, plane.credentials.certificate), plane.directory / "intercepted"
        await proxy.start()
        plane.credentials.write_kubeconfig(kubeconfig, proxy.url)
        try:
            async with Client.connect(Login(kubeconfig)) as client:
                yield proxy, client
        finally:
            await proxy.stop()

    async def its_own_objects(self):
        found = [await stored(self.user.client, path_of(each)) for each in (*self.old.definitions, *self.old.objects)]
        return [each and as_manifest(each) for each in found]

    async def definition(self):
        return await stored(self.user.client, path_of(self.old.definitions[0]))

    async def store_a_pool_at_v1alpha1(self):
        """As one was that nothing has written to since the provider's first releases."""
        definition = self.old.definitions[0]
        earlier = copy.deepcopy(definition)
        for version in earlier["spec"]["versions"]:
            version["storage"] = version["name"] == "v1alpha1"
        await self.plane.install([earlier])
        former = FORMER_POOLS[0]
        manifest = former.manifest({"name": "ancient"}, spec={"subnet": "10.9.0.0/29"})
        await self.user.client.request("POST", former.path(self.user.namespace), manifest)
        await self.plane.install([definition])
        assert sorted((await self.definition())["status"]["storedVersions"]) == ["v1alpha1", "v1alpha2"]


@contextlib.asynccontextmanager
async def _memory_plane(definitions):
    with contextlib.closing(MemoryPlane(NAMESPACES, definitions)) as plane:
        plane.api.kinds |= {each.id: each for each in _ONLY_STORED}
        yield plane, await Tester.of(plane.client, NAMESPACES[0])


@contextlib.asynccontextmanager
async def scene_of(family, folder, *, installed=True, in_memory=False):
    """In memory no webhook is called, so none listens, and the provider is always the stand-in."""
    async with contextlib.AsyncExitStack() as stack:
        definitions = [*own_crds(), *crds_of_other_projects()]
        if not in_memory:
            given = {each["metadata"]["name"]: each for each in crds_under_test()}
            definitions = [given.get(each["metadata"]["name"], each) for each in definitions]
        plane, user = await stack.enter_async_context((_memory_plane if in_memory else control_plane)(definitions))
        old = Replaced(plane, user.client, folder / "old", family, listens=not in_memory)
        await stack.enter_async_context(old.installed())
        scene = Scene(plane, await DIALECTS[family].of(user.client, user.namespace), old, family)
        if installed:
            scene.moorage = Installation(plane, user.client, folder / "new", beside=(family,))
            await scene.moorage.apply()
            await scene.moorage.start(listens=not in_memory)
            stack.push_async_callback(scene.moorage.stop)
        yield scene
