"""Which name an address gets."""

import pytest

from moorage.api.dns import name_within, parse_zone
from tests.support.address_sets import HOST, MACHINE, SET, TEMPLATE
from tests.support.dns import ENDPOINT, ZONE, in_zone, named, told, writes_to_names
from tests.support.groups import group_of
from tests.support.machines import ProxmoxVm
from tests.support.metal3 import speaking
from tests.support.tester import CLAIM, GLOBAL_POOL, KEY, POOL, block, owner

pytestmark = pytest.mark.simulated
LONG_ZONE = ".".join(["z" * 60] * 4)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("web", "web"),
        (" Web.Shop ", "web.shop"),
        (f"web.{ZONE}", "web"),
        (f"web.{ZONE.upper()}.", "web"),
        ("www.example.com", "www.example.com"),
        (f"not{ZONE}", f"not{ZONE}"),
        ("x" * 58 + "." + "y" * 63, "x" * 58 + "." + "y" * 63),
    ],
)
def test_a_name_is_always_inside_the_zone(text, name):
    assert name_within(ZONE, text) == name


@pytest.mark.parametrize(
    "text",
    [
        *("", ".", "a..b", ".a", "-a", "a-", "a_b", "a b", "a\nb", "*.apps", "é", "\N{KELVIN SIGN}", "a/b"),
        *("www.example.com.", ZONE, f"{ZONE}.", f".{ZONE}", "x" * 59, "a." + "y" * 64, "a." * 117 + "a"),
        pytest.param("a" * 200_000, id="huge"),
    ],
)
def test_a_name_that_is_not_valid_is_refused_in_few_words(text):
    with pytest.raises(ValueError, match="cannot be a name in the zone") as refusal:
        name_within(ZONE, text)
    assert len(str(refusal.value)) < 400


def test_a_name_leaves_room_for_the_record_that_marks_its_owner():
    assert len(f"aaaa-{name_within(parse_zone(LONG_ZONE), 'abcd')}.{LONG_ZONE}") == 253
    with pytest.raises(ValueError, match="more than 4 characters"):
        name_within(LONG_ZONE, "abcde")


@speaking()
async def test_a_claim_gets_the_name_that_it_asks_for_until_it_is_released(user, operator, zone):
    pool = await user.pool(metadata=in_zone(f"{ZONE.upper()}."))
    await user.bind("nameless", pool)
    await user.bind("claim", pool, named("Web"))
    await zone.becomes({"web": "10.0.0.11"})

    await user.annotate(user.claim_kind, "claim", named(f"shop.{ZONE}.")["annotations"])
    await zone.becomes({"shop": "10.0.0.11"})
    await user.annotate(user.claim_kind, "claim", named(None)["annotations"])
    await user.annotate(user.claim_kind, "nameless", named("db")["annotations"])
    await zone.becomes({"db": "10.0.0.10"})
    await user.release("nameless")
    await zone.becomes({})


async def test_a_machine_has_one_name_in_both_ip_versions(user, operator, zone):
    vm = await ProxmoxVm.create(user, "worker-0")
    await user.bind("four", await user.pool("four", metadata=in_zone()), vm.claim_metadata)
    await user.bind("six", await user.pool("six", "fd00::10-fd00::19", in_zone(), GLOBAL_POOL), vm.claim_metadata)
    await user.bind("storage", await user.pool("storage", "10.0.1.10-10.0.1.19"), vm.claim_metadata)
    await zone.becomes({"worker-0": "10.0.0.10 fd00::10"})
    assert await user.events() == []


async def test_a_machine_that_shows_up_late_gives_its_name_and_leaves_it(user, operator, zone):
    await user.cluster()
    await user.bind("claim", await user.pool(metadata=in_zone()), ProxmoxVm(user, "worker-0").claim_metadata)
    await zone.becomes({})
    vm = await ProxmoxVm.create(user, "worker-0")
    await zone.becomes({"worker-0": "10.0.0.10"})
    await vm.delete()
    await zone.becomes({"worker-0": "10.0.0.10"})


@pytest.mark.parametrize("families", [["in-cluster", "pool-groups"]])
async def test_a_claim_on_a_group_is_named_in_its_members_zone(user, operator, zone):
    group = await group_of(
        user, await user.pool("a", "10.0.0.10", in_zone()), await user.pool("b", "10.0.1.10", in_zone("b.test"))
    )
    await user.bind("one", group, named("one"))
    await user.bind("two", group, named("two"))
    await zone.becomes({"one": "10.0.0.10", "two.b.test": "10.0.1.10"})


async def test_an_endpoint_is_named_after_its_cluster_also_once_that_uses_the_name(user, operator, zone):
    address = await user.bind("vip", await user.pool(metadata=in_zone()))
    await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": address, "port": 6443}})
    await user.create("Cluster", "a-hosted", spec={"controlPlaneEndpoint": {"host": address, "port": 30443}})
    await zone.becomes({"api.edge": address})

    await user.patch("Cluster", "edge", {"spec": {"controlPlaneEndpoint": {"host": f"api.edge.{ZONE}"}}})
    await zone.becomes({"api.edge": address})
    await user.delete("Cluster", "edge")
    await zone.becomes({})


@pytest.mark.parametrize("cluster_has_the_name", [False, True])
async def test_an_endpoint_keeps_its_name_on_the_way_to_another_pool(site, user, operator, zone, cluster_has_the_name):
    for name in ("old", "new"):
        await user.pool(name, metadata=in_zone())
    cluster = await user.create("Cluster", "edge", spec={"controlPlaneEndpoint": {"host": "10.0.0.10", "port": 6443}})
    await user.address_set("edge", [user.entry("vip", "old", requestedAddress="10.0.0.10")], cluster)
    await zone.becomes({"api.edge": "10.0.0.10"})
    if cluster_has_the_name:
        await user.patch("Cluster", "edge", {"spec": {"controlPlaneEndpoint": {"host": f"api.edge.{ZONE}"}}})
    await user.change_entries("edge", [user.entry("vip", "new")])
    await site.rest()
    assert (await user.get(user.claim_kind, "edge-vip"))["spec"]["poolRef"]["name"] == "new"
    await zone.becomes({"api.edge": "10.0.0.10"})
    assert [each.method for each in writes_to_names(operator)] == ["POST"]


async def test_a_sets_entries_are_named_by_their_role_or_their_dns_name(user, operator, zone):
    await user.pool(metadata=in_zone())
    await user.create("Cluster", "edge", {"labels": {"role": "worker"}}, spec={"paused": False})
    entries = [user.entry("vip", "pool", role="ControlPlaneEndpoint", requestedAddress="10.0.0.10")]
    entries += [user.entry("web", "pool", dnsName="shop", requestedAddress="10.0.0.11")]
    entries += [user.entry("plain", "pool", requestedAddress="10.0.0.12")]
    await user.template(entries, "Cluster")
    await zone.becomes({"api.edge": "10.0.0.10", "shop": "10.0.0.11"})

    entries[1]["dnsName"] = "store"
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": entries}}})
    await zone.becomes({"api.edge": "10.0.0.10", "store": "10.0.0.11"})


async def test_a_removed_entry_keeps_its_name_while_the_set_keeps_its_address(user, operator, zone):
    await user.pool(metadata=in_zone())
    entries = [user.entry("a", "pool", requestedAddress="10.0.0.10")]
    second = user.entry("b", "pool", requestedAddress="10.0.0.11", dnsName="storage")
    await user.address_set("net", [*entries, second], await user.machine("worker-0"))
    await user.rendered("net")
    await user.change_entries("net", entries)
    await zone.becomes({"worker-0": "10.0.0.10", "storage": "10.0.0.11"})
    await user.annotate(SET, "net", {KEY + "release-entries": "b"})
    await zone.becomes({"worker-0": "10.0.0.10"})
    assert await user.events("DNSNameTaken") == []


async def test_a_hosts_address_has_the_name_of_the_machine_that_runs_on_it(user, operator, zone):
    async def run(name):
        reference = name and {
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
            "kind": "Metal3Machine",
            "name": name,
        }
        await user.patch(HOST, "host", {"spec": {"consumerRef": reference}})

    await user.machine("first")
    await user.machine("second")
    host = await user.host()
    await run("first")
    await user.bind("claim", await user.pool(metadata=in_zone()), {"ownerReferences": [owner(host)]})
    await zone.becomes({"first": "10.0.0.10"})
    await run(None)
    await user.delete(MACHINE, "first")
    await zone.becomes({})
    await run("second")
    await zone.becomes({"second": "10.0.0.10"})


async def test_a_name_that_is_not_valid_gives_an_event_and_the_claim_is_bound(user, operator, zone):
    pool = await user.pool(addresses="10.0.0.10-10.0.0.99", metadata=in_zone())
    long = await ProxmoxVm.create(user, "m" * 59)
    await user.bind("long", pool, long.claim_metadata)
    await user.bind("outside", pool, named("www.example.com."))
    await user.bind("typo", pool, named("web"))
    await user.bind("range", pool, {"annotations": block(30)["annotations"] | named("lb")["annotations"]})
    await user.bind("pods", pool, block(30) | long.claim_metadata)
    await zone.becomes({"web": "10.0.0.12"})

    await user.annotate(CLAIM, "typo", named("web_1")["annotations"])
    await zone.becomes({"web": "10.0.0.12"})
    said = await told(user, "InvalidDNSName")
    assert said.keys() == {"long", "outside", "typo", "range"}
    assert "more than 58 characters" in said["long"]
    assert "outside the zone" in said["outside"]


async def test_names_follow_the_pools_zone_but_outlast_one_that_is_not_valid(user, operator, zone):
    pool = await user.pool()
    await user.bind("claim", pool, named("web"))
    for text, expected in (ZONE, {"web": "10.0.0.10"}), ("other.test", {"web.other.test": "10.0.0.10"}):
        await user.annotate(POOL, "pool", in_zone(text)["annotations"])
        await zone.becomes(expected)

    await user.annotate(POOL, "pool", in_zone("other..test")["annotations"])
    assert "'other..test' is not a DNS zone" in await user.complaint(pool, "InvalidSpec")
    await zone.becomes({"web.other.test": "10.0.0.10"})
    await user.annotate(POOL, "pool", in_zone(None)["annotations"])
    await zone.becomes({})


async def test_an_endpoint_that_is_edited_or_deleted_is_put_right(user, operator, zone):
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes({"web": "10.0.0.10"})
    wrong = {"dnsName": f"web.{ZONE}", "recordType": "A", "targets": ["10.9.9.9"]}
    await zone.user.patch(ENDPOINT, f"a.web.{ZONE}", {"spec": {"endpoints": [wrong]}})
    await zone.becomes({"web": "10.0.0.10"})
    await zone.user.delete(ENDPOINT, f"a.web.{ZONE}")
    await zone.becomes({"web": "10.0.0.10"})
