"""The real programs that environment variables name."""

import os
from dataclasses import dataclass
from pathlib import Path

import psutil
import yaml

CORE, CAPM3, BARE_METAL = MANAGERS = ("CLUSTER_API_MANAGER", "CAPM3_MANAGER", "BARE_METAL_OPERATOR")
BOOTSTRAP, CONTROL_PLANE = "KUBEADM_BOOTSTRAP_MANAGER", "KUBEADM_CONTROL_PLANE_MANAGER"
KUBEADM = CORE, BOOTSTRAP, CONTROL_PLANE
IN_CLUSTER = "IN_CLUSTER_PROVIDER"
EXTERNAL_DNS, NAMED, DIG = "EXTERNAL_DNS", "NAMED", "DIG"


@dataclass(frozen=True)
class Program:
    path: Path
    config: Path
    """The folder of its repository that holds its CRDs and its webhooks' manifests."""

    def definitions(self):
        files = sorted(self.config.glob("crd*/bases/*.yaml"))
        assert files, f"{self.config} has no CRDs in crd/bases or crds/bases"
        return [each for file in files for each in documents(file.read_text())]

    def webhook_configurations(self):
        return documents((self.config / "webhook" / "manifests.yaml").read_text())


def documents(text):
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return [each for each in yaml.load_all(text, loader) if each]


def program(variable):
    """Return the program that the variable and `<variable>_CONFIG` name, or None unless both are set."""
    path, config = os.environ.get(variable), os.environ.get(f"{variable}_CONFIG")
    if not (path and config):
        return None
    # Their webhooks listen on every interface, and no flag changes that.
    interfaces = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    assert interfaces == ["lo"], "run real managers in a network namespace: see docs/internals/testing.md"
    return Program(Path(path), Path(config))


def all_of(*variables):
    """Return the programs by their variables, which must all be set."""
    found = {variable: program(variable) for variable in variables}
    assert all(found.values()), f"set all of {', '.join(variables)}, and each again with _CONFIG"
    return found
