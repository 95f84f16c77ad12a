"""The CRDs, the chart's values and the alerts keep all that a release had."""

import json

import pytest
import yaml

from tests.compatibility.command_line import moorage
from tests.compatibility.stored import LOADER
from tests.compatibility.surface import assert_still_offered

LIMITS = ("format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def schema_lines(subject, schema):
    yield f"{subject}: {schema.get('type', 'any')}"
    yield from (f"{subject}: may be {value}" for value in schema.get("enum", ()))
    yield from (f"{subject}: requires {name}" for name in schema.get("required", ()))
    yield from (f"{subject}: requires {name} {schema[name]}" for name in LIMITS if name in schema)
    yield from (f"{subject}: requires {each['rule']}" for each in schema.get("x-kubernetes-validations", ()))
    if "enum" in schema:
        yield f"{subject}: requires a listed value"
    if "default" in schema:
        yield f"{subject}: default {json.dumps(schema['default'])}"
    for name in ("nullable", "x-kubernetes-preserve-unknown-fields"):
        if schema.get(name):
            yield f"{subject}: {name}"
    for name, field in schema.get("properties", {}).items():
        yield from schema_lines(f"{subject}.{name}", field)
    for name, suffix in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(schema.get(name), dict):
            yield from schema_lines(subject + suffix, schema[name])


def crd_lines(crd):
    name, spec = crd["metadata"]["name"], crd["spec"]
    yield from (f"{name}: {fact}" for fact in (f"kind {spec['names']['kind']}", f"scope {spec['scope']}"))
    yield from (f"{name}: short name {each}" for each in spec["names"].get("shortNames", ()))
    yield from (f"{name}: category {each}" for each in spec["names"].get("categories", ()))
    for version in (each for each in spec["versions"] if each["served"]):
        yield f"{name}: serves {version['name']}"
        subject = f"{spec['names']['kind']}/{version['name']}"
        yield from (f"{subject}: subresource {each}" for each in version.get("subresources", ()))
        yield from schema_lines(subject, version["schema"]["openAPIV3Schema"])


@pytest.fixture(scope="module")
def crds():
    manifests = yaml.load_all(moorage("manifests").stdout, LOADER)
    return [each for each in manifests if each and each["kind"] == "CustomResourceDefinition"]


@pytest.mark.parametrize("group", ["ipam.moorage.dev", "ipam.cluster.x-k8s.io", "ipam.metal3.io"])
def test_every_kind_keeps_its_names_versions_and_fields(crds, group):
    """Stored objects need every field of a CRD, whether or not the manual shows it."""
    lines = (line for each in crds if each["spec"]["group"] == group for line in crd_lines(each))
    assert_still_offered(f"crds-{group}", lines, whole=True)


def test_the_chart_keeps_its_values_and_their_defaults(tmp_path):
    moorage("manifests", "--chart", tmp_path)
    defaults = yaml.safe_load((tmp_path / "values.yaml").read_text())
    del defaults["image"]  # it names the release
    lines = [f"values.{name}: default {json.dumps(value)}" for name, value in defaults.items()]
    schema = json.loads((tmp_path / "values.schema.json").read_text())
    assert_still_offered("chart-values", [*lines, *schema_lines("values", schema)])


def test_the_alerts_keep_their_names_and_severities():
    groups = yaml.safe_load(moorage("manifests", "--alerts").stdout)["groups"]
    rules = [rule for group in groups for rule in group["rules"]]
    assert_still_offered("alerts", (f"{each['alert']}: {each['labels']['severity']}" for each in rules))
