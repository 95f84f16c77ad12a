"""What etcd and the watch cache are to an API server: objects by kind, one counter of revisions, and the changes."""

import asyncio
import bisect
import collections
from functools import cached_property

import msgspec

from moorage.base import clock

OLDEST_READ = 1.0
"""How many seconds old a read can be where SQL stands in for etcd."""


class Change:
    """One write. Its objects are shared with whoever reads it, and are never modified."""

    def __init__(self, kind, revision, old, new):
        self.kind, self.revision, self.old, self.new = kind, revision, old, new
        self.type = "DELETED" if new is None else "ADDED" if old is None else "MODIFIED"
        self.object = new or self.last_state

    @cached_property
    def last_state(self):
        """What a watch shows of an object that it loses: the state before this write, at this write's revision."""
        return {**self.old, "metadata": {**self.old["metadata"], "resourceVersion": str(self.revision)}}

    @cached_property
    def encoded(self):
        return msgspec.json.encode(self.object)


class Store:
    def __init__(self):
        self.revision = 1
        self.writes = 0
        """How many writes were made. The revision does not tell, since a restore moves it."""
        self.compacted = 0
        """A watch cannot start before this revision."""
        self.latest = collections.defaultdict(dict)
        """By kind and then by namespace and name, the change that wrote each object."""
        self.listeners = []
        self.watches = collections.defaultdict(list)
        self.open_watches = {}
        self._changes = collections.defaultdict(list)
        self._lately = collections.deque()

    def get(self, kind, key):
        change = self.latest[kind].get(key)
        return change and change.new

    def put(self, kind, key, new):
        """Write the object, or with None remove it."""
        self.revision += 1
        self.writes += 1
        if new is not None:
            new = {**new, "metadata": {**new["metadata"], "resourceVersion": str(self.revision)}}
        change = Change(kind, self.revision, self.get(kind, key), new)
        now = clock.monotonic()
        self._lately.append((now, change, key, self.latest[kind].get(key)))
        while self._lately[0][0] < now - OLDEST_READ:
            self._lately.popleft()
        if new is None:
            del self.latest[kind][key]
        else:
            self.latest[kind][key] = change
        self._changes[kind].append(change)
        for notify in (*self.listeners, *self.watches[kind]):
            notify(change)
        return change

    def as_it_was(self, kind, age):
        """Return the revision, and what `latest` had of the kind, so many seconds ago."""
        revision, latest = self.revision, dict(self.latest[kind])
        for moment, change, key, replaced in reversed(self._lately):
            if moment < clock.monotonic() - age:
                break
            revision = change.revision - 1
            if change.kind == kind:
                latest[key] = replaced
        return revision, {key: change for key, change in latest.items() if change}

    def changes_since(self, kind, revision):
        changes = self._changes[kind]
        return changes[bisect.bisect_right(changes, revision, key=lambda each: each.revision) :]

    def back_up(self):
        return self.revision, {kind: dict(changes) for kind, changes in self.latest.items()}

    def restore(self, backup, bump):
        """Go back to the backup, and tell no listener. As after a restart, no watch can start before it."""
        self.revision, self.latest = backup[0] + bump, collections.defaultdict(dict)
        self.latest.update({kind: dict(changes) for kind, changes in backup[1].items()})
        self._lately.clear()
        self.compact()

    def compact(self):
        self.compacted = self.revision
        self._changes.clear()


class Watch:
    """The lines that one watch has yet to deliver."""

    def __init__(self, store, kind, selects, since, encode):
        self.kind = kind
        self.lines = collections.deque()
        self.ended = False
        self._store, self._selects, self._since, self._encode = store, selects, since, encode
        self._news = asyncio.Event()
        store.watches[kind].append(self._changed)
        store.open_watches[self] = None
        if not since:
            for change in store.latest[kind].values():
                if selects(change.new):
                    self.send("ADDED", encode(change))
        elif since < store.compacted:
            self.expire()
        else:
            for change in store.changes_since(kind, since):
                self._changed(change)

    def send(self, event, encoded):
        self.lines.append(b'{"type":"%s","object":%s}\n' % (event.encode(), encoded))
        self.wake()

    def send_bookmark(self):
        if not self.ended and self._since <= self._store.revision:
            self.send("BOOKMARK", b'{"metadata":{"resourceVersion":"%d"}}' % self._store.revision)

    def expire(self):
        self.send("ERROR", b'{"kind":"Status","code":410,"reason":"Expired","message":"too old resource version"}')
        self.end()

    def end(self):
        if not self.ended:
            self._store.watches[self.kind].remove(self._changed)
            del self._store.open_watches[self]
        self.ended = True
        self.wake()

    def wake(self):
        self._news.set()

    async def news(self):
        self._news.clear()
        await self._news.wait()

    def _changed(self, change):
        # A watch from a revision that is still to come stays silent until then.
        if change.revision <= self._since:
            return
        was, now = (each is not None and self._selects(each) for each in (change.old, change.new))
        if now:
            self.send("MODIFIED" if was else "ADDED", self._encode(change))
        elif was:
            self.send("DELETED", self._encode(Change(self.kind, change.revision, change.old, None)))
