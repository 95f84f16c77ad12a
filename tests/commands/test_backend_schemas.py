"""Whatever types a backend's spec has, its CRD is valid, and the API server and `check` hold pools to its bounds."""

import json

import pytest
import yaml

from moorage.kube import errors
from moorage.kube.objects import KubeObject, Resource
from tests.support import saved
from tests.support.doctor import moorage
from tests.support.site import control_plane, crds_under_test

BACKEND = """
import enum
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from moorage.backends import Backend
from moorage.backends.netbox import NetBox


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Rule(msgspec.Struct, forbid_unknown_fields=True):
    weight: Annotated[int, Meta(ge=1, le=9)]
    otherwise: "Rule | None" = None


class Spec(msgspec.Struct):
    share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    zone: Annotated[str, Meta(pattern="^z", max_length=4)] | None = None
    tags: Annotated[set[str], Meta(max_length=2)] = set()
    level: Level = Level.LOW
    mode: Literal["a", "b", None] = None
    port: int | str = 0
    pair: tuple[int, str] = (0, "")
    key: bytes = b""
    anything: Any = None
    rules: dict[Annotated[str, Meta(min_length=1)], Rule] = {}


class Typed(NetBox):
    kind = "TypedPool"
    spec_type = Spec

    @classmethod
    def secret_name(cls, spec):
        return "credentials"

    @classmethod
    def faults(cls, spec):
        return []

    known_ranges, known_gateway = Backend.known_ranges, Backend.known_gateway
    known_exclusions = Backend.known_exclusions
"""
POOLS = Resource("ipam.moorage.dev", "v1alpha1", "TypedPool", "typedpools", KubeObject)
VALID = [
    {},
    {"share": 1},
    {"share": 0.25, "zone": "zone", "tags": ["a"], "level": 2, "mode": "b", "port": "http", "pair": [1, "a"]},
    {"key": "AA==", "anything": [{"a": 1}], "rules": {"a": {"weight": 1, "otherwise": {"weight": 2}}}},
]
INVALID = [
    {"share": 0},
    {"share": 1.5},
    {"share": "half"},
    {"zone": "a"},
    {"zone": "zones"},
    {"tags": ["a", "b", "c"]},
    {"level": 3},
    {"mode": "c"},
    {"rules": {"a": {"weight": 10}}},
    {"rules": {"a": {}}},
]


@pytest.fixture
def installed(tmp_path):
    (tmp_path / "typed.py").write_text(BACKEND)
    (metadata := tmp_path / "typed-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: typed\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[moorage.backends]\ntyped = typed:Typed\n")
    return {"PYTHONPATH": str(tmp_path)}


async def test_check_applies_the_bounds_and_still_checks_other_pools(installed):
    pools = [POOLS.manifest({"name": f"pool-{number}"}, spec=spec) for number, spec in enumerate(VALID + INVALID)]
    result = await moorage("check", "-", "-o", "json", stdin=yaml.safe_dump_all([saved.pool(), *pools]), **installed)
    refused = [bool(manifest["errors"]) for manifest in json.loads(result.stdout)["manifests"]]
    assert refused == [False] * (1 + len(VALID)) + [True] * len(INVALID)


@pytest.mark.slow
async def test_the_api_server_takes_the_crd_and_stores_a_pool_as_it_was_written(installed):
    printed = await moorage("manifests", "--crds-only", **installed)
    (crd,) = [crd for crd in yaml.safe_load_all(printed.stdout) if crd["spec"]["names"]["kind"] == POOLS.kind]
    async with control_plane([*crds_under_test(), crd]) as (_, user):
        user.resources[POOLS.kind] = POOLS
        for number, spec in enumerate(VALID):
            assert (await user.create(POOLS.kind, f"pool-{number}", spec=spec))["spec"] == spec
        for spec in INVALID:
            with pytest.raises(errors.KubeError, match=next(iter(spec))):
                await user.create(POOLS.kind, "invalid", spec=spec)
