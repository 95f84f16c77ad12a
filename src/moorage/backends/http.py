"""The HTTP session that backends are given."""

import ssl
import time
from collections.abc import Mapping
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from moorage.backends.endpoints import Endpoints
from moorage.backends.errors import Misconfigured, TimedOut, Unavailable
from moorage.base import network

_MOST_BYTES_IN_A_CALL = 8 * 2**20
_REDIRECTS = (301, 302, 303, 307, 308)


class _Adapter(HTTPAdapter):
    """Sets up TLS from the text of the Secret's `cacert`. No caller can make it read a file."""

    def __init__(self, cacert: str) -> None:
        super().__init__()
        self._cacert = cacert
        self.trust: ssl.SSLContext | None = None
        self.server_name: str | None = None

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> tuple[Any, Any]:
        host, _ = super().build_connection_pool_key_attributes(request, True)
        if host["scheme"] != "https":
            return host, {}
        if verify is False:
            return host, {"cert_reqs": "CERT_NONE"}
        try:
            self.trust = self.trust or network.trusting(self._cacert or None)
        except ValueError:
            raise Misconfigured("the Secret's key 'cacert' holds no PEM certificate") from None
        checks = "CERT_NONE" if self.trust.verify_mode is ssl.CERT_NONE else "CERT_REQUIRED"
        return host, {"ssl_context": self.trust, "cert_reqs": checks, "server_hostname": self.server_name}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """Do nothing, because `build_connection_pool_key_attributes` has set up the verification."""


class GuardedSession(requests.Session):
    """Sends each request once, to an allowed endpoint, and bounds the answer in time and size."""

    def __init__(self, secret: Mapping[str, str], endpoints: Endpoints, timeout: float) -> None:
        super().__init__()
        self.trust_env = False  # or the operator's own .netrc could go to a host that a tenant names
        self.headers["User-Agent"] = "moorage"
        self._endpoints = endpoints
        self._timeout = timeout
        self._closed = False
        self.bytes_read = 0
        """The size of all answers in the current call of a backend, so that pages cannot add up without end."""
        self._adapter = _Adapter(secret.get("cacert", "").strip())
        self._source_of_trust = "the Secret's 'cacert'"
        for scheme in ("http://", "https://"):
            self.mount(scheme, self._adapter)

    def use_tls(self, context: ssl.SSLContext, server_name: str | None, source: str) -> None:
        """Use this context in place of the Secret's `cacert`. `source` says where a person would correct it."""
        self._adapter.trust, self._adapter.server_name, self._source_of_trust = context, server_name, source

    def close(self) -> None:
        """Close the session, so that an abandoned call, which cannot be stopped, begins no further request."""
        self._closed = True
        super().close()

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        try:
            return super().prepare_request(request)
        except requests.RequestException as error:  # its message would quote the value
            raise Misconfigured(f"the Secret holds an unusable URL or credential ({type(error).__name__})") from None

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        url = request.url or ""
        origin = self._endpoints.check(url)
        if self._closed:
            raise Unavailable("the call was given up")
        deadline = time.monotonic() + self._timeout
        try:
            response = self.get_adapter(url).send(
                request,
                stream=True,
                timeout=self._timeout,
                verify=options.get("verify") is not False,
                proxies=_proxies(url),
            )
            with response:
                if response.status_code in _REDIRECTS:
                    raise Misconfigured(f"{origin} answers with a redirect, which is not followed; name the final URL")
                response._content = self._read(response, origin, deadline)
                response._content_consumed = True  # type: ignore[attr-defined]
        except (requests.Timeout, urllib3.exceptions.TimeoutError, TimeoutError):
            raise TimedOut(f"{origin} did not answer within {self._timeout:g} s") from None
        except requests.exceptions.SSLError as error:
            raise Misconfigured(f"TLS with {origin} failed: {_cause(error)}; check {self._source_of_trust}") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise Unavailable(f"no answer from {origin}: {_cause(error)}") from None
        return response

    def _read(self, response: requests.Response, origin: str, deadline: float) -> bytes:
        body = bytearray()
        while chunk := response.raw.read1(2**16, decode_content=True):
            body += chunk
            self.bytes_read += len(chunk)
            if time.monotonic() > deadline:
                raise TimeoutError
            if self.bytes_read > _MOST_BYTES_IN_A_CALL:
                raise Unavailable(f"{origin} answers with more than {_MOST_BYTES_IN_A_CALL >> 20} MiB")
        return bytes(body)


def _proxies(url: str) -> dict[str, str]:
    """The OpenStack command also heeds ALL_PROXY. With socks5h, the proxy resolves the name, as it does for kubectl."""
    proxy = network.proxy_for(url, "all_proxy")
    return {"all": proxy.replace("socks5://", "socks5h://", 1)} if proxy else {}


def _cause(error: BaseException) -> str:
    """Return the operating system's message. The layers above it add URLs, and bytes that the server sent."""
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return getattr(error, "verify_message", None) or getattr(error, "strerror", None) or "the connection was closed"
