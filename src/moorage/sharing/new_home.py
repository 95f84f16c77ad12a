"""Makes this cluster the home of a range."""

from collections.abc import Sequence

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.handovers import addresses_in, offers_on
from moorage.api.meta import Movable
from moorage.api.records import AddressRecord
from moorage.api.shares import SHARED_RANGES, SharedRange, name_for, readable
from moorage.audit.findings import Subject
from moorage.audit.holders import Holder
from moorage.base.failure import Failure
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.objects import Json
from moorage.records.store import Cause
from moorage.records.withdrawal import reinstate
from moorage.sharing import grants, holding
from moorage.sharing.holding import NewHold
from moorage.sharing.job import Job, in_words, until_undisturbed
from moorage.sharing.pair import Pair, read_alone, read_pair
from moorage.sharing.returning import drop_former_shares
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

_PARENT_FIELDS = ("from", "prefixLength", "spare")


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
    # Until the range is open here, those claims show what is ours.
    await drop_former_shares(job, await pair.read_again() if job.apply else pair)


async def _change_home(job: Job, pair: Pair) -> None:
    _require_no_offer_to_accept(pair.there)
    last = _require_the_home(pair)
    _missing_holds(pair)  # a clash is refused before the first write
    if is_homeless := _follows_a_failed_move(pair):
        _require_no_offer_to_accept(pair.here)
        _require_no_copies(pair)
        job.on_note(
            f"Neither cluster is the home of {in_words(pair.here.addresses)}, as after a move that failed. You "
            "declare that no third cluster is the home. If a move did take the range to a third, name that one with "
            "--to-kubeconfig, or its addresses would be given twice."
        )
    pair = await holding.close_there(job, pair, _closing_name(pair.there, last))
    # Its carrier may have left meanwhile, or another cluster may have taken the range first.
    _require_the_home(pair)
    _require_no_offer_to_accept(pair.there)
    holds = _missing_holds(pair)
    await holding.place(job, pair, holds, f"since {THERE} or a third has it")
    if not is_homeless:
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
    """Refuse unless the other cluster is the home, was until an earlier run, or a failed move has left none.

    Return our SharedRange to end last.
    """
    here, there = pair.here, pair.there
    ours = {_closing_name(there, shared): shared for shared in here.shared_ranges if shared.governed(here.addresses)}
    if not ours:
        raise errors.Conflict(f"another run has opened the range in {HERE}")
    begun = (ours[shared.name] for shared in there.shared_ranges if shared.name in ours)
    last = next(begun, None) or max(ours.values(), key=lambda shared: shared.was_left_by_a_move)
    if _follows_a_failed_move(pair):
        return last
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
    return last


def _follows_a_failed_move(pair: Pair) -> bool:
    """Whether a move has closed the range in both clusters, and nothing shows that a third is its home.

    A share shows that, and so does a SharedRange that a person or this command made. A run makes one in the other
    cluster and then looks again, so of two runs that go opposite ways, one at least is refused.
    """
    here, there = pair.here, pair.there
    own_names = {_closing_name(there, shared) for shared in here.shared_ranges}
    theirs = [shared for shared in there.shared_ranges if shared.name not in own_names]
    both = [*here.shared_ranges, *theirs]
    if not (theirs and all(keys.CAUSE in one.metadata.annotations and one.has_only_what_came for one in both)):
        return False
    left_here, left_there = (any(one.was_left_by_a_move for one in side) for side in (here.shared_ranges, theirs))
    if left_here == left_there:
        return False
    # What came to the target from elsewhere has its home there.
    source, target = (here, there) if left_here else (there, here)
    known = addresses_of(source.holders)
    return all(known.covers(holder.block.span) for holder in target.holders if holder.claim)


def _require_no_offer_to_accept(there: Side) -> None:
    """Refuse while a move has brought the range to that cluster. On accepting it, Moorage there opens it again."""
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
                f"{name} has brought the range to {there.name}, which has yet to take it over. See that the "
                "move has ended and that Moorage runs there, and run this command again in a minute"
            )


def _require_no_copies(pair: Pair) -> None:
    """Refuse while both clusters have a claim with one address. Deleting the copy here would free that."""
    ours = addresses_of(holder for holder in pair.here.holders if holder.claim)
    for holder in pair.there.holders:
        if holder.claim and ours.meets(holder.block.span):
            raise Failure(
                f"both clusters have {holder.claim.key} with {holder.block}, so the move is unfinished. Run the move "
                "again, or delete the copy on the target while it is paused"
            )


def _missing_holds(pair: Pair) -> list[NewHold]:
    theirs = [holder for holder in pair.there.holders if not _is_held_for_us(pair, holder)]
    return holding.holds_for(pair, theirs, pair.there.listed)


def _is_held_for_us(pair: Pair, theirs: Holder) -> bool:
    """Whether the old home holds the addresses only because they are this cluster's to give."""
    key, here = theirs.claim_key, pair.here
    if key and key.name == grants.share_name(here.uid, theirs.block):
        return True
    if _is_passed_on(here, theirs):
        return False
    return (is_a_share(theirs) or is_held_for_good(theirs)) and here.listed.covers(theirs.block.span)


def _is_passed_on(here: Side, theirs: Holder) -> bool:
    """Whether the holder is a share that the old home gave to a third cluster, which may have passed it on to this."""
    ours = {shared.metadata.annotations.get(keys.SHARE_OF) for shared in here.shared_ranges} - {None}
    receiver = theirs.claim.metadata.labels.get(keys.SHARE_OF) if theirs.claim else None
    return bool(ours and receiver) and receiver not in ours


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
    """Delete the SharedRange, or cut the range out of it if it serves another range too."""
    if shared.addresses is None:
        raise Failure(f"correct {shared} first: {shared.faults[0]}")
    if not _serves_another_range(here, shared):
        await job.step(f"delete {shared} in {HERE}", lambda: _delete_for_good(here, shared))
        return
    rest = shared.addresses - here.addresses or shared.own - here.addresses
    spec: Json = dict.fromkeys(_unfit_fields(here, shared, rest))
    words = f"cut {in_words(here.addresses)} out of {shared} in {HERE}"
    if spec:
        words += f", and drop its {', '.join(spec)}"
    spec |= {
        "range": str(rest),
        "shares": grants.without(shared.spec.shares, here.addresses),
        "reusable": grants.without(shared.spec.reusable, here.addresses),
    }
    await job.step(words, lambda: here.client.patch(SHARED_RANGES, shared, {"spec": spec}))


def _serves_another_range(here: Side, shared: SharedRange) -> bool:
    """Whether it governs a pool outside the range, or lists addresses there, whose pool may be yet to come."""
    if any(not SpanSet([span]).overlaps(here.addresses) for span in shared.own):
        return True
    pools = (pool for pool in here.snapshot.pools.values() if pool.network == here.network)
    elsewhere = (pool.own_range - here.addresses for pool in pools)
    return any(shared.governed(part) or shared.own.overlaps(part) for part in elsewhere)


def _unfit_fields(here: Side, shared: SharedRange, rest: SpanSet) -> list[str]:
    """Name the fields that make no sense once the SharedRange has only the `rest` of its range."""
    spec, taken = shared.spec, readable(shared.taken)
    if spec.parent is None:
        return []
    if taken and not any(rest.covers(span) for span in taken):
        return list(_PARENT_FIELDS)  # all that the parent has given is of the range that it no longer decides on
    unfit = []
    host_bits = Block(rest.nth(0)).prefix_length - (spec.prefix_length or 0)
    if spec.prefix_length is not None and not rest.whole_blocks(max(0, host_bits)):
        unfit.append("prefixLength")
    if spec.spare is not None and spec.spare >= rest.size:
        unfit.append("spare")
    return unfit


async def _delete_for_good(here: Side, shared: SharedRange) -> None:
    """Delete the SharedRange. One that has a parent or shares would leave the range closed, so it loses those first."""
    if keys.SHARES in shared.metadata.finalizers or shared.spec.parent or shared.spec.shares:
        finalizers = [name for name in shared.metadata.finalizers if name != keys.SHARES]
        # If the run ends here, the next must still see which addresses are this cluster's.
        spec = {"shares": None, "reusable": (shared.reusable | shared.shares).entries or None}
        changes = {"metadata": {"finalizers": finalizers}, "spec": spec | dict.fromkeys(_PARENT_FIELDS)}
        shared = await here.client.patch(SHARED_RANGES, shared, changes)
    await here.client.delete(SHARED_RANGES, shared)
