"""Moving a pool's records to another network. The old ones go once the pool is stamped anew."""

from msgspec.structs import replace

from moorage.api.records import AddressRecord, State
from moorage.kube import errors
from moorage.lifecycle import recording
from moorage.lifecycle.context import Context
from moorage.pools.pool import Pool


async def copy_records(context: Context, pool: Pool) -> str | None:
    """Record all that the pool holds in its wanted network. On a clash, undo that and name the holder."""
    view, target = context.view, pool.wanted_network
    originals = [record for record in view.records_by_pool[pool.key] if record.spec.network != target]
    if rival := _rival(context, originals, target):
        for copy in view.records_by_pool[pool.key] if pool.network != target else ():
            if copy.spec.network == target and copy.block and view.record(pool.network, copy.block):
                await view.records.delete(copy)
        return recording.describe_holder(rival)

    for record in originals:
        # Pending, so that a copy which misses its claim's release is freed, not held.
        state = record.state if record.state.held else State.PENDING
        if record.block:
            copy = await recording.take(context, replace(record.spec, network=target, state=state), record.block)
            if copy.claim != record.claim or await recording.outranking(context, copy):
                raise errors.Stale(f"{copy.name} clashes")
    return None


def _rival(context: Context, originals: list[AddressRecord], target: str) -> AddressRecord | None:
    for record in sorted(originals, key=lambda record: record.name):
        for other in context.ledger.records_overlapping(target, record.block) if record.block else ():
            if other.claim != record.claim:
                return other
    return None
