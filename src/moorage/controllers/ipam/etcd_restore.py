"""Writes back the records that a restore of etcd took, since the machines that have their addresses still run."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Sequence

import structlog
from cachetools import TTLCache
from msgspec.structs import replace

from moorage.api import keys
from moorage.api.records import AddressRecord, Outside, RecordSpec, RecordState
from moorage.api.references import Assignment, PoolKey
from moorage.base import clock
from moorage.controllers.ipam.records import IllegalTransition, RecordWriter
from moorage.controllers.ipam.state import State
from moorage.kube import errors
from moorage.kube.objects import Json

log = structlog.get_logger()

_LOST: Json = {keys.LOST_IN_RESTORE: "true"}
_VANISHED_SECONDS = 600
_EXAMPLES = 10


class KnownRecords:
    """The cached records, and those that lately left the cache with no deletion on the watch.

    A restore may be noticed only after a list or a read has missed some of the records that it took.
    """

    def __init__(self, state: State) -> None:
        self._records = state.records
        self._vanished: TTLCache[str, AddressRecord] = TTLCache(200_000, _VANISHED_SECONDS, clock.monotonic)
        self._last_deleted = ""
        state.records.on_seen_deleted.append(self._seen_deleted)
        state.records.on_change.append(self._changed)

    def all(self) -> list[AddressRecord]:
        """Return them all. Of several with one name, the latest comes last."""
        return [*self._vanished.values(), *self._records]

    def _seen_deleted(self, last: AddressRecord) -> None:
        # This comes before the change to the cache, unless a reply has shown the deletion already.
        self._last_deleted = last.uid
        self._vanished.pop(last.uid, None)

    def _changed(self, old: AddressRecord | None, new: AddressRecord | None) -> None:
        if old and new is None and old.uid != self._last_deleted:
            self._vanished[old.uid] = old


class Recovery:
    """Each step only adds a hold, and does nothing the second time. So any replica may run it, leader or not."""

    def __init__(self, state: State, records: RecordWriter) -> None:
        self._state, self._records = state, records

    async def run(self, known: Sequence[AddressRecord]) -> None:
        """Make the restored records hold all that the `known` ones did, and close every pool for a quiet spell."""
        state = self._state
        served = [each for each in known if each.pool.group_kind in state.kinds and each.state.is_known]
        latest = {each.name: each for each in served}
        earlier = [each for each in served if each is not latest[each.name]]
        # What an earlier restore left in an annotation.
        earlier += [replace(each, spec=spec) for each in served if (spec := each.lost_holder) and spec != each.spec]
        lost: defaultdict[PoolKey, list[str]] = defaultdict(list)
        # Tokens first: the record of an outside address follows its token's. An address goes to its last known holder.
        for is_token, records in itertools.product((True, False), (latest.values(), earlier)):
            await self._write_back([each for each in records if each.is_token == is_token])
        for record in state.records:
            if record.block and record.lost_holder:
                lost[record.pool].append(str(record.block))
        for key, pool in list(state.pools.items()):
            # Another replica may know of more addresses, and needs a moment to write them back.
            state.arrivals.note(key, key.namespace)
            if key in lost:
                await state.pool_objects[key.group_kind].warn(pool.object, "EtcdRestored", _summary(lost[key]))

    async def _write_back(self, known: list[AddressRecord]) -> None:
        remaining, failures = iter(known), list[errors.KubeError]()

        async def work() -> None:
            for record in remaining:
                try:
                    await (self._keep_token(record) if record.is_token else self._keep_address(record))
                except errors.Undecodable:
                    continue  # whatever it says, it holds the address
                except IllegalTransition:
                    # To end the process would lose all else that only its memory has.
                    log.exception("record not written back", record=record.name)
                except errors.KubeError as error:
                    failures.append(error)
                    return

        await asyncio.gather(*(work() for _ in range(self._state.settings.concurrency)))
        if failures:
            raise failures[0]

    async def _keep_address(self, known: AddressRecord) -> None:
        state, block = self._state, known.block
        if block is None or known.is_pending:
            return  # no claim shows an address before its record is Bound
        # The restore may have undone a change of network.
        pool = state.pools.get(known.pool)
        spec = replace(known.spec, network=pool.network if pool else known.spec.network)
        if known.state is RecordState.RESTING:
            if state.holder_of(known) is None and not known.lost_holder:
                await self._records.create_or_get(spec, block, known.metadata.annotations)
            return

        stranded = replace(spec, state=RecordState.STRANDED, until=None)
        if any(other.block != block for other in state.records_overlapping(spec.network, block)):
            stranded = stranded.for_no_claim()
        before = state.record(spec.network, block)
        record = await self._records.create_or_get(stranded, block, _LOST)
        is_same_claim = record.claim == known.claim and record.claim_uid in (known.claim_uid, "")
        if not is_same_claim and record.state.is_known and not record.lost_holder:
            record = await self._records.annotate(record, {keys.ALSO_GIVEN_TO: stranded.encode()})
        elif is_same_claim and not record.lost_holder and (record.is_pending or record.claim_uid != known.claim_uid):
            record = await self._records.update(record, stranded, _LOST)
        if is_same_claim and known.state is RecordState.MOVED_AWAY and record.state is RecordState.BOUND:
            await self._records.hold(record, RecordState.MOVED_AWAY)
        if record.lost_holder and not (before and before.lost_holder):
            more = {} if is_same_claim else {"restored_claim": str(record.claim)}
            where = {"address": str(block), "claim": str(known.claim), "pool": str(known.pool)}
            log.warning("address held after a restore", **where, **more)

    async def _keep_token(self, known: AddressRecord) -> None:
        """Keep the resource that a token was known to have from being released, or passed over as a surplus."""
        is_alive = self._state.holder_of(known) is not None
        if known.state is RecordState.RELEASED:
            return
        if is_alive and (known.is_given_up or not known.outside.resource):
            # Something may bear the token. The claim would find it when bound, but may be deleted before that.
            nothing_yet = Assignment(known.claim.name, "", 0)
            spec = replace(known.spec, assignment=nothing_yet, outside=Outside(known.outside.access), until=None)
            if known.name == known.claim_uid:
                await self._records.create_or_get_token(replace(spec, state=RecordState.PENDING), known.name)
            return
        spec = replace(known.spec, state=RecordState.BOUND if is_alive else RecordState.STRANDED, until=None)
        # Where a token has an address, the record of that address speaks for both.
        token = await self._records.create_or_get_token(spec, known.name, None if known.outside.resource else _LOST)
        if known.outside.resource and not token.is_given_up and _is_behind(token, spec):
            token = await self._records.update(token, spec)
        if known.state is RecordState.MOVED_AWAY and token.state is RecordState.BOUND:
            await self._records.hold(token, RecordState.MOVED_AWAY)


def _is_behind(token: AddressRecord, known: RecordSpec) -> bool:
    """Whether the token chose its resource after the backup, or passed to a namesake of the claim that left it."""
    is_left = token.state in (RecordState.ORPHANED, RecordState.STRANDED)
    return token.outside.resource is None or (is_left and token.claim_uid != known.claim.uid)


def _summary(addresses: list[str]) -> str:
    examples = ", ".join(sorted(addresses)[:_EXAMPLES]) + (", ..." if len(addresses) > _EXAMPLES else "")
    return (
        f"etcd was restored from a backup that lacks who was given {examples}. Machines may still run on "
        f"these {len(addresses)} addresses, so no new claim gets them; moorage doctor says what to do about each"
    )
