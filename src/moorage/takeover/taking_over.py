"""From a provider to Moorage."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from moorage.api import keys
from moorage.api.providers import INVENTORY, MOORAGE, Provider
from moorage.api.references import ClaimKey
from moorage.audit import Snapshot
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.base.failure import Failure
from moorage.catalog import find_installed
from moorage.install import admission
from moorage.kube import errors
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.objects import Json, KubeObject
from moorage.kube.workloads import DEPLOYMENTS, PODS
from moorage.runtime.leader import LEASES
from moorage.takeover import concerns, saved
from moorage.takeover.concerns import Concern, Level
from moorage.takeover.job import Job, Plan, Step, key_of, names_of
from moorage.takeover.saved import Phase, Saved
from moorage.takeover.survey import GITOPS_MARKS, OWNERSHIP, Survey, as_manifest, resource_of, survey

_NOT_INHERITED = (
    *OWNERSHIP["labels"],
    *OWNERSHIP["annotations"],
    *GITOPS_MARKS,
    "app.kubernetes.io/instance",
    "applyset.kubernetes.io/part-of",
    admission.INJECT_CA,
    "kubectl.kubernetes.io/last-applied-configuration",
)


async def plan_takeover(job: Job) -> Plan:
    """Plan a takeover, without writing anything. The plan has no steps if there is nothing to take over."""
    client, provider = job.client, job.provider
    found, state = await survey(client, provider), await saved.load(client, provider)
    first = provider.resources[0]
    if first.qualified_name not in found.definitions:
        raise Failure(f"the cluster has no CRD {first.qualified_name}, so there is nothing to take over")
    installed = await find_installed(client, [provider.family])
    if not installed.kinds:
        raise Failure(
            f"the cluster does not serve {first.qualified_name} at {first.version}; upgrade the provider first"
        )
    if not installed.has_records:
        raise Failure(f"Moorage is not installed; first apply: moorage manifests --beside {provider.family}")
    annotations = found.definitions[first.qualified_name]["metadata"].get("annotations", {})
    remains = found.webhooks or found.inventory or any(each.runs for each in found.deployments)
    if annotations.get(keys.SERVED_BY) == MOORAGE and not remains and (not state or state.phase is Phase.TAKEN_OVER):
        return Plan([], [])
    raised = [*await _audit(job), *concerns.in_the_installations(provider, found, is_resumed=state is not None)]
    return Plan(raised, list(_Takeover(job, found, _to_save(found, state)).steps()))


async def _audit(job: Job) -> list[Concern]:
    reader = Reader(job.client, job.scope, progress=job.progress)
    try:
        report, snapshot = await Doctor(reader, placeholders=False).report(), await reader.snapshot(owners=False)
    except errors.Unavailable as error:
        fix = "If the provider's conversion webhook is down, start the provider"
        return [Concern(Level.RISK, f"The audit could not read the cluster: {error}", fix)]
    return [*concerns.in_shared_ranges(job.provider, snapshot), *concerns.in_the_audit(job.provider, report)]


def _to_save(found: Survey, earlier: Saved | None) -> Saved:
    """Return the state that going back needs. An earlier run's wins, since the cluster may have changed since."""
    earlier = earlier or Saved(Phase.TAKING_OVER)

    def merged(kept: list[Json], present: list[Json]) -> list[Json]:
        return list({(each["kind"], key_of(each)): as_manifest(each) for each in (*present, *kept)}.values())

    return Saved(
        Phase.TAKING_OVER,
        {"/".join(each.object_key): each.spec.replicas or 1 for each in found.deployments} | earlier.replicas,
        earlier.definitions or merged([], list(found.definitions.values())),
        merged(earlier.webhooks, found.webhooks),
        merged(earlier.inventory, found.inventory),
        earlier.addresses if earlier.phase is Phase.TAKING_OVER else {},
    )


@dataclass(frozen=True)
class _Takeover:
    job: Job
    found: Survey
    state: Saved

    def steps(self) -> Iterator[Step]:
        found, job = self.found, self.job
        where = f"{saved.NAMESPACE}/{saved.name_for(job.provider)}"
        migration = [Step("Store every pool again at its current version", self._migrate)] if self._outdated else []
        yield Step(
            f"Save the way back in the ConfigMap {where}", partial(saved.store, job.client, job.provider, self.state)
        )
        # With no webhook of ours, only the provider can convert what is stored.
        yield from [] if found.moorage else migration
        managers = ", ".join(map(str, found.deployments))
        yield Step(f"Stop {managers}" if managers else "Make sure that the provider is not running", self._stop)
        if found.webhooks or found.moorage:
            deleting = [f"delete the webhooks {names_of(found.webhooks)}"] if found.webhooks else []
            changes = " and ".join(["add Moorage's webhooks"] * bool(found.moorage) + deleting)
            yield Step(changes[0].upper() + changes[1:], self._replace_webhooks)
        yield Step(
            "Give the CRDs Moorage's schemas, conversion and provider label, in place", self._replace_definitions
        )
        yield from migration if found.moorage else []
        if found.inventory:
            yield Step(f"Take {job.provider.label} out of clusterctl's inventory", self._leave_inventory)
        yield Step("Note each claim's address", partial(job.note_addresses, self.state))
        yield Step("Let Moorage serve, and wait until it has adopted every address", self._adopt)
        yield Step("Compare each claim's address with the one it had", self._finish)

    @property
    def _outdated(self) -> list[str]:
        stored = {name: each["status"]["storedVersions"] for name, each in self.found.definitions.items()}
        current = {each.qualified_name: [each.version] for each in self.job.provider.resources}
        return [name for name, versions in stored.items() if versions != current[name]]

    async def _stop(self) -> None:
        job = self.job
        # First, so that Moorage does not step in while the provider's pods are still stopping.
        await job.reserve_for(job.provider.family)
        for each in self.found.deployments:
            await job.edit(DEPLOYMENTS, each.object_key, {"spec": {"replicas": 0}})
        await job.wait(self._still_running)

    async def _still_running(self) -> str | None:
        client, provider = self.job.client, self.job.provider
        for deployment in filter(provider.is_manager, (await client.list(DEPLOYMENTS)).items):
            if deployment.spec.replicas:
                raise Failure(f"something has started {deployment} again; pause whatever manages it")
            selector = ",".join(f"{name}={value}" for name, value in deployment.spec.selector.match_labels.items())
            pods = (await client.list(PODS, deployment.namespace, selector)).items
            # An early release shares its namespace and labels with the provider that it came with.
            for pod in pods:
                if pod.name.startswith(f"{deployment.name}-") and not pod.has_ended:
                    return f"Pod {pod.namespace}/{pod.name} to end"
            if deployment.runs:
                return f"the pods of {deployment} to end"
        for lease in (await client.list(LEASES, name=provider.lease)).items:
            if lease.seconds_left:
                return f"the provider to stop renewing the Lease {lease.namespace}/{lease.name}"
        return None

    async def _replace_webhooks(self) -> None:
        if moorage := self.found.moorage:
            ours = moorage.owning(admission.validation(self.job.provider.family, moorage.endpoint))
            await self.job.client.apply(admission.VALIDATING, ours, MOORAGE)
        for each in self.found.webhooks:
            await self.job.remove(resource_of(each), key_of(each))

    async def _replace_definitions(self) -> None:
        moorage = self.found.moorage
        for ours in admission.definitions(self.job.provider, moorage.endpoint if moorage else None):
            ours["metadata"]["annotations"][keys.SERVED_BY] = self.job.provider.family
            wanted = moorage.owning(ours) if moorage else ours
            await self.job.rewrite_definition(ours["metadata"]["name"], partial(_in_place_of, wanted))

    async def _migrate(self) -> None:
        job = self.job
        for resource in (each for each in job.provider.resources if each.qualified_name in self._outdated):
            await job.wait(partial(self._unlisted, resource.path()))
            for each in (await job.client.list(replace(resource, model=KubeObject))).items:
                # An empty write stores the object anew. Through the status, no admission webhook hears of it.
                await job.edit(resource, each.object_key, {}, "/status")
            stored = {"status": {"storedVersions": [resource.version]}}
            await job.edit(DEFINITIONS, ("", resource.qualified_name), stored, "/status")

    async def _unlisted(self, path: str) -> str | None:
        try:
            await self.job.client.request("GET", path)
        except errors.Unavailable as error:
            return f"the conversion webhook: {error}"
        return None

    async def _leave_inventory(self) -> None:
        for each in self.found.inventory:
            await self.job.remove(INVENTORY, key_of(each))

    async def _adopt(self) -> str | None:
        await self.job.reserve_for(MOORAGE)
        await self.job.wait(self._unadopted)
        disputed = sorted(_disputed(await self.job.snapshot(), self.job.provider))
        if not disputed:
            return None
        named = ", ".join(map(str, disputed))
        return f"run moorage doctor, since these claims have several IPAddresses or one from another pool: {named}"

    async def _unadopted(self) -> str | None:
        snapshot, waiting = await self.job.snapshot(), list[str]()
        disputed = _disputed(snapshot, self.job.provider)
        for address in snapshot.addresses:
            claim = snapshot.claims.get(address.claim)
            if address.block is None or address.named_pool not in snapshot.pools or address.claim in disputed:
                continue
            if claim and claim.releasable:
                continue  # a release makes no record, and another's finalizer can hold it up for ever
            records = snapshot.records_with(address.block)
            # Nothing is written to these, so their records stay pending.
            untouched = claim is None or claim.terminating or claim.marked_for_move or snapshot.is_paused(claim)
            if not any(untouched or not each.is_pending for each in records):
                waiting.append(address.label)
        for key, pool in snapshot.pools.items():
            if not (
                pool.settled or pool.object.terminating or pool.object.marked_for_move or snapshot.is_pool_paused(key)
            ):
                waiting.append(str(key))
        more = f" and {len(waiting) - 1} more" if waiting[1:] else ""
        return f"Moorage to adopt {waiting[0]}{more}; its log says why it has not" if waiting else None

    async def _finish(self) -> str:
        outcome = await self.job.compare_addresses(self.state)
        self.state.phase, self.state.addresses = Phase.TAKEN_OVER, {}
        await saved.store(self.job.client, self.job.provider, self.state)
        return outcome


def _disputed(snapshot: Snapshot, provider: Provider) -> set[ClaimKey]:
    """Return the claims that several IPAddresses name, or one from another pool.

    Moorage does not choose among these, so they may never get a record. It gives them to no other claim.
    """
    counts = Counter(each.claim for each in snapshot.addresses)
    return {
        claim.key
        for each in snapshot.addresses
        if (claim := snapshot.claims.get(each.claim)) and concerns.is_of(provider, each.named_pool)
        if counts[claim.key] > 1 or each.named_pool != claim.named_pool
    }


def _in_place_of(ours: Json, present: Json) -> Json:
    metadata = dict(ours["metadata"])
    for part in ("labels", "annotations"):
        theirs = present.get("metadata", {}).get(part, {})
        metadata[part] = {name: value for name, value in theirs.items() if name not in _NOT_INHERITED} | metadata[part]
    return ours | {"metadata": metadata}
