"""Makes sure that no operator gives an address any more, even one whose watch has yet to show why it must not."""

from moorage.addresses import Block, SpanSet, format_address
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import Assignment, PoolKey
from moorage.api.shares import WITHDRAWN as WITHDRAWN
from moorage.base import clock
from moorage.records import holds
from moorage.records.holds import Hold, Reason
from moorage.records.store import Cause, RecordStore

_SECONDS = 600
"""Every watch has been renewed several times by then."""


async def withdraw(store: RecordStore, pool: PoolKey, network: str, addresses: SpanSet) -> list[AddressRecord]:
    """Keep the addresses from new claims for ten minutes, and return every other record among them.

    Take them out of this cluster's shares first. A bind looks at all records older than its own. So it either finds
    the resting blocks that are made here and gives way, or its record is among those returned.
    """
    found: dict[str, AddressRecord] = {}
    blocks = list(addresses.blocks())
    while blocks:
        block = blocks.pop()
        given = Assignment(WITHDRAWN.name, format_address(block.first), block.prefix_length, is_block=True)
        resting = [Hold(Reason.REUSE_DELAY, clock.now() + _SECONDS)]
        spec = RecordSpec.of(WITHDRAWN, "", pool, network, given, RecordState.RESTING)
        spec, _ = holds.stored(spec, resting, clock.now())
        record = await store.create_or_get(spec, Cause.STEP)
        if record.claim == WITHDRAWN:
            await store.hold(record, resting, Cause.STEP)
        else:
            # It may go at any moment, so the halves are kept back under names of their own.
            found[record.name] = record
            blocks += _halves(block)
    for record in await store.listed(network):
        if record.block and addresses.meets(record.block.span):
            found[record.name] = record
    return [record for record in found.values() if record.claim != WITHDRAWN]


async def reinstate(store: RecordStore, network: str, addresses: SpanSet) -> None:
    """End the rest of withdrawn blocks that lie wholly in addresses which this cluster may give again."""
    for record in await store.listed(network):
        if record.claim == WITHDRAWN and record.block and addresses.covers(record.block.span):
            await store.delete(record, Cause.STEP)


def _halves(block: Block) -> list[Block]:
    bits = block.host_bits - 1
    return [Block(block.first, bits), Block(block.first + (1 << bits), bits)] if block.host_bits else []
