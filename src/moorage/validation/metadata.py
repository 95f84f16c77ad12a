"""The API server's rules for the metadata of a custom resource."""

import re
from collections.abc import Iterator

from moorage.kube.objects import NAMESPACE_NAME, Json
from moorage.kube.selectors import LABEL_WORD
from moorage.validation.schema import Violation, violations

MOST_ANNOTATION_BYTES = 256 << 10

_TEXT, _TIME = {"type": "string"}, {"type": "string", "format": "date-time"}
_NUMBER, _SWITCH = {"type": "integer"}, {"type": "boolean"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
_OWNER = ("apiVersion", "kind", "name", "uid")
_MANAGER = dict.fromkeys(("manager", "operation", "apiVersion", "fieldsType", "subresource"), _TEXT)


def _list_of(fields: Json) -> Json:
    return {"type": "array", "items": {"type": "object", "properties": fields}}


_FIELDS: Json = {
    **dict.fromkeys(("name", "generateName", "namespace", "uid", "resourceVersion", "selfLink"), _TEXT),
    **dict.fromkeys(("labels", "annotations"), _TEXTS),
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
    **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), _NUMBER),
    "finalizers": {"type": "array", "items": _TEXT},
    "ownerReferences": _list_of(dict.fromkeys(_OWNER, _TEXT) | {"controller": _SWITCH, "blockOwnerDeletion": _SWITCH}),
    "managedFields": _list_of(_MANAGER | {"time": _TIME, "fieldsV1": {}}),
}

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"(?=[^/]{{1,253}}(?:/|\Z)){_LABEL}(?:\.{_LABEL})*"
_ENDS = "with a letter or digit at each end"
_WORD_RULE = f"up to 63 letters, digits, hyphens, underscores and dots, {_ENDS}"
_NAME = _SUBDOMAIN, f"must be up to 253 lower-case letters, digits, hyphens and dots, {_ENDS} and around each dot"
_NAMESPACE = f"(?:{NAMESPACE_NAME})?", f"must be up to 63 lower-case letters, digits and hyphens, {_ENDS}"
_VALUE = f"(?:{LABEL_WORD})?", f"the value must be {_WORD_RULE}"
_KEY = (
    f"(?:{_SUBDOMAIN}/)?{LABEL_WORD}",
    f"the name must be {_WORD_RULE}, perhaps after a lower-case domain and a slash",
)
_API_VERSION = r"(?:[^/]*/)?[^/]+", "must be a version, or a group and a version as in apps/v1"


def metadata_violations(metadata: object, namespaced: bool) -> list[Violation]:
    found = list(violations(metadata, {"type": "object", "properties": _FIELDS}, ("metadata",)))
    if isinstance(metadata, dict):
        mistyped = {each.path[1] for each in found if not each.is_readable}
        readable = {name: value for name, value in metadata.items() if name not in mistyped}
        found += [] if mistyped & {"name", "generateName"} else _of_name(readable)
        found += _unlike(_NAMESPACE, readable.get("namespace", "") if namespaced else "", "namespace")
        found += [*_of_marks(readable), *_of_owners(readable.get("ownerReferences", []))]
    return found


def annotation_bytes(metadata: Json) -> int:
    return sum(len(f"{key}{value}".encode()) for key, value in metadata.get("annotations", {}).items())


def _of_name(metadata: Json) -> Iterator[Violation]:
    name, stem = metadata.get("name"), metadata.get("generateName")
    if name:
        yield from _unlike(_NAME, name, "name")
    elif not stem:
        yield Violation(("metadata", "name"), "it is required")
    if stem:
        # The server lets a last hyphen pass, and the character before it too. It then checks the name that it makes.
        faults = _unlike(_NAME, re.sub(r".-\Z", "a", stem), "generateName")
        yield from faults if faults or name else _unlike(_NAME, f"{stem[:58]}a", "generateName")


def _of_marks(metadata: Json) -> Iterator[Violation]:
    for key, value in metadata.get("labels", {}).items():
        yield from _unlike(_KEY, key, "labels", key) + _unlike(_VALUE, value, "labels", key)
    for key in metadata.get("annotations", {}):
        yield from _unlike(_KEY, key.lower(), "annotations", key)
    if annotation_bytes(metadata) > MOST_ANNOTATION_BYTES:
        yield Violation(("metadata", "annotations"), f"must be at most {MOST_ANNOTATION_BYTES >> 10} KiB in all")
    finalizers = metadata.get("finalizers", [])
    for index, finalizer in enumerate(finalizers):
        yield from _unlike(_KEY, finalizer, "finalizers", index)
    if "orphan" in finalizers and "foregroundDeletion" in finalizers:
        yield Violation(("metadata", "finalizers"), "give only one of orphan and foregroundDeletion")


def _of_owners(owners: list[Json]) -> Iterator[Violation]:
    controller = next((owner for owner in owners if owner.get("controller")), None)
    for index, owner in enumerate(owners):
        path = ("metadata", "ownerReferences", index)
        yield from (Violation((*path, field), "it is required") for field in _OWNER if not owner.get(field))
        yield from _unlike(_API_VERSION, owner.get("apiVersion") or "v1", *path[1:], "apiVersion")
        if owner.get("apiVersion") in ("v1", "/v1") and owner.get("kind") == "Event":
            yield Violation(path, "an Event cannot be an owner")
        if owner.get("controller") and owner != controller:  # the server drops an exact copy
            yield Violation((*path, "controller"), "only one owner can be the controller")


def _unlike(form: tuple[str, str], text: str, *path: str | int) -> list[Violation]:
    pattern, rule = form
    return [] if re.fullmatch(pattern, text, re.ASCII) else [Violation(("metadata", *path), rule)]
