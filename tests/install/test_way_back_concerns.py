"""The blocks and uses that stand in the way of going back to a replaced provider."""

import json

import pytest

from moorage.addresses import parse_subnet
from moorage.api import keys
from moorage.api.providers import IN_CLUSTER, METAL3
from moorage.api.records import record_name
from moorage.audit.read.saved import read_snapshot
from moorage.files import sources
from moorage.pools.pool import NetworkScope
from moorage.takeover.concerns import in_the_blocks, in_the_uses, lost_on_the_way_back
from tests.support.saved import IPAM, bound, changed, cluster, listed, machine, pool, saved, served

OURS = f"{keys.GROUP}/v1alpha1"
POOL = served(pool(addresses=["10.0.0.10-10.0.0.99"]))
POOL_V6 = served(pool(addresses=["fd00::/112"], prefix=64))
PREFIXES = served(saved(f"{IPAM}/v1alpha2", "InClusterPrefixPool", "pool", spec={"prefixes": ["fd00::/48"]}))
REFERENCE = {"apiGroup": IPAM, "kind": "InClusterIPPool", "name": "pool"}
ADDRESS = "10.0.0.16"
EDGE = cluster(endpoint=ADDRESS)


def record(cidr, state="Bound", source=POOL, **spec):
    """The record of the claim `a`."""
    block, (address, _, length) = parse_subnet(cidr), cidr.partition("/")
    spec |= {
        "network": "default",
        "assignment": {"addressName": "a", "address": address, "prefix": int(length) if block.host_bits else 24},
        "claim": {"kind": "IPAddressClaim", "namespace": "site-a", "name": "a", "uid": "IPAddressClaim-a"},
        "pool": REFERENCE | {"kind": source["kind"], "namespace": "site-a"},
        "state": state,
    }
    metadata = {"namespace": "", "labels": {keys.PREFIX_LENGTH: length}}
    return saved(OURS, "AddressRecord", record_name("default", block), spec=spec, metadata=metadata)


def asking(length, source=POOL, given=None):
    """The claim `a` with this annotation, and its IPAddress if it was given a CIDR."""
    address, _, prefix = (given or "/0").partition("/")
    claim, shown = bound("a", source, address)
    claim = changed(claim, annotations={keys.PREFIX_LENGTH: length})
    return [claim, shown | {"spec": shown["spec"] | {"prefix": int(prefix)}}] if given else [claim | {"status": {}}]


def content(**entry):
    return {"addresses": [{"name": "lb", "poolRef": REFERENCE, **entry}]}


def address_set(**entry):
    return saved(OURS, "AddressSet", "edge-net", spec=content(**entry))


def template(**entry):
    target = {"kind": "Cluster", "selector": {"matchLabels": {}}}
    return saved(OURS, "AddressSetTemplate", "net", spec={"target": target, "template": content(**entry)})


BLOCK = f"{ADDRESS}/28"
BLOCKS = {
    "bound": ([POOL, *asking("28", given=BLOCK), record(BLOCK)], "IPAddressClaim", BLOCK),
    "annotation removed": ([POOL, *bound("a", POOL, ADDRESS), record(BLOCK)], "IPAddressClaim", BLOCK),
    "no record": ([POOL, *asking("28", given=BLOCK)], "IPAddressClaim", BLOCK),
    "no pool": (asking("28", given=BLOCK), "IPAddressClaim", BLOCK),
    "stranded": ([POOL, record(BLOCK, "Stranded")], "AddressRecord", BLOCK),
    "resting": ([POOL, record(BLOCK, "Resting", until="2999-01-01T00:00:00Z")], "AddressRecord", BLOCK),
    "IPv6": ([POOL_V6, record("fd00::100/120", "MovedAway")], "AddressRecord", "fd00::100/120"),
    "a prefix of another length": (
        [PREFIXES, *asking("56", PREFIXES, "fd00::/56"), record("fd00::/56", source=PREFIXES)],
        "IPAddressClaim",
        "fd00::/56",
    ),
    "waiting": ([POOL, *asking("28")], "IPAddressClaim", None),
    "waiting for an IPv6 /32": ([POOL_V6, *asking("32")], "IPAddressClaim", None),
    "mistyped": ([POOL, *asking("twenty")], "IPAddressClaim", None),
    "in a set": ([POOL, address_set(prefixLength=28)], "AddressSet", None),
    "in a template": ([POOL, template(prefixLength=28)], "AddressSetTemplate", None),
}
NO_BLOCKS = {
    "one address": [POOL, *bound("a", POOL, ADDRESS), record(f"{ADDRESS}/32")],
    "a block of one": [POOL, *asking("32", given=f"{ADDRESS}/32"), record(f"{ADDRESS}/32")],
    "waiting for one": [POOL, *asking("32")],
    "asked too late": [POOL, *asking("28", given=f"{ADDRESS}/24"), record(f"{ADDRESS}/32")],
    "asked too late for the subnet": [POOL, *asking("24", given=f"{ADDRESS}/24")],
    "a pool's own prefix": [PREFIXES, *asking("64", PREFIXES, "fd00::/64"), record("fd00::/64", source=PREFIXES)],
    "rested": [POOL, record(BLOCK, "Resting", until="2020-01-01T00:00:00Z")],
    "plain entries": [POOL, address_set(), template()],
}


def snapshot_of(objects, folder):
    (folder / "saved.json").write_text(json.dumps(listed(objects)))
    return read_snapshot(sources([folder / "saved.json"]), NetworkScope.CLUSTER)


@pytest.mark.parametrize(("objects", "kind", "block"), BLOCKS.values(), ids=BLOCKS)
def test_a_block_is_in_the_way_of_its_pools_provider(objects, kind, block, tmp_path):
    snapshot = snapshot_of(objects, tmp_path)
    (concern,) = in_the_blocks(IN_CLUSTER, snapshot)
    assert concern.level == ("risk" if kind.startswith("AddressSet") else "stop")
    assert concern.message.startswith(f"{kind} ")
    assert (block or "a block") in concern.message
    assert list(in_the_blocks(METAL3, snapshot)) == []


@pytest.mark.parametrize("objects", NO_BLOCKS.values(), ids=NO_BLOCKS)
def test_what_any_claim_would_get_is_no_block(objects, tmp_path):
    assert list(in_the_blocks(IN_CLUSTER, snapshot_of(objects, tmp_path))) == []


@pytest.fixture
def exposed(tmp_path):
    """The addresses that the provider would give although they are in use."""
    return lambda *objects: [
        concern.message.split()[0] for concern in in_the_uses(IN_CLUSTER, snapshot_of(objects, tmp_path))
    ]


@pytest.mark.parametrize(
    "user", [EDGE, machine("node", ADDRESS), *bound("a", POOL | {"kind": "OtherPool"}, ADDRESS)[1:]]
)
def test_an_address_that_only_its_use_protects_would_be_given(user, exposed):
    assert exposed(POOL, user) == [ADDRESS]
    assert exposed(POOL, user, record(f"{ADDRESS}/32", "Resting", until="2999-01-01T00:00:00Z")) == [ADDRESS]
    assert exposed(POOL, user, record(f"{ADDRESS}/32", "Stranded")) == []
    assert exposed(POOL | {"spec": POOL["spec"] | {"excludedAddresses": [ADDRESS]}}, user) == []


def test_a_use_is_no_obstacle_under_a_claim_or_in_a_pool_that_moorage_does_not_serve(exposed):
    assert exposed(POOL, EDGE, *bound("a", POOL, ADDRESS)) == []
    assert exposed(changed(POOL, annotations={}), EDGE) == []


def test_a_pool_with_a_zone_would_lose_its_names(tmp_path):
    def concerns(source):
        had = {f"inclusterippools.{IPAM}"}
        return list(lost_on_the_way_back(IN_CLUSTER, snapshot_of([source], tmp_path), had))

    (concern,) = concerns(changed(POOL, annotations=POOL["metadata"]["annotations"] | {keys.DNS_ZONE: "example.org"}))
    assert (concern.level, "gives no DNS names" in concern.message, concerns(POOL)) == ("risk", True, [])
