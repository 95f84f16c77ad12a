"""Every block of YAML in the manual is valid, and the quick start prints what it says."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from moorage.api.groups import GROUPS
from moorage.audit import kinds
from moorage.cli.main import app
from moorage.kube import errors
from moorage.kube.discovery import RestMapper
from moorage.kube.objects import Kind, KubeObject
from tests.manual.pages import ROOT, blocks
from tests.support.tools import helm, run

VALUES = {place: text for place, text in blocks("yaml") if text.startswith("# values.yaml")}
EXAMPLES = dict(blocks("yaml")) | {"quick-start.yaml": (ROOT / "examples" / "quick-start.yaml").read_text()}
OBJECTS = [
    (place, each, text.startswith("# Only the fields to change"))
    for place, text in EXAMPLES.items()
    if place not in VALUES
    for each in yaml.safe_load_all(text)
]
"""Each with its place, and whether it is only a part of an object."""


def kind_of(each):
    return Kind(each["apiVersion"].rpartition("/")[0], each["kind"])


def mappings_in(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from mappings_in(each)


def unknown_fields(value, schema, path=""):
    if isinstance(value, list):
        for each in value:
            yield from unknown_fields(each, schema["items"], path)
    elif isinstance(value, dict) and "properties" in schema:
        for name, each in value.items():
            known = schema["properties"].get(name)
            yield from unknown_fields(each, known, f"{path}.{name}") if known else [f"{path}.{name}"]


def test_every_block_names_its_kind_and_only_other_projects_kinds_are_shown_in_part():
    for place, each, is_a_part in OBJECTS:
        assert each.keys() >= {"apiVersion", "kind"}, place
        assert not (is_a_part and kind_of(each).group.startswith("ipam.")), place


def test_moorage_check_accepts_every_pool_group_set_and_template():
    for place, text in EXAMPLES.items():
        checked = [
            e
            for at, e, _ in OBJECTS
            if at == place and kind_of(e) in (*kinds.POOLS, kinds.GROUP, kinds.SET, kinds.TEMPLATE, kinds.SHARED_RANGE)
        ]
        if checked:
            found = json.loads(CliRunner().invoke(app, ["check", "-", "-o", "json"], input=text).stdout)["manifests"]
            assert [each["errors"] for each in found] == [[]] * len(checked), place


def test_every_reference_to_a_pool_names_a_kind_that_moorage_serves():
    references = [each for _, whole, _ in OBJECTS for each in mappings_in(whole) if "apiGroup" in each]
    assert len(references) > 15
    assert {Kind(each["apiGroup"], each["kind"]) for each in references} <= {*kinds.POOLS, GROUPS.group_kind}


async def test_the_api_server_accepts_every_whole_manifest_of_a_kind_that_it_has(user):
    accepted, find = set(), RestMapper(user.client).find
    for place, each, is_a_part in OBJECTS:
        if not is_a_part and kind_of(each).group != "addons.cluster.x-k8s.io":
            resource = await find(kind_of(each), KubeObject, [each["apiVersion"].rpartition("/")[2]])
            query = {"dryRun": "All", "fieldValidation": "Strict"}
            try:
                here = each | {"metadata": each["metadata"] | {"namespace": user.namespace}}
                await user.client.request("POST", resource.path(user.namespace), here, query=query)
            except errors.KubeError as error:
                pytest.fail(f"{place}: {error}")
            accepted.add(each["kind"])
    assert accepted >= {"IPAddressClaim", "IPPool", "NetBoxPool", "AddressSet", "ConfigMap"}


@pytest.mark.skipif("MOORAGE_TEST_CRDS" not in os.environ, reason="MOORAGE_TEST_CRDS names no folder")
def test_other_projects_kinds_have_the_fields_that_are_shown(record_property):
    definitions = (
        yaml.load(e.read_text(), yaml.CSafeLoader) for e in Path(os.environ["MOORAGE_TEST_CRDS"]).rglob("*.yaml")
    )
    schemas = {
        (f"{each['spec']['group']}/{version['name']}", each["spec"]["names"]["kind"]): version["schema"]
        for each in definitions
        for version in each["spec"]["versions"]
    }
    known = [(place, each, schemas.get((each["apiVersion"], each["kind"]))) for place, each, _ in OBJECTS]
    known = [(place, each, schema) for place, each, schema in known if schema and "ipam." not in each["apiVersion"]]
    assert known
    record_property("the manual's examples with a real schema", {each["kind"]: 1 for _, each, _ in known})
    for place, each, schema in known:
        assert list(unknown_fields(each, schema["openAPIV3Schema"])) == [], place


@pytest.mark.parametrize("place", VALUES)
async def test_the_chart_takes_the_values(place, tmp_path):
    (tmp_path / "values.yaml").write_text(VALUES[place])
    rendered = await helm("template", "moorage", ROOT / "charts" / "moorage", "--values", tmp_path / "values.yaml")
    assert yaml.safe_load(VALUES[place])["image"] in rendered.stdout


@pytest.mark.skipif("MOORAGE_TEST_CRDS" in os.environ, reason="an installation has Moorage's CRDs for its pools")
async def test_the_quick_start_prints_what_it_says(site, user, operator, tmp_path):
    config = yaml.safe_load(site.plane.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = user.namespace
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    programs = {
        "kubectl": [site.plane.binaries.kubectl, f"--cache-dir={tmp_path}"],
        "moorage": [sys.executable, "-m", "moorage"],
    }

    def words(text):
        """Ages differ, and the test has a namespace of its own."""
        return re.sub(r"\b\d+s\b", "", text.replace(user.namespace, "default")).split()

    page = ROOT / "docs" / "getting-started" / "quick-start.md"
    steps = [each for _, text in blocks("console", [page]) for each in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]
    assert len(steps) > 5
    for step in steps:
        line, _, expected = step.partition("\n")
        name, *arguments = shlex.split(line)
        await site.rest()
        result = await run(
            *programs[name], *arguments, cwd=ROOT, env=os.environ | {"KUBECONFIG": str(tmp_path / "kubeconfig")}
        )
        assert words(result.stdout) == words(expected), line
