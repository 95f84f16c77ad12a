"""One table of kubeconfigs and environments, through the real kubectl and through Moorage. They must agree."""

import asyncio
import base64
import json
import os
import sys
from dataclasses import dataclass, field

import pytest
import typer
import yaml

from moorage.backends.endpoints import Endpoints
from moorage.backends.http import GuardedSession
from moorage.base import network
from moorage.cli.flags import with_shared_flags
from moorage.kube import errors, login, transport
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.sandbox.binaries import find_binaries
from tests.support.front import NOT_LOOPBACK, Certificate, Front
from tests.support.tools import run

VERSION = "client.authentication.k8s.io/v1"
PLUGIN = f"""#!{sys.executable}
import json, os, sys
print("Open this page to log in", file=sys.stderr)
asked = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
token = json.dumps([sys.argv[1:], asked], sort_keys=True)
status = json.loads(os.environ.get("STATUS") or "null") or {{"token": token}}
print(json.dumps({{"apiVersion": asked["apiVersion"], "kind": "ExecCredential", "status": status}}))
"""
UNEXPIRED = "e30." + base64.urlsafe_b64encode(b'{"exp":4000000000}').decode().rstrip("=") + ".c2ln"


@dataclass
class Case:
    """Changes to a kubeconfig with a token. `@NAME@` stands for a port or a certificate, and None removes a setting."""

    cluster: dict = field(default_factory=dict)
    user: dict = field(default_factory=dict)
    environment: dict = field(default_factory=dict)
    flags: tuple = ()
    via: str | None = None
    refusal: str | None = None
    """What Moorage says, where both must refuse."""


def plugin(**settings):
    return {
        "token": None,
        "exec": {"apiVersion": VERSION, "command": "./bin/login", "interactiveMode": "Never", **settings},
    }


def oidc(**config):
    config |= {
        "client-id": "moorage",
        "idp-issuer-url": "https://127.0.0.1:@PORT@",
        "idp-certificate-authority-data": "@ROOT64@",
    }
    return {"token": None, "auth-provider": {"name": "oidc", "config": config}}


def authority(data):
    return {"certificate-authority": None, "certificate-authority-data": data}


FAR = {"server": f"https://{NOT_LOOPBACK}:@PORT@"}
PROXY = "127.0.0.1:@PROXY@"
PROXIED = {"HTTPS_PROXY": f"http://{PROXY}"}
CASES = {
    "a token, and an authority beside the kubeconfig": Case(),
    "a token file wins over a token": Case(user={"tokenFile": "token"}),
    "a password": Case(user={"token": None, "username": "alice", "password": "pass word"}),
    "a token and a password": Case(user={"username": "alice", "password": "-"}, refusal="both a token and a password"),
    "no credentials but a certificate": Case(
        user={"token": None, "client-certificate": "alice.pem", "client-key": "alice.key"}
    ),
    "a certificate as data, and a token": Case(
        user={"client-certificate-data": "@ALICE64@", "client-key-data": "@KEY64@"}
    ),
    "a certificate with no key": Case(user={"client-certificate": "alice.pem"}, refusal="no client-key"),
    "as": Case(user={"as": "auditor"}),
    "as, with all that goes with it": Case(
        user={"as": "a", "as-uid": "7", "as-groups": ["x", "z"], "as-user-extra": {"example.com/scope": ["v", "w"]}}
    ),
    "flags win over as": Case(
        user={"as": "a", "as-groups": ["x"]}, flags=("--as", "b", "--as-group", "y", "--as-group", "z")
    ),
    "a flag for the user alone": Case(user={"as": "a", "as-groups": ["x"]}, flags=("--as", "b", "--as-uid", "7")),
    "a group with no user": Case(flags=("--as-group", "x"), refusal="needs a user"),
    "an authority that is an intermediate": Case(authority("@INTERMEDIATE64@")),
    "an authority with a comment": Case({"certificate-authority": "commented.pem"}),
    "another authority": Case(authority("@ALICE64@"), refusal="certificate verify failed"),
    "no authority": Case(authority(None), refusal="certificate verify failed"),
    "the system's authorities": Case(authority(None), environment={"SSL_CERT_FILE": "@FOLDER@/root.pem"}),
    "an authority that is no certificate": Case({"certificate-authority": "token"}, refusal="no PEM certificate"),
    "an authority in both forms": Case({"certificate-authority-data": "@ROOT64@"}, refusal="remove one"),
    "no verification": Case(authority(None) | {"insecure-skip-tls-verify": True}),
    "no verification, and an authority": Case({"insecure-skip-tls-verify": True}, refusal="remove one"),
    "a server name": Case({"server": "https://localhost:@PORT@", "tls-server-name": "api.example"}),
    "a wrong server name": Case({"tls-server-name": "other.example"}, refusal="certificate verify failed"),
    "a server with no scheme": Case({"server": f"{NOT_LOOPBACK}:@PLAIN@"}),
    "no token in plain text": Case(authority(None) | {"server": f"http://{NOT_LOOPBACK}:@PLAIN@"}, {"as": "auditor"}),
    "HTTPS_PROXY": Case(FAR, environment=PROXIED, via="CONNECT"),
    "https_proxy with no scheme": Case(FAR, environment={"https_proxy": PROXY}, via="CONNECT"),
    "a proxy with a password": Case(
        FAR, environment={"HTTPS_PROXY": f"http://me:p%40ss@{PROXY}"}, via="CONNECT with a password"
    ),
    "a SOCKS proxy in the environment": Case(FAR, environment={"HTTPS_PROXY": f"socks5://{PROXY}"}, via="SOCKS5"),
    "the proxies for other schemes": Case(FAR, environment={"HTTP_PROXY": PROXY, "ALL_PROXY": PROXY}),
    "no proxy for loopback": Case(environment=PROXIED),
    "NO_PROXY with a CIDR": Case(FAR, environment=PROXIED | {"NO_PROXY": "example.com, 0.0.0.0/8"}),
    "NO_PROXY with the port": Case(FAR, environment=PROXIED | {"no_proxy": f"{NOT_LOOPBACK}:@PORT@"}),
    "NO_PROXY with another port": Case(FAR, environment=PROXIED | {"NO_PROXY": f"{NOT_LOOPBACK}:1"}, via="CONNECT"),
    "NO_PROXY for all": Case(FAR, environment=PROXIED | {"NO_PROXY": "*"}),
    "proxy-url, whatever NO_PROXY says": Case(
        {"proxy-url": f"http://{PROXY}"}, environment={"NO_PROXY": "*"}, via="CONNECT"
    ),
    "a SOCKS proxy that resolves the name": Case(
        {"server": "https://api.example", "proxy-url": f"socks5://{PROXY}"}, via="SOCKS5"
    ),
    "a proxy of another kind": Case({"proxy-url": f"ftp://{PROXY}"}, refusal="not an http, https or socks5 URL"),
    "a plugin beside the kubeconfig": Case(user=plugin(args=["get-token"])),
    "a plugin on the PATH, at v1beta1": Case(
        user=plugin(command="login", apiVersion=f"{VERSION}beta1", interactiveMode=None)
    ),
    "a plugin that is told of the cluster": Case(
        {
            "tls-server-name": "api.example",
            "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "edge"}}],
        },
        plugin(provideClusterInfo=True),
    ),
    "a plugin that gives a certificate": Case(user=plugin(env=[{"name": "STATUS", "value": "@STATUS@"}])),
    "a plugin beside a token": Case(user=plugin() | {"token": "written"}),
    "a plugin that needs a terminal": Case(user=plugin(interactiveMode="Always"), refusal="not a terminal"),
    "a plugin that is missing": Case(
        user=plugin(command="absent", installHint="Get it\nthere"), refusal="Get it there"
    ),
    "a plugin that fails": Case(user=plugin(command="false"), refusal="exit status 1"),
    "a plugin that prints something else": Case(user=plugin(command="echo", args=["private"]), refusal="did not print"),
    "an OIDC token": Case(user=oidc(**{"id-token": UNEXPIRED})),
    "an OIDC token to refresh": Case(user=oidc(**{"refresh-token": "again"})),
    "a provider that was removed": Case(user={"token": None, "auth-provider": {"name": "gcp"}}, refusal="'gcp'"),
    "an empty and a missing file first": Case(
        environment={"KUBECONFIG": os.pathsep.join(["@FOLDER@/empty", "@FOLDER@/absent", "@FOLDER@/config"])}
    ),
    "the first file's user wins": Case(
        environment={"KUBECONFIG": os.pathsep.join(["@FOLDER@/bin/other", "@FOLDER@/config"])}
    ),
    "a context that is not there": Case(flags=("--context", "absent"), refusal="no context 'absent'"),
}


@pytest.fixture
async def front(tmp_path):
    async with Front(tmp_path).running() as running:
        yield running


def set_up(front, case, monkeypatch):
    """Write the kubeconfig and the files that it may name, and set the environment."""
    folder, pems = front.folder, {"ROOT": front.root.pem, "INTERMEDIATE": front.intermediate.pem}
    pems |= {"ALICE": front.client.pem, "KEY": front.client.key_pem}
    status = json.dumps(json.dumps({"clientCertificateData": pems["ALICE"], "clientKeyData": pems["KEY"]}))[1:-1]
    values = {
        "PORT": front.port,
        "PLAIN": front.plain_port,
        "PROXY": front.proxy_port,
        "FOLDER": folder,
        "STATUS": status,
    }
    values |= {f"{name}64": base64.b64encode(pem.encode()).decode() for name, pem in pems.items()}
    config = {
        "current-context": "lab",
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "clusters": [
            {
                "name": "lab",
                "cluster": {"server": "https://127.0.0.1:@PORT@", "certificate-authority": "root.pem"} | case.cluster,
            }
        ],
        "users": [{"name": "lab", "user": {"token": "private"} | case.user}],
    }
    text = json.dumps([config, {"KUBECONFIG": "@FOLDER@/config"} | case.environment])
    for name, value in values.items():
        text = text.replace(f"@{name}@", str(value))
    config, environment = json.loads(text)
    (folder / "bin").mkdir(exist_ok=True)
    files = {"config": yaml.safe_dump(config), "root.pem": pems["ROOT"], "commented.pem": f"# Zürich\n{pems['ROOT']}"}
    files |= {"alice.pem": pems["ALICE"], "alice.key": pems["KEY"], "token": "from-a-file\n", "empty": ""}
    files |= {"bin/login": PLUGIN, "bin/other": "users: [{name: lab, user: {tokenFile: ../token}}]"}
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    (folder / "bin/login").chmod(0o755)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in (
        environment | {"PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
    ).items():
        monkeypatch.setenv(name, value)
    login._tls.cache_clear()


def login_from(flags):
    found, app = [], typer.Typer()

    def command(login: Login) -> None:
        found.append(login)

    app.command()(with_shared_flags(command))
    app(list(flags), standalone_mode=False)
    return found[0]


async def seen_from(client):
    return json.loads(await client.request("GET", "/whoami"))


@pytest.fixture
def no_system_certificates():
    """Replaces the fixture that leaves them out, since one case needs them."""


@pytest.mark.parametrize("name", CASES)
async def test_moorage_connects_as_kubectl_does(front, monkeypatch, capfd, name):
    case, kubectl = CASES[name], (await find_binaries()).kubectl
    set_up(front, case, monkeypatch)
    theirs = await run(kubectl, "get", "--raw", "/whoami", *case.flags, check=False, input="")
    routes, front.proxied = set(front.proxied), []
    set_up(front, case, monkeypatch)  # kubectl writes a refreshed token back

    async def ours():
        async with Client.connect(login_from(case.flags)) as client:
            return await seen_from(client)

    if case.refusal:
        with pytest.raises(errors.KubeError, match=case.refusal) as raised:
            await ours()
        assert "private" not in str(raised.value)
        assert theirs.returncode != 0
        return
    assert theirs.returncode == 0, theirs.stderr
    assert await ours() == json.loads(theirs.stdout)
    assert set(front.proxied) == routes == ({case.via} - {None})
    assert ("Open this page" in capfd.readouterr().err) == ("Open this page" in theirs.stderr)


async def test_a_server_may_have_a_path(front, monkeypatch):
    set_up(front, Case({"server": "https://127.0.0.1:@PORT@/k8s/clusters/edge/"}), monkeypatch)
    async with Client.connect(Login()) as client:
        assert (await seen_from(client))["path"] == "/k8s/clusters/edge/whoami"


async def test_a_pod_follows_its_clusters_rotated_authority_and_token(front, monkeypatch, tmp_path):
    set_up(front, Case(environment={"KUBECONFIG": "@FOLDER@/empty", "KUBERNETES_SERVICE_PORT": "@PORT@"}), monkeypatch)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setattr(login, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setattr(transport, "_RELOAD_SECONDS", 0)
    (tmp_path / "namespace").write_text("moorage-system")
    (tmp_path / "ca.crt").write_text(front.root.pem)
    async with Client.connect(Login()) as client:
        assert (await seen_from(client))["headers"] == [["authorization", "Bearer from-a-file"]]
        front.be_signed_by(successor := Certificate("successor", is_authority=True))
        with pytest.raises(errors.Untrusted):
            await seen_from(client)
        (tmp_path / "ca.crt").write_text(successor.pem)
        (tmp_path / "token").write_text("rotated")
        assert (await seen_from(client))["headers"] == [["authorization", "Bearer rotated"]]


@pytest.mark.parametrize(
    "name", [name for name, case in CASES.items() if case.cluster == FAR and "other schemes" not in name]
)
async def test_a_backend_takes_the_same_proxy_and_trusts_an_intermediate(front, monkeypatch, name):
    set_up(front, CASES[name], monkeypatch)
    with GuardedSession({"cacert": f"# Zürich\n{front.intermediate.pem}"}, Endpoints(), 10) as session:
        assert (await asyncio.to_thread(session.get, f"https://{NOT_LOOPBACK}:{front.port}/whoami")).ok
    assert front.proxied == [CASES[name].via] * bool(CASES[name].via)


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("example.com", ["example.com", "api.example.com"], ["badexample.com"]),
        (".example.com", ["api.example.com"], ["example.com"]),
        ("*.Example.com:443", ["api.example.com"], ["api.example.com:6443"]),
        ("fd00::/8", ["[fd00::1]:6443"], ["[fe80::1]", "example.com"]),
        ("[fd00::1]:6443", ["[fd00:0::1]:6443"], ["[fd00::1]"]),
        ("fd00::1", ["[fd00::1]:6443"], ["[fd00::2]", "example.com"]),
    ],
)
def test_no_proxy_covers_what_it_does_in_go(monkeypatch, entry, direct, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", entry)
    expected = [None] * len(direct) + ["http://proxy.example:3128"] * len(proxied)
    assert [network.proxy_for(f"https://{host}") for host in (*direct, *proxied)] == expected
