"""Reads and merges kubeconfig files as kubectl does."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from moorage.files import Source, Unreadable, parse_yaml
from moorage.kube.errors import LoginError


class _Section(msgspec.Struct, rename="kebab", repr_omit_defaults=True):
    def __repr__(self) -> str:
        return type(self).__name__


class _Named(_Section):
    name: str = ""


class Extension(_Named):
    extension: Any = None


class Cluster(_Section):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: tuple[Extension, ...] = ()


class Variable(_Named):
    value: str = ""


class Plugin(_Section, rename="camel"):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = ""


class AuthProvider(_Named):
    config: dict[str, str] = {}


class User(_Section):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}
    auth_provider: AuthProvider | None = None
    exec: Plugin | None = None


class _Context(_Section):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _NamedCluster(_Named):
    cluster: Cluster = msgspec.field(default_factory=Cluster)


class _NamedUser(_Named):
    user: User = msgspec.field(default_factory=User)


class _NamedContext(_Named):
    context: _Context = msgspec.field(default_factory=_Context)


class _File(_Section):
    current_context: str = ""
    clusters: tuple[_NamedCluster, ...] = ()
    users: tuple[_NamedUser, ...] = ()
    contexts: tuple[_NamedContext, ...] = ()


class Context(NamedTuple):
    """One context with its cluster and user. Their paths are absolute."""

    name: str
    cluster: Cluster
    user: User
    namespace: str


def read_context(paths: Sequence[Path], name: str | None) -> Context:
    """Return the named context, or the current one. Where several files define a name, the first wins."""
    return _context_in([_read(path) for path in paths], name, ", ".join(map(str, paths)))


def parse_untrusted(text: str) -> Context:
    """Return the current context of a kubeconfig that a tenant may have written. No error quotes any of it.

    It must not make this process read a file, run a program or connect to anything but its server.
    """
    try:
        (document,) = _documents(text.encode(), "kubeconfig")
        file = msgspec.convert(document, _File)
    except (Unreadable, msgspec.ValidationError, ValueError):
        raise LoginError("it is not one kubeconfig in YAML or JSON") from None
    try:
        context = _context_in([file], None, "it")
    except LoginError:
        raise LoginError("it has no current-context that names a server") from None
    cluster, user = context.cluster, context.user
    forbidden = {
        "certificate-authority": cluster.certificate_authority,
        "proxy-url": cluster.proxy_url,
        "client-certificate": user.client_certificate,
        "client-key": user.client_key,
        "tokenFile": user.token_file,
        "exec": user.exec,
        "auth-provider": user.auth_provider,
        "as": user.as_user or user.as_uid or user.as_groups or user.as_user_extra,
    }
    if found := [setting for setting, value in forbidden.items() if value]:
        raise LoginError(
            f"it may name no file, plugin, proxy or other user, but has {', '.join(found)}. Give it a token or "
            "client-certificate-data, and certificate-authority-data"
        )
    return context


def _context_in(files: Sequence[_File], name: str | None, listed: str) -> Context:
    name = name or next((each.current_context for each in files if each.current_context), None)
    if not name:
        raise LoginError(f"{listed} has no current context; name one with --context")
    context = next((each.context for file in files for each in file.contexts if each.name == name), None)
    if context is None:
        raise LoginError(f"there is no context {name!r} in {listed}")
    cluster = next((each.cluster for file in files for each in file.clusters if each.name == context.cluster), None)
    if not (cluster and cluster.server):
        raise LoginError(f"context {name!r} in {listed} names no server")
    user = next((each.user for file in files for each in file.users if each.name == context.user), User())
    return Context(name, cluster, user, context.namespace or "default")


def material(setting: str, path: str, data: str) -> bytes | None:
    """Return the content of a setting that is given either as a file or, with `-data` added, in base64."""
    if path and data:
        raise LoginError(f"the kubeconfig has both {setting} and {setting}-data; remove one")
    try:
        return Path(path).read_bytes() if path else base64.b64decode(data) if data else None
    except OSError as error:
        raise LoginError(f"cannot read the kubeconfig's {setting}, {path}: {error.strerror}") from None
    except ValueError:
        raise LoginError(f"the kubeconfig's {setting}-data is not base64") from None


def _documents(content: bytes, name: str) -> list[Any]:
    return [parsed.value for parsed in parse_yaml(Source(name, content, 0).utf8(), name) if parsed.value]


def _read(path: Path) -> _File:
    try:
        documents = _documents(path.read_bytes(), str(path))
        file = msgspec.convert(documents[0] if documents else {}, _File)
    except OSError as error:
        raise LoginError(f"cannot read {path}: {error.strerror}") from None
    except Unreadable as error:
        raise LoginError(f"cannot read the kubeconfig {error}") from None
    except msgspec.ValidationError as error:
        raise LoginError(f"{path} is not a kubeconfig: {error}") from None
    if len(documents) > 1:
        raise LoginError(f"{path} has several documents; give each a file, and list those in KUBECONFIG")
    _resolve_paths(file, path.absolute().parent)
    return file


def _resolve_paths(file: _File, folder: Path) -> None:
    def resolved(path: str) -> str:
        return path and str(folder / path)

    for cluster in (each.cluster for each in file.clusters):
        cluster.certificate_authority = resolved(cluster.certificate_authority)
    for user in (each.user for each in file.users):
        user.client_certificate, user.client_key = resolved(user.client_certificate), resolved(user.client_key)
        user.token_file = resolved(user.token_file)
        # A bare name is looked up on the PATH.
        if user.exec and ("/" in user.exec.command or os.sep in user.exec.command):
            user.exec.command = resolved(user.exec.command)
