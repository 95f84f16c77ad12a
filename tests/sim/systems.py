"""What outside systems in memory have in common: how a backend's HTTP requests reach them."""

import io
import threading
from urllib.parse import parse_qs

import msgspec
import requests

from tests.sim.api_server import Reply
from tests.sim.link import Link
from tests.sim.threads import block_on
from tests.support.systems import OutsideRequest


def reply(status, content):
    return Reply(status, msgspec.json.encode(content))


class _Body(io.BytesIO):
    def read1(self, size, decode_content):
        return super().read1(size)


class _Query(dict):
    """The last value of each parameter. `all` has every one."""

    def __init__(self, text):
        self.all = parse_qs(text)
        super().__init__({name: values[-1] for name, values in self.all.items()})


def as_response(answer):
    response = requests.Response()
    response.status_code, response.raw = answer.status, _Body(answer.body)
    return response


class MemorySystem:
    """A subclass has `serve(method, path, query, headers, body)`."""

    URL = "http://127.0.0.1:1"
    DIRECT_URL = "http://127.0.0.1:2"
    """No request is sent to either. This one leads past the faults."""

    def __init__(self):
        self.proxy, self._direct = Link(self), Link(self)
        self.proxies = [self.proxy]
        self._turn = threading.Lock()
        """The conformance kit sends requests from several real threads."""

    async def handle(self, method, target, headers, body, _age=0):
        path, _, query = target.partition("?")
        content = msgspec.json.decode(body) if body else None
        with self._turn:
            return self.serve(method, path.strip("/").split("/"), _Query(query), headers, content)

    def send(self, prepared, timeout, **_options):
        """Stands in for the adapter of a backend's HTTP session."""
        request = OutsideRequest(prepared.method, prepared.path_url, dict(prepared.headers), prepared.body or b"")
        link = self._direct if prepared.url.startswith(self.DIRECT_URL) else self.proxy
        return as_response(block_on(link.exchange(request, timeout)))
