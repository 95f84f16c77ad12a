"""Reconciles the DNSEndpoints of one claim."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from moorage.api.dns import DNS_ENDPOINTS, DNSEndpoint, NameHolder, endpoint_manifest
from moorage.api.reasons import REQUEST_REFUSED
from moorage.api.records import RECORDS
from moorage.api.references import ClaimKey
from moorage.controllers.dns.plan import Delete, Names, Plan, Write
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.follower import Shared
from moorage.kube import errors
from moorage.runtime.failures import Failures
from moorage.runtime.informer import Informer
from moorage.runtime.outcome import Explanation, Requeue
from moorage.runtime.workqueue import WorkQueue

_CONCURRENCY = 4


def owner_topic(namespace: str, name: str) -> Hashable:
    return "owner", namespace, name


def clusters_topic(namespace: str) -> Hashable:
    return "clusters", namespace


def name_topic(name: str) -> Hashable:
    return "name", name


class NameReconciler:
    def __init__(self, environment: Environment, shared: Shared, endpoints: Informer[DNSEndpoint]) -> None:
        informers, installed = environment.informers, environment.installed
        self._view, self._consumers, self._endpoints = shared.view, shared.consumers, endpoints
        self.names = Names(endpoints, endpoints.namespace)
        self.records = informers.of(RECORDS)
        self.claims = {kind: informers.of(dialect.claims) for kind, dialect in installed.dialect_of.items()}
        self._pools = {name: informers.of(kind.resource) for name, kind in installed.pool_kinds.items()}
        self._failures: Failures[ClaimKey] = Failures(environment.settings.failure_patience, errors.KubeError)
        self.told: dict[ClaimKey, tuple[str, Explanation]] = {}
        """What each claim was last told, with its UID."""
        # Namespaces take turns, so that one's flood of claims does not keep another's names waiting.
        self.queue: WorkQueue[ClaimKey] = WorkQueue(self._reconcile, _CONCURRENCY, lambda key: key.namespace)

    async def _reconcile(self, key: ClaimKey) -> None:
        if self._endpoints.synced.is_set() and self._view.in_scope(key):
            await self._failures.run(key, self._advance(key), partial(self._explain_failure, key))

    async def _advance(self, key: ClaimKey) -> None:
        """Take one step. Its write queues the key again."""
        plan = self._plan(key)
        if step := plan.step:
            # Otherwise an operator whose caches lag would keep undoing another's writes.
            await self._read_live(key, step)
            if (plan := self._plan(key)).step != step:
                raise Requeue("what the name rests on has changed")
            await self._take(step)
        await self._tell(key, plan.problem)

    def _plan(self, key: ClaimKey) -> Plan:
        plan = Plan(self._view, self.names, key)
        if self._view.claims.get(key):
            topics = [clusters_topic(key.namespace), *(owner_topic(key.namespace, each) for each in plan.lookups.names)]
            self.queue.add_on(key, [*topics, name_topic(plan.wanted.name)] if plan.wanted else topics)
        return plan

    async def _take(self, step: Write | Delete) -> None:
        if isinstance(step, Delete):
            await self._endpoints.delete(step.endpoint)
            return
        manifest = endpoint_manifest(self._endpoints.namespace, step.key, step.holder)
        await (self._endpoints.patch(step.over, manifest) if step.over else self._endpoints.create_or_get(manifest))

    async def _read_live(self, key: ClaimKey, step: Write | Delete) -> None:
        """Read from the API server all that the step rests on."""
        present = step.endpoint if isinstance(step, Delete) else step.over
        holders = [present.holder if present else None, step.holder if isinstance(step, Write) else None]
        for name in dict.fromkeys(holder.record for holder in holders if holder):
            await self.records.refresh("", name)
        name_key = step.endpoint.key if isinstance(step, Delete) else step.key
        await self._endpoints.refresh(self._endpoints.namespace, name_key.in_the_other_version.object_name)
        if records := self._view.records.by_claim[key]:
            for pool in dict.fromkeys(record.pool for record in records if record.pool.group_kind in self._pools):
                await self._pools[pool.group_kind].refresh(pool.namespace, pool.name)
            await self._read_claim_and_owners(key, [each for each in holders if each and each.key == key])

    async def _read_claim_and_owners(self, key: ClaimKey, holders: list[NameHolder]) -> None:
        consumers = self._consumers
        if (claim := await self.claims[key.kind].refresh(key.namespace, key.name)) is None:
            return
        await consumers.read_owners(claim)
        owners = self._view.lineage_of(claim).owners
        for role, informers in (("machine", consumers.machines), ("cluster", consumers.clusters)):
            for name in dict.fromkeys(each.named_after[role] for each in holders if role in each.named_after):
                for informer in filter(_is_readable, informers):
                    await informer.refresh(key.namespace, name)
        editable: list[Informer[Any]] = [*consumers.sets, *consumers.hosts]
        for informer in filter(_is_readable, editable):
            for owner in (each for each in owners if each.group_kind == informer.resource.group_kind):
                await informer.refresh(key.namespace, owner.name)

    async def _explain_failure(self, key: ClaimKey, cause: str) -> None:
        message = f"the claim's {DNS_ENDPOINTS.kind} cannot be kept up to date, which is being retried: {cause}"
        await self._tell(key, Explanation(REQUEST_REFUSED, message))

    async def _tell(self, key: ClaimKey, problem: Explanation | None) -> None:
        claim = self._view.claims.get(key)
        if claim is None or problem is None:
            self.told.pop(key, None)
        elif self.told.get(key) != (claim.uid, problem):
            self.told[key] = claim.uid, problem
            await self.claims[key.kind].warn(claim, problem.reason, problem.message)


def _is_readable(informer: Informer[Any]) -> bool:
    return informer.synced.is_set()
