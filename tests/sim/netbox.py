"""NetBox's addresses, prefixes and IP ranges, in memory. The shipped backend and its client run on it unchanged."""

import collections
import functools
import itertools
from ipaddress import ip_address, ip_interface

from moorage.sandbox.outside import PREFIX
from moorage.sandbox.processes import SandboxError
from tests.sim.systems import MemorySystem, reply
from tests.support.systems import NetBoxSystem

_ADDRESSES, _PREFIXES, _RANGES = "ip-addresses", "prefixes", "ip-ranges"
_MODELS = {_ADDRESSES: "ipaddress", _PREFIXES: "prefix", _RANGES: "iprange"}
_ACTIONS = {"GET": "view", "POST": "add", "PATCH": "change", "DELETE": "delete"}
_DEFAULTS = {
    _ADDRESSES: {"assigned_object_id": None},
    _PREFIXES: {"is_pool": False},
    _RANGES: {"mark_populated": False, "mark_utilized": False},
}
_FILTERS = {
    "address": lambda row, text: _bounds(row)[0] == _host(text),
    "start_address": lambda row, text: _bounds(row)[0] == _host(text),
    "description": lambda row, text: row["description"] == text,
    "description__isw": lambda row, text: row["description"].startswith(text),
    "parent": lambda row, text: _covers(_network(text), _bounds(row)),
    "prefix": lambda row, text: _bounds(row) == _network(text),
    "within": lambda row, text: _bounds(row) != _network(text) and _covers(_network(text), _bounds(row)),
    "contains": lambda row, text: _covers(_bounds(row), _network(text)),
    "family": lambda row, text: str(ip_address(_bounds(row)[0]).version) == text,
    "size__gt": lambda row, text: _bounds(row)[1] - _bounds(row)[0] >= int(text),
    "vrf_id": lambda row, text: str(_vrf(row) or "null") == text,
    "id__gt": lambda row, text: row["id"] > int(text),
}


class MemoryNetBox(MemorySystem, NetBoxSystem):
    credential = "the-secret-part-of-the-token"
    token = f"nbt_key.{credential}"

    def __init__(self):
        super().__init__()
        self._tables = collections.defaultdict(dict)
        self._ids, self._other_ids = itertools.count(1), itertools.count(1)
        self._made, self._blocked, self._rights = [], None, {self.token: None}
        self.max_page_size = 1000
        self._add(_PREFIXES, {"prefix": PREFIX})

    def secret(self, token=None):
        return {"url": self.URL, "token": token or self.token}

    def direct_secret(self):
        return self.secret() | {"url": self.DIRECT_URL}

    def wrong_secret(self):
        return self.secret("nbt_key.a-wrong-credential")

    async def user_who_may(self, **actions):
        token = f"nbt_key.limited-{len(self._rights)}"
        self._rights[token] = {(model, action) for model, allowed in actions.items() for action in allowed.split()}
        return token

    async def call(self, method, path, body=None):
        _, *steps = path.partition("?")[0].strip("/").split("/")
        if method == "GET":
            return {"results": list(self._tables[steps[0]].values())}
        if isinstance(body, list):
            return [self._add(steps[0], fields) for fields in body]
        status, content = self._write(method, steps, body)
        if status >= 400:
            raise SandboxError(f"{method} {path} failed with {status}: {content}")
        return content

    def serve(self, method, path, query, headers, body):
        token, steps = headers.get("Authorization", "").removeprefix("Bearer "), path[2:]
        if token not in self._rights:
            return reply(403, {"detail": "Invalid v2 token"})
        if (rights := self._rights[token]) is not None and (_MODELS[steps[0]], _ACTIONS[method]) not in rights:
            return reply(403, {"detail": "You do not have permission to perform this action."})
        if method != "GET":
            return reply(*self._write(method, steps, body))
        limit = min(int(query["limit"]), self.max_page_size)
        if len(steps) == 1:
            return reply(200, self._page(steps[0], query, limit))
        free = itertools.islice(self._available(self._parent(steps)), limit)
        return reply(200, [{"address": address} for address in free])

    def _page(self, table, query, limit):
        rows = list(self._tables[table].values())
        for name, texts in query.all.items():
            if name in _FILTERS:
                rows = [row for row in rows if any(_FILTERS[name](row, text) for text in texts)]
            elif name.removeprefix("cf_") in self._custom_fields(table):
                rows = [row for row in rows if row["custom_fields"].get(name.removeprefix("cf_")) in texts]
        if "ordering" not in query:
            rows.sort(key=_bounds)
        end = int(query.get("offset", 0)) + limit
        return {"count": len(rows), "results": rows[end - limit : end], "next": "more" if end < len(rows) else None}

    def _parent(self, steps):
        return self._tables[steps[0]][int(steps[1])]

    def _available(self, parent):
        first, last = _bounds(parent)
        written = ip_interface(parent.get("prefix") or parent["start_address"])
        if "prefix" in parent and not parent["is_pool"] and last - first > 1:
            first, last = first + 1, last - (written.version == 4)
        spans_all = parent["vrf"] is None and parent["status"]["value"] == "container"
        addresses = self._tables[_ADDRESSES].values() if spans_all else self._beside(_ADDRESSES, parent)
        used = {_bounds(row)[0] for row in addresses}
        ranges = [_bounds(row) for row in self._beside(_RANGES, parent) if row["mark_populated"]]
        populated = [bounds for bounds in ranges if _covers(_bounds(parent), bounds)]
        for host in range(first, last + 1):
            if host not in used and not any(start <= host <= end for start, end in populated):
                yield f"{ip_address(host)}/{written.network.prefixlen}"

    def _write(self, method, steps, body):
        table = steps[0]
        if steps[-1] == "available-ips":
            return self._write(method, [_ADDRESSES], body | {"address": next(self._available(self._parent(steps)))})
        if method == "POST":
            faults = self._faults(table, self._row(table, body) | {"id": None})
            return (400, faults) if faults else (201, self._add(table, body))
        if (row := self._tables[table].get(int(steps[1]))) is None:
            return 404, {"detail": "No IPAddress matches the given query."}
        if method == "DELETE":
            del self._tables[table][row["id"]]
            for address in list(self._tables[_ADDRESSES].values()) if table == "interfaces" else ():
                if address["assigned_object_id"] == row["id"]:
                    del self._tables[_ADDRESSES][address["id"]]
            return 204, None
        edited = row | {name: value for name, value in self._row(table, body).items() if name in body}
        if faults := self._faults(table, edited):
            return 400, faults
        self._tables[table][row["id"]] = edited
        return 200, edited

    def _faults(self, table, row):
        if table not in _MODELS:
            return None
        if faults := self._faults_in_custom_fields(table, row):
            return faults
        (first, last), is_strict = _bounds(row), not row["vrf"] or row["vrf"].get("enforce_unique", True)
        others = [_bounds(other) for other in self._beside(table, row) if other["id"] != row["id"]]
        if table == _RANGES:
            overlaps = any(start <= last and first <= end for start, end in others)
            return {"__all__": ["Defined addresses overlap with range"]} if overlaps else None
        if is_strict and (first, last) in others:
            return {"address" if table == _ADDRESSES else "prefix": ["Duplicate found in this table"]}
        populated = (_bounds(other) for other in self._beside(_RANGES, row) if other["mark_populated"])
        if table == _ADDRESSES and row["id"] is None and any(_covers(each, (first, last)) for each in populated):
            return {"address": [f"Cannot create IP address {row['address']} inside range"]}
        return None

    def _faults_in_custom_fields(self, table, row):
        known, given = self._custom_fields(table), row["custom_fields"]
        if unknown := sorted(given.keys() - known.keys()):
            return {"custom_fields": {name: f"Custom field '{name}' does not exist for this type." for name in unknown}}
        for name, field in known.items():
            if field.get("required") and name not in given:
                return {"__all__": [f"Missing required custom field '{name}'."]}
            values = (other["custom_fields"].get(name) for other in self._tables[table].values() if other != row)
            if field.get("unique") and name in given and row["id"] is None and given[name] in values:
                return {"__all__": [f"Custom field '{name}' must have a unique value."]}
        return None

    def _custom_fields(self, table):
        fields = self._tables["custom-fields"].values()
        return {field["name"]: field for field in fields if f"ipam.{_MODELS[table]}" in field["object_types"]}

    def _beside(self, table, row):
        return [other for other in self._tables[table].values() if _vrf(other) == _vrf(row)]

    def _row(self, table, fields):
        """Return the fields as NetBox shows them."""
        shown = {
            "vrf": self._tables["vrfs"].get(fields.get("vrf")),
            "status": {"value": fields.get("status", "active")},
        }
        return {"description": "", "custom_fields": {}, **_DEFAULTS.get(table, {}), **fields, **shown}

    def _add(self, table, fields):
        number = next(self._ids if table == _ADDRESSES else self._other_ids)
        row = self._tables[table][number] = self._row(table, fields) | {"id": number}
        return row


@functools.cache
def _host(text):
    return int(ip_interface(text).ip)


@functools.cache
def _network(text):
    network = ip_interface(text).network
    return int(network[0]), int(network[-1])


def _bounds(row):
    if "prefix" in row:
        return _network(row["prefix"])
    return _host(row.get("address") or row["start_address"]), _host(row.get("address") or row["end_address"])


def _covers(outer, inner):
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _vrf(row):
    return row["vrf"] and row["vrf"]["id"]
