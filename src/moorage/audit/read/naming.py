"""Finds the pool or cluster that a person names on the command line."""

from collections.abc import Iterable, Sequence

from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.findings import some_of
from moorage.audit.read.snapshot import Snapshot
from moorage.base.failure import Failure
from moorage.pools.pool import Pool


def pools_called(snapshot: Snapshot, text: str, namespace: str) -> list[Pool]:
    """Return the pools that NAME or KIND/NAME may stand for."""
    return [snapshot.pools[key] for key in _called(snapshot.pools, text, namespace)]


def pool_called(snapshot: Snapshot, text: str, namespace: str, gaps: Sequence[str] = ()) -> Pool:
    """Return the one pool of that name. If there is none, the first of the snapshot's `gaps` may say why."""
    return snapshot.pools[key_called(snapshot.pools, text, namespace, gaps, "pool of a kind that Moorage knows")]


def key_called(among: Iterable[PoolKey], text: str, namespace: str, gaps: Sequence[str], what: str = "pool") -> PoolKey:
    """Return the one key of that name."""
    found = _called(among, text, namespace)
    if not found:
        raise _unknown(what, text, namespace, "moorage pools", gaps)
    if found[1:]:
        raise Failure(f"{text!r} could be {' or '.join(map(str, found[:4]))}; give -n, or KIND/NAME")
    return found[0]


def namespace_of_cluster(
    among: Iterable[tuple[str, str | None]], name: str, namespace: str, gaps: Sequence[str]
) -> str:
    """Return the namespace of the one cluster of that name, among these pairs of a namespace and a name."""
    found = sorted({place for place, known in among if known == name and namespace in ("", place)})
    if not found:
        raise _unknown("cluster", name, namespace, "moorage pools --by-cluster", gaps)
    if found[1:]:
        raise Failure(f"there is a cluster {name!r} in each of the namespaces {some_of(found, 4)}; give -n")
    return found[0]


def _called(among: Iterable[PoolKey], text: str, namespace: str) -> list[PoolKey]:
    kind, _, name = text.rpartition("/")
    return [
        key
        for key in among
        if key.name == name and kind.lower() in ("", key.kind.lower(), _plural_of(key))
        if not namespace or key.namespace in ("", namespace)
    ]


def _plural_of(key: PoolKey) -> str:
    known = kinds.POOLS.get(key.group_kind)
    return known.resource.plural if known else f"{key.kind.lower()}s"


def _unknown(what: str, name: str, namespace: str, lister: str, gaps: Sequence[str]) -> Failure:
    within, why = f" in the namespace {namespace}" if namespace else "", "".join(f". {gap}" for gap in gaps[:1])
    return Failure(f"no {what} is called {name!r}{within}; {lister} lists them{why}")
