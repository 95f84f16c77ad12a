"""Tells which set a claim or Secret is part of. A name never decides: the set's predecessor had the same names."""

from moorage.api import keys
from moorage.api.address_sets import SETS, AddressSet, PartNote, part_note
from moorage.kube.objects import Json, KubeObject, OwnerReference

FINALIZERS = frozenset({keys.ADDRESS_SET})


def owns(address_set: AddressSet, part: KubeObject) -> bool:
    return part.is_owned_by(address_set)


def inherits(address_set: AddressSet, part: KubeObject) -> bool:
    """Whether the part lacks only its owner reference, as after a restore. Make sure of the set before acting."""
    note = part_note(part)
    if note is None or (note.set, note.lineage) != (address_set.name, address_set.note.lineage):
        return False
    # `kubectl delete --cascade=orphan` takes the reference off on purpose.
    orphaned = address_set.terminating and note.uid == address_set.uid
    owners = part.metadata.owner_references
    return not orphaned and all((each.kind, each.name) == (SETS.kind, address_set.name) for each in owners)


def belongs_to(address_set: AddressSet, part: KubeObject) -> bool:
    return owns(address_set, part) or inherits(address_set, part)


def whose(part: KubeObject) -> str:
    owners = [f"{owner} (UID {owner.uid})" for owner in part.metadata.owner_references]
    return f"belongs to {' and '.join(owners)}" if owners else "was not made by this set"


def is_protected(each: KubeObject) -> bool:
    return keys.ADDRESS_SET in each.metadata.finalizers


def is_leftover(claim: KubeObject) -> bool:
    return claim.terminating and is_protected(claim)


def passed_labels(parent: KubeObject, cluster: str | None) -> dict[str, str]:
    labels = {keys.CLUSTER_NAME: cluster, keys.WATCH_FILTER: parent.metadata.labels.get(keys.WATCH_FILTER)}
    return {name: value for name, value in labels.items() if value}


def ownership(address_set: AddressSet, *, in_use: bool) -> Json:
    """Return the metadata that ties a part to its set. The owner reference does not block deletion."""
    owners = address_set.metadata.owner_references if in_use else ()
    kept_for = tuple(OwnerReference(each.api_version, each.kind, each.name, each.uid) for each in owners)
    owner = OwnerReference(SETS.api_version, SETS.kind, address_set.name, address_set.uid, controller=True)
    note = PartNote(address_set.name, address_set.note.lineage, address_set.uid, kept_for)
    return {"ownerReferences": [owner.to_json()], "annotations": {keys.ADDRESS_SET: note.encode()}}


def missing_metadata(address_set: AddressSet, part: KubeObject, wanted: Json) -> Json:
    """Return those of the wanted labels, annotations and owners that a part of this set does not have."""
    missing = {
        field: wanted[field]
        for field in ("labels", "annotations")
        if not wanted.get(field, {}).items() <= getattr(part.metadata, field).items()
    }
    return missing if owns(address_set, part) else missing | {"ownerReferences": wanted["ownerReferences"]}
