"""Whether another management cluster still needs an address that this one holds."""

from moorage.addresses import Block
from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.records import AddressRecord, RecordState
from moorage.api.references import ClaimKey, PoolKey
from moorage.api.shares import SharedRange, is_given_share, is_taken_share
from moorage.audit import kinds
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.peers import Side
from moorage.audit.read.snapshot import Snapshot
from moorage.pools.pool import Pool

_MAY_HAVE_MOVED = (RecordState.MOVED_AWAY, RecordState.STRANDED)


def own_giver(snapshot: Snapshot, claim: ClaimKey, pool: PoolKey, block: Block) -> SharedRange | None:
    """Return a SharedRange that gives from a taken share, which its parent would give again if it were freed."""
    if not is_taken_share(claim, pool):
        return None
    return next((shared for shared in snapshot.shared_ranges if shared.own.meets(block.span)), None)


def peer_that_needs(inputs: CheckInput, network: str, block: Block, record: AddressRecord | None) -> str | None:
    """Say which peer has the address or may give it."""
    # A move does not bring the labels of a namespace, so the network may have another name over there.
    in_any_network = record is None or record.state in _MAY_HAVE_MOVED
    for peer in inputs.peers:
        for party in peer.parties_on(block):
            if in_any_network or party.network == network:
                return f"{party.subject} has {party.block} in {peer}"
        for name, addresses in peer.entitled.items():
            if (in_any_network or name == network) and addresses.meets(block.span):
                return f"{peer} may give it"
    return None


def peer_with_the_share(inputs: CheckInput, claim: Claim, block: Block) -> Side | None:
    """Return the peer that the share was made for, by hand or through a RemotePool. It is not gone, then."""
    uid = claim.metadata.labels.get(keys.SHARE_OF)
    for peer in inputs.peers:
        has_its_token = any(token.address == block and token.name in claim.name for token in peer.snapshot.tokens)
        if has_its_token or (uid and uid == peer.snapshot.cluster_uid):
            return peer
    return None


def doubt_of(inputs: CheckInput, claim: ClaimKey, record: AddressRecord | None) -> str | None:
    """Say why a cluster that was not read may have the address."""
    if is_given_share(claim):
        return "it is a share, from which another cluster gives addresses unless that is gone for good"
    if record is None or record.state is not RecordState.MOVED_AWAY or is_given_up(inputs, record):
        return None
    if is_unused(inputs, record):
        return "no peer has it or may give it, but its claim may have moved to a cluster that was not read just now"
    return "its claim was moved to another cluster, which may reuse it"


def is_unused(inputs: CheckInput, record: AddressRecord) -> bool:
    """Whether peers were read, and none of them has, holds or may give an address that may have moved."""
    block = record.block
    if not (inputs.peers and block and record.state in _MAY_HAVE_MOVED):
        return False
    if peer_that_needs(inputs, record.spec.network, block, record):
        return False
    # A peer holds the address if the claim has moved on from there.
    return all(_is_seen_whole(peer) and not peer.held.meets(block.span) for peer in inputs.peers)


def is_given_up(inputs: CheckInput, record: AddressRecord | None) -> bool:
    """Whether the cluster that the claim went to is among the peers, and none of them needs the address.

    A record does not say where its claim went, so that is the peer which has the claim's Cluster. Saved objects may be
    out of date, and prove nothing.
    """
    if record is None or not is_unused(inputs, record) or any(peer.snapshot.is_from_files for peer in inputs.peers):
        return False
    key = record.claim.namespace, record.given_to.names.get("cluster", "")
    found = [peer.snapshot.clusters[key] for peer in inputs.peers if key in peer.snapshot.clusters]
    # While it is paused, or is here too, the claim may be on its way.
    return len(found) == 1 and not found[0].paused and key not in inputs.snapshot.clusters


def has_left_with_its_pool(record: AddressRecord, pool: Pool | None) -> bool:
    """Whether a claim that vanished may have moved with its pool. Git may have brought that pool back since."""
    if record.state is not RecordState.STRANDED:
        return False
    return pool is None or (pool.object.metadata.creation_timestamp or "") > (record.metadata.creation_timestamp or "")


def _is_seen_whole(peer: Side) -> bool:
    needed = (*kinds.CORE, kinds.MACHINE)
    return not (peer.gaps or peer.snapshot.confined_to) and peer.snapshot.unread.keys().isdisjoint(needed)
