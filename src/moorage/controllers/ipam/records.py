"""Every write that the controller makes to an AddressRecord, and the changes of state that it may make."""

from typing import Any
from urllib.parse import urlencode

import structlog
from msgspec.structs import replace

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.records import AddressRecord, RecordSpec, RecordState, network_slug, record_manifest, token_manifest
from moorage.api.references import Assignment, PoolKey, name_seen_from
from moorage.base.clock import timestamp
from moorage.controllers.ipam.policy.in_use import needs_stale_read_window
from moorage.controllers.ipam.state import State
from moorage.kube.objects import Json

log = structlog.get_logger()

DELETED = "deleted"
# For each state, those that may follow it. A held record goes back to Pending or Bound when its claim comes back.
ADDRESS_TRANSITIONS = {
    "Pending": {"Bound", "Resting", "MovedAway", "Orphaned", "Stranded", DELETED},
    "Bound": {"Pending", "Resting", "MovedAway", "Orphaned", "Stranded", DELETED},
    "Stranded": {"Pending", "Bound", "Resting", "MovedAway", "Orphaned", DELETED},
    "Orphaned": {"Pending", "Bound", "MovedAway", "Stranded", DELETED},
    "Resting": {"Pending", "Bound", "MovedAway", "Stranded", DELETED},
    "MovedAway": {"Bound", DELETED},
}
# A token is forgotten only once its resource is released, or is another cluster's to release.
TOKEN_TRANSITIONS = {
    "Pending": {"Bound", "Releasing", "Stranded"},
    "Bound": {"Releasing", "MovedAway", "Orphaned", "Stranded"},
    "Stranded": {"Bound", "Releasing", "MovedAway", "Orphaned"},
    "Orphaned": {"Bound", "Releasing", "MovedAway"},
    "MovedAway": {"Bound", "Releasing", DELETED},
    "Releasing": {"Released", "Bound", "MovedAway", "Stranded"},
    "Released": {DELETED},
}

_NO_MANAGED_FIELDS: Json = {"managedFields": [{}]}
"""Nobody else writes records, and the API server's list of who wrote what would be half of each."""
_WHY_HELD = {
    RecordState.MOVED_AWAY: "was moved to another cluster, where its machine may be using it",
    RecordState.ORPHANED: "was deleted with its finalizer stripped",
    RecordState.STRANDED: "is gone, and was not seen to release it",
}
_WHY_HELD_AGAIN = "was deleted while its record was being written back after a restore of etcd"


class IllegalTransition(Exception):
    """The tables forbid the write. That is a bug, and the record stays as it is."""


def spec_for(claim: Claim, pool: PoolKey, network: str, assignment: Assignment, state: RecordState) -> RecordSpec:
    """Return the spec of a record for an address that comes from `pool`."""
    return RecordSpec.of(claim.key, claim.uid, pool, network, assignment, state)


def describe_holder(record: AddressRecord, namespace: str) -> str:
    """Say who has the record's address, for a message in this namespace."""
    claim, pool = name_seen_from(namespace, record.claim), name_seen_from(namespace, record.pool)
    if record.state.held:
        return f"{record.block} is {record.state}, and last belonged to {claim} (AddressRecord {record.name})"
    return f"{record.block} belongs to {claim} from {pool}"


class RecordWriter:
    """Each write is conditional on the record that is passed in."""

    def __init__(self, state: State) -> None:
        self._state, self._records = state, state.records

    async def create_or_get(self, spec: RecordSpec, block: Block, annotations: Json | None = None) -> AddressRecord:
        """Create the record of an address. If there is one already it is returned instead, whoever it names."""
        record = self._state.record(spec.network, block)
        return record or await self._records.create_or_get(_annotated(record_manifest(spec, block), annotations))

    async def create_or_get_token(self, spec: RecordSpec, name: str, annotations: Json | None = None) -> AddressRecord:
        token = self._records.get("", name)
        return token or await self._records.create_or_get(_annotated(token_manifest(spec, name), annotations))

    async def annotate(self, record: AddressRecord, annotations: Json) -> AddressRecord:
        return await self._records.patch(record, {"metadata": _NO_MANAGED_FIELDS | {"annotations": annotations}})

    async def update(self, record: AddressRecord, spec: RecordSpec, annotations: Json | None = None) -> AddressRecord:
        if spec == record.spec:
            return record
        if spec.state is not record.state:
            _require_legal(record, spec.state)
        # Either way the claim is not lost: it is here, or was seen to go.
        if spec.state in (RecordState.BOUND, RecordState.ORPHANED):
            annotations = (annotations or {}) | _changed(record, keys.LOST_IN_RESTORE, None)
        if spec.state is RecordState.BOUND and not record.is_token and (claim := self._state.claim(record.claim)):
            given_to = urlencode(self._state.consumer_of(claim)) or None
            annotations = (annotations or {}) | _changed(record, keys.GIVEN_TO, given_to)
        metadata = _NO_MANAGED_FIELDS | ({"annotations": annotations} if annotations else {})
        changes = {"metadata": metadata, "spec": _difference(record.spec.to_json(), spec.to_json())}
        return await self._records.patch(record, changes)

    async def update_token(
        self, token: AddressRecord, state: RecordState | None = None, **outside: Any
    ) -> AddressRecord:
        spec = replace(token.spec, outside=replace(token.outside, **outside))
        return await self.update(token, replace(spec, state=state, until=None) if state else spec)

    async def pass_on(self, record: AddressRecord, claim: Claim, spec: RecordSpec) -> AddressRecord:
        """Give a namesake's record to the claim. If ours is the claim alive under that name, the other is gone."""
        await self._state.confirm_claim(claim)
        spec = replace(spec, claim=replace(record.spec.claim, uid=claim.uid), until=None)
        # If this claim goes before it commits, the namesake's address can still be read stale.
        is_exposed = spec.state is RecordState.PENDING and not record.is_pending and needs_stale_read_window(claim)
        is_marked = keys.REUSABLE_AT in record.metadata.annotations
        return await self.update(record, spec, {keys.REUSABLE_AT: _in(0)} if is_exposed and not is_marked else None)

    async def hold(self, record: AddressRecord, state: RecordState, seconds: float | None = None) -> None:
        """Keep the address back, for so long or until further notice."""
        if record.state is not state:
            kept_for = self._state.lost_lineages.get(record.claim_uid) if state is RecordState.ORPHANED else None
            spec = replace(record.spec, state=state, until=_in(seconds))
            # A replica can write a record back after another has released its claim in the ordinary way.
            why = _WHY_HELD_AGAIN if record.lost_holder and state is RecordState.ORPHANED else None
            await self.announce(await self.update(record, spec, _changed(record, keys.KEPT_FOR, kept_for)), why)

    async def free(self, record: AddressRecord, rest: float | None = None, window: float = 0) -> None:
        """Free the address, after any `rest`. Its IPAddress must be gone, or it would show an address that is free.

        For the length of the stale-read `window`, only a new claim of the same name may have it.
        """
        if rest is None and not window:
            await self.delete(record)
        elif record.state is not RecordState.RESTING:
            spec = replace(record.spec, state=RecordState.RESTING, until=_in(max(rest or 0, window)))
            await self.update(record, spec, _changed(record, keys.REUSABLE_AT, _in(rest or 0) if window else None))
        if record.state is not RecordState.RESTING and not record.lost_holder:
            claim = self._state.holder_of(record)
            log.info("address taken back", **(self._state.consumer_of(claim) if claim else {}) | record.log_fields)

    async def delete(self, record: AddressRecord) -> None:
        """Delete the record, unless a machine that a restore of etcd forgot may have its address."""
        _require_legal(record, DELETED)
        if (lost := record.lost_holder) is None or record.is_token or await self._pass_to_twin(record, lost):
            await self._records.delete(record)
            return
        # A claim that has had another address since must not take this one for a stray of its own.
        spec = replace(lost.for_no_claim(), network=record.spec.network, state=RecordState.STRANDED, until=None)
        await self.update(record, spec, {keys.LOST_IN_RESTORE: "true", keys.ALSO_GIVEN_TO: None})

    async def _pass_to_twin(self, record: AddressRecord, lost: RecordSpec) -> bool:
        """Have the record's copy in its pool's network remember the lost holder. False if there is no such copy."""
        pool = self._state.pools.get(record.pool)
        twin = self._state.record(pool.network, record.block) if pool and record.block else None
        if twin is None or twin.name == record.name:
            return False
        if twin.lost_holder is None:
            is_its_copy = twin.spec.claim == lost.claim and twin.state is RecordState.STRANDED
            await self.annotate(
                twin, {keys.LOST_IN_RESTORE: "true"} if is_its_copy else {keys.ALSO_GIVEN_TO: lost.encode()}
            )
        return True

    async def announce(self, record: AddressRecord, why: str | None = None) -> None:
        """Record an event that says why the address is held, and how to free it."""
        # Where a token has an address, the record of that address speaks for both.
        if record.state not in _WHY_HELD or (record.is_token and record.outside.resource):
            return
        tokens = [each for each in self._state.tokens_by_claim[record.claim] if each.claim_uid == record.claim_uid]
        if record.spec.until:
            outlook = (
                f"It is freed at {record.spec.until[:19]}Z, or once no machine uses it, unless the claim comes back"
            )
        else:
            outlook = "moorage doctor says whether a machine uses it, and moorage repair frees it if none does"
        why = "was let go without a release" if any(t.outside.abandoned for t in tokens) else why
        subject = record.block or "Whatever bears its token"
        message = f"{subject} is held: {record.claim} {why or _WHY_HELD[record.state]}. {outlook}"
        if pool := self._state.pools.get(record.pool):
            await self._state.pool_objects[pool.key.group_kind].warn(pool.object, record.state, message)
        else:
            await self._records.warn(record, record.state, message)

    async def overlapping_winner(self, record: AddressRecord) -> AddressRecord | None:
        """Return a record of another size that overlaps this pending one and has the better right.

        Such records have different names, so the API server lets both exist. Each side looks at all
        records older than its own, so the younger always sees the older, and gives way. That takes no request
        unless the watch lags. It cannot be skipped where no block is known, since a lagging watch would hide the first.
        """
        block, network = record.block, record.spec.network
        if block is None:
            return None
        if not await self._records.catch_up(record.revision, timeout=self._state.settings.patience):
            other_sizes = f"{keys.NETWORK}={network_slug(network)},{keys.PREFIX_LENGTH}!={block.prefix_length}"
            await self._records.refresh_all(labels=other_sizes)
        for other in self._state.records_overlapping(network, block):
            if other.name != record.name and (not other.is_pending or other.revision < record.revision):
                return other
        return None


def _require_legal(record: AddressRecord, following: str) -> None:
    if following not in (TOKEN_TRANSITIONS if record.is_token else ADDRESS_TRANSITIONS).get(record.state, ()):
        raise IllegalTransition(f"AddressRecord {record.name} cannot go from {record.state} to {following}")


def _annotated(manifest: Json, annotations: Json | None) -> Json:
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}} if annotations else manifest


def _changed(record: AddressRecord, key: str, value: str | None) -> Json:
    return {} if record.metadata.annotations.get(key) == value else {key: value}


def _in(seconds: float | None) -> str | None:
    return None if seconds is None else timestamp(seconds_ahead=seconds, precise=True)


def _difference(old: Json, new: Json) -> Json:
    """Return the merge patch from `old` to `new`."""
    changed = {k: _difference(old[k], v) if isinstance(v, dict) and k in old else v for k, v in new.items()}
    return dict.fromkeys(old.keys() - new.keys()) | changed
