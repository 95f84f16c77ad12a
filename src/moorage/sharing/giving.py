"""Gives the other cluster a share: closes the range there, claims blocks here, and lists them there."""

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, NAMESPACE_NOT_ALLOWED, QUOTA_EXCEEDED
from moorage.audit.holders import Holder
from moorage.base.failure import Failure
from moorage.catalog import find_installed
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.pools.pool import Pool
from moorage.sharing import grants, holding, requested
from moorage.sharing.grants import Grant, addresses_in, share_name
from moorage.sharing.holding import NewHold
from moorage.sharing.job import Job, in_words, until_undisturbed
from moorage.sharing.pair import Pair, read_pair
from moorage.sharing.side import HERE, THERE, Side, addresses_of, has_left

_NAMESPACE = "kube-system"
"""For the claims on a global pool. It is never moved or deleted, and no tenant may write to it."""
_REFUSALS = (ALLOCATION_FAILED, NAMESPACE_NOT_ALLOWED, QUOTA_EXCEEDED)


async def give(client: Client, other: Client, size: int, job: Job) -> None:
    """See that the other cluster's shares of the range have at least `size` addresses in all, used or not."""

    async def attempt() -> None:
        await _give(job, await read_pair(client, other, job), size)

    await until_undisturbed(attempt)


async def _give(job: Job, pair: Pair, size: int) -> None:
    was_open = not pair.there.is_closed
    _require_a_giver(pair)
    # Whatever is refused is refused before the first write.
    holds, blocks = _missing_holds(pair, was_open), _blocks_to_claim(job, pair, size)
    _describe(job, pair, size, blocks)
    await holding.place(job, pair, holds, f"since {THERE} has it")
    # Shares are listed last, so a cluster that has one was closed to the end.
    if was_open or not _shares_listed(pair.there):
        pair = await holding.close_there(job, pair)
        if job.apply:
            await holding.place(job, pair, _missing_holds(pair, was_open), f"since {THERE} has it")
            blocks = _blocks_to_claim(job, pair, size)
    if job.apply and blocks:
        await grants.note_identity(pair.there)
    for block in blocks:
        await _claim(job, pair, block)
    planned = SpanSet(block.span for block in blocks)
    planned |= holding.addresses_held_by(hold for hold in holds if hold.is_theirs)
    planned |= await requested.hold(job, pair, planned | pair.there.listed | addresses_in(_to_list(pair)))
    if job.apply:
        pair = await _once_bound(job, pair)
        await requested.give_way(pair)
        if _missing_holds(pair, was_open) or _blocks_to_claim(job, pair, size):
            raise errors.Conflict("an address was taken or a share was returned meanwhile")
    await grants.list_there(job, pair, _to_list(pair), planned)


def _require_a_giver(pair: Pair) -> None:
    """Refuse to close a cluster that may be the home, from one that has only shares."""
    here, there = pair.here, pair.there
    if here.is_closed and not there.is_closed and there.holders:
        raise Failure(
            f"{HERE} is not the home of {in_words(here.addresses)} (SharedRange {here.shared_ranges[0].name}), and "
            f"{THERE} gives from all of it. Run the command against the home, with --to-kubeconfig naming the cluster "
            "that needs addresses"
        )


def _missing_holds(pair: Pair, was_open: bool) -> list[NewHold]:
    """Return the holds for what the other cluster has, as far as this one could give that too.

    What has left a closed cluster was held here while it was there. If it is free here now, it has come back.
    """
    scope = pair.here.may_give
    theirs = [holder for holder in pair.there.holders if scope.meets(holder.block.span)]
    theirs = [holder for holder in theirs if not _is_our_former_share(pair, holder)]
    if not was_open:
        theirs = [holder for holder in theirs if not has_left(holder)]
    return holding.holds_for(pair, theirs, pair.there.listed & scope)


def _is_our_former_share(pair: Pair, theirs: Holder) -> bool:
    """Whether the other cluster holds the block only for this one, as an old home does that was declared gone."""
    is_for_us = theirs.claim_key is not None and theirs.claim_key.name == share_name(pair.here.uid, theirs.block)
    return is_for_us and not pair.there.listed.meets(theirs.block.span)


def _to_list(pair: Pair) -> list[Grant]:
    return [grant for grant in grants.grants_of(pair) if not grant.is_returned]


def _shares_listed(there: Side) -> SpanSet:
    return SpanSet(span for shared in there.shared_ranges for span in shared.shares) & there.addresses


def _shares(pair: Pair) -> SpanSet:
    return _shares_listed(pair.there) | addresses_in(grant for grant in _to_list(pair) if grant.is_a_share)


def _blocks_to_claim(job: Job, pair: Pair, size: int) -> list[Block]:
    """Choose the largest free blocks that the missing addresses fill. Raise Failure if the pool cannot give them."""
    pool = pair.pool
    assert pool.layout is not None
    missing = (size << pool.layout.host_bits) - _shares(pair).size
    least, free, blocks = max(1, pool.layout.host_bits), _free_for(pair), list[Block]()
    while missing > 0:
        # A share has two addresses at least, so one that is odd is rounded up.
        most = max(least, (missing + missing % 2).bit_length() - 1)
        rooms = ((bits, part.whole_blocks(bits)) for bits in range(most, least - 1, -1) for part in free)
        bits, room = next(((bits, room) for bits, room in rooms if room), (0, None))
        if room is None:
            raise _too_few(pair, size, SpanSet(block.span for block in blocks))
        # New claims here take the lowest address, so the highest block is the least likely to be taken meanwhile.
        blocks.append(block := Block(room.bounds.last).within(bits))
        free = [part - SpanSet([block.span]) for part in free]
        missing -= block.size
    if blocks:
        _require_allowed(pair, _namespace_for(job, pair), blocks)
    return blocks


def _free_for(pair: Pair) -> list[SpanSet]:
    """Return, for each segment of the pool, what neither cluster has anything on."""
    here, there = pair.here, pair.there
    taken = here.reading.table.taken_from(pair.pool) | addresses_of([*here.holders, *there.holders])
    taken |= there.listed | addresses_in(grants.share_claims(here, there.uid))
    return [(part & here.may_give) - taken for part in here.snapshot.pools.get(pair.pool.key, pair.pool).on_offer]


def _too_few(pair: Pair, size: int, found: SpanSet) -> Failure:
    pool, most = pair.pool, pair.pool.count(_shares(pair) | found)
    advice = f"Give --size {most} or less, or add" if most else "Add"
    advice += " addresses to the pool"
    if pair.here.governed:
        advice = f"It can pass on only its own shares, since {HERE} is not the home. Run the command against the home"
    return Failure(
        f"{pool.key} has too few free blocks for --size {size}. A share is an aligned block of two addresses or more. "
        f"{advice}"
    )


def _namespace_for(job: Job, pair: Pair) -> str:
    is_named = pair.pool.key.name == job.pool.rpartition("/")[2]
    return pair.pool.key.namespace or (job.namespace if is_named else "") or _NAMESPACE


def _require_allowed(pair: Pair, namespace: str, blocks: list[Block]) -> None:
    pool, snapshot = pair.pool, pair.here.snapshot
    another = ", or name another namespace for the claim with -n" if pool.key.is_cluster_scoped else ""
    if pool.object.terminating:
        raise Failure(f"{pool.key} is being deleted; name another pool on the range")
    if (labels := snapshot.labels_of(namespace)) is None:
        raise Failure(f"the namespace {namespace}, where the share's claim would be, does not exist")
    if pool.limits.excludes(labels):
        selector = pool.object.metadata.annotations[keys.ALLOWED_NAMESPACES]
        raise Failure(
            f"a share is a claim in the namespace {namespace}, and {pool.key} serves only those that match "
            f"{selector!r}. Label that namespace{another}"
        )
    held = addresses_of(
        holder for holder in pair.here.holders if (holder.pool, holder.namespace) == (pool.key, namespace)
    )
    needed = pool.count(held | SpanSet(block.span for block in blocks))
    if (most := pool.limits.max_per_namespace) is not None and needed > most:
        raise Failure(
            f"a share is a claim in the namespace {namespace}, which would hold {needed} where {pool.key} allows "
            f"{most}. Give a smaller --size, or raise {keys.MAX_PER_NAMESPACE}{another}"
        )


def _describe(job: Job, pair: Pair, size: int, blocks: list[Block]) -> None:
    pool, there, shares = pair.pool, pair.there, _shares(pair)
    if not any(theirs.own_range.overlaps(there.addresses) for theirs in there.snapshot.pools.values()):
        job.on_note(f"The other cluster has no pool on this range yet. Make it in network {there.network!r}.")
    if shares and not blocks:
        has, free = pool.count(shares), pool.count(shares - addresses_of(there.holders))
        job.on_note(
            f"The other cluster's shares have {has} addresses, of which {free} are free. "
            f"--size counts them all, so for {size} more give --size {has + size}."
        )


async def _claim(job: Job, pair: Pair, block: Block) -> None:
    """Make a share's claim. It has no owner and no Cluster, so it is never moved or collected."""
    pool, there = pair.pool, pair.there
    namespace, name = _namespace_for(job, pair), share_name(there.uid, block)

    async def create() -> None:
        dialects = (await find_installed(pair.here.client)).dialects
        dialect = next((dialect for dialect in dialects if dialect.claims.kind in pool.kind.conventions), None)
        if dialect is None:
            raise Failure(f"{HERE} serves no kind of claim for {pool.key}")
        annotations = {
            keys.SHARED_WITH: job.other_name or there.client.server,
            keys.PREFIX_LENGTH: str(block.prefix_length),
            keys.REQUESTED_ADDRESS: str(block),
        }
        labels = {keys.SHARE_OF: there.uid} | _watch_filter_of(pool)
        metadata = {"namespace": namespace, "name": name, "labels": labels, "annotations": annotations}
        await pair.here.client.create(
            dialect.claims, dialect.claims.manifest(metadata, spec=dialect.claim_spec(pool.key))
        )

    await job.step(f"claim {block} from {pool.key} in {HERE}, as {namespace}/{name}", create)


def _watch_filter_of(pool: Pool) -> dict[str, str]:
    return {key: value for key, value in pool.object.metadata.labels.items() if key == keys.WATCH_FILTER}


async def _once_bound(job: Job, pair: Pair) -> Pair:
    """Wait until every share's claim is bound, and return both clusters as they are then."""
    pair = await pair.read_again()
    waiting = [grant for grant in _to_list(pair) if not grants.is_bound(pair.here, grant)]
    for grant in waiting:
        await _wait_for(job, pair, grant)
    if waiting:
        pair = await pair.read_again()
    if not all(grants.is_bound(pair.here, grant) for grant in _to_list(pair)):
        raise errors.Conflict("a share's claim has no record")
    return pair


async def _wait_for(job: Job, pair: Pair, grant: Grant) -> None:
    here = pair.here
    assert isinstance(grant.holder, Claim)
    key, claims = grant.holder.key, await grants.claims_in(here, grant.holder.KIND)

    async def obstacle() -> str | None:
        claim = await here.client.get(claims, key.namespace, key.name)
        if claim is None or claim.address_name:
            return None
        may_be_dropped = claim.binding is None and not pair.there.listed.meets(grant.block.span)
        if may_be_dropped and _has_lost_its_pool(here, claim):
            await grants.free(here, grant._replace(holder=claim))
            raise errors.Conflict(f"{key} waited for {claim.named_pool}, which was deleted")
        if may_be_dropped and claim.reason in _REFUSALS:
            await grants.free(here, grant._replace(holder=claim))
            if claim.reason == ALLOCATION_FAILED:
                raise errors.Conflict(f"{key} was refused: {claim.explanation}")
            raise Failure(f"{key} was refused, and is deleted again: {claim.explanation}")
        return f"{key} has not got {grant.block}: {claim.explanation or f'see that Moorage runs in {HERE}'}"

    await job.wait(obstacle)


def _has_lost_its_pool(here: Side, claim: Claim) -> bool:
    pool = here.snapshot.pools.get(claim.named_pool)
    return pool is None or pool.object.terminating
