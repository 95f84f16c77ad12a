"""The entry with the role ControlPlaneEndpoint, and the OpenStackClusters that get its address."""

import pytest
import yaml

from moorage.api.placeholders import FillError
from moorage.base.failure import Failure
from tests.support.address_sets import SET, TEMPLATE
from tests.support.filling import INFRASTRUCTURE, command, created, endpoint, fill_text, kubectl, until_owned
from tests.support.installation import refusal
from tests.support.tester import CLUSTER_LABEL

KIND, ADDRESS, ROLE = "OpenStackCluster", "10.20.0.2", {"role": "ControlPlaneEndpoint"}
FILLED = {"v1beta1": {"apiServerFloatingIP": ADDRESS}, "v1beta2": {"apiServer": {"floatingIP": ADDRESS}}}


@pytest.fixture
async def user(user):
    await user.template([user.entry("api", "lan", **ROLE)], None, "public")
    return user


def manifest(version="v1beta1", name="edge", labels=None, **spec):
    metadata = {"name": name, "labels": labels or {}}
    return {
        "apiVersion": f"{INFRASTRUCTURE}/{version}",
        "kind": KIND,
        "metadata": metadata,
        "spec": {"tags": ["a"]} | spec,
    }


async def by_command(user, each):
    return (await fill_text(user, each))[0]


both_ways = pytest.mark.parametrize("way", [by_command, created])


@both_ways
@pytest.mark.parametrize("version", FILLED)
async def test_a_cluster_that_would_create_a_floating_ip_gets_the_entrys(user, way, version):
    assert (await way(user, manifest(version)))["spec"] == {"tags": ["a"]} | FILLED[version]
    await until_owned(user, await user.cluster("edge"), "public")


@both_ways
async def test_one_that_needs_none_or_has_one_is_left_alone(user, way):
    specs = [
        ("v1beta1", {"apiServerFloatingIP": "203.0.113.9"}),
        ("v1beta1", {"disableAPIServerFloatingIP": True}),
        ("v1beta1", {"disableExternalNetwork": True}),
        ("v1beta2", {"apiServer": {"floatingIP": "203.0.113.9"}}),
        ("v1beta2", {"apiServer": {"enableFloatingIP": False}}),
        ("v1beta2", {"enableExternalNetwork": False}),
        ("v1beta2", endpoint("203.0.113.9")),
    ]
    for number, (version, spec) in enumerate(specs):
        each = manifest(version, f"edge-{number}", **spec)
        assert (await way(user, each))["spec"] == each["spec"]
    assert await user.all(SET) == []


@both_ways
async def test_the_address_is_for_the_cluster_that_refers_to_it_or_that_its_label_names(user, way):
    await user.create("Cluster", "one", spec={"infrastructureRef": {"kind": KIND, "name": "infra"}})
    await way(user, manifest(name="infra"))
    await way(user, manifest(name="two-x7k2p", labels={CLUSTER_LABEL: "two"}))
    assert await user.names(SET) == ["one-public", "two-public"]


@pytest.mark.slow
@pytest.mark.parametrize("side", [(), ("--server-side",)], ids=["client-side", "server-side"])
@pytest.mark.parametrize("through_fill", [False, True])
async def test_applying_the_template_again_keeps_the_address(installation, user, side, through_fill):
    for tag in ("a", "b"):
        text = yaml.safe_dump(manifest(tags=[tag]))
        text = (await command(installation, user, text)).stdout if through_fill else text
        await kubectl(installation, user, "apply", *side, text=text)
        assert (await user.get(KIND, "edge"))["spec"] == {"tags": [tag]} | FILLED["v1beta1"]


async def test_a_cluster_from_before_the_role_gets_nothing(installation, user):
    await user.delete(TEMPLATE, "public")
    text = yaml.safe_dump(manifest())
    assert "has the role ControlPlaneEndpoint" in (await command(installation, user, text)).stderr
    assert "can leak it" in (await kubectl(installation, user, "apply", text=text, whole=True)).stderr
    await user.template([user.entry("api", "lan", **ROLE)], None, "public")
    assert (await command(installation, user, text)).stdout == text
    await user.patch(KIND, "edge", {"spec": {"tags": ["b"]}})
    assert await user.all(SET) == []


async def test_a_cluster_keeps_its_floating_ip_when_the_role_goes_to_another_entry(user):
    first = await created(user, await by_command(user, manifest()))
    for entries in ([user.entry("api", "lan"), user.entry("next", "lan", **ROLE)], [user.entry("api", "lan")]):
        await user.patch(TEMPLATE, "public", {"spec": {"template": {"addresses": entries}}})
        assert (await by_command(user, manifest()))["spec"] == first["spec"]


async def test_a_dry_run_allocates_nothing(user):
    assert (await created(user, manifest(), dryRun="All"))["spec"]["apiServerFloatingIP"] == "192.0.2.1"
    assert await user.all(SET) == []


async def test_only_one_entry_in_a_namespace_has_the_role(user):
    entry = user.entry("second", "lan", **ROLE)
    assert "entry api of AddressSetTemplate public has" in await refusal(user.template([entry], None, "rival"))
    elsewhere = user.within("site-b")
    for entries, kind, cause in (
        ([entry, entry | {"name": "third"}], None, "entry second has this role"),
        ([entry], "Machine", "is for a Cluster's address"),
        ([entry | {"prefixLength": 28}], None, "take prefixLength out"),
    ):
        assert cause in await refusal(elsewhere.template(entries, kind))
    # A move brings a template as it is.
    await user.template([entry], None, "rival", {"annotations": {"ipam.moorage.dev/served-as": "elsewhere"}})
    with pytest.raises(Failure, match="both have the role"):
        await by_command(user, manifest())


async def test_a_pool_that_cannot_serve_refuses_the_cluster(user):
    await user.patch(TEMPLATE, "public", {"spec": {"template": {"addresses": [user.entry("api", "typo", **ROLE)]}}})
    assert "typo does not exist" in await refusal(created(user, manifest()))
    with pytest.raises(FillError, match="typo does not exist"):
        await by_command(user, manifest())
    await user.gone(SET, "edge-public")
