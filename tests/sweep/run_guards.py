"""The guards that only one kind of seeded run can miss, by that kind."""

from msgspec.structs import replace

from moorage.api.claims import Address
from moorage.base.clock import ServerClock
from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.vsphere import VM
from moorage.controllers import moves
from moorage.controllers.ipam import arrivals, bind, restore
from moorage.controllers.ipam.allocator import gates, members
from moorage.controllers.ipam.policy import machine
from moorage.controllers.moves import Arrivals
from moorage.records import holds
from moorage.records.store import RecordStore
from moorage.runtime.restores import RestoreCheck
from tests.sweep.guards import Cut, does_nothing, returns


def copies_only_the_spec(copy, store, record, *rest):
    return copy(store, replace(record, metadata=replace(record.metadata, annotations={})), *rest)


def knows_no_vm(get, caches, kind, *name):
    return None if kind == VM else get(caches, kind, *name)


def forgets_the_served(recall, signs, users):
    return recall(signs, [user for user in users if not getattr(user, "address_name", True)])


def forgets_whom_it_was_given_to(_keepers_for, record):
    return holds.keepers_of(holds.holds_of(record))


def lets_any_claim_inherit(_may_inherit, _view, claim, record):
    return holds.can_pass_to(record, claim.key) or holds.can_pass_to_its_user(record)


def has_no_window(_keep_the_outside_resource, standing):
    return holds.keep_the_claims_resources(standing)


RUN_GUARDS = {
    "tenants": {
        "arrivals close a pool to others for a limited time": Cut(
            Arrivals, "limit_in", lambda _, arrivals, pool: 1e9 if pool in arrivals else 0
        ),
        "a quota is kept": Cut(gates, "limited", returns(None)),
    },
    "arrivals": {
        "an arrival is recalled once it is served": Cut(arrivals.ArrivalSigns, "_recall", forgets_the_served),
        "an IPAddress tells of an arrival once it is served": Cut(Address, "arrived_uids", returns([])),
        "an arrival counts from its creation": Cut(moves, "age_of", returns(0)),
    },
    "blocks": {"the younger of two overlapping records gives way": Cut(bind, "overlapping_winner", does_nothing)},
    "groups": {
        "a member that has given an address is final": Cut(members, "final_member", returns(None)),
        "deadlines go by the API server's clock": Cut(ServerClock, "showed", returns(None)),
    },
    "mixed": {
        "a record is copied whole": Cut(RecordStore, "copy", copies_only_the_spec),
        "owner references lead to the Machine": Cut(ConsumerCaches, "get", knows_no_vm),
        "a released address is held for its machine": Cut(holds, "is_still_in_use", returns(False)),
        "a record names its machine": Cut(holds, "keepers_for", forgets_whom_it_was_given_to),
        "a held address goes only to its own machine": Cut(machine, "may_inherit", lets_any_claim_inherit),
        "an outside resource is kept for a stale read": Cut(holds, "keep_the_outside_resource", has_no_window),
        "a vanished claim is freed with its Machine": Cut(machine, "is_in_place", returns(False)),
        "a Cluster that was paused proves nothing": Cut(machine, "may_have_been_moved", returns(False)),
    },
    "etcd": {
        "a restore is noticed": Cut(RestoreCheck, "_went_back", returns(None)),
        "lost records are written back": Cut(restore, "write_back", does_nothing),
    },
}
