"""The blocks that claims hold or ask for. A replaced provider cannot serve one."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from moorage.addresses import AddressError, Block, parse_address, parse_subnet, subnet_of
from moorage.api import keys
from moorage.api.address_sets import AddressSet
from moorage.api.claims import Claim
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.api.set_templates import AddressSetTemplate
from moorage.audit import kinds
from moorage.audit.read.snapshot import Snapshot
from moorage.base.clock import seconds_until
from moorage.records import holds


class HeldBlock(NamedTuple):
    holder: Claim | AddressRecord
    """The record, if the claim has gone."""
    pool: PoolKey
    block: Block

    @property
    def way_out(self) -> str:
        if isinstance(self.holder, AddressRecord):
            return f"Once nothing uses the block, run kubectl delete addressrecord {self.holder.name}"
        return "Once nothing uses the block, delete the claim, or release its entry if it is an address set's"


class BlockEntry(NamedTuple):
    """An entry of a set or template that asks for a block."""

    subject: AddressSet | AddressSetTemplate
    pool: PoolKey
    name: str


def held(snapshot: Snapshot) -> Iterator[HeldBlock]:
    """Yield each block that is held. Records tell; a claim that has none, as after a move, tells for itself."""
    for record in snapshot.records:
        is_over = holds.only_rests(record) and record.spec.until and seconds_until(record.spec.until) <= 0
        block = _recorded(record)
        if block and not (is_over or record.pool.gives_prefixes):
            claim = snapshot.claims.get(record.claim)
            yield HeldBlock(claim if claim and claim.uid == record.claim_uid else record, record.pool, block)
    recorded = {each.claim_uid for each in snapshot.records if not each.pool.gives_prefixes}
    for claim in snapshot.claims.values():
        if claim.uid not in recorded and (block := _claimed(snapshot, claim)):
            yield HeldBlock(claim, claim.named_pool, block)


def awaited(snapshot: Snapshot) -> Iterator[Claim]:
    """Yield the claims that ask for a block and have nothing yet."""
    recorded = {each.claim_uid for each in snapshot.records}
    for claim in snapshot.claims.values():
        if (length := _requested_length(claim)) and not (claim.terminating or claim.uid in recorded):
            is_served = claim.binding or snapshot.address_for(claim)
            if not (is_served or _is_usual(snapshot, claim.named_pool, length)):
                yield claim


def entries(snapshot: Snapshot) -> Iterator[BlockEntry]:
    contents = [(each, each.spec) for each in snapshot.sets]
    for subject, content in (*contents, *((each, each.spec.template) for each in snapshot.all(kinds.TEMPLATE))):
        for entry in content.addresses:
            pool = entry.pool_ref.seen_from(subject.namespace)
            if entry.prefix_length is not None and not _is_usual(snapshot, pool, str(entry.prefix_length)):
                yield BlockEntry(subject, pool, entry.name)


def _requested_length(claim: Claim) -> str:
    return claim.metadata.annotations.get(keys.PREFIX_LENGTH, "").strip().removeprefix("/")


def _is_usual(snapshot: Snapshot, key: PoolKey, length: str) -> bool:
    """Whether the pool gives this length to every claim, so that nothing is lost if the request is ignored."""
    if (pool := snapshot.pools.get(key)) is None or pool.layout is None:
        return False
    return {str(Block(each.first, pool.layout.host_bits).prefix_length) for each in pool.layout.addresses} == {length}


def _recorded(record: AddressRecord) -> Block | None:
    """Return what the record holds, if that is more than one address."""
    block = record.block
    if length := record.metadata.labels.get(keys.PREFIX_LENGTH):
        with contextlib.suppress(AddressError):
            block = parse_subnet(f"{record.spec.assignment.address}/{length}")
    return block if block and block.host_bits else None


def _claimed(snapshot: Snapshot, claim: Claim) -> Block | None:
    """Return the block that the claim got by asking. A request that was added to a bound claim has had no effect."""
    given, length = snapshot.address_for(claim) or claim.binding, _requested_length(claim)
    if given is None or length != str(given.assignment.prefix) or _is_usual(snapshot, claim.named_pool, length):
        return None
    try:
        first = parse_address(given.assignment.address)
        block = subnet_of(first, given.assignment.prefix)
    except AddressError:
        return None
    return block if block.host_bits and block.first == first else None
