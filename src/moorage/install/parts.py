"""The names that an installation's objects share, and when each object is wanted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version

from moorage.api import keys
from moorage.api.providers import OWN_LABEL
from moorage.catalog import FAMILIES
from moorage.kube.objects import Json, KubeObject, Resource

NAME = "moorage"
NAMESPACE = "moorage-system"
PROVIDER = OWN_LABEL
LICENSE = "Apache-2.0"
VERSION = version("moorage")
IMAGE = f"localhost/{NAME}:{VERSION}"
"""The default image, which you build yourself. clusterctl takes only names that begin with a registry."""
USER_ID = 65532
SELECTOR = {keys.PROVIDER: PROVIDER, "control-plane": "controller-manager"}
NEVER_PRUNED = {
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
}
"""Annotations that keep these tools from deleting a CRD that leaves their manifests, and every pool with it."""


@dataclass(frozen=True)
class Choices:
    namespace: str = NAMESPACE
    image: str = IMAGE
    serve: tuple[str, ...] = ()
    """The families to serve. Empty for all."""
    beside: tuple[str, ...] = ()
    monitoring: bool = False
    monitoring_labels: Mapping[str, str] = field(default_factory=lambda: {"release": "kube-prometheus-stack"})
    """That chart's Prometheus reads only the objects that are labelled with the name of its release."""
    secret_namespaces: tuple[str, ...] | None = ()
    """Where the operator gets rights on Secrets. None for everywhere."""
    extra_args: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    manifest: Json
    families: tuple[str, ...] = ()
    """The families that need the object. With none, it is always installed."""
    displaces: str | None = None
    """The provider whose own object it would overwrite or contend with."""
    is_monitoring: bool = False
    """Whether it is installed only with `--monitoring`."""
    is_for_every_secret: bool = False
    """Whether it is installed only with `--secret-namespaces all`."""
    optional_rules: tuple["Part", ...] = ()
    """For a role, further rules that each have conditions of their own."""

    def is_wanted(self, choices: Choices) -> bool:
        served = not self.families or any(each in (choices.serve or FAMILIES) for each in self.families)
        is_granted = choices.secret_namespaces is None or not self.is_for_every_secret
        is_left_out = self.displaces in choices.beside or (self.is_monitoring and not choices.monitoring)
        return served and is_granted and not is_left_out


def wanted(parts: Iterable[Part], choices: Choices) -> list[Json]:
    """Return the manifests of the parts that go with these choices."""
    found = []
    for part in (each for each in parts if each.is_wanted(choices)):
        rules = wanted(part.optional_rules, choices)
        found.append(part.manifest | {"rules": [*part.manifest["rules"], *rules]} if rules else part.manifest)
    return found


def kind(api_version: str, name: str, *, namespaced: bool = True) -> Resource[KubeObject]:
    group, _, at = api_version.rpartition("/")
    plural = f"{name[:-1]}ies" if name.endswith("Policy") else f"{name}s"
    return Resource(group, at, name, plural.lower(), KubeObject, namespaced)


def named(name: str, namespace: str = "", **more: Json) -> Json:
    place = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return place | more | {"labels": {keys.PROVIDER: PROVIDER} | more.get("labels", {})}
