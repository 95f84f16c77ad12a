"""Reads what a release stored, and puts it into a cluster as if that release had just stopped there.

`format-1` was recorded on real servers from 0.1.0 (commit ebbd742), and `format-2` from 0.2.0 (commit a0e1cbf). A
fixture is loaded with new UIDs and times, so that it looks like an upgrade in place.
"""

import base64
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from moorage.api.metal3_data import STAND_INS
from tests.support.tester import RECORD

FORMATS = sorted(Path(__file__).parent.glob("format-*"))
in_each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)

LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
CLAIM_KINDS = ("IPAddressClaim", "IPClaim")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_NUMBERED_RESOURCE = re.compile(r'(resource\\?": ?\\?")(\d+)(?=\\?")')
_LINKS = ("labels", "annotations", "ownerReferences")
_METADATA = ("name", "namespace", "uid", "generation", "deletionTimestamp", "finalizers", *_LINKS)


def paths_of(name):
    """Return the fixture of this name in each format that has one."""
    paths = [folder / name for folder in FORMATS if (folder / name).exists()]
    assert paths, f"no format has {name}"
    return paths


def each_saved(name):
    return pytest.mark.parametrize("path", paths_of(name), ids=lambda path: path.parent.name)


def read(path):
    return yaml.load(path.read_text(), LOADER)


def timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime(_TIME_FORMAT)


def kind_of(each):
    """Return the name under which a tester knows the object's kind."""
    is_metal3_address = each["kind"] == "IPAddress" and each["apiVersion"].startswith("ipam.metal3.io/")
    return "Metal3IPAddress" if is_metal3_address else each["kind"]


def trimmed(each):
    """Return the object as a fixture has it: without the API server's bookkeeping, and with a Secret's data as text."""
    metadata = {name: each["metadata"][name] for name in _METADATA if name in each["metadata"]}
    content = {name: value for name, value in each.items() if name not in ("apiVersion", "kind", "metadata", "data")}
    if "data" in each:
        content["stringData"] = {name: base64.b64decode(value).decode() for name, value in each["data"].items()}
    return {
        "apiVersion": each.get("apiVersion", "v1"),
        "kind": each.get("kind", "Secret"),
        "metadata": metadata,
    } | content


async def everything(user):
    """Return the objects of the tester's namespace and those of no namespace, trimmed."""
    kinds = [kind for kind in user.resources if kind not in ("Namespace", "Event", "Lease")]
    return [trimmed(each) for kind in kinds for each in await user.all(kind)]


async def installation_of(user):
    return (await user.get("Namespace", "kube-system"))["metadata"]["uid"]


@dataclass
class Translation:
    """Turns the UIDs, ids and times of a fixture into those of this run, wherever in a text they stand."""

    ids: dict
    seconds_later: float
    numbers: dict = field(default_factory=dict)
    """NetBox's ids, which are too short to be replaced anywhere but under the key `resource`."""

    def __call__(self, saved):
        text = json.dumps(saved)
        for old, new in self.ids.items():
            text = text.replace(old, new)
        text = _NUMBERED_RESOURCE.sub(lambda match: f"{match[1]}{self.numbers.get(int(match[2]), match[2])}", text)
        return json.loads(_TIME.sub(self._shifted, text))

    def _shifted(self, match):
        whole_seconds = timestamp(datetime.fromisoformat(match[0]).timestamp() + self.seconds_later)
        return whole_seconds.replace("Z", f"{match[1] or ''}Z")


async def load(site, saved):
    """Create a fixture's objects and outside resources, and return the translation that was applied to them.

    The API server chooses UIDs. So objects are first created bare, and get what names a UID once all are known.
    """
    user = site.user
    kinds = {each["kind"] for each in saved["objects"]}
    user.resources |= {resource.kind: resource for resource in STAND_INS if resource.kind in kinds}
    translate = Translation(
        {saved["installation"]: await installation_of(user)},
        site.clock.time() - datetime.fromisoformat(saved["savedAt"]).timestamp(),
    )
    records = [each for each in saved["objects"] if each["kind"] == RECORD]
    others = [each for each in saved["objects"] if each["kind"] != RECORD]
    for each in others:
        translate.ids[each["metadata"]["uid"]] = await _create_bare(site, each)
    for held in saved.get("outside", []):
        await _create_outside(site.system, held, translate)
    for each in translate(others):
        await _complete(user, each)
    for each in records:
        metadata, spec = translate([each["metadata"], each["spec"]])
        kept = {part: metadata[part] for part in (*_LINKS, "finalizers") if part in metadata}
        made = await user.create(RECORD, metadata["name"], kept, spec=spec)
        translate.ids[each["metadata"]["uid"]] = made["metadata"]["uid"]
    return translate


async def _create_bare(site, each):
    metadata = each["metadata"]
    content = {name: value for name, value in each.items() if name not in ("apiVersion", "kind", "metadata", "status")}
    if site.system and each["kind"] == "Secret":
        content["stringData"] = site.system.secret()
    made = await site.user.create(
        kind_of(each), metadata["name"], {"finalizers": metadata.get("finalizers")}, **content
    )
    return made["metadata"]["uid"]


async def _create_outside(system, held, translate):
    description = translate(held["description"])
    if system.kind == "NetBoxPool":
        fields = {name: value for name, value in translate(held["fields"]).items() if value}
        translate.numbers[held["id"]] = (await system.make_by_hand(description, held["address"], **fields)).id
        return
    await system.make_again(held["address"], description)
    (made,) = [each for each in await system.holdings() if each.address == held["address"]]
    translate.ids[held["id"]] = made.id
    if held["port"]:
        translate.ids[held["port"]] = await system.port()
        await system.attach(made, translate.ids[held["port"]])


async def _complete(user, each):
    kind, metadata = kind_of(each), each["metadata"]
    name = metadata["name"]
    current = await user.patch(kind, name, {"metadata": {part: metadata.get(part) for part in _LINKS}})
    if "deletionTimestamp" in metadata:
        await user.delete(kind, name)
        current = await user.get(kind, name)
    if status := each.get("status"):
        for condition in status.get("conditions", []):
            if condition.get("observedGeneration") == metadata["generation"]:
                condition["observedGeneration"] = current["metadata"]["generation"]
        await user.patch(kind, name, {"status": status}, "/status")
