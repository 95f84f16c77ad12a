"""What becomes of a record whose claim is gone. Nothing is freed without evidence that the claim let go."""

from collections.abc import Callable
from dataclasses import dataclass

from moorage.api.records import AddressRecord, State
from moorage.api.references import ClaimKey
from moorage.kube import errors
from moorage.kube.timing import seconds_until
from moorage.lifecycle.context import Context
from moorage.lifecycle.evidence import Departure
from moorage.lifecycle.ownership import is_leftover, unclaimed_address_of
from moorage.pools.pool import reuse_delay


@dataclass(frozen=True)
class Verdict:
    state: State | None
    """None to free the address."""
    seconds: float | None = None


FREE = Verdict(None)


async def confirm_gone(context: Context, key: ClaimKey, uid: str = "") -> None:
    """Raise Stale unless the name, read live, stands for what the cache said, which is not this UID."""
    cached = context.view.claim(key)
    live = await context.view.claims[key.kind].live(key.namespace, key.name)
    if live is not None and (live.uid == uid or cached is None or cached.revision != live.revision):
        raise errors.Stale(f"{key} exists")


def judge(context: Context, record: AddressRecord, recheck: Callable[[float], None]) -> Verdict | None:
    """None if nothing, for now. `recheck` is told in how many seconds that changes."""
    pool = context.view.pools.get(record.pool)
    paused = bool(context.gate.pool_pause(pool))
    departure = context.evidence.departure(record.claim_uid)

    if record.state is State.MOVED_AWAY:
        return FREE if pool is None else None
    if not record.is_token and record.state is not State.RESTING and (tokens := _tokens_beside(context, record)):
        return None if paused else _follow_token(context, record, tokens[0])
    if record.is_pending:
        if pool and record.spec.network == pool.wanted_network and _has_settled_twin(context, record):
            return None  # made for a change of network; it shares its original's fate
        address = unclaimed_address_of(context, record)
        if address is None or is_leftover(context, address):
            return None if paused else FREE
    if has_moved(context, record):
        return Verdict(State.MOVED_AWAY)
    if record.state in (State.RESTING, State.ORPHANED):
        remaining = seconds_until(record.spec.until) if record.spec.until else 0
        if remaining > 0:
            recheck(remaining)
        return FREE if remaining <= 0 and not paused else None
    if departure is Departure.FORCED:
        return Verdict(State.ORPHANED, max(context.settings.orphan_grace, reuse_delay(pool)))
    if departure is not None:
        # Under a pause the evidence is kept in the record, since memory may not last.
        rest = reuse_delay(pool) if departure is Departure.DELETED else 0
        return Verdict(State.RESTING, rest) if rest or paused else FREE
    if record.state is State.STRANDED:
        return None
    remaining = context.settings.evidence_wait - context.evidence.claim_missing_for(record.claim_uid)
    if remaining > 0:
        recheck(remaining)
        return None
    return Verdict(State.STRANDED)


def _has_settled_twin(context: Context, record: AddressRecord) -> bool:
    others = context.view.records_by_claim[record.claim]
    return any(
        (each.claim_uid, each.block) == (record.claim_uid, record.block) and not each.is_pending for each in others
    )


def has_moved(context: Context, record: AddressRecord) -> bool:
    """Evidence is lost in a restart, but the claim's other record may have been told in time."""
    others = context.view.records_by_claim[record.claim] if record.is_token else []
    recorded = any(each.claim_uid == record.claim_uid and each.state is State.MOVED_AWAY for each in others)
    return recorded or context.evidence.departure(record.claim_uid) is Departure.MOVED


def _tokens_beside(context: Context, record: AddressRecord) -> list[AddressRecord]:
    """The claim's tokens that have this address, or may yet turn out to."""
    tokens = context.view.tokens_by_claim[record.claim]
    return [
        token
        for token in tokens
        if token.claim_uid == record.claim_uid and (token.chosen_block == record.block or token.is_pending)
    ]


def _follow_token(context: Context, record: AddressRecord, token: AddressRecord) -> Verdict | None:
    """The address is held as its token is, and freed only after the outside system has taken it back."""
    if token.state is State.RELEASED:
        used = record.state is State.BOUND and context.evidence.departure(record.claim_uid) is not Departure.UNUSED
        rest = reuse_delay(context.view.pools.get(record.pool)) if used else 0
        return Verdict(State.RESTING, rest) if rest else FREE
    if token.state.held and token.state not in (record.state, State.RELEASING):
        return Verdict(token.state, seconds_until(token.spec.until) if token.spec.until else None)
    return None
