"""Stand-ins for Cluster API and the three providers. They make only the objects and requests that bear on addresses."""

import asyncio
import contextlib
import itertools
import json
import sys
from pathlib import Path

import aiohttp

from moorage.api.crds import free_form_crd
from moorage.kube import errors
from moorage.sandbox.processes import SandboxError
from moorage.sandbox.rest import Rest
from tests.e2e.background import in_the_background
from tests.e2e.guides.cloud import PROVIDER, Cloud
from tests.e2e.guides.reader import Boot
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import reference_to
from tests.e2e.stand_in.kinds import CLAIMS, CLUSTER_NAME, CLUSTERS, CONTROL_PLANE, MACHINES, kind

_INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
_CONTROL_PLANES = kind("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane")
_FINALIZER, _ROLLOUT = "example.com/stand-in", "example.com/rollout"


class StandIn:
    """A subclass has the provider's kinds, and `prepare`, `pool_for` and `boot`."""

    patience = 60
    claim_finalizers = (_FINALIZER,)

    def __init__(self, folder):
        self.folder, self.variables, self.vms = folder, {}, {}
        self.control_planes_start = asyncio.Event()
        self.unstoppable = set()
        self._numbers, self._pass = itertools.count(), None

    @contextlib.asynccontextmanager
    async def platform(self):
        yield

    async def definitions(self):
        return list(
            map(free_form_crd, (kinds.DEPLOYMENTS, _CONTROL_PLANES, self.clusters, self.templates, *self.parts))
        )

    def webhook_configurations(self):
        return []

    def clusterctl(self):
        return [sys.executable, Path(__file__).with_name("stand_in_clusterctl.py"), self.name]

    @contextlib.asynccontextmanager
    async def running(self, _plane, api):
        self.api = api
        async with in_the_background(self._run()):
            yield

    async def kill_provider(self):
        self._pass.cancel()

    async def _run(self):
        while True:
            for cluster in await self.api.list(CLUSTERS, self.api.namespace):
                self._pass = asyncio.create_task(self._cluster(cluster))
                (outcome,) = await asyncio.gather(self._pass, return_exceptions=True)
                retried = (errors.KubeError, SandboxError, aiohttp.ClientError, asyncio.CancelledError)
                if isinstance(outcome, BaseException) and not isinstance(outcome, retried):
                    raise outcome
            await asyncio.sleep(0.2)

    async def get(self, of_kind, name):
        return await self.api.get(of_kind, self.api.namespace, name)

    async def create(self, of_kind, name, cluster, owner, metadata=None, **fields):
        """Create an object of the cluster. `owner` is a reference."""
        metadata = {"namespace": self.api.namespace, "name": name, "ownerReferences": [owner]} | (metadata or {})
        metadata["labels"] = metadata.get("labels", {}) | {CLUSTER_NAME: cluster.name}
        return await self.api.create(of_kind, metadata, **fields)

    async def _cluster(self, cluster):
        machines = [each for each in await self.api.list(MACHINES, cluster.namespace) if each.is_owned_by(cluster)]
        infrastructure = await self.get(self.clusters, cluster.spec.get("infrastructureRef", {}).get("name", "-"))
        if cluster.terminating:
            for machine in machines:
                await self._remove(machine)
            if machines:
                return None
            if infrastructure:
                await self.tear_down(infrastructure)
            return await self.api.remove_finalizer(CLUSTERS, cluster, _FINALIZER)
        await self.api.add_finalizer(CLUSTERS, cluster, _FINALIZER)
        if "topology" in cluster.spec and infrastructure is None:
            return await self.from_class(cluster)
        if infrastructure is None:
            return None
        if not infrastructure.is_owned_by(cluster):
            await self.api.patch(
                self.clusters, infrastructure, metadata={"ownerReferences": [reference_to(CLUSTERS, cluster)]}
            )
        with contextlib.suppress(errors.Refused):  # as for an edit to its pool, which holds up no machine
            await self.prepare(cluster, infrastructure)
        if "controlPlaneEndpoint" not in cluster.spec:
            endpoint = infrastructure.spec.get("controlPlaneEndpoint")
            return endpoint and await self.api.patch(CLUSTERS, cluster, spec={"controlPlaneEndpoint": endpoint})
        return await self._machines(cluster, infrastructure, machines)

    async def _machines(self, cluster, infrastructure, machines):
        """Start one control-plane Machine, and then the workers. They are replaced with a surge of one, or none."""
        control_plane = await self.get(_CONTROL_PLANES, cluster.spec["controlPlaneRef"]["name"])
        deployment = await self.get(kinds.DEPLOYMENTS, f"{cluster.name}-md-0")
        if not (control_plane and deployment):
            return
        rollout, workers = json.dumps(deployment.spec.get("rollout", {}).get("after")), []
        surge = deployment.spec.get("rollout", {}).get("strategy", {}).get("rollingUpdate", {}).get("maxSurge", 1)
        is_up = cluster.status.get("initialization", {}).get("controlPlaneInitialized")
        for machine in machines:
            is_first = CONTROL_PLANE in machine.metadata.labels
            workers += [] if is_first else [machine]
            if machine.terminating:
                await self._remove(machine)
            elif machine.name not in self.vms and (is_first or is_up):
                template = await self.get(self.templates, (control_plane if is_first else deployment).name)
                await self._start(cluster, infrastructure, machine, template, json.dumps(control_plane.spec) * is_first)
            elif is_first and not is_up and self.control_planes_start.is_set():
                await self.api.set_status(CLUSTERS, cluster, initialization={"controlPlaneInitialized": True})
        outdated = [each for each in workers if each.metadata.annotations[_ROLLOUT] != rollout]
        replicas = deployment.spec["replicas"]
        is_steady = all(each.name in self.vms and not each.terminating for each in workers)
        if len(workers) == len(machines):
            await self._add(cluster, {"labels": {CONTROL_PLANE: ""}})
        elif len(workers) < replicas + (surge if outdated else 0):
            await self._add(cluster, {"annotations": {_ROLLOUT: rollout}})
        elif is_steady and (outdated or len(workers) > replicas):
            await self._remove((outdated or workers)[0])

    async def _add(self, cluster, metadata):
        name = f"{cluster.name}-machine-{next(self._numbers)}"
        spec = {"clusterName": cluster.name, "infrastructureRef": {"kind": self.parts[0].kind, "name": name}}
        metadata |= {"finalizers": [_FINALIZER]}
        await self.create(MACHINES, name, cluster, reference_to(CLUSTERS, cluster), metadata, spec=spec)

    async def _start(self, cluster, infrastructure, machine, template, user_data):
        """Make the objects below the Machine and its claim, and boot once that has its address."""
        owner, address = reference_to(MACHINES, machine), None
        spec = template.spec["template"]["spec"] if template else {}
        for each in self.parts:
            part = await self.get(each, machine.name) or await self.create(each, machine.name, cluster, owner, spec={})
            owner = reference_to(each, part)
        if pool := self.pool_for(infrastructure, spec):
            metadata = {"finalizers": list(self.claim_finalizers)}
            claim = await self.get(CLAIMS, machine.name)
            claim = claim or await self.create(CLAIMS, machine.name, cluster, owner, metadata, spec={"poolRef": pool})
            if "addressRef" not in claim.status:
                return
            address = (await self.get(kinds.ADDRESSES, claim.status["addressRef"]["name"])).spec
        self.vms[machine.name] = boot = await self.boot(infrastructure, machine, spec, address, user_data)
        await self.api.patch(MACHINES, machine, spec={"providerID": f"{self.name}://{machine.uid}"})
        await self.api.set_status(MACHINES, machine, phase="Running", addresses=[{"address": boot.ip}])

    async def _remove(self, machine):
        if not machine.terminating:
            await self.api.delete(MACHINES, machine)
            return
        if machine.name in self.unstoppable:
            return
        self.vms.pop(machine.name, None)
        if claim := await self.get(CLAIMS, machine.name):
            await self.api.remove_finalizer(CLAIMS, claim, _FINALIZER)
        await self.api.remove_finalizer(MACHINES, machine, _FINALIZER)

    async def prepare(self, cluster, infrastructure):
        pass

    async def tear_down(self, infrastructure):
        pass


def _static(address, dns_servers, user_data):
    return Boot(f"{address['address']}/{address['prefix']}", address["gateway"], tuple(dns_servers), user_data)


class VSphere(StandIn):
    name = "vsphere"
    clusters, templates, *parts = (
        kind(f"{_INFRASTRUCTURE}/v1beta2", f"VSphere{each}") for each in ("Cluster", "MachineTemplate", "Machine", "VM")
    )

    def pool_for(self, _infrastructure, spec):
        return spec["network"]["devices"][0]["addressesFromPools"][0]

    async def boot(self, _infrastructure, _machine, spec, address, user_data):
        return _static(address, spec["network"]["devices"][0]["nameservers"], user_data)


class Proxmox(StandIn):
    name, claim_finalizers = "proxmox", ()
    patience = 180
    """An address rests for a minute."""
    clusters, templates, *parts = (
        kind(f"{_INFRASTRUCTURE}/v1alpha2", f"Proxmox{each}") for each in ("Cluster", "MachineTemplate", "Machine")
    )

    async def prepare(self, cluster, infrastructure):
        name, spec = (
            f"{infrastructure.name}-v4-icip",
            infrastructure.spec["ipv4Config"] | {"addressReuseGracePeriodSeconds": 60},
        )
        if (pool := await self.get(kinds.IN_CLUSTER_POOLS, name)) is None:
            owner = reference_to(self.clusters, infrastructure, controller=True)
            await self.create(kinds.IN_CLUSTER_POOLS, name, cluster, owner, spec=spec)
        elif pool.spec != spec:
            await self.api.patch(kinds.IN_CLUSTER_POOLS, pool, spec=spec)

    def pool_for(self, infrastructure, _spec):
        return {
            "apiGroup": kinds.IN_CLUSTER_POOLS.group,
            "kind": "InClusterIPPool",
            "name": f"{infrastructure.name}-v4-icip",
        }

    async def boot(self, infrastructure, _machine, _spec, address, user_data):
        return _static(address, infrastructure.spec["dnsServers"], user_data)


class OpenStack(StandIn):
    name = "openstack"
    clusters, templates, *parts = (
        kind(f"{_INFRASTRUCTURE}/v1beta1", f"OpenStack{each}")
        for each in ("Cluster", "MachineTemplate", "Machine", "Server")
    )

    @contextlib.asynccontextmanager
    async def platform(self):
        async with Cloud.running(self.folder) as self.cloud:
            self.variables = self.cloud.variables
            headers = self.cloud.project.neutron._headers | {"User-Agent": PROVIDER}
            self._neutron = Rest(self.cloud.cloud.session, f"{self.cloud.proxy.url}/v2.0", headers)
            yield

    async def offer_the_class(self, _shell):
        """The stand-in has its one class built in."""

    async def from_class(self, cluster):
        name, spec = f"{cluster.name}-{next(self._numbers):05}", {"apiServerLoadBalancer": {"enabled": True}}
        spec["identityRef"] = next(
            each["value"] for each in cluster.spec["topology"]["variables"] if each["name"] == "identityRef"
        )
        await self.create(self.clusters, name, cluster, reference_to(CLUSTERS, cluster), spec=spec)
        await self.api.patch(CLUSTERS, cluster, spec={"infrastructureRef": {"kind": self.clusters.kind, "name": name}})

    async def prepare(self, cluster, infrastructure):
        """Find the floating IP or create one, attach it to the load balancer, and only then write it down."""
        if "controlPlaneEndpoint" in infrastructure.spec:
            return
        if not (address := infrastructure.spec.get("apiServerFloatingIP") or infrastructure.status.get("ip")):
            description = f"Created by cluster-api-provider-openstack cluster {cluster.namespace}-{cluster.name}"
            body = {"floatingip": {"floating_network_id": self.cloud.network, "description": description}}
            address = (await self._neutron.call("POST", "/floatingips", body))["floatingip"]["floating_ip_address"]
        try:
            if "apiServerLoadBalancer" in infrastructure.spec:
                await self._attach(address, cluster.name)
        except SandboxError:
            await self.api.set_status(self.clusters, infrastructure, ip=address)
            raise
        await self.api.patch(
            self.clusters, infrastructure, spec={"controlPlaneEndpoint": {"host": address, "port": 6443}}
        )

    async def _attach(self, address, port_name):
        (found,) = (await self._neutron.call("GET", "/floatingips", floating_ip_address=address))["floatingips"]
        await self._neutron.call(
            "PUT", f"/floatingips/{found['id']}", {"floatingip": {"port_id": await self.cloud.port(port_name)}}
        )

    async def tear_down(self, infrastructure):
        """Delete the floating IP on the load balancer, unless the spec names it."""
        port = await self.cloud.port(infrastructure.metadata.owner_references[0].name)
        for each in await self.cloud.holdings():
            if each.port == port and each.address != infrastructure.spec.get("apiServerFloatingIP"):
                await self.cloud.delete(each)

    def pool_for(self, _infrastructure, spec):
        return spec.get("floatingIPPoolRef")

    async def boot(self, infrastructure, machine, _spec, address, user_data):
        endpoint = infrastructure.spec["controlPlaneEndpoint"]["host"]
        if address:
            await self._attach(address["address"], machine.name)
        if CONTROL_PLANE in machine.metadata.labels and "apiServerLoadBalancer" not in infrastructure.spec:
            await self._attach(endpoint, machine.name)
        port = (await self._neutron.call("GET", f"/ports/{await self.cloud.port(machine.name)}"))["port"]
        return Boot(port["fixed_ips"][0]["ip_address"], None, (), f"controlPlaneEndpoint: {endpoint}\n{user_data}")
