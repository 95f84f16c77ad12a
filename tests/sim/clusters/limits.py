"""The stated limits of sharing a range, and how runs keep within them. No other file keeps a run from a known fault."""

import json

from tests.sim.clusters.model import (
    addresses_in_pools,
    endpoints_in,
    is_home,
    may_give,
    numbers_in,
    records_in,
    shares_of,
)
from tests.sim.clusters.world import GLOBAL
from tests.support.history import GIVEN_SHARE, binding_of, share_kind, shown_name
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, POOL

_RESTORE = "velero.io/restore-name"


def was_never_linked(management, shared_range):
    """Clusters that no move and no share has linked know nothing of each other, so only one of them uses the range."""
    return management not in shared_range.linked


def global_ranges_that_link(annotations):
    """Only a home's word is sure to close a global pool that the target has from Git, if no claim of it moves."""
    listed = json.loads(annotations.get(KEY + "global-ranges", "{}")).get("ranges", ())
    return ",".join(entry["range"] for entry in listed if entry["home"])


def has_yet_to_see_its_link(world, management):
    """A move links a cluster once its operator has seen what came. So that does not leave again before then."""
    pools = [pool["metadata"] for kind in (POOL, GLOBAL_POOL) for pool in management.stored(kind)]
    has_news = any(pool["uid"] not in pool.get("annotations", {}).get(KEY + "stamp", "") for pool in pools)
    has_news = has_news or any(binding_of(claim) and not shown_name(claim) for claim in management.stored(CLAIM))
    uid = management.find("Namespace", "", "kube-system")["metadata"]["uid"]
    listed = (
        cluster["metadata"].get("annotations", {}).get(KEY + "global-ranges", uid)
        for cluster in management.stored("Cluster")
    )
    has_news = has_news or any(uid not in text for text in listed)
    later = (shared_range for shared_range in world.ranges if management in shared_range.linked[1:])
    return has_news and any(is_home(management, shared_range.addresses) for shared_range in later)


def has_yet_to_see_its_restore(management):
    """What Velero has brought looks restored wherever it is moved to, until the operator has served it."""
    restored = (claim for claim in management.stored(CLAIM) if _RESTORE in claim["metadata"].get("labels", {}))
    return any(binding_of(claim) and not shown_name(claim) for claim in restored)


def would_claim_before_it_is_linked(target, waiting, running):
    """A claim that is moved with no address links nothing. A pause keeps it waiting until one that has has come."""
    brings_the_link = any(machine.cluster and machine.range is waiting.range for machine in running)
    return was_never_linked(target, waiting.range) and not (waiting.cluster and brings_the_link)


def falls_between_discovery_and_pause(move, management, namespace):
    """clusterctl leaves such a claim behind, and nothing shows yet that a move has begun."""
    return bool(move) and not move.has_paused and (management, namespace) == (move.source, move.namespace)


def falls_in_a_move_with_no_cluster(move, management, shared_range):
    """A pool cannot be paused, so neither side can tell whether such a move has begun or is over.

    That holds for claims and for edits of the pools. A Cluster that has no claim counts as none.
    """
    if not (move and move.rests_on_a_pool and management in (move.source, move.target)):
        return False
    return move.namespace in shared_range.namespaces and (shared_range.form != GLOBAL or not move.clusters)


def has_yet_to_answer_a_share(management):
    """The operator would take an offer off a pool that a move with no Cluster may have copied by then."""
    is_offered = any(KEY + "handover" in pool["metadata"].get("annotations", {}) for pool in management.stored(POOL))
    shares = (claim for claim in management.stored(CLAIM) if share_kind(claim["metadata"]["name"]) == GIVEN_SHARE)
    return is_offered and any(not binding_of(claim) for claim in shares)


def has_an_endpoint_in_no_pool(management, shared_range):
    """An endpoint is noted only while a pool has its address. Git may have deleted that pool for a while."""
    return bool((endpoints_in(management) & shared_range.addresses) - addresses_in_pools(management))


def leaves_no_sign_of_an_endpoint(world, source, namespace):
    """Only claims that went unreleased tell an operator that missed a Cluster's going that it was moved."""
    has_an_endpoint = any(cluster.has_an_endpoint for cluster in world.clusters_in(source, namespace))
    moving = (machine for machine in world.machines_in(source, namespace) if not machine.stays_behind)
    claims = (source.find(CLAIM, namespace, machine.name) for machine in moving)
    return has_an_endpoint and not any(claim and shown_name(claim) for claim in claims)


def would_restore_beside_the_original(management, source):
    """A backup of etcd from before a move would bring back the Clusters that now run in another management cluster."""
    return management is source


def would_lose_an_endpoint(world, source, namespace):
    """Only records are written back after a restore of etcd, and an endpoint that was picked by hand has none."""
    return any(cluster.has_an_endpoint for cluster in world.clusters_in(source, namespace))


def has_two_live_copies(move):
    """A claim with no Cluster is never paused, so a failed move leaves it as a restore beside the original would.

    Deleting either copy then releases the address. Such a move is finished, and not given up.
    """
    return any(machine.cluster is None and (CLAIM, machine.name) in move.copied for machine in move.machines)


def has_yet_to_get_its_address_back(world, management, running):
    """Only a claim that is bound when it is copied keeps its address. A restore of etcd may have undone that."""
    machines = (machine for machine in world.machines_in(management) if machine.name in running)
    claims = (management.find(CLAIM, machine.namespace, machine.name) for machine in machines)
    return any(claim and not binding_of(claim) for claim in claims)


def has_yet_to_write_back(world, management, running):
    """A backup lacks the address of a machine or a share that a restore of etcd has lost, until it is written back."""
    for shared_range in (one for one in world.ranges if management in one.linked):
        others = (shares_of(other) for other in shared_range.linked if other is not management)
        if may_give(management, shared_range.addresses) & set().union(*others):
            return True
    known = {thing.name for thing in (*world.machines, *world.clusters)}
    lost = (address for name, address in running.items() if name not in known)
    return any(not records_in(management, numbers_in(address)) for address in lost)


def has_forgotten_an_address(world, management, running):
    """A move, a backup and `moorage share` go by the records. A restore of etcd may have taken some, for a while."""
    is_unbound = has_yet_to_get_its_address_back(world, management, running)
    return is_unbound or has_yet_to_write_back(world, management, running)


def is_half_bound(machine):
    """Whether its claim has an address that it does not show yet. clusterctl refuses to move such a Machine.

    If the operator misses the move too, the record is still pending, and is freed.
    """
    claim = machine.at.find(CLAIM, machine.namespace, machine.name)
    return bool(claim and binding_of(claim).get("allocatedTo") == claim["metadata"]["uid"] and not shown_name(claim))


def was_copied_half_bound(machine, step):
    """A bind may begin after the move was prepared. The source then keeps the address only if its watch keeps up."""
    return step == f"copy {CLAIM} {machine.name}" and is_half_bound(machine)


def would_declare_falsely(note, shared_range, here, there):
    """Two closed clusters cannot show that a third is not the home. The person who runs --take-all must know that."""
    return "no third cluster is the home" in note and any(one not in (here, there) for one in shared_range.linked)
