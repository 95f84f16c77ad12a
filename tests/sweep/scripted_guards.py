"""The guards that few seeds miss, since another guard mostly stands in. Each names a simulator test that misses it.

As a plugin of pytest, this cuts out the guard that the variable CUT_GUARD names.
"""

import os

import pytest
from msgspec.structs import replace

from moorage.consumers.caches import ConsumerCaches
from moorage.consumers.vsphere import VM
from moorage.controllers.ipam.allocator import members
from moorage.records import holds
from moorage.records.store import RecordStore
from tests.sweep.guards import Cut, returns


def copies_only_the_spec(copy, store, record, *rest):
    return copy(store, replace(record, metadata=replace(record.metadata, annotations={})), *rest)


def knows_no_vm(get, caches, kind, *name):
    return None if kind == VM else get(caches, kind, *name)


def has_no_window(_keep_the_outside_resource, standing):
    return holds.keep_the_claims_resources(standing)


SCRIPTED_GUARDS = {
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
}


@pytest.fixture(autouse=True)
def _without_the_guard(monkeypatch):
    cut, _ = SCRIPTED_GUARDS[os.environ["CUT_GUARD"]]
    cut.cut_out(monkeypatch)
