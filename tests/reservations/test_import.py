"""`moorage import` reads sheets as people save them, and drops no host."""

import json
import os
import sys
import zipfile
from ipaddress import IPv4Address
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage.addresses import Span, SpanSet, parse_address, parse_entry, union
from moorage.base.failure import Failure
from moorage.cli.main import app
from moorage.files import parse_yaml
from moorage.sheets import manifests, reading
from moorage.sheets.columns import Flags
from moorage.sheets.importing import import_files
from moorage.sheets.model import Host
from tests.support.saved import run

SHEETS = Path(__file__).parent / "sheets"
OFFICE = [
    ("fd00::1", "router", "Uplink"),
    ("10.20.0.3", "nas-01", "Storage team"),
    ("10.20.0.4", "printer", "Büro, 2nd floor"),
    ("10.20.0.100-10.20.0.199", "dhcp", "Guests' laptops"),
]


def objects_in(text):
    """As kubectl reads them."""
    return [each.value for each in parse_yaml(text.encode(), "output")]


def entries_in(text):
    return [tuple(entry.values()) for each in objects_in(text) for entry in each["spec"]["entries"]]


def spans_of(reservation):
    return SpanSet(parse_entry(each["addresses"]) for each in reservation["spec"]["entries"])


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(content, name="hosts.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Path(name)

    return write


def entries(*arguments):
    return entries_in(run("import", *arguments).stdout)


def errors(*paths, addresses=(), name=None):
    result = import_files(list(paths), "default", Flags(list(addresses), name))
    assert result.text == ""
    return result.errors


def test_it_prints_a_reservation_that_passes_check_and_has_no_unknown_column():
    result = run("import", "--network", "site-b", SHEETS / "office.csv")
    (reservation,) = objects_in(result.stdout)
    labels = {"ipam.moorage.dev/imported-from": "site-b.office.csv"}
    assert reservation["metadata"] == {"name": "site-b.office.csv", "labels": labels}
    assert (reservation["spec"]["network"], entries_in(result.stdout), result.stderr) == ("site-b", OFFICE, "")
    assert "1 manifest, 0 errors, 0 warnings." in run("check", "-", stdin=result.stdout).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("opening", "separator", "ending"), [("", ";", "\r\n"), ("", "\t", "\r"), ("", " | ", "\n"), ("sep=^\n", "^", "\n")]
)
def test_any_usual_encoding_and_separator(save, encoding, opening, separator, ending):
    rows = [
        ["Hosts, as of May"],
        [],
        ["Name", "IP"],
        ["Büro", "10.0.0.1, 10.0.0.2"],
        ["", ""],
        ["€", "10.0.0.5\u20139"],
    ]
    text = opening + "".join(separator.join(row) + ending for row in rows)
    assert entries(save(text.encode(encoding))) == [
        ("10.0.0.1", "Büro"),
        ("10.0.0.2", "Büro"),
        ("10.0.0.5-10.0.0.9", "€"),
    ]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("10.0.0.5/24", "10.0.0.5"),
        ("10.0.0.5 / 255.255.255.0", "10.0.0.5"),
        ("10.0.0.5 255.255.255.0", "10.0.0.5"),
        ("10.0.0.4/31", "10.0.0.4"),
        ("10.0.0.0/32", "10.0.0.0"),
        ("010.000.000.010", "10.0.0.10"),
        ("\u200b10.0.0.5\xa0", "10.0.0.5"),
        ("10.0.0.5 \u2013 10.0.1.9", "10.0.0.5-10.0.1.9"),
        ("10.0.0.5 to 10.0.0.9", "10.0.0.5-10.0.0.9"),
        ("10.0.0.5-.9", "10.0.0.5-10.0.0.9"),
        ("10.0.0.0/24-10.0.0.9/24", "10.0.0.0-10.0.0.9"),
        ("10.0.0.1\n10.0.0.3; 10.0.0.5 - 6", "10.0.0.1 10.0.0.3 10.0.0.5-10.0.0.6"),
        ("FD00:0::0A/64", "fd00::a"),
        ("fd00::10-1f", "fd00::10-fd00::1f"),
        ("::ffff:10.0.0.5", "10.0.0.5"),
    ],
)
def test_ways_to_write_addresses(save, cell, expected):
    assert entries(save(f'IP,Name\n"{cell}",a\n')) == [(each, "a") for each in expected.split()]


A, B = ("10.0.0.1", "a"), ("10.0.0.2", "b")
RANGE = ("10.0.0.5-10.0.0.9", "dhcp")
LAYOUTS = {
    "no header": ("10.0.0.1,a\n10.0.0.2,b\n", [A, B]),
    "no header, and columns that are not known": ("10.0.0.1,a,hunter2\n", [A[:1]]),
    "a bare list": ("Taken\n10.0.0.1\n10.0.0.2", [A[:1], B[:1]]),
    "a title and no header": ("Hosts of 10.0.0.0/24\n\na;10.0.0.1\n", [A]),
    "a title like a header": ("IP addresses\nSaved,2026-05-01 10:11:12\nIP,Name\n10.0.0.1,a\n", [A]),
    "a title that is not known": ("Plan,,\nOsoite,Name,Tila\n10.0.0.1,a,ok\n", [A]),
    "comments and headings": ("# By hand\nIP,Name\nServers,\n10.0.0.1,a\n# Spare\nVLAN 7 10.0.1.0/24,\n", [A]),
    "two tables": ("IP,Name\n10.0.0.1,a\n\nHost,Address\nb,10.0.0.2\n", [A, B]),
    "a street address": ("Address,IP,Name\n1 High Street,10.0.0.1,a\n", [A]),
    "addresses under Host": ("Host,Owner\n10.0.0.1,ops\n", [A[:1]]),
    "both versions": ("Name,IPv4,IPv6\na,10.0.0.1,-\nb,,fd00::2\n", [("fd00::2", "b"), A]),
    "start and end": ("Name,End IP,Start IP\ndhcp,10.0.0.9,10.0.0.5\na,,10.0.0.1\n", [A, RANGE]),
    "addresses beside ranges": ("IP,From,To,Name\n10.0.0.1,,,a\n,10.0.0.5,9,dhcp\n", [A, RANGE]),
    "subnets": ("IP,Mask,Name\n10.0.0.0/24,,lan\n10.0.1.0,255.255.255.0,dmz\n10.0.0.1,24,a\n", [A]),
    "a column of subnets": ("Subnet,Gateway,IP,Name\n10.0.0.0/24,10.0.0.254,,\n,,10.0.0.1,a\n", [A]),
    "any status": ("IP,Name,Status\n10.0.0.1,a,free\n10.0.0.2,b,deleted\n", [A, B]),
    "an address twice": ("IP,Name\n10.0.0.1,b\n10.0.0.1/24,a\n10.0.0.1,a\n", [("10.0.0.1", "a, b")]),
    "Infoblox with padding": ("header-arecord ,fqdn* ,address* \narecord,a,10.0.0.1\n", [A]),
    "Infoblox with spaces": ('header-arecord fqdn* address*\narecord a "10.0.0.1"\n', [A]),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_ways_to_lay_out_a_sheet(save, text, expected):
    assert entries(save(text)) == expected


@pytest.mark.parametrize("name", ["site.xlsx", "site.ods"])
def test_every_sheet_of_a_workbook(name):
    expected = [("10.20.0.3", "nas-01", "Büro"), ("10.20.0.4", "4711"), ("10.20.0.100-10.20.0.199", "dhcp")]
    assert entries(SHEETS / name) == expected


def test_a_workbook_names_the_sheet_and_row_and_a_merged_cell_is_no_error():
    places = [each.partition(": ")[0] for each in errors(SHEETS / "damaged.xlsx")]
    assert places == [f"{SHEETS}/damaged.xlsx[Hosts]:{row}" for row in (4, 5)]


def test_the_exports_of_other_address_managers():
    assert entries(SHEETS / "phpipam.xls") == [("10.60.0.5", "db-1", "Database"), ("10.60.0.6", "old-1")]
    assert entries(SHEETS / "netbox.csv") == [
        ("2001:db8::35", "db-1.example.org"),
        ("10.70.0.35", "db-1.example.org", "Database"),
        ("10.70.0.36", "lb-1, lb-2", "Old ingress"),
    ]
    assert entries(SHEETS / "infoblox.csv") == [
        *((address, "app.example.org", "Billing") for address in ("2001:db8::5", "10.50.0.5", "10.50.0.6")),
        ("10.50.0.7", "bare.example.org"),
        ("10.50.0.8", "spare"),
        ("10.50.0.9", "mail.example.org"),
        ("10.50.0.100-10.50.0.199", "guests"),
    ]


def test_the_hosts_of_every_vrf_are_reserved_and_skipped_rows_are_named(save):
    result = run("import", save("IP,VRF,Name\n10.0.0.1,Global,a\n10.0.0.2,blue,b\n10.0.0.128/25,blue,dhcp\n"))
    assert entries_in(result.stdout) == [A, B]
    assert "Global, blue are all reserved in the network default" in result.stderr
    assert "skipped hosts.csv:4: a subnet is not a host" in result.stderr


BAD_CELLS = (
    "10.0.0.256 10.0.0 10.0.0.9-5 10.0.0.x 10.0.0.5/33 10.0.0.1-fd00::1 10.0.0.1/10.0.0.2 10.0.0.1² fe80::1%1 TBD"
)
REFUSED = {
    **{cell: (f"IP,Name\n10.0.0.1,a\n\n{cell},b\n", [4]) for cell in BAD_CELLS.split()},
    "no address": ("IP,Name\n,a\n10.0.0.2,b\n,c\n", [2, 4]),
    "no valid address": ("IP,Name\n10.0.0,a\nten,b\n", [2, 3]),
    "a mistake by itself": ("IP,Name\n10.0.0.1,a\n10.0.2\n10002\nnas 10.0.0.3\n#REF!\n", [3, 4, 5, 6]),
    "a mistake in the first row": ("10.0.0,a\n10.0.0.2,b\n", [1]),
    "a mistake that looks like a header": ("IP,Name\n10.0.0.1,a\n10.0.0,ip\nTBD,end\n", [3, 4]),
    "text in a bare list": ("10.0.0.1\nprinter\n", [2]),
    "above the header": ("Gateway,10.0.0.254\nIP,Name\n10.0.0.1,a\n", [1]),
    "IPv6 above the header": ("At 12:30:45 :: 52:54:00:aa:bb:01\nThe router is fd00::1\nIP,Name\nfd00::2,a\n", [2]),
    "commented out": ("IP,Name\n10.0.0.1,a\n# 10.0.0.2,b\n", [3]),
    "in the wrong column": ("IP,Name\n10.0.0.1,a\n,10.0.0.2\n", [3]),
    "a list with no quotes": ("IP,Name,Owner\n10.0.0.1,10.0.0.2,a,ops\n", [2]),
    "another separator": ("IP,Name\n10.0.0.1,a\n10.0.0.2;b\n", [3]),
    "no start": ("Start,End\n10.0.0.1,10.0.0.2\n,10.0.0.9\n", [3]),
    "an open quote": ('IP,Name\n10.0.0.1,a\n10.0.0.2,"b\n10.0.0.3,c\n', [3]),
    "two stray quotes": ('IP,Name\n10.0.0.1,"a\n10.0.0.2,b"\n', [2]),
    "after a cell of two lines": ('sep=,\nIP,Name\n10.0.0.1,"a\nb"\nten,c\n', [5]),
    "prose": ("The printer is 10.0.0.1.\n", [1]),
    "Infoblox": ("header-hostrecord,fqdn,addresses\nhostrecord,a,\narecord,b,10.0.0.2\nhostrecord,c,ten\n", [3, 4, 2]),
}


@pytest.mark.parametrize(("text", "lines"), REFUSED.values(), ids=REFUSED)
def test_each_row_that_is_not_understood_is_named(save, text, lines):
    assert [each.partition(": ")[0] for each in errors(save(text))] == [f"hosts.csv:{line}" for line in lines]


def test_errors_of_all_files_are_shown_as_text_and_nothing_is_printed(save, capsys):
    files = [save("IP,Name\n10.0.0.1,a\n\x1b[2J,b\n", "a\x1b.csv"), save("", "empty.csv"), "gone.csv", "-"]
    with pytest.raises(Failure, match="nothing was imported, because of 4 errors"):
        app(["import", str(SHEETS / "office.csv"), *map(str, files)], standalone_mode=False)
    printed, said = capsys.readouterr()
    assert (printed, len(said.splitlines())) == ("", 4)
    assert said.startswith(r"a\x1b.csv:3: '\x1b[2J' is not an address")


def test_an_ambiguous_column_is_left_to_the_flag(save):
    path = save("Name,IP,iLO,Tag\na,10.0.0.1,10.0.0.9,t\n")
    (error,) = errors(path)
    assert "hosts.csv:1: addresses are in the columns 2 ('IP'), 3 ('iLO'); give --address-column" in error
    assert entries(path, "--address-column", "ip") == [A]
    assert entries(path, "--address-column", "B:3", "--name-column", "Tag") == [("10.0.0.1-10.0.0.9", "t")]
    assert entries(path, "--address-column", "2", "--address-column", "iLO") == [A, ("10.0.0.9", "a")]
    assert "--address-column: no sheet has the column 'BMC'" in errors(path, addresses=["IP", "BMC"])[0]
    assert "--name-column: no sheet has the column '9'" in errors(path, addresses=["IP"], name="9")[0]


def test_a_flag_never_leaves_out_the_rest_of_a_range_or_a_column_of_the_same_title(save):
    assert entries(save("Start,End,Name\n10.0.0.5,10.0.0.9,dhcp\n"), "--address-column", "Start") == [RANGE]
    assert entries(save("IP,Name,IP,Name\n10.0.0.1,a,10.0.0.2,b\n"), "--address-column", "IP") == [A[:1], B[:1]]


def test_names_stay_text(save):
    names = ["no", "y", "1e3", "0o17", "null", "=cmd|' /c calc'!A1", "a: {b} #c", '"\\n', "\x1b[31m\x7f\x9b\U000e0041x"]
    rows = "".join(f'10.0.0.{at},"{name.replace(chr(34), chr(34) * 2)}"\n' for at, name in enumerate(names))
    printed = run("import", "--network", "1e3", save(f"IP,Name\n{rows}")).stdout
    assert [name for _, name in entries_in(printed)] == names
    assert objects_in(printed)[0]["spec"]["network"] == "1e3"
    assert printed.replace("\n", "").isprintable()


def test_no_two_files_or_networks_share_an_object(save):
    files = ["a.csv", "a.txt", "A.csv", "ä.csv", "ö.csv", "b.a.csv", "a", f"{'a' * 99}1", f"{'a' * 99}2", "東京"]
    paths = [save("10.0.0.1\n", name) for name in files]
    printed = "".join(run("import", "--network", each, *paths).stdout for each in ("x", "x.b", "X", "namespace:x"))
    assert len({each["metadata"]["name"] for each in objects_in(printed)}) == 40
    assert "40 manifests, 0 errors" in run("check", "-", stdin=printed).stdout
    assert "rename one" in errors(paths[0], save("10.0.0.2\n", "other/a.csv"))[0]


def test_a_large_sheet_gives_small_objects_whatever_the_order_of_its_rows(save):
    rows = [f"{IPv4Address('10.0.0.1') + row},h{row},\n" for row in range(1100)]
    rows += [f"fd00::{row:x},{'n' * 300},{'<' * 1100}\n" for row in range(50)] + ["10.0.0.9-10.0.9.9,all,\n"]
    printed = run("import", save("".join(["IP,Name,Description\n", *rows]))).stdout
    assert printed == run("import", save("".join(["IP,Name,Description\n", *reversed(rows)]))).stdout
    found = objects_in(printed)
    assert str(union(map(spans_of, found))) == "fd00::-fd00::31,10.0.0.1-10.0.9.9"
    assert max(len(each["spec"]["entries"]) for each in found) <= 1000
    assert max(len(json.dumps(each).replace("<", r"\u003c")) for each in found) < 130 << 10
    assert "0 errors, 0 warnings." in run("check", "-", stdin=printed).stdout


BASES = st.sampled_from([parse_address(each) for each in ("10.0.0.0", "10.0.0.96", "192.168.0.0", "fd00::")])
SPANS = st.builds(
    lambda base, at, more: Span(base + at, base + at + more), BASES, st.integers(0, 64), st.integers(0, 40)
)
VERSIONS = st.lists(SPANS, min_size=1, max_size=12)


@settings(max_examples=60)
@given(VERSIONS, VERSIONS, VERSIONS)
def test_no_order_of_applying_frees_an_address_that_both_versions_have(kept, dropped, added):
    def objects(spans):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(manifests, "MOST_ENTRIES", 3)
            found = objects_in("".join(manifests.manifests("a.b", "a", [Host(span, "", "") for span in spans])))
        by_name = {each["metadata"]["name"]: spans_of(each) for each in found}
        assert union(by_name.values()) == SpanSet(spans)
        return by_name

    old, new = objects(kept + dropped), objects(kept + added)
    # Whether or not an old object has been replaced yet, it keeps at least this.
    certain = union(spans & new.get(name, spans) for name, spans in old.items())
    assert not (SpanSet(kept + dropped) & SpanSet(kept + added)) - certain


def test_input_past_a_limit_is_refused(save, monkeypatch):
    os.truncate(large := save("10.0.0.1\n"), 1 << 33)
    assert "over the limit of 32 MiB" in errors(large)[0]
    assert "over the limit of 10,000,000 cells" in errors(save("\n" * (reading.MOST_CELLS + 1)))[0]
    assert "over the limit of 10,000,000 cells" in errors(save("IP," * 5000 + "\n10.0.0.1,a" * 2000))[0]
    monkeypatch.setattr(reading, "MOST_ROWS", 4)
    assert "over the limit of 4 rows" in errors(save("10.0.0.1\n" * 5))[0]
    assert "over the limit of 4 rows" in errors(SHEETS / "site.ods")[0]


@pytest.mark.parametrize(("stated", "cause"), [(300 << 20, "limit of 256 MiB"), (10, "cannot be read as a workbook")])
def test_a_workbook_is_not_unpacked_past_its_stated_size(save, stated, cause):
    with zipfile.ZipFile(path := save((SHEETS / "site.xlsx").read_bytes(), "bomb.xlsx"), "a") as archive:
        archive.writestr("xl/more.xml", " " * 100_000, zipfile.ZIP_DEFLATED)
        archive.getinfo("xl/more.xml").file_size = stated
    assert cause in errors(path)[0]


@pytest.mark.parametrize("name", ["site.xlsx", "site.ods", "phpipam.xls"])
def test_a_workbook_that_is_cut_off_is_an_error(save, name):
    assert "cannot be read as a workbook" in errors(save((SHEETS / name).read_bytes()[:1500], name))[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the memory")
def test_a_small_workbook_with_a_far_cell_is_refused_before_it_fills_the_memory(save):
    with zipfile.ZipFile(SHEETS / "site.xlsx") as whole, zipfile.ZipFile(path := save("", "far.xlsx"), "w") as far:
        for name in whole.namelist():
            far.writestr(name, whole.read(name).replace(b'r="C7"', b'r="CA1048576"'))
    assert "more than the limit of 1 GiB" in errors(path)[0]
