"""Whether a pool group may be created or edited."""

from collections.abc import Iterator

from moorage.api.groups import AddressPoolGroup
from moorage.audit import kinds
from moorage.audit.kinds import nearly_named
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Kind
from moorage.validation.admission import Decision, on_faults


def on_group_write(old: AddressPoolGroup | None, new: AddressPoolGroup) -> Decision:
    decision = on_faults(group_faults(old) if old else (), group_faults(new), "claims on the group may wait")
    return decision.warning_of(unreachable_members(new))


def group_faults(group: AddressPoolGroup) -> list[FieldError]:
    faults = list(group.faults)
    for index, pool in enumerate(each.pool_ref.seen_from(group.namespace) for each in group.spec.pools):
        if pool.group_kind not in kinds.POOLS and not pool.is_a_group:
            advice = nearly_named(Kind(pool.group, pool.kind)) or "a member must be a pool that it serves"
            faults.append(
                (SPEC / "pools" / index / "poolRef").error(f"Moorage does not serve {pool.group_kind}; {advice}")
            )
    return faults


def unreachable_members(group: AddressPoolGroup) -> Iterator[FieldError]:
    """Warn of the members that come after one on an outside system which matches all that they do."""
    members = group.spec.pools
    for index, member in enumerate(members):
        for earlier in members[:index]:
            pool = earlier.pool_ref.seen_from(group.namespace)
            is_alike = (earlier.failure_domain, earlier.selector) == (member.failure_domain, member.selector)
            if pool.group_kind in kinds.OUTSIDE_POOLS and (is_alike or not earlier.has_a_condition):
                yield (SPEC / "pools" / index).error(f"it is never used, since there is no falling back from {pool}")
                break
