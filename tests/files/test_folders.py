"""What else may lie in a folder of manifests."""

import gzip
import json
import os
import socket
from pathlib import Path

import pytest
import yaml

from moorage.base.failure import Failure
from tests.support.saved import as_json, bound, leak, pool, run

OBJECTS = yaml.safe_dump_all([pool(), *bound("node", pool(), "10.0.0.9"), leak("old", pool(), "10.0.0.7")])
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def listen(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path.name)


def of_size(size):
    def make(path):
        with path.open("wb") as sparse:
            sparse.truncate(size)

    return make


ODD = {
    "link to a missing file": lambda path: path.symlink_to("absent"),
    "levels of symbolic links": lambda path: path.symlink_to(path.name),
    "a link to a folder": lambda path: path.symlink_to("."),
    "a device: not a regular file": lambda path: path.symlink_to(os.devnull),
    "a pipe: not a regular file": os.mkfifo,
    "a socket: not a regular file": listen,
    "binary: not text": lambda path: path.write_bytes(bytes(range(256))),
    "an archive: not text": lambda path: path.write_bytes(gzip.compress(b"a: b")[:-5]),
    "not valid YAML": lambda path: path.write_text("a: [\n"),
    "not valid JSON": lambda path: path.write_text('{"a": [1, '),
    "deeper than the limit": lambda path: path.write_text('{"a":' * 5000),
    "its aliases": lambda path: path.write_text(ALIASES),
    "it is large": of_size(2 << 20),
    "limit of 1 GiB": of_size(2 << 30),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.yaml").write_text(OBJECTS)
    return tmp_path


def assert_only_listed(folder, *words):
    checked, report, filled = as_json("check", folder), as_json("doctor", "--from", folder), run("fill", folder)
    assert [each["errors"] for each in checked["manifests"]] == [[]]
    assert [each["code"] for each in report["findings"]] == ["OrphanedAddress"]
    assert (filled.exit_code, filled.stdout) == (0, OBJECTS)
    for lines in checked["skipped"], report["skipped"], filled.stderr.splitlines():
        assert len([line for line in lines if all(word in line for word in words)]) == 1


@pytest.mark.parametrize("case", ODD)
def test_something_unrelated_is_listed_and_stops_no_command(folder, case):
    ODD[case](folder / "odd.yaml")
    assert_only_listed(folder, "odd.yaml", case.rpartition(": ")[2])


@pytest.mark.parametrize(("owner", "function", "name"), [(Path, "open", "odd.yaml"), (os, "scandir", "odd")])
def test_what_may_not_be_read_is_listed(folder, monkeypatch, owner, function, name):
    """Tests may run as root, whom no mode keeps out."""
    (folder / name).touch() if function == "open" else (folder / name).mkdir()
    real = getattr(owner, function)

    def refusing(path, *arguments, **options):
        if path == folder / name:
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(owner, function, refusing)
    assert_only_listed(folder, f"/{name}: ")


def test_an_odd_name_stays_text(folder):
    os.symlink(b"absent", b"caf\xe9\x1b[2J.yaml")
    assert_only_listed(folder, "caf\\xe9")
    assert "caf\\xe9\\x1b[2J.yaml" in run("check", folder).stdout


def test_a_folder_named_as_a_file_is_searched_and_a_hidden_manifest_is_read(folder):
    (folder / "more.yaml").mkdir()
    (folder / "more.yaml" / ".pool.json").write_text(json.dumps(pool("hidden", ["10.0.1.0/24"])))
    (folder / ".ci.yml").write_text("stages: [\n")
    (folder / "sizes.json").write_text('{"kind": "gr\\u00f6\\u00dfe"}')
    checked = as_json("check", folder)
    assert ([each["name"] for each in checked["manifests"]], checked["skipped"]) == (["hidden", "pool"], [])


def test_an_unrelated_file_does_not_age_the_objects(folder):
    claim, _ = bound("new", pool(), "10.0.0.1")
    (folder / "site.yaml").write_text(yaml.safe_dump_all([pool(), claim | {"status": {}}]))
    os.utime(folder / "site.yaml", (0, 1))
    (folder / "values.yaml").write_text("replicas: 3\n")
    assert as_json("doctor", "--from", folder)["findings"] == []


@pytest.mark.parametrize(
    "command", [["check"], ["fill"], ["doctor", "--from"], ["doctor", "--from", ".", "--peer-from"]]
)
def test_a_file_that_is_named_or_is_a_peers_must_open(folder, command):
    (folder / "odd.yaml").symlink_to("absent")
    with pytest.raises(Failure, match="link to a missing file"):
        run(*command, folder if "--peer-from" in command else folder / "odd.yaml")


@pytest.mark.parametrize("damage", ["spec: [\n", ALIASES], ids=["invalid", "past a limit"])
def test_a_broken_file_with_a_pool_does_not_pass(folder, damage):
    (folder / "odd.yaml").write_text(yaml.safe_dump(pool("other")) + damage)
    assert "InClusterIPPool may be in" in " ".join(as_json("doctor", "--from", folder)["skipped"])
    with pytest.raises(Failure, match=r"odd\.yaml"):
        run("fill", folder)
    if damage == ALIASES:
        with pytest.raises(Failure, match="its aliases"):
            run("check", folder)
    else:
        assert run("check", folder).exit_code == 1
