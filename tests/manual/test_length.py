"""The manual stays short enough to read."""

from tests.manual.pages import ROOT

MOST_WORDS = 35_000


def test_the_readme_and_the_docs_stay_within_their_words():
    """Words are counted as by `wc -w`."""
    words = {page: len(page.read_text().split()) for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))}
    total, longest = sum(words.values()), sorted(words, key=words.get, reverse=True)[:5]
    assert total <= MOST_WORDS, "the longest pages are " + ", ".join(f"{page.name} ({words[page]})" for page in longest)
