"""Mixed runs that once found a fault, and the proof that their judges notice harm that is done by hand."""

import pytest

from tests.sim.mixed import run
from tests.sim.report import outcome_of
from tests.sim.seeded import run_seed
from tests.sim.vsphere import VMS
from tests.support.tester import ADDRESS, CLAIM, POOL, RECORD

FOUND = {
    "a change of network freed a living Machine's address": (76, 105, 209, 261),
    "a VM that is not named after its Machine was renumbered": (0, 35, 138),
    "a VM that is not named after its Machine lost its hold": (58, 118),
    "a VM that reports no address was renumbered": (27, 45),
    "a VM on an outside pool was renumbered": (1, 2),
    "a record that was given again before a restore could not leave with its pool": (67, 210),
    "a VM was renumbered after its pool had left the group": (66,),
    "two operators took back each other's choice of a member": (278, 1147),
    "a record that was released before a restore was written back": (307,),
    "a claim that was waiting in the backup did not get its address again": (4714,),
    "the judge took an interval that ended with a change of network for too short": (2792,),
    "the judge forgot, at a restore of etcd, why a moved claim's address was held": (2999, 3119),
}


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "seed"), [(fault, seed) for fault, seeds in FOUND.items() for seed in seeds])
def test_a_seed_that_found_a_fault_passes(fault, seed):
    violation, counts = outcome_of(seed, "mixed")
    assert violation is None, fault
    assert counts["boots on the wire"] > 0


@pytest.fixture
def run_with(monkeypatch):
    """Return a function that runs VMs on one pool. Only `harm` acts, given the site, the fleet and a VM's boot."""
    monkeypatch.setattr(run, "features_of", lambda _seed: {"vsphere"})

    def run_with(harm):
        class HarmedRun(run.MixedRun):
            async def _act(self, _times):
                pass

            async def _judge_the_machines(self):
                await self._site.rest()
                await harm(self._site, self._teams[0].fleet, self._wire.running(VMS.kind)[0])
                await super()._judge_the_machines()

        return run_seed(1, HarmedRun)

    return run_with


def test_a_run_without_harm_passes(run_with):
    async def nothing(*_):
        pass

    assert run_with(nothing).counts["boots on the wire"] > 0


def test_a_second_user_of_an_address_is_noticed(run_with):
    async def give_it_again(site, _fleet, boot):
        await site.user.plant("node-0", await site.user.get(POOL, "a"), boot.address)

    with pytest.raises(AssertionError, match=r"two machines: VSphereVM .* IPAddressClaim site-a/node-0 both run on"):
        run_with(give_it_again)


def test_a_new_address_for_a_running_machine_is_noticed(run_with):
    async def change_it(site, fleet, boot):
        name = fleet.claim_of(boot)["metadata"]["name"]
        for operator in site.operators:
            await operator.crash()
        await site.user.patch(ADDRESS, name, {"spec": {"address": "10.0.99.1"}})
        await site.user.annotate(CLAIM, name, {"example.com/edited": "true"})

    with pytest.raises(AssertionError, match=r"renumbered: VSphereVM .* was given 10\.0\.99\.1"):
        run_with(change_it)


@pytest.mark.parametrize(
    "hold",
    [
        {"state": "Stranded"},
        {"state": "MovedAway"},
        {"state": "Orphaned", "until": "2099-01-01T00:00:00Z"},
        {"state": "Resting", "until": "2099-01-01T00:00:00Z"},
    ],
    ids=lambda hold: hold["state"],
)
def test_a_hold_on_the_address_of_a_released_claim_is_noticed(run_with, hold):
    with pytest.raises(AssertionError, match=f"unexplained hold: .* is {hold['state']}"):
        run_with(_writing_back(hold))


def test_a_hold_that_doctor_does_not_report_is_noticed(run_with, monkeypatch):
    async def no_findings(_site):
        return []

    of_an_unknown_claim = _writing_back({"state": "Stranded"}, uid="unknown")
    run_with(of_an_unknown_claim)
    monkeypatch.setattr("tests.sim.mixed.holds.doctors_findings", no_findings)
    with pytest.raises(AssertionError, match="unreported hold"):
        run_with(of_an_unknown_claim)


def _writing_back(hold, **holder):
    async def write_back(site, fleet, boot):
        (record,) = [one for one in site.history.now(RECORD) if one["spec"]["assignment"]["address"] == boot.address]
        await fleet.delete_all()
        await site.rest()
        # An operator that remembered the release would free the record again.
        for operator in site.operators:
            await operator.crash()
        spec = record["spec"] | hold | {"claim": record["spec"]["claim"] | holder}
        await site.user.create(RECORD, record["metadata"]["name"], {"labels": record["metadata"]["labels"]}, spec=spec)
        for operator in site.operators:
            await operator.start(wait=False)

    return write_back
