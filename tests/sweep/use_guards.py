"""The guards that keep an address in use from other claims. The simulator's runs with machines must miss each."""

from moorage.consumers import uses
from moorage.controllers.ipam import lost_claims, release
from moorage.controllers.ipam.policy import in_use
from moorage.controllers.ipam.use_tracker import UseTracker
from tests.sweep.guards import Cut

USE_GUARDS = {
    "uses enter the allocation index": Cut(UseTracker._networks_of, "return uses.", "return set() and uses."),
    "an endpoint is a use": Cut(uses.uses_of, "[each.endpoint]", "[]"),
    "a Machine's address is a use": Cut(uses.uses_of, "each.addresses", "[]"),
    "what a Metal3Data rendered is a use": Cut(uses.uses_of_data, "DATA, rendered", "DATA, []"),
    "a request does not get another's use": Cut(in_use.anothers_use, "if use not in own", "if False"),
    "a released address rests for the window": Cut(release.release, "state.settings.stale_read_window", "0"),
    "a Metal3Data's claim needs the window": Cut(in_use.needs_stale_read_window, "claim.MAY_BE_READ_STALE", "False"),
    "a successor inherits the resting address": Cut(in_use.inheritance, "if reusable_at and", "if False and"),
    "a claim that is made again gets its machine's address": Cut(in_use.has_own_use, "use.block == block", "False"),
    "an orphan is kept while its machine lives": Cut(in_use.is_still_needed, "each.uid in kept_for", "False"),
    "a Metal3Data is given a claim": Cut(lost_claims.reconcile_metal3_data, "data is None", "True"),
    "a record tells what an unread Secret holds": Cut(
        lost_claims._unclaimed, "state.cannot_read_secrets(data.namespace)", "False"
    ),
}
