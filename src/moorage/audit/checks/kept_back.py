"""Gateways, exclusions and pre-allocations that something else in the cluster contradicts."""

from collections import defaultdict
from collections.abc import Iterator

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.references import PoolKey
from moorage.audit import codes
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, finding, some_of
from moorage.audit.holders import HolderTable
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers.uses import Use
from moorage.pools.pool import Pool
from moorage.pools.withheld import Role


def check(inputs: CheckInput) -> Results:
    yield from _check_uses(inputs.holders)
    yield from _check_preallocations(inputs.snapshot)


def _check_uses(holders: HolderTable) -> Results:
    """Report uses with no claim of their own. What a claim has is checked against its pool's range."""
    on_a_gateway: defaultdict[tuple[PoolKey, Block], list[Use]] = defaultdict(list)
    excluded: defaultdict[tuple[PoolKey, str], list[Use]] = defaultdict(list)
    for use in holders.reported:
        pools = holders.uses.pools_withholding(use)
        if router := next((pool for pool in pools if pool.withholding.gateways.meets(use.block.span)), None):
            on_a_gateway[router.key, use.block].append(use)
        elif giver := holders.uses.pool_that_gave_as_gateway(use):
            on_a_gateway[giver, use.block].append(use)
        elif pool := next((pool for pool in pools if _excludes(holders, pool, use.block)), None):
            excluded[pool.key, use.namespace].append(use)
    for (key, block), users in on_a_gateway.items():
        yield _of_gateway(holders, key, block, users)
    for (key, _), users in excluded.items():
        yield _of_exclusion(holders.snapshot.pools[key], users)


def _excludes(holders: HolderTable, pool: Pool, block: Block) -> bool:
    """Whether the pool excludes the address, other than to make room for a pool that gives it."""
    if not pool.withholding.excluded.meets(block.span):
        return False
    others = (other for other in holders.uses.pools_with(block) if other.network == pool.network)
    return all(other.withheld_at(block) for other in others)


def _of_gateway(holders: HolderTable, key: PoolKey, block: Block, users: list[Use]) -> Finding:
    # An endpoint that no node reports can be a port that the router forwards.
    is_on_a_node, pool = holders.uses.is_on_a_node(users), holders.snapshot.pools.get(key)
    if pool and pool.withholding.gateways.meets(block.span):
        role, remedy = Role.GATEWAY, "correct the pool's gateway"
    else:
        role, remedy = Role.GIVEN_GATEWAY, "roll out the machines that still route through it"
    message = f"{block} is used by {some_of(users)}, and is {role} {key}"
    fix = (
        f"Check whether the router has this address. If not, {remedy}. If it has, "
        + (
            "take the address off the machine"
            if is_on_a_node
            else "nothing is wrong if it forwards the endpoint's port"
        )
        + f". If they are separate sites, give the namespace its own label {keys.NETWORK}"
    )
    subjects = tuple(map(Subject.of_use, users))
    if pool:
        subjects += (Subject.of(pool),)
    return Finding(
        codes.GATEWAY_IN_USE, Severity.ERROR if is_on_a_node else Severity.WARNING, str(block), subjects, message, fix
    )


def _of_exclusion(pool: Pool, users: list[Use]) -> Finding:
    blocks = sorted({use.block for use in users})
    message = f"{pool.key} excludes {some_of(blocks)}, in use by {some_of(users)}"
    fix = (
        "Nothing, if that is what the exclusion is for. If it is for another host, the two may clash. "
        "Either way, keep the exclusion"
    )
    subjects = (*dict.fromkeys(map(Subject.of_use, users)), Subject.of(pool))
    return Finding(codes.EXCLUDED_ADDRESS_IN_USE, Severity.WARNING, str(blocks[0]), subjects, message, fix)


def _check_preallocations(snapshot: Snapshot) -> Results:
    first: dict[tuple[str, Block], tuple[Pool, str]] = {}
    for pool, name, block in _preallocations(snapshot):
        other, other_name = first.setdefault((pool.network, block), (pool, name))
        withheld = pool.withheld_at(block)
        if withheld and withheld.role in (Role.GATEWAY, Role.RESERVED):
            other, conflict = snapshot.pools.get(withheld.by, pool), f"it is {withheld}"
        elif other is not pool:
            conflict = f"{other.key} pre-allocates it to {other_name!r}. Only one of the claims can have it"
        else:
            continue
        said = f"pre-allocates {block} to {name!r}, but {conflict}"
        fix = (
            "Change the pre-allocation whose claim does not have the address; moorage who shows that. "
            f"If the pools serve separate networks, give each its own label {keys.NETWORK}"
        )
        yield finding(codes.PRE_ALLOCATION_CONFLICT, Severity.WARNING, block, [pool, other], said, fix)


def _preallocations(snapshot: Snapshot) -> Iterator[tuple[Pool, str, Block]]:
    for _, pool in sorted(snapshot.pools.items()):
        if pool.layout:
            yield from ((pool, name, block) for name, block in pool.layout.preallocations.items())
