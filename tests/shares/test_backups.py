"""An edge cluster is lost, and a new one is restored from a backup that has a share which has gone back since."""

import pytest

from tests.support.edge import A_WHILE, RANGE, Edge
from tests.support.hub import REMOTE_POOL
from tests.support.moving import restore
from tests.support.sharing import further_site
from tests.support.tester import ADDRESS, CLAIM, GLOBAL_POOL, KEY, RECORD, requesting

pytestmark = pytest.mark.simulated
FIRST, SECOND = "10.0.0.16/28", "10.0.0.32/28"
KINDS = ["Secret", REMOTE_POOL, RANGE, GLOBAL_POOL, ADDRESS, CLAIM]


@pytest.mark.parametrize(
    "kinds", [KINDS, KINDS[::-1], [RECORD, *KINDS]], ids=["claims last", "claims first", "with records"]
)
async def test_the_live_share_is_used_again_and_the_other_is_not(servers, edge, site, user, operator, kinds):
    pool = await edge.link(spare=20)
    await edge.has(FIRST, SECOND)
    await user.bind("node", pool)
    await user.patch(RANGE, "lan", {"spec": {"spare": 1}})
    await edge.rest()
    backup = [(kind, saved) for kind in kinds for saved in await user.all(kind)]
    await edge.time_passes(A_WHILE)
    await edge.has(FIRST)
    await edge.hub.bind("theirs", edge.lan, requesting("10.0.0.40"))
    await operator.crash()

    async with further_site(servers, site) as new_site:
        new_site.tolerate("HeldAddress", "ClaimWithoutAddress", "OrphanedAddress", "AddressLost")
        restored = Edge(new_site, edge.hub_site, edge.hub, edge.way)
        for kind, saved in backup:
            await restore(new_site.user, kind, saved, by_velero="nightly")
        await new_site.user.claim("clash", pool, requesting("10.0.0.40"))
        await restored.time_passes(40)
        assert await new_site.user.address_of("clash") is None
        assert not any(KEY + "lost-at-parent" in str(record) for record in await new_site.user.all(RECORD))
        await new_site.user.release("clash")
        await restored.has(FIRST)
        assert await new_site.user.bound("node") == "10.0.0.16"
        assert await new_site.user.bind("new", pool) == "10.0.0.17"
        await restored.time_passes(A_WHILE)
        await restored.has(FIRST)
        assert len(await restored.share_claims()) == 1


async def test_an_address_that_is_restored_ahead_of_its_share_goes_back_with_that(servers, edge, site, user, operator):
    pool = await edge.link()
    await user.bind("node", pool)
    await edge.rest()
    backup = [(kind, saved) for kind in KINDS for saved in await user.all(kind)]
    await operator.crash()

    async with further_site(servers, site) as new_site:
        restored = Edge(new_site, edge.hub_site, edge.hub, edge.way)
        of_the_share = [entry for entry in backup if entry[1]["metadata"]["name"].startswith("moorage-range-")]
        for kind, saved in (entry for entry in backup if entry not in of_the_share):
            await restore(new_site.user, kind, saved, by_velero="nightly")
        await new_site.user.bound("node")
        await new_site.user.release("node")
        for kind, saved in of_the_share:
            await restore(new_site.user, kind, saved, by_velero="nightly")
        await restored.time_passes(40)
        assert "reusable" not in (await new_site.user.get(RANGE, "lan"))["spec"]
