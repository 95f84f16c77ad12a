"""Generated manifests go to kubectl and an API server with Moorage's default install, and to Moorage's commands.

Each seed has eight files of every kind. FILE_SEEDS=100 runs more seeds.

`check` must pass exactly those that `kubectl apply --dry-run=server` takes. Of these, `check` and `doctor --from` must
read the same object as kubectl, and kubectl the same again from what `fill` prints. The generators leave out the few
cases in which kubectl or the API server is inconsistent, with a comment at each.
"""

import asyncio
import json
import os
import random
import re

import pytest

from moorage.api import crds
from moorage.files import Unreadable, documents_in, manifests_in, sources
from moorage.files.yaml_text import without_nulls
from moorage.validation import manifests
from tests.files.objects import SPECS, random_object
from tests.files.spellings import random_file
from tests.support import tools
from tests.support.installation import Installation, crds_of_other_projects, until_validated
from tests.support.saved import as_json, run
from tests.support.site import control_plane
from tests.support.tester import Tester

pytestmark = pytest.mark.slow

_NAME = re.compile(r"case-\d{3}")


@pytest.fixture(scope="module")
async def kubectl(tmp_path_factory):
    definitions = crds_of_other_projects()
    for newer, older in zip(definitions[:2], crds.stand_in_crds("v1beta1"), strict=False):
        newer["spec"]["versions"].append(older["spec"]["versions"][0] | {"storage": False})
    async with control_plane(definitions) as (plane, user):
        folder = tmp_path_factory.mktemp("kubectl")
        installed = Installation(plane, user.client, folder)
        await installed.apply()
        await installed.start()
        user = await Tester.of(user.client, user.namespace)
        await until_validated(user, "SharedRange", {"range": "none"})
        await until_validated(user, "NetBoxPool", {"credentialsRef": {"name": "netbox"}})
        flags = [f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={folder}"]
        yield lambda *arguments: tools.run(plane.binaries.kubectl, *flags, *arguments, check=False, errors="replace")
        await installed.stop()


def objects_by_name(objects):
    """The generated ones, with no regard to the namespace that kubectl adds."""
    named = {}
    for each in objects:
        if isinstance(each.get("metadata"), dict) and (name := _NAME.match(str(each["metadata"].get("name")))):
            named[name[0]] = each | {"metadata": each["metadata"] | {"namespace": ""}}
    return named


def as_moorage_reads(read, folder):
    objects = []
    for source in sources([folder]):
        try:
            objects += [{"apiVersion": e.api_version, "kind": e.kind} | e.fields for e in read(source)]
        except Unreadable:
            continue
    return objects_by_name(objects)


async def as_kubectl_reads(kubectl, path):
    flags = ["--dry-run=client", "--validate=false", "--show-managed-fields", "-o=json"]
    printed = await kubectl("create", *flags, "-f", path)
    assert printed.returncode == 0, printed.stderr
    return objects_by_name(without_nulls(json.loads(each)) for each in re.split(r"\n(?={)", printed.stdout))


async def both_answers(kubectl, path, errors):
    answer = await kubectl("apply", "--dry-run=server", "-f", path)
    text = next(sources([path])).text()
    return f"{path}: {text[:2000]!r}\nkubectl: {answer.stdout}{answer.stderr[:1000]}\ncheck: {errors}"


def test_every_kind_that_check_validates_is_generated():
    assert SPECS.keys() == manifests._VALIDATED.keys()


@pytest.mark.parametrize("seed", range(int(os.environ.get("FILE_SEEDS", "4"))))
async def test_moorage_reads_and_refuses_what_kubectl_and_the_api_server_do(kubectl, tmp_path, seed, record_property):
    chance, files = random.Random(seed), {}
    for number, kind in enumerate([*SPECS] * 8):
        path = files[f"case-{number:03}"] = tmp_path / f"case-{number:03}.yaml"
        path.write_bytes(random_file(chance, random_object(chance, path.stem, *kind)))

    answer = await kubectl("apply", "--dry-run=server", "-o=name", "-f", tmp_path)
    applied = set(_NAME.findall(answer.stdout))
    errors = {name: [] for name in files}
    for each in as_json("check", *files.values())["manifests"]:
        errors[_NAME.search(each["file"])[0]] += each["errors"]
    passed = {name for name in as_moorage_reads(manifests_in, tmp_path) if not errors[name]}
    disagreements = [await both_answers(kubectl, files[name], errors[name]) for name in sorted(applied ^ passed)]
    assert not disagreements, "\n\n".join(disagreements)
    assert len(files) / 6 < len(applied) < len(files) * 3 / 4

    for name in files.keys() - applied:
        files[name].unlink()
    meant = await as_kubectl_reads(kubectl, tmp_path)
    assert meant.keys() == applied
    (tmp_path / "filled").write_bytes((await asyncio.to_thread(run, "fill", tmp_path)).stdout_bytes)
    readings = {
        "check": as_moorage_reads(manifests_in, tmp_path),
        "doctor": as_moorage_reads(documents_in, tmp_path),
        "fill": await as_kubectl_reads(kubectl, tmp_path / "filled"),
    }
    for command, read in readings.items():
        for name, each in meant.items():
            assert read.get(name) == each, f"{command} misreads {files[name]}: {read.get(name)} for {each}"
    record_property("generated manifests", {"applied": len(applied), "refused": len(files) - len(applied)})
