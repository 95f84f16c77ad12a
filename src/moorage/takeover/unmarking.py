"""Removes what Moorage wrote to a provider's objects. It would mislead the provider, or a later takeover."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Iterable
from functools import partial

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.handovers import HANDOVERS
from moorage.catalog import find_installed
from moorage.kube import errors
from moorage.kube.objects import Json, KubeObject, Resource
from moorage.records.store import Cause, RecordStore
from moorage.takeover.concerns import is_of
from moorage.takeover.job import Job
from moorage.takeover.survey import get_raw

_AT_ONCE = 16
_MARKS = (keys.STAMP, keys.BINDING, keys.CLAIM_UID, keys.ARRIVED, keys.INSTALLATION, keys.HANDOVER)
_PARTS = ("labels", "annotations")
_EXPLANATIONS = ("errorMessage", "conditions", "deprecated", "v1beta2")
"""The fields of a claim's status that say why it waits, in either dialect and at any version."""


async def unmark(job: Job) -> str | None:
    """Remove Moorage's annotations, labels, explanations and records. Returns a remark on any that had to stay.

    Nobody serves claims meanwhile, so an object whose edit the API server refuses is reported and passed over.
    """
    installed, snapshot = await find_installed(job.client, [job.provider.family]), await job.snapshot()
    mine = partial(is_of, job.provider)
    dialects = {each.claims.kind: each for each in installed.dialects}
    claims = [(dialects[each.KIND].claims, each) for each in snapshot.claims.values() if mine(each.named_pool)]
    pools = [(each.kind.resource, each.object) for each in snapshot.pools.values()]
    addresses = [(dialects[each.CLAIM_KIND].addresses, each) for each in snapshot.addresses if mine(each.named_pool)]
    refusals: dict[str, str] = {}

    async def attempt(resource: Resource[KubeObject], each: KubeObject, write: Awaitable[None]) -> None:
        try:
            await write
        except errors.Refused as error:
            refusals[f"{resource.kind} {'/'.join(filter(None, each.object_key))}"] = str(error)

    for marked in (pools, claims, addresses):
        await _in_batches(attempt(resource, each, _erase_marks(job, resource, each)) for resource, each in marked)
    for handover in (one for one in snapshot.handovers if mine(one.spec.pool.key)):
        # The provider would not keep an offer true. A Cluster's other offers are made again.
        if installed.clusters and handover.spec.carrier.is_a_cluster:
            erased = {"metadata": {"annotations": {keys.HANDOVER: None}}}
            await job.edit(installed.clusters, handover.spec.carrier.object_key, erased)
        await job.remove(HANDOVERS, handover.object_key)
    explained = [(resource, claim) for resource, claim in claims if claim.explanation]
    await _in_batches(attempt(resource, each, _erase_explanation(job, resource, each)) for resource, each in explained)
    store = RecordStore.uncached(job.client)
    # Records go last: until then, Moorage can still carry on.
    await _in_batches(store.delete(record, Cause.BY_HAND) for record in snapshot.records if mine(record.pool))
    return "; ".join(f"{name} could not be edited ({why})" for name, why in sorted(refusals.items())) or None


async def _in_batches(writes: Iterable[Awaitable[None]]) -> None:
    remaining = iter(writes)
    while batch := list(itertools.islice(remaining, _AT_ONCE)):
        for outcome in await asyncio.gather(*batch, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome


async def _erase_marks(job: Job, resource: Resource[KubeObject], each: KubeObject) -> None:
    """Remove Moorage's annotations and labels from one object.

    It writes only if it must: in a resumed run, the provider's webhooks may be back, with nobody behind them.
    """
    marks = {part: {key: None for key in _MARKS if key in getattr(each.metadata, part)} for part in _PARTS}
    if any(marks.values()):
        await job.edit(resource, each.object_key, {"metadata": marks})


async def _erase_explanation(job: Job, resource: Resource[Claim], claim: Claim) -> None:
    """Remove from a claim's status why it waits.

    Metal3's provider never looks again at a claim that has an error, and the other would never clear one.
    """
    while (stored := await get_raw(job.client, resource, *claim.object_key)) and (status := stored.get("status")):
        # Cluster API's CRD refuses an empty status, so the last field takes the status with it.
        erased: Json | None = dict.fromkeys(_EXPLANATIONS) if status.keys() - _EXPLANATIONS else None
        # In a resumed run the provider may be running, and may have given the claim an address since the read.
        unchanged = {"resourceVersion": stored["metadata"]["resourceVersion"]}
        with contextlib.suppress(errors.Conflict):
            await job.edit(resource, claim.object_key, {"metadata": unchanged, "status": erased}, "/status")
            return
