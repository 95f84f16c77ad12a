"""Label selectors."""

from collections.abc import Mapping
from typing import Literal

from moorage.kube.objects import Model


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

    @property
    def faults(self) -> list[str]:
        return [
            f"matchExpressions[{index}]: {each.operator} {'needs' if each.takes_values else 'takes no'} values"
            for index, each in enumerate(self.match_expressions)
            if each.takes_values != bool(each.values)
        ]

    def matches(self, labels: Mapping[str, str]) -> bool:
        has_labels = self.match_labels.items() <= labels.items()
        return has_labels and all(each.is_met_by(labels) for each in self.match_expressions)
