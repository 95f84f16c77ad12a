"""Sorts the flags of `moorage run` into groups, so that its help begins with those that a user sets."""

from typing import Any

from moorage.cli.manager_flags import ManagerCommand

_GROUPS = {
    "Common flags": (
        "--serve --beside --network-scope --namespace --watch-filter --secret-namespaces --allowed-endpoints "
        "--verbose --help"
    ),
    "Connecting to the cluster": "--kubeconfig --context --as --as-group --as-uid",
    "Running as a Deployment": (
        "--leader-elect --leader-elect-namespace --state-dir --logging-format --health-addr --diagnostics-address "
        "--insecure-diagnostics --webhook-port --webhook-host --webhook-cert-dir --webhook-cert-name "
        "--webhook-key-name --shutdown-delay --tls-min-version --tls-cipher-suites"
    ),
}


class RunCommand(ManagerCommand):
    def groups(self, ctx: Any) -> dict[str, list[Any]]:
        """Return the flags under each heading. A flag that is listed under none counts as tuning."""
        left = {next(name for name in each.opts if name.startswith("--")): each for each in self.get_params(ctx)}
        listed = {title: [left.pop(name) for name in names.split()] for title, names in _GROUPS.items()}
        return listed | {"Tuning": list(left.values())}

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, flags in self.groups(ctx).items():
            with formatter.section(title):
                formatter.write_dl([each.get_help_record(ctx) for each in flags])
