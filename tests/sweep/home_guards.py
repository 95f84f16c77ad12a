"""The guards that keep one home for each range, and its shares apart."""

from moorage.controllers.ipam import restore_ranges
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.homes import (
    accept,
    departures,
    endpoints,
    offers,
    reconciler,
    signs,
    steps,
)
from moorage.controllers.ipam.policy import gc as gc_policy
from moorage.controllers.shared_ranges import controller, listing, shares
from moorage.pools import sharing
from moorage.records import withdrawal
from moorage.sharing import grants, holding, new_home, returning
from tests.sweep.guards import Cut, does_nothing, returns


async def only_forgets(_give_up, state, handover, _cause):
    await state.handovers.delete(handover)


async def keeps_nothing_back(_withdraw, store, _pool, network, addresses):
    return [record for record in await store.listed(network) if record.block and addresses.meets(record.block.span)]


async def looks_at_no_record(withdraw, *arguments):
    await withdraw(*arguments)
    return []


HOME_GUARDS = {
    "a SharedRange closes its pools": Cut(sharing, "sharing_of", returns(sharing.UNSHARED)),
    "a range that has left is closed": Cut(departures, "give_up", only_forgets),
    "an arrival from another home closes the range": Cut(steps, "close", does_nothing),
    "a pivot makes the target the home": Cut(accept, "may_accept", returns(False)),
    "the next home holds what stayed": Cut(accept, "hold_what_stayed", does_nothing),
    "an endpoint that moved is held": Cut(endpoints, "hold", does_nothing),
    "a share that is returned is unlisted first": Cut(grants, "unlist_there", does_nothing),
    "a new home holds what the old one has": Cut(holding, "place", does_nothing),
    "a share that was not returned stays held": Cut(gc_policy, "is_lent", returns(False)),
}

_HOMES, _RACES = "tests/moving/test_homes.py::test_", "tests/moving/test_offer_races.py::test_"
_OFFERS, _CLOSED = "tests/moving/test_offers.py::test_", "tests/moving/test_closed_ranges.py::test_"
_RETURNING, _TAKING_ALL = "tests/sharing/test_returning.py::test_", "tests/sharing/test_taking_all.py::test_"
_GIVING_BACK, _ETCD = "tests/shares/test_giving_back.py::test_", "tests/shares/test_etcd_restore.py::test_"

SCRIPTED_HOME_GUARDS = {
    "a bind amends the offer first": (
        Cut(steps, "cover", does_nothing),
        _OFFERS + "a_bind_in_another_namespace_withdraws_the_offer_first",
    ),
    "a paused carrier is not written to": (
        Cut(offers, "is_frozen", returns(False)),
        _OFFERS + "a_claim_that_is_made_during_a_pivot_gets_nothing_on_the_source",
    ),
    "an old offer opens nothing": (
        Cut(accept, "may_accept", returns(True)),
        _HOMES + "a_trip_through_a_cluster_that_has_the_pools_from_git_opens_no_range",
    ),
    "an address that is free on arrival shows another home": (
        Cut(signs, "is_unexpected", returns(False)),
        _RACES + "a_pool_gives_nothing_while_its_shared_range_cannot_be_made",
    ),
    "a pool is closed until its SharedRange is made": (
        Cut(gates, "unjudged", returns(None)),
        _RACES + "a_pool_gives_nothing_while_its_shared_range_cannot_be_made",
    ),
    "a Cluster tells of the source's global ranges": (
        Cut(signs, "is_anothers", returns(False)),
        _HOMES + "a_global_pool_of_which_no_claim_moves_stays_its_homes",
    ),
    "a closed range grows with its pools": (
        Cut(reconciler, "widen", does_nothing),
        _CLOSED + "no_edit_of_the_pool_opens_it_in_either_cluster",
    ),
    "a pool from another home closes its range": (
        Cut(steps, "close_for_a_pool", does_nothing),
        _RACES + "a_pool_that_is_deleted_soon_after_it_came_leaves_its_range_closed",
    ),
    "a bind looks for the pool that carries the offer": (
        Cut(offers, "to_look_at", lambda _, *arguments: offers.uncovering(*arguments)),
        _RACES + "a_claim_after_the_move_gets_nothing_from_an_operator_that_has_yet_to_see_the_pool_leave",
    ),
    "a pool that went during the bind gives nothing": (
        Cut(steps, "require_a_pool", returns(None)),
        _RACES + "a_claim_gets_nothing_from_a_pool_that_is_seen_to_have_left_during_its_bind",
    ),
    "an offer stays on a pool that may have been copied": (
        Cut(reconciler, "is_beside_a_move", returns(False)),
        _RACES + "an_offer_stays_on_a_pool_while_a_cluster_beside_it_is_paused",
    ),
    "a pending record is held if its claim was moved": (
        Cut(gc_policy, "may_have_left_with_its_claim", returns(False)),
        _RACES + "an_address_is_held_if_its_claim_is_moved_before_its_record_is_bound",
    ),
    "a pool that a Cluster says is another's gives nothing": (
        Cut(gates, "listed_elsewhere", returns(None)),
        _RACES + "a_pool_from_git_gives_nothing_once_a_cluster_has_come_from_its_home",
    ),
    "an offer is turned down once its claims have begun to move on": (
        Cut(accept, "has_begun_to_move_on", returns(False)),
        _RACES + "an_offer_frees_nothing_that_a_failed_move_has_taken_onward",
    ),
    "claims that went unreleased show a move": (
        Cut(departures, "has_lost_claims", does_nothing),
        "tests/moving/test_endpoints.py::test_it_is_held_if_the_operator_was_down_for_the_move",
    ),
    "a pool waits until a departed endpoint is judged": (
        Cut(gates, "departed_endpoint", returns(None)),
        "tests/moving/test_endpoints.py::test_it_is_held_if_the_operator_was_down_for_the_move",
    ),
    "a withdrawal stops an operator whose watch lags": (
        Cut(withdrawal, "withdraw", keeps_nothing_back),
        _RETURNING + "a_bind_that_reads_no_shared_range_gives_nothing_from_a_returned_share",
    ),
    "a withdrawal reports a bind that the watch has not shown": (
        Cut(withdrawal, "withdraw", looks_at_no_record),
        _GIVING_BACK + "a_share_is_put_back_if_the_watch_has_yet_to_show_a_bind_in_it",
    ),
    "what went on to a third cluster stays held": (
        Cut(returning, "_pass_holds", does_nothing),
        _RETURNING + "what_went_on_to_a_third_cluster_stays_held_until_that_returns_it",
    ),
    "only the home gives up a range": (
        Cut(new_home, "_require_the_home", lambda _, pair: pair.here.shared_ranges[0]),
        _TAKING_ALL + "a_former_home_is_not_taken_for_the_home",
    ),
    "a share that was passed on keeps its claim while the new home uses it": (
        Cut(returning, "is_needless", returns(True)),
        _TAKING_ALL + "a_share_that_was_passed_on_to_the_new_home_goes_back_once_that_has_left_it",
    ),
    "a range is not taken from a cluster that has yet to accept it": (
        Cut(new_home, "_require_no_offer_to_accept", returns(None)),
        _TAKING_ALL + "a_range_is_not_taken_from_a_cluster_that_has_yet_to_accept_it",
    ),
    "a share is unlisted before it goes back to its parent": (
        Cut(listing, "unlist", does_nothing),
        _GIVING_BACK + "a_late_request_does_not_list_a_share_that_has_gone_back",
    ),
    "a share with an address in it does not go back": (
        Cut(shares, "is_an_occupant", returns(False)),
        _GIVING_BACK + "a_share_stays_while_an_address_in_it_is",
    ),
    "a deleted SharedRange leaves its range closed": (
        Cut(controller, "leave_closed", does_nothing),
        _GIVING_BACK + "deleting_it_leaves_the_range_closed_and_its_live_share_taken",
    ),
    "a SharedRange that a restore of etcd took is made again": (
        Cut(restore_ranges, "make_again", does_nothing),
        _ETCD + "a_range_that_was_closed_after_the_backup_is_closed_again",
    ),
    "a share that a restore of etcd brought back is withdrawn again": (
        Cut(restore_ranges, "withdraw_again", does_nothing),
        _ETCD + "a_share_that_was_taken_out_by_hand_does_not_come_back",
    ),
    "a claim that a restore of etcd brought back does not list a returned address": (
        Cut(restore_ranges, "end_reuse", does_nothing),
        _ETCD + "an_address_that_a_move_brought_is_reused_only_if_its_home_still_holds_it",
    ),
}
