"""The largest free block, the use by cluster, drained pools, and the filters of `addresses`."""

import random

import pytest
import yaml

from moorage.addresses import Span, SpanSet
from moorage.audit import HolderTable
from moorage.audit.views.usage import usage_of
from moorage.base.failure import Failure
from tests.support import saved, tester
from tests.support.saved import as_json, block, bound, changed, cluster, machine, on, pool, reservation
from tests.support.tester import CLUSTER_LABEL, KEY

POOL = saved.served(pool(addresses=["10.0.0.64/26"]))


def first_pool(objects):
    return next(each for each in on(objects, "pools", read=as_json)["pools"] if each["name"] == "pool")


def with_pods(cidr):
    made = cluster()
    return made | {"spec": made["spec"] | {"clusterNetwork": {"pods": {"cidrBlocks": [cidr]}}}}


def test_the_largest_block_of_a_set_is_the_largest_of_its_blocks():
    dice = random.Random(1)
    for _ in range(500):
        firsts = (dice.randrange(200) for _ in range(dice.randrange(4)))
        addresses = SpanSet(Span(first, first + dice.randrange(70)) for first in firsts)
        assert addresses.largest_block() == max(addresses.blocks(), key=lambda each: each.host_bits, default=None)


@pytest.mark.parametrize(
    ("objects", "largest"),
    [
        ([POOL], "10.0.0.64/26"),
        ([POOL, *bound("a", POOL, "10.0.0.70"), *bound("b", POOL, "10.0.0.100")], "10.0.0.80/28"),
        ([POOL, reservation(["10.0.0.70"])], "10.0.0.96/27"),
        ([POOL, saved.record("a", POOL, "10.0.0.70", "Resting")], "10.0.0.96/27"),
        ([POOL, *saved.share(POOL, "10.0.0.96/28")], "10.0.0.64/27"),
        ([POOL, saved.shared_range(shares=["10.0.0.80/29"])], "10.0.0.80/29"),
        ([POOL, pool("twin", ["10.0.0.64/26"], excludedAddresses=["10.0.0.70"])], "10.0.0.96/27"),
        ([POOL, with_pods("10.0.0.64/28")], "10.0.0.96/27"),
        ([POOL, with_pods("10.0.0.64/27"), *block("a", POOL, "10.0.0.96/27")], "10.0.0.64/32"),
        ([POOL, *block("a", POOL, "10.0.0.64/26")], None),
        ([pool(addresses=["2001:db8::/32"], prefix=32)], "2001:db8:8000::/33"),
    ],
)
def test_the_largest_free_block_leaves_out_all_that_the_allocator_does(objects, largest):
    assert first_pool(objects)["largestFreeBlock"] == largest
    shown = on(objects, "pools").stdout.splitlines()[1].split()[-1]
    assert shown == (f"/{largest.partition('/')[2]}" if largest else "none")


@pytest.mark.simulated
@pytest.mark.parametrize("seed", range(4))
async def test_a_claim_gets_the_largest_free_block_and_none_gets_a_larger(site, user, operator, seed):
    dice = random.Random(seed)
    gateway, excluded, reserved, drained, used, theirs = (f"10.0.0.{n}" for n in dice.sample(range(1, 255), 6))
    await user.reserve(reserved)
    draining = {"annotations": {KEY + "draining": drained}}
    source = await user.pool("pool", "10.0.0.0/24", draining, gateway=gateway, excludedAddresses=[excluded])
    pods = {"pods": {"cidrBlocks": [f"10.0.0.{dice.randrange(1, 15) * 16}/28"]}}
    await user.create(
        "Cluster", "edge", spec={"controlPlaneEndpoint": {"host": used, "port": 1}, "clusterNetwork": pods}
    )
    await user.bind("theirs", await user.pool("twin", theirs))
    for number in range(6):
        await site.rest()
        (usage,) = [each for each in usage_of(HolderTable(await user.snapshot())) if each.pool.name == "pool"]
        length = usage.largest_free.prefix_length
        await user.claim("larger", source, tester.block(length - 1))
        await site.rest()
        assert await user.address_of("larger") is None
        await user.release("larger")
        first = usage.largest_free.cidr.partition("/")[0]
        assert await user.bind(f"b{number}", source, tester.block(length, first)) == first


def draining(entries, used):
    source = pool(addresses=["10.0.0.1-10.0.0.31"], metadata={"annotations": {KEY + "draining": entries}})
    group = saved.saved(saved.CLUSTER_API, "MachineDeployment", "md", spec={"replicas": len(used)})
    nodes = [machine(f"m{n}", metadata=saved.saved("", "", f"m{n}", [group])["metadata"]) for n in used]
    claims = (bound(f"c{n}", source, f"10.0.0.{n}", [node]) for n, node in zip(used, nodes, strict=True))
    return [source, group, *nodes, *(each for pair in claims for each in pair)]


@pytest.mark.parametrize(("entries", "others"), [("10.0.0.0/27", []), ("10.0.0.1-10.0.0.30", [["10.0.0.31"]])])
def test_a_drained_pool_is_not_called_full(entries, others):
    objects = [*draining(entries, range(1, 8)), reservation(*others)]
    for command in (["pools"], ["doctor", "-o", "html"]):
        text = on(objects, *command).stdout.rpartition("</style>")[2]
        assert ("100%" in text, "Add addresses" in text) == (False, False)
        assert "It is being drained, and claims still have 7." in text
    assert first_pool(objects).items() >= {"total": 31, "used": 7, "free": 0, "draining": 7}.items()
    steps = {each["code"]: each["fix"] for each in on(objects, "doctor", read=as_json)["findings"]}
    assert steps["RolloutWouldStall"].startswith("Name another pool")
    assert "PoolNearlyFull" not in steps


def test_a_pool_that_is_partly_drained_is_as_full_as_its_other_part():
    text = on(draining("10.0.0.1-10.0.0.21", [1, 22, 23]), "pools").stdout
    assert " 20%" in text
    assert "21 of its addresses are being drained, and claims still have 1." in text


def fleet():
    lan, theirs = saved.global_pool(), saved.saved("ipam.example.com/v1", "ExamplePool", "theirs", spec={})
    node, of_edge = machine("node"), {"labels": {CLUSTER_LABEL: "edge"}}
    waiting = changed(bound("late", lan, "")[0], **of_edge) | {"status": {}}
    far = [changed(each, namespace="site-b", **of_edge) for each in bound("far", lan, "10.0.0.3")]
    return [
        *(lan, node, cluster(), cluster("idle"), waiting, *far, reservation(["10.0.0.9", "nas"], ["10.5.0.1"])),
        *bound("node-0", lan, "10.0.0.2", [node]),
        *bound("node-1", theirs, "10.7.0.2", [node]),
        *block("lb", lan, "10.0.0.16/29", **of_edge),
        *saved.share(lan, "10.0.0.32/28", "branch"),
        saved.leak("old", lan, "10.0.0.4"),
    ]


def test_the_use_by_cluster_adds_up_to_each_pools():
    found = on(fleet(), "pools", "--by-cluster", read=as_json)
    assert [(each["pool"]["name"], *list(each.values())[1:]) for each in found["clusters"]] == [
        ("lan", "site-a", None, "branch", 16, 0, 0),
        ("lan", "site-a", "edge", None, 9, 0, 1),
        ("lan", "site-b", "edge", None, 1, 0, 0),
        ("lan", "site-a", None, None, 0, 1, 0),
        ("theirs", "site-a", "edge", None, 1, 0, 0),
    ]
    assert [found["pools"][0][name] for name in ("used", "held", "waiting")] == [26, 1, 1]
    assert yaml.safe_load(on(fleet(), "pools", "--by-cluster", "-o", "yaml").stdout) == found
    assert found.pop("clusters")
    assert on(fleet(), "pools", read=as_json) == found
    lines = on(fleet(), "pools", "--by-cluster", "-n", "site-b").stdout.split("\n\n")[1].splitlines()
    assert [line.split() for line in lines[1:]] == [["GlobalInClusterIPPool/lan", "site-b", "edge", "1", "0", "0"]]


@pytest.mark.parametrize(
    ("flags", "listed"),
    [
        ("--pool lan", "0.0.2 0.0.3 0.0.4 0.0.9 0.0.16/29 0.0.32/28"),
        ("--pool globalinclusterippools/lan -n site-b", "0.0.3 0.0.9"),
        ("--pool ExamplePool/theirs", "7.0.2"),
        ("--cluster edge -n site-a", "0.0.2 0.0.16/29 7.0.2"),
        ("--cluster edge -n site-a --pool theirs", "7.0.2"),
        ("--cluster branch", "0.0.32/28"),
        ("--cluster idle --pool theirs", ""),
    ],
)
def test_addresses_narrows_its_list(flags, listed):
    rows = on(fleet(), "addresses", *flags.split(), read=as_json)["addresses"]
    assert [row["address"].removeprefix("10.") for row in rows] == listed.split()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--pool typo", "no pool is called 'typo'"),
        ("--pool=", "no pool is called ''"),
        ("--pool theirs -n site-b", "no pool is called 'theirs' in the namespace site-b"),
        ("--cluster typo", "no cluster is called 'typo'"),
        ("--cluster idle -n site-b", "in the namespace site-b"),
        ("--cluster edge", "site-a, site-b; give -n"),
    ],
)
def test_a_filter_that_names_nothing_or_two_things_is_refused(flags, cause):
    with pytest.raises(Failure, match=cause):
        on(fleet(), "addresses", *flags.split())
