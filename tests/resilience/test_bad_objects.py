"""One object that the operator cannot read or handle affects only that object, and is named."""

import asyncio
import copy
import importlib.metadata

import pytest

from moorage import catalog
from moorage.api import crds
from moorage.backends import registry as backend_registry
from moorage.backends.netbox import NetBox
from moorage.pools.pool import Pool
from moorage.sandbox.control_plane import sandbox_crds
from tests.support.proxy import failure
from tests.support.site import Site, narrowed
from tests.support.tester import CLAIM, POOL, RECORD, requesting

pytestmark = pytest.mark.simulated


def take_errors(log_lines):
    """Return the unforeseen errors that were logged, which then do not fail the test."""
    found = [line for line in log_lines if line["level"] == "error"]
    log_lines[:] = [line for line in log_lines if line not in found]
    return found


@pytest.fixture
async def lax_site(servers, clock):
    """A cluster whose CRDs take any spec, as those of a later release might."""
    definitions = copy.deepcopy(sandbox_crds())
    for version in (version for each in definitions for version in each["spec"]["versions"]):
        anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        version["schema"]["openAPIV3Schema"]["properties"]["spec"] = anything
        version.pop("selectableFields", None)
    async with (
        servers.plane(definitions=definitions) as (plane, user),
        Site.opened(plane, narrowed(user, "in-cluster"), clock) as site,
    ):
        yield site


@pytest.mark.parametrize("restart", [False, True])
async def test_a_record_in_an_unknown_state_keeps_its_address_and_all_else_is_served(lax_site, restart):
    operator, user = await lax_site.start_operator(), lax_site.user
    pool = await user.pool()
    await user.bind("node", pool)
    await user.patch(RECORD, "default.10-0-0-10", {"spec": {"state": "Quarantined", "claim": {"name": "gone"}}})
    await user.force_delete(CLAIM, "node")
    if restart:
        await operator.crash()
        await operator.start()
    assert await user.bind("next", pool) == "10.0.0.11"
    await user.claim("gone", pool, requesting("10.0.0.10"))
    assert "10.0.0.10 is Quarantined" in await user.waiting("gone", "AllocationFailed")
    await lax_site.time_passes(3600)
    assert (await user.records())["10.0.0.10"] == "Quarantined"
    assert [each["involvedObject"]["name"] for each in await user.events("UnknownState")] == ["default.10-0-0-10"]


async def test_a_record_that_cannot_be_decoded_keeps_its_address(lax_site, log_lines):
    user = lax_site.user
    await user.create(RECORD, "default.10-0-0-10", spec={"state": 7})
    await lax_site.start_operator()
    assert await user.bind("node", await user.pool()) == "10.0.0.11"
    assert any("AddressRecord default.10-0-0-10 cannot be read" in line.get("cause", "") for line in log_lines)


async def test_a_claim_that_can_no_longer_be_decoded_is_not_taken_for_gone(lax_site):
    operator, user = await lax_site.start_operator(), lax_site.user
    pool = await user.pool()
    await user.bind("odd", pool)
    await operator.crash()
    await user.patch(CLAIM, "odd", {"spec": {"clusterName": ["a", "list"]}})
    await operator.start()
    assert await user.bind("next", pool) == "10.0.0.11"
    await lax_site.clock.advance(3600, [operator])
    assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "Bound"}


async def test_the_claims_of_a_pool_that_cannot_be_decoded_say_so_until_it_is_mended(lax_site):
    await lax_site.start_operator()
    user = lax_site.user
    await user.claim("stuck", await user.pool("odd", prefix="twenty-four"))
    assert "InClusterIPPool site-a/odd cannot be read" in await user.waiting("stuck", "PoolNotReady")
    assert await user.bind("other", await user.pool("sound", "10.0.1.10")) == "10.0.1.10"
    await user.patch(POOL, "odd", {"spec": {"prefix": 24}})
    assert await user.bound("stuck") == "10.0.0.10"


async def test_an_unforeseen_error_is_put_in_the_claims_status_without_its_words(
    user, operator, monkeypatch, log_lines
):
    assign = Pool.assign

    def faulty(pool, claim, block):
        if claim.name == "unlucky":
            raise ZeroDivisionError("a-credential")
        return assign(pool, claim, block)

    pool = await user.pool()
    with monkeypatch.context() as patch:
        patch.setattr(Pool, "assign", faulty)
        await user.claim("unlucky", pool)
        message = await user.waiting("unlucky", "AllocationFailed")
        assert ("ZeroDivisionError" in message, "a-credential" in message) == (True, False)
        assert await user.bind("other", pool)
    assert await user.bound("unlucky")
    assert {line["key"] for line in take_errors(log_lines)} == {"IPAddressClaim site-a/unlucky"}


async def test_an_event_handler_that_raises_names_the_object_and_stops_nothing(user, operator, monkeypatch, log_lines):
    read = Pool.read.__func__

    def faulty(cls, kind, pool, *rest):
        if pool.name == "odd":
            raise ZeroDivisionError
        return read(cls, kind, pool, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Pool, "read", classmethod(faulty))
        await user.pool("odd")
        assert await user.bind("node", await user.pool("sound", "10.0.1.10")) == "10.0.1.10"
        await user.delete(POOL, "odd")
    assert {(line["kind"], line["name"]) for line in take_errors(log_lines)} == {(POOL, "odd")}


@pytest.mark.parametrize("dialect", ["netbox"])
async def test_a_backend_whose_secret_name_raises_makes_only_its_pool_invalid(user, operator, monkeypatch):
    def secret_name(_cls, spec):
        return {"credentials": "credentials"}[spec.credentials_ref.name]

    monkeypatch.setattr(NetBox, "secret_name", classmethod(secret_name))
    odd = await user.pool("odd", secret="unforeseen")
    assert "unforeseen" in await user.complaint(odd, "InvalidSpec")
    assert await user.bind("node", await user.pool())


async def test_a_backend_may_have_the_kind_of_another_groups_pool(servers, clock, monkeypatch):
    namesake = catalog._kind_of(type("Namesake", (NetBox,), {"kind": "IPPool"}))
    monkeypatch.setitem(catalog.KINDS, "namesake", (namesake,))
    definitions = [*sandbox_crds(), crds.outside_pool_crd(namesake.resource, NetBox.spec_type)]
    async with servers.plane(definitions=definitions) as (plane, user):
        rules = [{"apiGroups": [namesake.resource.group], "resources": ["ippools"], "verbs": ["list", "watch"]}]
        async with Site.opened(plane, narrowed(user, "metal3"), clock, "metal3") as site:
            await site.grant_everywhere("namesake", rules)
            await site.start_operator(families=["metal3", "namesake"])
            assert await site.user.bind("node", await site.user.pool()) == "10.0.0.10"
            await site.judge()


def test_a_backend_with_one_of_moorages_own_kinds_is_left_out(monkeypatch, log_lines):
    monkeypatch.setattr(NetBox, "kind", "AddressRecord")
    assert importlib.metadata.entry_points(group=backend_registry.ENTRY_POINT).names >= {"netbox", "neutron"}
    assert list(backend_registry.installed_backends(taken_kinds=["AddressRecord"])) == ["neutron", "remote"]
    assert [line["name"] for line in log_lines if line["event"] == "backend left out"] == ["netbox"]


@pytest.mark.parametrize("dialect", ["metal3"])
async def test_requests_that_fail_for_a_moment_do_not_fail_the_claim(site, user):
    """An IPClaim's errorMessage fails its machine, so it takes a time of failures, not a number of them."""
    operator = await site.start_operator(failure_patience=10)
    pool = await user.pool()
    await site.rest()

    async def fail(_request):
        return failure(500)

    recover = operator.proxy.always("POST addressrecords", fail)
    await user.claim("brief", pool)
    await asyncio.sleep(5)
    assert operator.proxy.writes.count("POST addressrecords/default.10-0-0-10") > 5
    assert "status" not in await user.get("IPClaim", "brief")
    assert "keeps failing" in await user.waiting("brief")
    recover()
    assert await user.bound("brief") == "10.0.0.10"


@pytest.mark.simulated
async def test_a_claim_that_is_made_again_is_also_told_of_a_lasting_failure(site, user, operator):
    async def refuse(_request):
        return failure(500)

    pool = await user.pool()
    await site.rest()
    recover = operator.proxy.always("POST addressrecords", refuse)
    for _ in range(2):
        await user.claim("node", pool)
        assert "keeps failing" in await user.waiting("node", "AllocationFailed")
        await user.delete(CLAIM, "node")
    recover()
