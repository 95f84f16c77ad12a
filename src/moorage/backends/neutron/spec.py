"""The spec of a NeutronFloatingIPPool, which is that of an OpenStackFloatingIPPool.

The kind has a name of its own, because the OpenStack provider's controller for its pools cannot be switched off.
"""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from moorage.backends.interface import Spec


class IdentityRef(Spec):
    name: Annotated[str, Meta(description="A Secret in the pool's namespace, with clouds.yaml and perhaps cacert.")]
    cloud_name: Annotated[str, Meta(description="The entry under clouds.")]
    region: Annotated[str, Meta(description="Overrides the entry's region.")] = ""
    type: Literal["Secret"] = "Secret"


class NetworkFilter(Spec):
    name: str = ""
    description: str = ""
    project_id: str = msgspec.field(default="", name="projectID")
    tags: tuple[str, ...] = ()
    tags_any: tuple[str, ...] = ()
    not_tags: tuple[str, ...] = ()
    not_tags_any: tuple[str, ...] = ()


class NetworkChoice(Spec):
    id: str = ""
    filter: NetworkFilter | None = None


class NeutronSpec(Spec):
    """A pool of floating IPs in one OpenStack project."""

    identity_ref: IdentityRef
    network: Annotated[
        NetworkChoice | None, Meta(description="By id or by filter. Default: the only external network.")
    ] = msgspec.field(default=None, name="floatingIPNetwork")
    preallocated: Annotated[
        tuple[str, ...],
        Meta(
            description="Existing floating IPs, used first and in order, and never deleted. One on a port is skipped."
        ),
    ] = msgspec.field(default=(), name="preAllocatedFloatingIPs")
    max_ips: Annotated[
        int | None,
        Meta(
            description="None is created while this many are claimed. Pre-allocated ones and spares are still given.",
            extra_json_schema={"minimum": 0},
        ),
    ] = msgspec.field(default=None, name="maxIPs")
    reclaim_policy: Annotated[
        Literal["Delete", "Retain"], Meta(description="Retain keeps a released floating IP for later claims.")
    ] = "Delete"
