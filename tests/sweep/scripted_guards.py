"""The guards that few seeds miss, since another guard mostly stands in. Each names a simulator test that misses it.

As a plugin of pytest, this cuts out the guard that the variable CUT_GUARD names.
"""

import os
from collections import defaultdict

import pytest
from msgspec.structs import replace

from moorage.addresses import SpanSet
from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.vsphere import VM
from moorage.controllers.ipam import restore_ranges
from moorage.controllers.ipam.allocator import members
from moorage.controllers.ipam.outside import lost_shares, recover
from moorage.controllers.shared_ranges import controller as range_controller
from moorage.controllers.shared_ranges.giving_back import GivingBack
from moorage.records import holds
from moorage.records.store import RecordStore
from tests.sweep.guards import Cut, does_nothing, returns
from tests.sweep.home_guards import SCRIPTED_HOME_GUARDS


def copies_only_the_spec(copy, store, record, *rest):
    return copy(store, replace(record, metadata=replace(record.metadata, annotations={})), *rest)


def knows_no_vm(get, caches, kind, *name):
    return None if kind == VM else get(caches, kind, *name)


def has_no_window(_keep_the_outside_resource, standing):
    return holds.keep_the_claims_resources(standing)


async def believes_the_cache(_judge, _giving_back, _name, shares):
    return shares


async def finds_nothing_occupied(withdraw, *arguments):
    await withdraw(*arguments)
    return defaultdict(SpanSet)


SCRIPTED_GUARDS = {
    "a share is judged by the API server's records": (
        Cut(GivingBack, "occupied_after_withdrawal", finds_nothing_occupied),
        "tests/shares/test_giving_back.py::test_a_share_is_put_back_if_the_watch_has_yet_to_show_a_bind_in_it",
    ),
    "a share is withdrawn once more after its claim is deleted": (
        Cut(GivingBack, "judged_after_deletion", believes_the_cache),
        "tests/shares/test_giving_back.py::test_a_late_request_does_not_list_a_share_that_has_gone_back",
    ),
    "a deleted SharedRange leaves its range closed": (
        Cut(range_controller, "leave_closed", does_nothing),
        "tests/shares/test_giving_back.py::test_deleting_it_leaves_the_range_closed_and_its_live_share_taken",
    ),
    "a share that the parent has lost gives nothing new": (
        Cut(lost_shares, "is_marked", returns(False)),
        "tests/shares/test_gaps.py::test_a_lost_share_gives_nothing_new_until_it_is_claimed_again",
    ),
    "a share from a backup is looked up at the parent": (
        Cut(recover, "may_have_gone_back", returns(False)),
        "tests/shares/test_backups.py",
    ),
    "a restore of etcd brings back no share": (
        Cut(restore_ranges, "withdraw_again", does_nothing),
        "tests/shares/test_etcd_restore.py::test_a_share_that_was_taken_out_by_hand_does_not_come_back",
    ),
    "an outside resource is kept for a stale read": (
        Cut(holds, "keep_the_outside_resource", has_no_window),
        "tests/contract/test_release_holds.py::test_an_outside_system_gets_its_address_back_when_the_window_ends",
    ),
    "a member that has given an address is final": (
        Cut(members, "final_member", returns(None)),
        "tests/groups/test_stability.py",
    ),
    "a record is copied whole": (
        Cut(RecordStore, "copy", copies_only_the_spec),
        "tests/contract/test_kept_addresses.py",
    ),
    "owner references lead to the Machine": (
        Cut(ConsumerCaches, "get", knows_no_vm),
        "tests/contract/test_kept_addresses.py",
    ),
    **SCRIPTED_HOME_GUARDS,
}


@pytest.fixture(autouse=True)
def _without_the_guard(monkeypatch):
    cut, _ = SCRIPTED_GUARDS[os.environ["CUT_GUARD"]]
    cut.cut_out(monkeypatch)
