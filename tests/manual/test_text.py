"""The manual's links lead somewhere, its commands exist, and its words keep their meanings."""

import re
import shlex

import pytest
import typer

from moorage.cli.main import app
from moorage.install.parts import VERSION
from tests.manual.pages import PAGES, ROOT, blocks, prose_of

COMMANDS = typer.main.get_command(app)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)


def links_in(page):
    return [each for each in re.findall(r"\]\(([^)]+)\)", prose_of(page)) if not each.startswith("https://")]


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def command_lines():
    """Yield the words of each command in a block of shell or console, or between backquotes."""
    texts = [text for _, text in blocks("sh")]
    texts += [line[2:] for _, text in blocks("console") for line in text.splitlines() if line.startswith("$ ")]
    texts += [each for page in PAGES for each in re.findall(r"`((?:moorage|helm) [^`]+)`", prose_of(page))]
    for line in (line for text in texts for line in text.replace("\\\n", "").splitlines()):
        for command in re.split(r"\\?\||&&", line):
            if re.match(r"\s*(moorage|helm) ", command):
                yield shlex.split(command, comments=True)


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    def is_broken(link):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        return not (target.is_file() and target.is_relative_to(ROOT) and (not anchor or anchor in anchors_in(target)))

    assert [each for each in links_in(page) if is_broken(each)] == []


def test_the_readme_lists_every_page():
    listed = {(ROOT / each.partition("#")[0]).resolve() for each in links_in(ROOT / "README.md")}
    assert set(PAGES) - listed == {ROOT / "README.md"}


def test_every_moorage_command_has_the_flags_that_it_is_given():
    lines = [words for words in command_lines() if words[0] == "moorage" and not words[1].startswith("-")]
    assert len(lines) > 50
    for _, name, *arguments in lines:
        command = COMMANDS.get_command(None, name)
        assert command, name
        flags = {"-h", "--help", *(flag for each in command.params for flag in each.opts)}
        assert {each.partition("=")[0] for each in arguments if re.match(r"--?\w", each)} <= flags, (name, arguments)


def test_every_example_of_an_install_leaves_out_other_namespaces_secrets_and_names_this_version():
    installs = [" ".join(words) for words in command_lines() if re.search(r"--image|image=", " ".join(words))]
    assert len(installs) > 5
    assert [each for each in installs if re.search(r"(?i)secret-?namespaces\W+all", each)] == []
    assert {each for page in PAGES for each in re.findall(r"moorage(?::|/v)(\d[\d.]+\d)", page.read_text())} == {
        VERSION
    }


@each_page
def test_held_and_family_have_one_meaning_each(page):
    """A claim has an address, and only one with no claim is held. IPv4 and IPv6 are IP versions."""
    banned = [r"\bheld by\b", r"(?:address|IP) famil\w+"]
    # These two pages describe the holds on a record, which are what makes an address held.
    banned += [] if page.name in ("architecture.md", "protocol.md") else [r"\bholds\b"]
    assert re.findall("|".join(banned), prose_of(page)) == []
