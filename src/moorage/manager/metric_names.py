"""The name, labels and meaning of each metric. `make docs` copies them into the manual."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

POOL = ("pool_kind", "pool_namespace", "pool")
"""Prometheus keeps the label `namespace` for the pod's."""
_RANGE = ("shared_range",)


class Definition(NamedTuple):
    name: str
    about: str
    labels: tuple[str, ...] = ()

    def of(self, samples: Mapping[Any, float]) -> Metric:
        """Return a gauge with these samples, by the values of their labels. A name in `_total` makes a counter."""
        kind = CounterMetricFamily if self.name.endswith("_total") else GaugeMetricFamily
        family = kind(self.name, self.about, labels=self.labels)
        for values, figure in samples.items():
            family.add_metric(values, figure)
        return family


# In each replica.
LEADER = Definition("moorage_leader", "1 if this replica leads.")
WORKING = Definition("moorage_working", "1 if this replica leads and can serve.")
ETCD_RESTORES = Definition("moorage_etcd_restores_total", "Restores of etcd that this replica has noticed.")
STATE_FILE_FAILING = Definition("moorage_state_file_failing", "1 while this replica cannot write its state file.")
STANDING_ASIDE = Definition(
    "moorage_standing_aside", "1 for each family that is left to another provider.", ("family", "provider_runs")
)
QUEUE_DEPTH = Definition("moorage_queue_depth", "Objects that wait for a worker.", ("queue",))
UNREADABLE_OBJECTS = Definition(
    "moorage_unreadable_objects",
    "Objects that cannot be handled. They keep their addresses, and the log names them.",
    ("resource",),
)
SECRETS_REFUSED = Definition(
    "moorage_secrets_refused",
    "1 for each namespace whose Secrets the operator needs, and may not list.",
    ("secret_namespace",),
)
API_ERRORS = Definition(
    "moorage_api_errors_total",
    "Failed requests to the API server, except 404, 409 and 410. The code none means no answer.",
    ("code",),
)

# On pools.
POOL_SIZE = Definition("moorage_pool_size", "What a valid pool with its own range can give in this cluster.", POOL)
POOL_FREE = Definition("moorage_pool_free", "How much of the size new claims can get.", POOL)
POOL_USED = Definition("moorage_pool_used", "Addresses that claims have.", POOL)
POOL_HELD = Definition("moorage_pool_held", "Addresses that are held with no claim.", POOL)
POOL_DRAINED = Definition("moorage_pool_drained", "How much of the size is being drained, if any is.", POOL)
NAMESPACE_USED = Definition(
    "moorage_namespace_used", "What a namespace has, as a quota counts it.", (*POOL, "claim_namespace")
)
POOL_MAX_PER_NAMESPACE = Definition("moorage_pool_max_per_namespace", "The pool's quota, if it has one.", POOL)
GROUP_USED = Definition(
    "moorage_group_used", "Claims that a member serves through a pool group.", (*POOL, "member_kind", "member")
)
CLAIMS_WAITING = Definition("moorage_claims_waiting", "Claims on a pool or group that have no address yet.", POOL)
HELD_RECORDS = Definition(
    "moorage_held_records", "Held addresses and tokens, also of pools that are gone.", (*POOL, "state")
)
BIND_DURATION = Definition(
    "moorage_bind_duration_seconds", "A histogram of the time from a claim's creation to its address.", ("pool_kind",)
)
BACKEND_ERRORS = Definition("moorage_backend_errors_total", "Failed calls to an outside system.", (*POOL, "error"))

# On shares.
SHARES_GIVEN = Definition("moorage_shares_given", "Shares that other management clusters have.", (*POOL, "shared_with"))
SHARES_GIVEN_ADDRESSES = Definition(
    "moorage_shares_given_addresses", "The addresses in other clusters' shares.", (*POOL, "shared_with")
)
POOL_TAKES_SHARES = Definition("moorage_pool_takes_shares", "1 if the pool's SharedRange has a parent.", POOL)
RANGE_SHARES = Definition("moorage_shared_range_shares", "Shares that this cluster gives from.", _RANGE)
RANGE_SIZE = Definition("moorage_shared_range_size", "Addresses that this cluster may give.", _RANGE)
RANGE_FREE = Definition("moorage_shared_range_free", "Addresses that new claims can get.", _RANGE)
RANGE_CLAIMS_WAITING = Definition("moorage_shared_range_claims_waiting", "Claims that wait for a share.", _RANGE)
RANGE_SPARE = Definition("moorage_shared_range_spare", "Free addresses that are to be kept ready.", _RANGE)
RANGE_PARENT_REACHABLE = Definition(
    "moorage_shared_range_parent_reachable", "0 while the parent cannot be used.", _RANGE
)

# On the audit.
AUDIT_FINDINGS = Definition("moorage_audit_findings", "What the last audit found.", ("code", "severity"))
AUDIT_SKIPPED = Definition("moorage_audit_skipped", "Remarks on what the audit could not check.")
AUDIT_TIMESTAMP = Definition("moorage_audit_timestamp_seconds", "When the last audit ended.")
