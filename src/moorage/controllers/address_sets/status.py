"""Builds and writes a set's status."""

from moorage.api import keys
from moorage.api.address_sets import AddressSet, SetStatus
from moorage.api.meta import Departure
from moorage.controllers.address_sets import parts
from moorage.controllers.address_sets.state import State
from moorage.kube.conditions import Condition, with_conditions
from moorage.kube.objects import KubeObject
from moorage.runtime.outcome import Explanation

_HELD = "AddressesHeld"
_OWNED = "Owned"
_SELECTED = "Selected"


def status_of(state: State, address_set: AddressSet, why: Explanation | None) -> SetStatus:
    wanted = {
        "Ready": ready_condition(address_set, why, "Every entry has its address"),
        _HELD: _held(address_set),
        _OWNED: _unowned(address_set),
        _SELECTED: deselected(address_set),
    }
    return SetStatus(
        tuple(each.shown for each in address_set.note.addresses if not each.held),
        address_set.note.addresses,
        moved_claims(state, address_set),
        with_conditions(address_set.status.conditions if address_set.status else (), wanted),
    )


def ready_condition(subject: KubeObject, why: Explanation | None, if_ready: str) -> Condition:
    said = ("False", why.reason, why.message) if why else ("True", "Rendered", if_ready)
    return Condition("Ready", *said, observed_generation=subject.metadata.generation)


async def write(state: State, address_set: AddressSet, status: SetStatus) -> AddressSet:
    if status == address_set.status:
        return address_set
    cleared = dict.fromkeys(SetStatus.__struct_encode_fields__)
    return await state.sets.patch_status(address_set, cleared | status.to_json())


def moved_claims(state: State, address_set: AddressSet) -> tuple[str, ...]:
    """Return the claims that left in a move. The status keeps them, so they survive a restart but not a copy."""

    def has_moved(name: str) -> bool:
        claim = state.claims.get(address_set.namespace, name)
        if claim and parts.belongs_to(address_set, claim):
            return claim.marked_for_move
        return name in address_set.moved_claims or state.deletions.departure(address_set.uid, name) is Departure.MOVED

    names = {address_set.claim_name(name) for name in (*address_set.entries, *address_set.rendered)}
    return tuple(sorted(filter(has_moved, names)))


def deselected(address_set: AddressSet) -> Condition | None:
    """Return the Selected condition, which a set has only while its template does not select its target."""
    if not address_set.is_deselected:
        return None
    target = " and ".join(map(str, address_set.metadata.owner_references)) or "the set's target"
    message = (
        f"AddressSetTemplate {address_set.template_name} no longer selects {target}, which keeps its addresses "
        f"until it is gone. If nothing uses them, annotate the set {keys.RELEASE}=true"
    )
    return Condition(_SELECTED, "False", "Deselected", message)


def _held(address_set: AddressSet) -> Condition | None:
    held = [each for each in address_set.note.addresses if each.held]
    if not held:
        return None
    listed = ", ".join(f"{each.name} ({each.address})" for each in held)
    names = ",".join(each.name for each in held)
    message = (
        f"The machine may still use the addresses of removed entries: {listed}. "
        f"They go with the set. If no machine uses them, annotate it {keys.RELEASE_ENTRIES}={names}"
    )
    return Condition(_HELD, "True", "EntriesRemoved", message)


def _unowned(address_set: AddressSet) -> Condition | None:
    if not address_set.template_name or address_set.metadata.owner_references or address_set.is_kept:
        return None
    if address_set.filled_for:
        message = f"Cluster {address_set.filled_for} becomes the set's owner once it exists and is not paused"
        return Condition(_OWNED, "False", "WaitingForCluster", message)
    message = (
        "The set has lost its owner, so nothing will delete it. Restore its template and target. "
        "Deleting it frees its addresses at once, so do that only if nothing uses them"
    )
    return Condition(_OWNED, "False", "OwnerLost", message)
