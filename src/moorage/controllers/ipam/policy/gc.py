"""What becomes of a record or an IPAddress whose claim is gone. Nothing is freed without evidence."""

from datetime import datetime
from typing import NamedTuple

from moorage.api import keys
from moorage.api.claims import Address
from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, RecordState, Token
from moorage.api.shares import is_given_share
from moorage.controllers.ipam.allocator.gates import pool_pause
from moorage.controllers.ipam.homes import signs
from moorage.controllers.ipam.policy import machine
from moorage.controllers.ipam.policy.ownership import is_leftover, unclaimed_address_of
from moorage.controllers.ipam.view import View
from moorage.pools.pool import reuse_delay
from moorage.records import holds
from moorage.records.holds import Hold, Reason, Surroundings, Terms


class Keep(NamedTuple):
    """Leave the record as it is."""

    recheck_in: float | None = None


class Leave(NamedTuple):
    """Leave the record with just these holds. With none, its address is free."""

    holds: list[Hold]


def decide(view: View, record: AddressRecord, now: float, missing_for: float) -> Keep | Leave:
    """Decide by the evidence. `missing_for` is how long this operator has known that the claim is gone."""
    paused = bool(pool_pause(view, view.pools.get(record.pool)))
    departure, terms = view.seen.departure(record.claim_uid), terms_for(view, record, now)
    # A read can show that the claim is gone before the watch has shown how it went.
    evidence_due_in = view.settings.evidence_wait - missing_for if departure is None else 0

    if record.state is RecordState.MOVED_AWAY:
        return _review(view, record, terms)
    if (token := _token_beside(view, record)) and _depends_on(record, token):
        return Keep() if paused else _follow_token(record, token, departure, terms)
    if record.is_pending and _is_a_copy_in_waiting(view, record):
        return Keep()
    if was_never_committed(view, record) and not may_have_left_with_its_claim(view, record):
        if evidence_due_in > 0:
            return Keep(evidence_due_in)
        return Keep() if paused else Leave(holds.left_by(Departure.UNUSED, record, terms))
    if has_moved(view, record):
        return Leave(holds.after_a_move(record))
    # New evidence replaces only a hold that was placed for lack of any. How a claim went does not tell of its Machine.
    is_explained = record.state is RecordState.STRANDED and departure and not _may_have_lost_its_machine(view, record)
    if record.state.held and not is_explained:
        decision = _review(view, record, terms)
        is_let_go = isinstance(decision, Leave) and not holds.keep_the_claims_resources(decision.holds)
        return (
            Keep() if is_let_go and (paused or (terms.is_paused and holds.waits_for_its_machine(record))) else decision
        )
    if evidence_due_in > 0:
        return Keep(evidence_due_in)
    # Under a pause the evidence is kept in the record, since memory may not last.
    return Leave(holds.left_by(departure, record, terms) or ([Hold(Reason.REUSE_DELAY, now)] if paused else []))


def _may_have_lost_its_machine(view: View, record: AddressRecord) -> bool:
    return bool(holds.keepers_for(record)) and machine.has_lost_its_cluster(view, record)


def terms_for(view: View, record: AddressRecord, now: float) -> Terms:
    keepers = machine.keepers(view, record)
    return Terms(
        now,
        reuse_delay=reuse_delay(view.pools.get(record.pool)),
        settling=0 if record.is_pending else view.seen.settling(),
        stale_read_window=view.settings.stale_read_window,
        orphan_grace=view.settings.orphan_grace,
        keepers=keepers,
        running=machine.running(view, keepers),
        # A machine inside a share has a record of its own, or else its use keeps its one address back.
        is_in_use=not is_given_share(record.claim) and machine.shows_the_address(view, record),
        is_paused=machine.is_paused(view, record),
        is_in_place=machine.is_in_place(view, record),
        has_lost_its_cluster=holds.waits_for_its_machine(record) and machine.has_lost_its_cluster(view, record),
        is_lent=is_lent(view, record),
    )


def is_lent(view: View, record: AddressRecord) -> bool:
    """Whether another cluster may give from the record's block. Deleting the share's claim does not tell it to stop."""
    holder = view.holder_of(record) if is_given_share(record.claim) else None
    return is_given_share(record.claim) and not (holder and holder.is_flagged(keys.RETURNED))


def was_never_committed(view: View, record: AddressRecord) -> bool:
    """Whether the record is pending, and no IPAddress that was adopted has its address."""
    address = unclaimed_address_of(view, record) if record.is_pending else None
    return record.is_pending and (address is None or is_leftover(view, address))


def may_have_left_with_its_claim(view: View, record: AddressRecord) -> bool:
    """Whether a move took the claim of a pending record. The claim commits to its address before the record says so."""
    others = (other for other in view.records.by_claim[record.claim] if other.claim_uid == record.claim_uid)
    is_local = not isinstance(record, Token) and not view.installed.is_outside(record.pool)
    return is_local and has_moved(view, record) and all(other.is_pending for other in others)


def has_moved(view: View, record: AddressRecord) -> bool:
    """Whether the record's claim was moved. Evidence is lost in a restart, but a token's address may show it."""
    others = view.records.by_claim[record.claim] if isinstance(record, Token) else []
    recorded = any(other.claim_uid == record.claim_uid and other.state is RecordState.MOVED_AWAY for other in others)
    return recorded or view.seen.departure(record.claim_uid) is Departure.MOVED


def removable_in(view: View, address: Address, now: float) -> float | None:
    """Return the seconds until an IPAddress that has no claim may be removed, or None if it may not."""
    if address.marked_for_move:
        return None
    if is_leftover(view, address) or was_left_by_a_move(view, address):
        return 0
    if (deleted := address.metadata.deletion_timestamp) is None:
        return None
    records = view.records.by_claim[address.claim]
    if address.named_pool in view.pools or any(record.block == address.block for record in records):
        return 0
    # With no pool it can have no record. In a restore, its claim may be about to need it.
    return max(0, datetime.fromisoformat(deleted.upper()).timestamp() + view.settings.orphan_grace - now)


def was_left_by_a_move(view: View, address: Address) -> bool:
    """Whether the IPAddress came with a claim that has moved on, before it was served here.

    It is not one that is arriving: a move brings the claim first, and a restore does not make the pool its owner.
    If it stayed, it would pass for an arrival from another home once its record had been freed.
    """
    pool, records = view.pools.get(address.named_pool), view.records.by_claim[address.claim]
    is_owned = pool is not None and any(owner.uid == pool.object.uid for owner in address.metadata.owner_references)
    has_left = any(record.block == address.block and signs.has_moved_away(record) for record in records)
    return is_owned and has_left and keys.INSTALLATION in address.metadata.labels


def _review(view: View, record: AddressRecord, terms: Terms) -> Keep | Leave:
    """Keep a held record as it is while its holds stand."""
    is_left_outside = record.pool not in view.pools and view.installed.is_outside(record.pool)
    around = Surroundings(terms.now, is_left_outside, terms.is_in_use, view.consumers.has_keeper)
    standing = holds.standing(record, around, terms)
    if not holds.is_stored_as(record, standing):
        return Leave(standing)
    return Keep(max(hold.seconds_left(terms.now) for hold in standing) or None)


def _is_a_copy_in_waiting(view: View, record: AddressRecord) -> bool:
    """Whether a pending record was made for a change of network. It then shares its original's fate."""
    pool = view.pools.get(record.pool)
    settled = (other for other in view.records.by_claim[record.claim] if not other.is_pending)
    has_original = any((other.claim_uid, other.block) == (record.claim_uid, record.block) for other in settled)
    return has_original and pool is not None and record.spec.network == pool.wanted_network


def _token_beside(view: View, record: AddressRecord) -> Token | None:
    """Return the claim's token that has the address of this record, or may yet turn out to."""
    own = (token for token in view.tokens.by_claim[record.claim] if token.claim_uid == record.claim_uid)
    return next((token for token in own if record.block and (token.address == record.block or token.is_pending)), None)


def _depends_on(record: AddressRecord, token: Token) -> bool:
    """Whether the token decides about the record. One that was released has only its own holds left to wait for."""
    if record.state is RecordState.RESTING:
        return token.state in (RecordState.RESTING, RecordState.RELEASING)
    is_released = holds.with_reason(holds.holds_of(record), Reason.STILL_IN_USE)
    return not (is_released and token.state is RecordState.RELEASED)


def _follow_token(record: AddressRecord, token: Token, departure: Departure | None, terms: Terms) -> Keep | Leave:
    """Hold the address as its token is held, and free it only after the outside system has taken it back."""
    if token.state is RecordState.RELEASED:
        was_used = record.state is RecordState.BOUND and departure is not Departure.UNUSED
        return Leave(holds.left_by(Departure.DELETED if was_used else Departure.UNUSED, record, terms))
    if not is_held(token):
        return Keep()
    is_alike = token.state is record.state and holds.is_stored_as(record, holds.holds_of(token)[:1])
    return Keep() if is_alike else Leave(holds.shared_with(token, record))


def is_held(token: Token) -> bool:
    """Whether the token's resource stays in the outside system although its claim is going or gone."""
    return token.state.held and token.state.is_known and holds.keep_the_outside_resource(holds.holds_of(token))
