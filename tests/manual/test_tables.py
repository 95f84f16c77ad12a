"""The manual's reference tables say what the code does."""

import re

from moorage.api import keys
from moorage.audit import codes
from moorage.install.monitoring import RULE_FILE
from tests.manual.pages import PAGES, ROOT
from tests.manual.tables import filled


def test_every_generated_table_is_up_to_date():
    outdated = [page.name for page in PAGES if filled(page.read_text()) != page.read_text()]
    assert not outdated, f"run make docs, which updates {', '.join(outdated)}"


def test_no_key_or_finding_is_declared_where_no_table_shows_it():
    rows = {name for page in PAGES for name in re.findall(r"^\| `([\w-]+)` \|", page.read_text(), re.MULTILINE)}
    ours = {each.partition("/")[2] for each in vars(keys).values() if str(each).startswith(f"{keys.GROUP}/")}
    assert (ours | {code for name, code in vars(codes).items() if name.isupper()}) - rows == set()


def test_the_guide_says_what_to_do_about_each_alert_and_no_other():
    alerts = {rule["alert"] for group in RULE_FILE["groups"] for rule in group["rules"]}
    assert set(re.findall(r"`(Moorage\w+)`", (ROOT / "docs/guides/monitoring.md").read_text())) == alerts
