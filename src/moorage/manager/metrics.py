"""Prometheus metrics. Only the leader reports on pools, so that none is counted twice."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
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
from moorage.manager import metric_names as names
from moorage.manager.auditor import Auditor
from moorage.manager.manager import Manager
from moorage.pools.pool import Pool

_BIND_SECONDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)


def registry_for(client: Client, operator: Manager, auditor: Auditor) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Readings(client, operator, auditor))
    binds = Histogram(*names.BIND_DURATION, registry=registry, buckets=_BIND_SECONDS)
    operator.on_bound = lambda pool, seconds: binds.labels(pool.kind).observe(seconds) if operator.leads else None
    return registry


class _Readings(Collector):
    def __init__(self, client: Client, operator: Manager, auditor: Auditor) -> None:
        self._client = client
        self._operator = operator
        self._auditor = auditor

    def collect(self) -> Iterator[Metric]:
        operator = self._operator
        yield names.LEADER.of({(): operator.leads})
        working = operator.working or (
            operator.leads and not operator.controllers and bool(operator.other_providers.aside)
        )
        yield names.WORKING.of({(): working})
        yield names.ETCD_RESTORES.of({(): operator.restores_noticed})
        yield names.STATE_FILE_FAILING.of({(): operator.memory.disk.is_failing})
        aside = {
            (family, str(each.provider_runs).lower()): 1 for family, each in operator.other_providers.aside.items()
        }
        yield names.STANDING_ASIDE.of(aside)
        queues = {(name,): queue.depth for each in operator.controllers for name, queue in each.queues.items()}
        yield names.QUEUE_DEPTH.of(queues)
        informers = (informer for each in operator.controllers for informer in each.informers)
        unread = {(each.resource.qualified_name,): len(each.undecodable) for each in informers}
        yield names.UNREADABLE_OBJECTS.of(unread)
        caches = (cache for controller in operator.controllers for cache in controller.secret_caches)
        refused = {namespace for cache in caches for namespace in cache.refused}
        yield names.SECRETS_REFUSED.of({(each,): 1 for each in refused})
        failures = {(code,): count for code, count in self._client.failures.items()}
        yield names.API_ERRORS.of(failures)
        for controller in operator.at_work:
            if isinstance(controller, IpamController):
                yield from _of_pools(controller)
                yield from _of_given_shares(controller)
            elif isinstance(controller, SharedRangeController):
                yield from _of_ranges(controller)
        if operator.leads and self._auditor.latest:
            moment, report = self._auditor.latest
            found = Counter((each.code, str(each.severity)) for each in report.findings)
            yield names.AUDIT_FINDINGS.of(found)
            yield names.AUDIT_SKIPPED.of({(): len(report.skipped)})
            yield names.AUDIT_TIMESTAMP.of({(): moment})


def _of_pools(controller: IpamController) -> Iterator[Metric]:
    view, counts = controller.shared.view, controller.shared.counts
    own = {key: each for key, each in counts.items() if (pool := view.pools.get(key)) and pool.layout}
    for metric, figures in (
        (names.POOL_SIZE, {key: _size_of(view.pools[key], each) for key, each in own.items()}),
        (names.POOL_FREE, {key: each.free for key, each in own.items()}),
        (names.POOL_USED, {key: each.used for key, each in counts.items()}),
        (names.POOL_HELD, {key: each.held for key, each in counts.items()}),
    ):
        yield metric.of({_labels(key): figure or 0 for key, figure in figures.items()})

    drained = {_labels(key): count for key in own if (count := view.pools[key].drained)}
    yield names.POOL_DRAINED.of(drained)

    tenants = [(view.pools[key], namespace) for key, namespace in view.records.by_tenant if key in view.pools]
    use = {(*_labels(pool.key), tenant): _held_by(controller, pool, tenant) for pool, tenant in tenants}
    yield names.NAMESPACE_USED.of(use)
    quotas = {_labels(key): pool.limits.max_per_namespace for key, pool in view.pools.items()}
    limited = {labels: most for labels, most in quotas.items() if most is not None}
    yield names.POOL_MAX_PER_NAMESPACE.of(limited)

    groups = list(view.groups or ())
    through = {(*_labels(group.key), each.kind, each.name): 0 for group in groups for each in group.pools} | Counter(
        (*_labels(key), claim.member.kind, claim.member.name)
        for key in view.claims.by_group
        for claim in view.claims.by_group[key]
        if claim.member and claim.address_name
    )
    yield names.GROUP_USED.of(through)

    waiting = dict.fromkeys(map(_labels, (*counts, *(each.key for each in groups))), 0) | {
        _labels(pool): sum(not (each.address_name or each.terminating) for each in view.claims.by_pool[pool])
        for pool in view.claims.by_pool
    }
    yield names.CLAIMS_WAITING.of(waiting)
    # Where a token has an address, the record of that address speaks for both.
    held = (record for record in controller.state.records if record.state.held and record.block == record.address)
    states = Counter((*_labels(each.pool), str(each.state)) for each in held)
    yield names.HELD_RECORDS.of(states)
    failures = {(*_labels(pool), error): count for (pool, error), count in controller.backend_failures.items()}
    yield names.BACKEND_ERRORS.of(failures)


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
    yield names.SHARES_GIVEN.of(shares)
    yield names.SHARES_GIVEN_ADDRESSES.of(addresses)


def _of_ranges(controller: SharedRangeController) -> Iterator[Metric]:
    stocks = {(stock.shared.name,): stock for stock in controller.stocks()}
    taking = {labels: stock for labels, stock in stocks.items() if stock.takes_shares}
    for metric, among, figure_of in (
        (names.RANGE_SHARES, stocks, lambda stock: stock.share_count),
        (names.RANGE_SIZE, stocks, lambda stock: stock.own.size),
        (names.RANGE_FREE, stocks, lambda stock: stock.free.size),
        (names.RANGE_CLAIMS_WAITING, stocks, lambda stock: stock.waiting),
        (names.RANGE_SPARE, taking, lambda stock: stock.spare),
        (names.RANGE_PARENT_REACHABLE, taking, _reaches_its_parent),
    ):
        yield metric.of({labels: figure_of(stock) for labels, stock in among.items()})
    growing = {_labels(pool.key): 1 for stock in taking.values() for pool in stock.pools}
    yield names.POOL_TAKES_SHARES.of(growing)


def _reaches_its_parent(stock: Stock) -> bool:
    return cut_off(stock) is None


def _held_by(controller: IpamController, pool: Pool, namespace: str) -> int:
    """Count anew, since a running count of every pool would cost each bind time and memory."""
    records = controller.shared.view.records.by_tenant[pool.key, namespace]
    used = (use.block for use in controller.state.uses.counted_for(namespace, pool))
    return pool.count(pool.holding((record.block for record in records if record.block), used))


def _labels(pool: PoolKey) -> tuple[str, ...]:
    return pool.kind, pool.namespace, pool.name
