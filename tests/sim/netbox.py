"""One NetBox prefix and what is inside it, in memory. The shipped backend and its client run against it unchanged."""

import itertools
from ipaddress import ip_address, ip_interface, ip_network

from moorage.sandbox.outside import PREFIX
from tests.sim.systems import MemorySystem, reply
from tests.support.systems import Held, NetBoxSystem

_SUBNET = PREFIX.removesuffix("0/24")
_FILTERS = {
    "address": lambda row, text: row["address"].partition("/")[0] == text,
    "description": lambda row, text: row["description"] == text,
    "description__isw": lambda row, text: row["description"].startswith(text),
    "parent": lambda row, text: ip_interface(row["address"]).ip in ip_network(text),
    "prefix": lambda row, text: row["prefix"] == text,
    "within": lambda row, text: row["prefix"] != text and ip_network(row["prefix"]).subnet_of(ip_network(text)),
}


class MemoryNetBox(MemorySystem, NetBoxSystem):
    credential = "the-secret-part-of-the-token"

    def __init__(self):
        super().__init__()
        self._rows, self._ids, self._part_ids = {}, itertools.count(1), itertools.count(2)
        self._tables = {
            "ip-addresses": self._rows,
            "prefixes": {1: {"id": 1, "vrf": None, "description": "", "prefix": PREFIX}},
            "ip-ranges": {},
        }
        self.max_page_size = 1000

    def secret(self, token=f"nbt_key.{credential}"):
        return {"url": self.URL, "token": token}

    def direct_secret(self):
        return self.secret() | {"url": self.DIRECT_URL}

    def wrong_secret(self):
        return self.secret("nbt_key.a-wrong-credential")

    async def rows(self, table="ip-addresses"):
        return list(self._tables[table].values())

    async def make(self, path, **fields):
        return self._add(fields, path.removeprefix("ipam/"))

    async def make_by_hand(self, description="made by hand", address="10.30.0.2", **fields):
        row = {"address": f"{address}/24", "description": description, **fields}
        return Held(address, description, self._add(row)["id"])

    async def delete(self, held):
        del self._tables[held.table][held.id]

    async def make_more_room(self):
        count, blocking = self._blocked
        self._blocked = count + 1, blocking
        blocking["start_address"] = f"{_SUBNET}{3 + count}/24"

    def serve(self, method, path, query, headers, body):
        if headers.get("Authorization") != f"Bearer nbt_key.{self.credential}":
            return reply(403, {"detail": "Invalid v2 token"})
        match method, path[2:]:
            case "GET", ["prefixes", "1", "available-ips"]:
                hosts = (f"{_SUBNET}{host}/24" for host in range(1, 255))
                free = itertools.islice(filter(self._is_free(), hosts), min(int(query["limit"]), self.max_page_size))
                return reply(200, [{"address": address} for address in free])
            case "GET", [table]:
                tests = [(_FILTERS[name], text) for name, text in query.items() if name in _FILTERS]
                rows = self._tables[table].values()
                return _page([row for row in rows if all(test(row, text) for test, text in tests)])
            case "POST", [table]:
                faults = self._faults(table, body)
                return reply(400, faults) if faults else reply(201, self._add(body, table))
            case "DELETE", [table, number] if self._tables[table].pop(int(number), None):
                return reply(204, None)
        return reply(404, {"detail": "No IPAddress matches the given query."})

    def _is_free(self):
        used = {row["address"] for row in self._rows.values()}
        populated = [_bounds(row) for row in self._tables["ip-ranges"].values() if row.get("mark_populated")]
        return lambda text: text not in used and not any(first <= _host(text) <= last for first, last in populated)

    def _faults(self, table, row):
        others = self._tables[table].values()
        if table == "ip-addresses" and not self._is_free()(row["address"]):
            return {"address": [f"Duplicate IP address found in global table: {row['address']}"]}
        if table == "prefixes" and any(other["prefix"] == row["prefix"] for other in others):
            return {"prefix": [f"Duplicate prefix found in global table: {row['prefix']}"]}
        if table == "ip-ranges":
            start, end = _bounds(row)
            if any(first <= end and start <= last for first, last in map(_bounds, others)):
                return {"__all__": ["Defined addresses overlap with range"]}
        return None

    def _add(self, fields, table="ip-addresses"):
        number = next(self._ids if table == "ip-addresses" else self._part_ids)
        row = self._tables[table][number] = {"vrf": None, "description": "", **fields, "id": number}
        return row


def _host(text):
    return ip_address(text.partition("/")[0])


def _bounds(row):
    return _host(row["start_address"]), _host(row["end_address"])


def _page(rows):
    return reply(200, {"results": rows, "next": None})
