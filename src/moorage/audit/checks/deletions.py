"""Deletions that do not finish, and what each waits for."""

from collections.abc import Collection

from moorage.api import keys
from moorage.api.claims import Address, Claim
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CHECK_PROVIDER, CheckInput
from moorage.audit.findings import Finding, Results, Severity, finding, some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.kube.objects import KubeObject
from moorage.pools.pool import Pool, reuse_delay


def check(inputs: CheckInput) -> Results:
    for claim in inputs.snapshot.claims.values():
        if claim.terminating and not inputs.snapshot.is_moving_or_paused(claim):
            yield from check_claim(inputs, claim)
    yield from check_other_kinds(inputs)


def check_other_kinds(inputs: CheckInput) -> Results:
    snapshot, options = inputs.snapshot, inputs.options
    for address in snapshot.addresses:
        if address.terminating and options.has_lasted(address.metadata.deletion_timestamp):
            holder = snapshot.claims.get(address.claim)
            if holder and not (holder.terminating or snapshot.is_orphan(address) or snapshot.is_paused(holder)):
                said = _waits(address, f"its claim {holder.name}, which still uses it")
                fix = "Leave its finalizer on. It goes when the claim does"
                yield finding(codes.STUCK_DELETING, Severity.WARNING, address.block, [address, holder], said, fix)

    for key, pool in snapshot.pools.items():
        since = pool.object.metadata.deletion_timestamp
        if since and options.has_lasted(since) and not snapshot.is_pool_paused(key):
            yield _of_pool(snapshot, pool, [address for address in snapshot.addresses if address.named_pool == key])

    for address_set in snapshot.sets:
        if (
            address_set.terminating
            and options.has_lasted(address_set.metadata.deletion_timestamp)
            and not snapshot.is_paused(address_set)
        ):
            owners = " and ".join(map(str, address_set.metadata.owner_references))
            said = _waits(address_set, f"{owners} to go" if owners else _finalizers(address_set.metadata.finalizers))
            fix = f"If no machine uses its addresses, annotate it {keys.RELEASE}=true" if owners else CHECK_PROVIDER
            yield finding(codes.STUCK_DELETING, Severity.WARNING, None, [address_set], said, fix)


def _of_pool(snapshot: Snapshot, pool: Pool, addresses: list[Address]) -> Finding:
    """Report a pool that is being deleted, with the address sets that keep it."""
    if not addresses:
        said = _waits(pool.object, _finalizers(pool.object.metadata.finalizers))
        return finding(codes.STUCK_DELETING, Severity.ERROR, None, [pool], said, CHECK_PROVIDER)
    said = _waits(pool.object, f"its {len(addresses)} addresses to go")
    claims = filter(None, (snapshot.claims.get(address.claim) for address in addresses))
    by_name = {}
    for claim in claims:
        for reference in claim.metadata.owner_references:
            if reference.group_kind == kinds.SET and (address_set := snapshot.owner(claim, reference)):
                by_name[address_set.object_key] = address_set
    sets = [by_name[name] for name in sorted(by_name)]
    if sets:
        said += f". Address sets hold them, and a host's set outlives its Cluster: {some_of(map(_with_owner, sets))}"
        fix = (
            "Take the pool out of the sets' template. Once a set's host or machine has stopped, "
            f"delete the set and annotate it {keys.RELEASE}=true"
        )
    else:
        fix = (
            "Leave its finalizer on: its machines keep their addresses, and it goes with the last of them. Name "
            f"another pool in their templates, and let them roll out. moorage map {pool.key.name} shows what is left"
        )
    return finding(codes.STUCK_DELETING, Severity.WARNING, None, [pool, *sets], said, fix)


def _with_owner(address_set: KubeObject) -> str:
    return " of ".join(map(str, (address_set, *address_set.metadata.owner_references[:1])))


def check_claim(inputs: CheckInput, claim: Claim) -> Results:
    snapshot, options, since = inputs.snapshot, inputs.options, claim.metadata.deletion_timestamp
    address = snapshot.address_for(claim)
    block = address.block if address else claim.block
    if claim.consumer_finalizers:
        if options.has_lasted(since):
            owners = " and ".join(map(str, claim.metadata.owner_references)) or "its consumer"
            said = _waits(claim, _finalizers(claim.consumer_finalizers))
            if snapshot.has_lost_its_owners(claim) or not claim.metadata.owner_references:
                severity = Severity.ERROR
                if user := address and inputs.user_of(address):
                    fix = f"Leave that on: the address is in use, as {user} shows. Remove it once that is gone"
                else:
                    fix = "It has no owner to remove that. Do so yourself once no machine uses the address"
            else:
                severity = Severity.WARNING
                fix = f"Leave that on while {owners} exists. If that is stuck in deletion, read its controller's log"
            yield finding(codes.STUCK_DELETING, severity, block, [claim], said, fix)
    # The in-cluster provider keeps the claim itself for the reuse delay.
    elif options.has_lasted(since, reuse_delay(snapshot.pools.get(claim.named_pool))):
        said = _waits(claim, _finalizers(claim.metadata.finalizers))
        said += f": {claim.explanation}" if claim.explanation else ""
        yield finding(codes.STUCK_DELETING, Severity.ERROR, block, [claim], said, CHECK_PROVIDER)


def _waits(deleted: KubeObject, awaited: str) -> str:
    return f"was deleted at {deleted.metadata.deletion_timestamp} and waits for {awaited}"


def _finalizers(names: Collection[str]) -> str:
    return f"the finalizer{'' if len(names) == 1 else 's'} {', '.join(sorted(names))}"
