"""When the operator cannot serve, the claims, the log and its health say why."""

import asyncio
import contextlib

import pytest

from moorage.api.clusters import MACHINES
from moorage.api.records import RECORDS
from moorage.kube import errors
from moorage.kube.discovery import DEFINITIONS
from moorage.sandbox.processes import LOOPBACK
from moorage.sandbox.waiting import until
from tests.support.address_sets import SET
from tests.support.installation import MERGE
from tests.support.metal3 import speaking
from tests.support.proxy import failure
from tests.support.site import Site, crds_under_test, narrowed
from tests.support.tester import CLAIM, ready

pytestmark = pytest.mark.simulated


async def refuse(_request):
    return failure(403, "Forbidden")


def causes(log_lines):
    return [line["cause"] for line in log_lines if line["event"] == "not serving"]


async def working_becomes(operator, expected):
    async def same():
        return operator.working == expected

    await until(same, f"working to be {expected}", 300)


@pytest.mark.simulated(also_real=True)
async def test_without_the_crd_of_records_claims_say_so_and_keep_their_addresses_once_it_is_back(
    servers, clock, log_lines
):
    definitions = crds_under_test()
    (records,) = [each for each in definitions if each["metadata"]["name"] == RECORDS.qualified_name]
    async with (
        servers.plane(definitions=definitions) as (plane, user),
        Site.opened(plane, narrowed(user, "in-cluster"), clock) as site,
    ):
        await site.history.stop()
        operator, user = await site.start_operator(), site.user
        pool = await user.pool()
        await user.bind("old", pool)
        await user.client.request("DELETE", DEFINITIONS.path(name=RECORDS.qualified_name))

        async def is_said():
            return any(RECORDS.qualified_name in cause for cause in causes(log_lines))

        await until(is_said, "the log to name the CRD")
        assert not operator.working
        await user.claim("new", pool)
        assert "moorage manifests --crds-only" in await user.waiting("new", "AllocationFailed")

        await plane.install([records])
        assert await user.bound("new") == "10.0.0.11"
        assert await user.records() == {"10.0.0.10": "Bound", "10.0.0.11": "Bound"}
        assert operator.working


async def a_machine_on(user, address):
    user = user.within(user.namespace)
    user.resources["Machine"] = MACHINES[0]
    await user.create("Machine", "vm", spec={"clusterName": "cluster"})
    await user.patch(
        "Machine", "vm", {"status": {"addresses": [{"type": "InternalIP", "address": address}]}}, "/status"
    )


async def start_without(site, plural, answer):
    """Start an operator whose lists of a kind get this answer. Return it, and a function that ends that."""
    operator = await site.start_operator(wait=False)
    return operator, operator.proxy.always(f"LIST {plural}", answer)


async def fail_to_convert(_request):
    return failure(500, "InternalError")


async def never_answer(_request):
    await asyncio.sleep(25)
    return failure(504, "Timeout")


async def say_to_come_back(_request):
    return failure(429, "TooManyRequests", {"Retry-After": "5"})


@pytest.mark.parametrize("answer", [fail_to_convert, never_answer, say_to_come_back])
@pytest.mark.parametrize("plural", ["machines", "clusters", "addressrecords", "inclusterippools"])
async def test_a_claim_says_which_kind_cannot_be_listed_and_gets_nothing_meanwhile(site, user, plural, answer):
    await a_machine_on(user, "10.0.0.10")
    await user.claim("early", pool := await user.pool())
    operator, lift = await start_without(site, plural, answer)
    await asyncio.sleep(2)
    await user.claim("late", pool)
    await asyncio.sleep(0.5)
    for name in ("early", "late"):
        assert f"until it has listed {plural}" in ready(await user.get(CLAIM, name))["message"]

    await asyncio.sleep(120)
    assert "keeps failing" in await user.waiting("early", "PoolNotReady")
    assert len([write for write in operator.proxy.writes if "early/status" in write]) <= 2
    assert plural in operator.operator.obstacle
    assert await user.records() == {}
    lift()
    await asyncio.sleep(60)
    assert [await user.bound(name) for name in ("early", "late")] == ["10.0.0.11", "10.0.0.12"]


@pytest.mark.real
@pytest.mark.slow
async def test_a_claim_says_so_while_the_conversion_webhook_of_machines_is_down(servers, clock, record_property):
    definitions, name = crds_under_test(), MACHINES[0].qualified_name
    (versions,) = [crd["spec"]["versions"] for crd in definitions if crd["metadata"]["name"] == name]
    versions[:] = [versions[0] | {"storage": False}, versions[0] | {"name": "v1alpha4", "storage": True}]
    async with (
        await asyncio.start_server(lambda _reader, writer: writer.close(), LOOPBACK, 0) as broken,
        servers.plane(definitions=definitions) as (plane, user),
        Site.opened(plane, narrowed(user, "in-cluster"), clock) as site,
    ):

        async def convert_by(strategy, webhook=None):
            change = {"spec": {"conversion": {"strategy": strategy, "webhook": webhook}}}
            await user.client.request("PATCH", DEFINITIONS.path(name=name), change, headers=MERGE)

        async def is_unreadable():
            with contextlib.suppress(errors.Unavailable, TimeoutError):
                await asyncio.wait_for(user.client.get(MACHINES[0], user.namespace, "vm"), 2)
                return False
            return True

        await a_machine_on(user := site.user, "10.0.0.10")
        url = f"https://{LOOPBACK}:{broken.sockets[0].getsockname()[1]}/convert"
        await convert_by("Webhook", {"clientConfig": {"url": url}, "conversionReviewVersions": ["v1"]})
        await until(is_unreadable, "Machines to become unreadable")
        await user.claim("node", await user.pool())
        began = clock.monotonic()
        await site.start_operator(wait=False)
        assert f"until it has listed {name}" in await user.waiting("node", "PoolNotReady")
        record_property(
            "seconds until a claim says what is not listed", {"at the start": round(clock.monotonic() - began, 1)}
        )
        await convert_by("None")
        assert await until(lambda: user.address_of("node"), "the claim to be bound", 90) == "10.0.0.11"


@pytest.mark.parametrize("dialect", ["sets"])
@pytest.mark.parametrize("plural", ["machines", "ipaddressclaims"])
async def test_a_set_that_is_not_ready_says_which_kind_cannot_be_listed(site, user, operator, plural):
    entries = await user.pools("a")
    await user.address_set("old", entries)
    await user.rendered("old")
    await site.rest()
    await operator.crash()
    before = await user.get(SET, "old")
    await user.address_set("new", entries)
    blind, lift = await start_without(site, plural, fail_to_convert)
    await asyncio.sleep(60)
    assert f"no address set until it has listed {plural}" in ready(await user.get(SET, "new"))["message"]
    assert len([write for write in blind.proxy.writes if "new/status" in write]) == 1
    assert await user.get(SET, "old") == before
    lift()
    await asyncio.sleep(60)
    await user.rendered("new")


@speaking("metal3")
async def test_an_ipclaim_gets_an_event_since_a_message_would_fail_its_machine(site, user):
    await user.claim("node", await user.pool())
    _, lift = await start_without(site, "machines", fail_to_convert)
    await asyncio.sleep(2)
    (event,) = await user.events("PoolNotReady")
    assert "until it has listed machines" in event["message"]
    assert "status" not in await user.get(user.claim_kind, "node")
    lift()
    await user.bound("node")


async def test_an_operator_that_cannot_list_leaves_the_last_word_to_one_that_can(site, user, operator):
    pool = await user.pool(addresses="10.0.0.10")
    await user.bind("holder", pool)
    await user.claim("node", pool)
    blind, lift = await start_without(site, "machines", fail_to_convert)
    await asyncio.sleep(60)
    assert ready(await user.get(CLAIM, "node"))["reason"] == "PoolExhausted"
    assert len([write for write in blind.proxy.writes if "node/status" in write]) == 1
    lift()


async def test_a_policy_that_refuses_writes_to_pools_is_quoted_on_the_pool_and_its_claims(site, user, operator):
    lift = operator.proxy.always("PATCH inclusterippools/pool", refuse)
    await user.claim("node", await user.pool())

    async def quoted():
        return "injected 403" in await user.waiting("node", "PoolNotReady")

    await until(quoted, "the claim to quote the refusal")
    assert "injected 403" in (await user.events("RequestRefused"))[0]["message"]
    lift()
    assert await user.bound("node") == "10.0.0.10"


async def test_a_policy_that_refuses_every_write_to_a_claim_is_quoted_in_an_event(site, user, operator):
    pool = await user.pool()
    lifts = [operator.proxy.always(f"PATCH ipaddressclaims/node{part}", refuse) for part in ("", "/status")]
    await user.claim("node", pool)

    async def quoted():
        return [each for each in await user.events() if "injected 403" in each["message"]]

    assert (await until(quoted, "an event"))[0]["involvedObject"]["name"] == "node"
    assert operator.working, "it may concern one namespace only"
    for lift in lifts:
        lift()
    assert await user.bound("node") == "10.0.0.10"


async def test_an_operator_that_can_write_no_record_is_not_working(site, user, operator, log_lines):
    lift = operator.proxy.always("POST addressrecords", refuse)
    await user.claim("node", await user.pool())
    await working_becomes(operator, False)
    assert causes(log_lines) == ["no AddressRecord can be written: injected 403"]
    assert operator.operator.reason_to_restart is None
    lift()
    await user.bound("node")
    assert operator.working


@pytest.mark.parametrize(("error", "restart_helps"), [(errors.Unavailable, False), (errors.Untrusted, True)])
async def test_an_operator_that_cannot_watch_is_not_working_and_fails_its_probe_only_if_a_restart_helps(
    site, operator, monkeypatch, log_lines, error, restart_helps
):
    async def fail(*_arguments):
        raise error("no watch")
        yield

    with monkeypatch.context() as patch:
        patch.setattr(operator.operator._client, "watch", fail)
        await operator.proxy.cut_watches()
        await working_becomes(operator, False)
        assert "cannot be watched: no watch" in causes(log_lines)[0]
        assert operator.operator.reason_to_restart is None

        async def has_lasted():
            return any(each.reads.lasting(125) for each in operator.controllers[0].informers)

        await until(has_lasted, "the failure to last", 300)
        assert bool(operator.operator.reason_to_restart) == restart_helps
    await working_becomes(operator, True)
