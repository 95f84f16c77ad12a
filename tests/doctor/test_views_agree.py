"""`who`, `addresses`, `map`, `pools`, `why` and the HTML report say what doctor says, on generated clusters."""

import functools
import itertools
import json
import re
from collections import Counter
from ipaddress import ip_address, ip_network

import pytest
import typer.testing

from moorage.addresses import format_address, parse_entry
from moorage.api import keys
from tests.doctor.random_sites import RandomSite
from tests.support.saved import on

CLAIMED = ("Bound", "Pending", "Deleting")
WITHOUT_A_CLAIM = ("InUseWithoutClaim", "RenderedWithoutClaim")
DRAWN_AS = {"Leaked": "leaked", "InUseWithoutClaim": "in use without a claim"}
DRAWN_AS |= {"RenderedWithoutClaim": "rendered without a claim"} | dict.fromkeys(CLAIMED, "used")
GRAVEST_FIRST = ["duplicate", "rendered without a claim", "in use without a claim", "leaked", "held", "used"]
STATES_OF_FINDINGS = {
    "OrphanedAddress": ("Leaked", "Unclaimed"),
    "RenderedWithoutClaim": ("RenderedWithoutClaim",),
    "HeldAddress": ("Orphaned", "Stranded", "MovedAway"),
}


class Views:
    """What the commands print about one site."""

    def __init__(self, seed):
        self.site = RandomSite(seed)
        self.findings = self.json("doctor")["findings"]
        self.rows = self.json("addresses")["addresses"]
        self.pools = {usage["name"]: usage for usage in self.json("pools")["pools"]}
        self.maps = {name: self._map(name) for name in self.pools}

    def run(self, *arguments):
        return on(self.site.objects, *arguments)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "-o", "json").stdout)

    def found(self, *codes):
        return [finding for finding in self.findings if finding["code"] in codes]

    def hands_out(self, name, address):
        return address in self.addresses_of(name)

    def shuts_out(self, name, namespace):
        selector = self._pool(name)["metadata"].get("annotations", {}).get(keys.ALLOWED_NAMESPACES)
        return selector not in (None, f"team={namespace}")

    def spec_of(self, name):
        return self._pool(name)["spec"]

    def _pool(self, name):
        return next(source for source in self.site.pools if source["metadata"]["name"] == name)

    def addresses_of(self, name):
        first, last = (int(ip_address(end)) for end in self.spec_of(name)["addresses"][0].split("-"))
        return set(map(ip_address, range(first, last + 1))) - self.gateway_of(name) - self.excluded_by(name)

    def gateway_of(self, name):
        return set(map(ip_address, filter(None, [self.spec_of(name).get("gateway")])))

    def excluded_by(self, name):
        return {address for entry in self.spec_of(name).get("excludedAddresses", ()) for address in ip_network(entry)}

    def _map(self, name):
        return {
            ip_address(number): drawn["state"]
            for drawn in self.json("map", name)["ranges"]
            for number in range(int(ip_address(drawn["first"])), int(ip_address(drawn["last"])) + 1)
        }


@pytest.fixture(scope="module", params=range(60))
def views(request):
    with pytest.MonkeyPatch.context() as patch:
        # Building the command line again for each call would take most of the time.
        patch.setattr(typer.testing, "_get_command", _command)
        yield Views(request.param)


_command = functools.cache(typer.main.get_command)


def test_who_and_the_maps_show_a_duplicate_where_doctor_reports_one(views):
    duplicates = views.found("DuplicateAddress")
    for finding in duplicates:
        answer = views.run("who", finding["address"], "-o", "json")
        assert answer.exit_code == 1
        named = [holder for holder in json.loads(answer.stdout)["holders"] if _is_named_in(finding, holder)]
        if {subject["kind"] for subject in finding["objects"]} == {"Cluster"}:
            address = ip_address(finding["address"])
            if any(states.get(address) in GRAVEST_FIRST for states in views.maps.values()):
                assert "duplicate" in [states.get(address) for states in views.maps.values()]
            continue
        inner = min(named, key=lambda holder: ip_network(holder["address"]).num_addresses)
        address = ip_network(inner["address"])[0]
        for name, usage in views.pools.items():
            is_its = name == inner["pool"]["name"] or views.hands_out(name, address)
            if is_its and usage["network"] == inner["network"]:
                assert views.maps[name][address] == "duplicate"

    drawn = {address for states in views.maps.values() for address, state in states.items() if state == "duplicate"}
    assert all(any(address in ip_network(finding["address"]) for finding in duplicates) for address in drawn)
    shared = Counter(address for row in views.rows for address in ip_network(row["address"]))
    for address in sorted(address for address, count in shared.items() if count > 1)[:4]:
        assert views.run("who", address).exit_code == int(address in drawn)


def _is_named_in(finding, holder):
    return any(chain[0] in finding["objects"] for chain in holder["chains"][:1])


def test_doctor_reports_every_two_claims_that_overlap_in_a_network(views):
    reported = [{named["name"] for named in finding["objects"]} for finding in views.found("DuplicateAddress")]
    bound = [row for row in views.rows if row["claim"] in views.site.claimed_for]
    for one, other in itertools.combinations(bound, 2):
        if one["network"] == other["network"] and ip_network(one["address"]).overlaps(ip_network(other["address"])):
            assert any({one["claim"], other["claim"]} <= names for names in reported)


def test_a_holder_has_the_state_that_doctor_reports(views):
    listed = {(row["address"], row["state"]) for row in views.rows}
    for code, states in STATES_OF_FINDINGS.items():
        for finding in views.found(code):
            assert any((finding["address"], state) in listed for state in states)
    for finding in views.found("InUseWithoutClaim"):
        if not finding["message"].startswith("Namespace"):
            assert (finding["address"], "InUseWithoutClaim") in listed
    for address, state in listed:
        if state in ("Leaked", "Unclaimed"):
            assert address in [finding["address"] for finding in views.found("OrphanedAddress", "LeakedRecord")]
        elif state in WITHOUT_A_CLAIM:
            codes = (*WITHOUT_A_CLAIM, "DuplicateAddress", "GatewayInUse")
            excluding = (finding["objects"][-1]["name"] for finding in views.found("ExcludedAddressInUse"))
            is_excluded = any(ip_address(address) in views.excluded_by(name) for name in excluding)
            assert is_excluded or address in [finding["address"] for finding in views.found(*codes)]
    gone = [finding for finding in views.found("LeakedRecord") if finding["message"].endswith("which is gone")]
    assert all({(finding["address"], "Leaked"), (finding["address"], "Unclaimed")} & listed for finding in gone)


def test_the_maps_and_pools_count_the_holders_that_are_listed(views):
    for name, usage in views.pools.items():
        states, counts = views.maps[name], Counter()
        for row in views.rows:
            block = ip_network(row["address"])
            is_ignored = row["state"] in WITHOUT_A_CLAIM and views.shuts_out(name, row["namespace"])
            if row["network"] == usage["network"] and not is_ignored:
                assert all(states.get(address) != "free" for address in block)
            if row["pool"] == name:
                mildest = GRAVEST_FIRST.index(DRAWN_AS.get(row["state"], "held"))
                assert all(states[address] in GRAVEST_FIRST[: mildest + 1] for address in block)
                if row["state"] not in WITHOUT_A_CLAIM:
                    counts["used" if row["state"] in CLAIMED else "held"] += block.num_addresses
        assert (usage["used"], usage["held"]) == (counts["used"], counts["held"])
        assert usage["free"] == list(states.values()).count("free")


def test_no_map_has_free_what_a_neighbour_keeps_back_and_none_keeps_back_more(views):
    for name, usage in views.pools.items():
        others = [other for other in views.pools if other != name and views.pools[other]["network"] == usage["network"]]
        sharing = [other for other in others if views.addresses_of(other) & views.addresses_of(name)]
        gateways, excluded = set().union(*map(views.gateway_of, others)), set().union(*map(views.excluded_by, sharing))
        for address in views.addresses_of(name):
            state = views.maps[name][address]
            assert state != "free" or address not in gateways | excluded
            assert state != "gateway" or address in gateways
            assert state != "excluded by another pool" or address in excluded


def test_doctor_reports_a_use_of_what_a_pool_keeps_back_where_who_names_that_use(views):
    for finding in views.found("GatewayInUse", "ExcludedAddressInUse"):
        *users, pool = finding["objects"]
        kept = views.gateway_of if finding["code"] == "GatewayInUse" else views.excluded_by
        assert ip_address(finding["address"]) in kept(pool["name"])
        assert any(user in users for user in views.json("who", finding["address"])["usedBy"])


def test_a_hosted_control_plane_is_a_duplicate_only_with_its_port(views):
    clusters = (made for made in views.site.objects if made["kind"] == "Cluster")
    ports = {made["metadata"]["name"]: made["spec"]["controlPlaneEndpoint"]["port"] for made in clusters}
    for finding in views.found("DuplicateAddress"):
        names = [subject["name"] for subject in finding["objects"]]
        if any("hosted" in name for name in names):
            assert len({ports.get(name) for name in names}) == 1


def test_every_view_names_the_same_machine_cluster_and_host(views):
    roles = ("machine", "cluster", "host")
    claimed = {row["claim"]: row for row in views.rows if row["claim"] in views.site.claimed_for}
    assert {name: tuple(row[role] for role in roles) for name, row in claimed.items()} == views.site.claimed_for
    fields = ("address", "state", *roles)
    holders = views.json("who", "10.0.0.0/24")["holders"]
    assert [[holder[name] for name in fields] for holder in holders] == [
        [r[name] for name in fields] for r in views.rows
    ]
    for consumer in views.site.consumers[:5]:
        role, _, name = consumer.partition("/")
        ends = (step["chain"][-1] for step in views.json("why", consumer)["steps"])
        expected = {claim for claim, row in claimed.items() if row[role] == name}
        assert {end["name"] for end in ends if end["kind"] == "IPAddressClaim"} == expected


def test_the_html_report_has_the_same_holders_and_maps(views):
    page = views.run("doctor", "-o", "html").stdout
    columns = ("address", "state", "namespace", "claim", "machine", "cluster", "since")
    cells = re.findall("<tr>" + "<td>([^<]*)</td>" * len(columns) + "</tr>", page)
    assert sorted(cells) == sorted(tuple(row[column] or "" for column in columns) for row in views.rows)
    drawn = [(str(address), state) for states in views.maps.values() for address, state in states.items()]
    bars = [(parse_entry(text), state) for text, state in re.findall(r'aria-label="([\d./-]+): ([^\n"]+)', page)]
    shown = [(format_address(number), state) for (first, last), state in bars for number in range(first, last + 1)]
    assert sorted(shown) == sorted(drawn)
