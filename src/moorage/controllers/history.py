"""Deletes what the history need no longer keep, by its age and by the number of pages."""

import contextlib

import structlog
from msgspec.structs import replace

from moorage.api import keys
from moorage.api.history import HISTORIES, MOST_PAGES, PAGE_HEADS, PAGE_SIZE, UnreadablePage, page_of, stem_for
from moorage.api.records import RECORDS
from moorage.base import clock
from moorage.controllers.environment import Environment
from moorage.kube import errors
from moorage.kube.objects import KubeObject
from moorage.runtime.controller import Controller
from moorage.runtime.watches import deleted, watch
from moorage.runtime.workqueue import WorkQueue

log = structlog.get_logger()

_SHORTEST_PERIOD, _LONGEST_PERIOD = 5, 86400
_AFTER_A_RELEASE = 3600
"""The history grows only while addresses are released, so only then must its size be checked often."""


class HistoryController(Controller):
    """It does not watch the pages, so a long history costs no memory."""

    def __init__(self, environment: Environment) -> None:
        self._client, self._retention = environment.informers.client, environment.settings.history_retention
        self._queue: WorkQueue[None] = WorkQueue(self._trim, 1)
        self.informers, self.queues, self.serves = (), {"history": self._queue}, {}
        watch([environment.informers.of(RECORDS)], deleted, lambda _: [_AFTER_A_RELEASE], self._trim_in)

    @property
    def _period(self) -> float:
        return min(max(self._retention / 10, _SHORTEST_PERIOD), _LONGEST_PERIOD) if self._retention else _LONGEST_PERIOD

    def resync(self) -> None:
        self._trim_in(min(self._period, 60))

    def _trim_in(self, seconds: float) -> None:
        self._queue.add_after(None, seconds)

    async def _trim(self, _key: None) -> float:
        listed = await self._client.list(PAGE_HEADS, keep=_without_annotations)
        pages = sorted(listed.items, key=lambda page: page.name)
        for page in pages[:-MOST_PAGES]:
            await self._client.delete(PAGE_HEADS, page)
            log.warning("history is full; its oldest page is deleted", page=page.name, limit=MOST_PAGES * PAGE_SIZE)
        cutoff = clock.timestamp(seconds_ahead=-self._retention)
        for page in pages[-MOST_PAGES:]:
            if page.name < stem_for(cutoff):
                await self._drop_before(cutoff, page)
        return self._period

    async def _drop_before(self, cutoff: str, head: KubeObject) -> None:
        """Take out the intervals that ended before the cutoff. A damaged page stays until all of it has expired."""
        until = head.metadata.labels.get(keys.UNTIL, "")
        if until.isdecimal() and int(until) < clock.moment_of(cutoff):
            await self._client.delete(PAGE_HEADS, head)
            return
        with contextlib.suppress(UnreadablePage, errors.Undecodable):
            page = await self._client.get(HISTORIES, "", head.name)
            kept = [each for each in page.intervals() if (each.until or "") >= cutoff] if page else []
            if page and 0 < len(kept) < page.spec.count:
                # It is closed, or a quiet cluster would add to its first page for ever.
                await self._client.patch(HISTORIES, page, page_of(kept, is_open=False))


def _without_annotations(page: KubeObject) -> KubeObject:
    return KubeObject(replace(page.metadata, annotations={}))
