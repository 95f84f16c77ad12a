"""The kit, on the real servers and on the simulator's."""

import asyncio
import threading

import pytest

from moorage.backends.netbox import NetBox
from moorage.backends.neutron import Neutron
from moorage.backends.remote import Remote, hub
from moorage.testing import BackendCase, BackendConformance
from tests.sim import hub as hub_in_memory
from tests.support.hub import HUB_NAMESPACE, remote_spec
from tests.support.tester import GLOBAL_POOL


class TestNeutron(BackendConformance):
    @pytest.fixture
    async def case(self, system):
        await system.leave_room_for(4)
        # Straight to the servers: the kit blocks, and the proxies run on this thread.
        right = system.direct_secret()["clouds.yaml"]
        wrong = right.replace(system.credential, "wrong")
        return BackendCase(Neutron, system.spec(), {"clouds.yaml": right}, {"clouds.yaml": wrong})


@pytest.mark.netbox
class TestNetBox(BackendConformance):
    @pytest.fixture
    def dialect(self):
        return "netbox"

    @pytest.fixture(
        params=[
            "a prefix",
            pytest.param("a range in a VRF that accepts duplicates, with a token field", marks=pytest.mark.nightly),
        ]
    )
    async def case(self, system, request):
        spec = system.spec()
        if request.param == "a prefix":
            await system.leave_room_for(5)
        else:
            vrf = await system.make("ipam/vrfs", name="lab", enforce_unique=False)
            await system.make("ipam/ip-ranges", start_address="10.30.0.0/24", end_address="10.30.0.6/24", vrf=vrf["id"])
            await system.token_field("moorage_token")
            spec |= {"prefix": "", "range": "10.30.0.0-10.30.0.6", "vrf": "lab", "tokenField": "moorage_token"}
        direct = {"url": system.netbox.url}
        return BackendCase(NetBox, spec, system.secret() | direct, system.wrong_secret() | direct)


@pytest.mark.simulated
class TestNeutronInMemory(TestNeutron):
    pass


@pytest.mark.simulated
class TestNetBoxInMemory(BackendConformance):
    @pytest.fixture
    def dialect(self):
        return "netbox"

    @pytest.fixture
    async def case(self, system):
        await system.leave_room_for(5)
        direct = system.direct_secret()
        return BackendCase(NetBox, system.spec(), direct, system.wrong_secret() | {"url": direct["url"]})


@pytest.mark.netbox
class TestNetBoxBlocks(BackendConformance):
    @pytest.fixture
    def dialect(self):
        return "netbox"

    @pytest.fixture
    async def case(self, system):
        direct = system.direct_secret()
        wrong = system.wrong_secret() | {"url": direct["url"]}
        return BackendCase(NetBox, system.spec(), direct, wrong, prefix_length=27)


@pytest.mark.simulated
class TestNetBoxBlocksInMemory(BackendConformance):
    dialect, case = TestNetBoxBlocks.dialect, TestNetBoxBlocks.case


@pytest.mark.simulated(also_real=True)
class TestRemote(BackendConformance):
    @pytest.fixture
    def dialect(self):
        return "in-cluster"

    @pytest.fixture(params=[None, 30], ids=["addresses", "blocks"])
    async def case(self, servers, site, operator, loop, monkeypatch, request):
        turn = threading.Lock()

        def run(coroutine):
            """The kit blocks, and the hub's operator is on the loop. So it runs whenever the backend waits."""
            with turn:
                return loop.run_until_complete(coroutine)

        monkeypatch.setattr(hub, "sleep", lambda seconds: run(asyncio.sleep(seconds)))
        monkeypatch.setattr(hub_in_memory, "block_on", run)
        addresses = "10.0.0.16-10.0.0.35" if request.param else "10.0.0.16-10.0.0.20"
        pool = await site.user.within(HUB_NAMESPACE).pool("lan", addresses, kind=GLOBAL_POOL, gateway="10.0.0.1")
        way = await servers.way_to(site.plane)
        await site.rest()
        return BackendCase(Remote, remote_spec(pool), way.direct_secret(), way.direct_secret("wrong"), request.param)
