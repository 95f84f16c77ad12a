import json
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from moorage.api.cluster_api import VERSIONS
from moorage.api.providers import PROVIDERS
from moorage.base.failure import Failure, plain
from moorage.catalog import FAMILIES, own_crds
from moorage.cli.common import Beside, chosen, entries, listed_namespaces, namespace_name
from moorage.install.chart import chart
from moorage.install.components import as_yaml, components, inventory_entry, release
from moorage.install.dashboard import dashboard
from moorage.install.monitoring import RULE_FILE
from moorage.install.parts import IMAGE, NAMESPACE, Choices
from moorage.install.rbac import EVERY_SECRET
from moorage.kube.selectors import LABEL

EXAMPLES = """
moorage manifests --image example.com/moorage:1 | kubectl apply --server-side -f -
moorage manifests --crds-only
"""


def command(
    serve: Annotated[
        list[str] | None, typer.Option(metavar="FAMILY,...", help=f"Any of: {', '.join(FAMILIES)}. Default: all.")
    ] = None,
    beside: Beside = None,
    secret_namespaces: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMESPACE,...", help="Grant rights on the Secrets there, or all. Default: none."),
    ] = None,
    image: Annotated[str, typer.Option(help="The image that you built from the Dockerfile.")] = IMAGE,
    namespace: Annotated[str, typer.Option("--namespace", "-n", help="Where the operator runs.")] = NAMESPACE,
    monitoring: Annotated[
        bool, typer.Option("--monitoring", help="Add a ServiceMonitor, the alerts and the dashboard.")
    ] = False,
    monitoring_labels: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE,...", help="Labels for those. Default: release=kube-prometheus-stack."),
    ] = None,
    extra_arg: Annotated[
        list[str] | None, typer.Option(metavar="FLAG", help="One more flag for moorage run. It can be repeated.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write a clusterctl release there instead.")] = None,
    contract: Annotated[
        str, typer.Option(help="What that release declares. Cluster API 1.10 and older need v1beta1.")
    ] = VERSIONS[0],
    chart_folder: Annotated[
        Path | None, typer.Option("--chart", metavar="DIR", help="Write a Helm chart there instead.")
    ] = None,
    crds_only: Annotated[
        bool, typer.Option("--crds-only", help="Print only the CRDs of Moorage's own group, ipam.moorage.dev.")
    ] = False,
    alerts: Annotated[bool, typer.Option("--alerts", help="Print only the alerts, as a Prometheus rule file.")] = False,
    as_dashboard: Annotated[bool, typer.Option("--dashboard", help="Print only the Grafana dashboard.")] = False,
    inventory: Annotated[
        bool, typer.Option("--inventory", help="Print only Moorage's entry for clusterctl's inventory.")
    ] = False,
) -> None:
    """Print what installs Moorage."""
    namespace_name("--namespace", namespace)
    if not re.fullmatch(r"[!-~]+", image):
        raise Failure(f"--image: {image!r} is not the name of an image")
    if out and not re.match(r"(localhost|[^/]*[.:][^/]*)/|\$\{", image):
        raise Failure(f"--image: clusterctl takes only a name that begins with its registry, and {image!r} does not")
    if contract not in VERSIONS:
        raise Failure(f"--contract: choose from {', '.join(VERSIONS)}")
    if monitoring_labels and not monitoring:
        raise Failure("--monitoring-labels needs --monitoring")
    is_variable = out and secret_namespaces and re.fullmatch(r"\$\{\w+(:=[-a-z0-9,]*)?\}", ",".join(secret_namespaces))
    choices = Choices(
        namespace,
        image,
        chosen("--serve", "family", serve or [], FAMILIES),
        chosen("--beside", "provider", beside or [], PROVIDERS),
        monitoring,
        _labels(monitoring_labels) if monitoring_labels else Choices().monitoring_labels,
        (is_variable[0],) if is_variable else listed_namespaces(secret_namespaces or []),
        tuple(extra_arg or ()),
    )
    given = {
        "--out": out,
        "--chart": chart_folder,
        "--crds-only": crds_only,
        "--alerts": alerts,
        "--dashboard": as_dashboard,
        "--inventory": inventory,
    }
    forms = [flag for flag, value in given.items() if value]
    if forms[1:]:
        raise Failure(f"{forms[0]} and {forms[1]} cannot be used together")
    if forms and not out and choices != Choices(namespace if inventory else NAMESPACE):
        hint = "; the chart has a value for each" if chart_folder else " but --namespace" if inventory else ""
        raise Failure(f"{forms[0]} takes no other flag{hint}")
    if choices.secret_namespaces is None:
        print(f"moorage: warning: {EVERY_SECRET}. List the namespaces that need it instead", file=sys.stderr)

    if out:
        write_files(out, release(choices, contract))
    elif chart_folder:
        write_files(chart_folder, chart())
    elif as_dashboard:
        print(json.dumps(dashboard(), indent=2))
    elif inventory:
        print(as_yaml([inventory_entry(namespace)]), end="")
    else:
        print(as_yaml([RULE_FILE] if alerts else own_crds() if crds_only else components(choices)), end="")


def _labels(values: list[str]) -> dict[str, str]:
    pairs = {each: LABEL.fullmatch(each) for each in sorted(entries(values))}
    if bad := [text for text, found in pairs.items() if found is None]:
        raise Failure(f"--monitoring-labels: {bad[0]!r} is not a label of the form KEY=VALUE")
    return {found["key"]: found["value"] for found in pairs.values() if found}


def write_files(folder: Path, files: dict[str, str]) -> None:
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
            print(plain(str(folder / name)))
    except OSError as error:
        raise Failure(f"cannot write to {folder}: {error.strerror}") from None
