"""The cause and the next step for a claim that waits, with and without an operator that has explained it."""

import pytest

from moorage.audit import AuditOptions, examine
from tests.support import saved
from tests.support.metal3 import Metal3Tester
from tests.support.saved import as_json, bound, changed, machine, on
from tests.support.tester import CLUSTER_LABEL, KEY, block, requesting

RANGE = "10.0.0.16-10.0.0.47"
POOL = saved.served(saved.pool(addresses=[RANGE]))
DRAINED = {KEY + "draining": RANGE}


def silent(source, wishes):
    claim, _ = bound("late", source, "10.0.0.1")
    return changed(claim, **wishes) | {"status": {}}


def told(objects):
    """What `why` says, which doctor must say too."""
    (step,) = on(objects, "why", "claim/late", read=as_json)["steps"]
    (found,) = [each for each in on(objects, "doctor", read=as_json)["findings"] if each["message"] == step["cause"]]
    assert found["fix"] == step["fix"]
    return step["cause"], step["fix"]


@pytest.mark.parametrize(
    ("wishes", "others", "cause", "step"),
    [
        (block(28), bound("b", POOL, "10.0.0.40"), "has no free /28", "largest free block is 10.0.0.24/29"),
        (block(24), [], "has no free /24", "largest free block is 10.0.0.32/28"),
        (block(28), [saved.reservation(["10.0.0.47"])], "no free /28", "Add an aligned /28"),
        (block("large"), [], "'large' is not a length", "Correct the claim's request"),
        (requesting("10.0.0.20"), [], "IPAddressClaim site-a/a has it", "Request another address, or delete"),
        (block(28, "10.0.0.16"), [], "IPAddressClaim site-a/a has 10.0.0.20", "Request another block"),
        (requesting("10.0.0.21"), [machine("m", "10.0.0.21")], "in use by Machine site-a/m", "Request another"),
        (requesting("10.0.0.21"), [saved.record("x", POOL, "10.0.0.21", "Stranded")], "is Stranded", "moorage doctor"),
        (requesting("10.0.0.21"), [saved.leak("x", POOL, "10.0.0.21")], "has lost its claim", "moorage doctor"),
        (requesting("10.0.0.33"), saved.share(POOL, "10.0.0.32/28"), "shared with edge", "Request another"),
        (requesting("10.0.0.21"), [saved.reservation(["10.0.0.21", "nas"])], "for nas", "AddressReservation office"),
        (requesting("10.9.0.1"), [], "not among the addresses", "Correct the claim's request"),
    ],
)
def test_the_cause_is_found_although_the_claim_does_not_say(wishes, others, cause, step):
    said, fix = told([POOL, *bound("a", POOL, "10.0.0.20"), *others, silent(POOL, wishes)])
    assert (cause in said, step in fix) == (True, True), (said, fix)


@pytest.mark.parametrize("wishes", [{}, block(28), requesting("10.0.0.21"), requesting("10.0.0.40")])
def test_the_provider_is_blamed_only_if_the_claim_could_be_served(wishes):
    wishes = wishes | {"labels": {CLUSTER_LABEL: "edge"}}
    objects = [POOL, saved.cluster(endpoint="10.0.0.21"), silent(POOL, wishes)]
    assert told(objects)[1].startswith("Check that the pool's provider is running")


def test_a_group_is_judged_by_all_its_members():
    other = saved.served(saved.pool("other", ["10.0.0.64/29"]))
    members = [{"poolRef": {"apiGroup": saved.IPAM, "kind": POOL["kind"], "name": name}} for name in ("pool", "other")]
    group = saved.saved(saved.OWN, "AddressPoolGroup", "all", spec={"pools": members})
    claim = silent(POOL, block(26))
    claim["spec"] = {"poolRef": {"apiGroup": "ipam.moorage.dev", "kind": "AddressPoolGroup", "name": "all"}}
    cause, fix = told([POOL, other, group, claim])
    assert ("no free /26" in cause, "a member of" in fix, fix.endswith("10.0.0.16/28")) == (True, True, True)


@pytest.mark.simulated
@pytest.mark.parametrize("speaker", [None, Metal3Tester], ids=["in-cluster", "metal3"])
@pytest.mark.parametrize(
    ("annotations", "wishes", "step"),
    [
        ({}, block(27), "Add an aligned /27"),
        ({}, block(28), "Add an aligned /28"),
        ({}, requesting("10.0.0.16"), "Request another address, or delete"),
        ({}, requesting("10.0.0.40"), "Request another address, or take it out of AddressReservation office"),
        ({}, requesting("nonsense"), "Correct the claim's request"),
        (DRAINED, {}, "Claim from another pool"),
        (DRAINED, block(29), "Claim from another pool"),
        (DRAINED, requesting("10.0.0.17"), "Request another address, or take it out of the annotation"),
        ({KEY + "max-per-namespace": "1"}, {}, "Remove a machine that is no longer needed, or have the owner"),
        ({KEY + "allowed-namespaces": "team=b"}, {}, "Claim from another pool, or have the owner"),
        ({KEY + "reuse-delay": "soon"}, {}, "Correct "),
        ({}, {"annotations": {KEY + "binding": "{"}}, "Restore the claim's IPAddress"),
    ],
)
async def test_the_step_fits_what_the_operator_said(site, user, operator, speaker, annotations, wishes, step):
    await user.reserve("10.0.0.40")
    asking = user.speaking(speaker) if speaker else user
    pool = await asking.pool("pool", RANGE)
    await asking.bind("first", pool)
    await asking.annotate(pool["kind"], "pool", annotations)
    await site.rest()
    await asking.claim("late", pool, wishes)
    await site.time_passes(60)
    findings = examine(await user.snapshot(), AuditOptions(0)).findings
    (found,) = [each for each in findings if each.code == "ClaimWithoutAddress"]
    assert found.fix.startswith(step), found
    assert annotations != DRAINED or "add addresses" not in found.message.lower()
    await asking.release("late")
