"""Reconciles a template's own stamp and status."""

import msgspec

from moorage.api import keys, reasons
from moorage.api.address_sets import LONGEST_NAME
from moorage.api.clusters import BareMetalHost, Consumer
from moorage.api.set_templates import AddressSetTemplate, TemplateStatus
from moorage.controllers.address_sets.rules import template_faults
from moorage.controllers.address_sets.state import Placement, State
from moorage.controllers.address_sets.status import ready_condition
from moorage.controllers.address_sets.targets.host import why_not_wired
from moorage.kube.conditions import with_condition
from moorage.kube.objects import ObjectKey
from moorage.runtime.outcome import Explanation


async def reconcile_template(state: State, key: ObjectKey) -> float | None:
    template = state.templates.get(*key)
    if template is None or template.marked_for_move or template.terminating or not state.settings.selects(template):
        return None
    delay = state.arrivals.quiet_in(template.namespace) if template.arrived else 0
    stamp = {keys.SERVED_AS: template.uid}
    # Until the arrivals are over the old stamp stays, so that a restart begins the wait again.
    if not (stamp.items() <= template.metadata.annotations.items() or delay or state.pause_on(template)):
        template = await state.templates.patch(template, {"metadata": {"annotations": stamp}})

    living = sorted((each for each in state.targets_of(template) if not each.terminating), key=lambda each: each.name)
    targets = [each for each in living if template.selects(each)]
    problems = [problem for target in targets if (problem := _why_not_ready(state, template, target))]
    why = _explanation(state, template, problems)
    kept = sum(each.is_deselected and each.template_name == template.name for each in state.sets_in[template.namespace])
    if_kept = f". Sets kept for objects that are no longer selected: {kept}" if kept else ""
    if_ready = "Every selected object has its addresses" if template.spec.target else "The template serves placeholders"
    ready = ready_condition(template, why, if_ready + if_kept)
    conditions = with_condition(template.status.conditions if template.status else (), ready)
    status = TemplateStatus(len(targets), len(targets) - len(problems), conditions)
    if status != template.status:
        await state.templates.patch_status(template, msgspec.to_builtins(status))
        if why and why.failure:
            await state.templates.warn(template, why.reason, why.message)
    return delay or None


def _explanation(state: State, template: AddressSetTemplate, problems: list[str]) -> Explanation | None:
    kind = template.target_kind
    if faults := template_faults(template):
        return Explanation(reasons.INVALID_SPEC, "; ".join(map(str, faults)))
    if kind not in state.consumers:
        return Explanation(reasons.INVALID_SPEC, f"the cluster serves no kind {kind}; install its CRD")
    if pause := state.pause_on(template):
        return Explanation(reasons.PAUSED, pause, failure=False)
    if problems:
        more = f" (and {len(problems) - 1} more; see kubectl get addresssets -o wide)" if problems[1:] else ""
        return Explanation(reasons.SETS_NOT_READY, problems[0] + more, failure=False)
    return None


def _why_not_ready(state: State, template: AddressSetTemplate, target: Consumer) -> str | None:
    """Say why the target has no set that is ready, or is a host that its set has not wired."""
    name, subject = template.set_name(target.name), f"{template.target_kind} {target.name}"
    address_set = state.sets.get(target.namespace, name)
    if len(name) > LONGEST_NAME:
        return f"the set of {subject} would have a name of {len(name)} characters, and {LONGEST_NAME} is the limit"
    if refusal := state.refusals.cause(Placement(target.namespace, template.name, target.name)):
        return f"the API server refuses the set of {subject}: {refusal}"
    if address_set is None:
        pause = state.pause_on(target)
        return f"{subject} has no set yet: {pause or 'a move or restore gets --arrival-quiet to bring its own'}"
    if address_set.template_name != template.name or not (address_set.is_owned_by(target) or address_set.is_kept):
        return (
            f"{subject} gets its set once AddressSet {name}, which is not this template's for it, is gone. "
            "Delete that set only if nothing uses its addresses"
        )
    if not address_set.is_ready:
        return f"AddressSet {name} is not ready" + (f": {address_set.ready.message}" if address_set.ready else "")
    return why_not_wired(address_set, target) if isinstance(target, BareMetalHost) else None
