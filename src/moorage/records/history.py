"""Adds closed intervals to the history's open page. That page is all of the history that a process keeps."""

import asyncio
import random
from dataclasses import dataclass, field
from typing import NamedTuple

import structlog

from moorage.api import keys
from moorage.api.history import (
    HISTORIES,
    PAGE_SIZE,
    AddressHistory,
    Interval,
    UnreadablePage,
    distinct,
    page_of,
    stem_for,
)
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper

log = structlog.get_logger()

_MOST_RACES_LOST = 5


class _Page(NamedTuple):
    stored: AddressHistory | None
    """None for one that is yet to be created."""
    intervals: list[Interval]


@dataclass
class _Batch:
    intervals: list[Interval] = field(default_factory=list)
    failure: errors.KubeError | None = field(default_factory=lambda: errors.Unavailable("a write was interrupted"))


class HistoryWriter:
    """Intervals that end during one write go out together in the next, so a backlog of releases needs few."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._open: _Page | None = None
        self._next, self._turn = _Batch(), asyncio.Lock()

    async def write(self, interval: Interval) -> None:
        """Return once the interval is stored."""
        batch = self._next
        batch.intervals.append(interval)
        async with self._turn:
            if batch is self._next:
                self._next = _Batch()
                try:
                    await self._store(batch.intervals)
                    batch.failure = None
                except errors.KubeError as error:
                    batch.failure = error
        if batch.failure:
            raise batch.failure

    async def _store(self, intervals: list[Interval]) -> None:
        races_lost = 0
        while intervals:
            # Forgotten during the write, since one that fails may have been applied.
            page, self._open = self._open or await self._find_open(), None
            room = max(1, PAGE_SIZE - len(page.intervals))
            try:
                self._open = await self._write(page, distinct([*page.intervals, *intervals[:room]]))
            except errors.Stale:
                if (races_lost := races_lost + 1) == _MOST_RACES_LOST:
                    raise
            else:
                intervals = intervals[room:]

    async def _write(self, page: _Page, intervals: list[Interval]) -> _Page:
        """Store the page with these intervals, and return the page that is open afterwards."""
        fields = page_of(intervals, is_open=(is_open := len(intervals) < PAGE_SIZE))
        if page.stored:
            stored = await self._client.patch(HISTORIES, page.stored, fields)
        else:
            name = f"{stem_for(intervals[0].until or '')}-{random.getrandbits(24):06x}"
            manifest = HISTORIES.manifest(fields["metadata"] | {"name": name}, spec=fields["spec"])
            stored = await self._client.create(HISTORIES, manifest)
        return _Page(stored, intervals) if is_open else _Page(None, [])

    async def _find_open(self) -> _Page:
        """Return the oldest page that has room. There are several only after a race or a restore."""
        listed = await self._client.list(HISTORIES, labels=f"{keys.OPEN_PAGE}=true", skip=_pass_over)
        for stored in sorted(listed.items, key=lambda page: page.name):
            try:
                return _Page(stored, stored.intervals())
            except UnreadablePage as error:
                _pass_over(error)
        return _Page(None, [])


class WriterIfInstalled(HistoryWriter):
    """For a command, whose cluster may run a release that keeps no history."""

    async def _store(self, intervals: list[Interval]) -> None:
        if self._open or HISTORIES.group_kind in await RestMapper(self._client).kinds_of(HISTORIES.group):
            await super()._store(intervals)


def _pass_over(error: Exception) -> None:
    log.warning("object left as it is", cause=str(error))
