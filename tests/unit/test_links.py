"""Bonds, VLANs, DHCP and SLAAC: which are refused, and what cloud-init makes of the others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
import yaml

from moorage.api.address_sets import AddressSet, Rendered
from moorage.controllers.address_sets.links import Links
from moorage.controllers.address_sets.render import Unrenderable, secret_data
from moorage.controllers.address_sets.rules import set_faults
from tests.manual.pages import blocks
from tests.support.tools import CLOUD_INITS

ROOT = Path(__file__).parents[2]
POOL = {"apiGroup": "example.com", "kind": "Pool", "name": "pool"}
MACS = [f"02:00:00:00:00:0{number}" for number in range(1, 7)]
NICS = [{"name": "eno1"}, {"name": "eno2"}]
BOND = {"name": "bond0", "bond": {"links": ["eno1", "eno2"], "mode": "active-backup"}}
LACP = {"links": ["eno1", "eno2"], "mode": "802.3ad", "xmitHashPolicy": "layer3+4", "parameters": {"miimon": 100}}
EXAMPLES = {
    "bonded": {
        "links": [
            *NICS,
            {"name": "eno3", "dhcp4": True, "routes": [{"to": "10.9.0.0/16", "via": "192.0.2.1", "metric": 50}]},
            {"name": "bond0", "bond": LACP},
            {"name": "storage", "vlan": {"link": "bond0", "id": 40}, "dhcp4": True, "mtu": 9000},
        ],
        "addresses": [
            {"name": "v4", "interface": "bond0", "vlan": 30, "defaultRoute": True, "dnsServers": ["10.0.0.2"]},
            {"name": "v6", "interface": "bond0", "routes": [{"to": "fd00:9::/48", "dnsServers": ["fd00:9::53"]}]},
        ],
    },
    "two bonds": {
        "links": [
            *NICS,
            {"name": "eno3"},
            {"name": "bond1", "bond": {"links": ["eno3"], "mode": "balance-rr"}, "macAddress": MACS[5], "slaac": True},
            BOND | {"dhcp6": True},
        ],
        "addresses": [{"name": "v6", "interface": "bond0"}],
    },
    "no links": {"addresses": [{"name": "v4", "interface": "eno1", "vlan": 5, "defaultRoute": True}]},
    "by MAC address": {"addresses": [{"name": "v4", "macAddress": MACS[0], "vlan": 5}]},
    "a long name made short": {
        "links": [{"name": "lan", "hostInterface": "enp175s0f0np0"}],
        "addresses": [{"name": "v4", "interface": "lan", "vlan": 100}],
    },
}


def set_of(links=(), addresses=()):
    spec = {"links": links, "addresses": [{"poolRef": POOL, **each} for each in addresses]}
    return msgspec.convert({"metadata": {"name": "node"}, "spec": spec}, AddressSet)


def network_data(links=(), addresses=(), **_):
    """Render for a host on which inspection has found every NIC."""
    address_set = set_of(links, addresses)
    assert set_faults(address_set) == []
    given = {
        name: Rendered(
            name, entry.pool_ref, *(("fd00::7", 64, "fd00::1") if name == "v6" else (f"10.0.{n}.7", 24, f"10.0.{n}.1"))
        )
        for n, (name, entry) in enumerate(address_set.entries.items())
    }
    nics = [each.id for each in Links(address_set.spec).devices.values() if each.is_a_nic]
    return json.loads(secret_data(address_set.spec, given, dict(zip(nics, MACS, strict=False)))["networkData"])


def examples_in_the_manual():
    for place, text in blocks("yaml"):
        for each in yaml.safe_load_all(text):
            if each.get("kind", "").startswith("AddressSet"):
                yield place, each["spec"].get("template", each["spec"])


@pytest.fixture(scope="module", params=CLOUD_INITS or [None], ids=lambda each: each and each.name)
def read_by_cloud_init(request, tmp_path_factory):
    if request.param is None:
        pytest.skip("cloud-init is not unpacked; .ci/fetch-cloud-init .venv/cloud-init does that")
    examples = {name: network_data(**each) for name, each in (EXAMPLES | dict(examples_in_the_manual())).items()}
    result = subprocess.run(
        [sys.executable, "-B", Path(__file__).with_name("cloud_init_reader.py")],
        input=json.dumps({"examples": examples, "nics": {MACS[0]: "ens1"}}),
        env=os.environ | {"PYTHONPATH": str(request.param)},
        cwd=tmp_path_factory.mktemp("cloud-init"),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_cloud_inits_schema_accepts_every_example(read_by_cloud_init):
    assert len(read_by_cloud_init) > len(EXAMPLES), "the manual has examples too"
    faults = {name: each["faults"] for name, each in read_by_cloud_init.items()}
    if None in faults.values():
        pytest.skip("this release of cloud-init has no schema for networks")
    assert faults == {name: [] for name in faults}


def test_cloud_init_makes_the_bond_its_vlans_and_dhcp(read_by_cloud_init):
    plan = read_by_cloud_init["bonded"]["netplan"]
    nics, (bond,), vlans = plan["ethernets"], plan["bonds"].values(), plan["vlans"]
    assert [nics[name]["match"]["macaddress"] for name in ("eno1", "eno2", "eno3")] == MACS[:3]
    assert [nics[name].get("mtu") for name in ("eno1", "eno2", "eno3")] == [9000, 9000, None]
    assert nics["eno3"]["dhcp4"]
    assert (bond["interfaces"], bond["macaddress"], bond["mtu"]) == (["eno1", "eno2"], MACS[0], 9000)
    assert bond["parameters"] == {"mode": "802.3ad", "transmit-hash-policy": "layer3+4", "mii-monitor-interval": 100}
    assert (bond["addresses"], bond["routes"]) == (["fd00::7/64"], [{"to": "fd00:9::/48", "via": "fd00::1"}])
    assert {name: (each["link"], each["id"]) for name, each in vlans.items()} == {
        "bond0.30": ("bond0", 30),
        "bond0.40": ("bond0", 40),
    }
    assert vlans["bond0.30"]["addresses"] == ["10.0.0.7/24"]
    assert vlans["bond0.30"]["routes"] == [{"to": "0.0.0.0/0", "via": "10.0.0.1"}]
    assert vlans["bond0.30"]["nameservers"]["addresses"] == ["10.0.0.2"]
    assert (vlans["bond0.40"]["dhcp4"], vlans["bond0.40"]["mtu"]) == (True, 9000)


def test_cloud_init_keeps_the_names_of_numbered_bonds_and_takes_router_advertisements(read_by_cloud_init):
    bonds = read_by_cloud_init["two bonds"]["netplan"]["bonds"]
    assert {name: each["interfaces"] for name, each in bonds.items()} == {"bond0": ["eno1", "eno2"], "bond1": ["eno3"]}
    assert (bonds["bond0"]["dhcp6"], bonds["bond0"]["accept-ra"], bonds["bond0"]["addresses"]) == (
        True,
        True,
        ["fd00::7/64"],
    )
    assert (bonds["bond1"]["macaddress"], bonds["bond1"]["dhcp6"]) == (MACS[5], True)


def test_cloud_init_names_each_vlan_within_fifteen_characters(read_by_cloud_init):
    vlans = {name: list(read_by_cloud_init[name]["netplan"]["vlans"]) for name in list(EXAMPLES)[2:]}
    assert vlans == {"no links": ["eno1.5"], "by MAC address": ["ens1.5"], "a long name made short": ["lan.100"]}


def test_a_route_of_a_link_with_dhcp_can_take_an_entrys_gateway():
    link = {"name": "eno1", "dhcp4": True, "routes": [{"to": "10.9.0.0/16", "gatewayOf": "v4", "metric": 5}]}
    (network,) = network_data([link], [{"name": "v4"}])["networks"]
    assert network["routes"] == [{"network": "10.9.0.0", "netmask": "255.255.0.0", "gateway": "10.0.0.1", "metric": 5}]


def bond(name, *links, **more):
    return {"name": name, "bond": {"links": links, "mode": "active-backup", **more}}


def vlan(name, link, number=5):
    return {"name": name, "vlan": {"link": link, "id": number}}


@pytest.mark.parametrize(
    ("links", "entry", "fault"),
    [
        ([NICS[0], BOND], None, "spec.links[1].bond.links: there is no link eno2"),
        ([vlan("v", "eno1")], None, "spec.links[0].vlan.link: there is no link eno1"),
        ([bond("a", "b"), vlan("b", "a")], None, "they form a cycle: a on b on a"),
        ([bond("a", "a")], None, "they form a cycle: a on a"),
        ([*NICS, BOND, bond("bond1", "eno2")], None, "eno2 is in bond0 already"),
        ([*NICS, BOND], {"interface": "eno1"}, "its addresses belong on that bond"),
        ([NICS[0] | {"dhcp4": True}, NICS[1], BOND], None, "its addresses belong on that bond"),
        ([*NICS, BOND], {"interface": "eno1", "vlan": 5}, "VLAN 5 belongs on that bond"),
        (NICS, {"interface": "bond0"}, "bond0, which is not declared as a bond"),
        ([NICS[0], vlan("a", "eno1"), vlan("b", "eno1")], None, "a is VLAN 5 of eno1 already"),
        ([NICS[0], vlan("eno1.5", "eno1", 6)], {"interface": "eno1", "vlan": 5}, "another link has that name"),
        ([NICS[0], NICS[0]], None, "two links are named eno1"),
        ([NICS[0], bond("b", "eno1") | vlan("b", "eno1")], None, "a link is a bond or a VLAN"),
        ([NICS[0], bond("b", "eno1", parameters={"mode": "x"})], None, "mode has a field of its own"),
        ([NICS[0], bond("b", "eno1", parameters={"lacp-rate": "fast"})], None, "as the kernel does"),
        ([NICS[0] | {"macAddress": MACS[0], "hostInterface": "eth0"}], None, "give only one of"),
        ([each | {"macAddress": MACS[0]} for each in NICS], None, "is given two names"),
        ([NICS[0] | {"mtu": 1500}, bond("b", "eno1") | {"mtu": 9000}], None, "the MTU of b, 9000, is above"),
        ([NICS[0] | {"routes": [{"to": "10.0.0.0/8", "via": "10.0.0.1"}]}], None, "it needs dhcp4"),
        ([NICS[0] | {"slaac": True, "routes": [{"to": "fd00::/8"}]}], None, "it needs via or gatewayOf"),
        ([], {"interface": "eno1", "routes": [{"to": "10.0.0.0/8", "gatewayOf": "x"}]}, "there is no entry x"),
        ([], {"interface": "enp175s0f0np0", "vlan": 100}, "cloud-init would name a VLAN enp175s0f0np0.100"),
    ],
)
def test_a_fault_in_the_links_is_named(links, entry, fault):
    (found,) = set_faults(set_of(links, [{"name": "v4", **entry}] if entry else []))
    assert fault in found.message


def test_slaac_beside_a_static_ipv6_address_is_not_rendered():
    with pytest.raises(Unrenderable, match="which cloud-init turns off"):
        network_data([{"name": "eno1", "slaac": True}], [{"name": "v6", "interface": "eno1"}])
