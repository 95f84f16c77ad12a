"""Finding the cluster and the credentials, as kubectl does."""

import base64
import functools
import os
import ssl
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from moorage.base import clock, network
from moorage.kube import login_plugins
from moorage.kube.errors import LoginError
from moorage.kube.kubeconfig import Cluster, Context, User, material, parse_untrusted, read_context
from moorage.kube.login_plugins import Granted

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_TOKEN_FILE_SECONDS = 60


@dataclass(frozen=True)
class Credentials:
    server: str
    context: str
    namespace: str
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    tls: ssl.SSLContext
    server_name: str | None
    proxy: str | None = field(repr=False)
    expires: float


@dataclass(frozen=True)
class Login:
    """The flags that say which cluster to reach, and as whom."""

    kubeconfig: Path | None = None
    context: str | None = None
    as_user: str | None = None
    as_groups: tuple[str, ...] = ()
    as_uid: str | None = None

    async def load(self) -> Credentials:
        files = self._files()
        name, cluster, user, namespace = read_context(files, self.context) if files else self._of_the_pod()
        asked = {"as_user": self.as_user, "as_groups": self.as_groups, "as_uid": self.as_uid}
        user = replace(user, **{setting: value for setting, value in asked.items() if value})
        granted = await _granted(user, cluster) if _is_private(cluster) else Granted()
        return _credentials(Context(name, cluster, user, namespace), granted)

    def _files(self) -> list[Path]:
        if self.kubeconfig:
            if not self.kubeconfig.exists():
                raise LoginError(f"the kubeconfig {self.kubeconfig} does not exist")
            return [self.kubeconfig]
        names = os.environ.get("KUBECONFIG") or "~/.kube/config"
        paths = [Path(name).expanduser() for name in names.split(os.pathsep) if name]
        # A pod may have an empty one, as kubectl leaves it.
        return [path for path in paths if path.exists() and not (path.is_file() and path.stat().st_size == 0)]

    def _of_the_pod(self) -> Context:
        host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
        if self.context or not (host and port):
            raise LoginError("no kubeconfig found; pass --kubeconfig or set KUBECONFIG")
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        cluster = Cluster(server, certificate_authority=str(SERVICE_ACCOUNT / "ca.crt"))
        namespace = _text_of(SERVICE_ACCOUNT / "namespace")
        return Context("", cluster, User(token_file=str(SERVICE_ACCOUNT / "token")), namespace)


def credentials_in(kubeconfig: str) -> Credentials:
    """Return the credentials that are written in a kubeconfig which a tenant may have made."""
    context = parse_untrusted(kubeconfig)
    return _credentials(context, _written(context.user) if _is_private(context.cluster) else Granted())


def _credentials(context: Context, granted: Granted) -> Credentials:
    name, cluster, user, namespace = context
    server = _server_of(cluster)
    headers = [*_impersonation(user), *([("Accept-Encoding", "identity")] if cluster.disable_compression else [])]
    if granted.token:
        headers.append(("Authorization", f"Bearer {granted.token}"))
    elif _is_private(cluster) and (user.username or user.password):
        headers.append(
            ("Authorization", f"Basic {base64.b64encode(f'{user.username}:{user.password}'.encode()).decode()}")
        )
    if not all(value.isprintable() for _, value in headers):
        raise LoginError("the token, or whom to act as, has a line break or another control character")
    tls = _tls(
        _authority_of(cluster),
        cluster.insecure_skip_tls_verify,
        granted.client_certificate_data,
        granted.client_key_data,
    )
    proxy = _checked_proxy(cluster.proxy_url or network.proxy_for(server))
    expires = _expiry(granted, user)
    return Credentials(server, name, namespace, tuple(headers), tls, cluster.tls_server_name or None, proxy, expires)


def _authority_of(cluster: Cluster) -> bytes | None:
    return material("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)


def _is_private(cluster: Cluster) -> bool:
    """Whether to send credentials. kubectl sends none in plain text, but on loopback nobody can overhear them."""
    server = _server_of(cluster)
    return server.startswith("https:") or network.is_loopback(urlsplit(server).hostname or "")


def _server_of(cluster: Cluster) -> str:
    scheme = "" if "://" in cluster.server else "http://"
    try:
        parts = urlsplit(scheme + cluster.server)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc:
            return parts.geturl().rstrip("/")
    except ValueError:
        pass
    raise LoginError("the kubeconfig's server is not a URL such as https://host:6443, with no user in it")


def _checked_proxy(url: str | None) -> str | None:
    try:
        if url is None or (
            (parts := urlsplit(url)).scheme in ("http", "https", "socks5", "socks5h") and parts.port != 0
        ):
            return url
    except ValueError:
        pass
    raise LoginError("the proxy in proxy-url or HTTPS_PROXY is not an http, https or socks5 URL")


def _impersonation(user: User) -> Iterator[tuple[str, str]]:
    if not user.as_user and (user.as_groups or user.as_uid or user.as_user_extra):
        raise LoginError("acting as a group or a UID needs a user too; give --as")
    yield from (("Impersonate-User", each) for each in filter(None, [user.as_user]))
    yield from (("Impersonate-Uid", each) for each in filter(None, [user.as_uid]))
    yield from (("Impersonate-Group", each) for each in user.as_groups)
    for key, values in user.as_user_extra.items():
        yield from ((f"Impersonate-Extra-{quote(key, safe='')}", each) for each in values)


def _written(user: User) -> Granted:
    """Return the token and the certificate that the kubeconfig has, or whose files it names."""
    certificate = material("client-certificate", user.client_certificate, user.client_certificate_data) or b""
    key = material("client-key", user.client_key, user.client_key_data) or b""
    token = _text_of(Path(user.token_file)) if user.token_file else user.token
    if token and (user.username or user.password):
        raise LoginError("the kubeconfig's user has both a token and a password; remove one")
    if certificate and not key:
        raise LoginError("the kubeconfig's user has a client-certificate, but no client-key")
    return Granted(token, certificate.decode("latin-1"), key.decode("latin-1"))


async def _granted(user: User, cluster: Cluster) -> Granted:
    """Return the user's token and certificate. As in kubectl, a plugin runs only if the kubeconfig has neither."""
    written = _written(user)
    if user.auth_provider and not written.token:
        granted = await login_plugins.ask_provider(user.auth_provider)
        return replace(written, token=granted.token, expiration_timestamp=granted.expiration_timestamp)
    if user.exec and not (written.token or written.client_certificate_data or user.username):
        return await login_plugins.run_plugin(user.exec, cluster, _authority_of(cluster))
    return written


def _expiry(granted: Granted, user: User) -> float:
    if granted.expiration_timestamp:
        return max(granted.expiration_timestamp.timestamp() - 30, clock.now() + 10)
    return clock.now() + _TOKEN_FILE_SECONDS if user.token_file else float("inf")


def _text_of(path: Path) -> str:
    try:
        return path.read_text("latin-1").strip()
    except OSError as error:
        raise LoginError(f"cannot read {path}: {error.strerror}") from None


@functools.lru_cache(4)  # connections are pooled by context, so a new token must not bring a new one
def _tls(authority: bytes | None, is_insecure: bool, certificate: str, key: str) -> ssl.SSLContext:
    if authority and is_insecure:
        raise LoginError("the kubeconfig has both a certificate-authority and insecure-skip-tls-verify; remove one")
    try:
        context = network.trusting(authority.decode("latin-1") if authority else None)
    except ValueError as error:
        raise LoginError(f"cannot use the kubeconfig's certificate-authority: {error}") from None
    if is_insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        with tempfile.TemporaryDirectory() as folder:  # only its owner can enter it, and ssl reads only files
            (both := Path(folder, "client.pem")).write_text(f"{certificate}\n{key}", "latin-1")
            try:
                context.load_cert_chain(both, password="")
            except ssl.SSLError:
                raise LoginError("the client certificate and its key are not PEM, or do not match") from None
    return context
