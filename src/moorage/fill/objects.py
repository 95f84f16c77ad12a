"""Finds and replaces the placeholders in one object."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from moorage.api.placeholders import Placeholder, is_of_cluster_api, placeholders_in, replaced
from moorage.files.yaml_text import KeyPath
from moorage.kube.objects import Json, Kind

ValueOf = Callable[[Placeholder], str]


class Replaces(Enum):
    """What a placeholder takes the place of in the stored object."""

    NOTHING = auto()
    PERHAPS_AN_ADDRESS = auto()
    AN_ADDRESS = auto()


class Mention(NamedTuple):
    """One placeholder, and what its place says about it."""

    namespace: str
    placeholder: Placeholder
    replaces: Replaces = Replaces.NOTHING
    needs_a_cidr: bool = False


def mentions_in(content: Any, namespace: str) -> list[Mention]:
    """Return the placeholders in an object or a part of one. Raise FillError if one is malformed."""
    return [
        Mention(namespace, placeholder, needs_a_cidr="cidrBlocks" in path)
        for path, text in strings_in(content)
        for placeholder in placeholders_in(text)
    ]


def kind_of(manifest: Json) -> Kind:
    return Kind(text_at(manifest, "apiVersion").rpartition("/")[0], text_at(manifest, "kind"))


def shapes_a_cluster(manifest: Json) -> bool:
    """Whether it is a Cluster, an infrastructure cluster or a control plane. Those have the endpoint."""
    kind = kind_of(manifest)
    return is_of_cluster_api(kind.group) and kind.name.endswith(("Cluster", "ControlPlane"))


def name_of(manifest: Json) -> str:
    return text_at(manifest, "metadata", "name")


def text_at(value: Any, *path: str) -> str:
    """Return the string at the path, or an empty one. A user's manifest may have anything there."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def strings_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield every string with its path. A key has the path of its mapping."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from strings_in(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield path, key
            yield from strings_in(item, (*path, key))


def filled(value: Any, value_of: ValueOf) -> Any:
    """Return a copy with the placeholders in every string replaced."""
    if isinstance(value, dict):
        return {replaced(key, value_of): filled(item, value_of) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, value_of) for item in value]
    return replaced(value, value_of) if isinstance(value, str) else value
