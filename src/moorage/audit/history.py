"""Finds who had an address, and when: in the history's pages, and in the records for the intervals that go on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import msgspec

from moorage.addresses import Block, Span, is_ipv4
from moorage.api import keys
from moorage.api.history import HISTORIES, PAGE_HEADS, AddressHistory, Interval, UnreadablePage, addresses_on, distinct
from moorage.api.records import BY_ADDRESS, RECORDS, AddressRecord
from moorage.audit import kinds
from moorage.audit.read.snapshot import Snapshot
from moorage.base.clock import moment_of
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import KubeObject
from moorage.records.intervals import open_interval

CONSUMERS = {"Machine": "machine", "Cluster": "cluster", "BareMetalHost": "host"}
"""The field of an interval that names an object of each kind."""
KINDS = (kinds.MACHINE, kinds.CLUSTER, kinds.HOST, *kinds.CLAIMS.values(), *kinds.POOLS)


@dataclass(frozen=True)
class Question:
    addresses: Span | None = None
    named: frozenset[tuple[str, str]] | None = None
    """The kinds and names of objects, one of which an interval must name."""
    namespace: str = ""
    since: float = -math.inf
    until: float = math.inf
    """Both are whole seconds, as the times of an interval are."""

    def matches(self, interval: Interval) -> bool:
        is_then = moment_of(interval.since) <= self.until and _end_of(interval) >= self.since
        is_there = self.addresses is None or interval.span.meets(self.addresses)
        is_named = self.named is None or not self.named.isdisjoint(_names_in(interval))
        return is_then and is_there and is_named and self.namespace in ("", interval.claim.namespace)

    @property
    def selector(self) -> str:
        """Selects the pages that reach into the period."""
        terms = [f"{keys.UNTIL}>{self.since - 1:.0f}"] if self.since > 0 else []
        terms += [f"{keys.SINCE}<{max(0, self.until + 1):.0f}"] if self.until < math.inf else []
        return ",".join(terms)

    def may_be_on(self, page: KubeObject) -> bool:
        try:
            return not self.addresses or addresses_on(page, self.until).meets(self.addresses)
        except (KeyError, ValueError):
            return True


@dataclass
class Answer:
    question: Question
    gaps: list[str] = field(default_factory=list)
    first_end: str | None = None
    """When the oldest interval that is kept ended. Of what ended before that, nothing is known."""
    _found: list[Interval] = field(default_factory=list)

    @property
    def intervals(self) -> list[Interval]:
        """The oldest first."""
        return sorted(distinct(self._found), key=lambda each: (each.since, _end_of(each), each.span, each.network))

    def add_records(self, records: Iterable[AddressRecord]) -> None:
        self._found += filter(self.question.matches, filter(None, map(open_interval, records)))

    def add_page(self, page: AddressHistory) -> None:
        try:
            intervals = page.intervals()
        except UnreadablePage as error:
            self.gaps.append(str(error))
            return
        self._found += filter(self.question.matches, intervals)
        self.first_end = min(filter(None, (self.first_end, *(each.until for each in intervals))))


class _FirstPage(msgspec.Struct):
    items: list[KubeObject]


async def ask_cluster(client: Client, question: Question) -> Answer:
    """Read the records first: an interval is on a page before its record goes, so none is missed in between."""
    answer, served = Answer(question), await RestMapper(client).kinds_of(keys.GROUP)
    if kinds.HISTORY not in served:
        raise Failure("this cluster keeps no history of addresses; install or upgrade Moorage")
    try:
        answer.add_records(await _records_for(client, question.addresses))
        heads = (await client.list(PAGE_HEADS, labels=question.selector)).items
        oldest = (await client.read(f"{HISTORIES.path()}?limit=1", _FirstPage)).items
        for name in sorted({page.name for page in (*oldest[:1], *filter(question.may_be_on, heads))}):
            await _read_page(client, name, answer)
    except errors.Refused as error:
        raise Failure(
            f"the history is for accounts that may list AddressRecords and AddressHistories: {error}"
        ) from None
    return answer


def ask_snapshot(snapshot: Snapshot, question: Question) -> Answer:
    answer = Answer(question)
    needed = {kinds.RECORD: "Who still has an address", kinds.HISTORY: "Who has given one back"}
    if not any(map(snapshot.all, needed)):
        raise Failure("the input has no history; save it with: kubectl get addressrecords,addresshistories -o yaml")
    answer.gaps += [f"{what}: {snapshot.why_not(kind)}" for kind, what in needed.items() if not snapshot.has(kind)]
    answer.gaps += snapshot.unread_files
    answer.add_records(snapshot.records)
    pages = sorted(snapshot.all(kinds.HISTORY), key=lambda page: page.name)
    for page in (*pages[:1], *filter(question.may_be_on, pages[1:])):
        answer.add_page(page)
    return answer


async def _records_for(client: Client, addresses: Span | None) -> list[AddressRecord]:
    """Return at least the records that have any of the addresses. An IPv6 address may be stored in any spelling."""
    if addresses is None or addresses.first != addresses.last or not is_ipv4(addresses.first):
        return (await client.list(RECORDS)).items
    single = await client.list(replace(RECORDS, field_selector=f"{BY_ADDRESS}={Block(addresses.first)}"))
    blocks = await client.list(
        RECORDS, labels=f"{keys.PREFIX_LENGTH},{keys.PREFIX_LENGTH}!=32,{keys.PREFIX_LENGTH}!=128"
    )
    return single.items + blocks.items


async def _read_page(client: Client, name: str, answer: Answer) -> None:
    try:
        page = await client.get(HISTORIES, "", name)
    except errors.Undecodable as error:
        answer.gaps.append(str(error))
    else:
        if page:
            answer.add_page(page)


def _end_of(interval: Interval) -> float:
    return moment_of(interval.until) if interval.until else math.inf


def _names_in(interval: Interval) -> list[tuple[str, str | None]]:
    consumers = [(kind, getattr(interval, role)) for kind, role in CONSUMERS.items()]
    return [*consumers, (interval.claim.kind, interval.claim.name), (interval.pool.kind, interval.pool.name)]
