"""What Metal3's machine provider needs: a window for its stale reads, and its lost claims given back."""

import pytest

from moorage.api.metal3_data import DATAS
from moorage.sandbox.leftovers import Metal3User
from tests.support.tenants import bring_from_another_cluster
from tests.support.tester import CLAIM, KEY, PAUSED, POOL, owner, requesting, resting_for

pytestmark = pytest.mark.simulated
FROM_POOL = {"fromPoolRef": {"apiGroup": "ipam.cluster.x-k8s.io", "kind": POOL, "name": "pool"}}


@pytest.fixture
def metal3(user):
    return user.speaking(Metal3User)


async def bind_for_data(user, metal3, pool):
    """Create a Metal3Data that has rendered nothing yet, and its claim. Return the claim's address."""
    here = {"namespace": user.namespace}
    data = await metal3.get(DATAS[0].kind, "data") or await metal3.create(
        DATAS[0].kind, "data", spec={field: here | {"name": "data"} for field in ("template", "claim")}
    )
    return await user.bind("data-pool", pool, {"ownerReferences": [owner(data, controller=True)]})


async def test_a_released_address_rests_for_the_window_but_not_for_a_successor(site, user, metal3, operator):
    pool = await user.pool(addresses="10.0.0.10")
    await bind_for_data(user, metal3, pool)
    await user.release("data-pool")
    await user.claim("rival", pool)
    assert "resting" in await user.waiting("rival", "PoolExhausted")
    assert await bind_for_data(user, metal3, pool) == "10.0.0.10"

    await user.release("data-pool")
    await site.time_passes(50)
    assert await user.address_of("rival") is None
    await site.time_passes(10)
    assert await user.bound("rival") == "10.0.0.10"


@pytest.mark.parametrize("how", ["released", "forced out"])
async def test_the_holds_are_kept_if_a_returning_claim_goes_before_it_commits(site, user, metal3, operator, how):
    async def delete_it_first(_request):
        await user.delete(CLAIM, "data-pool")

    pool = await user.pool(addresses="10.0.0.10")
    await bind_for_data(user, metal3, pool)
    await (user.release("data-pool") if how == "released" else user.force_delete(CLAIM, "data-pool"))
    await user.records_become({"10.0.0.10": "Resting" if how == "released" else "Orphaned"})
    await user.claim("rival", pool)
    await site.time_passes(30)
    deleted = operator.proxy.once("PATCH ipaddressclaims/data-pool", delete_it_first)
    owners = [owner(await metal3.get(DATAS[0].kind, "data"), controller=True)]
    await user.claim("data-pool", pool, requesting("10.0.0.10") | {"ownerReferences": owners})
    await deleted.wait()
    await site.time_passes(50 if how == "released" else 3600)
    assert await user.address_of("rival") is None
    await metal3.delete(DATAS[0].kind, "data")
    await site.time_passes(10)
    assert await user.bound("rival") == "10.0.0.10"


@pytest.mark.parametrize("mark", [resting_for("5m"), {"annotations": {KEY + "draining": "10.0.0.10"}}], ids=str)
async def test_a_successor_does_not_get_what_its_pool_would_not_offer(site, user, metal3, operator, mark):
    pool = await user.pool()
    await bind_for_data(user, metal3, pool)
    await user.patch(POOL, "pool", {"metadata": mark})
    await site.rest()
    await user.release("data-pool")
    assert await bind_for_data(user, metal3, pool) == "10.0.0.11"


async def test_a_rendered_address_gets_a_claim_once_its_pause_is_lifted(site, user, metal3, operator):
    pool = await user.pool()
    template = await metal3.data_template("workers", FROM_POOL)
    data = await metal3.render("data", template, "10.0.0.10", {"annotations": {PAUSED: ""}})
    await site.time_passes(60)
    assert await user.all(CLAIM) == []
    assert await user.bind("other", pool) == "10.0.0.11"

    await metal3.patch(DATAS[0].kind, "data", {"metadata": {"annotations": None}})
    assert await user.bound("data-pool") == "10.0.0.10"
    metadata = (await user.get(CLAIM, "data-pool"))["metadata"]
    assert [each["uid"] for each in metadata["ownerReferences"]] == [data["metadata"]["uid"]]
    assert metadata["finalizers"] == [user.claim_finalizer], "the machine provider would never remove one of its own"
    await site.rest()
    assert [each["involvedObject"]["name"] for each in await user.events("ClaimRestored")] == ["data"]


async def test_no_claim_is_made_while_a_restore_may_bring_it_even_after_a_restart(site, user, metal3, operator):
    pool = await user.pool()
    await site.time_passes(100)
    await bring_from_another_cluster(user, "moved", pool, "10.0.0.19")
    await user.bound("moved")
    await site.time_passes(10)
    await operator.crash()
    await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.10")
    await operator.start()
    await site.time_passes(17)
    assert await user.get(CLAIM, "data-pool") is None
    await site.time_passes(5)
    assert await user.address_of("data-pool") == "10.0.0.10"


async def test_without_the_secret_the_record_tells_which_address_was_rendered(site, user, metal3, where):
    if where != "memory":
        pytest.skip("the real servers share the operator's roles among all tests")
    site.plane.install_by_default()
    site.tolerate("Denied")
    await site.start_operator()
    pool = await user.pool()
    await user.bind("other", pool)
    data = await metal3.render("data", await metal3.data_template("workers", FROM_POOL), "10.0.0.11")
    await user.plant("data-pool", pool, "10.0.0.11", metadata={"ownerReferences": [owner(data, controller=True)]})
    await user.release("other")
    await site.rest()
    await user.force_delete(CLAIM, "data-pool")
    assert await user.bound("data-pool") == "10.0.0.11"
