"""What people do in a seeded run with machines. They stand in for Cluster API's core manager too."""

import asyncio
import contextlib
import itertools

from moorage.kube import errors
from tests.e2e import specs
from tests.e2e.stand_in import capm3_data, kinds
from tests.e2e.stand_in.api import Api, reference_to
from tests.e2e.stand_in.capm3_machines import FINALIZER as MACHINE_FINALIZER
from tests.sim import vsphere
from tests.sim.live_machines import RIVAL
from tests.sim.users import WATCH_FILTER
from tests.support.history import shown_name
from tests.support.tester import CONSUMER_FINALIZER, requesting

LONGEST_LAG = 40
"""Of CAPM3's cache. The rest of the stale-read window is for the operator's own watches, which stall too."""
SURELY_SEEN_AFTER = 45
"""Seconds after which the operator's watches have shown a use, however they were troubled."""
TEMPLATE = "workers"
_HOSTS = 3
_ENDPOINTS_CLUSTER = "hand-picked"


class MachineUsers:
    VM_KINDS = (vsphere.VMS,)

    def __init__(self, chance, counts, site, live, capm3, pool_kind, shards):
        self.site = site
        self.forced_out = set()
        """The UIDs of claims whose finalizer a user took off. Only such an address may be left held."""
        self._chance, self._counts, self._live, self._capm3 = chance, counts, live, capm3
        self._pool_kind, self._shards = pool_kind, shards
        self._claim_kind = kinds.METAL3_CLAIMS if pool_kind is kinds.METAL3_POOLS else kinds.CLAIMS
        self._numbers = itertools.count()
        self._tasks, self._is_lagging = [], False
        on_metal3 = [self.add_metal3_machine] * 2 + [self.replace_metal3_machine, self.replace_unseen] * 2
        on_metal3 += [self.remove_metal3_machine, self.hold_capm3s_cache]
        on_vsphere = [self.add_vm] * 3 + [self.remove_vm]
        machines = chance.choice([on_metal3, on_metal3, on_vsphere, on_metal3 + on_vsphere])
        self._first_action = machines[0]
        self._actions = [*machines, self.add_rival, self.add_rival, self.remove_rival]
        on_claims = [self.force_out_a_machines_claim, self.delete_a_machines_claim, self.remove_a_claim_twice]
        self._actions += on_claims * chance.randint(0, 2)

    @property
    def api(self):
        return Api(self.site.plane.client)

    async def set_up(self):
        """Create the hosts, a small pool and the Clusters. One may have its endpoint in the pool's range."""
        hosts = [f"10.0.0.{10 + number}" for number in range(self._chance.randint(2, 3))]
        if self._chance.random() < 0.4:
            hosts.append(f"10.0.0.{10 + len(hosts)}")
            endpoint = {"host": self._chance.choice(hosts), "port": 6443}
            await self._create(kinds.CLUSTERS, _ENDPOINTS_CLUSTER, spec={"controlPlaneEndpoint": endpoint})
        self._addresses = hosts
        await self._create(kinds.CLUSTERS, specs.CLUSTER, spec={"paused": False})
        await self._create(self._pool_kind, specs.POOL, spec=specs.pool(self._pool_kind, hosts[0], hosts[-1]))
        await self._set_up_metal3(specs.data_template(self._pool_kind))

    async def _set_up_metal3(self, data_template):
        await self._create(kinds.DATA_TEMPLATES, TEMPLATE, spec=data_template)
        for number in range(_HOSTS):
            await self._create(kinds.HOSTS, f"host-{number}", {"labels": specs.WORKER_HOSTS}, spec=specs.host(number))

    async def act(self, times):
        for action in [self._first_action] * 2 + self._chance.choices(self._actions, k=times):
            self._counts[f"users: {action.__name__.replace('_', ' ')}"] += 1
            with contextlib.suppress(errors.Stale):
                await action()
            await asyncio.sleep(self._chance.choice([0, 2, 15, 50]) * self._chance.random())
        await self.finish_tasks()

    async def add_metal3_machine(self):
        if len(self._stored(kinds.METAL3_MACHINES)) < _HOSTS:
            machine = await self._create_machine("metal", kinds.METAL3_MACHINES.kind)
            spec = specs.metal3_machine(specs.WORKER_HOSTS, TEMPLATE)
            await self._create(kinds.METAL3_MACHINES, machine.name, _belonging_to(machine), spec=spec)

    async def remove_metal3_machine(self):
        if name := self._any_name(kinds.METAL3_MACHINES):
            self._spawn(self._remove(kinds.METAL3_MACHINES, name))

    async def replace_metal3_machine(self):
        if name := self._any_name(kinds.METAL3_MACHINES):
            self._spawn(self.replace(name, after=self._chance.choice([0, 10, 25]) * self._chance.random()))

    async def replace(self, name, after=0):
        """Remove a Metal3 machine and only then add another, as a rollout with no surge does."""
        await self._remove(kinds.METAL3_MACHINES, name)
        await asyncio.sleep(after)
        await self.add_metal3_machine()

    async def replace_unseen(self):
        """Replace a machine while CAPM3's cache goes on showing its claim."""
        await self.hold_capm3s_cache()
        await self.replace_metal3_machine()

    async def hold_capm3s_cache(self):
        async def release():
            await asyncio.sleep(LONGEST_LAG * self._chance.random() ** 0.3)
            self._capm3.release_ipam()
            self._is_lagging = False

        if not self._is_lagging:
            self._is_lagging = True
            self._capm3.hold_ipam()
            self._spawn(release())

    async def add_vm(self):
        if len(self._stored(vsphere.VMS)) < 4:
            machine = await self._create_machine("vm", "VSphereMachine")
            spec = {each: self._chance.random() < 0.7 for each in ("protectsClaim", "claimsAgain", "reports")}
            spec["poolRef"] = specs.reference(self._pool_kind, specs.POOL)
            metadata = _belonging_to(machine) | {"finalizers": [vsphere.FINALIZER]}
            await self._create(vsphere.VMS, machine.name, metadata, spec=spec)

    async def remove_vm(self):
        if name := self._any_name(vsphere.VMS):
            self._spawn(self._remove(vsphere.VMS, name))

    async def fill_the_pool(self):
        for _ in self._addresses:
            await self.add_rival(most=len(self._addresses))

    async def add_rival(self, most=2, wanted=None):
        if len(self._rivals()) < most:
            pool = specs.reference(self._pool_kind, specs.POOL)
            spec = {"poolRef": pool} if self._claim_kind is kinds.CLAIMS else {"pool": {"name": specs.POOL}}
            metadata = {"labels": self._shard()}
            if wanted or self._chance.random() < 0.3:
                metadata |= requesting(wanted or self._chance.choice(self._addresses))
            await self._create(self._claim_kind, f"{RIVAL}{next(self._numbers)}", metadata, spec=spec)

    async def remove_rival(self):
        if rivals := self._rivals():
            await self.site.user.delete(self._claim_kind.kind, self._chance.choice(rivals))

    async def force_out_a_machines_claim(self):
        if found := self._claims_of_running_machines():
            self._counts["claims forced out under a machine"] += 1
            await self.force_out(self._chance.choice(found)[1])

    async def force_out(self, claim):
        self.forced_out.add(claim["metadata"]["uid"])
        await self.site.user.force_delete(claim["kind"], claim["metadata"]["name"])

    async def lose_all_trace_of(self, claim):
        """Remove a claim with its IPAddress and its record."""
        user = self.site.user
        await self.force_out(claim)
        addresses = kinds.ADDRESSES if claim["kind"] == kinds.CLAIMS.kind else kinds.METAL3_ADDRESSES
        while address := await self.api.get(addresses, user.namespace, shown_name(claim)):
            with contextlib.suppress(errors.Stale):
                if address.metadata.finalizers:
                    await self.site.plane.client.patch(addresses, address, {"metadata": {"finalizers": None}})
                else:
                    await self.api.delete(addresses, address)
        for record in self._stored(kinds.RECORDS):
            if record["spec"]["claim"]["uid"] == claim["metadata"]["uid"]:
                self.site.tolerate_freeing(record["metadata"]["name"])
                await user.delete("AddressRecord", record["metadata"]["name"])

    async def delete_a_machines_claim(self):
        if found := self._claims_of_running_machines():
            self._counts["claims deleted under a machine"] += 1
            _, claim = self._chance.choice(found)
            await self.site.user.delete(claim["kind"], claim["metadata"]["name"])

    async def release_for_good(self, boot):
        """Have a VM's claim released while it runs, and not made again."""
        user, name = self.site.user, self.claim_of(boot)["metadata"]["name"]
        await self.api.patch(
            vsphere.VMS, await self.api.get(vsphere.VMS, user.namespace, boot.name), spec={"claimsAgain": False}
        )
        await user.delete(kinds.CLAIMS.kind, name)
        if claim := await self.api.get(kinds.CLAIMS, user.namespace, name):
            await self.api.remove_finalizer(kinds.CLAIMS, claim, CONSUMER_FINALIZER)

    async def remove_a_claim_twice(self):
        """Force a claim out, and delete the one that takes its place. No finalizer of CAPM3's keeps that one."""
        if found := self._claims_of_running_machines():
            boot, claim = self._chance.choice(found)
            await self.force_out(claim)
            await asyncio.sleep(SURELY_SEEN_AFTER)
            if claim := self.claim_of(boot):
                await self.site.user.delete(claim["kind"], claim["metadata"]["name"])

    async def finish_what_was_begun(self):
        """Take CAPM3's finalizer off the claims that its cache did not show when their Metal3Data went.

        CAPM3 can also make a Metal3Data just as its machine goes, which it then leaves for a person to delete. So is
        the Metal3DataClaim of a machine that the API server deleted despite its finalizer.
        """
        wanted = {each["metadata"]["name"] for each in self._stored(kinds.METAL3_MACHINES)}
        for each in (each["metadata"] for each in self._stored(kinds.DATA_CLAIMS)):
            if each["name"] not in wanted and "deletionTimestamp" in each and each["finalizers"] == [MACHINE_FINALIZER]:
                left = await self.api.get(kinds.DATA_CLAIMS, each["namespace"], each["name"])
                await self.api.remove_finalizer(kinds.DATA_CLAIMS, left, MACHINE_FINALIZER)
        for data in await self.api.list(kinds.DATA, self.site.user.namespace):
            if data.spec["claim"]["name"] not in wanted and not data.terminating:
                await self.api.delete(kinds.DATA, data)
        alive = {each["metadata"]["uid"] for each in self._stored(kinds.DATA)}
        for claim in await self.api.list(self._claim_kind, self.site.user.namespace):
            if claim.terminating and alive.isdisjoint(each.uid for each in claim.metadata.owner_references):
                await self.api.remove_finalizer(self._claim_kind, claim, capm3_data.FINALIZER)

    async def delete_all(self):
        for kind in (kinds.METAL3_MACHINES, vsphere.VMS):
            for each in self._stored(kind):
                self._spawn(self._remove(kind, each["metadata"]["name"]))
        for name in self._rivals():
            await self.site.user.delete(self._claim_kind.kind, name)
        await self.finish_tasks()

    def claim_of(self, boot):
        """Return the claim of the machine's VM or Metal3Data that shows the address that it runs on, or None."""
        owners = [each for each in self._stored(kinds.DATA) if each["spec"]["claim"]["name"] == boot.name]
        owners += [each for each in self._vms() if each["metadata"]["name"] == boot.name]
        uids = {each["metadata"]["uid"] for each in owners}
        for claim in self._stored(kinds.CLAIMS) + self._stored(kinds.METAL3_CLAIMS):
            is_its_own = any(each["uid"] in uids for each in claim["metadata"].get("ownerReferences", ()))
            if is_its_own and self._live.address_shown_by(claim) == boot.address:
                return claim
        return None

    def vms_that(self, *traits):
        """Return the names of the VMs that have all these traits."""
        return [each["metadata"]["name"] for each in self._vms() if all(map(each["spec"].get, traits))]

    def _vms(self):
        return [vm for kind in self.VM_KINDS for vm in self._stored(kind)]

    def _running(self):
        return self._live.running(kinds.METAL3_MACHINES.kind, *(kind.kind for kind in self.VM_KINDS))

    def _claims_of_running_machines(self):
        return [(boot, claim) for boot in self._running() if (claim := self.claim_of(boot))]

    async def _create_machine(self, prefix, infrastructure_kind, metadata=None):
        name = f"{prefix}-{next(self._numbers)}"
        infrastructure = {"apiGroup": vsphere.VMS.group, "kind": infrastructure_kind, "name": name}
        metadata = {"labels": specs.IN_THE_CLUSTER | self._shard()} | (metadata or {})
        return await self._create(kinds.MACHINES, name, metadata, spec=specs.machine(infrastructure))

    async def _remove(self, kind, name):
        """Delete a Machine's infrastructure, and the Machine once that has gone."""
        for going in (kind, kinds.MACHINES):
            if each := await self.api.get(going, self.site.user.namespace, name):
                await self.api.delete(going, each)
            while any(each["metadata"]["name"] == name for each in self._stored(going)):  # noqa: ASYNC110  (it polls)
                await asyncio.sleep(1)

    async def _create(self, kind, name, metadata=None, **fields):
        named = {"namespace": self.site.user.namespace, "name": name}
        return await self.api.create(kind, named | (metadata or {}), **fields)

    def _stored(self, kind):
        return self.site.plane.stored(kind)

    def _any_name(self, kind):
        names = [each["metadata"]["name"] for each in self._stored(kind) if "deletionTimestamp" not in each["metadata"]]
        return self._chance.choice(names) if names else None

    def _rivals(self):
        names = [each["metadata"]["name"] for each in self._stored(self._claim_kind)]
        return [each for each in names if each.startswith(RIVAL)]

    def _shard(self):
        return {WATCH_FILTER: self._chance.choice(self._shards)} if self._shards else {}

    def _spawn(self, work):
        self._tasks.append(asyncio.create_task(work))

    async def finish_tasks(self):
        async with asyncio.timeout(3600):
            while self._tasks:
                await self._tasks.pop()


def _belonging_to(machine):
    owner = reference_to(kinds.MACHINES, machine, controller=True)
    return {"labels": machine.metadata.labels, "ownerReferences": [owner]}
