"""A reader of one guide, on a management cluster of their own: what they do, and what they must see."""

import asyncio
import contextlib
import json
from dataclasses import dataclass

from moorage.base.clock import timestamp
from moorage.kube.client import Client
from moorage.sandbox.control_plane import ControlPlane, sandbox_crds
from moorage.sandbox.waiting import GaveUp, until
from tests.e2e.background import in_the_background
from tests.e2e.guides.shell import Guide, Shell
from tests.e2e.providers import Moorage
from tests.e2e.stand_in import kinds
from tests.e2e.stand_in.api import Api

NAMESPACE = "clusters"


@dataclass(frozen=True)
class Boot:
    """What a VM was started with."""

    address: str
    """With its prefix length, where the provider sets one."""
    gateway: str | None
    dns_servers: tuple[str, ...]
    user_data: str

    @property
    def ip(self):
        return self.address.partition("/")[0]


@contextlib.asynccontextmanager
async def reading(name, managers, folder, flags=()):
    """Yield a reader of that guide, with the managers running and Moorage installed as the guide advises."""
    guide, moorage = Guide(name), Moorage(folder)
    definitions = [*sandbox_crds(), *await managers.definitions(), *moorage.definitions()]
    last_of_each = {each["metadata"]["name"]: each for each in definitions}
    async with (
        ControlPlane.running(definitions=list(last_of_each.values())) as plane,
        Client.connect(plane.login) as client,
    ):
        await plane.apply([*managers.webhook_configurations(), *moorage.webhook_configurations()])
        shell = Shell(folder / "shell", plane, managers.clusterctl(), managers.variables)
        await shell.run(f"kubectl create namespace {NAMESPACE}")
        reader = Reader(guide, shell, plane, Api(client, NAMESPACE), managers)
        async with (
            moorage.running(plane, folder, flags, secret_namespaces=guide.secret_namespaces),
            managers.running(plane, reader.api),
            in_the_background(reader.watch_the_wire()),
        ):
            yield reader
    assert reader.faults == []


class Reader:
    def __init__(self, guide, shell, plane, api, managers):
        self.guide, self.shell, self.plane, self.api, self.managers = guide, shell, plane, api, managers
        self.faults = []

    def within(self, namespace):
        """Return the same reader in another namespace."""
        return Reader(self.guide, self.shell, self.plane, Api(self.api.client, namespace), self.managers)

    async def follow(self, *headings, change=lambda text: text):
        return "".join([await self.shell.follow(self.guide, each, change) for each in headings])

    async def watch_the_wire(self):
        """Note it if two running VMs ever have one address, or one VM ever has two."""
        first = {}
        while True:
            running = dict(self.managers.vms)
            addresses = [each.ip for each in running.values()]
            if len(set(addresses)) < len(addresses) or any(
                first.setdefault(n, b.ip) != b.ip for n, b in running.items()
            ):
                self.faults.append({name: each.ip for name, each in running.items()})
            await asyncio.sleep(0.2)

    async def until(self, probe, awaited):
        try:
            return await until(probe, awaited, self.managers.patience)
        except GaveUp as error:
            said = await self.shell.run(
                f"kubectl get -n {self.api.namespace} clusters,machines -o yaml | grep -v '^ *[fk]:'"
            )
            (self.shell.folder / "objects.yaml").write_text(said.stdout)
            raise AssertionError(f"{error}; the objects are in {self.shell.folder}") from None

    async def get(self, kind, name):
        return await self.api.get(kind, self.api.namespace, name)

    async def all(self, kind):
        return await self.api.list(kind, self.api.namespace)

    async def machines(self, cluster="edge-1"):
        """Return the cluster's Machines, the control plane's first."""
        found = [each for each in await self.all(kinds.MACHINES) if each.spec["clusterName"] == cluster]
        return sorted(found, key=lambda each: kinds.CONTROL_PLANE not in each.metadata.labels)

    async def endpoint(self, cluster="edge-1"):
        async def host():
            return (await self.get(kinds.CLUSTERS, cluster)).spec.get("controlPlaneEndpoint", {}).get("host")

        return await self.until(host, f"{cluster} to have its endpoint")

    async def running(self, workers, cluster="edge-1", but=()):
        """Wait until the control plane and just that many workers run, none of them in `but`. Return their boots."""

        async def boots():
            machines = await self.machines(cluster)
            is_up = all(each.status.get("phase") == "Running" and each.name in self.managers.vms for each in machines)
            is_whole = len(machines) == workers + 1 and not any(each.name in but for each in machines)
            return is_up and is_whole and {each.name: self.managers.vms[each.name] for each in machines}

        self.managers.control_planes_start.set()
        return await self.until(boots, f"{cluster} to run with {workers} workers")

    async def edit_workers(self, spec, cluster="edge-1"):
        (deployment,) = (each for each in await self.all(kinds.DEPLOYMENTS) if each.spec["clusterName"] == cluster)
        await self.api.patch(kinds.DEPLOYMENTS, deployment, spec=spec)

    async def roll(self, cluster="edge-1"):
        """Replace the workers, and return the boots of all the cluster's machines."""
        outdated = [each.name for each in (await self.machines(cluster))[1:]]
        await self.edit_workers({"rollout": {"after": timestamp()}}, cluster)
        return await self.running(len(outdated), cluster, but=outdated)

    async def roll_with_no_surge(self):
        """Start the cluster, and replace its workers one by one, each only after its predecessor has been deleted."""
        await self.running(2)
        strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
        await self.edit_workers({"rollout": {"strategy": strategy}})
        return await self.roll()

    async def delete(self, cluster="edge-1"):
        await self.shell.run(f"kubectl delete -n {self.api.namespace} cluster {cluster} --wait=false")

        async def gone():
            sets = [each for each in await self.all(kinds.SETS) if each.name == f"{cluster}-net"]
            return not (sets or await self.get(kinds.CLUSTERS, cluster))

        await self.until(gone, f"{cluster} and its set to go")

    async def until_nothing_is_held(self):
        """Wait until no claim is left, and no record but those that remember a release for a while."""

        async def empty():
            records = [
                each for each in await self.all(kinds.RECORDS) if each.spec["state"] not in ("Released", "Resting")
            ]
            return not (records or await self.all(kinds.CLAIMS) or self.managers.vms)

        await self.until(empty, "every address to be free")

    async def moorage(self, command):
        """Return what a command prints as JSON. A finding is no failure."""
        result = await self.shell.run(f"moorage {command} -n {self.api.namespace} -o json", check=False)
        assert result.returncode in (0, 1), result.stderr
        return json.loads(result.stdout)

    async def findings(self):
        report = await self.moorage("doctor --min-age 0s" + " --outside" * bool(self.guide.secret_namespaces))
        assert [each for each in report["skipped"] if not each.startswith("Kinds that are not installed")] == []
        return report["findings"]

    async def expect_health(self, boots, cluster="edge-1", warnings=()):
        """Check that doctor finds nothing, and that `why` shows each VM's address and has nothing to report."""
        assert {each["code"] for each in await self.findings()} == set(warnings)
        answers = {
            name: await self.moorage(f"why machine/{name}") for name in (next(iter(boots)), next(reversed(boots)))
        }
        for name, answer in answers.items():
            assert boots[name].ip in [each["address"] for each in answer["steps"]]
        whole = await self.moorage(f"why cluster/{cluster}")
        assert (await self.endpoint(cluster), "Bound") in [(each["address"], each["state"]) for each in whole["steps"]]
        for answer in (whole, *answers.values()):
            assert {each["state"] for each in answer["steps"]} <= {"Bound", "Unmanaged"}
            assert (answer["waits"], answer["findings"]) == (False, [])
        assert not [name for name, each in boots.items() if "moorage.invalid" in each.user_data]

    async def expect_workers_to_wait_for_the_control_plane(self):
        async def waiting():
            machines = await self.machines()
            return len(machines) == 3 and machines[0].name in self.managers.vms and machines[1]

        worker = await self.until(waiting, "the control plane's VM to start")
        (step,) = (await self.moorage(f"why machine/{worker.name}"))["steps"]
        assert "control plane of Cluster clusters/edge-1 has not come up" in step["cause"]
        assert await self.findings() == []

    async def live_through(self, check):
        """Take a new cluster through its life. `check` judges the boots of its machines after each step."""
        await self.expect_workers_to_wait_for_the_control_plane()
        endpoint, before = await self.endpoint(), {}
        for workers in (2, 3, None, 1):
            if before and workers:
                await self.edit_workers({"replicas": workers})
            boots = await (self.running(workers) if workers else self.roll())
            await check(boots)
            await self.expect_health(boots)
            assert await self.endpoint() == endpoint
            before = boots
        await self.delete()
        await self.until_nothing_is_held()
        assert await self.findings() == []
