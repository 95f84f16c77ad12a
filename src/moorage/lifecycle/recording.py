"""Writes to address records, and the write that commits a claim to one."""

import json

import structlog
from msgspec.structs import replace

from moorage.addresses import Block, is_ipv4
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.records import (
    RECORDS,
    AddressRecord,
    Holder,
    RecordSpec,
    Source,
    State,
    network_slug,
    record_manifest,
)
from moorage.api.references import Assignment
from moorage.kube import events
from moorage.kube.objects import Json
from moorage.kube.timing import timestamp
from moorage.lifecycle.context import Context

log = structlog.get_logger()

_NO_MANAGED_FIELDS: Json = {"managedFields": [{}]}
"""Nobody else writes records, and the API server's list of who wrote what would be half of each."""
_WHY_HELD = {
    State.MOVED_AWAY: "was moved to another cluster, where its machine may be using it",
    State.ORPHANED: "was deleted with its finalizer stripped",
    State.STRANDED: "is gone, and nothing shows that it let go",
}


def spec_for(claim: Claim, network: str, assignment: Assignment, state: State) -> RecordSpec:
    return RecordSpec(network, assignment, Holder.of(claim.key, claim.uid), Source(*claim.pool), state)


async def take(context: Context, spec: RecordSpec, block: Block) -> AddressRecord:
    """Create the record. If there is one already it is returned instead, whoever it names."""
    existing = context.view.record(spec.network, block)
    return existing or await context.view.records.create_or_get(record_manifest(spec, block))


async def rewrite(context: Context, record: AddressRecord, spec: RecordSpec) -> AddressRecord:
    if spec == record.spec:
        return record
    changes = {"metadata": _NO_MANAGED_FIELDS, "spec": _difference(record.spec.to_json(), spec.to_json())}
    return await context.view.records.patch(record, changes)


async def commit(context: Context, claim: Claim, annotations: dict[str, str]) -> Claim:
    """Conditional on the claim as we judged it: alive, unmarked, and not committed to anything else."""
    finalizer = context.view.marks_for(claim).claim_finalizer
    finalizers = claim.metadata.finalizers
    if annotations.items() <= claim.metadata.annotations.items() and finalizer in finalizers:
        return claim
    metadata = {"finalizers": list(dict.fromkeys((*finalizers, finalizer))), "annotations": annotations}
    return await context.view.claims[claim.KIND].patch(claim, {"metadata": metadata})


async def hold(context: Context, record: AddressRecord, state: State, seconds: float | None = None) -> None:
    """Keep the address back, for so long or until further notice."""
    if record.state is not state:
        until = None if seconds is None else timestamp(seconds_ahead=seconds, precise=True)
        await announce(context, await rewrite(context, record, replace(record.spec, state=state, until=until)))


async def free(context: Context, record: AddressRecord, rest: float = 0) -> None:
    """The record's IPAddress must be gone first, or it would show an address that another claim can get."""
    if rest:
        await hold(context, record, State.RESTING, rest)
    else:
        await context.view.records.delete(record)
    if record.state is not State.RESTING:
        log.info("address taken back", address=str(record.block), claim=str(record.claim), pool=str(record.pool))


async def announce(context: Context, record: AddressRecord) -> None:
    # Where a token has an address, the record of that address speaks for both.
    if record.state not in _WHY_HELD or (record.is_token and record.outside.resource):
        return
    tokens = [each for each in context.view.tokens_by_claim[record.claim] if each.claim_uid == record.claim_uid]
    if record.spec.until:
        outlook = f"It is freed at {record.spec.until[:19]}Z unless the claim comes back"
    elif tokens and record.state is State.STRANDED:
        patch = json.dumps({"spec": {"state": State.RELEASING}})
        outlook = (
            f"Once no machine uses it, run: kubectl patch addressrecord {tokens[0].name} --type merge -p '{patch}'"
        )
    else:
        outlook = (
            "Once no machine uses it, delete its IPAddress, if there is one, "
            f"and then run: kubectl delete addressrecord {record.name}"
        )
    why = "was let go without a release" if any(each.outside.abandoned for each in tokens) else _WHY_HELD[record.state]
    message = f"{record.block or 'Whatever bears its token'} is held: {record.claim} {why}. {outlook}"
    if pool := context.view.pools.get(record.pool):
        await events.warn(context.client, pool.kind.resource, pool.object, record.state, message)
    else:
        await events.warn(context.client, RECORDS, record, record.state, message)


async def outranking(context: Context, record: AddressRecord) -> AddressRecord | None:
    """A record of another size that overlaps this pending one and has the better right.

    Such records have different names, so the API server lets both exist. Each side looks at all
    records older than its own, so the younger always sees the older, and gives way.
    """
    block, network = record.block, record.spec.network
    if block is None or is_ipv4(block.first):
        return None
    if not await context.view.records.catch_up(record.revision, timeout=context.settings.patience):
        other_sizes = f"{keys.NETWORK}={network_slug(network)},{keys.PREFIX_LENGTH}!={block.prefix_length}"
        await context.view.records.live_list(labels=other_sizes)
    for other in context.ledger.records_overlapping(network, block):
        if other.name != record.name and (not other.is_pending or other.revision < record.revision):
            return other
    return None


def describe_holder(record: AddressRecord) -> str:
    if record.state.held:
        return f"{record.block} is {record.state}, last held by {record.claim} (AddressRecord {record.name})"
    return f"{record.block} is held by {record.claim} from {record.pool}"


def _difference(old: Json, new: Json) -> Json:
    """The merge patch from `old` to `new`."""
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for name, value in new.items():
        if isinstance(value, dict) and name in old:
            patch[name] = _difference(old[name], value)
        else:
            patch[name] = value
    return patch
