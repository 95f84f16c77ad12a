"""All the objects of an installation, and the release that clusterctl reads."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from moorage.api import keys
from moorage.api.providers import INVENTORY, MOORAGE, PROVIDERS
from moorage.catalog import own_crds
from moorage.install import admission, monitoring, placeholders, rbac, workload
from moorage.install.parts import NEVER_PRUNED, PROVIDER, VERSION, Choices, Part, named, wanted
from moorage.kube.objects import NAMESPACES, Json


def all_parts(choices: Choices, pods: workload.Pods) -> Iterator[Part]:
    """Yield every object that may be installed. Moorage's own CRDs always are, so serving less never prunes one."""
    namespace = choices.namespace
    for each in own_crds():
        name, labels = each["metadata"]["name"], each["metadata"].get("labels", {})
        yield Part(each | {"metadata": named(name, labels=labels, annotations=NEVER_PRUNED)})
    for family, provider in PROVIDERS.items():
        for each in admission.definitions(provider, admission.Endpoint(namespace)):
            yield Part(each, (family,), displaces=family)
    yield from rbac.parts(namespace)
    yield from workload.parts(namespace, pods)
    yield from monitoring.parts(namespace, choices.monitoring_labels)
    yield from admission.parts(namespace)
    yield from placeholders.parts(namespace)


def components(choices: Choices) -> list[Json]:
    return [*_components_in_one_namespace(choices), *rbac.secrets_bindings(choices)]


def _components_in_one_namespace(choices: Choices) -> list[Json]:
    pods = workload.Pods(choices.image, workload.arguments(choices))
    return [NAMESPACES.manifest(named(choices.namespace)), *wanted(all_parts(choices, pods), choices)]


def inventory_entry(namespace: str) -> Json:
    """Return what `clusterctl init` would have stored, and `clusterctl move` looks for on its target."""
    metadata = named(PROVIDER, namespace, labels={keys.CLUSTERCTL: "", f"{keys.CLUSTERCTL}/core": "inventory"})
    return INVENTORY.manifest(metadata, providerName=MOORAGE, type="IPAMProvider", version=f"v{VERSION}")


def release(choices: Choices, contract: str) -> dict[str, str]:
    """Return the text of each file of a clusterctl release, by name."""
    major, minor = map(int, VERSION.split(".")[:2])
    metadata = {
        "apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3",
        "kind": "Metadata",
        "releaseSeries": [{"major": major, "minor": each, "contract": contract} for each in range(minor, -1, -1)],
    }
    files = {"ipam-components.yaml": _components_in_one_namespace(choices), "metadata.yaml": [metadata]}
    # clusterctl would put these into the provider's own namespace.
    if bindings := rbac.secrets_bindings(choices):
        files["secret-bindings.yaml"] = bindings
    return {name: as_yaml(documents) for name, documents in files.items()}


def as_yaml(documents: Iterable[Any]) -> str:
    # Through JSON, so that shared parts do not come out as aliases. Lines are not folded, for the chart's sake.
    plain = json.loads(json.dumps(list(documents)))
    return yaml.safe_dump_all(plain, sort_keys=False, explicit_start=True, width=2**16)
