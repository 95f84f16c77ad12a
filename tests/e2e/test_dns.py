"""Names in a real DNS server, through the real external-dns."""

import os

import pytest

from tests.e2e import name_server, specs
from tests.e2e.lab import WORKERS
from tests.e2e.name_server import REVERSE_ZONE, VARIABLES, ZONE, NameServer
from tests.e2e.stand_in.kinds import CLUSTERS, SET_TEMPLATES
from tests.support.dns import in_zone

pytestmark = [
    pytest.mark.slow,
    pytest.mark.nightly,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not all(map(os.environ.get, VARIABLES)), reason=f"needs {', '.join(VARIABLES)}"),
]


async def test_names_resolve_both_ways_follow_a_rollout_and_go_with_the_cluster(lab, tmp_path):
    async def zones_have(expected):
        async def resolves():
            for name, address in expected.items():
                if (await dns.ask(name, "A"), await dns.ask("-x", address)) != ([address], [name]):
                    return False
            # Each address has its name and its reverse name, and external-dns marks each with a TXT record.
            return len(await dns.names() - {ZONE, f"ns.{ZONE}", REVERSE_ZONE}) == 4 * len(expected)

        await lab.until(resolves, f"the zones to have just {expected}")

    def names_of(boots):
        return {f"{boot.machine}.{ZONE}": boot.addresses[0] for boot in boots}

    await lab.plane.install(name_server.definitions())
    async with NameServer(tmp_path).running(lab.plane) as dns:
        await lab.build(hosts=2, addresses=4)
        await lab.api.patch(lab.pool_kind, await lab.get(lab.pool_kind, specs.POOL), metadata=in_zone(ZONE))
        cluster = await lab.get(CLUSTERS, specs.CLUSTER)
        entry = {"name": "vip", "poolRef": specs.reference(lab.pool_kind, specs.POOL), "role": "ControlPlaneEndpoint"}
        await lab.create(
            SET_TEMPLATES,
            "net",
            spec={"target": {"kind": "Cluster", "selector": {}}, "template": {"addresses": [entry]}},
        )
        endpoint = {f"api.{specs.CLUSTER}.{ZONE}": await lab.until_bound(f"{specs.CLUSTER}-net-vip")}
        await lab.deploy(2)
        before = names_of(await lab.running(2))
        await zones_have(endpoint | before)

        after = names_of(await lab.roll(specs.metal3_machine(specs.WORKER_HOSTS, data_template=WORKERS)))
        assert (len(after), after.keys() & before.keys()) == (2, set())
        await zones_have(endpoint | after)

        await lab.api.delete(CLUSTERS, cluster)
        await zones_have({})
        assert await dns.names() == {ZONE, f"ns.{ZONE}", REVERSE_ZONE}
