"""The limits that an administrator sets on a pool: which namespaces may claim from it, and how much."""

from collections.abc import Mapping
from dataclasses import dataclass

from moorage.api import keys
from moorage.kube.fields import Field
from moorage.kube.selectors import LabelSelector, parse_selector
from moorage.pools.layout import FieldErrors

_MOST_DIGITS = 39
"""The size of the IPv6 address space has so many."""


@dataclass(frozen=True)
class Limits:
    allowed_namespaces: LabelSelector | None = None
    max_per_namespace: int | None = None

    @classmethod
    def read(cls, annotations: Mapping[str, str], problems: FieldErrors) -> "Limits":
        """Read the annotations. One that cannot be read is an error, so that a slip does not lift the limit."""
        allowed = most = None
        if (text := annotations.get(keys.ALLOWED_NAMESPACES)) is not None:
            allowed = problems.parse(Field.of_annotation(keys.ALLOWED_NAMESPACES), parse_selector, text)
            if not text.strip():
                problems.warnings.append(
                    Field.of_annotation(keys.ALLOWED_NAMESPACES).which("is empty, which allows every namespace")
                )
        if (text := annotations.get(keys.MAX_PER_NAMESPACE)) is not None:
            most = problems.parse(Field.of_annotation(keys.MAX_PER_NAMESPACE), _parse_count, text)
        return cls(allowed, most)

    def __bool__(self) -> bool:
        return self.allowed_namespaces is not None or self.max_per_namespace is not None

    def excludes(self, namespace_labels: Mapping[str, str] | None) -> bool:
        """Whether a namespace with these labels is known not to be allowed. None stands for unknown labels."""
        selector = self.allowed_namespaces
        return selector is not None and namespace_labels is not None and not selector.matches(namespace_labels)


def _parse_count(text: str) -> int:
    digits = text.strip()
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS):
        raise ValueError(f'{text!r} is not a number of addresses, such as "20"')
    return int(digits)
