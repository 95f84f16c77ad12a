"""What makes a pool invalid, and how it says so."""

import pytest

from tests.support.pools import read


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"addresses": []}, "spec.addresses: list at least one"),
        ({"addresses": ["10.0.0.5", "10.0.1.5"]}, "spec.addresses[1]: '10.0.1.5' lies outside 10.0.0.0/24"),
        ({"addresses": ["10.0.0.5", "2001:db8::5"]}, "spec.addresses[1]: '2001:db8::5' is not IPv4"),
        ({"excludedAddresses": ["2001:db8::5"]}, "spec.excludedAddresses[0]: '2001:db8::5' is not IPv4"),
        ({"excludedAddresses": [""]}, "spec.excludedAddresses[0]: '' is not an IP address"),
        ({"gateway": "fe80::1"}, "spec.gateway: 'fe80::1' is not IPv4"),
        ({"gateway": "10.0.0.1/24"}, "spec.gateway: '10.0.0.1/24' is not an IP address"),
        ({"prefix": 64}, "spec.prefix: 64 is not an IPv4 prefix length"),
        ({"annotations": {"ipam.moorage.dev/draining": "10.0.0.5,oops"}}, "draining[1]: 'oops'"),
        ({"annotations": {"ipam.moorage.dev/reuse-delay": "60"}}, "'60' is not a duration"),
        ({"annotations": {"ipam.moorage.dev/reuse-delay": "-1m"}}, "'-1m' is not a duration"),
    ],
)
def test_an_invalid_address_pool_names_the_entry_at_fault(change, fault):
    pool = read("InClusterIPPool", **{"addresses": ["10.0.0.5"], "prefix": 24} | change)
    assert pool.layout is None
    assert fault in "; ".join(map(str, pool.errors))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"prefixes": []}, "spec.prefixes: list at least one"),
        ({"prefixes": ["10.0.0.0/8"]}, "spec.prefixes[0]: '10.0.0.0/8' is not IPv6"),
        ({"prefixes": ["2001:db8::1/48"]}, "has host bits set; its network is 2001:db8::/48"),
        ({"prefixes": ["2001:db8::/80"]}, "is smaller than one /64 block"),
        ({"prefixes": ["2001:db8::"]}, "is not a CIDR"),
        ({"gateway": "10.0.0.1"}, "spec.gateway: '10.0.0.1' is not IPv6"),
        ({"excludedPrefixes": ["10.0.0.0/8"]}, "spec.excludedPrefixes[0]: '10.0.0.0/8' is not IPv6"),
    ],
)
def test_an_invalid_prefix_pool_names_the_entry_at_fault(change, fault):
    pool = read("InClusterPrefixPool", **{"prefixes": ["2001:db8::/48"]} | change)
    assert pool.layout is None
    assert fault in "; ".join(map(str, pool.errors))


def test_all_faults_are_named_at_once():
    pool = read("InClusterIPPool", addresses=["one", "10.0.0.5", "three"], prefix=24, gateway="none")
    assert [str(error.field) for error in pool.errors] == [
        "spec.addresses[0]",
        "spec.addresses[2]",
        "spec.gateway",
    ]


@pytest.mark.parametrize(
    ("entry", "prefix", "size"),
    [
        ("10.0.0.0/30", 30, 2),
        ("10.0.0.0/31", 31, 2),
        ("10.0.0.0/32", 32, 1),
        ("2001:db8::/126", 126, 3),
        ("2001:db8::/127", 127, 2),
        ("2001:db8::/128", 128, 1),
    ],
)
def test_only_subnets_of_four_or_more_have_reserved_addresses(entry, prefix, size):
    assert read("InClusterIPPool", addresses=[entry], prefix=prefix).layout.size == size


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"namePrefix": "Net_1"}, "spec.namePrefix: 'Net_1' cannot begin an object's name"),
        ({"pools": [{}]}, "spec.pools[0]: give it a start or a subnet"),
        ({"pools": [{"start": "10.0.0.1", "end": "2001:db8::1"}]}, "mix IPv4 and IPv6"),
        ({"pools": [{"subnet": "10.0.0.0"}]}, "spec.pools[0].subnet: '10.0.0.0' is not a CIDR"),
        ({"pools": [{"start": "10.0.0.1", "prefix": 64}]}, "spec.pools[0].prefix: 64 is not an IPv4 prefix"),
        ({"dnsServers": ["dns.example.com"]}, "spec.dnsServers[0]: 'dns.example.com' is not an IP address"),
        ({"preAllocations": {"a": "10.0.0.5", "b": "::ffff:10.0.0.5"}}, "is also pre-allocated to 'a'"),
    ],
)
def test_an_invalid_metal3_pool_names_the_entry_at_fault(change, fault):
    pool = read("IPPool", **{"namePrefix": "net", "pools": [{"start": "10.0.0.1"}], "prefix": 24} | change)
    assert pool.layout is None
    assert fault in "; ".join(map(str, pool.errors))


@pytest.mark.parametrize(
    ("change", "size", "warning"),
    [
        ({"pools": [{"end": "10.0.0.9"}]}, 0, "yields nothing: give it a start"),
        ({"pools": [{"start": "10.1.0.1", "subnet": "10.0.0.0/24"}]}, 0, "its start is outside its subnet"),
        ({"pools": [{"subnet": "10.0.0.0/28", "end": "10.0.0.9"}]}, 15, "end has no effect without a start"),
        ({"pools": [{"subnet": "10.0.0.0/28"}], "prefix": 0}, 14, "has a prefix"),
        ({"pools": [{"subnet": "2001:db8::/32"}], "prefix": 64}, 4096 * (2**64 - 1), "only its first 4096 /64"),
        ({"gateway": "10.9.0.1"}, 254, "its gateway 10.9.0.1 is outside its subnet"),
        ({"gateway": "10.0.0.1", "preAllocations": {"a": "10.0.0.1"}}, 253, "is a gateway, network or broadcast"),
    ],
)
def test_an_odd_metal3_pool_that_its_provider_accepts_is_served_with_a_warning(change, size, warning):
    pool = read("IPPool", **{"namePrefix": "net", "pools": [{"start": "10.0.0.1"}], "prefix": 24} | change)
    assert pool.layout.size == size
    assert warning in "; ".join(map(str, pool.warnings))
