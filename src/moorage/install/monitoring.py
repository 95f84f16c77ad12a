"""Where Prometheus finds the metrics, the alerts on them, and where Grafana finds the dashboard."""

import json
from collections.abc import Iterator, Mapping

from moorage.install import rbac
from moorage.install.admission import SERVICES
from moorage.install.dashboard import dashboard
from moorage.install.parts import NAME, SELECTOR, Part, kind, named
from moorage.kube.objects import Json
from moorage.kube.secrets import SECRETS

MONITORS = kind("monitoring.coreos.com/v1", "ServiceMonitor")
RULES = kind("monitoring.coreos.com/v1", "PrometheusRule")
CONFIG_MAPS = kind("v1", "ConfigMap")

_POOL = "{{ $labels.pool_kind }} {{ $labels.pool_namespace }}/{{ $labels.pool }}"


def _steady(selector: str) -> str:
    """Return a query that ignores the replica, so an alert outlasts a change of leader. Other labels are kept."""
    return f"max without (instance, pod) (moorage_{selector})"


def _alert(name: str, expression: str, lasting: str, severity: str, summary: str) -> Json:
    return {
        "alert": f"Moorage{name}",
        "expr": expression,
        "for": lasting,
        "labels": {"severity": severity},
        "annotations": {"summary": summary},
    }


def _over_time(extreme: str, selector: str) -> str:
    return f"{extreme} without (instance, pod) ({extreme}_over_time(moorage_{selector}))"


def _days_left() -> str:
    """Return a query for the days until a pool is full at the past week's pace, if they are few and the pace lasts.

    The most that was free in six hours hides a rollout. A pace lasts if both parts of the week had some of it, or
    the week before had. So one step down does not, whether it is a first fill, a new cluster or a reservation.
    """
    now = _over_time("max", "pool_free[6h]")
    midweek, week, fortnight = (_over_time("max", f"pool_free[6h] offset {days}d") for days in (3, 7, 14))
    all_week = f"{now} < 7 * ({midweek} - {now}) and {now} < 7 * ({week} - {midweek})"
    is_shrinking = f"{_over_time('max', 'pool_drained[2w]')} > {_over_time('min', 'pool_drained[2w]')}"
    return "\n".join(
        [
            # The alert waits for one of these days.
            f"floor(7 * {now} / ({week} - {now} > 0)) < 15",
            f"and ({all_week} or {now} < 3 * ({fortnight} - {week}))",
            f"and {_over_time('max', 'pool_free[15m]')} > 0",
            f"unless {is_shrinking}",
            f"unless {_over_time('max', 'pool_takes_shares[15m]')}",
        ]
    )


_IN_SERVICE = f"({_steady('pool_size')} - {_steady('pool_drained')} or {_steady('pool_size')})"
_RANGE = "SharedRange {{ $labels.shared_range }}"
_RANGE_IS_LOW = f"{_steady('shared_range_free')} < {_steady('shared_range_spare')}"
_ALERTS = [
    _alert(
        "PoolRunningOut",
        f"{_steady('pool_free')} <= 0.1 * ({_IN_SERVICE} > 1) unless {_steady('pool_takes_shares')}",
        "15m",
        "warning",
        f"{_POOL} has {{{{ $value }}}} addresses free. Add addresses, or free some.",
    ),
    _alert(
        "PoolFullInTwoWeeks",
        _days_left(),
        "1d",
        "warning",
        f"{_POOL} will be full in about {{{{ $value }}}} days. moorage pools --by-cluster shows who has its addresses.",
    ),
    _alert(
        "RangeLowAndCutOff",
        f"{_RANGE_IS_LOW} and {_steady('shared_range_parent_reachable')} == 0",
        "5m",
        "critical",
        f"{_RANGE} has {{{{ $value }}}} addresses free, and cannot reach its parent for more. Its status says why.",
    ),
    _alert(
        "RangeLow",
        f"{_RANGE_IS_LOW} and {_steady('shared_range_parent_reachable')} == 1",
        "15m",
        "warning",
        f"{_RANGE} has {{{{ $value }}}} addresses free, and its parent gives it no more. Its status says why.",
    ),
    _alert(
        "ClaimsWaiting",
        _steady("claims_waiting") + " > 0",
        "15m",
        "warning",
        f"{{{{ $value }}}} claims wait for {_POOL}. The status of each says why.",
    ),
    _alert(
        "AddressesStranded",
        _steady('held_records{state="Stranded"}') + " > 0",
        "30m",
        "warning",
        f"{_POOL} holds {{{{ $value }}}} addresses whose claims vanished. Run moorage doctor, then repair.",
    ),
    _alert(
        "AddressConflict",
        _steady('audit_findings{code=~"DuplicateAddress|BindingMismatch"}') + " > 0",
        "0m",
        "critical",
        "{{ $value }} addresses are in conflict ({{ $labels.code }}). moorage doctor names the holders.",
    ),
    _alert(
        "RenderedWithoutClaim",
        _steady('audit_findings{code="RenderedWithoutClaim"}') + " > 0",
        "0m",
        "critical",
        "{{ $value }} addresses are on machines that do not hold them. Run moorage doctor, then repair.",
    ),
    _alert(
        "KindsUnserved",
        _steady('standing_aside{provider_runs="false"}') + " > 0",
        "15m",
        "warning",
        "Nobody serves the {{ $labels.family }} kinds. Start their provider, or run moorage takeover.",
    ),
    _alert(
        "SecretsRefused",
        _steady("secrets_refused") + " > 0",
        "15m",
        "warning",
        "Moorage needs the Secrets of {{ $labels.secret_namespace }}, and may not read them. "
        "moorage doctor gives the command that grants them.",
    ),
    _alert(
        "NotWorking",
        _steady("working") + " == 0 or absent(moorage_working)",
        "10m",
        "critical",
        "No replica of Moorage is serving claims. Read the log of its pods.",
    ),
]
RULE_FILE = {"groups": [{"name": NAME, "rules": _ALERTS}]}


def parts(namespace: str, labels: Mapping[str, str]) -> Iterator[Part]:
    name, of_service = f"{NAME}-metrics", {"app.kubernetes.io/name": f"{NAME}-metrics"}
    service = {"selector": SELECTOR, "ports": [{"name": "metrics", "port": 8443, "targetPort": "metrics"}]}
    yield Part(SERVICES.manifest(named(name, namespace, labels=of_service), spec=service))
    # Each replica signs its own certificate, which Prometheus cannot verify. So it is given a token that opens no more.
    endpoint = {
        "port": "metrics",
        "scheme": "https",
        "authorization": {"credentials": {"name": name, "key": "token"}},
        "tlsConfig": {"insecureSkipVerify": True},
    }
    monitor = {"selector": {"matchLabels": of_service}, "endpoints": [endpoint]}
    token = named(name, namespace, annotations={"kubernetes.io/service-account.name": name})
    board = named(f"{NAME}-dashboard", namespace, labels={"grafana_dashboard": "1"})
    for each in (
        rbac.ACCOUNTS.manifest(named(name, namespace), automountServiceAccountToken=False),
        SECRETS.manifest(token, type="kubernetes.io/service-account-token"),
        # The first release told users to make a binding of their own, which may have the role's name.
        rbac.binding(f"{NAME}-metrics-reader", rbac.CLUSTER_ROLES, name, namespace) | {"metadata": named(name)},
        MONITORS.manifest(named(NAME, namespace), spec=monitor),
        RULES.manifest(named(NAME, namespace), spec=RULE_FILE),
        CONFIG_MAPS.manifest(board, data={f"{NAME}.json": json.dumps(dashboard())}),
    ):
        metadata = each["metadata"]
        yield Part(each | {"metadata": metadata | {"labels": {**labels, **metadata["labels"]}}}, is_monitoring=True)
