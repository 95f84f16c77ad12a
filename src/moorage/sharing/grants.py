"""What this cluster holds for the other, and listing that in the other's SharedRanges or taking it out.

Two runs may overlap, and a dead run's request may land late. So a return marks a grant here, then writes every
SharedRange there, and frees the grant only if it is unchanged since. A listing reads the SharedRanges, then changes any
grant that is marked, and writes them only if they are unchanged. One of the two always fails.
"""

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from moorage.addresses import AddressError, Block, SpanSet, subnet_of
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.handovers import addresses_in as addresses_in_text
from moorage.api.records import AddressRecord, RecordState, record_name
from moorage.api.shares import GIVEN_SHARE, SHARED_RANGES, WITHDRAWN, SharedRange
from moorage.audit import kinds
from moorage.audit.holders import Holder
from moorage.kube import errors
from moorage.kube.objects import Json, Resource
from moorage.records.store import Cause
from moorage.records.withdrawal import withdraw
from moorage.sharing.job import Job, in_words
from moorage.sharing.pair import Pair
from moorage.sharing.side import THERE, Side, addresses_of, freeable_record, is_a_share


class Grant(NamedTuple):
    """A block or an address that is the other cluster's to give."""

    block: Block
    holder: Claim | AddressRecord
    """A share's claim, or else a held record."""
    is_a_share: bool

    @property
    def is_returned(self) -> bool:
        return isinstance(self.holder, Claim) and keys.RETURNED in self.holder.metadata.annotations


def share_name(cluster_uid: str, block: Block) -> str:
    """Return the name of the claim for this block. Its record has the name too, and so says whose share it is."""
    return f"{GIVEN_SHARE}{record_name(cluster_uid.replace('-', '')[-12:], block).replace('.', '-')}"


def addresses_in(grants: Iterable[Grant]) -> SpanSet:
    return SpanSet(grant.block.span for grant in grants)


def share_claims(here: Side, cluster_uid: str) -> list[Grant]:
    """Return the claims that were made here for that cluster's shares, whether they are bound or not."""
    grants = []
    for claim in here.snapshot.claims.values():
        block = _block_asked_by(claim)
        is_its = block and claim.name == share_name(cluster_uid, block) and not claim.terminating
        pool = here.snapshot.pools.get(claim.named_pool)
        if block and is_its and here.addresses.meets(block.span) and (pool is None or pool.network == here.network):
            grants.append(Grant(block, claim, is_a_share=True))
    return grants


def _block_asked_by(claim: Claim) -> Block | None:
    if claim.requested_address is not None and claim.prefix_length is not None:
        with contextlib.suppress(AddressError):
            return subnet_of(claim.requested_address, claim.prefix_length)
    return None


def grants_of(pair: Pair) -> list[Grant]:
    """Return what this cluster has granted the other. It can grant only what it may give itself."""
    return [grant for grant in held_for_them(pair) if pair.here.may_give.covers(grant.block.span)]


def held_for_them(pair: Pair) -> list[Grant]:
    here, there = pair.here, pair.there
    grants = share_claims(here, there.uid)
    unnoted = {holder.block for holder in there.holders if _would_be_forgotten(there, holder)}
    for holder in here.holders:
        if record := freeable_record(holder):
            is_its_share = record.claim.name == share_name(there.uid, holder.block)
            is_anothers_share = record.claim.name.startswith(GIVEN_SHARE) and not is_its_share
            is_listed = there.listed.covers(holder.block.span) and not is_anothers_share
            if is_its_share or is_listed or holder.block in unnoted or _is_marked_for(record, there.uid):
                grants.append(Grant(holder.block, record, is_its_share))
    return grants


def _would_be_forgotten(there: Side, holder: Holder) -> bool:
    """Whether a claim has the address from when its cluster was a home. Its release would not list it as reusable."""
    claim = holder.claim
    if not (claim and claim.address_name and claim.binding) or is_a_share(holder):
        return False
    # One that is paused may be the copy that a failed move has left.
    return not (claim.binding.reusable or there.snapshot.is_moving_or_paused(claim))


def is_bound(here: Side, grant: Grant) -> bool:
    """Whether a record keeps the grant's block from every other claim here."""
    if not isinstance(claim := grant.holder, Claim):
        return True
    records = here.snapshot.records_of(claim.key, grant.block)
    return any(record.state is RecordState.BOUND and record.claim_uid == claim.uid for record in records)


def mark_for(cluster_uid: str, claim_uid: str, version: str = "") -> str:
    """Return the value of the annotation `UNLISTED`. It lapses when its record passes to another claim."""
    return f"{cluster_uid}/{claim_uid}/{version}"


def _is_marked_for(record: AddressRecord, cluster_uid: str) -> bool:
    return record.metadata.annotations.get(keys.UNLISTED, "").startswith(mark_for(cluster_uid, record.claim_uid))


def is_marked(grant: Grant) -> bool:
    return keys.UNLISTED in grant.holder.metadata.annotations


async def mark(pair: Pair, grant: Grant) -> Grant:
    """Note that the grant may be missing from the other cluster's SharedRanges. The write always changes it."""
    holder = grant.holder
    claim_uid = holder.uid if isinstance(holder, Claim) else holder.claim_uid
    return await _annotate(pair.here, grant, mark_for(pair.there.uid, claim_uid, holder.metadata.resource_version))


async def unmark(here: Side, grant: Grant) -> None:
    await _annotate(here, grant, None)


async def _annotate(here: Side, grant: Grant, value: str | None) -> Grant:
    if isinstance(grant.holder, AddressRecord):
        return grant._replace(holder=await here.store.annotate(grant.holder, keys.UNLISTED, value))
    changes = {"metadata": {"annotations": {keys.UNLISTED: value}}}
    claims = await claims_in(here, grant.holder.KIND)
    return grant._replace(holder=await here.client.patch(claims, grant.holder, changes))


async def claims_in(side: Side, kind: str) -> Resource[Claim]:
    claims = kinds.CLAIMS[kind]
    return cast(Resource[Claim], await side.reading.mapper.find(claims, kinds.MODELS[claims]))


async def free(side: Side, grant: Grant) -> None:
    """Free the grant, unless it has changed since it was read."""
    if isinstance(grant.holder, AddressRecord):
        await side.store.delete(grant.holder, Cause.BY_HAND)
        return
    claims = await claims_in(side, grant.holder.KIND)
    claim = await side.client.patch(claims, grant.holder, {"metadata": {"annotations": {keys.RETURNED: "true"}}})
    await side.client.delete(claims, claim)


async def note_identity(there: Side) -> None:
    """Write on the cluster's SharedRanges under which UID its shares are claimed. A restore gives it another."""
    for shared in there.shared_ranges:
        if keys.SHARE_OF not in shared.metadata.annotations:
            await _write(there, shared, {})


async def list_there(job: Job, pair: Pair, grants: Sequence[Grant], planned: SpanSet | None = None) -> None:
    """Let the other cluster give these grants, which must have been read after its SharedRanges.

    A dry run has not made its grants, so it names the `planned` addresses too.
    """
    missing = [grant for grant in grants if not pair.there.listed.covers(grant.block.span)]
    addresses = addresses_in(missing)
    if job.apply:
        touched = [await mark(pair, grant) for grant in grants if is_marked(grant)]
        if missing or touched:
            await _add(pair.there, missing)
        for grant in touched:
            await unmark(pair.here, grant)
        used = addresses_of(pair.there.holders)
        to_give = (grant for grant in grants if grant.is_a_share or not used.meets(grant.block.span))
        await _end_withdrawal(pair.there, addresses_in(to_give))
    elif planned:
        addresses |= planned - pair.there.listed
    if addresses:
        job.on_step(f"let {THERE} give {in_words(addresses)}")


async def _add(there: Side, grants: Sequence[Grant]) -> None:
    """List the grants in one SharedRange. Each is written, also if it gains nothing."""
    if not there.is_closed:
        raise errors.Conflict(f"{THERE} has lost its SharedRange")
    # One that Moorage made comes first, since no tool puts that back as it is in Git.
    chosen, *others = sorted(there.shared_ranges, key=lambda shared: (not shared.spec.whole_pools, shared.name))
    for shared in others:
        await _write(there, shared, {})
    new_shares = [grant for grant in grants if grant.is_a_share]
    shares = [*chosen.spec.shares, *(str(grant.block) for grant in new_shares)]
    reusable = chosen.reusable | (addresses_in(grants) - addresses_in(new_shares))
    spec: Json = {"shares": shares or None, "reusable": reusable.entries or None}
    # With no parent, a share must lie in the range. The pool may have been extended since that was written.
    if chosen.addresses and not chosen.spec.parent and addresses_in(new_shares) - chosen.addresses:
        spec["range"] = str(chosen.addresses | there.addresses)
    await _write(there, chosen, spec)


async def _end_withdrawal(there: Side, addresses: SpanSet) -> None:
    """End the rest of these addresses. A larger withdrawn block goes only once its other parts are kept back anew."""
    for record in await there.store.listed(there.network):
        if record.claim == WITHDRAWN and record.block and addresses.meets(record.block.span):
            if others := SpanSet([record.block.span]) - addresses:
                await withdraw(there.store, record.pool, there.network, others)
            await there.store.delete(record, Cause.STEP)


async def unlist_there(there: Side, addresses: SpanSet) -> None:
    """Take the addresses out of the other cluster's SharedRanges. Each is written, also if it lists none of them."""
    for shared in there.shared_ranges:
        spec = {"shares": without(shared.spec.shares, addresses), "reusable": without(shared.spec.reusable, addresses)}
        await _write(there, shared, spec)


async def _write(there: Side, shared: SharedRange, spec: Json) -> None:
    """Patch the SharedRange so that it always changes, and no other run's write to it can land afterwards."""
    annotations = {keys.EDITED_AT: shared.metadata.resource_version, keys.SHARE_OF: there.uid}
    await there.client.patch(SHARED_RANGES, shared, {"metadata": {"annotations": annotations}, "spec": spec})


def without(entries: Sequence[str], addresses: SpanSet) -> list[str] | None:
    """Return what is left of a list of entries, as a merge patch has it. Those that lose nothing keep their text."""
    left = []
    for text in entries:
        entry = addresses_in_text(text)
        left += (entry - addresses).entries if entry.overlaps(addresses) else [text]
    return left or None
