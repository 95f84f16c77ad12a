"""Prometheus metrics. Only the leader reports on pools, so that none is counted twice."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from moorage.api import keys
from moorage.api.pools import Counts
from moorage.api.references import PoolKey
from moorage.api.shares import is_given_share
from moorage.controllers.ipam.controller import IpamController
from moorage.controllers.shared_ranges.controller import SharedRangeController
from moorage.controllers.shared_ranges.status import cut_off
from moorage.controllers.shared_ranges.stock import Stock
from moorage.kube.client import Client
from moorage.manager.auditor import Auditor
from moorage.manager.manager import Manager
from moorage.pools.pool import Pool

_POOL = ("pool_kind", "pool_namespace", "pool")
"""Prometheus keeps the label `namespace` for the pod's."""
_BIND_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)

_Samples = Mapping[Any, float]
"""By the values of their labels."""


def registry_for(client: Client, operator: Manager, auditor: Auditor) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Readings(client, operator, auditor))
    about = "From a claim's creation until it shows a new address."
    binds = Histogram("moorage_bind_duration_seconds", about, ["pool_kind"], registry=registry, buckets=_BIND_SECONDS)
    operator.on_bound = lambda pool, seconds: binds.labels(pool.kind).observe(seconds) if operator.leads else None
    return registry


class _Readings(Collector):
    def __init__(self, client: Client, operator: Manager, auditor: Auditor) -> None:
        self._client = client
        self._operator = operator
        self._auditor = auditor

    def collect(self) -> Iterator[Metric]:
        operator = self._operator
        yield _gauge("leader", "1 if this replica leads.", (), {(): operator.leads})
        working = operator.working or (
            operator.leads and not operator.controllers and bool(operator.other_providers.aside)
        )
        yield _gauge("working", "1 if this replica leads and can serve.", (), {(): working})
        restores = {(): operator.restores_noticed}
        yield _counter("etcd_restores", "Restores of etcd that this replica has noticed.", (), restores)
        about = "1 while this replica cannot write its state file."
        yield _gauge("state_file_failing", about, (), {(): operator.memory.disk.is_failing})
        aside = {
            (family, str(each.provider_runs).lower()): 1 for family, each in operator.other_providers.aside.items()
        }
        yield _gauge("standing_aside", "Families left to another provider.", ("family", "provider_runs"), aside)
        queues = {(name,): queue.depth for each in operator.controllers for name, queue in each.queues.items()}
        yield _gauge("queue_depth", "Objects that wait for a worker.", ("queue",), queues)
        informers = (informer for each in operator.controllers for informer in each.informers)
        unread = {(each.resource.qualified_name,): len(each.undecodable) for each in informers}
        yield _gauge(
            "unreadable_objects",
            "Objects that cannot be decoded or handled. The log names them.",
            ("resource",),
            unread,
        )
        caches = (cache for controller in operator.controllers for cache in controller.secret_caches)
        refused = {namespace for cache in caches for namespace in cache.refused}
        about = "1 for each namespace whose Secrets the operator needs, and may not list."
        yield _gauge("secrets_refused", about, ("secret_namespace",), {(each,): 1 for each in refused})
        failures = {(code,): count for code, count in self._client.failures.items()}
        yield _counter("api_errors", "Failed requests to the API server, by HTTP status.", ("code",), failures)
        for controller in operator.at_work:
            if isinstance(controller, IpamController):
                yield from _of_pools(controller)
                yield from _of_given_shares(controller)
            elif isinstance(controller, SharedRangeController):
                yield from _of_ranges(controller)
        if operator.leads and self._auditor.latest:
            moment, report = self._auditor.latest
            found = Counter((each.code, str(each.severity)) for each in report.findings)
            yield _gauge("audit_findings", "What the last audit found.", ("code", "severity"), found)
            yield _gauge("audit_skipped", "Remarks on what it could not check.", (), {(): len(report.skipped)})
            yield _gauge("audit_timestamp_seconds", "When it ended.", (), {(): moment})


def _of_pools(controller: IpamController) -> Iterator[Metric]:
    view, counts = controller.shared.view, controller.shared.counts
    own = {key: each for key, each in counts.items() if (pool := view.pools.get(key)) and pool.layout}
    for name, about, figures in (
        ("size", "What a pool can hand out.", {key: _size_of(view.pools[key], each) for key, each in own.items()}),
        ("free", "What new claims can still get.", {key: each.free for key, each in own.items()}),
        ("used", "Addresses that claims have.", {key: each.used for key, each in counts.items()}),
        ("held", "Addresses kept back with no claim.", {key: each.held for key, each in counts.items()}),
    ):
        yield _gauge(f"pool_{name}", about, _POOL, {_labels(key): figure or 0 for key, figure in figures.items()})

    drained = {_labels(key): count for key in own if (count := view.pools[key].drained)}
    yield _gauge("pool_drained", "How much of a pool's size is being drained, if any is.", _POOL, drained)

    tenants = [(view.pools[key], namespace) for key, namespace in view.records.by_tenant if key in view.pools]
    use = {(*_labels(pool.key), tenant): _held_by(controller, pool, tenant) for pool, tenant in tenants}
    yield _gauge(
        "namespace_used", "What a namespace holds of a pool, as a quota counts it.", (*_POOL, "claim_namespace"), use
    )
    quotas = {_labels(key): pool.limits.max_per_namespace for key, pool in view.pools.items()}
    limited = {labels: most for labels, most in quotas.items() if most is not None}
    yield _gauge("pool_max_per_namespace", "What one namespace may hold of a pool.", _POOL, limited)

    groups = list(view.groups or ())
    through = {(*_labels(group.key), each.kind, each.name): 0 for group in groups for each in group.pools} | Counter(
        (*_labels(key), claim.member.kind, claim.member.name)
        for key in view.claims.by_group
        for claim in view.claims.by_group[key]
        if claim.member and claim.address_name
    )
    about = "Claims that a member serves through a pool group."
    yield _gauge("group_used", about, (*_POOL, "member_kind", "member"), through)

    waiting = dict.fromkeys(map(_labels, (*counts, *(each.key for each in groups))), 0) | {
        _labels(pool): sum(not (each.address_name or each.terminating) for each in view.claims.by_pool[pool])
        for pool in view.claims.by_pool
    }
    yield _gauge("claims_waiting", "Claims that have no address yet.", _POOL, waiting)
    # Where a token has an address, the record of that address speaks for both.
    held = (record for record in controller.state.records if record.state.held and record.block == record.address)
    states = Counter((*_labels(each.pool), str(each.state)) for each in held)
    yield _gauge(
        "held_records", "Records that no claim is using, also of pools that are gone.", (*_POOL, "state"), states
    )
    failures = {(*_labels(pool), error): count for (pool, error), count in controller.backend_failures.items()}
    yield _counter("backend_errors", "Failed calls to an outside system.", (*_POOL, "error"), failures)


def _size_of(pool: Pool, counts: Counts) -> int:
    """Return what the pool can hand out in this cluster, which is less than its total if it gives from shares."""
    if not (pool.layout and pool.sharing.closed):
        return counts.total or 0
    return pool.count((pool.layout.addresses - pool.sharing.closed).whole_blocks(pool.layout.host_bits))


def _of_given_shares(controller: IpamController) -> Iterator[Metric]:
    view = controller.shared.view
    shares, addresses = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for claim in view.claims:
        if is_given_share(claim.key) and claim.block and claim.address_name:
            labels = *_labels(claim.named_pool), claim.metadata.annotations.get(keys.SHARED_WITH, "")
            shares[labels] += 1
            addresses[labels] += claim.block.size
    yield _gauge("shares_given", "Shares that other management clusters have.", (*_POOL, "shared_with"), shares)
    yield _gauge("shares_given_addresses", "The addresses in those shares.", (*_POOL, "shared_with"), addresses)


def _of_ranges(controller: SharedRangeController) -> Iterator[Metric]:
    stocks = {(stock.shared.name,): stock for stock in controller.stocks()}
    taking = {labels: stock for labels, stock in stocks.items() if stock.takes_shares}
    for name, about, among, figure_of in (
        ("shares", "Shares that this cluster gives from.", stocks, lambda stock: stock.share_count),
        ("size", "Addresses of the range that this cluster may give.", stocks, lambda stock: stock.own.size),
        ("free", "Those of them that new claims can get.", stocks, lambda stock: stock.free.size),
        ("claims_waiting", "Claims that wait for a share.", stocks, lambda stock: stock.waiting),
        ("spare", "Free addresses that it is to keep ready.", taking, lambda stock: stock.spare),
        ("parent_reachable", "1 unless its parent is known to be out of reach.", taking, _reaches_its_parent),
    ):
        figures = {labels: figure_of(stock) for labels, stock in among.items()}
        yield _gauge(f"shared_range_{name}", about, ("shared_range",), figures)
    growing = {_labels(pool.key): 1 for stock in taking.values() for pool in stock.pools}
    yield _gauge("pool_takes_shares", "1 for each pool whose SharedRange takes shares by itself.", _POOL, growing)


def _reaches_its_parent(stock: Stock) -> bool:
    return cut_off(stock) is None


def _held_by(controller: IpamController, pool: Pool, namespace: str) -> int:
    """Count anew, since a running count of every pool would cost each bind time and memory."""
    records = controller.shared.view.records.by_tenant[pool.key, namespace]
    used = (use.block for use in controller.state.uses.counted_for(namespace, pool))
    return pool.count(pool.holding((record.block for record in records if record.block), used))


def _labels(pool: PoolKey) -> tuple[str, ...]:
    return pool.kind, pool.namespace, pool.name


def _gauge(name: str, about: str, labels: Iterable[str], samples: _Samples) -> Metric:
    return _filled(GaugeMetricFamily(f"moorage_{name}", about, labels=list(labels)), samples)


def _counter(name: str, about: str, labels: Iterable[str], samples: _Samples) -> Metric:
    return _filled(CounterMetricFamily(f"moorage_{name}", about, labels=list(labels)), samples)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: _Samples) -> Metric:
    for values, figure in samples.items():
        family.add_metric(values, figure)
    return family
