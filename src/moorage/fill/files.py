"""Fills files of manifests, as `moorage fill` does."""

from collections.abc import Sequence
from typing import NamedTuple

from moorage.api.placeholders import filled_field
from moorage.fill import stored
from moorage.fill.endpoint import endpoint_for, endpoint_of_stored, lacks_an_endpoint, path_in
from moorage.fill.membership import Membership
from moorage.fill.objects import Mention, Replaces, kind_of, name_of, shapes_a_cluster, text_at
from moorage.fill.sets import Answer, Resolver
from moorage.fill.text import Manifest, ManifestFile, joined
from moorage.fill.wanted import Terms
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Json, KubeObject, can_name_an_object

_FORBIDDEN: Json = {}


class Filled(NamedTuple):
    text: str
    answer: Answer


def needs_a_cluster(files: Sequence[ManifestFile]) -> bool:
    return any(each.mentions or lacks_an_endpoint(each.fields) for file in files for each in file.manifests)


async def fill_files(client: Client, files: Sequence[ManifestFile], terms: Terms) -> Filled:
    """Return the files as one stream, with an address for each placeholder. Raise a Failure if any cannot have one."""
    cluster, warnings = _Cluster(client, [each for file in files for each in file.manifests]), list[str]()
    files = [await _with_endpoints(cluster, file, warnings) for file in files]
    mentions: list[Mention] = []
    updates: list[tuple[Manifest, str, Json]] = []
    for file in files:
        for manifest in (each for each in file.manifests if each.mentions):
            membership = await cluster.membership(manifest.namespace)
            with file.blaming(manifest.node):
                membership.check(manifest.fields, (each.placeholder for each in manifest.mentions))
            field = filled_field(kind_of(manifest.fields))
            old = await cluster.stored(manifest) if field else None
            if field and old:
                updates.append((manifest, field, old))
            is_unknown = old is _FORBIDDEN and shapes_a_cluster(manifest.fields)
            replaces = Replaces.PERHAPS_AN_ADDRESS if is_unknown else Replaces.NOTHING
            mentions += [each._replace(replaces=replaces) for each in manifest.mentions]

    async with Resolver(client, terms).resolving(mentions) as answer:
        for manifest, field, old in updates:
            value_of, clusters = answer.within(manifest.namespace), answer.clusters[manifest.namespace]
            stored.require_same_addresses(manifest.fields.get(field), old, field, value_of, clusters)
        answer.warnings += warnings
        return Filled(joined([each.filled(answer.within) for each in files]), answer)


async def _with_endpoints(cluster: "_Cluster", file: ManifestFile, warnings: list[str]) -> ManifestFile:
    """Return the file with a placeholder in each new OpenStackCluster. One that is stored keeps what it has."""
    added = {}
    for manifest in (each for each in file.manifests if lacks_an_endpoint(each.fields)):
        namespace, old = manifest.namespace, await cluster.stored(manifest)
        membership, said = await cluster.membership(namespace), [] if old else warnings
        with file.blaming(manifest.node):
            placeholder = await endpoint_for(cluster.client, namespace, manifest.fields, membership, said)
        value = await endpoint_of_stored(cluster.client, namespace, old, placeholder) if old else placeholder
        if value:
            added[manifest.node] = ("spec", *path_in(manifest.fields)), str(value)
    return file.with_fields(added) if added else file


class _Cluster:
    """Reads what the management cluster has for the input."""

    def __init__(self, client: Client, manifests: list[Manifest]) -> None:
        self.client, self._manifests, self._mapper = client, manifests, RestMapper(client)
        self._memberships: dict[str, Membership] = {}

    async def membership(self, namespace: str) -> Membership:
        if namespace not in self._memberships:
            here = (each.fields for each in self._manifests if each.namespace == namespace)
            self._memberships[namespace] = await Membership.read(self.client, namespace, here)
        return self._memberships[namespace]

    async def stored(self, manifest: Manifest) -> Json | None:
        """Return the stored object, at the manifest's version. It is empty if this account may not read it."""
        kind, name = kind_of(manifest.fields), name_of(manifest.fields)
        version = text_at(manifest.fields, "apiVersion").rpartition("/")[2]
        if not can_name_an_object(name):
            return None
        try:
            resource = await self._mapper.find(kind, KubeObject, [version])
            return await self.client.read(resource.path(manifest.namespace, name), Json)
        except (errors.NotFound, errors.UnknownKind):
            return None
        except errors.Refused:
            return _FORBIDDEN
