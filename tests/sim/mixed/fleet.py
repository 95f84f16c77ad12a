"""The machines of one namespace in a mixed run, and what people do to them and their claims."""

import asyncio

from tests.e2e import specs
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import reference_to
from tests.sim import vsphere
from tests.sim.machine_users import MachineUsers
from tests.sim.mixed import providers
from tests.sim.mixed.wire import BY_HAND
from tests.support.history import shown_name
from tests.support.tester import ADDRESS, GLOBAL_POOL, POOL, requesting

_MOST_VMS = 4
_POOL_KINDS = {"proxmox": (POOL, GLOBAL_POOL), "openstack": ("NeutronFloatingIPPool",)}
"""The other providers take any kind."""


class Fleet(MachineUsers):
    VM_KINDS = providers.VM_KINDS

    def __init__(self, chance, counts, site, wire, running_providers, features, numbers):
        super().__init__(chance, counts, site, wire, running_providers, None, [])
        self._numbers = numbers
        self._manners = [name for name in providers.MANNERS if name in features]
        self._has_metal3 = "metal3" in features
        self.additions = [self.add_vm] * len(self._manners)
        self.actions = [self.remove_vm, self.remove_vm_in_the_foreground] if self._manners else []
        if self._has_metal3:
            self.additions.append(self.add_metal3_machine)
            self.actions += [self.remove_metal3_machine, self.replace_metal3_machine, self.replace_unseen]
        self.actions += self.additions
        if "lost claims" in features and self.additions:
            self.actions += [self.force_out_a_machines_claim] * 4 + [self.delete_a_machines_claim, self.damage_a_claim]

    async def set_up(self, pools):
        """Create the Cluster and the hosts. `pools` has a reference to each pool and group that machines may name."""
        self._pools = pools
        await self._create(kinds.CLUSTERS, specs.CLUSTER, spec={"paused": False})
        if self._has_metal3:
            template = specs.data_template(kinds.IN_CLUSTER_POOLS)
            template["networkData"]["networks"]["ipv4"][0]["fromPoolRef"] = self._chance.choice(pools)
            await self._set_up_metal3(template)

    async def add_vm(self):
        if len(self._vms()) >= _MOST_VMS:
            return
        chance = self._chance
        provider = chance.choice(self._manners)
        manner = providers.MANNERS[provider]
        self._counts[f"machines: {provider}"] += 1
        above = providers.ABOVE.get(manner.vms)
        machine = await self._create_machine(provider, (above or manner.vms).kind)
        owner = reference_to(kinds.MACHINES, machine, controller=True, blockOwnerDeletion=True)
        if above:
            metadata = _part_of(machine, owner, providers.WAITS_FOR_PARTS)
            owner = reference_to(above, await self._create(above, machine.name, metadata, spec={}))
        usable = [pool for pool in self._pools if pool["kind"] in _POOL_KINDS.get(provider, pool["kind"])]
        spec = {
            "poolRef": chance.choice(usable),
            "protectsClaim": manner.claim_finalizer is not None,
            "claimsAgain": chance.random() < 0.5,
            "reports": chance.random() < 0.5,
            "stopsAfter": chance.choice([0, 0, 20, 90]),
        }
        # A Windows host name has at most 15 characters, so the provider shortens the VM's.
        name = machine.name.replace("windows", "win")
        await self._create(manner.vms, name, _part_of(machine, owner, vsphere.FINALIZER), spec=spec)

    async def remove_vm(self):
        if vms := self._vms():
            self.begin_to_remove(self._chance.choice(vms)["metadata"]["name"])

    async def remove_vm_in_the_foreground(self):
        if vms := self._vms():
            name = self._chance.choice(vms)["metadata"]["name"]
            path = kinds.MACHINES.path(self.site.user.namespace, _machine_of(name))
            await self.api.client.request("DELETE", path, {"propagationPolicy": "Foreground"})
            self.begin_to_remove(name)

    def begin_to_remove(self, name):
        """Delete the Machine of this VM or Metal3Machine. `finish_tasks` waits until it is gone."""
        self._spawn(self._remove(kinds.MACHINES, _machine_of(name)))

    async def lose_a_claim_and_maybe_its_machine(self):
        """Force a running machine's claim out, and return its UID."""
        if found := self._claims_of_running_machines():
            boot, claim = self._chance.choice(found)
            await self.force_out(claim)
            if self._chance.random() < 0.6:
                self.begin_to_remove(boot.name)
            return claim["metadata"]["uid"]
        return None

    async def damage_a_claim(self):
        """Strip the annotations of a running machine's claim, or remove its IPAddress."""
        if found := self._claims_of_running_machines():
            _, claim = self._chance.choice(found)
            user = self.site.user
            if self._chance.random() < 0.5:
                await user.patch(claim["kind"], claim["metadata"]["name"], {"metadata": {"annotations": None}})
            else:
                kind = "Metal3IPAddress" if claim["kind"] == kinds.METAL3_CLAIMS.kind else ADDRESS
                await user.force_delete(kind, shown_name(claim))

    async def ask_for_unclaimed_addresses(self):
        """Have other claims ask for each address that a machine runs on without a claim."""
        for boot in self._running():
            if self.claim_of(boot) is None:
                self._counts["addresses without a claim asked for"] += 1
                for pool in self._pools:
                    metadata = requesting(boot.address) if self._chance.random() < 0.7 else {}
                    name = f"{BY_HAND}{100 + next(self._numbers)}"
                    await self._create(kinds.CLAIMS, name, metadata, spec={"poolRef": pool})

    async def remove_machines_without_an_address(self):
        """Remove those that wait for an address, and those that have no claim on theirs."""
        bound = {boot.name for boot, _ in self._claims_of_running_machines()}
        for part in self._vms() + self._stored(kinds.METAL3_MACHINES):
            if part["metadata"]["name"] not in bound:
                self.begin_to_remove(part["metadata"]["name"])
        await self.finish_tasks()

    async def finish_what_was_begun(self):
        if self._has_metal3:
            for self._claim_kind in (kinds.CLAIMS, kinds.METAL3_CLAIMS):
                await super().finish_what_was_begun()

    async def delete_all(self):
        for machine in self._stored(kinds.MACHINES):
            if not machine["metadata"]["name"].startswith(BY_HAND):
                self.begin_to_remove(machine["metadata"]["name"])
        await self.finish_tasks()

    async def _create_machine(self, prefix, infrastructure_kind):
        cluster = await self.api.get(kinds.CLUSTERS, self.site.user.namespace, specs.CLUSTER)
        owners = [reference_to(kinds.CLUSTERS, cluster)]
        metadata = {"ownerReferences": owners, "finalizers": [providers.WAITS_FOR_PARTS]}
        return await super()._create_machine(prefix, infrastructure_kind, metadata)

    async def _remove(self, _kind, name):
        """Delete a Machine, and wait until it has gone. Its parts go before it."""
        if machine := await self.api.get(kinds.MACHINES, self.site.user.namespace, name):
            await self.api.delete(kinds.MACHINES, machine)
        while any(stored["metadata"]["name"] == name for stored in self._stored(kinds.MACHINES)):  # noqa: ASYNC110
            await asyncio.sleep(1)

    def _running(self):
        names = {part["metadata"]["name"] for part in self._vms() + self._stored(kinds.METAL3_MACHINES)}
        return [boot for boot in super()._running() if boot.name in names]

    def _stored(self, kind):
        everywhere = super()._stored(kind)
        return [stored for stored in everywhere if stored["metadata"]["namespace"] == self.site.user.namespace]


def _machine_of(name):
    return name.replace("win-", "windows-")


def _part_of(machine, owner, finalizer):
    return {"labels": machine.metadata.labels, "ownerReferences": [owner], "finalizers": [finalizer]}
