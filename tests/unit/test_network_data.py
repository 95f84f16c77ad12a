"""What a set's entries come to in network_data.json, and which of them are refused."""

import json

import msgspec
import pytest

from moorage.api.address_sets import AddressSet, Rendered
from moorage.controllers.address_sets.render import Unrenderable, secret_data
from moorage.controllers.address_sets.rules import set_faults
from moorage.kube.selectors import LabelSelector

POOL = {"apiGroup": "example.com", "kind": "Pool", "name": "pool"}
GIVEN = {
    "a": ("10.0.0.7", 24, "10.0.0.1"),
    "b": ("2001:DB8::0007", 64, "fe80::1"),
    "c": ("10.0.2.7", 23, "10.0.2.1"),
    "no": ("192.0.2.9", 32, None),
}


def set_of(**entries):
    addresses = [{"name": name, "poolRef": POOL, **fields} for name, fields in entries.items()]
    return msgspec.convert({"metadata": {"name": "node"}, "spec": {"addresses": addresses}}, AddressSet)


def render(**entries):
    address_set = set_of(**entries)
    assert set_faults(address_set) == []
    given = {name: Rendered(name, entry.pool_ref, *GIVEN[name]) for name, entry in address_set.entries.items()}
    return {key: json.loads(text) for key, text in secret_data(address_set.spec, given, {}).items()}


def test_links_vlans_both_families_routes_and_dns():
    data = render(
        a={"interface": "eno1", "macAddress": "52:54:00:AA:BB:01", "defaultRoute": True, "dnsServers": ["10.0.0.2"]},
        b={"macAddress": "52:54:00:aa:bb:01", "defaultRoute": True, "dnsServers": ["2001:DB8::2", "10.0.0.2"]},
        c={
            "interface": "eno2",
            "vlan": 30,
            "mtu": 9000,
            "routes": [{"to": "10.9.1.1/16"}, {"to": "0.0.0.0/1", "via": "10.0.2.2"}],
        },
        no={},
    )
    assert data["metaData"] == {"a": "10.0.0.7", "b": "2001:DB8::0007", "c": "10.0.2.7", "no": "192.0.2.9"}
    network = data["networkData"]
    assert network["links"] == [
        {"id": "eno1", "type": "phy", "name": "eno1", "ethernet_mac_address": "52:54:00:aa:bb:01"},
        {"id": "eno2", "type": "phy", "name": "eno2", "mtu": 9000},
        {"id": "eno2.30", "type": "vlan", "vlan_link": "eno2", "vlan_id": 30, "vlan_mac_address": None, "mtu": 9000},
    ]
    assert [[each[key] for key in ("id", "type", "link", "ip_address", "netmask")] for each in network["networks"]] == [
        ["a", "ipv4", "eno1", "10.0.0.7", "255.255.255.0"],
        ["b", "ipv6", "eno1", "2001:db8::7", "ffff:ffff:ffff:ffff::"],
        ["c", "ipv4", "eno2.30", "10.0.2.7", "255.255.254.0"],
    ]
    assert [[tuple(route.values()) for route in each["routes"]] for each in network["networks"]] == [
        [("0.0.0.0", "0.0.0.0", "10.0.0.1")],
        [("::", "::", "fe80::1")],
        [("10.9.0.0", "255.255.0.0", "10.0.2.1"), ("0.0.0.0", "128.0.0.0", "10.0.2.2")],
    ]
    assert network["services"] == [{"type": "dns", "address": each} for each in ("10.0.0.2", "2001:db8::2")]


def test_an_interface_known_only_by_its_mac_address_keeps_the_name_that_the_machine_gives_it():
    links = render(a={"macAddress": "52:54:00:aa:bb:01", "vlan": 5})["networkData"]["links"]
    assert "name" not in links[0]
    assert (links[1]["vlan_link"], links[1]["vlan_mac_address"]) == (links[0]["id"], "52:54:00:aa:bb:01")


def test_a_default_route_can_be_written_out_in_either_family():
    routes = {"a": {"to": "0.0.0.0/0", "via": "10.0.0.3"}, "b": {"to": "::/0", "via": "fe80::2"}}
    data = render(**{name: {"interface": "eno1", "routes": [route]} for name, route in routes.items()})
    assert [each["routes"][0]["netmask"] for each in data["networkData"]["networks"]] == ["0.0.0.0", "::"]


ENO1, MAC = {"interface": "eno1"}, {"macAddress": "52:54:00:aa:bb:01"}


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        ({"a": {"vlan": 5}}, "need an interface or a macAddress"),
        ({"a": ENO1 | {"dnsServers": ["dns.example.com"]}}, "spec.addresses[0].dnsServers[0]"),
        ({"a": ENO1 | {"routes": [{"to": "10.0.0.0"}]}}, "routes[0].to"),
        ({"a": ENO1 | {"routes": [{"to": "10.0.0.0/8", "via": ""}]}}, "routes[0].via"),
        ({"a": {"requestedAddress": "10.0.0"}}, "requestedAddress"),
        ({"a": ENO1 | {"mtu": 1500}, "c": ENO1 | {"mtu": 9000}}, "two MTUs"),
        ({"a": ENO1 | {"mtu": 1500}, "c": ENO1 | {"mtu": 9000, "vlan": 5}}, "above that of eno1"),
        ({"a": ENO1 | MAC, "c": ENO1 | {"macAddress": "52:54:00:aa:bb:02"}}, "two MAC addresses"),
        ({"a": ENO1 | MAC, "c": MAC | {"interface": "eno2"}}, "two names"),
    ],
)
def test_a_fault_in_the_entries_is_named(entries, fault):
    (found,) = set_faults(set_of(**entries))
    assert fault in found.message


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"a": ENO1 | {"defaultRoute": True}, "c": ENO1 | {"defaultRoute": True}}, "both have the IPv4 default route"),
        ({"no": ENO1 | {"defaultRoute": True}}, "its pool gives no gateway"),
        ({"b": ENO1 | {"routes": [{"to": "10.0.0.0/8"}]}}, "its address is IPv6"),
    ],
)
def test_a_route_that_the_address_does_not_allow_is_not_rendered(entries, cause):
    with pytest.raises(Unrenderable, match=cause):
        render(**entries)


@pytest.mark.parametrize(
    ("operator", "values", "matching"),
    [("In", ["a"], ["a"]), ("NotIn", ["a"], ["b", None]), ("Exists", [], ["a", "b"]), ("DoesNotExist", [], [None])],
)
def test_a_selector_reads_as_in_kubernetes(operator, values, matching):
    requirement = {"key": "rack", "operator": operator, "values": values}
    selector = msgspec.convert({"matchExpressions": [requirement]}, LabelSelector)
    assert [rack for rack in ("a", "b", None) if selector.matches({"rack": rack} if rack else {})] == matching
