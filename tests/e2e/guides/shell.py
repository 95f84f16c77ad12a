"""A user's shell, in which the commands and files of a guide are tried as they are written."""

import os
import re
import shlex
import sys

import yaml

from tests.manual.pages import ROOT
from tests.support.tools import run

_BLOCK = re.compile(r"(?:Save this as `(\S+)`(?:(?!```).)*)?^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Guide:
    def __init__(self, name):
        self.text = (ROOT / "docs" / "guides" / f"{name}.md").read_text()

    @property
    def secret_namespaces(self):
        """What the guide says to install Moorage with."""
        advised = re.search(r"`--secret-namespaces (\S+)`", self.text)
        return (advised[1],) if advised else ()

    def blocks(self, heading):
        """Return the file name, language and text of each block in the section whose heading begins so."""
        (section,) = (each for each in self.text.split("\n## ") if each.startswith(heading))
        return _BLOCK.findall(section)

    def fields(self, heading):
        """Return the part of a manifest that the section shows."""
        (text,) = (text for _, language, text in self.blocks(heading) if language == "yaml")
        return yaml.safe_load(text)


class Shell:
    def __init__(self, folder, plane, clusterctl, variables):
        """`clusterctl` is the start of the command that stands for it."""
        self.folder = folder
        (folder / "bin").mkdir(parents=True)
        commands = {
            "kubectl": [plane.binaries.kubectl, f"--cache-dir={folder / 'cache'}"],
            "moorage": [sys.executable, "-m", "moorage"],
        }
        for name, command in commands.items():
            self._install(name, f'exec {shlex.join(map(str, command))} "$@"')
        self._install("clusterctl", f'exec {shlex.join(map(str, clusterctl))} "$@" ${{FLAVOR:+--flavor $FLAVOR}}')
        path = f"{folder / 'bin'}:{os.environ['PATH']}"
        self.variables = os.environ | variables | {"PATH": path, "KUBECONFIG": str(plane.kubeconfig)}

    def _install(self, name, line):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.folder / "bin" / name).chmod(0o755)

    async def run(self, script, *, check=True):
        """Run the lines up to the first that fails. What they export stays set."""
        saving = f"trap 'env -0 > {self.folder}/environment' EXIT\n{script}"
        options = {"cwd": self.folder, "env": self.variables, "check": check}
        result = await run("bash", "-e", "-o", "pipefail", "-c", saving, **options)
        self.variables = dict(each.split("=", 1) for each in (self.folder / "environment").read_text().split("\0")[:-1])
        return result

    async def follow(self, guide, heading, change=lambda text: text):
        """Save the section's files and run its commands, each after `change`. Return what they print."""
        printed = ""
        for name, language, text in guide.blocks(heading):
            if name:
                (self.folder / name).write_text(change(text))
            elif language == "sh":
                printed += (await self.run(change(text))).stdout
        return printed

    def edit(self, file, name, fields):
        """Merge a part of a manifest into the object of that kind and name in a file."""
        objects = list(yaml.safe_load_all((self.folder / file).read_text()))
        (subject,) = (
            each for each in objects if each and (each["kind"], each["metadata"]["name"]) == (fields["kind"], name)
        )
        _merge(subject, fields)
        (self.folder / file).write_text(yaml.safe_dump_all(filter(None, objects)))


def _merge(target, fields):
    for key, value in fields.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge(target[key], value)
        else:
            target[key] = value
