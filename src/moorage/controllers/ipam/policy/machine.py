"""What is known of the machine that has a record's address, once its claim is going or gone."""

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.clusters import Cluster
from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, GivenTo, Token
from moorage.consumers.lineage import MACHINE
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


def shows_the_address(view: View, record: AddressRecord) -> bool:
    return bool(record.address and view.index.users(record.spec.network, record.address))


def was_moved(view: View, record: AddressRecord) -> bool:
    """Whether a move took the Machine that a held record waits for. It then runs on in another cluster."""
    waits_for = holds.keepers_for(record) if record.state.held else frozenset()
    return any(view.seen.departure(uid) is Departure.MOVED for uid in waits_for)


def is_in_place(view: View, record: AddressRecord) -> bool:
    """Whether the record's Machine, if it is gone, can only have been deleted, and not moved or lost.

    A restore gives what it brings a new UID.
    """
    whom, namespace = given_to(view, record), record.claim.namespace
    cluster = view.cluster(namespace, whom.names.get("cluster"))
    if cluster is None or cluster.uid != whom.cluster_uid or may_have_been_moved(view, cluster):
        return False
    namesake = view.consumers.get(MACHINE, namespace, whom.names.get("machine", ""))
    return keys.RESTORE_NAME not in record.metadata.labels and (namesake is None or namesake.uid in whom.keepers)


def may_have_been_moved(view: View, cluster: Cluster) -> bool:
    """Whether the Cluster is, or was seen, paused or marked. A move that fails can take all else and leave it."""
    return cluster.paused or cluster.uid in view.seen.paused_clusters


def may_inherit(view: View, claim: Claim, record: AddressRecord) -> bool:
    """Whether the claim may take another claim's record by asking for its address. A use of it is a matter apart."""
    kept_for, own = running(view, keepers(view, record)), view.lineage_of(claim).keepers
    is_for_it = not kept_for or not kept_for.isdisjoint(own)
    if holds.can_pass_to(record, claim.key):
        # A namesake that names no machine was made by hand, and is taken at its word.
        return is_for_it or not own
    return is_for_it and record.claim.namespace == claim.namespace and holds.can_pass_to_its_user(record)


def _of_the_address(view: View, record: AddressRecord) -> AddressRecord:
    """Return the record itself, or for a token that of its address, which alone says whom the claim was for."""
    others = view.records.by_claim[record.claim] if isinstance(record, Token) else ()
    return next((one for one in others if (one.claim_uid, one.block) == (record.claim_uid, record.address)), record)
