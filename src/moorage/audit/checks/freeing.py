"""Whether an address whose claim is gone may be freed, and the advice on it that several checks give."""

from moorage.addresses import Block
from moorage.api import keys, metal3
from moorage.api.claims import Address, Claim
from moorage.api.records import AddressRecord, RecordState, Token
from moorage.api.references import PoolKey
from moorage.audit import kinds
from moorage.audit.checks import departures
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Subject
from moorage.audit.holders import ShareKind, share_kind
from moorage.audit.read.snapshot import Snapshot
from moorage.audit.remedies import Free, Remedy
from moorage.records import holds


def of(inputs: CheckInput, address: Address | None, record: AddressRecord | None) -> tuple[str, Remedy | None]:
    """Return the advice for an IPAddress, a record or both, and the remedy if the address may be freed."""
    snapshot = inputs.snapshot
    if address:
        claim, pool, block, network = address.claim, address.named_pool, address.block, snapshot.network_of(address)
    else:
        assert record is not None
        claim, pool, block, network = record.claim, record.pool, record.address, record.spec.network
    user = (address and inputs.user_of(address)) or (record and inputs.keeper_of(record))
    # What runs here on an address of a share has come by a move, and has a record of its own.
    if user and share_kind(claim, pool, block) is not ShareKind.GIVEN:
        return f"Do not free it: it is in use, as {user} shows. It can be freed once that is gone", None
    if block and (giver := departures.own_giver(snapshot, claim, pool, block)):
        return f"Do not free it: {giver} lists it as a share. Take it out there, and wait until it is empty", None
    if block and (peer := departures.peer_that_needs(inputs, network, block, record)):
        return f"Do not free it: {peer}", None

    namesake = snapshot.claims.get(claim)
    if namesake and _is_back(snapshot, namesake, block, address):
        return "Its claim is here. Finish any move or restore, and check that Moorage is running", None
    is_awaited = namesake and namesake.address_name is None and namesake.named_pool == pool
    if is_awaited and address and snapshot.looks_restored(address):
        return rejoining(snapshot, address), None

    token = _token_of(snapshot, record, block) if record else None
    doubt: str | None
    if is_awaited:
        doubt = "a claim of that name waits, and may have been restored without its marks"
    elif block and (elsewhere := inputs.holders.uncounted_users(block, network)):
        doubt = f"{elsewhere[0]} shows it, and may be in the same network"
    else:
        doubt = departures.doubt_of(inputs, claim, record) or _unseen_user(inputs, pool, record)
        if not (doubt or departures.is_given_up(inputs, record)):
            doubt = _unfinished_move(snapshot, address, record)
            doubt = doubt or _unseen_departure(snapshot, pool, address, record, token)
    remedy = Free(claim, namesake, address, None if record is token else record, token, doubt=doubt)
    return advice(remedy, block or (record.name if record else None)), remedy


def advice(remedy: Remedy, name: Block | str | None) -> str:
    if remedy.doubt:
        return f"It may be in use: {remedy.doubt}. If it is not, run moorage repair with --free {name}"
    return "moorage repair frees it"


def rejoining(snapshot: Snapshot, address: Address) -> str:
    """Return the advice for an IPAddress whose claim is here and does not show it, as after a restore."""
    keep = "Delete neither the claim nor the IPAddress: a machine may be running on the address"
    pool = snapshot.pools.get(address.named_pool)
    if pool and pool.stamped_network:
        return f"{keep}. If they belong together, annotate the claim {keys.REQUESTED_ADDRESS}={address.block}"
    return f"{keep}. Finish any move or restore, and check that the pool's provider is running"


def _is_back(snapshot: Snapshot, claim: Claim, block: Block | None, address: Address | None) -> bool:
    if snapshot.is_moving_or_paused(claim) or (block and claim.block == block):
        return True
    has_it = address and (claim.uid in address.claim_uids or claim.address_name == address.name)
    return bool(has_it or (claim.address_name is None and claim.may_have_had_an_address))


def _token_of(snapshot: Snapshot, record: AddressRecord, block: Block | None) -> Token | None:
    unreleased = (token for token in snapshot.tokens_of(record.claim_uid) if token.state is not RecordState.RELEASED)
    return next((token for token in unreleased if token.address == block), None)


def _unseen_user(inputs: CheckInput, pool: PoolKey, record: AddressRecord | None) -> str | None:
    """Say why a machine that the snapshot does not show may have the address."""
    renderings = inputs.holders.renderings
    if record and holds.lost_holder(record):
        return "a restore of etcd lost the claim that had it, so the cluster does not show its machine either"
    if unknown := renderings.perhaps_using(pool):
        return f"{Subject.of(unknown[0].consumer)} has rendered an address of this pool that it does not hold"
    if renderings.may_be_blind_to(pool):
        return "a machine may have rendered it, and not all that was rendered could be checked"
    if kinds.CLUSTER in inputs.snapshot.unread:
        return "a move may be under way, and Clusters could not be read"
    if kinds.MACHINE in inputs.snapshot.unread:
        return "a Machine may use it, and Machines could not be read"
    return None


def _unfinished_move(snapshot: Snapshot, address: Address | None, record: AddressRecord | None) -> str | None:
    """Say how a move may have taken the claim and its Machine, and left their Cluster."""
    namespace = record.claim.namespace if record else address.namespace if address else ""
    name = (record and record.given_to.names.get("cluster")) or (address and address.cluster_name)
    if (cluster := snapshot.clusters.get((namespace, name or ""))) is None:
        return None
    if cluster.paused:
        return "its Cluster is paused, so a move may have taken its machine"
    if record and any(hold.kept_for for hold in holds.with_reason(holds.holds_of(record), holds.Reason.VANISHED)):
        return "its Cluster has been paused or restored, so a move or a backup may have parted it from its machine"
    return None


def _unseen_departure(
    snapshot: Snapshot, key: PoolKey, address: Address | None, record: AddressRecord | None, token: Token | None
) -> str | None:
    """Say how a move or a restore may have parted the address from its claim, unless the claim was seen to go."""
    if record and (record.state is RecordState.ORPHANED or (token and token.outside.abandoned)):
        return None
    if address and snapshot.looks_restored(address):
        return "it has no owner, so a backup may have brought it without its claim or its machine"
    if address and _has_its_cluster(snapshot, address):
        return None
    pool = snapshot.pools.get(key)
    if record and departures.has_left_with_its_pool(record, pool):
        return "its pool went too, as it does in a move to another cluster"
    if address and address.cluster_name and pool and key.group_kind == metal3.POOLS.group_kind:
        stays_behind = not (pool.object.cluster_name or keys.MOVE_HIERARCHY in pool.object.metadata.labels)
    else:
        is_unknown = not snapshot.has(key.group_kind) or key.group_kind not in kinds.POOLS
        stays_behind = key.is_cluster_scoped or is_unknown or (token is not None and pool is None)
    return "a move to another cluster leaves just this behind" if stays_behind else None


def _has_its_cluster(snapshot: Snapshot, address: Address) -> bool:
    """Whether the address's Cluster exists. One that is younger than the address only shares its name."""
    cluster = snapshot.clusters.get((address.namespace, address.cluster_name or ""))
    born = address.metadata.creation_timestamp or ""
    return cluster is not None and (cluster.metadata.creation_timestamp or "") <= born
