"""The API server calls the webhooks over TLS, as the shipped manifests tell it to."""

import json
import ssl

import aiohttp
import pytest

from moorage.api import keys
from moorage.api.in_cluster import FORMER_POOLS
from moorage.install import rbac
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET, TEMPLATE, WORKER, SetTester
from tests.support.groups import GROUP, group_of, group_spec
from tests.support.installation import Installation, crds_of_other_projects, refusal, until_validated
from tests.support.metal3 import DIALECTS
from tests.support.site import control_plane
from tests.support.tester import GLOBAL_POOL, POOL, PREFIX_POOL, Tester

REVERSED = {"addresses": ["10.0.0.9-10.0.0.1"], "prefix": 24}


@pytest.fixture(scope="module")
async def installation(tmp_path_factory):
    async with control_plane(crds_of_other_projects()) as (plane, user):
        installed = Installation(plane, user.client, tmp_path_factory.mktemp("certificate"))
        await installed.apply()
        await installed.start()
        installed.plane, installed.user = plane, await Tester.of(user.client, user.namespace)
        await until_validated(installed.user, POOL, REVERSED)
        await until_validated(installed.user, "IPPool", {"namePrefix": "-"})
        await until_validated(installed.user, "NetBoxPool", {"credentialsRef": {"name": "netbox"}})
        entry = installed.user.speaking(SetTester).entry("lan", vlan=1)
        await until_validated(installed.user, SET, {"addresses": [entry]})
        yield installed
        await installed.stop()


@pytest.fixture
async def user(installation, dialect, request):
    """In a namespace and network of its own."""
    name = f"test-{abs(hash(request.node.name))}"
    await installation.user.create("Namespace", name)
    return installation.user.within(name).speaking(DIALECTS[dialect])


async def own_pool(user, *arguments, **spec):
    return await user.pool("pool", *arguments, metadata={"labels": {keys.NETWORK: user.namespace}}, **spec)


async def send(installation, method, path, body, content_type="application/json", **query):
    """Returns the status, the answer and the warnings, which Moorage's own client does not show."""
    plane = installation.plane
    headers = {"Authorization": f"Bearer {plane.credentials.token_of('admin')}", "Content-Type": content_type}
    trust = ssl.create_default_context(cafile=plane.credentials.certificate)
    async with aiohttp.request(
        method, plane.server + path, data=json.dumps(body), headers=headers, params=query, ssl=trust
    ) as answer:
        return answer.status, await answer.json(), " ".join(answer.headers.getall("Warning", []))


@pytest.mark.parametrize(
    ("kind", "spec", "cause"),
    [
        (POOL, REVERSED, "spec.addresses[0]"),
        (GLOBAL_POOL, {"addresses": ["10.0.0.0/24"], "prefix": 24, "gateway": "fd00::1"}, "is not IPv4"),
        (PREFIX_POOL, {"prefixes": ["2001:db8::1/48"]}, "host bits set"),
        ("IPPool", {"namePrefix": "p", "pools": [{"start": "10.0.0.1"}], "preAllocations": {"a": "x"}}, "preAlloc"),
        ("NetBoxPool", {"credentialsRef": {"name": "netbox"}, "prefix": "10.0.0.0/33"}, "spec.prefix"),
    ],
)
async def test_an_invalid_pool_is_refused_with_the_cause(user, kind, spec, cause):
    assert cause in await refusal(user.create(kind, "pool", spec=spec))


async def created(installation, user, kind, name, spec, **metadata):
    """Return the warnings."""
    resource = user.resources[kind]
    manifest = resource.manifest({"name": name, **metadata}, spec=spec)
    status, answer, warnings = await send(installation, "POST", resource.path(user.namespace), manifest)
    assert status == 201, answer
    return warnings


async def patched(installation, user, kind, name, change):
    """Return the warnings."""
    path = user.resources[kind].path(user.namespace, name)
    status, answer, warnings = await send(installation, "PATCH", path, change, "application/merge-patch+json")
    assert status == 200, answer
    return warnings


async def test_an_odd_pool_draws_a_warning_and_a_setting_that_would_stop_it_is_refused(installation, user):
    spec = {
        "addresses": ["10.7.0.0/28"],
        "prefix": 24,
        "gateway": "10.8.0.1",
        "addressReuseGracePeriodSeconds": 2**31 - 1,
    }
    warnings = await created(installation, user, POOL, "odd", spec)
    assert "'10.8.0.1' is outside the subnet" in warnings
    assert "counts as ten" in warnings

    await own_pool(user)
    delays = [(keys.REUSE_DELAY, "7days"), (keys.REUSE_DELAY, f"{10**30}h")]
    for key, value in [(keys.DRAINING, "nonsense"), *delays, (keys.DNS_ZONE, "a..b")]:
        assert f"annotation {key}" in await refusal(user.annotate(POOL, "pool", {key: value}))
    await user.annotate(POOL, "pool", {keys.REUSE_DELAY: "168h"})


async def test_a_new_overlap_draws_a_warning_that_names_no_pool_of_another_namespace(installation, user):
    network, spec = {keys.NETWORK: user.namespace}, {"addresses": ["10.9.0.15-10.9.0.30"], "prefix": 24}
    await user.within("site-b").pool("private", "10.9.0.10-10.9.0.19", {"labels": network})
    warnings = await created(installation, user, POOL, "first", spec, labels=network)
    assert "shares 10.9.0.15 with a pool of kind InClusterIPPool in another namespace" in warnings
    assert "private" not in warnings
    assert "site-b" not in warnings

    ranges = {"namePrefix": "p", "prefix": 24, "pools": [{"start": "10.9.0.30", "end": "10.9.0.40"}]}
    assert await created(installation, user, "IPPool", "second", ranges, labels={keys.NETWORK: "apart"}) == ""
    warnings = await patched(installation, user, "IPPool", "second", {"metadata": {"labels": network}})
    assert f"shares 10.9.0.30 with InClusterIPPool {user.namespace}/first" in warnings
    assert await patched(installation, user, "IPPool", "second", {"spec": {"gateway": "10.9.0.1"}}) == ""

    await user.patch("Namespace", user.namespace, {"metadata": {"labels": {keys.NETWORK: "pinned"}}})
    warnings = await created(installation, user, POOL, "third", spec, labels=network)
    assert "in another namespace" not in warnings
    assert f"InClusterIPPool {user.namespace}/first" in warnings


async def test_a_group_may_not_gain_a_fault(installation, user):
    group = await group_of(user, await own_pool(user))
    assert "a group cannot be a member" in await refusal(user.patch(GROUP, "group", {"spec": group_spec(group)}))
    assert await user.bind("node", group)


async def test_a_shared_range_may_not_gain_a_fault_and_warns_of_what_it_opens(installation, user):
    spec = {"range": "10.0.0.0/24", "network": user.namespace}
    await until_validated(user, "SharedRange", spec | {"spare": 1})
    await user.create("SharedRange", "lan", spec=spec)
    assert "outside the range" in await refusal(user.patch("SharedRange", "lan", {"spec": {"shares": ["10.9.0.0/28"]}}))
    warnings = await patched(installation, user, "SharedRange", "lan", {"spec": {"range": "10.0.0.0/25"}})
    assert "may now give all of 10.0.0.128/25" in warnings


async def test_a_set_or_template_may_not_gain_a_fault(installation, user):
    user = user.speaking(SetTester)
    await installation.plane.allow_secrets_in(user.namespace)
    await own_pool(user)
    good, bad = user.entry("lan", "pool"), user.entry("lan", "pool", requestedAddress="10.0.0.300")
    assert "spec.addresses[0].requestedAddress" in await refusal(user.address_set("bad", [bad]))
    assert "spec.template.addresses[0].requestedAddress" in await refusal(user.template([bad]))
    mistyped = good | {"poolRef": good["poolRef"] | {"kind": "InClusterIpPool"}}
    assert "and kind InClusterIPPool?" in await created(installation, user, SET, "typo", {"addresses": [mistyped]})

    await user.template([good], "Cluster")
    await user.create("Cluster", "edge", WORKER, spec={"paused": False})
    await user.rendered("edge-net")
    elsewhere = [user.entry("lan", "other")]
    assert "now names another pool" in await refusal(user.change_entries("edge-net", elsewhere))
    warnings = await patched(installation, user, TEMPLATE, "net", {"spec": {"template": {"addresses": elsewhere}}})
    assert "edge-net keeps 10.0.0.10" in warnings

    # A move brings the set as it is.
    stored = await user.get(SET, "edge-net")
    note = stored["metadata"]["annotations"][keys.RENDERED].replace("/edge-net", "/moved")
    warnings = await created(
        installation, user, SET, "moved", stored["spec"] | {"addresses": elsewhere}, annotations={keys.RENDERED: note}
    )
    assert "until this is corrected" in warnings


async def test_a_tenant_can_read_why_a_claim_waits_and_can_touch_no_record(installation, user):
    role = json.loads(await user.client.request("GET", rbac.CLUSTER_ROLES.path("", "moorage-tenant")))
    for name in ("view", "edit"):
        usual = json.loads(await user.client.request("GET", rbac.CLUSTER_ROLES.path("", name)))
        (selector,) = usual["aggregationRule"]["clusterRoleSelectors"]
        assert selector["matchLabels"].items() <= role["metadata"]["labels"].items()
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list", "watch"}
    readable = {plural for rule in role["rules"] for plural in rule["resources"]}
    assert {"ipaddressclaims", "ipclaims", "inclusterippools", "ippools", "addresssets"} <= readable
    assert not readable & {"addressrecords", "secrets"}


@pytest.mark.parametrize(
    ("dialect", "cutting", "harmless"),
    [
        ("in-cluster", {"addresses": ["10.0.0.11-10.0.0.19"]}, {"addresses": ["10.0.0.10-10.0.0.11"]}),
        ("in-cluster", {"excludedAddresses": ["10.0.0.10"]}, {"excludedAddresses": ["10.0.0.11"]}),
        ("in-cluster", {"gateway": "10.0.0.10"}, {"gateway": "10.0.0.1"}),
        ("metal3", {"pools": [{"start": "10.0.0.11"}]}, {"pools": [{"start": "10.0.0.10", "end": "10.0.0.10"}]}),
        ("IPAddressClaim-on-IPPool", {"namePrefix": "other"}, {"allocationStrategy": "random"}),
    ],
)
async def test_an_edit_may_not_cut_off_an_address_in_use(user, cutting, harmless):
    await user.bind("node", await own_pool(user))
    said = await refusal(user.patch(user.pool_kind, "pool", {"spec": cutting}))
    assert f"10.0.0.10 ({user.claim_kind} {user.namespace}/node)" in said
    await user.patch(user.pool_kind, "pool", {"spec": harmless})
    await user.release("node")
    await user.patch(user.pool_kind, "pool", {"spec": cutting})


async def test_an_edit_may_not_cut_off_a_prefix_whose_length_was_asked_for(user):
    spec = {"prefixes": ["fd00:1::/56"], "allocationPrefixLength": 64}
    pool = await user.create("InClusterPrefixPool", "pool", {"labels": {keys.NETWORK: user.namespace}}, spec=spec)
    await user.bind("pods", pool, {"annotations": {keys.PREFIX_LENGTH: "60"}})
    smaller = user.patch("InClusterPrefixPool", "pool", {"spec": {"prefixes": ["fd00:1::/62"]}})
    assert "would cut off addresses in use: fd00:1::/60" in await refusal(smaller)
    await user.patch("InClusterPrefixPool", "pool", {"spec": {"prefixes": ["fd00:1::/58"]}})


async def test_an_address_that_is_out_of_range_already_blocks_no_edit(user):
    await user.plant("stray", await own_pool(user), "10.0.0.200")
    await user.patch(POOL, "pool", {"spec": {"addresses": ["10.0.0.10"]}})
    assert (await user.get(POOL, "pool"))["spec"]["addresses"] == ["10.0.0.10"]


@pytest.mark.parametrize("dialect", ["in-cluster", "metal3"])
@pytest.mark.parametrize("permit", [keys.SKIP_DELETE_CHECK, keys.DELETE_FOR_MOVE, None])
async def test_a_pool_in_use_is_deleted_only_when_that_is_meant(user, permit):
    # A range of its own: an address that outlives its pool is kept from every network.
    address = await user.bind("node", await own_pool(user, "10.5.0.0/24"))
    assert f"is in use: {address}" in await refusal(user.delete(user.pool_kind, "pool"))
    await (user.annotate(user.pool_kind, "pool", {permit: ""}) if permit else user.release("node"))
    assert await refusal(user.delete(user.pool_kind, "pool")) is None


async def test_edits_to_metadata_pass_while_the_webhook_is_down(installation, user):
    await own_pool(user)
    await installation.stop()
    try:
        change = {"finalizers": ["example.com/keep"], "labels": {"a": "b"}, "annotations": {keys.DRAINING: "10.0.0.10"}}
        await user.patch(POOL, "pool", {"metadata": change})
        assert "failed calling webhook" in await refusal(user.patch(POOL, "pool", {"spec": {"prefix": 23}}))
        await user.annotate(POOL, "pool", {keys.REUSE_DELAY: "7days"})
    finally:
        await installation.start()

    # The fault that got in meanwhile holds up no other edit.
    await user.annotate(POOL, "pool", {keys.DRAINING: "10.0.0.11", keys.DELETE_FOR_MOVE: ""})
    assert "until this is corrected" in await patched(installation, user, POOL, "pool", {"spec": {"prefix": 23}})
    assert keys.DRAINING in await refusal(user.annotate(POOL, "pool", {keys.DRAINING: "nonsense"}))
    await user.strip(POOL, "pool")


async def test_a_renewed_certificate_is_served_with_no_restart_and_half_of_one_is_not(installation, user):
    endpoint = installation.endpoint

    async def presented():
        url, trust = f"https://127.0.0.1:{endpoint.port}/validate", ssl.create_default_context(cadata=authority)
        async with aiohttp.request("POST", url, ssl=trust, server_hostname=name) as answer:
            return answer.status

    name, authority = "moorage-webhook.moorage-system.svc", (endpoint.folder / "tls.crt").read_text()
    (endpoint.folder / "tls.key").write_text("half written")
    assert await presented() == 400
    endpoint.renew()
    with pytest.raises(aiohttp.ClientConnectorCertificateError):
        await presented()
    authority = (endpoint.folder / "tls.crt").read_text()
    assert await presented() == 400
    await installation.apply()
    await until_validated(user, POOL, REVERSED)


async def apply_former(installation, user, spec, kind=0):
    former = FORMER_POOLS[kind]
    manifest = former.manifest({"name": "pool", "labels": {keys.NETWORK: user.namespace}}, spec=spec)

    async def answered():
        path, form = former.path(user.namespace, "pool"), "application/apply-patch+yaml"
        answer = await send(installation, "PATCH", path, manifest, form, fieldManager="test", fieldValidation="Strict")
        # The API server may still trust only the certificate that an earlier test replaced.
        return None if "x509" in answer[1].get("message", "") else answer

    return await until(answered, "the conversion webhook to be trusted")


@pytest.mark.parametrize(
    ("spec", "size", "first", "warning"),
    [
        (
            {
                "subnet": "192.168.55.0/24",
                "gateway": "192.168.55.1",
                "start": "192.168.55.152",
                "end": "192.168.55.180",
            },
            29,
            ["192.168.55.152", "192.168.55.153", "192.168.55.154"],
            "deprecated",
        ),
        (
            {"start": "192.168.61.10", "end": "192.168.61.14", "prefix": 24, "gateway": "192.168.56.1"},
            5,
            ["192.168.61.10", "192.168.61.11", "192.168.61.12"],
            "is outside the subnet",
        ),
        ({"subnet": "10.66.0.0/24"}, 254, ["10.66.0.1", "10.66.0.2", "10.66.0.3"], "deprecated"),
    ],
)
async def test_a_v1alpha1_pool_is_served_and_reads_back_as_written(installation, user, spec, size, first, warning):
    status, _, warnings = await apply_former(installation, user, spec)
    assert status == 201
    assert warning in warnings
    pool = await user.get(POOL, "pool")
    assert [await user.bind(f"node-{number}", pool) for number in range(3)] == first
    assert (await user.address_object("node-0"))["spec"]["prefix"] == 24
    await user.counts_become(pool, total=size, used=3)

    _, again, _ = await apply_former(installation, user, spec)
    assert (again["spec"], again["metadata"]["generation"]) == (spec, 1)


@pytest.mark.parametrize(
    ("kind", "spec", "cause"),
    [
        # Of several unknown fields, the API server names any one.
        (0, {"first": "192.168.58.2", "end": "192.168.58.3", "prefix": 24}, "spec.first"),
        (1, {"pools": [{"subnet": "10.67.10.0/24"}]}, "spec.pools"),
        (0, {"start": "10.0.0.9", "end": "10.0.0.1", "prefix": 24}, "10.0.0.9-10.0.0.1"),
        (0, {"subnet": "10.0.0.0/33"}, "10.0.0.0/33"),
    ],
)
async def test_a_bad_v1alpha1_pool_is_refused_by_name(installation, user, kind, spec, cause):
    status, answer, _ = await apply_former(installation, user, spec, kind)
    assert status >= 400
    assert cause in answer["message"]


async def test_an_edit_through_v1alpha1_keeps_the_newer_fields(installation, user):
    await apply_former(installation, user, {"start": "10.0.0.10", "end": "10.0.0.19", "prefix": 24})
    await user.patch(POOL, "pool", {"spec": {"excludedAddresses": ["10.0.0.11"]}})
    path, change = FORMER_POOLS[0].path(user.namespace, "pool"), {"spec": {"end": "10.0.0.15"}}
    await send(installation, "PATCH", path, change, "application/merge-patch+json")
    expected = {"addresses": ["10.0.0.10-10.0.0.15"], "prefix": 24, "excludedAddresses": ["10.0.0.11"]}
    assert (await user.get(POOL, "pool"))["spec"] == expected
