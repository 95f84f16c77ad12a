"""What a file means. Each expectation is what kubectl 1.34 makes of it."""

import json

import pytest
import yaml

from moorage.files import Source, documents_in, manifests_in, parse_yaml
from moorage.kube.kubeconfig import _read
from tests.support.saved import IPAM, OWN, as_json, bound, listed, pool, run, saved

POOL = f"""apiVersion: {IPAM}/v1alpha2
kind: InClusterIPPool
metadata:
  name: lan
spec:
  addresses: [10.0.0.10-10.0.0.19]
  prefix: 24
"""
AS_JSON = json.dumps(yaml.safe_load(POOL))
OTHER = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
PLACEHOLDER = "vip.net.edge.moorage.invalid"


def checked(text, grade):
    return [(f["line"], f["message"]) for each in as_json("check", "-", stdin=text)["manifests"] for f in each[grade]]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((each, 24) for each in ("0x18", "030", "0o30", "0b11000", "2_4", "+24", "24.0", "2.4e1", "!!int '24'")),
        *((each, each) for each in ("1:30", "2030-01-01", "0x", "1e999", "10.0.0.1", "_1", "yEs")),
        *[("089", 89), (".5", 0.5), ("Off", False), ("y", True), ("!!str 24", "24"), ("! 24", "24")],
        *[("!!binary YQ==", "a"), ('"it\\\'s"', "it's"), ("'a\\'", "a\\"), ("[fd00::, a]", ["fd00::", "a"])],
        ("|\n  a", "a\n"),
        ("{1.0: a, on: b, 0x10: c}", {"1": "a", "true": "b", "16": "c"}),
        ("{a: 1, <<: {a: 2, b: 2}, b: 3}", {"a": 2, "b": 3}),
        ("{<<: [{a: 1}, {a: 2}], '<<': 3}", {"a": 1, "<<": 3}),
        ("[&a [&a x], *a, {*a : 1}]", [["x"], "x", {"x": 1}]),
        ("{metadata: {labels: {a: ~}, annotations: {a: ~}}}", {"metadata": {"labels": {}, "annotations": {"a": ""}}}),
    ],
)
def test_a_value_means_what_it_does_to_kubectl(written, meant):
    (parsed,) = parse_yaml(f"key: {written}".encode(), "file")
    assert (repr(parsed.value["key"]), parsed.piece.remarks) == (repr(meant), [])


FORMS = {
    "a label twice": POOL.replace("  name:", "  labels:\n    team: a\n    team: a\n  name:"),
    "a whole number with a point": POOL.replace("24", "24.0"),
    "the same in JSON": AS_JSON.replace("24", "2.4e1"),
    "JSON after JSON": json.dumps(yaml.safe_load(OTHER)) + AS_JSON,
    "YAML after JSON": f"{json.dumps(yaml.safe_load(OTHER))}\n{POOL}",
    "JSON that is only YAML": AS_JSON[:-1] + ",}",
    "JSON that is no YAML": AS_JSON.replace(
        '"lan"', '"lan", "annotations"\n: {"a": "\\ud83d\\udef6 \\ud800 \\/ \x7f"}'
    ),
    "a comment against the dashes": f"{OTHER}---#pool\n{POOL}",
    "a byte order mark in the middle": f"{OTHER}---\n\ufeff{POOL}",
    "an anchor twice": POOL.replace("name: lan", "name: &a lan").replace("prefix:", "prefix: &a"),
    "a list with nothing in it": f"{POOL}---\n{{apiVersion: {OWN}, kind: NetBoxPoolList, items: null}}",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_command_reads_what_kubectl_does(form):
    text = FORMS[form]
    (found,) = as_json("check", "-", stdin=text)["manifests"]
    assert (found["size"], found["errors"], found["warnings"]) == (10, [], [])
    assert [each["total"] for each in as_json("pools", "--from", "-", stdin=text)["pools"]] == [10]
    assert run("fill", "-", stdin=text).stdout == text


def test_of_two_values_for_a_key_the_last_counts_and_check_warns():
    text = POOL + "  addresses: [10.0.0.5]\n"
    assert [each["total"] for each in as_json("pools", "--from", "-", stdin=text)["pools"]] == [1]
    assert checked(text, "warnings") == [(8, "the key 'addresses' is there twice, and kubectl takes only the last")]


@pytest.mark.parametrize("between", ["", "...\n"])
def test_objects_that_are_lost_for_want_of_dashes_are_listed_and_not_taken_for_missing(between):
    claim, address = bound("node", pool(), "10.0.0.9")
    run_together = [yaml.safe_dump(address), OTHER] if not between else [OTHER, yaml.safe_dump(address)]
    text = yaml.safe_dump_all([pool(), claim, *bound("b", pool(), "10.0.0.8")]) + "---\n" + between.join(run_together)
    report = as_json("doctor", "--from", "-", stdin=text)
    assert report["findings"] == []
    for skipped in report["skipped"], as_json("check", "-", stdin=text)["skipped"]:
        assert len([each for each in skipped if "between documents" in each]) == 1


def test_lines_that_end_with_cr_alone_are_named_as_the_cause():
    (skipped,) = as_json("check", "-", stdin=f"{POOL}---\n{OTHER}".replace("\n", "\r").encode())["skipped"]
    assert "not CR alone" in skipped


def test_fill_refuses_a_placeholder_in_text_that_kubectl_ignores():
    with pytest.raises(Exception, match="input:5: a placeholder cannot be filled: kubectl ignores"):
        run("fill", "-", stdin=f"{OTHER}...\nhost: {PLACEHOLDER}\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"%YAML 1.1\n---\n{POOL}", "a directive"),
        (f"--- {AS_JSON}", "text on the line of ---"),
        (f"[{AS_JSON}]", "a bare list"),
        (json.dumps(listed([json.loads(AS_JSON)]) | {"kind": "list"}), "this list"),
        (f"{AS_JSON}{AS_JSON}\n---\n{POOL}", "YAML after several JSON values"),
        (json.dumps(listed([listed([json.loads(AS_JSON)])])), "an item that is not one object"),
        (POOL.replace("lan", "lan\n  annotations: {a: http://b/c?d}"), "a ? within brackets"),
        (POOL.replace("lan", 'lan\n  annotations: {a: "\\/"}'), "the escape"),
        (POOL.replace("lan", "lan\n  annotations: {~: a}"), "a key that is null"),
        (POOL.replace("lan", "!!int lan"), "a value that does not fit its tag"),
        (POOL.replace("lan", "lan\n  annotations: {a: .inf}"), ".inf as a number"),
        (POOL + "  <<: 1\n", "a merge of what is not a mapping"),
    ],
)
def test_what_kubectl_cannot_read_is_an_error_for_check_although_doctor_reads_it(text, cause):
    ((_, message),) = checked(text, "errors")
    assert message.startswith(f"kubectl cannot read {cause}")
    assert [each["total"] for each in as_json("pools", "--from", "-", stdin=text)["pools"]] == [10]


def test_an_alias_within_a_second_anchor_of_its_name_is_refused():
    assert "an alias names no anchor" in checked("a: &x 1\nb: &x [*x]\n", "errors")[0][1]


def test_fill_passes_on_bytes_that_are_not_utf_8():
    content = f"# caf\xe9\n{POOL}".encode("cp1252")
    assert run("fill", "-", stdin=content).stdout_bytes == content


def test_json_keeps_its_meaning_when_fill_joins_files(tmp_path):
    for number, form in enumerate(["JSON after JSON", "JSON that is no YAML", "YAML after JSON"]):
        (tmp_path / f"{number}.json").write_text(FORMS[form])
    apart = [
        each.fields for path in sorted(tmp_path.iterdir()) for each in manifests_in(Source("", path.read_bytes(), 0))
    ]
    assert list(filter(None, yaml.safe_load_all(run("fill", tmp_path).stdout))) == apart


def test_a_free_form_spec_in_json_is_read_as_any_other():
    spec = {"identityRef": {"name": "a", "cloudName": "b", "region": None}, "maxIPs": 5.0}
    text = json.dumps(saved(OWN, "NeutronFloatingIPPool", "public", spec=spec))
    assert as_json("doctor", "--from", "-", stdin=text)["findings"] == []
    assert documents_in(Source("", text.encode(), 0))[0].fields["spec"]["maxIPs"] == 5


@pytest.mark.parametrize("text", ["current-context: a\ncurrent-context: b\n", '{"current-context": "b",}'])
def test_a_kubeconfig_is_read_in_the_same_way(tmp_path, text):
    (tmp_path / "config").write_text(text)
    assert _read(tmp_path / "config").current_context == "b"
