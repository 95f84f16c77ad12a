"""pools, map and who."""

import json
import random

import pytest

from moorage.failure import Failure
from tests.support.saved import IPAM, as_json, bound, leak, listed, pool, run, saved

POOL = pool(
    addresses=["10.0.0.0/25", "10.0.0.192/26"],
    gateway="10.0.0.1",
    metadata={"annotations": {"ipam.moorage.dev/draining": "10.0.0.224/27"}},
)
TWIN = pool("twin", ["10.0.0.64/30"])
CLUSTER = saved("cluster.x-k8s.io/v1beta2", "Cluster", "edge")
MACHINE = saved("cluster.x-k8s.io/v1beta2", "Machine", "worker-1", [CLUSTER])
VM = saved("infrastructure.cluster.x-k8s.io/v1beta1", "VSphereVM", "vm-1", [MACHINE])
OBJECTS = [
    *(POOL, TWIN, CLUSTER, MACHINE, VM),
    *bound("node", POOL, "10.0.0.2", [VM]),
    *bound("one", POOL, "10.0.0.3"),
    *bound("two", POOL, "10.0.0.3"),
    *bound("theirs", TWIN, "10.0.0.64"),
    leak("leak", POOL, "10.0.0.4"),
]


def on(objects, *arguments, read=run):
    return read(*arguments, "--from", "-", stdin=json.dumps(listed(objects)))


def test_pools_shows_the_use_of_each():
    header, first, _ = (line.split() for line in on(OBJECTS, "pools").stdout.splitlines())
    assert header[-5:] == ["TOTAL", "USED", "HELD", "FREE", "WAITING"]
    assert first[-7:] == ["[###.................]", "18%", "189", "3", "1", "154", "0"]
    assert on(OBJECTS, "pools", read=as_json)["pools"][1].items() >= {"name": "twin", "used": 1, "free": 3}.items()


def test_the_map_of_a_slash_24_tells_every_state_apart_without_colour():
    lines = on(OBJECTS, "map", "pool").stdout.splitlines()
    assert lines[2:10] == [
        "10.0.0.0    -G#!L... ........ ........ ........",
        "10.0.0.32   ........ ........ ........ ........",
        "10.0.0.64   o....... ........ ........ ........",
        "10.0.0.96   ........ ........ ........ ........",
        "...         not handed out",
        "10.0.0.192  ........ ........ ........ ........",
        "10.0.0.224  dddddddd dddddddd dddddddd ddddddd-",
        "",
    ]
    assert ". free 154" in lines[10]
    assert on(OBJECTS, "map", "pool", read=as_json)["ranges"][3] == {
        "first": "10.0.0.4",
        "last": "10.0.0.4",
        "state": "leaked",
    }


def test_the_map_of_a_slash_64_leaves_out_what_is_free_and_zooms_out_when_use_is_scattered():
    wide, dice = pool("wide", ["2001:db8::/64"], 64), random.Random(1)
    packed = on([wide, *bound("a", wide, "2001:db8::1"), *bound("b", wide, "2001:db8::2")], "map", "wide").stdout
    assert "2001:db8::" in packed
    assert "-##....." in packed
    assert "1.8e19 free" in packed
    scattered = [
        each for n in range(500) for each in bound(f"n{n}", wide, f"2001:db8::{dice.getrandbits(16):x}:0:0:{n:x}")
    ]
    lines = on([wide, *scattered], "map", "wide").stdout.splitlines()
    assert (len(lines) < 60, max(map(len, lines)) <= 80, "+" in lines[5]) == (True, True, True)
    assert "Each mark is a /74" in lines[-1]


def test_the_map_of_a_prefix_pool_has_one_mark_for_each_block():
    blocks = saved(f"{IPAM}/v1alpha2", "InClusterPrefixPool", "blocks", spec={"prefixes": ["2001:db8::/60"]})
    assert (
        "2001:db8::  .#...... ........ -------- --------"
        in on([blocks, *bound("a", blocks, "2001:db8:0:1::")], "map", "blocks").stdout
    )


def test_a_pool_that_is_missing_or_ambiguous_is_named():
    namesake = POOL | {"metadata": POOL["metadata"] | {"namespace": "site-b"}}
    for name, cause in (("typo", "no pool"), ("pool", "give -n")):
        with pytest.raises(Failure, match=cause):
            on([POOL, namesake], "map", name)
    assert "site-b/pool" in on([POOL, namesake], "map", "inclusterippool/pool", "-n", "site-b").stdout


def test_who_follows_the_owners_to_the_machine_and_cluster():
    (holder,) = on(OBJECTS, "who", "::ffff:10.0.0.2", read=as_json)["holders"]
    assert (holder["state"], holder["machine"], holder["cluster"]) == ("Bound", "worker-1", "edge")
    assert (
        "IPAddress node < IPAddressClaim node < VSphereVM vm-1 < Machine worker-1"
        in on(OBJECTS, "who", "10.0.0.2/24").stdout
    )


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("10.0.0.3", 1, "IPAddressClaim two"),
        ("10.0.0.4", 0, "Leaked"),
        ("10.0.0.1", 0, "gateway"),
        ("10.9.9.9", 0, "no pool here"),
    ],
)
def test_who_says_what_else_an_address_can_be(address, status, said):
    result = on(OBJECTS, "who", address)
    assert (result.exit_code, said in result.stdout) == (status, True)


def test_colour_is_for_a_terminal_that_wants_it(monkeypatch):
    assert "\x1b" not in on(OBJECTS, "map", "pool").stdout
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[36m#" in on(OBJECTS, "map", "pool").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[3" not in on(OBJECTS, "map", "pool").stdout
