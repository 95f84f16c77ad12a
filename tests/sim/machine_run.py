"""One seeded run with machines, which boot from what their providers read. No two may run on one address.

One nearly full pool serves Metal3 machines, whose provider's cache lags, VMs in the manner of vSphere's, and other
claims. Users delete or force out the claims of running machines, and the operator may lack the rights on Secrets. A run
also fails if a Metal3 machine ends without a claim, or if a successor or a claim that is made again does not soon get
its machine's address.

A use protects an address only once a watch has shown it. So an endpoint is there before the operator starts, and the
provider's cache lags for less than the stale-read window.
"""

import asyncio

from moorage.api.crds import free_form_crd
from tests.e2e import specs
from tests.e2e.background import in_the_background
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.bare_metal import BareMetalOperator
from tests.e2e.stand_in.capm3 import Capm3
from tests.sim import judges, rights
from tests.sim.chaos import Chaos
from tests.sim.live_machines import LiveMachines
from tests.sim.machine_users import TEMPLATE, MachineUsers
from tests.sim.seeded import SETTINGS, SeededRun
from tests.sim.vsphere import VMS, VSphere

_METAL3 = kinds.METAL3_MACHINES.kind


class MachineRun(SeededRun):
    FAMILIES = (("in-cluster",), ("in-cluster",), ("metal3",))

    async def execute(self):
        self.counts["runs with machines"] += 1
        async with self._stack:
            self._system, self._chaos = None, Chaos(self._chance, self.counts)
            await self._open_site()
            await self._users.act(self._chance.randint(6, 16))
            await self._chaos.end()
            await self._judge_machines(self._users)
        return self

    async def _prepare(self, site):
        """Start the providers, and have the Clusters there before any operator looks."""
        plane, namespace = site.plane, site.user.namespace
        await plane.apply([free_form_crd(kinds.DATA_CLAIMS), free_form_crd(VMS)])
        if self._chance.random() >= 0.75:
            self.counts["runs without access to Secrets"] += 1
            plane.install_by_default()
            await rights.withdraw(plane.client, namespace)
            site.tolerate("Denied: LIST secrets")
        self._live, capm3 = LiveMachines(plane), Capm3(plane.client, namespace, requeue_after=10)
        managers = capm3, BareMetalOperator(plane.client, namespace), VSphere(plane.client, namespace)
        await self._stack.enter_async_context(in_the_background(*(each.run() for each in managers)))
        pool_kind = kinds.METAL3_POOLS if "metal3" in self._families else kinds.IN_CLUSTER_POOLS
        self._users = MachineUsers(
            *(self._chance, self.counts, site, self._live, capm3, pool_kind, self._shards),
        )
        await self._users.set_up()

    async def _judge_machines(self, users):
        await users.finish_what_was_begun()
        await self._settle()
        assert not self._live.faults, self._live.faults[0]
        judges.waits_are_justified(users.site)
        await users.site.judge()
        for boot in self._live.running(_METAL3):
            assert users.claim_of(boot), f"no claim: {boot.name} runs on {boot.address}, and has no claim on it"
        await self._judge_a_replacement(users)
        await self._judge_a_claim_made_again(users)
        await self._judge_a_machine_that_only_its_secret_shows(users)
        await self._judge_a_vm_that_nothing_shows(users)
        await users.delete_all()
        await asyncio.sleep(30)
        await users.finish_what_was_begun()
        await self._settle()
        assert not self._live.faults, self._live.faults[0]
        await users.site.judge()
        judges.nothing_leaked(users.site, users.forced_out)

    async def _judge_a_replacement(self, users):
        """Replace the machine of the first Metal3Data. A fresh read must soon give what a stale one would."""
        for boot in self._live.running(_METAL3):
            claim = users.claim_of(boot)
            if (claim["kind"], claim["metadata"]["name"]) == (kinds.CLAIMS.kind, f"{TEMPLATE}-0-{specs.POOL}"):
                self.counts["replacements judged"] += 1
                await users.replace(boot.name, after=15)
                await asyncio.sleep(SETTINGS["stale_read_window"] / 3)
                in_use = [each.address for each in self._live.running(_METAL3)]
                assert boot.address in in_use, f"not inherited: the successor of {boot.name} lacks {boot.address}"

    async def _judge_a_machine_that_only_its_secret_shows(self, users):
        """Lose all of a Metal3 machine's IPAM objects while no operator runs, as a restore without them does."""
        site, boots = users.site, [boot for boot in self._live.running(_METAL3) if users.claim_of(boot)]
        if not boots:
            return
        self.counts["machines judged that only a Secret shows"] += 1
        await site.rest()
        for operator in site.operators:
            await operator.crash()
        await users.lose_all_trace_of(users.claim_of(boots[0]))
        await users.fill_the_pool()
        for operator in site.operators:
            await operator.start(wait=False)
        await asyncio.sleep(60)
        await site.plane.allow_secrets_in(site.user.namespace)
        await asyncio.sleep(60)
        assert users.claim_of(boots[0]), f"no claim: {boots[0].name} did not get its claim on {boots[0].address} back"

    async def _judge_a_vm_that_nothing_shows(self, users):
        """Release the claim of a VM that reports no address. A stranger that asks for the address must not get it."""
        for boot in self._live.running(VMS.kind):
            if users.claim_of(boot) and boot.name not in users.vms_that("reports"):
                self.counts["released addresses asked for"] += 1
                await users.release_for_good(boot)
                await users.add_rival(most=100, wanted=boot.address)
                await asyncio.sleep(10)
                assert not self._live.faults, self._live.faults[0]

    async def _judge_a_claim_made_again(self, users):
        """Force out a VM's claim. The one that its provider makes next must get the address that the VM runs on."""
        for boot in self._live.running(VMS.kind):
            claim = users.claim_of(boot)
            if claim and boot.name in users.vms_that("reports", "claimsAgain"):
                self.counts["claims made again judged"] += 1
                await users.force_out(claim)
                await asyncio.sleep(10)
                assert users.claim_of(boot), f"not inherited: the new claim of {boot.name} lacks {boot.address}"
                return
