"""Points a BareMetalHost at its set's Secret.

Metal3's machine provider starts a host in the very write that chooses it, and waits for nothing that is not a data
template. So it must choose by a label, which is "true" only while the host names the Secret of a set that is ready.
It reads a Metal3Machine's own networkData only after that write, so a Machine's set would come too late. It keeps a
host's Secrets when the machine has none, also on deprovisioning, so the wiring lasts. The bare-metal operator does not
deploy a host whose Secret is missing.

That is how cluster-api-provider-metal3 behaves at v1.13.2 and 2f6d76b88b8a, and baremetal-operator at 02aa5059e348.
"""

from typing import NamedTuple

from msgspec.structs import replace

from moorage.api import keys, reasons
from moorage.api.address_sets import HOST_WIRED, AddressSet, SetStatus
from moorage.api.clusters import HOSTS, BareMetalHost
from moorage.controllers.address_sets import parts, secret, status
from moorage.controllers.address_sets.listers import POLL_SECONDS, Listers
from moorage.controllers.address_sets.state import State
from moorage.kube.conditions import Condition, with_conditions
from moorage.kube.objects import Json
from moorage.kube.secrets import SECRET_NAMES

_FIELDS = ("networkData", "metaData")
_OWN_META_DATA_POLL_SECONDS = 300


class _Wiring(NamedTuple):
    changes: Json
    """The patch that the host needs."""
    obstacle: Condition | None = None
    """The set's HostWired condition, which it has only while something is in the way."""
    retry_after: float | None = None


async def wire(state: State, address_set: AddressSet) -> float | None:
    """Write the host's references and label, and the set's HostWired condition. Return the delay until the next poll.

    They follow the set's stored status and the host as it is read live, so that two operators agree.
    """
    wiring = await _plan(state, address_set)
    if wiring.changes or _status_with(address_set, wiring.obstacle) != address_set.status:
        await state.read_owners(address_set)
        host, wiring = state.host_of(address_set), await _plan(state, address_set)
        if host and wiring.changes:
            await _patch(state, address_set, host, wiring.changes)
        await status.write(state, address_set, _status_with(address_set, wiring.obstacle))
    state.host_refusals.forget(address_set.uid)
    return wiring.retry_after


async def unwire(listers: Listers, address_set: AddressSet) -> None:
    """Take the references and label off a host that outlives its set's addresses."""
    await listers.read_owners(address_set)
    host = listers.host_of(address_set)
    if host and not _sibling_in(listers, address_set, host) and (changes := _unwiring(address_set, host)):
        await listers.consumers[HOSTS.kind].patch(host, changes)


def why_not_wired(address_set: AddressSet, host: BareMetalHost) -> str | None:
    """Say why the host cannot be chosen yet, given that its set is ready."""
    if said := address_set.host_wired:
        return said.message
    is_wired = host.metadata.labels.get(keys.ADDRESSES_READY) == "true" and "networkData" in _ours(address_set, host)
    return f"BareMetalHost {host.name} is not wired yet" if address_set.wires_host and not is_wired else None


async def _patch(state: State, address_set: AddressSet, host: BareMetalHost, changes: Json) -> None:
    """Patch the host. This fails if a machine has taken it since it was read, which was before its Secrets were."""
    await state.sets.confirm(address_set)

    async def explain(cause: str) -> None:
        message = f"the API server refuses a write to BareMetalHost {host.name}, which is being retried: {cause}"
        refused = Condition(HOST_WIRED, "False", reasons.REQUEST_REFUSED, message)
        await status.write(state, address_set, _status_with(address_set, refused))

    await state.host_refusals.run(address_set.uid, state.consumers[HOSTS.kind].patch(host, changes), explain)


async def _plan(state: State, address_set: AddressSet) -> _Wiring:
    host = state.host_of(address_set)
    if host is None or host.marked_for_move:
        return _Wiring({}, address_set.host_wired if host else None)
    label, sibling = host.metadata.labels.get(keys.ADDRESSES_READY), _sibling_in(state, address_set, host)
    if not address_set.wires_host:
        return _Wiring({} if sibling else _unwiring(address_set, host))
    # The label is written by the set whose Secret the host names.
    held_back = _labelled("false") if label == "true" and not sibling else {}
    if address_set.is_deselected or state.secrets.obstacle_in(host.namespace):
        # The references stay for a machine that runs on them. No new one may start, or a release would not be safe.
        return _Wiring(held_back)

    fields, retry_after = [field for field in _FIELDS if field not in host.secrets], None
    for field in (each for each in _FIELDS if each in host.secrets and each not in _ours(address_set, host)):
        verdict = await _judge_reference(state, address_set, host, field)
        if isinstance(verdict, Condition):
            # No watch tells when that Secret is deleted. One does tell when a machine lets go of the host.
            return _Wiring(held_back, verdict, None if host.is_in_use else POLL_SECONDS)
        if verdict:
            fields.append(field)
        else:
            retry_after = _OWN_META_DATA_POLL_SECONDS
    if fields and not address_set.is_ready:
        # Naming a Secret that is missing holds the host back. Naming a stranger's would boot it from that.
        existing = await secret.read(state, address_set)
        if existing and not parts.owns(address_set, existing):
            return _Wiring(held_back)
    wanted = "true" if address_set.is_ready else "false"
    spec = {field: {"namespace": host.namespace, "name": address_set.spec.secret_name} for field in fields}
    return _Wiring(_labelled(wanted) | {"spec": spec} if spec or label != wanted else {}, None, retry_after)


async def _judge_reference(state: State, address_set: AddressSet, host: BareMetalHost, field: str) -> Condition | bool:
    """Decide on a field that names another Secret: True to replace it, False to wire around it, or why to wait.

    The machine provider leaves a released host naming the Secrets of its data template, and then deletes them.
    """
    name = host.secrets[field]

    def obstacle(rest: str) -> Condition:
        message = f"BareMetalHost {host.name} takes its {field} from Secret {name}{rest}"
        return Condition(HOST_WIRED, "False", "HostNamesAnotherSecret", message)

    in_use = obstacle(", and is in use. It is wired once its machine has let go of it and that Secret is gone")
    if sibling := _sibling_in(state, address_set, host, field):
        return field == "networkData" and obstacle(
            f" of AddressSet {sibling.name}. It is wired once that set is gone; to keep both, set wireHost: false"
        )
    if field in host.secrets_elsewhere:
        return field == "networkData" and obstacle(" in another namespace. Set wireHost: false to leave it so")
    if field == "networkData" and host.is_in_use:
        return in_use
    found = await state.client.get(SECRET_NAMES, host.namespace, name)
    if found and field == "metaData" and all(each.kind != "Metal3Data" for each in found.metadata.owner_references):
        return False
    if host.is_in_use:
        return in_use
    if found:
        return obstacle(". It is wired once that Secret is gone; to leave it so, set wireHost: false")
    if address_set.is_ready and not state.arrivals.quiet_in(host.namespace):
        return True
    return obstacle(", which is gone. It is wired once the set is ready, and no move or restore may bring that Secret")


def _ours(address_set: AddressSet, host: BareMetalHost) -> list[str]:
    """Return the host's fields that name the set's Secret."""
    name = address_set.spec.secret_name
    return [field for field, named in host.secrets.items() if named == name and field not in host.secrets_elsewhere]


def _sibling_in(
    listers: Listers, address_set: AddressSet, host: BareMetalHost, field: str = "networkData"
) -> AddressSet | None:
    """Return the host's other set, if the field names that set's Secret."""
    if field not in host.secrets or field in _ours(address_set, host):
        return None
    of_host = (each for each in listers.sets_in[host.namespace] if each.is_owned_by(host))
    return next((each for each in of_host if field in _ours(each, host)), None)


def _unwiring(address_set: AddressSet, host: BareMetalHost) -> Json:
    """Return the patch that undoes the wiring. Without the label, the references are a person's and stay."""
    if keys.ADDRESSES_READY not in host.metadata.labels:
        return {}
    return _labelled(None) | {"spec": dict.fromkeys(_ours(address_set, host))}


def _status_with(address_set: AddressSet, obstacle: Condition | None) -> SetStatus:
    stored = address_set.status or SetStatus()
    return replace(stored, conditions=with_conditions(stored.conditions, {HOST_WIRED: obstacle}))


def _labelled(value: str | None) -> Json:
    return {"metadata": {"labels": {keys.ADDRESSES_READY: value}}}
