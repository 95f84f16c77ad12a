"""While the operator lacks rights on Secrets, nothing is lost, and it says what to do. It recovers by itself."""

import asyncio

import pytest

from moorage.api.metal3_data import DATAS
from moorage.audit.checks import rights
from moorage.audit.read.live import Reader
from moorage.kube import errors
from moorage.kube.secrets import explain_refusal
from moorage.sandbox.leftovers import Metal3User
from moorage.sandbox.waiting import until
from tests.support.address_sets import HOST, READY_LABEL, SET, both, wiring
from tests.support.proxy import Hangup, failure
from tests.support.tester import CLAIM, KEY, POOL, owner

COMMAND = (
    "Run: kubectl create rolebinding moorage-secrets -n site-a --clusterrole moorage-secrets "
    "--serviceaccount moorage-system:moorage"
)
FROM_POOL = {"fromPoolRef": {"apiGroup": "ipam.cluster.x-k8s.io", "kind": POOL, "name": "pool"}}


@pytest.fixture
def where():
    """`test_secret_namespaces.py` has the tests on real servers."""
    return "memory"


@pytest.fixture(params=["restarted", "running"])
def upgrade(request, site, operator):
    """Return what takes the rights on every Secret away. A running operator notices when its watches end."""

    async def take_the_rights():
        await site.rest()
        site.tolerate("Denied")
        site.plane.install_by_default()
        if request.param == "restarted":
            await operator.crash()
            await operator.start()
        await operator.proxy.cut_watches()
        await asyncio.sleep(10)

    return take_the_rights


async def grant(site):
    await site.plane.allow_secrets_in("site-a")
    await asyncio.sleep(3)


def test_the_command_names_whichever_account_was_refused():
    def advice(user):
        return explain_refusal("a", errors.Refused(f'secrets is forbidden: User "{user}" cannot list resource'))

    assert advice("system:serviceaccount:ipam:moorage").endswith(" --serviceaccount ipam:moorage")
    assert advice("Ann O; ls").endswith(" --user 'Ann O; ls'")
    assert "kubectl" not in explain_refusal("a", errors.Refused("denied by a policy"))


@pytest.mark.parametrize("families", [["in-cluster", "metal3", "address-sets", "neutron"]])
@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_default_install_asks_for_no_secret_that_it_does_not_need(site, user):
    site.plane.install_by_default()
    operator = await site.start_operator()
    await user.bind("node", await user.pool())
    await user.create(SET, "bare", spec={"addresses": [user.entry("front", "pool")]})
    filled = {"labels": {KEY + "filled-from": "net"}}
    await user.address_set("edge-net", [user.entry("front", "pool")], metadata=filled)
    for name in ("bare", "edge-net"):
        await user.says(name, "Rendered")
    assert [request for request in operator.proxy.requests if request.plural == "secrets"] == []


@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_set_keeps_all_that_its_secret_shows(site, user, upgrade):
    front, back = (entry | {"interface": "eno1"} for entry in await user.pools("front", "back"))
    await user.address_set("node", [front, back | {"interface": "eno2"}], of=await user.host())
    await user.rendered("node")

    async def state():
        return await user.records(), [secret["data"] for secret in await user.all("Secret")]

    before = await state()

    await upgrade()
    assert (await user.says("node", "RequestRefused")).endswith(COMMAND)
    assert (await user.get(HOST, "host"))["metadata"]["labels"][READY_LABEL] == "false"
    assert wiring(await user.get(HOST, "host"))[1] == both("node")
    await user.change_entries("node", [front])
    await user.annotate(SET, "node", {KEY + "release-entries": "back"})
    await asyncio.sleep(600)
    assert await state() == before

    await grant(site)
    assert list(await user.rendered("node")) == ["front"]
    assert wiring(await user.get(HOST, "host")) == ("true", both("node"))
    assert await user.names(CLAIM) == ["node-front"]


@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_set_still_goes_with_its_machine_and_takes_its_secret_along(site, user, upgrade):
    await user.address_set("node", await user.pools("front"), of=await user.machine())
    await user.rendered("node")
    await upgrade()
    await user.delete("Machine", "node")
    await user.records_become({})
    await user.gone("Secret", "node")


@pytest.mark.parametrize("dialect", ["sets"])
async def test_refused_requests_are_few_write_nothing_and_end_with_the_need(site, user):
    site.plane.install_by_default()
    site.tolerate("Denied")
    operator, entries = await site.start_operator(), await user.pools("front")
    names = [f"node-{number}" for number in range(5)]
    for name in names:
        await user.address_set(name, entries)
        await user.says(name, "RequestRefused")
    await asyncio.sleep(600)
    denied, writes = len(operator.proxy.denied), len(operator.proxy.writes)
    operator.resync()
    await asyncio.sleep(600)
    assert (len(operator.proxy.denied) - denied, len(operator.proxy.writes)) == (20, writes)

    for name in names:
        await user.delete(SET, name)
    await user.records_become({})
    denied = len(operator.proxy.denied)
    await asyncio.sleep(600)
    assert len(operator.proxy.denied) == denied


@pytest.mark.parametrize("dialect", ["neutron", "netbox"])
async def test_an_outside_pool_keeps_its_addresses_and_releases_once_it_may(site, user, system, upgrade):
    pool = await user.pool()
    kept = await user.bind("kept", pool)
    await user.bind("deleted", pool)
    await site.rest()
    before = await system.holdings(), await user.all("Secret")

    await upgrade()
    await user.delete(CLAIM, "deleted")
    await user.claim("new", pool)
    await asyncio.sleep(3600)
    assert (await user.complaint(pool, "Misconfigured")).endswith(COMMAND)
    assert (await user.waiting("deleted", "ReleaseBlocked")).endswith(COMMAND)
    assert (await user.waiting("new", "PoolNotReady")).endswith(COMMAND)
    assert (await system.holdings(), await user.all("Secret")) == before

    await grant(site)
    assert await user.get(CLAIM, "deleted") is None
    assert await user.address_of("new")
    assert await user.address_of("kept") == kept


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_secret_that_only_the_binding_leads_to_loses_its_finalizer(site, user):
    site.plane.install_by_default()
    await grant(site)
    operator, pool = await site.start_operator(late_reply_window=60), await user.pool()
    await user.bind("node", pool)
    await user.release("node")
    await asyncio.sleep(120)
    await operator.crash()
    await user.force_delete(pool["kind"], "pool")
    await user.delete("Namespace", "site-a")
    await asyncio.sleep(10)
    assert (await user.tokens(), len(await user.all("Secret"))) == ({}, 1)
    site.tolerate("Denied")  # the watch is opened again as the binding goes
    await operator.start()
    await user.gone("Namespace", "site-a", timeout=120)


async def fail(_request):
    return failure(500, "InternalError")


def refused(operator):
    caches = (cache for controller in operator.controllers for cache in controller.secret_caches)
    return [namespace for cache in caches for namespace in cache.refused]


async def needs_by_doctor(user):
    return list(rights._needs(await Reader(user.client).snapshot()))


@pytest.mark.parametrize("dialect", ["neutron"])
@pytest.mark.parametrize("pool_went_first", [False, True])
async def test_a_namespace_that_only_a_secret_holds_says_so_and_goes_once_it_may(
    site, user, operator, upgrade, pool_went_first
):
    pool = await user.pool()
    await user.bind("node", pool)
    await user.release("node")
    await asyncio.sleep(300)
    await upgrade()
    if pool_went_first:
        await user.delete(pool["kind"], "pool")
        await asyncio.sleep(86400)
        await operator.crash()
        assert await user.tokens() == {}
    await user.delete("Namespace", "site-a")
    if pool_went_first:
        await operator.start()
    await asyncio.sleep(600)
    assert (refused(operator), await needs_by_doctor(user)) == (["site-a"], ["site-a"])
    (event,) = await user.within("default").events("ReleaseBlocked")
    assert event["involvedObject"]["name"] == "site-a"
    assert "Run: kubectl create clusterrolebinding moorage-secrets " in event["message"]

    verbs = ["get", "list", "watch", "patch"]
    await site.grant_everywhere("moorage-secrets", [{"apiGroups": [""], "resources": ["secrets"], "verbs": verbs}])
    await user.gone("Namespace", "site-a", timeout=120)
    await asyncio.sleep(1)
    assert (refused(operator), await needs_by_doctor(user)) == ([], [])


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_token_whose_namespace_has_gone_needs_no_rights(site, user):
    site.plane.install_by_default()
    site.tolerate("Denied")
    await grant(site)
    operator = await site.start_operator()
    await user.bind("node", await user.pool())
    await site.time_passes(5)
    await operator.crash()
    await user.force_delete(CLAIM, "node")
    await operator.start()
    await asyncio.sleep(60)
    await user.delete("Namespace", "site-a")
    await user.gone("Namespace", "site-a", timeout=600)
    await asyncio.sleep(60)
    assert list((await user.tokens()).values()) == ["Stranded"]
    assert (refused(operator), await needs_by_doctor(user)) == ([], [])
    assert await user.within("default").events("ReleaseBlocked") == []

    await operator.crash()
    await operator.start()
    await asyncio.sleep(60)
    assert refused(operator) == []


@pytest.mark.parametrize("families", [["in-cluster", "neutron", "address-sets"]])
@pytest.mark.parametrize("everywhere", [False, True])
async def test_a_list_of_secrets_that_fails_holds_up_only_what_depends_on_it(site, user, everywhere):
    if not everywhere:
        site.plane.install_by_default()
        await grant(site)
    metal3, pool = user.speaking(Metal3User), await user.pool()
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await user.claim("rival", pool)
    await user.claim("unrelated", await user.pool("other", "10.0.1.10"))
    operator = await site.start_operator(wait=False)
    recover = operator.proxy.always("LIST secrets", fail)
    await asyncio.sleep(20)
    assert await user.address_of("unrelated") == "10.0.1.10"
    assert "Listing its Secrets keeps failing" in await user.waiting("rival", "PoolNotReady")

    recover()
    await asyncio.sleep(20)
    assert (await user.bound("data-pool"), await user.bound("rival")) == ("10.0.0.10", "10.0.0.11")


@pytest.mark.parametrize("families", [["in-cluster", "neutron", "address-sets"]])
async def test_secrets_are_read_although_the_rights_on_them_cannot_be_asked_for(site, user):
    metal3, pool = user.speaking(Metal3User), await user.pool()
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await user.claim("rival", pool)
    operator = await site.start_operator(wait=False)
    operator.proxy.always("LIST selfsubjectaccessreviews", fail)
    await asyncio.sleep(5)
    assert await user.address_of("rival") is None
    await asyncio.sleep(25)
    assert (await user.address_of("data-pool"), await user.address_of("rival")) == ("10.0.0.10", "10.0.0.11")


async def test_a_pool_waits_while_only_an_unread_secret_says_which_address_is_in_use(site, user):
    site.plane.install_by_default()
    site.tolerate("Denied")
    metal3, pool = user.speaking(Metal3User), await user.pool()
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await user.claim("rival", pool)
    await site.start_operator()
    await asyncio.sleep(5)
    assert (await user.waiting("rival", "PoolNotReady")).endswith(COMMAND)
    (event,) = await until(lambda: user.events("RequestRefused"), "the Metal3Data to be told")
    assert (event["involvedObject"]["name"], event["message"].endswith(COMMAND)) == ("data", True)
    assert await user.bind("unrelated", await user.pool("other", "10.0.1.10")) == "10.0.1.10"

    await grant(site)
    assert (await user.bound("data-pool"), await user.bound("rival")) == ("10.0.0.10", "10.0.0.11")


async def test_a_claim_that_asks_for_the_rendered_address_does_not_close_the_pool_on_itself(site, user):
    async def crash(_request):
        await operator.crash()
        raise Hangup

    site.plane.install_by_default()
    site.tolerate("Denied")
    metal3, pool = user.speaking(Metal3User), await user.pool()
    operator = await site.start_operator()
    data = await metal3.create(DATAS[0].kind, "data", spec={"template": {"name": "none"}, "claim": {"name": "none"}})
    await user.bind("data-pool", pool, {"ownerReferences": [owner(data, controller=True)]})
    await metal3.delete(DATAS[0].kind, "data")
    await user.records_become({"10.0.0.10": "Resting"})
    # The successor renders its predecessor's address from a stale cache, and so makes no claim.
    interrupted = operator.proxy.once("PATCH ipaddressclaims/data-pool", crash)
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await interrupted.wait()
    await operator.start()
    assert await user.bound("data-pool") == "10.0.0.10"


async def test_that_wait_ends_with_the_metal3_data_and_one_with_a_claim_causes_none(site, user, operator):
    metal3, pool = user.speaking(Metal3User), await user.pool()
    template = await metal3.data_template("workers", FROM_POOL)
    site.plane.install_by_default()
    site.tolerate("Denied")
    await operator.crash()
    data = await metal3.render("data", template, "10.0.0.10")
    await user.plant("host-0-pool", pool, "10.0.0.10", metadata={"ownerReferences": [owner(data, controller=True)]})
    await operator.start()
    assert await user.bind("first", pool) == "10.0.0.11"

    await metal3.render("lost", template, "10.0.0.12")
    await site.rest()
    await user.claim("second", pool)
    await user.waiting("second", "PoolNotReady")
    await metal3.delete("Metal3Data", "lost")
    assert await user.bound("second") == "10.0.0.12"


async def test_what_was_read_before_the_rights_went_stays_in_use(site, user, operator):
    metal3, pool = user.speaking(Metal3User), await user.pool()
    await user.bind("other", pool)
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await site.rest()
    site.tolerate("Denied", "DuplicateAddress", "RenderedWithoutClaim")
    site.plane.install_by_default()
    await operator.proxy.cut_watches()
    await asyncio.sleep(10)
    await user.release("other")
    assert await user.bind("rival", pool) == "10.0.0.11"
