"""A request that is refused keeps nothing, and one that is stored keeps its addresses."""

import asyncio

import pytest

from moorage.api.address_sets import Admitted
from moorage.api.placeholders import FillError
from moorage.base.failure import Failure
from moorage.controllers.address_sets.provisional import UNUSED_SECONDS
from tests.support import moving
from tests.support.address_sets import SET
from tests.support.filling import endpoint, fill, fill_text, placeholder, until_owned
from tests.support.site import Site
from tests.support.tester import CLAIM, KEY, POOL

pytestmark = pytest.mark.simulated

CLUSTER = Admitted("cluster.x-k8s.io", "Cluster", "edge")
MACHINE = Admitted("cluster.x-k8s.io", "Machine", "node")
LATER = 2 * UNUSED_SECONDS
BOUND = {"10.0.0.10": "Bound"}
both_ways = pytest.mark.parametrize("admitted", [None, CLUSTER], ids=["command", "admission"])


@pytest.fixture
def dialect():
    return "sets"


@pytest.fixture
async def user(site, operator):
    await site.user.template(await site.user.pools("endpoint"), None)
    return site.user


@pytest.fixture
async def full_pool(user):
    """The template `both` has an entry on a pool with room, and one on this."""
    pool = await user.pool("small", "10.0.1.10")
    await user.bind("squatter", pool)
    await user.template([user.entry("endpoint"), user.entry("small")], None, "both")
    return pool


@both_ways
async def test_a_full_pool_is_named_soon_and_its_next_address_goes_to_a_machine(site, user, full_pool, admitted):
    began = asyncio.get_running_loop().time()
    for _ in range(3):
        with pytest.raises(FillError, match=r"InClusterIPPool site-a/small .*Mend that, and try again$"):
            await fill(user, "endpoint", "small", template="both", admitted=admitted)
    assert asyncio.get_running_loop().time() - began < 30
    await site.rest()
    assert (await user.names(SET), list(await user.records())) == ([], ["10.0.1.10"])
    await user.claim("machine", full_pool)
    await user.release("squatter")
    assert await user.bound("machine") == "10.0.1.10"


async def test_requests_that_are_refused_together_each_name_the_cause(site, user, full_pool):
    requests = (fill(user, "small", template="both", admitted=each) for each in (CLUSTER, MACHINE, None))
    said = await asyncio.gather(*requests, return_exceptions=True)
    assert ["InClusterIPPool site-a/small" in str(each) for each in said] == [True] * 3
    await site.rest()
    assert await user.names(SET) == []


@pytest.mark.parametrize("faulty", [placeholder("small", template="both"), f"{placeholder('lb', template='lb')}/24"])
async def test_a_command_that_fails_gives_back_the_sets_that_had_their_addresses(site, user, full_pool, faulty):
    await user.template([user.entry("lb", "endpoint", prefixLength=31)], None, "lb")
    await fill(user, "endpoint", cluster="earlier")
    data = {"a": placeholder(), "b": placeholder(cluster="earlier"), "c": faulty}
    with pytest.raises(Failure):
        await fill_text(user, {"apiVersion": "example.com/v1", "kind": "Notes", "data": data})
    await site.rest()
    assert (await user.names(SET), sorted(await user.records())) == (["earlier-net"], ["10.0.0.10", "10.0.1.10"])


@both_ways
async def test_a_request_that_no_operator_served_gets_no_address_later(site, user, operator, admitted):
    await operator.crash()
    with pytest.raises(FillError, match="check that Moorage is running"):
        await fill(user, "endpoint", timeout=1, admitted=admitted)
    await operator.start()
    await site.rest()
    assert (await user.names(SET), await user.names(CLAIM)) == ([], [])


async def test_a_missing_pool_or_template_tells_flux_users_what_to_do(user):
    await user.template([user.entry("endpoint", "to-come")], None, "early")
    for template in ("early", "to-come"):
        with pytest.raises(FillError, match=r"to-come does not exist.*dependsOn"):
            await fill(user, "endpoint", template=template, admitted=CLUSTER)


@pytest.mark.parametrize("stored", [None, "10.0.0.100", "10.9.0.1"], ids=["no-cluster", "longer", "other"])
async def test_a_set_whose_object_was_refused_after_the_webhook_is_freed(site, user, operator, stored):
    if stored:
        await user.create("Cluster", "edge", spec=endpoint(stored))
    assert await fill(user, "endpoint", admitted=CLUSTER) == await fill(user, "endpoint", admitted=MACHINE)
    await site.time_passes(UNUSED_SECONDS / 2)
    await operator.crash()
    await operator.start()
    assert await user.records() == BOUND
    await site.time_passes(LATER)
    await user.records_become({})
    await user.gone(SET, "edge-net")


async def test_each_request_begins_the_wait_again(site, user):
    for _ in range(3):
        assert await fill(user, "endpoint", admitted=CLUSTER) == ["10.0.0.10"]
        uid = await user.uid(SET, "edge-net")
        await site.time_passes(UNUSED_SECONDS * 0.7)
        assert await user.uid(SET, "edge-net") == uid


async def test_an_operator_that_has_not_seen_the_latest_request_frees_nothing(site, user, operator):
    await fill(user, "endpoint", admitted=MACHINE)
    await site.time_passes(UNUSED_SECONDS - 30)
    operator.proxy.hold_watches("addresssets")
    await fill(user, "endpoint", admitted=CLUSTER)
    await site.time_passes(120)
    assert await user.records() == BOUND


@pytest.mark.parametrize("text", ["https://{}:6443", "*.{}.sslip.io", "vip:\n{}"])
async def test_an_object_that_is_stored_keeps_the_set_until_its_cluster_comes(site, user, text):
    await user.machine("node", providerID=text.format(*await fill(user, "endpoint", admitted=MACHINE)))
    await site.time_passes(10 * LATER)
    await until_owned(user, await user.cluster("edge"))
    await site.rest()
    assert KEY + "provisional" not in (await user.get(SET, "edge-net"))["metadata"]["annotations"]
    await user.delete("Machine", "node")
    await site.time_passes(LATER)
    assert await user.records() == BOUND


async def test_the_set_of_a_cluster_that_never_comes_goes_after_its_last_object(site, user):
    await user.machine("node", providerID=(await fill(user, "endpoint", admitted=MACHINE))[0])
    await site.time_passes(LATER)
    assert await user.records() == BOUND
    await user.delete("Machine", "node")
    for _ in range(2):
        await site.time_passes(LATER)
    await user.records_become({})


@pytest.mark.parametrize(
    "admitted",
    [None, Admitted("cluster.x-k8s.io", "Machine", ""), Admitted("infrastructure.cluster.x-k8s.io", "Other", "edge")],
    ids=["printed", "generated-name", "unknown-kind"],
)
async def test_a_set_stays_if_its_addresses_may_be_where_moorage_cannot_look(site, user, admitted):
    await fill(user, "endpoint", admitted=CLUSTER)
    await fill(user, "endpoint", admitted=admitted)
    await site.time_passes(10 * LATER)
    assert await user.records() == BOUND


async def test_a_set_that_has_moved_is_not_freed_while_its_objects_are_on_their_way(site, other_site, user):
    await other_site.start_operator()
    await fill(user, "endpoint", admitted=CLUSTER)
    await site.rest()
    await moving.move(site, other_site)
    for _ in range(2):
        await Site.time_passes_in([site, other_site], LATER)
    assert await other_site.user.records() == BOUND
    assert await other_site.user.get(POOL, "endpoint")
