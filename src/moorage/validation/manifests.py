"""What is wrong with a manifest, by the rules of the API server and the operator, and on which line."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from moorage.addresses import Block
from moorage.api import cluster_api, crds, metal3
from moorage.api.address_sets import SETS, AddressSet
from moorage.api.groups import GROUPS, AddressPoolGroup
from moorage.api.handovers import HANDOVERS
from moorage.api.in_cluster import FORMER_POOLS, FormerInClusterIPPool, Unconvertible
from moorage.api.pools import PoolObject
from moorage.api.records import RECORDS
from moorage.api.reservations import RESERVATIONS, AddressReservation
from moorage.api.schema import schema_of
from moorage.api.set_templates import TEMPLATES, AddressSetTemplate
from moorage.api.shares import SHARED_RANGES, SharedRange
from moorage.audit import kinds
from moorage.audit.checks.pools import overlaps
from moorage.catalog import own_crds
from moorage.controllers.address_sets.rules import set_faults, template_faults
from moorage.files import Document, Source
from moorage.files.yaml_text import VARIABLE, KeyPath, unfilled
from moorage.kube.fields import SPEC, Field, FieldError
from moorage.kube.objects import NAMESPACES, Json, KubeObject, Resource
from moorage.pools.collection import Pools
from moorage.pools.pool import NetworkScope, Pool
from moorage.validation.address_sets import set_warnings
from moorage.validation.groups import group_faults, unreachable_members
from moorage.validation.metadata import MOST_ANNOTATION_BYTES, annotation_bytes, metadata_violations
from moorage.validation.schema import Violation, suggestion, violations
from moorage.validation.shared_ranges import range_faults

_FIRST_ADDRESSES = 3
_MOST_STORED_BYTES = 1536 << 10
_WRITTEN_BY_PROGRAMS: list[Resource[KubeObject]] = [
    *cluster_api.CLAIMS,
    *cluster_api.ADDRESSES,
    metal3.CLAIMS,
    metal3.ADDRESSES,
    RECORDS,
    HANDOVERS,
]
"""A dump has thousands of these, so one gets a result only if something is wrong with it."""
_COMMON_NAMES = ("IPPool", "IPAddress", "IPClaim", "IPAddressClaim", "AddressRecord")
"""Other projects have such kinds too."""
_OUR_PART_OF_THE_GROUP = ("incluster", "globalincluster", "ipaddress")
_ONLY_IN_CLUSTER_API = [("ipam.cluster.x-k8s.io/v1alpha1", kind) for kind in ("IPAddress", "IPAddressClaim")]
"""Its own CRDs serve this version too, of which Moorage has no schema."""
_VALIDATED: dict[tuple[str, str], Resource[KubeObject]] = {
    (each.api_version, each.kind): each
    for each in (
        *(kind.resource for kind in kinds.POOLS.values()),
        *FORMER_POOLS,
        SETS,
        TEMPLATES,
        GROUPS,
        SHARED_RANGES,
        RESERVATIONS,
        *_WRITTEN_BY_PROGRAMS,
    )
}
_READ_BY_THE_RULES = ("name", "namespace", "labels", "annotations")


class Fault(msgspec.Struct, order=True):
    line: int
    message: str


@dataclass
class ValidationResult:
    file: str
    document: Document
    name: str = ""
    namespace: str = ""
    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    pool: Pool | None = None
    reservation: AddressReservation | None = None

    @property
    def line(self) -> int:
        return self._line_of(())

    @property
    def size(self) -> int | None:
        return self.pool.layout.size if self.pool and self.pool.layout and not self.errors else None

    @property
    def first_addresses(self) -> list[str]:
        """The first addresses that the empty pool gives when none is requested. Empty if it draws at random."""
        if not (self.size and self.pool and self.pool.layout) or self.pool.layout.random:
            return []
        bits, spans = self.pool.layout.host_bits, itertools.chain.from_iterable(self.pool.on_offer)
        firsts = (first for span in spans for first in range(span.first, span.last + 1, 1 << bits))
        return [str(Block(first, bits)) for first in itertools.islice(firsts, _FIRST_ADDRESSES)]

    def fault(self, error: FieldError) -> Fault:
        """Place an error on the line of its field."""
        return Fault(self._line_of(error.field.steps), error.message)

    def fault_at(self, path: KeyPath, message: str) -> Fault:
        spelt = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")
        return self.fault(Field(path, spelt).error(message))

    def _line_of(self, path: KeyPath) -> int:
        lines = self.document.lines or {}
        return next((lines[path[:end]] for end in range(len(path), -1, -1) if path[:end] in lines), 1)


def validate_all(documents: Iterable[tuple[str, Document]], scope: NetworkScope) -> list[ValidationResult]:
    """Validate each document of a kind that Moorage serves. Those of other kinds get no result."""
    documents = [(file, each) for file, each in documents if each.content]
    results = [result for file, each in documents if (result := _validate(file, each, scope))]
    labels = dict(_namespace_labels(each for _, each in documents))
    for result in results:
        if result.pool and result.namespace in labels:
            result.pool = Pool.read(result.pool.kind, result.pool.object, scope, labels[result.namespace])
    # Overlays repeat a pool, and it does not overlap itself.
    by_pool = {each.pool.key: each for each in results if each.pool and not each.errors}
    reservations = filter(None, (result.reservation for result in results))
    pools = Pools((result.pool for result in by_pool.values() if result.pool), reservations=reservations)
    for key, result in by_pool.items():
        result.pool = pools[key]
    for first, second, shared in overlaps(pools.values()):
        other, result = by_pool[first.key], by_pool[second.key]
        said = f"it shares {Block(shared)} with {first.key} ({other.file}:{other.line}), in network {first.network!r}"
        result.warnings.append(result.fault(SPEC.error(said)))
    return results


def is_for_us(source: Source) -> bool:
    """Whether a file that cannot be parsed is a manifest of a kind that is validated, and not a template for one."""
    return b"{{" not in source.raw and any(source.mentions(kind) for _, kind in _VALIDATED)


def _namespace_labels(documents: Iterable[Document]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the name and labels of each Namespace, which may pin the network of its pools."""
    for document in documents:
        if (document.api_version, document.kind) == (NAMESPACES.api_version, NAMESPACES.kind):
            with contextlib.suppress(msgspec.ValidationError):
                namespace = document.read_as(KubeObject)
                yield namespace.name, dict(namespace.metadata.labels)


def _validate(file: str, document: Document, scope: NetworkScope) -> ValidationResult | None:
    fields = document.fields
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    result = ValidationResult(file, document, str(metadata.get("name", "")), str(metadata.get("namespace", "")))
    resource = _VALIDATED.get((document.api_version, document.kind))
    if resource is None:
        result.errors += _mistaken_kind(result)
        return result if result.errors else None

    found = [*_violations(fields, resource), *metadata_violations(fields.get("metadata", {}), resource.namespaced)]
    result.errors += [result.fault_at(each.path, each.message) for each in found]
    if resource not in _WRITTEN_BY_PROGRAMS and all(each.is_readable or each.path[0] == "status" for each in found):
        said = {violation.path for violation in found}
        ours = {name: value for name, value in metadata.items() if name in _READ_BY_THE_RULES}
        errors = (
            _apply_rules(result, resource, {"metadata": ours, "spec": fields["spec"]}, scope)
            if "spec" in fields
            else []
        )
        result.errors += [result.fault(error) for error in errors if error.field.steps not in said]
    if result.errors:
        _blame_variables(result, fields)
    else:
        _check_size(result, fields)
    for each in document.remarks:
        if each.is_refused:
            result.errors.append(Fault(each.line, each.message))
        elif not each.lost_in and each.line in (document.lines or {}).values():
            result.warnings.append(Fault(each.line, each.message))
    result.errors.sort()
    return result if result.errors or result.warnings or resource not in _WRITTEN_BY_PROGRAMS else None


def _violations(fields: Json, resource: Resource[KubeObject]) -> Iterator[Violation]:
    """Yield what the schema refuses. The API server drops a status, once it has looked for unknown fields in it."""
    return (each for each in violations(fields, _schema(resource)) if each.path[0] != "status" or each.is_unknown)


def _check_size(result: ValidationResult, fields: Json) -> None:
    size = len(msgspec.json.encode(fields))
    if size > _MOST_STORED_BYTES:
        result.errors.append(Fault(result.line, f"it has {size >> 10:,} KiB, and etcd stores at most 1.5 MiB"))
    elif size + annotation_bytes(fields["metadata"]) > MOST_ANNOTATION_BYTES:
        said = "it is too large for the copy that kubectl apply keeps in an annotation; apply it with --server-side"
        result.warnings.append(Fault(result.line, said))


def _blame_variables(result: ValidationResult, fields: Json) -> None:
    """Report each unfilled variable, in place of the errors that it causes."""
    lines = {each.line for each in result.errors}
    found = [(path, result.fault_at(path, unfilled(variable))) for path, variable in _variables(fields, ())]
    causes = [fault for path, fault in found if path[0] == "spec" or fault.line in lines]
    explained = {each.line for each in causes}
    result.errors = causes + [each for each in result.errors if each.line not in explained]


def _variables(value: object, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield from ((path, each) for each in VARIABLE.findall(value)[:1])
    elif isinstance(value, (dict, list)):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _variables(child, (*path, key))


def _apply_rules(
    result: ValidationResult, resource: Resource[KubeObject], fields: Json, scope: NetworkScope
) -> list[FieldError]:
    try:
        each = msgspec.convert(fields, resource.model)
        if isinstance(each, FormerInClusterIPPool):
            former, each = each.spec, each.converted()
            result.warnings += map(result.fault, former.warnings if former else ())
    except Unconvertible as error:
        return [error.fault]
    except msgspec.ValidationError as error:
        return [] if result.errors else [SPEC.error(error)]
    if isinstance(each, (AddressSet, AddressSetTemplate)):
        result.warnings += map(result.fault, set_warnings(each))
        return set_faults(each) if isinstance(each, AddressSet) else template_faults(each)
    if isinstance(each, AddressPoolGroup):
        result.warnings += map(result.fault, unreachable_members(each))
        return group_faults(each)
    if isinstance(each, SharedRange):
        result.warnings += map(result.fault, each.warnings)
        return range_faults(each)
    if isinstance(each, AddressReservation):
        result.reservation = each
        result.warnings += map(result.fault, each.warnings)
        return each.faults
    assert isinstance(each, PoolObject)
    pool = result.pool = Pool.read(kinds.POOLS[resource.group_kind], each, scope)
    result.warnings += map(result.fault, pool.warnings)
    return list(pool.errors)


def _mistaken_kind(result: ValidationResult) -> Iterator[Fault]:
    """Report a misspelt apiVersion or kind, which would otherwise pass for another project's kind."""
    document = result.document
    versions = [version for version, kind in _VALIDATED if kind == document.kind]
    own_kinds = [each.kind for each in _VALIDATED.values() if each.group == document.group]
    if not f"{document.api_version}{document.kind}".isascii():
        if own_kinds or suggestion(document.kind, [kind for _, kind in _VALIDATED]):
            yield result.fault_at(("kind",), "apiVersion and kind must be ASCII, and a letter in them only looks so")
    elif (document.api_version, document.kind) in _ONLY_IN_CLUSTER_API:
        return
    elif versions and (own_kinds or document.kind not in _COMMON_NAMES or not document.group):
        yield result.fault_at(("apiVersion",), f"{document.kind} is in {' or '.join(versions)}")
    elif own_kinds:
        close = suggestion(document.kind, own_kinds)
        others_too = document.group == kinds.CLAIMS["IPAddressClaim"].group
        if not document.kind or not others_too or document.kind.lower().startswith(_OUR_PART_OF_THE_GROUP):
            yield result.fault_at(("kind",), f"{document.group} has no kind {document.kind!r}{close}")


@functools.cache
def _schema(resource: Resource[KubeObject]) -> Json:
    definitions = {each["metadata"]["name"]: each["spec"]["versions"][0] for each in (*own_crds(), *crds.served_crds())}
    shipped = definitions.get(resource.qualified_name, {})
    is_shipped = shipped.get("name") == resource.version
    schema: Json = shipped["schema"]["openAPIV3Schema"] if is_shipped else schema_of(resource.model)
    return schema | {"properties": schema["properties"] | {"metadata": {}}}
