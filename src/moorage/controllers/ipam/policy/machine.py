"""What is known of the machine that has a record's address, once its claim is going or gone."""

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.clusters import Cluster, Machine
from moorage.api.records import AddressRecord, GivenTo, RecordState, Token
from moorage.consumers.lineage import MACHINE
from moorage.consumers.uses import Use, uses_of
from moorage.controllers.ipam.policy.ownership import anothers_use
from moorage.controllers.ipam.view import View
from moorage.records import holds


def given_to(view: View, record: AddressRecord) -> GivenTo:
    return _of_the_address(view, record).given_to


def keepers(view: View, record: AddressRecord) -> frozenset[str]:
    """Return the UIDs of the objects that stand for the machine, whether or not they still exist."""
    stored = holds.keepers_for(record) | holds.keepers_for(_of_the_address(view, record))
    # The record of a claim that was forced out a moment ago may not name them all yet.
    return stored | view.seen.keepers.get(record.claim_uid, frozenset())


def running(view: View, uids: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(view.consumers.may_be_running, uids))


def is_kept_for(view: View, record: AddressRecord, claim: Claim) -> bool:
    return not keepers(view, record).isdisjoint(view.lineage_of(claim).keepers)


def users(view: View, record: AddressRecord) -> list[Use]:
    """Return the uses of the record's address. A token does not follow its pool to another network, as that does."""
    network = _of_the_address(view, record).spec.network
    return view.index.users(network, record.address) if record.address else []


def shows_the_address(view: View, record: AddressRecord) -> bool:
    return any(use.keeps_held(record.claim.namespace, given_to(view, record)) for use in users(view, record))


def is_anothers_endpoint(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether a claim of another name had the address for a hosted control plane, which then has more than a port."""
    whom = given_to(view, record)
    if record.claim == claim.key or not whom.names:
        return False
    return any(use.is_shared and use.keeps_held(record.claim.namespace, whom) for use in users(view, record))


def cluster_of(view: View, record: AddressRecord) -> Cluster | None:
    return view.cluster(record.claim.namespace, given_to(view, record).names.get("cluster"))


def is_paused(view: View, record: AddressRecord) -> bool:
    """Whether the machine's Cluster is paused. Nothing but a move then takes a Machine away."""
    cluster = cluster_of(view, record)
    return cluster is not None and cluster.paused


def has_lost_its_cluster(view: View, record: AddressRecord) -> bool:
    """Whether the machine's Cluster is gone, and another of its claims has gone in a way that nobody saw."""
    name = given_to(view, record).names.get("cluster")
    if name is None or cluster_of(view, record):
        return False
    for other in view.records.by_tenant.some((record.pool, record.claim.namespace)):
        is_unreleased = other.state in (RecordState.BOUND, RecordState.STRANDED) and view.holder_of(other) is None
        if is_unreleased and not view.seen.departure(other.claim_uid) and other.given_to.names.get("cluster") == name:
            return True
    return False


def waiting_for(view: View, user: Machine | Cluster) -> list[AddressRecord]:
    """Return the held records that wait for this Machine to go, or for what it or this Cluster shows."""
    shown = {use.block for use in uses_of(user)}
    waiting = view.records.waiting[user.namespace]
    return [record for record in waiting if user.uid in holds.keepers_for(record) or record.address in shown]


def is_in_place(view: View, record: AddressRecord) -> bool:
    """Whether the record's Machine, if it is gone, can only have been deleted, and not moved or lost.

    A restore gives what it brings a new UID.
    """
    whom, cluster, namespace = given_to(view, record), cluster_of(view, record), record.claim.namespace
    if cluster is None or cluster.uid != whom.cluster_uid or may_have_been_moved(view, cluster):
        return False
    namesake = view.consumers.get(MACHINE, namespace, whom.names.get("machine", ""))
    return keys.RESTORE_NAME not in record.metadata.labels and (namesake is None or namesake.uid in whom.keepers)


def may_have_been_moved(view: View, cluster: Cluster) -> bool:
    """Whether the Cluster is, or was seen, paused or marked. A move that fails can take all else and leave it."""
    return cluster.paused or cluster.uid in view.seen.paused_clusters


def may_inherit(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim may take another claim's record by asking for its address."""
    is_for_it = not running(view, keepers(view, record)) or is_kept_for(view, record, claim)
    if holds.can_pass_to(record, claim.key):
        # A namesake that names no machine was made by hand, and is taken at its word.
        lineage = view.lineage_of(claim)
        return is_for_it or not (lineage.keepers or lineage.unread)
    shown = users(view, record)
    is_its_user = is_kept_for(view, record, claim) or (bool(shown) and not anothers_use(view, claim, shown))
    return (
        is_for_it and is_its_user and record.claim.namespace == claim.namespace and holds.can_pass_to_its_user(record)
    )


def _of_the_address(view: View, record: AddressRecord) -> AddressRecord:
    """Return the record itself, or for a token that of its address, which alone says whom the claim was for."""
    others = view.records.by_claim[record.claim] if isinstance(record, Token) else ()
    return next((one for one in others if (one.claim_uid, one.block) == (record.claim_uid, record.address)), record)
