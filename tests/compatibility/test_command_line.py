"""The commands keep their flags, their JSON output and their exit codes."""

import asyncio
import enum
import json
import re

import pytest
import typer

from moorage.cli.main import app
from tests.compatibility.command_line import moorage
from tests.compatibility.surface import assert_still_offered, json_lines
from tests.support import saved

MANAGER_ARGUMENTS = [
    "--contention-profiling",
    "--contention-profiling=true",
    "--log-json-split-stream",
    "--log-text-split-stream",
    "--feature-gates=Any=true",
    "--ippool-concurrency=10",
    "--kube-api-burst=30",
    "--kube-api-qps=20",
    "--log-flush-frequency=5s",
    "--log-json-info-buffer-size=0",
    "--log-text-info-buffer-size=0",
    "--profiler-address=127.0.0.1:6060",
    "--vmodule=main=2",
    "--leader-elect=true",
    "--leader-elect=false",
    "--insecure-diagnostics=true",
    "--insecure-diagnostics=false",
    "--verbose=true",
    "--metrics-bind-address=127.0.0.1:8080",
    "--health-probe-bind-address=127.0.0.1:9440",
    "--v=2",
    "--v=4",
    "-v=4",
]


def commands():
    group = typer.main.get_command(app)
    return {"moorage": group} | {name: group.get_command(None, name) for name in group.list_commands(None)}


def choices_of(parameter):
    kind = parameter.type_descriptor.annotation
    return [each.value for each in kind] if isinstance(kind, enum.EnumType) else []


def parameter_lines(name, command):
    yield f"{name}: command"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        spellings = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
        for spelling in spellings:
            yield from (f"{name} {spelling}: {fact}" for fact in facts_of(each))
        if each.required:
            yield f"{name}: requires {spellings[0]}"


def facts_of(parameter):
    yield "switch" if getattr(parameter, "is_flag", False) else "takes a value"
    yield from (f"choice {choice}" for choice in choices_of(parameter))
    for bound in ("min", "max"):
        if (limit := getattr(parameter, bound, None)) is not None:
            yield f"requires {bound}imum {limit}"
    if parameter.multiple or parameter.nargs == -1:
        yield "repeatable"
    if parameter.envvar:
        yield f"read from {parameter.envvar}"
    if not parameter.required and parameter.name != "image":  # its default names the release
        yield f"default {json.dumps(parameter.default, default=str)}"


def test_every_command_keeps_its_flags_defaults_and_choices():
    assert_still_offered("commands", (line for each in commands().items() for line in parameter_lines(*each)))


def test_run_still_takes_the_arguments_of_the_managers_that_it_replaces():
    run = commands()["run"]

    def parsed(*arguments):
        values = run.make_context("run", list(arguments)).params
        return {each.opts[0]: values[each.name] for each in run.params}

    def effect(argument):
        try:
            changes = [f"{flag} {value}" for flag, value in parsed(argument).items() if value != defaults[flag]]
        except Exception as error:
            return f"is refused with {error}"
        return f"sets {', '.join(sorted(changes)) or 'nothing'}"

    defaults = parsed()
    assert_still_offered("manager-flags", (f"run {each}: {effect(each)}" for each in MANAGER_ARGUMENTS), whole=True)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Saves a healthy cluster, a troubled one and a faulty manifest in the working directory."""
    pool, twin = saved.pool(gateway="10.0.0.1"), saved.pool("twin")
    healthy = [pool, *saved.bound("node", pool, "10.0.0.10")]
    troubled = [*healthy, twin, *saved.bound("rival", twin, "10.0.0.10"), saved.leak("gone", pool, "10.0.0.11")]
    faulty = [pool, twin, saved.pool("backwards", ["10.0.0.9-10.0.0.1"])]
    for name, objects in {"healthy": healthy, "troubled": troubled, "faulty": faulty}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(saved.listed(objects)))
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("files")
def test_output_keeps_its_keys_and_their_types():
    """The pattern beside each command matches the keys that the manual names."""
    invocations = {
        "doctor --from troubled.json": r"\.(cluster|findings|skipped).*",
        "why claim/node -n site-a --from troubled.json": r"\.(object|waits|steps|findings|skipped)",
        "pools --from troubled.json": r"\.groups|.*\.unclaimed",
        "who 10.0.0.10 --from troubled.json": r".*\.(chains|usedBy)",
        "check faulty.json": r"\.skipped",
    }
    lines = []
    for invocation, shown in invocations.items():
        command, *arguments = invocation.split()
        output = json.loads(moorage(command, *arguments, "-o", "json").stdout)
        lines += [line for line in json_lines(command, output) if re.match(f"{command}({shown}): ", line)]
    columns = moorage("addresses", "--from", "troubled.json", "-o", "csv").stdout.splitlines()[0].split(",")
    assert_still_offered("output", [*lines, *(f"addresses: column {name}" for name in columns)], whole=True)


@pytest.mark.usefixtures("files")
def test_exit_codes_keep_their_meaning():
    invocations = [
        *(
            f"{command} --from {name}.json"
            for command in ("doctor", "pools", "map pool", "who 10.0.0.10")
            for name in ("healthy", "troubled", "absent")
        ),
        *(f"check {name}.json" for name in ("healthy", "faulty", "absent")),
        *("--version", "--no-such-flag", "repair absent.json", "takeover nobody", "run --serve nothing"),
        *("manifests --alerts", "manifests --serve nothing", "demo --list"),
    ]
    assert_still_offered(
        "exit-codes", (f"{each}: exits {moorage(*each.split()).status}" for each in invocations), whole=True
    )


def test_the_demo_keeps_its_scenarios():
    listed = moorage("demo", "--list").stdout.splitlines()
    assert_still_offered("demo-scenarios", (f"{line.split()[0]}: scenario" for line in listed))


@pytest.mark.usefixtures("files")
def test_no_color_still_turns_colour_off(monkeypatch):
    red = "31m"
    monkeypatch.setenv("FORCE_COLOR", "1")  # as on a terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert red in moorage("check", "faulty.json").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert red not in moorage("check", "faulty.json").stdout


async def test_kubeconfig_still_names_the_cluster(site, user, monkeypatch):
    await user.pool("nodes")
    monkeypatch.setenv("KUBECONFIG", str(site.plane.kubeconfig))
    result = await asyncio.to_thread(moorage, "pools", "-o", "json")
    assert [each["name"] for each in json.loads(result.stdout)["pools"]] == ["nodes"]
