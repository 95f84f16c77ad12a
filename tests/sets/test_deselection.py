"""A target that its template no longer selects keeps its addresses."""

import pytest

from tests.support import moving
from tests.support.address_sets import DRAINING, HOST, MACHINE, SET, TEMPLATE, WORKER, both, wiring
from tests.support.proxy import failure
from tests.support.tester import ADDRESS, CLAIM, KEY, POOL

pytestmark = [pytest.mark.simulated, pytest.mark.usefixtures("operator")]
KINDS = ["Cluster", MACHINE, HOST]
BOUND = {"10.0.0.10": "Bound"}
RELEASE = {KEY + "release": "true"}


async def add_target(user, kind, name="node", metadata=WORKER):
    if kind == "Cluster":
        await user.create(kind, name, metadata, spec={"paused": False})
    else:
        await (user.host if kind == HOST else user.machine)(name, metadata)
    return await user.rendered(f"{name}-net")


async def populate(site, kind, metadata=WORKER):
    await site.user.pools("front")
    await site.user.template([site.user.entry("front", interface="eno1")], kind)
    await add_target(site.user, kind, metadata=metadata)
    await site.rest()


async def deselect(site, kind):
    await site.user.set_role(kind, "node", None)
    await site.rest()


async def template_labels(user):
    labels = (await user.get(SET, "node-net"))["metadata"]["labels"]
    return {key.removeprefix(KEY): value for key, value in labels.items() if key.startswith(KEY)}


@pytest.mark.parametrize("kind", KINDS)
async def test_a_mistyped_selector_that_is_corrected_changes_no_address(site, user, kind):
    await user.template(await user.pools("front"), kind)
    before = {name: await add_target(user, kind, name) for name in ("b", "a")}
    await site.rest()
    claims = await user.all(CLAIM)

    await user.select("wroker")
    await site.time_passes(3600)
    said = await user.condition("a-net", "Selected")
    assert (said["status"], said["reason"]) == ("False", "Deselected")
    assert f"no longer selects {kind} a, which keeps its addresses" in said["message"]
    assert "no longer selected: 2" in await user.says("net", "Rendered", TEMPLATE)
    assert len(await user.events("Deselected")) == 2

    await user.select("worker")
    await site.rest()
    assert {name: await user.rendered(f"{name}-net") for name in before} == before
    assert (await user.all(CLAIM), await user.condition("a-net", "Selected")) == (claims, None)


@pytest.mark.parametrize("way_out", ["the target goes", "the set is annotated"])
@pytest.mark.parametrize("kind", KINDS)
async def test_a_deselected_set_keeps_its_addresses_until_one_of_two_things(site, user, kind, way_out):
    await populate(site, kind)
    await deselect(site, kind)
    await user.delete(TEMPLATE, "net")
    await site.time_passes(86400)
    assert (await user.records(), await user.rendered("node-net")) == (BOUND, {"front": "10.0.0.10"})
    if way_out == "the target goes":
        await user.delete(kind, "node")
    else:
        await user.annotate(SET, "node-net", RELEASE)
    await user.records_become({})
    await user.gone(SET, "node-net")


async def test_a_deselected_set_changes_its_label(site, user):
    await populate(site, MACHINE)
    await deselect(site, MACHINE)
    assert await template_labels(user) == {"deselected-by": "net"}
    await user.set_role(MACHINE, "node", "worker")
    await site.rest()
    assert await template_labels(user) == {"template": "net"}


async def test_edits_to_the_template_reach_a_deselected_set_only_once_it_is_selected_again(site, user):
    front, back = await user.pools("front", "back")
    await user.template([front])
    await add_target(user, MACHINE)
    await deselect(site, MACHINE)
    await user.patch(TEMPLATE, "net", {"spec": {"template": {"addresses": [front, back]}}})
    await site.rest()
    assert await user.records() == BOUND
    await user.set_role(MACHINE, "node", "worker")
    await site.rest()
    assert await user.rendered("node-net") == {"front": "10.0.0.10", "back": "10.0.1.10"}


async def test_a_deselected_host_keeps_its_secret_but_cannot_be_chosen(site, user):
    await populate(site, HOST)
    await deselect(site, HOST)
    assert wiring(await user.get(HOST, "node")) == ("false", both("node-net"))
    await user.set_role(HOST, "node", "worker")
    await site.rest()
    assert wiring(await user.get(HOST, "node")) == ("true", both("node-net"))


async def test_a_host_that_changes_templates_is_wired_anew_once_its_old_set_is_released(site, user):
    await populate(site, HOST)
    await user.template([user.entry("front", interface="eno2")], HOST, "other")
    await user.select("wroker")
    await user.rendered("node-other")
    await site.time_passes(60)
    assert wiring(await user.get(HOST, "node")) == ("false", both("node-net"))
    assert "of AddressSet node-net" in await user.says("other", "SetsNotReady", TEMPLATE)
    await user.annotate(SET, "node-net", RELEASE)
    await user.says("other", "Rendered", TEMPLATE)
    assert wiring(await user.get(HOST, "node")) == ("true", both("node-other"))


async def test_a_deleted_template_leaves_its_sets_and_a_mistyped_successor_frees_nothing(site, user):
    await populate(site, HOST)
    spec = (await user.get(TEMPLATE, "net"))["spec"]
    await user.delete(TEMPLATE, "net")
    await site.time_passes(3600)
    assert wiring(await user.get(HOST, "node")) == ("true", both("node-net"))
    spec["target"]["selector"] = {"matchLabels": {"role": "wroker"}}
    await user.create(TEMPLATE, "net", spec=spec)
    await site.time_passes(3600)
    assert (await user.records(), await template_labels(user)) == (BOUND, {"deselected-by": "net"})


async def test_a_draining_machine_keeps_its_set_as_it_is(site, user):
    await populate(site, MACHINE, WORKER | DRAINING)
    before = await user.get(SET, "node-net")
    await user.delete(MACHINE, "node")
    await deselect(site, MACHINE)
    assert (await user.get(SET, "node-net"), await user.records()) == (before, BOUND)


async def test_the_annotation_does_nothing_to_a_set_that_is_selected(site, user):
    await populate(site, MACHINE)
    await user.annotate(SET, "node-net", RELEASE)
    await site.time_passes(3600)
    assert (await user.records(), await user.rendered("node-net")) == (BOUND, {"front": "10.0.0.10"})


async def test_a_release_that_came_too_late_does_not_take_effect_at_the_next_deselection(site, user, operator):
    await populate(site, MACHINE)
    await deselect(site, MACHINE)

    async def refuse(_request):
        return failure(403)

    allow = operator.proxy.always("DELETE addresssets", refuse)
    await user.annotate(SET, "node-net", RELEASE)
    await user.says("node-net", "RequestRefused")
    await user.set_role(MACHINE, "node", "worker")
    await user.rendered("node-net")
    allow()
    await deselect(site, MACHINE)
    assert await user.records() == BOUND


async def test_a_deselected_set_that_is_restored_gets_its_owner_back(site, other_site, user):
    await populate(site, MACHINE)
    await deselect(site, MACHINE)
    await other_site.start_operator()
    there = other_site.user
    for kind in ("Cluster", TEMPLATE, SET, POOL, CLAIM, ADDRESS, "Secret", MACHINE):
        for saved in await user.all(kind):
            await moving.restore(there, kind, saved)
    await other_site.time_passes(60)
    assert (await there.records(), await template_labels(there)) == (BOUND, {"deselected-by": "net"})
    await there.delete(MACHINE, "node")
    await there.records_become({})


@pytest.mark.parametrize("role", ["worker", None], ids=["selected-again", "deselected"])
@pytest.mark.parametrize("steps", [1, 2, 3], ids=["annotated", "deleted", "secret-deleted"])
async def test_a_withdrawal_that_the_first_release_began_is_not_finished(site, user, operator, steps, role):
    await populate(site, MACHINE)
    await operator.crash()
    await user.set_role(MACHINE, "node", role)
    await user.annotate(SET, "node-net", {KEY + "release": "deselected"})
    for kind in (SET, "Secret")[: steps - 1]:
        await user.delete(kind, "node-net")
    await operator.start()
    await site.time_passes(3600)
    assert (await user.records(), await user.secret("node-net")) == (BOUND, {"front": "10.0.0.10"})
    assert KEY + "release" not in (await user.get(SET, "node-net"))["metadata"]["annotations"]
    await user.says("node-net", "Rendered" if steps == 1 else "Deleting")
    await user.delete(MACHINE, "node")
    await user.records_become({})
