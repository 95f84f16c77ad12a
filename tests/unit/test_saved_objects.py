"""doctor --from, on files as people really save them."""

import json
import os
import time

import pytest
import yaml

from moorage.base.clock import moment_of
from moorage.files import Unreadable
from tests.support.doctor import moorage
from tests.support.saved import IPAM, LONG_AGO, as_json, bound, leak, listed, pool, run, saved

POOL = pool()
SIXES = pool("sixes", ["2001:1:2:3:4:5:6:0/120"], 64)
OBJECTS = [
    POOL,
    SIXES,
    *bound("healthy", POOL, "10.0.0.9"),
    *bound("one", POOL, "10.0.0.10"),
    *bound("two", POOL, "10.0.0.10"),
    leak("leak", SIXES, "2001:1:2:3:4:5:6:7"),
]
FOUND = [("DuplicateAddress", "10.0.0.10"), ("OrphanedAddress", "2001:1:2:3:4:5:6:7")]
UNRELATED = [
    saved("v1", "ConfigMap", "caf\N{LATIN SMALL LETTER E WITH ACUTE}", data={"a": "b"}),
    saved("v1", "Secret", "encrypted", data={"key": "ENC[not base64]"}),
    saved("networking.k8s.io/v1", "IPAddress", "10.0.0.9", spec={"parentRef": {"name": "kubernetes"}}),
    {"replicas": 3},
]
JSON, YAML = json.dumps(listed(OBJECTS), indent=4), yaml.safe_dump_all(OBJECTS)
WITH_NULLS = [each | {"metadata": each["metadata"] | {"labels": None, "finalizers": None}} for each in OBJECTS]
FORMS = {
    "a JSON list": JSON.encode(),
    "a YAML list": yaml.safe_dump(listed(OBJECTS)).encode(),
    "documents": YAML.encode(),
    "an array": json.dumps(OBJECTS).encode(),
    "JSON after JSON": "\n".join(map(json.dumps, [listed(OBJECTS[:3]), *OBJECTS[3:]])).encode(),
    "JSON with nothing between": "".join(map(json.dumps, [*OBJECTS, {"text": "}{"}])).encode(),
    "JSON with a comment": JSON.replace("\n", "\n  # saved\n", 1).encode(),
    "JSON among values that are no objects": json.dumps([{"kind": 5, "items": {}}, 1, None, [OBJECTS]]).encode(),
    "YAML in braces": yaml.safe_dump(listed(OBJECTS), default_flow_style=True).encode(),
    "JSON between dashes": "\n---\n".join(map(json.dumps, OBJECTS)).encode(),
    "BOM and CRLF": YAML.replace("\n", "\r\n").encode("utf-8-sig"),
    "JSON with a BOM": JSON.encode("utf-8-sig"),
    "PowerShell": JSON.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": YAML.encode("utf-16-le"),
    "comments and empty documents": f"# saved\n---\n---\n# nothing\n---\n{YAML}\n---\n...\n".encode(),
    "nothing quoted": YAML.replace(f"'{LONG_AGO}'", LONG_AGO)
    .replace("'2001:1:2:3:4:5:6:7'", "2001:1:2:3:4:5:6:7")
    .encode(),
    "unrelated objects": yaml.safe_dump_all([*UNRELATED, *OBJECTS], allow_unicode=True).encode(),
    "unrelated objects in JSON": json.dumps(listed([*UNRELATED, *OBJECTS]), ensure_ascii=False).encode(),
    "nulls": json.dumps(listed(WITH_NULLS)).encode(),
    "a comma before a closing bracket": (JSON[:-2] + ",}").encode(),
    "a comment in another encoding": f"# caf\N{LATIN SMALL LETTER E WITH ACUTE}\n{YAML}".encode("cp1252"),
    "numbers with a point": JSON.replace('"prefix": 24', '"prefix": 24.0').encode(),
    "keys twice": YAML.replace("  prefix: 24", "  prefix: 8\n  prefix: 24").encode(),
    "everything twice": f"{YAML}---\n{YAML}".encode(),
}


def findings(*arguments, stdin=None):
    return [
        (each["code"], each["address"]) for each in as_json("doctor", "--from", *arguments, stdin=stdin)["findings"]
    ]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="dump"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(listed(content)).encode())
        return path

    return write_file


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(write, form):
    assert findings(write(FORMS[form])) == findings("-", stdin=FORMS[form]) == FOUND


def test_a_folder_is_searched_for_manifests(write, tmp_path):
    write(OBJECTS[:4], "one.JSON")
    write(yaml.safe_dump_all(OBJECTS[4:]).encode(), "deeper/two.yml")
    for name in ("README.md", ".git/broken.yaml"):
        write(b"{{ not a manifest", name)
    assert findings(tmp_path) == FOUND


def test_a_folder_that_clusterctl_wrote_is_audited_although_it_paused_the_cluster(write, tmp_path):
    cluster = saved("cluster.x-k8s.io/v1beta2", "Cluster", "edge", spec={"paused": True})
    labelled = [
        each | {"metadata": each["metadata"] | {"labels": {"cluster.x-k8s.io/cluster-name": "edge"}}}
        for each in OBJECTS
    ]
    whose_pool_stayed, _ = bound("bare", pool("unmoved"), "10.0.0.20")
    for each in (cluster, *labelled, whose_pool_stayed):
        write(json.dumps(each).encode(), f"moved/{each['kind']}_site-a_{each['metadata']['name']}.yaml")
    assert findings(tmp_path / "moved") == FOUND
    assert findings(write([cluster, *labelled])) == FOUND[:1]


def test_a_kind_that_was_not_saved_raises_no_alarm(write):
    for kind, missing in (("IPAddress", "IPAddressClaim"), ("IPAddressClaim", "IPAddress")):
        path = write([each for each in OBJECTS[:4] if each["kind"] == kind])
        report = as_json("doctor", "--from", path)
        assert report["findings"] == []
        assert any(f"the input has no {missing}.{IPAM}" in each for each in report["skipped"])
    assert findings(write([SIXES, OBJECTS[-1]])) == FOUND[1:], "the collector has stripped its reference to the claim"


def test_ages_are_counted_until_the_file_was_saved(write):
    claim, _ = bound("new", POOL, "10.0.0.1")
    path = write([POOL, claim | {"status": {}}])
    assert findings(path) == [("ClaimWithoutAddress", None)]
    os.utime(path, (0, moment_of(LONG_AGO) + 5))
    assert findings(path) == []


def test_a_live_claim_whose_owner_has_another_uid_is_stale(write):
    machine = saved("infrastructure.cluster.x-k8s.io/v1beta1", "VSphereVM", "node")
    objects = [POOL, *bound("node", POOL, "10.0.0.9", [machine])]
    assert findings(write(objects)) == findings(write([*objects, machine])) == []
    elsewhere = machine | {"metadata": machine["metadata"] | {"namespace": "site-b"}}
    assert findings(write([*objects, elsewhere])) == [], "that kind was saved for another namespace only"
    successor = machine | {"metadata": machine["metadata"] | {"uid": "another"}}
    assert findings(write([*objects, successor])) == [("StaleClaim", "10.0.0.9")]


def test_many_pools_on_one_range_give_one_finding_each(write):
    assert len(findings(write([pool(f"site-{number}") for number in range(100)]))) == 99


def test_a_former_version_of_a_pool_is_read(write):
    former = saved(f"{IPAM}/v1alpha1", "InClusterIPPool", "pool", spec={"subnet": "10.0.0.0/28"})
    assert findings(write([former, *bound("node", POOL, "10.0.0.99")])) == [("OutOfRange", "10.0.0.99")]


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
SAME_NAME = POOL | {"metadata": POOL["metadata"] | {"uid": "another"}}
REFUSED = {
    "two clusters": (json.dumps([POOL, SAME_NAME]).encode(), "differs from the one in .* ambiguous"),
    "no apiVersion": (b"kind: IPAddress\nmetadata: {name: node}", "IPAddress node has no apiVersion"),
    "a table": (b"NAME   ADDRESS\nnode   10.0.0.1\n", "save them with -o yaml"),
    "a no-break space": ("kind:\N{NO-BREAK SPACE}List".encode(), "has a no-break space"),
    "nothing": (b"", "no Kubernetes objects"),
    "cut short": (JSON[:900].encode(), r"dump:\d+: this is not valid JSON: .*truncated"),
    "a comma too few": (b'{"kind": "List"}\n{\n"kind": "List"\n"items": []}', "dump:4: this is not valid JSON: .*','"),
    "text after JSON": (f"{JSON}\nError from server".encode(), r"dump:\d+: this is text, not objects"),
    "binary": (b"kind: \x01\x02", "not text"),
    "a wrong type": (
        YAML.replace("prefix: 24", "prefix: '24'").encode(),
        "InClusterIPPool pool cannot be read.*spec.prefix",
    ),
    "deep YAML": (b"a: " + b"[" * 1_000_000, "deeper than the limit of 100"),
    "deep JSON": (b'{"a":' * 1_000_000, "deeper than the limit of 100"),
    "deep JSON with a null": (
        json.dumps(WITH_NULLS[0] | {"x": "here"}).replace('"here"', "[" * 300 + "]" * 300).encode(),
        "deeper than the limit of 100",
    ),
    "deep by aliases": (TOWER.encode(), "deeper than the limit of 100"),
    "an alias bomb": (BOMB.encode(), "limit of 1,000,000 values"),
    "an alias of itself": (b"a: &a [*a]", "names no anchor"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_ambiguous_or_past_a_limit_is_refused_quickly_with_its_cause(write, case):
    content, cause = REFUSED[case]
    path, began = write(content), time.process_time()
    with pytest.raises(Unreadable, match=cause):
        run("doctor", "--from", path)
    assert time.process_time() - began < 3


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    with pytest.raises(Unreadable, match="limit of 1 GiB"):
        run("doctor", "--from", tmp_path)


def test_text_from_an_object_cannot_steer_the_terminal(write):
    claim, _ = bound("node", POOL, "10.0.0.1")
    condition = {"type": "Ready", "status": "False", "message": "\x1b[2J[bold]full\nerror Forged"}
    result = run("doctor", "--from", write([POOL, claim | {"status": {"conditions": [condition]}}]))
    assert (result.exit_code, r"\x1b[2J[bold]full\nerror Forged" in result.stdout) == (1, True)


async def test_text_that_the_terminal_cannot_show_is_escaped(write):
    result = await moorage("doctor", "--from", write([leak("caf\xe9", POOL, "10.0.0.1")]), PYTHONIOENCODING="ascii")
    assert (result.returncode, result.stderr, r"caf\xe9" in result.stdout) == (1, "", True)


def test_warnings_alone_exit_0_and_a_namespace_narrows_the_findings(write):
    assert run("doctor", "--from", write([POOL, pool("twin")])).exit_code == 0
    assert run("doctor", "--from", write(OBJECTS), "-n", "site-b").exit_code == 0
