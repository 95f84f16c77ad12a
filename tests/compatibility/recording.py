"""Writes the fixtures of a format into the folder that RECORD_FORMAT names."""

import json
import os
from pathlib import Path

import yaml

from tests.compatibility import stored


def write(name, content):
    """Write a new fixture. One that exists stands for a release, and is never replaced."""
    path = Path(__file__).parent / os.environ["RECORD_FORMAT"] / name
    path.parent.mkdir(exist_ok=True)
    is_json = path.suffix == ".json"
    with path.open("x") as file:
        file.write(
            json.dumps(content, indent=2) + "\n" if is_json else yaml.safe_dump(content, sort_keys=False, width=999)
        )


async def contents_of(user, now, system=None):
    """Return all that the cluster and the outside system hold, without credentials."""
    objects = await stored.everything(user)
    saved = {"savedAt": stored.timestamp(now), "installation": await stored.installation_of(user), "objects": objects}
    if system:
        saved["outside"] = await _resources_of(system)
        for secret in (each for each in objects if each["kind"] == "Secret"):
            secret["stringData"] = dict.fromkeys(secret["stringData"], "left out")
    return saved


async def _resources_of(system):
    resources = [held._asdict() for held in await system.holdings()]
    if system.kind == "NetBoxPool":
        for resource, row in zip(resources, await system.rows(), strict=True):
            resource["fields"] = {name: row[name] for name in ("dns_name", "custom_fields")}
    return resources
