"""How work grows with size, counted in lines of Python run, so that a busy machine changes nothing."""

import json
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.addresses import Block, Holdings, SpanSet, parse_entry
from moorage.api.cluster_api import IPAddressClaim
from moorage.api.references import ClaimKey
from moorage.backends.neutron.backend import Neutron
from moorage.controllers.ipam.allocator.index import AllocationIndex, Entry, ObservedUse
from moorage.pools.collection import Pools
from moorage.pools.pool import Pool
from moorage.runtime.intern import intern
from tests.support import saved
from tests.support.pools import read


def lines_run(work):
    lines = 0

    def count(_frame, event, _argument):
        nonlocal lines
        lines += event == "line"
        return count

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(tracer)
    return lines


def test_a_48_costs_no_more_than_a_24():
    def cost(entry):
        allowed, holdings = SpanSet([parse_entry(entry)]), Holdings()

        def fill():
            for holder in range(200):
                holdings.add(holdings.first_free(allowed, 0), holder)
            holdings.free(allowed)

        return lines_run(fill)

    assert 0 < cost("2001:db8::/48") <= cost("10.0.0.0/24") * 1.01


def test_a_search_among_reserved_hosts_costs_the_same_however_many_addresses_are_taken():
    def cost(taken):
        allowed, holdings = SpanSet.of_addresses(range(0, 8000, 4)), Holdings()

        def bind():
            holdings.add(holdings.first_free(allowed, 0), "claim")

        for _ in range(taken):
            bind()
        holdings.remove(Block(8), "claim")
        return lines_run(lambda: (bind(), bind()))

    assert 0 < cost(1500) == cost(50)


def test_a_search_that_spares_blocks_costs_the_same_however_many_addresses_are_scattered():
    def cost(scattered, bound):
        allowed, holdings = SpanSet([parse_entry("10.0.0.0/12")]), Holdings()
        for number in range(scattered):
            holdings.add(Block(allowed.nth(32 * number)), "claim")

        def bind():
            holdings.add(holdings.first_free(allowed, 0, sparing=4), "claim")

        for _ in range(bound):
            bind()
        return lines_run(lambda: [bind() for _ in range(15)])

    assert 0 < cost(6000, 3000) <= 1.2 * cost(30, 150)


def test_a_search_skips_any_mixture_of_records_reservations_and_unrecorded_addresses_at_once():
    span, pool = parse_entry("10.0.0.0/16"), read("InClusterIPPool", addresses=["10.0.0.0/16"], prefix=16)

    def cost(taken):
        index = AllocationIndex(lambda _use, _network: True)
        for first in range(span.first, span.first + taken, 3):
            claim, unrecorded = ClaimKey("", "", str(first)), Block(first + 2)
            index.add(Entry("default", Block(first), str(first)))
            index.reserve("default", Block(first + 1), claim)
            index.add(Entry("default", unrecorded, ObservedUse(claim, "pool", unrecorded, annotation=False)))
        allowed = SpanSet([span])
        assert index.first_free(pool, allowed, 0) == Block(span.first + taken)
        return lines_run(lambda: index.first_free(pool, allowed, 0))

    assert cost(3000) == cost(3)


def test_one_more_of_many_identical_pools_makes_no_other_work_out_its_offer_again():
    spec = {"addresses": ["10.0.0.0/24"], "prefix": 24, "gateway": "10.0.0.1", "excludedAddresses": ["10.0.0.9"]}

    def named(name, **changes):
        pool = read("InClusterIPPool", **spec | changes)
        pool.object.metadata.name = name
        return Pool.read(pool.kind, pool.object)

    pools = Pools(named(str(number)) for number in range(300))
    for added, reached in ((named("twin"), 0), (named("odd", gateway="10.0.0.2"), 301)):
        pools[added.key] = added
        assert len(pools.edited(None, added.key)) == reached
    assert {pool.offered for pool in pools.values()} == {251}


def test_reading_a_metal3_pool_grows_in_step_with_its_entries():
    def cost(entries):
        pools = [{"subnet": f"10.{number // 256}.{number % 256}.0/24"} for number in range(entries)]
        return lines_run(lambda: read("IPPool", namePrefix="net", prefix=24, pools=pools))

    assert cost(400) < 11 * cost(40)


@pytest.mark.parametrize(
    ("kind", "field", "entry", "limit", "rest"),
    [
        ("InClusterIPPool", "addresses", "10.{}.{}.1", 4096, {"prefix": 8}),
        ("InClusterIPPool", "excludedAddresses", "10.{}.{}.1", 4096, {"prefix": 8, "addresses": ["10.0.0.0/8"]}),
        ("InClusterPrefixPool", "prefixes", "2001:db8:{}:{}::/64", 4096, {}),
        ("IPPool", "pools", {"subnet": "10.{}.{}.0/24"}, 4096, {"namePrefix": "net", "prefix": 24}),
    ],
)
def test_a_list_may_reach_its_limit_and_past_it_is_refused_unread(kind, field, entry, limit, rest):
    def pool_of(count):
        numbers = [divmod(number, 256) for number in range(count)]
        spelt = [
            json.loads(json.dumps(entry).replace("{}.{}", f"{a}.{b}").replace("{}:{}", f"{a}:{b}")) for a, b in numbers
        ]
        return lambda: read(kind, **rest, **{field: spelt})

    assert pool_of(limit)().errors == ()
    refusal = f"spec.{field}: it has {limit + 1:,} entries, and the limit is {limit:,}; split the pool"
    assert pool_of(limit + 1)().faults == refusal
    assert lines_run(pool_of(10 * limit)) < 1000


def test_a_metal3_pool_of_too_many_subnets_or_preallocations_is_refused():
    entries = [{"subnet": f"{number + 1}.0.0.0/8"} for number in range(200)]
    (fault,) = read("IPPool", namePrefix="net", prefix=24, pools=entries).errors
    assert fault.message == "spec.pools[16]: with it the pool has more than the limit of 65,536 subnets"
    names = {f"claim-{number}": "1.0.0.1" for number in range(16385)}
    (fault,) = read("IPPool", namePrefix="net", prefix=8, pools=entries[:1], preAllocations=names).errors
    assert "the limit is 16,384" in fault.message


def test_a_neutron_pool_of_too_many_floating_ips_is_refused():
    def faults(count):
        listed = [f"10.0.{number // 256}.{number % 256}" for number in range(count)]
        spec = {"identityRef": {"name": "cloud", "cloudName": "cloud"}, "preAllocatedFloatingIPs": listed}
        return Neutron.faults(msgspec.convert(spec, Neutron.spec_type))

    assert faults(4096) == []
    assert faults(4097) == [
        "spec.preAllocatedFloatingIPs: it has 4,097 entries, and the limit is 4,096; split the pool"
    ]


def test_finding_an_addresss_entry_does_not_walk_the_entries():
    def cost(entries):
        pools = [{"subnet": f"10.{number // 256}.{number % 256}.0/24"} for number in range(entries)]
        layout = read("IPPool", namePrefix="net", prefix=24, pools=pools).layout
        last = Block(layout.segments[-1].addresses.next_from(0))
        assert layout.segment_of(last) is layout.segments[-1]
        return lines_run(lambda: layout.segment_of(last))

    assert cost(400) == cost(4)


@pytest.mark.parametrize(
    "command", ["doctor", "doctor -o html", "addresses -o json", "pools -o json", "map pool-0", "who 10.0.0.1"]
)
def test_a_command_costs_in_step_with_the_sites_in_one_network(command):
    def site(number):
        source, net = saved.pool(f"pool-{number}", [f"10.0.{number}.0/28"]), f"10.0.{number}"
        node = saved.machine("node", f"{net}.1", f"{net}.2")
        objects = [source, saved.cluster(endpoint=f"{net}.3"), node, saved.leak("leak", source, f"{net}.4")]
        objects += [*saved.bound("node", source, f"{net}.1", [node]), *saved.bound("twin", source, f"{net}.1")]
        return [saved.changed(made, namespace=f"site-{number}") for made in objects]

    def cost(sites):
        objects = [made for number in range(sites) for made in site(number)]
        return lines_run(lambda: saved.on(objects, *command.split()))

    cost(1)  # fills the caches of imports and types
    few, more, most = cost(5), cost(25), cost(45)
    assert most - more < 1.1 * (more - few)


SOME_TEXT = st.sampled_from(["", "a", "b", "ab"])


@given(
    st.lists(
        st.tuples(
            SOME_TEXT, st.dictionaries(SOME_TEXT, SOME_TEXT), st.lists(SOME_TEXT, max_size=2), st.none() | st.booleans()
        )
    )
)
def test_objects_that_share_their_parts_stay_what_they_were(drawn):
    def claim(text, labels, finalizers, flag):
        owner = {"apiVersion": text, "kind": "Machine", "name": text, "uid": text, "controller": flag}
        metadata = {"name": text, "labels": labels, "finalizers": finalizers, "ownerReferences": [owner]}
        written = {"metadata": metadata, "spec": {"poolRef": {"kind": "Pool", "name": text}}}
        return msgspec.json.decode(json.dumps(written), type=IPAddressClaim)

    assert [intern(claim(*each)) for each in drawn] == [claim(*each) for each in drawn]
    for each in drawn:
        pairs = [(intern(claim(*each)), intern(claim(*each))) for _ in range(2)]
        assert any(first.spec is second.spec for first, second in pairs), "the table may be emptied once"
