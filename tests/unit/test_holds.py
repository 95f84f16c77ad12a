"""Holds come back from a record as they were stored, and each ends when its reason says."""

import itertools

import pytest

from moorage.api.meta import Departure
from moorage.api.records import AddressRecord, RecordSpec, RecordState
from moorage.api.references import Assignment, ClaimKey, PoolKey
from moorage.kube.objects import ObjectMeta
from moorage.records import holds
from moorage.records.holds import Hold, Reason, Surroundings, Terms

NOW, CLAIM = 1_800_000_000, ClaimKey("IPAddressClaim", "site", "nic")
TERMS = Terms(NOW, reuse_delay=30, stale_read_window=60, orphan_grace=900, keepers=frozenset({"machine"}))


def spec_of(claim, state=RecordState.BOUND):
    pool = PoolKey("ipam.cluster.x-k8s.io", "InClusterIPPool", "site", "pool")
    return RecordSpec.of(claim, "uid", pool, "default", Assignment(claim.name, "10.0.0.10", 24), state)


def record_with(*standing):
    spec, annotations = holds.stored(spec_of(CLAIM), standing, NOW)
    return AddressRecord(ObjectMeta(annotations=annotations), spec)


def bound(*carried):
    return AddressRecord(ObjectMeta(annotations=holds.annotations_for(carried, NOW)), spec_of(CLAIM))


def lost_to(name):
    return Hold(Reason.LOST_IN_RESTORE, holder=spec_of(CLAIM._replace(name=name), RecordState.STRANDED))


@pytest.mark.parametrize(
    ("departure", "is_read_stale", "lost"),
    list(itertools.product([None, Departure.MOVED, Departure.FORCED, Departure.DELETED], [False, True], [0, 1])),
)
def test_what_a_departure_leaves_is_read_back_whole(departure, is_read_stale, lost):
    left = holds.left_by(departure, bound(*[lost_to("other")][:lost]), TERMS._replace(is_read_stale=is_read_stale))
    assert left
    read = holds.holds_of(record_with(*left))
    dated = [hold._replace(since=NOW) if hold.reason is Reason.MOVED else hold for hold in left]
    assert sorted(read, key=str) == sorted(dated, key=str)


@pytest.mark.parametrize("reason", [reason for reason in Reason if reason.lasts.name != "UNTIL_A_PERSON_ACTS"])
def test_a_hold_that_needs_no_person_ends(reason):
    hold = Hold(reason, NOW + 10, frozenset({"machine"}))
    assert hold.stands(Surroundings(NOW, has_lost_its_outside_pool=False, is_in_use=False, exists=lambda _: False))
    assert not hold.stands(
        Surroundings(NOW + 10, has_lost_its_outside_pool=True, is_in_use=False, exists=lambda _: False)
    )


@pytest.mark.parametrize("is_read_stale", [False, True])
def test_a_release_under_a_running_machine_is_read_back_whole(is_read_stale):
    terms = TERMS._replace(running=TERMS.keepers, is_read_stale=is_read_stale)
    left = holds.left_by(Departure.DELETED, bound(lost_to("other")), terms)
    assert left[0] == Hold(Reason.STILL_IN_USE, kept_for=TERMS.keepers, since=NOW)
    assert holds.holds_of(record_with(*left)) == left


def test_every_hold_must_allow_an_heir():
    resting = Hold(Reason.REUSE_DELAY, NOW + 30), Hold(Reason.STALE_READ, NOW + 60)
    assert holds.inherited_in(record_with(*resting), NOW) == 30
    assert holds.inherited_in(record_with(resting[0]), NOW) is None
    assert holds.inherited_in(record_with(*resting, lost_to("nic")), NOW) is None
    assert holds.can_pass_to(record_with(*resting, lost_to("nic")), CLAIM)
    assert not holds.can_pass_to(record_with(*resting, lost_to("other")), CLAIM)
    assert not holds.can_pass_to(record_with(Hold(Reason.MOVED)), CLAIM)
