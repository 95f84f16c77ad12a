"""Backups, support bundles and repositories, as they are downloaded."""

import gzip
import io
import json
import re
import shutil
import tarfile

import pytest
import yaml

from moorage.base.failure import Failure
from moorage.files import archives
from tests.support.saved import as_json, bound, cluster, leak, listed, machine, pool, run, saved

POOL = pool()
CLAIM, ADDRESS = bound("node", POOL, "10.0.0.10")
OBJECTS = [POOL, CLAIM, ADDRESS, leak("old", POOL, "10.0.0.12"), cluster(), machine("m")]
LEAK = [("OrphanedAddress", "10.0.0.12")]
HELM = "{{- if .Values.on }}\nkind: InClusterIPPool\nmetadata:\n  name: {{ .Release.Name }}\n{{- end }}\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def audit(path, stdin=None):
    report = as_json("doctor", "--from", path, stdin=stdin)
    return [(each["code"], each["address"]) for each in report["findings"]], "\n".join(report["skipped"])


@pytest.fixture
def backup(tmp_path):
    """In Velero's layout, which has each object twice, with what macOS adds."""
    files = {"metadata/version": "1.1.0", "__MACOSX/._x.json": "\0\5"}
    for each in OBJECTS:
        for version in ("", "v1-preferredversion/"):
            files[f"resources/{each['kind']}/{version}namespaces/site-a/{each['metadata']['name']}.json"] = each
    return write(tmp_path / "backup", files)


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_read_in_place_whatever_its_name(tmp_path, backup, form):
    archive = tmp_path / "download"
    shutil.move(shutil.make_archive(tmp_path / "a", form, backup), archive)
    assert audit(archive) == audit("-", archive.read_bytes()) == (LEAK, "")

    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(Failure, match="download: the archive is cut off"):
        audit(archive)


def test_one_compressed_file_is_read(tmp_path):
    (tmp_path / "all.yaml.gz").write_bytes(gzip.compress(yaml.safe_dump(listed(OBJECTS)).encode()))
    assert audit(tmp_path / "all.yaml.gz") == (LEAK, "")


def test_links_in_an_archive_are_not_followed(tmp_path):
    write(tmp_path, {"outside.json": listed(OBJECTS)})
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("a.json")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside.json")
        archive.addfile(link)
    with pytest.raises(Failure, match="the archive has no file that ends in"):
        audit(tmp_path / "a.tar")


@pytest.mark.parametrize(("limit", "name"), [("MOST_BYTES", "{}.json"), ("MOST_UNPACKED_BYTES", "{}.log")])
def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch, limit, name):
    monkeypatch.setattr(archives, limit, 100_000)
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        for number in range(3):
            member = tarfile.TarInfo(name.format(number))
            member.size = 40_000
            archive.addfile(member, io.BytesIO(b" " * member.size))
    with pytest.raises(Failure, match="the limit of"):
        audit(tmp_path / "a.tgz")


def test_a_file_that_a_redactor_broke_is_listed_and_the_rest_is_audited(tmp_path):
    write(tmp_path, {"all.json": listed(OBJECTS), "widgets.yaml": "kind: Widget\nurl: ***HIDDEN***\n"})
    findings, skipped = audit(tmp_path)
    assert findings == LEAK
    assert "widgets.yaml:2: this is not valid YAML" in skipped
    with pytest.raises(Failure, match="a redacted value needs quotes"):
        audit(tmp_path / "widgets.yaml")


def test_what_a_broken_file_may_have_held_is_not_reported_as_missing(tmp_path):
    other = bound("other", POOL, "10.0.0.11")
    write(tmp_path, {"a.json": [POOL, CLAIM, *other], "b.yaml": yaml.safe_dump(ADDRESS).replace("10.0.0.10", "***")})
    findings, skipped = audit(tmp_path)
    assert not findings
    assert "Addresses: objects of the kind IPAddress may be in" in skipped
    assert [each["free"] for each in as_json("pools", "--from", tmp_path)["pools"]] == [None]
    assert "it may have one" in run("who", "10.0.0.10", "--from", tmp_path).stdout


@pytest.mark.parametrize("mask", ["***HIDDEN***", "REDACTED", "<ip>", "x-ipv4-0000000001-x", "10.0.x.x"])
def test_redacted_addresses_are_no_finding(tmp_path, mask):
    text = re.sub(r"10\.0\.0\.\d+", mask, json.dumps([*OBJECTS[:3], machine("m", "10.0.0.10")]))
    findings, skipped = audit(write(tmp_path, {"all.json": text}))
    assert not findings
    assert "are redacted" in skipped


def test_check_passes_over_what_is_not_its_business_in_a_repository(tmp_path):
    write(tmp_path, {"pool.json": POOL, "chart/templates/pool.yaml": HELM, "tsconfig.json": "{a: [}"})
    result = run("check", tmp_path)
    assert result.exit_code == 0
    assert "if this is a template, render it first" in result.stdout
    assert len(as_json("check", tmp_path)["skipped"]) == 2
    assert run("check", tmp_path / "chart/templates/pool.yaml").exit_code == 1
    assert run("check", write(tmp_path, {"broken.yaml": "kind: IPPool\nspec: [\n"})).exit_code == 1


def test_an_unfilled_variable_is_named_as_the_cause(tmp_path):
    spec = {"addresses": "${RANGES}", "prefix": "${PREFIX:=24}", "gateway": "${ROUTER}"}
    write(tmp_path, {"pool.yaml": yaml.safe_dump(saved(POOL["apiVersion"], POOL["kind"], "${SITE}-nodes", spec=spec))})
    (manifest,) = as_json("check", tmp_path)["manifests"]
    said = [re.search(r"\$\{(\w+)\} is an unfilled variable", each["message"])[1] for each in manifest["errors"]]
    assert sorted(said) == ["PREFIX", "RANGES", "ROUTER", "SITE"]
    with pytest.raises(Failure, match="is an unfilled variable"):
        audit(tmp_path / "pool.yaml")
    assert "${HOSTS} is an unfilled variable" in run("check", "-", stdin="kind: Site\nhosts: [${HOSTS}]\n").stdout


@pytest.mark.parametrize("command", [["doctor", "--from"], ["addresses", "--from"], ["check"], ["fill"]])
def test_a_huge_number_or_a_text_aliased_to_gigabytes_takes_one_line(command):
    aliases = f"kind: IPPool\nmetadata: {{name: &a {'x' * 1_000_000}}}\nspec: [{'*a, ' * 4000}]\n"
    with pytest.raises(Failure, match="its aliases stand for more than the limit"):
        run(*command, "-", stdin=aliases)
    huge = json.dumps(POOL).replace('"prefix": 24', f'"prefix": {"9" * 5000}')
    if "--from" in command:
        with pytest.raises(Failure, match=r"^.{,200}prefix.{,20}$"):
            run(*command, "-", stdin=huge)
    elif command == ["check"]:
        assert re.match(r".{,100}spec.prefix.{,200}\n", run(*command, "-", stdin=huge).stdout)
