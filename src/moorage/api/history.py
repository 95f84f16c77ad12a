"""AddressHistory: one page of the intervals during which claims had addresses."""

import gzip
import zlib
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated

import msgspec
from msgspec import Meta

from moorage.addresses import AddressError, Span, SpanSet, parse_entry
from moorage.api import keys
from moorage.api.records import Holder, RecordedPool
from moorage.base.clock import moment_of
from moorage.kube.objects import Json, KubeObject, Model, Resource

PAGE_SIZE = 250
"""In intervals. etcd keeps a whole copy of a page for each write to it, until it compacts."""
MOST_PAGES = 1000
_MOST_UNPACKED_BYTES = 4 << 20


class End(StrEnum):
    RELEASED = "Released"
    MOVED = "Moved"
    """The claim went to another management cluster, which answers for the time after."""
    NETWORK_CHANGED = "NetworkChanged"
    POOL_CHANGED = "PoolChanged"
    UNOBSERVED = "Unobserved"
    """No release was seen. The address may have gone out of use at any time before the interval's end."""


class Interval(Model):
    """One claim's time with one address. Times are whole seconds in UTC, and include both ends."""

    network: str
    address: str
    claim: Holder
    pool: RecordedPool
    since: str
    until: str | None = None
    """None while the claim or its machine still has the address."""
    end: str | None = None
    machine: str | None = None
    cluster: str | None = None
    host: str | None = None

    @property
    def identity(self) -> tuple[object, ...]:
        return self.network, self.address, self.claim.key, self.claim.uid, self.since

    @property
    def span(self) -> Span:
        return parse_entry(self.address)


def distinct(intervals: Iterable[Interval]) -> list[Interval]:
    """Keep the longest version of each interval. A release that is interrupted writes one again, with a later end."""
    by_end = sorted(intervals, key=lambda interval: (interval.until is None, interval.until))
    return list({interval.identity: interval for interval in by_end}.values())


class HistorySpec(Model):
    count: Annotated[int, Meta(description="How many intervals it has.")]
    until: Annotated[str, Meta(description="When the last of them ended.")]
    intervals: Annotated[bytes, Meta(description="Lines of JSON, compressed with gzip.")]


class UnreadablePage(Exception):
    pass


class AddressHistory(KubeObject):
    """Written by Moorage: who had which addresses, and when. moorage history reads it."""

    spec: HistorySpec

    def intervals(self) -> list[Interval]:
        """Decode them. Raises UnreadablePage."""
        try:
            unpacking = zlib.decompressobj(wbits=31)
            intervals = _LINES.decode_lines(unpacking.decompress(self.spec.intervals, _MOST_UNPACKED_BYTES))
            for interval in intervals:
                _ = interval.span, moment_of(interval.since), moment_of(interval.until or "")
        except (zlib.error, msgspec.DecodeError, AddressError, ValueError) as error:
            raise UnreadablePage(f"{HISTORIES.name_of(self)} is damaged: {error}") from None
        if not (unpacking.eof and intervals):
            raise UnreadablePage(f"{HISTORIES.name_of(self)} is damaged: it is empty, cut off or too large")
        return intervals


HISTORIES = Resource(keys.GROUP, "v1alpha1", "AddressHistory", "addresshistories", AddressHistory, namespaced=False)
PAGE_HEADS = Resource(keys.GROUP, HISTORIES.version, HISTORIES.kind, HISTORIES.plural, KubeObject, namespaced=False)
"""Only the metadata of pages, which says what is in each."""
_DAY = 86400
_LINES = msgspec.json.Decoder(Interval)


def page_of(intervals: Sequence[Interval], *, is_open: bool) -> Json:
    """Return the fields of a page with these closed intervals. Its metadata lets a reader pass over it unread."""
    since, until = min(each.since for each in intervals), max(each.until or "" for each in intervals)
    labels = {keys.SINCE: _seconds(since), keys.UNTIL: _seconds(until), keys.OPEN_PAGE: str(is_open).lower()}
    starts = (f"{each.address}@{int(_seconds(each.since)) // _DAY}" for each in intervals)
    annotations = {keys.ADDRESSES: ",".join(dict.fromkeys(starts))}
    packed = gzip.compress(msgspec.json.Encoder().encode_lines(intervals), compresslevel=6, mtime=0)
    return {
        "metadata": {"labels": labels, "annotations": annotations},
        "spec": HistorySpec(len(intervals), until, packed).to_json(),
    }


def addresses_on(page: KubeObject, begun_by: float) -> SpanSet:
    """Return the addresses of the page's intervals that began by that day. Raises KeyError or ValueError if damaged."""
    starts = (each.split("@") for each in page.metadata.annotations[keys.ADDRESSES].split(","))
    return SpanSet(parse_entry(address) for address, day in starts if int(day) * _DAY <= begun_by)


def stem_for(until: str) -> str:
    """Return how the name of a page begins whose first interval ended then. So names sort by age."""
    return until.lower().replace(":", "")


def _seconds(stamp: str) -> str:
    return str(max(0, int(moment_of(stamp))))
