"""Writes the manual's reference tables from the code. `make docs` runs it.

A table stands between `<!-- table: NAME ARGUMENT -->` and `<!-- end -->`. NAME is one of `TABLES`.
"""

import ast
import functools
import inspect
import re
from collections import defaultdict

import typer

from moorage.api import keys
from moorage.audit import codes
from moorage.cli.main import app
from moorage.manager import metric_names
from tests.manual.pages import PAGES, ROOT

_REGION = re.compile(r"(<!-- table: (\w+) ?(.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def run_flags(title):
    command = typer.main.get_command(app).get_command(None, "run")
    yield "Flag", "Default", "Meaning"
    for flag in (each for each in command.groups(typer.Context(command))[title] if each.name != "help"):
        meaning, _, in_words = flag.help.partition(" Default: ")
        default = in_words.removesuffix(".") or (
            f"`{flag.default}`" if flag.default else "off" if flag.is_flag else "none"
        )
        yield ", ".join(f"`{each}`" for each in flag.opts), default, meaning.replace("*", r"\*")


def key_rows(section):
    yield "Key", "Meaning"
    for key, _, paragraphs in _constants(keys, section):
        if key.startswith(f"{keys.GROUP}/"):
            assert paragraphs, f"{key} needs a docstring"
            yield f"`{key.removeprefix(f'{keys.GROUP}/')}`", paragraphs[0]


def findings(section):
    yield "Code", "Severity", "Meaning", "What to do"
    for code, name, paragraphs in _constants(codes, section):
        assert len(paragraphs) == 2, f"the docstring of {code} needs a meaning, and what to do"
        assert name in _severities(), f"no check reports {code}"
        yield f"`{code}`", _severities()[name], *paragraphs


def metrics(_):
    yield "Metric", "Labels", "Meaning"
    for metric in vars(metric_names).values():
        if isinstance(metric, metric_names.Definition):
            labels = ", ".join(f"`{each}`" for each in metric.labels)
            of_a_pool = ", ".join(f"`{each}`" for each in metric_names.POOL)
            yield f"`{metric.name}`", labels.replace(of_a_pool, "pool"), metric.about


TABLES = {"flags": run_flags, "keys": key_rows, "findings": findings, "metrics": metrics}


def _constants(module, section):
    """Return the value, name and docstring's paragraphs of each constant under the comment `# SECTION.`, in order."""
    text = inspect.getsource(module).split(f"\n# {section}.\n")[1].partition("\n\n# ")[0]
    return sorted(
        (str(getattr(module, name)), name, [" ".join(each.split()) for each in docstring.split("\n\n") if each])
        for name, docstring in re.findall(r'^(\w+) = .*\n?(?:"""((?s:.*?))""")?', text, re.MULTILINE)
    )


@functools.cache
def _severities():
    """Return the severity that the checks give each code. One that a check computes can be either."""
    found = defaultdict(set)
    for path in (ROOT / "src/moorage/audit/checks").glob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and ast.unparse(call.func) in ("Finding", "finding"):
                code, severity = map(ast.unparse, call.args[:2])
                assert code.startswith("codes."), f"{path}:{call.lineno} must take its code from audit/codes.py"
                word = {"Severity.ERROR": "error", "Severity.WARNING": "warning"}.get(severity, "either")
                found[code.removeprefix("codes.")].add(word)
    return {name: "either" if len(words) > 1 else words.pop() for name, words in found.items()}


def filled(text):
    """Return a page's text with its tables up to date."""

    def table(region):
        head, *rows = TABLES[region[2]](region[3])
        lines = ["| " + " | ".join(cell.removesuffix(".") for cell in row) + " |" for row in (head, *rows)]
        return "\n".join([region[1], lines[0], "|---" * len(head) + "|", *lines[1:], "", region[4]])

    return _REGION.sub(table, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text()))
