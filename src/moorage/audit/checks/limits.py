"""Namespaces that hold more of a pool than its limits would give them now."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.references import PoolKey
from moorage.audit import codes
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Results, Severity, Subject
from moorage.audit.holders import ShareKind
from moorage.pools.pool import Pool

_FIX = (
    "Nothing, if the limit was tightened or the claims were moved here: it gets no more. "
    "Otherwise look at its claims, since one with a hand-written binding passes any limit"
)


def check(inputs: CheckInput) -> Results:
    limited = {key: pool for key, pool in inputs.snapshot.pools.items() if pool.limits}
    if not limited:
        return
    held: dict[tuple[PoolKey, str], list[Block]] = {
        (claim.named_pool, claim.namespace): [] for claim in inputs.snapshot.claims.values()
    }
    for holder in inputs.holders.all:
        if (holder.address or holder.record) and holder.share is not ShareKind.WITHDRAWN:
            held.setdefault((holder.pool, holder.namespace), []).append(holder.block)
    for (key, namespace), blocks in held.items():
        if key in limited:
            yield from _of_namespace(inputs, limited[key], namespace, blocks)


def _of_namespace(inputs: CheckInput, pool: Pool, namespace: str, blocks: list[Block]) -> Results:
    uses, labels = inputs.holders.uses, inputs.snapshot.labels_of(namespace)
    counted = (use for use in uses.in_namespace(namespace) if uses.counts_for(use, pool))
    count, most = pool.count(pool.holding(blocks, (use.block for use in counted))), pool.limits.max_per_namespace
    if labels is None and pool.limits.allowed_namespaces:
        yield f"Whether namespaces are allowed by {keys.ALLOWED_NAMESPACES}: their labels could not be read"
    if count and pool.limits.excludes(labels):
        past = f"which its annotation {keys.ALLOWED_NAMESPACES} does not select"
    elif most is not None and count > most:
        past = f"which may hold {most}"
    else:
        return
    message = f"{pool.key} has given {count} to namespace {namespace}, {past}"
    subjects = Subject.of(pool), Subject("", "Namespace", "", namespace, "")
    yield Finding(codes.NAMESPACE_PAST_LIMIT, Severity.WARNING, None, subjects, message, _FIX, namespace=namespace)
