"""What an edge cluster and its hub report about shares."""

from types import SimpleNamespace

import pytest

from moorage.manager.metrics import registry_for

pytestmark = pytest.mark.simulated


def reported(site):
    registry = registry_for(site.user.client, site.operators[0].operator, SimpleNamespace(latest=None))
    return {sample.name: sample.value for family in registry.collect() for sample in family.samples}


async def test_a_cluster_that_is_cut_off_reports_what_it_has_left(edge, site, user, operator):
    pool = await edge.link()
    await edge.has("10.0.0.16/28")
    assert reported(site)["moorage_shared_range_parent_reachable"] == 1
    mend = edge.way.cut()
    for number in range(9):
        await user.bind(f"node-{number}", pool)
    await edge.says("ParentUnreachable")
    expected = {"shares": 1, "size": 16, "free": 7, "spare": 8, "parent_reachable": 0, "claims_waiting": 0}
    here, at_the_hub = reported(site), reported(edge.hub_site)
    assert {name: here[f"moorage_shared_range_{name}"] for name in expected} == expected
    assert (here["moorage_pool_size"], here["moorage_pool_takes_shares"]) == (16, 1)
    assert (at_the_hub["moorage_shares_given"], at_the_hub["moorage_shares_given_addresses"]) == (1, 16)
    mend()
