"""What stands between a tenant's Secret and the operator."""

import asyncio
import contextlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from moorage.backends import Allocation, Backend, Misconfigured, Refused, Request, Spec, Unavailable
from moorage.backends.connection import Connection
from moorage.backends.endpoints import Endpoints
from moorage.backends.http import GuardedSession
from moorage.backends.neutron.clouds import read_cloud
from moorage.kube.objects import ObjectMeta
from moorage.kube.secrets import Secret
from moorage.sandbox.credentials import Credentials
from moorage.sandbox.waiting import until


@pytest.mark.parametrize(
    ("rule", "allowed", "refused"),
    [
        (
            "cloud.example",
            ["https://cloud.example:5000/v3", "http://CLOUD.example"],
            ["https://cloud.example.evil.test", "https://evilcloud.example", "https://cloud.example@evil.test"],
        ),
        (
            "https://cloud.example",
            ["https://cloud.example:443/a"],
            ["http://cloud.example", "https://cloud.example:5000", "https://evil.test\\@cloud.example"],
        ),
        (
            "*.example:9696",
            ["https://a.b.example:9696"],
            ["https://example:9696", "https://a.example", "file:///a.example"],
        ),
        (
            "https://a.example/netbox",
            ["https://a.example/netbox/api/"],
            ["https://a.example/netbox2", "https://a.example/netbox/../x", "https://a.example/netbox/%2e%2e/x"],
        ),
        ("[::1]:80", ["http://[::1]/"], ["http://[::2]/", "::1"]),
    ],
)
def test_an_endpoint_rule_covers_what_it_says(rule, allowed, refused):
    endpoints = Endpoints.parse([rule])
    assert all(map(endpoints.check, allowed))
    for url in refused:
        with pytest.raises(Misconfigured):
            endpoints.check(url)


@pytest.mark.parametrize(
    "rule", ["ftp://a.example", "a.example:port", "user@a.example", "a.*.example", "*", "https://"]
)
def test_an_unusable_rule_is_refused(rule):
    with pytest.raises(ValueError, match="is not of the form"):
        Endpoints.parse([rule])


@contextlib.contextmanager
def server(answer, identity=None):
    """Yields its URL and the requests that it got."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self)
            with contextlib.suppress(OSError):
                answer(self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity.certificate, identity.key)
            running.socket = context.wrap_socket(running.socket, server_side=True)
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if identity else 'http'}://127.0.0.1:{running.server_port}", seen
        finally:
            running.shutdown()


def reply(status, **headers):
    def answer(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name, value)
        handler.end_headers()

    return answer


def session(timeout=10, **secret):
    return GuardedSession(secret, Endpoints.parse(["127.0.0.1"]), timeout)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(status):
    with server(reply(status, Location="/elsewhere")) as (url, seen), pytest.raises(Misconfigured, match="redirect"):
        session().get(url, allow_redirects=True)
    assert len(seen) == 1


def test_the_operators_own_netrc_is_not_sent(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login operator password private")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with server(reply(200)) as (url, seen):
        session().get(url)
    assert seen[0].headers["Authorization"] is None


@pytest.mark.parametrize(
    ("chunk", "timeout", "cause"), [(b"x", 0.2, "within 0.2 s"), (b"x" * 2**20, 30, "8 MiB")], ids=["slow", "large"]
)
def test_an_endless_answer_is_cut_off(chunk, timeout, cause):
    def endless(handler):
        reply(200)(handler)
        while True:
            handler.wfile.write(chunk)

    with server(endless) as (url, _), pytest.raises(Unavailable, match=cause):
        session(timeout).get(url)


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_tls_trusts_the_secrets_text_and_never_a_file(tmp_path):
    identity = Credentials.kept_in(tmp_path)
    with server(reply(200), identity) as (url, _):
        assert session(cacert=identity.certificate.read_text()).get(url).ok
        assert session().get(url, verify=False).ok
        with pytest.raises(Misconfigured, match=r"TLS .* self.signed"):
            session().get(url, verify=str(identity.certificate))
        with pytest.raises(Misconfigured, match="no PEM certificate"):
            session(cacert=str(identity.certificate)).get(url)


@pytest.mark.parametrize(
    "details", [{"url": "http://me:private@127.0.0.1:1/"}, {"url": "private"}, {"headers": {"A": "private\nB: c"}}]
)
def test_an_unusable_url_or_header_is_not_quoted(details):
    with pytest.raises(Misconfigured) as raised:
        session().get(**{"url": "http://127.0.0.1:1"} | details)
    assert "private" not in str(raised.value)


CLOUDS = """
clouds:
  base: &base
    region_name: Two
  openstack:
    <<: *base
    auth: {auth_url: "https://keystone.example/", username: me, password: PASSWORD, tenant_name: p, domain_name: d}
    verify: False
"""


@pytest.mark.parametrize("password", ["0123", "no", "1e3", "'{region_name} %s é'"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_cloud_is_read_as_written(password, encoding):
    saved = CLOUDS.replace("PASSWORD", password).replace("\n", "\r\n").encode(encoding)
    cloud = read_cloud(Secret(ObjectMeta(), {"clouds.yaml": saved}).texts["clouds.yaml"], "openstack")
    assert (cloud.auth_url, cloud.region, cloud.verify) == ("https://keystone.example/v3", "Two", False)
    domains = {"user_domain_name": "d", "project_domain_name": "d"}
    assert cloud.auth == {"username": "me", "password": password.strip("'"), "project_name": "p", **domains}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLOUDS.replace("PASSWORD", "[private"), r"not valid YAML \(line 7\)"),
        (CLOUDS.replace("openstack:", "other:"), "no cloud 'openstack'"),
        (CLOUDS + "    auth_type: v3websso", "auth_type must be"),
        (CLOUDS.replace("username", "name"), "no auth.username or auth.user_id"),
        ("[" * 5000, "not valid YAML"),
        ("#" * 300_000, "larger than 256 KiB"),
        ("just words", "no cloud"),
    ],
    ids=range(7),
)
def test_a_cloud_that_cannot_be_used_is_explained(text, cause):
    with pytest.raises(Misconfigured, match=cause) as raised:
        read_cloud(text, "openstack")
    assert "private" not in str(raised.value)


def connection_to(find, timeout=10):
    methods = dict.fromkeys(("secret_name", "release", "list")) | {"find": find, "create": lambda *a: find(*a)[0]}
    return Connection(type("Careless", (Backend,), methods), Spec(), {"key": "private\n"}, timeout=timeout)


@pytest.mark.parametrize("kind", [Refused, KeyError])
async def test_a_backends_error_never_shows_a_credential(kind, log_lines):
    def fail(backend, _token):
        raise kind(f"bad key {backend.credential('key')} \x1b[2J")

    with pytest.raises((Refused, Unavailable)) as raised:
        await connection_to(fail).find("token")
    assert "private" not in f"{raised.value} {log_lines}"
    assert str(raised.value).isprintable()


async def test_what_a_careless_backend_returns_for_another_token_is_dropped():
    everything = [Allocation(name, "192.0.2.1", 24, token=name) for name in ("theirs", "ours")]
    connection = connection_to(lambda *_: everything)
    assert await connection.find("ours") == everything[1:]
    with pytest.raises(Unavailable):
        await connection.create(Request("ours", "node"))


async def test_a_backend_that_keeps_failing_is_made_anew():
    instances = []

    def fail_while_the_first(backend, _token):
        instances.append(backend)
        if backend is instances[0]:
            raise Unavailable("what it remembers is wrong")
        return []

    connection = connection_to(fail_while_the_first)
    outcomes = await asyncio.gather(*(connection.find("token") for _ in range(4)), return_exceptions=True)
    assert [isinstance(each, Unavailable) for each in outcomes] == [True, True, True, False]


async def test_a_call_that_hangs_is_given_up_and_sends_nothing_more():
    woken, outcomes = threading.Event(), []

    def hang_then_ask(backend, _token):
        woken.wait()
        with contextlib.suppress(Unavailable):
            backend.http.get(url)
        outcomes.append("done")
        return []

    async def finished():
        return outcomes

    with server(reply(200)) as (url, seen):
        connection = connection_to(hang_then_ask, timeout=0.1)
        errors = await asyncio.gather(*(connection.find("token") for _ in range(3)), return_exceptions=True)
        assert {str(each) for each in errors} == {"the outside system did not finish within 0.5 s"}
        woken.set()
        await until(finished, "the call to end")
    assert seen == []
