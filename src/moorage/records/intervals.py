"""Which interval a record stands for, and which writes to the record end it or begin another."""

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.history import End, Interval
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.records import holds
from moorage.records.holds import Reason

_IN_USE = (RecordState.BOUND, RecordState.ORPHANED, RecordState.STRANDED)
"""The states in which a machine of this cluster may run on the address."""


def start_of(record: AddressRecord) -> str | None:
    """Return since when the record has been its present claim's."""
    return record.metadata.annotations.get(keys.SINCE) or record.metadata.creation_timestamp


def open_interval(record: AddressRecord) -> Interval | None:
    spec, since = record.spec, start_of(record)
    if not (record.block and since and record.state in _IN_USE):
        return None
    names, keepers = record.given_to.names, record.given_to.keepers
    if "host" in names and not keepers:
        names = {"host": names["host"]}  # its own address, which it keeps from one Machine to the next
    return Interval(spec.network, str(record.block), spec.claim, spec.pool, since, **names)


def ended_by(record: AddressRecord, following: RecordSpec | None, end: End | None, now: str) -> Interval | None:
    """Return the interval that ends if the record gets this spec, or is deleted. `end` is how, if that is known."""
    goes_on = following and following.state in _IN_USE and following.claim == record.spec.claim
    if goes_on or (interval := open_interval(record)) is None:
        return None
    return replace(interval, until=max(now, interval.since), end=end or _end_of(record, following))


def begins_another(record: AddressRecord, following: RecordSpec) -> bool:
    """Whether the record's age no longer tells since when its claim has the address, once it has this spec."""
    if record.block is None or following.state not in (RecordState.PENDING, *_IN_USE):
        return False
    goes_on = record.is_pending or (record.state in _IN_USE and following.state in _IN_USE)
    return not (goes_on and following.claim == record.spec.claim)


def _end_of(record: AddressRecord, following: RecordSpec | None) -> End:
    if following and following.state is RecordState.MOVED_AWAY:
        return End.MOVED
    if record.state is RecordState.BOUND:
        is_released = following is None or following.state is RecordState.RESTING
    else:
        is_released = bool(holds.with_reason(holds.holds_of(record), Reason.STILL_IN_USE))
    if is_released and following and following.claim.key == record.claim and following.pool != record.spec.pool:
        return End.POOL_CHANGED
    return End.RELEASED if is_released else End.UNOBSERVED
