"""Decides, from current state alone, what one set needs.

Addresses are rendered in this order, so that each write finds what it rests on already stored:

1. Each claim, read live, is the set's own and is bound. It is told whom the set keeps it for.
2. The addresses go in the set's `rendered` annotation. This is the commit point: from here they never change.
3. The Secret, then the status, then the host.

The first step is needed because in a rollout a new machine's claims often have the names of its predecessor's.
"""

from functools import partial

import structlog
from msgspec.structs import replace

from moorage.api import keys, reasons
from moorage.api.address_sets import AddressSet, SetStatus
from moorage.controllers.address_sets import claims, lookups, parts, provisional, secret, status
from moorage.controllers.address_sets.plan import Rendering, plan, slots_of
from moorage.controllers.address_sets.release import release_unless_kept
from moorage.controllers.address_sets.state import State
from moorage.controllers.address_sets.targets import cluster, host
from moorage.kube import errors
from moorage.kube.objects import ObjectKey
from moorage.runtime.failures import Failures
from moorage.runtime.outcome import Explainer, Explanation, Requeue, Wait, soonest
from moorage.runtime.workqueue import WorkQueue

log = structlog.get_logger()

_WITHDRAWN = "deselected"
"""The value of `release` with which the first release began to free a deselected set. No person agreed to that."""


class SetReconciler:
    def __init__(self, state: State, queue: WorkQueue[ObjectKey]) -> None:
        self._state, self._queue = state, queue
        self._explainer = Explainer(state.settings.patience)
        self._refusals: Failures[str] = Failures(0, errors.Refused)
        self._later_refusals: Failures[str] = Failures(0, errors.Refused)
        """Both by the set's UID."""

    async def reconcile(self, key: ObjectKey) -> float | None:
        address_set = self._state.sets.get(*key)
        if address_set is None or not self._state.settings.selects(address_set):
            self._explainer.forget(key)
        elif address_set.marked_for_move:
            if address_set.terminating:
                await self._state.sets.drop_finalizers(address_set, parts.FINALIZERS)
        elif pause := self._state.pause_on(address_set):
            self._refusals.forget(address_set.uid)
            await self._report_pause(address_set, pause)
        else:
            advancing = self._advance(address_set)
            reported, delay = await self._refusals.run(address_set.uid, advancing, partial(self._explain_refusal, key))
            if reported is None:
                return delay
            # A refusal from here on stays out of Ready, as the next pass would undo it.
            warn = partial(self._state.sets.warn, reported, reasons.REQUEST_REFUSED)
            return soonest(delay, await self._later_refusals.run(reported.uid, self._follow_up(reported), warn))
        return None

    async def _follow_up(self, address_set: AddressSet) -> float | None:
        """Do what comes after the status."""
        delay = await host.wire(self._state, address_set)
        await self._drop_spare_claims(address_set)
        return soonest(delay, await provisional.settle(self._state, address_set))

    async def _report_pause(self, address_set: AddressSet, pause: str) -> None:
        """Write the pause to the status of a set that it holds up. Note moved claims in that of any other."""
        state = self._state
        if address_set.terminating or address_set.written_note is None:
            wanted = status.status_of(state, address_set, Explanation(reasons.PAUSED, pause, failure=False))
            if wanted != address_set.status and await state.is_paused_live(address_set):
                await status.write(state, address_set, wanted)
        elif moved := set(status.moved_claims(state, address_set)) - set(address_set.moved_claims):
            noted = tuple(sorted(moved.union(address_set.moved_claims)))
            await status.write(state, address_set, replace(address_set.status or SetStatus(), moved_claims=noted))

    async def _advance(self, address_set: AddressSet) -> tuple[AddressSet | None, float | None]:
        """Release or render. Return the set if its status is now up to date, and the delay until the next pass."""
        state, key, deleted = self._state, address_set.object_key, None
        if address_set.metadata.annotations.get(keys.RELEASE) == _WITHDRAWN:
            address_set = await state.sets.patch(address_set, {"metadata": {"annotations": {keys.RELEASE: None}}})
        if not address_set.terminating:
            address_set = await cluster.adopt(state, await self._protect(address_set))
            if address_set.is_withdrawn or (address_set.is_deselected and address_set.is_flagged(keys.RELEASE)):
                await state.sets.delete(address_set)
                return None, None
        elif not (parts.is_protected(address_set) and (deleted := await release_unless_kept(state, address_set))):
            return None, None

        outcome = await plan(state, self._queue, address_set)
        if isinstance(outcome, Rendering) and outcome.note == address_set.written_note:
            outcome = secret.lacking_rights(state, address_set) or outcome
        if not self._is_stored(address_set, outcome, deleted):
            saw_move = status.moved_claims(state, address_set) != address_set.moved_claims
            brief = outcome if isinstance(outcome, Wait) and outcome.brief and not saw_move else None
            if brief and (delay := self._explainer.delay(key, address_set.uid, brief)) > 0:
                return None, soonest(delay, _retry_after(outcome, deleted))
            address_set, outcome = await self._store(address_set, deleted)
        self._explainer.forget(key)
        return address_set, _retry_after(outcome, deleted)

    async def _protect(self, address_set: AddressSet) -> AddressSet:
        if parts.is_protected(address_set) and address_set.written_note:
            return address_set
        finalizers = list(dict.fromkeys((*address_set.metadata.finalizers, keys.ADDRESS_SET)))
        metadata = {"finalizers": finalizers, "annotations": {keys.RENDERED: address_set.note.encode()}}
        return await self._state.sets.patch(address_set, {"metadata": metadata})

    def _is_stored(self, address_set: AddressSet, outcome: Rendering | Wait, deleted: Wait | None) -> bool:
        if isinstance(outcome, Rendering):
            committed = outcome.note == address_set.written_note
            if not (committed and secret.is_current(self._state, address_set, outcome.data)):
                return False
        return status.status_of(self._state, address_set, _explanation(outcome, deleted)) == address_set.status

    async def _store(self, address_set: AddressSet, deleted: Wait | None) -> tuple[AddressSet, Rendering | Wait]:
        """Plan again from live reads, and write the annotation, the Secret and the status."""
        state = self._state
        was_paused = address_set.ready and address_set.ready.reason == reasons.PAUSED
        if was_paused and await state.is_paused_live(address_set):
            raise Requeue("paused")
        for slot in slots_of(address_set):
            await claims.read_live(state, address_set, slot)
        await lookups.read_live(state, address_set)
        outcome = await plan(state, self._queue, address_set)
        if isinstance(outcome, Rendering):
            try:
                # With no rights on the Secret, the addresses still go in the status, where placeholders find them.
                lacking = secret.lacking_rights(state, address_set)
                existing = None if lacking else await secret.read(state, address_set)
                address_set = await self._commit(address_set, outcome)
                if lacking:
                    raise lacking
                await secret.write(state, address_set, existing, outcome.data)
            except Wait as wait:
                outcome = wait
        why = _explanation(outcome, deleted)
        reported = await status.write(state, address_set, status.status_of(state, address_set, why))
        if why and why.failure and reported is not address_set:
            await state.sets.warn(address_set, why.reason, why.message)
        return reported, outcome

    async def _commit(self, address_set: AddressSet, rendering: Rendering) -> AddressSet:
        state = self._state
        if rendering.note == address_set.written_note:
            await state.sets.confirm(address_set)
            return address_set
        fresh = [slot for slot in slots_of(address_set) if slot.rendered is None]
        for slot in fresh:
            await claims.mark_in_use(state, address_set, slot)
        annotations: dict[str, str | None] = {keys.RENDERED: rendering.note.encode()}
        dropped = address_set.rendered.keys() - {each.name for each in rendering.note.addresses}
        if dropped & address_set.released_entries:
            # Used up, so that it does not free a later entry of the same name.
            annotations[keys.RELEASE_ENTRIES] = ",".join(sorted(address_set.released_entries - dropped)) or None
        committed = await state.sets.patch(address_set, {"metadata": {"annotations": annotations}})
        for slot in fresh:
            log.info(
                "address rendered", address=committed.rendered[slot.name].address, entry=slot.name, set=str(committed)
            )
        return committed

    async def _drop_spare_claims(self, address_set: AddressSet) -> None:
        """Delete the claims of removed entries, once neither the set nor its Secret has their address."""
        state = self._state
        wanted = {address_set.claim_name(name) for name in (*address_set.entries, *address_set.rendered)}
        spare = [
            claim
            for claim in state.claims_by_set[address_set.object_key]
            if claim.name not in wanted and parts.belongs_to(address_set, claim) and not claim.marked_for_move
            if parts.is_protected(claim) or not claim.terminating
        ]
        if spare:
            shown = {address_set.claim_name(name) for name in await secret.entries_shown(state, address_set)}
            await state.sets.confirm(address_set)
            for claim in spare:
                if claim.name not in shown:
                    await claims.delete(state.claims, claim)

    async def _explain_refusal(self, key: ObjectKey, cause: str) -> None:
        if address_set := self._state.sets.get(*key):
            message = f"the API server refuses a request, which is being retried: {cause}"
            why = Explanation(reasons.REQUEST_REFUSED, message)
            await status.write(self._state, address_set, status.status_of(self._state, address_set, why))
            await self._state.sets.warn(address_set, why.reason, why.message)


def _explanation(outcome: Rendering | Wait, deleted: Wait | None) -> Explanation | None:
    wait = outcome.explanation if isinstance(outcome, Wait) else None
    # The collector deletes the claims of a set that is deleted in the foreground, which is no fault.
    grave = wait and wait.failure and wait.reason != reasons.CLAIM_TERMINATING
    return wait if grave or not deleted else deleted.explanation


def _retry_after(*outcomes: Rendering | Wait | None) -> float | None:
    return soonest(*(each.retry_after for each in outcomes if isinstance(each, Wait)))
