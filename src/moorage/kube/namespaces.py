"""Namespaces, with what Kubernetes says of their deletion."""

from moorage.kube.conditions import Condition
from moorage.kube.objects import KubeObject, Model, Resource


class NamespaceStatus(Model):
    conditions: tuple[Condition, ...] = ()


class Namespace(KubeObject):
    status: NamespaceStatus | None = None

    def waits_for_a_secret_with(self, finalizer: str) -> bool:
        """Whether its deletion waits for a Secret, and for this finalizer. It takes no right on Secrets to tell."""
        has_secrets = "secrets." in self._words_of("NamespaceContentRemaining")
        return has_secrets and finalizer in self._words_of("NamespaceFinalizersRemaining")

    def _words_of(self, condition_type: str) -> list[str]:
        for condition in self.status.conditions if self.status else ():
            if condition.type == condition_type and condition.status == "True":
                return (condition.message or "").split()
        return []


NAMESPACES_WITH_STATUS = Resource("", "v1", "Namespace", "namespaces", Namespace, namespaced=False)
