"""Reads and writes a set's Secret. One that is not the set's is never written to."""

import contextlib
from base64 import b64encode

import msgspec

from moorage.api import keys, reasons
from moorage.api.address_sets import AddressSet
from moorage.controllers.address_sets import parts
from moorage.controllers.address_sets.listers import POLL_SECONDS, Listers
from moorage.kube import errors
from moorage.kube.objects import Json
from moorage.kube.secrets import SECRETS, Secret, denied_user, explain_refusal
from moorage.runtime.outcome import Requeue, Wait


def _name(listers: Listers, address_set: AddressSet) -> str | None:
    """Return the Secret to render. A placeholder's set needs none, but may be stored with one from when it did."""
    is_dispensable = address_set.filled_for and not listers.secrets.has_listed(address_set.namespace)
    return None if is_dispensable else address_set.spec.secret_name


def is_current(listers: Listers, address_set: AddressSet, data: dict[str, bytes]) -> bool:
    if (name := _name(listers, address_set)) is None:
        return True
    cached = listers.secrets.get(address_set.namespace, name)
    return cached is not None and parts.owns(address_set, cached) and not _changes(address_set, cached, data)


def lacking_rights(listers: Listers, address_set: AddressSet) -> Wait | None:
    """Return a Wait if the set has a Secret, and the operator is known to have no rights on it."""
    obstacle = _name(listers, address_set) and listers.secrets.obstacle_in(address_set.namespace)
    # Brief, since another operator may not have noticed yet, and the two must not overwrite each other flat out.
    return Wait(reasons.REQUEST_REFUSED, obstacle, brief=True) if obstacle else None


async def read(listers: Listers, address_set: AddressSet) -> Secret | None:
    """Read the Secret from the API server, which also finds one that is no set's. Raises Wait if it has no rights."""
    if wait := lacking_rights(listers, address_set):
        raise wait
    name, secrets = _name(listers, address_set), listers.secrets.within(address_set.namespace)
    try:
        return await secrets.refresh(address_set.namespace, name) if name and secrets else None
    except errors.Refused as refusal:
        if not denied_user(refusal):
            raise
        # The cache has not noticed yet, so it may not tell when the rights are back.
        message = explain_refusal(address_set.namespace, refusal)
        raise Wait(reasons.REQUEST_REFUSED, message, retry_after=POLL_SECONDS) from None


async def read_for_release(listers: Listers, address_set: AddressSet) -> Secret | None:
    """Read the Secret. With no rights on it, leave it to the garbage collector, which deletes it with the set."""
    with contextlib.suppress(Wait):
        return await read(listers, address_set)
    return None


async def entries_shown(listers: Listers, address_set: AddressSet) -> list[str]:
    existing = await read(listers, address_set)
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        if existing and parts.belongs_to(address_set, existing):
            return list(msgspec.json.decode((existing.data or {}).get("metaData", b""), type=dict[str, str]))
    return []


async def write(listers: Listers, address_set: AddressSet, existing: Secret | None, data: dict[str, bytes]) -> None:
    """Create or update the Secret. Read `existing` before confirming the set, or a slow write may undo a later one."""
    name, secrets = _name(listers, address_set), listers.secrets.within(address_set.namespace)
    if name is None:
        return
    if secrets is None:
        raise Requeue("the set has changed")
    if existing is None:
        if "foregroundDeletion" not in address_set.metadata.finalizers:
            metadata = {"namespace": address_set.namespace, "name": name, **_metadata(address_set)}
            await secrets.create(SECRETS.manifest(metadata, data=_encoded(data)))
    elif not parts.belongs_to(address_set, existing):
        message = f"Secret {name} {parts.whose(existing)}; the set renders its own once that is gone"
        raise Wait(reasons.SECRET_NOT_OWNED, message, brief=True, retry_after=POLL_SECONDS)
    elif changes := _changes(address_set, existing, data):
        await secrets.patch(existing, changes)


async def remove(listers: Listers, address_set: AddressSet, existing: Secret | None) -> None:
    secrets = listers.secrets.within(address_set.namespace)
    if secrets and existing and parts.belongs_to(address_set, existing) and not existing.terminating:
        await secrets.delete(existing)


def _metadata(address_set: AddressSet) -> Json:
    return parts.ownership(address_set, in_use=False) | {"labels": {keys.ADDRESS_SET: ""}}


def _changes(address_set: AddressSet, existing: Secret, data: dict[str, bytes]) -> Json:
    if keys.DELETE_FOR_MOVE in existing.metadata.annotations:
        return {}
    changes: Json = {} if data.items() <= (existing.data or {}).items() else {"data": _encoded(data)}
    lacking = parts.missing_metadata(address_set, existing, _metadata(address_set))
    return changes | {"metadata": lacking} if lacking else changes


def _encoded(data: dict[str, bytes]) -> dict[str, str]:
    return {key: b64encode(value).decode() for key, value in data.items()}
