"""Finds the placeholder for an OpenStackCluster that has none, and whose provider would create a floating IP."""

import contextlib
from collections.abc import Sequence

import msgspec

from moorage.api import keys, openstack
from moorage.api.address_sets import CONTROL_PLANE_ENDPOINT, SETS
from moorage.api.placeholders import FillError, Placeholder
from moorage.api.set_templates import TEMPLATES
from moorage.files.yaml_text import without_nulls
from moorage.fill.membership import Membership
from moorage.fill.objects import kind_of, name_of, text_at
from moorage.kube.client import Client
from moorage.kube.objects import Json


def lacks_an_endpoint(manifest: Json) -> bool:
    return (spec := _spec_of(manifest)) is not None and spec.creates_floating_ip


async def endpoint_for(
    client: Client, namespace: str, manifest: Json, membership: Membership, warnings: list[str]
) -> Placeholder | None:
    """Return what to write into a manifest that lacks an endpoint, or add a warning if no entry has that role."""
    templates = (await client.list(TEMPLATES, namespace, skip=lambda _: None)).items
    entries = [(entry, each.name) for each in templates if not each.terminating for entry in each.endpoint_entries]
    subject = f"{openstack.CLUSTER.name} {name_of(manifest)!r}"
    if not entries:
        warnings.append(
            f"the provider will create the floating IP of {subject} itself, and can leak it. No entry of an "
            f"AddressSetTemplate in {namespace} has the role {CONTROL_PLANE_ENDPOINT}"
        )
        return None
    if entries[1:]:
        listed = " and ".join(f"{entry} of AddressSetTemplate {template}" for entry, template in entries[:2])
        raise FillError(f"the entries {listed} both have the role {CONTROL_PLANE_ENDPOINT}; take it off one")
    if not (cluster := membership.cluster_of(manifest)):
        raise FillError(
            f"nothing shows which cluster the {openstack.CLUSTER.name} is for; label it {keys.CLUSTER_NAME}"
        )
    return Placeholder(*entries[0], cluster)


async def endpoint_of_stored(
    client: Client, namespace: str, stored: Json, placeholder: Placeholder | None
) -> Placeholder | str:
    """Return what stands for a stored OpenStackCluster's floating IP. The provider lets none be added or removed."""
    address = (_spec_of(stored) or openstack.ClusterSpec()).floating_ip
    if placeholder and (address_set := await client.get(SETS, namespace, placeholder.set_name)):
        rendered = address_set.rendered.get(placeholder.entry)
        return placeholder if rendered and rendered.address == address else address
    return address


def path_in(manifest: Json) -> tuple[str, ...]:
    """Return where under `spec` the manifest takes the floating IP."""
    return openstack.floating_ip_path(text_at(manifest, "apiVersion"))


def with_value(content: Json, path: Sequence[str], value: str) -> Json:
    first, *rest = path
    return content | {first: with_value(content.get(first) or {}, rest, value) if rest else value}


def _spec_of(manifest: Json) -> openstack.ClusterSpec | None:
    """Return the spec of an OpenStackCluster. The API server will refuse one that cannot be read."""
    if kind_of(manifest) == openstack.CLUSTER:
        with contextlib.suppress(msgspec.ValidationError):
            return msgspec.convert(without_nulls(manifest.get("spec")), openstack.ClusterSpec)
    return None
