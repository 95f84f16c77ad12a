"""Pointing a BareMetalHost at its set's Secret.

Metal3's machine provider starts a host in the very write that chooses it, and waits for nothing that is not a data
template. So it must choose by a label, which is "true" only while the host names the Secret of a set that is ready.
"""

from moorage.address_sets import parts, secret
from moorage.address_sets.context import Context
from moorage.api import keys
from moorage.api.address_sets import AddressSet
from moorage.api.clusters import HOSTS, BareMetalHost
from moorage.kube.conditions import Condition
from moorage.kube.objects import Json
from moorage.lifecycle.context import confirm

WIRED = "HostWired"


def condition(context: Context, address_set: AddressSet) -> Condition | None:
    """Only where something is in the way."""
    host = context.view.host_of(address_set)
    if host is None or not _wires(address_set):
        return None
    name = address_set.spec.secret_name
    if (other := host.secrets.get("networkData", name)) == name:
        return None
    message = f"BareMetalHost {host.name} takes its networkData from Secret {other}; clear that, or set wireHost: false"
    return Condition(WIRED, "False", "HostNamesAnotherSecret", message)


async def wire(context: Context, address_set: AddressSet) -> None:
    """It follows the set's stored status, so that two operators agree."""
    host = context.view.host_of(address_set)
    if (
        host is None
        or host.marked
        or not (changes := _wiring(address_set, host) if _wires(address_set) else _unwiring(address_set, host))
    ):
        return
    if "spec" in changes and _wires(address_set) and not address_set.is_ready:
        # Naming a Secret that is missing holds the host back. Naming a stranger's would boot it from that.
        existing = await secret.read(context, address_set)
        if existing and not parts.owns(address_set, existing):
            return
    await confirm(context.view.sets, address_set)
    await context.view.consumers[HOSTS.kind].patch(host, changes)


async def unwire(context: Context, address_set: AddressSet) -> None:
    """For a set that gives its addresses up while its host lives on."""
    for reference in address_set.metadata.owner_references:
        if (cache := context.view.cache_for(reference)) and cache.resource.kind == HOSTS.kind:
            await cache.live(address_set.namespace, reference.name)
    host = context.view.host_of(address_set)
    if host and (changes := _unwiring(address_set, host)):
        await context.view.consumers[HOSTS.kind].patch(host, changes)


def _wires(address_set: AddressSet) -> bool:
    spec = address_set.spec
    return spec.wire_host and spec.secret_name is not None and any(entry.has_link for entry in spec.addresses)


def _wiring(address_set: AddressSet, host: BareMetalHost) -> Json:
    name = address_set.spec.secret_name
    if host.secrets.get("networkData", name) != name:
        return {}
    reference = {"namespace": host.namespace, "name": name}
    fields = {field: reference for field in ("networkData", "metaData") if field not in host.secrets}
    label = "true" if address_set.is_ready else "false"
    if not fields and host.metadata.labels.get(keys.ADDRESSES_READY) == label:
        return {}
    return {"metadata": {"labels": {keys.ADDRESSES_READY: label}}} | ({"spec": fields} if fields else {})


def _unwiring(address_set: AddressSet, host: BareMetalHost) -> Json:
    """The label shows that the references are ours, and not something that a person wrote."""
    name = address_set.spec.secret_name
    if keys.ADDRESSES_READY not in host.metadata.labels or host.secrets.get("networkData", name) != name:
        return {}
    fields = {field: None for field, named in host.secrets.items() if named == name}
    return {"metadata": {"labels": {keys.ADDRESSES_READY: None}}, "spec": fields} if fields else {}
