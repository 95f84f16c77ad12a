"""Lets `moorage run` take the arguments that tools give the managers it replaces."""

import sys
from typing import Any

from typer.core import TyperCommand

_SWITCHES = ("--leader-elect", "--insecure-diagnostics", "--verbose")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_IGNORED_SWITCHES = ("--contention-profiling", "--log-json-split-stream", "--log-text-split-stream")
_IGNORED_WITH_A_VALUE = (
    "--feature-gates",
    "--ippool-concurrency",
    "--kube-api-burst",
    "--kube-api-qps",
    "--log-flush-frequency",
    "--log-json-info-buffer-size",
    "--log-text-info-buffer-size",
    "--profiler-address",
    "--vmodule",
)
_VERBOSE_FROM = 4


class ManagerCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ours, ignored = translate(args)
        if ignored:
            print(f"moorage: these flags have no effect here: {', '.join(ignored)}", file=sys.stderr)
        return super().parse_args(ctx, ours)


def translate(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return the arguments as `moorage run` spells them, and the flags that have no effect.

    As in Go, the last value of a repeated flag wins.
    """
    ours, ignored, words = [], [], iter(arguments)
    switches: dict[str, bool] = {}
    values = {"--v": "0", "--metrics-bind-address": "0"}
    for word in words:
        flag, equals, value = word.partition("=")
        flag = "--v" if flag == "-v" else flag
        if flag in _SWITCHES and (not equals or value.lower() in _TRUTHS):
            switches[flag] = _TRUTHS.get(value.lower(), True)
        elif flag in (*values, *_IGNORED_WITH_A_VALUE):
            values[flag] = value if equals else next(words, "")
        elif flag in _IGNORED_SWITCHES:
            ignored.append(flag)
        else:
            ours.append(word)
    ignored += [flag for flag in values if flag in _IGNORED_WITH_A_VALUE]
    switches.setdefault("--verbose", values["--v"].isdecimal() and int(values["--v"]) >= _VERBOSE_FROM)
    # The older flag names a port for plain HTTP, and wins over the newer ones. Without a port, it leaves them alone.
    if (plain_metrics := values["--metrics-bind-address"]) not in ("", "0"):
        if any(word.startswith("--diagnostics-address") for word in ours):
            ignored.append("--diagnostics-address")
        ours.append(f"--diagnostics-address={plain_metrics}")
        switches["--insecure-diagnostics"] = True
    return [*(flag for flag, is_on in switches.items() if is_on), *ours], ignored
