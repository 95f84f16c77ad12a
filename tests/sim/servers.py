"""Everything that a test runs against, in memory and on virtual time."""

import asyncio
import contextlib
import random
from types import SimpleNamespace

import pytest

from moorage.backends import connection, http
from moorage.backends.neutron import api as neutron_api
from moorage.backends.remote import hub
from tests.sim import neutron
from tests.sim.hub import MemoryHub, MemoryWay
from tests.sim.netbox import MemoryNetBox
from tests.sim.plane import MemoryPlane
from tests.sim.threads import Fiber, block_on
from tests.support.site import NAMESPACES
from tests.support.tester import Tester

_SYSTEMS = {"neutron": neutron.MemoryNeutron, "netbox": MemoryNetBox}
_FIRST_HUB_PORT = 100


class MemoryServers:
    """It has the interface of `RealServers`."""

    _installed = None

    def __init__(self, clock, patch):
        self.clock, self._patch = clock, patch
        self._system, self._hubs = None, {}

    @classmethod
    @contextlib.contextmanager
    def on(cls, loop, seed=0):
        """Until the block ends, the loop and the product's clock run on virtual time, and chance follows the seed."""
        if cls._installed is None:
            # Done apart, since the time that it takes would make a process's first run differ from its others.
            with cls._on(loop, 0) as servers:
                cls._installed = loop.run_until_complete(servers._discover())
        with cls._on(loop, seed) as servers:
            yield servers

    async def _discover(self):
        with contextlib.closing(MemoryPlane(NAMESPACES, None)) as plane:
            return (await Tester.of(plane.client)).installed

    @classmethod
    @contextlib.contextmanager
    def _on(cls, loop, seed):
        with loop.on_virtual_time() as clock, pytest.MonkeyPatch.context() as patch:
            clock.install(patch)
            patch.setattr(connection, "threading", SimpleNamespace(Thread=Fiber))
            patch.setattr(http, "_proxies", lambda _url: {})
            patch.setattr(neutron_api, "Api", neutron.Client)
            patch.setattr(hub, "sleep", lambda seconds: block_on(asyncio.sleep(seconds)))
            random.seed(seed)
            yield cls(clock, patch)

    @contextlib.asynccontextmanager
    async def plane(self, _number=0, definitions=None):
        """Yield an empty plane, and a tester in its first namespace."""
        with contextlib.closing(MemoryPlane(NAMESPACES, definitions)) as plane:
            if definitions is not None:
                yield plane, await Tester.of(plane.client, NAMESPACES[0])
                return
            yield plane, Tester(plane.client, self._installed, NAMESPACES[0])

    @contextlib.asynccontextmanager
    async def system(self, name, with_bystander=False):
        if name == "remote":
            async with MemoryHub.running(self) as remote:
                await remote.set_bystander(with_bystander)
                yield remote
            return
        system = _SYSTEMS[name]() if name in _SYSTEMS else None
        if system:
            self._system = system
            self._patch.setattr(http._Adapter, "send", self._send)
            await system.set_bystander(with_bystander)
        yield system

    async def way_to(self, plane):
        """Return a new way by which a RemotePool reaches the plane, as its hub."""
        way = MemoryWay(plane, f"http://127.0.0.1:{_FIRST_HUB_PORT + len(self._hubs)}")
        self._hubs[way.url] = way
        self._patch.setattr(http._Adapter, "send", self._send)
        return way

    def _send(self, prepared, **options):
        origin = prepared.url.removesuffix(prepared.path_url)
        return self._hubs.get(origin, self._system).send(prepared, **options)
