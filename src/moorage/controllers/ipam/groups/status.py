"""Reconciles one pool group, which has nothing to keep but its status."""

from collections import Counter

import msgspec

from moorage.api.groups import AddressPoolGroup, GroupStatus, MemberStatus
from moorage.api.reasons import INVALID_SPEC, PAUSED
from moorage.api.references import PoolKey
from moorage.controllers.ipam.metrics import Metrics
from moorage.controllers.ipam.policy import readiness
from moorage.controllers.ipam.state import State
from moorage.controllers.moves import pause_of
from moorage.kube.conditions import Condition, shorten, with_condition
from moorage.runtime.outcome import Explanation

_SERVING = "Serving"


async def reconcile_group(state: State, metrics: Metrics, key: PoolKey) -> None:
    group = state.group(key)
    if group is None or group.marked_for_move or not state.settings.covers(key.namespace):
        return
    claims = state.claims_by_group[key]
    used = Counter(each.member for each in claims if each.address_name and each.member)
    troubles = {pool: _trouble(state, pool) for pool in group.pools}
    members = tuple(
        MemberStatus(pool.kind, pool.name, why.reason if why else _SERVING, used[pool], _free(state, metrics, pool))
        for pool, why in troubles.items()
    )
    before = group.status or GroupStatus()
    conditions = with_condition(before.conditions, _ready(state, group, list(filter(None, troubles.values()))))
    waiting = sum(not (each.address_name or each.terminating) for each in claims)
    if (status := GroupStatus(members, used.total(), waiting, conditions)) != before:
        await state.groups[0].patch_status(group, msgspec.to_builtins(status))


def _trouble(state: State, key: PoolKey) -> Explanation | None:
    if pool := state.pools.get(key):
        return readiness.trouble(state, pool)
    return Explanation("NotFound", readiness.missing_pool(state, key).explanation.message)


def _free(state: State, metrics: Metrics, key: PoolKey) -> int | None:
    counts, pool = metrics.counts.get(key), state.pools.get(key)
    return counts.free or 0 if counts and pool and pool.layout else None


def _ready(state: State, group: AddressPoolGroup, troubles: list[Explanation]) -> Condition:
    if group.faults:
        reason, message = INVALID_SPEC, "; ".join(map(str, group.faults))
    elif pause := pause_of(group, str(group.key), state.clusters):
        reason, message = PAUSED, pause
    elif troubles:
        reason, message = "MemberNotReady", ". ".join(each.message for each in troubles)
    else:
        reason, message = _SERVING, "Every member is serving"
    status = str(reason == _SERVING)
    return Condition("Ready", status, reason, shorten(message), observed_generation=group.metadata.generation)
