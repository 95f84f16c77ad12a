"""What the commands say of reservations."""

import csv
import io
import json

import pytest

from tests.support.saved import (
    as_json,
    bound,
    cluster,
    global_pool,
    listed,
    machine,
    on,
    pool,
    reservation,
    run,
    served,
    share,
)

POOL = served(pool(addresses=["10.0.0.0/28"]))
OFFICE = reservation(("10.0.0.3", "nas-01", "Storage team"), ("10.0.0.8-10.0.0.12", "dhcp"), ("10.9.9.9", "far"))
HOSTILE = "=cmd|' /c calc'!A1 \x1b[31m<b>"


def findings(*objects, flags=()):
    found = on(list(objects), "doctor", *flags, read=as_json)["findings"]
    return {(each["code"], each["severity"]): each for each in found}


def test_who_names_the_host():
    printed = on([POOL, OFFICE], "who", "10.0.0.3").stdout
    assert printed.splitlines()[:3] == [
        "10.0.0.3 Reserved by AddressReservation office, in network default",
        "  Name       nas-01",
        "  About      Storage team",
    ]
    found = on([POOL, OFFICE], "who", "10.0.0.0/28", read=as_json)["reservations"]
    assert [(each["addresses"], each["name"]) for each in found] == [
        ("10.0.0.3", "nas-01"),
        ("10.0.0.8-10.0.0.12", "dhcp"),
    ]
    assert "dhcp" in on([OFFICE], "who", "10.0.0.9").stdout


def test_the_map_and_the_counts_agree():
    drawn = on([POOL, OFFICE], "map", "pool").stdout
    assert "-..r.... rrrrr..." in drawn
    assert [line.split()[1] for line in drawn.splitlines() if "Storage" in line or "dhcp" in line] == ["nas-01", "dhcp"]
    assert on([POOL, OFFICE], "pools", read=as_json)["pools"][0]["free"] == 9
    checked = as_json("check", "-", stdin=json.dumps(listed([POOL, OFFICE])))["manifests"]
    assert checked[0]["first"] == ["10.0.0.1", "10.0.0.2", "10.0.0.4"]


def test_the_list_has_each_entry_in_its_place_and_names_stay_text():
    objects = [POOL, reservation(("10.0.0.3", HOSTILE, HOSTILE)), *bound("a", POOL, "10.0.0.5")]
    reserved, claimed = csv.DictReader(io.StringIO(on(objects, "addresses", "-o", "csv").stdout))
    assert (reserved["state"], reserved["reservation"], claimed["state"]) == ("Reserved", "office", "Bound")
    assert reserved["host"][0] == reserved["description"][0] == "'"
    for command in (["addresses"], ["who", "10.0.0.3"], ["map", "pool"]):
        printed = on(objects, *command).stdout
        assert "calc" in printed
        assert "\x1b" not in printed


def test_a_claim_on_a_reserved_address_is_a_clash_unless_the_entry_names_its_machine():
    node = machine("node-1", "10.0.0.3")
    claim = bound("eth0", POOL, "10.0.0.3", [node])
    clash = findings(POOL, OFFICE, node, *claim)
    assert list(clash) == [("ReservedAddressInUse", "error")]
    assert "is reserved for nas-01 by AddressReservation office" in clash["ReservedAddressInUse", "error"]["message"]
    itself = reservation(("10.0.0.3", "Node-1.example.org"))
    assert list(findings(POOL, itself, node, *claim)) == [("ReservedAddressInUse", "warning")]
    assert findings(POOL, reservation(("10.0.0.3",), network="lab"), served(pool("lab"), "lab"), node, *claim) == {}


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (cluster(endpoint="10.0.0.3"), []),
        (machine("nas-01", "10.0.0.3"), []),
        (machine("by-dhcp", "10.0.0.9"), []),
        (machine("static", "10.0.0.3"), [("ReservedAddressInUse", "warning")]),
    ],
)
def test_a_use_with_no_claim_is_protected_by_its_reservation(user, expected):
    assert list(findings(POOL, OFFICE, user, *bound("other", POOL, "10.0.0.1"))) == expected


def test_a_reservation_inside_a_share_is_to_be_applied_in_the_other_cluster(tmp_path):
    lan = served(global_pool())
    found = findings(lan, reservation(("10.0.0.20",)), *share(lan, "10.0.0.16/28"))
    assert "in edge too" in found["ReservedAddressInUse", "warning"]["fix"]
    (tmp_path / "peer.json").write_text(json.dumps(listed([served(pool("theirs", ["10.0.0.3-10.0.0.4"]))])))
    found = findings(lan, OFFICE, flags=["--peer-from", tmp_path / "peer.json"])
    assert "has 10.0.0.3, which peer" in found["ReservationIgnored", "warning"]["message"]


@pytest.mark.parametrize(
    ("objects", "code", "words"),
    [
        ([POOL, reservation(("10.0.0.3",), network="lan")], "ReservationIgnored", "'lan', which has no pool"),
        ([pool(), OFFICE], "ReservationIgnored", "Moorage does not serve"),
        ([POOL, reservation(("10.0.0.9-10.0.0.3",))], "InvalidReservation", "starts above its end"),
    ],
)
def test_one_that_protects_less_than_it_says_is_reported(objects, code, words):
    (((found, _), finding),) = findings(*objects).items()
    assert (found, words in finding["message"]) == (code, True)


@pytest.mark.parametrize(
    "text", ["dhcp", "10.0.0.100-199", "10.0.0.300", "10.0.0.0/024", "::ffff:10.0.0.3", "10.0.0.3\n"]
)
def test_check_names_the_line_of_an_entry_that_cannot_be_read(text):
    manifest = json.dumps(reservation(("10.0.0.2",), (text,)), indent=1)
    result = run("check", "-", "-o", "json", stdin=manifest)
    (error,) = json.loads(result.stdout)["manifests"][0]["errors"]
    assert json.dumps(text) in manifest.splitlines()[error["line"] - 1]
