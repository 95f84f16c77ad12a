"""One NetBox prefix and its addresses, in memory. The shipped backend and its client run against it unchanged."""

import itertools

from moorage.sandbox.outside import PREFIX
from tests.sim.systems import MemorySystem, reply
from tests.support.systems import Held, NetBoxSystem

_SUBNET = PREFIX.removesuffix("0/24")
_FILTERS = {
    "address": lambda row, text: row["address"].partition("/")[0] == text,
    "description": lambda row, text: row["description"] == text,
    "description__isw": lambda row, text: row["description"].startswith(text),
}


class MemoryNetBox(MemorySystem, NetBoxSystem):
    credential = "the-secret-part-of-the-token"

    def __init__(self):
        super().__init__()
        self._rows, self._ids, self._last_host = {}, itertools.count(1), 254
        self.max_page_size, self.ranges = 1000, []

    def secret(self, token=f"nbt_key.{credential}"):
        return {"url": self.URL, "token": token}

    def direct_secret(self):
        return self.secret() | {"url": self.DIRECT_URL}

    def wrong_secret(self):
        return self.secret("nbt_key.a-wrong-credential")

    async def rows(self):
        return list(self._rows.values())

    async def make_by_hand(self, description="made by hand", address="10.30.0.2", **fields):
        row = {"address": f"{address}/24", "description": description, **fields}
        return Held(address, description, self._add(row)["id"])

    async def delete(self, held):
        del self._rows[held.id]

    async def leave_room_for(self, count):
        self._last_host = 1 + count

    async def make_more_room(self):
        self._last_host += 1

    def serve(self, method, path, query, headers, body):
        if headers.get("Authorization") != f"Bearer nbt_key.{self.credential}":
            return reply(403, {"detail": "Invalid v2 token"})
        used = {row["address"] for row in self._rows.values()}
        match method, path[2:]:
            case "GET", ["prefixes"]:
                return _page([{"id": 1, "vrf": None, "prefix": PREFIX}] if query["prefix"] == PREFIX else [])
            case "GET", ["prefixes", "1", "available-ips"]:
                hosts = (f"{_SUBNET}{host}/24" for host in range(1, self._last_host + 1))
                limit = min(int(query["limit"]), self.max_page_size)
                return reply(200, [{"address": each} for each in hosts if each not in used][:limit])
            case "GET", ["ip-ranges"]:
                return _page(self.ranges)
            case "GET", ["ip-addresses"]:
                tests = [(_FILTERS[name], text) for name, text in query.items() if name in _FILTERS]
                return _page([row for row in self._rows.values() if all(test(row, text) for test, text in tests)])
            case "POST", ["ip-addresses"] if body["address"] in used:
                return reply(400, {"address": [f"Duplicate IP address found in global table: {body['address']}"]})
            case "POST", ["ip-addresses"]:
                return reply(201, self._add(body))
            case "DELETE", ["ip-addresses", number] if self._rows.pop(int(number), None):
                return reply(204, None)
        return reply(404, {"detail": "No IPAddress matches the given query."})

    def _add(self, fields):
        row = {"vrf": None, **fields, "id": next(self._ids)}
        self._rows[row["id"]] = row
        return row


def _page(rows):
    return reply(200, {"results": rows, "next": None})
