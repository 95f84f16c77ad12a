"""Label selectors."""

import re
from collections.abc import Mapping
from typing import Literal

from moorage.kube.fields import Field, FieldError
from moorage.kube.objects import Model

LABEL_WORD = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
"""A label's value, or its key without the domain."""
_KEY = rf"(?:[a-z0-9](?:[-a-z0-9.]{{0,251}}[a-z0-9])?/)?{LABEL_WORD}"
LABEL = re.compile(rf"(?P<key>{_KEY})=(?P<value>(?:{LABEL_WORD})?)")
_TERM = re.compile(
    rf"(?P<absent>! ?)?(?P<key>{_KEY})(?: ?(?P<sign>==?|!=)(?P<value>[^,]*)| (?P<word>in|notin) ?\((?P<values>.*)\))?",
    re.ASCII,
)
_TERMS = re.compile(r"(?:[^,(]|\([^)]*\)?)+|(?<![^,])(?![^,])")
"""What lies between the commas that are outside parentheses, even if that is nothing."""


class Requirement(Model):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    @property
    def takes_values(self) -> bool:
        return self.operator in ("In", "NotIn")

    def is_met_by(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.takes_values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class LabelSelector(Model):
    """An empty one selects everything."""

    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def faults(self, path: Field) -> list[FieldError]:
        """Return what is wrong with the selector, which is at `path` in its object."""
        return [
            (path / "matchExpressions" / index).error(
                f"{term.operator} {'needs' if term.takes_values else 'takes no'} values"
            )
            for index, term in enumerate(self.match_expressions)
            if term.takes_values != bool(term.values)
        ]

    def matches(self, labels: Mapping[str, str]) -> bool:
        has_labels = self.match_labels.items() <= labels.items()
        return has_labels and all(each.is_met_by(labels) for each in self.match_expressions)


def parse_selector(text: str) -> LabelSelector:
    """Read a selector as kubectl's `--selector` takes it. Raises ValueError."""
    terms = _TERMS.findall(" ".join(text.split())) if text.strip() else []
    return LabelSelector(match_expressions=tuple(_parse_requirement(term.strip()) for term in terms))


def _parse_requirement(term: str) -> Requirement:
    found = _TERM.fullmatch(term)
    written = found and (found["value"] if found["sign"] else found["values"])
    values = () if written is None else tuple(each.strip() for each in written.split(","))
    is_valid = all(re.fullmatch(LABEL_WORD, each, re.ASCII) for each in values if each)
    if not (found and is_valid) or (found["absent"] and values):
        raise ValueError(f"{term!r} is not a label selector's term, such as team=a, team in (a,b) or !frozen")
    if not values:
        return Requirement(found["key"], "DoesNotExist" if found["absent"] else "Exists")
    return Requirement(found["key"], "NotIn" if (found["sign"] or found["word"]) in ("!=", "notin") else "In", values)
