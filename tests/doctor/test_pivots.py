"""What doctor says before, during and after a pivot of a running Moorage, and what repair then frees."""

import json

import pytest
import yaml

from moorage import sharing
from moorage.api import keys
from moorage.audit import doctor
from moorage.pools.pool import NetworkScope
from moorage.repair import Refusal
from tests.support.doctor import Clinic, assert_one_line_failure, moorage, only, summary
from tests.support.moving import belonging, finish, move, move_until
from tests.support.tester import CLAIM, GLOBAL_POOL, owner, requesting

MOVED, STAYING = "10.0.0.10", "10.0.0.11"
simulated = pytest.mark.simulated


@pytest.fixture
def families():
    return ["in-cluster"]


@pytest.fixture
async def source(site, other_site, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "SECOND_LOOK_SECONDS", 0)
    for running in (site, other_site):
        await running.start_operator()
    return Clinic(site.user.client, tmp_path / "source.yaml")


@pytest.fixture
def target(other_site, tmp_path):
    return Clinic(other_site.user.client, tmp_path / "target.yaml")


async def populate(site, *, with_a_neighbour):
    pool = await site.user.pool(kind=GLOBAL_POOL)
    assert await site.user.bind("node", pool, await belonging(site.user, in_cluster=True)) == MOVED
    if with_a_neighbour:
        assert await site.user.within("site-b").bind("stays", pool) == STAYING
    await site.time_passes(60)
    return pool


async def before_a_move(clinic, namespace="site-a"):
    report = await clinic.doctor(before_move=True)
    return [found for found in report.findings if found.code == "LeftBehindByMove" and found.concerns(namespace)]


@simulated
@pytest.mark.parametrize(
    ("with_a_neighbour", "foretold", "is_the_home"),
    [(False, "takes its whole range", True), (True, "further claims wait for a share", False)],
)
async def test_doctor_foretells_the_home_and_finds_nothing_after_the_pivot(
    site, other_site, source, target, with_a_neighbour, foretold, is_the_home
):
    pool = await populate(site, with_a_neighbour=with_a_neighbour)
    unrelated = await site.user.pool("unrelated", "10.0.9.10-10.0.9.19", kind=GLOBAL_POOL)
    for namespace in ("site-b", "kube-system"):
        await site.user.within(namespace).bind("far", unrelated)
    await site.time_passes(60)
    (finding,) = await before_a_move(source)
    assert foretold in finding.message
    assert "moorage share pool --size 16 --to-kubeconfig TARGET --apply" in finding.fix

    await move(site, other_site)
    await site.time_passes_in([site, other_site], 600)
    for clinic, peer in ((source, target), (target, source)):
        assert summary(await clinic.doctor()) == summary(await clinic.doctor(peers=[peer])) == []

    await other_site.user.claim("new", pool)
    await other_site.rest()
    assert bool(await other_site.user.address_of("new")) == is_the_home
    if not is_the_home:
        waiting = only(await target.doctor(min_age=0), "ClaimWithoutAddress")
        assert "moorage share pool --size 16 --to-kubeconfig THIS_CLUSTER --apply" in waiting.fix


@simulated
async def test_before_a_move_only_a_namespaced_pool_with_a_sibling_needs_a_share(site, source):
    user, neighbour = site.user, site.user.within("site-b")
    await user.bind("node", await user.pool(), await belonging(user, in_cluster=True))
    await site.time_passes(60)
    assert await before_a_move(source) == []
    await neighbour.bind("stays", await neighbour.pool("sibling"))
    await site.time_passes(60)
    (finding,) = await before_a_move(source)
    assert "moorage share sibling -n site-b --size 16 --to-kubeconfig TARGET --apply" in finding.fix


@simulated
async def test_a_move_that_is_under_way_is_no_duplicate(site, other_site, source, target):
    await populate(site, with_a_neighbour=True)
    steps = await move_until("copy IPAddress node", site, other_site)
    assert summary(await source.doctor(peers=[target])) == [("UnfinishedMove", MOVED)]
    await finish(steps)


@simulated
async def test_repair_frees_a_moved_address_only_once_its_cluster_has_given_it_up(site, other_site, source, target):
    await populate(site, with_a_neighbour=True)
    await move(site, other_site)
    await site.time_passes_in([site, other_site], 600)

    async def outcomes(*named):
        return await source.repair(await source.doctor(peers=[target]), named, peers=[target])

    assert await outcomes(MOVED) == ["left"]
    await other_site.user.release("node")
    await other_site.rest()
    assert await outcomes(MOVED) == ["left"], "the target may reuse it"

    (shared,) = await other_site.user.all("SharedRange")
    await other_site.user.patch("SharedRange", shared["metadata"]["name"], {"spec": {"reusable": None}})
    report = await source.doctor(peers=[target])
    assert only(report, "HeldAddress").fix == "moorage repair frees it"
    with pytest.raises(Refusal, match="--peer"):
        await source.repair(report)
    await other_site.user.patch("Cluster", "cluster", {"spec": {"paused": True}})
    assert await outcomes() == ["left"], "the claim may be on its way"
    await other_site.user.patch("Cluster", "cluster", {"spec": {"paused": False}})

    site.tolerate_freeing("default.10-0-0-10")
    assert await outcomes() == ["done"]
    await site.user.records_become({STAYING: "Bound"})


@simulated
@pytest.mark.parametrize("has_its_claim", [True, False])
async def test_a_share_is_freed_by_name_unless_its_cluster_is_seen_to_give_from_it(
    site, other_site, source, target, has_its_claim
):
    pool = await site.user.pool(kind=GLOBAL_POOL)
    asks = {keys.PREFIX_LENGTH: "30", keys.REQUESTED_ADDRESS: "10.0.0.12/30"}
    await site.user.bind("moorage-share-edge", pool, {"annotations": asks})
    await other_site.user.create("SharedRange", "lan", spec={"range": "10.0.0.0/24", "shares": ["10.0.0.12/30"]})
    if not has_its_claim:
        await site.user.delete(CLAIM, "moorage-share-edge")
        site.tolerate_freeing("default.10-0-0-12-p30")
    await site.time_passes(600)
    report = await source.doctor()
    assert await source.repair(report) == ([] if has_its_claim else ["left"])
    assert await source.repair(report, ["10.0.0.12/30"], peers=[target]) == ["left"]
    assert await source.repair(report, ["10.0.0.12/30"]) == ["done"]
    await site.user.records_become({})


@simulated
async def test_the_share_that_doctor_advises_ends_its_findings(site, other_site, source, target):
    async def codes():
        await site.time_passes_in([site, other_site], 60)
        reports = [await source.doctor(peers=[target], min_age=0), await target.doctor(peers=[source], min_age=0)]
        return {finding.code for report in reports for finding in report.findings}

    await populate(site, with_a_neighbour=False)
    pool = await other_site.user.pool(kind=GLOBAL_POOL)
    await other_site.user.bind("far", pool, requesting(STAYING))
    assert await codes() == {"OfferedByAnotherCluster", "RangeOpenTwice"}

    job = sharing.Job("pool", "", True, NetworkScope.CLUSTER, "edge", on_step=print, on_note=print)
    await sharing.give(source.client, target.client, 4, job)
    assert await codes() == set()
    await sharing.take_all(target.client, source.client, job)
    assert await codes() <= {"PoolNearlyFull"}


@pytest.mark.slow
async def test_a_peer_is_read_through_its_context(site, other_site, tmp_path):
    for number, where in enumerate((site, other_site)):
        pool = await where.user.old_pool()
        await where.user.plant(f"node-{number}", pool, MOVED, metadata={"ownerReferences": [owner(pool)]})
    own, other = (yaml.safe_load(where.plane.kubeconfig.read_text()) for where in (site, other_site))
    for part in ("clusters", "users", "contexts"):
        own[part].append(other[part][0] | {"name": "edge"})
    own["contexts"][-1]["context"] = {"cluster": "edge", "user": "edge"}
    (kubeconfig := tmp_path / "kubeconfig").write_text(yaml.safe_dump(own))

    flags = ["doctor", f"--kubeconfig={kubeconfig}", "-o", "json"]
    result = await moorage(*flags, "--peer-context=edge", f"--peer-context={own['current-context']}")
    report = json.loads(result.stdout)
    assert [finding["code"] for finding in report["findings"]] == ["DuplicateAcrossClusters", "RangeOpenTwice"]
    assert (result.returncode, report["peers"]) == (1, ["edge"])
    assert_one_line_failure(await moorage(*flags, "--peer-context=typo"), "--peer-context typo")
    for where in (site, other_site):
        await where.start_operator()
