"""One namespace with hosts, a pool and a Metal3 cluster, and what a user does there."""

import itertools

from moorage.kube.objects import NAMESPACES
from moorage.sandbox.waiting import GaveUp, until
from tests.e2e import specs
from tests.e2e.boots import Boots
from tests.e2e.servers import whole_kubeconfig
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import Api
from tests.e2e.stand_in.capm3_machines import state_of

WORKERS = "workers"
_numbers = itertools.count(1)


class Lab:
    def __init__(self, plane, client, managers, pool_kind):
        number = next(_numbers)
        self.plane, self.managers, self.pool_kind = plane, managers, pool_kind
        self.namespace = f"lab-{number}"
        self.api = Api(client, self.namespace)
        self.boots = Boots(self.api, with_nodes=managers.needs_nodes)
        # What earlier tests left behind stays in the API server, so each has a range of its own.
        self._subnet = f"10.0.{number}"
        is_metal3 = pool_kind is kinds.METAL3_POOLS
        self.claim_kind = kinds.METAL3_CLAIMS if is_metal3 else kinds.CLAIMS
        self.address_kind = kinds.METAL3_ADDRESSES if is_metal3 else kinds.ADDRESSES

    async def create(self, kind, name, metadata=None, **fields):
        return await self.api.create(kind, {"namespace": self.namespace, "name": name, **(metadata or {})}, **fields)

    async def get(self, kind, name):
        return await self.api.get(kind, self.namespace, name)

    async def all(self, kind):
        return await self.api.list(kind, self.namespace)

    async def edit(self, kind, name, spec):
        await self.api.patch(kind, await self.get(kind, name), spec=spec)

    async def until(self, probe, awaited):
        """Return the probe's first true result. Giving up describes the hosts, the Machines and the claims."""
        try:
            return await until(probe, awaited, self.managers.patience)
        except GaveUp as error:
            raise AssertionError("\n".join([str(error), *await self._description()])) from None

    async def until_none(self, *of_kinds):
        async def none():
            return not any([await self.all(kind) for kind in of_kinds])

        await self.until(none, f"the last {' and '.join(kind.kind for kind in of_kinds)} to go")

    async def _description(self):
        secrets, lines = {each.name for each in await self.all(kinds.SECRETS)}, []
        for host in await self.all(kinds.HOSTS):
            named = [host.spec[key]["name"] for key in ("networkData", "metaData") if key in host.spec]
            named = [name if name in secrets else f"{name} (missing)" for name in named]
            lines.append(f"{host.name} is {state_of(host)}, names {named}, and has the labels {host.metadata.labels}")
        lines += [f"Machine {each.name} is {each.status.get('phase')}" for each in await self.all(kinds.MACHINES)]
        lines += [f"claim {each.name} says {each.status}" for each in await self.all(self.claim_kind)]
        return lines + self.boots.faults

    async def create_namespace(self):
        await self.api.create(NAMESPACES, {"name": self.namespace})

    async def build(self, *, hosts, addresses, endpoint="api.invalid", pods=None, is_inspected=False, pool=None):
        """Create that many worker hosts, a pool of that many addresses, and a cluster whose control plane runs."""
        await self.create(self.pool_kind, specs.POOL, spec=pool or self._pool_of(addresses))
        for number in range(hosts + 1):
            await self._create_host(number, specs.WORKER_HOSTS if number else {specs.ROLE: "control"}, is_inspected)

        async def available():
            return all(state_of(each) == "available" for each in await self.all(kinds.HOSTS))

        await self._create_cluster(endpoint, pods)
        await self.until(available, "the hosts to be available")
        await self._create_control_plane()

    def _pool_of(self, size):
        return specs.pool(self.pool_kind, f"{self._subnet}.10", f"{self._subnet}.{9 + size}")

    async def resize_pool(self, addresses):
        await self.edit(self.pool_kind, specs.POOL, self._pool_of(addresses))

    async def _create_host(self, number, labels, is_inspected):
        await self.create(kinds.SECRETS, f"{specs.BMC_SECRET}-{number}", stringData={"username": "-", "password": "-"})
        metadata = {"labels": labels, "annotations": {} if is_inspected else {"inspect.metal3.io": "disabled"}}
        await self.create(kinds.HOSTS, f"host-{number}", metadata, spec=specs.host(number))

    async def _create_cluster(self, endpoint, pods):
        labelled = {"labels": specs.IN_THE_CLUSTER}
        await self.create(kinds.SECRETS, specs.BOOTSTRAP_SECRET, labelled, stringData={"value": "#cloud-config"})
        kubeconfig = {"value": whole_kubeconfig(self.plane)}
        await self.create(kinds.SECRETS, f"{specs.CLUSTER}-kubeconfig", labelled, stringData=kubeconfig)
        await self.create(kinds.METAL3_CLUSTERS, specs.CLUSTER, spec=specs.metal3_cluster(endpoint))
        await self.create(kinds.CLUSTERS, specs.CLUSTER, spec=specs.cluster(pods))

    async def _create_control_plane(self):
        """Create one control-plane Machine, which takes no address from the pool, and wait until it runs."""
        name, metadata = "control", {"labels": specs.IN_THE_CLUSTER | {kinds.CONTROL_PLANE: ""}}
        await self.create(kinds.METAL3_MACHINES, name, metadata, spec=specs.metal3_machine({specs.ROLE: "control"}))
        infrastructure = specs.reference(kinds.METAL3_MACHINES, name)
        await self.create(kinds.MACHINES, name, metadata, spec=specs.machine(infrastructure))

        async def running():
            return (await self.get(kinds.MACHINES, name)).status.get("phase") == "Running"

        await self.until(running, "the control plane to run")

    async def deploy(self, replicas, name=WORKERS, pool_kind=None, data_template=None):
        """Create a MachineDeployment, and a data template of the same name for it."""
        spec = data_template or specs.data_template(pool_kind or self.pool_kind)
        await self.create(kinds.DATA_TEMPLATES, name, spec=spec)
        await self._create_machine_template(name, specs.metal3_machine(specs.WORKER_HOSTS, data_template=name))
        metadata = {"labels": specs.IN_THE_CLUSTER}
        await self.create(kinds.DEPLOYMENTS, name, metadata, spec=specs.deployment(name, name, replicas))

    async def _create_machine_template(self, name, machine_spec):
        await self.create(kinds.MACHINE_TEMPLATES, name, spec={"template": {"spec": machine_spec}})

    async def scale(self, replicas):
        await self.edit(kinds.DEPLOYMENTS, WORKERS, {"replicas": replicas})

    async def roll(self, machine_spec):
        """Give the workers a new machine template, and return their boots once all have been replaced."""
        outdated = {each.name for each in await self._machines(WORKERS)}
        await self._create_machine_template("next", machine_spec)
        await self.edit(kinds.DEPLOYMENTS, WORKERS, {"template": {"spec": {"infrastructureRef": {"name": "next"}}}})

        async def replaced():
            return outdated.isdisjoint(each.name for each in await self._machines(WORKERS))

        await self.until(replaced, "the outdated machines to go")
        return await self.running(len(outdated))

    async def _machines(self, deployment):
        found = await self.all(kinds.MACHINES)
        return [each for each in found if each.metadata.labels.get(kinds.DEPLOYMENT_NAME) == deployment]

    async def running(self, count, deployment=WORKERS):
        """Wait until that many of the deployment's Machines run, and return their boots, the earliest first."""

        async def boots():
            names = {each.name for each in await self._machines(deployment) if each.status.get("phase") == "Running"}
            found = [each for each in self.boots.running.values() if each.machine in names]
            return len(found) == count and found

        return await self.until(boots, f"{count} of the {deployment} to run")

    async def address_of(self, claim):
        """Return the address that the claim shows, or None."""
        shown = claim.status.get("addressRef") or claim.status.get("address") or {}
        address = shown.get("name") and await self.get(self.address_kind, shown["name"])
        return address.spec["address"] if address else None

    async def claim_of(self, boot):
        """Return the claim that belongs to the machine's Metal3Data and shows the address that it runs on, or None."""
        all_data = [each for each in await self.all(kinds.DATA) if each.spec["claim"]["name"] == boot.machine]
        for claim in await self.all(self.claim_kind):
            if any(map(claim.is_owned_by, all_data)) and [await self.address_of(claim)] == boot.addresses:
                return claim
        return None

    async def until_claimed(self, boot):
        return await self.until(lambda: self.claim_of(boot), f"{boot.machine} to have a claim on {boot.addresses}")

    async def until_bound(self, name):
        """Wait until a claim of that name shows an address, and return the address."""

        async def address():
            claim = await self.get(self.claim_kind, name)
            return claim and await self.address_of(claim)

        return await self.until(address, f"the claim {name} to be bound")

    async def force_out(self, claim):
        """Delete the claim, and then strip its finalizers. It must have a consumer's finalizer."""
        await self.api.delete(self.claim_kind, claim)
        await self.api.patch(self.claim_kind, claim, metadata={"finalizers": None})

    async def recorded_addresses(self):
        """Return the addresses of the pool that Moorage has a record of, whatever its state."""
        records = [each for each in await self.all(kinds.RECORDS) if each.spec["pool"]["namespace"] == self.namespace]
        return [each.spec["assignment"]["address"] for each in records]
