"""Reconciles one Metal3Data: if it has rendered an address that no claim holds, it is given a claim on that address.

The machine provider never looks at its claims again once it has rendered them, so it would not make one itself.
"""

from collections.abc import Iterator

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim, MemberNote
from moorage.api.clusters import pause_of
from moorage.api.metal3_data import Metal3Data
from moorage.api.reasons import POOL_NOT_READY, REQUEST_REFUSED
from moorage.api.records import RecordState
from moorage.api.references import ClaimKey, PoolKey
from moorage.consumers.caches import ConsumerCaches
from moorage.controllers.ipam.allocator.gates import pool_pause
from moorage.controllers.ipam.policy.rendered import pools_for, usual_name
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.controllers.moves import look_for_cluster
from moorage.pools.pool import Pool
from moorage.records import holds
from moorage.runtime.informer import SharedInformers
from moorage.runtime.outcome import Wait, soonest


class ClaimMaker:
    def __init__(self, informers: SharedInformers, view: View, consumers: ConsumerCaches) -> None:
        self._view, self._consumers = view, consumers
        (self.data,) = consumers.metal3_data
        self.claims = {kind: informers.of(dialect.claims) for kind, dialect in view.installed.dialect_of.items()}
        self.warned: set[str] = set()
        """The UIDs of the data that were told that their Secrets cannot be read."""

    async def reconcile(self, data: Metal3Data) -> None:
        """Make the claims that the data lacks. Raises Wait if a pause or a move keeps any from being made."""
        if not data.is_ready or data.terminating or data.marked_for_move or not self._view.settings.selects(data):
            return
        await self._warn_if_unread(data)
        unclaimed = list(_unclaimed(self._view, self._consumers, data))
        if waiting := [pool.key for named, pool, block in unclaimed if not await self._make(data, named, pool, block)]:
            limits = (self._view.seen.arrivals.limit_in(key) for key in waiting)
            retry_after = soonest(*(seconds for seconds in limits if seconds > 0))
            topics = [(Topic.POOL, key) for key in waiting]
            raise Wait(POOL_NOT_READY, "a pool is paused or moving", retry_after=retry_after, topics=topics)

    async def _warn_if_unread(self, data: Metal3Data) -> None:
        obstacle = self._consumers.rendered_secrets.obstacle_in(data.namespace)
        if obstacle is None:
            self.warned.discard(data.uid)
        elif data.uid not in self.warned and _draws_from_a_served_pool(self._view, self._consumers, data):
            self.warned.add(data.uid)
            await self.data.warn(data, REQUEST_REFUSED, f"what it rendered cannot be checked, because {obstacle}")

    async def _make(self, data: Metal3Data, named: PoolKey, pool: Pool, block: Block) -> bool:
        """Make a claim that names `named`, which is the pool or its group. False if that must wait."""
        view, usual = self._view, usual_name(self._view, data, named)
        claims = self.claims[usual.kind]
        if _must_wait(view, data, pool):
            return False
        # Its claim may only be late in our cache, under any name.
        await claims.refresh_all(data.namespace)
        await look_for_cluster(data, next(iter(self._consumers.clusters), None))
        await self.data.confirm(data)
        if _must_wait(view, data, pool):
            return False
        if _is_claimed(view, data, pool, block) or (name := _name_for(view, data, pool, block, usual)) is None:
            return True
        manifest = data.claim_manifest(self.data.resource, view.installed.dialect_of[usual.kind], name, named, block)
        if named.is_a_group:
            note = MemberNote.of(usual._replace(name=name), pool.key)
            manifest["metadata"]["annotations"][keys.MEMBER] = note.encode()
        if (await claims.create_or_get(manifest)).is_owned_by(data):
            message = (
                f"it has rendered {block} from {pool.key} and had no claim on it, so it was given {usual.kind} {name}"
            )
            await self.data.warn(data, "ClaimRestored", message)
        return True


def _draws_from_a_served_pool(view: View, consumers: ConsumerCaches, data: Metal3Data) -> bool:
    template = consumers.template_of(data)
    return template is not None and any(pools_for(view, data, source) for *_, source in template.places)


def _must_wait(view: View, data: Metal3Data, pool: Pool) -> bool:
    is_moving = not pool.settled or pool.object.marked_for_move or view.seen.arrivals.closes(pool.key, data.namespace)
    return bool(is_moving or pause_of(data, "", view.clusters) or pool_pause(view, pool))


def _unclaimed(view: View, consumers: ConsumerCaches, data: Metal3Data) -> Iterator[tuple[PoolKey, Pool, Block]]:
    if (template := consumers.template_of(data)) is None:
        return
    rendered, seen = consumers.rendered_by(data), set()
    for key, place, source in template.places:
        for named, pool in pools_for(view, data, source):
            block = rendered.get((key, place))
            if block is None and consumers.cannot_read_secrets(data.namespace):
                block = recorded_for(view, data, named, pool)
            if block and (pool.layout is None or pool.layout.segment_of(block)):
                if (pool.key, block) not in seen and not _is_claimed(view, data, pool, block):
                    yield named, pool, block
                seen.add((pool.key, block))
                break


def recorded_for(view: View, data: Metal3Data, named: PoolKey, pool: Pool) -> Block | None:
    """Return the address of a record that was left under the name of the data's claim: its own, or else the latest."""
    name = usual_name(view, data, named)
    if view.claims.get(name):
        return None
    left = (record for record in view.records.by_claim[name] if record.pool == pool.key and not record.is_pending)
    ranked = sorted(left, key=lambda record: (data.uid in holds.keepers_for(record), record.revision), reverse=True)
    return next((record.block for record in ranked if holds.can_pass_to(record, name)), None)


def _is_claimed(view: View, data: Metal3Data, pool: Pool, block: Block) -> bool:
    """Whether a claim has the address or asks for it. If that is another machine's, `doctor` reports the clash."""
    records = view.records_overlapping(pool.network, block)
    holders: list[Claim | None] = [view.holder_of(each) for each in records]
    holders += [view.claims.get(use.claim) for use in view.index.uses(pool.network, block) if use.annotation]
    holders += [each for each in view.claims.by_request[block.first] if each.is_owned_by(data)]
    return any(each.state is RecordState.MOVED_AWAY for each in records) or any(holders)


def _name_for(view: View, data: Metal3Data, pool: Pool, block: Block, usual: ClaimKey) -> str | None:
    """Return the name under which a claim can get the address. None while a claim that is going has that name."""
    kept = [name for name, each in pool.layout.preallocations.items() if each == block] if pool.layout else []
    for record in view.records_overlapping(pool.network, block):
        kept += [record.claim.name] if data.uid in holds.keepers_of(holds.holds_of(record)) else []
    for name in (*kept, usual.name, f"{usual.name}-restored"):
        if (other := view.claims.get(usual._replace(name=name))) is None:
            return name
        if other.releasable:
            return None
    return None
