"""A backend for Logbook, the toy address service in logbook_server.py."""

from collections.abc import Sequence
from typing import Any

from moorage.backends import Allocation, Backend, Exhausted, Misconfigured, Refused, Request, Spec, Unavailable, marks


class LogbookSpec(Spec):
    """A pool of the addresses in one Logbook subnet."""

    secret_name: str
    subnet: str


class Logbook(Backend[LogbookSpec]):
    kind = "LogbookPool"
    spec_type = LogbookSpec

    @classmethod
    def secret_name(cls, spec: LogbookSpec) -> str:
        return spec.secret_name

    def find(self, token: str) -> Sequence[Allocation]:
        entries = self._call("GET", "/entries", params={"note": marks.describe(token)})
        # Logbook matches any part of a note, so the token is checked again here.
        return [each for each in map(_allocation, entries) if each.token == token]

    def create(self, request: Request) -> Allocation:
        entry = {"subnet": self.spec.subnet, "address": request.address, "note": marks.describe(request.token)}
        return _allocation(self._call("POST", "/entries", json=entry))

    def release(self, allocation: Allocation) -> None:
        self._call("DELETE", f"/entries/{int(allocation.id)}")

    def list(self) -> Sequence[Allocation]:
        entries = self._call("GET", "/entries", params={"subnet": self.spec.subnet})
        return [each for each in map(_allocation, entries) if each.token]

    def _call(self, method: str, path: str, **details: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.credential('key')}"}
        response = self.http.request(method, self.credential("url") + path, headers=headers, **details)
        if response.status_code == 200:
            return response.json()
        failure = {401: Misconfigured, 409: Refused, 507: Exhausted}.get(response.status_code, Unavailable)
        raise failure(f"Logbook answers {response.status_code} {response.reason}")


def _allocation(entry: dict[str, Any]) -> Allocation:
    prefix = int(entry["subnet"].partition("/")[2])
    return Allocation(str(entry["id"]), entry["address"], prefix, token=marks.token_in(entry["note"]))
