"""Claims are served whatever becomes of their names."""

import asyncio

import pytest

from moorage.api.dns import DNS_ENDPOINTS
from tests.support.dns import in_zone, named, told, writes_to_names
from tests.support.proxy import failure

pytestmark = pytest.mark.simulated


async def refuse(_request):
    return failure(403, "Forbidden")


@pytest.mark.simulated(also_real="nightly")
async def test_without_the_crd_a_pool_says_so_and_the_names_come_with_it(site, user, without_crd):
    await site.start_operator()
    await user.pool("plain", "10.0.1.10")
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    said = await told(user, "DNSUnavailable")
    assert said.keys() == {"pool"}
    assert "the CRD dnsendpoints.externaldns.k8s.io is not installed" in said["pool"]

    await without_crd.install()
    await without_crd.becomes({"web": "10.0.0.10"})


async def test_without_its_rights_a_pool_says_so_and_the_names_come_with_them(site, user, zone):
    operator = await site.start_operator(wait=False)
    allow = operator.proxy.always("LIST dnsendpoints", refuse)
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    assert "may not read its DNSEndpoints" in (await told(user, "DNSUnavailable"))["pool"]
    assert operator.working

    allow()
    await zone.becomes({"web": "10.0.0.10"})


async def test_a_write_that_keeps_failing_is_told_to_the_claim(user, operator, zone):
    allow = operator.proxy.always("POST dnsendpoints", refuse)
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    assert "DNSEndpoint cannot be kept up to date" in (await told(user, "RequestRefused"))["claim"]
    allow()
    await zone.becomes({"web": "10.0.0.10"})


async def test_a_write_that_hangs_delays_no_bind_and_no_release(user, operator, zone):
    answered = asyncio.Event()

    async def hang(request):
        await answered.wait()
        return await operator.proxy.forward(request)

    operator.proxy.always("POST dnsendpoints", hang)
    pool, began = await user.pool(metadata=in_zone()), asyncio.get_running_loop().time()
    for number in range(6):
        await user.bind(f"claim-{number}", pool, named(f"web-{number}"))
    for number in range(6):
        await user.release(f"claim-{number}")
    assert asyncio.get_running_loop().time() - began < 15
    assert writes_to_names(operator)
    answered.set()
    await zone.becomes({})


async def test_a_pool_without_a_zone_costs_no_request_and_no_handler(site, user, operator, zone):
    await site.rest()
    before = len(operator.proxy.requests)
    await user.bind("claim", await user.pool(), named("web"))
    await user.release("claim")
    await site.rest()
    assert [each for each in operator.proxy.requests[before:] if each.plural == DNS_ENDPOINTS.plural] == []
    assert [each._is_following for each in operator.controllers if "dns_names" in each.queues] == [False]


async def test_a_resync_reads_and_writes_nothing_for_names_that_are_right(site, user, operator, zone):
    await user.bind("claim", await user.pool(metadata=in_zone()), named("web"))
    await zone.becomes({"web": "10.0.0.10"})
    before = len(operator.proxy.requests)
    (controller,) = (each for each in operator.controllers if "dns_names" in each.queues)
    controller.resync()
    await site.rest()
    assert (operator.proxy.requests[before:], controller.check()) == ([], [])
