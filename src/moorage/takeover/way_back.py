"""From Moorage to the provider that it replaced."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from moorage.api import keys
from moorage.api.providers import MOORAGE, reserved_by, standing_aside
from moorage.audit import Snapshot, kinds
from moorage.audit.read.live import Reader
from moorage.base import clock
from moorage.base.failure import Failure
from moorage.install import admission
from moorage.install.parts import NEVER_PRUNED
from moorage.kube import errors, events
from moorage.kube.discovery import DEFINITIONS
from moorage.kube.objects import Json
from moorage.kube.workloads import DEPLOYMENTS
from moorage.takeover import concerns, saved
from moorage.takeover.concerns import Concern, Level
from moorage.takeover.job import Job, Plan, Refusal, Step, names_of
from moorage.takeover.saved import Phase, Saved
from moorage.takeover.survey import has_leader, resource_of
from moorage.takeover.unmarking import unmark

_UNELECTED_SECONDS = 5.0
"""How long an operator that holds no Lease, if there is one, gets to say that it has stopped."""


async def plan_way_back(job: Job) -> Plan:
    """Plan the return to the provider, without writing anything. The plan has no steps if that is done already."""
    provider, state = job.provider, await saved.load(job.client, job.provider)
    if state is None:
        definition = await job.client.get(DEFINITIONS, "", provider.resources[0].qualified_name)
        if definition and definition.metadata.annotations.get(keys.SERVED_BY, "").startswith(_since(job)):
            return Plan([], [])
        where = f"{saved.NAMESPACE}/{saved.name_for(provider)}"
        raise Failure(f"there is no way back to {provider.family}: a takeover saves it in the ConfigMap {where}")
    snapshot = await _everything(job)
    await Reader(job.client, job.scope, progress=job.progress).read_uses(snapshot)
    had = {each["metadata"]["name"] for each in state.definitions}
    raised = [
        *concerns.in_the_claims(provider, snapshot),
        *concerns.in_the_blocks(provider, snapshot),
        *concerns.unseen_by_the_provider(provider, snapshot),
        *concerns.in_the_uses(provider, snapshot),
        *concerns.lost_on_the_way_back(provider, snapshot, had),
    ]
    for place in state.replicas:
        if await job.client.get(DEPLOYMENTS, *place.split("/")) is None:
            said = f"Deployment {place} is gone, so the provider's webhooks would refuse every change to a pool"
            raised.append(Concern(Level.RISK, said, "Install the provider again straight afterwards"))
    if not state.replicas:
        raised.append(Concern(Level.NOTE, "The provider had no Deployment", "Start it yourself afterwards"))
    return Plan(raised, list(_WayBack(job, state, _since(job) + clock.timestamp(precise=True)).steps()))


def _since(job: Job) -> str:
    """Return the start of the served-by value that going back leaves on the CRDs."""
    return f"{job.provider.family} since "


async def _everything(job: Job) -> Snapshot:
    snapshot = await Reader(job.client, job.scope, progress=job.progress).snapshot(kinds.FOR_THE_WAY_BACK, owners=False)
    if snapshot.unread:
        raise Failure(f"cannot tell which addresses are held: {next(iter(snapshot.unread.values()))}")
    return snapshot


@dataclass(frozen=True)
class _WayBack:
    job: Job
    state: Saved
    reservation: str
    """The served-by value to write. It differs in each run, so Moorage's answer to an earlier run is ignored."""

    def steps(self) -> Iterator[Step]:
        state = self.state
        yield Step("Have Moorage stand aside, and look for held addresses again", self._stand_aside)
        yield Step("Take Moorage's annotations, labels and records away", partial(unmark, self.job))
        restored = f", and the webhooks {names_of(state.webhooks)}" if state.webhooks else ""
        yield Step(f"Put back the provider's CRDs in place{restored}", self._restore)
        if state.replicas:
            yield Step(f"Start Deployment {', '.join(state.replicas)}", self._start)
        yield Step("Compare each claim's address with the one it had", self._finish)

    async def _stand_aside(self) -> None:
        job, state = self.job, self.state
        await job.reserve_for(self.reservation)
        await job.wait(partial(self._still_serving, clock.monotonic() + _UNELECTED_SECONDS))
        snapshot = await _everything(job)
        found = (
            *concerns.in_the_blocks(job.provider, snapshot),
            *concerns.unseen_by_the_provider(job.provider, snapshot),
        )
        if held := [each for each in found if each.level is Level.STOP]:
            if state.phase is Phase.TAKEN_OVER:
                await job.reserve_for(MOORAGE)
            raise Refusal(held)
        state.phase = Phase.GOING_BACK
        await job.note_addresses(state)

    async def _still_serving(self, unelected_until: float) -> str | None:
        client, provider = self.job.client, self.job.provider
        definition = await client.get(DEFINITIONS, "", provider.resources[0].qualified_name)
        said = standing_aside(provider.family, reserved_by(self.reservation))
        if definition is None or await client.get(events.EVENTS, *events.place_of(definition, *said)):
            return None
        awaited = "Moorage to stand aside; if it does not, stop it"
        return awaited if await has_leader(client) or clock.monotonic() < unelected_until else None

    async def _restore(self) -> None:
        job = self.job
        for theirs in self.state.definitions:
            await job.rewrite_definition(theirs["metadata"]["name"], partial(self._as_it_was, theirs))
        await job.remove(admission.VALIDATING, ("", admission.validation_name(job.provider.family)))
        for each in (*self.state.webhooks, *self.state.inventory):
            # Its namespace may be gone with the Deployment. Installing the provider then lists it again.
            with contextlib.suppress(errors.AlreadyExists, errors.NotFound):
                await job.client.create(resource_of(each), each)

    def _as_it_was(self, theirs: Json, _present: Json) -> Json:
        metadata = {"labels": {}} | theirs["metadata"]
        annotations = metadata.get("annotations", {}) | NEVER_PRUNED | {keys.SERVED_BY: self.reservation}
        return theirs | {"metadata": metadata | {"annotations": annotations}}

    async def _start(self) -> None:
        for place, replicas in self.state.replicas.items():
            namespace, name = place.split("/")
            await self.job.edit(DEPLOYMENTS, (namespace, name), {"spec": {"replicas": replicas}})
        await self.job.wait(self._not_started)

    async def _not_started(self) -> str | None:
        for place in self.state.replicas:
            deployment = await self.job.client.get(DEPLOYMENTS, *place.split("/"))
            if deployment and not deployment.status.available_replicas:
                return f"{deployment} to have a ready pod"
        return None

    async def _finish(self) -> str:
        outcome = await self.job.compare_addresses(self.state)
        await self.job.remove(saved.CONFIG_MAPS, (saved.NAMESPACE, saved.name_for(self.job.provider)))
        return outcome
