"""The manifests, the clusterctl release and the chart say the same, and the API server accepts it."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from typer.testing import CliRunner

from moorage.api import keys
from moorage.api.providers import INVENTORY
from moorage.base.failure import Failure
from moorage.catalog import KINDS
from moorage.cli.main import app
from moorage.install.chart import chart
from moorage.install.parts import NEVER_PRUNED, VERSION
from moorage.kube.workloads import PODS
from moorage.sandbox.credentials import OPERATOR
from tests.support.doctor import Clinic
from tests.support.installation import MERGE, crds_of_other_projects, path_of, stored
from tests.support.moving import clusterctl
from tests.support.site import control_plane
from tests.support.tools import helm, run

ROOT = Path(__file__).parents[2]
CHART = ROOT / "charts" / "moorage"
LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


def printed(*flags):
    return CliRunner().invoke(app, ["manifests", *map(str, flags)], catch_exceptions=False).stdout


def objects_in(text):
    return {path_of(each): each for each in yaml.load_all(text, LOADER) if each}


def names(objects, kind):
    return {each["metadata"]["name"] for each in objects.values() if each["kind"] == kind}


def pod_of(objects):
    return template_of(objects)["spec"]


def template_of(objects):
    return next(each["spec"]["template"] for each in objects.values() if each["kind"] == "Deployment")


async def kubectl(plane, *arguments, text=None):
    command = [plane.binaries.kubectl, f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={plane.directory}", *arguments]
    result = await run(*command, input=text)
    assert result.stderr == "", "no warning either"
    return result.stdout


def test_the_chart_in_the_repository_is_current():
    present = {str(each.relative_to(CHART)): each.read_text() for each in CHART.rglob("*") if each.is_file()}
    assert present == chart(), "run: make deploy"


def test_pools_move_and_records_do_not():
    definitions = [each for each in objects_in(printed()).values() if each["kind"] == "CustomResourceDefinition"]
    labels = {each["spec"]["names"]["kind"]: each["metadata"]["labels"] for each in definitions}
    assert labels["AddressRecord"] == {keys.PROVIDER: "ipam-moorage"}
    assert all(NEVER_PRUNED.items() <= each["metadata"]["annotations"].items() for each in definitions)
    for pool in (each.resource.kind for kinds in KINDS.values() for each in kinds):
        assert {keys.CLUSTERCTL, keys.MOVE_HIERARCHY} <= labels[pool].keys()


def test_beside_leaves_out_that_providers_crds_and_webhooks_alone():
    whole, beside = objects_in(printed()), objects_in(printed("--beside", "metal3"))
    assert {path.rpartition("/")[2] for path in whole.keys() - beside.keys()} == {
        *(f"{plural}.ipam.metal3.io" for plural in ("ippools", "ipclaims", "ipaddresses")),
        "moorage-metal3",
    }
    assert "moorage-metal3" in names(beside, "ClusterRole")
    assert "--beside=metal3" in pod_of(beside)["containers"][0]["args"]


def test_a_family_that_is_not_served_grants_nothing():
    objects = objects_in(printed("--serve", "in-cluster", "--image", "example/moorage:1"))
    rules = [rule for each in objects.values() for rule in each.get("rules", [])]
    assert not [rule for rule in rules if "*" in json.dumps(rule)]
    # Only to see what Metal3's machine provider has rendered.
    assert [rule["verbs"] for rule in rules if "secrets" in rule.get("resources", [])] == [["list", "watch"]]
    assert names(objects, "ValidatingWebhookConfiguration") == {"moorage-in-cluster", "moorage-shared-ranges"}
    container = pod_of(objects)["containers"][0]
    assert (container["image"], container["args"][-1]) == ("example/moorage:1", "--serve=in-cluster")


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ([], {}),
        (["--monitoring", "--image", "a:1"], {"monitoring": True, "image": "a:1"}),
        (["--serve", "metal3,netbox", "--beside", "metal3"], {"serve": ["metal3", "netbox"], "beside": ["metal3"]}),
        (["--serve", "address-sets"], {"serve": ["address-sets"]}),
        (["--extra-arg=--verbose", "--extra-arg=--concurrency=8"], {"extraArgs": ["--verbose", "--concurrency=8"]}),
        # As when a default is cleared.
        (
            ["--monitoring", "--monitoring-labels="],
            {"monitoring": True, "monitoringLabels": None, "secretNamespaces": None},
        ),
        (["--secret-namespaces", "all"], {"secretNamespaces": ["all"]}),
        (["--secret-namespaces", "b,4"], {"secretNamespaces": ["4", "b"]}),
        (["--secret-namespaces", "none", "--serve", "metal3"], {"secretNamespaces": ["none"], "serve": ["metal3"]}),
        (
            ["--monitoring", "--monitoring-labels", "release=mine,example.com/team=1"],
            {"monitoring": True, "monitoringLabels": {"release": "mine", "example.com/team": "1"}},
        ),
    ],
)
async def test_the_chart_renders_to_the_manifests(tmp_path, flags, values):
    (tmp_path / "values.json").write_text(json.dumps(values))
    output = await helm("template", "moorage", CHART, "--namespace=123", "--values", tmp_path / "values.json")
    rendered, expected = objects_in(output.stdout), objects_in(printed("--namespace=123", *flags))
    del expected["/api/v1/namespaces/123"]
    pod_of(expected).update(nodeSelector={}, imagePullSecrets=[], affinity={}, priorityClassName="")
    pod_of(expected)["containers"][0].update(env=[])
    assert rendered == expected


async def test_the_chart_passes_its_settings_for_pods_on_as_they_are(tmp_path):
    term = {"matchExpressions": [{"key": "rack", "operator": "In", "values": ["1"]}]}
    values = {
        "env": [{"name": "NO_PROXY", "value": "a: b, {{ c }}"}],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}},
        "priorityClassName": "system-cluster-critical",
        "podAnnotations": {"example.com/note": 'true\n"quoted"'},
    }
    (tmp_path / "values.json").write_text(json.dumps(values))
    objects = objects_in((await helm("template", "moorage", CHART, "--values", tmp_path / "values.json")).stdout)
    pod, annotations = pod_of(objects), template_of(objects)["metadata"]["annotations"]
    assert annotations.pop("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes") == "state"
    assert [pod["containers"][0]["env"], pod["affinity"], pod["priorityClassName"], annotations] == [*values.values()]


def test_there_are_no_rights_on_secrets_by_default_and_those_on_all_draw_a_warning():
    def run(*flags):
        result = CliRunner().invoke(app, ["manifests", *flags], catch_exceptions=False)
        objects = objects_in(result.stdout).values()
        roles = {
            e["metadata"]["name"] for e in objects for r in e.get("rules", []) if "secrets" in r.get("resources", [])
        }
        bindings = (each for each in objects if each.get("roleRef", {}).get("name") in roles)
        return "every Secret" in result.stderr, [each["metadata"].get("namespace", "all") for each in bindings]

    assert run("--secret-namespaces", "all") == (True, ["all"])
    assert run("--secret-namespaces", "b, a", "--secret-namespaces", "b") == (False, ["a", "b"])
    assert run() == run("--secret-namespaces", "none") == run("--secret-namespaces", "") == (False, [])


@pytest.mark.parametrize(
    "flags",
    [
        ["--secret-namespaces", "none,a"],
        ["--secret-namespaces", "all,a"],
        ["--secret-namespaces", "Team_A"],
        ["--secret-namespaces", "${ONLY_IN_A_RELEASE}"],
        ["--monitoring-labels", "release=a"],
        ["--monitoring", "--monitoring-labels", "release"],
        ["--dashboard", "--alerts"],
        ["--inventory", "--monitoring"],
    ],
    ids=" ".join,
)
def test_a_flag_that_cannot_be_meant_is_refused(flags):
    with pytest.raises(Failure, match=flags[-2]):
        printed(*flags)


async def test_the_chart_refuses_a_misspelt_value():
    await helm("lint", "--strict", CHART)
    for mistake in (
        "serve={in-clutser}",
        "replica=1",
        *(f"secretNamespaces={v}" for v in ("{none,a}", "{all,a}", "a")),
    ):
        assert (await helm("template", CHART, "--set", mistake, check=False)).returncode


@pytest.mark.slow
async def test_the_api_server_accepts_the_chart_and_the_manifests_and_helm_leaves_the_crds():
    async with control_plane(crds_of_other_projects()) as (plane, user):
        client, where = user.client, (f"--kubeconfig={plane.kubeconfig}", "--namespace=site-a")
        # The sandbox has the roles already.
        await helm(
            "install",
            "moorage",
            CHART,
            *where,
            "--set=monitoring=true",
            "--take-ownership",
            "--force-conflicts",
        )
        await helm("uninstall", "moorage", *where)
        objects = objects_in(printed("--monitoring"))
        remaining = {
            each["kind"] for path, each in objects.items() if "/namespaces/" not in path and await stored(client, path)
        }
        assert remaining == {
            "CustomResourceDefinition",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
        }

        await kubectl(
            plane,
            "apply",
            "--server-side",
            "--force-conflicts",
            "--validate=strict",
            "-f-",
            text=printed("--monitoring"),
        )
        strictest = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
        await client.request("PATCH", "/api/v1/namespaces/moorage-system", strictest, headers=MERGE)
        pod = PODS.manifest({"name": "moorage"}, spec=pod_of(objects))
        await client.request("POST", PODS.path("moorage-system"), pod, query={"dryRun": "All"})
        granted = await kubectl(plane, "auth", "can-i", "--list", f"--as={OPERATOR}", "--no-headers")
        assert not [line for line in granted.splitlines() if line.startswith(("*", "pods", "secrets"))]
        assert [line.split()[-1] for line in granted.splitlines() if line.startswith("configmaps")] == ["[get]"]


@pytest.mark.skipif("CLUSTERCTL" not in os.environ, reason="CLUSTERCTL names no program")
async def test_clusterctl_installs_the_release(tmp_path):
    release = tmp_path / "ipam-moorage" / f"v{VERSION}"
    printed("--out", release, "--monitoring", "--secret-namespaces=${MOORAGE_SECRET_NAMESPACES:=none}")
    entry = {"name": "moorage", "type": "IPAMProvider", "url": str(release / "ipam-components.yaml")}
    # Left to its defaults, clusterctl would ask the internet about these two.
    printed("--out", core_release := tmp_path / "cluster-api" / f"v{VERSION}")
    core_entry = {"name": "cluster-api", "type": "CoreProvider", "url": str(core_release / "ipam-components.yaml")}
    config = {"providers": [entry, core_entry], "cert-manager": {"url": str(tmp_path / "absent")}}
    (tmp_path / "clusterctl.yaml").write_text(yaml.safe_dump(config))
    async with control_plane(crds_of_other_projects()) as (plane, user):
        core = {"namespace": "site-a", "name": "cluster-api", "labels": {keys.CLUSTERCTL: ""}}
        await plane.apply(
            [INVENTORY.manifest(core, type="CoreProvider", providerName="cluster-api", version=f"v{VERSION}")]
        )
        flags = [
            f"--config={tmp_path / 'clusterctl.yaml'}",
            f"--kubeconfig={plane.kubeconfig}",
            "--target-namespace=ipam",
        ]
        environment = os.environ | {"CLUSTERCTL_DISABLE_VERSIONCHECK": "true", "XDG_CONFIG_HOME": str(tmp_path)}
        environment |= {"MOORAGE_SECRET_NAMESPACES": "site-a,site-b"}
        await run(os.environ["CLUSTERCTL"], "init", "--ipam=moorage", *flags, env=environment)
        expected = objects_in(printed("--namespace=ipam", "--monitoring"))
        installed = {path: await stored(user.client, path) for path in expected}
        for path, each in installed.items():
            assert "moorage-system" not in json.dumps(each | {"metadata": None}), path
            assert each.get("data") == expected[path].get("data")
        assert pod_of(installed)["containers"][0]["args"][-1] == "--secret-namespaces=site-a,site-b"
        ((path, entry),) = objects_in(printed("--inventory", "--namespace=ipam")).items()
        made = await stored(user.client, path)
        assert entry["metadata"]["labels"] == made["metadata"]["labels"]
        assert entry | {"metadata": None} == made | {"metadata": None}


@pytest.mark.slow
async def test_doctor_tells_how_to_move_to_a_cluster_where_clusterctl_did_not_install_moorage(tmp_path):
    async with control_plane(crds_of_other_projects()) as (source, user):
        await kubectl(source, "apply", "-f-", text=printed("--inventory"))
        report = await Clinic(user.client, tmp_path).doctor(before_move=True)
        (finding,) = [each for each in report.findings if each.concerns("site-a")]
        assert finding.fix.endswith("moorage manifests --inventory | kubectl apply -f -")
        if "CLUSTERCTL" not in os.environ:
            return
        async with control_plane(crds_of_other_projects()) as (target, _):
            site = SimpleNamespace(plane=source, user=user)
            with pytest.raises(AssertionError, match="provider ipam-moorage not found in the target cluster"):
                await clusterctl(site, "--to-kubeconfig", target.kubeconfig)
            await kubectl(target, "apply", "-f-", text=printed("--inventory"))
            await clusterctl(site, "--to-kubeconfig", target.kubeconfig)


def test_a_release_has_what_clusterctl_asks_for(tmp_path):
    printed("--out", tmp_path / "new folder", "--beside", "in-cluster")
    text = (tmp_path / "new folder" / "ipam-components.yaml").read_text()
    assert text == printed("--beside", "in-cluster")
    assert "${" not in text
    objects = objects_in(text)
    assert names(objects, "Namespace") == {"moorage-system"}
    assert {each["metadata"]["labels"][keys.PROVIDER] for each in objects.values()} == {"ipam-moorage"}
    (series,) = yaml.safe_load((tmp_path / "new folder" / "metadata.yaml").read_text())["releaseSeries"][:1]
    assert (VERSION.startswith("{major}.{minor}.".format(**series)), series["contract"]) == (True, "v1beta2")


def test_a_release_keeps_the_bindings_in_other_namespaces_from_clusterctl(tmp_path):
    printed("--out", tmp_path, "--secret-namespaces", "a,b")
    components, bindings = (
        objects_in((tmp_path / f"{e}.yaml").read_text()) for e in ("ipam-components", "secret-bindings")
    )
    assert {each["metadata"].get("namespace") for each in components.values()} == {None, "moorage-system"}
    assert components | bindings == objects_in(printed("--secret-namespaces", "a,b"))
