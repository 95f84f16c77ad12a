"""What `clusterctl move` does to the kinds that a `User` knows, one request at a time.

It exists so that a test can stop a move between any two steps, which the real command does not allow.
"""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from moorage.api import keys
from moorage.kube import errors
from moorage.kube.discovery import DEFINITION_NAMES
from moorage.kube.objects import Json
from moorage.kube.secrets import SECRETS
from moorage.sandbox.user import User

_COPIED_METADATA = ("labels", "annotations", "finalizers")


@dataclass
class _Node:
    kind: str
    name: str
    owners: list[str]
    selected: bool
    brings_dependents: bool
    stays_on_source: bool
    """Whether it is copied but never deleted, as are cluster-scoped objects and all that they own."""
    new_uid: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Mover:
    """Moves the source user's namespace."""

    def __init__(self, source: User, target: User, *, finalizers_first: bool = False) -> None:
        """Prepare a move. `finalizers_first` strips finalizers before deleting, as clusterctl did up to 1.9.4."""
        self._source = source
        self._target = target.within(source.namespace)
        self._finalizers_first = finalizers_first
        self._nodes: dict[str, _Node] = {}

    async def steps(self) -> AsyncIterator[str]:
        """Carry out the move, and yield the name of each step once it is done."""
        waves = await self._discover()
        yield "discover"
        clusters = [node for wave in waves for node in wave if node.kind == "Cluster"]
        for cluster in clusters:
            await self._source.patch("Cluster", cluster.name, {"spec": {"paused": True}})
            yield f"pause {cluster}"
        with contextlib.suppress(errors.AlreadyExists):
            await self._target.create("Namespace", self._source.namespace)
        for node in (node for wave in waves for node in wave):
            await self._copy(node)
            yield f"copy {node}"
        for node in (node for wave in reversed(waves) for node in wave if not node.stays_on_source):
            async for step in self._delete(node):
                yield f"{step} {node}"
        for cluster in clusters:
            await self._target.patch("Cluster", cluster.name, {"spec": {"paused": False}})
            yield f"unpause {cluster}"

    async def _discover(self) -> list[list[_Node]]:
        """Return the objects that move, in waves, owners before dependents. An object stays if an owner stays."""
        definitions = (await self._source.client.list(DEFINITION_NAMES, labels=keys.CLUSTERCTL)).items
        crd_labels = {definition.name: definition.metadata.labels for definition in definitions}
        crd_labels[SECRETS.qualified_name] = {}
        for kind, resource in self._source.resources.items():
            if resource.qualified_name not in crd_labels:
                continue
            for each in await self._source.all(kind):
                metadata = each["metadata"]
                labels = crd_labels[resource.qualified_name] | metadata.get("labels", {})
                whole = keys.MOVE_HIERARCHY in labels or kind == "Cluster"
                owners = [owner["uid"] for owner in metadata.get("ownerReferences", [])]
                self._nodes[metadata["uid"]] = _Node(
                    kind, metadata["name"], owners, whole or keys.MOVE in labels, whole, not resource.namespaced
                )

        waves: list[list[_Node]] = []
        moved: set[str] = set()
        while wave := {
            uid: node for uid, node in self._nodes.items() if uid not in moved and self._is_next(node, moved)
        }:
            moved |= wave.keys()
            waves.append(list(wave.values()))
        return waves

    def _is_next(self, node: _Node, moved: set[str]) -> bool:
        if not moved.issuperset(node.owners):
            return False
        for owner in (self._nodes[uid] for uid in node.owners):
            node.brings_dependents |= owner.brings_dependents
            node.stays_on_source |= owner.stays_on_source and owner.brings_dependents
        return node.selected or node.brings_dependents

    async def _copy(self, node: _Node) -> None:
        original = await self._source.get(node.kind, node.name)
        if original is None:
            raise errors.NotFound(f"{node} went while it was being moved")
        metadata: Json = {part: original["metadata"].get(part) for part in _COPIED_METADATA}
        metadata["ownerReferences"] = [
            owner | {"uid": self._nodes[owner["uid"]].new_uid}
            for owner in original["metadata"].get("ownerReferences", [])
            if owner["uid"] in node.owners
        ]
        content: Json = {part: original[part] for part in ("spec", "data", "type") if part in original}
        while not node.new_uid:
            with contextlib.suppress(errors.Stale):
                node.new_uid = (await self._put(node, metadata, content))["metadata"]["uid"]

    async def _put(self, node: _Node, metadata: Json, content: Json) -> Json:
        existing = await self._target.get(node.kind, node.name)
        if existing is None:
            return await self._target.create(node.kind, node.name, metadata, **content)
        if node.stays_on_source:
            return existing
        return await self._target.replace(node.kind, existing | content | {"metadata": existing["metadata"] | metadata})

    async def _delete(self, node: _Node) -> AsyncIterator[str]:
        source = self._source
        with contextlib.suppress(errors.NotFound):
            wipe: list[Json] = [{"op": "add", "path": "/metadata/annotations", "value": {keys.DELETE_FOR_MOVE: ""}}]
            marked = await source.patch(node.kind, node.name, wipe)
            yield "mark"
            steps = ["delete", "strip"] if marked["metadata"].get("finalizers") else ["delete"]
            for step in reversed(steps) if self._finalizers_first else steps:
                if step == "delete":
                    await source.delete(node.kind, node.name)
                else:
                    await source.patch(node.kind, node.name, {"metadata": {"finalizers": []}})
                yield step
