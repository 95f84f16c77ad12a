"""What a person should know, or must mend, before a switch in either direction."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from moorage.addresses import Block, parse_address
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.providers import IN_CLUSTER, METAL3, Provider
from moorage.api.records import AddressRecord
from moorage.api.references import PoolKey
from moorage.audit import Finding, HolderTable, Report, Snapshot, codes
from moorage.audit.checks.pools import overlaps
from moorage.audit.findings import Subject, some_of
from moorage.base.clock import seconds_until
from moorage.install.parts import PROVIDER
from moorage.pools.pool import Pool
from moorage.pools.withheld import Role
from moorage.takeover import blocks
from moorage.takeover.survey import GITOPS_MARKS, HELM_RELEASE, Survey
from moorage.takeover.unprotected import unprotected

_DANGERS = (codes.DUPLICATE_ADDRESS, codes.INVALID_POOL, codes.RENDERED_WITHOUT_CLAIM)
_IGNORED_ON_POOLS = {keys.DRAINING, keys.REUSE_DELAY, keys.ALLOWED_NAMESPACES, keys.MAX_PER_NAMESPACE}


class Level(StrEnum):
    NOTE = "note"
    RISK = "risk"
    """It stops the switch, unless that is forced."""
    STOP = "stop"
    """It stops the switch."""


class Concern(NamedTuple):
    level: Level
    message: str
    fix: str = ""


def is_of(provider: Provider, pool: PoolKey) -> bool:
    return any(each.group_kind == pool[:2] for each in provider.resources)


def in_the_audit(provider: Provider, report: Report) -> Iterator[Concern]:
    def concerns_it(finding: Finding) -> bool:
        return any(each.api_group == provider.resources[0].group for each in finding.objects)

    for each in report.findings:
        if each.code in _DANGERS and (concerns_it(each) or each.code == codes.DUPLICATE_ADDRESS):
            yield Concern(Level.RISK, str(each), each.fix)
    if others := sum(each.code not in (*_DANGERS, codes.OVERLAPPING_POOLS) for each in report.findings):
        yield Concern(Level.NOTE, f"Findings that do not affect the takeover: {others}", "moorage doctor lists them")


def in_shared_ranges(provider: Provider, snapshot: Snapshot) -> Iterator[Concern]:
    for first, second, shared in _overlaps(provider, snapshot):
        said = f"{first.key} and {second.key} both hand out {shared}. Moorage gives each such address only once"
        if all(keys.NETWORK in each.object.metadata.labels for each in (first, second)):
            yield Concern(Level.NOTE, said)
        else:
            fix = f"If they serve separate networks, give each its own label {keys.NETWORK}; if one, give both the same"
            yield Concern(Level.RISK, said, fix)


def in_the_installations(provider: Provider, found: Survey, is_resumed: bool) -> Iterator[Concern]:
    yield from _in_moorage(provider, found)
    yield from _in_the_provider(provider, found)
    labels = {each["metadata"].get("labels", {}).get(keys.PROVIDER) for each in found.definitions.values()}
    if PROVIDER in labels and not is_resumed:
        said = "Moorage's CRDs have overwritten the provider's, so going back could not restore those"
        yield Concern(Level.RISK, said, f"Apply the provider's CRDs again, and Moorage --beside {provider.family}")


def _in_moorage(provider: Provider, found: Survey) -> Iterator[Concern]:
    moorage = found.moorage
    if moorage is None:
        lost = "pools are not validated" + (", and v1alpha1 is not served" if provider is IN_CLUSTER else "")
        fix = f"Start moorage run, or first install Moorage: moorage manifests --beside {provider.family}"
        yield Concern(Level.NOTE, f"Moorage's webhooks are not installed, so afterwards {lost}", fix)
        if any(each.runs for each in found.deployments) and not found.moorage_is_running:
            said = "Nothing shows that Moorage is running, so nobody would serve claims"
            yield Concern(Level.RISK, said, "Start moorage run --leader-elect")
    elif not moorage.serves_the_family:
        yield Concern(Level.STOP, f"Moorage was installed without {provider.family}", "Add it to --serve")
    elif not moorage.is_available:
        place = moorage.endpoint.namespace
        yield Concern(Level.STOP, "Moorage has no ready pod, or no certificate", f"See kubectl -n {place} get pods")


def _in_the_provider(provider: Provider, found: Survey) -> Iterator[Concern]:
    moorage = found.moorage
    if found.webhooks and not found.deployments:
        said = "The provider has webhooks but no Deployment that Moorage knows, so it may go on running"
        fix = f"Label its Deployment {keys.PROVIDER}={provider.label}; or stop it yourself, and add --force"
        yield Concern(Level.RISK, said, fix)
    for each in found.deployments:
        if mark := next((key for key in GITOPS_MARKS if key in each.metadata.labels | each.metadata.annotations), None):
            said = f"{each} has the mark {mark}, so a GitOps tool may start it again"
            yield Concern(Level.RISK, said, "Suspend that tool's sync, and add --force")
        for owner in each.metadata.owner_references:
            yield Concern(Level.RISK, f"{each} belongs to {owner}, which may start it again", "Pause that first")
        if provider.bundled_in and each.metadata.labels.get(keys.PROVIDER) == provider.bundled_in:
            said = f"{each} came with {provider.bundled_in}"
            yield Concern(Level.NOTE, said, "If an upgrade of that brings it back, run this command again")
    releases = {each["metadata"].get("annotations", {}).get(HELM_RELEASE) for each in found.definitions.values()}
    for release in sorted(releases - {None, moorage and moorage.ownership["annotations"].get(HELM_RELEASE)}):
        said = f"The CRDs belong to the Helm release {release}. Uninstalling it may delete them, and every pool"
        yield Concern(Level.NOTE, said, "Delete its other objects by hand instead")


def in_the_claims(provider: Provider, snapshot: Snapshot) -> Iterator[Concern]:
    """Report the claims that the provider would treat otherwise than Moorage, beginning with pending requests."""
    claims = [each for _, each in sorted(snapshot.claims.items()) if is_of(provider, each.named_pool)]
    lacking = [each for each in claims if not each.terminating and snapshot.address_for(each) is None]
    for claim in lacking:
        if requested := _ignored_request(provider, claim):
            said = f"{claim.key} waits for {requested}. The provider ignores that request, and would give any address"
            asking = (
                f"annotate it {keys.METAL3_REQUEST}={requested}" if provider is METAL3 else "let it be served first"
            )
            yield Concern(Level.RISK, said, f"Delete the claim, or {asking}")
    for claim in lacking:
        if _was_in_use(claim):
            said = f"{claim.key} had {claim.block or 'an address'} but has no IPAddress, so the provider cannot keep it"
            yield Concern(Level.RISK, said, "Run moorage doctor, and mend or delete the claim")
    if provider is not IN_CLUSTER:
        return
    for claim in claims:
        if claim.terminating and claim.consumer_finalizers and snapshot.address_for(claim):
            said = f"{claim.key} is being deleted. The provider frees its address without waiting for its consumer"
            yield Concern(Level.NOTE, said)


def _ignored_request(provider: Provider, claim: Claim) -> str | None:
    """Return the address that the claim requests, unless the provider reads a request of the claim's too."""
    requests = {key: claim.metadata.annotations.get(key, "").strip() for key in keys.ADDRESS_REQUESTS}
    if provider is METAL3 and requests[keys.METAL3_REQUEST]:
        return None
    return next(filter(None, requests.values()), None)


def _was_in_use(claim: Claim) -> bool:
    """Whether a machine may have the claim's address: the claim has shown it, or brought it in a move or restore."""
    return bool(claim.address_name or (claim.block and not claim.allocated_here))


def in_the_blocks(provider: Provider, snapshot: Snapshot) -> Iterator[Concern]:
    """Report what the provider could give out again: blocks, and the addresses that were given through a group."""
    for each in blocks.held(snapshot):
        if is_of(provider, each.pool):
            said = f"{Subject.of(each.holder)} holds the block {each.block}, which the provider cannot keep whole"
            yield Concern(Level.STOP, said, each.way_out)
    for claim in blocks.awaited(snapshot):
        if is_of(provider, claim.named_pool):
            said = f"{claim.key} asks for a block. The provider ignores that, and would serve it as any other"
            yield Concern(Level.STOP, said, "Delete the claim")
    for _, claim in sorted(snapshot.claims.items()):
        if claim.member and is_of(provider, claim.member):
            said = f"{claim.key} draws on {claim.member} through {claim.pool_ref}, so the provider would not count it"
            yield Concern(Level.STOP, said, "Replace its machine with one that names the pool")
    for subject, pool, name in blocks.entries(snapshot):
        if is_of(provider, pool):
            said = f"{Subject.of(subject)} asks {pool} for a block in the entry {name}, which the provider cannot give"
            yield Concern(Level.RISK, said, "Remove the entry, or name a pool that Moorage goes on serving")


def in_the_uses(provider: Provider, snapshot: Snapshot) -> Iterator[Concern]:
    """Report the addresses that Moorage passes over only because they are in use."""
    for pool, block, users in unprotected(HolderTable(snapshot)):
        if is_of(provider, pool.key) and pool.layout and block not in pool.layout.preallocations.values():
            said = f"{block} is used by {some_of(users)} with no claim, and the provider would give it from {pool.key}"
            yield Concern(Level.RISK, said, "Take it out of the pool's range, or bring it under a claim")


def unseen_by_the_provider(provider: Provider, snapshot: Snapshot) -> Iterator[Concern]:
    """Report held addresses that the provider would hand out. It knows of an address only by its IPAddress."""
    pools = [pool for key, pool in snapshot.pools.items() if is_of(provider, key)]
    for record in snapshot.records:
        if (block := record.block) is None or not _keeps_back(snapshot, record):
            continue
        for pool in pools:
            seen = any(each.named_pool == pool.key for each in snapshot.addresses_with(block))
            if not seen and pool.network == record.spec.network and _would_give(pool, record, block):
                said = f"{block} is {record.state} for {record.claim}, and the provider would give it from {pool.key}"
                excluding = "pre-allocate it to a name that no claim has" if provider is METAL3 else "exclude it"
                freeing = f"once no machine uses it, run kubectl delete addressrecord {record.name}"
                waiting = f"; or wait until {record.spec.until[:19]}Z" if record.spec.until else ""
                fix = f"In the pool, {excluding}; or {freeing}{waiting}"
                if (claim := snapshot.claims.get(record.claim)) and claim.uid == record.claim_uid:
                    fix = "Let Moorage put back its IPAddress, which it does not under a pause; or delete the claim"
                yield Concern(Level.STOP, said, fix)


def lost_on_the_way_back(provider: Provider, snapshot: Snapshot, had: set[str]) -> Iterator[Concern]:
    """Report what the provider would handle worse than Moorage. `had` names the CRDs that it brought."""
    for first, second, shared in _overlaps(provider, snapshot):
        said = f"{first.key} and {second.key} both hand out {shared}. The provider can give one address from each"
        yield Concern(Level.RISK, said, "Separate the ranges")
    for key, pool in snapshot.pools.items():
        if is_of(provider, key) and pool.kind.resource.qualified_name not in had:
            yield Concern(Level.RISK, f"The provider's release does not serve {key}", "Delete it, or upgrade after")
        elif is_of(provider, key):
            yield from _in_a_pool(snapshot, pool)


def _in_a_pool(snapshot: Snapshot, pool: Pool) -> Iterator[Concern]:
    key, layout = pool.key, pool.layout
    if layout is None:
        yield Concern(Level.RISK, f"{key} is invalid, so its range is not checked: {pool.faults}")
        return
    taken = set(layout.preallocations.values())
    exposed = [each for each in layout.passed_over if not (each in taken or snapshot.addresses_with(each))]
    gateways = {Block(parse_address(each.gateway)) for each in layout.segments if each.gateway}
    if exposed:
        worst = next((each for each in exposed if each in gateways), exposed[0])
        what = "a gateway" if worst in gateways else "a network or broadcast address"
        said = f"The provider would hand out {worst} from {key}, which is {what}"
        yield Concern(Level.RISK if worst in gateways else Level.NOTE, said, "Narrow the range")
    for reserved in (part for part in pool.withheld if part.role is Role.RESERVED):
        said = f"The provider would hand out {some_of(reserved.addresses.entries)} from {key}, which is {reserved}"
        yield Concern(Level.RISK, said, "Take those addresses out of the pool's range")
    if pool.dns_zone:
        said = f"The provider gives no DNS names, so those of {key} in {pool.dns_zone} would go or become stale"
        yield Concern(Level.RISK, said, f"Give them records of your own, and remove the annotation {keys.DNS_ZONE}")
    for ignored in sorted(_IGNORED_ON_POOLS & pool.object.metadata.annotations.keys()):
        yield Concern(Level.NOTE, f"The provider ignores the annotation {ignored} on {key}")


def _overlaps(provider: Provider, snapshot: Snapshot) -> Iterator[tuple[Pool, Pool, Block]]:
    for first, second, shared in overlaps(snapshot.pools.values()):
        if is_of(provider, first.key) or is_of(provider, second.key):
            yield first, second, Block(shared)


def _keeps_back(snapshot: Snapshot, record: AddressRecord) -> bool:
    """Whether only this record keeps its address from other claims.

    A bind or a release that is under way does not count. What other pools give out is reported as an overlap.
    """
    if record.spec.until and seconds_until(record.spec.until) <= 0:
        return False  # Moorage would have freed it, had it been running
    claim = snapshot.claims.get(record.claim)
    if record.state.held or claim is None or claim.uid != record.claim_uid:
        return not record.is_pending
    return _was_in_use(claim) and not claim.releasable and snapshot.address_for(claim) is None


def _would_give(pool: Pool, record: AddressRecord, block: Block) -> bool:
    """Whether the provider could give the address from this pool. It may serve a pool that Moorage cannot read."""
    if (layout := pool.layout) is None:
        return record.pool == pool.key
    return layout.addresses.meets(block.span) and block not in layout.preallocations.values()
