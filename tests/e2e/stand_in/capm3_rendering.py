"""What CAPM3 renders from a data template. Only names, Ethernet links and IPv4 addresses from pools are covered."""

import ipaddress

from tests.e2e.stand_in.bare_metal import NICS
from tests.e2e.stand_in.kinds import HOST_ANNOTATION, METAL3_POOLS


def pools_of(template):
    """Return a reference to each pool that the template takes an address from."""
    pools = [_metal3_pool(each["name"]) for each in template.spec.get("metaData", {}).get("ipAddressesFromPool", ())]
    pools += map(_pool_of, _networks(template.spec.get("networkData", {})))
    return list({each["name"]: each for each in pools}.values())


def _metal3_pool(name):
    return {"apiGroup": METAL3_POOLS.group, "kind": METAL3_POOLS.kind, "name": name}


def _pool_of(network):
    return _metal3_pool(network.get("ipAddressFromIPPool")) | network.get("fromPoolRef", {})


def _networks(wanted):
    return wanted.get("networks", {}).get("ipv4", ())


def _meta_data(wanted, metal3_machine, addresses):
    host = metal3_machine.metadata.annotations[HOST_ANNOTATION]
    names = {each["key"]: metal3_machine.name for each in wanted.get("objectNames", ())}
    names["providerid"] = f"{host}/{metal3_machine.name}"
    return names | {each["key"]: addresses[each["name"]]["address"] for each in wanted.get("ipAddressesFromPool", ())}


def _network_data(wanted, _metal3_machine, addresses):
    def link(each):
        mac = each["macAddress"].get("string") or NICS[each["macAddress"]["fromHostInterface"]]
        return {"id": each["id"], "type": each["type"], "mtu": each.get("mtu", 1500), "ethernet_mac_address": mac}

    def network(each):
        address = addresses[_pool_of(each)["name"]]
        netmask = str(ipaddress.ip_network(f"0.0.0.0/{address['prefix']}").netmask)
        given = {"ip_address": address["address"], "netmask": netmask}
        return {"id": each["id"], "link": each["link"], "type": "ipv4", "routes": [], **given}

    links = [link(each) for each in wanted.get("links", {}).get("ethernets", ())]
    return {"links": links, "networks": [network(each) for each in _networks(wanted)], "services": []}


RENDERERS = {"metaData": _meta_data, "networkData": _network_data}
