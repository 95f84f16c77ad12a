"""Compares the outside systems with what the cluster has recorded. Nothing here writes."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from moorage.api.records import Access, RecordState, Token
from moorage.api.references import PoolKey
from moorage.audit import codes, kinds
from moorage.audit.checks.freeing import advice
from moorage.audit.findings import Finding, Severity, Subject, finding
from moorage.audit.holders import HolderTable
from moorage.audit.read.live import Reader
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import DeleteOutside
from moorage.audit.use_index import UseIndex
from moorage.backends import Allocation, Backend, BackendError, Misconfigured, Spec, marks
from moorage.backends.connection import Connection
from moorage.backends.endpoints import Endpoints
from moorage.backends.interface import block_of
from moorage.kube.objects import ObjectKey
from moorage.pools.outside import OutsideKind

_Place = tuple[PoolKey, Access]


@dataclass(frozen=True)
class BackendReader:
    reader: Reader
    endpoints: Endpoints
    timeout: float

    async def connect(self, snapshot: Snapshot, backend: type[Backend[Any]], spec: Spec, key: ObjectKey) -> Connection:
        await self.reader.read_secret(snapshot, key)
        if key not in snapshot.secrets:
            raise Misconfigured(snapshot.why_not(kinds.SECRET))
        if (secret := snapshot.secrets[key]) is None:
            raise Misconfigured(f"the Secret {'/'.join(key)} does not exist")
        return Connection(backend, spec, secret.texts, endpoints=self.endpoints, timeout=self.timeout)


def outside_subject(kind: str, allocation: Allocation) -> Subject:
    return Subject("", kind, "", str(allocation), allocation.id)


async def check(backend_reader: BackendReader, holders: HolderTable) -> AsyncIterator[Finding | str]:
    snapshot = holders.snapshot
    current = [(pool.key, pool.access) for pool in snapshot.pools.values() if pool.access]
    # Former places come first: the tokens of one that is gone are looked for where their pool points now.
    places: list[_Place] = []
    for token in snapshot.tokens:
        if token.state is not RecordState.MOVED_AWAY and (token.pool, token.outside.access) not in (*current, *places):
            places.append((token.pool, token.outside.access))
    places += current
    if places and not snapshot.has(kinds.RECORD):
        yield f"Outside systems, which are compared with Moorage's records: {snapshot.why_not(kinds.RECORD)}"
        return
    seen: set[tuple[str | None, str]] = set()
    gone: list[_Place] = []
    for key, access in places:
        if snapshot.is_pool_paused(key):
            yield f"The outside system of {key}, which is paused"
            continue
        backend_reader.reader.progress(f"Asking the outside system of {key}")
        try:
            for found in await _compare(backend_reader, holders, (key, access), seen, gone):
                yield found
        except BackendError as error:
            gone += [(key, access)] if isinstance(error, Misconfigured) else []
            yield f"The outside system of {key}: {error}"


async def _compare(
    backend_reader: BackendReader,
    holders: HolderTable,
    place: _Place,
    seen: set[tuple[str | None, str]],
    gone: list[_Place],
) -> list[Finding]:
    key, access = place
    snapshot, kind = holders.snapshot, kinds.POOLS.get(key.group_kind)
    if not isinstance(kind, OutsideKind):
        raise Misconfigured("its backend is not installed here")
    connection = await backend_reader.connect(
        snapshot, kind.backend, kind.read_spec(access.pool_spec), (key.namespace, access.secret)
    )
    listed = await connection.list()
    tokens = {token.name: token for token in snapshot.tokens}
    findings = []
    for allocation in listed:
        # Pools that share a project or a prefix list the same resources.
        if allocation.token and (allocation.token, allocation.id) not in seen:
            seen.add((allocation.token, allocation.id))
            findings += _stray(holders.uses, connection, key, allocation, tokens.get(allocation.token))

    present = {(allocation.token, block_of(allocation)) for allocation in listed if not allocation.unfinished}
    for token in snapshot.tokens:
        own = token.pool, token.outside.access
        is_here = own == place or (token.pool == key and own in gone and kind.has_come_to(token, access))
        if not is_here or token.state is not RecordState.BOUND or token.outside.lent:
            continue
        if (token.name, token.address) in present:
            continue
        found = () if kind.lists(access, token.address) else await connection.find(token.name)
        if all(each.unfinished or block_of(each) != token.address for each in found):
            said = (
                f"keeps {token.address} for {token.claim}, "
                f"but the outside system of {key} does not, and may give it to another"
            )
            again = f"make it again, {kind.how_marked(token)}"
            again = "the operator puts it back within five minutes" if kind.backend.puts_back else again
            fix = f"If it is still free there, {again}. Otherwise replace the machine"
            findings.append(finding(codes.MISSING_OUTSIDE, Severity.ERROR, token.address, [token], said, fix))
    return findings


def _stray(
    uses: UseIndex, connection: Connection, key: PoolKey, allocation: Allocation, token: Token | None
) -> list[Finding]:
    doubt = None
    if token is None:
        why, doubt = "bears a token that is unknown here", "another cluster may share the outside system"
    elif token.state is RecordState.RELEASED:
        why = f"bears the token of {token.claim}, which was released"
    elif (
        token.state is RecordState.BOUND
        and token.outside.resource != allocation.id
        and block_of(allocation) != token.address
    ):
        why = f"bears the token of {token.claim}, which has {token.address}"
    else:
        return []
    remedy = DeleteOutside(connection, allocation, marks.describe(allocation.token or ""), doubt=doubt)
    block = block_of(allocation)
    name = str(block or allocation)
    in_use = bool(doubt and allocation.options)
    fix = "It is attached, so it is probably another cluster's" if in_use else advice(remedy, name)
    if doubt and allocation.is_block:
        # No object here shows what the pools of another cluster give from it.
        in_use, fix = True, "It may be a cluster's share. Delete it there only if no cluster has addresses from it"
    if block and (users := uses.on(block)):
        in_use, fix = True, f"Do not delete it: it is in use, as {users[0]} shows"
    severity = Severity.WARNING if doubt else Severity.ERROR
    subjects = (outside_subject("OutsideAddress", allocation), *([Subject.of(token)] if token else []))
    message = f"{allocation}, in the outside system of {key}, {why}"
    offered = None if in_use else remedy
    return [Finding(codes.ORPHANED_OUTSIDE, severity, name, subjects, message, fix, offered, key.namespace)]
