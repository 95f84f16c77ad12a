"""Tells which cluster an object belongs to, so that it never gets another cluster's address."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from moorage.api import keys
from moorage.api.clusters import CLUSTERS, Cluster
from moorage.api.placeholders import FillError, Placeholder, is_of_cluster_api
from moorage.fill.objects import kind_of, name_of, text_at
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Json

_CLUSTER = CLUSTERS[0].group_kind
_FIELDS_BY_ENDING = {"Cluster": "infrastructureRef", "ControlPlane": "controlPlaneRef"}
"""The kinds of which a Cluster has one each, by how their names end, and the field that names it."""
_REFERENCES = (*_FIELDS_BY_ENDING.values(), "configRef")
_FOR_ONE_CLUSTER = re.compile(r"(Cluster|ControlPlane)(Template|Class)?$")
"""The kinds that have the endpoint. One of a ClusterClass would pass a placeholder on to each of its clusters."""
_USUAL_ENDING = re.compile(r"-(control-?plane|md-\d+|workers?)$")
_NAME = "its name"


class Member(NamedTuple):
    cluster: str
    """Empty if it has one, but nothing says which."""
    evidence: str


class Membership:
    """Knows the Clusters of one namespace: those that are stored, and those that are about to be."""

    def __init__(self, stored: Iterable[Cluster], manifests: Iterable[Json]) -> None:
        self._specs = {each.name: each.spec.to_json() if each.spec else {} for each in stored}
        parts = []
        for each in manifests:
            if kind_of(each) == _CLUSTER:
                self._specs[name_of(each)] = each.get("spec", {})
            elif member := _declared_by(each):
                parts.append((member.cluster, each.get("spec")))
        self._referrers: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for cluster, spec in (*self._specs.items(), *parts):
            for reference in _references_in(spec):
                self._referrers[reference].add(cluster)

    @classmethod
    async def read(cls, client: Client, namespace: str, manifests: Iterable[Json]) -> "Membership":
        stored: list[Cluster] = []
        with contextlib.suppress(errors.Refused):  # labels, names and the Clusters in the input still tell
            stored = (await client.list(await RestMapper(client).find(_CLUSTER, Cluster), namespace)).items
        return cls(stored, manifests)

    def cluster_of(self, manifest: Json) -> str:
        """Return the cluster of an object that must have one. If nothing says which, it has the object's name."""
        return next((each.cluster for each in self._stated(manifest)), name_of(manifest))

    def check(self, manifest: Json, placeholders: Iterable[Placeholder], *, is_partial: bool = False) -> list[str]:
        """Raise FillError if a placeholder names another cluster than the object's own.

        With `is_partial`, its Cluster may be in a batch that we cannot see, so a name alone only gives a warning.
        """
        warnings = []
        for placeholder in dict.fromkeys(placeholders):
            members = self._stated(manifest) or self._by_name(manifest, placeholder.cluster)
            for member in (each for each in members if each.cluster != placeholder.cluster):
                refusal = _refusal(manifest, placeholder, member)
                if not (is_partial and member.evidence == _NAME):
                    raise FillError(refusal)
                warnings.append(refusal)
        return warnings

    def _stated(self, manifest: Json) -> list[Member]:
        """Return the clusters that refer to the object, or else the one that it says it belongs to."""
        if kind_of(manifest) == _CLUSTER:
            return [Member(name_of(manifest), "")]
        referrers = sorted(self._referrers.get((kind_of(manifest).name, name_of(manifest)), ()))
        referred = [Member(each, "that cluster's reference to it") for each in referrers]
        return referred or list(filter(None, [_declared_by(manifest)]))

    def _by_name(self, manifest: Json, named: str) -> list[Member]:
        """Return the cluster that the object is named after, if there is one. `named` is the placeholder's."""
        kind, name = kind_of(manifest), name_of(manifest) or text_at(manifest, "metadata", "generateName").rstrip("-")
        is_cluster_apis, stem = is_of_cluster_api(kind.group), _USUAL_ENDING.sub("", name)
        ending = next((each for each in _FIELDS_BY_ENDING if is_cluster_apis and kind.name.endswith(each)), "")

        def has_another(cluster: str) -> bool:
            """Whether the Cluster refers to another object of this sort. This one is then not its own."""
            return bool(ending and text_at(self._specs.get(cluster), _FIELDS_BY_ENDING[ending], "name"))

        known = {*self._specs, named, *([stem] if is_cluster_apis and stem != name else [])}
        found = [each for each in known if _is_named_after(name, each) and not has_another(each)]
        if named in found:
            found = [each for each in found if named in each]
        if found:
            return [Member(max(sorted(found), key=len), _NAME)]
        if is_cluster_apis and _FOR_ONE_CLUSTER.search(kind.name):
            return [Member("" if has_another(stem) else stem, _NAME)]
        return []


def _declared_by(manifest: Json) -> Member | None:
    if label := text_at(manifest, "metadata", "labels", keys.CLUSTER_NAME):
        return Member(label, f"its label {keys.CLUSTER_NAME}")
    name = text_at(manifest, "spec", "clusterName")
    return Member(name, "its spec.clusterName") if name and is_of_cluster_api(kind_of(manifest).group) else None


def _references_in(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            if key in _REFERENCES:
                yield text_at(each, "kind"), text_at(each, "name")
            else:
                yield from _references_in(each)


def _is_named_after(name: str, cluster: str) -> bool:
    """Whether the cluster's name is a whole part of the name. `edge-md-0` is named after `edge`, but not `edge-2`."""
    return re.search(rf"(^|-){re.escape(cluster)}($|-(?!\d+(-|$)))", name) is not None


def _refusal(manifest: Json, placeholder: Placeholder, member: Member) -> str:
    named, place = placeholder.cluster, f"{kind_of(manifest).name} {name_of(manifest)!r}"
    steps = [f"Write {placeholder._replace(cluster=member.cluster)}"]
    if not member.cluster:
        place, steps = f"{place}, which no Cluster refers to", ["Apply its own Cluster first"]
    elif named.endswith(f".{member.cluster}"):
        return f"{placeholder} is not a placeholder of the cluster {member.cluster}; a placeholder must begin its name"
    elif member.evidence:
        place += f", which belongs to the cluster {member.cluster}, going by {member.evidence}"
    if member.evidence == _NAME:
        steps.append(f"If it does belong to {named}, label it {keys.CLUSTER_NAME}={named}")
    cause = f"{placeholder} names the cluster {named}, but is in {place}. Two clusters would share an address"
    return ". ".join([cause, *steps])
