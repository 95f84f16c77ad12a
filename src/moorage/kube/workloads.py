"""Deployments, as far as they tell whether a controller runs."""

from moorage.kube.objects import KubeObject, Model, Resource


class PodSpec(Model):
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
        """Or is about to."""
        return bool(self.spec.replicas or self.status.replicas)

    def __str__(self) -> str:
        return f"Deployment {self.namespace}/{self.name}"


DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", Deployment)
PODS = Resource("", "v1", "Pod", "pods", KubeObject)
