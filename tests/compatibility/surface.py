"""Compares a part of today's surface with what the manual of each release showed of it.

A part is a set of lines of the form `subject: fact`. Today's product must still have every line of a release.
A fact that begins with `requires` is a demand on the user, so the opposite holds for it: it may go, but a subject
that was released may get no new one.
"""

import functools
import os
import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
_DEMAND = ": requires "
_BOUND = re.compile(r"(.*: requires (min|max)\w+) (-?[\d.]+)")
_DETAIL = re.compile(r"(?:field|attribute|takes(?! a value)|parameter \d+ is|choice|may be) (\S+)")
_DEFAULT = re.compile(r'(?:default|\w+ defaults to) "?(.*?)"?')


def released(part):
    """Return the lines of this part, by release."""
    found = {path.parent.name: set(path.read_text().splitlines()) for path in HERE.glob(f"surface-*/{part}.txt")}
    assert found, f"no release has a file {part}.txt"
    return found


def assert_still_offered(part, lines, *, whole=False):
    """Fail with each line that a release had and today's product lacks, and with each new demand.

    A recording keeps only the lines that the manual shows, unless the part is promised as a `whole`.
    """
    today = set(lines)
    if folder := os.environ.get("RECORD_SURFACE"):
        _record(HERE / folder / f"{part}.txt", today if whole else filter(_is_in_the_manual, today))
    faults = [f"{release}: {fault}" for release, old in released(part).items() for fault in breaches(old, today)]
    if faults:
        pytest.fail("\n".join([f"A program written for a release would break on {part}:", *faults]), pytrace=False)


def breaches(old, today):
    subjects = {line.partition(": ")[0] for line in old}
    missing = [line for line in old - today if _DEMAND not in line]
    demands = [line for line in today - old if _DEMAND in line and line.partition(": ")[0] in subjects]
    return [
        *(f"missing: {line}" for line in sorted(missing)),
        *(f"new demand: {line}" for line in sorted(demands) if not _is_looser_bound(line, old)),
    ]


def _is_looser_bound(line, old):
    if not (bound := _BOUND.fullmatch(line)):
        return False
    earlier = [float(each[3]) for each in map(_BOUND.fullmatch, old) if each and each[1] == bound[1]]
    return any(float(bound[3]) >= limit if bound[2] == "max" else float(bound[3]) <= limit for limit in earlier)


def _is_in_the_manual(line):
    subject, _, fact = line.partition(": ")
    name = subject if "/" in subject else re.split(r"[ .]", re.sub(r" argument \d+|\[\]", "", subject))[-1]
    if default := _DEFAULT.fullmatch(fact):
        return any(f"`{default[1]}`" in text for text in _lines_with(name))
    detail = _DETAIL.fullmatch(fact)
    return bool(_lines_with(name) and (not detail or _lines_with(detail[1])))


@functools.cache
def _lines_with(name):
    """Return the lines of the users' pages that have this name as code."""
    root = HERE.parents[1]
    pages = [root / "README.md", *(page for page in root.glob("docs/**/*.md") if page.parent.name != "internals")]
    # The manual leaves the prefix off Moorage's own keys.
    word = re.compile(rf"(?<![\w-]){re.escape(name.removeprefix('ipam.moorage.dev/'))}(?![\w-])")
    found = []
    for page in pages:
        for number, part in enumerate(page.read_text().split("```")):
            is_a_block = number % 2 == 1
            for line in part.splitlines():
                if word.search(line if is_a_block else " ".join(line.split("`")[1::2])):
                    found.append(line)
    return found


def _record(path, lines):
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        path.write_text("".join(f"{line}\n" for line in sorted(lines)))


def json_lines(subject, value):
    """Yield the path and type of every value in a JSON document. A null says only that its key is there."""
    yield f"{subject}: present"
    if value is not None:
        yield f"{subject}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, each in value.items():
            yield from json_lines(f"{subject}.{key}", each)
    elif isinstance(value, list):
        for each in value:
            yield from json_lines(f"{subject}[]", each)
