"""MachineDeployments and control planes: how many machines they add while they replace their machines."""

import contextlib
from typing import Annotated, Any

import msgspec

from moorage.api import keys
from moorage.api.clusters import Machine
from moorage.api.meta import Movable
from moorage.kube.objects import Kind, Model

DEPLOYMENT = Kind(keys.CLUSTER_API, "MachineDeployment")
_DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name"
_CONTROL_PLANES = "controlplane.cluster.x-k8s.io"


class RollingUpdate(Model):
    max_surge: int | str = 1


class Strategy(Model):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate | None = None


class Rollout(Model):
    strategy: Strategy | None = None


class GroupSpec(Model):
    replicas: Annotated[int, msgspec.Meta(ge=0)] | None = None
    rollout: Rollout | None = None
    """At v1beta2."""
    strategy: Strategy | None = None
    """Of a MachineDeployment at v1beta1."""
    rollout_strategy: Strategy | None = None
    """Of a control plane at v1beta1."""
    update_strategy: Any = None
    """Of k0smotron's control plane. Another provider's may have any shape."""
    upgrade_strategy: Any = None
    """Of MicroK8s's."""


class MachineGroup(Movable):
    """A MachineDeployment, or any provider's control plane."""

    spec: GroupSpec = msgspec.field(default_factory=GroupSpec)

    def surge(self, kind: Kind, replicas: int) -> int:
        """Return how many machines a rollout adds to so many. Percentages round up. An update in place adds none."""
        spec, is_highly_available = self.spec, replicas >= 3
        if kind.name == "K0sControlPlane":
            by_name = {"Recreate": True, "RecreateDeleteFirst": not is_highly_available}
            return min(replicas, int(by_name.get(str(spec.update_strategy), False)))
        if kind.name == "MicroK8sControlPlane":
            by_name = {"RollingUpgrade": True, "InPlaceUpgrade": False}
            return min(replicas, int(by_name.get(str(spec.upgrade_strategy), is_highly_available)))
        strategy = (spec.rollout and spec.rollout.strategy) or spec.strategy or spec.rollout_strategy or Strategy()
        text = str((strategy.rolling_update or RollingUpdate()).max_surge)
        with contextlib.suppress(ValueError):
            number = -(-int(text[:-1]) * replicas // 100) if text.endswith("%") else int(text)
            return min(number, replicas) if strategy.type == "RollingUpdate" else 0
        return 0


def is_a_machine_group(kind: Kind) -> bool:
    return kind == DEPLOYMENT or (kind.group == _CONTROL_PLANES and kind.name.endswith("ControlPlane"))


def group_of(machine: Machine) -> tuple[Kind, str] | None:
    """Return the kind and name of what rolls the Machine out, as far as the Machine itself shows it."""
    if name := machine.metadata.labels.get(_DEPLOYMENT_NAME):
        return DEPLOYMENT, name
    owners = machine.metadata.owner_references
    return next(((each.group_kind, each.name) for each in owners if is_a_machine_group(each.group_kind)), None)
