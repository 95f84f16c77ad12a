"""`moorage run` reads its arguments as the managers that it replaces do."""

import re

import pytest
import typer
import uvloop

from moorage.cli import run
from moorage.cli.main import app
from moorage.manager.servers import Listener, Ports
from moorage.runtime.leader import LeaseTerms
from moorage.settings import Settings
from tests.compatibility.command_line import moorage


@pytest.fixture
def start(monkeypatch):
    """Return what runs the command up to the start of the operator, and gives its options, ports and log level."""
    found = {}

    def note(_login, options, ports, folder):
        found.update(options=options, ports=ports, folder=folder.path)

    monkeypatch.setattr(run, "_run", note)
    monkeypatch.setattr(run.logs, "configure", lambda _format, level: found.update(level=level))
    monkeypatch.setattr(run.gc, "set_threshold", lambda *_: None)
    monkeypatch.setattr(uvloop, "run", lambda _: None)

    def started(arguments):
        assert moorage("run", *arguments.split()).status == 0
        return found

    return started


def test_the_help_begins_with_a_few_common_flags_and_ends_with_tuning():
    status, text = moorage("run", "-h")
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.MULTILINE))
    groups = {title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", body, re.MULTILINE) for title, body in sections.items()}
    first, *_, last = groups
    assert (status, first, last) == (0, "Common flags", "Tuning")
    assert {"--serve", "--beside", "--network-scope"} <= set(groups[first])
    assert len(groups[first]) < 10
    assert {"--orphan-grace", "--concurrency", "--leader-elect-retry-period"} <= set(groups[last])
    assert not any("port" in flag or "address" in flag for flag in groups[last])
    declared = [each.opts[0] for each in typer.main.get_command(app).get_command(None, "run").params]
    assert sorted(flag for flags in groups.values() for flag in flags) == sorted([*declared, "--help"])


def test_the_state_folder_is_the_users_unless_one_is_named(start, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert start("")["folder"] == tmp_path / "moorage"
    assert start(f"--state-dir {tmp_path}/other")["folder"] == tmp_path / "other"


def test_a_user_with_no_home_can_run_the_operator(start, monkeypatch):
    for variable in ("XDG_STATE_HOME", "HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert str(start("")["folder"]) == "/var/lib/moorage"


def test_the_flags_default_to_the_settings(start):
    found = start("--leader-elect")
    assert (found["options"].settings, found["ports"]) == (Settings(), Ports())
    assert found["options"].lease == LeaseTerms("moorage")


@pytest.mark.parametrize(
    ("arguments", "port", "needs_login"),
    [
        ("--diagnostics-address=:8443", 8443, True),
        ("--metrics-bind-address=0 --diagnostics-address=:8443", 8443, True),
        ("--diagnostics-address :8443 --metrics-bind-address 0", 8443, True),
        ("--metrics-bind-address= --diagnostics-address=:8443", 8443, True),
        ("--metrics-bind-address=:8080 --metrics-bind-address=0 --diagnostics-address=:8443", 8443, True),
        ("--diagnostics-address=:8443 --insecure-diagnostics --insecure-diagnostics=false", 8443, True),
        ("--diagnostics-address=:8443 --insecure-diagnostics=false --insecure-diagnostics", 8443, False),
        ("--metrics-bind-address=:8080", 8080, False),
        ("--metrics-bind-address=:8080 --diagnostics-address=:8443", 8080, False),
        ("--diagnostics-address=:8443 --metrics-bind-address=:8080", 8080, False),
        ("--metrics-bind-address=0", None, True),
    ],
)
def test_only_a_port_that_was_asked_for_in_plain_needs_no_login(start, arguments, port, needs_login):
    ports = start(arguments)["ports"]
    assert (ports.diagnostics, not ports.insecure_diagnostics) == (port and Listener("", port), needs_login)


def test_a_port_that_is_not_opened_is_reported(start, capsys):
    start("--metrics-bind-address=:8080 --diagnostics-address=:8443 --kube-api-qps 5")
    assert "no effect here: --kube-api-qps, --diagnostics-address" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "elects"),
    [
        ("--leader-elect --leader-elect=false", False),
        ("--leader-elect=true --leader-elect=0", False),
        ("--leader-elect=False --leader-elect", True),
    ],
)
def test_the_last_value_of_a_switch_wins(start, arguments, elects):
    assert bool(start(arguments)["options"].lease) == elects


@pytest.mark.parametrize(
    ("arguments", "level"),
    [("-v=4 --v=2", 20), ("--v 2 -v 4", 10), ("-v=4 --verbose=false", 20), ("--verbose -v=2", 10)],
)
def test_the_last_verbosity_wins(start, arguments, level):
    assert start(arguments)["level"] == level


def test_a_switch_refuses_a_value_that_is_neither_true_nor_false():
    assert moorage("run", "--leader-elect=maybe").status == 2
