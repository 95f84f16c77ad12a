"""Whether a SharedRange may be created or edited."""

from moorage.api import keys
from moorage.api.shares import SharedRange
from moorage.audit import kinds
from moorage.audit.kinds import nearly_named
from moorage.kube.fields import SPEC, FieldError
from moorage.validation.admission import Decision, on_faults


def on_range_write(old: SharedRange | None, new: SharedRange) -> Decision:
    decision = on_faults(range_faults(old) if old else (), range_faults(new), "it takes no share")
    decision = decision.warning_of(new.warnings)
    if old and old.addresses and new.addresses and not decision.refusal:
        is_same_network = old.spec.network == new.spec.network
        if opened := old.addresses - new.addresses if is_same_network else old.addresses:
            warning = f"this cluster may now give all of {opened} in network {old.spec.network!r}"
            return decision.warning_of([f"{warning}, unless another SharedRange covers that"])
    return decision


def range_faults(shared: SharedRange) -> list[FieldError]:
    faults, parent = list(shared.faults), shared.spec.parent
    if parent and parent.api_group == keys.GROUP and not parent.key.is_a_group:
        kind = parent.key.group_kind
        if kind not in kinds.OUTSIDE_POOLS:
            advice = nearly_named(kind) or "a parent must be a pool on an outside system"
            faults.append((SPEC / "from" / "kind").error(f"Moorage does not serve {kind}; {advice}"))
    return faults
