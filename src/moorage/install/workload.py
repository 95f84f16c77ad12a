"""The operator's pods."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from moorage.install.admission import SECRET
from moorage.install.parts import IMAGE, NAME, SELECTOR, USER_ID, Choices, Part, kind, named
from moorage.kube.objects import Json
from moorage.kube.workloads import DEPLOYMENTS
from moorage.manager.servers import CERTIFICATES
from moorage.runtime.state_folder import SYSTEM_STATE_DIR

BUDGETS = kind("policy/v1", "PodDisruptionBudget")
DEPLOYMENT = f"{NAME}-controller-manager"

_PORTS = {"webhooks": 9443, "health": 9440, "metrics": 8443}
ARGUMENTS = (
    "--leader-elect",
    f"--webhook-port={_PORTS['webhooks']}",
    f"--webhook-cert-dir={CERTIFICATES}",
    f"--health-addr=:{_PORTS['health']}",
    f"--diagnostics-address=:{_PORTS['metrics']}",
    f"--state-dir={SYSTEM_STATE_DIR}",
    "--logging-format=json",
    "--shutdown-delay=5s",
)
_RESOURCES = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "1Gi"}}
_ANNOTATIONS = {"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": "state"}
"""The state file does not keep a node from being scaled down. A new pod writes it again."""
_TOLERATIONS = [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]


@dataclass(frozen=True)
class Pods:
    """The settings of the operator's pods. The chart has a value for each, and puts a template in its place."""

    image: Any = IMAGE
    args: Any = ARGUMENTS
    replicas: Any = 2
    resources: Any = field(default_factory=lambda: _RESOURCES)
    tolerations: Any = field(default_factory=lambda: _TOLERATIONS)
    node_selector: Any = field(default_factory=dict)
    image_pull_secrets: Any = ()
    env: Any = ()
    affinity: Any = field(default_factory=dict)
    priority_class_name: Any = ""
    pod_annotations: Any = field(default_factory=lambda: _ANNOTATIONS)


def arguments(choices: Choices) -> list[str]:
    # A list gets RoleBindings, and is no limit on the operator, so that a later binding needs no new pods.
    variables = [name for name in choices.secret_namespaces or () if "$" in name]
    lists = {"serve": choices.serve, "beside": choices.beside, "secret-namespaces": variables}
    chosen = (f"--{flag}={','.join(names)}" for flag, names in lists.items() if names)
    return [*ARGUMENTS, *chosen, *choices.extra_args]


def parts(namespace: str, pods: Pods) -> Iterator[Part]:
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": SELECTOR}}
    pod = {
        "serviceAccountName": NAME,
        "containers": [_without_empty(_container(pods))],
        # A container's first process would lose a SIGTERM that comes before Python can set a handler.
        "shareProcessNamespace": True,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER_ID,
            "runAsGroup": USER_ID,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "volumes": [
            {"name": "tmp", "emptyDir": {"medium": "Memory", "sizeLimit": "16Mi"}},
            # On the node's disk, so that it outlasts a reboot. A size limit would be enforced by an eviction.
            {"name": "state", "emptyDir": {}},
            {"name": "certificate", "secret": {"secretName": SECRET}},
        ],
        "topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway", **apart}],
        "tolerations": pods.tolerations,
        "nodeSelector": pods.node_selector,
        "imagePullSecrets": pods.image_pull_secrets,
        "affinity": pods.affinity,
        "priorityClassName": pods.priority_class_name,
    }
    metadata = {"labels": SELECTOR, "annotations": pods.pod_annotations}
    spec = {
        "replicas": pods.replicas,
        "selector": {"matchLabels": SELECTOR},
        "template": {"metadata": _without_empty(metadata), "spec": _without_empty(pod)},
    }
    yield Part(DEPLOYMENTS.manifest(named(DEPLOYMENT, namespace, labels=SELECTOR), spec=spec))
    budget = {"maxUnavailable": 1, "selector": {"matchLabels": SELECTOR}}
    yield Part(BUDGETS.manifest(named(DEPLOYMENT, namespace), spec=budget))


def _without_empty(fields: Json) -> Json:
    return {name: each for name, each in fields.items() if each}


def _container(pods: Pods) -> Json:
    def probe(path: str, period: int, failures: int) -> Json:
        timing = {"periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": failures}
        return {"httpGet": {"path": path, "port": "health"}, **timing}

    return {
        "name": "manager",  # clusterctl looks for this name
        "image": pods.image,
        "command": [NAME, "run"],
        "args": pods.args,
        "env": pods.env,
        "ports": [{"name": name, "containerPort": port} for name, port in _PORTS.items()],
        "resources": pods.resources,
        "readinessProbe": probe("/readyz", 5, 3),
        "livenessProbe": probe("/healthz", 15, 6),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [
            {"name": "tmp", "mountPath": "/tmp"},
            {"name": "state", "mountPath": SYSTEM_STATE_DIR},
            {"name": "certificate", "mountPath": str(CERTIFICATES), "readOnly": True},
        ],
    }
