"""Stored placeholders, sets that nothing will delete, and networks that a Cluster's set no longer holds."""

import shlex

from moorage.api.address_sets import AddressSet
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.clusters import Cluster
from moorage.api.placeholders import SUFFIX
from moorage.api.references import ClaimKey
from moorage.audit import codes, kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject, finding, some_of
from moorage.audit.read.placeholders import StoredPlaceholder
from moorage.audit.read.snapshot import Snapshot
from moorage.consumers.lineage import lineage_of
from moorage.consumers.uses import uses_of
from moorage.kube.objects import KubeObject


def check(inputs: CheckInput) -> Results:
    snapshot = inputs.snapshot
    for address_set in snapshot.sets:
        is_unowned = address_set.template_name and not (address_set.metadata.owner_references or address_set.is_kept)
        is_at_rest = not (address_set.terminating or snapshot.is_moving_or_paused(address_set))
        if is_unowned and is_at_rest and inputs.options.has_lasted(address_set.metadata.creation_timestamp):
            yield from _of_unowned(inputs, address_set)
    for cluster in snapshot.clusters.values():
        if not (cluster.terminating or snapshot.is_paused(cluster)):
            yield from _of_networks(inputs, cluster)
    for stored in snapshot.placeholders:
        if not stored.metadata.deletion_timestamp:
            yield _of_placeholder(snapshot, stored)


def _of_placeholder(snapshot: Snapshot, stored: StoredPlaceholder) -> Finding:
    subject = Subject.of(KubeObject(stored.metadata), stored.kind)
    cluster = snapshot.clusters.get((subject.namespace, stored.cluster or ""))
    message = f"{subject} was stored with a placeholder ({SUFFIX}) in place of an address. That name never resolves"
    fix = "Pass its manifest through moorage fill, and apply that"
    if subject.namespace in snapshot.filled_namespaces:
        # A client-side apply of the same manifest sends no request.
        named = shlex.join([str(stored.kind).lower(), "-n", subject.namespace, subject.name])
        command = f"kubectl patch {named} --type merge -p '{{}}'"
        fix = f"Apply it again on the server side, or have the webhook fill it now: {command}"
    subjects = tuple(dict.fromkeys([subject, *([Subject.of(cluster)] if cluster else [])]))
    return Finding(codes.STORED_PLACEHOLDER, Severity.ERROR, None, subjects, message, fix)


def _of_unowned(inputs: CheckInput, address_set: AddressSet) -> Results:
    snapshot, cluster = inputs.snapshot, address_set.filled_for
    holds = f"holds {some_of(_addresses_of(snapshot, address_set)) or 'no address yet'}"
    delete = f"kubectl delete addressset -n {address_set.namespace} {address_set.name}"
    if cluster is None:
        said = f"{holds}, and has lost its owner, so nothing will delete it"
        fix = f"Restore its template and its target. If nothing uses its addresses: {delete}"
    elif not snapshot.has(kinds.CLUSTER):
        yield f"Whether the Clusters of filled sets exist: {snapshot.why_not(kinds.CLUSTER)}"
        return
    elif (address_set.namespace, cluster) in snapshot.clusters:
        return
    else:
        said = f"{holds} for Cluster {cluster}, which does not exist"
        fix = f"Create the Cluster. If it is not coming, and no manifest has these addresses: {delete}"
    yield finding(codes.SET_WITHOUT_TARGET, Severity.WARNING, None, [address_set], said, fix)


def _addresses_of(snapshot: Snapshot, address_set: AddressSet) -> list[str]:
    """Return what the set has rendered, and what its claims have. It renders nothing until all of them are bound."""
    found = {name: rendered.text for name, rendered in address_set.rendered.items()}
    for name in address_set.entries:
        claim = snapshot.claims.get(ClaimKey(IPAddressClaim.KIND, address_set.namespace, address_set.claim_name(name)))
        is_its_own = claim and (claim.is_owned_by(address_set) or not claim.metadata.owner_references)
        if claim and is_its_own and (address := snapshot.address_for(claim)):
            found.setdefault(name, str(address.block))
    return list(found.values())


def _of_networks(inputs: CheckInput, cluster: Cluster) -> Results:
    """Report pod and service networks that a pool hands out, and that no claim holds for this Cluster."""
    snapshot = inputs.snapshot
    if not snapshot.has(kinds.ADDRESSES["IPAddressClaim"]):
        return
    for use in (use for use in uses_of(cluster) if use.is_a_network):
        block = use.block
        pools = [
            pool
            for pool in inputs.holders.uses.pools_with(block)
            if pool.key.namespace in ("", cluster.namespace)
            and pool.layout
            and pool.layout.addresses.covers(block.span)
        ]
        claims = [claim for _, claim in inputs.holders.claims_on(block)]
        near = (lineage_of(snapshot, claim).cluster for claim in claims if claim.namespace == cluster.namespace)
        if not pools or any(name in (None, cluster.name) for name in near):
            continue
        other = next((claim for claim in claims if claim.named_pool == pools[0].key), None)
        said = f"has the network {block}, in the range of {pools[0].key}, but "
        if other:
            said += f"{other.key} holds it"
        elif pools[0].stamped_network and inputs.holders.uses.counts_for(use, pools[0], block.host_bits):
            said += "no claim holds it. Moorage gives no block that overlaps it while the Cluster exists"
        else:
            said += "no claim holds it, so another cluster can get it"
        fix = (
            f"Take {block} out of the pool. If filled manifests were applied again after their set had gone, "
            "use moorage fill --keep for those that are stored"
        )
        yield finding(codes.IN_USE_WITHOUT_CLAIM, Severity.WARNING, block, [cluster, pools[0], other], said, fix)
