"""What the first release of Moorage could not serve safely, and which protections would end with a rollback to it."""

from dataclasses import replace

from moorage.addresses import Block
from moorage.api import keys, metal3_data
from moorage.api.address_sets import AddressSet, Route
from moorage.api.claims import Claim
from moorage.api.records import RecordState
from moorage.api.references import PoolKey
from moorage.api.set_templates import AddressSetTemplate
from moorage.audit import blocks, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, finding, some_of
from moorage.audit.options import AuditOptions
from moorage.audit.renderings import Renderings
from moorage.audit.snapshot import Snapshot
from moorage.audit.unprotected import unprotected
from moorage.kube.objects import KubeObject
from moorage.pools.outside import OutsideKind
from moorage.pools.pool import Pool

_UNSAFE, _LOST = CODES = "UnsafeToRollBack", "LostByRollback"
_LIMITS = (keys.ALLOWED_NAMESPACES, keys.MAX_PER_NAMESPACE)
_TARGETS = {each.name: each for each in (kinds.CLUSTER, kinds.MACHINE, kinds.HOST)}


def check(snapshot: Snapshot, options: AuditOptions) -> Results:
    inputs = CheckInput(snapshot, options, Renderings(snapshot))
    for kind in (kinds.RECORD, kinds.SET, kinds.TEMPLATE):
        if not snapshot.has(kind):
            yield f"What the first release would do with each {kind.name}: {snapshot.why_not(kind)}"
    yield from _check_blocks(snapshot)
    yield from _check_groups(snapshot)
    yield from _check_links(snapshot)
    yield from _check_uses(inputs)
    yield from _check_records(inputs)
    yield from _check_limits(snapshot)
    yield from _check_stale_reads(snapshot)
    yield from _check_namespaces(snapshot)
    for address_set in snapshot.sets:
        yield from _check_set(snapshot, address_set)
    for template in (each for each in snapshot.all(kinds.TEMPLATE) if each.spec.target is None):
        yield _unsafe(None, [template], "has no target, so the first release cannot read it", "Delete the template")


def _unsafe(block: Block | None, about: list[KubeObject | Pool | None], said: str, fix: str) -> Finding:
    return finding(_UNSAFE, Severity.ERROR, block, about, said, fix)


def _lost(about: list[KubeObject | Pool | None], said: str, fix: str) -> Finding:
    return finding(_LOST, Severity.WARNING, None, about, said, fix)


def _check_blocks(snapshot: Snapshot) -> Results:
    for each in blocks.held(snapshot):
        harm = "knows only the pool's own length" if each.pool.gives_prefixes else "would give out addresses inside it"
        said = f"holds the block {each.block} from {each.pool}. The first release {harm}"
        yield _unsafe(each.block, [each.holder], said, each.way_out)
    for claim in blocks.awaited(snapshot):
        said = f"waits for a block. The first release ignores {keys.PREFIX_LENGTH}, and would serve it as any other"
        yield _unsafe(None, [claim], said, "Delete the claim")
    asking: dict[Subject, list[blocks.BlockEntry]] = {}
    for entry in blocks.entries(snapshot):
        asking.setdefault(Subject.of(entry.subject), []).append(entry)
    for found in asking.values():
        said = f"asks for a block in {some_of(each.name for each in found)}. The first release ignores prefixLength"
        yield _unsafe(None, [found[0].subject], said, "Remove each such entry")


def _check_groups(snapshot: Snapshot) -> Results:
    claims: dict[PoolKey, list[Claim]] = {}
    for _, claim in sorted(snapshot.claims.items()):
        if claim.pool_ref.is_a_group:
            claims.setdefault(claim.pool_ref, []).append(claim)
    for group, found in claims.items():
        said = f"is one of {len(found)} that name {group}. The first release would neither serve nor release them"
        yield _unsafe(None, [found[0]], said, "Replace their machines with ones that name a pool")


def _check_links(snapshot: Snapshot) -> Results:
    contents = [(each, each.spec) for each in snapshot.sets if keys.TEMPLATE not in each.metadata.labels]
    for subject, content in (*contents, *((each, each.spec.template) for each in snapshot.all(kinds.TEMPLATE))):
        routes = (route for entry in content.addresses for route in entry.routes)
        has_more = any(each != Route(each.to, each.via) for each in routes)
        if content.links or has_more or any(each.dns_from_pool for each in content.addresses):
            said = "has links, dnsFromPool or a route's newer fields. The first release would render it without them"
            yield _unsafe(None, [subject], said, "Describe the network without them")


def _check_uses(inputs: CheckInput) -> Results:
    for pool, block, users in unprotected(inputs.uses):
        records = (each for each in inputs.snapshot.records_with(block) if each.spec.network == pool.network)
        # An orphan's address has a finding of its own.
        if _offers(pool, block) and all(each.state is not RecordState.ORPHANED for each in records):
            said = f"has {block}, which is used by {some_of(users)}. The first release would give it to a new claim"
            found = _unsafe(block, [pool], said, f"Take {block} out of the pool's range, or bring it under a claim")
            yield replace(found, namespace=users[0].namespace)


def _check_records(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    for record in (*snapshot.records, *snapshot.tokens):
        block = record.chosen_block if record.is_token else record.block
        if not record.state.is_known:
            said = f"has the state {record.state.value!r}. The first release stops serving when it meets that"
            yield _unsafe(block, [record], said, "Let the release that wrote the record finish with it")
        elif keys.ALSO_GIVEN_TO in record.metadata.annotations:
            said = (
                f"keeps {block} for a second machine too, whose claim a restore of etcd lost. "
                f"The first release would free it with {record.claim}"
            )
            fix = f"Make sure that only one machine has the address, and remove the annotation {keys.ALSO_GIVEN_TO}"
            yield _unsafe(block, [record], said, fix)
        elif block and record.state is RecordState.ORPHANED and (keeper := inputs.keeper_of(record)):
            pools = [each for each in inputs.uses.pools_with(block) if each.network == record.spec.network]
            if record.is_token or any(_offers(each, block) for each in pools):
                said = f"keeps {block} for {keeper}. The first release would free it once the orphan grace is over"
                fix = f"Make {record.claim} again with the annotation {keys.REQUESTED_ADDRESS}={block}"
                yield _unsafe(block, [record], said, f"{fix}, or replace the machine")


def _offers(pool: Pool, block: Block) -> bool:
    return any(each.meets(block.span) for each in pool.on_offer)


def _check_limits(snapshot: Snapshot) -> Results:
    for pool in snapshot.pools.values():
        if limits := [key for key in _LIMITS if key in pool.object.metadata.annotations]:
            said = f"has {' and '.join(limits)}. The first release knows no limits, and would serve every claim"
            yield _lost([pool], said, "Delete the claims that wait for a limit, and restrict who may make claims")


def _check_stale_reads(snapshot: Snapshot) -> Results:
    read_stale: dict[PoolKey, Claim] = {}
    for _, claim in sorted(snapshot.claims.items()):
        owners = {each.group_kind for each in claim.metadata.owner_references}
        if claim.MAY_BE_READ_STALE and metal3_data.DATA in owners:
            read_stale.setdefault(claim.named_pool, claim)
    for key, claim in read_stale.items():
        if (pool := snapshot.pools.get(key)) and pool.stamped_network:
            said = (
                "serves Metal3's machine provider, which can render a deleted claim's address from its cache. "
                "The first release has no stale-read window, and gives no machine its lost claim"
            )
            yield _lost([pool, claim], said, "Run moorage doctor and moorage repair after each rollout")


def _check_namespaces(snapshot: Snapshot) -> Results:
    wanted = {key.namespace for key in snapshot.pools if key.namespace} | {each.namespace for each in snapshot.sets}
    if missing := sorted(each for each in wanted if snapshot.get(kinds.NAMESPACE, "", each) is None):
        why = "the input lacks" if snapshot.is_from_files else "this account may not read"
        yield f"Whether namespaces pin a network or have placeholders filled: {why} the Namespace {some_of(missing)}"
    for namespace in snapshot.all(kinds.NAMESPACE):
        for each in (*_check_pin(snapshot, namespace), *_check_filling(namespace)):
            yield replace(each, namespace=namespace.name)


def _check_pin(snapshot: Snapshot, namespace: KubeObject) -> list[Finding]:
    if not (network := namespace.metadata.labels.get(keys.NETWORK)):
        return []
    subject = Subject.of(namespace, kinds.NAMESPACE)
    said = f"{subject} pins the network {network!r}. The first release lets each pool's own label decide"
    found = [Finding(_LOST, Severity.WARNING, None, (subject,), said, "Restrict who may create and label pools there")]
    for pool in snapshot.pools.values():
        is_pinned = pool.key.namespace == namespace.name and not isinstance(pool.kind, OutsideKind)
        if is_pinned and pool.object.metadata.labels.get(keys.NETWORK) != network:
            said = f"is in network {network!r} only by its namespace's label. The first release would put it in another"
            found.append(_unsafe(None, [pool], said, f"Label the pool {keys.NETWORK}={network}"))
    return found


def _check_filling(namespace: KubeObject) -> list[Finding]:
    if namespace.metadata.labels.get(keys.FILL) != "true":
        return []
    subject = Subject.of(namespace, kinds.NAMESPACE)
    said = (
        f"{subject} has placeholders (*.moorage.invalid) filled at admission, which the first release cannot do. "
        "Applying one again would be refused, or without the admission policy would replace the real address"
    )
    fix = f"Put the real addresses into its manifests with moorage fill, and then remove the label {keys.FILL}"
    return [Finding(_UNSAFE, Severity.ERROR, None, (subject,), said, fix)]


def _check_set(snapshot: Snapshot, address_set: AddressSet) -> Results:
    if address_set.terminating:
        return
    if name := address_set.metadata.labels.get(keys.TEMPLATE):
        if template := snapshot.get(kinds.TEMPLATE, address_set.namespace, name):
            yield from _check_selection(snapshot, address_set, template)
    elif address_set.is_deselected:
        said = "is deselected. The first release keeps its addresses, but ignores a release and a new selection"
        yield _lost([address_set], said, "Select its target again, or release the set, before you roll back")
    elif keys.FILLED_FROM in address_set.metadata.labels and not address_set.metadata.owner_references:
        said = (
            "was made for a placeholder, and has no owner. The first release does not know its Cluster, "
            "so it would neither free the set with that Cluster nor keep a deleted set for it"
        )
        yield _lost([address_set], said, "Delete the set yourself, and only once its Cluster is gone")


def _check_selection(snapshot: Snapshot, address_set: AddressSet, template: AddressSetTemplate) -> Results:
    """Report a set with the `template` label that the first release would withdraw, first adopting it if need be."""
    kind = _TARGETS[template.target_kind]
    if not snapshot.has(kind):
        yield f"Whether templates still select the targets of their sets: {snapshot.why_not(kind)}"
        return
    target = snapshot.get(kind, address_set.namespace, address_set.name.removesuffix(template.set_name("")))
    if target is None or target.terminating or template.selects(target):
        return
    if address_set.is_owned_by(target) or not address_set.metadata.owner_references:
        said = f"is for {Subject.of(target)}, which its template does not select. The first release would free it"
        fix = f"Select the target again, or replace the set's label {keys.TEMPLATE} with {keys.DESELECTED_BY}"
        yield _unsafe(None, [address_set, target], said, fix)
