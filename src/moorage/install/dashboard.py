"""The Grafana dashboard."""

from collections.abc import Iterator
from typing import NamedTuple

from moorage.kube.objects import Json

_SOURCE = {"type": "prometheus", "uid": "$datasource"}
"""Without braces, since clusterctl would take `${…}` in a release for a variable of its own."""
_POOL = "{{pool_kind}} {{pool_namespace}}/{{pool}}"
_COLUMNS = 24


class _Panel(NamedTuple):
    title: str
    description: str
    query: str
    legend: str = ""
    unit: str = "short"
    is_bad_below: bool = False


def _per_pool(metric: str, more_labels: str = "") -> str:
    """Return a query that ignores the replica, so that a line outlasts a change of leader."""
    return f'max by (pool_kind, pool_namespace, pool{more_labels}) (moorage_{metric}{{pool=~"$pool"}})'


def _total(query: str) -> str:
    """Return a sum that is 0 when the operator reports nothing to add, and absent when it does not report at all."""
    return f"sum({query}) or 0 * max(moorage_working)"


def _bind_time(quantile: float) -> str:
    return f"histogram_quantile({quantile}, sum by (le, pool_kind) (rate(moorage_bind_duration_seconds_bucket[5m])))"


_FIGURES = [
    _Panel("Serving", "1 while a replica leads and can serve.", "max(moorage_working) or vector(0)", is_bad_below=True),
    _Panel("Claims waiting", "Ask moorage why about one.", _total(_per_pool("claims_waiting"))),
    _Panel(
        "Stranded addresses",
        "Their claims vanished unobserved. Run moorage doctor, then moorage repair.",
        _total('moorage_held_records{state="Stranded", pool=~"$pool"}'),
    ),
    _Panel(
        "Errors in the last audit",
        "moorage doctor names each, with the next step.",
        'sum(moorage_audit_findings{severity="error"}) or 0 * max(moorage_audit_timestamp_seconds)',
    ),
    _Panel(
        "Unreadable objects", "The operator's log names each.", "max(sum by (instance) (moorage_unreadable_objects))"
    ),
    _Panel("Restores of etcd", "As noticed by a running replica.", "max(moorage_etcd_restores_total)"),
]
_CHARTS = [
    _Panel(
        "How full each pool is",
        "The share that new claims cannot get, of what is not drained. Pools on an outside system have no size.",
        f"1 - {_per_pool('pool_free')} / "
        f"(({_per_pool('pool_size')} - {_per_pool('pool_drained')} or {_per_pool('pool_size')}) > 0)",
        _POOL,
        "percentunit",
    ),
    _Panel("Addresses that claims have", "By pool.", _per_pool("pool_used"), _POOL),
    _Panel("Claims with no address", "By the pool or group that they name.", _per_pool("claims_waiting"), _POOL),
    _Panel(
        "Held addresses",
        "Kept from other claims although no claim has them.",
        _per_pool("held_records", ", state"),
        _POOL + " {{state}}",
    ),
    _Panel(
        "How much of its quota each namespace has",
        "For pools with the annotation max-per-namespace.",
        f"{_per_pool('namespace_used', ', claim_namespace')} / ignoring (claim_namespace) group_left () "
        f"({_per_pool('pool_max_per_namespace')} > 0)",
        "{{claim_namespace}} in {{pool}}",
        "percentunit",
    ),
    _Panel(
        "Free addresses in shares",
        "What new claims can get in each SharedRange before this cluster needs another share.",
        "max by (shared_range) (moorage_shared_range_free)",
        "{{shared_range}}",
    ),
    _Panel(
        "Parents within reach",
        "1 while a SharedRange can ask its parent for a share. Its status says why it cannot.",
        "max by (shared_range) (moorage_shared_range_parent_reachable)",
        "{{shared_range}}",
    ),
    _Panel(
        "Shares that this cluster has",
        "By SharedRange.",
        "max by (shared_range) (moorage_shared_range_shares)",
        "{{shared_range}}",
    ),
    _Panel(
        "Addresses shared with other clusters",
        "By pool, and by the management cluster that has the shares.",
        _per_pool("shares_given_addresses", ", shared_with"),
        "{{shared_with}} in {{pool}}",
    ),
    _Panel(
        "Time to bind a claim",
        "The 95th percentile, from a claim's creation until it shows its address.",
        _bind_time(0.95),
        "{{pool_kind}}",
        "s",
    ),
    _Panel("Audit findings", "By code.", "max by (code, severity) (moorage_audit_findings)", "{{severity}} {{code}}"),
    _Panel("Work queues", "Objects that wait for a worker.", "max by (queue) (moorage_queue_depth)", "{{queue}}"),
    _Panel(
        "Failed requests to the API server",
        "By HTTP status. The status none means that no answer came.",
        "sum by (code) (rate(moorage_api_errors_total[5m]))",
        "{{code}}",
        "reqps",
    ),
    _Panel(
        "Failed calls to outside systems",
        "By pool and kind of error.",
        'sum by (pool_kind, pool_namespace, pool, error) (rate(moorage_backend_errors_total{pool=~"$pool"}[5m]))',
        _POOL + " {{error}}",
        "reqps",
    ),
    _Panel(
        "Memory",
        "The resident set of each replica.",
        "process_resident_memory_bytes and on (job, instance) moorage_leader",
        "{{instance}}",
        "bytes",
    ),
    _Panel("Leader", "1 on the replica that leads.", "max by (instance) (moorage_leader)", "{{instance}}"),
]


def dashboard() -> Json:
    panels = [*_laid_out(_FIGURES, "stat", 4, 4, 0), *_laid_out(_CHARTS, "timeseries", 12, 8, 4)]
    pools = {
        "name": "pool",
        "label": "Pool",
        "type": "query",
        "datasource": _SOURCE,
        "query": "label_values(moorage_claims_waiting, pool)",
        "refresh": 2,
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
        "current": {"text": "All", "value": "$__all"},
    }
    return {
        "uid": "moorage",
        "title": "Moorage",
        "tags": ["cluster-api", "ipam"],
        "schemaVersion": 39,
        "refresh": "1m",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [{"name": "datasource", "type": "datasource", "query": "prometheus"}, pools]},
        "panels": [{"id": number, **each} for number, each in enumerate(panels, 1)],
    }


def _laid_out(panels: list[_Panel], kind: str, width: int, height: int, top: int) -> Iterator[Json]:
    for number, panel in enumerate(panels):
        row, column = divmod(number, _COLUMNS // width)
        field: Json = {"unit": panel.unit, "min": 0}
        if is_figure := kind == "stat":
            at_zero, above = ("red", "green") if panel.is_bad_below else ("green", "red")
            steps = [{"color": at_zero, "value": None}, {"color": above, "value": 1}]
            field["thresholds"] = {"mode": "absolute", "steps": steps}
        yield {
            "type": kind,
            "title": panel.title,
            "description": panel.description,
            "gridPos": {"x": column * width, "y": top + row * height, "w": width, "h": height},
            "datasource": _SOURCE,
            "fieldConfig": {"defaults": field, "overrides": []},
            "targets": [{"refId": "A", "expr": panel.query, "legendFormat": panel.legend, "instant": is_figure}],
        }
