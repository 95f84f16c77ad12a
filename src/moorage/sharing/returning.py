"""Takes back what the other cluster does not use: stops it from giving, looks again, and only then frees."""

from collections.abc import Sequence

from moorage.addresses import SpanSet
from moorage.api.claims import Claim
from moorage.api.shares import digest_of, released_in
from moorage.audit.holders import Holder
from moorage.base.failure import Failure
from moorage.kube.client import Client
from moorage.records.store import Cause
from moorage.records.withdrawal import withdraw
from moorage.sharing import grants, holding
from moorage.sharing.grants import Grant, addresses_in
from moorage.sharing.job import Job, in_words, until_undisturbed
from moorage.sharing.pair import Pair, read_pair
from moorage.sharing.side import HERE, THERE, Side, addresses_of, freeable_record, has_left, is_a_share


async def take_back(client: Client, other: Client, job: Job) -> None:
    """Take back the other cluster's empty shares, and the addresses that it has released."""

    async def attempt() -> None:
        await _take_back(job, await read_pair(client, other, job))

    await until_undisturbed(attempt)


async def _take_back(job: Job, pair: Pair) -> None:
    _require_closed(pair)
    if not pair.here.governed:
        await drop_former_shares(job, pair)
    asked = _empty_among(pair, grants.grants_of(pair))
    unlisted = addresses_in(asked) | _listed_in_vain(pair)
    if asked or unlisted:
        asked = await _stop_giving(job, pair, asked, unlisted)
        if job.apply:
            pair = await pair.read_again()
            _require_closed(pair)
    listed = pair.there.listed if job.apply else pair.there.listed - unlisted
    empty = [grant for grant in _empty_among(pair, asked) if not listed.meets(grant.block.span)]
    going = {grant.block for grant in empty}
    kept = [grant for grant in grants.grants_of(pair) if grant.block not in going]
    await grants.list_there(job, pair, [grant for grant in kept if _may_be_listed(pair, grant)])

    gone = _gone_from(pair)
    await _pass_holds(job, pair, empty, gone)
    await _free(job, pair, empty, gone)
    await _forget(job, pair, gone, listed | addresses_in(kept), empty)
    if staying := addresses_in(kept):
        job.on_note(f"The other cluster keeps {in_words(staying)}, where it has bound, held or used an address.")


def _require_closed(pair: Pair) -> None:
    if not pair.there.is_closed:
        raise Failure(
            f"{THERE} has no SharedRange for all of {in_words(pair.there.addresses)}, so it may give any of it. If it "
            f"is the home, run the command against it. If {HERE} is, give it a share with --size, which closes it"
        )


async def drop_former_shares(job: Job, pair: Pair) -> None:
    """Delete the other cluster's claims for the shares that this one had before it was the home."""
    former = [grant for grant in grants.share_claims(pair.there, pair.here.uid) if is_needless(pair, grant)]

    async def write() -> None:
        for grant in former:
            await grants.free(pair.there, grant)

    if former:
        await job.step(f"delete the claims in {THERE} for {in_words(addresses_in(former))}", write)


def is_needless(pair: Pair, former: Grant) -> bool:
    """Whether the claim keeps the other cluster from nothing that this one has or may give.

    A cluster that passed on part of its own share gives from that part again once the claim is gone.
    """
    block = SpanSet([former.block.span])
    if not pair.there.listed.overlaps(block):
        return True
    ours = [holder for holder in pair.here.holders if block.meets(holder.block.span)]
    return not block - addresses_of(ours) and all(is_a_share(holder) and has_left(holder) for holder in ours)


def _gone_from(pair: Pair) -> list[Holder]:
    """Return the other cluster's holders whose claims have gone on, to this cluster or to a third."""
    came = {(holder.claim_key, holder.block) for holder in pair.here.holders if holder.claim}
    return [
        holder
        for holder in pair.there.holders
        if freeable_record(holder) and not is_a_share(holder)
        if has_left(holder) or (holder.claim_key, holder.block) in came
    ]


def _empty_among(pair: Pair, granted: Sequence[Grant]) -> list[Grant]:
    """Return the grants in which the other cluster has nothing but records of what has gone on.

    A record that lies in a share goes back only with that share.
    """
    gone = set(_gone_from(pair))
    used = addresses_of(holder for holder in pair.there.holders if holder not in gone)
    used |= addresses_in(grant for grant in granted if used.meets(grant.block.span))
    return [grant for grant in granted if not used.meets(grant.block.span)]


def _listed_in_vain(pair: Pair) -> SpanSet:
    """Return what the other cluster lists as reusable although it has gone on, or is not held for it here."""
    reusable = SpanSet(span for shared in pair.there.shared_ranges for span in shared.reusable)
    gone = addresses_of(_gone_from(pair)) - addresses_of(filter(is_a_share, pair.here.holders))
    unheld = reusable - addresses_of([*pair.here.holders, *pair.there.holders])
    return reusable & (gone | unheld) & pair.here.may_give


async def _stop_giving(job: Job, pair: Pair, asked: Sequence[Grant], addresses: SpanSet) -> list[Grant]:
    """Keep the other cluster from giving the addresses, and return the grants as they are once marked."""
    marked = list(asked)

    async def write() -> None:
        marked[:] = [await grants.mark(pair, grant) for grant in asked]
        await grants.unlist_there(pair.there, addresses)
        await withdraw(pair.there.store, holding.pool_in(pair), pair.there.network, addresses)

    await job.step(f"stop {THERE} from giving {in_words(addresses)}", write)
    return marked


def _may_be_listed(pair: Pair, grant: Grant) -> bool:
    return grants.is_bound(pair.here, grant) and not grant.is_returned


async def _pass_holds(job: Job, pair: Pair, empty: Sequence[Grant], gone: Sequence[Holder]) -> None:
    """Hold what has left a share, unless it came here. The share alone holds it now, and a third may have it."""
    shares = addresses_in(grant for grant in empty if grant.is_a_share)
    recorded = addresses_of(holder for holder in pair.here.holders if holder.record and not is_a_share(holder))
    unknown = [holder for holder in gone if shares.meets(holder.block.span) and not recorded.covers(holder.block.span)]
    released = _released_in_shares(pair.here)
    holds = [holding.hold_for(pair, holder) for holder in unknown]
    holds = [hold for hold in holds if digest_of(hold.spec.claim.key, hold.block) not in released]
    await holding.place(job, pair, holds, f"since it has left {THERE} and a third may have it")
    if holds:
        job.on_note("What a third cluster has stays held until you run this command for that one.")


def _released_in_shares(here: Side) -> set[str]:
    records = (holder.record for holder in here.holders if holder.record and is_a_share(holder))
    return {digest for record in records for digest in released_in(record)}


async def _free(job: Job, pair: Pair, empty: Sequence[Grant], gone: Sequence[Holder]) -> None:
    """Free the empty grants. The record of an address that has gone on stays, and is no longer the other cluster's."""
    elsewhere = addresses_of(gone)
    staying, freed = list[Grant](), list[Grant]()
    for grant in empty:
        has_gone_on = not grant.is_a_share and elsewhere.meets(grant.block.span)
        (staying if has_gone_on else freed).append(grant)

    async def write() -> None:
        # A share goes last: until then it keeps what lies in it from this cluster's claims.
        for grant in sorted(freed, key=lambda grant: grant.is_a_share):
            await grants.free(pair.here, grant)
        await job.wait(lambda: _unreleased(pair.here, freed))

    if job.apply:
        for grant in staying:
            await grants.unmark(pair.here, grant)
    if freed:
        await job.step(f"take back {in_words(addresses_in(freed))} in {HERE}", write)


async def _unreleased(here: Side, freed: Sequence[Grant]) -> str | None:
    for claim in (grant.holder for grant in freed if isinstance(grant.holder, Claim)):
        current = await here.client.get(await grants.claims_in(here, claim.KIND), *claim.object_key)
        if current and current.uid == claim.uid:
            return (
                f"{claim.key} is deleted, but not released: {current.explanation or f'see that Moorage runs in {HERE}'}"
            )
    return None


async def _forget(job: Job, pair: Pair, gone: Sequence[Holder], theirs: SpanSet, empty: Sequence[Grant]) -> None:
    """Delete the other cluster's records of what has gone on. It needs them wherever it may yet be let give."""
    returned = {grant.block for grant in empty if grant.is_a_share}
    theirs |= addresses_of(
        holder for holder in pair.here.holders if is_a_share(holder) and holder.block not in returned
    )
    scope = pair.here.may_give - theirs
    needless = [holder for holder in gone if scope.covers(holder.block.span)]

    async def write() -> None:
        for record in filter(None, map(freeable_record, needless)):
            await pair.there.store.delete(record, Cause.BY_HAND)

    if needless:
        await job.step(f"delete the records in {THERE} of {in_words(addresses_of(needless))}, which left it", write)
