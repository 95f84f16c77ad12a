"""Holds an endpoint that was picked by hand once its Cluster has moved away.

No record has such an address, and nothing shows it once the Cluster is gone. So a RangeHandover that offers no range
notes it beforehand. The range's pools give nothing from the Cluster's leaving until that has been judged.
"""

from collections.abc import Iterator

from moorage.addresses import Block, format_address
from moorage.api.clusters import Cluster
from moorage.api.handovers import CarrierRef, RangeHandover, endpoint_holder, endpoint_manifest
from moorage.api.records import RecordSpec, RecordState
from moorage.api.references import Assignment
from moorage.consumers.lineage import CLUSTER
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.view import View
from moorage.pools.ranges import Range
from moorage.records import holds
from moorage.records.store import Cause


def endpoints_of(view: View, cluster: Cluster) -> Iterator[tuple[Range, Block]]:
    """Yield the address that the Cluster has to itself as its endpoint, with each range from which that keeps it."""
    for use in view.uses_shown_by(cluster.namespace, cluster.uid):
        if use.port and not use.is_shared:
            for found in view.ranges_at(use.block):
                if any(use in view.index.users_for(view.pools[key], use.block) for key in found.pools):
                    yield found, use.block


def still_has(view: View, noted: RangeHandover) -> bool:
    """Whether the Cluster still has the endpoint that was noted."""
    uses = view.uses_shown_by(noted.spec.carrier.namespace, noted.spec.carrier.uid)
    return any(use.block == noted.endpoint and not use.is_shared for use in uses)


async def note(state: State, cluster: Cluster) -> None:
    """Note the Cluster's endpoint if no claim has it. One that has come back with its Cluster is no longer held."""
    if state.view.settings.covers(cluster.namespace) and not cluster.terminating:
        for found, block in list(endpoints_of(state.view, cluster)):
            await _note_in(state, cluster, found, block)


async def _note_in(state: State, cluster: Cluster, found: Range, block: Block) -> None:
    assert state.clusters is not None
    record = state.view.records.at(found.network, block)
    if record and not record.state.held:
        return
    reference = CarrierRef.to(CLUSTER, cluster)
    manifest = endpoint_manifest(found.network, block, found.pools[0], reference, state.view.installation)
    if state.handovers.get("", manifest["metadata"]["name"]) is None:
        # Another operator may have seen the Cluster go, and a note made after that would be judged with no evidence.
        await state.clusters.confirm(cluster)
        await state.handovers.create_or_get(manifest)
    if record and record.claim == endpoint_holder(cluster.namespace, cluster.name) and not cluster.paused:
        await state.clusters.confirm(cluster)
        await state.store.delete(record, Cause.DEPARTED)


async def hold(state: State, noted: RangeHandover) -> None:
    """Keep the endpoint of a Cluster that was moved from all claims. A claim that has it already keeps it."""
    spec, block = noted.spec, noted.endpoint
    if block is None:
        return
    await state.handovers.confirm(noted)
    holder = endpoint_holder(spec.carrier.namespace, spec.carrier.name)
    given = Assignment(holder.name, format_address(block.first), block.prefix_length)
    held = RecordSpec.of(holder, "", spec.pool.key, spec.network, given, RecordState.MOVED_AWAY)
    record = await state.store.create_or_get(held, Cause.DEPARTED)
    if record.state.held and not holds.waits_for_a_person(record):
        await state.store.hold(record, holds.after_a_move(record), Cause.DEPARTED)
