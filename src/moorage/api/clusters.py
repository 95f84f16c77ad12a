"""The little that an address manager needs to know of a Cluster."""

from moorage.api.claims import Movable
from moorage.kube.objects import Model, Resource


class ClusterSpec(Model):
    paused: bool = False


class Cluster(Movable):
    spec: ClusterSpec | None = None

    @property
    def paused(self) -> bool:
        # Marking for a move wipes the annotations, a pause among them.
        return super().paused or self.marked or (self.spec is not None and self.spec.paused)


CLUSTERS = [Resource("cluster.x-k8s.io", version, "Cluster", "clusters", Cluster) for version in ("v1beta2", "v1beta1")]
