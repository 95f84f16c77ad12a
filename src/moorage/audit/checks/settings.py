"""Pools whose gateway or prefix has changed since they gave addresses. A machine keeps what it booted with."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from moorage.addresses import AddressError, Block, parse_address
from moorage.api.claims import Address
from moorage.api.references import PoolKey
from moorage.audit import codes
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Results, Severity, finding, some_of
from moorage.pools.pool import Pool


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    outdated: defaultdict[tuple[PoolKey, str], list[Address]] = defaultdict(list)
    for address in snapshot.addresses:
        pool = snapshot.pools.get(address.named_pool)
        if pool and (changes := " and ".join(_changes(pool, address))) and not snapshot.is_orphan(address):
            outdated[pool.key, changes].append(address)
    for (key, changes), addresses in outdated.items():
        blocks = sorted(address.block for address in addresses if address.block)
        said = f"has {changes} when it gave {some_of(blocks)}. Their machines keep the old settings"
        fix = (
            "If the edit was a mistake, undo it. Otherwise keep the old settings working on the network "
            "until those machines are next rolled out"
        )
        yield finding(
            codes.POOL_SETTINGS_CHANGED, Severity.WARNING, blocks[0], [snapshot.pools[key], *addresses], said, fix
        )


def _changes(pool: Pool, address: Address) -> Iterator[str]:
    """Yield each setting that the pool would now give otherwise."""
    block, given = address.block, address.assignment
    if block is None:
        return
    if pool.layout is None:
        gateway = next((str(Block(span.first)) for span in pool.withholding.gateways), None)
        if pool.errors or gateway is None:
            return
    elif segment := pool.layout.segment_of(block, block.prefix_length):
        gateway = segment.gateway
        if not (address.is_block or pool.key.gives_prefixes) and given.prefix != segment.prefix:
            yield f"the prefix {segment.prefix}, but had {given.prefix}"
    else:
        return
    if gateway and not given.gateway:
        yield f"the gateway {gateway}, but had none"
    elif given.gateway and not _are_the_same(given.gateway, gateway):
        yield f"{f'the gateway {gateway}' if gateway else 'no gateway'}, but had {given.gateway}"


def _are_the_same(given: str, present: str | None) -> bool:
    with contextlib.suppress(AddressError):
        return present is not None and (given == present or parse_address(given) == parse_address(present))
    return False
