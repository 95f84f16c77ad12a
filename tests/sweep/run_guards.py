"""The guards that only one kind of seeded run can miss, by that kind."""

import dataclasses

from moorage.api.claims import Address
from moorage.api.clusters import Machine
from moorage.base.clock import ServerClock
from moorage.consumers import scope, uses
from moorage.controllers import moves
from moorage.controllers.ipam import arrivals, bind, restore
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.policy import machine
from moorage.controllers.moves import Arrivals
from moorage.manager.memory import Memory
from moorage.pools.pool import Pool
from moorage.pools.withheld import GivenGateway, Role, Withholding
from moorage.records import holds
from moorage.records.saving import Saver
from moorage.runtime.restores import RestoreCheck, RestoreDetector
from moorage.runtime.revisions import FormerCache
from tests.sweep.guards import Cut, does_nothing, returns
from tests.sweep.use_guards import overlooks


def forgets_the_served(recall, signs, users):
    return recall(signs, [user for user in users if not getattr(user, "address_name", True)])


def forgets_whom_it_was_given_to(_keepers_for, record):
    return holds.keepers_of(holds.holds_of(record))


def ignores(role):
    return lambda binding, *pools: (part for part in binding(*pools) if part[0] is not role)


def without_its(field):
    return lambda count, use_scope, *rest: count(dataclasses.replace(use_scope, **{field: ()}), *rest)


def lets_a_request_pass(has_it_already, view, pool, claim, wanted):
    return bool(wanted and claim.cluster_name) or has_it_already(view, pool, claim, wanted)


def saves_nothing(save, saver, _records, _closures, evidence):
    return save(saver, [], [], evidence)


RUN_GUARDS = {
    "neighbours": {
        "a use counts in its namespace's networks": Cut(scope.UseScope, "count", without_its("networks")),
        "a use counts for the global pools that allow it": Cut(scope.UseScope, "count", without_its("shared")),
        "a use does not count for a pool that shuts it out": Cut(scope, "shuts_out", returns(False)),
        "a use that its claim backs counts only there": Cut(scope, "is_backed_by", returns(False)),
        "a Machine's address is a use": Cut(uses, "uses_of", overlooks(Machine)),
        "a pod network counts against blocks": Cut(Pool, "surrounds", returns(False)),
        "a request for one's own use passes no limit": Cut(gates, "_has_it_already", lets_a_request_pass),
        "a hosted control plane has only a port": Cut(uses, "is_hosted", returns(False)),
        "a gateway binds the network": Cut(Withholding, "binding", ignores(Role.GATEWAY)),
        "a pre-allocation binds the network": Cut(Withholding, "binding", ignores(Role.PREALLOCATED)),
        "pools that share an address share their exclusions": Cut(Withholding, "shares_with", returns(False)),
        "a carved-out pool is not affected": Cut(Withholding, "shares_with", returns(True)),
        "a gateway that was given is not given away": Cut(GivenGateway, "address", returns(None)),
    },
    "tenants": {
        "arrivals close a pool to others for a limited time": Cut(
            Arrivals, "limit_in", lambda _, arrivals, pool: 1e9 if pool in arrivals else 0
        ),
        "a quota is kept": Cut(gates, "limited", returns(None)),
    },
    "arrivals": {
        "a pool that arrives waits for its claims": Cut(Arrivals, "note", returns(None)),
        "an arrival is recalled once it is served": Cut(arrivals.ArrivalSigns, "_recall", forgets_the_served),
        "an IPAddress tells of an arrival once it is served": Cut(Address, "arrived_uids", returns([])),
        "an arrival counts from its creation": Cut(moves, "age_of", returns(0)),
    },
    "blocks": {"the younger of two overlapping records gives way": Cut(bind, "overlapping_winner", does_nothing)},
    "groups": {
        "deadlines go by the API server's clock": Cut(ServerClock, "showed", returns(None)),
    },
    "mixed": {
        "a released address is held for its machine": Cut(holds, "is_still_in_use", returns(False)),
        "a record names its machine": Cut(holds, "keepers_for", forgets_whom_it_was_given_to),
        "a vanished claim is freed with its Machine": Cut(machine, "is_in_place", returns(False)),
        "a Cluster that was paused proves nothing": Cut(machine, "may_have_been_moved", returns(False)),
    },
    "etcd": {
        "a restore is noticed": Cut(RestoreCheck, "_went_back", returns(None)),
        "lost records are written back": Cut(restore, "write_back", does_nothing),
        "the state file is read": Cut(Memory, "recall", does_nothing),
        "the state file is believed only on evidence": Cut(FormerCache, "contradiction", returns("none")),
        "the state file is kept until the write-back is done": Cut(Saver, "save_for_write_back", saves_nothing),
        "an answer that may be late is read again": Cut(RestoreDetector, "read_again", lambda _, _of, read: read()),
    },
}
