"""The garbage collector and the namespace controller, for the in-memory API server."""

import asyncio
import collections
import contextlib

from tests.sim.api_server import Rejected
from tests.sim.kinds import NAMESPACES
from tests.sim.store import Change

_FOREGROUND, _ORPHAN = "foregroundDeletion", "orphan"


class Collector:
    def __init__(self, server):
        self.lag = lambda: 0
        """Seconds before it acts on a change."""
        self._server, self._store = server, server.store
        self._dependents = collections.defaultdict(dict)
        self._tasks = {}
        self._store.listeners.append(self._changed)
        for change in [change for changes in self._store.latest.values() for change in changes.values()]:
            self._changed(Change(change.kind, change.revision, None, change.new))

    @property
    def is_idle(self):
        return not self._tasks

    def stop(self):
        self._store.listeners.remove(self._changed)
        for task in self._tasks:
            task.cancel()

    def _changed(self, change):
        metadata = change.object["metadata"]
        place = change.kind, (metadata.get("namespace", ""), metadata["name"])
        before, after = _references(change.old), _references(change.new)
        if before != after:
            for reference in before:
                self._dependents[reference["uid"]].pop(place, None)
            for reference in after:
                self._dependents[reference["uid"]][place] = reference
            for reference in before:
                if _waits_for_dependents(owner := self._owner(place, reference)):
                    self._later(self._place_of_owner(place, reference), owner)
            if any(self._is_lost(place, reference) for reference in after):
                self._later(place, change.new)
        if change.new is None or _waits_for_dependents(change.new):
            for dependent in list(self._dependents[metadata["uid"]]):
                self._later(dependent, self._store.get(*dependent))
        if change.new and "deletionTimestamp" in metadata:
            self._later(place, change.new)
        home = NAMESPACES.id, ("", place[1][0])
        if change.new is None and (namespace := self._store.get(*home)) and _is_terminating(namespace):
            self._later(home, namespace)

    def _later(self, place, seen):
        async def visit():
            await asyncio.sleep(self.lag())
            current = self._store.get(*place)
            if current and current["metadata"]["uid"] == seen["metadata"]["uid"]:
                with contextlib.suppress(Rejected):
                    await self._visit(place, current)

        task = asyncio.create_task(visit())
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)

    async def _visit(self, place, item):
        metadata = item["metadata"]
        dependents = self._dependents[metadata["uid"]]
        if not _is_terminating(item):
            await self._collect(place, item)
        elif place[0] == NAMESPACES.id:
            await self._empty(place)
        elif _ORPHAN in metadata.get("finalizers", ()):
            for dependent in list(dependents):
                self._keep(dependent, "ownerReferences", lambda each: each["uid"] != metadata["uid"])
            self._keep(place, "finalizers", lambda each: each != _ORPHAN)
        elif _waits_for_dependents(item) and not any(each.get("blockOwnerDeletion") for each in dependents.values()):
            for dependent in list(dependents):
                if (current := self._store.get(*dependent)) and not _is_terminating(current):
                    await self._collect(dependent, current)
            self._keep(place, "finalizers", lambda each: each != _FOREGROUND)

    async def _collect(self, place, item):
        """Delete an object whose owners are all gone or going, or else drop its references to those that are."""
        references, uid = _references(item), item["metadata"]["uid"]
        if not (lost := [each for each in references if self._is_lost(place, each)]):
            return
        if len(lost) < len(references):
            self._keep(place, "ownerReferences", lambda each: each not in lost)
            return
        awaited = any(self._owner(place, each) for each in lost) and self._dependents[uid]
        options = {"preconditions": {"uid": uid}, "propagationPolicy": "Foreground" if awaited else None}
        await self._server.delete(self._server.kinds[place[0]], place[1], options)

    async def _empty(self, home):
        def contents():
            kinds = [each for each in self._server.kinds.values() if each.namespaced]
            return [(kind, key) for kind in kinds for key in self._store.latest[kind.id] if key[0] == home[1][1]]

        for kind, key in contents():
            with contextlib.suppress(Rejected):
                await self._server.delete(kind, key, {"propagationPolicy": "Background"})
        if (namespace := self._store.get(*home)) is None:
            return
        if remaining := [(kind, self._store.get(kind.id, key)) for kind, key in contents()]:
            self._server.update(NAMESPACES, home[1], namespace | {"status": {"conditions": _what_remains(remaining)}})
        else:
            self._store.put(*home, None)

    def _keep(self, place, field, wanted):
        if current := self._store.get(*place):
            metadata = current["metadata"] | {field: list(filter(wanted, current["metadata"].get(field, ())))}
            self._server.update(self._server.kinds[place[0]], place[1], current | {"metadata": metadata})

    def _is_lost(self, place, reference):
        """An owner of a kind that is not served is never taken for gone."""
        owner = self._owner(place, reference)
        return _waits_for_dependents(owner) if owner else self._place_of_owner(place, reference) is not None

    def _place_of_owner(self, place, reference):
        kind = self._server.kind_of(reference["apiVersion"], reference["kind"])
        return kind and (kind.id, (place[1][0] if kind.namespaced else "", reference["name"]))

    def _owner(self, place, reference):
        where = self._place_of_owner(place, reference)
        found = where and self._store.get(*where)
        return found if found and found["metadata"]["uid"] == reference["uid"] else None


def _what_remains(remaining):
    """Return the conditions of a namespace that is being deleted, for these kinds and objects in it."""
    kinds = collections.Counter(f"{kind.plural}.{kind.group}" for kind, _ in remaining)
    finalizers = collections.Counter(name for _, item in remaining for name in item["metadata"].get("finalizers", ()))

    def condition(name, preface, verb, counts):
        parts = ", ".join(f"{what} {verb} {count} resource instances" for what, count in sorted(counts.items()))
        return {"type": name, "status": str(bool(counts)), "message": f"{preface}: {parts}"}

    return [
        condition("NamespaceContentRemaining", "Some resources are remaining", "has", kinds),
        condition(
            "NamespaceFinalizersRemaining", "Some content in the namespace has finalizers remaining", "in", finalizers
        ),
    ]


def _references(each):
    return each["metadata"].get("ownerReferences", []) if each else []


def _is_terminating(each):
    return "deletionTimestamp" in each["metadata"]


def _waits_for_dependents(each):
    return bool(each) and _is_terminating(each) and _FOREGROUND in each["metadata"].get("finalizers", ())
