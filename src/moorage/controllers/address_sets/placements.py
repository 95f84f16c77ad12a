"""Keeps one target's set as its template wants it."""

import functools
from collections.abc import Awaitable, Callable

from moorage.api import keys, reasons
from moorage.api.address_sets import LONGEST_NAME, SETS, AddressSet
from moorage.api.clusters import BareMetalHost, Consumer
from moorage.api.meta import Departure
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets import parts, status
from moorage.controllers.address_sets.rules import template_faults
from moorage.controllers.address_sets.state import Placement, State
from moorage.controllers.moves import look_for_cluster
from moorage.kube.objects import Json, OwnerReference
from moorage.runtime.outcome import Wait

_Step = Callable[[], Awaitable[object]]


async def reconcile_placement(state: State, key: Placement) -> None:
    """Take the next step for the target's set. If the cache shows one, it is decided again on live reads."""
    await state.refusals.run(key, _advance(state, key))


async def _advance(state: State, key: Placement) -> None:
    if _next_step(state, key) and (template := await state.templates.refresh(key.namespace, key.template)):
        if target := await state.consumers[template.target_kind].refresh(key.namespace, key.target):
            await look_for_cluster(target, state.clusters)
        if step := _next_step(state, key):
            await step()


def _next_step(state: State, key: Placement) -> _Step | None:
    template = state.templates.get(key.namespace, key.template)
    if template is None or template.marked_for_move or template.terminating or not state.settings.selects(template):
        return None
    targets = state.consumers.get(template.target_kind)
    target = targets.get(key.namespace, key.target) if targets else None
    if target is None or target.marked_for_move or state.pause_on(target):
        return None
    if state.pause_on(template) or template_faults(template):
        return None
    selected = template.selects(target)
    address_set = state.sets.get(key.namespace, template.set_name(target.name))
    if address_set is None:
        wanted = selected and not target.terminating and _may_make(state, template, target)
        return functools.partial(_make, state, template, target) if wanted else None

    if address_set.template_name != template.name or address_set.marked_for_move or state.pause_on(address_set):
        return None
    if target.terminating:
        # A machine that is draining keeps its set as it is, whatever becomes of its labels.
        return None
    # A placeholder asked for its set by name, whatever the selector says. That set finds its owner by itself.
    changes = _changes(template, address_set, selected=selected or address_set.filled_for is not None)
    if not (address_set.filled_for or address_set.metadata.owner_references or address_set.terminating):
        # A restore dropped the reference.
        changes.setdefault("metadata", {})["ownerReferences"] = [_reference(state, template, target)]
    elif not (address_set.is_owned_by(target) or address_set.is_kept):
        return None
    return functools.partial(_update, state, address_set, changes) if changes else None


def _may_make(state: State, template: AddressSetTemplate, target: Consumer) -> bool:
    """Whether the target may get a new set. Raise Wait if a move or restore may still bring the one it had."""
    name = template.set_name(target.name)
    departure = state.deletions.departure(target.uid, name)
    if departure is Departure.MOVED or len(name) > LONGEST_NAME:
        return False
    if target.may_have_had_addresses and departure is None:
        delay = state.may_still_come_for(target.namespace, target.uid, name)
    else:
        delay = state.arrivals.quiet_in(target.namespace)
    if delay:
        raise Wait(reasons.ARRIVING, f"AddressSet {name} may be on its way", retry_after=delay)
    return True


async def _make(state: State, template: AddressSetTemplate, target: Consumer) -> None:
    cluster = None if isinstance(target, BareMetalHost) else target.cluster_name
    metadata = {
        "namespace": target.namespace,
        "name": template.set_name(target.name),
        "labels": parts.passed_labels(template, cluster) | {keys.TEMPLATE: template.name},
        "ownerReferences": [_reference(state, template, target)],
    }
    spec = template.set_spec(target.name, cluster)
    await state.sets.create_or_get(SETS.manifest(metadata, spec=spec.to_json()))


async def _update(state: State, address_set: AddressSet, changes: Json) -> None:
    updated = await state.sets.patch(address_set, changes)
    if not address_set.is_deselected and (said := status.deselected(updated)):
        await state.sets.warn(updated, said.reason or "", said.message or "")


def _changes(template: AddressSetTemplate, address_set: AddressSet, *, selected: bool) -> Json:
    """Return the patch that brings the set in line with its template. A deselected set keeps its spec."""
    wanted, changes = template.content_for(address_set), dict[str, Json]()
    label, other = (keys.TEMPLATE, keys.DESELECTED_BY) if selected else (keys.DESELECTED_BY, keys.TEMPLATE)
    if other in address_set.metadata.labels:
        changes["metadata"] = {"labels": {label: template.name, other: None}}
    if selected and not address_set.terminating:
        if wanted != address_set.spec.content:
            changes["spec"] = {"addresses": None, "wireHost": None, "links": None} | wanted.to_json()
        if address_set.is_deselected:
            # A release that came too late must not take effect at the next deselection.
            changes["metadata"]["annotations"] = {keys.RELEASE: None}
    return changes


def _reference(state: State, template: AddressSetTemplate, target: Consumer) -> Json:
    """Return the owner reference to the target. It must not block deletion, as the set waits for its owner to go."""
    resource = state.consumers[template.target_kind].resource
    return OwnerReference(resource.api_version, resource.kind, target.name, target.uid, controller=True).to_json()
