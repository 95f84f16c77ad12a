"""Writes back the records that a restore of etcd took, since the machines that have their addresses still run.

Each step only adds a hold, and does nothing the second time. So any replica may run it, leader or not.
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence

import structlog
from msgspec.structs import replace

from moorage.api import keys
from moorage.api.records import AddressRecord, Outside, RecordSpec, RecordState, Token
from moorage.api.references import Assignment, PoolKey
from moorage.base import clock
from moorage.controllers.ipam.state import State
from moorage.controllers.moves import age_of
from moorage.kube import errors
from moorage.kube.conditions import examples_of
from moorage.records import holds
from moorage.records.holds import Hold, Reason
from moorage.records.intervals import start_of
from moorage.records.recall import last_survivor
from moorage.records.store import Cause, IllegalTransition, without_annotation
from moorage.runtime.outcome import Requeue

log = structlog.get_logger()

_LOST = Hold(Reason.LOST_IN_RESTORE)
_CAUSE = Cause.ETCD_RESTORED
_SURVIVOR_NOTES = 10
"""One is enough, but a person may free it."""


async def recover(state: State, known: Sequence[AddressRecord]) -> None:
    """Make the restored records hold all that the `known` ones did, and close every pool for a quiet spell."""
    view, survivor = state.view, last_survivor(known, state.records)
    # This restore may have taken the survivor of an earlier one.
    known = [without_annotation(record, keys.LAST_SURVIVOR) for record in known]
    served = [one for one in known if one.pool.group_kind in view.installed.pool_kinds and one.state.is_known]
    latest = {record.name: record for record in served}
    earlier = [record for record in served if record is not latest[record.name]]
    # What an earlier restore left in an annotation.
    earlier += [replace(one, spec=lost) for one in served if (lost := holds.lost_holder(one)) and lost != one.spec]
    # Tokens first: the record of an outside address follows its token's. An address goes to its last known holder.
    for kind in (Token, AddressRecord):
        for records in (latest.values(), earlier):
            await write_back(state, [record for record in records if type(record) is kind])
    if survivor:
        await _note_survivor(state, survivor)

    # Another replica may know of more addresses, and needs a moment to write them back.
    state.settles_at = clock.monotonic() + view.settings.arrival_quiet
    held: defaultdict[PoolKey, list[str]] = defaultdict(list)
    for record in state.records:
        if record.block and holds.lost_holder(record):
            held[record.pool].append(str(record.block))
    for key, pool in list(view.pools.items()):
        state.arrivals.note(key, key.namespace)
        if key in held:
            await state.pools[key.group_kind].warn(pool.object, "EtcdRestored", _summary(held[key]))


async def _note_survivor(state: State, survivor: AddressRecord) -> None:
    """Tell a replica that starts much later how far the backup went. Without that, it only holds more addresses."""
    marked = filter(holds.lost_holder, state.records)
    bearers = [record for record in marked if keys.LAST_SURVIVOR not in record.metadata.annotations]
    with contextlib.suppress(errors.KubeError, Requeue):
        # Another restore may take the survivor. If it comes before this read, the read fails, and if after, the writes.
        if bearers:
            await state.records.confirm(survivor)
        for record in sorted(bearers, key=lambda record: record.revision)[-_SURVIVOR_NOTES:]:
            await state.store.note_survivor(record, survivor)


def was_just_written_back(state: State) -> bool:
    """Whether the records show a write-back whose quiet spell is not over. A new pod has nothing else to tell it."""
    quiet = state.view.settings.arrival_quiet
    return any(holds.lost_holder(record) and age_of(record) < quiet for record in state.records)


async def write_back(state: State, known: list[AddressRecord]) -> None:
    remaining, failures = iter(known), list[errors.KubeError]()

    async def work() -> None:
        for record in remaining:
            try:
                await (_keep_token(state, record) if isinstance(record, Token) else _keep_address(state, record))
            except errors.Undecodable:
                continue  # whatever it says, it holds the address
            except IllegalTransition:
                # To end the process would lose all else that only its memory has.
                log.exception("record not written back", record=record.name)
            except errors.KubeError as error:
                failures.append(error)
                return

    await asyncio.gather(*(work() for _ in range(state.view.settings.concurrency)))
    if failures:
        raise failures[0]


async def _keep_address(state: State, known: AddressRecord) -> None:
    view, store, block = state.view, state.store, known.block
    if block is None or known.is_pending:
        return  # no claim shows an address before its record is Bound
    # The restore may have undone a change of network.
    pool = view.pools.get(known.pool)
    network = pool.network if pool else known.spec.network
    if known.state is RecordState.RESTING:
        if view.holder_of(known) is None and not holds.lost_holder(known):
            await store.copy(known, network, _CAUSE)
        return

    stranded = replace(known.spec, network=network, state=RecordState.STRANDED, until=None)
    if any(other.block != block for other in view.records_overlapping(network, block)):
        stranded = stranded.for_no_claim()
    since = {keys.SINCE: start} if (start := start_of(known)) else {}
    record = await store.create_or_get(stranded, _CAUSE, holds.written_back(known) | since)
    is_same_claim = record.claim == known.claim and record.claim_uid in (known.claim_uid, "")
    # A replica whose knowledge is older may have written the address back for a claim that is here, and can release it.
    is_for_a_living_claim = holds.lost_holder(record) == record.spec and view.holder_of(record) is not None
    if record.state.is_known and (not holds.lost_holder(record) or (is_for_a_living_claim and not is_same_claim)):
        if not is_same_claim:
            record = await store.add_hold(record, Hold(Reason.LOST_IN_RESTORE, holder=stranded), _CAUSE)
        elif record.is_pending or record.claim_uid != known.claim_uid:
            record = await store.add_hold(record, _LOST, _CAUSE, stranded)
    if is_same_claim:
        await _keep_moved(state, known, record)


async def _keep_token(state: State, known: Token) -> None:
    """Keep the resource that a token was known to have from being released, or passed over as a surplus."""
    store, is_alive = state.store, state.view.holder_of(known) is not None
    if known.state is RecordState.RELEASED:
        return
    if is_alive and (known.is_given_up or not known.outside.resource):
        # Something may bear the token. The claim would find it when bound, but may be deleted before that.
        nothing_yet = Assignment(known.claim.name, "", 0)
        spec = replace(known.spec, assignment=nothing_yet, outside=Outside(known.outside.access), until=None)
        if known.name == known.claim_uid:
            await store.create_or_get_token(replace(spec, state=RecordState.PENDING), known.name, _CAUSE)
        return
    if known.state is RecordState.RESTING and not is_alive:
        await store.create_or_get_token(known.spec, known.name, _CAUSE, known.metadata.annotations)
        return
    spec = replace(known.spec, state=RecordState.BOUND if is_alive else RecordState.STRANDED, until=None)
    # Where a token has an address, the record of that address speaks for both.
    annotations = None if known.outside.resource else holds.written_back(known)
    token = await store.create_or_get_token(spec, known.name, _CAUSE, annotations)
    if known.outside.resource and not token.is_given_up and _is_behind(token, spec):
        if state.view.holder_of(token):
            # The claim that began the token is back, and its later namesake is not.
            spec = replace(spec, claim=token.spec.claim, state=RecordState.BOUND)
        token = await store.give(token, spec, _CAUSE)
    await _keep_moved(state, known, token)


async def _keep_moved(state: State, known: AddressRecord, restored: AddressRecord) -> None:
    if known.state is RecordState.MOVED_AWAY and restored.state is RecordState.BOUND:
        await state.store.hold(restored, holds.after_a_move(restored), Cause.DEPARTED)


def _is_behind(token: Token, known: RecordSpec) -> bool:
    """Whether the token chose its resource after the backup, or passed to a namesake of the claim that left it."""
    is_left = token.state in (RecordState.RESTING, RecordState.ORPHANED, RecordState.STRANDED)
    return token.outside.resource is None or (is_left and token.claim_uid != known.claim.uid)


def _summary(addresses: list[str]) -> str:
    return (
        f"etcd was restored from a backup that lacks who was given {examples_of(addresses, 10)}. Machines may still "
        f"run on these {len(addresses)} addresses, so no new claim gets them; moorage doctor says what to do about each"
    )
