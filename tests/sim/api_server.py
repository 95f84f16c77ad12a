"""A Kubernetes API server in memory. `test_api_behaviour.py` holds it to the real one.

It does not validate objects, evaluate CEL rules, call webhooks, convert between versions or page its lists.
"""

import asyncio
import base64
import functools
import re
import time
import uuid
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

import jsonpatch
import msgspec

from tests.sim.kinds import BUILT_IN, DEFINITIONS, NAMESPACES, SECRETS, ServedKind
from tests.sim.loop import server_time
from tests.sim.store import Store, Watch

_PATH = re.compile(
    r"/(?:api|apis/([^/]+))/([^/]+)(?:/namespaces/([^/]+)(?=/[^/]))?(?:/([^/]+)(?:/([^/]+)(/status)?)?)?$"
)
_POLICY_FINALIZERS = {"Foreground": "foregroundDeletion", "Orphan": "orphan"}
_SET_BY_THE_SERVER = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "generation")
_ESTABLISHED = {"conditions": [{"type": "Established", "status": "True"}]}


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: dict = {}


class Rejected(Exception):
    def __init__(self, code, reason, message, name=None):
        status = {"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message}
        self.reply = Reply(code, msgspec.json.encode(status | {"details": {"name": name} if name else {}}))


class Target(NamedTuple):
    group: str
    version: str
    namespace: str
    plural: str
    name: str
    part: str
    query: dict


@functools.lru_cache(4096)
def parse_target(text):
    path, _, query = text.partition("?")
    match = _PATH.match(path)
    return Target(*map(unquote, match.groups("") if match else [""] * 6), dict(parse_qsl(query)))


def _timestamp():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(server_time()))


class ApiServer:
    def __init__(self, chance):
        self.store = Store()
        self.kinds = {each.id: each for each in BUILT_IN}
        self.delete_takes = lambda: 0
        """Seconds between a delete's look at the finalizers and its removal of the object."""
        self._chance = chance
        self._is_down = False

    async def restore(self, backup, bump=0, others_write=0, downtime=1):
        """Stop, put the store back to the backup, and start again.

        `others_write` is how many writes to other kinds come before any client is back.
        """
        self._is_down = True
        for watch in list(self.store.open_watches):
            watch.end()
        await asyncio.sleep(downtime)
        self.store.restore(backup, bump)
        self.store.revision += others_write
        defined = (ServedKind.defined_by(each.new) for each in self.store.latest[DEFINITIONS.id].values())
        self.kinds = {each.id: each for each in (*BUILT_IN, *defined)}
        self._is_down = False

    def _require_up(self):
        if self._is_down:
            raise Rejected(503, "ServiceUnavailable", "the server is not running")

    async def handle(self, method, target, headers, body, age=0):
        """Answer a request. A read is answered as it would have been `age` seconds ago."""
        try:
            self._require_up()
            where = parse_target(target)
            if not where.plural:
                return Reply(200, msgspec.json.encode(self._discovery(where)))
            kind, key = self._kind(where), (where.namespace, where.name)
            content = msgspec.json.decode(body) if body else {}
            match method:
                case "GET":
                    return Reply(200, self._read(kind, where, _encoder(headers), age))
                case "POST":
                    return Reply(201, self.create(kind, where.version, where.namespace, content).encoded)
                case "DELETE":
                    return Reply(200, await self.delete(kind, key, content))
                case "PATCH" if "apply-patch" in headers["Content-Type"] and not self.store.get(kind.id, key):
                    return Reply(201, self.create(kind, where.version, where.namespace, content).encoded)
                case "PATCH":
                    content = _patched(self._latest(kind, key).new, content, headers.get("Content-Type"))
                case "PUT" if kind.is_custom and not content["metadata"].get("resourceVersion"):
                    raise Rejected(422, "Invalid", "metadata.resourceVersion: must be specified for an update")
            return Reply(200, self.update(kind, key, content, where.version, where.part))
        except Rejected as rejection:
            return rejection.reply

    def watch(self, target, headers):
        """Raises Rejected."""
        self._require_up()
        where = parse_target(target)
        since = int(where.query.get("resourceVersion", 0))
        return Watch(self.store, self._kind(where).id, _selector(where), since, _encoder(headers))

    def kind_of(self, api_version, name):
        group = api_version.rpartition("/")[0]
        return next((each for each in self.kinds.values() if (each.group, each.name) == (group, name)), None)

    def apply(self, manifest):
        kind, metadata = self.kind_of(manifest["apiVersion"], manifest["kind"]), manifest["metadata"]
        key, version = (metadata.get("namespace", ""), metadata["name"]), manifest["apiVersion"].rpartition("/")[2]
        if current := self.store.get(kind.id, key):
            self.update(kind, key, merged(current, manifest), version)
        else:
            self.create(kind, version, key[0], manifest)

    def create(self, kind, version, namespace, content):
        metadata = {name: value for name, value in content["metadata"].items() if name not in _SET_BY_THE_SERVER}
        key = namespace, metadata["name"]
        if kind.namespaced:
            metadata["namespace"] = namespace
            if "deletionTimestamp" in self._latest(NAMESPACES, ("", namespace)).new["metadata"]:
                raise Rejected(403, "Forbidden", f"unable to create new content in namespace {namespace}", key[1])
        if self.store.get(kind.id, key):
            raise Rejected(409, "AlreadyExists", f'{kind.plural} "{key[1]}" already exists', key[1])
        metadata |= {"uid": str(uuid.UUID(int=self._chance.getrandbits(128))), "creationTimestamp": _timestamp()}
        new = content | {"metadata": metadata | ({"generation": 1} if kind.is_custom else {})}
        if kind.has_status:
            new = _with_status(new, None if kind.is_custom else {})
        return self._put(kind, key, _stored_form(kind, version, new))

    def update(self, kind, key, content, version=None, part=""):
        latest = self._latest(kind, key)
        old, before = latest.new, latest.new["metadata"]
        _require(kind, before, {name: content["metadata"].get(name) for name in ("resourceVersion", "uid")})
        if part:
            new = _with_status(old, content.get("status"))
        else:
            metadata = {name: value for name, value in content["metadata"].items() if name not in _SET_BY_THE_SERVER}
            metadata |= {name: before[name] for name in (*_SET_BY_THE_SERVER, "resourceVersion") if name in before}
            new = content | {"metadata": metadata}
            new = _with_status(new, old.get("status")) if kind.has_status else new
        new = _stored_form(kind, version or old["apiVersion"].rpartition("/")[2], new)
        metadata = new["metadata"]
        if "deletionTimestamp" in before:
            if not set(metadata.get("finalizers", ())) <= set(before.get("finalizers", ())):
                raise Rejected(422, "Invalid", "no new finalizers can be added if the object is being deleted", key[1])
            if not metadata.get("finalizers") and kind is not NAMESPACES:
                self._put(kind, key, None)
                return msgspec.json.encode(new)
        if new == old:
            return latest.encoded
        if kind.is_custom and _content(kind, new) != _content(kind, old):
            metadata["generation"] += 1
        return self._put(kind, key, new).encoded

    async def delete(self, kind, key, options):
        latest = self._latest(kind, key)
        before, preconditions = latest.new["metadata"], options.get("preconditions", {})
        _require(kind, before, preconditions)
        finalizers = before.get("finalizers", [])
        if policy := options.get("propagationPolicy"):
            wanted = _POLICY_FINALIZERS.get(policy)
            finalizers = [each for each in finalizers if each == wanted or each not in _POLICY_FINALIZERS.values()]
            finalizers += [wanted] if wanted and wanted not in finalizers else []
        if finalizers or kind is NAMESPACES:
            metadata = before | {"finalizers": finalizers}
            if "deletionTimestamp" not in before:
                metadata |= {"deletionTimestamp": _timestamp(), "deletionGracePeriodSeconds": 0}
                metadata |= {"generation": before["generation"] + 1} if "generation" in before else {}
            if (metadata := _tidy(metadata)) != before:
                latest = self._put(kind, key, latest.new | {"metadata": metadata})
            return latest.encoded
        # Having seen no finalizer, the server does not look again. One that is added just now is overlooked.
        await asyncio.sleep(self.delete_takes())
        _require(kind, self._latest(kind, key).new["metadata"], preconditions)
        self._put(kind, key, None)
        return b'{"kind":"Status","status":"Success"}'

    def _put(self, kind, key, new):
        if kind is DEFINITIONS:
            served = ServedKind.defined_by(new or self.store.get(kind.id, key))
            if new:
                stored = {"storedVersions": [each["name"] for each in new["spec"]["versions"] if each["storage"]]}
                self.kinds[served.id], new = served, new | {"status": _ESTABLISHED | stored}
            else:
                for each in list(self.store.latest[served.id]):
                    self.store.put(served.id, each, None)
                del self.kinds[served.id]
        return self.store.put(kind.id, key, new)

    def _kind(self, where):
        kind = self.kinds.get((where.group, where.plural))
        if kind is None or where.version not in kind.versions:
            raise Rejected(404, "NotFound", "the server could not find the requested resource")
        return kind

    def _latest(self, kind, key, among=None):
        if change := (self.store.latest[kind.id] if among is None else among).get(key):
            return change
        raise Rejected(404, "NotFound", f'{kind.plural} "{key[1]}" not found', key[1])

    def _read(self, kind, where, encode, age):
        store = self.store
        revision, latest = store.as_it_was(kind.id, age) if age else (store.revision, store.latest[kind.id])
        if where.name:
            return encode(self._latest(kind, (where.namespace, where.name), latest))
        selects = _selector(where)
        items = (encode(each) for _, each in sorted(latest.items()) if selects(each.new))
        return b'{"metadata":{"resourceVersion":"%d"},"items":[%s]}' % (revision, b",".join(items))

    def _discovery(self, where):
        if where.version:
            here = [
                each for each in self.kinds.values() if each.group == where.group and where.version in each.versions
            ]
            return {"resources": [{"name": k.plural, "kind": k.name, "namespaced": k.namespaced} for k in here]}
        groups = {}
        for kind in (each for each in self.kinds.values() if each.group):
            groups.setdefault(kind.group, {}).update(kind.versions)
        return {"groups": [{"name": name, "versions": [{"version": v} for v in each]} for name, each in groups.items()]}


def merged(old, patch):
    """Apply a JSON merge patch, leaving `old` as it is."""
    if type(patch) is not dict:
        return patch
    new = dict(old) if type(old) is dict else {}
    for name, value in patch.items():
        if value is None:
            new.pop(name, None)
        else:
            new[name] = merged(new.get(name), value)
    return new


def _patched(old, patch, content_type):
    if content_type != "application/json-patch+json":
        return merged(old, patch)
    try:
        return jsonpatch.apply_patch(old, patch)
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException) as error:
        raise Rejected(422, "Invalid", f"the patch cannot be applied: {error}") from None


def _require(kind, metadata, preconditions):
    if any(value and value != metadata[name] for name, value in preconditions.items()):
        name = metadata["name"]
        raise Rejected(409, "Conflict", f'Operation cannot be fulfilled on {kind.plural} "{name}"', name)


def _with_status(whole, status):
    rest = {name: value for name, value in whole.items() if name != "status"}
    return rest if status is None else rest | {"status": status}


def _content(kind, whole):
    """The part of an object whose change is a new generation."""
    return {
        name: each for name, each in whole.items() if name != "metadata" and (name, kind.has_status) != ("status", 1)
    }


def _tidy(metadata):
    return {name: value for name, value in metadata.items() if name != "managedFields" and (value or value == 0)}


def _stored_form(kind, version, whole):
    whole = whole | {"metadata": _tidy(whole["metadata"])}
    if kind is SECRETS and (texts := whole.pop("stringData", None)):
        encoded = {name: base64.b64encode(text.encode()).decode() for name, text in texts.items()}
        whole["data"] = whole.get("data", {}) | encoded
    return kind.pruned(version, whole)


def _encoder(headers):
    if "PartialObjectMetadata" in headers.get("Accept", ""):
        return lambda change: msgspec.json.encode({"metadata": change.object["metadata"]})
    return lambda change: change.encoded


def _selector(where):
    """Return a test of an object against the request's namespace, field and labels."""
    field, _, wanted = where.query.get("fieldSelector", "").partition("=")
    terms = [
        re.fullmatch(r"([^!=<>]+)(!?=|<|>)?(.*)", each).groups()
        for each in where.query.get("labelSelector", "").split(",")
        if each
    ]

    def selects(each):
        metadata = each["metadata"]
        fields = {"": "", "metadata.name": metadata["name"], "type": each.get("type"), "reason": each.get("reason")}
        if field == "spec.assignment.address":
            fields[field] = each["spec"]["assignment"]["address"]
        if where.namespace not in ("", metadata.get("namespace")) or fields[field] != wanted:
            return False
        labels = metadata.get("labels", {})
        return all(_meets(labels.get(key), sign, value) for key, sign, value in terms)

    return selects


def _meets(label, sign, value):
    if sign in ("<", ">"):
        return label is not None and (int(label) < int(value) if sign == "<" else int(label) > int(value))
    return (label == value) == (sign == "=") if sign else label is not None
