"""The real servers that tests run against. Each is started when a test first needs it, and emptied after each use."""

import contextlib
import tempfile
from pathlib import Path

from tests.support.hub import RealWay
from tests.support.site import control_plane
from tests.support.systems import NetBoxSystem, NeutronSystem

_SYSTEMS = {"neutron": NeutronSystem, "netbox": NetBoxSystem}


class RealServers:
    clock = None
    """Set for each test."""

    def __init__(self, stack):
        self._stack = stack
        self._running = {}

    @contextlib.asynccontextmanager
    async def plane(self, number=0, definitions=None):
        """Yield a control plane, and a tester in its first namespace. With `definitions`, it is the caller's own."""
        if definitions is not None:
            async with control_plane(definitions) as running:
                yield running
            return
        if number not in self._running:
            self._running[number] = await self._stack.enter_async_context(control_plane())
        yield self._running[number]

    async def way_to(self, plane):
        """Return a new way by which a RemotePool reaches the plane, as its hub."""
        return await RealWay.to(plane, self._stack)

    @contextlib.asynccontextmanager
    async def system(self, name, with_bystander=False):
        """Yield the outside system of this name, or None if it names none."""
        if name not in _SYSTEMS:
            yield None
            return
        if name not in self._running:
            directory = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="moorage-"))) / name
            await (system := _SYSTEMS[name]()).start(self._stack, directory)
            self._running[name] = system
        try:
            await self._running[name].set_bystander(with_bystander)
            yield self._running[name]
        finally:
            await self._running[name].reset()
