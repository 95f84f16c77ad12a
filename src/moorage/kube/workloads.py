"""Deployments and pods, as far as they tell whether a controller runs."""

from moorage.kube.objects import KubeObject, Model, Resource


class Container(Model):
    args: tuple[str, ...] = ()


class PodSpec(Model):
    containers: tuple[Container, ...] = ()
    service_account_name: str = "default"
    termination_grace_period_seconds: int = 30


class PodTemplate(Model):
    spec: PodSpec


class PodSelector(Model):
    match_labels: dict[str, str] = {}


class DeploymentSpec(Model):
    selector: PodSelector
    template: PodTemplate
    replicas: int = 1


class DeploymentStatus(Model):
    replicas: int = 0
    """Leaves out pods that have been told to stop."""
    available_replicas: int = 0


class Deployment(KubeObject):
    spec: DeploymentSpec
    status: DeploymentStatus

    @property
    def runs(self) -> bool:
        """Whether it has a pod, or is about to."""
        return bool(self.spec.replicas or self.status.replicas)

    def __str__(self) -> str:
        return f"Deployment {self.namespace}/{self.name}"


class PodStatus(Model):
    phase: str = ""


class Pod(KubeObject):
    status: PodStatus

    @property
    def has_ended(self) -> bool:
        """Whether its containers have stopped for good. An evicted pod outlasts its Deployment's last replica."""
        return self.status.phase in ("Failed", "Succeeded")


DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", Deployment)
PODS = Resource("", "v1", "Pod", "pods", Pod)
