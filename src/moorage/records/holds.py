"""Why an address stays taken after its claim has gone.

A record whose claim is gone stays while any of its holds stands. Each reason is defined here and nowhere else: what it
means in `Reason`, when it is placed in `left_by`, and how it is stored in `holds_of` and `stored`. If another hold
follows it, `standing` says so.

An heir takes the record with its holds. If it goes before it has shown the address, they begin anew, and a hold for a
machine becomes FORCED_OUT. A bound record names its keepers and its Cluster by UID, so a hold needs nothing from the
claim.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from moorage.api import keys
from moorage.api.meta import Departure, read_annotation
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import ClaimKey
from moorage.api.shares import is_taken_share

ANNOTATIONS = (
    keys.KEPT_FOR,
    keys.MOVED_AT,
    keys.RELEASED_AT,
    keys.REUSABLE_AT,
    keys.LOST_IN_RESTORE,
    keys.ALSO_GIVEN_TO,
)


class Lasts(Enum):
    UNTIL_ITS_DEADLINE = auto()
    WHILE_NEEDED = auto()
    """Until its deadline, and then while one of its keepers exists or anything shows the address to be in use."""
    UNTIL_THE_OTHER_CLUSTER_LETS_GO = auto()
    """Which a person or a handover says. An outside system keeps its own address, so there it ends with the pool."""
    UNTIL_A_PERSON_ACTS = auto()


class Heir(Enum):
    """Who may have the address while the hold stands. The claim that had it always may, if it comes back."""

    NOBODY = auto()
    A_NAMESAKE_THAT_ASKS = auto()
    """A claim of the same name, if it requests the address or is for the same machine."""
    ANY_CLAIM_OF_ITS_USER = auto()
    """Those, and a claim of any name that requests the address for what still uses it."""
    A_NAMESAKE_THAT_IS_READ_STALE = auto()
    """A namesake that asks, or one for which the machine provider may render this address anyway."""


class Reason(Enum):
    """A record is stored in the state of its first reason in this order. The words follow the claim's name."""

    UNKNOWN = None, Lasts.UNTIL_A_PERSON_ACTS, Heir.NOBODY, "left it in a state that this release does not know"
    MOVED = (
        RecordState.MOVED_AWAY,
        Lasts.UNTIL_THE_OTHER_CLUSTER_LETS_GO,
        Heir.NOBODY,
        "was moved to another cluster, where its machine may be using it",
    )
    FORCED_OUT = (
        RecordState.ORPHANED,
        Lasts.WHILE_NEEDED,
        Heir.A_NAMESAKE_THAT_ASKS,
        "was deleted with its finalizer stripped",
    )
    VANISHED = (
        RecordState.STRANDED,
        Lasts.UNTIL_A_PERSON_ACTS,
        Heir.A_NAMESAKE_THAT_ASKS,
        "is gone, and was not seen to release it",
    )
    VANISHED_IN_PLACE = (
        RecordState.STRANDED,
        Lasts.WHILE_NEEDED,
        Heir.A_NAMESAKE_THAT_ASKS,
        "is gone from a Cluster that is still here, and was not seen to release it",
    )
    STILL_IN_USE = (
        RecordState.ORPHANED,
        Lasts.WHILE_NEEDED,
        Heir.ANY_CLAIM_OF_ITS_USER,
        "released it before its machine had let go",
    )
    REUSE_DELAY = RecordState.RESTING, Lasts.UNTIL_ITS_DEADLINE, Heir.A_NAMESAKE_THAT_ASKS, "released it a moment ago"
    STALE_READ = (
        RecordState.RESTING,
        Lasts.UNTIL_ITS_DEADLINE,
        Heir.A_NAMESAKE_THAT_IS_READ_STALE,
        "released it, and its machine provider may not have noticed",
    )
    LOST_IN_RESTORE = (
        RecordState.STRANDED,
        Lasts.UNTIL_A_PERSON_ACTS,
        Heir.A_NAMESAKE_THAT_ASKS,
        "was given it after the backup that etcd was restored from",
    )

    def __init__(self, state: RecordState | None, lasts: Lasts, heir: Heir, words: str) -> None:
        self.state, self.lasts, self.heir, self.words = state, lasts, heir, words


_WITH_A_MACHINE = {reason for reason in Reason if reason.lasts is not Lasts.UNTIL_ITS_DEADLINE} - {
    Reason.LOST_IN_RESTORE
}
"""The reasons for which the record's own claim may still have a machine."""


class Surroundings(NamedTuple):
    """What can end a hold."""

    now: float
    has_lost_its_outside_pool: bool
    is_in_use: bool
    exists: Callable[[str], bool]
    """Whether there is a keeper with this UID."""


class Hold(NamedTuple):
    reason: Reason
    until: float | None = None
    kept_for: frozenset[str] = frozenset()
    """The UIDs of the objects that stand for the claim's machine."""
    holder: RecordSpec | None = None
    """Whom the address is held for, if that is not the record's own claim."""
    since: float | None = None
    """When a hold that has no deadline began."""

    def stands(self, around: Surroundings) -> bool:
        match self.reason.lasts:
            case Lasts.UNTIL_A_PERSON_ACTS:
                return True
            case Lasts.UNTIL_THE_OTHER_CLUSTER_LETS_GO:
                return not around.has_lost_its_outside_pool
            case Lasts.WHILE_NEEDED if around.is_in_use or self.has_a_keeper(around.exists):
                return True
        return self.seconds_left(around.now) > 0

    def has_a_keeper(self, exists: Callable[[str], bool]) -> bool:
        return any(map(exists, self.kept_for))

    def seconds_left(self, now: float) -> float:
        return max(0, (self.until or now) - now)


class Terms(NamedTuple):
    """What the holds of one departure are made from. Durations are in seconds."""

    now: float
    reuse_delay: float = 0
    settling: float = 0
    """How much longer other replicas may be writing back what they knew before a restore of etcd."""
    stale_read_window: float = 0
    orphan_grace: float = 0
    is_read_stale: bool = False
    """Whether the claim's machine provider may have its address in a cache."""
    keepers: frozenset[str] = frozenset()
    running: frozenset[str] = frozenset()
    """Those of the keepers whose machine may be running now."""
    is_in_use: bool = False
    is_paused: bool = False
    """Whether the machine's Cluster is paused."""
    is_in_place: bool = False
    """Whether the record names a Machine, and its Cluster is here with no sign of a move or a restore."""
    has_lost_its_cluster: bool = False
    """Whether the machine's Cluster is gone, and other claims of it left without a release."""
    is_lent: bool = False
    """Whether the record is a share's, and the share's cluster is not known to have given it up."""


def left_by(departure: Departure | None, record: AddressRecord, terms: Terms) -> list[Hold]:
    """Return the holds that a record has once its claim has gone in this way. None is for a way that nobody saw."""
    now, present = terms.now, holds_of(record)
    keepers, lost = terms.keepers | keepers_of(present), with_reason(present, Reason.LOST_IN_RESTORE)
    if departure is Departure.MOVED or (terms.is_lent and departure is not Departure.UNUSED):
        return [*(with_reason(present, Reason.MOVED) or [Hold(Reason.MOVED)]), *lost]
    if is_an_unreleased_taken_share(departure, record):
        return [Hold(Reason.VANISHED), *lost]
    grace_ends = now + max(terms.orphan_grace, terms.reuse_delay)
    if departure is None:
        if terms.is_in_place and not lost:
            return [Hold(Reason.VANISHED_IN_PLACE, grace_ends, keepers)]
        return [Hold(Reason.VANISHED, kept_for=keepers), *lost]

    forced_out = Hold(Reason.FORCED_OUT, grace_ends, keepers)
    # The claim that a restore lost has now been seen to go, so its machine is no longer unknown.
    is_written_back = any(hold.holder is None for hold in lost) and not record.is_pending
    if departure is Departure.FORCED or is_written_back:
        return [forced_out, *(hold for hold in lost if hold.holder)]

    holds = []
    # A claim that inherited the address and never showed it leaves its predecessor's holds in force.
    if departure is Departure.UNUSED and is_taken_from_a_machine(record):
        holds.append(forced_out)
    inherited_stale_read = with_reason(present, Reason.STALE_READ) and not record.state.held
    if (terms.is_read_stale or inherited_stale_read) and terms.stale_read_window:
        holds.append(Hold(Reason.STALE_READ, now + terms.stale_read_window))
    if departure is Departure.DELETED and is_still_in_use(terms):
        return [Hold(Reason.STILL_IN_USE, kept_for=terms.running, since=now), *holds, *lost]
    return holds + _rest(terms, was_used=departure is Departure.DELETED) + lost


def is_an_unreleased_taken_share(departure: Departure | None, record: AddressRecord) -> bool:
    """Whether a share's claim was forced out. Local pools have given its addresses, so no timer may return it."""
    return departure is Departure.FORCED and is_taken_share(record.claim, record.pool)


def is_still_in_use(terms: Terms) -> bool:
    return bool(terms.running) or terms.is_in_use


def _rest(terms: Terms, *, was_used: bool) -> list[Hold]:
    # A slower replica would take a missing record for one that the restore took, and write it back.
    seconds = max(terms.settling, terms.reuse_delay if was_used else 0)
    return [Hold(Reason.REUSE_DELAY, terms.now + seconds)] if seconds else []


def standing(record: AddressRecord, around: Surroundings, terms: Terms) -> list[Hold]:
    """Return those of a held record's holds that still stand, and those that follow on the ones that have ended."""
    holds = []
    for hold in holds_of(record):
        if hold.reason is Reason.VANISHED_IN_PLACE and not terms.is_in_place:
            holds.append(Hold(Reason.VANISHED, kept_for=hold.kept_for))
        elif hold.stands(around):
            holds.append(hold)
        elif hold.reason is Reason.STILL_IN_USE and hold.kept_for and terms.is_paused:
            # Cluster API finishes no deletion under a pause, so the Machine may have been moved.
            holds.append(Hold(Reason.VANISHED, kept_for=hold.kept_for))
        elif hold.reason.lasts is Lasts.WHILE_NEEDED and hold.kept_for and terms.has_lost_its_cluster:
            # A move that nobody saw takes the Machine as it takes the claims.
            holds.append(Hold(Reason.VANISHED, kept_for=hold.kept_for))
        elif hold.reason is Reason.STILL_IN_USE:
            # Switches begin to forget an address only once its machine has stopped.
            holds += _rest(terms, was_used=True)
    return holds


def is_stored_as(record: AddressRecord, holds: Sequence[Hold]) -> bool:
    """Whether a held record needs no write to have just these holds. One whose deadline has passed may stay on it."""
    reasons = {hold.reason for hold in holds}
    own = reasons - {Reason.LOST_IN_RESTORE}
    is_in_their_state = any(reason.state in (record.state, None) for reason in own)
    return is_in_their_state and reasons <= {hold.reason for hold in holds_of(record)}


def after_a_move(record: AddressRecord) -> list[Hold]:
    return left_by(Departure.MOVED, record, Terms(now=0))


def shared_with(token: AddressRecord, record: AddressRecord) -> list[Hold]:
    """Return the holds of an address whose token is held."""
    own = [hold for hold in holds_of(token) if hold.reason is not Reason.LOST_IN_RESTORE]
    was_seen_to_go = any(hold.reason.state in (RecordState.ORPHANED, RecordState.RESTING) for hold in own)
    lost = with_reason(holds_of(record), Reason.LOST_IN_RESTORE)
    return own + [hold for hold in lost if hold.holder or not was_seen_to_go]


def carried_over(record: AddressRecord, taken: RecordSpec, terms: Terms) -> list[Hold]:
    """Return the holds that stay on a record when a claim takes it. They come into force if that claim goes unused."""
    present, holds = holds_of(record), []
    keepers, is_unreleased = keepers_of(present) | terms.keepers, keep_the_claims_resources(present)
    # A namesake that has yet to commit may vanish with no trace, while the earlier claim's machine runs on.
    is_tentative = taken.state is RecordState.PENDING and (is_unreleased or record.state is RecordState.BOUND)
    if keepers or is_tentative or (is_unreleased and record.is_pending):
        holds.append(Hold(Reason.FORCED_OUT, kept_for=keepers))
    if terms.is_read_stale or with_reason(present, Reason.STALE_READ):
        holds.append(Hold(Reason.STALE_READ))
    # A claim that has committed to the address is not lost.
    lost = with_reason(present, Reason.LOST_IN_RESTORE)
    return holds + [hold for hold in lost if hold.holder or taken.state is not RecordState.BOUND]


def written_back(known: AddressRecord) -> dict[str, str]:
    """Return the annotations with which a record that a restore of etcd took is made again, as Stranded."""
    holds = [Hold(Reason.VANISHED, kept_for=keepers_for(known)), Hold(Reason.LOST_IN_RESTORE)]
    others = {key: value for key, value in known.metadata.annotations.items() if key not in ANNOTATIONS}
    return others | annotations_for(holds, 0)


def can_pass_to(record: AddressRecord, claim: ClaimKey) -> bool:
    """Whether a claim of this name may have the record's address by asking for it. Every hold must allow that."""
    holds = holds_of(record)
    names = {record.claim, *(hold.holder.claim.key for hold in holds if hold.holder)}
    return names == {claim} and all(hold.reason.heir is not Heir.NOBODY for hold in holds)


def can_pass_to_its_user(record: AddressRecord) -> bool:
    """Whether a claim of another name may have the record's address, by asking for it for what still uses it."""
    holds = holds_of(record) if record.state.held else []
    lasting = [hold for hold in holds if hold.reason.lasts is not Lasts.UNTIL_ITS_DEADLINE]
    return bool(lasting) and all(hold.reason.heir is Heir.ANY_CLAIM_OF_ITS_USER for hold in lasting)


def awaited_for(record: AddressRecord, now: float) -> float:
    """Return the seconds for which a namesake that is read stale is to wait for its predecessor's machine to go."""
    holds = holds_of(record)
    if not with_reason(holds, Reason.STILL_IN_USE):
        return 0
    return max((hold.seconds_left(now) for hold in with_reason(holds, Reason.STALE_READ)), default=0)


def inherited_in(record: AddressRecord, now: float) -> float | None:
    """Return the seconds until a namesake that is read stale gets the address without asking, if it ever does."""
    holds = holds_of(record) if record.state.held else []
    others = [hold for hold in holds if hold.reason.heir is not Heir.A_NAMESAKE_THAT_IS_READ_STALE]
    if others == holds or any(hold.reason.lasts is not Lasts.UNTIL_ITS_DEADLINE for hold in others):
        return None
    return max((hold.seconds_left(now) for hold in others), default=0)


def keep_the_claims_resources(holds: Iterable[Hold]) -> bool:
    """Whether the claim may still have a machine, so that an IPAddress that it left must stay too."""
    return any(hold.reason in _WITH_A_MACHINE for hold in holds)


def keep_the_outside_resource(holds: Iterable[Hold]) -> bool:
    """Whether a machine may have the address, or be about to get it, so that its resource must stay."""
    return any(hold.reason in _WITH_A_MACHINE or hold.reason is Reason.STALE_READ for hold in holds)


def is_taken_from_a_machine(record: AddressRecord) -> bool:
    """Whether the record's claim took it from a namesake that had not released it."""
    return not record.state.held and keep_the_claims_resources(holds_of(record))


def was_forced_out(record: AddressRecord) -> bool:
    return bool(with_reason(holds_of(record), Reason.FORCED_OUT))


def waits_for_its_machine(record: AddressRecord) -> bool:
    return record.state.held and any(hold.reason.lasts is Lasts.WHILE_NEEDED for hold in holds_of(record))


def waits_for_a_person(record: AddressRecord) -> bool:
    return record.state.held and any(hold.reason.lasts is Lasts.UNTIL_A_PERSON_ACTS for hold in holds_of(record))


def only_rests(record: AddressRecord) -> bool:
    """Whether no machine has the address. A Resting record may also be for one that a restore of etcd forgot."""
    return record.state is RecordState.RESTING and not waits_for_a_person(record)


def with_reason(holds: Iterable[Hold], reason: Reason) -> list[Hold]:
    return [hold for hold in holds if hold.reason is reason]


def keepers_of(holds: Iterable[Hold]) -> frozenset[str]:
    return frozenset(uid for hold in holds for uid in hold.kept_for)


def keepers_for(record: AddressRecord) -> frozenset[str]:
    """Return the UIDs of the objects that stand for the machine which has the record's address, as far as it says."""
    kept_for = keepers_of(holds_of(record))
    return kept_for if record.state.held else kept_for | record.given_to.keepers


def lost_holder(record: AddressRecord) -> RecordSpec | None:
    """Return who was given the address after the backup that etcd was restored from. Its machine may still run."""
    if keys.LOST_IN_RESTORE in record.metadata.annotations:
        return record.spec
    return read_annotation(record, keys.ALSO_GIVEN_TO, RecordSpec)


def holds_of(record: AddressRecord) -> list[Hold]:
    """Read a record's holds from its state and annotations. On a record that a claim has, they are carried over."""
    state, written = record.state, record.metadata.annotations
    until = _moment(record.spec.until)
    keepers = frozenset(filter(None, map(str.strip, written.get(keys.KEPT_FOR, "").split(","))))
    released_at = _moment(written.get(keys.RELEASED_AT)) if state is RecordState.ORPHANED else None
    holds = []
    if not state.is_known:
        holds.append(Hold(Reason.UNKNOWN))
    elif state is RecordState.MOVED_AWAY:
        holds.append(Hold(Reason.MOVED, since=_moment(written.get(keys.MOVED_AT))))
    elif state is RecordState.STRANDED:
        holds.append(Hold(Reason.VANISHED_IN_PLACE if until else Reason.VANISHED, until, keepers))
    elif released_at:
        holds.append(Hold(Reason.STILL_IN_USE, kept_for=keepers, since=released_at))
    elif state is RecordState.ORPHANED or (keys.KEPT_FOR in written and not state.held):
        holds.append(Hold(Reason.FORCED_OUT, until, keepers))
    elif state is RecordState.RESTING:
        holds.append(Hold(Reason.REUSE_DELAY, _moment(written.get(keys.REUSABLE_AT)) or until))
    if keys.REUSABLE_AT in written and (state is RecordState.RESTING or released_at or not state.held):
        holds.append(Hold(Reason.STALE_READ, until))
    if lost := lost_holder(record):
        holds.append(Hold(Reason.LOST_IN_RESTORE, holder=None if lost is record.spec else lost))
    return holds


def stored(spec: RecordSpec, holds: Sequence[Hold], now: float) -> tuple[RecordSpec, dict[str, str]]:
    """Return the spec and the annotations of a record whose claim is gone, and which has these holds."""
    first = min(holds, key=lambda hold: list(Reason).index(hold.reason))
    assert first.reason.state is not None, "an unknown state is never written"
    if first.reason is Reason.LOST_IN_RESTORE:
        # Only the lost holder is left. If that is the record's own claim, it has gone on to another address.
        spec, holds = replace(first.holder or spec.for_no_claim(), network=spec.network), [Hold(first.reason)]
    until = max((hold.until for hold in holds if hold.until), default=None)
    return replace(spec, state=first.reason.state, until=_text(until) if until else None), annotations_for(holds, now)


def annotations_for(holds: Sequence[Hold], now: float) -> dict[str, str]:
    annotations = {}
    if (keepers := keepers_of(holds)) or any(hold == Hold(Reason.FORCED_OUT) for hold in holds):
        annotations[keys.KEPT_FOR] = ",".join(sorted(keepers))
    for hold in with_reason(holds, Reason.MOVED):
        annotations[keys.MOVED_AT] = _text(hold.since or now)
    for hold in with_reason(holds, Reason.STILL_IN_USE):
        annotations[keys.RELEASED_AT] = _text(hold.since or now)
    if with_reason(holds, Reason.STALE_READ):
        delays = (hold.until or now for hold in with_reason(holds, Reason.REUSE_DELAY))
        annotations[keys.REUSABLE_AT] = _text(max(delays, default=now))
    for hold in with_reason(holds, Reason.LOST_IN_RESTORE)[:1]:
        annotations |= {keys.ALSO_GIVEN_TO: hold.holder.encode()} if hold.holder else {keys.LOST_IN_RESTORE: "true"}
    return annotations


def _moment(text: str | None) -> float | None:
    try:
        return datetime.fromisoformat(text.upper()).timestamp() if text else None
    except ValueError:
        return None


def _text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
