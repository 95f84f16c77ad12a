"""Works out a pool group's status."""

from collections import Counter
from collections.abc import Mapping

from moorage.api.clusters import pause_of
from moorage.api.groups import AddressPoolGroup, GroupStatus, MemberStatus
from moorage.api.pools import Counts
from moorage.api.reasons import INVALID_SPEC, PAUSED
from moorage.api.references import PoolKey
from moorage.controllers.ipam.allocator import gates
from moorage.controllers.ipam.view import View
from moorage.kube.conditions import Condition, shorten, with_condition
from moorage.runtime.outcome import Explanation

_SERVING = "Serving"


def status_of(view: View, counts: Mapping[PoolKey, Counts], group: AddressPoolGroup) -> GroupStatus:
    claims = view.claims.by_group[group.key]
    used = Counter(claim.named_pool for claim in claims if claim.address_name)
    del used[group.key]
    troubles = {pool: _trouble(view, pool) for pool in group.pools}
    members = tuple(
        MemberStatus(pool.kind, pool.name, why.reason if why else _SERVING, used[pool], _free(view, counts, pool))
        for pool, why in troubles.items()
    )
    ready = _ready(view, group, list(filter(None, troubles.values())))
    waiting = [claim for claim in claims if not (claim.address_name or claim.terminating)]
    conditions = with_condition(group.status.conditions if group.status else (), ready)
    return GroupStatus(members, used.total(), len(waiting), conditions)


def _trouble(view: View, key: PoolKey) -> Explanation | None:
    if pool := view.pools.get(key):
        return gates.trouble(view, pool)
    return Explanation("NotFound", gates.missing_pool(view, key).explanation.message)


def _free(view: View, counts: Mapping[PoolKey, Counts], key: PoolKey) -> int | None:
    pool = view.pools.get(key)
    return counts[key].free or 0 if key in counts and pool and pool.layout else None


def _ready(view: View, group: AddressPoolGroup, troubles: list[Explanation]) -> Condition:
    if group.faults:
        reason, message = INVALID_SPEC, "; ".join(map(str, group.faults))
    elif pause := pause_of(group, str(group.key), view.clusters):
        reason, message = PAUSED, pause
    elif troubles:
        reason, message = "MemberNotReady", ". ".join(each.message for each in troubles)
    else:
        reason, message = _SERVING, "Every member is serving"
    status = str(reason == _SERVING)
    return Condition("Ready", status, reason, shorten(message), observed_generation=group.metadata.generation)
