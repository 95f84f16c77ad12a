"""The spec of a RemotePool."""

import re
from typing import Annotated

from msgspec import Meta

from moorage.api.references import PoolKey
from moorage.backends.interface import Spec

_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


class SecretRef(Spec):
    name: Annotated[str, Meta(description="A Secret in the pool's namespace, with the key kubeconfig or value.")]


class PoolRef(Spec):
    api_group: str
    kind: str
    name: str


class RemoteSpec(Spec):
    """A pool of the addresses of a pool in another cluster."""

    credentials_ref: SecretRef
    namespace: Annotated[str, Meta(description="Where its claims are made, in the other cluster.")]
    pool_ref: Annotated[
        PoolRef, Meta(description="The pool or group that those claims name. A prefix pool gives only blocks.")
    ]

    @property
    def pool(self) -> PoolKey:
        return PoolKey.seen_from(self.namespace, self.pool_ref.api_group, self.pool_ref.kind, self.pool_ref.name)

    def faults(self) -> list[str]:
        faults = []
        if not _NAMESPACE.fullmatch(self.namespace):
            faults.append(f"spec.namespace: {self.namespace!r} is not the name of a namespace")
        required = {
            "credentialsRef.name": self.credentials_ref.name,
            "poolRef.apiGroup": self.pool_ref.api_group,
            "poolRef.kind": self.pool_ref.kind,
            "poolRef.name": self.pool_ref.name,
        }
        return faults + [f"spec.{name}: must not be empty" for name, value in required.items() if not value]
