"""Frees a set that was made for a placeholder, if the object that had the placeholder was never stored.

The webhook cannot know: the schema, another webhook or a quota may refuse a request after it has answered.
"""

import msgspec

from moorage.api import keys
from moorage.api.address_sets import AddressSet, Admitted
from moorage.api.placeholders import filled_field, pattern_for
from moorage.controllers.address_sets.state import State
from moorage.kube import errors
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Json, Kind, KubeObject

UNUSED_SECONDS = 5 * 60
"""How long no stored object may have a set's addresses. It is far longer than any request can take."""
_POLL_SECONDS = 60


async def settle(state: State, address_set: AddressSet) -> float | None:
    """End the set's provisional state or withdraw the set, or else return when to look again."""
    note = address_set.provisional
    if note is None or address_set.terminating:
        return None
    is_used = await _is_used(state, address_set, note.objects)
    if is_used:
        state.deletions.is_back(address_set.uid, note.request)
    is_overdue = not is_used and state.deletions.missing_for(address_set.uid, note.request) >= UNUSED_SECONDS
    # Until a Cluster owns the set nothing else would free it, so it goes on being watched while it is used.
    is_owned_and_used = is_used and address_set.metadata.owner_references
    change: dict[str, str | None]
    # A move or restore may bring the objects long after the set.
    if address_set.has_travelled or is_owned_and_used or (is_overdue and is_used is None):
        change = {keys.PROVISIONAL: None}
    elif is_overdue:
        change = {keys.RELEASE: "true"}
    else:
        return _POLL_SECONDS
    # The write is conditional, so it fails if another request has come for the set since.
    await state.sets.patch(address_set, {"metadata": {"annotations": change}})
    return None


async def _is_used(state: State, address_set: AddressSet, objects: tuple[Admitted, ...]) -> bool | None:
    """Whether the set's Cluster or one of the objects is stored with its addresses. None if that cannot be told."""
    if not address_set.rendered:
        return False
    pattern = pattern_for(each.address for each in address_set.note.addresses)
    cluster = state.clusters and state.clusters.get(address_set.namespace, address_set.filled_for or "")
    if cluster and any(map(pattern.search, (cluster.endpoint, *cluster.networks))):
        return True
    mapper, is_sure = RestMapper(state.client), True
    for each in objects:
        content = await _content_of(state, mapper, address_set.namespace, each)
        if content and pattern.search(content):
            return True
        is_sure &= content is not None
    return False if is_sure else None


async def _content_of(state: State, mapper: RestMapper, namespace: str, admitted: Admitted) -> str | None:
    """Return the object's filled field as text, which is empty if it is not stored. None if it cannot be read."""
    kind = Kind(admitted.group, admitted.kind)
    if not (admitted.name and (field := filled_field(kind))):
        return None
    try:
        resource = await mapper.find(kind, KubeObject)
        stored = await state.client.read(resource.path(namespace, admitted.name), Json)
    except errors.NotFound:
        return ""
    except (errors.Refused, errors.UnknownKind):
        return None
    return msgspec.json.encode(stored.get(field)).decode()
