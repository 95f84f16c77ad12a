"""The guards that keep an address in use from other claims. The simulator's runs with machines must miss each."""

from moorage.api.clusters import Cluster
from moorage.consumers import metal3, uses
from moorage.consumers.scope import UseScope
from moorage.controllers.ipam.allocator import candidates, gates
from moorage.controllers.ipam.policy import existing, machine, ownership
from moorage.controllers.metal3_claims import claims
from moorage.records import holds
from tests.sweep.guards import Cut, does_nothing, returns


def overlooks(kind):
    return lambda uses_of, subject, *machines: [] if isinstance(subject, kind) else uses_of(subject, *machines)


def has_no_window(left_by, departure, record, terms):
    return left_by(departure, record, terms._replace(stale_read_window=0))


def lets_any_claim_inherit(_may_inherit, _view, claim, record):
    return holds.can_pass_to(record, claim.key) or holds.can_pass_to_its_user(record)


USE_GUARDS = {
    "uses enter the allocation index": Cut(UseScope, "count", returns([])),
    "an endpoint is a use": Cut(uses, "uses_of", overlooks(Cluster)),
    "what a Metal3Data rendered is a use": Cut(uses, "uses_of_data", returns([])),
    "a request does not get another's use": Cut(ownership, "anothers_use", returns(None)),
    "a released address rests for the window": Cut(holds, "left_by", has_no_window),
    "a Metal3Data's claim needs the window": Cut(metal3, "may_be_read_stale", returns(False)),
    "a successor inherits the resting address": Cut(candidates, "inheritance", returns((None, None))),
    "a claim that is made again gets its machine's address": Cut(existing, "is_same_machine", returns(False)),
    "an orphan is kept while its machine lives": Cut(holds.Hold, "has_a_keeper", returns(False)),
    "a held address goes only to its own machine": Cut(machine, "may_inherit", lets_any_claim_inherit),
    "a Metal3Data is given a claim": Cut(claims.ClaimMaker, "reconcile", does_nothing),
    "a record tells what an unread Secret holds": Cut(claims, "recorded_for", returns(None)),
    "a pool waits for a Secret that alone shows an address": Cut(gates, "unread_renderings", returns(None)),
}
