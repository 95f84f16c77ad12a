"""Lets an address set's entry go to another pool that can give it the address that it has.

A claim cannot change its pool, so it is replaced. This controller only decides, and writes the new pool into what the
set has rendered. The set then deletes its claim and requests the address again. Meanwhile the record is held, as it is
for any address that a set still shows.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.address_sets import SETS, AddressSet, Rendered
from moorage.api.claims import Claim
from moorage.api.clusters import pause_of
from moorage.api.records import RecordState
from moorage.api.references import ClaimKey, PoolKey, PoolRef
from moorage.api.set_templates import TEMPLATES, AddressSetTemplate
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.allocator.candidates import obstacle
from moorage.controllers.ipam.allocator.location import locate
from moorage.controllers.ipam.follower import Follower, Shared
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.ipam.view import View
from moorage.kube.objects import Json, ObjectKey
from moorage.pools.installed import SetKinds
from moorage.pools.pool import Pool, UnusableRequest
from moorage.runtime.index import index_of
from moorage.runtime.outcome import Wait
from moorage.runtime.watches import always, its, watch
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4
_REFUSED = "PoolChangeRefused"
_SAME_FIRST = "Give the new pool the same, and edit it once the entry is there"
_POLL_SECONDS = 30
"""For the causes that publish no topic when they end, such as a pause."""


class PoolChangeController(Follower):
    @classmethod
    def if_installed(cls, environment: Environment, shared: Shared) -> "PoolChangeController | None":
        return cls(environment, shared, kinds) if (kinds := environment.installed.address_sets) else None

    def __init__(self, environment: Environment, shared: Shared, kinds: SetKinds) -> None:
        super().__init__(shared)
        self._view, self._claim_kind = shared.view, kinds.dialect.claims.kind
        self._sets, self._templates = environment.informers.of(SETS), environment.informers.of(TEMPLATES)
        self._client = environment.informers.client
        self._by_template = index_of([self._sets], lambda each: (each.namespace, each.template_name))
        self._queue = WorkQueue(self._reconcile, _CONCURRENCY)
        self.queues = {"pool_changes": self._queue}

        shared.changes.topics.listeners.append(self._queue.notify)
        watch([self._sets], always, its("object_key"), self._queue.add)
        watch([self._templates], always, self._sets_of, self._queue.add)

    def resync(self) -> None:
        for address_set in self._sets:
            self._queue.add(address_set.object_key)

    def _sets_of(self, template: AddressSetTemplate) -> list[ObjectKey]:
        return [each.object_key for each in self._by_template[template.object_key]]

    async def _reconcile(self, key: ObjectKey) -> float | None:
        address_set, delay = self._sets.get(*key), None
        if address_set is None or not self._view.settings.selects(address_set):
            return None
        if address_set.terminating or address_set.marked_for_move or address_set.arrived:
            return None
        for rendered in address_set.note.addresses:
            refusals = []
            for reference, pool in list(self._destinations(address_set, rendered)):
                try:
                    claim = self._replaceable_claim(address_set, rendered, pool)
                    await self._require_a_match(claim, reference, pool.key)
                except Wait as wait:
                    delay = _POLL_SECONDS
                    refusals += [f"to {pool.key}: {wait.explanation.message}"] * wait.explanation.failure
                else:
                    await self._sets.patch(address_set, _sent_to(address_set, rendered, claim, reference, pool.key))
                    return None
            for refusal in refusals:
                message = f"entry {rendered.name} cannot take {rendered.text} {refusal}"
                await self._sets.warn(address_set, _REFUSED, message)
        return delay

    def _destinations(self, address_set: AddressSet, rendered: Rendered) -> Iterator[tuple[PoolRef, Pool]]:
        """Yield the pools that have the address, among those that the entry now names."""
        namespace, block = address_set.namespace, rendered.block
        for reference in self._named_for(address_set, rendered) if block else ():
            named = reference.seen_from(namespace)
            group = self._view.group(named)
            if reference == rendered.pool_ref and not named.is_a_group:
                return
            members: Sequence[PoolKey] = group.pools if group else [named]
            self._queue.add_on(address_set.object_key, [(Topic.POOL, key) for key in (named, *members)])
            if reference == rendered.pool_ref:
                present = rendered.pool(namespace)
                if group is None or (present in members and not _is_emptied(self._view.pools.get(present), block)):
                    return
                members = [key for key in members if key != present]
            for pool in filter(None, map(self._view.pools.get, members)):
                if block and pool.own_range.covers(block.span):
                    yield reference, pool

    async def _require_a_match(self, claim: Claim, reference: PoolRef, pool: PoolKey) -> None:
        """Raise Wait if the entry names a group in which this member is for other machines."""
        group = self._view.group(reference.seen_from(claim.namespace))
        if (
            group
            and group.has_conditions
            and pool not in group.pools_for(await locate(self._view, self._client, claim))
        ):
            raise Wait(_REFUSED, f"its conditions in {group.key} do not match the claim")

    def _named_for(self, address_set: AddressSet, rendered: Rendered) -> Iterator[PoolRef]:
        """Yield the pool that the set's template names for the entry, and then the one that the set itself does."""
        if (own := address_set.entries.get(rendered.name)) is None:
            return
        template = self._templates.get(address_set.namespace, address_set.template_name or "")
        is_followed = template and not (address_set.is_deselected or template.terminating or template.paused)
        for entry in (*(template.spec.template.addresses if template and is_followed else ()), own):
            if entry.name == rendered.name and rendered.may_serve(entry):
                yield entry.pool_ref

    def _replaceable_claim(self, address_set: AddressSet, rendered: Rendered, pool: Pool) -> Claim:
        """Return the entry's claim. Raises Wait unless one that replaces it would get its address from this pool."""
        view, key = self._view, ClaimKey(self._claim_kind, address_set.namespace, address_set.claim_name(rendered.name))
        claim = view.claims.get(key)
        record = next((each for each in view.records.by_claim[key] if each.block == rendered.block), None)
        if claim and not view.is_responsible_for(claim):
            raise Wait(_REFUSED, f"another provider runs {claim.named_pool}")
        if claim is None or record is None or claim.terminating or not claim.is_owned_by(address_set):
            raise _not_yet("the set has lost its claim")
        if not rendered.replaces and (record.claim_uid, record.state) != (claim.uid, RecordState.BOUND):
            raise _not_yet("its claim is not bound")
        if claim.marked_for_move or gates.pause_on(view, claim) or pause_of(address_set, "the set", view.clusters):
            raise _not_yet("it is paused")
        if outside := next(filter(view.installed.is_outside, (record.pool, pool.key)), None):
            raise Wait(_REFUSED, f"an outside system keeps the addresses of {outside}")
        if pool.network != record.spec.network:
            raise Wait(_REFUSED, f"the pool is in network {pool.network!r}, and the address in {record.spec.network!r}")
        if (former := view.pools.get(record.pool)) and former.dns_zone not in (None, pool.dns_zone):
            raise Wait(_REFUSED, f"its pool has the DNS zone {former.dns_zone}. {_SAME_FIRST}")
        # On the way back, the pool that has the record gives it to its machine, whatever it would give others.
        if not (rendered.replaces and pool.key == record.pool):
            _require_given(view, address_set, rendered, _requesting(claim, rendered), pool)
        return claim


def _require_given(view: View, address_set: AddressSet, rendered: Rendered, claim: Claim, pool: Pool) -> None:
    if wait := gates.closed(view, pool.key, claim.namespace):
        raise wait
    try:
        block = pool.wanted_by(claim)
    except UnusableRequest as error:
        raise Wait(_REFUSED, str(error)) from None
    if block is None or block != rendered.block:
        raise Wait(_REFUSED, f"the pool would give {block}")
    if wait := gates.allowed_namespaces(view, pool, claim, block) or gates.quota(view, pool, claim, block):
        raise wait
    if in_the_way := obstacle(view, claim, pool, block, is_asked_for=True):
        raise Wait(_REFUSED, in_the_way.words, failure=not in_the_way.is_passing)
    given = pool.assign(claim, block)
    # Only an IPAddress keeps a former gateway from other claims, and tells doctor that a machine still has it.
    if address_set.spec.has_links and (given.prefix, given.gateway or None) != (rendered.prefix, rendered.gateway):
        has = f"the machine has the prefix {rendered.prefix} and the gateway {rendered.gateway or 'none'}"
        raise Wait(_REFUSED, f"{has}. {_SAME_FIRST}")


def _is_emptied(pool: Pool | None, block: Block | None) -> bool:
    """Whether the pool is being deleted, or drains the block."""
    return bool(pool and block and (pool.object.terminating or pool.draining.meets(block.span)))


def _requesting(claim: Claim, rendered: Rendered) -> Claim:
    """Return the claim with the request that its replacement will make."""
    annotations = dict(claim.metadata.annotations) | dict.fromkeys(keys.ADDRESS_REQUESTS, rendered.address)
    return replace(claim, metadata=replace(claim.metadata, annotations=annotations))


def _sent_to(address_set: AddressSet, rendered: Rendered, claim: Claim, reference: PoolRef, pool: PoolKey) -> Json:
    """Return the patch that names the pool in the entry, and in what the set has rendered."""
    member = PoolRef.to(pool) if reference.seen_from(address_set.namespace).is_a_group else None
    sent = replace(rendered, pool_ref=reference, member=member, replaces=claim.uid)
    addresses = tuple(sent if each is rendered else each for each in address_set.note.addresses)
    patch: Json = {
        "metadata": {"annotations": {keys.RENDERED: replace(address_set.note, addresses=addresses).encode()}}
    }
    if (entry := address_set.entries[rendered.name]).pool_ref != reference:
        entries = address_set.entries | {entry.name: replace(entry, pool_ref=reference)}
        patch["spec"] = {"addresses": [each.to_json() for each in entries.values()]}
    return patch


def _not_yet(cause: str) -> Wait:
    return Wait(_REFUSED, cause, failure=False)
