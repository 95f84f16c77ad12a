"""The `moorage share` commands that findings name."""

from moorage.addresses import SpanSet
from moorage.api.shares import SharedRange
from moorage.audit.read.snapshot import Snapshot
from moorage.pools.pool import Pool

USUAL_SIZE = 16
THIS_CLUSTER = "--to-kubeconfig THIS_CLUSTER"


def command(pool: Pool | None, *flags: str) -> str:
    """Return the command for the cluster that has this pool. With None, the user is to fill in a pool."""
    named = "POOL"
    if pool:
        named = f"{pool.key.name} -n {pool.key.namespace}" if pool.key.namespace else pool.key.name
    return " ".join(["moorage share", named, *flags, "--apply"])


def parent_range(snapshot: Snapshot, pool: Pool) -> SharedRange | None:
    """Return a SharedRange of the pool that takes more shares by itself."""
    return next((shared for shared in _governing(snapshot, pool) if shared.spec.parent), None)


def getting_a_share(snapshot: Snapshot, pool: Pool, more: int = USUAL_SIZE) -> str:
    """Return the step that gives more addresses to a pool whose range has its home in another cluster."""
    governing = _governing(snapshot, pool)
    for shared in governing:
        if shared.addresses is None:
            return f"Correct {shared}, which may cover any address of the network until then"
    if taking := parent_range(snapshot, pool):
        return f"Read the status of {taking}, which takes shares by itself"
    # The flag counts the shares that the cluster has already.
    present = SpanSet(span for shared in governing for span in shared.own - shared.reusable) & pool.own_range
    giving = command(pool, f"--size {pool.count(present) + more}", THIS_CLUSTER)
    return (
        f"Against the cluster that is the range's home, run: {giving}. "
        f"If that cluster and its machines are gone for good, run against this one: {command(pool, '--take-all')}"
    )


def _governing(snapshot: Snapshot, pool: Pool) -> list[SharedRange]:
    return [shared for shared in snapshot.shared_ranges if shared.name in pool.sharing.by]
