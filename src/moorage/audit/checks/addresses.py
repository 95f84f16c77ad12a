"""Addresses that have no claim, or that their pool should not have given."""

import contextlib

from moorage.addresses import AddressError, Block, parse_address, subnet_of
from moorage.api import keys
from moorage.api.claims import Address
from moorage.api.records import RecordState
from moorage.audit import codes, kinds
from moorage.audit.checks import freeing
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Results, Severity, finding
from moorage.audit.holders import ShareKind, share_kind
from moorage.pools.pool import Pool
from moorage.pools.withheld import Role

_IF_ANOTHER_HOST_HAS_IT = (
    "Nothing, unless another host has or needs that address: the claim keeps it, and no other claim gets it. "
    "If one does, replace the claim's machine"
)
_IF_IT_IS_A_SHARE = "Keep the share, and make the same change to the pools of the cluster that has it"
_IF_THE_POOL_IS_RIGHT = (
    "Check the pool's gateway and prefix against the network. If they are right, replace its machine"
)


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    for address in snapshot.addresses:
        yield from check_range(address, snapshot.pools.get(address.named_pool))
        if snapshot.is_orphan(address):
            yield from check_orphan(inputs, address)

    for name, kind in kinds.ADDRESSES.items():
        if kind in snapshot.unread:
            yield f"Addresses: {snapshot.why_not(kind)}"
        elif snapshot.all(kind) and not snapshot.has(kinds.CLAIMS[name]):
            yield f"Whether addresses have their claims: {snapshot.why_not(kinds.CLAIMS[name])}"
    for kind in sorted(pool.group_kind for pool in {address.named_pool for address in snapshot.addresses}):
        if kind not in kinds.POOLS:
            yield f"The ranges and use of each {kind.name}: Moorage does not know that kind of pool"
        elif not snapshot.has(kind):
            yield f"The ranges and use of pools: {snapshot.why_not(kind)}"


def check_orphan(inputs: CheckInput, address: Address) -> Results:
    snapshot, block = inputs.snapshot, address.block
    claim = snapshot.claims.get(address.claim)
    if snapshot.is_moving_or_paused(address) or (claim and snapshot.is_moving_or_paused(claim)):
        return
    if address.terminating and not inputs.options.has_lasted(address.metadata.deletion_timestamp):
        return
    record = next(iter(snapshot.records_of(address.claim, block)), None)
    if record and record.state.held and record.state is not RecordState.STRANDED:
        return
    said = f"has {block or address.assignment.address} from {address.named_pool}, but its claim {address.claim.name} "
    said += "has another address" if claim else "is gone"
    yield finding(
        codes.ORPHANED_ADDRESS, Severity.ERROR, block, [address, record], said, *freeing.of(inputs, address, record)
    )


def check_range(address: Address, pool: Pool | None) -> Results:
    block, layout = address.block, pool.layout if pool else None
    is_in_range = block and layout and layout.segment_of(block, block.prefix_length if address.is_block else None)
    withheld = pool.withheld_at(block) if pool and block else None
    share = share_kind(address.claim, address.named_pool, block)
    if share is ShareKind.TAKEN:
        return  # the pools that give from it pass over what they must
    severity, fix = Severity.WARNING, _IF_IT_IS_A_SHARE if share else _IF_ANOTHER_HOST_HAS_IT
    if block is None:
        said = f"has {address.assignment.address!r}, which is not an address"
        severity, fix = Severity.ERROR, "See which address its machine runs on. If it has none, replace the machine"
    elif not is_in_range and (role := _role(block, address, pool)):
        said = f"has {block}, which is {role}"
        severity, fix = Severity.ERROR, _IF_THE_POOL_IS_RIGHT
    elif withheld and withheld.role is not Role.RESERVED:  # which has a finding of its own
        said = f"has {block}, {'an address in ' if block.host_bits else ''}which is {withheld}"
        if withheld.role is Role.GATEWAY and not block.host_bits:
            severity = Severity.ERROR
            fix = (
                f"If the pools serve separate networks, give each its own label {keys.NETWORK}. {_IF_THE_POOL_IS_RIGHT}"
            )
    elif layout and not is_in_range:
        said = f"has {block}, which {address.named_pool} would not give"
    else:
        return
    yield finding(codes.OUT_OF_RANGE, severity, block, [address], said, fix)


def _role(block: Block, address: Address, pool: Pool | None) -> str | None:
    """Return the address's role in its subnet, such as the gateway, if that means that no host may have it."""
    written, layout = address.assignment, pool.layout if pool else None
    if block.host_bits:
        return None
    with contextlib.suppress(AddressError):
        gateways = [written.gateway, *(segment.gateway for segment in (layout.segments if layout else ()))]
        if block.first in map(parse_address, filter(None, gateways)):
            return "the gateway"
        if layout and written.prefix and block.first in subnet_of(block.first, written.prefix).reserved:
            return f"the network or broadcast address of its /{written.prefix}"
    return None
