"""Reading a pool with no cluster."""

import msgspec

from moorage.catalog import KINDS
from moorage.pools.pool import Pool


def read(kind_name, annotations=None, **spec):
    kind = next(kind for kinds in KINDS.values() for kind in kinds if kind.resource.kind == kind_name)
    manifest = {"metadata": {"name": "pool", "annotations": annotations or {}}, "spec": spec}
    return Pool.read(kind, msgspec.convert(manifest, kind.resource.model))
