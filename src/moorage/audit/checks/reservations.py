"""AddressReservations that protect less than they say, and the claims and machines that have a reserved address."""

from moorage.addresses import Block, SpanSet
from moorage.api import keys
from moorage.api.reservations import AddressReservation, Reserved
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, finding, some_of
from moorage.audit.holders import CLAIMED, Holder, HolderTable, ShareKind
from moorage.audit.peers import Side, is_served, wires
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers import uses
from moorage.kube.conditions import summarize

_IF_IT_IS_THERE = "If that host exists, two have the address: replace the machine, or renumber the host"


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    yield from snapshot.unchecked("Reserved addresses", kinds.RESERVATION)
    for reservation in snapshot.reserved.objects:
        yield from _check_entries(snapshot, reservation)
    if snapshot.reserved.objects:
        yield from _check_claims(inputs.holders)
        yield from _check_machines(inputs.holders)
    for peer in inputs.peers:
        yield from _check_peer(inputs.side, peer)
        yield from _check_peer(peer, inputs.side)


def _check_entries(snapshot: Snapshot, reservation: AddressReservation) -> Results:
    if faults := reservation.faults:
        said = f"has entries that reserve nothing: {summarize(faults)}"
        yield finding(codes.INVALID_RESERVATION, Severity.ERROR, None, [reservation], said, "Correct those entries")
    network, pools = reservation.spec.network, snapshot.pools.values()
    meeting = [pool for pool in pools if pool.own_range.overlaps(reservation.addresses)]
    if meeting and not any(pool.network == network for pool in pools):
        said = f"is for the network {network!r}, which has no pool. So {meeting[0].key} may still give its addresses"
        fix = f"If they are on one wire, set its spec.network to {meeting[0].network!r}"
        yield finding(codes.RESERVATION_IGNORED, Severity.WARNING, None, [reservation, meeting[0]], said, fix)
    if unserved := [pool for pool in meeting if pool.network == network and not is_served(pool)]:
        said = f"has addresses of {unserved[0].key}, which Moorage does not serve. No other provider honours it"
        fix = "Let Moorage serve the pool, or exclude the addresses in the pool too"
        yield finding(codes.RESERVATION_IGNORED, Severity.WARNING, None, [reservation, unserved[0]], said, fix)


def _check_claims(holders: HolderTable) -> Results:
    """Report each claim on a reserved address. The pools that give from a taken share pass over those inside it."""
    for holder in holders.all:
        counts = holder.state in CLAIMED and holder.share in (None, ShareKind.GIVEN)
        if counts and (reserved := holders.snapshot.reserved.on(holder.block, holder.network)):
            yield _of_claim(holders, holder, reserved)


def _of_claim(holders: HolderTable, holder: Holder, reserved: list[Reserved]) -> Finding:
    names = holders.consumer_of(holder).values()
    if holder.shared_with:
        severity, fix = Severity.WARNING, f"Apply the reservation in {holder.shared_with} too, which has this share"
    elif all(_is_named(one, *names) for one in reserved):
        severity, fix = (
            Severity.WARNING,
            "The entry seems to name this very machine, which its claim protects. Delete it",
        )
    else:
        severity, fix = Severity.ERROR, f"{_IF_IT_IS_THERE}. If not, delete the entry. The claim keeps its address"
    said = f"has {holder.block}, {'an address in ' if holder.block.host_bits else ''}which is {some_of(reserved)}"
    evidence = holder.claim or holder.address or holder.record
    about = [evidence, *(one.reservation for one in reserved)]
    return finding(codes.RESERVED_ADDRESS_IN_USE, severity, holder.block, about, said, fix)


def _check_machines(holders: HolderTable) -> Results:
    """Report a Machine that has another host's address with no claim. An endpoint or a DHCP range is often reserved."""
    endpoints = {use.block for use in holders.reported if use.kind == uses.CLUSTER}
    for use in holders.reported:
        if use.kind != uses.MACHINE or use.block in endpoints:
            continue
        found = (one for one in holders.snapshot.reserved.on(use.block) if one.span == use.block.span)
        near = [one for one in found if holders.uses.counts_in(use, one.reservation.spec.network)]
        if near and all(one.entry.name and not _is_named(one, use.name) for one in near):
            message = f"{use.block} is used by {use}, and is {some_of(near)}"
            subjects = (Subject.of_use(use), Subject.of(near[0].reservation))
            fix = f"Nothing, if the entry is for this machine. {_IF_IT_IS_THERE}"
            yield Finding(codes.RESERVED_ADDRESS_IN_USE, Severity.WARNING, str(use.block), subjects, message, fix)


def _check_peer(reserving: Side, giving: Side) -> Results:
    """Report what one cluster reserves, and another on the same wire has given or may give."""
    for own, theirs in wires(reserving, giving) if reserving.snapshot.reserved.objects else ():
        claimed = (party.block for party in giving.parties if party.claim and party.network == theirs)
        unreported = SpanSet(block.span for block in claimed if not giving.snapshot.reserved.on(block, theirs))
        at_risk = giving.givable(theirs) | unreported
        for reservation in reserving.snapshot.reserved.objects:
            if reservation.spec.network == own and (exposed := at_risk & reservation.addresses):
                said = f"in {reserving} has {some_of(exposed.entries)}, which {giving} has given or may give"
                fix = (
                    f"Apply the reservation in {giving} too. If they are separate sites that reuse the range, give "
                    f"their pools different labels {keys.NETWORK}"
                )
                yield finding(
                    codes.RESERVATION_IGNORED, Severity.WARNING, Block(exposed.nth(0)), [reservation], said, fix
                )


def _is_named(reserved: Reserved, *names: str) -> bool:
    written = reserved.entry.name.lower()
    return any(name in (written, written.partition(".")[0]) for name in names)
