"""IPPools in the shapes that people really write."""

import pytest

from moorage.kube import errors
from tests.support.pools import read

pytestmark = pytest.mark.simulated

ACCEPTED = {
    "three entries, one with host bits": (
        {
            "pools": [
                {"start": "192.168.50.10", "end": "192.168.50.30", "prefix": 25, "gateway": "192.168.50.1"},
                {"subnet": "192.168.51.1/26"},
                {"subnet": "192.168.51.128/25"},
            ],
            "prefix": 24,
            "gateway": "192.168.51.1",
            "preAllocations": {"kept": "192.168.50.12"},
        },
        209,
        ["192.168.50.10/25", "192.168.50.11/25", "192.168.50.13/25"],
        ["192.168.51.255", "192.168.51.1"],
    ),
    "a subnet wider than the prefix, with the gateway in it": (
        {"pools": [{"subnet": "192.168.52.0/24"}], "prefix": 25, "gateway": "192.168.52.1"},
        251,
        ["192.168.52.2/25", "192.168.52.3/25", "192.168.52.4/25"],
        ["192.168.52.1", "192.168.52.127", "192.168.52.128", "192.168.52.255"],
    ),
    "a pre-allocation spelt with padding": (
        {
            "pools": [{"start": "2001:db8:54:a303::4", "end": "2001:db8:54:a303::9"}],
            "prefix": 64,
            "gateway": "2001:db8:54:a303::1",
            "preAllocations": {"kept": "2001:db8:54:a303::0005"},
        },
        6,
        ["2001:db8:54:a303::4/64", "2001:db8:54:a303::6/64", "2001:db8:54:a303::7/64"],
        ["2001:db8:54:a303::5"],
    ),
    "a start alone": (
        {"pools": [{"start": "192.168.60.10"}], "prefix": 24},
        245,
        ["192.168.60.10/24", "192.168.60.11/24", "192.168.60.12/24"],
        ["192.168.60.255", "192.168.61.1"],
    ),
}

RANGE = {"start": "192.168.56.10", "end": "192.168.56.15", "subnet": "192.168.56.0/24"}
INVALID = {
    "one address kept for two claims": (
        {"pools": [RANGE], "preAllocations": {"a": "192.168.56.10", "b": "192.168.56.10", "c": "192.168.56.11"}},
        ["spec.preAllocations['b']: '192.168.56.10' is also pre-allocated to 'a'"],
    ),
    "pre-allocations in the subnet but not the range": (
        {"pools": [RANGE], "preAllocations": {"Host-10": "192.168.56.9", "Host-9": "192.168.56.8"}},
        ["['Host-10']: '192.168.56.9' is out of range", "['Host-9']: '192.168.56.8' is out of range"],
    ),
    "a reversed range": (
        {"pools": [{"start": "192.168.59.149", "end": "192.168.59.140"}]},
        ["spec.pools[0]: start '192.168.59.149' is above end '192.168.59.140'"],
    ),
}


@pytest.fixture
def dialect():
    return "metal3"


@pytest.mark.parametrize("shape", ACCEPTED)
async def test_the_pool_is_served(user, operator, shape):
    spec, size, first, never = ACCEPTED[shape]
    await user.cluster()
    pool = await user.pool(clusterName="cluster", **spec)
    for number, expected in enumerate(first):
        address = await user.bind(f"node-{number}", pool)
        assert f"{address}/{(await user.address_object(f'node-{number}'))['spec']['prefix']}" == expected
    assert read("IPPool", **pool["spec"]).layout.size == size
    await user.counts_become(pool, total=size, used=3, free=size - 3 - len(spec.get("preAllocations", {})))
    for number, address in enumerate(never):
        await user.claim(f"asks-{number}", pool, {"annotations": {"ipAddress": address}})
        assert "Requested IP not available" in await user.waiting(f"asks-{number}")
    for name, address in spec.get("preAllocations", {}).items():
        assert await user.bind(name, pool) == address.replace("0005", "5")


@pytest.mark.parametrize("shape", INVALID)
async def test_a_stored_invalid_pool_names_its_faults_and_gives_nothing(user, operator, shape):
    spec, faults = INVALID[shape]
    pool = await user.pool(**spec)
    said = [await user.complaint(pool, "InvalidSpec")]
    for name in "ab":
        await user.claim(name, pool)
        said.append(await user.waiting(name))
    assert [fault for fault in faults for message in said if fault not in message] == []
    assert await user.records() == {}


@pytest.mark.real
async def test_a_missing_name_prefix_and_a_malformed_gateway_are_each_named(user):
    entry = {"start": "2001:0db8:0055:0000:0000:7b2e::10", "gateway": "12001:0db8:0055:0000:0000:7b2e::1"}
    spec = {"pools": [entry, {"subnet": "2001:0db8:0055:0000:0000:7b2d::/96"}], "prefix": 96}
    with pytest.raises(errors.Refused, match=r"spec\.namePrefix: Required"):
        await user.create("IPPool", "pool", spec=spec)
    assert [str(error.field) for error in read("IPPool", **spec).errors] == [
        "spec.namePrefix",
        "spec.pools[0].gateway",
    ]
