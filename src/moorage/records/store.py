"""Makes every write to a record, for the operator and the commands alike."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.history import End
from moorage.api.records import (
    RECORDS,
    AddressRecord,
    GivenTo,
    RecordSpec,
    RecordState,
    Token,
    network_slug,
    record_manifest,
    token_manifest,
)
from moorage.api.references import ClaimKey
from moorage.base import clock
from moorage.kube.client import Client
from moorage.kube.objects import Json
from moorage.records import holds, intervals
from moorage.records.history import HistoryWriter, WriterIfInstalled
from moorage.records.holds import Hold, Terms
from moorage.runtime.informer import Informer

R = TypeVar("R", bound=AddressRecord)

DELETED = "deleted"
# For each state, those that may follow it. A held record goes back to Pending or Bound when its claim comes back.
TRANSITIONS: dict[type[AddressRecord], dict[str, set[str]]] = {
    AddressRecord: {
        "Pending": {"Bound", "Resting", "MovedAway", "Orphaned", "Stranded", DELETED},
        "Bound": {"Pending", "Resting", "MovedAway", "Orphaned", "Stranded", DELETED},
        "Stranded": {"Pending", "Bound", "Resting", "MovedAway", "Orphaned", DELETED},
        "Orphaned": {"Pending", "Bound", "Resting", "MovedAway", "Stranded", DELETED},
        "Resting": {"Pending", "Bound", "MovedAway", "Stranded", DELETED},
        "MovedAway": {"Bound", "Stranded", DELETED},
    },
    # A token is forgotten only once its resource is released, or is another cluster's to release.
    Token: {
        "Pending": {"Bound", "Releasing", "Stranded"},
        "Bound": {"Releasing", "Resting", "MovedAway", "Orphaned", "Stranded"},
        "Stranded": {"Bound", "Releasing", "Resting", "MovedAway", "Orphaned"},
        "Orphaned": {"Bound", "Releasing", "Resting", "MovedAway", "Stranded"},
        "Resting": {"Bound", "Releasing", "MovedAway", "Stranded"},
        "MovedAway": {"Bound", "Releasing", DELETED},
        "Releasing": {"Released", "Bound", "MovedAway", "Stranded"},
        "Released": {DELETED},
    },
}

_NO_MANAGED_FIELDS: Json = {"managedFields": [{}]}
"""Nobody else writes records, and the API server's list of who wrote what would be half of each."""


class IllegalTransition(Exception):
    """The tables forbid the write. That is a bug, and the record stays as it is."""


class Cause(Enum):
    STEP = auto()
    """A step towards a bind or a release."""
    GIVEN = auto()
    ADOPTED = auto()
    DEPARTED = auto()
    """The claim is going or gone, or a hold that it left has ended."""
    ABANDONED = auto()
    """The claim was let go although its outside system could not be told."""
    SUPERSEDED = auto()
    """The claim has committed to another record."""
    NETWORK_CHANGED = auto()
    ETCD_RESTORED = auto()
    BY_HAND = auto()
    """A person ran a command, and so is not bound by the tables."""


_ENDS = {
    Cause.SUPERSEDED: End.NETWORK_CHANGED,
    Cause.NETWORK_CHANGED: End.NETWORK_CHANGED,
    Cause.BY_HAND: End.UNOBSERVED,
}


class Transition(NamedTuple):
    """One write. `old` is None if it created the record, and `new` is None if it deleted it."""

    old: AddressRecord | None
    new: AddressRecord | None
    cause: Cause

    @property
    def record(self) -> AddressRecord:
        record = self.new or self.old
        assert record is not None
        return record

    @property
    def address(self) -> Block | None:
        return self.record.address

    @property
    def holder(self) -> ClaimKey:
        return self.record.claim

    @property
    def before(self) -> RecordState | None:
        return self.old.state if self.old else None

    @property
    def after(self) -> RecordState | None:
        return self.new.state if self.new else None


class RecordStore:
    """Each write is conditional on the record that is passed in, and tells the listeners its `Transition`."""

    def __init__(self, records: Informer[AddressRecord], history: HistoryWriter | None = None) -> None:
        self._records, self._history = records, history
        self.listeners: list[Callable[[Transition], Awaitable[None]]] = []

    @classmethod
    def uncached(cls, client: Client) -> "RecordStore":
        """Return a store for a command, which watches nothing."""
        return cls(Informer(client, RECORDS), WriterIfInstalled(client))

    async def listed(self, network: str) -> list[AddressRecord]:
        """Read the records of a network's addresses from the API server."""
        return (await self._records.read(labels=f"{keys.NETWORK}={network_slug(network)}")).items

    async def create_or_get(
        self, spec: RecordSpec, cause: Cause, annotations: Mapping[str, str] | None = None
    ) -> AddressRecord:
        """Create the record of an address. If there is one already it is returned instead, whoever it names."""
        return await self._create_or_get(record_manifest(spec), spec, cause, annotations)

    async def create_or_get_token(
        self, spec: RecordSpec, name: str, cause: Cause, annotations: Mapping[str, str] | None = None
    ) -> Token:
        return cast(Token, await self._create_or_get(token_manifest(spec, name), spec, cause, annotations))

    async def copy(self, record: AddressRecord, network: str, cause: Cause) -> AddressRecord:
        """Copy a record whole into a network, and return the record that is there afterwards, whoever it names.

        A claim's record arrives as Pending, so that a copy which misses the claim's release is freed, not held.
        """
        spec = replace(record.spec, network=network, state=record.state if record.state.held else RecordState.PENDING)
        annotations = without_annotation(record, keys.SINCE).metadata.annotations
        copy = await self.create_or_get(spec, cause, annotations)
        if copy.is_pending and copy.spec.claim == spec.claim:
            return await self._update(copy, spec, cause, _only(annotations))
        return copy

    async def give(
        self,
        record: R,
        spec: RecordSpec,
        cause: Cause,
        terms: Terms | None = None,
        given_to: GivenTo | None = None,
        since: str | None = None,
    ) -> R:
        """Have the record serve the living claim that `spec` names. It keeps the holds that may be needed again.

        `since` is when the claim got the address, if that was before the record was made.
        """
        carried = holds.carried_over(record, spec, terms or Terms(clock.now()))
        annotations = _only(holds.annotations_for(carried, clock.now()))
        if spec.state is RecordState.BOUND:
            annotations[keys.GIVEN_TO] = (given_to and given_to.encode()) or None
        is_new = record.is_pending and keys.SINCE not in record.metadata.annotations
        if since and is_new and since < (record.metadata.creation_timestamp or ""):
            annotations[keys.SINCE] = since
        return await self._update(record, replace(spec, until=None), cause, annotations)

    async def note(self, record: R, given_to: GivenTo) -> R:
        """Write down whom the record's claim has turned out to be for."""
        return await self._update(record, record.spec, Cause.STEP, {keys.GIVEN_TO: given_to.encode()})

    async def note_survivor(self, record: R, survivor: AddressRecord) -> R:
        """Write down on a record that was written back which one the restore of etcd had left as it was."""
        return await self._update(record, record.spec, Cause.STEP, {keys.LAST_SURVIVOR: version_of(survivor)})

    async def annotate(self, record: R, key: str, value: str | None) -> R:
        """Write or remove an annotation that is no hold."""
        assert key not in holds.ANNOTATIONS
        return await self._update(record, record.spec, Cause.STEP, {key: value})

    async def replace(self, record: R, spec: RecordSpec, annotations: Mapping[str, str]) -> R:
        """Have a record that only rests hold its address for another, with no moment at which that is free."""
        return await self._update(record, spec, Cause.BY_HAND, _only(annotations))

    async def hold(self, record: AddressRecord, standing: Sequence[Hold], cause: Cause) -> None:
        """Leave the record with just these holds, or delete it if there are none."""
        if standing:
            spec, annotations = holds.stored(record.spec, standing, clock.now())
            await self._update(record, spec, cause, _only(annotations))
        else:
            await self.delete(record, cause)

    async def add_hold(self, record: R, hold: Hold, cause: Cause, spec: RecordSpec | None = None) -> R:
        """Add a hold that needs no state of its own."""
        # A record has one lost holder.
        annotations = {keys.LOST_IN_RESTORE: None, **holds.annotations_for([hold], clock.now())}
        return await self._update(record, spec or record.spec, cause, annotations)

    async def update_token(
        self,
        token: Token,
        state: RecordState | None = None,
        cause: Cause = Cause.STEP,
        *,
        until: str | None = None,
        **outside: Any,
    ) -> Token:
        spec = replace(token.spec, outside=replace(token.outside, **outside))
        return await self._update(token, replace(spec, state=state, until=until) if state else spec, cause, {})

    async def delete(self, record: AddressRecord, cause: Cause) -> None:
        _require_legal(record, DELETED, cause)
        await self._close_interval(record, None, cause)
        await self._records.delete(record)
        await self._tell(Transition(record, None, cause))

    async def _create_or_get(
        self, manifest: Json, spec: RecordSpec, cause: Cause, annotations: Mapping[str, str] | None
    ) -> AddressRecord:
        if cached := self._records.get("", manifest["metadata"]["name"]):
            return cached
        if annotations:
            manifest["metadata"]["annotations"] = annotations
        record = await self._records.create_or_get(manifest)
        if record.spec == spec:
            await self._tell(Transition(None, record, cause))
        return record

    async def _update(self, record: R, spec: RecordSpec, cause: Cause, annotations: Mapping[str, str | None]) -> R:
        changed = {key: value for key, value in annotations.items() if record.metadata.annotations.get(key) != value}
        if spec == record.spec and not changed:
            return record
        if spec.state is not record.state:
            _require_legal(record, spec.state, cause)
        await self._close_interval(record, spec, cause)
        if intervals.begins_another(record, spec):
            changed[keys.SINCE] = clock.timestamp()
        metadata = _NO_MANAGED_FIELDS | ({"annotations": changed} if changed else {})
        changes = {"metadata": metadata, "spec": _difference(record.spec.to_json(), spec.to_json())}
        updated = await self._records.patch(record, changes)
        await self._tell(Transition(record, updated, cause))
        return cast(R, updated)

    async def _close_interval(self, record: AddressRecord, following: RecordSpec | None, cause: Cause) -> None:
        """Store the interval that the coming write ends, if any. It goes first, so that a crash loses none.

        The record is read after its end is taken from the clock. So however late the interval is stored, and by
        whichever process, it does not reach into the next holder's time. If the record has changed, its own write
        fails, and the interval is stored when it does end.
        """
        if self._history and (ended := intervals.ended_by(record, following, _ENDS.get(cause), clock.timestamp())):
            stored = await self._records.refresh("", record.name)
            if stored and stored.revision <= record.revision:
                await self._history.write(ended)

    async def _tell(self, transition: Transition) -> None:
        for listener in self.listeners:
            await listener(transition)


def version_of(record: AddressRecord) -> str:
    return f"{record.uid}/{record.revision}"


def without_annotation(record: AddressRecord, unwanted: str) -> AddressRecord:
    """Return the record as it would be without this annotation. Nothing is written."""
    if unwanted not in record.metadata.annotations:
        return record
    others = {key: value for key, value in record.metadata.annotations.items() if key != unwanted}
    return replace(record, metadata=replace(record.metadata, annotations=others))


def _require_legal(record: AddressRecord, following: str, cause: Cause) -> None:
    if cause is not Cause.BY_HAND and following not in TRANSITIONS[type(record)].get(record.state, ()):
        raise IllegalTransition(f"AddressRecord {record.name} cannot go from {record.state} to {following}")


def _only(annotations: Mapping[str, str]) -> dict[str, str | None]:
    """Return the patch that writes these annotations, and removes those of any other hold."""
    return {**dict.fromkeys(holds.ANNOTATIONS), **annotations}


def _difference(old: Json, new: Json) -> Json:
    """Return the merge patch from `old` to `new`."""
    changed = {k: _difference(old[k], v) if isinstance(v, dict) and k in old else v for k, v in new.items()}
    return dict.fromkeys(old.keys() - new.keys()) | changed
