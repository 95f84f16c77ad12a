"""The upgrade guide's step leaves no right on Secrets that an earlier release's manifests gave."""

import os

import pytest
import yaml

from moorage.api import keys
from moorage.api.providers import INVENTORY
from moorage.install.parts import VERSION
from moorage.kube.access import is_allowed
from moorage.kube.secrets import SECRETS
from moorage.sandbox.credentials import OPERATOR
from moorage.sandbox.waiting import until
from tests.e2e.guides.shell import Guide, Shell
from tests.support import releases
from tests.support.installation import crds_of_other_projects
from tests.support.site import control_plane

pytestmark = pytest.mark.slow
VERBS = ("get", "list", "watch", "create", "patch", "delete")


@pytest.fixture
async def cluster(tmp_path):
    """Yield a shell, and what waits until the operator has rights on Secrets in exactly these places."""
    async with control_plane(crds_of_other_projects()) as (plane, user):
        shell = Shell(tmp_path / "shell", plane, [os.environ.get("CLUSTERCTL", "false")], {})
        await shell.run("kubectl delete clusterroles,clusterrolebindings -l cluster.x-k8s.io/provider=ipam-moorage")

        async def has_rights_in(*expected):
            async def is_so():
                asked = ((place, verb) for place in ("", "site-a", "site-b") for verb in VERBS)
                account = {"user": OPERATOR}
                allowed = {at for at, verb in asked if await is_allowed(user.client, verb, SECRETS, at, account)}
                return allowed == set(expected)

            await until(is_so, f"rights in {expected}")

        yield plane, shell, has_rights_in


async def apply(shell, *flags, checkout=None):
    (shell.folder / "install.yaml").write_text((await releases.moorage("manifests", *flags, checkout=checkout)).stdout)
    await shell.run("kubectl apply --server-side --force-conflicts -f install.yaml")


async def test_with_kubectl(cluster, tmp_path):
    _, shell, has_rights_in = cluster
    first, last = [await releases.check_out(commit, tmp_path / commit) for commit in (releases.FIRST, releases.LAST)]
    await apply(shell, checkout=last)
    await has_rights_in("", "site-a", "site-b")
    await apply(shell, "--secret-namespaces=site-a")
    await has_rights_in("site-a")

    # The first release had its rights in each family's role, and an install that serves less leaves those alone.
    await apply(shell, checkout=first)
    await apply(shell, "--serve=in-cluster,address-sets")
    await has_rights_in("", "site-a", "site-b")
    assert "site-a" in await shell.follow(Guide("upgrade"), "Old rights on Secrets")
    await has_rights_in("site-a")

    await apply(shell, "--secret-namespaces=all")
    await shell.follow(Guide("upgrade"), "Old rights on Secrets")
    await has_rights_in("", "site-a", "site-b")


@pytest.mark.skipif("CLUSTERCTL" not in os.environ, reason="CLUSTERCTL names no program")
async def test_with_clusterctl(cluster, tmp_path):
    plane, shell, has_rights_in = cluster
    old, new, core = f"v{VERSION}", f"v{VERSION.rpartition('.')[0]}.99", tmp_path / "cluster-api" / f"v{VERSION}"
    last = await releases.check_out(releases.LAST, tmp_path / "last")
    await releases.moorage("manifests", "--out", tmp_path / "ipam-moorage" / old, checkout=last)
    for folder in (tmp_path / "ipam-moorage" / new, core):
        await releases.moorage("manifests", "--out", folder)
    # Left to its defaults, clusterctl would ask the internet about the core provider and cert-manager.
    providers = [
        {"name": "moorage", "type": "IPAMProvider", "url": f"{tmp_path}/ipam-moorage/{new}/ipam-components.yaml"},
        {"name": "cluster-api", "type": "CoreProvider", "url": f"{core}/ipam-components.yaml"},
    ]
    config = {"providers": providers, "cert-manager": {"url": str(tmp_path / "absent")}}
    (shell.folder / "clusterctl.yaml").write_text(yaml.safe_dump(config))
    entry = {"namespace": "site-a", "name": "cluster-api", "labels": {keys.CLUSTERCTL: ""}}
    await plane.apply([INVENTORY.manifest(entry, type="CoreProvider", providerName="cluster-api", version=old)])
    shell.variables |= {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true", "XDG_CONFIG_HOME": str(tmp_path)}

    await shell.run(f"clusterctl init --config clusterctl.yaml --ipam moorage:{old}")
    await has_rights_in("", "site-a", "site-b")
    await shell.run(f"clusterctl upgrade apply --config clusterctl.yaml --ipam moorage:{new} --wait-providers=false")
    await shell.follow(Guide("upgrade"), "Old rights on Secrets")
    await has_rights_in()
