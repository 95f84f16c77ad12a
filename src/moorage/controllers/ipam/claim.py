"""Reconciles one claim name: it moves, releases, holds or binds the claim, and collects what namesakes left."""

import contextlib
from functools import partial

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.reasons import ALLOCATION_FAILED, KEEPS_FAILING, POOL_NOT_READY, RELEASE_BLOCKED
from moorage.api.references import ClaimKey
from moorage.consumers.lineage import HOST
from moorage.controllers.ipam import gc
from moorage.controllers.ipam.allocator.gates import Queued, pause_on
from moorage.controllers.ipam.allocator.local import LocalSource
from moorage.controllers.ipam.allocator.members import MemberChooser
from moorage.controllers.ipam.allocator.queue import WaitQueue
from moorage.controllers.ipam.bind import bind, ensure_record_only
from moorage.controllers.ipam.policy.existing import require_same_pool
from moorage.controllers.ipam.release import let_move, release
from moorage.controllers.ipam.source import Source
from moorage.controllers.ipam.state import State
from moorage.controllers.ipam.topics import Topic
from moorage.controllers.moves import look_for_cluster
from moorage.kube import errors
from moorage.runtime.failures import Failures
from moorage.runtime.outcome import Explainer, Requeue, Wait, soonest
from moorage.runtime.workqueue import WorkQueue


class ClaimReconciler:
    def __init__(self, state: State, waiting: WaitQueue, queue: WorkQueue[ClaimKey], outside: Source) -> None:
        self._state, self._view, self._waiting, self._queue = state, state.view, waiting, queue
        self._local, self._outside = LocalSource(state, waiting), outside
        self._members = MemberChooser(state, waiting)
        self._explainer = Explainer(state.view.settings.patience)
        self._failures: Failures[str] = Failures(state.view.settings.failure_patience)
        """By the claim's UID."""

    async def reconcile(self, key: ClaimKey) -> float | None:
        view, delay = self._view, None
        in_scope, claim = view.in_scope(key), view.claims.get(key)
        if in_scope and claim and view.is_responsible_for(claim):
            delay = await self._advance_or_explain(claim)
        else:
            self._waiting.leave(key)
            self._explainer.forget(key)
        if in_scope and view.has_leftovers(key):
            delay = soonest(delay, await gc.collect(self._state, key))
        return delay

    async def _advance_or_explain(self, claim: Claim) -> float | None:
        try:
            delay = await self._failures.run(claim.uid, self._advance(claim), partial(self._explain_failure, claim))
        except Wait as wait:
            if isinstance(wait, Queued):
                self._waiting.told(claim.key, wait)
            else:
                self._waiting.leave(claim.key)
            # Whatever a claim waits for, an edit to its pool or its namespace may change that.
            own = (Topic.POOL, claim.named_pool), (Topic.POOL, claim.pool_ref), (Topic.NAMESPACE, claim.namespace)
            self._queue.add_on(claim.key, (*own, *wait.topics))
            return soonest(wait.retry_after, await self._explain(claim, wait))
        except errors.NotFound:
            # If the claim is gone and our watch lags, another operator collects each record that we make for it.
            await self._state.claims[claim.KIND].refresh(*claim.object_key)
            raise
        finally:
            if self._failures.cause(claim.uid):
                self._waiting.leave(claim.key)  # it must not sit on an address that it cannot take
        self._explainer.forget(claim.key)
        if claim.metadata.owner_references and self._may_learn_its_machine(claim):
            self._queue.add_on(claim.key, [(Topic.OWNERS, claim.namespace)])
        return delay

    def _may_learn_its_machine(self, claim: Claim) -> bool:
        """Whether the claim's record has yet to name a Machine or a Cluster that a cache may be about to show."""
        lineage = self._view.lineage_of(claim)
        may_have_one = (lineage.machine or lineage.unread) and not lineage.owner(HOST)
        return bool(may_have_one) and not all(one.given_to.cluster_uid for one in self._view.records.of(claim))

    async def _advance(self, claim: Claim) -> float | None:
        state, view = self._state, self._view
        if not claim.address_name and keys.BINDING in claim.metadata.annotations and not claim.allocated_here:
            # Serving it makes its address this cluster's, and its Cluster may have arrived paused a moment before.
            await look_for_cluster(claim, state.clusters)
        pause = pause_on(view, claim)
        if claim.pool_ref.is_a_group and not (claim.marked_for_move or pause):
            claim = await self._members.restore(claim)
            pause = pause_on(view, claim)
        source, is_served = self._source_of(claim), view.installed.serves(claim)
        if is_served and not (claim.marked_for_move or claim.terminating or pause):
            if claim.binding is None and view.has_leftovers(claim.key):
                # Whether an earlier claim's address is this one's depends on whom it is for, and a cache may lag.
                await state.consumers.read_owners(claim)
            if claim.pool_ref.is_a_group and view.groups:
                return await self._bind_through_group(claim)
            return await bind(state, source, claim)
        self._waiting.leave(claim.key)
        if claim.marked_for_move:
            await let_move(state, source, claim)
        elif claim.releasable and not pause:
            await release(state, source, claim)
        elif not is_served:
            require_same_pool(view, claim)
        else:
            with contextlib.suppress(Wait):
                await ensure_record_only(state, source, claim)
            new = not (claim.terminating or claim.has_provider_finalizer or claim.address_name)
            if pause and (new or (claim.releasable and claim.has_provider_finalizer)):
                raise pause
        return None

    def _source_of(self, claim: Claim) -> Source:
        return self._outside if self._view.installed.is_outside(self._view.origin_of(claim)) else self._local

    async def _bind_through_group(self, claim: Claim) -> float | None:
        claim = await self._members.choose(claim)
        try:
            return await bind(self._state, self._source_of(claim), claim)
        except Wait as wait:
            wait.topics.append((Topic.POOL, claim.named_pool))
            if not isinstance(wait, Queued):
                raise
            # Another operator took the member's last address. The claim must wait for all members, not for this one.
            if (await self._members.choose(claim)).member != claim.member or self._waiting.has_reserved_for(claim.key):
                raise Requeue("a member has room") from None
            raise

    async def _explain_failure(self, claim: Claim, cause: str) -> bool:
        if claim.marked_for_move or pause_on(self._view, claim) or (claim.address_name and not claim.releasable):
            return False
        reason = RELEASE_BLOCKED if claim.terminating else ALLOCATION_FAILED
        wait = Wait(reason, f"a request {KEEPS_FAILING}: {cause}")
        return await self._explain(claim, wait) is None

    async def _explain(self, judged: Claim, wait: Wait) -> float | None:
        """Write the wait to the claim's status, or return the seconds until that is due."""
        view, why, claims = self._view, wait.explanation, self._state.claims[judged.KIND]
        claim = view.claims.get(judged.key)
        # A working claim is not failed because its pool is away or being edited.
        if claim is None or claim.uid != judged.uid or (claim.address_name and why.reason == POOL_NOT_READY):
            return None
        if claim.revision != judged.revision:
            return 0
        delay = self._explainer.delay(claim.key, claim.uid, wait)
        status = view.installed.dialect_of[claim.KIND].waiting_status(claim, why)
        if status is None or delay > 0:
            return delay if status else None
        try:
            await claims.patch_status(claim, status)
        except (errors.Refused, errors.Unavailable):
            # What refuses the claim's other writes may refuse this one too.
            if self._queue.failing_for(claim.key) >= view.settings.failure_patience:
                await claims.warn(claim, why.reason, why.message)
            raise
        self._explainer.explained(claim.key, wait)
        if why.failure:
            await claims.warn(claim, why.reason, why.message)
        return None
