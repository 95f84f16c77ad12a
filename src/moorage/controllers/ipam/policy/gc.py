"""What becomes of a record whose claim is gone. Nothing is freed without evidence that the claim let go."""

from datetime import datetime
from typing import NamedTuple

from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, RecordState
from moorage.controllers.ipam.policy.in_use import is_still_needed
from moorage.controllers.ipam.policy.ownership import is_leftover, unclaimed_address_of
from moorage.controllers.ipam.policy.readiness import pool_pause
from moorage.controllers.ipam.state import State
from moorage.pools.pool import reuse_delay


class Keep(NamedTuple):
    """Leave the record as it is."""

    recheck_in: float | None = None


class Free(NamedTuple):
    """Remove the IPAddress, and delete the record or have it rest for so many seconds."""

    rest: float | None = None


class Hold(NamedTuple):
    state: RecordState
    seconds: float | None = None


def decide(state: State, record: AddressRecord, now: float, missing_for: float) -> Keep | Free | Hold:
    """Decide by the evidence. `missing_for` is how long this operator has known that the claim is gone."""
    pool = state.pools.get(record.pool)
    paused = bool(pool_pause(state, pool))
    departure = state.deletions.departure(record.claim_uid)

    if record.state is RecordState.MOVED_AWAY:
        return Free() if pool is None else Keep()
    if not record.is_token and record.state is not RecordState.RESTING and (tokens := _tokens_beside(state, record)):
        return Keep() if paused else _follow_token(state, record, tokens[0], now)
    if record.is_pending:
        if pool and record.spec.network == pool.wanted_network and _has_settled_twin(state, record):
            return Keep()  # made for a change of network; it shares its original's fate
        address = unclaimed_address_of(state, record)
        if address is None or is_leftover(state, address):
            return Keep() if paused else Free()
    if has_moved(state, record):
        return Hold(RecordState.MOVED_AWAY)
    if record.state in (RecordState.RESTING, RecordState.ORPHANED):
        if (remaining := _seconds_left(record, now) or 0) > 0:
            return Keep(remaining)
        return Keep() if paused or (record.state is RecordState.ORPHANED and is_still_needed(state, record)) else Free()
    if departure is Departure.FORCED:
        return Hold(RecordState.ORPHANED, max(state.settings.orphan_grace, reuse_delay(pool)))
    if departure is not None:
        # Under a pause the evidence is kept in the record, since memory may not last.
        rest = reuse_delay(pool) if departure is Departure.DELETED else 0
        return Free(rest if rest or paused else None)
    if record.state is RecordState.STRANDED:
        return Keep()
    if (remaining := state.settings.evidence_wait - missing_for) > 0:
        return Keep(remaining)
    return Hold(RecordState.STRANDED)


def has_moved(state: State, record: AddressRecord) -> bool:
    """Whether the record's claim was moved. Evidence is lost in a restart, but its other record may show it."""
    others = state.records_by_claim[record.claim] if record.is_token else []
    recorded = any(each.claim_uid == record.claim_uid and each.state is RecordState.MOVED_AWAY for each in others)
    return recorded or state.deletions.departure(record.claim_uid) is Departure.MOVED


def _seconds_left(record: AddressRecord, now: float) -> float | None:
    return datetime.fromisoformat(record.spec.until.upper()).timestamp() - now if record.spec.until else None


def _has_settled_twin(state: State, record: AddressRecord) -> bool:
    others = (each for each in state.records_by_claim[record.claim] if not each.is_pending)
    return any((each.claim_uid, each.block) == (record.claim_uid, record.block) for each in others)


def _tokens_beside(state: State, record: AddressRecord) -> list[AddressRecord]:
    """Return the claim's tokens that have this address, or may yet turn out to."""
    own = (token for token in state.tokens_by_claim[record.claim] if token.claim_uid == record.claim_uid)
    return [token for token in own if token.chosen_block == record.block or token.is_pending]


def _follow_token(state: State, record: AddressRecord, token: AddressRecord, now: float) -> Keep | Free | Hold:
    """Hold the address as its token is held, and free it only after the outside system has taken it back."""
    if token.state is RecordState.RELEASED:
        used = record.state is RecordState.BOUND and state.deletions.departure(record.claim_uid) is not Departure.UNUSED
        return Free((used and reuse_delay(state.pools.get(record.pool))) or None)
    if token.state.held and token.state.is_known and token.state not in (record.state, RecordState.RELEASING):
        return Hold(token.state, _seconds_left(token, now))
    return Keep()
