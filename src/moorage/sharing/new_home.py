"""Makes this cluster the home of a range."""

from collections.abc import Sequence

from moorage.api import keys
from moorage.api.handovers import addresses_in, offers_on
from moorage.api.meta import Movable
from moorage.api.records import AddressRecord
from moorage.api.shares import SHARED_RANGES, SharedRange, name_for
from moorage.audit.findings import Subject
from moorage.audit.holders import Holder
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.records.store import Cause
from moorage.records.withdrawal import reinstate
from moorage.sharing import grants, holding
from moorage.sharing.holding import NewHold
from moorage.sharing.job import Job, in_words, until_undisturbed
from moorage.sharing.pair import Pair, read_alone, read_pair
from moorage.sharing.side import (
    HERE,
    THERE,
    Side,
    addresses_of,
    freeable_record,
    has_left,
    is_a_share,
    is_held_for_good,
)


async def take_all(client: Client, old_home: Client | None, job: Job) -> None:
    """Make this cluster the home. With no `old_home`, a person has declared that one gone for good."""

    async def attempt() -> None:
        if old_home:
            await _take_from(job, await read_pair(client, old_home, job))
        else:
            await _take_alone(job, await read_alone(client, job))

    await until_undisturbed(attempt)


async def _take_alone(job: Job, here: Side) -> None:
    if not here.governed:
        job.on_note(f"This cluster is the home of {in_words(here.addresses)} already.")
        return
    here = await _once_arrived(job, here)
    job.on_note(
        f"You declare the old home gone for good. This cluster may then give "
        f"{in_words(here.governed - here.listed - addresses_of(here.holders))}, and cannot know who has those. A "
        "machine that the old home made and that still runs, or a cluster that has a share from it, would have its "
        "address given twice. If the old home can be reached, name it with --to-kubeconfig. If not, first exclude "
        "such addresses from the pool."
    )
    await _open(job, here, here.shared_ranges)


async def _take_from(job: Job, pair: Pair) -> None:
    if pair.here.governed:
        pair = pair._replace(here=await _once_arrived(job, pair.here))
        await _change_home(job, pair)
    elif pair.there.is_closed:
        job.on_note(f"This cluster is the home of {in_words(pair.here.addresses)} already.")
    else:
        raise Failure(
            f"both clusters give from all of {in_words(pair.here.addresses)}. To keep {HERE} as the home, give the "
            "other a share with --size, which closes the range there"
        )
    await _drop_former_shares(job, pair)


async def _change_home(job: Job, pair: Pair) -> None:
    _require_no_offer_to_accept(pair.there)
    last = _require_the_home(pair)
    _missing_holds(pair)  # a clash is refused before the first write
    pair = await holding.close_there(job, pair, _closing_name(pair.there, last))
    # Its carrier may have left meanwhile, or another cluster may have taken the range first.
    _require_the_home(pair)
    _require_no_offer_to_accept(pair.there)
    holds = _missing_holds(pair)
    await holding.place(job, pair, holds, f"since {THERE} or a third has it")
    await _free_what_came_back(job, pair)
    if job.apply:
        pair = await pair.read_again()
        if _missing_holds(pair) or _arriving(pair.here):
            raise errors.Conflict("a claim has moved meanwhile")
    records = [grant for grant in grants.held_for_them(pair) if isinstance(grant.holder, AddressRecord)]
    await grants.list_there(job, pair, records, holding.addresses_held_by(hold for hold in holds if hold.is_theirs))
    await _open(job, pair.here, sorted(pair.here.shared_ranges, key=lambda shared: shared.uid == last.uid))


def _closing_name(there: Side, ours: SharedRange) -> str:
    """Name the old home's SharedRange after one of ours. While that one is left, the change of home is unfinished."""
    return name_for(there.network, there.addresses, ours.uid)


def _require_the_home(pair: Pair) -> SharedRange:
    """Refuse unless the other cluster is the home, or was until an earlier run. Return our SharedRange to end last."""
    here, there = pair.here, pair.there
    ours = {_closing_name(there, shared): shared for shared in here.shared_ranges if shared.governed(here.addresses)}
    if not ours:
        raise errors.Conflict(f"another run has opened the range in {HERE}")
    for shared in there.shared_ranges:
        if shared.name not in ours and shared.governed(there.addresses).overlaps(here.governed):
            raise Failure(
                f"{THERE} is not the home of {in_words(here.governed)} either (SharedRange {shared.name}), so a third "
                "may be. Name that one with --to-kubeconfig"
            )
    has = here.listed | addresses_of(holder for holder in here.holders if holder.claim)
    has_a_pool = any(pool.own_range.overlaps(there.addresses) for pool in there.snapshot.pools.values())
    if not (addresses_of(there.holders).overlaps(has) if has else has_a_pool or there.holders):
        raise Failure(
            f"{THERE} holds nothing for {HERE}, so it does not seem to be the home of {in_words(here.governed)}, and "
            "a third may be. Name the home with --to-kubeconfig"
        )
    begun = (ours[shared.name] for shared in there.shared_ranges if shared.name in ours)
    return next(begun, next(iter(ours.values())))


def _require_no_offer_to_accept(there: Side) -> None:
    """Refuse while a move has brought the range to the old home. On accepting it, Moorage there opens it again."""
    snapshot = there.snapshot
    carriers: dict[str, Movable] = {str(key): pool.object for key, pool in snapshot.pools.items()}
    carriers |= {str(Subject.of(cluster)): cluster for cluster in snapshot.clusters.values()}
    for name, carrier in carriers.items():
        written = offers_on(carrier)
        offers = written.ranges if written and written.uid != carrier.uid else ()
        if any(
            offer.network == there.network and addresses_in(offer.range).overlaps(there.addresses) for offer in offers
        ):
            raise Failure(
                f"{name} has brought the range to {THERE}, which has yet to take it over. See that the "
                "move has ended and that Moorage runs there, and run this command again in a minute"
            )


def _missing_holds(pair: Pair) -> list[NewHold]:
    theirs = [holder for holder in pair.there.holders if not _is_held_for_us(pair, holder)]
    return holding.holds_for(pair, theirs, pair.there.listed)


def _is_held_for_us(pair: Pair, theirs: Holder) -> bool:
    """Whether the old home holds the addresses only because they are this cluster's to give."""
    key, here = theirs.claim_key, pair.here
    if key and key.name == grants.share_name(here.uid, theirs.block):
        return True
    return (is_a_share(theirs) or is_held_for_good(theirs)) and here.listed.covers(theirs.block.span)


async def _free_what_came_back(job: Job, pair: Pair) -> None:
    """Free what has left this cluster and is free in the old home, which holds all that any other cluster has."""
    unfree = addresses_of(pair.there.holders) | pair.there.listed
    left = (holder for holder in pair.here.holders if has_left(holder) and freeable_record(holder))
    free = [one for one in left if pair.here.governed.covers(one.block.span) and not unfree.meets(one.block.span)]

    async def write() -> None:
        for record in filter(None, map(freeable_record, free)):
            await pair.here.store.delete(record, Cause.BY_HAND)

    if free:
        await job.step(f"free {in_words(addresses_of(free))} in {HERE}, since it is free in the old home", write)


def _arriving(here: Side) -> str | None:
    """Name a pool or claim that a move has brought, and that would close the range again when Moorage takes it in."""
    snapshot = here.snapshot
    for pool in snapshot.pools.values():
        if pool.arrived and pool.own_range.overlaps(here.addresses):
            return str(pool.key)
    for holder in here.holders:
        if holder.claim and holder.claim.has_arrived and not (holder.claim.address_name or holder.claim.terminating):
            return str(holder.claim.key)
    return None


async def _once_arrived(job: Job, here: Side) -> Side:
    async def obstacle() -> str | None:
        nonlocal here
        here = await here.read_again()
        if subject := _arriving(here):
            return f"{subject} is still arriving. See that the move has ended, and that Moorage runs in {HERE}"
        return None

    if subject := _arriving(here):
        await job.step(f"wait until {subject} has arrived", lambda: job.wait(obstacle))
    return here


async def _open(job: Job, here: Side, shared_ranges: Sequence[SharedRange]) -> None:
    if job.apply:
        await reinstate(here.store, here.network, here.addresses)
    for shared in shared_ranges:
        await _end(job, here, shared)


async def _end(job: Job, here: Side, shared: SharedRange) -> None:
    """Delete the SharedRange, or cut the range out of it if it governs another range's pools too."""
    if shared.addresses is None:
        raise Failure(f"correct {shared} first: {shared.faults[0]}")
    rest, own = shared.addresses - here.addresses, shared.own - here.addresses
    if not rest and not own:
        await job.step(f"delete {shared} in {HERE}", lambda: _delete_for_good(here, shared))
        return
    spec = {
        "range": str(rest or own),
        "shares": grants.without(shared.spec.shares, here.addresses),
        "reusable": grants.without(shared.spec.reusable, here.addresses),
    }
    words = f"cut {in_words(here.addresses)} out of {shared} in {HERE}"
    await job.step(words, lambda: here.client.patch(SHARED_RANGES, shared, {"spec": spec}))


async def _delete_for_good(here: Side, shared: SharedRange) -> None:
    """Delete the SharedRange. With Moorage's finalizer, one that has a parent would leave the range closed."""
    if keys.SHARES in shared.metadata.finalizers:
        finalizers = [name for name in shared.metadata.finalizers if name != keys.SHARES]
        changes = {"metadata": {"finalizers": finalizers}, "spec": dict.fromkeys(("from", "prefixLength", "spare"))}
        shared = await here.client.patch(SHARED_RANGES, shared, changes)
    await here.client.delete(SHARED_RANGES, shared)


async def _drop_former_shares(job: Job, pair: Pair) -> None:
    """Delete the old home's claims for this cluster's shares. Until the range is open here, they show what is ours."""
    if job.apply:
        pair = await pair.read_again()
    former = grants.share_claims(pair.there, pair.here.uid)

    async def write() -> None:
        for grant in former:
            await grants.free(pair.there, grant)

    if former:
        await job.step(f"delete the claims in {THERE} for {in_words(grants.addresses_in(former))}", write)
