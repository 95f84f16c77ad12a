"""Moves a pool's records to another network. The old ones go once the pool is stamped anew."""

from functools import partial

from moorage.api.records import AddressRecord
from moorage.api.shares import follows_its_pool, is_given_share
from moorage.controllers.ipam import gc
from moorage.controllers.ipam.bind import overlapping_winner
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.pools.pool import Pool
from moorage.records.store import Cause
from moorage.runtime.outcome import Requeue


async def copy_records(state: State, pool: Pool) -> str | None:
    """Record all that the pool holds in its wanted network. On a clash, undo that and name the holder."""
    view, target = state.view, pool.wanted_network
    originals = [
        record for record in filter(follows_its_pool, view.records.by_pool[pool.key]) if record.spec.network != target
    ]
    if rival := _rival(view, originals, target):
        for copy in view.records.by_pool[pool.key]:
            if pool.network != target == copy.spec.network and copy.block and view.records.at(pool.network, copy.block):
                await gc.discard(state, copy, Cause.NETWORK_CHANGED)
        return rival.describe(pool.key.namespace)

    for record in originals:
        copy = await state.store.copy(record, target, Cause.NETWORK_CHANGED)
        if copy.claim != record.claim or await overlapping_winner(state, copy, partial(_were_nested, record)):
            raise Requeue(f"{copy.name} clashes")
    return None


def _were_nested(record: AddressRecord, other: AddressRecord) -> bool:
    """Whether one of the pool's two records is a share, and the other came from it."""
    is_a_pair = is_given_share(record.claim) != is_given_share(other.claim) and record.block != other.block
    return is_a_pair and record.pool == other.pool


def _rival(view: View, originals: list[AddressRecord], target: str) -> AddressRecord | None:
    for record in sorted(originals, key=lambda record: record.name):
        others = view.records_overlapping(target, record.block) if record.block else []
        if rival := next(
            (other for other in others if other.claim != record.claim and not _were_nested(record, other)), None
        ):
            return rival
    return None
