"""Runs one seed, and turns whatever went wrong into a few lines."""

import asyncio
import collections
import logging
import traceback

import pytest
import structlog

from tests.sim.api_server import ApiServer
from tests.sim.arrival_run import ArrivalRun
from tests.sim.clusters.run import ClustersRun
from tests.sim.group_run import GroupRun
from tests.sim.machine_run import MachineRun
from tests.sim.mixed.run import MixedRun
from tests.sim.neighbour_run import NeighbourRun
from tests.sim.restore_run import RestoreRun
from tests.sim.seeded import BlockRun, SeededRun, run_seed
from tests.sim.store import Store
from tests.sim.tenant_run import TenantRun

KINDS = {
    "claims": SeededRun,
    "machines": MachineRun,
    "tenants": TenantRun,
    "blocks": BlockRun,
    "etcd": RestoreRun,
    "groups": GroupRun,
    "arrivals": ArrivalRun,
    "neighbours": NeighbourRun,
    "mixed": MixedRun,
    "clusters": ClustersRun,
}


def kind_of(seed):
    """Return the kind of run for a seed that is given without one. Two in five are mixed."""
    return "mixed" if seed % 5 in (2, 4) else plain_kind_of(seed)


def plain_kind_of(seed):
    if seed % 32 in (17, 22):
        return "neighbours"
    others = {2: "groups", 4: "etcd", 5: "tenants", 8: "arrivals", 9: "blocks", 10: "groups", 13: "blocks", 14: "etcd"}
    return "machines" if seed % 4 == 3 else others.get(seed % 16, "claims")


def outcome_of(seed, kind=None, trace=False):
    """Return the violation, if any, and the counts of what happened. An error that the operator logs is one too."""
    unforeseen, kind = [], kind or kind_of(seed)

    def keep(_logger, level, line):
        if level == "error":
            unforeseen.append(line.get("exception", line["event"]))
        if line["event"].startswith("etcd was restored") and not KINDS[kind].restores_etcd(seed):
            unforeseen.append(f"false alarm: {line}")
        if trace:
            _say(f"    log: {line}")
        raise structlog.DropEvent

    before = structlog.get_config()
    structlog.configure(
        processors=[structlog.processors.format_exc_info, keep],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if trace else logging.WARNING),
    )
    with pytest.MonkeyPatch.context() as patch:
        if trace:
            _print_every_write(patch)
        try:
            counts, violation = run_seed(seed, KINDS[kind]).counts, None
        except Exception as error:
            counts, violation = collections.Counter(), str(error) if type(error) is AssertionError else None
            violation = violation or traceback.format_exc()
    structlog.configure(**before)
    return next(iter(unforeseen), violation), counts


def _print_every_write(patch):
    handle, put, clusters = ApiServer.handle, Store.put, {}

    async def traced_handle(api, method, target, headers, body, age=0):
        reply = await handle(api, method, target, headers, body, age)
        who = "operator" if "fieldValidation" in target or b"preconditions" in body else ""
        if method != "GET" and "leases" not in target and reply.status >= 300:
            _say(f"    {who or 'user'} {method} {target.partition('?')[0].split('/', 4)[-1]}: {reply.status}")
        return reply

    def traced_put(store, kind, key, new):
        change = put(store, kind, key, new)
        cluster = clusters.setdefault(store, len(clusters) + 1)
        if kind[1] not in ("customresourcedefinitions", "leases", "namespaces"):
            uid = change.object["metadata"]["uid"][:4]
            said = _difference(change.old or {}, change.new) if new else ""
            _say(f"cluster {cluster} revision {change.revision} {change.type} {kind[1]}/{key[1]} {uid} {said}")
        return change

    patch.setattr(ApiServer, "handle", traced_handle)
    patch.setattr(Store, "put", traced_put)


def _difference(old, new):
    dull = ("resourceVersion", "creationTimestamp", "lastTransitionTime", "generation", "apiVersion", "namespace")
    changed = {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name) and name not in dull}
    return {k: _difference(old.get(k, {}), v) if isinstance(v, dict) else v for k, v in changed.items()}


def _say(text):
    print(f"{asyncio.get_running_loop().time():9.3f} {text}")
