"""Converting pools loses nothing, and fails on nothing."""

import json

from hypothesis import given
from hypothesis import strategies as st

from moorage.api import keys
from moorage.api.conversion import convert

OLD, NEW = "ipam.cluster.x-k8s.io/v1alpha1", "ipam.cluster.x-k8s.io/v1alpha2"
TEXT = st.sampled_from(["", "10.0.0.1", "10.0.0.9", "10.0.0.0/24", "10.0.0.0/32", "fd00::/64", "nonsense"])
SHARED = {"addresses": st.lists(TEXT, max_size=2), "prefix": st.integers(0, 128), "gateway": TEXT}
OLD_SPECS = st.fixed_dictionaries({}, optional=SHARED | {"subnet": TEXT, "start": TEXT, "end": TEXT})
NEWER = {
    "excludedAddresses": st.lists(TEXT, max_size=2),
    "allocateReservedIPAddresses": st.booleans(),
    "addressReuseGracePeriodSeconds": st.integers(0, 99),
}
NEW_SPECS = st.fixed_dictionaries({}, optional=SHARED | NEWER)
JUNK = st.recursive(st.none() | st.integers() | TEXT, lambda inner: st.lists(inner, max_size=2), max_leaves=3)


def meaning(spec):
    return {name: value for name, value in spec.items() if value}


def pool(version, spec, **annotations):
    return {"apiVersion": version, "metadata": {"name": "pool", "annotations": {"a": "b", **annotations}}, "spec": spec}


@given(OLD_SPECS)
def test_an_old_pool_reads_back_as_written(spec):
    back = convert(convert(pool(OLD, spec), NEW), OLD)
    assert (meaning(back["spec"]), back["metadata"]) == (meaning(spec), pool(OLD, spec)["metadata"])


@given(NEW_SPECS)
def test_a_new_pool_survives_a_write_through_the_old_version(spec):
    assert convert(convert(pool(NEW, spec), OLD), NEW) == pool(NEW, spec)


@given(OLD_SPECS, NEW_SPECS)
def test_a_later_edit_outranks_the_form_that_was_first_written(first, edited):
    stored = convert(pool(OLD, first), NEW) | {"spec": edited}
    assert meaning(convert(convert(stored, OLD), NEW)["spec"]) == meaning(edited)


@given(JUNK)
def test_forged_annotations_put_nothing_unreadable_into_a_pool(junk):
    forged = json.dumps(dict.fromkeys(NEWER, junk) | {"spec": {"subnet": junk, "unknown": 1}})
    annotations = {keys.NEWER_FIELDS: forged, keys.CONVERSION_DATA: forged}
    assert convert(pool(NEW, {"prefix": 8}, **annotations), OLD)["spec"] == {"prefix": 8}
    spec = convert(pool(OLD, {}, **annotations), NEW)["spec"]
    assert all(isinstance(each, str) for each in spec.get("excludedAddresses", []))
    assert spec.get("addressReuseGracePeriodSeconds", 0) >= 0
    assert "allocateReservedIPAddresses" not in spec
