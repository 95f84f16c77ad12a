"""Makes the log lines and the events about addresses from the record store's transitions."""

from collections.abc import Awaitable, Callable, Mapping

import structlog

from moorage.api.records import AddressRecord, RecordState, Token
from moorage.records import holds
from moorage.records.holds import Reason
from moorage.records.store import Cause, Transition

log = structlog.get_logger()

_BOUND = {Cause.GIVEN: "address given", Cause.ADOPTED: "address adopted"}


class Journal:
    def __init__(
        self,
        consumers_of: Callable[[AddressRecord], Mapping[str, str]],
        warn: Callable[[AddressRecord, str, str], Awaitable[None]],
    ) -> None:
        """`consumers_of` names whom a record's living claim is for. `warn` records an event with a reason."""
        self._consumers_of, self._warn = consumers_of, warn

    async def note(self, change: Transition) -> None:
        record = change.record
        if isinstance(record, Token):
            if change.after is RecordState.RELEASED:
                log.info("token released", token=record.name, claim=str(change.holder), pool=str(record.pool))
        elif change.cause in _BOUND:
            log.info(_BOUND[change.cause], **_fields(change) | record.given_to.names)
        elif _is_taken_back(change):
            log.info("address taken back", **self._with_consumers(change))
        elif _is_left_to_its_machine(change):
            log.info("address kept until its machine lets go", **self._with_consumers(change))
        elif change.cause is Cause.ETCD_RESTORED:
            _log_write_back(change)
        if message := _why_held(change):
            await self._warn(record, record.state, message)

    def _with_consumers(self, change: Transition) -> dict[str, str]:
        return {**_fields(change), **self._consumers_of(change.record), **change.record.given_to.names}


def _fields(change: Transition) -> dict[str, str]:
    return {"address": str(change.address), "claim": str(change.holder), "pool": str(change.record.pool)}


def _is_taken_back(change: Transition) -> bool:
    is_let_go = change.after in (None, RecordState.RESTING) and change.before is not RecordState.RESTING
    return change.cause is Cause.DEPARTED and is_let_go and holds.lost_holder(change.record) is None


def _is_left_to_its_machine(change: Transition) -> bool:
    is_new = change.after is RecordState.ORPHANED and change.before is not change.after
    is_released = is_new and bool(holds.with_reason(holds.holds_of(change.record), Reason.STILL_IN_USE))
    return is_released and change.cause is Cause.DEPARTED


def _log_write_back(change: Transition) -> None:
    lost = holds.lost_holder(change.record)
    if lost and not (change.old and holds.lost_holder(change.old)):
        fields = _fields(change) | {"claim": str(lost.claim.key), "pool": str(lost.pool.key)}
        restored = {} if lost.claim.key == change.holder else {"restored_claim": str(change.holder)}
        log.warning("address held after a restore", **fields, **restored)


def _why_held(change: Transition) -> str | None:
    """Say why the address has just come to be held, and how to free it, if that may need a person."""
    record = change.record
    # Where a token has an address, the record of that address speaks for both.
    is_spoken_for = isinstance(record, Token) and record.address is not None
    if change.cause not in (Cause.DEPARTED, Cause.ABANDONED) or change.new is None or is_spoken_for:
        return None
    present = holds.holds_of(record)
    if not (record.state.held and holds.keep_the_claims_resources(present)):
        return None
    was_held_alike = change.old and change.before is change.after and holds.is_stored_as(change.old, present[:1])
    # Most claims go a moment before their Machine does.
    if was_held_alike or present[0].reason is Reason.STILL_IN_USE:
        return None
    if change.cause is Cause.ABANDONED:
        why = "was let go without a release"
    elif holds.lost_holder(record) == record.spec:
        why = Reason.LOST_IN_RESTORE.words
    elif change.old and holds.lost_holder(change.old) == change.old.spec:
        why = "was deleted while its record was being written back after a restore of etcd"
    else:
        why = present[0].reason.words
    if record.spec.until:
        outlook = f"It is freed at {record.spec.until[:19]}Z, or once no machine uses it, unless the claim comes back"
    else:
        outlook = "moorage doctor says whether a machine uses it, and moorage repair frees it if none does"
    return f"{record.block or 'Whatever bears its token'} is held: {record.claim} {why}. {outlook}"
