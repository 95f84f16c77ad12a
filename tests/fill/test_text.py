"""Placeholders in files."""

import base64
import json

import pytest
import yaml

from moorage.files import Source, Unreadable
from moorage.fill.text import ManifestFile, joined
from tests.support.saved import run

V4, V6, BLOCK, PREFIX = (f"{entry}.net.edge.moorage.invalid" for entry in ("v4", "v6", "block", "prefix"))
VALUES = {"v4": "10.0.0.5", "v6": "2001:db8::", "block": "10.0.0.16/28", "prefix": "2001:db8:1::/64"}
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: größe 🛶}\n"


def read(text, encoding="utf-8"):
    return ManifestFile(Source("in.yaml", text.encode(encoding), 0), "site")


def filled(text, encoding="utf-8"):
    file = read(text, encoding)
    return file.filled(lambda _: lambda placeholder: VALUES[placeholder.entry])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (f"{V4}   # {V4}", f"10.0.0.5   # {V4}"),
        (f"'{V4}'", "'10.0.0.5'"),
        (f"&vip !!str {V4}\nagain: *vip", "&vip !!str 10.0.0.5\nagain: *vip"),
        (f"{{{V4}: {BLOCK}}}", "{10.0.0.5: 10.0.0.16/28}"),
        (f"| # {V4}\n  vip={V4}/32\n  # {V4}.\n", f"| # {V4}\n  vip=10.0.0.5/32\n  # 10.0.0.5.\n"),
        (f"ip=${{VIP:-{V4}}},{V4}", "ip=${VIP:-10.0.0.5},10.0.0.5"),
        (f'"vip:\\n{V4}\\t"', '"vip:\\n10.0.0.5\\t"'),
        (f"https://{V4}:6443/", "https://10.0.0.5:6443/"),
        (f"'https://{V6}/ {V6}:6443 [{V6}]:1'", "'https://[2001:db8::]/ [2001:db8::]:6443 [2001:db8::]:1'"),
        (f"[{V4}.sslip.io, '*.{V4}.nip.io', {V4}-2]", "[10.0.0.5.sslip.io, '*.10.0.0.5.nip.io', 10.0.0.5-2]"),
        (V6, '"2001:db8::"'),
        (f"[{PREFIX}, {BLOCK}]", '["2001:db8:1::/64", 10.0.0.16/28]'),
    ],
)
@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_only_the_placeholder_changes(written, expected, line_end, encoding):
    def file(value):
        return f"# top\n---\n{HEAD}\ndata:  {value}\nlast: 1".replace("\n", line_end)

    assert filled(file(written), encoding) == file(expected)


@pytest.mark.parametrize("name", [V6, BLOCK])
def test_only_an_ipv4_address_can_begin_a_longer_name(name):
    with pytest.raises(Unreadable, match="only an IPv4 address can begin a longer name"):
        filled(f"{HEAD}data: {name}.sslip.io")


@pytest.mark.parametrize("before", ["", "a", "a="])
def test_a_placeholder_in_base64_is_refused(before):
    encoded = base64.encodebytes(f"{'#' * 30}{before} {V4}".encode()).decode()
    with pytest.raises(Unreadable, match=r"in.yaml:4: .*base64"):
        read(f"{HEAD}data: {json.dumps(encoded)}")


@pytest.mark.parametrize("text", [f"- {V4}", f"kind: List\nmetadata: {{name: {V4}}}\nitems: []"])
def test_a_placeholder_outside_any_object_is_refused(text):
    with pytest.raises(Unreadable, match="outside any object"):
        read(f"{HEAD}---\n{text}")


@pytest.mark.parametrize(
    "spec",
    [
        "spec:\n    # kept\n    a: 1",
        "spec: &all\n  a: 1\n  apiServer:\n    port: 1",
        "spec:\n  apiServer:\n  a: 1",
        "spec:\n  apiServer: {}\n  a: 1",
        "spec: {a: 1, apiServer: {floatingIP: ''}}",
        "spec:\n  apiServer:\n    floatingIP:\n  a: 1",
        '"spec": {"a": 1}',
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_field_is_added_in_the_style_of_the_file(spec, line_end):
    text = f"{HEAD}{spec}\nlast: 1 # end".replace("\n", line_end)
    file = read(text)
    result = filled(file.with_fields({file.manifests[0].node: (("spec", "apiServer", "floatingIP"), V4)}).text)
    expected = yaml.safe_load(text)
    expected["spec"]["apiServer"] = (expected["spec"].get("apiServer") or {}) | {"floatingIP": "10.0.0.5"}
    assert yaml.safe_load(result) == expected
    assert (result.count("#"), result.count("\n")) == (text.count("#"), result.count(line_end))


@pytest.mark.parametrize(
    "name",
    [
        "net.edge.moorage.invalid",
        "v4.net.${NAME}.moorage.invalid",
        f"VIP_{V4}",
        "V4.net.a.moorage.invalid",
        f"{V4}-{V4}",
        f"{V4}ity",
        V4.upper(),
    ],
)
def test_a_malformed_placeholder_is_refused_with_its_line(name):
    with pytest.raises(Unreadable, match=r"in.yaml:4: .* is not a placeholder"):
        read(f"{HEAD}data: {name}")


def test_a_block_takes_no_second_length():
    with pytest.raises(Unreadable, match=r"in.yaml:4: .*take off the length"):
        filled(f"{HEAD}data: {BLOCK}/24")


def test_each_item_of_a_list_is_filled_in_its_own_namespace_and_json_stays_json():
    items = [{"apiVersion": "v1", "kind": "A", "metadata": metadata, "a": V4} for metadata in ({"namespace": "b"}, {})]
    file = read(json.dumps({"kind": "List", "apiVersion": "v1", "items": items}, indent="\t"))
    result = file.filled(lambda namespace: lambda _: f"in-{namespace}")
    assert [each["a"] for each in json.loads(result)["items"]] == ["in-b", "in-site"]
    assert [each["kind"] for each in yaml.safe_load_all(joined(["kind: A", "kind: B # end"]))] == ["A", "B"]


@pytest.mark.parametrize(
    "text",
    [
        '{"kind": "A", "a": "🛶\\ud83d\\udef6"}{"kind": "A", "a": "HERE"}',
        '{"kind": "A", "a": "🛶"}\nkind: A\na: HERE\n---\n\ufeffkind: A\na: [fd00::, HERE]',
        "kind: List\nitems: []\nitems:\n- {kind: A, a: &x HERE, a: &x HERE, b: *x}",
        "kind: A\na: |\n  HERE",
    ],
)
def test_a_placeholder_is_filled_in_whatever_kubectl_reads(text):
    assert filled(text.replace("HERE", V4)) == text.replace("HERE", "10.0.0.5")


def test_a_file_with_no_placeholder_needs_no_cluster_and_an_empty_one_is_a_failure(tmp_path):
    assert run("fill", "-", "--kubeconfig", tmp_path / "absent", stdin=HEAD).stdout == HEAD
    with pytest.raises(Exception, match="no Kubernetes objects"):
        run("fill", "-", stdin="# clusterctl failed\n")
