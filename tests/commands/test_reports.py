"""`addresses`, `who` on a subnet, and `doctor -o html`."""

import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest

from moorage.audit.views.map import AddressState
from tests.support import saved
from tests.support.saved import LONG_AGO, as_json, block, bound, cluster, leak, machine, on, pool, reservation

POOL = pool(gateway="10.0.0.1")
HOSTILE = [
    '=HYPERLINK("x")',
    "+1",
    "-1",
    "@a",
    " =1",
    "a;=1",
    "</td><script>alert(1)</script>",
    '" onload="x',
    "\x1b[2J\n=1",
]


def site(name="node", source=POOL, address="10.0.0.10"):
    node = machine(name)
    return [source, node, *bound(f"{name}-0", source, address, [node])]


def named_ranges(name):
    share = [
        saved.changed(each, annotations=each["metadata"]["annotations"] | {"ipam.moorage.dev/shared-with": name})
        for each in saved.share(POOL, "10.0.0.64/28")
    ]
    return [*site(name), reservation(["10.0.0.32/29", name, name]), *share]


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def labels(self):
        return [attributes["aria-label"] for _, attributes in self.tags if "aria-label" in attributes]


def test_addresses_lists_every_holder_in_order():
    objects = [*site(), leak("old", POOL, "10.0.0.9"), cluster(endpoint="10.0.0.100")]
    rows = list(csv.DictReader(io.StringIO(on(objects, "addresses", "-o", "csv").stdout)))
    columns = ("address", "state", "pool", "namespace", "claim", "machine", "cluster", "since")
    assert [tuple(row[each] for each in columns) for row in rows] == [
        ("10.0.0.9", "Leaked", "pool", "site-a", "old", "", "", LONG_AGO),
        ("10.0.0.10", "Bound", "pool", "site-a", "node-0", "node", "edge", LONG_AGO),
        ("10.0.0.100", "InUseWithoutClaim", "pool", "site-a", "", "", "edge", ""),
    ]
    as_data = on(objects, "addresses", read=as_json)["addresses"]
    assert [{name: value or "" for name, value in row.items()} for row in as_data] == rows
    assert len(on(objects, "addresses").stdout.splitlines()) == 4
    assert on(objects, "addresses", "-n", "other").stdout == "No addresses found.\n"


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text(name):
    text = on(named_ranges(name), "addresses", "-o", "csv").stdout
    assert len(text.splitlines()) == 4
    assert "\x1b" not in on(named_ranges(name), "pools", "--by-cluster").stdout
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell)]

    page, clean = (Parsed(on(named_ranges(each), "doctor", "-o", "html").stdout) for each in (name, "node"))
    assert [(tag, set(attributes)) for tag, attributes in page.tags] == [(t, set(a)) for t, a in clean.tags]
    assert name.replace("\x1b", "\\x1b").replace("\n", "\\n") in page.texts


def test_who_lists_the_holders_in_a_subnet_and_sees_a_clash_only_on_one_address():
    objects = [*site(), *site("b", address="10.0.0.11"), *site("c", address="10.0.0.17")]
    holders = on(objects, "who", "10.0.0.0/28", read=as_json)["holders"]
    assert [(each["address"], each["machine"]) for each in holders] == [("10.0.0.10", "node"), ("10.0.0.11", "b")]
    assert on(objects, "who", "10.0.0.0/28").exit_code == 0
    assert on([*objects, *site("d", address="10.0.0.11")], "who", "10.0.0.0/28").exit_code == 1
    assert len(on(objects, "who", "10.0.0.10/24", read=as_json)["holders"]) == 1


def test_who_does_not_call_an_address_unheld_because_of_the_namespace_flag():
    assert (
        "10.0.0.10 has a holder, but not in the namespace other."
        in on(site(), "who", "10.0.0.10", "-n", "other").stdout
    )


def test_the_page_has_the_findings_first_then_each_holder_and_loads_nothing():
    result = on([*site(), leak("old", POOL, "10.0.0.9")], "doctor", "-o", "html")
    page = Parsed(result.stdout)
    assert (result.exit_code, result.stdout.isascii()) == (1, True)
    assert result.stdout.index("OrphanedAddress") < result.stdout.index('class="map"')
    assert "10.0.0.10: used\nMachine node, Cluster edge, namespace site-a" in page.labels
    assert {"10.0.0.1: gateway", "10.0.0.11: free"} <= set(page.labels)
    assert not re.search(r"<script|<link|<img|url\(|@import|src=|href=\"[^#]", result.stdout)


def test_the_page_stays_small_for_a_64_and_for_200_pools():
    wide = pool("wide", ["fd00::/64"], 64)
    scattered = [each for n in range(300) for each in site(f"n{n}", wide, f"fd00::{n * 211 + 1:x}:0:0:5")]
    page = Parsed(on(scattered, "doctor", "-o", "html").stdout)
    assert len(page.labels) <= 48 * 32
    assert any("fd00::1:0:0:5: Machine n0" in each for each in page.labels)

    pools = [pool(f"p{n}", [f"10.1.{n}.0/24"]) for n in range(200)]
    objects = [each for n, source in enumerate(pools) for each in site(f"n{n}", source, f"10.1.{n}.5")]
    text = on([*objects, leak("old", pools[77], "10.1.77.9")], "doctor", "-o", "html").stdout
    assert len(text) < 4_000_000
    assert (text.count('class="pool"'), text.count('class="pool" open')) == (200, 1)


def test_the_page_names_blocks_shares_and_reservations_and_has_a_key_for_each_cell():
    source = pool(excludedAddresses=["10.0.0.2-10.0.0.3"])
    objects = [source, *block("one", source, "10.0.0.16/29"), *block("two", source, "10.0.0.24/29")]
    objects += [*saved.share(source, "10.0.0.64/28", "branch"), reservation(["10.0.0.40-10.0.0.45", "dhcp", "Laptops"])]
    text = on(objects, "doctor", "-o", "html").stdout
    page = Parsed(text)
    assert {
        "10.0.0.2: excluded",
        "10.0.0.16/29: used\nnamespace site-a, claim one",
        "10.0.0.24/29: used\nnamespace site-a, claim two",
        "10.0.0.40-10.0.0.45: reserved\nreserved for dhcp by AddressReservation office: Laptops",
    } <= set(page.labels)
    assert {"one", "two", "s: branch", "r: dhcp", "Laptops", " excluded 2", " not handed out"} <= set(page.texts)
    assert [
        state for state in AddressState if not re.search(rf"\.{state.name.lower()}\b[^{{]*{{ background", text)
    ] == []


def test_no_block_is_lost_in_a_run_of_rows_that_the_page_leaves_out():
    source = pool(addresses=["10.0.0.0/16"], prefix=16)
    blocks = [each for n in range(1, 9) for each in block(f"pods-{n}", source, f"10.0.{n * 4}.0/22")]
    assert {f"pods-{n}" for n in range(1, 9)} <= set(Parsed(on([source, *blocks], "doctor", "-o", "html").stdout).texts)


def test_the_page_names_the_files_that_it_was_made_from(tmp_path):
    path = tmp_path / "site-a.json"
    path.write_text(json.dumps(saved.listed([*site(), saved.namespace_with("kube-system", {})])))
    text = saved.run("doctor", "-o", "html", "--from", path).stdout
    assert ("saved objects in site-a.json" in text, "Namespace-kube-system" in text) == (True, False)
