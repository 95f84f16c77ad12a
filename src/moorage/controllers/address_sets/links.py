"""Works out the links that a set declares and those that its entries imply, and what is wrong with them."""

import graphlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from moorage.api.address_sets import Content, Entry, Link
from moorage.kube.fields import SPEC, Field, FieldError
from moorage.kube.objects import Json

_USUAL_MTU = 1500
_LONGEST_DEVICE_NAME = 15
_PARAMETER = re.compile(r"[a-z][a-z0-9_]*")
_FIXED_PARAMETERS = ("links", "mode", "xmit_hash_policy")


@dataclass
class Device:
    id: str
    name: str | None
    """None for a NIC that is known by its MAC address alone, and keeps the name that the machine gives it."""
    mac: str | None = None
    mtu: int | None = None
    vlan_id: int | None = None
    below: tuple[str, ...] = ()
    """The ids of a bond's links, or of a VLAN's."""
    link: Link | None = None
    """As the set declares it."""

    @property
    def is_a_nic(self) -> bool:
        return not self.below

    @property
    def is_a_bond(self) -> bool:
        return bool(self.below) and self.vlan_id is None


class Links:
    def __init__(self, content: Content, path: Field = SPEC) -> None:
        """`path` is where the content is in its object, for the faults."""
        self.devices: dict[str, Device] = {}
        self.of_entry: dict[str, str] = {}
        self.faults: list[FieldError] = []
        self._content, self._path = content, path
        self._places = {link.name: path / "links" / index for index, link in enumerate(content.links)}
        for link in content.links:
            self._declare(link)
        self._add_entries()
        self.faults += self._reference_faults()
        if not self.faults:
            self.faults += self._use_faults()
            self._fit_mtus()

    def render(self, macs: Mapping[str, str]) -> list[Json]:
        """Return the links as network_data.json has them. `macs` has those that the spec does not spell out."""
        found: dict[str, str | None] = {}
        for device in self._from_the_bottom():
            found[device.id] = device.mac or macs.get(device.id) or next((found[each] for each in device.below), None)
        # Older releases of cloud-init ignore a bond's name, and number the bonds in their order.
        bonds = sorted(
            (each for each in self.devices.values() if each.is_a_bond), key=lambda each: (len(each.id), each.id)
        )
        others = (each for each in self.devices.values() if not each.is_a_bond)
        return [_rendered(each, found[each.id]) for each in (*bonds, *others)]

    def _error(self, message: str) -> FieldError:
        """Return an error that no single field is to blame for."""
        return FieldError(self._path, message)

    def _declare(self, link: Link) -> None:
        here = self._places[link.name]
        if link.name in self.devices:
            self.faults.append((here / "name").error(f"two links are named {link.name}"))
        if link.bond and link.vlan:
            self.faults.append(here.error("a link is a bond or a VLAN; for a VLAN on a bond, declare two links"))
        if link.type and (link.bond or link.vlan):
            self.faults.append((here / "type").error("only a NIC has a type"))
        if sum(map(bool, (link.mac_address, link.host_interface, link.mac_annotation))) > 1:
            self.faults.append(here.error("give only one of macAddress, hostInterface and macAnnotation"))
        parameters = link.bond.parameters if link.bond else {}
        for name in parameters:
            if name in _FIXED_PARAMETERS:
                self.faults.append(
                    (here / "bond" / "parameters").error(f"{name} has a field of its own, beside parameters")
                )
            elif not _PARAMETER.fullmatch(name) or name.startswith("bond_"):
                self.faults.append(
                    (here / "bond" / "parameters").error(f"write {name!r} as the kernel does, such as lacp_rate")
                )
        below = (link.vlan.link,) if link.vlan else link.bond.links if link.bond else ()
        mac, vlan_id = _lower(link.mac_address), link.vlan.id if link.vlan else None
        self.devices[link.name] = Device(link.name, link.name, mac, link.mtu, vlan_id, below, link)

    def _add_entries(self) -> None:
        """Entries that name one interface, by name or by MAC address, share a link."""
        names: dict[str, str] = {}
        named = [(each.mac, each.id) for each in self.devices.values() if each.is_a_nic]
        for entry in self._content.addresses:
            if (device := self.devices.get(entry.interface or "")) is None or device.is_a_nic:
                named.append((_lower(entry.mac_address), entry.interface or ""))
        for mac, name in named:
            if mac and name and names.setdefault(mac, name) != name:
                self.faults.append(self._error(f"{mac} is given two names, {names[mac]} and {name}"))
        for entry in (each for each in self._content.addresses if each.has_link):
            self.of_entry[entry.name] = self._device_of(entry, names).id

    def _device_of(self, entry: Entry, names: Mapping[str, str]) -> Device:
        mac = _lower(entry.mac_address)
        name = entry.interface or names.get(mac or "")
        port = name or (mac or "").replace(":", "")
        device = self.devices.setdefault(port, Device(port, name))
        if mac and device.mac not in (None, mac):
            self.faults.append(self._error(f"{port} is given two MAC addresses, {device.mac} and {mac}"))
        device.mac = device.mac or mac
        if entry.vlan:
            vlans = (each for each in self.devices.values() if (each.below, each.vlan_id) == ((port,), entry.vlan))
            implied = Device(f"{port}.{entry.vlan}", None, vlan_id=entry.vlan, below=(port,))
            device = next(vlans, None) or self.devices.setdefault(implied.id, implied)
            if (device.below, device.vlan_id) != (implied.below, implied.vlan_id):
                self.faults.append(
                    self._error(f"entry {entry.name} is on the VLAN {device.id}, but another link has that name")
                )
        if entry.mtu and device.mtu not in (None, entry.mtu):
            self.faults.append(self._error(f"{device.id} is given two MTUs, {device.mtu} and {entry.mtu}"))
        device.mtu = device.mtu or entry.mtu
        return device

    def _reference_faults(self) -> Iterator[FieldError]:
        for device in self.devices.values():
            for unknown in (each for each in device.below if device.link and each not in self._places):
                place = self._places[device.id]
                field = place / "bond" / "links" if device.is_a_bond else place / "vlan" / "link"
                yield field.error(f"there is no link {unknown}; add it to links")
            if self._content.links and not device.link and looks_like_a_bond(device):
                yield (self._path / "links").error(f"an entry is on {device.id}, which is not declared as a bond")
        try:
            graphlib.TopologicalSorter({each.id: each.below for each in self.devices.values()}).prepare()
        except graphlib.CycleError as cycle:
            yield (self._path / "links").error(f"they form a cycle: {' on '.join(reversed(cycle.args[1]))}")

    def _use_faults(self) -> Iterator[FieldError]:
        """Find the links that are used in ways that the kernel would not allow."""
        bond_of: dict[str, str] = {}
        for bond in (each for each in self.devices.values() if each.is_a_bond):
            for member in bond.below:
                if member in bond_of:
                    yield (self._places[bond.id] / "bond" / "links").error(f"{member} is in {bond_of[member]} already")
                bond_of[member] = bond.id
        vlans: dict[tuple[str, int], str] = {}
        for device in self.devices.values():
            link = device.link
            error = self._places[device.id].error if device.id in self._places else self._error
            has_addresses = device.id in self.of_entry.values() or (link and (link.dhcp4 or link.dhcp6 or link.slaac))
            if has_addresses and device.id in bond_of:
                yield error(f"{device.id} is in {bond_of[device.id]}, so its addresses belong on that bond")
            if device.vlan_id is None:
                continue
            (parent,) = device.below
            if parent in bond_of:
                yield error(f"{parent} is in {bond_of[parent]}, so VLAN {device.vlan_id} belongs on that bond")
            if vlans.setdefault((parent, device.vlan_id), device.id) != device.id:
                yield error(f"{vlans[parent, device.vlan_id]} is VLAN {device.vlan_id} of {parent} already")
            if len(name := self._device_name(device) or "") > _LONGEST_DEVICE_NAME:
                yield error(
                    f"cloud-init would name a VLAN {name}, but Linux allows {_LONGEST_DEVICE_NAME} "
                    f"characters. Give {parent} a shorter name, and say which NIC it is by macAddress or hostInterface"
                )

    def _device_name(self, device: Device) -> str | None:
        """cloud-init names a VLAN after its link, whatever name it is given."""
        if device.vlan_id is None:
            return device.name
        parent = self._device_name(self.devices[device.below[0]])
        return parent and f"{parent}.{device.vlan_id}"

    def _fit_mtus(self) -> None:
        """Raise each link's MTU to the largest of those that are built on it, unless it has one of its own."""
        given = {each.id for each in self.devices.values() if each.mtu}
        for device in reversed(self._from_the_bottom()):
            for lower in (self.devices[each] for each in device.below):
                if lower.id not in given and (device.mtu or 0) > (lower.mtu or _USUAL_MTU):
                    lower.mtu = device.mtu
                elif lower.id in given and (device.mtu or 0) > (lower.mtu or 0):
                    self.faults.append(
                        self._error(f"the MTU of {device.id}, {device.mtu}, is above that of {lower.id}, {lower.mtu}")
                    )

    def _from_the_bottom(self) -> list[Device]:
        order = graphlib.TopologicalSorter({each.id: each.below for each in self.devices.values()}).static_order()
        return [self.devices[each] for each in order]


def looks_like_a_bond(device: Device) -> bool:
    return device.is_a_nic and not device.mac and re.fullmatch(r"bond\d+", device.id) is not None


def _lower(mac: str | None) -> str | None:
    return mac.lower() if mac else None


def _rendered(device: Device, mac: str | None) -> Json:
    """The keys are in the order of the first release, so that a Secret that it wrote is not written again."""
    link, mtu = device.link, {"mtu": device.mtu} if device.mtu else {}
    if device.vlan_id:
        # cloud-init fails on a VLAN without a MAC address's key, but takes null.
        vlan = {"id": device.id, "type": "vlan", "vlan_link": device.below[0], "vlan_id": device.vlan_id}
        return vlan | mtu | {"vlan_mac_address": mac}
    bond = link.bond if link else None
    rendered: Json = {"id": device.id, "type": "bond" if bond else (link and link.type) or "phy"}
    rendered |= ({"name": device.name} if device.name else {}) | ({"ethernet_mac_address": mac} if mac else {}) | mtu
    if bond:
        policy = {"xmit_hash_policy": bond.xmit_hash_policy} if bond.xmit_hash_policy else {}
        options = {"links": list(bond.links), "mode": bond.mode} | policy | dict(sorted(bond.parameters.items()))
        rendered |= {f"bond_{name}": value for name, value in options.items()}
    return rendered
