"""Finds the pool that a person names on the command line."""

from collections.abc import Sequence

from moorage.audit.read.snapshot import Snapshot
from moorage.base.failure import Failure
from moorage.pools.pool import Pool


def pools_called(snapshot: Snapshot, text: str, namespace: str) -> list[Pool]:
    """Return the pools that NAME or KIND/NAME may stand for."""
    kind, _, name = text.rpartition("/")
    return [
        pool
        for key, pool in snapshot.pools.items()
        if key.name == name and kind.lower() in ("", key.kind.lower(), pool.kind.resource.plural)
        if not namespace or key.namespace in ("", namespace)
    ]


def pool_called(snapshot: Snapshot, text: str, namespace: str, gaps: Sequence[str] = ()) -> Pool:
    """Return the one pool of that name. If there is none, the first of the snapshot's `gaps` may say why."""
    found = pools_called(snapshot, text, namespace)
    if not found:
        why = "".join(f". {gap}" for gap in gaps[:1])
        raise Failure(f"no pool of a kind that Moorage knows is called {text!r}; moorage pools lists them{why}")
    if found[1:]:
        raise Failure(f"{text!r} could be {' or '.join(str(pool.key) for pool in found[:4])}; give -n, or KIND/NAME")
    return found[0]
