"""AddressSet, and the notes that tie a set to its claims and its Secret."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from moorage.addresses import AddressError, Block, parse_address, subnet_of
from moorage.api import keys
from moorage.api.meta import AnnotationValue, Movable, read_annotation
from moorage.api.references import Assignment, PoolKey, PoolRef
from moorage.kube.conditions import Condition, Conditions, condition_of
from moorage.kube.objects import Json, KubeObject, Model, ObjectKey, OwnerReference, Resource

MOST_ENTRIES = 256
LONGEST_NAME = 253
HOST_WIRED = "HostWired"
CONTROL_PLANE_ENDPOINT = "ControlPlaneEndpoint"
MAC = "^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$"

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = {"maxLength": LONGEST_NAME, "pattern": rf"^{_LABEL}(\.{_LABEL})*$"}
_ADDRESS = {"maxLength": 49}
_INTERFACE = "^[!-.0-9;-~]{1,15}$"
_Interface = Annotated[str, Meta(extra_json_schema={"pattern": _INTERFACE})]
_Address = Annotated[str, Meta(extra_json_schema=_ADDRESS)]


def described(description: str, schema: Json | None = None, **more: object) -> Meta:
    return Meta(description=description, extra_json_schema=(schema or {}) | more)


class Route(Model):
    to: Annotated[str, described("The destination, as a CIDR.", _ADDRESS)]
    via: Annotated[str | None, described("Default: the pool's gateway.", _ADDRESS)] = None
    gateway_of: Annotated[str | None, described("Route through this entry's gateway instead.", maxLength=63)] = None
    metric: Annotated[int | None, described("Among routes to one place, the lowest wins.", minimum=0)] = None
    dns_servers: Annotated[tuple[_Address, ...], described("Resolvers that it reaches.", maxItems=16)] = ()


class Bond(Model):
    links: Annotated[tuple[_Interface, ...], described("The links that it joins.", minItems=1, maxItems=64)]
    mode: Literal["balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"]
    xmit_hash_policy: Literal["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4"] | None = None
    parameters: Annotated[
        dict[str, Any], described("Further options of the kernel's bonding driver. SUSE needs miimon.")
    ] = {}


class Vlan(Model):
    link: Annotated[_Interface, described("The link that it is on.")]
    id: Annotated[int, described("The tag.", minimum=1, maximum=4094)]


class Link(Model):
    """A NIC, or with `bond` or `vlan` a link that is built on others."""

    name: Annotated[_Interface, described("The device's name. cloud-init renames the NIC that has its MAC address.")]
    mac_address: Annotated[
        str | None,
        described("Default: that of the host's NIC of this name, or of a bond's or VLAN's first link.", pattern=MAC),
    ] = None
    host_interface: Annotated[
        str | None, described("Take the MAC address from this NIC in the host's inspection data.", maxLength=253)
    ] = None
    mac_annotation: Annotated[
        str | None, described("Take the MAC address from this annotation of the set's owner.", maxLength=317)
    ] = None
    type: Annotated[
        Literal["phy", "bridge", "dvs", "hw_veb", "hyperv", "ovs", "tap", "vhostuser", "vif"] | None,
        described("What network_data.json calls a NIC. Default: phy."),
    ] = None
    mtu: Annotated[int | None, described("Default: the largest of the links on it.", minimum=68, maximum=65535)] = None
    dhcp4: bool = False
    dhcp6: bool = False
    slaac: Annotated[bool, described("Beside a static IPv6 address it needs dhcp6, or cloud-init turns it off.")] = (
        False
    )
    routes: Annotated[tuple[Route, ...], described("Routes beside those that DHCP or SLAAC gives.", maxItems=64)] = ()
    bond: Bond | None = None
    vlan: Annotated[Vlan | None, described("For a static address, the entry's own vlan is enough.")] = None


class Entry(Model):
    name: Annotated[
        str, described("The key in metaData, and the end of the claim's name.", maxLength=63, pattern=f"^{_LABEL}$")
    ]
    pool_ref: PoolRef
    requested_address: Annotated[
        str | None, described("This address or none. The pool's provider must honour requests.", _ADDRESS)
    ] = None
    interface: Annotated[
        str | None,
        described("With neither this nor macAddress, the entry is not in networkData.", pattern=_INTERFACE),
    ] = None
    mac_address: Annotated[str | None, described("The interface's.", pattern=MAC)] = None
    vlan: Annotated[
        int | None, described("Puts the address on this VLAN of the interface.", minimum=1, maximum=4094)
    ] = None
    mtu: Annotated[
        int | None, described("Of the VLAN if there is one, else of the interface.", minimum=68, maximum=65535)
    ] = None
    default_route: Annotated[
        bool, described("Route all else through the pool's gateway. One entry of each IP version can have it.")
    ] = False
    routes: Annotated[tuple[Route, ...], described("Further routes.", maxItems=64)] = ()
    dns_servers: Annotated[tuple[_Address, ...], described("Added to the machine's resolvers.", maxItems=16)] = ()
    dns_from_pool: Annotated[
        bool | None, described("Add an IPPool's DNS servers too. Default: true in a set that has links.")
    ] = None
    prefix_length: Annotated[
        int | None,
        described(
            "Ask for an aligned block of this length. It cannot have a link, and metaData has it as a CIDR.",
            minimum=1,
            maximum=128,
        ),
    ] = None
    dns_name: Annotated[
        str | None,
        described(
            "The address's name in its pool's DNS zone. Only one set can have it. Default: the Machine's.",
            maxLength=254,
        ),
    ] = None
    role: Annotated[
        Literal["ControlPlaneEndpoint"] | None,
        described("In a template: give this address to each new OpenStackCluster, as its API server's floating IP."),
    ] = None

    @property
    def has_link(self) -> bool:
        return bool(self.interface or self.mac_address)


_BY_NAME = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "maxItems": MOST_ENTRIES}


class Content(Model):
    """The part of a set's spec that a template gives."""

    addresses: Annotated[tuple[Entry, ...], described("One claim is made for each.", _BY_NAME)] = ()
    wire_host: Annotated[bool, described("Name the Secret in the BareMetalHost that owns the set. Default: true.")] = (
        True
    )
    links: Annotated[tuple[Link, ...], described("NICs, bonds and VLANs, and which have DHCP or SLAAC.", _BY_NAME)] = ()

    @property
    def content(self) -> "Content":
        return Content(self.addresses, self.wire_host, self.links)

    @property
    def has_links(self) -> bool:
        return bool(self.links) or any(entry.has_link for entry in self.addresses)

    def takes_dns_from_pool(self, entry: Entry) -> bool:
        return bool(self.links) if entry.dns_from_pool is None else entry.dns_from_pool


class SetSpec(Content):
    cluster_name: Annotated[
        str | None, described("The Cluster that pauses the set. Default: its owner's.", _NAME, maxLength=63)
    ] = None
    claim_prefix: Annotated[
        str | None,
        described("Claims are named <claimPrefix>-<entry name>. Default: the set's name. It cannot be changed.", _NAME),
    ] = None
    secret_name: Annotated[
        str | None,
        described("The Secret to render, with keys metaData and networkData. Once set, it cannot be changed.", _NAME),
    ] = None


class Shown(Model):
    name: str
    address: str
    prefix: int
    gateway: str | None = None


class Rendered(Model):
    """An address that a set has committed to."""

    name: str
    pool_ref: PoolRef
    address: str
    prefix: int
    gateway: str | None = None
    held: bool = False
    """Whether its entry was removed while a machine might be using the address."""
    is_block: bool = False
    """Whether its entry asked for a block. The address is then the block's first, and the prefix its length."""
    member: PoolRef | None = None
    """The pool that gave it, if `pool_ref` names a group."""
    dns_servers: tuple[str, ...] = ()
    """Those of its pool, as last seen."""
    replaces: str | None = None
    """While the address is on its way to this pool, the UID of the claim that has or had it in another."""

    def pool(self, namespace: str) -> PoolKey:
        return (self.member or self.pool_ref).seen_from(namespace)

    @property
    def prefix_length(self) -> int | None:
        return self.prefix if self.is_block else None

    @property
    def block(self) -> Block | None:
        """What the holder occupies, or None if the address cannot be read."""
        if self.is_block and self.is_well_formed:
            return subnet_of(parse_address(self.address), self.prefix)
        return Assignment("", self.address, self.prefix).block(self.pool(""))

    @property
    def text(self) -> str:
        """The address, or the CIDR of a block or of a prefix pool's prefix."""
        is_cidr = self.is_block or self.pool("").gives_prefixes
        return f"{self.address}/{self.prefix}" if is_cidr else self.address

    def differs_from(self, entry: Entry) -> str | None:
        """Say how the entry asks for something other than this address, if it does."""
        if entry.pool_ref != self.pool_ref:
            return "names another pool"
        if entry.prefix_length != self.prefix_length:
            return "has another prefixLength"
        if entry.requested_address and not same_address(entry.requested_address, self.address):
            return f"requests {entry.requested_address}"
        return None

    def may_serve(self, entry: Entry) -> bool:
        """Whether this address is what the entry asks for, if the entry's pool can give it."""
        return not replace(self, pool_ref=entry.pool_ref).differs_from(entry)

    @property
    def shown(self) -> Shown:
        return Shown(self.name, self.address, self.prefix, self.gateway)

    @property
    def is_well_formed(self) -> bool:
        return Assignment(self.name, self.address, self.prefix, self.gateway, self.dns_servers).is_well_formed


def same_address(one: str, other: str) -> bool:
    try:
        return parse_address(one) == parse_address(other)
    except AddressError:
        return False


class SetNote(AnnotationValue):
    """The value of the `rendered` annotation. It travels with the set when status and UID do not."""

    set: str
    """The set's `namespace/name`, so that a copy of the manifest under another name does not inherit the note."""
    lineage: str
    """The set's first UID. Its claims bear it too, and so are told from those of a namesake after a restore."""
    uid: str
    """The UID under which the set was last whole."""
    addresses: tuple[Rendered, ...] = ()
    macs: dict[str, str] = {}
    """By link, as last read from the owner. A move brings a host's inspection data later than the host."""


class PartNote(AnnotationValue):
    """The value of the `address-set` annotation on a set's claims and Secret."""

    set: str
    lineage: str
    uid: str
    kept_for: tuple[OwnerReference, ...] = ()
    """Once a claim is rendered, the set's owners: should the set be forced out, the claim waits for them."""


class Admitted(msgspec.Struct, frozen=True):
    """An object whose placeholders were filled at admission. A later step of admission may still have refused it."""

    group: str
    kind: str
    name: str
    """Empty if the API server had yet to generate it."""


class Provisional(AnnotationValue):
    """The value of the `provisional` annotation. Whoever is to use the set's addresses writes it first."""

    request: str
    """Differs with each request, so that each is a write, and one that is about to free the set fails."""
    objects: tuple[Admitted, ...] = ()


def part_note(part: KubeObject) -> PartNote | None:
    return read_annotation(part, keys.ADDRESS_SET, PartNote) if keys.ADDRESS_SET in part.metadata.annotations else None


class SetStatus(Model):
    addresses: Annotated[tuple[Shown, ...], described("What is rendered, once every entry has an address.")] = ()
    rendered: Annotated[tuple[Rendered, ...], described("A copy of the annotation, should that be lost.")] = ()
    moved_claims: Annotated[tuple[str, ...], described("Claims that left in a move, and are not made again.")] = ()
    conditions: Conditions = ()


class AddressSet(Movable):
    """All the addresses of one machine, host or cluster."""

    spec: SetSpec
    status: SetStatus | None = None

    @property
    def cluster_name(self) -> str | None:
        return self.spec.cluster_name or super().cluster_name

    @property
    def ready(self) -> Condition | None:
        return condition_of(self.status.conditions if self.status else (), "Ready")

    @property
    def is_ready(self) -> bool:
        return self.ready is not None and self.ready.status == "True"

    @property
    def host_wired(self) -> Condition | None:
        """The condition that says what keeps the set from wiring its host, if anything does."""
        return condition_of(self.status.conditions if self.status else (), HOST_WIRED)

    @property
    def wires_host(self) -> bool:
        return self.spec.wire_host and self.spec.secret_name is not None and self.spec.has_links

    @property
    def template_name(self) -> str | None:
        labels = self.metadata.labels
        return labels.get(keys.TEMPLATE) or labels.get(keys.DESELECTED_BY) or labels.get(keys.FILLED_FROM)

    @property
    def filled_for(self) -> str | None:
        """The Cluster whose placeholder the set was made for. It may not exist yet."""
        template = self.metadata.labels.get(keys.FILLED_FROM)
        return self.name.removesuffix(f"-{template}") if template and self.name.endswith(f"-{template}") else None

    @property
    def is_kept(self) -> bool:
        """Whether the set is to outlive the Cluster that it was filled for."""
        return self.filled_for is not None and self.metadata.labels.get(keys.KEEP) == "true"

    @property
    def provisional(self) -> Provisional | None:
        return read_annotation(self, keys.PROVISIONAL, Provisional) if self.filled_for else None

    @property
    def is_withdrawn(self) -> bool:
        """Whether the set was made for a placeholder whose request was refused, and is to be deleted."""
        return self.provisional is not None and self.is_flagged(keys.RELEASE)

    @property
    def is_deselected(self) -> bool:
        return keys.DESELECTED_BY in self.metadata.labels

    @property
    def moved_claims(self) -> tuple[str, ...]:
        return self.status.moved_claims if self.status else ()

    @property
    def released_entries(self) -> set[str]:
        return {name.strip() for name in self.metadata.annotations.get(keys.RELEASE_ENTRIES, "").split(",")} - {""}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.spec.addresses}

    @cached_property
    def written_note(self) -> SetNote | None:
        note = read_annotation(self, keys.RENDERED, SetNote)
        sound = note and note.set == self._subject and all(each.is_well_formed for each in note.addresses)
        return note if sound else None

    @cached_property
    def note(self) -> SetNote:
        """The addresses that the set committed to. If the annotation was lost, they are read from the status."""
        if self.written_note:
            return self.written_note
        copied = self.status.rendered if self.status else ()
        return SetNote(self._subject, self.uid, self.uid, tuple(each for each in copied if each.is_well_formed))

    @cached_property
    def rendered(self) -> dict[str, Rendered]:
        return {each.name: each for each in self.note.addresses}

    @property
    def in_other_pools(self) -> list[Entry]:
        """The entries that ask for the address which they have, but from another pool."""
        had = ((entry, self.rendered.get(entry.name)) for entry in self.spec.addresses)
        return [
            entry for entry, rendered in had if rendered and rendered.differs_from(entry) and rendered.may_serve(entry)
        ]

    def without_changes_of_pool(self, entries: Iterable[Entry]) -> "AddressSet":
        """Return the set with these entries in the pools that their addresses came from."""
        undone = {each.name: replace(each, pool_ref=self.rendered[each.name].pool_ref) for each in entries}
        addresses = tuple(undone.get(each.name, each) for each in self.spec.addresses)
        return replace(self, spec=replace(self.spec, addresses=addresses))

    @property
    def arrived(self) -> bool:
        """Whether a move or restore brought the set, which has not been whole here yet."""
        return self.note.uid != self.uid

    @property
    def has_travelled(self) -> bool:
        """Whether a move or restore brought the set, however long ago."""
        return self.note.lineage != self.uid

    def claim_name(self, entry_name: str) -> str:
        return f"{self.spec.claim_prefix or self.name}-{entry_name}"

    @property
    def _subject(self) -> str:
        return f"{self.namespace}/{self.name}"

    def __str__(self) -> str:
        return f"AddressSet {self._subject}"


SETS = Resource(keys.GROUP, "v1alpha1", "AddressSet", "addresssets", AddressSet)


def set_named_by(part: KubeObject) -> ObjectKey | None:
    """Return the set that a claim or Secret says it is part of. A name alone proves nothing."""
    for owner in part.metadata.owner_references:
        if (owner.group, owner.kind) == (SETS.group, SETS.kind):
            return part.namespace, owner.name
    note = part_note(part)
    return (part.namespace, note.set) if note else None
