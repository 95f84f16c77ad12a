"""What an audit reports."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    address: str | None
    objects: tuple[str, ...]
    message: str
    fix: str

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
