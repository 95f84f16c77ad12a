"""One seeded run in which pools keep addresses from each other, and a tenant shows addresses to be in use.

Overlapping pools of three kinds have gateways, exclusions and pre-allocations, and are edited, disabled and replaced. A
run also fails if a pool gives what `neighbour_model.py` has long forbidden, if its status or map has other addresses
free than that model, or if a hosted control plane's port is taken for a duplicate.
"""

import asyncio
import contextlib
import itertools

from moorage.audit import HolderTable
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.audit.views.map import AddressState, usage_map_of
from moorage.kube import errors
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import Api, reference_to
from tests.sim import judges
from tests.sim.chaos import Chaos
from tests.sim.neighbour_model import NeighbourModel
from tests.sim.seeded import SeededRun
from tests.support.metal3 import ClusterApiOnMetal3
from tests.support.site import NAMESPACES
from tests.support.tester import CLAIM, CLUSTER_LABEL, GLOBAL_POOL, KEY, PAUSED, POOL, in_network, ready, requesting

_HOSTS = range(16, 28)
_WHOLE = "10.0.0.16-10.0.0.27"


class NeighbourRun(SeededRun):
    FAMILIES = (("in-cluster", "metal3"),)
    OPERATORS = ("one", "one", "two active", "a leader and a standby")

    async def execute(self):
        self.counts["runs with neighbours"] += 1
        async with self._stack:
            self._system, self._chaos = None, Chaos(self._chance, self.counts)
            site = await self._open_site()
            await self._users.act(rounds=self._chance.randint(2, 3))
            await self._chaos.end()
            await self._users.rearrange()
            await self._settle()
            self.counts["records judged by the model of neighbours"] += self._model.judged
            assert not self._model.faults, self._model.faults[0]
            await self._judge_what_is_free(site)
            await self._judge_the_ports(site)
            judges.waits_are_justified(site)
            await site.judge()
            await self._users.delete_all()
            await self._settle()
            await site.judge()
            judges.nothing_leaked(site, set())
        return self

    async def _prepare(self, site):
        self._model, self._users = NeighbourModel(site.plane), NeighbourUsers(self._chance, self.counts, site)
        await self._users.set_up()

    async def _judge_what_is_free(self, site):
        """No pool keeps back more than the model does, so every reason to do so ends. The audit's maps agree."""
        holders = HolderTable(await Reader(site.user.client).snapshot())
        maps = {key.name: usage_map_of(holders, pool) for key, pool in holders.snapshot.pools.items()}
        for pool in self._model.pools():
            if ready(pool.stored).get("status") == "True":
                said, free = pool.stored["status"]["ipAddresses"]["free"], self._model.free(pool)
                assert said == len(free), f"miscounted: {pool.name} has {said} free, and should have {sorted(free)}"
                spans = maps[pool.name].uses[AddressState.FREE]
                drawn = {address & 255 for first, last in spans for address in range(first, last + 1)}
                assert drawn == free, f"misdrawn: {pool.name} shows {sorted(drawn)} free, and not {sorted(free)}"

    async def _judge_the_ports(self, site):
        """A hosted control plane's port is no duplicate, and keeps its address from no claim that asks for it."""
        for claim in site.history.now(CLAIM):
            said = ready(claim).get("message", "")
            assert "in use by the endpoint of Cluster site-a/hosted-" not in said, f"unserved: {said}"
        report = await Doctor(Reader(site.user.client), placeholders=False).report()
        for finding in report.findings:
            is_about_a_port = any(subject.name.startswith("hosted-") for subject in finding.objects)
            assert not (is_about_a_port and finding.code == "DuplicateAddress"), f"false duplicate: {finding}"


class NeighbourUsers:
    """An administrator has the pools of one namespace and a global one. A tenant has the other namespace."""

    def __init__(self, chance, counts, site):
        self._chance, self._counts = chance, counts
        self._tenant, self._admin = site.user, site.user.within(NAMESPACES[1])
        self._api, self._numbers = Api(site.plane.client), itertools.count()
        self._networks = {name: chance.choice(["default", "default", "lab"]) for name in ("shared", "virtual", "own")}
        self._networks |= dict.fromkeys(["metal", "carved"], self._networks["virtual"])
        self._is_pinned = self._networks["own"] == "lab" and chance.random() < 0.3
        self._pools = {}

    async def set_up(self):
        await self._label(self._admin, {"team": "b"})
        await self._label(self._tenant, {"team": "a", KEY + "network": "lab" if self._is_pinned else None})
        for name in self._networks:
            if name == "shared" or self._chance.random() < 0.7:
                await self._make_pool(name)
        await self.add_cluster()

    async def act(self, rounds):
        """Change the pools and uses, and claim before and after every operator must know of that."""
        on_claims = [self.claim] * 6 + [self.claim_a_block, self.request, self.request_own_endpoint] * 2
        on_claims += [self.add_machine] * 2 + [self.delete_claim] * 3
        for _ in range(rounds):
            await self.rearrange()
            await asyncio.sleep(self._chance.choice([0, 95, 95]))
            await self._do(on_claims, self._chance.randint(5, 14))

    async def rearrange(self):
        on_pools = [self.edit_pool] * 3 + [self.replace_pool, self.disable_pool, self.change_team]
        on_uses = [self.add_cluster] * 3 + [self.add_pod_network, self.report_addresses, self.remove_a_user] * 2
        on_uses += [self.add_hosted_cluster, self.add_hosted_cluster, self.add_machine_with_no_claim]
        await self._do(on_pools + on_uses, self._chance.randint(2, 5))

    async def _do(self, actions, times):
        for action in self._chance.choices(actions, k=times):
            self._counts[f"neighbours: {action.__name__.replace('_', ' ')}"] += 1
            with contextlib.suppress(errors.Stale):
                await action()
            await asyncio.sleep(self._chance.choice([0, 1, 5]) * self._chance.random())

    async def edit_pool(self):
        name = self._any_pool()
        await self._owner_of(name).patch(self._pools[name]["kind"], name, {"spec": self._keeping_back(name)})

    async def replace_pool(self):
        """Delete a pool, or make it again if it has gone."""
        name = self._any_pool()
        if await self._owner_of(name).get(self._pools[name]["kind"], name):
            await self._owner_of(name).delete(self._pools[name]["kind"], name)
        else:
            await self._make_pool(name)

    async def disable_pool(self):
        """Pause a pool or make it invalid, or undo both."""
        name = self._any_pool()
        annotations = self._chance.choice([{PAUSED: ""}, {KEY + "reuse-delay": "soon"}, _ENABLED])
        await self._owner_of(name).annotate(self._pools[name]["kind"], name, annotations)

    async def change_team(self):
        await self._label(self._tenant, {"team": self._chance.choice("ab")})

    async def add_cluster(self):
        endpoint = {"host": self._address(), "port": 6443}
        await self._tenant.create("Cluster", f"edge-{next(self._numbers)}", spec={"controlPlaneEndpoint": endpoint})

    async def add_hosted_cluster(self):
        number = next(self._numbers)
        endpoint = {"host": self._address(), "port": 30000 + number}
        await self._tenant.create("Cluster", f"hosted-{number}", spec={"controlPlaneEndpoint": endpoint})

    async def add_pod_network(self):
        pods = {"cidrBlocks": [self._chance.choice(["10.0.0.16/30", "10.0.0.20/30", "10.0.0.16/29", "10.0.0.0/24"])]}
        await self._tenant.create("Cluster", f"pods-{next(self._numbers)}", spec={"clusterNetwork": {"pods": pods}})

    async def add_machine(self):
        """Create a Machine with a claim of its name. It reports the address later."""
        machine, pool = await self._create_machine(), self._pools[self._any_pool("shared", "own")]
        await self._tenant.claim(machine.name, pool, {"ownerReferences": [reference_to(kinds.MACHINES, machine)]})

    async def add_machine_with_no_claim(self):
        reported = [{"type": "InternalIP", "address": self._address()}]
        await self._api.set_status(kinds.MACHINES, await self._create_machine(), addresses=reported)

    async def _create_machine(self):
        name = f"vm-{next(self._numbers)}"
        spec = {"clusterName": "vms", "bootstrap": {}, "infrastructureRef": _infrastructure(name)}
        return await self._api.create(kinds.MACHINES, {"namespace": self._tenant.namespace, "name": name}, spec=spec)

    async def report_addresses(self):
        for machine in await self._api.list(kinds.MACHINES, self._tenant.namespace):
            if address := await self._tenant.address_of(machine.name):
                reported = [{"type": "InternalIP", "address": address}]
                await self._api.set_status(kinds.MACHINES, machine, addresses=reported)

    async def remove_a_user(self):
        kind = self._chance.choice([kinds.CLUSTERS, kinds.MACHINES])
        if users := await self._api.list(kind, self._tenant.namespace):
            await self._api.delete(kind, self._chance.choice(users))

    async def claim(self, metadata=None):
        pool = self._any_pool()
        user = self._chance.choice([self._tenant, self._admin]) if pool == "shared" else self._owner_of(pool)
        name = "db" if pool == "metal" and self._chance.random() < 0.2 else str(next(self._numbers))
        await user.claim(name, self._pools[pool], metadata)

    async def claim_a_block(self):
        await self.claim({"annotations": {KEY + "prefix-length": "31"}})

    async def request(self):
        await self.claim(requesting(self._address()))

    async def request_own_endpoint(self):
        clusters = [one for one in await self._tenant.all("Cluster") if one["metadata"]["name"].startswith("edge-")]
        if clusters:
            cluster = self._chance.choice(clusters)
            name, host = cluster["metadata"]["name"], cluster["spec"]["controlPlaneEndpoint"]["host"]
            await self._tenant.claim(name, self._pools["shared"], requesting(host) | {"labels": {CLUSTER_LABEL: name}})

    async def delete_claim(self):
        user = self._chance.choice([self._tenant, self._admin])
        if claims := await user.all(CLAIM):
            await user.delete(CLAIM, self._chance.choice(claims)["metadata"]["name"])

    async def delete_all(self):
        for name, pool in self._pools.items():
            with contextlib.suppress(errors.NotFound):
                await self._owner_of(name).annotate(pool["kind"], name, _ENABLED)
        for user in (self._tenant, self._admin):
            for claim in await user.all(CLAIM):
                with contextlib.suppress(errors.NotFound):
                    await user.delete(CLAIM, claim["metadata"]["name"])
        for kind in (kinds.CLUSTERS, kinds.MACHINES):
            for user in await self._api.list(kind, self._tenant.namespace):
                await self._api.delete(kind, user)

    async def _make_pool(self, name):
        metadata = in_network(self._networks[name])
        fields = {field: value for field, value in self._keeping_back(name).items() if value}
        if name == "metal":
            pool = await self._admin.speaking(ClusterApiOnMetal3).pool(name, _WHOLE, metadata, **fields)
        else:
            if name == "shared" and self._chance.random() < 0.5:
                metadata["annotations"] = {KEY + "allowed-namespaces": "team=b"}
            addresses = "10.0.0.16-10.0.0.17" if name == "carved" else _WHOLE
            kind = GLOBAL_POOL if name == "shared" else POOL
            pool = await self._owner_of(name).pool(name, addresses, metadata, kind, **fields)
        self._pools[name] = pool

    def _keeping_back(self, name):
        chance = self._chance
        spec = {"gateway": self._address() if chance.random() < 0.3 else None}
        if name == "metal":
            return spec | {"preAllocations": {"db": self._address()}}
        return spec | {"excludedAddresses": chance.choice([None, [self._address()], ["10.0.0.16-10.0.0.17"]])}

    async def _label(self, user, labels):
        await user.patch("Namespace", user.namespace, {"metadata": {"labels": labels}})

    def _owner_of(self, pool):
        return self._tenant if pool == "own" else self._admin

    def _any_pool(self, *among):
        return self._chance.choice([name for name in self._pools if name in among or not among])

    def _address(self):
        """Mostly a low one, since those are given first."""
        return f"10.0.0.{min(self._chance.choices(_HOSTS, k=2))}"


_ENABLED = {PAUSED: None, KEY + "reuse-delay": None}


def _infrastructure(name):
    return {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "VSphereMachine", "name": name}
